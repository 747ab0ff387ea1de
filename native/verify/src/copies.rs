//! Checks a module that consists of copies of others.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::as_literal;
use weft_model::{Counterparts, Error, MethodId, Module, References, Resolver, Table, Token};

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

/// Leaves out the errors that a source already had. With [`Extent::Changed`], the flow of types is not followed through a
/// body that is its original's, byte for byte and name for name, and has the access that it had.
pub fn verify_copies(
    copy: &Module,
    sources: &[Source<'_>],
    references: &dyn References,
    extent: Extent,
) -> Verdict {
    let mut is_faithful = vec![false; copy.row_count(Table::MethodDef) as usize + 1];
    for source in sources
        .iter()
        .filter(|it| extent == Extent::Changed && !it.has_lost_access(copy, references))
    {
        source
            .faithful_bodies(copy)
            .into_iter()
            .for_each(|it| is_faithful[it.row() as usize] = true);
    }
    let mut jobs = Job::all(copy);
    jobs.retain(|job| !matches!(job, Job::Body(method) if is_faithful[method.row() as usize]));
    let mut verdict = run(Resolver::new(copy, references), None, &jobs, Options::default());
    verdict.work.methods_in_part = is_faithful.into_iter().filter(|&it| it).count();
    verdict.work.methods += verdict.work.methods_in_part;
    for source in sources {
        source.drop_inherited(references, &mut verdict.findings);
    }
    verdict
}

impl Source<'_> {
    /// Whether an assembly that the copy still uses grants its internals to the source, under a name that is gone.
    fn has_lost_access(&self, copy: &Module, references: &dyn References) -> bool {
        let mut used = copy.ids().filter_map(|id| references.assembly(&copy.referenced_name(id)));
        used.any(|it| it.friends().any(|it| self.module.is_assembly(it) && !copy.is_assembly(it)))
    }

    fn faithful_bodies(&self, copy: &Module) -> Vec<MethodId> {
        let references =
            [Table::TypeRef, Table::MemberRef].into_iter().flat_map(|it| self.module.tokens(it));
        let is_misled = |&original: &Token| {
            self.counterparts
                .get(original)
                .is_some_and(|it| gist(copy, it) != gist(self.module, original))
        };
        let misled: FxHashSet<Token> = references.filter(is_misled).collect();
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
                    None => self.counterparts.get(token) == Some(found) && !misled.contains(&token),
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
