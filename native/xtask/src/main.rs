//! Sets up tools, then tests, packs and demonstrates Weft.

mod bench;
mod check;
mod dotnet;
mod emulate;
mod install;
mod native;
mod notices;
mod pack;
mod paths;
mod platform;
mod process;
mod sdk;
mod tally;
mod wine;

use anyhow::{Context, Result};
use clap::Parser;
use dotnet::Dotnet;
use native::CrossTools;
use pack::{Feed, Package};
use process::{Run, step};
use std::env;
use std::process::ExitCode;
use tally::Tally;

/// Each command first installs the tools that it needs, under target/tools or $WEFT_TOOLS.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build samples/Tracing from the packages and run it
    Demo,
    /// Lint and test everything
    Test,
    /// Run only the formatters' checks and the linters
    Lint,
    /// Write the NuGet packages to target/nuget
    Pack {
        /// Cross-build the native code for all eight platforms (needs Linux)
        #[arg(long, conflicts_with = "debug")]
        all_platforms: bool,
        /// Pack the dev profile's native code, which builds faster
        #[arg(long)]
        debug: bool,
        /// Also write the next patch version to target/nuget-next, as some tests need
        #[arg(long)]
        next: bool,
    },
    /// Measure Weft beside Mono.Cecil and the floor (needs Debian or Ubuntu)
    Bench { parts: Vec<bench::Part> },
    /// Pack for all platforms, run that under Wine, qemu and musl, and compare the output
    Emulate,
    /// Run a command in the environment that the tests get
    Run {
        program: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(fail)
}

fn fail(error: anyhow::Error) -> ExitCode {
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn perform(task: Task) -> Result<ExitCode> {
    match task {
        Task::Demo => demo()?,
        Task::Test => return Ok(test()),
        Task::Lint => check::lint(&Dotnet::set_up()?)?,
        Task::Pack { all_platforms, debug, next } => pack(all_platforms, debug, next)?,
        Task::Bench { parts } => bench::run(&parts)?,
        Task::Emulate => step("cargo xtask emulate", emulate::everything)?,
        Task::Run { program, arguments } => return run(&program, &arguments),
    }
    Ok(ExitCode::SUCCESS)
}

/// Whatever happens, the count is the last line.
fn test() -> ExitCode {
    let mut tally = Tally::default();
    let outcome = step("cargo xtask test", || check::everything(&mut tally));
    let code =
        outcome.inspect_err(|_| tally.note_failure()).map_or_else(fail, |()| ExitCode::SUCCESS);
    println!("{tally}");
    code
}

fn demo() -> Result<()> {
    let dotnet = Dotnet::set_up()?;
    Feed::current().pack(&dotnet, Package::FOR_BUILDS, &[native::debug(false)?])?;
    let run = ["run", "--project", "samples/Tracing", "-p:WeftTrace=console"];
    step(&format!("dotnet {}", run.join(" ")), || dotnet.dotnet()?.args(run).run())
}

fn pack(all_platforms: bool, debug: bool, next: bool) -> Result<()> {
    let dotnet = Dotnet::set_up()?;
    let natives = if all_platforms {
        CrossTools::set_up()?.build_all()?
    } else if debug {
        vec![native::debug(false)?]
    } else {
        vec![native::release()?]
    };
    Feed::current().pack(&dotnet, Package::ALL, &natives)?;
    if next {
        Feed::next().pack(&dotnet, Package::FOR_BUILDS, &natives)?;
    }
    Ok(())
}

fn run(program: &str, arguments: &[String]) -> Result<ExitCode> {
    let dotnet = Dotnet::set_up_for_tests()?;
    let status = dotnet.command(program)?.args(arguments).current_dir(env::current_dir()?).status();
    let code = status.with_context(|| format!("cannot start `{program}`"))?.code();
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
