//! Real assemblies that we did not write: those of the .NET SDK and of Mono.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::{
    Case, Change, Run, Scratch, Tool, Verdict, files_under, judge_all, newest_version_in, read,
    sdk_folder, weft,
};

/// Every managed assembly of the .NET 10 SDK and of Mono, copies included.
pub fn all() -> Vec<Utf8PathBuf> {
    let files = [Tool::Dotnet, Tool::Mono]
        .iter()
        .flat_map(|tool| files_under(&tool.folder()))
        .collect::<Vec<_>>();
    files
        .into_iter()
        .filter(|file| matches!(file.extension(), Some("dll" | "exe")) && is_managed(&read(file)))
        .collect()
}

/// The fixed sample in `tests/fixtures/corpus-sample.txt`.
pub fn sample() -> Vec<Utf8PathBuf> {
    let lines = include_str!("../../fixtures/corpus-sample.txt").lines();
    let entries = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let locate = |(root, path): (&str, &str)| {
        let folder = match root {
            "sdk" => sdk_folder(),
            "mono" => Tool::Mono.folder(),
            "reference" => versioned("packs/Microsoft.NETCore.App.Ref").join("ref/net10.0"),
            "runtime" => versioned("shared/Microsoft.NETCore.App"),
            "aspnet" => versioned("shared/Microsoft.AspNetCore.App"),
            other => panic!("the sample names an unknown root, {other}"),
        };
        folder
            .join(path)
            .canonicalize_utf8()
            .unwrap_or_else(|error| panic!("no {path} in {folder}: {error}"))
    };
    entries
        .map(|line| locate(line.split_once(' ').expect("an entry is a root and a path")))
        .collect()
}

fn versioned(folder: &str) -> Utf8PathBuf {
    newest_version_in(&Tool::Dotnet.folder().join(folder), 10)
        .unwrap_or_else(|| panic!("the SDK has no {folder}"))
}

/// Whether a PE file has a CLI header. Weft is not asked, since it is what the corpus tests.
fn is_managed(file: &[u8]) -> bool {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let cli_header = || {
        let optional_header = word(0x3C)? + 24;
        let directories =
            optional_header + if word(optional_header)? & 0xFFFF == 0x20B { 112 } else { 96 };
        word(directories + 14 * 8)
    };
    file.starts_with(b"MZ") && cli_header().is_some_and(|address| address != 0)
}

/// The first of each set of files with the same contents.
pub fn distinct(files: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
    let by_content: BTreeMap<_, _> =
        files.iter().rev().map(|file| (Sha256::digest(read(file)), file)).collect();
    let mut firsts: Vec<_> = by_content.into_values().cloned().collect();
    firsts.sort();
    firsts
}

/// One pass over some assemblies: enhance each into a temporary folder, then judge it.
#[derive(Debug, Clone, Copy)]
pub struct Pass<'a> {
    /// For `weft enhance`, besides `--public-sign`.
    pub flags: &'a [&'a str],
    pub change: Change,
    pub jit: bool,
}

#[derive(Debug)]
pub enum Outcome {
    Judged(Verdict),
    /// Weft exited with status 1 and wrote nothing. This is what it said.
    Refused(String),
    /// Weft ended in any other way.
    Crashed(String),
}

impl Pass<'_> {
    /// The outcome for each file, in their order.
    pub fn run(self, files: &[Utf8PathBuf]) -> Vec<Outcome> {
        // Large enough to spread the judge's start-up, small enough to keep the temporary folder small.
        let batch = files.len().div_ceil(rayon::current_num_threads()).clamp(1, 250);
        files.par_chunks(batch).flat_map_iter(|files| self.run_batch(files)).collect()
    }

    fn run_batch(self, files: &[Utf8PathBuf]) -> Vec<Outcome> {
        let scratch = Scratch::new();
        let enhanced: Vec<_> = files
            .iter()
            .enumerate()
            .map(|(index, file)| self.enhance(file, &scratch.join(index.to_string())))
            .collect();
        let mut verdicts =
            judge_all(&enhanced.iter().flatten().cloned().collect::<Vec<_>>()).into_iter();
        let mut next_verdict =
            || Outcome::Judged(verdicts.next().expect("each case has a verdict"));
        enhanced.into_iter().map(|result| result.err().unwrap_or_else(&mut next_verdict)).collect()
    }

    fn enhance(self, file: &Utf8Path, folder: &Utf8Path) -> Result<Case, Outcome> {
        std::fs::create_dir_all(folder).expect("the temporary folder is writable");
        let output = folder.join(file.file_name().expect("a file has a name"));
        let ran = weft()
            .arg("enhance")
            .arg(file)
            .arg("-o")
            .arg(&output)
            .arg("--public-sign")
            .args(self.flags)
            .run();
        match ran.code {
            Some(0) => Ok(Case {
                probe: self.jit.then(|| probe(file)),
                ..Case::new(file, &output, self.change)
            }),
            Some(1) if files_under(folder).is_empty() => {
                Err(Outcome::Refused(ran.stdout + &ran.stderr))
            }
            _ => Err(Outcome::Crashed(ran.to_string())),
        }
    }
}

/// The folders that may hold what a file of the corpus refers to, nearest first.
fn probe(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let shared = if file.starts_with(Tool::Dotnet.folder()) {
        vec![
            versioned("shared/Microsoft.AspNetCore.App"),
            sdk_folder(),
            sdk_folder().join("DotnetTools/dotnet-format"),
        ]
    } else {
        vec![Tool::Mono.folder().join("4.5")]
    };
    file.ancestors().skip(1).take(2).map(Utf8Path::to_owned).chain(shared).collect()
}
