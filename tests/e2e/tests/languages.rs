//! Programs in each language print the same before and after, stack frames with file, line and column included.

use weft_e2e::{
    Case, Change, Compile, Configuration, Language, Run, assert_same_tour, judge, judge_all,
    require,
};

fn survives(language: Language, configuration: Configuration) {
    let before = language.tour(configuration).build();
    let rewritten = before.enhanced(&["--rewrite"]);
    let traced = before.enhanced(&["--trace=console"]);

    let cases = [(&rewritten, Change::None), (&traced, Change::Trace)];
    let mut verdicts =
        judge_all(&cases.map(|(after, change)| Case::new(&before.path(), &after.path(), change)));
    let verdict = verdicts.remove(1).clean();
    verdicts.remove(0).clean();
    assert!(
        verdict.wrapped * 2 > verdict.bodies && verdict.compiled >= verdict.wrapped,
        "{verdict:?}"
    );
    assert_eq!(verdict.positions > 0, language != Language::Il);

    assert_same_tour(&before, &traced);
    let ran = rewritten.run().success();
    assert_eq!(ran.stdout, before.run().stdout);
    assert_eq!(ran.stdout.contains("  at "), language != Language::Il);

    let again = before.enhanced(&["--trace=console"]);
    assert!(again.bytes() == traced.bytes(), "two runs gave different bytes");
}

macro_rules! tours {
    ($($name:ident: $language:ident, $configuration:ident;)*) => {$(
        #[test]
        fn $name() {
            require!(Dotnet);
            survives(Language::$language, Configuration::$configuration);
        }
    )*};
}

tours! {
    csharp_debug: CSharp, Debug;
    csharp_release: CSharp, Release;
    visual_basic_debug: VisualBasic, Debug;
    visual_basic_release: VisualBasic, Release;
    fsharp_debug: FSharp, Debug;
    fsharp_release: FSharp, Release;
}

#[test]
fn handwritten_il() {
    require!(Dotnet, Mono);
    survives(Language::Il, Configuration::Release);
}

#[test]
fn runtime_async_methods_return_their_bare_results() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source =
            Compile::fixture("languages/RuntimeAsync.cs").flag("-features:runtime-async=on");
        let before = source.configuration(configuration).build();
        let after = before.enhanced(&["--trace=console"]);
        judge(&before, &after, Change::Trace).clean();
        let ran = after.command().env("DOTNET_RuntimeAsync", "1").run().success().says("Work.Echo");
        assert_eq!(ran.stdout, "6 name 1.5\nthrown\n");
    }
}
