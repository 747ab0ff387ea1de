use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::{AssembleRequest, Report};

/// Turn IL text into an assembly and a portable PDB
#[derive(Args)]
pub struct Asm {
    #[arg(value_name = "FILE.il")]
    input: Utf8PathBuf,
    /// The assembly to write; the PDB goes beside it
    #[arg(short, long, value_name = "FILE")]
    output: Utf8PathBuf,
    /// Sign with this key
    #[arg(long, value_name = "FILE.snk")]
    key: Option<Utf8PathBuf>,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
    /// Write the assembly even if its IL is invalid
    #[arg(long)]
    no_verify: bool,
}

impl Asm {
    pub fn run(self) -> Report {
        let Self { input, output, key: key_file, references, no_verify } = self;
        weft_engine::assemble(&AssembleRequest {
            input,
            output,
            key_file,
            references,
            verify: !no_verify,
        })
    }
}
