//! Tells the errors that an edit inherited from those that it made.
//!
//! An error is inherited if the input has the same one, in the same member, at the same place. Each of the input's
//! errors excuses only one.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Code, MethodId, Module, Resolver, Row, Str, Token, rows};

use super::alignment::{Alignment, Listing};
use super::{changed_rows, moves};
use crate::{Finding, codes};

/// What a finding says, without what an edit changes in passing.
type Gist = (Code, [String; 3]);

/// The input's findings about one member or row.
#[derive(Default)]
struct Known {
    /// The offsets of the errors that have not yet excused one.
    errors: FxHashMap<Gist, Vec<Option<u32>>>,
    /// Where the check of a body ended early.
    ends: Vec<Option<u32>>,
}

impl Known {
    fn take(&mut self, gist: &Gist, is_at: impl Fn(Option<u32>) -> bool) -> bool {
        let Some(offsets) = self.errors.get_mut(gist) else { return false };
        offsets.iter().position(|&offset| is_at(offset)).map(|at| offsets.remove(at)).is_some()
    }
}

/// Drops the errors that `input` had, whose findings are `old`.
pub(crate) fn drop_inherited(
    input: &Module,
    edited: Resolver<'_, '_>,
    findings: &mut Vec<Finding>,
    old: &[Finding],
) {
    let renamed = Renamed::new(input, edited.own);
    let mut known = BTreeMap::<Token, Known>::new();
    for finding in old.iter().filter(|it| it.is_error() || codes::ends_check(it.code)) {
        let known = known.entry(finding.subject).or_default();
        known.errors.entry(renamed.gist(finding)).or_default().push(finding.offset);
        known.ends.extend(codes::ends_check(finding.code).then_some(finding.offset));
    }
    // Added methods come last, so a body that was copied and not moved keeps its excuses.
    let mut errors = BTreeMap::<Token, Vec<usize>>::new();
    for (index, finding) in findings.iter().enumerate().filter(|(_, it)| it.is_error()) {
        errors.entry(finding.subject).or_default().push(index);
    }
    let changed: FxHashSet<MethodId> = edited.own.changed_methods().map(|(id, _)| id).collect();
    let methods = |it: &Token| it.id().filter(|method| changed.contains(method));
    let origins = moves::origins(
        input,
        edited,
        known.keys().filter_map(methods),
        errors.keys().filter_map(methods),
    );

    let mut is_inherited = vec![false; findings.len()];
    for (subject, indexes) in errors {
        let origin = origins.get(&subject).copied().unwrap_or(subject);
        let Some(known) = known.get_mut(&origin) else { continue };
        let rewrite = origin.id().zip(methods(&subject)).map(|(origin, method)| {
            Rewrite::new(Listing::new(input, origin), Listing::new(edited.own, method))
        });
        for index in indexes {
            let (finding, gist) = (&findings[index], renamed.gist(&findings[index]));
            is_inherited[index] = match &rewrite {
                None => known.take(&gist, |offset| offset == finding.offset),
                Some(rewrite) => {
                    known.take(&gist, |offset| rewrite.is_same_place(offset, finding))
                        || rewrite.has_uncovered(finding, &known.ends)
                }
            };
        }
    }
    let mut is_inherited = is_inherited.into_iter();
    findings.retain(|_| is_inherited.next() != Some(true));
}

/// A body before and after the edit.
struct Rewrite {
    old: Listing,
    new: Listing,
    alignment: Alignment,
    only_adds: bool,
}

impl Rewrite {
    fn new(old: Listing, new: Listing) -> Self {
        Self { alignment: Alignment::new(&old, &new), only_adds: old.is_kept_in(&new), old, new }
    }

    fn is_same_place(&self, old: Option<u32>, finding: &Finding) -> bool {
        let Some((old, new)) = old.zip(finding.offset) else { return old == finding.offset };
        let Some((old, new)) = self.old.at(old).zip(self.new.at(new)) else { return false };
        // Wrapping gathers all returns in one, at the end.
        let is_about_exit =
            finding.code == codes::UNINITIALIZED_THIS && old.is_return() && new.is_return();
        is_about_exit || self.alignment.pairs(old, new)
    }

    /// Whether the finding is in the input's own code, which went unchecked because of what is at `ends`.
    fn has_uncovered(&self, finding: &Finding, ends: &[Option<u32>]) -> bool {
        if ends.is_empty() || !self.only_adds {
            return false;
        }
        let is_here = |old: Option<u32>| self.is_same_place(old, finding);
        if finding.offset.is_some() && ends.iter().copied().any(is_here) {
            // That instruction was checked. It can only end the check in another way.
            return codes::ends_check(finding.code);
        }
        finding.offset.is_none() || self.old.steps.iter().any(|step| is_here(Some(step.offset)))
    }
}

/// The words of all names that the edit took away or gave.
struct Renamed<'a>(FxHashSet<&'a str>);

impl<'a> Renamed<'a> {
    fn new(input: &'a Module, edited: &'a Module) -> Self {
        let mut renamed = Self(FxHashSet::default());
        renamed.add([input, edited], |row: rows::TypeDef| row.namespace);
        renamed.add([input, edited], |row: rows::TypeDef| row.name);
        renamed.add([input, edited], |row: rows::Field| row.name);
        renamed.add([input, edited], |row: rows::MethodDef| row.name);
        renamed
    }

    fn add<R: Row>(&mut self, [input, edited]: [&'a Module; 2], name: fn(R) -> Str) {
        for (_, before, after) in changed_rows::<R>(input, edited) {
            let Some((before, after)) = before.zip(after) else { continue };
            let (before, after) = (input.string(name(before)), edited.string(name(after)));
            if before != after {
                self.0.extend(words(before).chain(words(after)));
            }
        }
    }

    fn gist(&self, finding: &Finding) -> Gist {
        // "The result" becomes "the value" where a `ret` becomes a `stloc`.
        let has_role = finding.code == codes::WRONG_TYPE;
        let text = Some(&finding.text).filter(|_| !has_role);
        let parts = [text, finding.expected.as_ref(), finding.found.as_ref()].map(|part| {
            let kept = part.into_iter().flat_map(|it| words(it)).filter(|it| !self.0.contains(it));
            kept.collect::<Vec<_>>().join(" ")
        });
        (finding.code, parts)
    }
}

/// The marks of arrays and addresses count as words, since `int32[]` is not `int32`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    names.filter(|word| !word.is_empty()).chain(text.matches(['[', '&', '*']))
}
