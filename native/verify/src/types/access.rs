//! Who may name a type or use a member (ECMA-335 I.8.5.3).

use weft_model::flags::{access, type_def};
use weft_model::{Home, Module, TypeDefId};

use super::{Def, Kind, Ty, World, parts_of};

/// How much of another assembly the module under test may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    Public,
    Internal,
    Everything,
}

/// Whether `module` has an assembly attribute of that name which names `other`.
fn grants(module: &Module, attribute: &str, other: &str) -> bool {
    module.assembly_id().into_iter().flat_map(|assembly| module.attributes(assembly)).any(|id| {
        module.is_type(module.attribute_type(id), "System.Runtime.CompilerServices", attribute)
            && module.attribute_text(id).and_then(|text| text.split(',').next()).is_some_and(
                |name| name.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case(other),
            )
    })
}

/// A type's visibility as the access of a member of whatever is around it.
fn access_of(flags: u32) -> u16 {
    match flags & type_def::VISIBILITY {
        type_def::PUBLIC | type_def::NESTED_PUBLIC => access::PUBLIC,
        type_def::NESTED_PRIVATE => access::PRIVATE,
        type_def::NESTED_FAMILY => access::FAMILY,
        type_def::NESTED_FAMILY_AND_ASSEMBLY => access::FAMILY_AND_ASSEMBLY,
        type_def::NESTED_FAMILY_OR_ASSEMBLY => access::FAMILY_OR_ASSEMBLY,
        _ => access::ASSEMBLY,
    }
}

impl<'a> World<'a> {
    fn trust(&mut self, home: Home<'a>) -> Trust {
        let Home::Foreign(module) = home else { return Trust::Internal };
        let own = self.own;
        *self.definitions.friends.entry(home).or_insert_with(|| {
            match (own.assembly_name(), module.assembly_name()) {
                (Some(_), Some(theirs))
                    if grants(own, "IgnoresAccessChecksToAttribute", theirs.name) =>
                {
                    Trust::Everything
                }
                (Some(ours), Some(_))
                    if !grants(module, "InternalsVisibleToAttribute", ours.name) =>
                {
                    Trust::Public
                }
                // A netmodule does not say which assembly it is part of.
                _ => Trust::Internal,
            }
        })
    }

    pub fn sees_internals_of(&mut self, home: Home<'a>) -> bool {
        self.trust(home) >= Trust::Internal
    }

    /// Whether all code of the module under test may use a member with these flags.
    pub(super) fn is_open_to_module(&mut self, home: Home<'a>, flags: u16) -> bool {
        match flags & access::MASK {
            access::PUBLIC => true,
            access::ASSEMBLY | access::FAMILY_OR_ASSEMBLY => self.sees_internals_of(home),
            access::COMPILER_CONTROLLED => home == Home::Own,
            _ => self.trust(home) == Trust::Everything,
        }
    }

    pub(super) fn is_visible_everywhere(&mut self, home: Home<'a>, id: TypeDefId) -> bool {
        let module = self.resolver.module(home);
        let mut nesting = module.nesting(id).filter_map(|token| token.id());
        nesting.all(|id: TypeDefId| self.is_open_to_module(home, access_of(module.get(id).flags)))
    }

    /// Whether the current scope may use a member of `owner` with these flags.
    pub fn can_access(&mut self, owner: Def, flags: u16) -> bool {
        let info = *self.def(owner);
        let is_global = info.id.row() == 1 && info.home == Home::Own;
        if is_global || self.is_open_to_module(info.home, flags) {
            return true;
        }
        let own = self.own;
        if info.home == Home::Own
            && own.nesting(self.scope.owner()).any(|token| token == info.id.token())
        {
            return true;
        }
        let for_family = match flags & access::MASK {
            access::FAMILY | access::FAMILY_OR_ASSEMBLY => true,
            access::FAMILY_AND_ASSEMBLY => self.sees_internals_of(info.home),
            _ => false,
        };
        for_family
            && own.nesting(self.scope.owner()).any(|user| {
                let user = self.type_token(Home::Own, user);
                let (supertypes, fault) = self.supertypes(user);
                let derives = supertypes
                    .into_iter()
                    .any(|at| self.definition(self.item(at)) == Ok(Some(owner)));
                derives || self.holds(fault.map_or(Ok(false), Err))
            })
    }

    /// The part of a type that the current scope may not name.
    #[inline]
    pub fn hidden_part(&mut self, ty: Ty) -> Option<Ty> {
        if !self.traits(ty).is_restricted {
            return None;
        }
        let kind = self.kind(ty);
        if let Kind::Named(def, _) = kind
            && !self.can_name(def)
        {
            return Some(ty);
        }
        let (first, rest) = parts_of(kind);
        first
            .and_then(|part| self.hidden_part(part))
            .or_else(|| rest.into_iter().find_map(|at| self.hidden_part(self.item(at))))
    }

    pub fn can_name(&mut self, def: Def) -> bool {
        let info = *self.def(def);
        info.is_visible
            || info.module.nesting(info.id).filter_map(|token| token.id()).all(|id: TypeDefId| {
                let access = access_of(info.module.get(id).flags);
                match info.module.enclosing(id).map(|outer| self.resolve(info.home, outer)) {
                    Some(outer) => outer.ok().is_none_or(|outer| self.can_access(outer, access)),
                    None => self.is_open_to_module(info.home, access),
                }
            })
    }
}
