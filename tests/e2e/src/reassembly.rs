//! `weft dasm` and then `weft asm`.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;

use crate::corpus::Judges;
use crate::{Assembly, Case, Change, Ran, Run, Scratch, Verdict, count_old_errors, weft};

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
    let judges = Judges::default();
    let examine = |file: &Utf8PathBuf| {
        let failed = |fault| Verdict { faults: vec![fault], ..Verdict::default() };
        let verdict = round_trip(file, &judges).unwrap_or_else(failed);
        each(file, &verdict);
        verdict
    };
    let mut total = Verdict::default();
    for verdict in files.par_iter().with_max_len(1).map(examine).collect::<Vec<_>>() {
        total.add(&verdict);
    }
    total
}

fn round_trip(file: &Utf8Path, judges: &Judges) -> Result<Verdict, String> {
    let (texts, folder) = (Scratch::new(), Scratch::new());
    let (text, output) =
        (texts.join("Text.il"), folder.join(file.file_name().expect("a file has a name")));
    let succeeded = |ran: Ran| if ran.code == Some(0) { Ok(()) } else { Err(ran.to_string()) };
    succeeded(weft().arg("dasm").arg(file).arg("-o").arg(&text).run())?;
    succeeded(weft().arg("asm").arg(&text).arg("-o").arg(&output).arg("--no-verify").run())?;

    let case = Case { probe: None, ..Case::new(file, &output, Change::Reassembly) };
    count_old_errors(&case)?;
    Ok(judges.decide(&case))
}
