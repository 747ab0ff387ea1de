use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::{FORMAT_VERSION, MergeRequest, Report, Request};

use super::enhance::Signing;

/// Put an assembly and its libraries into one file
#[derive(Args)]
pub struct Merge {
    /// The program, or the library whose public API the result has
    #[arg(value_name = "ASSEMBLY")]
    input: Utf8PathBuf,
    /// The libraries to put into it
    #[arg(value_name = "LIBRARY", required = true)]
    libraries: Vec<Utf8PathBuf>,
    /// Write here; the assembly takes the file's name, and the PDB and the satellites go beside it
    #[arg(short, long, value_name = "FILE")]
    output: Utf8PathBuf,
    /// Leave the libraries' public types public
    #[arg(long)]
    keep_public: bool,
    /// Merge this library although code names it or looks at its assembly; repeatable
    #[arg(long, value_name = "NAME")]
    anyway: Vec<String>,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
    /// What to verify before writing: changed (default), all or off
    #[arg(long, value_name = "MODE")]
    verify: Option<String>,
    #[command(flatten)]
    signing: Signing,
}

impl Merge {
    pub fn run(self) -> Report {
        let Self { input, libraries, keep_public, anyway, references, verify, .. } = self;
        weft_engine::enhance(&Request {
            version: FORMAT_VERSION,
            input,
            output: Some(self.output),
            merge: MergeRequest {
                assemblies: libraries,
                keep_public,
                anyway,
                rename: true,
                ..MergeRequest::default()
            },
            references,
            verify,
            signing: self.signing.into(),
            ..Request::default()
        })
    }
}
