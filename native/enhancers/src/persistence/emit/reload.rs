//! Tells hot reload of the stored fields.

use weft_model::{Module, Result};
use weft_toolkit::{Reload, Rule};

use crate::persistence::classes::{Model, Role};

pub(super) fn add_accessors(module: &mut Module, reload: &mut Reload, model: &Model) -> Result<()> {
    reload.rules.push(Rule::PinnedWord("MemberwiseClone"));
    for holder in &model.holders {
        reload.rules.push(Rule::Data(holder.id));
        for member in holder.members.iter().filter(|_| holder.role != Role::Value) {
            // Under hot reload the manager compares values, and so finds a write that it was not told of. It cannot do
            // that for a relation which it has yet to load.
            match member.relation() {
                Some(_) => reload.pin_field(member.field),
                None => reload.intercept(module, member.field)?,
            }
        }
    }
    Ok(())
}
