//! A merged program does what it did.

use weft_e2e::cloning::load;
use weft_e2e::{
    Assembly, Case, Change, Compile, Framework, Run, judge_all, mono_tool, read, require, weft,
    write,
};
use weft_image::symbols::kind;
use weft_model::{Table, Token};

use crate::{library, merge, remove};

const LIBRARIES: [&str; 3] = ["Shapes.dll", "Facade.dll", "Core.dll"];

fn with_descriptor(compile: Compile, name: &str) -> Compile {
    let text = format!(
        "\u{FEFF}<?xml version=\"1.0\"?>\r\n<linker><assembly fullname=\"{name}\"><type fullname=\"Shared.Helper\"/></assembly></linker>"
    );
    let links = format!(r#"{{"documents": {{"/src/*": "https://{name}.example/*"}}}}"#);
    let compile =
        compile.file("ILLink.Descriptors.xml", text).flag("-resource:ILLink.Descriptors.xml");
    compile.file("links.json", links).flag("-sourcelink:links.json").flag("-nullable:enable")
}

/// It was compiled against a `Facade` that has since moved its types, one of them to a library that is not merged.
fn program() -> Assembly {
    let culture = r#"[assembly: System.Reflection.AssemblyCulture("de")]"#;
    let satellite = library("Core.resources", culture)
        .file("Core.de.txt", "Kern")
        .flag("-resource:Core.de.txt");
    let core = with_descriptor(Compile::fixture("merging/Core.cs").library(), "Core");
    let core =
        core.framework(Framework::NetStandard20).flag("-debug:embedded").file("Core.txt", "core");
    let core = core
        .flag("-resource:Core.txt")
        .file("out/de/Core.resources.dll", read(satellite.cached()))
        .build();
    let shapes = with_descriptor(Compile::fixture("merging/Shapes.cs").library(), "Shapes")
        .reference(&core)
        .build();

    let outside = "namespace Moved { public class Outside; }";
    let old = library(
        "Facade",
        &format!("{outside} namespace Moved {{ public class Inside {{ public class Nested; }} }}"),
    );
    let forwarders = ["Inside", "Outside"].map(|it| {
        format!("[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Moved.{it}))]")
    });
    let new = library("Facade", &forwarders.concat())
        .reference(&core)
        .reference(&library("Outside", outside).build());

    // The program must not see the type that `Core` has taken over.
    let source =
        String::from_utf8(read(weft_e2e::repository().join("tests/fixtures/merging/App.cs")))
            .unwrap();
    let source = "extern alias Old; ".to_owned() + &source.replace("Moved.", "Old::Moved.");
    let app = Compile::source("App.cs", source)
        .flag("-nullable:enable")
        .reference(&core)
        .reference(&shapes);
    let app = app.file("Facade.dll", read(old.cached())).flag("-reference:Old=Facade.dll");
    app.beside(&new.build()).build()
}

#[test]
fn a_program_runs_the_same_from_one_file() {
    require!(Dotnet);
    let before = program();
    for name in ["App.dll", "Shapes.dll"] {
        weft().arg("enhance").arg(before.folder().join(name)).arg("--trace").run().success();
    }
    let expected = before
        .run()
        .success()
        .says("/src/Core.cs:")
        .says("/src/Shapes.cs:")
        .says("core, Kern")
        .stdout;

    let after = before.copy();
    let ran = merge(
        &after,
        &[&LIBRARIES[..], &["-o", "App.dll", "--verify", "all", "--verbose"]].concat(),
    );
    let ran = ran.success().says("App.dll: merged Core, Shapes and Facade");
    let ran = ran.says("WEFT7505: Shared.Helper of Core is now <Core>Shared.Helper");
    assert!(!ran.to_string().contains("warning"), "{ran}");
    merge(&after, &["Core.dll", "-o", "App.dll"])
        .success()
        .says("already been merged")
        .says("is unchanged");
    remove(&after, &["Core", "Shapes", "Facade", "de/Core.resources"]);

    assert_eq!(after.run().success().stdout, expected);
    let described = after.command().arg("merged").run().success().stdout;
    let descriptors = ["&lt;Core&gt;Shared.Helper", "Shared.Helper"]
        .map(|it| format!(r#"<assembly fullname="App"><type fullname="{it}"/></assembly>"#));
    let lines = [
        "App, The program",
        "started Core Shapes App",
        "public Api Deeper Exposed Saved",
        "tags Program Core.Shape",
        "friends 0",
        "stand-ins 1",
        &format!("<linker>{}</linker>", descriptors.concat()),
    ];
    assert_eq!(Vec::from_iter(described.lines()), lines);

    let libraries = LIBRARIES.map(|it| before.folder().join(it)).to_vec();
    let case = Case { libraries, ..Case::new(&before.path(), &after.path(), Change::Merge) };
    let verdict = judge_all(&[case]).remove(0).clean();
    assert!(verdict.positions > 80 && verdict.compiled > 50, "{verdict:?}");

    let merged = load(&after.path());
    let (_, links) =
        merged.symbols().unwrap().custom(Token::new(Table::Module, 1), kind::SOURCE_LINK).unwrap();
    let links: serde_json::Value = serde_json::from_slice(links).unwrap();
    assert_eq!(links["documents"]["/src/Core.cs"], "https://Core.example/Core.cs");
    assert_eq!(links["documents"]["/src/Shapes.cs"], "https://Shapes.example/Shapes.cs");
}

#[test]
fn the_result_takes_the_name_of_its_file_and_is_the_same_each_time() {
    require!(Dotnet);
    let app = program();
    for output in ["one/All.dll", "two/All.dll"] {
        merge(&app, &[&LIBRARIES[..], &["-o", output, "--keep-public"]].concat()).success();
    }
    let folder = app.folder();
    assert!(read(folder.join("one/All.dll")) == read(folder.join("two/All.dll")));
    for (from, to) in [
        ("App.runtimeconfig.json", "one/All.runtimeconfig.json"),
        ("Outside.dll", "one/Outside.dll"),
    ] {
        write(folder.join(to), read(folder.join(from)));
    }
    let all = Assembly::copy_of(&folder.join("one/All.dll"));
    assert_eq!(all.run().success().stdout, app.run().success().stdout);
    all.command()
        .arg("merged")
        .run()
        .success()
        .says("All, The program")
        .says("Api Box`1 Deeper Exposed Facts");

    let core = read(folder.join("Core.dll"));
    merge(&app, &["Core.dll", "-o", "Core.dll"]).exits_with(2).says("would replace Core.dll");
    assert!(read(folder.join("Core.dll")) == core);
}

#[test]
fn a_program_for_net_framework_is_signed_with_its_satellites() {
    require!(Dotnet, Mono);
    let framework = Framework::NetFramework("4.8");
    let source = r#"public static class Words { public static string German() { return new System.IO.StreamReader(typeof(Words).Assembly
        .GetSatelliteAssembly(new System.Globalization.CultureInfo("de")).GetManifestResourceStream("de.txt")).ReadToEnd(); } }"#;
    let satellite =
        library("Words.resources", r#"[assembly: System.Reflection.AssemblyCulture("de")]"#)
            .framework(framework);
    let satellite = read(satellite.file("de.txt", "hallo").flag("-resource:de.txt").cached());
    let words = library("Words", source)
        .framework(framework)
        .file("out/de/Words.resources.dll", satellite)
        .build();
    let app = Compile::source("App.cs", "System.Console.WriteLine(Words.German());")
        .framework(framework)
        .reference(&words)
        .build();
    mono_tool("sn").arg("-k").arg(app.folder().join("key.snk")).run().success();

    merge(&app, &["Words.dll", "-o", "App.exe", "--key", "key.snk"]).success().says("signed");
    remove(&app, &["Words", "de/Words.resources"]);
    assert_eq!(app.run().success().stdout, "hallo\n");
    for file in ["App.exe", "de/App.resources.dll"] {
        mono_tool("sn").arg("-v").arg(app.folder().join(file)).run().success();
    }
    mono_tool("peverify").arg(app.path()).run().success();
}
