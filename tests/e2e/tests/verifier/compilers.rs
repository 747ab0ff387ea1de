//! No false alarm: what compilers emit and the runtime runs has no finding.

use serde_json::Value;
use weft_e2e::{Compile, Configuration, Language, Run, Tool, corpus, require, weft};

use crate::verify;

fn runs_and_has_no_finding(source: Compile) {
    for configuration in Configuration::BOTH {
        let program = source.clone().configuration(configuration).build();
        program.command().env("DOTNET_RuntimeAsync", "1").run().success().says("done");
        verify(&program, &[]).success().says("0 errors, 0 warnings");
    }
}

#[test]
fn unusual_csharp() {
    require!(Dotnet);
    runs_and_has_no_finding(Compile::fixture("verifier/Unusual.cs"));
    for platform in ["x86", "x64", "arm64", "anycpu32bitpreferred"] {
        let source = Compile::fixture("verifier/Unusual.cs").flag(&format!("-platform:{platform}"));
        verify(&source.release().build(), &[]).success().says("0 errors, 0 warnings");
    }
}

#[test]
fn unusual_runtime_async() {
    require!(Dotnet);
    let source = Compile::fixture("verifier/UnusualAsync.cs");
    runs_and_has_no_finding(source.flag("-features:runtime-async=on"));
}

#[test]
fn unusual_visual_basic() {
    require!(Dotnet);
    runs_and_has_no_finding(Compile::fixture("verifier/Unusual.vb"));
}

#[test]
fn unusual_fsharp() {
    require!(Dotnet);
    runs_and_has_no_finding(Compile::fixture("verifier/Unusual.fs"));
}

/// Each assembly gets its own copy of the types, which Windows takes for the same. No other system runs this.
#[test]
fn embedded_interop_types() {
    require!(Dotnet);
    let interop = r#"using System.Runtime.InteropServices;
        [assembly: ImportedFromTypeLib("Interop"), Guid("11111111-0000-0000-0000-000000000001")]
        [ComImport, Guid("11111111-0000-0000-0000-000000000002")]
        public interface IApp { void Unused(); Kind Show(Info info, Handler done); }
        public delegate void Handler(Kind kind);
        public enum Kind { Plain }
        public struct Info { public Kind Kind; }"#;
    let library = "public class Library {
        public static Handler Done; public static Info Info; public static IApp App;
        public virtual Handler Wrap(Handler inner) => inner; }";
    let user = "class User : Library {
        public override Handler Wrap(Handler inner) => kind => inner(kind);
        void Run() { Done += Wrap(Done); Done(App.Show(Info, Done)); } }";
    let embedding =
        |name, source| Compile::source(name, source).library().flag("-link:out/Interop.dll");
    let interop = Compile::source("Interop.cs", interop).library().build();
    let library = embedding("Library.cs", library).beside(&interop).build();
    let user = embedding("User.cs", user).reference(&library).build();
    verify(&user, &[]).success().says("0 errors, 0 warnings");
}

#[test]
fn the_tours_of_all_languages() {
    require!(Dotnet, Mono);
    for language in Language::ALL {
        for configuration in Configuration::BOTH {
            let tour = language.tour(configuration).build();
            verify(&tour, &[]).success().says("0 errors, 0 warnings");
        }
    }
}

#[test]
fn the_sample_of_the_corpus_has_only_its_true_errors() {
    require!(Dotnet, Mono);
    let mut files = corpus::sample();
    // It calls two classes of one name, in two assemblies of the framework.
    files.push(Tool::Mono.folder().join("4.5/System.Web.Http.SelfHost.dll"));
    let ran = weft().args(["verify", "--json"]).args(&files).run().exits_with(1);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();

    let summary = report["summary"].as_str().unwrap();
    let methods: usize = summary.split(' ').nth(1).unwrap().parse().unwrap();
    assert!(summary.contains(&format!(" in {} assemblies", files.len())), "{summary}");
    assert!(methods > 30_000, "{summary}");

    let entries = report["diagnostics"].as_array().unwrap();
    let said = |it: &Value| format!("{} {} {}", it["code"], it["file"], it["message"]);
    // docs/verifier.md has the evidence for these.
    let known = ["MergeSources$W", "PROCESSOR_RELATIONSHIP"];
    let errors: Vec<_> = entries.iter().filter(|it| it["severity"] == "error").map(said).collect();
    for name in known {
        assert!(errors.iter().any(|it| it.contains(name)), "no error in {name}: {errors:#?}");
    }
    assert!(errors.iter().all(|it| known.iter().any(|name| it.contains(name))), "{errors:#?}");

    // A missing reference would leave methods unchecked, and so hide false alarms.
    let gaps = entries.iter().filter(|it| it["code"] == "WEFT2001").map(said);
    let unchecked =
        |it: String| it.rsplit(", so ").next()?.split(' ').next()?.parse::<usize>().ok();
    let unchecked: usize = gaps.filter_map(unchecked).sum();
    assert!(unchecked * 20 < methods, "{unchecked} went unchecked: {summary}");
}
