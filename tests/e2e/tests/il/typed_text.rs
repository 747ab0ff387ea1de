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
        ran.exits_with(1).says("no '.assembly'");
        assert_eq!(program.bytes(), b"");
    }
}
