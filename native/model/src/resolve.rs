//! From a reference to its definition, through type forwarders.

use std::fmt;

use crate::signature::{MethodSig, TypeSig};
use crate::{
    AssemblyName, Error, Id, MethodId, Module, Row, Table, Token, TypeDefId, limits, rows,
};

/// The assemblies that a module is resolved against. Implementations load them on first use.
pub trait References: Sync {
    fn assembly(&self, name: &AssemblyName<'_>) -> Option<&Module>;

    /// Another module of a multi-module assembly, by its file name.
    fn module(&self, file_name: &str) -> Option<&Module>;

    /// The simple names of the assemblies on offer, in a stable order.
    fn assembly_names(&self) -> Vec<String>;

    /// The file that one of these modules was read from, if any.
    fn path(&self, _module: &Module) -> Option<&str> {
        None
    }
}

/// Resolves nothing outside the module itself.
#[derive(Debug, Clone, Copy)]
pub struct NoReferences;

impl References for NoReferences {
    fn assembly(&self, _: &AssemblyName<'_>) -> Option<&Module> {
        None
    }

    fn module(&self, _: &str) -> Option<&Module> {
        None
    }

    fn assembly_names(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The module that a token belongs to. `Own` borrows nothing, so it can be kept while that module is edited.
#[derive(Clone, Copy)]
pub enum Home<'r> {
    Own,
    Foreign(&'r Module),
}

impl Home<'_> {
    fn address(self) -> *const Module {
        match self {
            Self::Own => std::ptr::null(),
            Self::Foreign(module) => module,
        }
    }
}

impl PartialEq for Home<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Home<'_> {}

impl std::hash::Hash for Home<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Debug for Home<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own => f.write_str("Own"),
            Self::Foreign(module) => {
                write!(f, "Foreign({})", module.assembly_name().unwrap_or_default().name)
            }
        }
    }
}

/// A type, method or field where it is defined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Definition<'r, R: Row> {
    pub home: Home<'r>,
    pub id: Id<R>,
}

/// Why a reference has no definition. The text is a clause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unresolved {
    #[error("the assembly '{0}' is not among the references")]
    Assembly(String),
    #[error("'{assembly}' has no type {name}")]
    Type { assembly: String, name: String },
    #[error("{owner} has no member '{name}' with that signature")]
    Member { owner: String, name: String },
    #[error(transparent)]
    Malformed(#[from] Error),
}

type Resolved<'r, R> = Result<Definition<'r, R>, Unresolved>;

/// A module and its references. Every call looks anew, so callers on a hot path keep the answers.
#[derive(Clone, Copy)]
pub struct Resolver<'m, 'r> {
    pub own: &'m Module,
    pub references: &'r dyn References,
}

