//! Real assemblies that we did not write: those of the .NET SDK and of Mono.

use std::collections::BTreeMap;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::judge::Judge;
use crate::{
    Case, Change, Run, Scratch, Tool, Verdict, count_old_errors, files_under, newest_version_in,
    read, sdk_folder, weft,
};

/// Every managed assembly of the .NET 10 and .NET 8 SDKs and of Mono, copies included.
pub fn all() -> Vec<Utf8PathBuf> {
    let files = [Tool::Dotnet, Tool::Dotnet8, Tool::Mono]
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

pub(crate) fn versioned(folder: &str) -> Utf8PathBuf {
    newest_version_in(&Tool::Dotnet.folder().join(folder), 10)
        .unwrap_or_else(|| panic!("the SDK has no {folder}"))
}

/// Whether the CLI header claims a signature, which an enhancement without the key has to give up.
pub(crate) fn claims_a_signature(file: &[u8]) -> bool {
    const STRONG_NAME_SIGNED: usize = 8;
    let word = |at: usize| word_at(file, at);
    let flags = || {
        let (coff, address) = (word(0x3C)? + 4, cli_header_address(file)?);
        let sections = coff + 20 + (word(coff + 16)? & 0xFFFF);
        let mut headers = (0..word(coff + 2)? & 0xFFFF).rev().map(|index| sections + index * 40);
        let section = headers.find(|at| word(at + 12).is_some_and(|start| start <= address))?;
        word(word(section + 20)? + address - word(section + 12)? + 16)
    };
    flags().is_some_and(|flags| flags & STRONG_NAME_SIGNED != 0)
}

/// Whether a PE file has a CLI header. Weft is not asked, since it is what the corpus tests.
fn is_managed(file: &[u8]) -> bool {
    file.starts_with(b"MZ") && cli_header_address(file).is_some_and(|address| address != 0)
}

fn cli_header_address(file: &[u8]) -> Option<usize> {
    let optional_header = word_at(file, 0x3C)? + 24;
    let is_64_bit = word_at(file, optional_header)? & 0xFFFF == 0x20B;
    word_at(file, optional_header + if is_64_bit { 112 } else { 96 } + 14 * 8)
}

fn word_at(file: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize)
}

/// The first of each set of files with the same contents.
pub fn distinct(files: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
    let by_content: BTreeMap<_, _> =
        files.iter().rev().map(|file| (Sha256::digest(read(file)), file)).collect();
    let mut firsts: Vec<_> = by_content.into_values().cloned().collect();
    firsts.sort();
    firsts
}

/// So many distinct assemblies, evenly spread over the corpus.
pub fn spread(count: usize) -> Vec<Utf8PathBuf> {
    let mut files = distinct(&all());
    // Satellites would be most of the sample, and are all alike.
    files.retain(|file| !file.as_str().ends_with(".resources.dll"));
    let count = count.min(files.len());
    (0..count).map(|index| files[index * files.len() / count].clone()).collect()
}

/// Has `remake` write each file anew at the path that it is given, and judges the case that it returns. Its failure is a
/// fault, and so is an error of `weft verify` that the file did not have.
pub(crate) fn judge_remade(
    files: &[Utf8PathBuf],
    remake: impl Fn(&Utf8Path, &Utf8Path) -> Result<Case, String> + Sync,
    each: impl Fn(&Utf8Path, &Verdict) + Sync,
) -> Verdict {
    let judges = Judges::default();
    let examine = |file: &Utf8PathBuf| {
        let folder = Scratch::new();
        let case = remake(file, &folder.join(file.file_name().expect("a file has a name")));
        let verdict = match case.and_then(|case| count_old_errors(&case).map(|_| case)) {
            Ok(case) => judges.decide(&case),
            Err(fault) => Verdict { faults: vec![fault], ..Verdict::default() },
        };
        each(file, &verdict);
        verdict
    };
    let mut total = Verdict::default();
    for verdict in files.par_iter().with_max_len(1).map(examine).collect::<Vec<_>>() {
        total.add(&verdict);
    }
    total
}

/// One pass over some assemblies: enhance each into a temporary folder, then judge it.
#[derive(Debug, Clone, Copy)]
pub struct Pass<'a> {
    /// For `weft enhance`, besides the `--public-sign` that a signed input needs.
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
        let judges = Judges::default();
        let outcome = |file: &Utf8PathBuf| {
            let folder = Scratch::new();
            let case = self.enhance(file, &folder);
            case.map_or_else(|failure| failure, |case| Outcome::Judged(judges.decide(&case)))
        };
        files.par_iter().with_max_len(1).map(outcome).collect()
    }

    /// Enhances one file into an empty folder.
    pub fn enhance(self, file: &Utf8Path, folder: &Utf8Path) -> Result<Case, Outcome> {
        let output = folder.join(file.file_name().expect("a file has a name"));
        let ran = weft()
            .arg("enhance")
            .arg(file)
            .arg("-o")
            .arg(&output)
            .args(claims_a_signature(&read(file)).then_some("--public-sign"))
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

/// As many running judges as there are threads that ask for one.
#[derive(Debug, Default)]
pub struct Judges(Mutex<Vec<Judge>>);

impl Judges {
    pub fn decide(&self, case: &Case) -> Verdict {
        let idle = || self.0.lock().expect("no thread panics with the lock");
        let waiting = idle().pop();
        let mut judge = waiting.unwrap_or_else(Judge::start);
        let verdict = judge.decide(case);
        idle().push(judge);
        verdict
    }

    pub fn program() -> &'static Utf8Path {
        Judge::program()
    }

    /// A digest of all that a verdict depends on: the judge, its settings, and both files with their PDBs.
    pub fn fingerprint(case: &Case) -> String {
        let judge = Judge::program().ancestors().nth(2).and_then(Utf8Path::file_name);
        let mut digest =
            Sha256::new_with_prefix(format!("{:?}", (judge, case.change, &case.probe)));
        for assembly in [&case.before, &case.after] {
            digest.update(read(assembly));
            digest.update(std::fs::read(assembly.with_extension("pdb")).unwrap_or_default());
        }
        digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// The folders that may hold what a file of the corpus refers to, nearest first.
pub(crate) fn probe(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let shared = if file.starts_with(Tool::Mono.folder()) {
        vec![Tool::Mono.folder().join("4.5")]
    } else {
        vec![
            versioned("shared/Microsoft.AspNetCore.App"),
            sdk_folder(),
            sdk_folder().join("DotnetTools/dotnet-format"),
        ]
    };
    file.ancestors().skip(1).take(2).map(Utf8Path::to_owned).chain(shared).collect()
}
