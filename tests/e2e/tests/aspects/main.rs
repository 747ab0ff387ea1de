//! Programs whose methods are advised.

mod values;

use serde_json::{Value, json};
use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Language, Roslyn, Run, assert_same_lines,
    assert_says_the_comments, fixture_text, judge, request, require, weft_runtime,
};

fn probes() -> Assembly {
    let probes = Compile::fixture("aspects/Probes").library().release();
    probes.reference(&weft_runtime(Framework::Net10)).build().enhanced(&[])
}

fn with_probes(program: Compile) -> Compile {
    program.reference(&probes()).flag("-r:out/Weft.Runtime.dll")
}

fn on_net_framework(program: Compile) -> Compile {
    let facade = weft_e2e::Tool::Mono.folder().join("4.8-api/Facades/netstandard.dll");
    let program = program.framework(Framework::NetFramework("4.8"));
    program.reference(&weft_runtime(Framework::NetStandard20)).flag(&format!("-r:{facade}"))
}

fn applying(aspects: &[&str], methods: &str) -> Value {
    let items: Vec<_> =
        aspects.iter().map(|name| json!({ "type": name, "methods": methods })).collect();
    json!({ "aspects": items, "verify": "all", "signing": { "publicSign": true } })
}

/// Returns the warnings.
fn shapes_print(expected: &str, aspects: &[&str]) -> String {
    let mut warnings = String::new();
    for configuration in Configuration::BOTH {
        let before =
            with_probes(Compile::fixture("aspects/Shapes.cs")).configuration(configuration).build();
        let after = before.copy();
        warnings = after.request(applying(aspects, "Shapes.*")).success().stderr;
        assert_same_lines(&fixture_text(expected), &after.run().success().stdout);
        judge(&before, &after, Change::Any).clean();
    }
    warnings
}

#[test]
fn static_boundary_advice_on_every_shape() {
    require!(Dotnet);
    assert!(!shapes_print("aspects/Boundary.txt", &["StaticProbe"]).contains("warning"));
}

#[test]
fn inherited_instance_advice_on_every_shape() {
    require!(Dotnet);
    assert!(!shapes_print("aspects/Boundary.txt", &["InstanceProbe"]).contains("warning"));
}

/// Its advice takes nothing of a signature, so it is planned for the first method alone.
#[test]
fn an_aspect_that_is_planned_once_is_checked_for_each_method() {
    require!(Dotnet);
    let source = r#"
        using Weft;
        Outer.First(); Outer.Second<int>(); Other.Third();
        try { new Outer(); } catch (Exception) { }
        class Outer {
            class Hidden : AspectAttribute {
                [OnEntry] public static void Enter([MethodName] string name, [State] ref int state) => Console.Write($"{name} {state++} ");
                [OnException] public void Fail([Thrown] FormatException thrown, [Method] System.Reflection.MethodBase method) => Console.Write($"{method.Name} ");
                [OnExit] public static void Exit([State] int state) => Console.Write($"{state}; ");
            }
            public static int First() => 1;
            public static void Second<T>() { }
            public Outer() => throw new FormatException();
        }
        class Other { public static void Third() { } }"#;
    let program = with_probes(Compile::source("Once.cs", source)).release().build();
    let report = program
        .request(applying(&["Outer+Hidden", "Outer+Hidden"], "Outer.*;Other.Third"))
        .success();
    report.says("Other.Third: its type cannot see the aspect's class");
    assert_eq!(
        program.run().success().stdout,
        "Outer.First 0 Outer.First 0 1; 1; Outer.Second 0 Outer.Second 0 1; 1; \
         Outer..ctor 0 Outer..ctor 0 .ctor 1; .ctor 1; "
    );
}

#[test]
fn around_advice_on_every_shape_that_can_have_it() {
    require!(Dotnet);
    let warnings = shapes_print("aspects/Around.txt", &["AroundProbe"]);
    assert!(warnings.contains("warning WEFT4005: [AroundProbe] skipped 10 methods"), "{warnings}");
}

#[test]
fn boundary_advice_outside_and_inside_around_advice() {
    require!(Dotnet);
    shapes_print("aspects/Layered.txt", &["StaticProbe", "AroundProbe", "InstanceProbe"]);
}

/// For a fixture that checks itself.
fn passes(fixture: &str, flags: &[&str]) {
    for configuration in Configuration::BOTH {
        let before = with_probes(Compile::fixture(fixture)).configuration(configuration).build();
        let after = before.copy();
        let report = after.enhance(&[&["--verify", "all"], flags].concat()).success();
        assert!(!report.stderr.contains("warning"), "{report}");
        assert_same_lines("done\n", &after.run().success().stdout);
        assert!(after.enhanced(&[]).bytes() == after.bytes(), "a second run changed the file");
    }
}

#[test]
fn each_binding_gets_its_value() {
    require!(Dotnet);
    passes("aspects/Bindings.cs", &[]);
}

#[test]
fn targets_are_chosen_and_ordered() {
    require!(Dotnet);
    passes("aspects/Targets.cs", &[]);
}

