//! The `weft` command.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod commands;
mod output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{
    asm, completions, dasm, deobfuscate, diff, enhance, inspect, merge, sign, timeline, verify,
};
use output::Output;

/// Enhances, verifies and signs .NET assemblies.
#[derive(Parser)]
#[command(
    name = "weft",
    bin_name = "weft",
    version,
    after_help = "Exit status: 0 done; 1 findings, differences or refused input; 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    Enhance(Box<enhance::Enhance>),
    Merge(merge::Merge),
    Verify(verify::Verify),
    Sign(sign::Sign),
    Inspect(inspect::Inspect),
    Dasm(dasm::Dasm),
    Asm(asm::Asm),
    Diff(diff::Diff),
    Deobfuscate(deobfuscate::Deobfuscate),
    Timeline(timeline::Timeline),
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    let Cli { command, output } =
        Cli::try_parse().unwrap_or_else(|error| enhance::with_tip(error).exit());
    match command {
        Command::Enhance(command) => output.report(&command.run()),
        Command::Merge(command) => output.report(&command.run()),
        Command::Verify(command) => output.report(&command.run()),
        Command::Sign(command) => output.report(&command.run()),
        Command::Inspect(command) => command.run(&output),
        Command::Dasm(command) => command.run(&output),
        Command::Asm(command) => output.report(&command.run()),
        Command::Diff(command) => command.run(&output),
        Command::Deobfuscate(command) => command.run(&output),
        Command::Timeline(command) => command.run(&output),
        Command::Completions(command) => command.run(),
    }
}
