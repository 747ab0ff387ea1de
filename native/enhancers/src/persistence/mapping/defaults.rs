//! The names that Weft chooses. An attribute that a mapping leaves out means these, so they never change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::element::{Element, Tag};
use crate::persistence::classes::{Class, Kind, Member};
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
fn column(path: &str) -> String {
    let parts: Vec<_> =
        path.split('.').map(|part| part.strip_prefix('_').unwrap_or(part)).collect();
    Some(parts.join("_")).filter(|name| !name.is_empty()).unwrap_or_else(|| path.to_owned())
}

pub(super) fn tag_of(member: &Member) -> Tag {
    match member.kind {
        Kind::Scalar { .. } | Kind::Embedded(_) => Tag::Field,
        Kind::Reference(_) => Tag::Reference,
        Kind::List { .. } => Tag::List,
    }
}

/// The member that is the key unless the mapping says otherwise.
pub(super) fn key_member(class: &Class) -> Option<&Member> {
    let is_id = |member: &&Member| column(&member.name).eq_ignore_ascii_case(KEY_COLUMN);
    class.members.iter().find(is_id).filter(|member| member.key_type().is_some())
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
        _ => vec![("column", shortened(&column(path), ""))],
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
        "name" | "inverse" => true,
        "member" => column(&attribute.1).eq_ignore_ascii_case(KEY_COLUMN),
        _ => defaults.iter().any(|default| default == attribute),
    };
    !element.has_comment
        && element.attributes.iter().all(is_default)
        && element.children.iter().all(|child| is_unedited(child, class))
}
