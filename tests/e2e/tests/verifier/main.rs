//! What `weft verify` says of faulty and of good code.

// The references of the fuzzers serve here too.
#[path = "../../../../fuzz/src/framework.rs"]
mod framework;

mod compilers;
mod copies;
mod damaged;
mod edits;
mod inherited;
mod input;
mod platforms;
mod twins;
mod work;
mod written;

use std::collections::BTreeSet;

use serde_json::Value;
use weft_e2e::{Assembly, Ran, Run, fixture_text, read, repository, require, weft, write};
use weft_model::{MethodId, Module, TypeDefId};

fn assemble(text: &str) -> Assembly {
    let assembly = Assembly::from_bytes("Faults.dll", b"");
    write(assembly.folder().join("Faults.il"), text);
    weft()
        .current_dir(assembly.folder())
        .args(["asm", "Faults.il", "-o", "Faults.dll", "--no-verify"])
        .run()
        .success();
    assembly
}

fn verify(assembly: &Assembly, flags: &[&str]) -> Ran {
    weft().current_dir(assembly.folder()).args(["verify", assembly.file_name()]).args(flags).run()
}

/// The member of each error in a report, which was asked for with `--json`.
#[track_caller]
fn members_with_errors(ran: &Ran) -> Vec<String> {
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let errors =
        report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    let member = |it: &Value| it["member"].as_str().unwrap_or_else(|| panic!("{ran}")).to_owned();
    let members: Vec<_> = errors.map(member).collect();
    assert_eq!(ran.code, Some((!members.is_empty()).into()), "{ran}");
    members
}

fn references() -> framework::Framework {
    framework::Framework::load(weft_e2e::Framework::Net10.references())
}

fn open(assembly: &Assembly) -> Module {
    let mut module = Module::read(assembly.bytes().into()).unwrap();
    module.image.load_symbols(&read(assembly.pdb_path()).into()).unwrap();
    module
}

fn type_named(module: &Module, name: &str) -> TypeDefId {
    module.ids().find(|&it| module.type_name(it) == name).unwrap_or_else(|| panic!("no {name}"))
}

/// By a name such as `Cart::Total`.
fn method_named(module: &Module, name: &str) -> MethodId {
    module.ids().find(|&it| module.method_name(it) == name).unwrap_or_else(|| panic!("no {name}"))
}

fn faults() -> Assembly {
    assemble(&fixture_text("verifier/Faults.il"))
}

fn without_folder(assembly: &Assembly, text: &str) -> String {
    text.replace(&format!("{}{}", assembly.folder(), std::path::MAIN_SEPARATOR), "")
}

#[test]
fn every_diagnostic_has_a_fixture() {
    require!(Dotnet);
    let faults = faults();
    let said = without_folder(&faults, &verify(&faults, &["--strict"]).exits_with(1).stderr)
        + &damaged::findings();
    insta::assert_snapshot!(said);

    let codes = |text: &str, mark: &str| -> BTreeSet<String> {
        text.split(mark).skip(1).map(|rest| rest[..3].to_owned()).collect()
    };
    let source = String::from_utf8(read(repository().join("native/verify/src/codes.rs"))).unwrap();
    assert_eq!(codes(&said, "WEFT2"), codes(&source, "Code(2"));
}

#[test]
fn json_has_the_parts_of_a_finding() {
    require!(Dotnet);
    let report: Value = serde_json::from_str(&verify(&faults(), &["--json"]).stdout).unwrap();
    let findings = report["diagnostics"].as_array().unwrap();
    let mut finding = findings.iter().find(|it| it["code"] == "WEFT2030").unwrap().clone();
    assert!(finding["file"].take().as_str().unwrap().ends_with("Faults.il"));
    insta::assert_snapshot!(serde_json::to_string_pretty(&finding).unwrap());
    assert!(
        findings.iter().all(|it| it["code"] != "WEFT2090"),
        "unsafe code is reported only with --strict"
    );
}
