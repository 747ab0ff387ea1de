//! An obfuscated program leaves the machine, and its rename map does not.

use std::fs;

use weft_e2e::{
    Configuration, Language, Run, Scratch, assert_same_lines, files_under, mono_tool, read,
    require, weft,
};
use weft_enhancers::obfuscation::RenameMap;
use weft_model::{Module, TypeDefId, rows};

use crate::samples::copy_of;
use crate::web_service::{PROJECT, replies_when_built_with};
use crate::workspace::{SINGLE_FILE, Traced, WEFT, Workspace};

const PROGRAM: &str = r#"System.Console.WriteLine(Vault.Secret());

static class Vault
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    internal static string Secret()
    {
        var method = new System.Diagnostics.StackFrame().GetMethod();
        return method.DeclaringType.FullName + "." + method.Name;
    }
}
"#;
const REAL_NAME: &str = "Vault.Secret";

fn restored(workspace: &Workspace, map: &str, text: &str) -> String {
    workspace.write("trace.txt", text);
    let mut weft = workspace.command(weft());
    weft.stdin(fs::File::open(workspace.path("trace.txt")).unwrap());
    weft.args(["deobfuscate", "--map", map]).run().success().stdout.trim().to_owned()
}

fn maps_under(workspace: &Workspace, folder: &str) -> Vec<String> {
    let files = files_under(&workspace.path(folder)).into_iter();
    let is_map = |text: &str| text.contains("\"names\"") && text.contains("Vault");
    let maps = files.filter(|file| str::from_utf8(&read(file)).is_ok_and(is_map));
    maps.map(|file| file.file_name().unwrap().to_owned()).collect()
}

#[test]
fn a_signed_single_file_is_obfuscated_and_its_map_stays_in_obj() {
    require!(Dotnet, Feed, Mono);
    let workspace = Workspace::with_app(
        "<WeftObfuscate> True </WeftObfuscate>
         <SignAssembly>true</SignAssembly><AssemblyOriginatorKeyFile>pair.snk</AssemblyOriginatorKeyFile>
         <AppendRuntimeIdentifierToOutputPath>false</AppendRuntimeIdentifierToOutputPath>",
    );
    workspace.write("App/Program.cs", PROGRAM);
    let sn = |arguments: &[&str]| workspace.command(mono_tool("sn")).args(arguments).run();
    sn(&["-k", "App/pair.snk"]).success();
    let publish = || {
        let publish = [["publish", "App", "-o", "single"].as_slice(), &SINGLE_FILE].concat();
        workspace.dotnet(&publish).success()
    };
    publish();

    let (dll, map) =
        ("App/obj/Release/net10.0/App.dll", "App/obj/Release/net10.0/App.weft-map.json");
    let renamed = workspace.run_single_file("single/App").stdout;
    assert!(!renamed.contains("Vault") && !renamed.contains("Secret"), "{renamed}");
    assert_eq!(restored(&workspace, map, &renamed), REAL_NAME);
    sn(&["-v", dll]).success();
    let (signed, bundle) = (read(workspace.path(dll)), read(workspace.program("single/App")));
    assert!(bundle.windows(signed.len()).any(|part| part == signed));
    assert_eq!(maps_under(&workspace, ""), ["App.weft-map.json"]);

    assert_eq!(publish().weft_lines(), [""; 0]);
    let written = workspace.text(map);
    fs::remove_file(workspace.path(map)).unwrap();
    publish();
    assert_eq!(workspace.text(map), written);

    workspace.dotnet(&["clean", "App", "-c", "Release"]).success();
    assert_eq!(maps_under(&workspace, ""), [""; 0]);
}

/// The tours are compiled without a project, so an empty one lends them the SDK's bundler.
#[test]
fn every_language_prints_the_same_from_a_signed_single_file() {
    require!(Dotnet, Feed, Mono);
    let workspace = Workspace::new();
    let scratch = Scratch::new();
    let key = scratch.join("pair.snk");
    mono_tool("sn").arg("-k").arg(&key).run().success();
    let results = |text: &str| {
        text.split_inclusive('\n').filter(|line| !line.starts_with("  at ")).collect::<String>()
    };
    for language in Language::ALL {
        let before = language.tour(Configuration::Release).build();
        let after = before.enhanced(&["--obfuscate", "--trace", "--key", key.as_str()]);
        mono_tool("sn").arg("-v").arg(after.path()).run().success();

        let name = after.file_name().trim_end_matches(".dll");
        let folder = format!("{language:?}");
        let fsharp = after.folder().join("FSharp.Core.dll");
        let reference =
            format!(r#"<Reference Include="{fsharp}" Condition="Exists('{fsharp}')" />"#);
        workspace.project(
            &format!("{folder}/{name}.csproj"),
            "<OutputType>Exe</OutputType>",
            &reference,
        );
        workspace.write(&format!("{folder}/Program.cs"), "return 1;");
        let replace = format!(
            r#"<Project><Target Name="Replace" AfterTargets="Compile">
                 <Copy SourceFiles="{}" DestinationFiles="@(IntermediateAssembly)" />
               </Target></Project>"#,
            after.path()
        );
        workspace.write(&format!("{folder}/Directory.Build.targets"), &replace);
        let publish = [["publish", &folder, "-o", "single"].as_slice(), &SINGLE_FILE].concat();
        workspace.dotnet(&publish).success();

        let printed = workspace.run_single_file(&format!("single/{name}")).says("done: 0").stdout;
        // The tours print the names of some types.
        let map = after.path().with_extension("weft-map.json");
        let printed = restored(&workspace, map.as_str(), &printed);
        assert_same_lines(results(&before.run().success().stdout).trim(), &results(&printed));
    }
}

#[test]
fn a_web_app_answers_the_same() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("<WeftObfuscate>true</WeftObfuscate>");
    workspace.edit("App/App.csproj", "Microsoft.NET.Sdk", "Microsoft.NET.Sdk.Web");
    workspace.write("App/Program.cs", &weft_e2e::fixture_text("obfuscation/Web.cs"));
    workspace.build(&["App"]).says("renamed");
    let expected = r#"{"first":1} [{"second":2}] {"third":3} {"fourth":4} 5 Worker"#;
    assert_eq!(workspace.run_app("App").stdout.lines().collect::<Vec<_>>().join(" "), expected);
}

