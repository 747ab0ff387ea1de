//! An error of the input excuses the same error at the same place, and no other.

use serde_json::json;
use weft_e2e::{Assembly, Compile, Framework, Run, require, weft, weft_runtime, write};

use crate::{assemble, members_with_errors, verify};

const BAD_CALL: &str = "ldc.i4 12345 call void C::Takes(string) ";
const GOOD_CALL: &str = r#"ldstr "text" call void C::Takes(string) "#;
const OTHER_CODE: &str = "ldc.i4.1 ldc.i4.2 add pop ";

fn method(name: &str, code: &str) -> String {
    format!(".method public static void {name}() {{ {code} ret }}\n")
}

fn class_with(members: &str) -> Assembly {
    assemble(&format!(
        ".assembly extern System.Runtime {{ .ver 10:0:0:0 }} .assembly Faults {{ }}
         .class public C extends [System.Runtime]System.Object {{
           .method public static void Takes(string) {{ ret }} {members} }}"
    ))
}

/// The members in which a patch is found to have made an error, once for each error.
#[track_caller]
fn blamed_for(input: &Assembly, patch: &str) -> Vec<String> {
    let [changed, all] = ["changed", "all"].map(|extent| {
        let (copy, file) = (input.copy(), input.folder().join("patch.il"));
        write(&file, format!(".class C {{ {patch} }}"));
        let ran = copy.enhance(&["--patch", file.as_str(), "--verify", extent, "--json"]);
        let members = members_with_errors(&ran);
        assert_eq!(copy.bytes() == input.bytes(), !members.is_empty(), "{ran}");
        members
    });
    assert_eq!(changed, all);
    changed
}

#[test]
fn a_fault_that_goes_does_not_excuse_one_in_another_method() {
    require!(Dotnet);
    let input = class_with(&(method("Old", BAD_CALL) + &method("Good", GOOD_CALL)));
    let repair = method("Old", GOOD_CALL);
    assert!(blamed_for(&input, &repair).is_empty());
    assert_eq!(blamed_for(&input, &method("Good", BAD_CALL)), ["C::Good"]);
    assert_eq!(blamed_for(&input, &(repair.clone() + &method("Good", BAD_CALL))), ["C::Good"]);
    assert_eq!(blamed_for(&input, &(repair + &method("Added", BAD_CALL))), ["C::Added"]);
}

#[test]
fn a_fault_is_known_by_its_place_in_the_method() {
    require!(Dotnet);
    let input = class_with(&method("M", &[BAD_CALL, OTHER_CODE, GOOD_CALL].concat()));
    let other_fault = "ldc.r8 1 call void C::Takes(string) ";
    for (why, code, errors) in [
        ("shifted", &[OTHER_CODE, GOOD_CALL, BAD_CALL, OTHER_CODE, GOOD_CALL][..], 0),
        ("its neighbours are gone", &[BAD_CALL], 0),
        ("its neighbours are others", &["ldnull pop ", BAD_CALL, "ldnull pop "], 0),
        ("at another place", &[GOOD_CALL, OTHER_CODE, BAD_CALL], 1),
        ("behind what it stood before", &[OTHER_CODE, GOOD_CALL, BAD_CALL], 1),
        ("twice", &[BAD_CALL, BAD_CALL, OTHER_CODE, GOOD_CALL], 1),
        ("another at its place", &[other_fault, OTHER_CODE, GOOD_CALL], 1),
    ] {
        assert_eq!(blamed_for(&input, &method("M", &code.concat())).len(), errors, "{why}");
    }
    let neighbours = class_with(&method("M", &[BAD_CALL, GOOD_CALL].concat()));
    assert_eq!(blamed_for(&neighbours, &method("M", &[GOOD_CALL, BAD_CALL].concat())), ["C::M"]);
}

#[test]
fn a_fault_that_ended_the_check_excuses_only_the_code_behind_it() {
    require!(Dotnet);
    let input = class_with(&method("M", &format!("pop {BAD_CALL}")));
    let after = |code: String| blamed_for(&input, &method("M", &code)).len();
    assert_eq!(after(format!("ldnull pop {BAD_CALL}")), 0);
    assert_eq!(after(format!("ldc.r8 1 throw pop {BAD_CALL}")), 1);
    assert_eq!(after("ldc.r8 1 call void C::Takes(string)".to_owned()), 1);
}

#[test]
fn a_bad_reference_is_not_new_once_nothing_uses_it() {
    require!(Dotnet);
    let call = "call void [System.Runtime]System.GC::Nothing()";
    let input = class_with(&(method("M", call) + &method("Good", "")));
    assert!(blamed_for(&input, &method("M", "")).is_empty());
    assert_eq!(blamed_for(&input, &(method("M", "") + &method("Good", call))), ["C::Good"]);
}

