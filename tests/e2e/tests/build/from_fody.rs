//! The packages that replace Fody's add-ins.

use weft_e2e::{Run, dotnet8, files_under, mono_tool, read, repository, require, weft};

use crate::hosts::frameworks_without_a_feed;
use crate::samples::copy_of;
use crate::workspace::{Traced, VERSION, Workspace};

const ADD_INS: [&str; 4] = ["PropertyChanged", "ConfigureAwait", "NullGuard", "MethodTimer"];
const CONFIGURATIONS: [&str; 2] = ["Debug", "Release"];

/// Sets a property twice to one value, and prints its name for each event.
const ITEM: &str = r#"using System; using System.ComponentModel;
public class Item : INotifyPropertyChanged
{
#pragma warning disable CS0067
    public event PropertyChangedEventHandler PropertyChanged;
    public int X { get; set; }
    public void Try() { PropertyChanged += (_, change) => Console.Write(change.PropertyName); X = 1; X = 1; }
}"#;

fn package(name: &str) -> String {
    format!(r#"<PackageReference Include="Weft.{name}" Version="{VERSION}" />"#)
}

fn weavers(checks: bool) -> String {
    format!(r#"<Weavers><PropertyChanged CheckForEquality="{checks}" /></Weavers>"#)
}

fn with_item(items: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.app("App", "", &(package("PropertyChanged") + items));
    workspace.write("App/Item.cs", ITEM);
    workspace.write("App/Program.cs", "new Item().Try();");
    workspace
}

fn copy_project(workspace: &Workspace, name: &str) {
    weft_e2e::copy_folder(
        &repository().join("tests/projects/FromFody").join(name),
        &workspace.path(name),
    );
}

#[track_caller]
fn assert_no_trace_of_weft(workspace: &Workspace, folder: &str) {
    for file in files_under(&workspace.path(folder)) {
        assert!(!file.file_name().unwrap().starts_with("Weft"), "{file}");
        if matches!(file.extension(), Some("dll" | "exe")) && !file.as_str().contains("FSharp.Core")
        {
            let listing = weft().arg("dasm").arg(&file).run().success().stdout;
            assert!(!listing.contains("extern Weft"), "{file} refers to Weft");
        }
        if file.as_str().ends_with(".deps.json") {
            assert!(
                !String::from_utf8(read(&file)).unwrap().contains("Weft.Runtime.dll"),
                "{file}"
            );
        }
    }
}

#[test]
fn the_samples_print_what_their_pages_say() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&ADD_INS);
    workspace.solution(&ADD_INS);
    let pages = ["property-changed", "configure-await", "null-guard", "method-timer"];
    let without_digits = |text: &str| text.replace(|it: char| it.is_ascii_digit(), "");
    for configuration in CONFIGURATIONS {
        workspace.build(&["-c", configuration, "-p:RunAnalyzers=false"]);
        for (name, page) in ADD_INS.iter().zip(pages) {
            let printed =
                workspace.run(&format!("{name}/bin/{configuration}/net10.0/{name}.dll")).stdout;
            let page =
                String::from_utf8(read(repository().join(format!("docs/{page}.md")))).unwrap();
            assert!(
                printed.lines().count() > 1
                    && without_digits(&page).contains(&without_digits(&printed)),
                "{name} prints in {configuration}:\n{printed}"
            );
        }
    }
    ADD_INS.iter().for_each(|name| assert_no_trace_of_weft(&workspace, &format!("{name}/bin")));
}

const FOUR_AT_WORK: &str = "Total Count\nname is refused\nLoad took time\nposts: 0\n";

#[test]
fn all_four_serve_each_framework_and_language() {
    require!(Dotnet, Dotnet8, Mono, Feed);
    let workspace = Workspace::new();
    let packages = ADD_INS.map(package).concat();
    let frameworks = "<TargetFramework /><TargetFrameworks>net10.0;net8.0;netstandard2.0;net48</TargetFrameworks>";
    let projects = ["Cs/Cs.csproj", "Vb/Vb.vbproj"];
    for (project, more) in projects.into_iter().zip([frameworks, ""]) {
        workspace.project(project, &format!("<OutputType>Exe</OutputType>{more}"), &packages);
        copy_project(&workspace, &project[..2]);
    }
    workspace.extend(projects[0], &frameworks_without_a_feed());
    workspace.write(
        "FodyWeavers.xml",
        r#"<Weavers><NullGuard IncludeDebugAssert="false" /><Costura /></Weavers>"#,
    );
    workspace.solution_of_files(&projects);

    for configuration in CONFIGURATIONS {
        workspace.build(&["-c", configuration, "-p:WeftVerify=all"]);
        for (host, program) in [
            (weft_e2e::dotnet(), "Vb/bin/@/net10.0/Vb.dll"),
            (weft_e2e::dotnet(), "Cs/bin/@/net10.0/Cs.dll"),
            (dotnet8(), "Cs/bin/@/net8.0/Cs.dll"),
            (mono_tool("mono"), "Cs/bin/@/netstandard2.0/Cs.dll"),
            (mono_tool("mono"), "Cs/bin/@/net48/Cs.exe"),
        ] {
            let ran = workspace.command(host).arg(program.replace('@', configuration)).run();
            assert_eq!(ran.success().stdout, FOUR_AT_WORK, "{program} in {configuration}");
        }
    }
    assert_no_trace_of_weft(&workspace, "Cs/bin");
    assert_no_trace_of_weft(&workspace, "Vb/bin");
}

