//! Uses of NullGuard's own `[AllowNull]` that cannot mean what they say.

use rustc_hash::FxHashSet;
use weft_model::flags::method;
use weft_model::{Diagnostic, MethodId, Module, TypeDefId, rows};
use weft_toolkit::source::Source;

use super::codes;
use super::rules::Mode;

pub(super) fn find(
    module: &Module,
    source: &Source<'_>,
    mode: Mode,
    excluded: &FxHashSet<TypeDefId>,
) -> Vec<Diagnostic> {
    let attributes = module.attributes_of_type("NullGuard", "AllowNullAttribute");
    let parameters =
        attributes.into_iter().filter_map(|it| module.get(it).parent.id::<rows::Param>());
    let mut found = Vec::new();
    for id in parameters {
        let (parameter, method): (_, MethodId) = (module.get(id), module.owner(id));
        let owner = module.declaring_type(method);
        if parameter.sequence == 0 || excluded.contains(&owner) {
            continue;
        }
        let subject = || {
            let name = module.string(parameter.name);
            format!("The parameter '{name}' of {} has NullGuard's [AllowNull]", source.name(method))
        };
        let diagnostic = match mode {
            Mode::Nullable => codes::WRONG_ALLOW_NULL.error(format!(
                "{}, which is not for nullable mode. Give its type a '?', or use the [AllowNull] of \
                 System.Diagnostics.CodeAnalysis.",
                subject()
            )),
            Mode::Implicit | Mode::ImplicitByDefault
                if module.get(method).flags & method::ABSTRACT != 0 =>
            {
                codes::ALLOW_NULL_WITHOUT_BODY.warning(format!(
                    "{}, but the method is abstract, and in implicit mode its implementations still refuse \
                     null. Move the attribute to them.",
                    subject()
                ))
            }
            _ => continue,
        };
        found.push(
            diagnostic.at(module.method_location(method).or_else(|| module.type_location(owner))),
        );
    }
    found
}
