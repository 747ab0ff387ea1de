//! From the tokens and signatures of any module to [`Type`]s.

use weft_model::attribute::TypeName;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Definition, GenericParamId, Home, Token, TypeDefId, Unresolved, rows};

use super::{Signature, Type, TypeDefinition, Types};

/// A class, a struct or an interface, with its type arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Instance<'r> {
    pub definition: TypeDefinition<'r>,
    pub arguments: Vec<Type<'r>>,
}

impl<'r> Instance<'r> {
    /// `None` for a type without a definition, such as an array or a type parameter.
    pub fn of(of: &Type<'r>) -> Option<Self> {
        Some(Self { definition: of.token()?, arguments: of.arguments().to_vec() })
    }
}

/// A generic parameter.
pub struct Parameter<'r> {
    pub name: String,
    pub flags: u16,
    pub constraints: Vec<Type<'r>>,
}

impl<'m, 'r: 'm> Types<'m, 'r> {
    /// The definition of the type that a token of `home` names or instantiates.
    pub fn definition(
        self,
        home: Home<'r>,
        token: Token,
    ) -> Result<TypeDefinition<'r>, Unresolved> {
        self.index.definitions.get_or_try(&(home, token), || {
            let definition = self.resolver.resolve_type(home, token)?;
            if home == Home::Own && token.id::<rows::TypeRef>().is_some() {
                // The lowest of several, so that the order in which threads ask plays no part.
                let mut own_tokens = self.index.own_tokens.write();
                let known = own_tokens.entry(definition).or_insert(token);
                *known = token.min(*known);
            }
            Ok(definition)
        })
    }

    pub fn signature(self, of: &Instance<'r>) -> Type<'r> {
        let Definition { home, id } = of.definition;
        let module = self.module(home);
        match Primitive::ALL.iter().find(|it| module.is_type(id, "System", it.type_name())) {
            Some(&primitive) => Type::Primitive(primitive),
            None => Type::named(of.definition, module.is_value_type(id))
                .with_arguments(of.arguments.clone()),
        }
    }

    /// A type from a signature of `home`.
    pub fn of(self, home: Home<'r>, declared: &TypeSig) -> Result<Type<'r>, Unresolved> {
        declared.try_map_tokens(&mut |token| self.definition(home, token))
    }

    /// A type of the edited module, as its own code sees it.
    pub fn own(self, id: TypeDefId) -> Instance<'r> {
        self.open(Definition { home: Home::Own, id })
    }

    /// A type over its own generic parameters.
    pub fn open(self, definition: TypeDefinition<'r>) -> Instance<'r> {
        let parameters = self.module(definition.home).generic_params(definition.id);
        Instance {
            definition,
            arguments: (0..parameters.count() as u32).map(Type::TypeParam).collect(),
        }
    }

    /// A type of the edited module's core library.
    pub fn core(
        self,
        namespace: &str,
        name: &str,
        arguments: Vec<Type<'r>>,
    ) -> Result<Instance<'r>, Unresolved> {
        let own = self.resolver.own;
        let core = own.core_reference().map(|id| self.resolver.assembly(&own.referenced_name(id)));
        let definition =
            self.resolver.find_type(core.unwrap_or(Ok(Home::Own))?, namespace, name)?;
        Ok(Instance { definition, arguments })
    }

    /// Whether the type is the one of that name, or an instance of it.
    pub fn is(self, of: &Type<'r>, namespace: &str, name: &str) -> bool {
        of.token().is_some_and(|it| self.module(it.home).is_type(it.id, namespace, name))
    }

    /// A type from a signature in the definition of `owner`.
    pub fn declared_in(
        self,
        owner: &Instance<'r>,
        declared: &TypeSig,
    ) -> Result<Type<'r>, Unresolved> {
        Ok(self.of(owner.definition.home, declared)?.instantiate(&owner.arguments, &[])?)
    }

    /// The type that a token names in the definition of `owner`.
    pub fn type_in(self, owner: &Instance<'r>, token: Token) -> Result<Type<'r>, Unresolved> {
        self.declared_in(owner, &self.module(owner.definition.home).type_of(token)?)
    }

    /// The signature of a method or a property of `owner`.
    pub fn member_in(
        self,
        owner: &Instance<'r>,
        member: Token,
    ) -> Result<Signature<'r>, Unresolved> {
        self.member_of(owner.definition.home, member, &owner.arguments)
    }

    pub fn member_of(
        self,
        home: Home<'r>,
        member: Token,
        type_arguments: &[Type<'r>],
    ) -> Result<Signature<'r>, Unresolved> {
        let declared = self.module(home).method_sig(member)?;
        let resolved = declared.try_map_tokens(&mut |token| self.definition(home, token))?;
        Ok(resolved.instantiate(type_arguments, &[])?)
    }

    /// The generic parameters of `owner` itself or of one of its methods.
    pub fn parameters_in(
        self,
        owner: &Instance<'r>,
        of: Token,
    ) -> Result<Vec<Parameter<'r>>, Unresolved> {
        let module = self.module(owner.definition.home);
        let constraints = |id: GenericParamId| {
            let rows = module.rows_about::<rows::GenericParamConstraint>(id);
            rows.map(|(_, row)| self.type_in(owner, row.constraint)).collect::<Result<_, _>>()
        };
        let parameter = |(id, row): (_, rows::GenericParam)| {
            let name = module.string(row.name).to_owned();
            Ok(Parameter { name, flags: row.flags, constraints: constraints(id)? })
        };
        module.generic_params(of).map(parameter).collect()
    }

    /// The type that a `typeof` in an attribute of `home` names.
    pub fn named(self, home: Home<'r>, name: &TypeName) -> Result<Type<'r>, Unresolved> {
        let definition = self.resolver.resolve_type_name(home, name)?;
        let arguments =
            name.arguments.iter().map(|it| self.named(home, it)).collect::<Result<_, _>>()?;
        Ok(name.with_suffixes(self.signature(&Instance { definition, arguments })))
    }
}
