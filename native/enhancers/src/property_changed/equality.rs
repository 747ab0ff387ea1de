//! How two values of a type are compared, with the result that PropertyChanged.Fody gets but without its boxing.

use std::sync::Arc;

use weft_model::flags::field;
use weft_model::signature::Primitive;
use weft_model::{Definition, FieldId, Home, MethodId, Table, Token, Unresolved};
use weft_toolkit::types::{Access, Instance, Method, Scope, Storage, Type, Types};

use super::class::{Project, is_override};
use super::options::Options;

/// How deep another assembly's structs are taken apart, since the code for each is repeated at every use.
const DEPTH: usize = 3;

pub(super) enum Comparison<'r> {
    /// Every value counts as new.
    Never,
    /// `ceq`.
    Bits,
    Text,
    /// The type's own static method.
    Static(Method<'r>),
    /// `object.Equals(a, b)`.
    Objects,
    /// `EqualityComparer<T>.Default`.
    Comparer(Type<'r>),
    /// For a type parameter: the comparer if it stands for a struct, and otherwise as objects.
    Either(Type<'r>),
    /// A struct of this module, by a method that Weft gives it. `ValueType.Equals` would box both values.
    Fieldwise(Instance<'r>),
    /// Another struct, by what it shows of itself.
    Parts(Instance<'r>, Vec<(Part, Comparison<'r>)>),
}

impl Comparison<'_> {
    /// Whether it can come to an `Equals` or an operator of this module.
    pub fn may_run_own_code(&self) -> bool {
        match self {
            Self::Never | Self::Bits | Self::Text => false,
            Self::Objects | Self::Either(_) | Self::Fieldwise(_) => true,
            Self::Static(Method { owner, .. }) => {
                owner.definition.home == Home::Own || !owner.arguments.is_empty()
            }
            Self::Comparer(of) => {
                of.token().is_some_and(|it| it.home == Home::Own) || !of.arguments().is_empty()
            }
            Self::Parts(_, parts) => parts.iter().any(|(_, it)| it.may_run_own_code()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Field(FieldId),
    Getter(MethodId),
    /// A getter of a `bool`. Where both are false, the other parts do not count.
    Presence(MethodId),
}

type Result<T> = std::result::Result<T, Unresolved>;

/// For the value of a property.
pub(super) fn of_property<'r>(
    scope: &Scope<'_, 'r>,
    project: &Project<'r>,
    of: &Type<'r>,
) -> Result<Arc<Comparison<'r>>> {
    // The answer is the same in all classes, but for their type parameters and the private methods that they see.
    let mut hosts = scope.types.resolver.own.nesting(scope.host);
    let is_around = of
        .token()
        .is_some_and(|it| it.home == Home::Own && hosts.any(|host| host == it.id.token()));
    let is_shared = !is_around && !has_parameter(of) && !project.options.uses_static_equals_of_base;
    let find = || choose(scope, &project.options, of).map(Arc::new);
    if is_shared { project.comparisons.get_or_try(of, find) } else { find() }
}

fn has_parameter(of: &Type<'_>) -> bool {
    matches!(of, Type::TypeParam(_)) || of.children().any(has_parameter)
}

fn choose<'r>(scope: &Scope<'_, 'r>, options: &Options, of: &Type<'r>) -> Result<Comparison<'r>> {
    let types = scope.types;
    if matches!(of, Type::Primitive(Primitive::Single | Primitive::Double)) {
        return Ok(Comparison::Bits);
    }
    if let Some(instance) = Instance::of(of) {
        let lineage = match options.uses_static_equals_of_base && !of.is_value_type() {
            true => types.lineage(&instance)?,
            false => [instance].into(),
        };
        for owner in lineage.iter().filter(|it| types.signature(it) != Type::OBJECT) {
            if let Some(method) = static_equality(scope, owner)? {
                return Ok(Comparison::Static(method));
            }
        }
    }
    Ok(match by_equals(scope, of, 0)? {
        Comparison::Objects if !options.uses_virtual_equals && *of != Type::OBJECT => {
            Comparison::Bits
        }
        other => other,
    })
}

fn static_equality<'r>(scope: &Scope<'_, 'r>, owner: &Instance<'r>) -> Result<Option<Method<'r>>> {
    let (types, Definition { home, id }) = (scope.types, owner.definition);
    let module = types.module(home);
    if module.is_interface(id) {
        return Ok(None);
    }
    let named = ["Equals", "op_Equality"].map(|it| module.members_named(id, Table::MethodDef, it));
    for id in named.into_iter().flatten().filter_map(Token::id) {
        let access = Access { types, host: scope.host };
        if !module.is_static(id) || !access.to_member(Definition { home, id }) {
            continue;
        }
        let (signature, own) = (types.member_in(owner, id.token())?, types.signature(owner));
        if signature.generic_count == 0
            && signature.result == Type::BOOLEAN
            && signature.params == [own.clone(), own]
        {
            return Ok(Some(Method { owner: owner.clone(), id }));
        }
    }
    Ok(None)
}