#[test]
fn aspects_work_under_the_trace_and_obfuscation() {
    require!(Dotnet);
    passes("aspects/Targets.cs", &["--trace=console", "--values", "--obfuscate"]);
}

#[test]
fn tasks_stack_traces_contexts_and_allocation_stay_as_they_were() {
    require!(Dotnet);
    passes("aspects/Transparency.cs", &[]);
}

#[test]
fn advice_on_generic_methods_is_copied_and_shared_only_where_no_program_can_tell() {
    require!(Dotnet);
    passes("aspects/Generics.cs", &[]);
}

#[test]
fn the_trace_shows_advice_that_is_copied() {
    require!(Dotnet);
    let source = r#"
        using Weft;
        Work.Echo("a");
        class Passing : AspectAttribute {
            [Around, Trace] public T Run<T, TCall>(ref TCall call) where TCall : ICall<T> => call.Proceed();
        }
        static class Work { [Passing] public static T Echo<T>(T value) => value; }"#;
    let program = with_probes(Compile::source("Traced.cs", source)).release().build();
    program
        .enhance(&["--trace=console", "--include", "Passing.Run"])
        .success()
        .says("traced 2 methods");
    let ran = program.run().success();
    assert_eq!((ran.stdout + &ran.stderr).matches("Passing.Run").count(), 1);
}

#[test]
fn visual_basic_and_fsharp_declare_and_use_aspects() {
    require!(Dotnet);
    passes("aspects/Basic.vb", &[]);
    passes("aspects/Functional.fs", &[]);
    let inlined = with_probes(Compile::fixture("aspects/Functional.fs")).release().build();
    inlined.request(applying(&["StaticProbe"], "*.signers")).success().says("warning WEFT4008");
}

#[test]
fn each_mistake_is_reported_at_its_line() {
    require!(Dotnet);
    let mistakes = with_probes(Compile::fixture("aspects/Mistakes.cs")).library().build();
    let before = mistakes.bytes();
    assert_says_the_comments(&mistakes.enhance(&[]).exits_with(1), "aspects/Mistakes.cs");
    assert!(mistakes.bytes() == before, "a failed run changed the file");
}

#[test]
fn what_has_no_effect_is_a_warning_at_its_line() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let idle =
            with_probes(Compile::fixture("aspects/Idle.cs")).library().configuration(configuration);
        assert_says_the_comments(
            &idle.build().enhance(&["--verify", "all"]).success(),
            "aspects/Idle.cs",
        );
    }
}

#[test]
fn an_aspect_on_what_has_no_code_is_a_warning_in_its_file() {
    require!(Dotnet);
    let bodiless = with_probes(Compile::fixture("aspects/Bodiless.cs")).library().build();
    let said = bodiless.enhance(&[]).success().stderr;
    let source = fixture_text("aspects/Bodiless.cs");
    let expected: Vec<_> =
        source.lines().filter_map(|line| Some(line.split_once(" // ")?.1)).collect();
    for words in &expected {
        let parts = ["Bodiless.cs(", "warning WEFT4011", words];
        assert!(
            said.lines().any(|line| parts.iter().all(|it| line.contains(it))),
            "{words}: {said}"
        );
    }
    assert_eq!(said.matches(" WEFT").count(), expected.len(), "{said}");
}

/// Not enhanced. Its reference assembly is `ref/Contracts.dll`.
fn contracts() -> Assembly {
    let library = with_probes(Compile::fixture("aspects/Contracts.cs")).library();
    library.file("out/ref/.keep", "").flag("-refout:out/ref/Contracts.dll").build()
}

#[test]
fn every_implementation_inherits_once() {
    require!(Dotnet);
    let library = contracts();
    library
        .request(json!({ "referenceAssembly": library.folder().join("ref/Contracts.dll") }))
        .success();
    let program = Compile::fixture("aspects/Implementations.cs").beside(&library);
    let before =
        program.flag("-r:out/ref/Contracts.dll,out/Probes.dll,out/Weft.Runtime.dll").build();
    for (reference, obfuscates) in [("Contracts.dll", false), ("ref/Contracts.dll", true)] {
        let after = before.copy();
        let reference = after.folder().join(reference);
        let mut flags = vec!["--verify", "all", "-r", reference.as_str()];
        flags.extend(obfuscates.then_some("--obfuscate"));
        let report = after.enhance(&flags).success();
        assert!(!report.stderr.contains("warning"), "{report}");
        assert_same_lines("done\n", &after.run().success().stdout);
    }
}

#[test]
fn a_library_that_is_not_enhanced_or_not_found_is_named() {
    require!(Dotnet);
    let source = r#"class Heir : Wiper { [Named("own")] void Code() { } }"#;
    let heir = Compile::source("Heir.cs", source).library().reference(&contracts());
    let heir = heir.flag("-r:out/Probes.dll,out/Weft.Runtime.dll").build();
    heir.copy()
        .enhance(&[])
        .success()
        .says("warning WEFT4016")
        .says("Weft has not enhanced Contracts");
    std::fs::remove_file(heir.folder().join("Probes.dll")).unwrap();
    heir.enhance(&[])
        .success()
        .says("warning WEFT4017")
        .says("'Probes' is not among the references");
}