const PROGRAM: &str = r#"
using Weft;
class Proceeds : AspectAttribute { [Around] public T Run<T, TCall>(ref TCall call) where T : allows ref struct where TCall : ICall<T>, allows ref struct => call.Proceed(); }
class Bounds : AspectAttribute { [OnEntry] public static void Enter() { } [OnExit] public static void Leave() { } }
namespace Shop {
    class Secret { static void Keep() { } }
    class Other { internal Other() { } }
    class Work {
        internal static void Takes(Secret secret) { }
        internal static int Result(bool early) => 0;
        internal static int Twin(bool early) => 0;
        internal static void Argument() { }
        internal static void Generic<T>(T value) { }
        internal static void Tail(bool early) { }
        internal static void PrivateTail() { }
        internal static int Underflow() => 0;
        internal static void FallsOff() { }
    }
}"#;

/// Faults at the instructions that wrapping replaces or moves, in words that obfuscation changes.
const FAULTS: &str = r#"
.class Shop.Other {
  .method assembly hidebysig specialname rtspecialname instance void .ctor() { ldc.i4.0 brtrue on ret on: ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class Shop.Work {
  .method assembly static int32 Result(bool early) { ldarg.0 brfalse late newobj instance void Shop.Other::.ctor() ret late: ldc.i4.1 ret }
  .method assembly static int32 Twin(bool early) { ldarg.0 brfalse late newobj instance void Shop.Other::.ctor() ret late: ldc.i4.1 ldc.i4.1 add ret }
  .method assembly static void Argument() { newobj instance void Shop.Other::.ctor() call void Shop.Work::Takes(class Shop.Secret) ret }
  .method assembly static void Generic<T>(!!T 'value') { ldarg.0 call void Shop.Work::Takes(class Shop.Secret) ret }
  .method assembly static void Tail(bool early) { ldarg.0 brfalse late ldstr "a" tail. call void Shop.Work::Takes(class Shop.Secret) ret late: ldnull tail. call void Shop.Work::Takes(class Shop.Secret) ret }
  .method assembly static void PrivateTail() { ldc.i4.0 brfalse late tail. call void Shop.Secret::Keep() ret late: ldnull pop ret }
  .method assembly static int32 Underflow() { ret }
  .method assembly static void FallsOff() { ldnull pop }
}"#;

#[test]
fn enhancers_carry_the_faults_of_the_input_along() {
    require!(Dotnet);
    let source = Compile::source("Faults.cs", PROGRAM).library().release();
    let input = source.reference(&weft_runtime(Framework::Net10)).build();
    write(input.folder().join("faults.il"), FAULTS);
    let mut patch = weft();
    patch.args(["enhance", "Faults.dll", "--patch", "faults.il", "--verify", "off"]);
    patch.current_dir(input.folder()).run().success();
    let errors = |it: &Assembly| members_with_errors(&verify(it, &["--json"]));
    assert_eq!(errors(&input).len(), 9);

    let aspect = |name: &str| json!({ "type": name, "methods": "Shop.Work.*" });
    let (around, entry) = (aspect("Proceeds"), aspect("Bounds"));
    let (trace, obfuscation) = (json!({ "sink": "console" }), json!({ "enabled": true }));
    for (request, is_still_named) in [
        (json!({ "trace": trace, "verify": "all" }), true),
        (json!({ "trace": { "sink": "console", "values": true } }), true),
        (json!({ "aspects": [entry] }), true),
        (json!({ "aspects": [around] }), false),
        (json!({ "obfuscation": obfuscation }), false),
        (json!({ "aspects": [entry, around], "trace": trace, "obfuscation": obfuscation }), false),
    ] {
        let output = input.copy();
        output.request(request.clone()).success();
        let errors = errors(&output);
        assert!(errors.len() >= 9, "{request}: {errors:?}");
        assert_eq!(errors.contains(&"Shop.Work::Argument".to_owned()), is_still_named, "{request}");
    }
}

#[test]
fn a_rename_excuses_no_other_fault() {
    require!(Dotnet);
    let hidden = |name: &str, code: &str| method(name, code).replace("public", "private");
    let input = class_with(&(hidden("Old", BAD_CALL) + &hidden("Good", GOOD_CALL)));
    let patch = input.folder().join("patch.il");
    write(&patch, format!(".class C {{ {} {} }}", hidden("Old", ""), hidden("Good", BAD_CALL)));
    let ran = input.enhance(&["--obfuscate", "--patch", patch.as_str(), "--json"]);
    assert_eq!(members_with_errors(&ran).len(), 1);
}
