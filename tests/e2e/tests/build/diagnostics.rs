//! What a build says, and the properties that decide it.

use weft_e2e::{Ran, Run, read, require, weft};

use crate::workspace::{CALLS, TRACE, Traced, WEFT, Workspace};

/// The severity and code of what Weft said about a project, as in "warning WEFT3004".
fn verdict(built: &Ran, project: &str) -> Option<String> {
    let about_it = format!("{project}.csproj");
    let line = built.weft_lines().into_iter().find(|line| line.contains(&about_it))?;
    let code = line.find("WEFT").unwrap();
    let severity = line[..code].split_whitespace().last().unwrap();
    Some(format!("{severity} {}", &line[code..code + 8]))
}

#[test]
fn warnings_obey_the_compilers_properties() {
    require!(Dotnet, Feed);
    let (warning, error) = (Some("warning WEFT3004"), Some("error WEFT3004"));
    let all_errors = "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>";
    let cases = [
        ("Plain", String::new(), warning),
        ("All", all_errors.to_owned(), error),
        ("Listed", "<WarningsAsErrors>CS0168,WEFT3004</WarningsAsErrors>".to_owned(), error),
        (
            "Spared",
            format!("{all_errors}<WarningsNotAsErrors>WEFT3004</WarningsNotAsErrors>"),
            warning,
        ),
        (
            "Silenced",
            format!(
                "{all_errors}<NoWarn>$(NoWarn);\n  weft3004\n</NoWarn>\
                 <MSBuildWarningsAsMessages>MSB3277</MSBuildWarningsAsMessages>"
            ),
            None,
        ),
        (
            "ByMSBuild",
            "<MSBuildTreatWarningsAsErrors>true</MSBuildTreatWarningsAsErrors>".to_owned(),
            error,
        ),
    ];
    let workspace = Workspace::new();
    for (name, properties, _) in &cases {
        let unmatched = "<WeftTraceExclude>No.Such{0}</WeftTraceExclude>";
        workspace.app(name, &format!("{properties}{unmatched}"), WEFT);
    }
    workspace.solution(&cases.each_ref().map(|(name, ..)| name));

    let build = || workspace.dotnet(&["build", TRACE]);
    let (first, second) = (build().exits_with(1).says("No.Such{0}"), build().exits_with(1));
    for (name, _, expected) in cases {
        assert_eq!(verdict(&first, name).as_deref(), expected, "{name}: {first}");
        // An error comes back until it is cured.
        let again = expected.filter(|_| expected == error);
        assert_eq!(verdict(&second, name).as_deref(), again, "{name}: {second}");
    }
    workspace.run_app("Silenced").prints("hello", CALLS);
}