#[test]
fn all_four_work_beside_the_other_enhancers() {
    require!(Dotnet, Feed, Sqlite);
    let workspace = Workspace::new();
    let sqlite = r#"<Reference Include="/usr/lib/mono/4.5/Mono.Data.Sqlite.dll" />"#;
    let settings = r#"<WeftSettings Include="NullGuard" IncludeDebugAssert="false" />"#;
    let items =
        [&ADD_INS.map(package).concat(), &package("Persistence"), sqlite, settings].concat();
    let properties = "<OutputType>Exe</OutputType><DefineConstants>$(DefineConstants);EVERYTHING</DefineConstants>
        <WeftTrace>console</WeftTrace><WeftObfuscate>true</WeftObfuscate>";
    workspace.project("Cs/Cs.csproj", properties, &items);
    copy_project(&workspace, "Cs");
    for configuration in CONFIGURATIONS {
        workspace.build(&["Cs", "-c", configuration]).says("renamed");
        let ran = workspace.run(&format!("Cs/bin/{configuration}/net10.0/Cs.dll"));
        let advised = FOUR_AT_WORK.replace("Load took", "before Load\nLoad took");
        assert_eq!(ran.stdout, advised + "Total Count\nstored 5\n");
        assert!(ran.stderr.contains("Cart.Rename"), "{ran}");
    }
}

#[test]
fn a_consumer_sees_the_result_and_is_left_alone() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Model/Model.csproj", "", &package("PropertyChanged"));
    workspace.write("Model/Plain.cs", "[PropertyChanged.AddINotifyPropertyChangedInterface] public class Plain { public int Y { get; set; } }");
    workspace.app("App", "", r#"<ProjectReference Include="../Model/Model.csproj" />"#);
    workspace.write("App/Item.cs", ITEM);
    workspace.write(
        "App/Program.cs",
        "var plain = new Plain(); System.ComponentModel.INotifyPropertyChanged same = plain;
         plain.PropertyChanged += (_, change) => System.Console.Write(change.PropertyName); plain.Y = 1; new Item().Try();",
    );
    assert_eq!(workspace.build(&["App"]).weft_lines().len(), 1);
    assert_eq!(workspace.run_app("App").stdout, "Y");
    assert!(!workspace.path("App/obj/Debug/net10.0/App.dll.weft.stamp").exists());
    assert_no_trace_of_weft(&workspace, "App/bin");
    assert_no_trace_of_weft(&workspace, "Model/obj/Debug/net10.0/ref");

    // Its attributes would have no effect there, so the compiler does not know them.
    workspace.edit("App/Item.cs", "public int X", "[PropertyChanged.DoNotNotify] public int X");
    workspace.dotnet(&["build", "App", "--no-restore"]).exits_with(1).says("CS0246");
}

