//! A parameter of a positional record and its property, which the user has written as one.

use rustc_hash::FxHashMap;
use weft_model::flags::semantics;
use weft_model::{
    Definition, Diagnostic, Home, MethodId, Module, ParamId, Table, Token, TypeDefId, Unresolved,
};
use weft_toolkit::source::backing_field;
use weft_toolkit::types::{Names, Types};

use super::attributes::find_attribute;
use super::targets::Target;
use super::{codes, constructor, location};

pub(super) fn is_record(module: &Module, class: TypeDefId) -> bool {
    module.find_method(class, "PrintMembers").is_some()
}

/// By the name of the property that each declares.
pub(super) fn positional_parameters(module: &Module, owner: TypeDefId) -> FxHashMap<&str, Token> {
    if !is_record(module, owner) {
        return FxHashMap::default();
    }
    let properties = constructor::initialised_from_arguments(module, owner).into_iter();
    properties
        .filter_map(|(name, constructor)| {
            Some((name, parameter_named(module, constructor, name)?.token()))
        })
        .collect()
}

/// Where the attributes of a property can stand: on itself, on its field and on the parameter that declares it.
pub(super) fn rows_of_property(module: &Module, property: Token) -> [Token; 3] {
    let field = property.id().and_then(|it| backing_field(module, it)).unwrap_or_default();
    let parameter = module.declared_member(property).and_then(|(owner, name)| {
        parameter_named(module, primary_constructor(module, owner)?, module.string(name))
    });
    [property, field.token(), parameter.unwrap_or_default().token()]
}

/// The property that a parameter of this method declares.
pub(super) fn declared_property(module: &Module, method: MethodId, name: &str) -> Option<Token> {
    let owner = module.declaring_type(method);
    let is_primary = module.is_instance_constructor(method)
        && primary_constructor(module, owner) == Some(method);
    module.find_property(owner, name).filter(|_| is_primary).map(Token::from)
}

/// It has the parameters of a `Deconstruct`.
fn primary_constructor(module: &Module, class: TypeDefId) -> Option<MethodId> {
    let named = |name| {
        module.members_named(class, Table::MethodDef, name).into_iter().filter_map(Token::id)
    };
    let names = |id: MethodId| module.params(id).map(|it| module.string(module.get(it).name));
    let mut constructors = named(".ctor").filter(|_| is_record(module, class));
    constructors.find(|&it| named("Deconstruct").any(|other| names(it).eq(names(other))))
}

fn parameter_named(module: &Module, method: MethodId, name: &str) -> Option<ParamId> {
    module.params(method).find(|&it| module.string_is(module.get(it).name, name))
}

/// A parameter declares no property if a base has one of that name, and `with` then calls the setter of the base.
pub(super) fn warn_of_inherited_setters<'r>(
    types: Types<'_, 'r>,
    target: &Target<'r>,
    said: &mut Vec<Diagnostic>,
) -> Result<(), Unresolved> {
    let (module, method) = (types.resolver.own, target.method);
    let owner = module.declaring_type(method);
    if target.values.is_empty()
        || !module.is_instance_constructor(method)
        || primary_constructor(module, owner) != Some(method)
    {
        return Ok(());
    }
    let lineage = types.lineage(&types.own(owner))?;
    for usage in &target.values {
        let application = &usage.application;
        let Some(parameter): Option<ParamId> = application.parent.id() else { continue };
        let name = module.string(module.get(parameter).name);
        let declared = lineage.iter().find_map(|class| {
            let Definition { home, id } = class.definition;
            Some((class, home, types.module(home).find_property(id, name)?.token()))
        });
        let Some((base, home, property)) = declared else { continue };
        let (library, aspect) = (types.module(home), types.signature(&application.aspect.class));
        let mut is_covered = base.definition == Definition { home: Home::Own, id: owner }
            || library.accessor(property, semantics::SETTER).is_none();
        for row in rows_of_property(library, property) {
            is_covered |= find_attribute(types, (home, row), &aspect)?.is_some();
        }
        if !is_covered {
            let base = Names { types, host: owner }.instance(base);
            let warning = codes::VALUE_ESCAPES.warning(format!(
                "[{}] on the parameter '{name}' of {} misses what 'with' and object initialisers assign, since the \
                 property is that of {base}. Move the aspect to {base}.{name}.",
                application.aspect.name, target.name
            ));
            said.push(warning.at(location(module, method.token())));
        }
    }
    Ok(())
}
