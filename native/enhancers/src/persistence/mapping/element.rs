//! The elements of a mapping, each with its place in the text.

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;
use weft_model::Token;

use super::{Remark, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tag {
    Mapping,
    Class,
    Key,
    Field,
    Reference,
    List,
    Index,
}

impl Tag {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mapping => "mapping",
            Self::Class => "class",
            Self::Key => "key",
            Self::Field => "field",
            Self::Reference => "reference",
            Self::List => "list",
            Self::Index => "index",
        }
    }

    pub fn children(self) -> &'static [Self] {
        match self {
            Self::Mapping => &[Self::Class],
            Self::Class => &[Self::Key, Self::Field, Self::Reference, Self::List, Self::Index],
            _ => &[],
        }
    }

    /// In the order in which a build writes them. But for a key, the first is needed.
    pub fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Mapping => &["version", "sqliteGuids"],
            Self::Class => &[
                "name",
                "base",
                "table",
                "schema",
                "readOnly",
                "versionColumn",
                "classColumn",
                "classValue",
            ],
            Self::Key => &[
                "member",
                "column",
                "type",
                "maxLength",
                "converter",
                "generated",
                "sqliteType",
                "postgresqlType",
                "mariadbType",
            ],
            Self::Field => &[
                "name",
                "column",
                "type",
                "required",
                "maxLength",
                "converter",
                "index",
                "generated",
                "default",
                "readOnly",
                "computed",
                "sqliteType",
                "postgresqlType",
                "mariadbType",
            ],
            Self::Reference => &["name", "column", "target", "required"],
            Self::List => &[
                "name",
                "inverse",
                "column",
                "table",
                "schema",
                "ownerColumn",
                "itemColumn",
                "positionColumn",
                "target",
            ],
            Self::Index => &["columns", "name", "unique"],
        }
    }
}

/// Byte offsets in the file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub start: usize,
    /// Where the end tag starts, if there is one.
    pub end_tag: Option<usize>,
    pub end: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Live,
    /// The code has no such class or member, but the entry must not be lost.
    Ignored,
    Removed,
}

pub(super) struct Element {
    pub tag: Tag,
    /// An element that is already in the file keeps its text, but for what is in `changed`.
    pub attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
    /// `None` for an element that is to be added.
    pub place: Option<Place>,
    /// Where the text has each attribute, with its name and its quotes.
    pub written: Vec<(&'static str, Range<usize>)>,
    pub changed: Vec<&'static str>,
    /// The class or the field for which this build adds it.
    pub subject: Option<Token>,
    pub has_comment: bool,
    pub usage: Use,
}

impl Element {
    pub fn new(tag: Tag, attributes: Vec<(&'static str, String)>) -> Self {
        Self {
            tag,
            attributes,
            children: Vec::new(),
            place: None,
            written: Vec::new(),
            changed: Vec::new(),
            subject: None,
            has_comment: false,
            usage: Use::Live,
        }
    }

    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| *name == attribute).map(|(_, value)| value.as_str())
    }

    /// An attribute that is there and not empty.
    pub fn given(&self, attribute: &str) -> Option<&str> {
        self.get(attribute).filter(|value| !value.is_empty())
    }

    pub fn name(&self) -> &str {
        self.get("name").unwrap_or_default()
    }

    /// The member, or the path to one, that the entry is for.
    pub fn member(&self) -> Option<&str> {
        match self.tag {
            Tag::Key => self.given("member"),
            Tag::Field | Tag::Reference | Tag::List => Some(self.name()),
            _ => None,
        }
    }

