//! Checks `Inverse`, and tells each side of a relation about the other.

use weft_model::{Diagnostic, Module};

use super::Class;
use super::declarations::location;
use crate::persistence::codes;

/// A class and one of its members, by number.
type Side = (usize, usize);

pub(super) fn pair(module: &Module, classes: &mut [Class], diagnostics: &mut Vec<Diagnostic>) {
    for class in 0..classes.len() {
        for index in 0..classes[class].members.len() {
            match opposite(classes, (class, index)) {
                Ok(None) => {}
                Ok(Some(other)) => {
                    point(classes, (class, index), other);
                    point(classes, other, (class, index));
                }
                Err(reason) => {
                    let is_error = classes[class].members[index]
                        .relation()
                        .is_some_and(|it| it.is_inverse_binding);
                    if let Some(relation) = classes[class].members[index].relation_mut() {
                        relation.inverse = None;
                    }
                    let (class, member) = (&classes[class], &classes[class].members[index]);
                    let message = format!(
                        "The Inverse of {}.{} is wrong: {reason}.",
                        class.name, member.name
                    );
                    let at = location(module, member.field.token());
                    diagnostics.push(match is_error {
                        true => codes::INVALID_RELATION.error(message).at(at),
                        false => codes::IDLE_ANNOTATION.warning(message).at(at),
                    });
                }
            }
        }
    }
}

fn opposite(classes: &[Class], (class, index): Side) -> Result<Option<Side>, String> {
    let member = &classes[class].members[index];
    let Some((target, name)) =
        member.relation().and_then(|it| Some((it.target, it.inverse.as_ref()?)))
    else {
        return Ok(None);
    };
    let (owner, far) = (&classes[class].name, &classes[target].name);
    let found = classes[target].members.iter().enumerate().find_map(|(index, other)| {
        let relation = other.relation().filter(|it| it.target == class && other.is_called(name))?;
        Some((index, other, relation))
    });
    let Some((other_index, other, relation)) = found else {
        return Err(format!(
            "{far} itself declares no relation '{name}' to {owner}. Name one that it does"
        ));
    };
    if (target, other_index) == (class, index) {
        Err("it names the member itself. Remove it, and keep both objects' lists up to date".into())
    } else if !member.is_list() && !other.is_list() {
        Err("one of the two sides must be a list. Remove it, and set both references".into())
    } else if let Some(rival) = relation.inverse.as_ref().filter(|it| !member.is_called(it)) {
        Err(format!("{far}.{name} is already the other side of '{rival}'. Correct one of them"))
    } else {
        Ok(Some((target, other_index)))
    }
}

fn point(classes: &mut [Class], from: Side, to: Side) {
    let name = classes[to.0].members[to.1].name.clone();
    let is_binding = classes[to.0].members[to.1].relation().is_some_and(|it| it.is_inverse_binding);
    if let Some(relation) = classes[from.0].members[from.1].relation_mut() {
        relation.inverse = Some(name);
        relation.is_inverse_binding |= is_binding;
    }
}
