//! The methods that run when a property changes: `OnXChanged`, or those that `[OnChangedMethod]` names.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Table, Token, Unresolved};

use super::class::{Class, is_override};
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

/// The methods of a class that are named like hooks, by the name of the property.
pub(super) struct Named<'m>(BTreeMap<&'m str, Vec<MethodId>>);

impl<'m> Named<'m> {
    pub fn find(class: &Class<'m, '_>) -> Self {
        let (module, mut named) = (class.module, BTreeMap::<_, Vec<_>>::new());
        for id in module.methods(class.id).filter(|_| class.project.options.finds_hooks_by_name) {
            let name = module.string(module.get(id).name);
            if let Some(subject) = name.strip_prefix("On").and_then(|it| it.strip_suffix("Changed"))
            {
                named.entry(subject).or_default().push(id);
            }
        }
        Self(named)
    }
}

pub(super) fn of(
    class: &Class<'_, '_>,
    named: &Named<'_>,
    property: &Property<'_>,
) -> Result<Vec<Hook>, Unresolved> {
    let (module, own, is_implied) = (class.module, property.name, property.mark.hooks.is_empty());
    let mut hooks = Vec::new();
    let mut choose = |name: &str, overloads: &[MethodId]| {
        let mut fitting = Vec::new();
        for &method in overloads {
            let arguments = arguments(class, method, &property.of)?;
            fitting.extend(arguments.map(|arguments| Hook { method, arguments, is_implied }));
        }
        let refuse = |message| class.report(property.id, codes::UNUSABLE_HOOK.error(message));
        match fitting[..] {
            [] if !is_implied => refuse(format!(
                "[OnChangedMethod] on {own} names '{name}', but {} has no such method that fits. Declare {SIGNATURES}.",
                class.name()
            )),
            [_, _, ..] => {
                refuse(format!(
                    "{} has several methods {name} that fit {own}. Keep one.",
                    class.name()
                ));
            }
            _ => hooks.extend(fitting),
        }
        Ok::<_, Unresolved>(())
    };
    if let Some(overloads) = named.0.get(own).filter(|_| is_implied) {
        choose(&format!("On{own}Changed"), overloads)?;
    }
    for name in property.mark.hooks.iter().filter(|it| !it.is_empty()) {
        let overloads = module.members_named(class.id, Table::MethodDef, name);
        choose(name, &overloads.into_iter().filter_map(Token::id).collect::<Vec<_>>())?;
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
    named: &Named<'_>,
    called: &FxHashSet<MethodId>,
) -> Result<(), Unresolved> {
    let (module, options) = (class.module, &class.project.options);
    if options.suppresses_hook_warnings {
        return Ok(());
    }
    let methods =
        named.0.iter().flat_map(|(&subject, ids)| ids.iter().map(move |&id| (subject, id)));
    for (subject, id) in methods.filter(|(_, id)| !called.contains(id)) {
        let name = module.string(module.get(id).name);
        // The user has not chosen the name of an override.
        if is_override(module, id)
            || ["", "Property"].contains(&subject)
            || options.is_invoker(name)
        {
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
