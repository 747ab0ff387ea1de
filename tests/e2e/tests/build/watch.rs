//! Hot reload on an enhanced program.

use std::io::{BufRead, BufReader, pipe};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use weft_e2e::{dotnet, require};

use crate::workspace::Workspace;

/// Runs until its `running` file is gone, so that it cannot outlive the test.
const PROGRAM: &str = r#"static class Program
{
    static void Main()
    {
        while (System.IO.File.Exists("running"))
        {
            System.Console.Error.WriteLine(Edited() + Kept());
            System.Threading.Thread.Sleep(300);
        }
    }

    static string Edited() => "first";

    static string Kept() => "!";
}
"#;

struct Watch {
    process: Child,
    lines: Receiver<String>,
    seen: Vec<String>,
}

impl Watch {
    fn start(workspace: &Workspace) -> Self {
        let (output, writer) = pipe().unwrap();
        let mut command = workspace.command(dotnet());
        command.current_dir(workspace.path("App")).args([
            "watch",
            "--non-interactive",
            "--verbose",
        ]);
        // The system's watchers are few, and may all be taken.
        command.env("DOTNET_USE_POLLING_FILE_WATCHER", "1");
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (sender, lines) = channel();
        thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process: command.spawn().unwrap(), lines, seen: Vec::new() }
    }

    /// Reads on to the next line that contains the text, and returns the lines before it.
    #[track_caller]
    fn wait_for(&mut self, text: &str) -> Vec<String> {
        let (start, deadline) = (self.seen.len(), Instant::now() + Duration::from_secs(600));
        while let Ok(line) =
            self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            if line.contains(text) {
                return self.seen[start..].iter().map(|line| line.trim().to_owned()).collect();
            }
            self.seen.push(line);
            if Instant::now() > deadline {
                break;
            }
        }
        panic!("expected {text:?} after:\n{}", self.seen.join("\n"));
    }

    /// The calls of one whole turn of the program's loop.
    fn calls_for(&mut self, output: &str) -> Vec<String> {
        self.wait_for(output);
        self.wait_for(output).into_iter().filter(|line| line.starts_with("Program.")).collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // `dotnet` starts the watcher as a process of its own, which would stay behind.
        let id = self.process.id();
        let mut kill_tree = Command::new(if cfg!(windows) { "taskkill" } else { "kill" });
        if cfg!(windows) {
            kill_tree.args(["/F", "/T", "/PID", &id.to_string()]);
        } else {
            kill_tree.args(["-KILL", "--", &format!("-{id}")]);
        }
        kill_tree.output().ok();
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[test]
fn edits_are_applied_and_the_limit_is_said_once() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("<WeftTrace>console</WeftTrace>");
    workspace.write("App/Program.cs", PROGRAM);
    workspace.write("App/running", "");
    let mut watch = Watch::start(&workspace);
    watch.wait_for("Waiting for changes");
    assert_eq!(watch.calls_for("first!"), ["Program.Edited", "Program.Kept"]);

    for (old, new) in [("first", "second"), ("second", "third")] {
        workspace.edit("App/Program.cs", old, new);
        assert_eq!(watch.calls_for(&format!("{new}!")), ["Program.Kept"]);
    }
    let notices = watch.seen.iter().filter(|line| line.contains("runs unenhanced until"));
    assert_eq!(notices.count(), 1, "{}", watch.seen.join("\n"));

    std::fs::remove_file(workspace.path("App/running")).unwrap();
    watch.wait_for("Exited");
}
