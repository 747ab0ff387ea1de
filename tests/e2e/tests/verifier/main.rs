//! What `weft verify` says of faulty and of good code.

mod damaged;
mod input;

use std::collections::BTreeSet;

use serde_json::Value;
use weft_e2e::{
    Assembly, Configuration, Language, Ran, Run, corpus, fixture_text, read, repository, require,
    weft, write,
};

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

#[test]
fn faults_that_the_input_had_do_not_stop_an_enhancer() {
    require!(Dotnet);
    let faulty = assemble(
        ".assembly extern System.Runtime { .ver 10:0:0:0 } .assembly Faults { }
         .class C extends [System.Runtime]System.Object { .method static int32 M() { ldstr \"text\" ret } }",
    );
    faulty.enhance(&["--trace", "--verify", "all"]).success();
    verify(&faulty, &[]).exits_with(1).says("WEFT2030");
}

#[test]
fn compilers_output_has_no_finding() {
    require!(Dotnet, Mono);
    for (language, configuration) in
        Language::ALL.into_iter().flat_map(|it| Configuration::BOTH.map(|both| (it, both)))
    {
        verify(&language.tour(configuration).build(), &[]).success().says("0 errors, 0 warnings");
    }
    // It calls two classes of one name, in two assemblies of the framework.
    let twins = weft_e2e::Tool::Mono.folder().join("4.5/System.Web.Http.SelfHost.dll");
    let ran = weft().args(["verify", "--json"]).args(corpus::sample()).arg(twins).run();
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let is_error = |it: &&Value| {
        it["severity"] == "error" && it["code"].as_str().unwrap().starts_with("WEFT2")
    };
    let errors: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().filter(is_error).collect();
    // docs/verifier.md has the evidence for these.
    let is_true = |it: &&Value| {
        ["MergeSources$W", "PROCESSOR_RELATIONSHIP"]
            .iter()
            .any(|name| it["member"].as_str().unwrap().contains(name))
    };
    assert!(errors.iter().all(is_true), "{errors:#?}");
}
