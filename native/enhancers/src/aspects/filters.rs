//! Narrows an aspect's targets by their attributes, by their type's ancestors and by their results.

use weft_model::signature::TypeSig;
use weft_model::{Home, Table, Token, TypeDefId, Unresolved};
use weft_toolkit::types::{Instance, Reach, Scope, Type, TypeDefinition, Types};

use super::attributes::{
    Part, find_attribute, find_inherited, find_on_inherited_property, is_inheritable, is_like,
};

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

    /// Of those that are set.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let all = NAMES.into_iter().zip([&self.attribute, &self.base, &self.result]);
        all.filter(|(_, it)| it.is_some()).map(|(name, _)| name)
    }

    pub fn is_empty(&self) -> bool {
        self.names().next().is_none()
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
            && (base.is_some() || !inherits_mark(types, member, wanted)?)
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
        if let Some(found) = find_attribute(types, (base.home, base.id.token()), wanted)?
            && is_inheritable(types, &found.class)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn inherits_mark<'r>(
    types: Types<'_, 'r>,
    member: Token,
    wanted: &Type<'r>,
) -> Result<bool, Unresolved> {
    let found = match member.id() {
        Some(method) => find_inherited(types, (method, Part::Whole), wanted)?,
        None if member.table() == Some(Table::Property) => {
            find_on_inherited_property(types, member, wanted)?
        }
        None => None,
    };
    Ok(found.is_some())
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
