//! Types of many modules in one vocabulary.
//!
//! The tokens of a *catalogued* signature number the definitions in a [`Catalog`], and its `!n` are the host's.
//! Two such signatures are the same type if they are equal, and looking at one adds no reference to the module.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::{TypeName, TypeSuffix};
use weft_model::signature::{ArrayShape, MethodSig, Primitive, TypeSig};
use weft_model::{
    Definition, Error, GenericParamId, Home, Module, References, Resolver, Token, TypeDefId,
    Unresolved, limits, rows,
};

use super::members::Members;

pub(crate) type Type<'r> = Definition<'r, rows::TypeDef>;
pub(crate) type Method<'r> = Definition<'r, rows::MethodDef>;

pub(crate) struct Catalog<'r> {
    definitions: RefCell<Vec<Type<'r>>>,
    tokens: RefCell<FxHashMap<Type<'r>, Token>>,
    resolved: RefCell<FxHashMap<(Home<'r>, Token), Token>>,
    /// How the edited module names a catalogued type, as far as that is known.
    imported: RefCell<FxHashMap<Token, Token>>,
    members: RefCell<FxHashMap<Type<'r>, Rc<Members>>>,
    /// Such a module lacks what only its own code may use, and none of its code runs.
    pub is_reference_assembly: bool,
}

impl<'r> Catalog<'r> {
    pub fn new(module: &Module) -> Self {
        let marker = |id| {
            module.find_attribute(
                id,
                "System.Runtime.CompilerServices",
                "ReferenceAssemblyAttribute",
            )
        };
        Self {
            definitions: RefCell::default(),
            tokens: RefCell::default(),
            resolved: RefCell::default(),
            imported: RefCell::default(),
            members: RefCell::default(),
            is_reference_assembly: module.assembly_id().and_then(marker).is_some(),
        }
    }

    fn token(&self, definition: Type<'r>) -> Token {
        *self.tokens.borrow_mut().entry(definition).or_insert_with(|| {
            let mut definitions = self.definitions.borrow_mut();
            definitions.push(definition);
            TypeDefId::new(definitions.len() as u32).token()
        })
    }

    pub fn definition(&self, token: Token) -> Type<'r> {
        self.definitions.borrow()[token.row() as usize - 1]
    }

    pub fn import_token(
        &self,
        module: &mut Module,
        references: &dyn References,
        catalogued: Token,
    ) -> Result<Token, Unresolved> {
        if let Some(&known) = self.imported.borrow().get(&catalogued) {
            return Ok(known);
        }
        let token = module.import_type(references, self.definition(catalogued))?;
        self.imported.borrow_mut().insert(catalogued, token);
        Ok(token)
    }

    /// A catalogued type in the edited module's terms.
    pub fn import(
        &self,
        module: &mut Module,
        references: &dyn References,
        catalogued: &TypeSig,
    ) -> Result<TypeSig, Unresolved> {
        catalogued.try_map_tokens(&mut |token| self.import_token(module, references, token))
    }

    pub fn import_all(
        &self,
        module: &mut Module,
        references: &dyn References,
        catalogued: &[TypeSig],
    ) -> Result<Vec<TypeSig>, Unresolved> {
        catalogued.iter().map(|it| self.import(module, references, it)).collect()
    }

    pub fn forget_members(&self, edited: TypeDefId) {
        self.members.borrow_mut().remove(&Definition { home: Home::Own, id: edited });
    }
}

/// A class or an interface, with catalogued type arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Instance<'r> {
    pub definition: Type<'r>,
    pub arguments: Vec<TypeSig>,
}

/// A generic parameter, with catalogued constraints.
pub(crate) struct Parameter {
    pub name: String,
    pub flags: u16,
    pub constraints: Vec<TypeSig>,
}

#[derive(Clone, Copy)]
pub(crate) struct Types<'m, 'r> {
    pub resolver: Resolver<'m, 'r>,
    pub catalog: &'m Catalog<'r>,
}

