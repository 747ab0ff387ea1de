use std::io::{self, Read};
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
        let mut log = Vec::new();
        if let Err(cause) = io::stdin().read_to_end(&mut log) {
            anstream::eprintln!("weft: cannot read standard input: {cause}.");
            return ExitCode::FAILURE;
        }
        let report = weft_engine::deobfuscate(&self.map, &log);
        output.report_with(&report, report.summary.strip_suffix('\n').unwrap_or(&report.summary))
    }
}
