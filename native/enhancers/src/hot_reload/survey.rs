//! Finds the members of the source whose code Weft has changed, and what an edit to each must do.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{MethodId, Module, Result, Token, TypeDefId};
use weft_toolkit::Reload;
use weft_toolkit::source::Source;

use super::template::Template;
use super::{HotReload, TRACE, Treatment, fingerprint};

/// The compiler replaces a member's lambdas, local functions and state machines together with it.
pub(super) struct Member {
    pub treatment: Treatment,
    /// Those of its methods that Weft has changed, each with its template if it needs one and the member is repaired.
    pub methods: Vec<(MethodId, Option<Template>)>,
}

pub(super) type Members = BTreeMap<MethodId, Member>;

pub(super) fn members(
    reload: &HotReload,
    (original, module): (&Module, &Module),
    notes: &Reload,
) -> Result<Members> {
    let source = Source::new(original);
    let kickoffs: FxHashMap<TypeDefId, MethodId> = (original.ids())
        .filter_map(|method| Some((source.state_machine(method)?.type_id, method)))
        .collect();
    let function_of =
        |method: MethodId| kickoffs.get(&original.declaring_type(method)).map_or(method, |&it| it);
    let member_of = |method: MethodId| source.member_of(function_of(method));
    let is_compiled = |it: MethodId| original.contains(it.token()) && original.has_body(it);
    let new_member = || Member { treatment: reload.allowed(Treatment::Repair), methods: vec![] };

    let (mut members, pinned) = (Members::new(), pinned_methods(original, notes)?);
    for (methods, treatment) in [(&notes.studied, Treatment::Restore), (&pinned, Treatment::Pin)] {
        for &method in methods.iter().filter(|&&it| is_compiled(it)) {
            let member = members.entry(member_of(method)).or_insert_with(new_member);
            member.treatment = member.treatment.max(treatment);
        }
    }
    let mut changed: Vec<_> = module.changed_methods().collect();
    changed.retain(|&(it, _)| is_compiled(it) && module.contains(it.token()));
    changed.sort_unstable();
    for (method, editor) in changed {
        let id = member_of(method);
        let member = members.entry(id).or_insert_with(new_member);
        // What is woven into a constructor depends on where it calls its base, and on what it passes.
        let is_constructor = matches!(original.string(original.get(id).name), ".ctor" | ".cctor");
        let (mut treatment, mut template) = (Treatment::Restore, None);
        if member.treatment < treatment && !is_constructor && !reload.rewritten.contains(&method) {
            let inner = notes.settled.as_ref().unwrap_or(original);
            let is_wrapped = body_bytes(inner, method)? != body_bytes(module, method)?;
            if is_wrapped {
                let is_step = source.kickoff_of(method).is_some();
                template = Template::find((inner, module), method, is_step)?;
            }
            if template.is_some() || !is_wrapped {
                let has_enhanced_functions = editor == TRACE || function_of(method) != id;
                treatment = if has_enhanced_functions {
                    Treatment::RepairFunctions
                } else {
                    Treatment::Repair
                };
            }
        }
        member.treatment = member.treatment.max(treatment);
        member.methods.push((method, template));
    }

    for member in members.values_mut().filter(|it| it.treatment >= Treatment::Restore) {
        for (method, template) in &mut member.methods {
            *template = None;
            if !fingerprint::is_stable(original, *method)? {
                member.treatment = Treatment::Pin;
            }
        }
    }
    Ok(members)
}

/// With those that use a field which has no accessors. An automatic property does so without naming it.
fn pinned_methods(original: &Module, notes: &Reload) -> Result<FxHashSet<MethodId>> {
    let mut pinned = notes.pinned.clone();
    if notes.fields.values().any(Option::is_none) {
        let is_pinned =
            |token: Token| token.id().is_some_and(|it| notes.fields.get(&it) == Some(&None));
        for method in original.ids() {
            let body = original.raw_body(method)?;
            let mut code = body.iter().flat_map(|body| body.instructions().flatten());
            pinned.extend(code.any(|it| is_pinned(it.instruction.token())).then_some(method));
        }
    }
    Ok(pinned)
}

fn body_bytes(module: &Module, method: MethodId) -> Result<Option<&[u8]>> {
    Ok(module.raw_body(method)?.map(|body| body.bytes))
}
