//! Adds a method in the shape of an explicit implementation.

use weft_model::flags::{access, method, param};
use weft_model::{MethodId, Module, Token, TypeDefId, Unresolved, rows};

use super::Slot;
use crate::types::Importer;

/// Returns the new method, which has no body yet, and the token of the one that it implements or overrides.
pub(crate) fn declare<'r>(
    importer: Importer<'_, 'r>,
    module: &mut Module,
    class: TypeDefId,
    name: &str,
    slot: &Slot<'r>,
) -> Result<(MethodId, Token), Unresolved> {
    let declaration = importer.method(module, slot.method, &slot.interface)?;
    let library = importer.types(module).module(slot.method.home);
    let special_name = library.get(slot.method.id).flags & method::SPECIAL_NAME;
    let params = library.params(slot.method.id).map(|id| library.get(id));
    let params: Vec<_> = params
        .filter(|row| row.sequence != 0)
        .map(|row| (row.sequence, library.string(row.name).to_owned(), row.flags))
        .collect();

    let kind = if !slot.signature.has_implicit_this() {
        method::STATIC
    } else if library.is_interface(slot.interface.definition.id) {
        method::VIRTUAL | method::FINAL | method::NEW_SLOT
    } else {
        // Derived classes must still be able to override the base's method.
        method::VIRTUAL | method::NEW_SLOT
    };
    let flags = access::PRIVATE | method::HIDE_BY_SIG | kind | special_name;
    let signature = slot.signature.try_map_tokens(&mut |token| {
        importer.catalog.import_token(module, importer.references, token)
    })?;
    let id = module.add_method(class, name, flags, &signature);
    for (sequence, name, flags) in params {
        module.add_param(id, sequence, &name, flags & (param::IN | param::OUT));
    }
    for parameter in &slot.parameters {
        let owner = module.add_generic_param(id, &parameter.name, parameter.flags);
        for constraint in &parameter.constraints {
            let constraint = importer.token(module, constraint)?;
            module.add(rows::GenericParamConstraint { owner, constraint });
        }
    }
    module.add(rows::MethodImpl { class, body: id.token(), declaration });
    Ok((id, declaration))
}
