//! Programs whose setters notify. Most check themselves, and print `done` and nothing else.

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, assert_says_the_comments, fixture_text,
    judge, require, weft_runtime,
};

const ENABLE: [&str; 4] = ["--enable", "PropertyChanged", "--verify", "all"];

fn attributes(framework: Framework) -> Assembly {
    let sources = Compile::path("msbuild/Weft.PropertyChanged".into());
    let sources = sources.and_source("Usings.cs", "global using System;");
    sources.library().framework(framework).flag("-nullable:enable").build()
}

fn fixture(name: &str) -> Compile {
    let compile = Compile::fixture(&format!("property_changed/{name}"));
    compile.reference(&attributes(Framework::NetStandard20))
}

fn with_checks(compile: Compile) -> Compile {
    compile.and_source("Check.cs", fixture_text("property_changed/Check.cs"))
}

/// Enhances a copy without a warning, has it judged, and runs it without the attributes' library.
#[track_caller]
fn output(before: &Assembly, flags: &[&str]) -> String {
    let after = before.copy();
    let report = after.enhance(&[&ENABLE, flags].concat()).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    judge(before, &after, Change::Any).clean();
    std::fs::remove_file(after.folder().join("Weft.PropertyChanged.dll")).unwrap();
    after.run().success().stdout
}

fn library() -> Compile {
    let library = fixture("Library.cs").library().framework(Framework::NetStandard20);
    library.file("out/ref/.keep", "").flag("-refout:out/ref/Library.dll")
}

#[test]
fn setters_notify_in_order_and_allocate_nothing() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let program = with_checks(fixture("Behaviour.cs")).configuration(configuration);
        let debug = if configuration == Configuration::Debug { ",DEBUG" } else { "" };
        let program = program.flag(&format!("-define:NET{debug}")).build();
        assert_eq!(output(&program, &[]), "done\n", "{configuration:?}");

        let once = program.enhanced(&ENABLE);
        assert!(once.enhanced(&ENABLE).bytes() == once.bytes(), "a second run changed the file");
        assert!(program.enhanced(&[]).bytes() == program.bytes(), "it ran without being enabled");
    }
}

