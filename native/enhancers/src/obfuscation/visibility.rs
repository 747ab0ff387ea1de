//! Keeps what code in other assemblies can name.

use weft_model::{Module, Table, Token, Viewer, rows};

use super::kept::{Kept, Reason, members};

pub(super) fn keep_visible(kept: &mut Kept<'_>, has_friends: bool) {
    keep_visible_to(kept, false, Reason::Public);
    // The modules of one assembly see each other's internals.
    if has_friends || kept.module.assembly_id().is_none() || has_other_modules(kept.module) {
        keep_visible_to(kept, true, Reason::Friends);
    }
}

fn keep_visible_to(kept: &mut Kept<'_>, sees_internals: bool, reason: Reason) {
    let module = kept.module;
    let viewer = Viewer { is_inside: false, is_derived: true, sees_internals };
    let is_visible = |&member: &Token| module.visibility(member).admits(viewer);
    for id in module.ids().filter(|&id| module.is_exposed(id, sees_internals)) {
        kept.keep(id, reason);
        module.generic_params(id).for_each(|(param, _)| kept.keep(param, reason));
        for member in members(module, id).filter(is_visible) {
            kept.keep(member, reason);
            member.id().inspect(|&method| kept.keep_parameters(method, reason));
        }
    }
}

fn has_other_modules(module: &Module) -> bool {
    const HAS_NO_METADATA: u32 = 1;
    module.row_count(Table::File) > 0
        && module.rows::<rows::File>().any(|(_, file)| file.flags & HAS_NO_METADATA == 0)
}
