//! Finds an attribute on a declaration, or on those that it overrides or implements.

use weft_model::attribute::Value;
use weft_model::flags::method;
use weft_model::{CustomAttributeId, Definition, Home, MethodId, Module, Token, Unresolved};
use weft_toolkit::types::{Instance, Method, Type, Types};

pub(super) struct Found<'r> {
    pub home: Home<'r>,
    pub id: CustomAttributeId,
    pub class: Instance<'r>,
}

/// Where to look on a method.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// On itself, and on its property.
    Whole,
    Property,
    /// Counted from one. Zero is the result.
    Parameter(u16),
}

impl Part {
    fn rows(self, module: &Module, method: MethodId) -> [Token; 2] {
        let property = || {
            let (_, name) = module.string(module.get(method).name).split_once('_')?;
            let property = module.find_property(module.declaring_type(method), name)?;
            module.accessors(property).any(|(_, it)| it == method).then_some(property.token())
        };
        match self {
            Self::Whole => [method.token(), property().unwrap_or_default()],
            Self::Property => [Token::NULL, property().unwrap_or_default()],
            Self::Parameter(sequence) => {
                let row = module.params(method).find(|&it| module.get(it).sequence == sequence);
                [row.unwrap_or_default().token(), Token::NULL]
            }
        }
    }
}

/// A generic type without arguments stands for all its instances.
pub(super) fn is_like<'r>(of: &Type<'r>, wanted: &Type<'r>) -> bool {
    of == wanted
        || wanted.arguments().is_empty() && of.token().is_some() && of.token() == wanted.token()
}

/// The first attribute on a row that is of the wanted class, or of one derived from it.
pub(super) fn find_attribute<'r>(
    types: Types<'_, 'r>,
    (home, row): (Home<'r>, Token),
    wanted: &Type<'r>,
) -> Result<Option<Found<'r>>, Unresolved> {
    let module = types.module(home);
    for id in module.attributes(row).filter(|_| !row.is_null()) {
        // An attribute whose assembly is missing has been reported, as one that may be an aspect.
        let class = types.of(home, &module.type_of(module.attribute_type(id))?);
        let Some(class) = class.ok().as_ref().and_then(Instance::of) else { continue };
        if types
            .supertypes(&class)
            .is_ok_and(|all| all.iter().any(|it| is_like(&types.signature(it), wanted)))
        {
            return Ok(Some(Found { home, id, class }));
        }
    }
    Ok(None)
}

/// The same on the methods that one of the edited module overrides or implements, if the attribute is inheritable.
pub(super) fn find_inherited<'r>(
    types: Types<'_, 'r>,
    (id, part): (MethodId, Part),
    wanted: &Type<'r>,
) -> Result<Option<Found<'r>>, Unresolved> {
    let own = types.resolver.own;
    if id.token().is_null() || own.get(id).flags & method::VIRTUAL == 0 {
        return Ok(None);
    }
    let method = Method { owner: types.own(own.declaring_type(id)), id };
    for slot in types.overridden(&method)?.iter().chain(&types.implemented(&method)?) {
        let home = slot.owner.definition.home;
        for row in part.rows(types.module(home), slot.id) {
            if let Some(found) = find_attribute(types, (home, row), wanted)?
                && is_inheritable(types, &found.class)?
            {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

/// The same on the properties that one overrides or implements.
pub(super) fn find_on_inherited_property<'r>(
    types: Types<'_, 'r>,
    property: Token,
    wanted: &Type<'r>,
) -> Result<Option<Found<'r>>, Unresolved> {
    let accessors = types.resolver.own.accessors(property);
    let mut found = accessors.map(|(_, it)| find_inherited(types, (it, Part::Property), wanted));
    found.find_map(Result::transpose).transpose()
}

pub(super) fn is_inheritable<'r>(
    types: Types<'_, 'r>,
    attribute: &Instance<'r>,
) -> Result<bool, Unresolved> {
    for class in types.lineage(attribute)?.iter() {
        let Definition { home, id } = class.definition;
        if let Some(usage) =
            types.module(home).find_attribute(id, "System", "AttributeUsageAttribute")
        {
            let arguments = types.resolver.attribute_arguments(home, usage)?;
            return Ok(arguments.named("Inherited").and_then(Value::as_integer) != Some(0));
        }
    }
    Ok(true)
}
