//! Running a program to its end.

use std::{fmt, process::Command};

use similar::TextDiff;

/// What a finished program printed, with `\n` line ends on every system.
#[derive(Debug, Clone)]
pub struct Ran {
    command: String,
    /// `None` when a signal ended the program.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts that the exit status is 0.
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit status {code} from {self}");
        self
    }

    /// Asserts that either stream contains the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(!text.is_empty(), "every output contains the empty text");
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?} from {self}"
        );
        self
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}\nexit status: {:?}", self.command, self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            // A traced program can print millions of lines, and the cause of a failure is at the end.
            writeln!(
                f,
                "--- {name}\n{}",
                &text[text.floor_char_boundary(text.len().saturating_sub(12_000))..]
            )?;
        }
        Ok(())
    }
}

/// Adds [`run`](Run::run) to [`Command`].
pub trait Run {
    /// Runs the program and captures both of its streams.
    fn run(&mut self) -> Ran;
}

impl Run for Command {
    #[track_caller]
    fn run(&mut self) -> Ran {
        let command = format!("{self:?}");
        let output =
            self.output().unwrap_or_else(|error| panic!("cannot start {command}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        Ran {
            command,
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Asserts that two texts are equal, and shows a diff where they are not.
#[track_caller]
pub fn assert_same_lines(expected: &str, actual: &str) {
    let diff = TextDiff::from_lines(expected, actual);
    assert!(expected == actual, "\n{}", diff.unified_diff().header("expected", "actual"));
}
