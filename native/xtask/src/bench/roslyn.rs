//! Large and small edits of the C# compiler's 7 MB assembly.

use super::measure::{self, Cost};
use super::{Bench, chart};
use crate::process::Run;
use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use sha2::{Digest, Sha256};
use std::fmt::Write;
use std::{fs, hint};

const RUNS: usize = 21;
const ASPECT_RUNS: usize = 7;
const CLASS: &str = "Microsoft.CodeAnalysis.CSharp.CSharpCompilation";

pub fn input(bench: &Bench) -> Result<Utf8PathBuf> {
    Ok(bench.sdk()?.join("DotnetTools/dotnet-format/Microsoft.CodeAnalysis.CSharp.dll"))
}

pub fn compare(bench: &Bench) -> Result<String> {
    let input = input(bench)?;
    // `work` is what the summary must say, so that no figure is that of doing nothing.
    let weft = |options: &[&str], work: &str, runs| {
        let mut weft = bench.weft()?;
        weft.args(["enhance", input.as_str(), "--public-sign"]).args(options);
        let summary = weft.arg("--output").arg(bench.folder.join("by-weft.dll")).read()?;
        ensure!(summary.contains(work), "{options:?} gave '{summary}', without '{work}'");
        measure::cost(&mut weft, runs)
    };
    let patch = |name: &str, text: String| {
        let path = bench.folder.join(name);
        fs::write(&path, text).map(|()| path)
    };
    let member =
        patch("member.il", format!(".class {CLASS} {{ .method static void Added() {{ ret }} }}"))?;
    let flag = patch("flag.il", format!(".class serializable {CLASS} {{ }}"))?;
    let library = bench.build_program("Boundary")?.with_file_name("");

    let cecil = bench.cecil_cost(&input, super::CECIL_RUNS)?;
    let large = [
        (CECIL, cecil),
        ("Weft, with verification", weft(&["--trace"], "traced", RUNS)?),
        ("Weft, `--verify off`", weft(&["--trace", "--verify", "off"], "traced", RUNS)?),
        (
            "Weft, with a member added to a type",
            weft(&["--trace", "--patch", member.as_str()], "1 added", RUNS)?,
        ),
        (
            "Weft, a boundary aspect instead",
            weft(
                &["--aspect", "Boundary", "--reference", library.as_str()],
                "advised",
                ASPECT_RUNS,
            )?,
        ),
    ];
    fs::write(bench.folder.join("performance.svg"), chart::svg(&large[..3]))?;
    let mut table = beside_cecil("Tracing every method", &large)?;

    let floor = measure::median(RUNS, || {
        measure::time(|| {
            let bytes = fs::read(&input)?;
            hint::black_box(Sha256::digest(&bytes));
            Ok(fs::write(bench.folder.join("copy.dll"), bytes)?)
        })
    })?;
    let one_method = format!("{CLASS}.get_Language");
    let small = [
        (
            "Tracing one method",
            weft(&["--trace", "--include", &one_method], "traced 1 method", RUNS)?,
        ),
        ("Changing one flag", weft(&["--patch", flag.as_str()], "applied 1 patch", RUNS)?),
    ];
    table +=
        "\n| A small edit, verified | Time | Times the floor | Peak memory |\n|---|--:|--:|--:|\n";
    writeln!(table, "| The floor | {floor:.1} ms | 1.0× | |")?;
    for (name, Cost { milliseconds, megabytes }) in small {
        let ratio = milliseconds / floor;
        writeln!(table, "| {name} | {milliseconds:.1} ms | {ratio:.1}× | {megabytes:.0} MB |")?;
    }
    Ok(table)
}

pub const CECIL: &str = "Mono.Cecil, best warm run";

/// A table whose first row is Cecil's.
pub fn beside_cecil(title: &str, rows: &[(&str, Cost)]) -> Result<String> {
    let mut table = format!(
        "| {title} | Time | Faster than Cecil | Peak memory | Less than Cecil |\n|---|--:|--:|--:|--:|\n"
    );
    for (name, Cost { milliseconds, megabytes }) in rows {
        let cecil = rows[0].1;
        let (faster, less) = (cecil.milliseconds / milliseconds, cecil.megabytes / megabytes);
        writeln!(
            table,
            "| {name} | {milliseconds:.0} ms | {faster:.1}× | {megabytes:.0} MB | {less:.1}× |"
        )?;
    }
    Ok(table)
}
