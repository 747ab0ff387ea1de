//! What Weft adds to the first build of a small project, in a new MSBuild process.

use super::{Bench, measure};
use crate::process::Run;
use anyhow::Result;

const RUNS: usize = 7;

pub fn compare(bench: &Bench) -> Result<String> {
    let artifacts = bench.folder.join("sample");
    let build = |trace: &str| {
        let mut build = bench.dotnet.dotnet()?;
        build.args(["build", "samples/Tracing", "--no-incremental", "--disable-build-servers"]);
        build.args(["-terminalLogger:off", "-consoleLoggerParameters:PerformanceSummary"]);
        build.arg(format!("-property:WeftTrace={trace}")).arg("--artifacts-path").arg(&artifacts);
        build.read()
    };
    let weft = measure::median(RUNS, || measure::in_weft(&build("debug")?))?;
    build("false")?;
    let plain = artifacts.join("bin/Tracing/debug/Tracing.dll");
    let cecil = measure::median(RUNS, || bench.cecil_milliseconds(&plain, 1))?;
    Ok(format!(
        "First build: Weft's targets take {weft:.0} ms, {:.2} of Cecil's first run of {cecil:.0} ms.\n",
        weft / cecil
    ))
}
