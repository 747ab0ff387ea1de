//! Runs checks, on several threads if that pays, and puts their findings in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use weft_model::{Code, MethodId, Module, Resolver, Table, Token, TypeDefId};

use crate::finding::{Problem, count};
use crate::types::{Cause, World};
use crate::{Finding, Options, Verdict, Work, body, metadata};

/// How many jobs a thread takes at a time.
const BATCH: usize = 256;

/// Each thread loads types for itself, which only this many jobs make up for.
const JOBS_PER_THREAD: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Job {
    SortOrder,
    /// A reference or an attribute.
    Row(Token),
    /// A type and the declarations of its members.
    Type(TypeDefId),
    Body(MethodId),
    /// A new body for a method of the input, when nothing has changed that its old one depends on.
    Rewritten(MethodId),
}

impl Job {
    /// Findings come in this order.
    pub fn place(self) -> (u8, Token) {
        match self {
            Self::SortOrder => (0, Token::NULL),
            Self::Row(token) => (1, token),
            Self::Type(id) => (2, id.token()),
            Self::Body(method) | Self::Rewritten(method) => (3, method.token()),
        }
    }

    pub fn all(module: &Module) -> Vec<Self> {
        use Table::{AssemblyRef, CustomAttribute, MemberRef, MethodSpec, TypeRef, TypeSpec};
        let rows = [AssemblyRef, TypeRef, TypeSpec, MemberRef, MethodSpec, CustomAttribute]
            .into_iter()
            .flat_map(|table| module.tokens(table).map(Self::Row));
        rows.chain(module.ids().map(Self::Type)).chain(module.ids().map(Self::Body)).collect()
    }
}

/// What one thread found.
#[derive(Default)]
struct Tally {
    /// By the number of the batch.
    findings: Vec<(usize, Vec<Finding>)>,
    work: Work,
    /// How many methods each gap has kept from being checked in full.
    gaps: BTreeMap<(Code, String), usize>,
}

/// `input` is the module before its edits, if it had any.
pub(crate) fn run<'a>(
    resolver: Resolver<'a, 'a>,
    input: Option<&Module>,
    jobs: &[Job],
    options: Options,
) -> Verdict {
    let mut verdict = run_with_repeats(resolver, input, jobs, options);
    drop_repeats(&mut verdict.findings);
    verdict
}

pub(crate) fn run_with_repeats<'a>(
    resolver: Resolver<'a, 'a>,
    input: Option<&Module>,
    jobs: &[Job],
    options: Options,
) -> Verdict {
    let taken: Vec<_> = jobs.chunks(BATCH).map(|_| AtomicBool::new(false)).collect();
    let threads = (jobs.len() / JOBS_PER_THREAD).max(1);
    let threads = if threads > 1 { threads.min(rayon::current_num_threads()) } else { 1 };
    // Neighbouring methods use the same types, so each thread starts on a part of its own.
    let work = |thread: usize| {
        let start = thread * taken.len() / threads;
        let numbers = (start..taken.len()).chain((0..start).rev());
        work(
            resolver,
            input,
            jobs,
            numbers.filter(|&it| !taken[it].swap(true, Ordering::Relaxed)),
            options,
        )
    };
    let tallies: Vec<Tally> = match threads {
        1 => vec![work(0)],
        _ => (0..threads).into_par_iter().map(work).collect(),
    };

    let mut all = Tally::default();
    for tally in tallies {
        all.findings.extend(tally.findings);
        all.work.methods += tally.work.methods;
        all.work.methods_in_part += tally.work.methods_in_part;
        all.work.instructions += tally.work.instructions;
        all.work.types += tally.work.types;
        tally
            .gaps
            .into_iter()
            .for_each(|(gap, methods)| *all.gaps.entry(gap).or_default() += methods);
    }
    all.findings.sort_by_key(|&(batch, _)| batch);
    let mut findings: Vec<Finding> =
        all.findings.into_iter().flat_map(|(_, findings)| findings).collect();
    findings.extend(all.gaps.into_iter().map(|((code, cause), methods)| {
        let unchecked =
            if methods == 0 { "some declarations".to_owned() } else { count(methods, "method") };
        Finding::new(
            resolver.own,
            Token::NULL,
            Problem::new(code, format!("{cause}, so {unchecked} could not be checked in full")),
        )
    }));
    Verdict { findings, work: all.work }
}

fn work<'a>(
    resolver: Resolver<'a, 'a>,
    input: Option<&Module>,
    jobs: &[Job],
    batches: impl Iterator<Item = usize>,
    options: Options,
) -> Tally {
    let module = resolver.own;
    let mut world = World::new(resolver);
    let (mut bodies, mut declarations) = (body::Checker::default(), metadata::Checker::default());
    let mut tally = Tally::default();
    for number in batches {
        let batch = jobs.chunks(BATCH).nth(number).unwrap_or_default();
        let mut findings = Vec::new();
        for &job in batch {
            let mut methods = 0;
            match job {
                Job::Rewritten(method)
                    if input
                        .is_some_and(|it| bodies.only_adds_sound_code(&mut world, it, method)) =>
                {
                    methods = 1;
                    tally.work.methods_in_part += 1;
                }
                Job::Body(method) | Job::Rewritten(method)
                    if module.contains(method.token()) && module.has_body(method) =>
                {
                    methods = 1;
                    bodies.check(&mut world, method, options, &mut findings);
                }
                Job::Type(id) if module.contains(id.token()) => {
                    tally.work.types += 1;
                    declarations.check_type(&mut world, id, &mut findings)
                }
                Job::Row(token) if module.contains(token) => {
                    declarations.check_row(&mut world, token, &mut findings)
                }
                Job::SortOrder => metadata::check_sort_order(module, &mut findings),
                _ => {}
            }
            tally.work.methods += methods;
            while let Some(gap) = world.gaps.pop() {
                if let Cause::Gap(code, cause) = world.cause(gap) {
                    *tally.gaps.entry((*code, cause.clone())).or_default() += methods;
                }
            }
        }
        tally.findings.push((number, findings));
    }
    tally.work.instructions = bodies.instructions;
    tally
}

/// A bad reference is reported where it is used, which has a name and a place, and only otherwise by itself.
fn drop_repeats(findings: &mut Vec<Finding>) {
    let key = |finding: &Finding, member: bool| {
        let place = member.then_some((finding.subject, finding.offset));
        (place, finding.code, finding.text.clone(), finding.found.clone())
    };
    let mut seen: FxHashSet<_> =
        findings.iter().filter(|it| it.member.is_some()).map(|it| key(it, false)).collect();
    findings.retain(|finding| seen.insert(key(finding, finding.member.is_some())));
}
