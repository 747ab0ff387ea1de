//! A traced program does what it does untraced, whatever fails around its sinks.

use std::process::Command;

use serde_json::Value;
use weft_e2e::{
    Assembly, Compile, Configuration, Framework, Run, Tool, assert_same_lines, dotnet8,
    fixture_text, newest_version_in, read, require, weft_runtime, write,
};

const SINKS: [&str; 4] =
    ["--trace=console", "--trace=debug", "--trace=activity", "--trace=timeline"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Runtime {
    Net10,
    /// Runs what is built for .NET Framework 4.8, and so Weft.Runtime's build for .NET Standard.
    Net8,
    Mono,
}

impl Runtime {
    const ALL: [Self; 3] = [Self::Net10, Self::Net8, Self::Mono];

    fn compile(self, fixture: &str) -> Compile {
        let framework =
            if self == Self::Net10 { Framework::Net10 } else { Framework::NetFramework("4.8") };
        let compile = Compile::fixture(&format!("trace/{fixture}"));
        compile.framework(framework).reference(&weft_runtime(framework))
    }

    /// On .NET Framework activities come from a package, of which SDK 8 carries a copy.
    fn compile_with_activities(self, fixture: &str) -> Compile {
        if self == Self::Net10 {
            return self.compile(fixture);
        }
        let sdk = newest_version_in(&Tool::Dotnet8.folder().join("sdk"), 8).unwrap();
        let package = [
            "Diagnostics.DiagnosticSource",
            "Memory",
            "Buffers",
            "Numerics.Vectors",
            "Runtime.CompilerServices.Unsafe",
        ];
        let files = package.iter().map(|name| format!("System.{name}.dll"));
        let compile = files.fold(self.compile(fixture), |compile, file| {
            let mut bytes = read(sdk.join("Containers/tasks/net472").join(&file));
            // With the revision of a servicing release, the program would not accept .NET 8's own library.
            let sha1_and_version = [4, 0x80, 0, 0, 8, 0, 0, 0, 0, 0];
            if let Some(at) = bytes.array_windows().position(|it| *it == sha1_and_version) {
                bytes[at + sha1_and_version.len()] = 0;
            }
            compile.file(&format!("out/{file}"), bytes)
        });
        compile.flag("-reference:out/System.Diagnostics.DiagnosticSource.dll")
    }

    fn command(self, program: &Assembly) -> Command {
        if self != Self::Net8 {
            return program.command();
        }
        let options = r#"{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"8.0.0"}}}"#;
        write(program.path().with_extension("runtimeconfig.json"), options);
        let mut command = dotnet8();
        command.arg(program.path()).current_dir(program.folder());
        command
    }
}

fn events(program: &Assembly) -> Vec<Value> {
    let file = program.folder().join("weft-timeline.json");
    serde_json::from_slice(&read(file)).expect("the timeline is JSON")
}

fn calls(program: &Assembly) -> Vec<String> {
    let begins = events(program).into_iter().filter(|event| event["ph"] == "B");
    begins.map(|event| event["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn activities_leave_the_programs_own_spans_alone() {
    require!(Dotnet, Dotnet8, Mono);
    for runtime in Runtime::ALL {
        for configuration in Configuration::BOTH {
            let program =
                runtime.compile_with_activities("Spans.cs").configuration(configuration).build();
            let traced = program.enhanced(&["--trace=activity", "--values", "--include", "Work.*"]);
            let ran = runtime.command(&traced).run().success();
            assert_same_lines(&runtime.command(&program).run().success().stdout, &ran.stdout);

            // .NET Framework has no async iterators.
            let tree = fixture_text("trace/Spans.txt");
            let lines = tree.split_inclusive('\n');
            let expected =
                lines.filter(|it| runtime == Runtime::Net10 || !it.contains("ConsumeLater"));
            assert_same_lines(&expected.collect::<String>(), &ran.stderr);
        }
    }
}

#[test]
fn activities_nest_across_assemblies_and_current_changed_ends_right() {
    require!(Dotnet);
    let library = "public static class Library { public static void Call(Action back) => back(); }";
    let program = r#"
        using System.Diagnostics;
        Activity heard = null;
        Activity.CurrentChanged += (_, change) => heard = change.Current;
        ActivitySource.AddActivityListener(new()
        {
            ShouldListenTo = _ => true,
            Sample = (ref ActivityCreationOptions<ActivityContext> _) => ActivitySamplingResult.AllData,
            ActivityStarted = it => Console.WriteLine($"{it.OperationName} in {it.Parent?.OperationName}"),
        });
        Work.Outer(() => Console.WriteLine(heard == Activity.Current));
        Console.WriteLine(heard == Activity.Current);
        static class Work { public static void Outer(Action back) => Library.Call(back); }"#;
    let library = Compile::source("Library.cs", library).library().build();
    let program = Compile::source("App.cs", program).reference(&library).build();
    let program = program.enhanced(&["--trace=activity", "--include", "Work.*", "--obfuscate"]);
    write(program.folder().join("Library.dll"), library.enhanced(&["--trace=activity"]).bytes());
    let expected = "Work.Outer in \nLibrary.Call in Work.Outer\nTrue\nTrue\n";
    assert_same_lines(expected, &program.run().success().stdout);
}

#[test]
fn no_sink_passes_on_a_failure_of_the_programs_code() {
    require!(Dotnet, Dotnet8, Mono);
    let failures = ["writing", "sampling", "starting", "stopping"];
    for runtime in Runtime::ALL {
        let program = runtime.compile_with_activities("Hostile.cs").build();
        let expected = runtime.command(&program).args(failures).run().success().stdout;
        assert!(expected.contains("stopping: 109 \nclosed: 109\ninterrupted\n"), "{expected}");
        for sink in SINKS {
            // The writer and the listener stay out, so that the depth of the last call is known.
            let only = "Work.*;Moody.*;Speechless.*;Hostile.Fail;Hostile.Nothing";
            let traced = program.enhanced(&[sink, "--values", "--include", only]);
            let ran = runtime.command(&traced).args(failures).run().success();
            assert_eq!(ran.stdout, expected, "{ran}");
            match sink {
                "--trace=timeline" => assert!(calls(&traced).contains(&"Work.Last".to_owned())),
                "--trace=activity" => {
                    // The first traced call makes the source, and must come after the listener.
                    let traced = program.enhanced(&[sink, "--include", "Work.*"]);
                    let ran = runtime.command(&traced).arg("listening").run().success();
                    assert!(ran.stdout.starts_with("listening: 109 \n"), "{ran}");
                }
                _ => assert!(ran.stderr.contains("\nWork.Last\n"), "{ran}"),
            }
        }
    }
}

fn server(runtime: Runtime, sink: &str) -> Assembly {
    runtime.compile("Server.cs").build().enhanced(&[sink, "--include", "Work.*"])
}

#[test]
fn a_timeline_that_cannot_start_costs_one_line() {
    require!(Dotnet, Dotnet8, Mono);
    for runtime in Runtime::ALL {
        let program = server(runtime, "--trace=timeline");
        let run = |mode, path| {
            let ran =
                runtime.command(&program).arg(mode).env("WEFT_TIMELINE", path).run().success();
            assert_eq!(ran.stdout, "ready\nexit\n");
            ran
        };
        for path in ["absent/timeline.json", "."] {
            let said = run("many", path).stderr;
            let start = format!("Weft cannot write the timeline to {path}: ");
            assert!(said.starts_with(&start) && said.lines().count() == 1, "{said}");
        }
        run("mute", ".");
        std::fs::remove_file(program.folder().join("Weft.Runtime.dll")).unwrap();
        let said = run("many", "").says("needs Weft.Runtime.dll").stderr;
        assert_eq!(said.matches("Weft cannot write").count(), 1, "{said}");
    }
}

#[test]
fn a_timeline_replaces_a_longer_one_and_holds_any_name() {
    require!(Dotnet);
    let program = server(Runtime::Net10, "--trace=timeline");
    program.command().arg("many").run().success();
    assert_eq!(calls(&program).len(), 20_002);
    program.command().arg("names").run().success();
    assert_eq!(calls(&program), ["Work.Serve", "Work.Serve", "Work.Exit"]);
    let is_named = |it: &Value| {
        it["args"]["name"].as_str().is_some_and(|it| it.starts_with("\"\n\u{fffd}面面"))
    };
    assert!(events(&program).iter().any(is_named));
}

#[test]
fn traced_plugins_can_be_unloaded_and_share_the_timeline() {
    require!(Dotnet);
    let plugin = "public static class Plugin { public static async Task Run() => await Task.CompletedTask; }";
    let plugin = Compile::source("Plugin.cs", plugin)
        .library()
        .reference(&weft_runtime(Framework::Net10))
        .build();
    let host = Runtime::Net10.compile("Plugins.cs").build();
    for sink in SINKS {
        let host = host.enhanced(&[sink, "--include", "Work.*"]);
        write(host.folder().join("Plugin.dll"), plugin.enhanced(&[sink]).bytes());
        assert_eq!(host.run().success().stdout, "True\nTrue\nTrue\n", "{sink}");
        if sink == "--trace=timeline" {
            assert_eq!(calls(&host), ["Plugin.Run", "Plugin.Run", "Work.Host", "Plugin.Run"]);
            let ids = events(&host).into_iter().filter_map(|it| it["id"].as_u64());
            assert_eq!(Vec::from_iter(ids), [1, 1, 2, 2, 3, 3]);
        }
    }
}

#[cfg(target_os = "linux")]
mod on_linux {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Child, ChildStdout, ExitStatus, Stdio};
    use std::time::{Duration, Instant};

    use super::*;

    /// Runs a command through other programs, such as `env` or `sh -c`.
    fn through(launcher: &[&str], command: &Command) -> Command {
        let mut outer = Command::new(launcher[0]);
        outer.args(&launcher[1..]).arg(command.get_program()).args(command.get_args());
        outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        outer.current_dir(command.get_current_dir().unwrap());
        outer
    }

    /// Server.cs, once it is ready. It ends when this is dropped, since its input is then closed.
    struct Running {
        child: Child,
        output: BufReader<ChildStdout>,
    }

    impl Running {
        fn start(runtime: Runtime, program: &Assembly, mode: &str) -> Self {
            // What a shell starts in the background inherits an ignored Ctrl+C.
            let mut command = through(&["env", "--default-signal"], &runtime.command(program));
            let mut child =
                command.arg(mode).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let mut running = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
            assert_eq!(running.line(), "ready\n");
            running
        }

        fn line(&mut self) -> String {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            line
        }

        fn signal(&self, name: &str) {
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -{name} {}", self.child.id()))
                .run()
                .success();
        }

        /// Its status, and the rest of its output.
        fn end_by(mut self, signal: &str) -> (ExitStatus, String) {
            self.signal(signal);
            let mut rest = String::new();
            self.output.read_to_string(&mut rest).unwrap();
            (self.child.wait().unwrap(), rest)
        }

        fn stop(mut self) {
            assert!(self.child.wait().unwrap().success());
        }
    }

    fn wait_until(mut is_so: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_so() {
            assert!(start.elapsed() < Duration::from_secs(60), "waited in vain");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[test]
    fn a_signal_flushes_the_timeline_and_does_what_it_does_untraced() {
        require!(Dotnet, Dotnet8, Mono);
        for runtime in Runtime::ALL {
            let (plain, traced) =
                (runtime.compile("Server.cs").build(), server(runtime, "--trace=timeline"));
            for signal in ["INT", "TERM", "HUP"] {
                let end = |program| Running::start(runtime, program, "idle").end_by(signal);
                assert_eq!(end(&plain), end(&traced), "{signal} on {runtime:?}");
                assert_eq!(
                    calls(&traced).first().unwrap(),
                    "Work.Serve",
                    "{signal} on {runtime:?}"
                );
            }
        }
    }

    #[test]
    fn the_programs_own_handler_of_ctrl_c_decides_and_is_traced() {
        require!(Dotnet, Dotnet8);
        for runtime in [Runtime::Net10, Runtime::Net8] {
            let program = server(runtime, "--trace=timeline");
            assert!(!Running::start(runtime, &program, "farewell").end_by("INT").0.success());
            assert_eq!(calls(&program), ["Work.Serve", "Work.Farewell"]);

            let mut running = Running::start(runtime, &program, "cancel");
            running.signal("INT");
            assert_eq!(running.line(), "cancelled\n");
            running.stop();
            assert_eq!(calls(&program), ["Work.Serve", "Work.Exit"]);
        }
    }

    #[test]
    fn an_idle_program_flushes_its_timeline_and_a_second_process_leaves_it_alone() {
        require!(Dotnet, Dotnet8, Mono);
        for runtime in Runtime::ALL {
            let program = server(runtime, "--trace=timeline");
            let first = Running::start(runtime, &program, "idle");
            let file = program.folder().join("weft-timeline.json");
            wait_until(|| String::from_utf8_lossy(&read(&file)).contains(r#""ph":"E""#));
            runtime.command(&program).arg("many").run().success().says("cannot write the timeline");
            assert_eq!(calls(&program), ["Work.Serve"]);
            first.stop();
            assert_eq!(calls(&program), ["Work.Serve", "Work.Exit"]);
        }
    }

    /// A kill cuts a write at the end of a page, which leaves the spaces in the pages behind it.
    #[test]
    fn the_timeline_is_json_wherever_a_write_is_cut() {
        require!(Dotnet);
        let program = server(Runtime::Net10, "--trace=timeline");
        program.command().arg("many").run().success();
        let bytes = read(program.folder().join("weft-timeline.json"));
        for page in bytes.chunks(4096).skip(1).take(500) {
            let array =
                [b"[0", page.trim_ascii_end().strip_suffix(b"]").unwrap_or(page), b"]"].concat();
            serde_json::from_slice::<Value>(&array).expect("a page holds whole events");
        }
        assert!(bytes.len() > 100 * 4096);
    }

    /// A limit on the size of files stands in for a full disk.
    #[test]
    fn a_full_disk_or_a_closed_stream_ends_only_the_trace() {
        require!(Dotnet, Dotnet8, Mono);
        for runtime in Runtime::ALL {
            let run = |program: &Assembly, script: &str| {
                let mut command = through(&["sh", "-c", script, "sh"], &runtime.command(program));
                // .NET would map its compiled code from a file that is over the limit.
                let ran =
                    command.arg("many").env("DOTNET_EnableWriteXorExecute", "0").run().success();
                assert!(ran.stdout.ends_with("ready\nexit\n"), "{ran}");
                ran
            };
            let program = server(runtime, "--trace=timeline");
            run(&program, r#"trap '' XFSZ; ulimit -f 999; exec "$@""#)
                .says("cannot write the timeline");
            assert!((1000..20_000).contains(&calls(&program).len()));
            run(&program, r#"mkfifo pipe; WEFT_TIMELINE=pipe exec "$@""#)
                .says("cannot write the timeline");

            let program = server(runtime, "--trace=console");
            run(&program, r#"exec "$@" 2>/dev/full"#);
            run(&program, r#"exec "$@" 2</dev/null"#);
        }
    }
}
