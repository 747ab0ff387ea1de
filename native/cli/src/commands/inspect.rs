use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::Description;

use crate::output::{Output, printable};

/// Show an assembly's identity, framework, signing and symbols, and what Weft has applied to it
#[derive(Args)]
pub struct Inspect {
    #[arg(value_name = "ASSEMBLY")]
    file: Utf8PathBuf,
    /// Extract the Win32 resources instead
    #[arg(long, value_name = "OUT.res")]
    win32_res: Option<Utf8PathBuf>,
}

impl Inspect {
    pub fn run(self, output: &Output) -> ExitCode {
        let report = match &self.win32_res {
            Some(target) => weft_engine::extract_win32_resources(&self.file, target),
            None => weft_engine::inspect(&self.file),
        };
        match &report.assembly {
            Some(description) => output.report_with(&report, &table(description)),
            None => output.report(&report),
        }
    }
}

fn table(description: &Description) -> String {
    let Description { identity, target_framework, signing, symbols, enhanced } = description;
    let rows = [
        ("Identity", identity.as_str()),
        ("Framework", target_framework.as_deref().unwrap_or("not declared")),
        ("Signing", signing),
        ("Symbols", symbols.as_deref().unwrap_or("none")),
        ("Enhanced", enhanced.as_deref().unwrap_or("no")),
    ];
    rows.map(|(label, value)| format!("{label:<11}{}", printable(value))).join("\n")
}
