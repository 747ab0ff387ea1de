//! Writes the inputs that the targets in `fuzz/` start from, and the files that they need beside them.

use weft_e2e::{
    Compile, Run, debugging_fixture, fixture_text, forge, mono_tool, read, repository,
    seed_fixtures, seed_references, weft, write,
};

fn main() {
    let corpus = repository().join("fuzz/corpus");
    for reference in seed_references() {
        let name = reference.file_name().expect("a file has a name");
        write(corpus.join("fixed/references").join(name), read(&reference));
    }
    let debugging = debugging_fixture().build();
    write(corpus.join("fixed/Debugging.dll"), debugging.bytes());
    write(corpus.join("pdb/separate"), read(debugging.pdb_path()));

    let (pair, public) = (corpus.join("key/pair"), corpus.join("key/public"));
    // sn does not make the folder.
    write(&pair, "");
    mono_tool("sn").args(["-k", "1024", pair.as_str()]).run().success();
    mono_tool("sn").args(["-p", pair.as_str(), public.as_str()]).run().success();

    let classic = Compile::fixture("formats/Classic.cs");
    let signed = classic.file("key.snk", read(&pair)).flag("-keyfile:key.snk").build();
    write(corpus.join("image/signed"), signed.bytes());
    for (index, fixture) in seed_fixtures().iter().enumerate() {
        write(corpus.join(format!("image/fixture-{index}")), fixture.build().bytes());
    }
    let plain = Compile::fixture("formats/Pointers.cs").file("room", [0; 8192]);
    let plain = plain.flag("-resource:room").build();
    write(corpus.join("image/pointers"), forge(&["pointer-tables", plain.path().as_str()]));

    for fixture in ["languages/Handwritten.il", "il/Typed.il", "verifier/Faults.il"] {
        write(corpus.join("il").join(fixture.replace('/', "-")), fixture_text(fixture));
    }
    write(
        corpus.join("il/specimen"),
        weft().arg("dasm").arg(seed_fixtures()[3].build().path()).run().success().stdout,
    );
    let res = corpus.join("res/version-and-manifest.res");
    weft().arg("inspect").arg(signed.path()).arg("--win32-res").arg(res).run().success();
    println!("The seeds are in {corpus}");
}
