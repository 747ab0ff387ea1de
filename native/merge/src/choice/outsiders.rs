//! What the assemblies that stay outside still need of the others.

use rustc_hash::FxHashSet;
use weft_model::{AssemblyRefId, Module, References, rows};

use super::{Chooser, Kind};
use crate::pool::MAIN;

impl Chooser<'_> {
    /// An outsider would load a library that it uses a second time, with types and static fields of its own. And it grants
    /// its internals by name.
    pub(super) fn follow_outsiders(&mut self) {
        let pool = self.pool;
        let is_framework = |it: &Module| it.assembly_name().is_some_and(|it| it.is_framework());
        // A framework uses nothing but its own assemblies, though a package may bring a newer one.
        let looks_into_framework =
            self.remaining()[1..].iter().any(|&it| is_framework(pool.member(it)));
        let mut seen: FxHashSet<*const Module> = FxHashSet::default();
        let mut pending: Vec<&Module> =
            pool.all().filter(|&it| !self.is_merged(it)).map(|it| pool.member(it)).collect();
        let outside = |module: &Module, id| {
            let name = module.referenced_name(id);
            let is_relevant =
                pool.named(name.name).is_none() && (looks_into_framework || !name.is_framework());
            is_relevant.then(|| pool.assembly(&name)).flatten()
        };
        for module in self.remaining().into_iter().map(|it| pool.member(it)) {
            // Even one of the framework's may have a library for its friend.
            let names = module.ids().map(|id| module.referenced_name(id));
            let others = names.filter(|it| pool.named(it.name).is_none());
            pending.extend(others.filter_map(|it| pool.assembly(&it)));
        }

        while let Some(outsider) = pending.pop() {
            if !seen.insert(outsider) {
                continue;
            }
            let name = outsider.assembly_name().unwrap_or_default().name;
            let mut dependants = Vec::new();
            for id in needed_references(outsider, is_framework(outsider)) {
                pending.extend(outside(outsider, id));
                let used = pool.named(outsider.referenced_name(id).name);
                dependants
                    .extend(used.map(|it| (it, format!("{name} is not merged, and uses it"))));
            }
            let friends: Vec<_> = outsider.friends().filter_map(|it| pool.named(it)).collect();
            if self.loses_name(MAIN) || !friends.contains(&MAIN) {
                let users = friends
                    .into_iter()
                    .filter(|&it| pool.member(it).find_assembly_ref(name).is_some());
                dependants.extend(
                    users.map(|it| {
                        (it, format!("{name} is not merged, and grants it its internals"))
                    }),
                );
            }
            for (member, clause) in dependants {
                if self.is_merged(member) && self.loses_name(member) {
                    self.leave(member, Kind::Consequence, clause, None);
                    pending.extend((member != MAIN).then(|| pool.member(member)));
                }
            }
        }
    }
}

/// A facade of the framework forwards to far more than anybody uses.
fn needed_references(module: &Module, is_framework: bool) -> Vec<AssemblyRefId> {
    if !is_framework {
        return module.ids().collect();
    }
    let mut scopes: Vec<_> =
        module.rows::<rows::TypeRef>().filter_map(|(_, it)| it.scope.id()).collect();
    scopes.sort_unstable();
    scopes.dedup();
    scopes
}
