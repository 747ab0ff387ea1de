//! Verifying files on request, and Weft's own output before it is written.

mod rewrite;

use std::sync::atomic::{AtomicUsize, Ordering};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use weft_verify::{Options, UNSAFE_CODE};

pub(crate) use rewrite::{Rewrite, findings_of_input};

use crate::diagnostics::{self, Entry, Level, Result, count, detail, error};
use crate::files::{self, Base};
use crate::input::{self, Symbols};
use crate::references::Search;
use crate::signing::Identity;
use crate::{Report, Status, VerifyRequest, codes, worker};

/// Files that are verified at once. It bounds memory, and how deep idle threads can nest stolen work.
const BATCH: usize = 16;

struct Candidate {
    path: Utf8PathBuf,
    /// The position in the request of the folder that it was found in, unless it was named itself.
    folder: Option<usize>,
}

struct Verified {
    entries: Vec<Entry>,
    methods: usize,
}

/// `progress` is told how many files of how many are done.
pub fn verify(request: &VerifyRequest, progress: &(dyn Fn(usize, usize) + Sync)) -> Report {
    Report::of("nothing was verified".to_owned(), |report| {
        if request.inputs.is_empty() {
            return Err(diagnostics::invalid_request("it needs a file or a folder in \"inputs\""));
        }
        let base = Base(request.base_directory.clone());
        let search = Search::new(&request.references, request.explicit_references_only, &base);
        report.extend(search.missing());
        let inputs: Vec<_> = request.inputs.iter().map(|path| base.join(path)).collect();
        let mut is_empty_folder: Vec<_> = inputs.iter().map(|path| path.is_dir()).collect();
        let candidates = find_candidates(&inputs, report);

        let (done, mut assemblies, mut methods) = (AtomicUsize::new(0), 0, 0);
        for batch in candidates.chunks(BATCH) {
            let size = batch.iter().flat_map(|it| it.path.metadata()).map(|it| it.len()).sum();
            let results: Vec<_> = worker::spread(size, || {
                Ok((batch.par_iter())
                    .map(|candidate| {
                        worker::contain(|| verify_file(&candidate.path, &search, request.strict))
                    })
                    .inspect(|_| {
                        progress(done.fetch_add(1, Ordering::Relaxed) + 1, candidates.len())
                    })
                    .collect())
            })?;
            for (Candidate { path, folder }, result) in batch.iter().zip(results) {
                match result {
                    Err(error) if folder.is_some() && error.is(codes::NOT_MANAGED) => {
                        report.add(detail(path, "Skipped: this is not a .NET assembly."));
                        continue;
                    }
                    Err(error) => report.add(Entry { file: Some(path.to_string()), ..error }),
                    Ok(verified) => {
                        (assemblies, methods) = (assemblies + 1, methods + verified.methods);
                        report.extend(verified.entries);
                    }
                }
                folder.iter().for_each(|&index| is_empty_folder[index] = false);
            }
        }
        for (folder, _) in inputs.iter().zip(is_empty_folder).filter(|&(_, is_empty)| is_empty) {
            let message = "The folder holds no .NET assembly. Check the path, and build first.";
            report.add(error(codes::NO_ASSEMBLIES, folder, message));
        }
        // Only `strict` asks for these, and then they are what the caller wants to hear of.
        if report.diagnostics.iter().any(|entry| entry.is(UNSAFE_CODE)) {
            report.status = report.status.max(Status::Failed);
        }
        Ok(summary(report, assemblies, methods))
    })
}

fn find_candidates(inputs: &[Utf8PathBuf], report: &mut Report) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        if !input.is_dir() {
            candidates.push(Candidate { path: input.clone(), folder: None });
            continue;
        }
        let mut folders = vec![input.clone()];
        while let Some(folder) = folders.pop() {
            if let Err(cause) = folder.read_dir() {
                report.add(error(
                    codes::CANNOT_READ,
                    &folder,
                    format!("Cannot list the folder: {cause}."),
                ));
            }
            let (below, files): (Vec<_>, Vec<_>) =
                files::list(&folder).into_iter().partition(|path| path.is_dir());
            // A link could lead back up the tree.
            folders.extend(below.into_iter().rev().filter(|path| !path.is_symlink()));
            let files = files.into_iter().filter(|path| files::has_assembly_extension(path));
            candidates.extend(files.map(|path| Candidate { path, folder: Some(index) }));
        }
    }
    candidates
}

fn verify_file(path: &Utf8Path, search: &Search, strict: bool) -> Result<Verified> {
    let mut module = input::read_module(path)?;
    let mut entries = Vec::new();
    match Symbols::load(&mut module.image, path, None) {
        // Such symbols are sound for all we know; they just cannot be checked.
        Symbols::Unusable(error) if error.is(codes::WINDOWS_PDB) => {
            entries.push(detail(path, "The symbols are a Windows PDB, and were not checked."));
        }
        Symbols::Foreign(entry) | Symbols::Unusable(entry) => entries.push(entry),
        Symbols::Missing | Symbols::Embedded | Symbols::File { .. } => {}
    }
    entries.extend(Identity::of(&module, path).verify(&module));
    let references = search.library_for(&module, path);
    let checked = weft_verify::verify(&module, &references, Options { strict });
    for finding in checked.findings {
        let mut entry = Entry::of_finding(path, finding);
        if entry.line.is_some() {
            // A source position does not say which of a folder's assemblies is meant.
            entry.message = format!("[{}] {}", files::name_of(path), entry.message);
        }
        entries.push(entry);
    }
    entries.extend(references.notes().filter(|note| note.severity != Level::Detail));
    Ok(Verified { entries, methods: checked.work.methods })
}

fn summary(report: &Report, assemblies: usize, methods: usize) -> String {
    let of = |level| report.diagnostics.iter().filter(|entry| entry.severity == level).count();
    format!(
        "verified {} in {}: {}, {}",
        count(methods, "method", "methods"),
        count(assemblies, "assembly", "assemblies"),
        count(of(Level::Error), "error", "errors"),
        count(of(Level::Warning), "warning", "warnings"),
    )
}
