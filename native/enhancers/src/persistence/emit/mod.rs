//! Writes the code that `Weft.Persistence.Generated` expects.

mod classes;
mod contract;
mod describe;
mod fields;
mod intercept;
mod query_helpers;
mod reload;

use contract::Contract;
use weft_model::flags::type_def;
use weft_model::signature::TypeSig;
use weft_model::{Module, Token, TypeDefId};
use weft_toolkit::{Context, Failure};

use super::classes::Model;
use super::mapping::Schema;
use super::script::Statement;

pub(super) fn enhance(
    context: &mut Context<'_>,
    model: &Model,
    schema: &Schema,
    scripts: &[Vec<Statement>],
) -> Result<(), Failure> {
    let module = &mut *context.module;
    query_helpers::add(module, context.references, model)?;
    let contract = Contract::find(module, context.references)?;
    for holder in &model.holders {
        open_to_assembly(module, holder.id.token());
        for member in &holder.members {
            let types = member.field_type.arguments().iter().chain([&member.field_type]);
            types.filter_map(TypeSig::token).for_each(|token| open_to_assembly(module, token));
        }
    }
    for converter in model.converters.values().flatten() {
        converter.class.tokens().into_iter().for_each(|token| open_to_assembly(module, token));
    }
    // The user's code comes first, so that the manager's own reads and writes stay unseen.
    reload::add_accessors(module, context.reload, model)?;
    intercept::add(module, &contract, model)?;
    context.reload.settle(module);
    fields::add(module, &contract, model)?;
    describe::add(module, &contract, (model, schema), scripts)
}

/// The mapping names nested types from outside the classes that hide them.
fn open_to_assembly(module: &mut Module, token: Token) {
    let nesting: Vec<TypeDefId> = module.nesting(token).filter_map(Token::id).collect();
    for id in nesting {
        let visibility = match module.get(id).flags & type_def::VISIBILITY {
            type_def::NESTED_PRIVATE | type_def::NESTED_FAMILY_AND_ASSEMBLY => {
                type_def::NESTED_ASSEMBLY
            }
            type_def::NESTED_FAMILY => type_def::NESTED_FAMILY_OR_ASSEMBLY,
            _ => continue,
        };
        module.update(id, |row| row.flags = row.flags & !type_def::VISIBILITY | visibility);
    }
}
