use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::Report;

/// Complete or renew an assembly's strong-name signature, and change nothing else
#[derive(Args)]
pub struct Sign {
    /// A delay-signed, public-signed or signed assembly
    #[arg(value_name = "ASSEMBLY")]
    file: Utf8PathBuf,
    /// The key pair
    #[arg(long, value_name = "FILE.snk")]
    key: Utf8PathBuf,
}

impl Sign {
    pub fn run(self) -> Report {
        weft_engine::sign(&self.file, &self.key)
    }
}
