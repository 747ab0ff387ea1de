//! `--patch` and `--debug-il`.

use weft_e2e::{Assembly, Compile, Ran, Run, read, require, weft, write};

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

    let program = shop();
    patch(&program, &PATCH.replace("ldc.i4 100 ldarg.0", ".line 99 'Old.cs' ldc.i4.1 ldc.i4.0"))
        .success();
    program.run().says("Old.cs:line 99").says("fix.il:line 6");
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

const TAGGED: &str = r#"using System;
public enum Small : byte { }
public class Tag : Attribute
{
    public Tag(double number) => Console.WriteLine(number);
    public Tag(object any) { }
    public int Count;
    public Small Size { get => 0; set => Console.WriteLine(value); }
}
public class Program
{
    public int calls;
    public static int all;
    protected void Guarded() { }
    public static void Main() => typeof(Program).GetMethod("Main").GetCustomAttributes(false);
}
"#;

#[test]
fn a_patch_that_would_not_do_what_it_says_is_refused() {
    require!(Dotnet);
    let program = Compile::source("Tagged.cs", TAGGED).build();
    patch(&program, ".class private Program { }").exits_with(1).says("less visible");
    for (member, words) in [
        (".field public static int32 calls", "between instance and static"),
        (".field public int32 all", "between instance and static"),
        (".field private int32 calls", "less visible"),
        (".method assembly void Guarded() { ret }", "less visible"),
        (".method public static void Main() { }", "write 'ret'"),
        (".method public static void New() { .maxstack 8 }", "write 'ret'"),
        (".method static void New() { .locals (int32 a, bool a) ret }", "two locals 'a'"),
        (".method static void New() { ldc.r4 1e50 pop ret }", "fits float32"),
        (".method static void New() { ldc.r8 1e999 pop ret }", "fits float64"),
        (".custom void Tag::.ctor(float64) = { int64(2) }", "as float64, but is int64"),
        (".custom void Tag::.ctor(object) = { string('a') }", "as in object(int32(1))"),
        (
            ".custom void Tag::.ctor(float64) = { float64(2.0) field int32 Count = float32(2.0) }",
            "as int32, but is float32",
        ),
        (
            ".custom void Tag::.ctor(float64) = { float64(2.0) field int64 Count = int64(2) }",
            "as int32, but is int64",
        ),
        (
            ".custom void Tag::.ctor(float64) = { float64(2.0) property enum Small Size = int32(2) }",
            "but is int32",
        ),
        (
            ".custom void Tag::.ctor(float64) = { float64(2.0) field int32 Size = int32(2) }",
            "Tag has no field 'Size'",
        ),
    ] {
        patch(&program, &format!(".class Program {{\n{member} }}"))
            .exits_with(1)
            .says("fix.il(2,")
            .says(words);
    }
}

#[test]
fn a_patch_adds_attributes_alone_and_sets_flags_exactly() {
    require!(Dotnet);
    let program = Compile::source("Tagged.cs", TAGGED).build();
    let text = ".class Program { .field flags(1) int32 calls .method static void Main() {
        .custom void Tag::.ctor(float64) = { float64(5) property enum Small Size = uint8(2) } } }";
    patch(&program, text).success();
    assert_eq!(program.run().success().stdout, "5\n2\n");
    weft().arg("dasm").arg(program.path()).run().says(".field private int32 calls");
}

#[test]
fn a_patch_warns_of_manifest_values_only_if_they_differ() {
    require!(Dotnet);
    let whole = weft().arg("dasm").arg(shop().path()).run().success().stdout;
    let said = patch(&shop(), &whole).success().stderr;
    assert!(!said.contains("warning"), "{said}");

    let text = ".assembly Shop { .ver 2:0:0:0 } .assembly extern System.Console { .ver 1:0:0:0 }
        .subsystem 2 .corflags 3 .stackreserve 0x1000 .module Other.dll";
    let said = patch(&shop(), text).success().stderr;
    assert_eq!(said.matches("warning WEFT5014").count(), 6, "{said}");
}

#[test]
fn debug_il_points_stack_traces_at_the_injected_code() {
    require!(Dotnet);
    let source = "static class Program { static void Main() => throw new System.Exception(); }";
    let program =
        Compile::source("Fails.cs", source).build().enhanced(&["--trace=console", "--debug-il"]);
    let printed = program.run().stderr;
    let line: usize = printed.split_once(".weft.il:line ").unwrap().1.trim().parse().unwrap();
    let text = String::from_utf8(read(format!("{}.weft.il", program.path()))).unwrap();
    assert!(
        text.contains("EnterConsole") && text.lines().nth(line - 1).unwrap().contains("throw"),
        "{printed}"
    );
}
