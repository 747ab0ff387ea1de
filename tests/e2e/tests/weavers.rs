//! Fody's configuration as the settings of its add-ins' replacements, and what else those share.

use serde_json::json;
use weft_e2e::{Assembly, Compile, Framework, Ran, Run, require, weft, write};

const UNCHECKED: &str = r#"<Weavers><PropertyChanged CheckForEquality="false" /></Weavers>"#;

fn compile(more: &str) -> Assembly {
    let source = r#"using System.ComponentModel;
        var item = new Item();
        item.PropertyChanged += (_, change) => Console.Write(change.PropertyName);
        item.X = 1; item.X = 1; item.Quiet = 1;
        class Item : INotifyPropertyChanged {
            public event PropertyChangedEventHandler PropertyChanged;
            public int X { get; set; }
            [PropertyChanged.DoNotNotify] public int Quiet { get; set; }
        }
"#;
    let attributes = Compile::path("msbuild/Weft.PropertyChanged".into()).library();
    let attributes = attributes.framework(Framework::NetStandard20).build();
    Compile::source("Items.cs", source.to_owned() + more).reference(&attributes).build()
}

fn enhance(weavers: impl AsRef<[u8]>, flags: &[&str]) -> (Assembly, Ran) {
    let program = compile("");
    let file = program.folder().join("FodyWeavers.xml");
    write(&file, weavers);
    let ran = program
        .enhance(&[&["--enable", "propertychanged", "--weavers", file.as_str()], flags].concat());
    (program, ran)
}

#[track_caller]
fn events(weavers: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let (program, ran) = enhance(weavers, flags);
    ran.success();
    program.run().success().stdout
}

