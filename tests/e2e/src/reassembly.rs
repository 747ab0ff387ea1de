//! `weft dasm` and then `weft asm`.

use camino::{Utf8Path, Utf8PathBuf};

use crate::corpus::judge_remade;
use crate::{Assembly, Case, Change, Ran, Run, Scratch, Verdict, weft};

impl Assembly {
    /// A copy of the folder in which the assembly and its PDB were made from their disassembly.
    #[track_caller]
    pub fn reassembled(&self) -> Self {
        let (copy, texts) = (self.copy(), Scratch::new());
        let text = texts.join("Text.il");
        weft().arg("dasm").arg(self.path()).arg("-o").arg(&text).run().success();
        weft().arg("asm").arg(text).arg("-o").arg(copy.path()).run().success();
        copy
    }
}

/// The verdict on each file's round trip. A failure of Weft's is a fault, and so is an error of `weft verify` that
/// the file did not have.
pub fn round_trips(files: &[Utf8PathBuf], each: impl Fn(&Utf8Path, &Verdict) + Sync) -> Verdict {
    judge_remade(files, round_trip, each)
}

fn round_trip(file: &Utf8Path, output: &Utf8Path) -> Result<Case, String> {
    let texts = Scratch::new();
    let text = texts.join("Text.il");
    let succeeded = |ran: Ran| if ran.code == Some(0) { Ok(()) } else { Err(ran.to_string()) };
    succeeded(weft().arg("dasm").arg(file).arg("-o").arg(&text).run())?;
    succeeded(weft().arg("asm").arg(&text).arg("-o").arg(output).arg("--no-verify").run())?;
    Ok(Case { probe: None, ..Case::new(file, output, Change::Reassembly) })
}
