//! Merges assemblies of the corpus with the libraries that lie beside them.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde_json::json;
use weft_model::Module;

use crate::corpus::{claims_a_signature, judge_remade, probe, versioned};
use crate::{Case, Change, Verdict, read, request};

/// What the file refers to in its own folder, directly or not. The JIT takes the running framework's assemblies in any case.
pub fn libraries_of(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let framework = versioned("shared/Microsoft.NETCore.App");
    let (mut files, mut next) = (vec![file.to_owned()], 0);
    while let Some(user) = files.get(next) {
        next += 1;
        let module = Module::read(read(user).into()).ok();
        let Some(module) = module.filter(|it| !it.is_reference_assembly()) else { continue };
        for name in module.ids().map(|id| format!("{}.dll", module.referenced_name(id).name)) {
            let library = file.with_file_name(&name);
            if library.is_file() && !framework.join(name).exists() && !files.contains(&library) {
                files.push(library);
            }
        }
    }
    files.split_off(1)
}

/// So many of the files, evenly spread, that have libraries, and with them at most `largest` bytes.
pub fn with_libraries(files: &[Utf8PathBuf], count: usize, largest: u64) -> Vec<Utf8PathBuf> {
    let size = |file: &Utf8PathBuf| file.metadata().map_or(0, |it| it.len());
    let fits = |file: &&Utf8PathBuf| {
        let libraries = if size(file) < largest { libraries_of(file) } else { Vec::new() };
        !libraries.is_empty() && libraries.iter().map(size).sum::<u64>() + size(file) <= largest
    };
    let files: Vec<_> = files.par_iter().filter(fits).collect();
    let count = count.min(files.len());
    (0..count).map(|index| files[index * files.len() / count].clone()).collect()
}

/// The verdict on each merge: verified in full, and compiled by the JIT. `each` also gets the number of merged libraries.
pub fn judge_merges(
    files: &[Utf8PathBuf],
    each: impl Fn(&Utf8Path, usize, &Verdict) + Sync,
) -> Verdict {
    let counts = std::sync::Mutex::new(std::collections::BTreeMap::new());
    let counts = || counts.lock().expect("no thread panics with the lock");
    let remake = |file: &Utf8Path, output: &Utf8Path| {
        let mut libraries = libraries_of(file);
        let fields = json!({
            "output": output,
            "merge": { "candidates": libraries, "anyway": ["*"], "list": output.with_extension("list") },
            "signing": { "publicSign": claims_a_signature(&read(file)) },
        });
        let ran = request(file, fields);
        if ran.code != Some(0) {
            return Err(format!("{file}: {ran}"));
        }
        let merged = weft_merge::merged_into(
            &Module::read(read(output).into()).map_err(|it| it.to_string())?,
        );
        libraries.retain(|it| {
            merged.iter().any(|name| it.file_stem().is_some_and(|it| it.eq_ignore_ascii_case(name)))
        });
        counts().insert(file.to_owned(), libraries.len());
        Ok(Case { probe: Some(probe(file)), libraries, ..Case::new(file, output, Change::Merge) })
    };
    judge_remade(files, remake, |file, verdict| {
        let count = counts().get(file).copied().unwrap_or(0);
        each(file, count, verdict);
    })
}
