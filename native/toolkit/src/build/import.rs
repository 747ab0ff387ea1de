//! The tokens by which the edited module names the types and members of any assembly.

use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    AssemblyName, Definition, FrameworkType, Home, Module, References, Resolver, Token, Unresolved,
    rows,
};

use crate::types::{Index, Instance, MethodDefinition, Signature, Type, TypeDefinition};

type Result<T> = std::result::Result<T, Unresolved>;

/// A namespace of an assembly whose members injected code calls, such as Weft.Runtime. It names them without
/// signatures, so none of them may be overloaded.
#[derive(Clone, Copy)]
pub struct Library<'r> {
    pub home: Home<'r>,
    pub namespace: &'static str,
}

impl<'r> Library<'r> {
    /// False for a method that is newer than the module's reference.
    pub fn has(self, resolver: Resolver<'_, 'r>, (owner, name): (&str, &str)) -> bool {
        let owner = resolver.find_type(self.home, self.namespace, owner);
        owner.is_ok_and(|it| resolver.module(it.home).find_method(it.id, name).is_some())
    }

    /// The version that the module refers to, if it does.
    pub fn find(
        resolver: Resolver<'_, 'r>,
        assembly: &str,
        namespace: &'static str,
    ) -> Result<Self> {
        let referenced =
            resolver.own.find_assembly_ref(assembly).map(|id| resolver.own.referenced_name(id));
        Ok(Self {
            home: resolver.assembly(&referenced.unwrap_or(AssemblyName::simple(assembly)))?,
            namespace,
        })
    }
}

pub struct Importer<'a, 'r> {
    pub module: &'a mut Module,
    pub references: &'r dyn References,
    index: Option<&'a Index<'r>>,
}

impl<'r> Index<'r> {
    /// An importer that reuses the references which this index has met in the module.
    pub fn importer<'a>(&'a self, module: &'a mut Module) -> Importer<'a, 'r> {
        Importer { module, references: self.references, index: Some(self) }
    }
}

/// The base class library of the module's own target framework.
impl<'a, 'r> Importer<'a, 'r> {
    pub fn new(module: &'a mut Module, references: &'r dyn References) -> Self {
        Self { module, references, index: None }
    }

    pub fn framework_type(&mut self, wanted: FrameworkType) -> Result<Token> {
        self.module.framework_type(self.references, wanted)
    }

    pub fn class(&mut self, wanted: FrameworkType) -> Result<TypeSig> {
        self.framework_type(wanted).map(TypeSig::Class)
    }

    pub fn value_type(&mut self, wanted: FrameworkType) -> Result<TypeSig> {
        self.framework_type(wanted).map(TypeSig::ValueType)
    }

    pub fn static_method(
        &mut self,
        owner: FrameworkType,
        name: &str,
        result: TypeSig,
        params: impl Into<Vec<TypeSig>>,
    ) -> Result<Token> {
        self.framework_method(owner, name, &MethodSig::new_static(result, params))
    }

    pub fn instance_method(
        &mut self,
        owner: FrameworkType,
        name: &str,
        result: TypeSig,
        params: impl Into<Vec<TypeSig>>,
    ) -> Result<Token> {
        self.framework_method(owner, name, &MethodSig::new_instance(result, params))
    }

    pub fn constructor(
        &mut self,
        owner: FrameworkType,
        params: impl Into<Vec<TypeSig>>,
    ) -> Result<Token> {
        self.instance_method(owner, ".ctor", TypeSig::VOID, params)
    }

    pub fn framework_method(
        &mut self,
        owner: FrameworkType,
        name: &str,
        signature: &MethodSig,
    ) -> Result<Token> {
        let owner = self.framework_type(owner)?;
        Ok(self.module.method_ref(owner, name, signature))
    }

    /// `Interlocked.CompareExchange<T>` for a class.
    pub fn compare_exchange(&mut self, of: &TypeSig) -> Result<Token> {
        let interlocked = FrameworkType {
            namespace: "System.Threading",
            name: "Interlocked",
            assemblies: &["System.Threading"],
        };
        let any = TypeSig::MethodParam(0);
        let signature =
            MethodSig::new_static(any.clone(), [any.clone().by_ref(), any.clone(), any]);
        let signature = MethodSig { generic_count: 1, ..signature };
        let generic = self.framework_method(interlocked, "CompareExchange", &signature)?;
        Ok(self.module.method_spec(generic, std::slice::from_ref(of)).token())
    }

    /// What makes a `typeof` of an `ldtoken`.
    pub fn type_from_handle(&mut self) -> Result<Token> {
        let result = self.class(FrameworkType::TYPE)?;
        let handle = self.value_type(FrameworkType::core("System", "RuntimeTypeHandle"))?;
        self.static_method(FrameworkType::TYPE, "GetTypeFromHandle", result, [handle])
    }
}

/// Libraries.
impl<'r> Importer<'_, 'r> {
    pub fn library_type(&mut self, library: Library<'r>, name: &str) -> Result<TypeSig> {
        let definition = self.resolver().find_type(library.home, library.namespace, name)?;
        let is_value_type = self.resolver().module(definition.home).is_value_type(definition.id);
        Ok(TypeSig::named(self.definition(definition)?, is_value_type))
    }

    /// `arguments` instantiate a generic method.
    pub fn library_method(
        &mut self,
        library: Library<'r>,
        (owner, name): (&str, &str),
        arguments: &[TypeSig],
    ) -> Result<Token> {
        let Definition { home, id } =
            self.resolver().find_type(library.home, library.namespace, owner)?;
        let id = self.resolver().module(home).find_method(id, name).ok_or_else(|| {
            Unresolved::Member {
                owner: format!("{}.{owner}", library.namespace),
                name: name.to_owned(),
            }
        })?;
        let token = self.module.import_method(self.references, Definition { home, id }, &[])?;
        Ok(if arguments.is_empty() {
            token
        } else {
            self.module.method_spec(token, arguments).token()
        })
    }

    pub fn resolver(&self) -> Resolver<'_, 'r> {
        Resolver::new(self.module, self.references)
    }
}

/// What [`Types`](crate::types::Types) has found.
impl<'r> Importer<'_, 'r> {
    fn definition(&mut self, of: TypeDefinition<'r>) -> Result<Token> {
        let mut import = || self.module.import_type(self.references, of);
        match self.index {
            Some(index) => index.own_tokens.get_or_try(&of, import),
            None => import(),
        }
    }

    pub fn signature(&mut self, of: &Type<'r>) -> Result<TypeSig> {
        of.try_map_tokens(&mut |it| self.definition(it))
    }

    pub fn method_signature(&mut self, of: &Signature<'r>) -> Result<MethodSig> {
        of.try_map_tokens(&mut |it| self.definition(it))
    }

    /// The operand by which an instruction or a row names the type.
    pub fn token(&mut self, of: &Type<'r>) -> Result<Token> {
        let signature = self.signature(of)?;
        Ok(self.module.type_token(&signature))
    }

    pub fn method(&mut self, method: MethodDefinition<'r>, owner: &Instance<'r>) -> Result<Token> {
        let arguments = self.arguments(owner)?;
        self.module.import_method(self.references, method, &arguments)
    }

    pub fn field(
        &mut self,
        field: Definition<'r, rows::Field>,
        owner: &Instance<'r>,
    ) -> Result<Token> {
        let arguments = self.arguments(owner)?;
        self.module.import_field(self.references, field, &arguments)
    }

    fn arguments(&mut self, of: &Instance<'r>) -> Result<Vec<TypeSig>> {
        of.arguments.iter().map(|it| self.signature(it)).collect()
    }
}
