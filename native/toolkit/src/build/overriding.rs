//! Declares a method that takes the place of one from any assembly.

use weft_model::flags::{access, method, param};
use weft_model::{MethodId, Token, TypeDefId, Unresolved, rows};

use super::{Importer, TypeBuilder};
use crate::types::Slot;

/// A new method, which has no body yet.
pub struct Implementation {
    pub id: MethodId,
    /// The method that it implements or overrides.
    pub declaration: Token,
}

impl<'r> Importer<'_, 'r> {
    /// Gives the class a private method in the shape of an explicit implementation, with the slot's parameters.
    pub fn implement(
        &mut self,
        class: TypeDefId,
        name: &str,
        slot: &Slot<'r>,
    ) -> Result<Implementation, Unresolved> {
        let declaration = self.method(slot.method.definition(), &slot.method.owner)?;
        let library = self.resolver().module(slot.method.owner.definition.home);
        let params = library.params(slot.method.id).map(|id| library.get(id));
        let params: Vec<_> = params
            .filter(|row| row.sequence != 0)
            .map(|row| (row.sequence, library.string(row.name).to_owned(), row.flags))
            .collect();

        // Derived classes must still be able to override a base class's method.
        let sealing =
            if library.is_interface(slot.method.owner.definition.id) { method::FINAL } else { 0 };
        let flags =
            access::PRIVATE | sealing | library.get(slot.method.id).flags & method::SPECIAL_NAME;
        let signature = self.method_signature(&slot.signature)?;
        let id = TypeBuilder::new(self.module, class).explicit_implementation(
            declaration,
            name,
            flags,
            &signature,
        );
        for (sequence, name, flags) in params {
            self.module.add_param(id, sequence, &name, flags & (param::IN | param::OUT));
        }
        for parameter in &slot.parameters {
            let owner = self.module.add_generic_param(id, &parameter.name, parameter.flags);
            for constraint in &parameter.constraints {
                let constraint = self.token(constraint)?;
                self.module.add(rows::GenericParamConstraint { owner, constraint });
            }
        }
        Ok(Implementation { id, declaration })
    }
}
