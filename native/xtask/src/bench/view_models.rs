//! What Weft adds to a warm build of many view models, beside the compiler's time.

use super::{Bench, measure};
use crate::pack::Feed;
use crate::paths;
use crate::process::Run;
use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use std::fmt::Write;
use std::fs;

const CLASSES: usize = 500;
/// The compiler's server takes several builds to reach its speed.
const WARM_UPS: usize = 5;
const RUNS: usize = 7;
const GENERATOR_RUNS: usize = 3;

/// The three ways to get the event, which the classes take in turns.
const HEADS: [&str; 3] = [
    "public class CustomerViewModel : ViewModelBase",
    "public partial class CustomerViewModel : System.ComponentModel.INotifyPropertyChanged",
    "[PropertyChanged.AddINotifyPropertyChangedInterface]\npublic class CustomerViewModel",
];

struct Setup {
    name: &'static str,
    /// MSBuild's process serves one build after another, so Weft's task is loaded and compiled already.
    keeps_msbuild: bool,
    runs_analyzers: bool,
}

const SETUPS: [Setup; 3] = [
    Setup { name: "`dotnet build`", keeps_msbuild: false, runs_analyzers: true },
    Setup { name: "The same, without analyzers", keeps_msbuild: false, runs_analyzers: false },
    Setup { name: "That, in MSBuild's server", keeps_msbuild: true, runs_analyzers: false },
];

pub fn compare(bench: &Bench) -> Result<String> {
    let project = bench.folder.join("view-models");
    write_project(&project)?;
    let mut restore = bench.dotnet.dotnet()?;
    restore.arg("restore").arg(&project).arg("--source").arg(Feed::current().folder).read()?;

    let mut table = "| Build | Compiler | Weft's targets | Weft's generator | Weft's share |\n\
                     |---|--:|--:|--:|--:|\n"
        .to_owned();
    for setup in &SETUPS {
        let build = |flags: &[&str]| build(bench, &project, setup, flags);
        let logs = (0..WARM_UPS + RUNS)
            .map(|_| build(&["-consoleLoggerParameters:PerformanceSummary"]))
            .collect::<Result<Vec<_>>>()?;
        let median = |read: fn(&str) -> Result<f64>| {
            let mut logs = logs.iter().skip(WARM_UPS);
            measure::median(RUNS, || read(logs.next().context("a log is missing")?))
        };
        let targets = median(measure::in_weft)?;
        // In builds of its own, because the report slows the compiler.
        let generator = measure::median(GENERATOR_RUNS, || {
            in_generator(&build(&["-verbosity:detailed", "-property:ReportAnalyzer=true"])?)
        })?;
        let compiler =
            median(|log| measure::in_summary(log, "Task", |name| name == "Csc"))? - generator;
        let (name, share) = (setup.name, 100.0 * (targets + generator) / compiler);
        writeln!(
            table,
            "| {name} | {compiler:.0} ms | {targets:.0} ms | {generator:.0} ms | {share:.1}% |"
        )?;
    }
    Ok(table)
}

/// Saves a file again, builds, and returns the log.
fn build(bench: &Bench, project: &Utf8Path, setup: &Setup, flags: &[&str]) -> Result<String> {
    let saved = project.join("Shared.cs");
    fs::write(&saved, fs::read(&saved)?)?;
    let mut build = bench.dotnet.dotnet()?;
    build.env("DOTNET_CLI_USE_MSBUILD_SERVER", if setup.keeps_msbuild { "1" } else { "0" });
    build.arg("build").arg(project).args(["--no-restore", "-terminalLogger:off"]).args(flags);
    let log = build.arg(format!("-property:RunAnalyzers={}", setup.runs_analyzers)).read()?;
    ensure!(log.contains("Weft: "), "the build enhanced nothing\n{log}");
    Ok(log)
}

fn write_project(project: &Utf8Path) -> Result<()> {
    let source = paths::root().join("tests/benchmarks/ViewModels");
    for file in ["ViewModels.csproj", "Shared.cs"] {
        paths::copy(&source.join(file), &project.join(file))?;
    }
    let model = fs::read_to_string(source.join("CustomerViewModel.cs"))?;
    ensure!(model.contains(HEADS[0]), "the view model does not start with {}", HEADS[0]);
    for (index, head) in HEADS.iter().cycle().take(CLASSES).enumerate() {
        let name = format!("Customer{index}");
        let text = model.replace(HEADS[0], head).replace("Customer", &name);
        fs::write(project.join(format!("{name}ViewModel.cs")), text)?;
    }
    Ok(())
}

/// Reads the line such as `0.012  40  Weft.PropertyChanged.Generator, Version=…` in the compiler's report.
fn in_generator(log: &str) -> Result<f64> {
    let seconds =
        log.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [seconds, _, "Weft.PropertyChanged.Generator,", ..] => {
                seconds.trim_start_matches('<').replace(',', ".").parse::<f64>().ok()
            }
            _ => None,
        });
    Ok(1000.0 * seconds.context("the compiler reports no time for Weft's generator")?)
}
