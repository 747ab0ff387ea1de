//! The API of `Weft.Authoring`. The scenarios are in `tests/fixtures/authoring/Api`, and each group runs in one process.

use std::fs;

use weft_e2e::{
    Assembly, Compile, Configuration, Framework, Run, fixture_text, native_library, read,
    repository, require,
};

/// From its sources, some of which it shares with the task.
fn weft_authoring() -> Assembly {
    let folder = repository().join("msbuild/Weft.Authoring");
    let project = String::from_utf8(read(folder.join("Weft.Authoring.csproj"))).unwrap();
    let shared = project.split("<Compile Include=\"").skip(1).filter_map(|it| it.split('"').next());
    let compile = shared.fold(Compile::path(&folder), |compile, path| {
        compile.and_source(&path.replace("../", ""), read(folder.join(path)))
    });
    compile.library().release().framework(Framework::NetStandard20).flag("-nullable:enable").build()
}

fn shop(configuration: Configuration) -> Assembly {
    Compile::fixture("authoring/Shop.cs")
        .library()
        .configuration(configuration)
        .reference(&Compile::fixture("authoring/Library.cs").library().build())
        .file("old.txt", "old secret")
        .flag("-resource:old.txt")
        .file("out/ref/keep", "")
        .flag("-refout:out/ref/Shop.dll")
        .build()
}

/// Runs groups of scenarios, which must make at least that many checks.
#[track_caller]
fn passes(shop: &Assembly, groups: &[&str], checks: usize) {
    let sample = read(repository().join("samples/Enhancers/Enhancers/VirtuosityEnhancer.cs"));
    let api = Compile::fixture("authoring/Api")
        .and_source("VirtuosityEnhancer.cs", [b"#nullable enable\n", &sample[..]].concat())
        .reference(&weft_authoring())
        .build();
    let (library, beside) = (native_library(), api.folder());
    fs::copy(&library, beside.join(library.file_name().unwrap())).unwrap();
    let ran = api.command().arg(shop.path()).args(groups).run().success();
    let passed: usize = ran.stdout.trim().strip_suffix(" passed").unwrap().parse().unwrap();
    assert!(passed >= checks, "{ran}");
}

#[test]
fn an_enhancer_sees_everything_and_its_project_and_every_public_member_is_tested() {
    require!(Dotnet);
    passes(&shop(Configuration::Debug), &["Reading", "Context", "Coverage"], 50);
}

#[test]
fn declarations_change_or_the_build_says_why_not() {
    require!(Dotnet);
    passes(&shop(Configuration::Debug), &["Declarations"], 50);
}

#[test]
fn bodies_change_and_the_known_weavers_can_be_written() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        passes(&shop(configuration), &["Bodies", "Recipes"], 40);
    }
}

#[test]
fn what_an_edit_means_elsewhere_is_followed_or_reported() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        passes(&shop(configuration), &["Edges"], 47);
    }
}

#[test]
fn a_copy_keeps_what_the_compiler_wrote_in_attributes() {
    require!(Dotnet);
    let old = |compile: Compile| compile.library().framework(Framework::NetStandard20).build();
    let templates = old(Compile::fixture("authoring/Annotated.cs"));
    let bare = old(Compile::source("Shop.cs", "namespace Shop; public class Host;"));
    for target in [shop(Configuration::Debug), bare] {
        fs::copy(templates.path(), target.folder().join("Annotated.dll")).unwrap();
        passes(&target, &["Annotations"], 6);
    }
}

#[test]
fn other_projects_compile_against_the_changed_declarations() {
    require!(Dotnet);
    let shop = shop(Configuration::Debug);
    passes(&shop, &["Surface"], 1);
    let reference = shop.folder().join("ref/Shop.dll");
    weft_e2e::weft().arg("verify").arg(&reference).arg("-r").arg(shop.folder()).run().success();
    let client = Compile::source("Client.cs", fixture_text("authoring/Client.cs"))
        .beside(&shop)
        .flag("-reference:out/ref/Shop.dll")
        .flag("-warnaserror:CS0436");
    assert_eq!(client.build().run().success().stdout, "5 put 1 1 42 mine 1\n");
}
