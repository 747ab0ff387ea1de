//! Keeps stored data with the classes and members that have changed, or fails where only the user can tell how.

mod classes;
mod members;

pub(super) use classes::classes;
pub(super) use members::{Fresh, Gone, check_rivals, hand_over, keep_renamed};

use super::element::{Element, Tag, Use};
use super::{Remark, defaults};
use crate::persistence::script::Dialect;
use crate::persistence::{MappingFile, codes};

/// Tells which of the entries that the code has no use for it did use before.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    /// Where several frameworks share the mapping, the last script for this one. The others' entries are not in it.
    script: Option<&'a str>,
    /// Without a file, each entry is new in each build, although its table may be old.
    pub is_recorded: bool,
}

impl<'a> Past<'a> {
    pub fn of(file: Option<&'a MappingFile>) -> Self {
        Self { script: file.and_then(|it| it.last_script.as_deref()), is_recorded: file.is_some() }
    }

    /// `table` is that of the entry's class, if that is known.
    pub fn has_used(self, entry: &Element, table: Option<&str>) -> bool {
        let Some(script) = self.script else { return true };
        let definition = |table: &str| {
            let start = format!("CREATE TABLE {} (", Dialect::Sqlite.quoted(table));
            script.split_once(&start)?.1.split("\n);").next()
        };
        if let Some(own) = entry.given("table") {
            return definition(own).is_some();
        } else if entry.tag == Tag::Class {
            return entry.children.iter().any(|it| self.has_used(it, None));
        }
        let within = table.filter(|_| entry.tag != Tag::List).map_or(Some(script), definition);
        let has = |name: &String| {
            within
                .is_some_and(|it| it.contains(&format!("\n    {} ", Dialect::Sqlite.quoted(name))))
        };
        let columns = entry.given("column").unwrap_or_default();
        has(&columns.to_owned()) || defaults::split(columns, 2).iter().all(has)
    }

    /// Sets aside an entry that the code has no use for, and warns of one that is kept.
    pub fn retire(self, element: &mut Element, class: &str) -> Option<Remark> {
        element.usage = Use::Ignored;
        if self.script.is_some() {
            return None;
        }
        if element.given("table").is_none() && defaults::is_unedited(element, class) {
            element.usage = Use::Removed;
            return None;
        }
        let missing = match element.tag {
            Tag::Class => format!("There is no persistent class {class}"),
            tag => format!("{class} has no stored {} '{}'", tag.name(), element.name()),
        };
        let message = format!(
            "{missing}, so this entry has no effect, and its data stays in the database unused. Remove the entry, \
             or after a rename give it the new name."
        );
        Some(Remark::about(element, message).coded(codes::UNUSED_ENTRY))
    }
}

fn at_risk(element: &Element, message: String) -> Remark {
    Remark::about(element, message).coded(codes::DATA_AT_RISK)
}
