//! The parts of each key, through the references that it is made of.

use super::element::{Element, Tag};
use super::form::Form;
use super::{Declared, Remark, Result};
use crate::persistence::classes::{Kind, Member, Scalar, without_nullable};
use crate::persistence::limits::KEY_COLUMNS;
use weft_model::signature::{Primitive, TypeSig};

#[derive(Clone)]
pub(super) struct Part {
    /// What the names of columns and members that hold it end with.
    pub name: String,
    pub scalar: Scalar,
    pub of: TypeSig,
}

/// By class. Only a root has parts.
pub(super) type Keys = Vec<Vec<Part>>;

pub(super) fn resolve(elements: &[&Element], code: Declared<'_, '_>) -> Result<Keys> {
    let mut keys = vec![Vec::new(); elements.len()];
    for class in &code.model.classes {
        fill(&mut keys, elements, code, class.root, 0)?;
    }
    Ok(keys)
}

fn fill(
    keys: &mut Keys,
    elements: &[&Element],
    code: Declared<'_, '_>,
    root: usize,
    depth: usize,
) -> Result<()> {
    if !keys[root].is_empty() {
        return Ok(());
    }
    let (class, mut parts) = (&code.model.classes[root], Vec::new());
    for key in elements[root].all(Tag::Key) {
        match member(code, root, key)? {
            Some(Member { kind: Kind::Reference(relation), name, .. }) => {
                if depth == KEY_COLUMNS {
                    let message = format!(
                        "The key of {} is made of references that lead back to it, or through more than \
                         {KEY_COLUMNS} classes. Give one of the classes a key of its own.",
                        class.name
                    );
                    return Err(Remark::about(key, message));
                }
                let target = code.model.classes[relation.target].root;
                fill(keys, elements, code, target, depth + 1)?;
                let names = super::defaults::foreign_columns(name, &keys[target]);
                parts.extend(
                    keys[target]
                        .iter()
                        .zip(names)
                        .map(|(part, name)| Part { name, ..part.clone() }),
                );
            }
            member => {
                let Form { scalar, of, .. } = form(code, key, member)?;
                let name = super::defaults::column(member.map_or("Id", |it| &it.name));
                parts.push(Part { name, scalar, of });
            }
        }
        if parts.len() > KEY_COLUMNS {
            let message = format!(
                "The key of {} has more than {KEY_COLUMNS} columns. Use fewer.",
                class.name
            );
            return Err(Remark::about(key, message));
        }
    }
    keys[root] = parts;
    Ok(())
}

/// `None` for a key that no member holds.
pub(super) fn member<'a>(
    code: Declared<'a, '_>,
    root: usize,
    key: &Element,
) -> Result<Option<&'a Member>> {
    let Some(name) = key.given("member") else { return Ok(None) };
    let class = &code.model.classes[root];
    let member =
        class.member(name).filter(|it| it.is_value() || matches!(it.kind, Kind::Reference(_)));
    member.map(Some).ok_or_else(|| {
        let message = format!(
            "{} has no stored member '{name}' that is one value or a reference, so it cannot be the key. Name \
             the member that holds the key now. If none does, remove the attribute member.",
            class.name
        );
        Remark::about(key, message)
    })
}

pub(super) fn form(code: Declared<'_, '_>, key: &Element, member: Option<&Member>) -> Result<Form> {
    let Some(member) = member else { return Ok(Form::HIDDEN_KEY) };
    let form = Form::of(code, key, member)?;
    let is_nullable = *without_nullable(code.resolver.own, &member.field_type) != member.field_type;
    let is_unsigned = form.of == TypeSig::Primitive(Primitive::UInt64);
    if is_nullable
        || is_unsigned
        || matches!(form.scalar, Scalar::Single | Scalar::Double | Scalar::Bytes)
    {
        let message = format!(
            "{} cannot be in a key, since it is nullable, a ulong, a floating-point number or bytes. Change its \
             type, or choose another member.",
            member.name
        );
        return Err(Remark::about(key, message));
    }
    Ok(form)
}
