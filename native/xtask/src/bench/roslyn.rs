//! Tracing the C# compiler's 7 MB assembly.

use super::measure::{self, Cost};
use super::{Bench, chart};
use anyhow::Result;
use sha2::{Digest, Sha256};
use std::fmt::Write;
use std::{fs, hint};

const RUNS: usize = 21;
/// The JIT needs several runs to reach its best code.
const CECIL_RUNS: usize = 10;
const ONE_METHOD: &str = "Microsoft.CodeAnalysis.CSharp.CSharpCompilation.get_Language";

pub fn compare(bench: &Bench) -> Result<String> {
    let input = bench.sdk()?.join("DotnetTools/dotnet-format/Microsoft.CodeAnalysis.CSharp.dll");
    let weft = |options: &[&str]| {
        let mut weft = bench.weft()?;
        weft.args(["enhance", input.as_str(), "--trace", "--public-sign"]).args(options);
        measure::cost(weft.arg("--output").arg(bench.folder.join("by-weft.dll")), RUNS)
    };
    let cecil = Cost {
        milliseconds: bench.cecil_milliseconds(&input, CECIL_RUNS)?,
        megabytes: measure::peak_megabytes(&bench.cecil(&input, 1)?)?,
    };
    let all = [
        ("Mono.Cecil, best warm run", cecil),
        ("Weft, with verification", weft(&[])?),
        ("Weft, --verify off", weft(&["--verify", "off"])?),
    ];
    let one = weft(&["--include", ONE_METHOD])?;
    let floor = measure::median(RUNS, || {
        measure::time(|| {
            let bytes = fs::read(&input)?;
            hint::black_box(Sha256::digest(&bytes));
            Ok(fs::write(bench.folder.join("copy.dll"), bytes)?)
        })
    })?;
    fs::write(bench.folder.join("performance.svg"), chart::svg(&all))?;

    let mut table =
        "| Tracing every method | Time | Faster than Cecil | Peak memory | Less than Cecil |\n\
                     |---|--:|--:|--:|--:|\n"
            .to_owned();
    for (name, Cost { milliseconds, megabytes }) in all {
        let (faster, less) = (cecil.milliseconds / milliseconds, cecil.megabytes / megabytes);
        writeln!(
            table,
            "| {name} | {milliseconds:.0} ms | {faster:.1}× | {megabytes:.0} MB | {less:.1}× |"
        )?;
    }
    let (one, ratio) = (one.milliseconds, one.milliseconds / floor);
    writeln!(table, "\nOne method: {one:.0} ms, {ratio:.1} times the floor of {floor:.1} ms.")?;
    Ok(table)
}
