//! How time and memory grow when the input grows tenfold.

use super::Bench;
use super::measure::{self, Cost};
use super::shapes::{PRELUDE, SHAPES, Shape, Work};
use crate::pack::Feed;
use crate::process::Run;
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use std::fmt::Write;
use std::fs;
use std::process::Command;

const RUNS: usize = 5;

pub fn compare(bench: &Bench) -> Result<String> {
    let adding = bench.build_program("Adding")?;
    let mut table = "| Input | Work | Time | Tenfold | Growth | Memory | Tenfold | Growth |\n\
                     |---|---|--:|--:|--:|--:|--:|--:|\n"
        .to_owned();
    for shape in &SHAPES {
        let costs = |count| -> Result<Vec<Cost>> {
            let assembly = compile(bench, shape, count)?;
            let cost =
                |&work| measure::cost(&mut command(bench, work, &assembly, count, &adding)?, RUNS);
            shape.works.iter().map(cost).collect()
        };
        let (small, large) = (costs(shape.count)?, costs(10 * shape.count)?);
        for (work, (small, large)) in shape.works.iter().zip(small.iter().zip(large)) {
            let name = match work {
                Work::Weft(name, _) => name,
                Work::Patch(_) => "a patch of each",
                Work::Add => "an `Add` for each",
            };
            write!(table, "| {} | {name} |", shape.name)?;
            for (small, large, unit) in [
                (small.milliseconds, large.milliseconds, "ms"),
                (small.megabytes, large.megabytes, "MB"),
            ] {
                write!(table, " {small:.0} {unit} | {large:.0} {unit} | {:.1}× |", large / small)?;
            }
            table.push('\n');
        }
    }
    Ok(table)
}

fn command(
    bench: &Bench,
    work: Work,
    assembly: &Utf8Path,
    count: usize,
    adding: &Utf8Path,
) -> Result<Command> {
    let (output, mut weft) = (assembly.with_file_name("Enhanced.dll"), bench.weft()?);
    match work {
        Work::Weft(_, ["verify"]) => _ = weft.arg("verify").arg(assembly),
        Work::Weft(_, arguments) => {
            _ = weft.args(arguments).arg(assembly).arg("--output").arg(output)
        }
        Work::Patch(repeated) => {
            let patch = assembly.with_extension("il");
            fs::write(&patch, format!(".class C {{\n{}\n}}\n", repeat(repeated, count)))?;
            weft.arg("enhance").arg(assembly).arg("--patch").arg(patch).arg("--output").arg(output);
        }
        Work::Add => {
            let mut host = bench.dotnet.dotnet()?;
            host.args([adding, assembly, &output]);
            return Ok(host);
        }
    }
    Ok(weft)
}

fn repeat(text: &str, count: usize) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string())).collect::<Vec<_>>().join("\n")
}

pub fn compile(bench: &Bench, shape: &Shape, count: usize) -> Result<Utf8PathBuf> {
    let folder = bench.folder.join("scaling");
    crate::paths::empty_folder(&folder)?;
    let ([before, after], repeated) = (shape.frame, repeat(shape.repeated, count));
    fs::write(folder.join("Input.cs"), format!("{PRELUDE}\n{before}\n{repeated}\n{after}\n"))?;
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
