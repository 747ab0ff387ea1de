//! What the mapping's entries have settled about fields, which the code's attributes do not change.

use rustc_hash::FxHashMap;
use weft_model::{FieldId, Module, TypeDefId};

use super::declarations::{self, without_nullable};
use super::hierarchy::own_bases;

/// The entry of a member.
pub(in crate::persistence) struct Entry<'a> {
    pub class: TypeDefId,
    pub path: &'a str,
    pub is_key: bool,
    /// Whether it gives a column that can hold the member's value.
    pub has_column: bool,
    pub converter: Option<&'a str>,
}

#[derive(Clone, Default)]
pub(super) struct Settled {
    pub is_key: bool,
    pub has_column: bool,
    /// Whether it is stored as a value object.
    pub has_parts: bool,
    pub converter: Option<String>,
}

/// Has each field that an entry names. Classes that share a field, through a base class or a value object, share this.
pub(super) fn by_field(module: &Module, entries: &[Entry<'_>]) -> FxHashMap<FieldId, Settled> {
    let mut types: FxHashMap<TypeDefId, FxHashMap<&str, FieldId>> = FxHashMap::default();
    let mut field_of = |owner: TypeDefId, name: &str| {
        own_bases(module, owner).find_map(|id| {
            let fields = types.entry(id).or_insert_with(|| {
                module.fields(id).map(|it| (declarations::source_name(module, it), it)).collect()
            });
            fields.get(name).copied()
        })
    };
    let mut settled: FxHashMap<FieldId, Settled> = FxHashMap::default();
    for entry in entries {
        let (mut owner, mut fields) = (Some(entry.class), Vec::new());
        let is_found = entry.path.split('.').all(|name| {
            let Some(field) = owner.and_then(|owner| field_of(owner, name)) else { return false };
            let of = module.field_type(field.token()).ok();
            owner = of.and_then(|it| without_nullable(module, it.unmodified()).token()?.id());
            fields.push(field);
            true
        });
        let Some((&last, outer)) = fields.split_last().filter(|_| is_found) else { continue };
        outer.iter().for_each(|&field| settled.entry(field).or_default().has_parts = true);
        let own = settled.entry(last).or_default();
        own.is_key |= entry.is_key;
        own.has_column |= entry.has_column;
        own.converter = own.converter.take().or(entry.converter.map(str::to_owned));
    }
    settled
}
