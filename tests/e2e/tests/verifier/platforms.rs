//! Code for one platform keeps pointers in integers, as C++/CLI does. Elsewhere the same code is wrong.

use std::collections::BTreeSet;

use weft_e2e::require;

use crate::{assemble, members_with_errors, verify};

const X86: &str = ".corflags 0x3";
const X64: &str = ".pe64 1 .machine 0x8664";
const ANY_CPU: &str = ".corflags 0x1";
const PREFERS_32_BIT: &str = ".corflags 0x20003";

/// Each method uses an `INT` as a pointer, and `Wrong` has a fault on any platform.
const POINTERS: &str = r#"
.class sealed S extends [System.Runtime]System.ValueType { .field public int32 f .method public instance void M() { ret } }
.class C extends [System.Runtime]System.Object {
  .method static int32 Load(INT p) { ldarg.0 ldind.i4 ret }
  .method static void Store(INT p) { ldarg.0 ldc.i4.0 stind.i4 ret }
  .method static void Block(INT p) { ldarg.0 ldarg.0 ldc.i4.4 cpblk ret }
  .method static int32 Field(INT p) { ldarg.0 ldfld int32 S::f ret }
  .method static void Instance(INT p) { ldarg.0 call instance void S::M() ret }
  .method static void Indirect(INT p) { ldarg.0 calli void() ret }
  .method static void IndirectInstance(INT p, native int f) { ldarg.0 ldarg.1 calli instance void() ret }
  .method static int32& ToAddress(INT p) { ldarg.0 ret }
  .method static INT FromAddress(int32& a) { ldarg.0 ret }
  .method static bool Compare(INT p, int32& a) { ldarg.0 ldarg.1 clt.un ret }
  .method static native int Subtract(INT p, int32& a) { ldarg.0 ldarg.1 sub ret }
  .method static void Merge(INT p, int32& a) { ldarg.0 dup brtrue join pop ldarg.1 join: pop ret }
  .method static int32 Wrong() { ldstr "text" ldind.i4 ret }
}"#;

const MIXES_WITH_ADDRESSES: [&str; 6] =
    ["IndirectInstance", "ToAddress", "FromAddress", "Compare", "Subtract", "Merge"];
const POINTS: [&str; 6] = ["Load", "Store", "Block", "Field", "Instance", "Indirect"];

fn faulty_methods(header: &str, text: &str) -> BTreeSet<String> {
    let text = format!(
        ".assembly extern System.Runtime {{ .ver 10:0:0:0 }} .assembly Faults {{ }} {header} {text}"
    );
    let members = members_with_errors(&verify(&assemble(&text), &["--json"]));
    members.iter().map(|member| member.replace("C::", "")).collect()
}

fn names(lists: &[&[&str]]) -> BTreeSet<String> {
    lists.concat().into_iter().map(str::to_owned).collect()
}

#[test]
fn an_integer_is_a_pointer_only_where_it_is_as_wide() {
    require!(Dotnet);
    let [narrow, wide] = ["int32", "int64"].map(|integer| POINTERS.replace("INT", integer));
    assert_eq!(faulty_methods(X86, &narrow), names(&[&["Wrong"]]));
    assert_eq!(faulty_methods(X64, &wide), names(&[&["Wrong"]]));
    for header in [X64, ANY_CPU, PREFERS_32_BIT] {
        let all = names(&[&["Wrong"], &POINTS, &MIXES_WITH_ADDRESSES]);
        assert_eq!(faulty_methods(header, &narrow), all, "{header}");
    }
    for header in [X86, ANY_CPU] {
        let mixed = names(&[&["Wrong"], &MIXES_WITH_ADDRESSES]);
        assert_eq!(faulty_methods(header, &wide), mixed, "{header}");
    }
}

#[test]
fn only_cpp_casts_down_and_into_a_string_without_a_check() {
    require!(Dotnet);
    let casts = ".class C extends [System.Runtime]System.Object {
      .method static string Down(object) { ldarg.0 ret }
      .method static uint8& Into(string) { ldarg.0 ret }
      .method static string Across(class C) { ldarg.0 ret } }";
    let runtime = ".class '<CrtImplementationDetails>'.ModuleLoadException extends [System.Runtime]System.Exception { }";
    assert_eq!(faulty_methods(X64, &format!("{runtime} {casts}")), names(&[&["Across"]]));
    assert_eq!(faulty_methods(X64, casts), names(&[&["Down", "Into", "Across"]]));
}
