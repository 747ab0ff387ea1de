//! A traced compiler must compile to the same bytes.

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{
    Assembly, Case, Change, Compile, Listener, Roslyn, Run, Scratch, Verdict, judge_all, read,
    require, sdk_folder, weft,
};

fn trace(file: &Utf8Path) {
    weft().arg("enhance").arg(file).args(["--trace", "--public-sign"]).run().success();
}

#[test]
fn traced_roslyn_compiles_the_same_bytes_and_ends_at_depth_zero() {
    require!(Dotnet);
    let (original, traced) = (Roslyn::copy_from_sdk(), Roslyn::copy_from_sdk());
    let mut cases = Vec::new();
    for (before, after) in original.libraries().iter().zip(traced.libraries()) {
        trace(&after);
        cases.push(Case { probe: None, ..Case::new(before, &after, Change::Trace) });
    }
    let mut total = Verdict::default();
    judge_all(&cases).iter().for_each(|verdict| total.add(verdict));
    let total = total.clean();

    let (expected, actual) = (original.compile(), traced.compile());

    println!("{} of {} bodies traced, {} calls", total.wrapped, total.bodies, actual.calls);
    assert!(total.bodies > 55_000 && total.wrapped * 10 > total.bodies * 9, "{total:?}");
    assert!(expected.bytes.len() > 30_000 && expected.bytes == actual.bytes);
    assert_eq!((expected.calls, actual.depth), (0, 0));
    assert!(actual.calls > 10_000_000, "{} calls", actual.calls);
}

#[test]
fn the_sdks_traced_csc_compiles_a_project_to_the_same_bytes() {
    require!(Dotnet);
    let csc = Assembly::copy_of(&sdk_folder().join("Roslyn/bincore/csc.dll"));
    for name in Roslyn::LIBRARIES.into_iter().chain(["csc.dll"]) {
        trace(&csc.folder().join(name));
    }
    let project = Compile::tool("tests/hosts/Forge");
    let folder = Scratch::new();

    let ran =
        Listener::Count.attach(&mut project.with_compiler(&csc.path(), &folder)).run().success();

    println!("{} calls", Listener::calls(&ran));
    assert!(Listener::calls(&ran) > 10_000_000, "{ran}");
    let files = |dll: Utf8PathBuf| (read(&dll), read(dll.with_extension("pdb")));
    assert!(files(folder.join("out/Forge.dll")) == files(project.cached()));
}
