//! Code that does not get the guards which it seems to ask for.

use rustc_hash::FxHashSet;
use weft_model::flags::method;
use weft_model::{Diagnostic, MethodId, Module, TypeDefId, rows};
use weft_toolkit::counted;
use weft_toolkit::source::{Source, fsharp_may_inline, is_fsharp};

use super::checks::Checks;
use super::codes;
use super::rules::Mode;

pub(super) fn inlining(module: &Module, chosen: &[Checks]) -> Option<Diagnostic> {
    if !is_fsharp(module) || !module.is_optimised() {
        return None;
    }
    let mut at_risk = chosen.iter().map(|it| it.method).filter(|&it| fsharp_may_inline(module, it));
    let first = at_risk.next()?;
    let text = format!(
        "The F# optimiser may have copied {} into F# callers, where nothing is checked for null; the first is {}. \
         Mark them [<MethodImpl(MethodImplOptions.NoInlining)>], or add this code to NoWarn if only calls from other \
         languages need guards.",
        counted(at_risk.count() + 1, "guarded method"),
        module.method_name(first)
    );
    Some(codes::INLINED.warning(text).at(module.method_location(first)))
}

/// Uses of NullGuard's own `[AllowNull]` that cannot mean what they say.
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