#[test]
fn more_names_than_one_cache_holds_keep_their_own_arguments() {
    require!(Dotnet);
    let names: Vec<_> = (0..600).map(|number| format!("P{number}")).collect();
    let each = |line: fn(&String) -> String| names.iter().map(line).collect::<String>();
    let source = format!(
        "[PropertyChanged.AddINotifyPropertyChangedInterface] class Wide {{ {}
             static void Main() {{ Check.Events(new Wide(), it => {{ {} }}, \"{}\"); Check.Done(); }} }}",
        each(|name| format!("int {name} {{ get; set; }}")),
        each(|name| format!("it.{name} = 1;")),
        names.join(" ")
    );
    let program = with_checks(Compile::source("Wide.cs", source));
    let program = program.reference(&attributes(Framework::NetStandard20)).build();
    assert_eq!(output(&program, &[]), "done\n");
}

#[test]
fn they_do_the_same_on_the_net_framework() {
    require!(Dotnet, Mono);
    let framework = Framework::NetFramework("4.8");
    let program = with_checks(Compile::fixture("property_changed/Behaviour.cs")).release();
    let program = program.framework(framework).reference(&attributes(framework)).build();
    assert_eq!(program.enhanced(&ENABLE).run().success().stdout, "done\n");
}

#[test]
fn classes_derive_from_those_of_another_project() {
    require!(Dotnet);
    let library = library().build();
    let reference = library.folder().join("ref/Library.dll");
    let settings = serde_json::json!({ "PropertyChanged": { "Enabled": "true" } });
    library
        .request(serde_json::json!({ "referenceAssembly": reference, "settings": settings }))
        .success();

    let heirs =
        with_checks(fixture("Heirs.cs")).beside(&library).flag("-r:out/ref/Library.dll").build();
    let reference = heirs.folder().join("ref/Library.dll");
    assert_eq!(output(&heirs, &["-r", reference.as_str()]), "done\n");
}

#[test]
fn each_option_changes_its_part() {
    require!(Dotnet);
    let program = fixture("Options.cs").build();
    let usual = "Inherited Nested IsChanged Also Inferred named Declared hook Count Key ";
    assert_eq!(output(&program, &[]), usual);
    for (setting, expected) in [
        ("EnableIsChangedProperty=false", usual.replace("IsChanged ", "")),
        ("TriggerDependentProperties=false", usual.replace("Inferred ", "")),
        ("InjectOnPropertyNameChanged=0", usual.replace("hook ", "")),
        ("UseStaticEqualsFromBase=True", usual.replace("Key ", "")),
        ("CheckForEqualityUsingBaseEquals=false", usual.replace("Key", "Alike Key")),
        ("CheckForEquality=false", usual.replace("Key", "IsChanged Alike IsChanged Key")),
        (
            "EventInvokerNames= Other, Tell",
            "Inherited! Nested! IsChanged! Also! Inferred! named Declared! hook Count! Key! "
                .into(),
        ),
    ] {
        let setting = format!("PropertyChanged.{setting}");
        let enhanced = program.enhanced(&[&ENABLE[..], &["--set", &setting]].concat());
        assert_eq!(enhanced.run().success().stdout, expected, "{setting}");
    }
}

#[test]
fn the_interceptor_decides_when_to_raise() {
    require!(Dotnet);
    for symbol in ["NAME", "VALUES"] {
        let program = with_checks(fixture("Intercepted.cs")).flag(&format!("-define:{symbol}"));
        assert_eq!(output(&program.build(), &[]), "done\n", "{symbol}");
    }
}

#[test]
fn visual_basic_notifies() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let program = fixture("Basic.vb").configuration(configuration).build();
        assert_eq!(output(&program, &[]), "Greeting Given >3 Age Balance Limit ");
    }
}

#[test]
fn fsharp_notifies_or_says_that_it_has_inlined_the_setter() {
    require!(Dotnet);
    let expected = "Greeting Given Item1 Balance Limit ";
    assert_eq!(output(&fixture("Functional.fs").build(), &[]), format!("{expected}Small "));

    let optimised = fixture("Functional.fs").release().build();
    let report = optimised.enhance(&ENABLE).success();
    assert_eq!(report.stderr.matches("warning").count(), 1, "{report}");
    report.says("Functional.fs(26,").says("warning WEFT9115").says("set_Small");
    assert_eq!(optimised.run().success().stdout, expected);
}

#[test]
fn it_works_with_the_other_enhancers() {
    require!(Dotnet);
    let runtime = weft_runtime(Framework::Net10);
    let persistence = Compile::path("msbuild/Weft.Persistence".into()).library().release();
    let program = with_checks(fixture("Together.cs")).reference(&runtime);
    let program = program.reference(&persistence.flag("-nullable:enable").build()).build();
    let report = program
        .enhance(&[&ENABLE[..], &["--enable=NullGuard", "--obfuscate", "--trace=console"]].concat())
        .success();
    assert!(!report.stderr.contains("warning"), "{report}");

    let ran = program.run().success();
    let printed = ran.stdout.clone() + &ran.stderr;
    assert!(printed.contains("done\n") && !printed.contains("expected"), "{ran}");
    assert!(printed.contains("Product.set_Name") && !printed.contains("<>On"), "{ran}");
}

#[test]
fn what_weft_adds_trips_no_null_guard() {
    require!(Dotnet);
    let mut program = with_checks(fixture("Guarded.cs")).reference(&weft_runtime(Framework::Net10));
    let mut flags = Vec::new();
    for name in ["NullGuard", "ConfigureAwait", "MethodTimer"] {
        let attributes = Compile::path(format!("msbuild/Weft.{name}").as_str().into()).library();
        program = program.reference(&attributes.framework(Framework::NetStandard20).build());
        flags.extend(["--enable", name]);
    }
    for configuration in Configuration::BOTH {
        let program = program.clone().configuration(configuration).build();
        assert_eq!(output(&program, &flags), "done\n", "{configuration:?}");
    }

    // Setters do all that they do without the guards.
    let program = with_checks(fixture("Behaviour.cs")).release().flag("-define:NET").build();
    assert_eq!(output(&program, &["--enable", "NullGuard"]), "done\n");
}

#[test]
fn each_mistake_is_reported_at_its_line_unless_it_is_suppressed() {
    require!(Dotnet);
    let mistakes = fixture("Mistakes.cs").library().reference(&library().build());
    let mistakes = mistakes.reference(&weft_runtime(Framework::Net10)).build();
    let before = mistakes.bytes();
    assert_says_the_comments(
        &mistakes.enhance(&ENABLE).exits_with(1),
        "property_changed/Mistakes.cs",
    );
    assert!(mistakes.bytes() == before, "a failed run changed the file");

    let said = |option: &str| {
        let setting = format!("PropertyChanged.{option}=true");
        let ran = mistakes.enhance(&[&ENABLE[..], &["--set", &setting]].concat());
        ["WEFT9101", "WEFT9104", "WEFT9106"].map(|code| ran.stderr.contains(code))
    };
    assert_eq!(said("SuppressOnPropertyNameChangedWarning"), [true, true, false]);
    assert_eq!(said("SuppressWarnings"), [true, false, false]);
}

#[test]
fn a_bad_interceptor_a_bad_filter_and_a_missing_reference_are_reported() {
    require!(Dotnet);
    let compile = |source: &str| {
        let compile = Compile::source("Bad.cs", source).library();
        compile.reference(&library().build()).flag("-r:out/Weft.PropertyChanged.dll").build()
    };
    let interceptor = "class PropertyChangedNotificationInterceptor {\n void Intercept() { } }";
    compile(interceptor).enhance(&ENABLE).exits_with(1).says("Bad.cs(2,").says("error WEFT9110");
    let filter = compile("[assembly: PropertyChanged.FilterType(\"Shop(\")]");
    filter.enhance(&ENABLE).exits_with(1).says("error WEFT9111").says("Shop(");

    let orphan = compile("class Page : Library.Bindable { public int A { get; set; } }");
    std::fs::remove_file(orphan.folder().join("Library.dll")).unwrap();
    orphan.enhance(&ENABLE).success().says("Bad.cs(1,").says("warning WEFT9113").says("'Library'");
}
