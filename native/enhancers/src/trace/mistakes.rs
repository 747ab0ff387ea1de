//! `[Trace]` and `[NoTrace]` that do not do what they seem to.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use weft_model::flags::method;
use weft_model::{
    CustomAttributeId, Diagnostic, Location, MethodId, Module, ParamId, Token, TypeDefId, rows,
};
use weft_toolkit::source::Source;

use super::codes;

/// Neither attribute can stand twice on one thing, so a second one there is the other.
pub(super) fn contradictions(module: &Module, attributes: &[CustomAttributeId]) -> Vec<Diagnostic> {
    let (source, mut seen) = (LazyCell::new(|| Source::new(module)), FxHashSet::default());
    let parents = attributes.iter().map(|&it| module.get(it).parent);
    let warning = |parent| {
        let text = format!(
            "{} has both [Trace] and [NoTrace], and is not traced. Remove one of them.",
            name(&source, module, parent)
        );
        codes::TRACE_AND_NO_TRACE.warning(text).at(location(module, parent))
    };
    parents.filter(|&parent| !seen.insert(parent)).map(warning).collect()
}

/// Attributes on declarations without code. They do not pass to what implements those.
pub(super) fn without_effect(
    module: &Module,
    attributes: &[CustomAttributeId],
    shows_values: bool,
) -> Vec<Diagnostic> {
    let asks_for_trace: FxHashSet<_> =
        module.attributes_of_type("Weft", "TraceAttribute").into_iter().collect();
    let is_abstract = |id: MethodId| module.get(id).flags & method::ABSTRACT != 0;
    let (source, mut warnings) = (LazyCell::new(|| Source::new(module)), Vec::new());
    for attribute in attributes {
        let parent = module.get(*attribute).parent;
        let methods = methods_under(module, parent);
        if methods.is_empty() || methods.iter().any(|&it| module.has_body(it)) {
            continue;
        }
        let (name, is_implemented) =
            (name(&source, module, parent), methods.iter().any(|&it| is_abstract(it)));
        let text = match (asks_for_trace.contains(attribute), parent.id::<rows::Param>()) {
            (true, _) if is_implemented => format!(
                "[Trace] has no effect on {name}, which has no code. Put it on the implementations."
            ),
            (true, _) => format!(
                "[Trace] has no effect on {name}, which has no IL. Put it on a method that calls it."
            ),
            (false, None) if is_implemented => format!(
                "[NoTrace] has no effect on {name}, which has no code. Put it on the implementations."
            ),
            (false, Some(_)) if is_implemented && shows_values => format!(
                "[NoTrace] does not hide {name}, since that method has no code. Put it on the same \
                 value in each implementation."
            ),
            (false, _) => continue,
        };
        let warning = codes::TRACE_ATTRIBUTE_WITHOUT_EFFECT.warning(text);
        warnings.push(warning.at(location(module, parent)));
    }
    warnings
}

/// The first line of code of what an attribute stands on, or else of its type.
pub(super) fn location(module: &Module, parent: Token) -> Option<Location> {
    if let Some(id) = parent.id() {
        return module.type_location(id);
    }
    let method = *methods_under(module, parent).first()?;
    module.method_location(method).or_else(|| module.type_location(module.declaring_type(method)))
}

/// The methods that an attribute is about. None for an assembly.
fn methods_under(module: &Module, parent: Token) -> Vec<MethodId> {
    if let Some(method) = parent.id() {
        return vec![method];
    }
    if let Some(parameter) = parent.id::<rows::Param>() {
        return vec![module.owner(parameter)];
    }
    let Some(outermost) = parent.id() else {
        return module.accessors(parent).map(|(_, accessor)| accessor).collect();
    };
    let (mut types, mut methods): (Vec<TypeDefId>, _) = (vec![outermost], Vec::new());
    let mut seen = FxHashSet::default();
    while let Some(id) = types.pop() {
        if seen.insert(id) {
            methods.extend(module.methods(id));
            types.extend(module.nested_types(id));
        }
    }
    methods
}

fn name(source: &Source<'_>, module: &Module, parent: Token) -> String {
    if let Some(id) = parent.id() {
        return source.type_name(id).to_string();
    }
    let Some(&method) = methods_under(module, parent).first() else {
        return "The assembly".to_owned();
    };
    let method = source.name(method);
    match parent.id().map(|id: ParamId| module.get(id)) {
        Some(row) if row.sequence == 0 => format!("the result of {method}"),
        Some(row) => format!("the parameter '{}' of {method}", module.string(row.name)),
        None => method.to_string(),
    }
}
