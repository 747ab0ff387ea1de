//! Who may name a type or a member (ECMA-335 I.8.5.3).

use crate::flags::{access, type_def};
use crate::{Module, Token, TypeDefId, rows};

/// How some code stands to the type that declares a member or a nested type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Viewer {
    /// It is in that type, or in one nested in it.
    pub is_inside: bool,
    /// It is in a type that derives from that one.
    pub is_derived: bool,
    /// It is in the same assembly, or in one that `InternalsVisibleTo` names.
    pub sees_internals: bool,
}

/// The access that a type or a member declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Visibility(u16);

impl Visibility {
    /// From the flags of a field or a method.
    pub fn of_member(flags: u16) -> Self {
        Self(flags & access::MASK)
    }

    pub fn of_type(flags: u32) -> Self {
        Self(match flags & type_def::VISIBILITY {
            type_def::PUBLIC | type_def::NESTED_PUBLIC => access::PUBLIC,
            type_def::NESTED_PRIVATE => access::PRIVATE,
            type_def::NESTED_FAMILY => access::FAMILY,
            type_def::NESTED_FAMILY_AND_ASSEMBLY => access::FAMILY_AND_ASSEMBLY,
            type_def::NESTED_FAMILY_OR_ASSEMBLY => access::FAMILY_OR_ASSEMBLY,
            _ => access::ASSEMBLY,
        })
    }

    pub fn admits(self, Viewer { is_inside, is_derived, sees_internals }: Viewer) -> bool {
        is_inside
            || match self.0 {
                access::PUBLIC => true,
                access::FAMILY => is_derived,
                access::ASSEMBLY => sees_internals,
                access::FAMILY_OR_ASSEMBLY => is_derived || sees_internals,
                access::FAMILY_AND_ASSEMBLY => is_derived && sees_internals,
                _ => false,
            }
    }

    pub fn is_public(self) -> bool {
        self.admits(Viewer::default())
    }

    /// Whether it admits all whom `other` does.
    pub fn includes(self, other: Self) -> bool {
        let viewer = |bits: u8| Viewer {
            is_inside: false,
            is_derived: bits & 1 != 0,
            sees_internals: bits & 2 != 0,
        };
        (0..4).map(viewer).all(|it| self.admits(it) || !other.admits(it))
    }
}

impl Module {
    /// The flags of a field or a method; of a property or an event, those of its most visible accessor.
    pub fn member_flags(&self, member: Token) -> u16 {
        let own = member.id::<rows::Field>().map(|id| self.get(id).flags);
        own.or(member.id::<rows::MethodDef>().map(|id| self.get(id).flags)).unwrap_or_else(|| {
            let accessors = self.accessors(member).map(|(_, accessor)| self.get(accessor).flags);
            accessors.max_by_key(|flags| flags & access::MASK).unwrap_or(0)
        })
    }

    /// Of a type, a field, a method, a property or an event, whatever the types around it declare.
    pub fn visibility(&self, definition: impl Into<Token>) -> Visibility {
        let definition = definition.into();
        match definition.id::<rows::TypeDef>() {
            Some(id) => Visibility::of_type(self.get(id).flags),
            None => Visibility::of_member(self.member_flags(definition)),
        }
    }

    /// Whether code in another assembly can name the type, if need be from a class derived from one around it.
    pub fn is_exposed(&self, id: TypeDefId, sees_internals: bool) -> bool {
        let viewer = Viewer { is_inside: false, is_derived: true, sees_internals };
        self.nesting(id).all(|part| self.visibility(part).admits(viewer))
    }

    /// The simple names that `InternalsVisibleTo` gives.
    pub fn friends(&self) -> impl Iterator<Item = &str> {
        let attributes = self.assembly_id().into_iter().flat_map(|id| self.attributes(id));
        let grants = attributes.filter(|&attribute| {
            let of = self.attribute_type(attribute);
            self.is_type(of, "System.Runtime.CompilerServices", "InternalsVisibleToAttribute")
        });
        grants.filter_map(|grant| Some(self.attribute_text(grant)?.split(',').next()?.trim()))
    }
}
