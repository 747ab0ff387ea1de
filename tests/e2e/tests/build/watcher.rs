//! Drives `dotnet watch` on a program that prints its state several times a second, as `hot-reload/Loop.cs` does.

use std::io::{BufRead, BufReader, pipe};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{fs, thread};

use weft_e2e::fixture_text;

use crate::workspace::Workspace;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

const DEAD_ENDS: [&str; 5] =
    ["Waiting for a file to change", "FAILED", "error CS", "error NU", "No frameworks"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Process {
    Same,
    New,
}

pub struct Watch<'a> {
    workspace: &'a Workspace,
    watcher: Child,
    lines: Receiver<String>,
    seen: Vec<String>,
    /// The id of the program's process.
    program: String,
}

impl<'a> Watch<'a> {
    /// Watches the project `App`, and returns its first state too.
    pub fn start(workspace: &'a Workspace, dotnet: Command) -> (Self, String) {
        workspace.write("App/Loop.cs", &fixture_text("hot-reload/Loop.cs"));
        workspace.write("App/running", "");
        let (output, writer) = pipe().unwrap();
        let mut command = workspace.command(dotnet);
        command.current_dir(workspace.path("App"));
        command.args(["watch", "--non-interactive", "--verbose"]);
        // The system's watchers are few, and may all be taken.
        command.env("DOTNET_USE_POLLING_FILE_WATCHER", "1");
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (sender, lines) = channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let watcher = command.spawn().unwrap();
        let mut watch = Self { workspace, watcher, lines, seen: vec![], program: String::new() };
        let state = watch.started();
        (watch, state)
    }

    /// Saves the files, and returns the program's state once the edit has been handled.
    pub fn save(&mut self, files: &[(&str, String)]) -> (Process, String) {
        // Each is replaced at once, and all within one round of the watcher.
        for (file, text) in files {
            self.workspace.write("saving", text);
            fs::rename(self.workspace.path("saving"), self.workspace.path(file)).unwrap();
        }
        let restarts = |line: &str| line.contains("Building") || line.contains("estart");
        if restarts(&self.wait(|line| restarts(line) || line.contains("change handled in"))) {
            return (Process::New, self.started());
        }
        // The turn that was under way may have begun before the edit.
        self.state();
        self.state();
        let (program, state) = self.state();
        (if program == self.program { Process::Same } else { Process::New }, state)
    }

    pub fn edit(&mut self, file: &str, old: &str, new: &str) -> (Process, String) {
        let text = self.workspace.text(file);
        assert!(text.contains(old), "{file} has no {old:?}");
        self.save(&[(file, text.replace(old, new))])
    }

    /// Reads on to the next line that fits.
    #[track_caller]
    pub fn wait(&mut self, fits: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && let Ok(line) = self.lines.recv_timeout(left)
        {
            if !(line.contains("STATE ") && self.seen.contains(&line)) {
                self.seen.push(line.clone());
            }
            if fits(&line) {
                return line;
            }
            if DEAD_ENDS.iter().any(|it| line.contains(it)) {
                break;
            }
        }
        panic!("dotnet watch did not go on");
    }

    /// Waits for a new process, and for the watcher to be ready.
    fn started(&mut self) -> String {
        self.wait(|line| line.contains("Waiting for changes") || line.ends_with("Started"));
        loop {
            let (program, state) = self.state();
            if program != self.program {
                self.program = program;
                return state;
            }
        }
    }

    fn state(&mut self) -> (String, String) {
        let line = self.wait(|line| line.contains("STATE "));
        let (program, state) = line.split_once("STATE ").unwrap().1.split_once(' ').unwrap();
        (program.to_owned(), state.to_owned())
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.seen[self.seen.len().saturating_sub(40)..].join("\n"));
        }
        fs::remove_file(self.workspace.path("App/running")).ok();
        // `dotnet` starts the watcher as a process of its own, which would stay behind.
        let id = self.watcher.id();
        let mut kill_tree = Command::new(if cfg!(windows) { "taskkill" } else { "kill" });
        if cfg!(windows) {
            kill_tree.args(["/F", "/T", "/PID", &id.to_string()]);
        } else {
            kill_tree.args(["-KILL", "--", &format!("-{id}")]);
        }
        kill_tree.output().ok();
        self.watcher.kill().and_then(|()| self.watcher.wait()).ok();
    }
}
