//! Keeps a virtual method's name wherever it must match one that stays.
//!
//! Methods are grouped by name alone. That may join overloads needlessly, but it needs no signatures, and so holds
//! where references are missing.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, method};
use weft_model::{Definition, Home, MethodId, Module, Token, TypeDefId, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Ancestors, Reach, TypeDefinition, Types};

use super::kept::{Kept, Reason, Site, supertypes};

/// A type's virtual methods.
pub(super) fn by_name(module: &Module, id: TypeDefId) -> FxHashMap<&str, Vec<MethodId>> {
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, row) in module.methods(id).map(|id| (id, module.get(id))) {
        if row.flags & method::VIRTUAL != 0 {
            groups.entry(module.string(row.name)).or_default().push(id);
        }
    }
    groups
}

/// The virtual methods of one type and name.
#[derive(Clone, Copy)]
struct Overloads {
    first: MethodId,
    are_private: bool,
    are_overrides: bool,
}

struct Groups<'m, 'r> {
    types: Types<'m, 'r>,
    overloads: FxHashMap<TypeDefinition<'r>, FxHashMap<&'m str, Overloads>>,
    /// The methods of the edited module that must share their fate.
    neighbours: FxHashMap<MethodId, Vec<MethodId>>,
}

pub(super) fn keep_whole_groups(types: Types<'_, '_>, kept: &mut Kept<'_>) -> Result<(), Failure> {
    let mut groups =
        Groups { types, overloads: FxHashMap::default(), neighbours: FxHashMap::default() };
    for id in kept.module.ids::<rows::TypeDef>() {
        groups.join_in(id, kept)?;
    }

    let mut neighbours = groups.neighbours;
    let mut pending: Vec<MethodId> =
        neighbours.keys().copied().filter(|&it| kept.reason(it).is_some()).collect();
    pending.sort_by_key(|it| it.token().0);
    while let Some(method) = pending.pop() {
        let site = match kept.cause(method) {
            Some(cause) if cause.site != Site::Itself => cause.site,
            _ => Site::Declaration(method.token()),
        };
        for other in neighbours.remove(&method).into_iter().flatten() {
            kept.keep(other, Reason::Override.at(site));
            pending.push(other);
        }
    }
    keep_members_of_kept_accessors(kept);
    Ok(())
}

impl<'m, 'r: 'm> Groups<'m, 'r> {
    /// A base's method can implement an interface of the derived type, so the methods of all supertypes meet there.
    fn join_in(&mut self, id: TypeDefId, kept: &mut Kept<'_>) -> Result<(), Failure> {
        let ancestors = self.types.ancestors(Definition { home: Home::Own, id }, Reach::All)?;
        ancestors.all.iter().for_each(|&it| self.read(it));
        for name in self.names_that_meet(&ancestors)? {
            let declared =
                ancestors.all.iter().filter_map(|it| Some((*it, *self.overloads[it].get(name)?)));
            let (own, foreign): (Vec<_>, Vec<_>) =
                declared.partition(|(it, _)| it.home == Home::Own);
            let Some(&(_, Overloads { first, .. })) = own.first() else { continue };
            let is_explicit = name.contains('.') && own.iter().all(|(_, it)| it.are_private);
            // Reference assemblies leave out internal methods, which a friend can still override.
            let overrides_unseen = own.iter().all(|(_, it)| it.are_overrides);
            let is_complete = ancestors.gap.is_none();
            if !foreign.is_empty() || overrides_unseen && is_complete && !is_explicit {
                if kept.cause(first).is_none() {
                    let through = foreign.first().and_then(|(it, _)| self.supertype_below(id, *it));
                    let site = through.map_or(Site::Itself, |it| Site::Supertype(id, it));
                    kept.keep(first, Reason::Override.at(site));
                }
            } else if !is_complete && !is_explicit {
                kept.keep(first, Reason::UnknownBase);
            }
            own.array_windows().for_each(|[(_, a), (_, b)]| self.link(a.first, b.first));
        }
        Ok(())
    }

    /// The base class or listed interface through which a type has that ancestor.
    fn supertype_below(&self, id: TypeDefId, ancestor: TypeDefinition<'r>) -> Option<Token> {
        supertypes(self.types.resolver.own, id).find(|&token| {
            let found = self.types.resolver.resolve_type(Home::Own, token).ok();
            let above = found.and_then(|it| self.types.ancestors(it, Reach::All).ok());
            above.is_some_and(|it| it.all.contains(&ancestor))
        })
    }

    /// Leaves out the names that meet in just the same way in the nearest supertype.
    fn names_that_meet(&self, ancestors: &Ancestors<'r>) -> Result<FxHashSet<&'m str>, Failure> {
        let mut inherited = FxHashSet::default();
        if let Some(&nearest) = ancestors.all.get(1).filter(|it| it.home == Home::Own) {
            let further = self.types.ancestors(nearest, Reach::All)?;
            if further.gap.is_some() == ancestors.gap.is_some()
                && !further.all.contains(&ancestors.all[0])
            {
                inherited.extend(further.all.iter().copied());
            }
        }
        let is_new = |it: &&TypeDefinition<'r>| {
            !inherited.contains(*it) && (it.home == Home::Own || !inherited.is_empty())
        };
        Ok(ancestors
            .all
            .iter()
            .filter(is_new)
            .flat_map(|it| self.overloads[it].keys().copied())
            .collect())
    }

    fn read(&mut self, of: TypeDefinition<'r>) {
        if self.overloads.contains_key(&of) {
            return;
        }
        let (module, mut overloads) = (self.types.module(of.home), FxHashMap::default());
        for (name, methods) in by_name(module, of.id) {
            let all = |test: fn(u16) -> bool| methods.iter().all(|&it| test(module.get(it).flags));
            // Debuggers and profilers know a state machine's step by its name.
            if all(is_bound_by_row) && name != "MoveNext" {
                continue;
            }
            if of.home == Home::Own {
                methods.array_windows().for_each(|&[a, b]| self.link(a, b));
            }
            let are_private = all(|flags| flags & access::MASK == access::PRIVATE);
            let are_overrides = all(|flags| flags & (method::NEW_SLOT | method::STATIC) == 0);
            overloads.insert(name, Overloads { first: methods[0], are_private, are_overrides });
        }
        self.overloads.insert(of, overloads);
    }

    fn link(&mut self, a: MethodId, b: MethodId) {
        for (from, to) in [(a, b), (b, a)] {
            let linked = self.neighbours.entry(from).or_default();
            if !linked.iter().rev().take(2).any(|&it| it == to) {
                linked.push(to);
            }
        }
    }
}

/// Such a method can neither override nor be overridden by name, so only a `MethodImpl` row leads to it.
fn is_bound_by_row(flags: u16) -> bool {
    const APART: u16 = method::NEW_SLOT | method::FINAL;
    flags & access::MASK == access::PRIVATE && flags & APART == APART
}

/// Reflection matches an overriding property with its base by name.
fn keep_members_of_kept_accessors(kept: &mut Kept<'_>) {
    for (_, row) in kept.module.rows::<rows::MethodSemantics>() {
        if let Some(cause) = kept.cause(row.method)
            && matches!(cause.reason, Reason::Override | Reason::UnknownBase)
        {
            kept.keep(row.association, cause);
        }
    }
}
