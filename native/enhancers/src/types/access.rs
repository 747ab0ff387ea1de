//! What a host's code may name.

use weft_model::flags::{access, type_def};
use weft_model::{Definition, Home, TypeDefId};

use super::catalog::{Instance, Method, Type, Types};

#[derive(Clone, Copy)]
pub(crate) struct Access<'m, 'r> {
    pub types: Types<'m, 'r>,
    pub host: TypeDefId,
}

impl<'m, 'r: 'm> Access<'m, 'r> {
    /// Whether the host may name the type and all its arguments.
    pub fn to_instance(self, instance: &Instance<'r>) -> bool {
        let check = &mut |token| {
            self.to_type(self.types.catalog.definition(token)).then_some(token).ok_or(())
        };
        self.to_type(instance.definition)
            && instance.arguments.iter().all(|argument| argument.try_map_tokens(check).is_ok())
    }

    /// Whether the host may call the method on an object that is not a host.
    pub fn to_method(self, method: Method<'r>) -> bool {
        let module = self.types.module(method.home);
        let owner = Definition { home: method.home, id: module.declaring_type(method.id) };
        match module.get(method.id).flags & access::MASK {
            access::PUBLIC => true,
            access::ASSEMBLY | access::FAMILY_OR_ASSEMBLY => self.to_internals(method.home),
            _ => self.is_inside(owner),
        }
    }

    fn to_type(self, Definition { home, id }: Type<'r>) -> bool {
        let module = self.types.module(home);
        module.nesting(id).filter_map(|token| token.id()).all(|id: TypeDefId| {
            let outer = module.enclosing_type(id).map(|id| Definition { home, id });
            let is_inside = || outer.is_some_and(|outer| self.is_inside(outer));
            let is_heir = || outer.is_some_and(|outer| self.is_inside_heir_of(outer));
            match module.get(id).flags & type_def::VISIBILITY {
                type_def::PUBLIC | type_def::NESTED_PUBLIC => true,
                type_def::NOT_PUBLIC | type_def::NESTED_ASSEMBLY => self.to_internals(home),
                type_def::NESTED_FAMILY => is_heir(),
                type_def::NESTED_FAMILY_OR_ASSEMBLY => self.to_internals(home) || is_heir(),
                type_def::NESTED_FAMILY_AND_ASSEMBLY => self.to_internals(home) && is_heir(),
                _ => is_inside(),
            }
        })
    }

    /// The host and the types around it.
    fn scopes(self) -> impl Iterator<Item = Type<'r>> {
        let nesting = self.types.resolver.own.nesting(self.host);
        nesting.filter_map(|token| Some(Definition { home: Home::Own, id: token.id()? }))
    }

    fn is_inside(self, outer: Type<'r>) -> bool {
        self.scopes().any(|scope| scope == outer)
    }

    fn is_inside_heir_of(self, base: Type<'r>) -> bool {
        let resolver = self.types.resolver;
        self.scopes().any(|scope| resolver.ancestry(scope).any(|ancestor| ancestor == Ok(base)))
    }

    fn to_internals(self, home: Home<'r>) -> bool {
        let Home::Foreign(library) = home else { return true };
        let attributes = library.assembly_id().into_iter().flat_map(|id| library.attributes(id));
        let mut grants = attributes.filter(|&attribute| {
            let of = library.attribute_type(attribute);
            library.is_type(of, "System.Runtime.CompilerServices", "InternalsVisibleToAttribute")
        });
        grants.any(|grant| {
            let friend = library.attribute_text(grant).and_then(|name| name.split(',').next());
            friend.is_some_and(|friend| self.types.resolver.own.is_assembly(friend.trim()))
        })
    }
}
