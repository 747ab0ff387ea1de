//! The names that Weft chooses. An attribute that a mapping leaves out means these, so they never change.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_toolkit::source::Nullability;

use super::element::{Element, Tag};
use super::keys::Part;
use crate::persistence::classes::{Kind, Leaf, Member};
use crate::persistence::limits::NAME_BYTES;

pub(super) type Attributes = Vec<(&'static str, String)>;

pub(super) const KEY_COLUMN: &str = "Id";
pub(super) const VERSION_COLUMN: &str = "RowVersion";
pub(super) const CLASS_COLUMN: &str = "Discriminator";
pub(super) const POSITION_COLUMN: &str = "Position";

/// A set of SQL names. Letter case does not tell them apart, as in SQLite.
#[derive(Default)]
pub(in crate::persistence) struct Names {
    taken: FxHashSet<String>,
    last_numbers: FxHashMap<String, u32>,
}

impl Names {
    /// Returns whether the name was free.
    pub fn claim(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_ascii_lowercase())
    }

    pub(super) fn claim_all<'a>(
        &mut self,
        elements: impl IntoIterator<Item = &'a Element>,
        attributes: &[&str],
    ) {
        for element in elements {
            attributes
                .iter()
                .filter_map(|it| element.get(it))
                .for_each(|name| _ = self.claim(name));
        }
    }

    /// Claims the wanted name, or else the first free one with a number after it.
    pub fn unique(&mut self, wanted: &str) -> String {
        let wanted = shortened(wanted, "");
        let mut name = wanted.clone();
        while !self.claim(&name) {
            let number = self.last_numbers.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = shortened(&wanted, &number.to_string());
        }
        name
    }
}

fn shortened(name: &str, suffix: &str) -> String {
    format!("{}{suffix}", &name[..name.floor_char_boundary(NAME_BYTES - suffix.len())])
}

pub(super) fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// `address_City` for `_address.City`.
pub(super) fn column(path: &str) -> String {
    let parts: Vec<_> =
        path.split('.').map(|part| part.strip_prefix('_').unwrap_or(part)).collect();
    Some(parts.join("_")).filter(|name| !name.is_empty()).unwrap_or_else(|| path.to_owned())
}

pub(super) fn tag_of(member: &Member) -> Tag {
    match member.kind {
        Kind::Scalar { .. } | Kind::Converted(_) | Kind::Embedded(_) => Tag::Field,
        Kind::Reference(_) => Tag::Reference,
        Kind::List { .. } => Tag::List,
    }
}

pub(super) fn is_id(member: &str) -> bool {
    column(member).eq_ignore_ascii_case(KEY_COLUMN)
}

/// By its type, whatever nullable annotations say.
pub(super) fn can_be_null(member: &Member) -> bool {
    !member.field_type.is_value_type() || member.nullability == Nullability::Nullable
}

/// Whether `required` would change anything.
pub(super) fn can_be_required(leaf: &Leaf<'_>) -> bool {
    can_be_null(leaf.member) && !leaf.is_in_optional && !leaf.member.is_list()
}

pub(super) fn value_column(path: &str) -> String {
    shortened(&column(path), "")
}

/// `BlogId` for the reference `Blog`, or a name for each part of a longer key.
pub(super) fn foreign_columns(reference: &str, key: &[Part]) -> Vec<String> {
    match key {
        [_] => vec![shortened(&column(reference), KEY_COLUMN)],
        _ => key.iter().map(|part| shortened(&(column(reference) + &part.name), "")).collect(),
    }
}

/// Where a relation's key has several parts, replaces the one default column that the file does not name.
pub(super) fn fill_columns(entry: &mut Element, owner: &[Part], target: &[Part]) {
    let name = entry.name().to_owned();
    let wanted = match entry.tag {
        Tag::Reference => vec![("column", name.as_str(), target)],
        _ if entry.has_link() => {
            vec![("ownerColumn", "Owner", owner), ("itemColumn", "Item", target)]
        }
        _ => Vec::new(),
    };
    for (attribute, prefix, key) in wanted {
        let is_named =
            entry.written.iter().any(|it| it.0 == attribute) || entry.changed.contains(&attribute);
        if key.len() > 1 && !is_named {
            entry.attributes.retain(|it| it.0 != attribute);
            entry.fill([(attribute, join(foreign_columns(prefix, key)))]);
        }
    }
}

/// The names in an attribute that is to have `count`. Among several, a name's own comma is doubled.
pub(super) fn split(names: &str, count: usize) -> Vec<String> {
    if count == 1 {
        return vec![names.to_owned()];
    }
    names.replace(",,", "\0").split(',').map(|it| it.trim().replace('\0', ",")).collect()
}

pub(super) fn join(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match &names[..] {
        [only] => only.as_ref().to_owned(),
        _ => names.iter().map(|it| it.as_ref().replace(',', ",,")).collect::<Vec<_>>().join(", "),
    }
}

pub(super) fn of_root(class: &str) -> Attributes {
    vec![("table", shortened(simple_name(class), "")), ("versionColumn", VERSION_COLUMN.to_owned())]
}

/// For a list, these are the names of its link table.
pub(super) fn of_member(tag: Tag, class: &str, path: &str) -> Attributes {
    match tag {
        Tag::Key => vec![("column", KEY_COLUMN.to_owned())],
        Tag::Reference => vec![("column", shortened(&column(path), KEY_COLUMN))],
        Tag::List => vec![
            ("table", shortened(&format!("{}_{}", simple_name(class), column(path)), "")),
            ("ownerColumn", "OwnerId".to_owned()),
            ("itemColumn", "ItemId".to_owned()),
        ],
        _ => vec![("column", value_column(path))],
    }
}

/// Whether an entry holds nothing but what a build would write again.
pub(super) fn is_unedited(element: &Element, class: &str) -> bool {
    let mut defaults = of_member(element.tag, class, element.name());
    if element.tag == Tag::Class {
        defaults = of_root(class);
        defaults.push(("classValue", simple_name(class).to_owned()));
    }
    defaults.push(("positionColumn", POSITION_COLUMN.to_owned()));
    let is_default = |attribute: &(&str, String)| match attribute.0 {
        "name" | "inverse" | "type" | "target" | "base" | "required" => true,
        "member" => is_id(&attribute.1),
        _ => defaults.iter().any(|default| default == attribute),
    };
    !element.has_comment
        && element.attributes.iter().all(is_default)
        && element.children.iter().all(|child| is_unedited(child, class))
}