/// The web SDK takes every .json file in a project's folder for content.
#[test]
fn a_map_in_the_projects_folder_is_neither_packed_nor_published() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.app(
        "App",
        "<IsPackable>true</IsPackable><WeftObfuscate>true</WeftObfuscate>
         <WeftObfuscationMap>$(MSBuildProjectDirectory)\\maps\\names.json</WeftObfuscationMap>",
        &format!(r#"{WEFT}<InternalsVisibleTo Include="App.Tests" />"#),
    );
    workspace.edit("App/App.csproj", "Microsoft.NET.Sdk", "Microsoft.NET.Sdk.Web");
    workspace.write("App/Program.cs", PROGRAM);
    workspace.unpack_after_pack("App");
    workspace.dotnet(&["build", "App"]).exits_with(1).says("WEFT8008").says(".weft-map.json");
    workspace.edit("App/App.csproj", "names.json", "2.0.weft-map.json");
    workspace.write("App/maps/1.0.weft-map.json", r#"{ "names": "Vault" }"#);
    workspace.dotnet(&["build", "App", "-c", "Release"]).success();
    workspace.run("App/bin/Release/net10.0/App.dll").prints(REAL_NAME, &[]);

    // The second command is the first to find this build's map there.
    let ignore_friends = "-p:WeftIgnoreFriends=true";
    workspace.dotnet(&["publish", "App", "-o", "published", ignore_friends]).success();
    workspace
        .dotnet(&["msbuild", "App", "-t:Pack;Publish", "-p:Configuration=Release", ignore_friends])
        .success();
    for program in ["unpacked/lib/net10.0/App.dll", "published/App.dll"] {
        let renamed = workspace.run(program).stdout;
        assert!(!renamed.contains("Vault"), "{renamed}");
        assert_eq!(restored(&workspace, "App/maps/2.0.weft-map.json", &renamed), REAL_NAME);
    }
    assert_eq!(maps_under(&workspace, ""), ["1.0.weft-map.json", "2.0.weft-map.json"]);
}

#[test]
fn all_renames_public_names_but_for_a_descriptor_and_the_documentation_follows() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.app(
        "App",
        "<WeftObfuscate> All </WeftObfuscate><DocumentationFile>notes/Api.xml</DocumentationFile>",
        &format!(r#"{WEFT}<TrimmerRootDescriptor Include="Roots.xml" />"#),
    );
    let source = "System.Console.WriteLine(1);
        /// <summary>first</summary>
        public class First { }
        /// <summary>second</summary>
        public class Second { }";
    workspace.write("App/Program.cs", source);
    for (kept, renamed) in [("First", "Second"), ("Second", "First")] {
        let roots = format!(
            "<linker><assembly fullname='App'><type fullname='{kept}' /></assembly></linker>"
        );
        workspace.write("App/Roots.xml", &roots);
        workspace.build(&["App"]).says("renamed");
        for file in ["App.dll", "Api.xml"] {
            let bytes = read(workspace.path(&format!("App/bin/Debug/net10.0/{file}")));
            let text = String::from_utf8_lossy(&bytes);
            assert!(text.contains(kept) && !text.contains(renamed), "{file} with {kept}");
        }
    }
}

/// The replies are checked one by one, against those of the plain build. A constructor has no name to lose.
#[test]
fn the_merged_web_sample_answers_the_same_with_four_fifths_of_its_names_gone() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&["WebService"]);
    let flags =
        ["--configuration=Release", "-p:WeftMerge=true", "-p:WeftObfuscate=all", "-warnaserror"];
    replies_when_built_with(&workspace, &flags);

    let map =
        read(workspace.path(&format!("{PROJECT}/obj/Release/net10.0/Shop.Web.weft-map.json")));
    let map = RenameMap::from_json(&map).unwrap();
    assert!(map.names.values().any(|it| it == "Payments"), "it is a class of a library");
    let module = Module::read(read(workspace.path("site/Shop.Web.dll")).into()).unwrap();
    let is_own = |&id: &TypeDefId| {
        let name = map.restore(&module.type_name(id)).0;
        name.starts_with("Shop.") || name.starts_with("Program")
    };
    let own: Vec<_> = module.ids::<rows::TypeDef>().filter(is_own).collect();
    let types = own.iter().map(|&id| module.string(module.get(id).name));
    let methods =
        own.iter().flat_map(|&id| module.methods(id)).map(|id| module.string(module.get(id).name));
    for names in [types.collect::<Vec<_>>(), methods.filter(|it| !it.ends_with("ctor")).collect()] {
        let renamed = names.iter().filter(|it| map.restore(it).0 != **it).count();
        println!("{renamed} of {} are renamed", names.len());
        assert!(names.len() > 50 && renamed * 5 >= names.len() * 4);
    }
}
