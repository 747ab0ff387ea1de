//! Two builds of one project at once, as an IDE and a terminal make.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use weft_e2e::{Run, dotnet, read, require, write};

use crate::workspace::{CALLS, NO_CALLS, TRACE, Traced, Workspace};

const OBJ: &str = "App/obj/Debug/net10.0";
const WAITING: &str = "Weft: waiting for another build";

/// The targets after which `-p:HoldAt=NAME` stops a build, until the test lets it go on.
const POINTS: [(&str, &str); 4] = [
    ("compiled", "CoreCompile"),
    ("enhanced", "WeftEnhance"),
    ("listed", "ComputeFilesToPublish"),
    ("failed", "_CleanRecordFileWrites"),
];

fn restored_app() -> Workspace {
    let workspace = Workspace::with_app("");
    // It also ends with the test's folder.
    workspace.write("hold.sh", "touch ../$1.held; while [ -e ../$1.held ]; do sleep 0.1; done");
    for (point, target) in POINTS {
        let hold = format!(
            r#"<Target Name="Hold_{point}" AfterTargets="{target}" Condition="'$(HoldAt)' == '{point}'">
                 <Exec Command="sh ../hold.sh {point}" />
               </Target>"#
        );
        workspace.extend("App/App.csproj", &hold);
    }
    workspace.dotnet(&["restore", "App"]).success();
    workspace
}

/// In one process, so that killing it kills the build.
fn command(workspace: &Workspace, verb: &str, flags: &[&str]) -> Command {
    let mut command = workspace.command(dotnet());
    command.args([verb, "App", "-c", "Debug", "-m:1", TRACE]).args(flags);
    command.args((verb != "clean").then_some("--no-restore"));
    command
}

fn build(workspace: &Workspace, flags: &[&str]) -> Command {
    command(workspace, "build", flags)
}

/// A build in the background.
pub struct Running<'a> {
    workspace: &'a Workspace,
    log: String,
    child: Child,
}

impl<'a> Running<'a> {
    pub fn start(workspace: &'a Workspace, name: &str, command: &mut Command) -> Self {
        let log = format!("{name}.log");
        let file = File::create(workspace.path(&log)).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { workspace, log, child }
    }

    #[track_caller]
    fn until(mut self, is_there: impl Fn(&Self) -> bool) -> Self {
        let deadline = Instant::now() + Duration::from_secs(600);
        while !is_there(&self) {
            let is_alive = self.child.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(is_alive, "it never got there: {}", self.output());
            thread::sleep(Duration::from_millis(50));
        }
        self
    }

    #[track_caller]
    fn until_held(self, point: &str) -> Self {
        self.until(|it| it.workspace.path(&format!("{point}.held")).exists())
    }

    #[track_caller]
    pub fn until_it_says(self, text: &str) -> Self {
        self.until(|it| it.output().contains(text))
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&read(self.workspace.path(&self.log))).into_owned()
    }

    /// Whether it succeeded, and what it printed.
    fn end(mut self) -> (bool, String) {
        (self.child.wait().unwrap().success(), self.output())
    }

    #[track_caller]
    fn succeeds(self) {
        let (succeeded, output) = self.end();
        assert!(succeeded, "{output}");
    }

    #[track_caller]
    pub fn fails_with(self, text: &str) {
        let (succeeded, output) = self.end();
        assert!(!succeeded && output.contains(text), "{output}");
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn held<'a>(workspace: &'a Workspace, point: &str, mut command: Command) -> Running<'a> {
    Running::start(workspace, point, command.arg(format!("-p:HoldAt={point}"))).until_held(point)
}

fn release(workspace: &Workspace, point: &str) {
    fs::remove_file(workspace.path(&format!("{point}.held"))).unwrap();
}

