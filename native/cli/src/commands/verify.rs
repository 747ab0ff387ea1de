use camino::Utf8PathBuf;
use clap::Args;
use indicatif::ProgressBar;
use weft_engine::{FORMAT_VERSION, Report, VerifyRequest};

/// Check assemblies' IL, metadata, symbols and strong names
#[derive(Args)]
pub struct Verify {
    /// Assemblies, or folders to search for them
    #[arg(value_name = "FILE|FOLDER", required = true)]
    inputs: Vec<Utf8PathBuf>,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
    /// Also report code that is legal but unverifiable
    #[arg(long)]
    strict: bool,
}

impl Verify {
    pub fn run(self) -> Report {
        let Self { inputs, references, strict } = self;
        let request = VerifyRequest {
            version: FORMAT_VERSION,
            inputs,
            references,
            strict,
            ..VerifyRequest::default()
        };
        // It draws only on a terminal.
        let bar = ProgressBar::no_length();
        let report = weft_engine::verify(&request, &|done, total| {
            if total > 1 {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }
        });
        bar.finish_and_clear();
        report
    }
}