    pub fn choice<T: Copy>(&self, attribute: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.given(attribute) else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen.map(|&(_, value)| Some(value)).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            Remark::about(
                self,
                format!("{attribute} cannot be '{word}'. Use one of: {}.", names.join(", ")),
            )
        })
    }

    pub fn flag(&self, attribute: &str) -> Result<Option<bool>> {
        self.choice(attribute, &[("true", true), ("false", false)])
    }

    pub fn is(&self, attribute: &str) -> bool {
        matches!(self.flag(attribute), Ok(Some(true)))
    }

    /// Whether it is a list in a table of its own.
    pub fn has_link(&self) -> bool {
        self.tag == Tag::List && self.given("inverse").or(self.given("column")).is_none()
    }

    pub fn is_filled_by_database(&self) -> bool {
        self.is("generated")
            || self.is("readOnly")
            || self.given("default").or(self.given("computed")).is_some()
    }

    /// Changes the file too.
    pub fn set(&mut self, attribute: &'static str, value: &str) {
        if self.get(attribute) != Some(value) {
            self.unset(attribute);
            self.attributes.push((attribute, value.to_owned()));
        }
    }

    pub fn unset(&mut self, attribute: &'static str) {
        self.attributes.retain(|it| it.0 != attribute);
        self.changed.push(attribute);
    }

    /// As [`fill`](Self::fill), but changes the file too.
    pub fn keep(&mut self, values: impl IntoIterator<Item = (&'static str, String)>) {
        for (name, value) in values {
            if self.get(name).is_none() {
                self.set(name, &value);
            }
        }
    }

    /// Has the file say what it has left to the defaults.
    pub fn keep_all(&mut self) {
        let unwritten = self
            .attributes
            .iter()
            .map(|it| it.0)
            .filter(|name| self.written.iter().all(|it| it.0 != *name));
        self.changed.extend(unwritten);
    }

    /// Adds what is missing, without writing it into an element that is in the file.
    pub fn fill(&mut self, defaults: impl IntoIterator<Item = (&'static str, String)>) {
        for (name, value) in defaults {
            if self.get(name).is_none() {
                self.attributes.push((name, value));
            }
        }
    }

    pub fn live(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.usage == Use::Live)
    }

    pub fn all(&self, tag: Tag) -> impl Iterator<Item = &Self> {
        self.live().filter(move |child| child.tag == tag)
    }

    /// A reference that is in the key has two entries, and this gives its own.
    pub fn by_member(&self) -> FxHashMap<&str, &Self> {
        let entries = self.all(Tag::Key).chain(self.live().filter(|it| it.tag != Tag::Key));
        entries.filter_map(|it| Some((it.member()?, it))).collect()
    }

    /// The key or the field that is for a member.
    pub fn of_value(&self, member: &str) -> Option<&Self> {
        self.live()
            .find(|it| matches!(it.tag, Tag::Key | Tag::Field) && it.member() == Some(member))
    }

    pub fn child(&self, tag: Tag, name: &str) -> Option<&Self> {
        self.live().find(|child| child.tag == tag && child.name() == name)
    }
}

/// Where the entry of a member is: its class by number, and its place among the children of that class's element.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub class: usize,
    pub index: usize,
}

/// The elements by the numbers of their classes.
pub(super) struct Entries<'a> {
    pub root: &'a mut Element,
    pub places: &'a [usize],
}

impl Entries<'_> {
    pub fn class(&self, class: usize) -> &Element {
        &self.root.children[self.places[class]]
    }

    pub fn class_mut(&mut self, class: usize) -> &mut Element {
        &mut self.root.children[self.places[class]]
    }

    pub fn classes(&self) -> Vec<&Element> {
        (0..self.places.len()).map(|class| self.class(class)).collect()
    }

    pub fn find(&self, class: usize, tag: Tag, name: &str) -> Option<Spot> {
        let is_it = |it: &Element| it.usage == Use::Live && it.tag == tag && it.name() == name;
        Some(Spot { class, index: self.class(class).children.iter().position(is_it)? })
    }
}

impl Index<Spot> for Entries<'_> {
    type Output = Element;

    fn index(&self, spot: Spot) -> &Element {
        &self.class(spot.class).children[spot.index]
    }
}

impl IndexMut<Spot> for Entries<'_> {
    fn index_mut(&mut self, spot: Spot) -> &mut Element {
        &mut self.class_mut(spot.class).children[spot.index]
    }
}
