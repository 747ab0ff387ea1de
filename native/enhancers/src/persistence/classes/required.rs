//! Whether the code declares that a member is never null.

use weft_model::Module;
use weft_toolkit::Failure;
use weft_toolkit::source::{Annotation, Nullability};

use super::declarations::Declaration;

/// For a reference: whether the field, or a property that returns it, is `required` or not nullable.
pub(super) fn is_required(module: &Module, declaration: &Declaration<'_>) -> Result<bool, Failure> {
    if has_keyword(module, declaration) {
        return Ok(true);
    }
    let all = annotations(module, declaration)?;
    let has_maybe_null =
        |it: &Annotation| it.output == Nullability::Nullable && it.written != it.output;
    Ok(all.iter().any(|it| it.written == Nullability::NotNull) && !all.iter().any(has_maybe_null))
}

/// For a column, which takes null if anything says that the member does.
pub(super) fn nullability(
    module: &Module,
    declaration: &Declaration<'_>,
) -> Result<Nullability, Failure> {
    let all = annotations(module, declaration)?;
    let has = |wanted| all.iter().any(|it| [it.written, it.input, it.output].contains(&wanted));
    Ok(if has(Nullability::Nullable) {
        Nullability::Nullable
    } else if has(Nullability::NotNull) || has_keyword(module, declaration) {
        Nullability::NotNull
    } else {
        Nullability::Oblivious
    })
}

fn has_keyword(module: &Module, declaration: &Declaration<'_>) -> bool {
    let Declaration { field, aliases, backed, .. } = declaration;
    let mut members = aliases.iter().chain(backed).map(|it| it.token()).chain([field.token()]);
    members.any(|it| module.has_compiler_attribute(it, "RequiredMemberAttribute"))
}

fn annotations(module: &Module, declaration: &Declaration<'_>) -> Result<Vec<Annotation>, Failure> {
    let of_properties = declaration.aliases.iter().map(|&it| Annotation::of_property(module, it));
    let of_field = Annotation::of_field(module, declaration.field);
    Ok(of_properties.chain([of_field]).collect::<Result<_, _>>()?)
}
