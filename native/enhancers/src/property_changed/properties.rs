//! The properties of a class, each with the field that holds its value.

use rustc_hash::FxHashMap;
use weft_model::flags::{field, semantics};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, MethodId, PropertyId, Unresolved};
use weft_toolkit::source::FieldRole;

use super::class::Class;
use super::marks::Mark;
use super::uses::only;

pub(super) struct Property<'m> {
    pub id: PropertyId,
    pub name: &'m str,
    pub of: TypeSig,
    pub mark: &'m Mark,
    pub is_static: bool,
    pub is_indexer: bool,
    pub getter: Option<MethodId>,
    pub setter: Option<MethodId>,
    pub field: Option<FieldId>,
    /// Whether only the accessors' code, and no name, ties the field to the property.
    pub is_field_inferred: bool,
}

impl Property<'_> {
    /// The setter, if it is of a kind that can notify.
    pub fn notifying_setter(&self, class: &Class<'_, '_>) -> Option<MethodId> {
        let is_fit = !self.is_static && !self.is_indexer && !self.mark.does_not_notify;
        self.setter.filter(|&setter| is_fit && class.module.has_body(setter))
    }
}

/// In the order of their declaration.
pub(super) fn read<'m>(class: &Class<'m, '_>) -> Result<Vec<Property<'m>>, Unresolved> {
    let (module, fields) = (class.module, Fields::of(class));
    let mut properties = Vec::new();
    for id in module.properties(class.id) {
        let signature = module.method_sig(id.token())?;
        let (getter, setter) =
            (module.accessor(id, semantics::GETTER), module.accessor(id, semantics::SETTER));
        let mut property = Property {
            id,
            name: module.string(module.get(id).name),
            of: signature.result.unmodified().clone(),
            mark: class.project.marks.on(id),
            is_static: getter.or(setter).is_none_or(|it| module.is_static(it)),
            is_indexer: !signature.params.is_empty(),
            getter,
            setter,
            field: None,
            is_field_inferred: false,
        };
        if !property.is_static && !property.is_indexer {
            find_field(class, &mut property, &fields)?;
        }
        properties.push(property);
    }
    Ok(properties)
}

fn find_field(
    class: &Class<'_, '_>,
    property: &mut Property<'_>,
    fields: &Fields<'_>,
) -> Result<(), Unresolved> {
    let module = class.module;
    let fits = |&id: &FieldId| {
        module.get(id).flags & field::STATIC == 0
            && module.field_type(id.token()).is_ok_and(|it| *it.unmodified() == property.of)
    };
    let generated = fields.generated.get(property.name).copied().filter(fits);
    let mut found =
        generated.or_else(|| fields.declared.get(&key(property.name))?.iter().copied().find(fits));
    property.is_field_inferred = found.is_none();
    if let (None, Some(setter)) = (found, property.setter) {
        found = only(class.uses(setter)?.stores.iter().copied().filter(fits));
    }
    if let (None, Some(getter)) = (found, property.getter) {
        found = only(class.uses(getter)?.reads.iter().copied().filter(fits));
    }
    property.field = found;
    Ok(())
}

#[derive(Default)]
struct Fields<'m> {
    /// By the name of the property.
    generated: FxHashMap<&'m str, FieldId>,
    /// By [`key`]. Visual Basic's `_Name` is among these.
    declared: FxHashMap<String, Vec<FieldId>>,
}

impl<'m> Fields<'m> {
    fn of(class: &Class<'m, '_>) -> Self {
        let (module, mut fields) = (class.module, Self::default());
        for id in module.fields(class.id) {
            let name = module.string(module.get(id).name);
            if !name.contains(['<', '@']) {
                fields.declared.entry(key(name)).or_default().push(id);
            } else if let FieldRole::Backing(property) = FieldRole::of(module, id) {
                fields.generated.insert(property, id);
            }
        }
        fields
    }
}

fn key(name: &str) -> String {
    name.strip_prefix('_').unwrap_or(name).to_uppercase()
}
