//! How time and memory grow when the input grows tenfold.

use super::Bench;
use super::measure::{self, Cost};
use crate::pack::Feed;
use crate::process::Run;
use anyhow::Result;
use camino::Utf8PathBuf;
use std::fmt::Write;
use std::fs;

const RUNS: usize = 5;

/// C# that is repeated with a new number for each `#`.
struct Work {
    name: &'static str,
    /// What stands before the repeated part, and after it.
    frame: [&'static str; 2],
    repeated: &'static str,
    /// How often it is repeated in the smaller input.
    count: usize,
    /// The arguments of `weft`, without the files.
    command: &'static [&'static str],
}

const CLASSES: Work = Work {
    name: "Trace",
    frame: ["", ""],
    repeated: "class C# { int sum; public string Name { get; set; } = \"#\";
        int Add(int n) { for (int i = 0; i < n; i++) { int k = i * #; sum += k; } return sum; }
        async Task<int> Later(int n) { await Task.Yield(); return Add(n); }
        IEnumerable<int> All() { yield return sum; }
        Func<int> Get(int n) => () => Add(n); }",
    count: 200,
    command: &["enhance", "--trace"],
};

const ASPECT: &str = "[assembly: Count] public class CountAttribute : AspectAttribute {
    [OnEntry] public static void Start([State] out int n, [MethodName] string name) => n = name.Length;
    [OnArgument] public static void Each<T>([Argument] T value) { }
    [OnExit] public static void Stop([State] int n) { } }";

const MIXIN: &str = "public interface ITagged { string Tag { get; set; } int Count(int n); }
    public class Tagging : ITagged { public string Tag { get; set; } public int Count(int n) => n; }";

const WORK: [Work; 7] = [
    CLASSES,
    Work { name: "Aspects", frame: [ASPECT, ""], command: &["enhance"], ..CLASSES },
    Work {
        name: "Mixins",
        frame: [MIXIN, ""],
        repeated: "[Mixin(typeof(Tagging))] class C# { int Own() => #; }",
        count: 1000,
        command: &["enhance"],
    },
    Work {
        name: "Persistence",
        frame: ["", ""],
        repeated: "[Weft.Persistence.Persistent] public class C# { int age; public string Name { get; set; }
            [Weft.Persistence.Relation] public C# Next { get; set; } public int Grow() => ++age; }",
        count: 300,
        command: &["enhance"],
    },
    Work { name: "Obfuscation", command: &["enhance", "--obfuscate"], ..CLASSES },
    Work { name: "`weft verify`", command: &["verify"], ..CLASSES },
    Work {
        name: "Trace of one long method",
        frame: ["class C { int Long(int n) {", "return n; } }"],
        repeated: "try { if (n == #) return #; n = Math.Max(n, #); } finally { n++; }",
        count: 1000,
        ..CLASSES
    },
];

pub fn compare(bench: &Bench) -> Result<String> {
    let mut table =
        "| Work | Time | Ten times the input | Growth | Memory | Ten times the input | Growth |\n\
                     |---|--:|--:|--:|--:|--:|--:|\n"
            .to_owned();
    for work in &WORK {
        let (small, large) = (cost(bench, work, work.count)?, cost(bench, work, 10 * work.count)?);
        write!(table, "| {} |", work.name)?;
        for (small, large, unit) in [
            (small.milliseconds, large.milliseconds, "ms"),
            (small.megabytes, large.megabytes, "MB"),
        ] {
            write!(table, " {small:.0} {unit} | {large:.0} {unit} | {:.1}× |", large / small)?;
        }
        table.push('\n');
    }
    Ok(table)
}

fn cost(bench: &Bench, work: &Work, count: usize) -> Result<Cost> {
    let assembly = compile(bench, work, count)?;
    let mut weft = bench.weft()?;
    weft.args(work.command).arg(&assembly);
    if work.command[0] == "enhance" {
        weft.arg("--output").arg(assembly.with_file_name("Enhanced.dll"));
    }
    measure::cost(&mut weft, RUNS)
}

fn compile(bench: &Bench, work: &Work, count: usize) -> Result<Utf8PathBuf> {
    let folder = bench.folder.join("scaling");
    crate::paths::empty_folder(&folder)?;
    let parts = (0..count).map(|number| work.repeated.replace('#', &number.to_string()));
    let [before, after] = work.frame;
    let source =
        format!("using Weft;\n{before}\n{}\n{after}\n", parts.collect::<Vec<_>>().join("\n"));
    fs::write(folder.join("Input.cs"), source)?;
    fs::write(folder.join("Input.csproj"), PROJECT)?;

    let mut build = bench.dotnet.dotnet()?;
    build.arg("build").arg(&folder).arg("--source").arg(Feed::current().folder).read()?;
    Ok(folder.join("bin/Debug/net10.0/Input.dll"))
}

const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <CopyLocalLockFileAssemblies>true</CopyLocalLockFileAssemblies>
    <RunAnalyzers>false</RunAnalyzers>
    <WeftEnabled>false</WeftEnabled>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Weft.Persistence" Version="*" /></ItemGroup>
</Project>
"#;
