//! What Weft says beside its work: details on request, and why an enhancer changed nothing.

use serde_json::json;
use weft_e2e::{Assembly, Compile, require, write};

fn library() -> Assembly {
    let source = "[System.Reflection.Obfuscation] class Kept { } class Renamed { int Get() => 1; }";
    Compile::source("Notes.cs", source).library().build()
}

#[test]
fn details_come_only_on_request() {
    require!(Dotnet);
    let input = library();
    let (patch, resource) = (input.folder().join("add.il"), input.folder().join("note.txt"));
    write(&patch, ".mresource public note.txt { }");
    write(&resource, "text");
    let flags = ["--obfuscate", "--patch", patch.as_str()];
    assert_eq!(input.copy().enhance(&flags).success().stderr, "");

    let ran = input.enhance(&[&flags[..], &["-v"]].concat()).success();
    for parts in [
        ["WEFT0050", "Notes.dll", "Wrote"],
        ["WEFT5015", resource.as_str(), "add.il has read"],
        ["WEFT7001", "ObfuscationAttribute", ": Kept"],
    ] {
        let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
        assert!(ran.stderr.lines().any(has_all), "no line with {parts:?} from {ran}");
    }
}

#[test]
fn other_settings_for_an_enhancer_that_has_run_are_a_warning() {
    require!(Dotnet);
    let traced = library().enhanced(&["--trace=console"]);
    let before = traced.bytes();
    traced.enhance(&["--trace=debug"]).success().says("warning WEFT3002").says("console");
    assert!(traced.bytes() == before);
}

#[test]
fn an_enhancer_names_the_reference_that_it_lacks() {
    require!(Dotnet);
    let input = library();
    let before = input.bytes();
    let request = json!({ "trace": { "sink": "console" }, "explicitReferencesOnly": true });
    input.request(request).exits_with(1).says("error WEFT3003").says("System.");
    assert!(input.bytes() == before);
}
