//! Advice on values and events, and what whole applications need: services, defaults and targets by type.

use serde_json::json;
use weft_e2e::{
    Assembly, Change, Compile, Configuration, Run, Scratch, assert_same_lines,
    assert_says_the_comments, judge, require,
};

use super::{on_net_framework, passes, tours_give_the_same_results, with_probes};

#[test]
fn every_kind_of_value_gets_its_advice() {
    require!(Dotnet);
    passes("aspects/Values.cs", &[]);
    let before = with_probes(Compile::fixture("aspects/Values.cs")).release().build();
    judge(&before, &before.enhanced(&[]), Change::Any).clean();
}

#[test]
fn a_value_is_advised_once_wherever_the_compiler_puts_it() {
    require!(Dotnet);
    passes("aspects/ValueCorners.cs", &[]);
}

#[test]
fn advice_on_values_works_under_the_trace_and_obfuscation() {
    require!(Dotnet);
    let program = with_probes(Compile::fixture("aspects/Values.cs")).release().build();
    let program = program.enhanced(&[
        "--trace=activity",
        "--exclude",
        "Calls.Quiet*;Calls.*Stored",
        "--obfuscate",
        "--verify",
        "all",
    ]);
    assert_same_lines("done\n", &program.run().success().stdout);
}

#[test]
fn visual_basic_and_fsharp_have_advice_on_values() {
    require!(Dotnet);
    passes("aspects/Values.vb", &[]);
    for configuration in Configuration::BOTH {
        let program =
            with_probes(Compile::fixture("aspects/Values.fs")).configuration(configuration).build();
        let said = program.enhance(&["--verify", "all"]).success().stderr;
        assert!(
            said.lines().all(|it| !it.contains("warning") || it.contains("WEFT4008")),
            "{said}"
        );
        assert_same_lines("done\n", &program.run().success().stdout);
    }
}

#[test]
fn what_advice_on_values_cannot_see_is_reported_at_its_line() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let mistakes = with_probes(Compile::fixture("aspects/ValueMistakes.cs"))
            .library()
            .configuration(configuration);
        assert_says_the_comments(
            &mistakes.build().enhance(&[]).exits_with(1),
            "aspects/ValueMistakes.cs",
        );
    }
}

#[test]
fn services_defaults_filters_and_value_tasks_work() {
    require!(Dotnet);
    let program = with_probes(Compile::fixture("aspects/Application.cs"));
    for program in [program.clone(), program.release().flag("-define:RELEASE")] {
        let (before, after) = (program.build(), program.build());
        let report = after.enhance(&["--verify", "all"]).success();
        assert!(!report.stderr.contains("warning"), "{report}");
        assert_same_lines("done\n", &after.run().success().stdout);
        judge(&before, &after, Change::Any).clean();
    }
}

#[test]
fn defaults_and_inherited_parameters_are_read_from_a_reference_assembly() {
    require!(Dotnet);
    let library = r#"
        using Weft;
        [AspectDefaults(Inherit = true, Order = -1)]
        public class Loud : AspectAttribute { [OnValue] public static void Put([AdvisedValue] ref string text) => text = text.ToUpper(); }
        public interface ISays { string Say([Loud] string text); }"#;
    let library = with_probes(Compile::source("Says.cs", library)).library();
    let library = library.file("out/ref/.keep", "").flag("-refout:out/ref/Says.dll").build();
    let source = r#"
        Console.Write(new Parrot().Say("a"));
        class Parrot : ISays { public string Say([Marked("b")] string text) => text; }"#;
    let program = Compile::source("Parrot.cs", source).beside(&library);
    let program = program.flag("-r:out/ref/Says.dll,out/Probes.dll,out/Weft.Runtime.dll").build();
    program.enhance(&["-r", program.folder().join("ref/Says.dll").as_str()]).success();
    assert_eq!(program.run().success().stdout, "Ab");
}

#[test]
fn an_item_chooses_its_targets_by_type() {
    require!(Dotnet);
    let source = r#"
        var it = new Closes(); it.Dispose(); it.Old(); it.Text("a"); new Other().Text("b");
        Console.Write(Log.Take());
        class Names : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter([Weft.MethodName] string name) => Log.Add(name); }
        class Closes : IDisposable { public void Dispose() { } [Obsolete] public void Old() { } public string Text(string text) => text; }
        class Other { public string Text(string text) => text; }"#;
    let program = with_probes(Compile::source("Items.cs", source)).flag("-nowarn:612").build();
    let prints = |apply: &dyn Fn(&Assembly)| {
        let copy = program.copy();
        apply(&copy);
        copy.run().success().stdout
    };
    for (item, expected) in [
        (
            json!({ "type": "Names", "derivedFrom": "System.IDisposable", "members": "Methods", "methods": "*e;*t" }),
            "Closes.Dispose, Closes.Text",
        ),
        (json!({ "type": "Names", "withAttribute": "System.Obsolete" }), "Closes.Old"),
        (
            json!({ "type": "Seen", "returning": "System.String", "members": "parameters | Public" }),
            "text=a, text=b",
        ),
    ] {
        assert_eq!(prints(&|it| _ = it.request(json!({ "aspects": [item] })).success()), expected);
    }
    assert_eq!(
        prints(
            &|it| _ = it.enhance(&["--aspect", "Names=Other.*;Returning=System.String"]).success()
        ),
        "Other.Text"
    );
    for (targets, words) in [
        ("DerivedFrom=Nowhere", "names no type"),
        ("Base=Other", "has no filter 'Base'"),
        ("Members=Open", "Use one of: All, Methods"),
    ] {
        program.enhance(&["--aspect", &format!("Names={targets}")]).exits_with(1).says(words);
    }
}

#[test]
fn the_language_tours_give_the_same_results_when_every_value_is_advised() {
    require!(Dotnet);
    tours_give_the_same_results(&["EveryValue"]);
}

#[test]
fn advice_on_values_works_together_with_the_other_enhancers() {
    require!(Dotnet, Sqlite);
    let program = with_probes(Compile::fixture("aspects/Together.cs")).with_databases().release();
    let (program, folder) = (program.build(), Scratch::new());
    let mapping = program.folder().join("Together.mapping.xml");
    let flags = ["--enable=PropertyChanged", "--enable=NullGuard", "--mapping", mapping.as_str()];
    let report = program
        .enhance(&[&flags[..], &["--trace=activity", "--obfuscate", "--verify=all"]].concat());
    assert!(!report.success().stderr.contains("warning"));
    assert_same_lines("done\n", &program.command().arg(folder.join("a.db")).run().success().stdout);
}

#[test]
fn values_and_services_work_on_the_net_framework() {
    require!(Dotnet, Mono);
    let source = r#"
        using System;
        using Weft;
        class Seen : AspectAttribute, IServiceProvider {
            [OnValue] public void Put<T>([AdvisedValue] T value, [AspectService] string prefix) => Console.Write(prefix + value);
            public object GetService(Type type) => "<";
        }
        class Program : Exception {
            [Seen] decimal price = 1;
            Program([Seen] string text) : base(text) { }
            static void Main() { AspectServices.Root = new Seen(); Console.Write(new Program("a").price.ToString("0")); }
        }"#;
    let program = on_net_framework(Compile::source("Classic.cs", source));
    assert_eq!(program.build().enhanced(&["--verify", "all"]).run().success().stdout, "<a<11");
}
