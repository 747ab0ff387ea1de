//! `cargo xtask bench`: Weft beside Mono.Cecil and the floor. docs/performance.md gives the method.

mod chart;
mod first_build;
mod measure;
mod roslyn;
mod scaling;

use crate::dotnet::{Dotnet, QUIET_BUILD};
use crate::native::Binaries;
use crate::process::{Run, step};
use crate::{install, native, paths};
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Command;

/// The programs under measurement, and a folder for their files.
struct Bench {
    dotnet: Dotnet,
    native: Binaries,
    folder: Utf8PathBuf,
}

pub fn everything() -> Result<()> {
    install::mono()?;
    install::debian_packages(&["time"])?;
    let folder = paths::generated("bench");
    paths::empty_folder(&folder)?;
    let bench = Bench { dotnet: Dotnet::set_up()?, native: native::release()?, folder };
    let mut build = bench.dotnet.dotnet()?;
    build.args(["build", "tests/benchmarks/Cecil", "--configuration", "Release"]).args(QUIET_BUILD);
    build.args(["--disable-build-servers", "--artifacts-path", bench.folder.as_str()]).read()?;

    let tables = [
        step("Roslyn", || roslyn::compare(&bench))?,
        step("a first build", || first_build::compare(&bench))?,
        step("ten times the input", || scaling::compare(&bench))?,
    ];
    println!("{}", tables.join("\n"));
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
        let printed = self.cecil(input, runs)?.read()?;
        printed.lines().try_fold(f64::INFINITY, |best, line| Ok(best.min(line.parse()?)))
    }

    fn sdk(&self) -> Result<Utf8PathBuf> {
        let version = self.dotnet.dotnet()?.arg("--version").read()?;
        Ok(crate::sdk::CURRENT.root()?.join("sdk").join(version.trim()))
    }
}
