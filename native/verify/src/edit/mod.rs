//! What an edit can have broken, and which findings it is to blame for.

mod alignment;
mod inherited;
mod moves;

use rustc_hash::FxHashMap;
use weft_model::{Edit, Id, Module, Row, Table, Token, TypeDefId, flags, rows};

pub(crate) use inherited::drop_inherited;

use crate::{Finding, Job};

/// The rows of `R` that the journal names, each with what it was and what it is.
fn changed_rows<'a, R: Row + PartialEq>(
    input: &'a Module,
    edited: &'a Module,
) -> impl Iterator<Item = (Id<R>, Option<R>, Option<R>)> {
    edited.edits(R::TABLE).filter_map(move |(token, _)| {
        let id = token.id::<R>()?;
        let [before, after] =
            [input, edited].map(|module| module.contains(id.token()).then(|| module.get(id)));
        (before != after).then_some((id, before, after))
    })
}

/// The checks that cover an edit. `None` if a declaration changed, which can break code that was not touched.
pub(crate) fn jobs(input: &Module, edited: &Module) -> Option<Vec<Job>> {
    let mut jobs: Vec<Job> =
        edited.changed_methods().map(|(method, _)| Job::Body(method)).collect();
    let mut types: Vec<TypeDefId> = Vec::new();
    let is_old = |id: TypeDefId| input.contains(id.token());

    for (id, before, _) in changed_rows::<rows::TypeDef>(input, edited) {
        before.is_none().then(|| types.push(id))?;
    }
    for (id, before, _) in changed_rows::<rows::Field>(input, edited) {
        before.is_none().then(|| types.push(edited.declaring_type(id)))?;
    }
    for (id, before, after) in changed_rows::<rows::MethodDef>(input, edited) {
        let (after, owner) = (after?, edited.declaring_type(id));
        let binds_others = match before {
            Some(before) => {
                (before.flags, before.name, before.signature)
                    != (after.flags, after.name, after.signature)
            }
            None => after.flags & flags::method::ABSTRACT != 0 && is_old(owner),
        };
        (!binds_others).then(|| types.push(owner))?;
        jobs.push(Job::Body(id));
    }
    for (_, before, after) in changed_rows::<rows::InterfaceImpl>(input, edited) {
        let class = after?.class;
        let binds_others = before.is_some()
            || is_old(class) && edited.get(class).flags & flags::type_def::ABSTRACT != 0;
        (!binds_others).then(|| types.push(class))?;
    }
    for (_, before, after) in changed_rows::<rows::GenericParam>(input, edited) {
        (before.is_none() && !input.contains(after?.owner)).then_some(())?;
    }
    for (_, before, after) in changed_rows::<rows::GenericParamConstraint>(input, edited) {
        (before.is_none() && !input.contains(after?.owner.token())).then_some(())?;
    }
    for (_, before, after) in changed_rows::<rows::MethodImpl>(input, edited) {
        types.extend(before.into_iter().chain(after).map(|row| row.class));
    }
    for (_, before, after) in changed_rows::<rows::ClassLayout>(input, edited) {
        types.extend(before.into_iter().chain(after).map(|row| row.parent));
    }
    add_references::<rows::AssemblyRef>(input, edited, &mut jobs)?;
    add_references::<rows::TypeRef>(input, edited, &mut jobs)?;
    add_references::<rows::TypeSpec>(input, edited, &mut jobs)?;
    add_references::<rows::MemberRef>(input, edited, &mut jobs)?;
    add_references::<rows::MethodSpec>(input, edited, &mut jobs)?;
    let attributes = edited.edits(Table::CustomAttribute).filter(|&(_, it)| it != Edit::Removed);
    jobs.extend(attributes.map(|(token, _)| Job::Row(token)));

    jobs.extend(types.into_iter().map(Job::Type));
    jobs.sort_unstable();
    jobs.dedup();
    Some(jobs)
}

fn add_references<R: Row + PartialEq>(
    input: &Module,
    edited: &Module,
    jobs: &mut Vec<Job>,
) -> Option<()> {
    changed_rows::<R>(input, edited)
        .try_for_each(|(id, before, _)| before.is_none().then(|| jobs.push(Job::Row(id.token()))))
}

/// Names the enhancer behind each finding about a body that was set, or about that method's type.
pub(crate) fn blame(edited: &Module, findings: &mut [Finding]) {
    let mut editors: FxHashMap<Token, Option<&'static str>> = FxHashMap::default();
    for (method, editor) in edited.changed_methods().filter(|(_, editor)| !editor.is_empty()) {
        editors.insert(method.token(), Some(editor));
        // Where several enhancers worked on a type, none can be singled out.
        let shared = editors.entry(edited.declaring_type(method).token()).or_insert(Some(editor));
        *shared = shared.filter(|&other| other == editor);
    }
    for finding in findings {
        finding.enhancer = editors.get(&finding.subject).copied().flatten();
    }
}
