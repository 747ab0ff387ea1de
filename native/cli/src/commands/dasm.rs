use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::{Content, DisassembleRequest};

use crate::output::Output;

/// Show an assembly as IL text
#[derive(Args)]
pub struct Dasm {
    #[arg(value_name = "ASSEMBLY")]
    input: Utf8PathBuf,
    /// Write the text to this file, and the resources beside it
    #[arg(short, long, value_name = "FILE.il")]
    output: Option<Utf8PathBuf>,
    /// Show only the methods that match, such as 'Shop.Cart.*', in the form of a patch; repeatable
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
}

impl Dasm {
    pub fn run(self, reporting: &Output) -> ExitCode {
        let Self { input, output, only, references } = self;
        let report =
            weft_engine::disassemble(&DisassembleRequest { input, output, only, references });
        match report.content.as_deref() {
            Some(Content::Text(text)) => reporting.report_with(&report, text.trim_end()),
            _ => reporting.report(&report),
        }
    }
}
