//! What `weft verify` finds before and after a change. A few real assemblies have true errors.

use camino::Utf8Path;
use serde::Deserialize;

use crate::{Case, Change, Run, weft};

#[derive(Deserialize)]
struct Report {
    diagnostics: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
struct Entry {
    code: String,
    severity: String,
    message: String,
    member: Option<String>,
}

/// How many errors in metadata and code there are before and after. Fails with the first that the input does not
/// have in that member.
pub fn count_old_errors(case: &Case) -> Result<[usize; 2], String> {
    let home = case.before.parent().expect("a file has a folder");
    let (mut before, after) = (errors(&case.before, home)?, errors(&case.after, home)?);
    for library in case.libraries.iter().filter(|_| !after.is_empty()) {
        before.extend(errors(library, home)?);
    }
    let counts = [before.len(), after.len()];
    for new in after {
        let is_same = |old: &Entry| {
            let may_be_renamed = matches!(case.change, Change::Rename | Change::Merge);
            old.code == new.code && (old.member == new.member || may_be_renamed)
        };
        let old = before.iter().position(is_same);
        before.swap_remove(old.ok_or_else(|| format!("{} is new: {}", new.code, new.message))?);
    }
    Ok(counts)
}

fn errors(file: &Utf8Path, references: &Utf8Path) -> Result<Vec<Entry>, String> {
    let ran = weft().args(["verify", "--json", file.as_str(), "-r", references.as_str()]).run();
    let report: Report = serde_json::from_str(&ran.stdout).map_err(|_| ran.to_string())?;
    let mut errors = report.diagnostics;
    errors.retain(|it| it.severity == "error" && !it.code.starts_with("WEFT1"));
    if errors.iter().any(|it| !it.code.starts_with("WEFT2")) {
        return Err(ran.to_string());
    }
    Ok(errors)
}