#[test]
fn builds_take_turns_and_one_that_dies_or_fails_gives_way() {
    require!(Dotnet, Feed);
    let workspace = restored_app();
    let impatient = ["-p:_WeftPatienceSeconds=0"];

    let first = held(&workspace, "enhanced", build(&workspace, &[]));
    workspace.edit("App/Program.cs", "hello", "second");
    command(&workspace, "clean", &impatient).run().exits_with(1).says("error WEFT8009");
    let mut second = build(&workspace, &["-p:HoldAt=compiled"]);
    let second = Running::start(&workspace, "second", &mut second).until_it_says(WAITING);
    release(&workspace, "enhanced");
    first.succeeds();
    let second = second.until_held("compiled");
    workspace.run_app("App").prints("hello", CALLS);

    // The second build is killed with the compiler's output in obj/.
    let third = Running::start(&workspace, "third", &mut build(&workspace, &[]));
    let third = third.until_it_says(WAITING);
    drop(second);
    third.succeeds();
    workspace.run_app("App").prints("second", CALLS);

    workspace.edit("App/Program.cs", "\"second\"", "unknown");
    let failed = held(&workspace, "failed", build(&workspace, &[]));
    workspace.edit("App/Program.cs", "unknown", "\"third\"");
    build(&workspace, &impatient).run().success();
    release(&workspace, "failed");
    failed.fails_with("error CS0103");
    workspace.run_app("App").prints("third", CALLS);
}

#[test]
fn without_file_locks_one_of_the_builds_fails() {
    require!(Dotnet, Feed);
    let workspace = restored_app();
    let without_locks = || {
        let mut command = build(&workspace, &[]);
        command.env("DOTNET_SYSTEM_IO_DISABLEFILELOCKING", "1");
        command
    };
    let first = held(&workspace, "enhanced", without_locks());
    workspace.edit("App/Program.cs", "hello", "second");
    let second = held(&workspace, "compiled", without_locks());
    release(&workspace, "enhanced");
    first.fails_with("error WEFT8009");
    assert!(!workspace.path("App/bin/Debug/net10.0/App.dll").exists());
    release(&workspace, "compiled");
    second.succeeds();
    workspace.run_app("App").prints("second", CALLS);
}

#[test]
fn what_a_stray_compiler_writes_is_not_taken_for_finished() {
    require!(Dotnet, Feed);
    let workspace = restored_app();
    let file = |name: &str| workspace.path(OBJ).join(name);
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="KeepFresh" AfterTargets="CoreCompile">
             <Copy SourceFiles="@(IntermediateAssembly);@(_DebugSymbolsIntermediatePath)" DestinationFolder="../fresh" />
           </Target>"#,
    );
    let disturbed = held(&workspace, "enhanced", build(&workspace, &[]));
    let (symbols, fresh_symbols) = (read(file("App.pdb")), read(workspace.path("fresh/App.pdb")));
    write(file("App.dll"), read(workspace.path("fresh/App.dll")));
    release(&workspace, "enhanced");
    disturbed.succeeds();
    workspace.run_app("App").prints("hello", NO_CALLS);
    build(&workspace, &[]).run().success();
    workspace.run_app("App").prints("hello", CALLS);

    // A compiler writes the PDB first, and may die then.
    write(file("App.pdb"), fresh_symbols);
    build(&workspace, &[]).run().success();
    assert!(read(workspace.path("App/bin/Debug/net10.0/App.pdb")) == symbols);
}

#[test]
fn a_publish_that_took_another_builds_compiler_output_fails_and_is_repaired() {
    require!(Dotnet, Feed);
    let workspace = restored_app();
    let publish = || command(&workspace, "publish", &["-o", "published"]);
    for (old, new, is_killed) in [("hello", "second", false), ("second", "third", true)] {
        let publishing = held(&workspace, "listed", publish());
        workspace.edit("App/Program.cs", old, new);
        let building = held(&workspace, "compiled", build(&workspace, &[]));
        release(&workspace, "listed");
        let mut publishing = Some(publishing.until_it_says(WAITING));
        publishing.take_if(|_| is_killed);
        release(&workspace, "compiled");
        building.succeeds();
        if let Some(publishing) = publishing {
            publishing.fails_with("error WEFT8009");
        }
        workspace.run("published/App.dll").prints(new, NO_CALLS);

        publish().run().success();
        workspace.run("published/App.dll").prints(new, CALLS);
    }
}

