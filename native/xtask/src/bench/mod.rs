//! `cargo xtask bench`: Weft beside Mono.Cecil and the floor. docs/performance.md gives the method.

mod authoring;
mod chart;
mod first_build;
mod hot_reload;
mod measure;
mod merge;
mod roslyn;
mod scaling;
mod shapes;
mod solution;
mod symbols;
mod view_models;

use crate::dotnet::{Dotnet, QUIET_BUILD};
use crate::native::Binaries;
use crate::pack::{Feed, Package};
use crate::process::{Run, step};
use crate::{install, native, paths};
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use measure::Cost;
use std::process::Command;
use std::slice;

/// The JIT needs several runs to reach its best code.
const CECIL_RUNS: usize = 10;

/// The programs under measurement, and a folder for their files.
struct Bench {
    dotnet: Dotnet,
    native: Binaries,
    folder: Utf8PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Roslyn,
    Symbols,
    Merge,
    Solution,
    Authoring,
    FirstBuild,
    Scaling,
    Aspects,
    Persistence,
    Setters,
    ViewModels,
    HotReload,
}

/// No parts stand for all.
pub fn run(parts: &[Part]) -> Result<()> {
    install::mono()?;
    install::debian_packages(&["time"])?;
    let folder = paths::generated("bench");
    paths::empty_folder(&folder)?;
    let bench = Bench { dotnet: Dotnet::set_up()?, native: native::release()?, folder };
    let mut build = bench.dotnet.dotnet()?;
    build.args(["build", "tests/benchmarks/Cecil", "--configuration", "Release"]).args(QUIET_BUILD);
    build.args(["--disable-build-servers", "--artifacts-path", bench.folder.as_str()]).read()?;

    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    Feed::current().pack(&bench.dotnet, Package::LIBRARIES, slice::from_ref(&bench.native))?;
    for part in parts {
        let table = step(&format!("{part:?}"), || match part {
            Part::Roslyn => roslyn::compare(&bench),
            Part::Symbols => symbols::compare(&bench),
            Part::Merge => merge::compare(&bench),
            Part::Solution => solution::compare(&bench),
            Part::Authoring => authoring::compare(&bench),
            Part::FirstBuild => first_build::compare(&bench),
            Part::Scaling => scaling::compare(&bench),
            Part::ViewModels => view_models::compare(&bench),
            Part::HotReload => hot_reload::measure(&bench),
            Part::Persistence => bench.run_with_databases("Persistence"),
            Part::Aspects | Part::Setters => bench.run_program(&format!("{part:?}")),
        })?;
        println!("{table}");
    }
    Ok(())
}

impl Bench {
    fn weft(&self) -> Result<Command> {
        self.dotnet.command(self.native.folder.join(self.native.platform.program()))
    }

    /// The command that traces `input` with Cecil, several times in one process.
    fn cecil(&self, input: &Utf8Path, runs: usize) -> Result<Command> {
        let mut cecil = self.dotnet.dotnet()?;
        cecil.arg(self.folder.join("bin/Cecil/release/Cecil.dll"));
        cecil.arg(input).arg(self.folder.join("by-cecil.dll")).arg(runs.to_string());
        Ok(cecil)
    }

    /// The time of Cecil's fastest run in one process, without the start of that process.
    fn cecil_milliseconds(&self, input: &Utf8Path, runs: usize) -> Result<f64> {
        measure::least_printed(&self.cecil(input, runs)?.read()?)
    }

    /// Cecil's best time, and the memory of a process that does the work once.
    fn cecil_cost(&self, input: &Utf8Path, runs: usize) -> Result<Cost> {
        Ok(Cost {
            milliseconds: self.cecil_milliseconds(input, runs)?,
            megabytes: measure::peak_megabytes(&self.cecil(input, 1)?)?,
        })
    }

    fn run_program(&self, name: &str) -> Result<String> {
        self.dotnet.dotnet()?.arg(self.build_program(name)?).read()
    }

    /// Debian's `pg_virtualenv` gives the program a PostgreSQL server of its own, and prints that it does.
    fn run_with_databases(&self, name: &str) -> Result<String> {
        let odbc = format!("-property:WEFT_ODBC={}", install::databases()?);
        let program = self.build_program_with(name, &[&odbc])?;
        let mut run = self.dotnet.command("pg_virtualenv")?;
        let printed = run.args(["-t", "dotnet", program.as_str()]).read()?;
        Ok(printed.lines().filter(|line| line.starts_with('|')).collect::<Vec<_>>().join("\n"))
    }

    /// Builds a program of tests/benchmarks from the packages.
    fn build_program(&self, name: &str) -> Result<Utf8PathBuf> {
        self.build_program_with(name, &[])
    }

    fn build_program_with(&self, name: &str, options: &[&str]) -> Result<Utf8PathBuf> {
        let mut build = self.dotnet.dotnet()?;
        build
            .args(["build", &format!("tests/benchmarks/{name}"), "--configuration", "Release"])
            .args(QUIET_BUILD);
        build.args(["--disable-build-servers", "--artifacts-path", self.folder.as_str()]);
        build.args(options).arg("--source").arg(Feed::current().folder).read()?;
        Ok(self.folder.join(format!("bin/{name}/release/{name}.dll")))
    }

    fn sdk(&self) -> Result<Utf8PathBuf> {
        let version = self.dotnet.dotnet()?.arg("--version").read()?;
        Ok(crate::sdk::CURRENT.root()?.join("sdk").join(version.trim()))
    }
}
