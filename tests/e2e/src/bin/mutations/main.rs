//! Puts seeded mutations of valid methods and of edits to the JIT, to Mono's peverify and to Weft's verifier.
//! `docs/verifier.md` explains it.

mod declarations;
mod edits;
mod injected;
mod jit;
mod mutate;
mod peverify;
mod restructure;
mod rows;
// The references of the fuzzers serve here too.
#[path = "../../../../../fuzz/src/framework.rs"]
mod framework;

use std::collections::BTreeMap;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Parser, ValueEnum};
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
    /// Run only these parts.
    #[arg(long, value_delimiter = ',', default_value = "peverify,bodies,edits,declarations")]
    parts: Vec<Part>,
    /// Take one small program, and few mutants.
    #[arg(long)]
    sample: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Faults in a compiler's code, judged by Mono.
    Peverify,
    /// The same, judged by the JIT.
    Bodies,
    /// Faults in injected code and written tokens, judged by the JIT.
    Edits,
    /// Edited declarations, judged by a check of everything.
    Declarations,
}

/// A sound assembly.
struct Subject {
    path: Utf8PathBuf,
    module: Module,
    framework: Framework,
    is_large: bool,
}

impl Subject {
    fn load(path: Utf8PathBuf) -> Self {
        let module = Module::read(read(&path).into()).expect("the subject is readable");
        let fsharp = Some(path.with_file_name("FSharp.Core.dll")).filter(|it| it.exists());
        let references = weft_e2e::Framework::Net10.references().into_iter();
        let framework = Framework::load(references.chain(fsharp));
        Self { is_large: module.image.file().len() > 1 << 20, path, module, framework }
    }

    fn all(is_sample: bool) -> Vec<Self> {
        if is_sample {
            return vec![Self::load(Language::CSharp.tour(Configuration::Release).cached())];
        }
        let mut paths = vec![
            sdk_folder().join("DotnetTools/dotnet-format/Microsoft.CodeAnalysis.dll"),
            Compile::tool("tests/judge").cached(),
        ];
        for language in [Language::CSharp, Language::VisualBasic, Language::FSharp] {
            paths.extend(Configuration::BOTH.map(|it| language.tour(it).cached()));
        }
        paths.into_iter().map(Self::load).collect()
    }

    fn name(&self) -> &str {
        self.path.file_name().unwrap_or_default()
    }
}

/// Mutants that the JIT rejected, and how many of them Weft did.
#[derive(Default, Clone, Copy)]
struct Score {
    rejected: usize,
    caught: usize,
}

#[derive(Default)]
struct Scores {
    by_kind: BTreeMap<&'static str, Score>,
    tried: usize,
    crashes: usize,
    /// How often the default mode missed what a check of everything found.
    weaker: usize,
    /// How often it refused what that check accepts.
    false_errors: usize,
}

impl Scores {
    fn note(&mut self, subject: &Subject, mutant: &Mutant, answer: &str, is_caught: bool) {
        self.tried += 1;
        if jit::is_acceptance(answer) {
            return;
        }
        let score = self.by_kind.entry(mutant.kind).or_default();
        score.rejected += 1;
        score.caught += usize::from(is_caught);
        self.crashes += usize::from(answer == jit::CRASHED);
        if !is_caught {
            let method = subject.module.method_name(mutant.method);
            println!("missed in {}, {method}: {} ({answer})", subject.name(), mutant.description);
        }
    }

    fn note_weaker(&mut self, subject: &Subject, what: &str) {
        self.weaker += 1;
        println!("only a check of everything finds this in {}, {what}", subject.name());
    }

    fn note_false_error(&mut self, subject: &Subject, what: &str) {
        self.false_errors += 1;
        println!("a false error in {}, {what}", subject.name());
    }

    /// Returns the sum.
    fn print(&self) -> Score {
        let Self { by_kind, tried, crashes, .. } = self;
        by_kind
            .iter()
            .for_each(|(kind, it)| println!("{kind}: caught {} of {}", it.caught, it.rejected));
        let rejected = by_kind.values().map(|it| it.rejected).sum();
        let caught = by_kind.values().map(|it| it.caught).sum();
        println!(
            "The JIT rejected {rejected} of {tried} mutants, {crashes} by crashing or hanging. Weft caught {caught}."
        );
        Score { rejected, caught }
    }
}

fn main() -> ExitCode {
    let Arguments { seed, parts, sample } = Arguments::parse();
    let subjects = Subject::all(sample);
    let rounds = |subject: &Subject| if sample || subject.is_large { 1 } else { 5 };
    let passes = |part: &Part| {
        let mut scores = Scores::default();
        match part {
            Part::Peverify => peverify::compare(seed),
            Part::Bodies => {
                subjects.iter().for_each(|it| mutate_bodies(it, rounds(it), seed, &mut scores));
                let Score { rejected, caught } = scores.print();
                is_enough(caught, rejected)
            }
            Part::Edits => {
                subjects.iter().for_each(|it| edits::run(it, rounds(it), seed, &mut scores));
                let Score { rejected, caught } = scores.print();
                rejected > 0 && caught == rejected && scores.weaker + scores.false_errors == 0
            }
            Part::Declarations => {
                let (mut tried, mut faulty) = (0, 0);
                for subject in subjects.iter().filter(|it| !it.is_large) {
                    let count = if sample { 60 } else { 1000 };
                    faulty += declarations::run(subject, count, seed, &mut scores);
                    tried += count;
                }
                let Scores { weaker, false_errors, .. } = scores;
                println!(
                    "{faulty} of {tried} mutants of declarations had errors. The default mode missed an error in \
                     {weaker}, and reported a false one in {false_errors}."
                );
                faulty > 0 && weaker == 0 && false_errors == 0
            }
        }
    };
    let failures = parts.iter().filter(|&part| !passes(part)).count();
    ExitCode::from(u8::from(failures > 0))
}

fn mutate_bodies(subject: &Subject, rounds: u64, seed: u64, scores: &mut Scores) {
    let Subject { path, module: original, framework, .. } = subject;
    let valid = jit::accepted(path, path, original, &mutate::candidates(original));
    let control = weft_verify::verify_methods(original, &valid, framework, Options::default());
    assert_eq!(control.findings, [], "{path} has findings before any mutation");
    for round in 0..rounds {
        let (bytes, mutants) = mutate::all(original, &valid, seed << 16 | round);
        let folder = Scratch::new();
        let file = folder.join(subject.name());
        write(&file, &bytes);
        let mutated = Module::read(bytes.into()).expect("only bodies have changed");
        let methods: Vec<_> = mutants.iter().map(|it| it.method).collect();
        let answers = jit::answers(&file, path, original, &methods, jit::PATIENCE);
        for (mutant, answer) in mutants.iter().zip(answers) {
            let is_caught = !jit::is_acceptance(&answer)
                && finds(&mutated, mutant.method, framework, Options::default());
            scores.note(subject, mutant, &answer, is_caught);
        }
    }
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
