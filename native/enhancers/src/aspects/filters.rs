//! Narrows an aspect's targets by their attributes, by their type's ancestors and by their results.

use weft_model::attribute::Value;
use weft_model::signature::TypeSig;
use weft_model::{CustomAttributeId, Definition, Home, Table, Token, TypeDefId, Unresolved};
use weft_toolkit::types::{Instance, Reach, Scope, Type, TypeDefinition, Types};

/// In the order of [`Filters::all_mut`].
pub(super) const NAMES: [&str; 3] = ["WithAttribute", "DerivedFrom", "Returning"];

#[derive(Default)]
pub(super) struct Filters<'r> {
    attribute: Option<Type<'r>>,
    base: Option<Type<'r>>,
    result: Option<Type<'r>>,
}

impl<'r> Filters<'r> {
    pub fn all_mut(&mut self) -> [&mut Option<Type<'r>>; 3] {
        [&mut self.attribute, &mut self.base, &mut self.result]
    }

    pub fn is_empty(&self) -> bool {
        self.attribute.is_none() && self.base.is_none() && self.result.is_none()
    }

    /// `member` is a member of `owner`, or of the `base` that supplies it. `rows` are that member and its parts.
    pub fn admit(
        &self,
        types: Types<'_, 'r>,
        owner: TypeDefId,
        (base, member): (Option<&Instance<'r>>, Token),
        rows: &[Token],
    ) -> Result<bool, Unresolved> {
        let class = types.own(owner);
        let declarer = base.unwrap_or(&class);
        if let Some(wanted) = &self.attribute
            && !is_marked(types, class.definition, (declarer.definition.home, rows), wanted)?
        {
            return Ok(false);
        }
        if let Some(wanted) = &self.base
            && !types.supertypes(&class)?.iter().any(|it| is_like(&types.signature(it), wanted))
        {
            return Ok(false);
        }
        let Some(wanted) = &self.result else { return Ok(true) };
        let scope = match member.id().filter(|_| base.is_none()) {
            Some(method) => Scope::new(types, method)?,
            None => Scope::of_type(types, owner)?,
        };
        returns(&scope, &result_of(types, declarer, member)?, wanted)
    }
}

/// A generic type without arguments stands for all its instances.
fn is_like<'r>(of: &Type<'r>, wanted: &Type<'r>) -> bool {
    of == wanted
        || wanted.arguments().is_empty() && of.token().is_some() && of.token() == wanted.token()
}

/// The first attribute on a row that is of the wanted class, or of one derived from it.
pub(super) fn find_attribute<'r>(
    types: Types<'_, 'r>,
    (home, row): (Home<'r>, Token),
    wanted: &Type<'r>,
) -> Result<Option<(CustomAttributeId, Instance<'r>)>, Unresolved> {
    let module = types.module(home);
    for id in module.attributes(row).filter(|_| !row.is_null()) {
        // An attribute whose assembly is missing has been reported, as one that may be an aspect.
        let class = types.of(home, &module.type_of(module.attribute_type(id))?);
        let Some(class) = class.ok().as_ref().and_then(Instance::of) else { continue };
        if types
            .supertypes(&class)
            .is_ok_and(|all| all.iter().any(|it| is_like(&types.signature(it), wanted)))
        {
            return Ok(Some((id, class)));
        }
    }
    Ok(None)
}

fn is_marked<'r>(
    types: Types<'_, 'r>,
    owner: TypeDefinition<'r>,
    (home, rows): (Home<'r>, &[Token]),
    wanted: &Type<'r>,
) -> Result<bool, Unresolved> {
    let around = types.resolver.own.nesting(owner.id).map(|it| (Home::Own, it));
    for row in rows.iter().map(|&it| (home, it)).chain(around) {
        if find_attribute(types, row, wanted)?.is_some() {
            return Ok(true);
        }
    }
    for base in types.ancestors(owner, Reach::All)?.classes().iter().skip(1) {
        if let Some((_, class)) = find_attribute(types, (base.home, base.id.token()), wanted)?
            && is_inheritable(types, &class)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_inheritable<'r>(types: Types<'_, 'r>, attribute: &Instance<'r>) -> Result<bool, Unresolved> {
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

fn result_of<'r>(
    types: Types<'_, 'r>,
    owner: &Instance<'r>,
    member: Token,
) -> Result<Type<'r>, Unresolved> {
    let module = types.module(owner.definition.home);
    let declared = match member.table() {
        Some(Table::Field) => module.field_type(member)?,
        Some(Table::Event) => TypeSig::VOID,
        _ => module.method_sig(member)?.result,
    };
    types.declared_in(owner, &declared)
}

fn returns<'r>(
    scope: &Scope<'_, 'r>,
    result: &Type<'r>,
    wanted: &Type<'r>,
) -> Result<bool, Unresolved> {
    let (types, result) = (scope.types, result.unmodified());
    if let Type::ByRef(of) = result {
        return returns(scope, of, wanted);
    } else if result.is_void() {
        return Ok(wanted.is_void() || types.is(wanted, "System", "Void"));
    }
    let is_task =
        ["Task`1", "ValueTask`1"].iter().any(|it| types.is(result, "System.Threading.Tasks", it));
    for of in result.arguments().iter().filter(|_| is_task).chain([result]) {
        if is_like(of, wanted)
            || scope.supertypes(of)?.iter().any(|it| is_like(&types.signature(it), wanted))
            || !wanted.arguments().is_empty() && scope.converts(of, wanted)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
