//! What the code of one type may name.

use weft_model::{Definition, Home, Row, Token, TypeDefId, Viewer};

use super::{Instance, TypeDefinition, Types};

#[derive(Clone, Copy)]
pub struct Access<'m, 'r> {
    pub types: Types<'m, 'r>,
    /// A type of the edited module.
    pub host: TypeDefId,
}

impl<'m, 'r: 'm> Access<'m, 'r> {
    /// Whether the host may name the type and all its arguments.
    pub fn to_instance(self, instance: &Instance<'r>) -> bool {
        let arguments = instance.arguments.iter().flat_map(|it| it.tokens());
        arguments.chain([instance.definition]).all(|it| self.to_type(it))
    }

    /// Whether the host may use the field or the method on an object that is not a host.
    pub fn to_member<R: Row>(self, member: Definition<'r, R>) -> bool {
        self.admits(member.home, member.id.token(), |_| false)
    }

    /// Whether the host may use the field or the method on itself.
    pub fn to_inherited_member(self, home: Home<'r>, member: Token) -> bool {
        self.admits(home, member, |owner| self.is_derived_from(owner))
    }

    pub fn to_type(self, Definition { home, id }: TypeDefinition<'r>) -> bool {
        let mut nesting = self.types.module(home).nesting(id).filter_map(Token::id);
        nesting
            .all(|id: TypeDefId| self.admits(home, id.token(), |outer| self.is_derived_from(outer)))
    }

    pub fn to_internals(self, home: Home<'r>) -> bool {
        let Home::Foreign(library) = home else { return true };
        library.friends().any(|friend| self.types.resolver.own.is_assembly(friend))
    }

    fn admits(
        self,
        home: Home<'r>,
        token: Token,
        is_derived: impl Fn(TypeDefinition<'r>) -> bool,
    ) -> bool {
        let module = self.types.module(home);
        let visibility = module.visibility(token);
        visibility.is_public() || {
            let owner = module.declared_member(token).map(|(owner, _)| owner);
            let owner = owner.or_else(|| module.enclosing_type(token.id()?));
            let owner = owner.map(|id| Definition { home, id });
            visibility.admits(Viewer {
                is_inside: owner.is_some_and(|owner| self.scopes().any(|it| it == owner)),
                is_derived: owner.is_some_and(is_derived),
                sees_internals: self.to_internals(home),
            })
        }
    }

    /// The host and the types around it.
    fn scopes(self) -> impl Iterator<Item = TypeDefinition<'r>> {
        let nesting = self.types.resolver.own.nesting(self.host);
        nesting.filter_map(|token| Some(Definition { home: Home::Own, id: token.id()? }))
    }

    fn is_derived_from(self, base: TypeDefinition<'r>) -> bool {
        let resolver = self.types.resolver;
        self.scopes().any(|scope| resolver.ancestry(scope).any(|ancestor| ancestor == Ok(base)))
    }
}