/// What the value's `Equals` would answer.
fn by_equals<'r>(scope: &Scope<'_, 'r>, of: &Type<'r>, depth: usize) -> Result<Comparison<'r>> {
    let of = of.unmodified();
    match scope.storage(of) {
        Storage::Pointer => return Ok(Comparison::Bits),
        Storage::Stack | Storage::Restricted => return Ok(Comparison::Never),
        Storage::Anywhere => {}
    }
    Ok(match (of, Instance::of(of)) {
        (Type::Primitive(Primitive::String), _) => Comparison::Text,
        (Type::Primitive(Primitive::Single | Primitive::Double), _) => {
            Comparison::Comparer(of.clone())
        }
        (Type::TypeParam(_), _) => Comparison::Either(of.clone()),
        _ if !of.is_value_type() => Comparison::Objects,
        (_, Some(instance)) => of_struct(scope, instance, depth)?,
        (_, None) => Comparison::Bits,
    })
}

fn of_struct<'r>(scope: &Scope<'_, 'r>, of: Instance<'r>, depth: usize) -> Result<Comparison<'r>> {
    let (types, Definition { home, id }) = (scope.types, of.definition);
    let module = types.module(home);
    if module.is_enum(id) {
        return Ok(Comparison::Bits);
    }
    let getters = |names: [&str; 2]| names.map(|name| module.find_method(id, name));
    let is_framework = || module.assembly_name().is_some_and(|it| it.is_framework());
    let parts = if module.is_type(id, "System", "Nullable`1")
        && let [Some(has_value), Some(value)] = getters(["get_HasValue", "get_Value"])
    {
        vec![Part::Presence(has_value), Part::Getter(value)]
    } else if has_own_equals(types, &of)?
        || module.has_compiler_attribute(id, "UnsafeValueTypeAttribute")
    {
        Vec::new()
    } else if module.has_compiler_attribute(id, "InlineArrayAttribute") {
        // Its `Equals` throws.
        return Ok(Comparison::Never);
    } else if home == Home::Own {
        return Ok(Comparison::Fieldwise(of));
    } else if module.is_type(id, "System.Collections.Generic", "KeyValuePair`2") {
        getters(["get_Key", "get_Value"]).into_iter().flatten().map(Part::Getter).collect()
    } else if instance_fields(types, &of).all(|it| module.visibility(it).is_public())
        // The reference assemblies of .NET Framework leave private fields out.
        && !is_framework()
    {
        instance_fields(types, &of).map(Part::Field).collect()
    } else {
        Vec::new()
    };
    if parts.is_empty() || depth > DEPTH {
        return Ok(Comparison::Comparer(types.signature(&of)));
    }
    by_parts(scope, of, parts, depth + 1)
}

/// For the body of the method that [`Comparison::Fieldwise`] calls.
pub(super) fn by_fields<'r>(scope: &Scope<'_, 'r>) -> Result<Comparison<'r>> {
    let own = scope.types.own(scope.host);
    let fields = instance_fields(scope.types, &own).map(Part::Field).collect();
    by_parts(scope, own, fields, 0)
}

fn by_parts<'r>(
    scope: &Scope<'_, 'r>,
    of: Instance<'r>,
    parts: Vec<Part>,
    depth: usize,
) -> Result<Comparison<'r>> {
    let (types, mut compared) = (scope.types, Vec::new());
    for part in parts {
        let value = match part {
            Part::Field(id) => {
                types.declared_in(&of, &types.module(of.definition.home).field_type(id.token())?)?
            }
            Part::Getter(id) | Part::Presence(id) => types.member_in(&of, id.token())?.result,
        };
        compared.push((part, by_equals(scope, &value, depth)?));
    }
    Ok(Comparison::Parts(of, compared))
}

fn instance_fields<'m, 'r: 'm>(
    types: Types<'m, 'r>,
    of: &Instance<'r>,
) -> impl Iterator<Item = FieldId> + use<'m> {
    let module = types.module(of.definition.home);
    module.fields(of.definition.id).filter(|&it| module.get(it).flags & field::STATIC == 0)
}

fn has_own_equals<'r>(types: Types<'_, 'r>, of: &Instance<'r>) -> Result<bool> {
    let (module, own) = (types.module(of.definition.home), types.signature(of));
    let named = module.members_named(of.definition.id, Table::MethodDef, "Equals");
    let overrides = named.into_iter().filter_map(Token::id).any(|it| is_override(module, it));
    Ok(overrides
        || types.listed_interfaces(of)?.iter().any(|it| {
            types.is(&Type::Class(it.definition), "System", "IEquatable`1")
                && it.arguments.first() == Some(&own)
        }))
}
