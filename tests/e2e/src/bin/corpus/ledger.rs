//! Verdicts from earlier runs. Weft is deterministic, so only an output that has changed needs a new one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;

use camino::Utf8Path;
use weft_e2e::corpus::Judges;
use weft_e2e::{Case, Verdict};

pub struct Ledger {
    known: HashMap<String, Verdict>,
    file: File,
    judges: Judges,
}

impl Ledger {
    pub fn open(path: &Utf8Path) -> Self {
        let text = fs::read_to_string(path).unwrap_or_default();
        // An interrupted run may have left half a line.
        let known = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let file = File::options().create(true).append(true).open(path);
        Self { known, file: file.expect("the ledger is writable"), judges: Judges::default() }
    }

    pub fn verdict(&self, case: &Case) -> Verdict {
        let fingerprint = Judges::fingerprint(case);
        if let Some(verdict) = self.known.get(&fingerprint) {
            return verdict.clone();
        }
        let verdict = self.judges.decide(case);
        if verdict.faults.is_empty() {
            let entry = serde_json::json!([fingerprint, verdict]);
            (&self.file)
                .write_all(format!("\n{entry}").as_bytes())
                .expect("the ledger is writable");
        }
        verdict
    }
}
