//! `--verify-input`: the findings that an assembly came with.

use serde_json::json;
use weft_e2e::{Compile, Ran, require};

use crate::assemble;

const FAULTY: &str = r#"
.assembly extern System.Runtime { .ver 10:0:0:0 } .assembly Faults { }
.class C extends [System.Runtime]System.Object {
  .method static int32 Faulty() { ldstr "text" ret }
  .method static int32 Sound() { ldc.i4.1 ret }
}"#;

#[track_caller]
fn assert_warns_once(ran: Ran) -> Ran {
    let ran = ran.success().says("Faults.il(4,").says("warning WEFT2030: C::Faulty at IL_0005");
    assert_eq!(ran.stderr.lines().count(), 1, "{ran}");
    ran.says("before Weft ran")
}

#[test]
fn they_are_warnings_even_if_there_is_nothing_else_to_do() {
    require!(Dotnet);
    let faulty = assemble(FAULTY);
    let before = faulty.bytes();
    assert_eq!(faulty.enhance(&[]).success().stderr, "");
    assert_warns_once(faulty.enhance(&["--verify-input"])).says("nothing to do");
    assert_warns_once(faulty.request(json!({ "verifyInput": true, "verify": "off" })));
    assert_eq!(faulty.bytes(), before);
}

#[test]
fn they_do_not_stop_an_enhancer() {
    require!(Dotnet);
    assert_warns_once(assemble(FAULTY).enhance(&["--verify-input", "--trace"])).says("traced 2");
}

#[test]
fn a_sound_input_has_none() {
    require!(Dotnet);
    let sound = Compile::fixture("trace/Members.cs").build();
    assert_eq!(sound.enhance(&["--verify-input"]).success().stderr, "");
    sound.enhance(&["--verify-input", "-v"]).success().says("methods of the input");
}
