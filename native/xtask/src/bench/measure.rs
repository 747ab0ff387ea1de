//! The time and memory of a whole process, and the time of a build's steps.

use crate::process::{Run, command};
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
}

pub fn cost(program: &mut Command, runs: usize) -> Result<Cost> {
    let milliseconds = median(runs, || time(|| program.read()))?;
    Ok(Cost { milliseconds, megabytes: peak_megabytes(program)? })
}

pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

pub fn median(runs: usize, measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    std::iter::repeat_with(measure).take(runs).collect::<Result<_>>().map(middle)
}

pub fn middle(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The milliseconds that a build's log gives for Weft's targets.
pub fn in_weft(log: &str) -> Result<f64> {
    in_summary(log, "Target", |name| name.contains("Weft"))
}

/// Adds up lines such as `12 ms  WeftEnhance  1 calls` in MSBuild's summary of each `Target` or `Task`.
pub fn in_summary(log: &str, kind: &str, counts: fn(&str) -> bool) -> Result<f64> {
    let heading = format!("{kind} Performance Summary");
    let lines = log.lines().skip_while(|line| !line.starts_with(&heading));
    let mut times = Vec::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        if let [time, "ms", name, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && counts(name)
        {
            times.push(time.parse::<f64>()?);
        }
    }
    ensure!(!times.is_empty(), "the {heading} lacks what is measured\n{log}");
    Ok(times.iter().sum())
}

/// The least of the figures that a program printed, one to a line.
pub fn least_printed(printed: &str) -> Result<f64> {
    printed.lines().try_fold(f64::INFINITY, |best, line| Ok(best.min(line.parse()?)))
}

/// The peak of the resident set, as GNU time reports it.
pub fn peak_megabytes(program: &Command) -> Result<f64> {
    let mut time = command("/usr/bin/time");
    time.arg("--format=%M").arg(program.get_program()).args(program.get_args());
    let output =
        time.envs(program.get_envs().filter_map(|(name, it)| Some((name, it?)))).output()?;
    let printed = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{time:?} failed\n{printed}");
    let kilobytes: f64 = printed.lines().last().context("time printed nothing")?.parse()?;
    Ok(kilobytes / 1024.0)
}
