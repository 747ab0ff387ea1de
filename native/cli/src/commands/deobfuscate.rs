use std::io;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;

use crate::output::Output;

/// Put the old names back into a stack trace or a log, read from standard input
#[derive(Args)]
pub struct Deobfuscate {
    /// The map that the obfuscated build wrote; repeatable, for several assemblies
    #[arg(long, value_name = "FILE.json", required = true)]
    map: Vec<Utf8PathBuf>,
}

impl Deobfuscate {
    pub fn run(self, output: &Output) -> ExitCode {
        match io::read_to_string(io::stdin()) {
            Ok(text) => {
                let report = weft_engine::deobfuscate(&self.map, &text);
                output.report_with(
                    &report,
                    report.summary.strip_suffix('\n').unwrap_or(&report.summary),
                )
            }
            Err(cause) => {
                anstream::eprintln!(
                    "weft: cannot read standard input: {cause}. Save the text as UTF-8."
                );
                ExitCode::FAILURE
            }
        }
    }
}