impl<'m, 'r: 'm> Resolver<'m, 'r> {
    pub fn new(own: &'m Module, references: &'r dyn References) -> Self {
        Self { own, references }
    }

    #[inline]
    pub fn module(&self, home: Home<'r>) -> &'m Module {
        match home {
            Home::Own => self.own,
            Home::Foreign(module) => module,
        }
    }

    pub fn assembly(&self, name: &AssemblyName<'_>) -> Result<Home<'r>, Unresolved> {
        if self.own.is_assembly(name.name) {
            return Ok(Home::Own);
        }
        self.references
            .assembly(name)
            .map(Home::Foreign)
            .ok_or_else(|| Unresolved::Assembly(name.name.to_owned()))
    }

    /// The definition of a `TypeDef` or a `TypeRef`, or of the generic type that a `TypeSpec` instantiates.
    pub fn resolve_type(&self, home: Home<'r>, token: Token) -> Resolved<'r, rows::TypeDef> {
        let module = self.module(home);
        let token = module.generic_definition(token);
        if let Some(id) = token.id().filter(|_| module.contains(token)) {
            return Ok(Definition { home, id });
        }
        if token.table() != Some(Table::TypeRef) || !module.contains(token) {
            return Err(
                Error::malformed(format!("{token} does not name a class or a value type")).into()
            );
        }

        let mut path: Vec<rows::TypeRef> =
            module.nesting(token).filter_map(Token::id).map(|id| module.get(id)).collect();
        let outermost = path.pop().unwrap_or_default();
        let scope = self.scope(home, outermost.scope)?;
        let mut found = self.find_type(
            scope,
            module.string(outermost.namespace),
            module.string(outermost.name),
        )?;
        while let Some(nested) = path.pop() {
            let (namespace, name) = (module.string(nested.namespace), module.string(nested.name));
            let id = self.module(found.home).find_nested_type(found.id, namespace, name);
            found.id = id.ok_or_else(|| self.no_type(found.home, module.type_name(token)))?;
        }
        Ok(found)
    }

    /// A type that is not nested, which the assembly defines or forwards.
    pub fn find_type(
        &self,
        mut home: Home<'r>,
        namespace: &str,
        name: &str,
    ) -> Resolved<'r, rows::TypeDef> {
        for _ in 0..limits::TYPE_NESTING {
            let module = self.module(home);
            if let Some(id) = module.find_type(namespace, name) {
                return Ok(Definition { home, id });
            }
            let Some(exported) = module.find_exported_type(namespace, name) else { break };
            home = self.scope(home, module.get(exported).implementation)?;
        }
        Err(self.no_type(
            home,
            if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") },
        ))
    }

    fn scope(&self, home: Home<'r>, scope: Token) -> Result<Home<'r>, Unresolved> {
        let module = self.module(home);
        if let Some(id) = scope.id() {
            return self.assembly(&module.referenced_name(id));
        }
        let file = scope.id::<rows::ModuleRef>().map(|id| module.get(id).name);
        let Some(file) = file.or(scope.id::<rows::File>().map(|id| module.get(id).name)) else {
            return Ok(home);
        };
        let file = module.string(file);
        if self.own.string_is(self.own.get(crate::ModuleId::new(1)).name, file) {
            return Ok(Home::Own);
        }
        self.references
            .module(file)
            .map(Home::Foreign)
            .ok_or_else(|| Unresolved::Assembly(file.to_owned()))
    }

    fn no_type(&self, home: Home<'r>, name: String) -> Unresolved {
        Unresolved::Type {
            assembly: self.module(home).assembly_name().unwrap_or_default().name.to_owned(),
            name,
        }
    }

    /// A type and then its base types, each resolved only when it is asked for. A base that cannot be found, a cycle
    /// or a chain past the limit ends it with an error.
    pub fn ancestry(
        self,
        start: Definition<'r, rows::TypeDef>,
    ) -> impl Iterator<Item = Resolved<'r, rows::TypeDef>> {
        let (mut last, mut count) = (Some(start), 0);
        let bases = std::iter::from_fn(move || {
            let base = self.base_of(last.take()?)?;
            count += 1;
            match base {
                Ok(base) if count > limits::TYPE_NESTING => {
                    return Some(Err(self.endless_ancestry(start, base).into()));
                }
                Ok(base) => last = Some(base),
                Err(_) => {}
            }
            Some(base)
        });
        std::iter::once(Ok(start)).chain(bases)
    }

    fn base_of(
        &self,
        derived: Definition<'r, rows::TypeDef>,
    ) -> Option<Resolved<'r, rows::TypeDef>> {
        let base = self.module(derived.home).get(derived.id).extends;
        (!base.is_null()).then(|| self.resolve_type(derived.home, base))
    }

    #[cold]
    fn endless_ancestry(
        &self,
        start: Definition<'r, rows::TypeDef>,
        reached: Definition<'r, rows::TypeDef>,
    ) -> Error {
        let name = |it: Definition<'r, rows::TypeDef>| self.module(it.home).type_name(it.id);
        let further = std::iter::successors(Some(reached), |&it| self.base_of(it)?.ok());
        if further.skip(1).take(limits::TYPE_NESTING).any(|it| it == reached) {
            return Error::malformed(format!("{} inherits from itself", name(reached)));
        }
        Error::limit(format!("{} has more than {} base types", name(start), limits::TYPE_NESTING))
    }

    /// The definition of a `MethodDef`, a `MemberRef` or a `MethodSpec`.
    pub fn resolve_method(&self, home: Home<'r>, token: Token) -> Resolved<'r, rows::MethodDef> {
        let module = self.module(home);
        let token = module.uninstantiated(token);
        let parent = token.id::<rows::MemberRef>().map(|id| module.get(id).parent);
        if let Some(id) = token.id().or(parent.and_then(Token::id)) {
            return Ok(Definition { home, id });
        }
        let wanted = module.method_sig(token)?;
        self.find_member(home, token, |other, owner, name| {
            let mut overloads = other.overloads(owner, name, module, &wanted).into_iter();
            overloads.find(|id: &MethodId| {
                let found = other.method_sig(id.token());
                found.is_ok_and(|found| same_method(module, &wanted, other, &found))
            })
        })
    }

    /// The definition of a `Field` or a `MemberRef`.
    pub fn resolve_field(&self, home: Home<'r>, token: Token) -> Resolved<'r, rows::Field> {
        if let Some(id) = token.id() {
            return Ok(Definition { home, id });
        }
        self.find_member(home, token, Module::find_field)
    }

    fn find_member<R: Row>(
        &self,
        home: Home<'r>,
        token: Token,
        find: impl Fn(&Module, TypeDefId, &str) -> Option<Id<R>>,
    ) -> Resolved<'r, R> {
        let module = self.module(home);
        let (parent, name) = module
            .member_parts(token)
            .ok_or_else(|| Error::malformed(format!("{token} names no member")))?;
        let name = module.string(name);
        for owner in self.ancestry(self.resolve_type(home, parent)?) {
            let Definition { home, id } = owner?;
            if let Some(id) = find(self.module(home), id, name) {
                return Ok(Definition { home, id });
            }
        }
        Err(Unresolved::Member { owner: module.type_name(parent), name: name.to_owned() })
    }
}

/// Compares by names, as a type can be reached through different assemblies.
fn same_method(left: &Module, a: &MethodSig, right: &Module, b: &MethodSig) -> bool {
    let same_name = |a: Token, b: Token| {
        let names = |module: &'_ Module, token| {
            let parts = module.nesting(token).filter_map(|part| module.type_name_parts(part));
            parts
                .map(|(namespace, name)| {
                    (module.string(namespace).to_owned(), module.string(name).to_owned())
                })
                .collect::<Vec<_>>()
        };
        names(left, a) == names(right, b)
    };
    let same_type = |a: &TypeSig, b: &TypeSig| a.equals_by(b, &same_name);
    (a.convention, a.generic_count, a.fixed_params().len())
        == (b.convention, b.generic_count, b.fixed_params().len())
        && same_type(&a.result, &b.result)
        && a.fixed_params().iter().zip(b.fixed_params()).all(|(a, b)| same_type(a, b))
}
