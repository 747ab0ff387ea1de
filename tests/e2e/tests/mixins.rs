//! Programs whose classes get their interfaces from mixins.

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, assert_same_lines,
    assert_says_the_comments, fixture_text, judge, require, weft_runtime,
};

/// Built for .NET Standard, so that its types reach a host through another core library. Its reference
/// assembly is `ref/Library.dll`.
fn library() -> Assembly {
    let library = Compile::fixture("mixins/Library.cs")
        .library()
        .framework(Framework::NetStandard20)
        .reference(&weft_runtime(Framework::NetStandard20))
        .file("out/ref/.keep", "")
        .flag("-refout:out/ref/Library.dll")
        .build();
    let reference = library.folder().join("ref/Library.dll");
    library.request(serde_json::json!({ "referenceAssembly": reference })).success();
    library
}

#[test]
fn hosts_forward_to_their_mixins() {
    require!(Dotnet);
    let library = library();
    for configuration in Configuration::BOTH {
        let hosts = Compile::fixture("mixins/Hosts.cs").configuration(configuration);
        let before = hosts.reference(&library).flag("-r:out/Weft.Runtime.dll").build();
        let after = before.copy();
        let report = after.enhance(&["--verify", "all"]).success();
        assert!(!report.stderr.contains("warning"), "{report}");
        assert_same_lines(&fixture_text("mixins/Hosts.txt"), &after.run().success().stdout);
        judge(&before, &after, Change::Any).clean();
        assert!(after.enhanced(&[]).bytes() == after.bytes(), "a second run changed the file");
    }
}

#[test]
fn another_project_compiles_against_the_reference_assembly() {
    require!(Dotnet);
    let consumer = Compile::fixture("mixins/Consumer.vb")
        .beside(&library())
        .flag("-r:out/ref/Library.dll,out/Weft.Runtime.dll")
        .flag("-optionstrict+");
    let printed = consumer.build().enhanced(&[]).run().success().stdout;
    assert_eq!(printed, "True Size\ndocument\n1 2\ncard\n");
}

#[test]
fn a_host_runs_on_the_net_framework() {
    require!(Dotnet, Mono);
    let source = r#"
        [Weft.Mixin(typeof(System.Collections.Generic.List<>))] class Host<T> { }
        static class Program {
            static void Main() {
                var list = (System.Collections.Generic.IList<int>)new Host<int>();
                list.Add(7);
                System.Console.Write(list[0]);
            }
        }
        namespace Weft { class MixinAttribute : System.Attribute { public MixinAttribute(System.Type mixin) { } } }"#;
    let program = Compile::source("Classic.cs", source).framework(Framework::NetFramework("4.8"));
    assert_eq!(program.build().enhanced(&[]).run().success().stdout, "7");
}

#[test]
fn each_mistake_is_reported_at_its_host() {
    require!(Dotnet);
    let mistakes = Compile::fixture("mixins/Mistakes.cs").library().reference(&library());
    let mistakes = mistakes.flag("-r:out/Weft.Runtime.dll").build();
    let before = mistakes.bytes();
    let ran = mistakes.enhance(&[]).exits_with(1);
    assert!(mistakes.bytes() == before, "a failed run changed the file");

    assert_says_the_comments(&ran, "mixins/Mistakes.cs");
}

#[test]
fn a_cycle_is_refused_in_the_file_of_a_host_without_code() {
    require!(Dotnet);
    let source = "[Weft.Mixin(typeof(Egg))] class Hen; class Egg : Hen;";
    let cycle = Compile::source("Cycle.cs", source).library();
    let ran = cycle.reference(&weft_runtime(Framework::Net10)).build().enhance(&[]);
    ran.exits_with(1).says("Cycle.cs(1,1): error WEFT4508").says("Hen needs Egg needs Hen");
}