#[test]
fn the_element_means_the_same_however_it_is_saved() {
    require!(Dotnet);
    assert_eq!(events("<Weavers><PropertyChanged /></Weavers>", &[]), "X");
    assert_eq!(events(UNCHECKED, &[]), "XX");
    let expected = enhance(UNCHECKED, &[]).0.bytes();

    let generated = "\u{FEFF}\r\n<?xml version=\"1.0\" encoding=\"utf-8\"?>\r\n\
        <Weavers xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:noNamespaceSchemaLocation=\"FodyWeavers.xsd\" VerifyAssembly=\"true\">\r\n\r\n\
        <!-- <PropertyChanged CheckForEquality=\"true\" /> -->\r\n\
        <Costura Other=\"1\"><ExcludeAssemblies>A &amp; B</ExcludeAssemblies><PropertyChanged Unknown=\"1\" /></Costura>\r\n\
        <NullGuard Unknown=\"1\" />\r\n\
        <PropertyChanged CheckForEquality = 'False'>\r\n</PropertyChanged>\r\n</Weavers>\r\n";
    let utf16: Vec<u8> = generated.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let twice = UNCHECKED.replace("</", r#"<PropertyChanged CheckForEquality="false" /></"#);
    let in_project = UNCHECKED.replace("<Weavers", r#"<Weavers xmlns="urn:project""#);
    let spelt = [UNCHECKED.to_lowercase(), UNCHECKED.replace("false", " 0 "), twice, in_project];
    for saved in [generated.into(), utf16].into_iter().chain(spelt.map(String::into_bytes)) {
        let (program, ran) = enhance(&saved, &[]);
        ran.success();
        assert!(program.bytes() == expected, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn a_mistake_is_an_error_at_its_line() {
    require!(Dotnet);
    let original = compile("").bytes();
    for (inner, place, code, words) in [
        ("<PropertyChanged\n  CheckEquality='false' />", "(3,3)", "WEFT0004", "CheckForEquality"),
        ("<PropertyChanged\n CheckForEquality='no' />", "(3,2)", "WEFT0003", "true, false"),
        (
            "<PropertyChanged CheckForEquality=false />",
            "(2,1)",
            "WEFT9010",
            "FodyWeavers.xml is broken",
        ),
        ("<PropertyChanged>", "(3,1)", "WEFT9010", "PropertyChanged"),
        ("<Costura A='1' A='2' />", "(2,1)", "WEFT9010", "is broken"),
        ("PropertyChanged />", "(2,1)", "WEFT9010", "text between"),
        (
            "<PropertyChanged>\n<CheckForEquality>false</CheckForEquality></PropertyChanged>",
            "(3,1)",
            "WEFT9010",
            "as attributes",
        ),
        (
            "<PropertyChanged />\n<PropertyChanged CheckForEquality='false' />",
            "(3,1)",
            "WEFT9010",
            "twice",
        ),
        ("</Weavers>\n<Weavers>", "(3,1)", "WEFT9010", "one <Weavers>"),
    ] {
        let (program, ran) = enhance(format!("<Weavers>\n{inner}\n</Weavers>"), &[]);
        assert_ne!(ran.code, Some(0), "{inner}");
        ran.says(&format!("FodyWeavers.xml{place}: error {code}")).says(words);
        assert!(program.bytes() == original);
    }
    let options: String = (0..300).map(|it| format!(" A{it}=''")).collect();
    for (text, words) in [
        (String::new(), "no <Weavers>"),
        ("<Weavers>".to_owned(), "never closed"),
        ("<PropertyChanged />".to_owned(), "inside one <Weavers>"),
        (format!("<Weavers><PropertyChanged{options} /></Weavers>"), "more than 256"),
        (" ".repeat(2 << 20), "the limit is"),
    ] {
        enhance(text, &[]).1.says("error WEFT").says(words);
    }
}

#[test]
fn the_nearest_setting_wins() {
    require!(Dotnet);
    assert_eq!(events(UNCHECKED, &["--set", "PropertyChanged.checkforequality=true"]), "X");

    let run = |texts: &[&str]| {
        let weavers: Vec<_> =
            texts.iter().map(|it| json!({ "file": "App.csproj", "text": it })).collect();
        let program = compile("");
        let ran = program.request(json!({ "enable": ["PropertyChanged"], "weavers": weavers }));
        (program.run().stdout, ran)
    };
    assert_eq!(run(&[UNCHECKED, "<Weavers><Costura /></Weavers>"]).0, "XX");
    assert_eq!(run(&[UNCHECKED, "<Weavers><PropertyChanged /></Weavers>"]).0, "X");
    run(&["<Weavers>\n<"]).1.says("App.csproj").says("WeaverConfiguration is broken in its line 2");
}

#[test]
fn the_attributes_go_even_if_the_enhancer_is_turned_off() {
    require!(Dotnet);
    for (flags, printed) in [(&[][..], "XX"), (&["--set", "PropertyChanged.Enabled=false"], "")] {
        let (program, ran) = enhance(UNCHECKED, flags);
        ran.success();
        assert_eq!(program.run().success().stdout, printed);
        let listing = weft().arg("dasm").arg(program.path()).run().success().stdout;
        assert!(!listing.contains("Weft.PropertyChanged"), "{listing}");
    }
}

#[test]
fn what_cannot_work_is_said() {
    require!(Dotnet);
    let enable = ["--enable", "PropertyChanged"];
    let woven = compile(
        r#"class Items_ProcessedByFody { internal const string PropertyChanged = "4.1"; }"#,
    );
    woven.enhance(&enable).says("error WEFT9011").says("Remove the package PropertyChanged.Fody");
    compile(r#"class Items_ProcessedByFody { internal const string Costura = "6"; }"#)
        .enhance(&enable)
        .success();

    let used = compile(
        "class Reader {\n object Read() {\n return typeof(PropertyChanged.DoNotNotifyAttribute); } }",
    );
    used.enhance(&enable).says("Items.cs(12,2): error WEFT9014").says("Read");
    let derived = compile("class Mine : PropertyChanged.DoNotNotifyAttribute {\n void M() { } }");
    derived.enhance(&enable).says("Items.cs(11,").says("error WEFT9014").says("Mine");

    let program = compile("");
    program.enhance(&["--enable", "Costura"]).says("error WEFT0003").says("NullGuard");
    program.enhance(&["--set", "PropertyChanged.CheckForEquality=false"]).says("warning WEFT9015");
}
