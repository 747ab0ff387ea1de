//! Merging the C# compiler's two assemblies, beside Mono.Cecil only reading and writing them.

use super::measure::{self, Cost};
use super::{Bench, CECIL_RUNS, roslyn};
use crate::process::Run;
use anyhow::{Result, ensure};

const RUNS: usize = 15;

pub fn compare(bench: &Bench) -> Result<String> {
    let compiler = roslyn::input(bench)?;
    let library = compiler.with_file_name("Microsoft.CodeAnalysis.dll");
    // Without their satellites, which Cecil would not read.
    let [compiler, library] = [compiler, library].map(|it| {
        let copy = bench.folder.join("merge").join(it.file_name().unwrap_or_default());
        crate::paths::copy(&it, &copy).map(|()| copy)
    });
    let (compiler, library) = (compiler?, library?);

    let cecil = |runs| -> Result<_> {
        let mut cecil = bench.cecil(&compiler, runs)?;
        cecil.args([library.as_str(), "copy"]);
        Ok(cecil)
    };
    let weft = |mode: &str| {
        let mut weft = bench.weft()?;
        weft.args([
            "merge",
            compiler.as_str(),
            library.as_str(),
            "--public-sign",
            "--verify",
            mode,
        ]);
        let summary = weft.arg("--output").arg(bench.folder.join("merged/")).read()?;
        ensure!(summary.contains("merged Microsoft.CodeAnalysis"), "nothing was merged: {summary}");
        measure::cost(&mut weft, RUNS)
    };
    let by_cecil = Cost {
        milliseconds: measure::least_printed(&cecil(CECIL_RUNS)?.read()?)?,
        megabytes: measure::peak_megabytes(&cecil(1)?)?,
    };
    let rows = [
        ("Mono.Cecil, only reading and writing, best warm run", by_cecil),
        ("Weft, with verification", weft("changed")?),
        ("Weft, `--verify all`", weft("all")?),
    ];
    roslyn::beside_cecil("Merging the C# compiler", &rows)
}
