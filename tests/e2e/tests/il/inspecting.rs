//! `weft inspect`, `weft dasm --only` and `weft diff`.

use weft_e2e::{Assembly, Compile, Ran, Run, read, require, weft, write};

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
fn there_are_no_win32_resources_to_extract() {
    require!(Dotnet);
    let library = Assembly::from_bytes("Bare.dll", b"");
    write(library.folder().join("Bare.il"), ".assembly Bare { }");
    weft().current_dir(library.folder()).args(["asm", "Bare.il", "-o", "Bare.dll"]).run().success();
    show("inspect", &library, &["--win32-res", "Bare.res"]).exits_with(1).says("error WEFT1202");
    assert!(!library.folder().join("Bare.res").exists());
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

#[test]
fn diff_shows_a_new_order_only_where_it_matters() {
    require!(Dotnet);
    let build = |fields: &str, methods: &str| {
        let com =
            r#"[System.Runtime.InteropServices.Guid("00000000-0000-0000-0000-000000000001")]"#;
        let types = format!(
            "public struct Point {{ {fields} }} public class Loose {{ {fields} }} \
             {com} public interface ICom {{ {methods} }} public interface IPlain {{ {methods} }}"
        );
        Compile::source("Order.cs", types).library().build()
    };
    let before = build("public int X, Y;", "void A(); void B();");
    let after = build("public int Y, X;", "void B(); void A();");
    show("diff", &before, &[after.path().as_str()])
        .exits_with(1)
        .says("class Point")
        .says("class ICom")
        .says("2 changed");
}

#[test]
fn dasm_replaces_no_foreign_file_and_can_be_repeated() {
    require!(Dotnet);
    let compile = Compile::source("Shop.cs", SHOP).flag("-nowarn:618").file("note", "text");
    let program = compile.flag("-resource:note,odd/name").build();
    let foreign = ["Shop.res", "Shop.1.resource"].map(|name| program.folder().join(name));
    foreign.iter().for_each(|file| write(file, "mine"));
    for _ in 0..2 {
        show("dasm", &program, &["-o", "Shop.il"]).success();
        let text = String::from_utf8(read(program.folder().join("Shop.il"))).unwrap();
        assert!(text.contains("'Shop-2.res'") && text.contains("'Shop-2.1.resource'"), "{text}");
    }
    assert!(foreign.iter().all(|file| read(file) == b"mine"));
    assert_eq!(read(program.folder().join("Shop-2.1.resource")), b"text");
}