#[test]
fn constructors_give_their_arguments_to_advice_first() {
    require!(Dotnet);
    passes("aspects/Constructors.cs", &[]);
    passes("aspects/Constructors.cs", &["--trace=activity"]);
}

#[test]
fn the_caller_keeps_its_context_and_sees_no_frame_of_weft() {
    require!(Dotnet);
    passes("aspects/Contexts.cs", &[]);
    // This is the Weft.Runtime that a program for .NET 8 gets.
    let program =
        Compile::fixture("aspects/Contexts.cs").reference(&weft_runtime(Framework::NetStandard20));
    assert_same_lines("done\n", &program.build().enhanced(&[]).run().success().stdout);
}

#[test]
fn the_caller_keeps_its_context_on_the_net_framework() {
    require!(Dotnet, Mono);
    let program =
        on_net_framework(Compile::fixture("aspects/Contexts.cs")).flag("-define:CANNOT_RESTORE");
    assert_same_lines(
        "done\n",
        &program.build().enhanced(&["--verify", "all"]).run().success().stdout,
    );
}

#[test]
fn an_older_runtime_still_works_and_is_named() {
    require!(Dotnet);
    let source = r#"
        System.Console.Write(await Run());
        [Says] static Task<int> Run() => Task.FromResult(2);
        class Says : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter() => System.Console.Write(1); }
        namespace Weft { class AspectAttribute : Attribute; class OnEntryAttribute : Attribute; struct NoResult; }"#;
    let program = Compile::source("Older.cs", source).build();
    program.enhance(&[]).success().says("warning WEFT4018");
    assert_eq!(program.run().success().stdout, "12");
}

#[test]
fn an_item_must_name_an_aspect_that_it_can_make() {
    require!(Dotnet);
    let program = with_probes(Compile::fixture("aspects/Shapes.cs")).build();
    program
        .request(applying(&["Nowhere.Timed"], ""))
        .exits_with(1)
        .says("WEFT4006")
        .says("names no type");
    program.request(applying(&["Log"], "")).exits_with(1).says("is not an aspect");
    program
        .request(applying(&["Named"], "*.Nothing"))
        .success()
        .says("no arguments for the aspect's constructor");
}

#[test]
fn the_language_tours_give_the_same_results_when_all_is_advised() {
    require!(Dotnet);
    tours_give_the_same_results(&["Everywhere", "PassThrough", "Everywhere"]);
}

fn tours_give_the_same_results(aspects: &[&str]) {
    let results = |program: &Assembly| {
        let printed = program.run().success().says("done: 0").stdout;
        printed.split_inclusive('\n').filter(|line| !line.starts_with("  at ")).collect::<String>()
    };
    for language in [Language::CSharp, Language::VisualBasic, Language::FSharp] {
        for configuration in Configuration::BOTH {
            let before = language.tour(configuration).beside(&probes()).build();
            let after = before.copy();
            after.request(applying(aspects, "")).success().says("advised");
            assert_same_lines(&results(&before), &results(&after));
        }
    }
}

#[test]
fn runtime_async_methods_take_both_kinds_of_advice() {
    require!(Dotnet);
    let source = Compile::fixture("languages/RuntimeAsync.cs").flag("-features:runtime-async=on");
    let program = source.beside(&probes()).build();
    program.request(applying(&["Everywhere", "PassThrough", "Everywhere"], "Work.*")).success();
    let ran = program.command().env("DOTNET_RuntimeAsync", "1").run().success().says("open: 0");
    assert_eq!(ran.stdout, "6 name 1.5\nthrown\n");
}

#[test]
fn aspects_run_on_the_net_framework() {
    require!(Dotnet, Mono);
    let source = r#"
        using Weft;
        class Twice : AspectAttribute {
            [OnEntry] public void Enter<TArgs>([Arguments] TArgs all) => System.Console.Write(all);
            [Around] public T Run<T, TCall>(ref TCall call) where TCall : ICall<T> { call.Proceed(); return call.Proceed(); }
        }
        static class Program {
            [Twice] static void Say<T>(T text, int times) => System.Console.Write(text);
            static void Main() => Say("a", 2);
        }"#;
    let program = on_net_framework(Compile::source("Classic.cs", source));
    assert_eq!(program.build().enhanced(&["--verify", "all"]).run().success().stdout, "(a, 2)aa");
}

#[test]
fn advised_roslyn_compiles_the_same_bytes() {
    require!(Dotnet);
    let expected = Roslyn::copy_from_sdk().compile().bytes;
    for aspect in ["Everywhere", "PassThrough"] {
        let roslyn = Roslyn::beside(&probes());
        for library in roslyn.libraries() {
            println!("{aspect}: {}", request(&library, applying(&[aspect], "")).success().stdout);
        }
        let compiled = roslyn.compile();
        assert!(compiled.bytes == expected, "{aspect} changed the output");
        let calls = compiled
            .stderr
            .split_once("advised calls: ")
            .and_then(|(_, rest)| rest.split_once(','));
        assert!(calls.unwrap().0.parse::<u64>().unwrap() > 10_000_000, "{}", compiled.stderr);
    }
}
