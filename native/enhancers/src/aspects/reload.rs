//! Tells hot reload what aspects reach, and which of them allow no call without advice.

use weft_model::flags::semantics;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Module, Result};
use weft_toolkit::{Reload, Rule};

use super::advice::Kind;
use super::application::Application;
use super::items::Item;
use super::targets::Target;
use super::values::AdvisedField;

/// Without the filters, which only narrow it.
pub(super) fn reach(item: &Item) -> Rule {
    Rule::members(item.patterns())
}

pub(super) fn pin_methods(reload: &mut Reload, targets: &[Target<'_>]) {
    let is_pinned = |target: &&Target<'_>| {
        let of_values = target.values.iter().map(|it| &it.application);
        target.applications.iter().chain(of_values).any(|it| restarts(it))
    };
    if reload.is_wanted {
        reload.pinned.extend(targets.iter().filter(is_pinned).map(|it| it.method));
    }
}

/// An accessor can stand for a plain load or store. What an address is taken for shows only in the code that follows.
pub(super) fn add_accessors(
    module: &mut Module,
    reload: &mut Reload,
    advised: &AdvisedField<'_>,
) -> Result<()> {
    let field = advised.field;
    // Only constructors and its own accessors can name the field of a property in C#.
    if advised.member != field.token() && module.string(module.get(field).name).starts_with('<') {
        // What a getter assigns to `field` is advised too.
        reload.studied.extend(module.accessor(advised.member, semantics::GETTER));
        reload.rules.push(Rule::Data(module.declaring_type(field)));
        return Ok(());
    }
    let needs_no_address = match module.field_type(field.token())? {
        TypeSig::Primitive(Primitive::String | Primitive::Object) => true,
        TypeSig::Primitive(_) => advised.uses.iter().all(|(kind, _)| *kind != Kind::OnGet),
        of => !of.is_value_type(),
    };
    let may_have_gap = !advised.uses.iter().any(|(_, it)| restarts(it));
    if advised.member == field.token() && needs_no_address && may_have_gap {
        return reload.intercept(module, field);
    }
    reload.pin_field(field);
    Ok(())
}

fn restarts(application: &Application<'_>) -> bool {
    application.aspect.defaults.is_on("RestartOnEdit")
}
