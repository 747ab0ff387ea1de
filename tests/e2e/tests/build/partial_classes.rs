//! The source generator of `Weft.PropertyChanged`.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{
    Assembly, Compile, Framework, Run, Scratch, Tool, assert_same_lines, dotnet, dotnet8,
    fixture_text, newest_version_in, require, sdk_folder, weft,
};

use crate::samples;
use crate::workspace::{VERSION, WEFT, Workspace};

const CLASSIC: &str = "Global: event, protected propertyName, protected virtual eventArgs
Shop.Asking.Aliased: event, protected propertyName, protected virtual eventArgs
Shop.Asking.Attributed: event, protected propertyName, protected virtual eventArgs
Shop.Asking.Hiding: event, protected propertyName, protected virtual eventArgs
Shop.Asking.OtherInvokers: event, protected propertyName, protected virtual eventArgs
Shop.Asking.Outer`1+Middle+Inner`1: event, protected propertyName, protected virtual eventArgs
Shop.Asking.OwnArgumentsInvoker: event, protected propertyName
Shop.Asking.OwnNameInvoker: event
Shop.Asking.Sealed: event, private eventArgs, private propertyName
Shop.Asking.Split: event, private eventArgs, private propertyName
Shop.Asking.Twin: event, protected propertyName, protected virtual eventArgs
Shop.Asking.Twin`1: event, protected propertyName, protected virtual eventArgs
namespace.int.class`1: event, protected propertyName, protected virtual eventArgs
Global raises Count
Sealed raises Count
OwnArgumentsInvoker raises own Count
override sees Count
Overriding raises Count
";

fn package() -> String {
    WEFT.replace("Weft.Enhancer", "Weft.PropertyChanged")
}

/// The generator in the restored package.
fn generator() -> Utf8PathBuf {
    let workspace = Workspace::new();
    let file = format!(
        "../../weft.propertychanged/{VERSION}/generator/Weft.PropertyChanged.Generator.dll"
    );
    workspace.app("App", "", &package());
    workspace.dotnet(&["restore", "App"]).success();
    workspace.package().join(file)
}

/// Compiles with an SDK's own compiler and runtime, where any warning is an error, and runs the program.
fn output(compile: Compile, generator: &Utf8Path, mut host: Command, sdk: &Utf8Path) -> String {
    let folder = Scratch::new();
    let analyzer = format!("-analyzer:{generator}");
    let flags = [&analyzer, "-warn:9999", "-warnaserror", "-doc:Classic.xml"];
    let compile = flags.into_iter().fold(compile, Compile::flag);
    let csc = compile.with_compiler(&sdk.join("Roslyn/bincore/csc.dll"), &folder);
    std::fs::create_dir_all(folder.join("out")).unwrap();
    host.args(csc.get_args()).current_dir(&*folder).run().success();
    let programs = ["out/Classic.exe", "out/Classic.dll"].map(|it| folder.join(it));
    Assembly::copy_of(programs.iter().find(|it| it.exists()).unwrap()).run().success().stdout
}

#[test]
fn old_and_new_compilers_load_the_generator() {
    require!(Dotnet, Dotnet8, Mono, Feed);
    let generator = generator();
    let sdk8 = newest_version_in(&Tool::Dotnet8.folder().join("sdk"), 8).unwrap();
    let classic = || Compile::fixture("partial-classes/Classic.cs");

    let old = classic().framework(Framework::NetFramework("4.8")).flag("-langversion:7.3");
    assert_same_lines(CLASSIC, &output(old, &generator, dotnet8(), &sdk8));

    let modern =
        ["IInterface+Inner", "Primary", "Record+Inner", "RecordStruct+Inner", "RefStruct+Inner"]
            .map(|it| {
                format!("Modern.{it}: event, protected propertyName, protected virtual eventArgs\n")
            });
    let expected = CLASSIC.replacen("Shop.", &(modern.concat() + "Shop."), 1);
    let new = classic().and_source("Modern.cs", fixture_text("partial-classes/Modern.cs"));
    assert_same_lines(&expected, &output(new, &generator, dotnet(), &sdk_folder()));

    // It was compiled against declarations of our own, so all that it names must be in the real compiler.
    let runtime = Tool::Dotnet8.folder().join("shared/Microsoft.NETCore.App");
    let mut verify = weft();
    verify.arg("verify").arg(&generator).arg("-r").arg(sdk8.join("Roslyn/bincore"));
    verify.arg("-r").arg(newest_version_in(&runtime, 8).unwrap());
    verify.run().success().says("0 errors, 0 warnings");
}

