//! `--patch` and `--debug-il`.

use weft_e2e::{Assembly, Ran, Run, read, require, weft, write};

use crate::shop;

const PATCH: &str = r#".class Shop.Cart
{
  .field private static int32 calls
  .method public hidebysig instance int32 Total(int32 count)
  {
    ldsfld int32 Shop.Cart::calls
    ldarg count
    call int32 Shop.Discount::Apply(int32)
    add
    ret
  }
}
.class private Shop.Discount extends System.Object
{
  .method public static int32 Apply(int32 count) { ldc.i4 100 ldarg.0 div ret }
}
"#;

fn patch(program: &Assembly, text: &str) -> Ran {
    let file = program.folder().join("fix.il");
    write(&file, text);
    program.enhance(&["--patch", file.as_str()])
}

#[test]
fn a_patch_replaces_and_adds_members_and_leaves_the_rest() {
    require!(Dotnet);
    let (before, after) = (shop(), shop());
    patch(&after, PATCH).success().says("1 method replaced, 1 added");
    assert_eq!(after.run().success().stdout, "50\n");
    let changes =
        weft().arg("diff").arg(before.path()).arg(after.path()).run().exits_with(1).stdout;
    assert!(
        changes.contains("Discount") && !changes.contains("Main") && changes.contains("1 changed"),
        "{changes}"
    );
}

#[test]
fn a_stack_trace_leads_into_the_patch() {
    require!(Dotnet);
    let program = shop();
    patch(&program, &PATCH.replace("ldarg.0 div", "ldc.i4.0 div")).success();
    program.run().says("fix.il:line 15").says("fix.il:line 6").says("Shop.cs:line 7");
}

#[test]
fn a_bad_patch_is_refused_at_its_line() {
    require!(Dotnet);
    let program = shop();
    let before = program.bytes();
    patch(&program, &PATCH.replace("    add\n", ""))
        .exits_with(1)
        .says("fix.il(9,5): error WEFT2022");
    patch(&program, &PATCH.replace("System.Object", "System.Nothing"))
        .exits_with(1)
        .says("fix.il(13,38): error WEFT5003");
    assert!(program.bytes() == before);
}

#[test]
fn debug_il_points_stack_traces_at_the_injected_code() {
    require!(Dotnet);
    let source = "static class Program { static void Main() => throw new System.Exception(); }";
    let program = weft_e2e::Compile::source("Fails.cs", source)
        .build()
        .enhanced(&["--trace=console", "--debug-il"]);
    let printed = program.run().stderr;
    let line: usize = printed.split_once(".weft.il:line ").unwrap().1.trim().parse().unwrap();
    let text = String::from_utf8(read(format!("{}.weft.il", program.path()))).unwrap();
    assert!(
        text.contains("EnterConsole") && text.lines().nth(line - 1).unwrap().contains("throw"),
        "{printed}"
    );
}
