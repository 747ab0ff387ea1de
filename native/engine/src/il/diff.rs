//! `weft diff`.

use camino::{Utf8Path, Utf8PathBuf};
use weft_syntax::{Change, Declarations};

use crate::diagnostics::{self, Entry, Result};
use crate::files::Base;
use crate::references::Search;
use crate::{Content, Difference, Report, Status, input};

pub fn diff(before: &Utf8Path, after: &Utf8Path, references: &[Utf8PathBuf]) -> Report {
    Report::of("nothing was compared".to_owned(), |report| {
        let search = Search::new(references, false, &Base::default());
        report.extend(search.missing());
        // Without symbols: a PDB on one side only would make every local differ.
        let modules = [input::read_module(before)?, input::read_module(after)?];
        // One set of references, or an enum that only one side finds would make its attributes differ.
        let references = search.library_for(&modules[1], after);
        let mut list = |module, path| -> Result<Declarations> {
            let (declarations, warnings) = Declarations::of(module, &references)
                .map_err(|cause| diagnostics::of_image(path, &cause))?;
            report.extend(warnings.into_iter().map(|it| Entry::about(path, it)));
            Ok(declarations)
        };
        let differences = list(&modules[0], before)?.diff(&list(&modules[1], after)?);

        let word = |change| match change {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
        };
        let total = |change| {
            format!(
                "{} {}",
                differences.iter().filter(|it| it.change == change).count(),
                word(change)
            )
        };
        let mut summary = "no differences".to_owned();
        if !differences.is_empty() {
            summary = [Change::Changed, Change::Added, Change::Removed].map(total).join(", ");
            report.status = report.status.max(Status::Failed);
        }
        let differences = differences.into_iter().map(|it| Difference {
            change: word(it.change),
            member: it.title,
            lines: it.lines,
        });
        report.content = Some(Box::new(Content::Differences(differences.collect())));
        Ok(summary)
    })
}
