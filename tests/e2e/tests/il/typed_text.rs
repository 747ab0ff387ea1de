//! IL as people type and save it.

use weft_e2e::{Assembly, Ran, Run, fixture_text, require, weft, write};

fn assemble(text: impl AsRef<[u8]>) -> (Assembly, Ran) {
    let program = Assembly::from_bytes("Typed.dll", b"");
    write(program.folder().join("Typed.il"), text);
    let ran =
        weft().current_dir(program.folder()).args(["asm", "Typed.il", "-o", "Typed.dll"]).run();
    (program, ran)
}

#[test]
fn every_way_to_save_the_text_gives_the_same_program() {
    require!(Dotnet);
    let text = fixture_text("il/Typed.il");
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 =
        |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for saved in [
        text.clone().into_bytes(),
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let (program, ran) = assemble(saved);
        ran.success();
        assert_eq!(program.run().success().stdout, "grüß dich\ngrüß dich\n");
    }
}

#[test]
fn errors_show_their_line_and_column() {
    require!(Dotnet);
    let text = fixture_text("il/Typed.il");
    let mut said = String::new();
    for (old, new) in [
        ("ldc.i4.1", "ldc.i5"),
        ("blt.s again", "blt.s agian"),
        ("stloc count", "stloc total"),
        ("  ldc.i4 2\n", "again: ldc.i4 2\n"),
        ("\"dich\"", "\"dich"),
        ("Greeter::Greet", "Greeter::Wave"),
        (".entrypoint", ".export [1]"),
        ("  dup\n", ""),
    ] {
        let (program, ran) = assemble(text.replace(old, new));
        said += &ran.exits_with(1).stderr;
        assert!(program.bytes().is_empty(), "something was written");
    }
    let latin1: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    insta::assert_snapshot!(said + &assemble(latin1).1.exits_with(1).stderr);
}

#[test]
fn a_text_that_is_no_assembly_overwrites_nothing() {
    for text in ["", ".class Cart { .field private int32 count }"] {
        let (program, ran) = assemble(text);
        ran.exits_with(1).says("error WEFT5005").says("no '.assembly'");
        assert_eq!(program.bytes(), b"");
    }
}

#[test]
fn what_cannot_be_assembled_as_it_stands_is_named() {
    require!(Dotnet);
    let with = |declarations: &str| assemble(format!(".assembly Typed {{ }}\n{declarations}"));
    let deep = format!(".field static int32{} cells", "[]".repeat(300));
    for (declarations, error) in [
        (deep.as_str(), "error WEFT5007: This type nests more than 256 levels"),
        (".mresource public Absent.txt { }", "error WEFT5008: Cannot read 'Absent.txt'"),
    ] {
        let (program, ran) = with(declarations);
        ran.exits_with(1).says("Typed.il(2,").says(error);
        assert_eq!(program.bytes(), b"");
    }
    let (_, ran) = with(".class C extends [System.Runtime]System.Object { }");
    ran.success().says("Typed.il(2,").says("warning WEFT5009").says("System.Runtime");
}
