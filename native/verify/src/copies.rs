//! Checks a module that consists of copies of others.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::as_literal;
use weft_model::{Counterparts, Error, MethodId, Module, References, Resolver, Table, Token};

use crate::copied_types::{changed_types, doubtful_types};
use crate::run::{Job, run, run_with_repeats};
use crate::{Extent, Finding, Options, Verdict};

/// How many bodies a thread compares at least.
const COMPARED_TOGETHER: usize = 2048;

/// A module, and what has become of its rows.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub module: &'a Module,
    pub counterparts: &'a Counterparts,
}

/// A source that has the access that it had, so that what is copied truly from it is as right as it was.
pub(crate) struct Original<'a> {
    pub module: &'a Module,
    pub counterparts: &'a Counterparts,
    /// The references whose counterparts name something else.
    misled: FxHashSet<Token>,
}

/// Leaves out the errors that a source already had. With [`Extent::Changed`], a body or a type is only compared with its
/// original, and checked if it differs.
pub fn verify_copies(
    copy: &Module,
    sources: &[Source<'_>],
    references: &dyn References,
    extent: Extent,
) -> Verdict {
    let mut is_faithful = vec![false; copy.row_count(Table::MethodDef) as usize + 1];
    let mut jobs = Job::all(copy);
    if extent == Extent::Changed {
        let originals = sources.par_iter().filter(|it| !it.has_lost_access(copy, references));
        let originals: Vec<_> = originals.map(|it| Original::new(it, copy)).collect();
        let (bodies, changed): (Vec<MethodId>, _) = rayon::join(
            || originals.par_iter().flat_map(|it| it.faithful_bodies(copy)).collect(),
            || changed_types(copy, &originals),
        );
        for method in bodies {
            is_faithful[method.row() as usize] = !changed.contains(&copy.declaring_type(method));
        }
        let doubtful = doubtful_types(copy, &originals, &changed);
        jobs.retain(|job| match job {
            Job::Body(method) => !is_faithful[method.row() as usize],
            Job::Type(id) => doubtful.contains(id),
            _ => true,
        });
    }
    let mut verdict = run(Resolver::new(copy, references), None, &jobs, Options::default());
    verdict.work.methods_in_part = is_faithful.into_iter().filter(|&it| it).count();
    verdict.work.methods += verdict.work.methods_in_part;
    for source in sources {
        source.drop_inherited(references, &mut verdict.findings);
    }
    verdict
}

impl<'a> Original<'a> {
    fn new(&Source { module, counterparts }: &Source<'a>, copy: &Module) -> Self {
        let references =
            [Table::TypeRef, Table::MemberRef].into_iter().flat_map(|it| module.tokens(it));
        let is_misled = |&original: &Token| {
            counterparts.get(original).is_some_and(|it| gist(copy, it) != gist(module, original))
        };
        Self { module, counterparts, misled: references.filter(is_misled).collect() }
    }

    /// What a true copy has in place of a token.
    #[inline]
    pub fn twin(&self, original: Token) -> Option<Token> {
        self.counterparts.get(original).filter(|_| !self.misled.contains(&original))
    }

    fn faithful_bodies(&self, copy: &Module) -> Vec<MethodId> {
        let methods: Vec<MethodId> = self.module.ids().collect();
        let compare = |bytes: &mut Vec<u8>, method: MethodId| {
            let twin: MethodId = self.counterparts.get(method.token())?.id()?;
            let (old, new) = (self.module.raw_body(method).ok()??, copy.raw_body(twin).ok()??);
            bytes.clear();
            bytes.extend_from_slice(old.bytes);
            let mapped = old.visit_tokens::<Option<Error>>(|offset, token| {
                let found = new.bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or(None)?;
                let found = Token(u32::from_le_bytes(*found));
                let is_same = match as_literal(token).zip(as_literal(found)) {
                    Some((old, new)) => self.module.user_string(old)?.eq(copy.user_string(new)?),
                    None => self.twin(token) == Some(found),
                };
                bytes[offset..][..size_of::<Token>()].copy_from_slice(&found.0.to_le_bytes());
                is_same.then_some(()).ok_or(None)
            });
            (mapped.is_ok() && bytes == new.bytes).then_some(twin)
        };
        methods
            .into_par_iter()
            .with_min_len(COMPARED_TOGETHER)
            .map_init(Vec::new, compare)
            .flatten()
            .collect()
    }
}

impl Source<'_> {
    /// Whether an assembly that the copy still uses grants its internals to the source, under a name that is gone.
    fn has_lost_access(&self, copy: &Module, references: &dyn References) -> bool {
        let mut used = copy.ids().filter_map(|id| references.assembly(&copy.referenced_name(id)));
        used.any(|it| it.friends().any(|it| self.module.is_assembly(it) && !copy.is_assembly(it)))
    }

    fn drop_inherited(&self, references: &dyn References, findings: &mut Vec<Finding>) {
        let faulty: FxHashSet<Token> =
            findings.iter().filter(|it| it.is_error()).map(|it| it.subject).collect();
        if faulty.is_empty() {
            return;
        }
        let is_faulty =
            |it: Token| self.counterparts.get(it).is_some_and(|it| faulty.contains(&it));
        let members =
            [Table::Field, Table::MethodDef].into_iter().flat_map(|it| self.module.tokens(it));
        let owners =
            members.filter(|&it| is_faulty(it)).filter_map(|it| self.module.declared_member(it));
        let owners: FxHashSet<_> = owners.map(|(owner, _)| owner).collect();
        let mut jobs = Job::all(self.module);
        jobs.retain(|&job| match job {
            Job::Type(id) if owners.contains(&id) => true,
            // The fault of an attribute is laid to what has it.
            Job::Row(_) => true,
            _ => is_faulty(job.place().1),
        });
        let old = run_with_repeats(
            Resolver::new(self.module, references),
            None,
            &jobs,
            Options::default(),
        );

        let mut excuses = FxHashMap::<_, usize>::default();
        for finding in old.findings.iter().filter(|it| it.is_error()) {
            let subject = self.counterparts.get(finding.subject).unwrap_or_default();
            *excuses.entry((subject, finding.code, finding.offset)).or_default() += 1;
        }
        findings.retain(|finding| {
            let left = excuses.get_mut(&(finding.subject, finding.code, finding.offset));
            left.filter(|it| **it > 0).map(|it| *it -= 1).is_none()
        });
    }
}

/// What a merge leaves as it is of a type or a member: its name, its type's, and how it is called.
fn gist(module: &Module, token: Token) -> ([&[u8]; 2], Option<(u32, bool)>) {
    let (owner, name) = module.member_parts(token).unwrap_or((token, Default::default()));
    let (_, class) = module.type_name_parts(module.generic_definition(owner)).unwrap_or_default();
    let is_method = module
        .signature_blob(token)
        .first()
        .is_some_and(|&it| it != weft_model::signature::convention::FIELD);
    let shape = is_method.then(|| module.call_shape(token).ok()).flatten();
    ([class, name].map(|it| module.string_bytes(it)), shape.map(|it| (it.params, it.has_result)))
}