#[test]
fn an_unknown_value_is_an_error_that_lists_the_valid_ones() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    let cases = [
        ("WeftEnabled", ["true", "false"]),
        ("WeftObfuscate", ["true", "false"]),
        ("WeftVerifyInput", ["true", "false"]),
        ("WeftTrace", ["debug", "console"]),
        ("WeftVerify", ["changed", "off"]),
    ];
    for (property, _) in cases {
        workspace.app(property, &format!("<{property}>perhaps</{property}>"), WEFT);
    }
    workspace.solution(&cases.map(|(name, _)| name));

    let built = workspace.dotnet(&["build"]).exits_with(1).says(" 5 Error(s)");
    assert_eq!(verdict(&built, "WeftEnabled").unwrap(), "error WEFT8001");
    assert_eq!(verdict(&built, "WeftObfuscate").unwrap(), "error WEFT8001");
    for (property, valid) in cases {
        let project = format!("{property}.csproj");
        let lines = built.weft_lines();
        let error = lines.iter().find(|line| line.contains(&project)).unwrap();
        assert!(valid.iter().chain(&["perhaps"]).all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn values_as_people_type_them_are_explained_and_can_be_replayed() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app(
        "<WeftEnabled> True </WeftEnabled>\r\n<WeftVerify>ALL</WeftVerify>\r\n\
         <WeftTrace>\r\n\tConsole\r\n</WeftTrace>\r\n\
         <WeftTraceInclude>\r\n  App.*.Main;\r\n  *.Greet | *.Absent;\r\n</WeftTraceInclude>",
    );
    workspace.edit("App/App.csproj", "<Project ", "\u{feff}<Project ");
    workspace.edit(
        "App/Program.cs",
        "public static string",
        "[System.Runtime.InteropServices.DllImport(\"c\")] static extern void Absent(); public static string",
    );
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="KeepFresh" BeforeTargets="WeftEnhance">
             <Copy SourceFiles="@(IntermediateAssembly);@(_DebugSymbolsIntermediatePath)" DestinationFolder="fresh" />
           </Target>"#,
    );
    let built = workspace.dotnet(&["build", "App", "-v:d"]).success();
    workspace.run_app("App").prints("hello", CALLS);
    let details = built.weft_lines().join("\n");
    assert!(details.contains("App.Program.Greet"), "{details}");
    assert!(details.contains("App.Program.Absent"), "{details}");

    let obj = workspace.path("App/obj/Debug/net10.0");
    let enhanced = read(obj.join("App.dll"));
    weft_e2e::copy_folder(&workspace.path("App/fresh"), &obj);
    assert!(read(obj.join("App.dll")) != enhanced);
    let request = obj.join("App.dll.weft.request.json");
    weft().args(["enhance", "--request", request.as_str()]).run().success();
    assert!(read(obj.join("App.dll")) == enhanced);
}

#[test]
fn a_pattern_from_the_command_line_may_be_meant_for_another_project() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.app("App", "", r#"<ProjectReference Include="../Library/Library.csproj" />"#);
    workspace.project("Library/Library.csproj", "", WEFT);
    workspace.write("Library/Library.cs", "public class Library { }");
    workspace.app("Alone", "<WeftTraceExclude>Misspelt.*</WeftTraceExclude>", WEFT);
    workspace.solution(&["Alone"]);

    workspace.build(&["App", TRACE, "-p:WeftTraceInclude=*.Greet|Library.*"]);
    workspace.run_app("App").prints("hello", &["App.Program.Greet"]);
    workspace.build(&["App", "-p:WeftTraceValues=true"]);

    let build = |what: &str, pattern: &str| {
        workspace.dotnet(&["build", what, TRACE, pattern]).success().says("warning WEFT3004")
    };
    build("All.slnx", "-p:WeftTraceInclude=Library.*").says("'Misspelt.*'").says(" 1 Warning(s)");
    build("Alone", "-p:WeftTraceInclude=Nowhere.*").says("'Nowhere.*'").says(" 2 Warning(s)");
}

#[test]
fn items_that_cannot_work_are_reported() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    let items = r#"<WeftAspect Include="Quiet" methods="*.Greet" Members="Methods" Times="3" Visible="false" />
                   <WeftPatch Include="fix.il" Order="1" Link="Patches/fix.il" />"#;
    workspace.app("App", "", &format!("{WEFT}{items}"));
    workspace.write("App/fix.il", ".class private Added extends System.Object { }");
    workspace.write(
        "App/Quiet.cs",
        "class Quiet : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter() { } }",
    );
    workspace
        .dotnet(&["build", "App"])
        .success()
        .says("warning WEFT8010: The WeftAspect item 'Quiet' has the metadata Times")
        .says("warning WEFT8010: The WeftPatch item 'fix.il' has the metadata Order")
        .says(" 2 Warning(s)");

    let enhancer =
        r#"<ItemGroup><WeftEnhancer Include="Missing.dll" Clock="Shop.Time" /></ItemGroup>"#;
    workspace.extend("App/App.csproj", enhancer);
    workspace
        .dotnet(&["build", "App"])
        .exits_with(1)
        .says("The WeftEnhancer item 'Missing.dll' has the metadata Clock")
        .says("error WEFT5501");
}
