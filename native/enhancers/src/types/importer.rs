//! Turns what was catalogued for a plan into the edited module's tokens.

use weft_model::signature::TypeSig;
use weft_model::{
    Definition, FrameworkType, Module, References, Resolver, Token, Unresolved, rows,
};

use super::{Catalog, Instance, Method, Types};

#[derive(Clone, Copy)]
pub(crate) struct Importer<'a, 'r> {
    pub references: &'r dyn References,
    pub catalog: &'a Catalog<'r>,
}

impl<'a, 'r> Importer<'a, 'r> {
    pub fn types<'m>(self, module: &'m Module) -> Types<'m, 'r>
    where
        'a: 'm,
    {
        Types { resolver: Resolver::new(module, self.references), catalog: self.catalog }
    }

    pub fn core(self, module: &mut Module, wanted: FrameworkType) -> Result<Token, Unresolved> {
        module.framework_type(self.references, wanted)
    }

    pub fn signature(self, module: &mut Module, of: &TypeSig) -> Result<TypeSig, Unresolved> {
        self.catalog.import(module, self.references, of)
    }

    pub fn token(self, module: &mut Module, of: &TypeSig) -> Result<Token, Unresolved> {
        let signature = self.signature(module, of)?;
        Ok(module.type_token(&signature))
    }

    pub fn method(
        self,
        module: &mut Module,
        method: Method<'r>,
        owner: &Instance<'r>,
    ) -> Result<Token, Unresolved> {
        let arguments = self.catalog.import_all(module, self.references, &owner.arguments)?;
        module.import_method(self.references, method, &arguments)
    }

    pub fn field(
        self,
        module: &mut Module,
        field: Definition<'r, rows::Field>,
        owner: &Instance<'r>,
    ) -> Result<Token, Unresolved> {
        let arguments = self.catalog.import_all(module, self.references, &owner.arguments)?;
        module.import_field(self.references, field, &arguments)
    }
}
