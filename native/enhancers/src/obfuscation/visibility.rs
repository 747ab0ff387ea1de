//! Keeps what code in other assemblies can name.

use weft_model::flags::{access, type_def};
use weft_model::{Module, Table, TypeDefId, rows};

use super::kept::{Kept, Reason, member_flags, members};

/// How far outside its type a name can be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Private,
    Internal,
    Public,
}

pub(super) fn has_friends(module: &Module) -> bool {
    let attribute = |id| {
        module.find_attribute(id, "System.Runtime.CompilerServices", "InternalsVisibleToAttribute")
    };
    module.assembly_id().and_then(attribute).is_some()
}

pub(super) fn keep_visible(kept: &mut Kept<'_>, has_friends: bool) {
    let module = kept.module;
    // The modules of one assembly see each other's internals.
    let shares_internals =
        has_friends || module.assembly_id().is_none() || has_other_modules(module);
    let reason_for = |reach| match reach {
        Reach::Public => Some(Reason::Public),
        Reach::Internal if shares_internals => Some(Reason::Friends),
        _ => None,
    };
    for id in module.ids::<rows::TypeDef>() {
        let outer = module
            .nesting(id)
            .filter_map(|part| part.id())
            .map(|part| type_reach(module, part))
            .min();
        let Some((outer, reason)) = outer.and_then(|reach| Some((reach, reason_for(reach)?)))
        else {
            continue;
        };
        kept.keep(id, reason);
        module.generic_params(id).for_each(|(param, _)| kept.keep(param, reason));
        for member in members(module, id) {
            if let Some(reason) = reason_for(outer.min(member_reach(member_flags(module, member))))
            {
                kept.keep(member, reason);
                member.id().inspect(|&method| kept.keep_parameters(method, reason));
            }
        }
    }
}

fn has_other_modules(module: &Module) -> bool {
    const HAS_NO_METADATA: u32 = 1;
    module.row_count(Table::File) > 0
        && module.rows::<rows::File>().any(|(_, file)| file.flags & HAS_NO_METADATA == 0)
}

fn type_reach(module: &Module, id: TypeDefId) -> Reach {
    match module.get(id).flags & type_def::VISIBILITY {
        type_def::NESTED_PRIVATE => Reach::Private,
        type_def::NOT_PUBLIC | type_def::NESTED_ASSEMBLY | type_def::NESTED_FAMILY_AND_ASSEMBLY => {
            Reach::Internal
        }
        _ => Reach::Public,
    }
}

fn member_reach(flags: u16) -> Reach {
    match flags & access::MASK {
        access::COMPILER_CONTROLLED | access::PRIVATE => Reach::Private,
        access::ASSEMBLY | access::FAMILY_AND_ASSEMBLY => Reach::Internal,
        _ => Reach::Public,
    }
}
