//! The types and methods of `Weft.Persistence.Generated`, as the module's own reference has them.

use weft_model::flags::{access, method};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    AssemblyName, Definition, FrameworkType, Home, INJECTED_PREFIX, MethodId, Module, References,
    Token, TypeDefId, Unresolved, rows,
};

use crate::Failure;
use crate::persistence::LIBRARY;

const NAMESPACE: &str = "Weft.Persistence.Generated";

/// A type of the contract and one of its methods, none of which is overloaded.
pub(super) type Named = (&'static str, &'static str);

pub(super) struct Contract<'r> {
    references: &'r dyn References,
    library: &'r Module,
    /// `Type.GetTypeFromHandle`.
    pub type_from_handle: Token,
}

impl<'r> Contract<'r> {
    pub fn find(module: &mut Module, references: &'r dyn References) -> Result<Self, Failure> {
        let name = module.find_assembly_ref(LIBRARY).map(|id| module.referenced_name(id));
        let library = references.assembly(&name.unwrap_or(AssemblyName::simple(LIBRARY)));
        let library = library.ok_or_else(|| Unresolved::Assembly(LIBRARY.to_owned()))?;
        let system_type =
            module.framework_type(references, FrameworkType::core("System", "Type"))?;
        let handle = FrameworkType::core("System", "RuntimeTypeHandle");
        let handle = TypeSig::ValueType(module.framework_type(references, handle)?);
        let signature = MethodSig::new_static(TypeSig::Class(system_type), [handle]);
        let type_from_handle = module.method_ref(system_type, "GetTypeFromHandle", &signature);
        Ok(Self { references, library, type_from_handle })
    }

    fn type_id(&self, name: &str) -> Result<TypeDefId, Unresolved> {
        let missing = || Unresolved::Type { assembly: LIBRARY.to_owned(), name: name.to_owned() };
        self.library.find_type(NAMESPACE, name).ok_or_else(missing)
    }

    pub fn type_token(&self, module: &mut Module, name: &str) -> Result<Token, Unresolved> {
        let definition = Definition { home: Home::Foreign(self.library), id: self.type_id(name)? };
        module.import_type(self.references, definition)
    }

    /// False for a method that is newer than the module's reference.
    pub fn has(&self, (owner, name): Named) -> bool {
        self.type_id(owner).is_ok_and(|id| self.library.find_method(id, name).is_some())
    }

    pub fn method(&self, module: &mut Module, (owner, name): Named) -> Result<Token, Unresolved> {
        let missing = || Unresolved::Member { owner: owner.to_owned(), name: name.to_owned() };
        let id = self.library.find_method(self.type_id(owner)?, name).ok_or_else(missing)?;
        module.import_method(
            self.references,
            Definition { home: Home::Foreign(self.library), id },
            &[],
        )
    }

    /// Adds the override of a virtual method of the type's base class.
    pub fn add_override(
        &self,
        module: &mut Module,
        owner: TypeDefId,
        of: Named,
    ) -> Result<MethodId, Failure> {
        let declaration = self.method(module, of)?;
        let signature = module.method_sig(declaration)?;
        let flags = access::PUBLIC | method::VIRTUAL | method::HIDE_BY_SIG;
        Ok(module.add_method(owner, of.1, flags, &signature))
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
        let signature = module.method_sig(declaration)?;
        let slot = if is_override { 0 } else { method::NEW_SLOT };
        let flags = access::ASSEMBLY | method::VIRTUAL | method::HIDE_BY_SIG | slot;
        let body =
            module.add_method(class, &format!("{INJECTED_PREFIX}{}", of.1), flags, &signature);
        if !is_override {
            module.add(rows::MethodImpl { class, body: body.token(), declaration });
        }
        Ok(body)
    }

    pub fn add_interface(
        &self,
        module: &mut Module,
        class: TypeDefId,
        name: &str,
    ) -> Result<(), Unresolved> {
        let interface = self.type_token(module, name)?;
        module.add(rows::InterfaceImpl { class, interface });
        Ok(())
    }
}
