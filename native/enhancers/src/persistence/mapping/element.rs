//! The elements of a mapping, each with its place in the text.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tag {
    Mapping,
    Class,
    Key,
    Field,
    Reference,
    List,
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
        }
    }

    pub fn children(self) -> &'static [Self] {
        match self {
            Self::Mapping => &[Self::Class],
            Self::Class => &[Self::Key, Self::Field, Self::Reference, Self::List],
            _ => &[],
        }
    }

    pub fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Mapping => &["version", "sqliteGuids"],
            Self::Class => &["name", "table", "versionColumn", "classColumn", "classValue"],
            Self::Key => &["member", "column", "generated", "sqliteType", "postgresqlType"],
            Self::Field => &["name", "column", "index", "sqliteType", "postgresqlType"],
            Self::Reference => &["name", "column"],
            Self::List => &[
                "name",
                "inverse",
                "column",
                "table",
                "ownerColumn",
                "itemColumn",
                "positionColumn",
            ],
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
    /// An element that is already in the file keeps its text, whatever is set here.
    pub attributes: Vec<(&'static str, String)>,
    pub children: Vec<Element>,
    /// `None` for an element that is to be added.
    pub place: Option<Place>,
    pub has_comment: bool,
    pub usage: Use,
}

impl Element {
    pub fn new(tag: Tag, attributes: Vec<(&'static str, String)>) -> Self {
        let children = Vec::new();
        Self { tag, attributes, children, place: None, has_comment: false, usage: Use::Live }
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

    pub fn child(&self, tag: Tag, name: &str) -> Option<&Self> {
        self.live().find(|child| child.tag == tag && child.name() == name)
    }
}
