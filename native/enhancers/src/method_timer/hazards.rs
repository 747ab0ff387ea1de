//! Warns of timed methods whose log will lack entries, or never end.

use rustc_hash::FxHashSet;
use weft_model::{Diagnostic, Home, MethodId, Module, Resolver};
use weft_toolkit::source::{Source, fsharp_may_inline, is_fsharp};

use super::logger::Logger;
use super::selection::Target;
use super::{calls, codes, location};

/// The clock keeps the logger from logging its own calls, but only on its thread and until it returns.
pub(super) fn endless_logging(
    resolver: Resolver<'_, '_>,
    logger: Option<Logger<'_>>,
    targets: &[Target],
) -> Vec<Diagnostic> {
    let Some(logger) = logger.filter(|it| it.log.home == Home::Own) else { return Vec::new() };
    let source = Source::new(resolver.own);
    let reached = calls::reached_from(resolver, logger.log.id, |it| source.state_machine(it));
    let warning = |target: &Target| {
        let text = format!(
            "{} is timed, and the logger runs it asynchronously, so each entry can cause another without end. \
             Move it into the class MethodTimeLogger, or keep [Time] away from it.",
            target.name
        );
        codes::ENDLESS_LOGGING.warning(text).at(location(resolver.own, target.method))
    };
    targets.iter().filter(|it| reached.contains(&(it.method, true))).map(warning).collect()
}

/// One warning for each method with an attribute of its own, and one for the rest of each class.
pub(super) fn inlining(resolver: Resolver<'_, '_>, targets: &[Target]) -> Vec<Diagnostic> {
    let module = resolver.own;
    if !is_fsharp(module) {
        return Vec::new();
    }
    let (called, mut classes) = (calls::called(resolver), FxHashSet::default());
    let warning = |target: &Target| {
        let (method, name) = (target.method, &target.name);
        let text = if module.is_optimised() && fsharp_may_inline(module, method) {
            if !target.has_own_attribute
                && (is_unwritten(module, method) || !classes.insert(module.declaring_type(method)))
            {
                return None;
            }
            let others = if target.has_own_attribute { "" } else { " and the other small members" };
            format!(
                "The F# optimiser may have copied {name} into callers, where it is not timed. Mark it{others} \
                 [<MethodImpl(MethodImplOptions.NoInlining)>]."
            )
        } else if target.has_own_attribute
            && !called.contains(&method)
            && needs_caller(module, method)
        {
            // Metadata does not say which functions are `inline`.
            format!(
                "Nothing calls {name}, so it is never timed. If it is 'inline', F# has copied it into its \
                 callers: remove that word."
            )
        } else {
            return None;
        };
        Some(codes::INLINED.warning(text).at(location(module, method)))
    };
    targets.iter().filter_map(warning).collect()
}

/// Such as a record's getters, which nobody can mark.
fn is_unwritten(module: &Module, method: MethodId) -> bool {
    module.has_compiler_attribute(method, "CompilerGeneratedAttribute")
        || module.symbols().is_some() && module.location(method, 0).is_none()
}

/// Whether it is a function that neither another assembly nor the runtime is likely to call.
fn needs_caller(module: &Module, method: MethodId) -> bool {
    let entry_point = module.image.headers.entry_point;
    module.is_static(method)
        && method.token() != entry_point
        && !(entry_point.is_null() && module.visibility(method).is_public())
}
