//! What an attribute stands on, for messages.

use weft_model::{GenericParamId, Location, MethodId, Module, ParamId, Table, Token, rows};

/// The method of a parameter, and anything else itself.
pub(super) fn member_of(module: &Module, parent: Token) -> Token {
    parent.id().map_or(parent, |it: ParamId| module.owner::<_, rows::MethodDef>(it).token())
}

/// Its line or, where a PDB has none because there is no code, that of its type.
pub(super) fn location(module: &Module, parent: Token) -> Option<Location> {
    let parent = member_of(module, parent);
    let parent = parent.id().map_or(parent, |it: GenericParamId| module.get(it).owner);
    let method: Option<MethodId> =
        parent.id().or_else(|| module.accessors(parent).next().map(|(_, it)| it));
    let owner = || parent.id().or_else(|| Some(module.declared_member(parent)?.0));
    method.and_then(|it| module.method_location(it)).or_else(|| module.type_location(owner()?))
}

pub(super) fn describe(module: &Module, parent: Token) -> String {
    if let Some(id) = parent.id::<rows::Param>() {
        let (method, row): (MethodId, _) = (module.owner(id), module.get(id));
        let method = describe(module, method.token());
        return match row.sequence {
            0 => format!("the result of {method}"),
            _ => format!("the parameter '{}' of {method}", module.string(row.name)),
        };
    }
    if let Some(row) = parent.id().map(|it: GenericParamId| module.get(it)) {
        return format!(
            "the type parameter {} of {}",
            module.string(row.name),
            describe(module, row.owner)
        );
    }
    if let Some((owner, name)) = module.declared_member(parent) {
        return format!("{}.{}", describe(module, owner.token()), module.string(name));
    }
    match parent.table() {
        _ if parent.is_null() => "the project",
        Some(Table::TypeDef) => return module.dotted_name(parent),
        _ => "the assembly",
    }
    .to_owned()
}
