//! What Weft adds to the warm, incremental builds of a solution.

use super::measure::in_weft;
use super::{Bench, measure};
use crate::pack::Feed;
use crate::process::Run;
use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use std::fmt::Write;
use std::fs;

const PROJECTS: usize = 20;
const CLASSES: usize = 25;
/// A name, how many projects are edited before each build, and the number of builds.
const CASES: [(&str, usize, usize); 3] =
    [("Nothing", 0, 5), ("One project", 1, 5), ("All 20 projects", PROJECTS, 3)];

const WEFT: &str = r#"<PropertyGroup><WeftTrace>debug</WeftTrace></PropertyGroup>
  <ItemGroup><PackageReference Include="Weft.Enhancer" Version="*" /></ItemGroup>"#;

pub fn compare(bench: &Bench) -> Result<String> {
    let mut plain = Solution::create(bench, "without", "")?;
    let mut traced = Solution::create(bench, "with", WEFT)?;
    let mut table =
        "| What has changed | Without Weft | With Weft | In Weft's targets | Their share |\n\
                     |---|--:|--:|--:|--:|\n"
            .to_owned();
    for (name, edited, runs) in CASES {
        // In turns, so that a change in the machine's speed hits both.
        let mut figures = [const { Vec::new() }; 3];
        for _ in 0..runs {
            figures[0].push(plain.build(edited)?.milliseconds);
            let Build { milliseconds, log } = traced.build(edited)?;
            let enhanced = log.matches(": traced ").count();
            ensure!(enhanced == edited, "{enhanced} projects were traced, not {edited}\n{log}");
            figures[1].push(milliseconds);
            figures[2].push(in_weft(&log)?);
        }
        let [without, with, own] = figures.map(measure::middle);
        let share = 100.0 * own / with;
        writeln!(table, "| {name} | {without:.0} ms | {with:.0} ms | {own:.0} ms | {share:.1}% |")?;
    }
    Ok(table)
}

/// Libraries in a binary tree: each refers to the one with half its number.
struct Solution<'a> {
    bench: &'a Bench,
    folder: Utf8PathBuf,
    edits: usize,
}

struct Build {
    milliseconds: f64,
    log: String,
}

impl<'a> Solution<'a> {
    /// `extra` goes into every project file. The solution has been built on return.
    fn create(bench: &'a Bench, name: &str, extra: &str) -> Result<Self> {
        let mut solution =
            Self { bench, folder: bench.folder.join("solution").join(name), edits: 0 };
        let mut list = String::new();
        for number in 1..=PROJECTS {
            let folder = solution.folder.join(format!("P{number}"));
            fs::create_dir_all(&folder)?;
            let reference = match number / 2 {
                0 => String::new(),
                other => format!(
                    r#"<ItemGroup><ProjectReference Include="../P{other}/P{other}.csproj" /></ItemGroup>"#
                ),
            };
            let project = format!(
                r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <!-- Otherwise a commit in the repository around it changes every project's version. -->
    <EnableSourceControlManagerQueries>false</EnableSourceControlManagerQueries>
  </PropertyGroup>
  {reference}{extra}
</Project>"#
            );
            fs::write(folder.join(format!("P{number}.csproj")), project)?;
            write!(list, r#"<Project Path="P{number}/P{number}.csproj" />"#)?;
        }
        fs::write(solution.folder.join("All.slnx"), format!("<Solution>{list}</Solution>"))?;
        let mut restore = bench.dotnet.dotnet()?;
        restore
            .arg("restore")
            .arg(&solution.folder)
            .arg("--source")
            .arg(Feed::current().folder)
            .read()?;
        solution.build(PROJECTS)?;
        Ok(solution)
    }

    /// Changes the code, but not the surface, of the first projects, and builds.
    fn build(&mut self, edited: usize) -> Result<Build> {
        self.edits += 1;
        for number in 1..=edited {
            fs::write(self.folder.join(format!("P{number}/Code.cs")), source(number, self.edits))?;
        }
        let mut build = self.bench.dotnet.dotnet()?;
        build.arg("build").arg(&self.folder).args([
            "--no-restore",
            "-maxCpuCount:1",
            "-verbosity:normal",
        ]);
        build.args(["-terminalLogger:off", "-consoleLoggerParameters:PerformanceSummary"]);
        // Keeps MSBuild's process, as an IDE does.
        build.env("DOTNET_CLI_USE_MSBUILD_SERVER", "1");
        let mut log = String::new();
        let milliseconds = measure::time(|| build.read().map(|printed| log = printed))?;
        Ok(Build { milliseconds, log })
    }
}

fn source(project: usize, edit: usize) -> String {
    let class = |number| {
        format!(
            "public class C{number} {{ int sum; public string Name {{ get; set; }}
                public int Add(int n) {{ for (int i = 0; i < n; i++) sum += i * {edit}; return sum; }}
                public async System.Threading.Tasks.Task<int> Later(int n) {{
                    await System.Threading.Tasks.Task.Yield(); return Add(n); }} }}\n"
        )
    };
    format!("namespace P{project};\n{}", (0..CLASSES).map(class).collect::<String>())
}
