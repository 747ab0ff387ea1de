//! `weft inspect`, `weft dasm --only` and `weft diff`.

use weft_e2e::{Assembly, Compile, Ran, Run, require, weft};

use crate::{SHOP, shop};

fn show(command: &str, program: &Assembly, flags: &[&str]) -> Ran {
    weft().current_dir(program.folder()).args([command, program.file_name()]).args(flags).run()
}

#[test]
fn inspect_shows_the_parts_rows_and_tokens() {
    require!(Dotnet);
    let program = shop().enhanced(&["--trace"]);
    let whole = show("inspect", &program, &[]).success().stdout;
    for part in
        [".text", "#Strings", "MethodDef", "System.Console", "unsigned", "Shop.pdb", "trace"]
    {
        assert!(whole.contains(part), "no {part} in {whole}");
    }
    show("inspect", &program, &["--table", "methoddef"]).success().says("Total");
    show("inspect", &program, &["--token", "0x06000001"]).success().says("Shop.Program::Main");
    show("inspect", &program, &["--token", "0x06ffffff"]).exits_with(1).says("WEFT5012");
}

#[test]
fn dasm_shows_lines_locals_and_decoded_attributes() {
    require!(Dotnet);
    let program = shop();
    insta::assert_snapshot!(show("dasm", &program, &["--only", "*.Total"]).success().stdout);
    show("dasm", &program, &["--only", "Nothing"]).says("WEFT5011");
}

#[test]
fn diff_shows_only_what_changed() {
    require!(Dotnet);
    let before = shop();
    let diff = |after: &Assembly| show("diff", &before, &[after.path().as_str()]);
    assert_eq!(diff(&before.enhanced(&["--rewrite"])).success().stdout.lines().count(), 1);

    // The new member shifts every token, and the new statement every offset.
    let edited = SHOP
        .replace("static void Main", "static void First() => Console.Beep(); static void Main")
        .replace("21;", "21; count++;");
    let after = Compile::source("Shop.cs", edited).flag("-nowarn:618").build();
    let changes = diff(&after).exits_with(1).stdout;
    insta::assert_snapshot!(changes.replace(after.folder().as_str(), ""));
}
