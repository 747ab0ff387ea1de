//! The settings of enhancers, from `--set` and from a request.

use serde_json::json;
use weft_e2e::{Assembly, Compile, Framework, require, weft_runtime};

fn program() -> Assembly {
    let source = r#"using Weft;
        static class Program { static void Main() => Twice(2); static int Twice(int n) => n * 2; }
        class LoudAttribute : AspectAttribute { [OnEntry] public static void Say([MethodName] string name) => Console.WriteLine(name); }"#;
    Compile::source("Twice.cs", source).reference(&weft_runtime(Framework::Net10)).build()
}

#[test]
fn a_setting_does_what_its_flag_or_field_does() {
    require!(Dotnet);
    let expected = program().enhanced(&["--trace=console", "--values", "--include", "*.Twice"]);
    assert!(expected.run().success().stderr.contains("Program.Twice\n  n = 2"));

    let flags = ["Trace.Sink=console", "trace.VALUES= True", "Trace.Include=*.Twice"];
    let flags: Vec<_> = flags.iter().flat_map(|it| ["--set", it]).collect();
    assert!(program().enhanced(&flags).bytes() == expected.bytes());

    let requested = program();
    let trace = json!({ "sink": "console", "Values": true, "Include": ["*.Twice"] });
    requested
        .request(json!({ "settings": { "Trace": trace }, "trace": { "sink": "Console " } }))
        .success();
    assert!(requested.bytes() == expected.bytes());
}

#[test]
fn an_aspect_is_applied_from_the_command_line() {
    require!(Dotnet);
    for (flag, printed) in [
        ("Loud=*.Twice", "Program.Twice\n"),
        ("LoudAttribute, Twice, Version=0.0.0.0", "Program.Main\nProgram.Twice\n"),
        ("LoudAttribute, Twice, Version=0.0.0.0=*.x = y|*.Main", "Program.Main\n"),
    ] {
        assert_eq!(program().enhanced(&["--aspect", flag]).run().success().stdout, printed);
    }
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    require!(Dotnet);
    let (program, original) = (program(), program().bytes());
    for (flags, code, words) in [
        (&["--set", "Trace.Colour=red"][..], "WEFT0004", "Use one of: Sink, Include"),
        (&["--set", "Mixins.Order=1"], "WEFT0004", "It has none."),
        (&["--trace", "--set", "Tracer.Sink=console"], "WEFT0004", "Mixins, Aspects, Trace"),
        (&["--set", "Trace.Values=yes"], "WEFT0003", "Use one of: true, false"),
        (&["--trace=console", "--set", "Trace.Sink=debug"], "WEFT0001", "Set it in one place"),
        (&["--set", "Trace.Sink=debug", "--set", "Trace.Sink=console"], "WEFT0003", "one value"),
        (&["--set", "Trace.Sink=debug", "--set", "trace.sink=console"], "WEFT0003", "one value"),
    ] {
        program.enhance(flags).exits_with(2).says(&format!("error {code}")).says(words);
    }
    let both = json!({ "trace": { "values": false }, "settings": { "Trace": { "Values": true } } });
    program.request(both).exits_with(2).says("both to 'false' and to 'true'");
    program.enhance(&["--set", "Sink"]).exits_with(2).says("Trace.Sink=console");
    assert!(program.bytes() == original);
}

#[test]
fn a_list_is_given_by_repeating_the_flag() {
    require!(Dotnet);
    let flags = ["--set", "Trace.Include=*.Main", "--set", "Trace.Include=*.Twice"];
    program().enhance(&[&["--trace"], &flags[..]].concat()).success().says("traced 2 methods");
}