#[test]
fn a_build_does_not_wait_for_itself() {
    require!(Dotnet, Feed);
    let workspace = restored_app();
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="CompileFirst" BeforeTargets="BeforeBuild" Condition="'$(Nested)' == ''">
             <MSBuild Projects="App.csproj" Targets="Compile" Properties="Nested=true" />
           </Target>
           <PropertyGroup><TargetsTriggeredByCompilation>Within</TargetsTriggeredByCompilation></PropertyGroup>
           <Target Name="Within" Condition="'$(Stage)' == ''">
             <MSBuild Projects="App.csproj" Targets="Compile" Properties="Stage=1;Nested=true" />
             <Exec Command='"$(DOTNET_HOST_PATH)" msbuild -t:Compile -p:Stage=2 -p:Nested=true -p:WeftTrace=console -p:WeftNestedBuild=true -p:_WeftPatienceSeconds=0' />
           </Target>
           <Target Name="PublishToo" BeforeTargets="PostBuildEvent">
             <Exec Command='"$(DOTNET_HOST_PATH)" publish --no-build -c Debug -o ../published -p:_WeftPatienceSeconds=0' />
           </Target>"#,
    );
    build(&workspace, &["-m:1", "-p:_WeftPatienceSeconds=0"]).run().success();
    workspace.run("published/App.dll").prints("hello", CALLS);
}

/// The second build of each pair starts later and later, from at once to when the first has ended.
#[test]
#[ignore = "takes minutes; docs/testing.md has the command"]
fn many_pairs_of_overlapping_builds_all_end_enhanced() {
    require!(Dotnet, Feed);
    let pairs: u32 = env::var("WEFT_PAIRS").map_or(100, |count| count.parse().unwrap());
    let workspace = restored_app();
    build(&workspace, &[]).run().success();
    workspace.edit("App/Program.cs", "hello", "before 0");
    let start = Instant::now();
    build(&workspace, &[]).run().success();
    let duration = start.elapsed();

    let (mut waits, mut failures) = (0, 0);
    for pair in 0..pairs {
        let (during, after) = (format!("during {pair}"), format!("before {}", pair + 1));
        workspace.edit("App/Program.cs", &format!("before {pair}"), &during);
        let first = Running::start(&workspace, "first", &mut build(&workspace, &[]));
        thread::sleep(duration * pair / pairs);
        // Each build then has something to compile, unless the first has yet to read the file.
        workspace.write("Program.new", &workspace.text("App/Program.cs").replace(&during, &after));
        fs::rename(workspace.path("Program.new"), workspace.path("App/Program.cs")).unwrap();
        let second = Running::start(&workspace, "second", &mut build(&workspace, &[]));

        let ends = [first.end(), second.end()];
        waits += ends.iter().filter(|(_, output)| output.contains(WAITING)).count();
        // The SDK's own files, such as App.deps.json, have no lock.
        for (_, output) in ends.iter().filter(|(succeeded, _)| !succeeded) {
            assert!(!output.contains("error WEFT"), "pair {pair}: {output}");
            failures += 1;
        }
        // The text may be the older one: MSBuild misses an edit that is made while the compiler runs.
        let assert_enhanced = || {
            let ran = workspace.run_app("App");
            assert_eq!(Vec::from_iter(ran.stderr.lines()), CALLS, "pair {pair}: {ran}{ends:#?}");
        };
        if ends.iter().all(|(succeeded, _)| *succeeded) {
            assert_enhanced();
        }
        build(&workspace, &[]).run().success();
        assert_enhanced();
    }
    println!(
        "{pairs} pairs ended enhanced; {waits} builds waited, and {failures} failed in the SDK"
    );
}
