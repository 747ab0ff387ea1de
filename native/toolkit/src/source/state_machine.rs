//! Finds state machines by the attribute on the method that starts them.

use weft_model::attribute::TypeName;
use weft_model::{MethodId, Module, TypeDefId, rows};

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
    let mut machines = Vec::new();
    for (name, kind) in ATTRIBUTES {
        let attributes = module.attributes_of_type("System.Runtime.CompilerServices", name);
        machines.extend(attributes.into_iter().filter_map(|attribute| {
            let type_id = module
                .find_named_type(&TypeName::parse(module.attribute_text(attribute)?).ok()?)?;
            let machine = StateMachine { kind, type_id, move_next: move_next(module, type_id)? };
            Some((module.get(attribute).parent.id()?, machine))
        }));
    }
    machines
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
