//! What hot reload costs: the generator beside the compiler, and the repair of an edit.

use super::Bench;
use crate::dotnet::{self, QUIET_BUILD};
use crate::pack::Feed;
use crate::process::Run;
use anyhow::Result;
use std::fs;

const FILES: usize = 1000;
/// One class in this many has an aspect.
const ADVISED_EVERY: usize = 4;

const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <CopyLocalLockFileAssemblies>true</CopyLocalLockFileAssemblies>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Weft.Enhancer" Version="*" /></ItemGroup>
</Project>"#;

const ASPECT: &str = "public sealed class NegateAttribute : Weft.AspectAttribute
{
    [Weft.OnSuccess] public static void Negate([Weft.Result] ref int result) => result = -result;
}";

const CLASS: &str = r#"using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Shop;

public class NAME
{
    private readonly List<(string Name, int Count, decimal Each)> lines = new();

    public string Customer { get; set; }

    ASPECT
    public int Price(int count)
    {
        int fee = 0;
        return count * 10 + fee;
    }

    public void Add(string name, int count, decimal each)
    {
        ArgumentException.ThrowIfNullOrEmpty(name);
        int known = lines.FindIndex(line => line.Name == name);
        if (known < 0) { lines.Add((name, count, each)); } else { lines[known] = (name, lines[known].Count + count, each); }
    }

    public decimal Total() => lines.Where(line => line.Count > 0).Sum(line => line.Count * line.Each);

    public string Describe() => string.Join(", ", lines.OrderBy(line => line.Name).Select(line => $"{line.Count} x {line.Name}"));

    ASPECT
    public async Task<int> Send(Func<string, Task> post)
    {
        foreach (var line in lines) { await post($"{Customer}: {line.Name}"); }
        return lines.Count;
    }
}
"#;

pub fn measure(bench: &Bench) -> Result<String> {
    let (project, feed) = (bench.folder.join("hot-reload"), Feed::current());
    fs::create_dir_all(&project)?;
    fs::write(project.join("Shop.csproj"), PROJECT)?;
    fs::write(project.join("Negate.cs"), ASPECT)?;
    for index in 0..FILES {
        let (name, is_advised) = (format!("Order{index}"), index % ADVISED_EVERY == 0);
        let text = CLASS.replace("ASPECT", if is_advised { "[Negate]" } else { "" });
        fs::write(project.join(format!("{name}.cs")), text.replace("NAME", &name))?;
    }
    let mut build = bench.dotnet.dotnet()?;
    build.arg("build").arg(&project).args(QUIET_BUILD).arg("--source").arg(&feed.folder).read()?;

    let package = dotnet::package_cache().join("weft.enhancer").join(&feed.version);
    let mut program = bench.dotnet.dotnet()?;
    program.env("DOTNET_MODIFIABLE_ASSEMBLIES", "debug").arg(bench.build_program("HotReload")?);
    program.arg(package.join("hot-reload/Weft.HotReload.Generator.dll")).arg(project).read()
}
