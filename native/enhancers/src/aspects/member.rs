//! Finds the field or the property that a `[Member]` asks for.

use weft_model::flags::{access, field, method, semantics};
use weft_model::signature::TypeSig;
use weft_model::{Definition, Home, INJECTED_PREFIX, Module, TypeDefId, Unresolved, rows};

use crate::types::{Instance, Method, Types};

#[derive(Clone)]
pub(super) struct Member<'r> {
    pub name: String,
    pub of: TypeSig,
    pub owner: Instance<'r>,
    pub is_static: bool,
    pub access: Reach<'r>,
}

impl Member<'_> {
    pub fn can_be_null(&self) -> bool {
        match self.of {
            TypeSig::Primitive(_) => self.of == TypeSig::STRING || self.of == TypeSig::OBJECT,
            TypeSig::ValueType(_) | TypeSig::Instance { is_value_type: true, .. } => false,
            _ => true,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach<'r> {
    Field(Definition<'r, rows::Field>),
    Getter(Method<'r>),
}

/// What the host's own code could read, under the names of the source. A nearer member hides one further up.
pub(super) fn all<'r>(
    types: Types<'_, 'r>,
    host: &Instance<'r>,
) -> Result<Vec<Member<'r>>, Unresolved> {
    let mut lineage = types.lineage(host)?;
    if lineage.is_empty() {
        lineage.push(host.clone());
    }
    let mut members: Vec<Member<'r>> = Vec::new();
    for owner in &lineage {
        let Definition { home, id } = owner.definition;
        let module = types.module(home);
        let is_visible = |flags: u16| match flags & access::MASK {
            access::PUBLIC | access::FAMILY | access::FAMILY_OR_ASSEMBLY => true,
            access::ASSEMBLY | access::FAMILY_AND_ASSEMBLY => home == Home::Own,
            _ => owner == host,
        };
        let mut add = |name: &str, declared: TypeSig, is_static, access| {
            if !members.iter().any(|nearer| nearer.name == name) {
                let of = types.of(home, declared.unmodified())?.substitute(&owner.arguments, &[]);
                members.push(Member {
                    name: name.to_owned(),
                    of,
                    owner: owner.clone(),
                    is_static,
                    access,
                });
            }
            Ok::<_, Unresolved>(())
        };
        for id in module.fields(id) {
            let row = module.get(id);
            let is_generated = || {
                module
                    .find_attribute(
                        id,
                        "System.Runtime.CompilerServices",
                        "CompilerGeneratedAttribute",
                    )
                    .is_some()
            };
            if is_visible(row.flags)
                && row.flags & field::LITERAL == 0
                && let Some(name) = source_name(module.string(row.name), is_generated)
                && (name == module.string(row.name)
                    || !has_own_getter(module, owner.definition.id, name))
            {
                add(
                    name,
                    module.field_type(id.token())?,
                    row.flags & field::STATIC != 0,
                    Reach::Field(Definition { home, id }),
                )?;
            }
        }
        for property in module.properties(id) {
            let getter = module.accessors(property).find(|&(role, _)| role == semantics::GETTER);
            let Some((_, getter)) = getter.filter(|&(_, it)| is_visible(module.get(it).flags))
            else {
                continue;
            };
            let signature = module.method_sig(getter.token())?;
            if signature.params.is_empty() {
                let name = module.string(module.get(property).name);
                add(
                    name,
                    signature.result,
                    module.is_static(getter),
                    Reach::Getter(Definition { home, id: getter }),
                )?;
            }
        }
    }
    Ok(members)
}

/// Whether the property of that name can return something else than its field.
fn has_own_getter(module: &Module, owner: TypeDefId, name: &str) -> bool {
    module.find_method(owner, &format!("get_{name}")).is_some_and(|getter| {
        let namespace = "System.Runtime.CompilerServices";
        module.get(getter).flags & (method::VIRTUAL | method::FINAL) == method::VIRTUAL
            || module.find_attribute(getter, namespace, "CompilerGeneratedAttribute").is_none()
    })
}

/// A plain auto-property is read from its field, because its getter may be advised too.
fn source_name(field: &str, is_generated: impl FnOnce() -> bool) -> Option<&str> {
    match field.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
        _ if field.starts_with(INJECTED_PREFIX) => None,
        Some((name, "k__BackingField" | "P")) => Some(name),
        Some(_) => None,
        None if is_generated() => field.strip_prefix('_').or(field.strip_suffix('@')),
        None => Some(field),
    }
}
