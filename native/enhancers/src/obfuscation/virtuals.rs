//! Keeps a virtual method's name wherever it must match one that stays.
//!
//! Methods are grouped by name alone. That may join overloads needlessly, but it needs no signatures
//! and so holds through any generic instantiation.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, method};
use weft_model::{Definition, Home, MethodId, Module, Resolver, limits, rows};

use super::kept::{Kept, Reason};

type Type<'r> = Definition<'r, rows::TypeDef>;

pub(super) fn keep_whole_groups(resolver: Resolver<'_, '_>, kept: &mut Kept<'_>) {
    let module = kept.module;
    let mut hierarchy = Hierarchy {
        resolver,
        supertypes: FxHashMap::default(),
        foreign_names: FxHashMap::default(),
    };
    let mut neighbours: FxHashMap<MethodId, Vec<MethodId>> = FxHashMap::default();
    for id in module.ids::<rows::TypeDef>() {
        // A base's method can implement an interface of the derived type, so all of them meet here.
        let (types, is_complete) = hierarchy.closure(Definition { home: Home::Own, id });
        let (own, foreign): (Vec<_>, Vec<_>) =
            types.into_iter().partition(|it| it.home == Home::Own);
        let foreign: Vec<_> = foreign.into_iter().map(|it| hierarchy.virtual_names(it)).collect();
        let mut by_name: FxHashMap<&str, Vec<MethodId>> = FxHashMap::default();
        for method in own.iter().flat_map(|it| virtual_methods(module, it.id)) {
            by_name.entry(module.string(module.get(method).name)).or_default().push(method);
        }
        for (name, group) in by_name {
            let flags = |it: &MethodId| module.get(*it).flags;
            let is_explicit = group
                .iter()
                .all(|it| flags(it) & access::MASK == access::PRIVATE && name.contains('.'));
            // Reference assemblies leave out internal methods, which a friend can still override.
            let overrides_unseen =
                group.iter().all(|it| flags(it) & (method::NEW_SLOT | method::STATIC) == 0);
            if foreign.iter().any(|names| names.contains(name))
                || overrides_unseen && is_complete && !is_explicit
            {
                kept.keep(group[0], Reason::Override);
            } else if !is_complete && !is_explicit {
                kept.keep(group[0], Reason::UnknownBase);
            }
            for pair in group.windows(2) {
                link(&mut neighbours, pair[0], pair[1]);
                link(&mut neighbours, pair[1], pair[0]);
            }
        }
    }

    let mut pending: Vec<MethodId> =
        neighbours.keys().copied().filter(|&it| kept.reason(it).is_some()).collect();
    while let Some(method) = pending.pop() {
        for other in neighbours.remove(&method).into_iter().flatten() {
            kept.keep(other, Reason::Override);
            pending.push(other);
        }
    }
    keep_members_of_kept_accessors(kept);
}

fn link(neighbours: &mut FxHashMap<MethodId, Vec<MethodId>>, from: MethodId, to: MethodId) {
    let linked = neighbours.entry(from).or_default();
    if linked.last() != Some(&to) {
        linked.push(to);
    }
}

/// Reflection matches an overriding property with its base by name.
fn keep_members_of_kept_accessors(kept: &mut Kept<'_>) {
    for (_, row) in kept.module.rows::<rows::MethodSemantics>() {
        if let Some(reason @ (Reason::Override | Reason::UnknownBase)) = kept.reason(row.method) {
            kept.keep(row.association, reason);
        }
    }
}

fn virtual_methods(module: &Module, id: weft_model::TypeDefId) -> impl Iterator<Item = MethodId> {
    module.methods(id).filter(|&it| module.get(it).flags & method::VIRTUAL != 0)
}

struct Hierarchy<'m, 'r> {
    resolver: Resolver<'m, 'r>,
    /// The base type and the interfaces of each type; `None` for one that cannot be resolved.
    supertypes: FxHashMap<Type<'r>, Vec<Option<Type<'r>>>>,
    foreign_names: FxHashMap<Type<'r>, Rc<FxHashSet<&'m str>>>,
}

impl<'m, 'r: 'm> Hierarchy<'m, 'r> {
    /// A type with all its bases and interfaces, and whether all could be found.
    fn closure(&mut self, start: Type<'r>) -> (Vec<Type<'r>>, bool) {
        let resolver = self.resolver;
        let (mut found, mut seen, mut is_complete) =
            (vec![start], FxHashSet::from_iter([start]), true);
        let mut next = 0;
        while let Some(&Definition { home, id }) =
            found.get(next).filter(|_| next < limits::TYPE_NESTING)
        {
            let supertypes = self.supertypes.entry(found[next]).or_insert_with(|| {
                let module = resolver.module(home);
                let interfaces =
                    module.rows_about::<rows::InterfaceImpl>(id).map(|(_, row)| row.interface);
                let tokens =
                    interfaces.chain([module.get(id).extends]).filter(|token| !token.is_null());
                tokens.map(|token| resolver.resolve_type(home, token).ok()).collect()
            });
            is_complete &= supertypes.iter().all(Option::is_some);
            found.extend(supertypes.iter().flatten().filter(|&&it| seen.insert(it)));
            next += 1;
        }
        let is_complete = is_complete && next == found.len();
        (found, is_complete)
    }

    fn virtual_names(&mut self, of: Type<'r>) -> Rc<FxHashSet<&'m str>> {
        let module = self.resolver.module(of.home);
        let names = || {
            Rc::new(
                virtual_methods(module, of.id)
                    .map(|it| module.string(module.get(it).name))
                    .collect(),
            )
        };
        self.foreign_names.entry(of).or_insert_with(names).clone()
    }
}
