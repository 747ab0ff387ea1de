//! What the targets of NullGuard and MethodTimer find out about a project.

use weft_e2e::require;

use crate::workspace::{Traced, VERSION, Workspace};

fn package(name: &str) -> String {
    format!(r#"<PackageReference Include="Weft.{name}" Version="{VERSION}" />"#)
}

#[test]
fn annotations_beside_a_project_s_output_are_an_input() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Lib/Lib.csproj", "", "");
    workspace.write("Lib/IStore.cs", "public interface IStore { void Add(string a, string b); }");
    let items = r#"<ProjectReference Include="../Lib/Lib.csproj" />
        <WeftSettings Include="NullGuard" Mode="Explicit" IncludeDebugAssert="false" />"#;
    workspace.app("App", "", &(package("NullGuard") + items));
    workspace.write(
        "App/Program.cs",
        "try { new Store().Add(null, null); } catch (System.ArgumentNullException thrown) { System.Console.Write(thrown.ParamName); }
         public class Store : IStore { public void Add(string a, string b) { } }",
    );
    for name in ["a", "b"] {
        let annotations = format!(
            r#"<assembly><member name="M:IStore.Add(System.String,System.String)"><parameter name="{name}">
               <attribute ctor="M:JetBrains.Annotations.NotNullAttribute.#ctor" /></parameter></member></assembly>"#
        );
        workspace.write("Lib/bin/Debug/net10.0/Lib.ExternalAnnotations.xml", &annotations);
        workspace.build(&["App"]);
        assert_eq!(workspace.run_app("App").stdout, name);
    }
    assert_eq!(workspace.build(&["App", "--no-restore"]).weft_lines(), [""; 0]);
}

#[test]
fn visual_basic_asserts_only_where_debug_is_defined() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Vb/Vb.vbproj", "<OutputType>Exe</OutputType>", &package("NullGuard"));
    workspace.write(
        "Vb/Program.vb",
        r#"Public Module Program
            Sub Main()
                Trace.Listeners.Clear()
                Trace.Listeners.Add(New ConsoleTraceListener)
                Try : Add(Nothing) : Catch thrown As ArgumentNullException : End Try
            End Sub
            Sub Add(title As String)
            End Sub
        End Module"#,
    );
    for (configuration, asserts) in [("Debug", true), ("Release", false)] {
        workspace.build(&["Vb", "-c", configuration]);
        let ran = workspace.run(&format!("Vb/bin/{configuration}/net10.0/Vb.dll"));
        assert_eq!(ran.stdout.contains("title is null"), asserts, "{ran}");
    }
}

#[test]
fn a_logger_serves_from_a_library_that_the_compiler_does_not_get() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project("Logging/Logging.csproj", "", "");
    workspace.write(
        "Logging/Logger.cs",
        "public static class MethodTimeLogger {
            public static void Log(System.Reflection.MethodBase method, long time) => System.Console.Write(method.Name);
        }",
    );
    let reference = |name| format!(r#"<ProjectReference Include="../{name}/{name}.csproj" />"#);
    workspace.project("Lib/Lib.csproj", "", &reference("Logging"));
    workspace
        .write("Lib/Lib.cs", "public class Lib { System.Type type = typeof(MethodTimeLogger); }");
    let hidden = "<DisableTransitiveProjectReferences>true</DisableTransitiveProjectReferences>";
    workspace.app("App", hidden, &(package("MethodTimer") + &reference("Lib")));
    workspace.write("App/Program.cs", "class App { [MethodTimer.Time] static void Main() { } }");
    workspace.build(&["App"]);
    assert_eq!(workspace.run_app("App").stdout, "Main");
}
