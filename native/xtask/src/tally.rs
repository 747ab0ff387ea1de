//! Counts tests. Cargo reports one that returned early for a missing tool as passed, which here it is not.

use crate::paths;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, fs, thread};

/// Names the file to which each skipped test adds a line.
const SKIPPED_LIST: &str = "WEFT_SKIPPED_TESTS";

#[derive(Debug, Default)]
pub struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    /// Runs a `cargo test`, passes its output on, and counts.
    pub fn run(&mut self, cargo_test: &mut Command) -> Result<()> {
        let list = paths::cargo_target()?.join("skipped-tests.txt");
        fs::write(&list, "").with_context(|| format!("cannot write {list}"))?;
        let mut cargo = cargo_test.env(SKIPPED_LIST, &list).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(cargo.stdout.take().context("cargo's output is not piped")?);
        // A build server that a test has started can keep the pipe open long after cargo has ended.
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut has_ended = false;
        loop {
            match lines.recv_timeout(Duration::from_secs(1)) {
                Ok(line) => {
                    let line = String::from_utf8_lossy(&line);
                    println!("{line}");
                    self.add_result(&line);
                }
                Err(RecvTimeoutError::Timeout) if !has_ended => {
                    has_ended = cargo.try_wait()?.is_some();
                }
                Err(_) => break,
            }
        }
        let status = cargo.wait()?;
        self.take_out_skipped(&fs::read_to_string(&list)?);
        ensure!(status.success(), "`cargo test` failed ({status})");
        Ok(())
    }

    /// A lint, a build or a test program that crashed has no result of its own, and must not read as "0 failed".
    pub fn note_failure(&mut self) {
        self.failed = self.failed.max(1);
    }

    /// Such as `test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out`.
    fn add_result(&mut self, line: &str) {
        let Some(result) = line.strip_prefix("test result: ") else { return };
        let count = |noun: &str| {
            let (before, _) = result.split_once(noun)?;
            before.split_whitespace().last()?.parse::<usize>().ok()
        };
        self.passed += count("passed").unwrap_or_default();
        self.failed += count("failed;").unwrap_or_default();
        self.skipped += count("ignored").unwrap_or_default();
    }

    fn take_out_skipped(&mut self, list: &str) {
        let skipped = list.lines().collect::<BTreeSet<_>>().len();
        self.passed = self.passed.saturating_sub(skipped);
        self.skipped += skipped;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    #[test]
    fn a_test_without_its_tool_is_skipped_and_not_passed() {
        let mut tally = Tally::default();
        for line in [
            "test counts_7 passed ... ok",
            "test result: ok. 12 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out; finished in 3s",
            "test result: FAILED. 3 passed; 2 failed; 0 ignored; 0 measured; 0 filtered out; finished in 1s",
        ] {
            tally.add_result(line);
        }
        tally.take_out_skipped("cli first\nsigning first\ncli first\n");
        tally.note_failure();
        assert_eq!(tally.to_string(), "13 passed, 2 failed, 3 skipped");
    }

    #[cfg(unix)]
    #[test]
    fn a_run_that_fails_is_counted_too() {
        let script = "echo 'test result: FAILED. 5 passed; 1 failed; 0 ignored'; \
                      echo test >> \"$WEFT_SKIPPED_TESTS\"; exit 101";
        let mut tally = Tally::default();
        assert!(tally.run(std::process::Command::new("sh").args(["-c", script])).is_err());
        assert_eq!(tally.to_string(), "4 passed, 1 failed, 1 skipped");
    }

    #[test]
    fn a_failure_outside_the_tests_is_counted() {
        let mut tally = Tally::default();
        tally.note_failure();
        assert_eq!(tally.to_string(), "0 passed, 1 failed, 0 skipped");
    }
}
