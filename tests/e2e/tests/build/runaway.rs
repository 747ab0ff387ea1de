//! Custom enhancers that never return.

use weft_e2e::{Run, dotnet, require};

use crate::overlap::Running;
use crate::workspace::{CALLS, TRACE, Traced, Workspace};

/// On request it cancels the build as Ctrl+C and an IDE do. A test that runs in the background could not send the signal.
const RUNAWAY: &str = r#"using System;
public sealed class Runaway : Weft.Authoring.Enhancer
{
    public override void Enhance(Weft.Authoring.AssemblyDef assembly)
    {
        string deed = Environment.GetEnvironmentVariable("DEED");
        if (deed == "exit") Environment.Exit(0);
        if (deed != "hang") return;
        while (!System.IO.File.Exists(Environment.GetEnvironmentVariable("CANCEL"))) System.Threading.Thread.Sleep(50);
        Type manager = Type.GetType("Microsoft.Build.Execution.BuildManager, Microsoft.Build");
        manager.GetMethod("CancelAllSubmissions").Invoke(manager.GetProperty("DefaultBuildManager").GetValue(null), null);
        System.Threading.Thread.Sleep(-1);
    }
}"#;

#[test]
fn one_that_exits_or_hangs_is_named_and_fails_the_build() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_enhancer(RUNAWAY);
    let build = |deed: &str| {
        let mut build = workspace.command(dotnet());
        build
            .args(["build", "App", "-m:1", TRACE])
            .env("DEED", deed)
            .env("CANCEL", workspace.path("cancel"));
        build
    };
    let name = "the enhancer Runaway of Enhancer.dll";
    build("exit").run().exits_with(1).says("error WEFT5505").says(name);

    let hanging = Running::start(&workspace, "hanging", &mut build("hang"))
        .until_it_says(&format!("still waiting for {name}"));
    workspace.write("cancel", "");
    hanging.fails_with(&format!("error WEFT5506: The build was cancelled while {name}"));
    assert!(!workspace.path("App/bin/Debug/net10.0/App.dll").exists());

    build("return").run().success();
    workspace.run_app("App").prints("hello", CALLS);
}
