//! Finds state machines by the attribute on the method that starts them.

use weft_model::attribute::TypeName;
use weft_model::{MethodId, Module, Token, TypeDefId, rows};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MachineKind {
    Async,
    Iterator,
    AsyncIterator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StateMachine {
    pub kind: MachineKind,
    pub type_id: TypeDefId,
    pub move_next: MethodId,
}

const ATTRIBUTES: [(&str, MachineKind); 3] = [
    ("AsyncStateMachineAttribute", MachineKind::Async),
    ("IteratorStateMachineAttribute", MachineKind::Iterator),
    ("AsyncIteratorStateMachineAttribute", MachineKind::AsyncIterator),
];

/// Each machine with its kickoff method.
pub(super) fn find_all(module: &Module) -> Vec<(MethodId, StateMachine)> {
    let kind_of = |of: Token| {
        let is_named = |name| module.is_type(of, "System.Runtime.CompilerServices", name);
        ATTRIBUTES.into_iter().find(|&(name, _)| is_named(name)).map(|(_, kind)| kind)
    };
    let attributes = module.attributes_where(|of| kind_of(of).is_some());
    let machines = attributes.into_iter().filter_map(|attribute| {
        let kind = kind_of(module.attribute_type(attribute))?;
        let type_id =
            module.find_named_type(&TypeName::parse(module.attribute_text(attribute)?).ok()?)?;
        let machine = StateMachine { kind, type_id, move_next: move_next(module, type_id)? };
        Some((module.get(attribute).parent.id()?, machine))
    });
    machines.collect()
}

fn move_next(module: &Module, machine: TypeDefId) -> Option<MethodId> {
    let mut overrides = module.rows_about::<rows::MethodImpl>(machine).map(|(_, row)| row);
    let explicit = overrides.find(|row| {
        module
            .member_parts(row.declaration)
            .is_some_and(|(_, name)| module.string_is(name, "MoveNext"))
    });
    explicit.and_then(|row| row.body.id()).or_else(|| module.find_method(machine, "MoveNext"))
}
