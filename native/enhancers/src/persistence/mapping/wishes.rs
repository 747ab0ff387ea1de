//! The attributes that annotations ask for. A new entry gets them, and an old one is compared with them.

use super::element::{Element, Tag};
use crate::persistence::classes::{Annotations, ClassAnnotations, Generation};

pub(super) const SQL_TYPES: [&str; 3] = ["sqliteType", "postgresqlType", "mariadbType"];

pub(super) struct Wish {
    pub annotation: &'static str,
    pub attribute: &'static str,
    pub value: String,
}

impl Wish {
    fn new(annotation: &'static str, attribute: &'static str, value: impl ToString) -> Self {
        Self { annotation, attribute, value: value.to_string() }
    }

    pub fn is_met_by(&self, entry: &Element) -> bool {
        let has = |attribute| entry.given(attribute).is_some();
        match (self.attribute, entry.get(self.attribute)) {
            ("column" | "table" | "schema", own) => own == Some(&self.value),
            (attribute, _) if SQL_TYPES.contains(&attribute) => SQL_TYPES.into_iter().any(has),
            ("readOnly", None) => has("computed"),
            ("generated", None) => has("default"),
            ("converter", None) => self.value == "value",
            (_, own) => own.is_some_and(|own| own.eq_ignore_ascii_case(&self.value)),
        }
    }
}

pub(super) fn of_class(class: &ClassAnnotations) -> Vec<Wish> {
    let wishes = [
        class.table.as_ref().map(|it| Wish::new("Table", "table", it)),
        class.schema.as_ref().map(|it| Wish::new("Table", "schema", it)),
        class.is_read_only.then(|| Wish::new("Persistent(ReadOnly = true)", "readOnly", true)),
    ];
    wishes.into_iter().flatten().collect()
}

/// Only those that an entry of this kind can have. Whether a column takes null is the caller's to say.
pub(super) fn of_member(member: &Annotations, tag: Tag) -> Vec<Wish> {
    let generated = |attribute, value| Some(Wish::new("DatabaseGenerated", attribute, value));
    let mut wishes = vec![
        member.column.as_ref().map(|it| Wish::new("Column", "column", it)),
        member.max_length.map(|it| Wish::new("MaxLength", "maxLength", it)),
        member.converter.as_ref().map(|it| Wish::new("Converter", "converter", it)),
        match (member.generation, tag) {
            _ if member.is_timestamp => None,
            (Some(Generation::None), Tag::Key) => generated("generated", false),
            (Some(Generation::Computed), Tag::Field) => generated("readOnly", true),
            (Some(Generation::Identity | Generation::Computed), _) => generated("generated", true),
            _ => None,
        },
    ];
    if let Some(name) = member.type_name.as_deref().filter(|it| is_portable(it)) {
        wishes.extend(SQL_TYPES[1..].iter().map(|&it| Some(Wish::new("Column", it, name))));
    }
    let fits = |it: &Wish| tag != Tag::List && tag.attributes().contains(&it.attribute);
    wishes.into_iter().flatten().filter(fits).collect()
}

/// `TypeName` does not say which database it is for. These mean the same to the two that have types.
fn is_portable(name: &str) -> bool {
    let (word, size) = name.split_once('(').unwrap_or((name, ""));
    let has_size = size.trim_start().starts_with(|it: char| it.is_ascii_digit());
    match word.trim().to_ascii_lowercase().as_str() {
        "decimal" | "numeric" | "varchar" | "char" => has_size,
        "date" | "smallint" | "int" | "integer" | "bigint" => size.is_empty(),
        _ => false,
    }
}
