//! One project through the builds of a working day.

use weft_e2e::{copy_folder, files_under, read, repository, require, write};

use crate::workspace::{CALLS, NO_CALLS, TRACE, Traced, VERSION, WEFT, Workspace};

const COMPILED: &str = "App/obj/Debug/net10.0/App.dll";

fn files_of_weft(workspace: &Workspace) -> Vec<String> {
    let files = files_under(&workspace.path("App/obj")).into_iter().map(String::from);
    files.filter(|file| file.contains(".weft.")).collect()
}

#[test]
fn the_sample_prints_its_call_tree_with_only_the_package() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    for file in ["Tracing.csproj", "Program.cs"] {
        let sample = repository().join("samples/Tracing").join(file);
        write(workspace.path("Sample").join(file), read(sample));
    }
    // The sample floats to the newest version, and a shared package folder may hold a later one.
    workspace.edit("Sample/Tracing.csproj", "\"*\"", &format!("\"{VERSION}\""));

    let ran = workspace.dotnet(&["run", "--project", "Sample", TRACE]).success();
    assert_eq!(ran.stdout, "Paid 16.50 by bank card.\n");
    insta::assert_snapshot!(ran.stderr);
}

#[test]
fn every_change_is_built_and_nothing_else() {
    require!(Dotnet, Feed);
    let workspace = Workspace::in_folder("a 'b'");
    workspace.app("App", "", WEFT);
    let build = |flags: &[&str]| workspace.build(&[&["App"], flags].concat());
    let app = || workspace.run_app("App");

    build(&["-p:WeftEnabled=false", TRACE]);
    app().prints("hello", NO_CALLS);
    assert_eq!(files_of_weft(&workspace), [""; 0]);
    let compilers_own = read(workspace.path(COMPILED));

    // Where nothing is asked for, the package changes nothing and says nothing.
    assert_eq!(build(&[]).weft_lines(), [""; 0]);
    assert!(read(workspace.path(COMPILED)) == compilers_own);

    let traced = build(&[TRACE, "-v:n"]);
    assert_eq!(traced.weft_lines().len(), 1, "{traced}");
    app().prints("hello", CALLS);
    let (bytes, time) = (read(workspace.path(COMPILED)), workspace.modified(COMPILED));

    assert_eq!(build(&[TRACE]).weft_lines(), [""; 0]);
    assert_eq!(workspace.modified(COMPILED), time);

    build(&[TRACE, "-t:Rebuild"]);
    assert_ne!(workspace.modified(COMPILED), time);
    assert!(read(workspace.path(COMPILED)) == bytes, "two builds of one source differ");

    workspace.edit("App/Program.cs", "hello", "hello again");
    build(&[TRACE]);
    app().prints("hello again", CALLS);

    build(&[TRACE, "-p:WeftTraceExclude=*.Main"]);
    app().prints("hello again", &["App.Program.Greet"]);

    build(&[TRACE, "-p:WeftTraceExclude=*.Main", "-p:WeftEnabled=\" False \""]);
    app().prints("hello again", NO_CALLS);

    workspace.dotnet(&["run", "--project", "App", TRACE]).success().prints("hello again", CALLS);
    assert_ne!(files_of_weft(&workspace), [""; 0]);
    workspace.dotnet(&["clean", "App"]).success();
    assert_eq!(files_of_weft(&workspace), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_path_can_have_double_quotes() {
    require!(Dotnet, Feed);
    let workspace = Workspace::in_folder("a \"b\"");
    workspace.app("App", "", WEFT);
    workspace.build(&["App", TRACE]);
    // .NET's host drops the quotes from the path of a program, so it runs from a copy.
    let program = workspace.path("App/bin/Debug/net10.0/App.dll");
    weft_e2e::Assembly::copy_of(&program).run().success().prints("hello", CALLS);
}

#[test]
fn an_editors_build_leaves_the_real_one_alone() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.build(&["App", TRACE]);
    let before = Workspace::new();
    copy_folder(&workspace.path("App/obj/Debug/net10.0"), &before.root);

    // Weft would refuse this value, and would take any other for a reason to start afresh.
    let compile = ["msbuild", "App", "-t:Compile", "-p:WeftTrace=nonsense"];
    let design_time = [
        "-p:DesignTimeBuild=true",
        "-p:SkipCompilerExecution=true",
        "-p:ProvideCommandLineArgs=true",
    ];
    workspace.dotnet(&[compile.as_slice(), &design_time].concat()).success();
    for file in ["App.dll", "App.dll.weft.stamp", "App.dll.weft.settings"] {
        let now = workspace.path("App/obj/Debug/net10.0").join(file);
        assert!(read(now) == read(before.path(file)), "{file} changed");
    }

    // Live Unit Testing sets the design-time flag, yet runs what it builds.
    workspace.build(&[
        "App",
        TRACE,
        "-p:WeftTraceInclude=*.Greet",
        "-p:DesignTimeBuild=true",
        "-p:BuildingForLiveUnitTesting=true",
    ]);
    workspace.run_app("App").prints("hello", &["App.Program.Greet"]);
}

/// WPF compiles a copy of the project into the same obj/ folder. Its targets run on any system.
#[test]
fn wpfs_temporary_project_is_not_enhanced() {
    require!(Dotnet, Feed);
    let workspace =
        Workspace::with_app("<ImportWindowsDesktopTargets>true</ImportWindowsDesktopTargets>");
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="CompileForMarkup" Condition="'$(MSBuildProjectName)' == 'App'" BeforeTargets="BeforeCompile"
                    DependsOnTargets="RequireMarkup;GenerateTemporaryTargetAssembly">
             <Copy SourceFiles="@(AssemblyForLocalTypeReference)" DestinationFolder="temporary" />
           </Target>
           <Target Name="RequireMarkup">
             <PropertyGroup><_RequireMCPass2ForMainAssembly>true</_RequireMCPass2ForMainAssembly></PropertyGroup>
           </Target>"#,
    );
    workspace.edit("App/App.csproj", "<OutputType>", "<WeftTrace>console</WeftTrace><OutputType>");
    let built = workspace.dotnet(&["build", "App", "-v:n"]).success().says("_wpftmp");
    assert_eq!(built.weft_lines().len(), 1, "{built}");
    workspace.run_app("App").prints("hello", CALLS);

    let configuration = workspace.text("App/bin/Debug/net10.0/App.runtimeconfig.json");
    workspace.write("App/temporary/App.runtimeconfig.json", &configuration);
    workspace.run("App/temporary/App.dll").prints("hello", NO_CALLS);
}
