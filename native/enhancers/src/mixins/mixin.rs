//! The class that a `[Mixin]` names, and how its host makes one.

use rustc_hash::FxHashSet;
use weft_model::attribute::TypeName;
use weft_model::flags::{generic_param, type_def};
use weft_model::{Definition, Home, Module, TypeDefId, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::types::{Access, Instance, MethodDefinition, Names, Parameter, Type, Types};

use super::{ATTRIBUTE, codes};

/// What each `[Mixin]` on the type names; `None` for a null.
pub(super) fn names(module: &Module, host: TypeDefId) -> impl Iterator<Item = Option<TypeName>> {
    let attributes = module.attributes(host);
    attributes
        .filter(|&id| module.is_type(module.attribute_type(id), ATTRIBUTE.0, ATTRIBUTE.1))
        .map(|id| TypeName::parse(module.attribute_text(id)?).ok())
}

pub(super) fn resolve<'r>(
    names: Names<'_, 'r>,
    host: &Instance<'r>,
    name: Option<&TypeName>,
) -> Result<Instance<'r>, Failure> {
    let types = names.types;
    let refuse = |what: &str| {
        let message = format!(
            "The mixin of {} {what}. Name a class that implements the interfaces and can be created.",
            names.host()
        );
        Failure::from(codes::UNFIT_MIXIN.error(message))
    };
    let named = types.named(Home::Own, name.ok_or_else(|| refuse("is null"))?)?;
    let refuse_as = |what: &str| refuse(&format!("is {}, {what}", names.signature(&named)));
    let mut mixin = Instance::of(&named).ok_or_else(|| refuse_as("a built-in type"))?;

    let Definition { home, id } = mixin.definition;
    let module = types.module(home);
    if module.is_interface(id) {
        return Err(refuse_as("an interface"));
    } else if module.is_value_type(id) {
        return Err(refuse_as("a struct"));
    } else if module.get(id).flags & type_def::ABSTRACT != 0 {
        return Err(refuse_as("which is abstract or static"));
    }

    let arity = module.generic_params(id).count();
    if arity != mixin.arguments.len() {
        mixin.arguments.clone_from(&host.arguments);
        check_type_arguments(names, host, &mixin, arity)?;
    }
    Ok(mixin)
}

/// The compiler has checked the arguments of every mixin but an unbound one.
fn check_type_arguments<'r>(
    names: Names<'_, 'r>,
    host: &Instance<'r>,
    mixin: &Instance<'r>,
    arity: usize,
) -> Result<(), Failure> {
    let (types, name) = (names.types, names.definition(mixin.definition));
    if arity != host.arguments.len() {
        return Err(Failure::from(codes::TYPE_ARGUMENTS.error(format!(
            "The unbound mixin {name} takes the type arguments of its host, but it needs {arity} and {} has {}. \
             Write its type arguments in the typeof.",
            names.host(),
            host.arguments.len()
        ))));
    }
    let offered = types.parameters_in(host, host.definition.id.token())?;
    let wanted = types.parameters_in(mixin, mixin.definition.id.token())?;
    for (number, wanted) in wanted.iter().enumerate() {
        if let Some(constraint) = unmet_constraint(names, &offered, number, wanted)? {
            return Err(Failure::from(codes::TYPE_ARGUMENTS.error(format!(
                "The mixin {name} constrains its type parameter {} in a way that {} does not. \
                 Give the host's {} the same constraint: {constraint}.",
                wanted.name,
                names.host(),
                offered[number].name
            ))));
        }
    }
    Ok(())
}

fn unmet_constraint<'r>(
    names: Names<'_, 'r>,
    offered: &[Parameter<'r>],
    number: usize,
    wanted: &Parameter<'r>,
) -> Result<Option<String>, Unresolved> {
    let types = names.types;
    let mut flags = offered[number].flags;
    let mut bounds = FxHashSet::from_iter([Type::OBJECT, Type::TypeParam(number as u32)]);
    let mut pending = offered[number].constraints.clone();
    while let Some(bound) = pending.pop() {
        if !bounds.insert(bound.unmodified().clone()) {
            continue;
        }
        if let Type::TypeParam(other) = bound {
            pending.extend(
                offered.get(other as usize).into_iter().flat_map(|it| it.constraints.clone()),
            );
        } else if let Some(instance) = Instance::of(&bound) {
            bounds.extend(types.supertypes(&instance)?.iter().map(|it| types.signature(it)));
            if only_classes_derive_from(types, &instance) {
                flags |= generic_param::REFERENCE_TYPE;
            }
        }
    }
    if flags & generic_param::VALUE_TYPE != 0 {
        flags |= generic_param::DEFAULT_CONSTRUCTOR;
    }

    let keywords = [
        (generic_param::REFERENCE_TYPE, "class"),
        (generic_param::VALUE_TYPE, "struct"),
        (generic_param::DEFAULT_CONSTRUCTOR, "new()"),
    ];
    let keyword = keywords.into_iter().find(|(flag, _)| wanted.flags & !flags & flag != 0);
    let ref_struct = flags & !wanted.flags & generic_param::ALLOWS_REF_STRUCT != 0;
    let bound = wanted.constraints.iter().find(|it| !bounds.contains(it.unmodified()));
    Ok(keyword
        .map(|(_, keyword)| keyword.to_owned())
        .or(ref_struct.then(|| "no `allows ref struct`".to_owned()))
        .or(bound.map(|it| names.signature(it))))
}

fn only_classes_derive_from<'r>(types: Types<'_, 'r>, base: &Instance<'r>) -> bool {
    let Definition { home, id } = base.definition;
    let module = types.module(home);
    !module.is_interface(id)
        && !["Object", "ValueType", "Enum"].iter().any(|name| module.is_type(id, "System", name))
}

pub(super) struct Constructor<'r> {
    pub method: MethodDefinition<'r>,
    pub takes_host: bool,
}

/// The constructor that takes one of `host_types`, or else the one without parameters.
pub(super) fn constructor<'r>(
    names: Names<'_, 'r>,
    mixin: &Instance<'r>,
    host_types: impl Fn(&Type<'r>) -> bool,
) -> Result<Constructor<'r>, Failure> {
    let (types, Definition { home, id }) = (names.types, mixin.definition);
    let (module, access) = (types.module(home), Access { types, host: names.host });
    let (mut plain, mut taking_host) = (None, Vec::new());
    for id in module.methods(id).filter(|&id| module.is_instance_constructor(id)) {
        let method = Definition { home, id };
        if !access.to_member(method) || module.call_shape(id.token())?.params > 1 {
            continue;
        }
        match types.member_in(mixin, id.token())?.params.pop() {
            None => plain = Some(method),
            Some(parameter) if host_types(&parameter) => taking_host.push((method, parameter)),
            Some(_) => {}
        }
    }
    let (mixin, host) = (names.instance(mixin), names.host());
    let message = match (taking_host.as_slice(), plain) {
        (&[(method, _)], _) => return Ok(Constructor { method, takes_host: true }),
        ([], Some(method)) => return Ok(Constructor { method, takes_host: false }),
        ([], None) => format!(
            "The mixin {mixin} has no constructor that {host} can call. Give it a public one without parameters, \
             or with one parameter that accepts a {host}."
        ),
        ([(_, first), (_, second), ..], _) => format!(
            "The mixin {mixin} has several constructors that accept a {host}: one takes {} and one {}. Keep one.",
            names.signature(first),
            names.signature(second)
        ),
    };
    Err(codes::CONSTRUCTOR.error(message).into())
}
