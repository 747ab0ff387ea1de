//! Running other programs, and timing steps.

use crate::paths;
use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use std::ffi::OsStr;
use std::process::Command;
use std::time::Instant;
use std::{env, iter};

/// A command that starts in the root of the checkout.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(paths::root());
    command
}

/// The cargo that started xtask.
pub fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

pub fn find_on_path(program: &str) -> Option<Utf8PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| Utf8PathBuf::try_from(folder).ok())
        .map(|folder| folder.join(executable(program)))
        .find(|file| file.is_file())
}

pub fn executable(program: &str) -> String {
    format!("{program}{}", env::consts::EXE_SUFFIX)
}

pub trait Run {
    /// Runs the command, and fails unless it succeeds.
    fn run(&mut self) -> Result<()>;

    /// Like `run`, but returns the standard output, and shows what was printed only on failure.
    fn read(&mut self) -> Result<String>;

    /// Puts a folder first on the command's `PATH`.
    fn search_first(&mut self, folder: impl AsRef<OsStr>) -> Result<&mut Self>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start `{}`", display(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", display(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start `{}`", display(self)))?;
        let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let status = output.status;
        ensure!(status.success(), "`{}` failed ({status})\n{text}{errors}", display(self));
        Ok(text.into_owned())
    }

    fn search_first(&mut self, folder: impl AsRef<OsStr>) -> Result<&mut Self> {
        let own = self.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, value)| value);
        let rest = own.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).unwrap_or_default();
        let folders = iter::once(folder.as_ref().into()).chain(env::split_paths(&rest));
        Ok(self.env("PATH", env::join_paths(folders)?))
    }
}

fn display(command: &Command) -> String {
    let words = iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

/// Announces a step, does it, and says how long it took.
pub fn step<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    eprintln!("==> {name}");
    let start = Instant::now();
    let result = work();
    let outcome = if result.is_ok() { "done in" } else { "FAILED after" };
    eprintln!("<== {name}: {outcome} {:.1} s", start.elapsed().as_secs_f32());
    result
}
