//! The methods that run when a property changes: `OnXChanged`, or those that `[OnChangedMethod]` names.

use rustc_hash::FxHashSet;
use weft_model::flags::method;
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Table, Token, Unresolved};

use super::class::Class;
use super::properties::Property;
use super::{codes, dependents};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arguments {
    None,
    /// The values before and after, boxed.
    Objects,
    /// The values before and after, as they are.
    Values,
}

#[derive(Clone, Copy)]
pub(super) struct Hook {
    pub method: MethodId,
    pub arguments: Arguments,
    /// Whether it was found by the property's name.
    pub is_implied: bool,
}

const SIGNATURES: &str = "a void instance method with no parameters, with two objects, or with two of the property's type";

pub(super) fn of(class: &Class<'_, '_>, property: &Property<'_>) -> Result<Vec<Hook>, Unresolved> {
    let is_implied = property.mark.hooks.is_empty();
    let implied = is_implied && class.project.options.finds_hooks_by_name;
    let implied = implied.then(|| format!("On{}Changed", property.name));
    let mut hooks = Vec::new();
    for name in implied.iter().chain(&property.mark.hooks).filter(|it| !it.is_empty()) {
        let mut fitting = Vec::new();
        for method in class.module.members_named(class.id, Table::MethodDef, name) {
            let Some(method) = method.id() else { continue };
            let arguments = arguments(class, method, &property.of)?;
            fitting.extend(arguments.map(|arguments| Hook { method, arguments, is_implied }));
        }
        let (owner, own) = (|| class.name(), property.name);
        let message = match fitting[..] {
            [] if !is_implied => format!(
                "[OnChangedMethod] on {own} names '{name}', but {} has no such method that fits. Declare {SIGNATURES}.",
                owner()
            ),
            [_, _, ..] => {
                format!("{} has several methods {name} that fit {own}. Keep one.", owner())
            }
            _ => {
                hooks.extend(fitting);
                continue;
            }
        };
        class.report(property.id, codes::UNUSABLE_HOOK.error(message));
    }
    Ok(hooks)
}

/// `None` if the method cannot be the hook of a property of that type.
fn arguments(
    class: &Class<'_, '_>,
    method: MethodId,
    of: &TypeSig,
) -> Result<Option<Arguments>, Unresolved> {
    let signature = class.module.method_sig(method.token())?;
    if !signature.has_implicit_this() || !signature.result.is_void() || signature.generic_count != 0
    {
        return Ok(None);
    }
    Ok(match &signature.params[..] {
        [] => Some(Arguments::None),
        [before, after] if before != after => None,
        [both, _] if *both == TypeSig::OBJECT => Some(Arguments::Objects),
        [both, _] if both == of => Some(Arguments::Values),
        _ => None,
    })
}

/// Warns of each method that is named like a hook and is not among those that are `called`.
pub(super) fn warn_of_idle(
    class: &Class<'_, '_>,
    called: &FxHashSet<MethodId>,
) -> Result<(), Unresolved> {
    let (module, options) = (class.module, class.project.options);
    if !options.finds_hooks_by_name || options.suppresses_hook_warnings {
        return Ok(());
    }
    for id in module.methods(class.id).filter(|it| !called.contains(it)) {
        let row = module.get(id);
        let name = module.string(row.name);
        let Some(subject) = name.strip_prefix("On").and_then(|it| it.strip_suffix("Changed"))
        else {
            continue;
        };
        // The user has not chosen the name of an override.
        let is_override = row.flags & (method::VIRTUAL | method::NEW_SLOT) == method::VIRTUAL;
        if is_override || ["", "Property"].contains(&subject) || options.is_invoker(name) {
            continue;
        }
        let fault = match module.find_property(class.id, subject) {
            None if dependents::inherited(class, subject).is_some() => {
                format!(
                    "{subject} belongs to a base class. Declare a virtual {name} there, and override it"
                )
            }
            None => format!("there is no property {subject}. Rename the method"),
            Some(property) => {
                let of = module.method_sig(property.token())?.result;
                let fault = why_idle(class, property.token());
                match arguments(class, id, of.unmodified())? {
                    None => format!("its signature does not fit. Make it {SIGNATURES}"),
                    Some(_) => format!("{subject} {fault}, or rename the method"),
                }
            }
        };
        let message = format!("{}.{name} is not called as a hook, because {fault}.", class.name());
        class.warn(codes::IDLE_HOOK, id, &message);
    }
    Ok(())
}

fn why_idle(class: &Class<'_, '_>, property: Token) -> &'static str {
    let mark = class.project.marks.on(property);
    if mark.does_not_notify {
        "has [DoNotNotify]. Remove that"
    } else if !mark.hooks.is_empty() {
        "has [OnChangedMethod]. Name the method there too"
    } else {
        "is raised by no setter of this class. Add [DependsOn]"
    }
}
