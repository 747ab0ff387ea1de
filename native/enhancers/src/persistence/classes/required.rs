//! Whether the code declares that a reference is never null.

use weft_model::attribute::Value;
use weft_model::flags::access;
use weft_model::{Home, Module, Resolver, Token, rows};

use super::declarations::{Declaration, getter, has_compiler_attribute};
use crate::Failure;

const COMPILER_SERVICES: &str = "System.Runtime.CompilerServices";

/// What the compiler records for a type without `?` where annotations are on.
const NOT_ANNOTATED: i64 = 1;

/// Whether the field, or a property that returns it, is `required` or not nullable.
pub(super) fn is_required(
    resolver: Resolver<'_, '_>,
    declaration: &Declaration<'_>,
) -> Result<bool, Failure> {
    let module = resolver.own;
    let field = declaration.field.token();
    let members: Vec<_> = declaration.aliases.iter().map(|it| it.token()).chain([field]).collect();
    let mut declared = members.iter().copied().chain(declaration.backed.map(|it| it.token()));
    if declared.any(|it| has_compiler_attribute(module, it, "RequiredMemberAttribute")) {
        return Ok(true);
    }
    if members.iter().any(|&it| may_return_null(module, it)) {
        return Ok(false);
    }

    let owners = || module.nesting(module.declaring_type(declaration.field));
    let context = owners()
        .find_map(|it| module.find_attribute(it, COMPILER_SERVICES, "NullableContextAttribute"));
    for member in members.into_iter().filter(|&it| is_annotated(module, it)) {
        let own = module.find_attribute(member, COMPILER_SERVICES, "NullableAttribute");
        let Some(attribute) = own.or(context) else { continue };
        let arguments = resolver.attribute_arguments(Home::Own, attribute)?;
        if arguments.fixed.first().and_then(Value::as_integer) == Some(NOT_ANNOTATED) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The compiler moves a property's `[MaybeNull]` to its getter's return value.
fn may_return_null(module: &Module, member: Token) -> bool {
    let is_marked = |parent: Token| {
        module
            .find_attribute(parent, "System.Diagnostics.CodeAnalysis", "MaybeNullAttribute")
            .is_some()
    };
    let getter = member.id().and_then(|property| getter(module, property));
    is_marked(member) || getter.is_some_and(|it| module.params(it).any(|it| is_marked(it.token())))
}

/// A compiler can be told to record nothing for members that other assemblies cannot see.
fn is_annotated(module: &Module, member: Token) -> bool {
    if module.attributes_of_type(COMPILER_SERVICES, "NullablePublicOnlyAttribute").is_empty() {
        return true;
    }
    let flags = match member.id::<rows::Field>() {
        Some(field) => Some(module.get(field).flags),
        None => member.id().and_then(|it| getter(module, it)).map(|it| module.get(it).flags),
    };
    flags.is_some_and(|flags| flags & access::MASK == access::PUBLIC)
}