#[test]
fn each_place_for_settings_wins_over_those_before() {
    require!(Dotnet, Feed);
    let workspace = with_item("");
    let events = || {
        workspace.build(&["App"]);
        workspace.run_app("App").stdout
    };
    workspace.write("FodyWeavers.xml", &weavers(false));
    assert_eq!(events(), "XX");
    assert_eq!(workspace.build(&["App", "--no-restore"]).weft_lines(), [""; 0]);
    let property = format!(
        "<PropertyGroup><WeaverConfiguration>\n{}\n</WeaverConfiguration></PropertyGroup>",
        weavers(true)
    );
    workspace.extend("App/App.csproj", &property);
    assert_eq!(events(), "X");
    workspace.write("App/FodyWeavers.xml", &weavers(false));
    assert_eq!(events(), "XX");
    workspace.extend("App/App.csproj", r#"<ItemGroup><WeftSettings Include="PropertyChanged" CheckForEquality="true" /></ItemGroup>"#);
    assert_eq!(events(), "X");

    workspace.write(
        "App/FodyWeavers.xml",
        "<Weavers>\n<NullGuard />\n<PropertyChange /><Costura /></Weavers>",
    );
    workspace
        .dotnet(&["build", "App", "--no-restore"])
        .success()
        .says("FodyWeavers.xml(2,1): warning WEFT9016")
        .says("Add the package Weft.NullGuard")
        .says("Set the property WeftMerge to true")
        .says("FodyWeavers.xml(3,1): warning WEFT9016: <PropertyChange>");
    workspace.write("App/FodyWeavers.xml", "<Weavers>\n<PropertyChanged Colour='red' /></Weavers>");
    workspace
        .dotnet(&["build", "App", "--no-restore"])
        .exits_with(1)
        .says("FodyWeavers.xml(2,18): error WEFT0004");

    workspace.write("App/Program.cs", "System.Console.Write(typeof(Marked).GetCustomAttributes(false).Length); [PropertyChanged.DoNotNotify] class Marked { }");
    workspace.build(&["App", "--no-restore", "-p:WeftEnabled=false"]);
    assert_eq!(workspace.run_app("App").stdout, "1");
}

#[test]
fn a_project_built_alone_finds_the_options_of_its_solution() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    let folder = "it's 100% (ours)/src/App";
    workspace.project(
        &format!("{folder}/App.csproj"),
        "<OutputType>Exe</OutputType>",
        &package("PropertyChanged"),
    );
    workspace.write(&format!("{folder}/Item.cs"), ITEM);
    workspace.write(&format!("{folder}/Program.cs"), "new Item().Try();");
    workspace.write("it's 100% (ours)/FodyWeavers.xml", &weavers(false));
    workspace.build(&[folder]);
    assert_eq!(workspace.run(&format!("{folder}/bin/Debug/net10.0/App.dll")).stdout, "XX");
}

/// Fody as its targets show it to others: where its task is, its add-ins, and when it runs.
const FODY: &str = r#"<PropertyGroup><FodyAssembly>Fody.dll</FodyAssembly></PropertyGroup>
    <ItemGroup><WeaverFiles Include="weaver/$(AddIn).Fody.dll" Condition="'$(AddIn)' != ''" /></ItemGroup>
    <Target Name="FodyTarget" AfterTargets="CoreCompile" Condition="'$(DisableFody)' != 'true'"><Message Importance="high" Text="Fody ran" /></Target>"#;

#[test]
fn what_is_left_of_fody_is_explained() {
    require!(Dotnet, Feed);
    let workspace = with_item("");
    workspace.extend("App/App.csproj", FODY);
    workspace.write("App/FodyWeavers.xml", &weavers(true));
    let idle = workspace.build(&["App"]).says("no add-in of Fody left");
    assert!(!idle.stdout.contains("Fody ran"), "{idle}");

    let build = |flag| workspace.dotnet(&["build", "App", "--no-restore", flag]);
    build("-p:AddIn=PropertyChanged")
        .exits_with(1)
        .says("error WEFT9011")
        .says("Remove the package PropertyChanged.Fody");
    build("-p:AddIn=Costura").says("FodyWeavers.xml : warning WEFT9012").says("Fody ran");
    build("-p:DisableFody=true").says("warning WEFT9013");

    workspace.write("App/FodyWeavers.xml", "<Weavers><Costura /></Weavers>");
    build("-p:AddIn=Costura").success().says(" 0 Warning(s)").says("Fody ran");
    workspace.extend(
        "App/App.csproj",
        r#"<ItemGroup><WeftSettings Include="PropertyChanged" Enabled="false" /></ItemGroup>"#,
    );
    build("-p:DisableFody=true;AddIn=Costura").success().says(" 0 Warning(s)");
    assert_eq!(workspace.run_app("App").stdout, "");
}

#[test]
fn projects_can_move_one_at_a_time() {
    require!(Dotnet, Feed);
    let workspace = with_item(r#"<ProjectReference Include="../Old/Old.csproj" />"#)
        .with_own_package_folder("packages");
    workspace.project(
        "AddIn/AddIn.csproj",
        "<AssemblyName>PropertyChanged</AssemblyName><PackageId>PropertyChanged.Fody</PackageId>",
        "",
    );
    workspace.write(
        "AddIn/Attribute.cs",
        "namespace PropertyChanged { public class DoNotNotifyAttribute : System.Attribute { } }",
    );
    workspace.dotnet(&["pack", "AddIn", "--output", "feed"]).success();
    workspace.restore_from(&[&workspace.path("feed")]);
    let add_in = r#"<PackageReference Include="PropertyChanged.Fody" Version="1.0.0" />"#;
    workspace.project("Old/Old.csproj", "", add_in);
    workspace.edit(
        "App/Item.cs",
        "public int X",
        "[PropertyChanged.DoNotNotify] public int Y { get; set; } public int X",
    );
    workspace.build(&["App"]);
    assert_eq!(workspace.run_app("App").stdout, "X");

    workspace.edit("App/App.csproj", "</ItemGroup>", &format!("{add_in}</ItemGroup>"));
    workspace.dotnet(&["build", "App"]).exits_with(1).says("error WEFT9011");
}