#[test]
fn an_edit_that_changes_no_part_writes_no_source() {
    require!(Dotnet, Feed);
    let roslyn = ["Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"];
    let editor = roslyn.iter().fold(Compile::tool("tests/hosts/Editor"), |compile, name| {
        let contents = weft_e2e::read(sdk_folder().join("Roslyn/bincore").join(name));
        compile.file(&format!("out/{name}"), contents).flag(&format!("-reference:out/{name}"))
    });
    let class = "partial class Model : System.ComponentModel.INotifyPropertyChanged";
    let edits = [
        format!("{class} {{ }}"),
        format!("{class} {{ int Count {{ get; set; }} }}"),
        format!("sealed {class} {{ }}"),
        // As they are while someone types.
        format!("namespace {{ partial class {{ {class}, {{ void OnPropertyChanged( "),
        "partial class A : B { } partial class B : A, Missing { }".to_owned(),
    ];
    let ran = editor.build().command().arg(generator()).args(edits).run().success();
    assert_same_lines("1 written\n1 kept\n1 written\n1 written\n0 written\n", &ran.stdout);
}

const MODEL: &str = r#"
[PropertyChanged.AddINotifyPropertyChangedInterface]
public partial class Model
{
    public int Count { get; set; }

    public void Touch() => OnPropertyChanged();
}"#;

#[test]
fn the_package_generates_for_its_own_project_as_that_is_configured() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Models/Models.csproj", "<!-- settings -->", &package());
    workspace.write("Models/Model.cs", MODEL);
    workspace.app("App", "", r#"<ProjectReference Include="../Models/Models.csproj" />"#);
    workspace.write(
        "App/Program.cs",
        r#"var model = new Model();
           model.PropertyChanged += (_, e) => System.Console.WriteLine(e.PropertyName);
           model.Count = 1;
           model.Touch();"#,
    );
    workspace.build(&["App"]);
    assert_eq!(workspace.run_app("App").stdout, "Count\nTouch\n");
    assert!(!workspace.path("App/bin/Debug/net10.0/Weft.PropertyChanged.Generator.dll").exists());

    let consumer = "partial class Own : System.ComponentModel.INotifyPropertyChanged { }";
    workspace.write("App/Own.cs", consumer);
    workspace.dotnet(&["build", "App", "--no-restore"]).exits_with(1).says("CS0535");

    let settings = r#"<PropertyChangedAnalyzerConfiguration>
        <!-- Not so; #1: <EventInvokerName>Other</EventInvokerName> -->
        <IsCodeGeneratorDisabled>false</IsCodeGeneratorDisabled>
        <EventInvokerName xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
          RaisePropertyChanged
        </EventInvokerName>
      </PropertyChangedAnalyzerConfiguration>"#;
    workspace.edit("Models/Models.csproj", "<!-- settings -->", settings);
    workspace.edit("Models/Model.cs", "OnPropertyChanged", "RaisePropertyChanged");
    // As in WPF's temporary project, which Weft does not enhance, but which must compile.
    workspace.build(&["Models", "--no-restore", "-p:_TargetAssemblyProjectName=Models"]);

    workspace.edit("Models/Models.csproj", ">false</IsCode", ">True</IsCode");
    workspace.edit("Models/Models.csproj", "<!-- Not", "<InvokerName>It's</InvokerName><!-- Not");
    let built = workspace.dotnet(&["build", "Models", "--no-restore"]).exits_with(1);
    built.says("CS0103").says("warning WEFT9190").says("<InvokerName>It's</InvokerName>");
}

#[test]
fn the_sample_runs_from_the_oldest_sdk_and_the_newest() {
    require!(Dotnet, Dotnet8, Feed);
    let expected = "Total changed\nPrice changed\nTotal changed\nfrom 1 to 3, for 15\n\
                    Quantity changed\nNotes changed\n";
    for (host, framework, configuration) in
        [(dotnet as fn() -> Command, "net10.0", "Debug"), (dotnet8, "net8.0", "Release")]
    {
        let workspace = samples::copy_of(&["PropertyChanged"]);
        workspace.edit("PropertyChanged/PropertyChanged.csproj", "net10.0", framework);
        let run = |arguments: &[&str]| workspace.command(host()).args(arguments).run().success();
        // SDK 8's compiler cannot use SDK 10's server.
        let flags = ["-p:UseSharedCompilation=false", "-p:RunAnalyzers=false"];
        run(&[&["build", "PropertyChanged", "-c", configuration], &flags[..]].concat())
            .says(" 0 Warning(s)");
        let program =
            format!("PropertyChanged/bin/{configuration}/{framework}/PropertyChanged.dll");
        assert_eq!(run(&[&program]).stdout, expected, "{framework}");
    }
}
