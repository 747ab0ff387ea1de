//! Languages, kinds of project and ways to lay out a repository.

use weft_e2e::{Run, copy_folder, dotnet, repository, require, sdk_folder};

use crate::workspace::{CALLS, PROGRAM, TRACE, Traced, VERSION, WEFT, Workspace};

/// The SDK itself fails on `%` before two hex digits.
const ODD_FOLDER: &str = "a b 100% 'c' é日本";

const VISUAL_BASIC: &str = r#"Module Program
    Sub Main()
        System.Console.WriteLine(Greet())
    End Sub

    Function Greet() As String
        Return "hello"
    End Function
End Module
"#;

const FSHARP: &str = r#"module App.Program

let Greet () = "hello"

[<EntryPoint>]
let Main _ =
    System.Console.WriteLine(Greet())
    0
"#;

#[test]
fn one_central_reference_serves_every_language_in_an_odd_folder() {
    require!(Dotnet, Feed);
    let workspace =
        Workspace::in_folder(ODD_FOLDER).with_own_package_folder(&format!("{ODD_FOLDER} packages"));
    workspace.restore_from(&[&sdk_folder().join("FSharp/library-packs")]);
    workspace.write(
        "Directory.Build.props",
        r#"<Project>
             <PropertyGroup><UseArtifactsOutput>true</UseArtifactsOutput><WeftTrace>console</WeftTrace></PropertyGroup>
             <ItemGroup><PackageReference Include="Weft.Enhancer" /></ItemGroup>
           </Project>"#,
    );
    workspace.write(
        "Directory.Packages.props",
        &format!(
            r#"<Project>
                 <PropertyGroup>
                   <ManagePackageVersionsCentrally>true</ManagePackageVersionsCentrally>
                   <NoWarn>$(NoWarn);NU1507</NoWarn>
                 </PropertyGroup>
                 <ItemGroup>
                   <PackageVersion Include="Weft.Enhancer" Version="{VERSION}" />
                   <PackageVersion Include="FSharp.Core" Version="$(FSCorePackageVersion)" />
                 </ItemGroup>
               </Project>"#
        ),
    );
    let program = "<OutputType>Exe</OutputType><RootNamespace>App</RootNamespace>";
    workspace.app("CSharp", "", "");
    workspace.project("Basic/Basic.vbproj", program, "");
    workspace.write("Basic/Program.vb", VISUAL_BASIC);
    workspace.project(
        "Functional/Functional.fsproj",
        &format!("{program}<SatelliteResourceLanguages>en</SatelliteResourceLanguages>"),
        r#"<Compile Include="Program.fs" /><PackageReference Include="FSharp.Core" />"#,
    );
    workspace.write("Functional/Program.fs", FSHARP);
    // A project that only runs targets, made the way that Microsoft.Build.NoTargets makes one.
    let no_output = "<CopyBuildOutputToOutputDirectory>false</CopyBuildOutputToOutputDirectory>
        <ProduceReferenceAssembly>false</ProduceReferenceAssembly><DebugType>none</DebugType>";
    workspace.project("Chores/Chores.csproj", no_output, "");
    workspace.write(
        "Chores/Directory.Build.targets",
        r#"<Project>
             <ItemGroup><IntermediateAssembly Remove="@(IntermediateAssembly)" /></ItemGroup>
             <Target Name="CoreCompile" />
           </Project>"#,
    );
    workspace.solution_of_files(&[
        "Chores/Chores.csproj",
        "CSharp/CSharp.csproj",
        "Basic/Basic.vbproj",
        "Functional/Functional.fsproj",
    ]);

    // No node may outlive the build, since it would keep the package folder from being deleted.
    let flags = ["-m", "-nodeReuse:false"];
    assert_eq!(workspace.build(&flags).weft_lines().len(), 3);
    assert_eq!(workspace.build(&flags).weft_lines(), [""; 0]);
    for name in ["CSharp", "Basic", "Functional"] {
        workspace.run(&format!("artifacts/bin/{name}/debug/{name}.dll")).prints("hello", CALLS);
    }
}

#[test]
fn a_file_based_program_is_enhanced() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    // Native AOT is the default for these programs, and needs packages from a public feed.
    let directives = format!(
        "#:package Weft.Enhancer@{VERSION}\n#:property PublishAot=false\n#:property WeftTrace=console\n"
    );
    workspace.write("app.cs", &(directives + PROGRAM));
    let artifacts = workspace.path("artifacts");
    let run = || {
        let mut dotnet = workspace.command(dotnet());
        // The SDK keeps the build in the user's data folder, or on Windows in the temporary one.
        dotnet.env("XDG_DATA_HOME", &artifacts).args(["run", "app.cs"]).run().success()
    };
    run().prints("hello", CALLS);

    // After an edit to the code alone, the SDK may call the compiler without MSBuild.
    for (old, new) in [("hello", "changed"), ("changed", "again")] {
        workspace.edit("app.cs", old, new);
        run().prints(new, CALLS);
    }
}

#[test]
fn a_web_application_answers_and_is_traced() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Web/Web.csproj", "<ImplicitUsings>enable</ImplicitUsings>", WEFT);
    workspace.edit("Web/Web.csproj", "Microsoft.NET.Sdk", "Microsoft.NET.Sdk.Web");
    copy_folder(&repository().join("tests/projects/Web"), &workspace.path("Web"));
    workspace.build(&["Web", TRACE]);
    let ran = workspace.run_app("Web");
    assert_eq!(ran.stdout, "Hello, Ada\n");
    assert!(ran.stderr.lines().any(|call| call.trim() == "GreetingController.Get"), "{ran}");
}
