//! What can be checked only once an enhancer has made all its changes, and the verifier would not see.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use weft_model::flags::{method, semantics};
use weft_model::signature::TypeSig;
use weft_model::{Home, MethodId, Module, Table, Token, TypeDefId, Unresolved, rows};
use weft_toolkit::types::{Index, Method, MethodDefinition, Types};

use crate::{Call, codes};

/// Methods override each other by name and signature, so changing one can silently part it from the others.
#[derive(Default)]
pub(crate) struct Rebound {
    /// The module before the first such change.
    before: Option<Module>,
    /// The names that the changed virtual methods had.
    names: FxHashSet<String>,
    /// The types in which a method has another signature.
    pub retyped: BTreeSet<TypeDefId>,
}

impl Call<'_> {
    /// Call it before the method's name, signature or virtuality changes.
    pub(crate) fn note_rebinding(&mut self, id: MethodId) {
        let row = self.module.get(id);
        if row.flags & method::VIRTUAL != 0 {
            self.run.rebound.before.get_or_insert_with(|| self.module.clone());
            self.run.rebound.names.insert(self.module.string(row.name).to_owned());
        }
    }

    pub(crate) fn check_consistency(&mut self) {
        let enhancer = self.run.name;
        if let Err(cause) = self.remove_orphans() {
            let message = format!("After the enhancer {enhancer}: {}", cause.message());
            return self.fail(codes::STILL_USED, message, None);
        }
        let mut finished = self.module.finish_removals(self.references);
        if finished.is_ok() && self.run.has_replaced_resource {
            finished = self.module.image.drop_unused_resources();
        }
        if let Err(cause) = finished {
            let message = format!("After the enhancer {enhancer}, {cause}.");
            return self.fail(codes::STILL_USED, message, None);
        }
        let mut faults = self.lost_overrides();
        faults.extend(self.unfit_accessors());
        for (method, fault) in faults {
            let name = self.module.method_name(method);
            let message = format!("After the enhancer {enhancer}, {name} {fault}");
            self.fail(codes::NO_LONGER_FITS, message, self.module.method_location(method));
        }
        self.check_attribute_uses();
        self.check_initializers();
    }

    fn lost_overrides(&self) -> Vec<(MethodId, String)> {
        let Rebound { before: Some(before), names, .. } = &self.run.rebound else {
            return Vec::new();
        };
        let indexes = [(); 2].map(|()| Index::new(self.references));
        let (old, new) = (indexes[0].types(before), indexes[1].types(self.module));
        let candidates = before.rows::<rows::MethodDef>().filter(|(id, row)| {
            row.flags & method::VIRTUAL != 0
                && names.contains(before.string(row.name))
                && self.module.contains(id.token())
        });
        let fault = |(id, _)| {
            // With a reference missing, the verifier has its say.
            let slot = lost_slot(old, new, id).ok()??;
            let slot = new.module(slot.home).method_name(slot.id);
            let cure =
                "Change both alike, join them with AddOverride, or give it the flag NewSlot.";
            Some((id, format!("no longer overrides {slot}, so calls would pass it by. {cure}")))
        };
        candidates.filter_map(fault).collect()
    }

    fn unfit_accessors(&self) -> Vec<(MethodId, String)> {
        let module = &*self.module;
        let types = self.run.rebound.retyped.iter().filter(|it| module.contains(it.token()));
        let mut faults = Vec::new();
        let kinds = [(Table::Property, "property"), (Table::Event, "event")];
        for (&owner, (table, kind)) in types.flat_map(|owner| kinds.map(|it| (owner, it))) {
            for member in module.members_in(owner, table) {
                let name = module.string(module.declared_member(member).unwrap_or_default().1);
                let unfit = module.accessors(member).filter(|&(role, accessor)| {
                    fits(module, member, role, accessor) == Some(false)
                });
                let cure = "Set the Type of that, which changes its accessors too.";
                faults.extend(
                    unfit.map(|(_, it)| (it, format!("no longer fits the {kind} {name}. {cure}"))),
                );
            }
        }
        faults
    }
}

/// `None` for an accessor of which nothing is asked.
fn fits(module: &Module, member: Token, role: u16, accessor: MethodId) -> Option<bool> {
    let mut own = module.method_sig(accessor.token()).ok()?;
    if let Some(event) = member.id::<rows::Event>() {
        let handler = module.type_of(module.get(event).event_type).ok()?;
        let takes_handler = matches!(role, semantics::ADD_ON | semantics::REMOVE_ON);
        // A Windows Runtime event removes its handlers by a token.
        return (takes_handler && !own.params.iter().any(TypeSig::is_value_type))
            .then(|| own.params == [handler]);
    }
    let declared = module.method_sig(member).ok()?;
    let value = match role {
        semantics::GETTER => Some(own.result),
        semantics::SETTER => own.params.pop(),
        _ => return None,
    };
    let has_type = value.is_some_and(|it| it.unmodified() == declared.result.unmodified());
    Some(has_type && own.params.len() == declared.params.len())
}

fn slots<'r>(types: Types<'_, 'r>, id: MethodId) -> Result<Vec<MethodDefinition<'r>>, Unresolved> {
    let method = Method { owner: types.own(types.resolver.own.declaring_type(id)), id };
    let all = types.overridden(&method)?.into_iter().chain(types.implemented(&method)?);
    Ok(all.map(|it| it.definition()).collect())
}

/// A method whose calls reached this one, and now reach nothing in its type, although the enhancer left that open.
fn lost_slot<'r>(
    old: Types<'_, 'r>,
    new: Types<'_, 'r>,
    id: MethodId,
) -> Result<Option<MethodDefinition<'r>>, Unresolved> {
    let module = new.resolver.own;
    let [old_flags, flags] = [old.resolver.own, module].map(|it| it.get(id).flags);
    if (old_flags ^ flags) & (method::VIRTUAL | method::NEW_SLOT) != 0 {
        return Ok(None);
    }
    let (owner, kept) = (module.declaring_type(id), slots(new, id)?);
    let type_of = |it: MethodDefinition<'r>| (it.home, new.module(it.home).declaring_type(it.id));
    for slot in slots(old, id)? {
        // A new method of the slot's type may have taken the slot's name.
        let is_removed = slot.home == Home::Own && !module.contains(slot.id.token());
        if is_removed || kept.iter().any(|&it| type_of(it) == type_of(slot)) {
            continue;
        }
        let supertypes = new.supertypes(&new.own(owner))?;
        let mut is_settled =
            supertypes.iter().all(|it| (it.definition.home, it.definition.id) != type_of(slot));
        for sibling in
            module.methods(owner).filter(|&it| module.get(it).flags & method::VIRTUAL != 0)
        {
            is_settled = is_settled || slots(new, sibling)?.contains(&slot);
        }
        if !is_settled {
            return Ok(Some(slot));
        }
    }
    Ok(None)
}
