//! Whether the code declares that a reference is never null.

use weft_model::Module;
use weft_toolkit::Failure;
use weft_toolkit::source::{Annotation, Nullability};

use super::declarations::Declaration;

/// Whether the field, or a property that returns it, is `required` or not nullable.
pub(super) fn is_required(module: &Module, declaration: &Declaration<'_>) -> Result<bool, Failure> {
    let Declaration { field, aliases, backed, .. } = declaration;
    let mut members = aliases.iter().chain(backed).map(|it| it.token()).chain([field.token()]);
    if members.any(|it| module.has_compiler_attribute(it, "RequiredMemberAttribute")) {
        return Ok(true);
    }
    let of_properties = aliases.iter().map(|&it| Annotation::of_property(module, it));
    let all: Vec<_> =
        of_properties.chain([Annotation::of_field(module, *field)]).collect::<Result<_, _>>()?;
    let has_maybe_null =
        |it: &Annotation| it.output == Nullability::Nullable && it.written != it.output;
    Ok(all.iter().any(|it| it.written == Nullability::NotNull) && !all.iter().any(has_maybe_null))
}
