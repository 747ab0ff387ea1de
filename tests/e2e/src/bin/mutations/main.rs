//! Puts seeded mutations of valid methods to the JIT, to Mono's peverify and to Weft's verifier.
//! `docs/verifier.md` explains it.

mod jit;
mod mutate;
mod peverify;
// The references of the fuzzers serve here too.
#[path = "../../../../../fuzz/src/framework.rs"]
mod framework;

use std::collections::BTreeMap;
use std::process::ExitCode;

use camino::Utf8Path;
use clap::Parser;
use framework::Framework;
use mutate::Mutant;
use weft_e2e::{Compile, Configuration, Language, Scratch, read, sdk_folder, write};
use weft_model::{MethodId, Module, Severity};
use weft_verify::Options;

const REQUIRED_PERCENT: usize = 99;

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Skip the JIT, which takes most of the time.
    #[arg(long)]
    only_peverify: bool,
}

/// Mutants that the JIT rejected, and how many of them Weft did.
#[derive(Default, Clone, Copy)]
struct Score {
    rejected: usize,
    caught: usize,
}

fn main() -> ExitCode {
    let Arguments { seed, only_peverify } = Arguments::parse();
    let agrees_with_peverify = peverify::compare(seed);
    if only_peverify {
        return ExitCode::from(u8::from(!agrees_with_peverify));
    }
    let mut subjects = vec![
        (sdk_folder().join("DotnetTools/dotnet-format/Microsoft.CodeAnalysis.dll"), 1),
        (Compile::tool("tests/judge").cached(), 5),
    ];
    for language in [Language::CSharp, Language::VisualBasic, Language::FSharp] {
        subjects.extend(Configuration::BOTH.map(|it| (language.tour(it).cached(), 5)));
    }

    let (mut scores, mut tried, mut crashes) = (BTreeMap::<&str, Score>::new(), 0, 0);
    for (path, rounds) in subjects {
        let original = Module::read(read(&path).into()).expect("the subject is readable");
        let fsharp = Some(path.with_file_name("FSharp.Core.dll")).filter(|it| it.exists());
        let framework =
            Framework::load(weft_e2e::Framework::Net10.references().into_iter().chain(fsharp));
        let valid = jit::accepted(&path, &path, &original, &mutate::candidates(&original));
        let control =
            weft_verify::verify_methods(&original, &valid, &framework, Options::default());
        assert!(
            control.findings.is_empty(),
            "{path} has findings before any mutation: {:?}",
            control.findings
        );
        for round in 0..rounds {
            let (bytes, mutants) = mutate::all(&original, &valid, seed << 16 | round);
            let folder = Scratch::new();
            let file = folder.join(path.file_name().expect("a file has a name"));
            write(&file, &bytes);
            let mutated = Module::read(bytes.into()).expect("only bodies have changed");
            let methods: Vec<_> = mutants.iter().map(|it| it.method).collect();
            tried += mutants.len();
            for (mutant, answer) in
                mutants.iter().zip(jit::answers(&file, &path, &original, &methods))
            {
                if jit::is_acceptance(&answer) {
                    continue;
                }
                let is_caught = finds(&mutated, mutant.method, &framework, Options::default());
                let score = scores.entry(mutant.kind).or_default();
                (score.rejected, score.caught) =
                    (score.rejected + 1, score.caught + usize::from(is_caught));
                crashes += usize::from(answer == jit::CRASHED);
                if !is_caught {
                    report_miss(&path, &original, mutant, &answer);
                }
            }
        }
    }

    scores
        .iter()
        .for_each(|(kind, it)| println!("{kind}: caught {} of {}", it.caught, it.rejected));
    let (rejected, caught) =
        scores.values().fold((0, 0), |sum, it| (sum.0 + it.rejected, sum.1 + it.caught));
    println!(
        "The JIT rejected {rejected} of {tried} mutants, {crashes} by crashing or hanging. Weft caught {caught}."
    );
    ExitCode::from(u8::from(!agrees_with_peverify || !is_enough(caught, rejected)))
}

/// A judge that rejects nothing has not run.
fn is_enough(caught: usize, rejected: usize) -> bool {
    rejected > 0 && caught * 100 >= rejected * REQUIRED_PERCENT
}

/// Whether there is an error or, with `strict`, unsafe code.
fn finds(module: &Module, method: MethodId, framework: &Framework, options: Options) -> bool {
    let verdict = weft_verify::verify_methods(module, &[method], framework, options);
    verdict
        .findings
        .iter()
        .any(|it| it.severity == Severity::Error || it.code == weft_verify::UNSAFE_CODE)
}

fn report_miss(path: &Utf8Path, original: &Module, mutant: &Mutant, answer: &str) {
    let file = path.file_name().unwrap_or_default();
    println!(
        "missed in {file}, {}: {} ({answer})",
        original.method_name(mutant.method),
        mutant.description
    );
}
