//! `WeftMerge`.

use std::collections::BTreeSet;

use weft_e2e::{Run, Tool, files_under, mono_tool, require};

use crate::hosts::frameworks_without_a_feed;
use crate::workspace::{SINGLE_FILE, Traced, WEFT, Workspace};

const PROGRAM: &str = r#"class Program
{
    [Loud]
    static void Main()
    {
        System.Globalization.CultureInfo.CurrentUICulture = new System.Globalization.CultureInfo("de");
        var own = new System.Resources.ResourceManager("App.Own", typeof(Program).Assembly).GetString("Word");
        System.Console.WriteLine(own + " " + Shop.Greeting() + " " + Shop.Native());
    }
}"#;
const SHOP: &str = r#"public class Loud : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter() => System.Console.Write("> "); }
public static class Shop
{
    [Loud] public static string Greeting() => Words.Hello() + "!";
    public static string Native() => Platform.Name();
}"#;
const WORDS: &str = r#"public static class Words
{
    public static string Hello() => new System.Resources.ResourceManager("Words.Texts", typeof(Words).Assembly).GetString("Word");
}"#;

fn resx(word: &str) -> String {
    format!(
        r#"<root><resheader name="resmimetype"><value>text/microsoft-resx</value></resheader><data name="Word"><value>{word}</value></data></root>"#
    )
}

