//! The types and methods of `Weft.Persistence.Generated`, as the module's own reference has them.

use weft_model::flags::{access, method};
use weft_model::{
    INJECTED_PREFIX, MethodId, Module, References, Resolver, Token, TypeDefId, Unresolved,
};
use weft_toolkit::Failure;
use weft_toolkit::build::{Importer, Library, TypeBuilder};

use crate::persistence::LIBRARY;

const NAMESPACE: &str = "Weft.Persistence.Generated";

/// A type of the contract and one of its methods, none of which is overloaded.
pub(super) type Named = (&'static str, &'static str);

pub(super) struct Contract<'r> {
    references: &'r dyn References,
    library: Library<'r>,
    /// `Type.GetTypeFromHandle`.
    pub type_from_handle: Token,
}

impl<'r> Contract<'r> {
    pub fn find(module: &mut Module, references: &'r dyn References) -> Result<Self, Failure> {
        let mut import = Importer::new(module, references);
        let library = Library::find(import.resolver(), LIBRARY, NAMESPACE)?;
        Ok(Self { references, library, type_from_handle: import.type_from_handle()? })
    }

    pub fn type_token(&self, module: &mut Module, name: &str) -> Result<Token, Unresolved> {
        let of = Importer::new(module, self.references).library_type(self.library, name)?;
        Ok(module.type_token(&of))
    }

    /// False for a method that is newer than the module's reference.
    pub fn has(&self, module: &Module, named: Named) -> bool {
        self.library.has(Resolver::new(module, self.references), named)
    }

    pub fn method(&self, module: &mut Module, named: Named) -> Result<Token, Unresolved> {
        Importer::new(module, self.references).library_method(self.library, named, &[])
    }

    /// Adds the override of a virtual method of the type's base class.
    pub fn add_override(
        &self,
        module: &mut Module,
        owner: TypeDefId,
        of: Named,
    ) -> Result<MethodId, Failure> {
        let declaration = self.method(module, of)?;
        Ok(TypeBuilder::new(module, owner).override_of(declaration, access::PUBLIC)?)
    }

    /// Implements an interface's method under a name that no source can clash with, or overrides the
    /// implementation that a base class got this way.
    pub fn implement(
        &self,
        module: &mut Module,
        class: TypeDefId,
        of: Named,
        is_override: bool,
    ) -> Result<MethodId, Failure> {
        let declaration = self.method(module, of)?;
        let (name, signature) =
            (format!("{INJECTED_PREFIX}{}", of.1), module.method_sig(declaration)?);
        let mut class = TypeBuilder::new(module, class);
        Ok(match is_override {
            true => class.declare(&name, access::ASSEMBLY | method::VIRTUAL, &signature),
            false => {
                class.explicit_implementation(declaration, &name, access::ASSEMBLY, &signature)
            }
        })
    }

    pub fn add_interface(
        &self,
        module: &mut Module,
        class: TypeDefId,
        name: &str,
    ) -> Result<(), Unresolved> {
        let interface = Importer::new(module, self.references).library_type(self.library, name)?;
        TypeBuilder::new(module, class).interface(&interface);
        Ok(())
    }
}