impl<'m, 'r: 'm> Types<'m, 'r> {
    pub fn module(self, home: Home<'r>) -> &'m Module {
        self.resolver.module(home)
    }

    pub fn members(self, of: Type<'r>) -> Rc<Members> {
        let mut members = self.catalog.members.borrow_mut();
        members.entry(of).or_insert_with(|| Members::of(self.module(of.home), of.id).into()).clone()
    }

    pub fn signature(self, of: &Instance<'r>) -> TypeSig {
        let Definition { home, id } = of.definition;
        let module = self.module(home);
        let primitive =
            Primitive::ALL.iter().find(|it| module.is_type(id, "System", it.type_name()));
        match primitive {
            Some(&primitive) => TypeSig::Primitive(primitive),
            None => TypeSig::named(self.catalog.token(of.definition), module.is_value_type(id))
                .with_arguments(of.arguments.clone()),
        }
    }

    /// `None` for a type without a definition, such as an array or a type parameter.
    pub fn instance(self, of: &TypeSig) -> Option<Instance<'r>> {
        let definition = self.catalog.definition(of.token()?);
        Some(Instance { definition, arguments: of.arguments().to_vec() })
    }

    fn catalogued(self, home: Home<'r>, token: Token) -> Result<Token, Unresolved> {
        if let Some(&known) = self.catalog.resolved.borrow().get(&(home, token)) {
            return Ok(known);
        }
        let catalogued = self.catalog.token(self.resolver.resolve_type(home, token)?);
        self.catalog.resolved.borrow_mut().insert((home, token), catalogued);
        if home == Home::Own && token.id::<rows::TypeSpec>().is_none() {
            self.catalog.imported.borrow_mut().entry(catalogued).or_insert(token);
        }
        Ok(catalogued)
    }

    /// A type from a signature of `home`.
    pub fn of(self, home: Home<'r>, declared: &TypeSig) -> Result<TypeSig, Unresolved> {
        declared.try_map_tokens(&mut |token| self.catalogued(home, token))
    }

    /// A type of the edited module, as its own code sees it.
    pub fn own(self, id: TypeDefId) -> Instance<'r> {
        let arguments = self.resolver.own.own_type_arguments(id);
        Instance { definition: Definition { home: Home::Own, id }, arguments }
    }

    /// A type of the edited module's core library.
    pub fn core(
        self,
        namespace: &str,
        name: &str,
        arguments: Vec<TypeSig>,
    ) -> Result<Instance<'r>, Unresolved> {
        let own = self.resolver.own;
        let core = own.core_reference().map(|id| self.resolver.assembly(&own.referenced_name(id)));
        let definition =
            self.resolver.find_type(core.unwrap_or(Ok(Home::Own))?, namespace, name)?;
        Ok(Instance { definition, arguments })
    }

    /// Whether the type is the one of that name, or an instance of it.
    pub fn is(self, of: &TypeSig, namespace: &str, name: &str) -> bool {
        let definition = of.token().map(|token| self.catalog.definition(token));
        definition.is_some_and(|it| self.module(it.home).is_type(it.id, namespace, name))
    }

    /// The type that a token names in the definition of `owner`.
    pub fn type_in(self, owner: &Instance<'r>, token: Token) -> Result<TypeSig, Unresolved> {
        let home = owner.definition.home;
        Ok(self.of(home, &self.module(home).type_of(token)?)?.substitute(&owner.arguments, &[]))
    }

    /// The signature of a method or a property of `owner`.
    pub fn member_in(self, owner: &Instance<'r>, member: Token) -> Result<MethodSig, Unresolved> {
        self.member_of(owner.definition.home, member, &owner.arguments)
    }

    pub fn member_of(
        self,
        home: Home<'r>,
        member: Token,
        type_arguments: &[TypeSig],
    ) -> Result<MethodSig, Unresolved> {
        let declared = self.module(home).method_sig(member)?;
        let catalogued = declared.try_map_tokens(&mut |token| self.catalogued(home, token))?;
        Ok(catalogued.substitute(type_arguments, &[]))
    }

    /// The generic parameters of `owner` itself or of one of its methods.
    pub fn parameters_in(
        self,
        owner: &Instance<'r>,
        of: Token,
    ) -> Result<Vec<Parameter>, Unresolved> {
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
    pub fn named(self, home: Home<'r>, name: &TypeName) -> Result<TypeSig, Unresolved> {
        let definition = self.resolver.resolve_type_name(home, name)?;
        let arguments =
            name.arguments.iter().map(|it| self.named(home, it)).collect::<Result<_, _>>()?;
        let element = self.signature(&Instance { definition, arguments });
        Ok(name.suffixes.iter().fold(element, |inner, suffix| match *suffix {
            TypeSuffix::Pointer => TypeSig::Pointer(inner.into()),
            TypeSuffix::ByRef => inner.by_ref(),
            TypeSuffix::Vector => inner.vector(),
            TypeSuffix::Array { rank } => {
                // Compilers spell out the lower bounds, and signatures are compared as they are spelt.
                let lower_bounds = vec![0; rank as usize];
                TypeSig::Array(
                    inner.into(),
                    ArrayShape { rank, sizes: vec![], lower_bounds }.into(),
                )
            }
        }))
    }

    /// A class and then its bases, without `System.Object`.
    pub fn lineage(self, start: &Instance<'r>) -> Result<Vec<Instance<'r>>, Unresolved> {
        let mut lineage: Vec<Instance<'r>> = Vec::new();
        let mut next = Some(start.clone());
        while let Some(class) = next {
            let base = self.module(class.definition.home).get(class.definition.id).extends;
            if base.is_null() {
                break;
            }
            if lineage.iter().any(|derived| derived.definition == class.definition) {
                return Err(self.inherits_from_itself(class.definition));
            }
            next = self.instance(&self.type_in(&class, base)?);
            lineage.push(class);
        }
        Ok(lineage)
    }

    /// The interfaces that these types list, with all that those inherit, each once.
    pub fn interfaces(self, types: &[Instance<'r>]) -> Result<Vec<Instance<'r>>, Unresolved> {
        let mut found: Vec<(Instance<'r>, Option<usize>)> =
            types.iter().map(|it| (it.clone(), None)).collect();
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some((heir, _)) = found.get(next).cloned() {
            let Definition { home, id } = heir.definition;
            for (_, row) in self.module(home).rows_about::<rows::InterfaceImpl>(id) {
                let inherited = self.instance(&self.type_in(&heir, row.interface)?);
                let Some(inherited) = inherited.filter(|it| seen.insert(it.clone())) else {
                    continue;
                };
                let heirs = std::iter::successors(Some(next), |&index| found[index].1);
                if heirs.enumerate().any(|(depth, index)| {
                    found[index].0.definition == inherited.definition
                        || depth > limits::TYPE_NESTING
                }) {
                    return Err(self.inherits_from_itself(inherited.definition));
                }
                found.push((inherited, Some(next)));
            }
            next += 1;
        }
        Ok(found.into_iter().skip(types.len()).map(|(interface, _)| interface).collect())
    }

    /// All that a value of this type converts to, variance aside.
    pub fn supertypes(self, of: &Instance<'r>) -> Result<Vec<Instance<'r>>, Unresolved> {
        let mut supertypes = self.lineage(of)?;
        if supertypes.is_empty() {
            supertypes.push(of.clone());
        }
        supertypes.extend(self.interfaces(&supertypes)?);
        Ok(supertypes)
    }

    fn inherits_from_itself(self, definition: Type<'r>) -> Unresolved {
        let name = self.module(definition.home).type_name(definition.id);
        Error::malformed(format!("{name} inherits from itself")).into()
    }
}