fn reference(project: &str, attributes: &str) -> String {
    format!(r#"<ProjectReference Include="../{project}/{project}.csproj" {attributes} />"#)
}

fn package(name: &str) -> String {
    format!(r#"<PackageReference Include="Merging.{name}" Version="1.0.0" />"#)
}

/// A feed with two packages for .NET Standard. `Words` has a satellite, and needs `Platform`, which has a build for each system.
fn workspace() -> Workspace {
    let workspace = Workspace::new().with_own_package_folder("packages");
    let builds = r#"<None Include="bin/Release/netstandard2.0/Platform.dll" Pack="true" PackagePath="runtimes/unix/lib/netstandard2.0;runtimes/win/lib/netstandard2.0" />"#;
    for (name, items) in [("Platform", builds.to_owned()), ("Words", reference("Platform", ""))] {
        let properties = format!(
            "<TargetFramework>netstandard2.0</TargetFramework><PackageId>Merging.{name}</PackageId>"
        );
        workspace.project(&format!("{name}/{name}.csproj"), &properties, &items);
        workspace.extend(&format!("{name}/{name}.csproj"), &frameworks_without_a_feed());
    }
    workspace.write(
        "Platform/Platform.cs",
        r#"public static class Platform { public static string Name() => "native"; }"#,
    );
    workspace.write("Words/Words.cs", WORDS);
    workspace.write("Words/Texts.resx", &resx("hello"));
    workspace.write("Words/Texts.de.resx", &resx("hallo"));
    workspace.solution(&["Platform", "Words"]);
    workspace.dotnet(&["pack", "-m:1", "-o", "feed"]).success();
    workspace.restore_from(&[&workspace.path("feed")]);
    workspace
}

/// The assemblies and symbols in a folder.
fn binaries(workspace: &Workspace, folder: &str) -> String {
    let folder = workspace.path(folder);
    let files = files_under(&folder)
        .into_iter()
        .filter(|it| matches!(it.extension(), Some("dll" | "exe" | "pdb")));
    let names = files.map(|it| it.strip_prefix(&folder).unwrap().as_str().replace('\\', "/"));
    Vec::from_iter(BTreeSet::from_iter(names.filter(|it| !it.starts_with("runtimes/")))).join(" ")
}

#[test]
fn a_program_is_built_and_published_as_one_assembly() {
    require!(Dotnet, Feed);
    let workspace = workspace();
    workspace.project("Shop/Shop.csproj", "", &format!("{WEFT}{}", package("Words")));
    workspace.write("Shop/Shop.cs", SHOP);
    workspace.app("App", "", &format!("{WEFT}{}", reference("Shop", "")));
    workspace.write("App/Program.cs", PROGRAM);
    workspace.write("App/Own.resx", &resx("own"));
    workspace.write("App/Own.de.resx", &resx("eigen"));
    let (output, merge) = ("App/bin/Debug/net10.0", "-p:WeftMerge=true");
    let prints = |line: &str| assert_eq!(workspace.run_app("App").stdout.trim_end(), line);

    // The property is the program's alone, though the library has Weft too.
    let built = workspace
        .dotnet(&["build", "App", merge])
        .success()
        .says("merged Weft.Runtime, Words and Shop (left out: Platform)");
    built.says("warning WEFT7501: Platform stays").says(" 1 Warning(s)");
    let merged = "App.dll App.pdb Platform.dll de/App.resources.dll";
    assert_eq!(binaries(&workspace, output), merged);
    prints("> > eigen hallo! native");
    let dependencies = workspace.text(&format!("{output}/App.deps.json"));
    assert!(
        !["Shop", "Words", "Weft.Runtime"].iter().any(|it| dependencies.contains(it)),
        "{dependencies}"
    );
    assert!(
        dependencies.find("App/1.0.0") < dependencies.find("Merging.Platform/1.0.0"),
        "{dependencies}"
    );

    let times = || {
        ["App.dll", "App.deps.json", "de/App.resources.dll"]
            .map(|it| workspace.modified(&format!("{output}/{it}")))
    };
    let (before, again) = (times(), workspace.build(&["App", merge, "--no-restore"]));
    assert!(again.weft_lines().is_empty() && times() == before, "{again}");

    // This leaves the library's reference assembly as it is.
    workspace.edit("Shop/Shop.cs", "\"!\"", "\"?\"");
    workspace.edit(
        "App/App.csproj",
        "</ItemGroup>",
        r#"<WeftMergeExclude Include="Plat*" /></ItemGroup>"#,
    );
    workspace.build(&["App", merge, "--no-restore"]);
    workspace.edit("Shop/Shop.cs", "\"?\"", "\".\"");
    workspace.build(&["App", merge, "--no-restore"]);
    prints("> > eigen hallo. native");

    workspace
        .dotnet(&["publish", "App", merge, "--no-build", "-c", "Debug", "-o", "out"])
        .success();
    assert_eq!(binaries(&workspace, "out"), merged);
    workspace.run("out/App.dll").says("eigen hallo. native");

    workspace.build(&["App", "--no-restore"]);
    assert!(binaries(&workspace, output).contains("Shop.dll Shop.pdb Weft.Runtime.dll Words.dll"));
    prints("> > eigen hallo. native");

    // With a runtime identifier, the library has only one build.
    workspace.edit("App/App.csproj", r#"<WeftMergeExclude Include="Plat*" />"#, "");
    workspace.edit(
        "App/App.csproj",
        "<OutputType>",
        "<WeftObfuscate>all</WeftObfuscate><OutputType>",
    );
    let single = [&["publish", "App", merge, "-o", "single"], &SINGLE_FILE[..]].concat();
    workspace.dotnet(&single).success().says("merged 4 assemblies");
    workspace.run_single_file("single/App").says("eigen hallo. native");

    workspace
        .dotnet(&["build", "App", "--no-restore", "-p:WeftMerge=all"])
        .exits_with(1)
        .says("WEFT8001: WeftMerge is 'all'");
    workspace.edit(
        "App/App.csproj",
        "</ItemGroup>",
        r#"<WeaverFiles Include="Costura.Fody.dll" /></ItemGroup>"#,
    );
    workspace.dotnet(&["build", "App", "--no-restore", merge]).exits_with(1).says("error WEFT7511");
}

#[test]
fn a_merged_library_serves_projects_and_its_package_needs_only_what_stayed() {
    require!(Dotnet, Mono, Feed);
    let workspace = workspace();
    let frameworks =
        "<TargetFramework /><TargetFrameworks>net10.0;netstandard2.0</TargetFrameworks>";
    workspace.project("Models/Models.csproj", frameworks, "");
    workspace.write("Models/Models.cs", "public class Receipt { public string Text; }");
    let private = WEFT.replace("/>", r#"PrivateAssets="all" />"#);
    let items = [private, package("Words"), reference("Models", r#"PrivateAssets="all""#)].concat();
    let properties =
        format!("{frameworks}<WeftMerge>true</WeftMerge><PackageId>Merging.Till</PackageId>");
    workspace.project(
        "Till/Till.csproj",
        &properties,
        &(items + r#"<WeftMergeExclude Include="Platform" />"#),
    );
    workspace.write("Till/Till.cs", "public static class Till { public static Receipt Print() => new Receipt { Text = Words.Hello() }; }");
    workspace.unpack_after_pack("Till");
    workspace.app(
        "App",
        "<TargetFramework /><TargetFrameworks>net10.0;net48</TargetFrameworks>",
        &reference("Till", ""),
    );
    workspace.write(
        "App/Program.cs",
        r#"class Program { static void Main() {
            System.Globalization.CultureInfo.CurrentUICulture = new System.Globalization.CultureInfo("de");
            Receipt receipt = Till.Print(); System.Console.WriteLine(receipt.Text); } }"#,
    );
    for name in ["Models", "Till", "App"] {
        workspace.extend(&format!("{name}/{name}.csproj"), &frameworks_without_a_feed());
    }

    workspace.build(&["App", "-m:1"]);
    workspace.run_app("App").says("hallo");
    workspace
        .command(mono_tool("mono"))
        .arg("App/bin/Debug/net48/App.exe")
        .run()
        .success()
        .says("hallo");

    workspace.dotnet(&["pack", "Till", "--no-build", "-c", "Debug", "-m:1"]).success();
    assert_eq!(binaries(&workspace, "unpacked/lib/net10.0"), "Till.dll de/Till.resources.dll");
    let specification = workspace.text("unpacked/Merging.Till.nuspec");
    let needs =
        specification.split("<dependency id=\"").skip(1).map(|it| it.split('"').next().unwrap());
    assert_eq!(Vec::from_iter(needs), ["Merging.Platform"; 2], "{specification}");

    workspace.dotnet(&["clean", "Till", "-m:1"]).success();
    let left = files_under(&workspace.path("Till/obj/Debug/net10.0"));
    assert!(!left.iter().any(|it| it.as_str().contains(".merged")), "{left:?}");
}

#[cfg(unix)]
#[test]
fn xbuild_merges_an_old_style_project() {
    use weft_e2e::{Compile, Framework};

    require!(Dotnet, Mono, Feed);
    let workspace = Workspace::with_app("");
    workspace.dotnet(&["restore", "App"]).success();
    let library = Compile::source(
        "Words.cs",
        r#"public class Words { public static string Hello = "hello"; }"#,
    );
    let library = library.library().framework(Framework::NetFramework("4.6.1")).build();
    workspace.write(
        "Old/Program.cs",
        "class Program { static void Main() { System.Console.WriteLine(Words.Hello); } }",
    );
    let (build, library) = (workspace.package().join("build"), library.path());
    workspace.write(
        "Old/Old.csproj",
        &format!(
            r#"<Project ToolsVersion="14.0" DefaultTargets="Build" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <AssemblyName>Old</AssemblyName>
    <OutputPath>bin\</OutputPath>
    <TargetFrameworkVersion>v4.6.1</TargetFrameworkVersion>
    <DebugType>none</DebugType>
    <WeftMerge>true</WeftMerge>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="Words"><HintPath>{library}</HintPath></Reference>
    <Compile Include="Program.cs" />
  </ItemGroup>
  <Import Project="$(MSBuildToolsPath)\Microsoft.CSharp.targets" />
  <Import Project="{build}/Weft.Enhancer.targets" />
</Project>"#
        ),
    );
    let mut xbuild = workspace.command(mono_tool("xbuild"));
    xbuild
        .env("DOTNET_ROOT", Tool::Dotnet.folder())
        .arg("Old/Old.csproj")
        .run()
        .success()
        .says("merged Words")
        .says(" 0 Warning(s)");
    assert_eq!(binaries(&workspace, "Old/bin"), "Old.exe");
    workspace.command(mono_tool("mono")).arg("Old/bin/Old.exe").run().success().says("hello");
}
