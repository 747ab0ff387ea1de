//! Finds the user's `MethodTimeLogger.Log`.

use weft_model::il::Op;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{
    AssemblyName, Definition, Diagnostic, Home, MethodId, Module, Resolver, Table, TypeDefId,
    Viewer,
};
use weft_toolkit::source::is_time_logger;
use weft_toolkit::types::MethodDefinition;

use super::codes;

#[derive(Clone, Copy)]
pub(super) struct Logger<'r> {
    pub log: MethodDefinition<'r>,
    pub takes_message: bool,
    /// Otherwise it takes milliseconds.
    pub takes_time_span: bool,
    pub has_result: bool,
}

impl<'r> Logger<'r> {
    /// The module's own, or else the first public one in `assemblies`. If that is empty, in any reference.
    pub fn find(
        resolver: Resolver<'_, 'r>,
        assemblies: &[String],
    ) -> Result<Option<Self>, Diagnostic> {
        if let Some(own) = Self::find_in(resolver, Home::Own)? {
            return Ok(Some(own));
        }
        let own = resolver.own;
        let names =
            if assemblies.is_empty() { all_references(resolver) } else { assemblies.to_vec() };
        for name in names.iter().filter(|name| !own.is_assembly(name)) {
            let referenced = own.find_assembly_ref(name).map(|id| own.referenced_name(id));
            let name = referenced.unwrap_or(AssemblyName::simple(name));
            let Some(library) = resolver.references.assembly(&name) else { continue };
            // The folder of a library can hold the program that uses it.
            let is_user = own
                .assembly_name()
                .is_some_and(|own| library.find_assembly_ref(own.name).is_some());
            if !is_user && let Some(logger) = Self::find_in(resolver, Home::Foreign(library))? {
                return Ok(Some(logger));
            }
        }
        Ok(None)
    }

    fn find_in(resolver: Resolver<'_, 'r>, home: Home<'r>) -> Result<Option<Self>, Diagnostic> {
        let (module, is_own) = (resolver.module(home), home == Home::Own);
        let classes: Vec<TypeDefId> = module
            .ids()
            .filter(|&id: &TypeDefId| {
                is_time_logger(module, id.token()) && (is_own || is_callable(module, id, false))
            })
            .collect();
        let best = |&class: &TypeDefId| {
            let overloads = module.members_named(class, Table::MethodDef, "Log");
            let loggers = overloads.into_iter().filter_map(|it| Self::of(module, home, it.id()?));
            loggers.max_by_key(|it| (it.takes_message, it.takes_time_span))
        };
        let logger = classes.iter().filter(|&&it| is_callable(module, it, is_own)).find_map(best);
        match (logger, classes.first()) {
            (None, Some(&class)) => Err(unusable(module, class, is_own)),
            _ => Ok(logger),
        }
    }

    fn of(module: &Module, home: Home<'r>, id: MethodId) -> Option<Self> {
        let signature = module.method_sig(id.token()).ok()?;
        let is = |of: &TypeSig, namespace, name| {
            of.token().is_some_and(|it| module.is_type(it, namespace, name))
        };
        let [method, elapsed, message @ ..] = &signature.params[..] else { return None };
        let (takes_time_span, takes_message) =
            (is(elapsed, "System", "TimeSpan"), *message == [TypeSig::STRING]);
        let fits = module.is_static(id)
            && module.visibility(id).is_public()
            && signature.generic_count == 0
            && is(method, "System.Reflection", "MethodBase")
            && (takes_time_span || *elapsed == TypeSig::Primitive(Primitive::Int64))
            && (takes_message || message.is_empty());
        let (log, has_result) = (Definition { home, id }, !signature.result.is_void());
        fits.then_some(Self { log, takes_message, takes_time_span, has_result })
    }

    /// Whether it is the module's own and does nothing, as where `#if` has emptied it.
    pub fn is_empty(&self, own: &Module) -> bool {
        self.log.home == Home::Own
            && own.raw_body(self.log.id).ok().flatten().is_some_and(|body| {
                body.instructions()
                    .flatten()
                    .all(|it| matches!(it.instruction.op, Op::Nop | Op::Ret))
            })
    }
}

/// Whether all code of the edited module can call the class's static methods.
fn is_callable(module: &Module, class: TypeDefId, sees_internals: bool) -> bool {
    let viewer = Viewer { sees_internals, ..Viewer::default() };
    module.generic_params(class).next().is_none()
        && module.nesting(class).all(|it| module.visibility(it).admits(viewer))
}

/// Those that the module refers to come first. .NET's own have no logger, and are not read.
fn all_references(resolver: Resolver<'_, '_>) -> Vec<String> {
    let own = resolver.own;
    let referenced = own.ids().map(|id| own.referenced_name(id)).filter(|it| !it.is_framework());
    let others = resolver.references.assembly_names().into_iter().filter(|name| {
        let family = name.split('.').next().unwrap_or_default();
        !["System", "Microsoft", "mscorlib", "netstandard"].contains(&family)
    });
    referenced.map(|it| it.name.to_owned()).chain(others).collect()
}

fn unusable(module: &Module, class: TypeDefId, is_own: bool) -> Diagnostic {
    let mut name = module.type_name(class);
    if !is_own {
        name += &format!(" in {}", module.assembly_name().unwrap_or_default().name);
    }
    let text = if is_callable(module, class, is_own) {
        format!(
            "{name} has no method to log with. Give it a public static Log(MethodBase, TimeSpan) or \
             Log(MethodBase, long), with or without a last string for the message."
        )
    } else {
        format!("Timed methods cannot call {name}. Make it internal or public, and not generic.")
    };
    codes::UNUSABLE_LOGGER.error(text).at(module.type_location(class).filter(|_| is_own))
}
