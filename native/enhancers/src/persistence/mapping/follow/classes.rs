//! Classes that have moved, been renamed or got another base class.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Past, at_risk};
use crate::persistence::classes::Class;
use crate::persistence::mapping::defaults::{self, simple_name};
use crate::persistence::mapping::element::{Element, Tag};
use crate::persistence::mapping::{Remark, Result};

const OF_TABLE: [&str; 5] = ["table", "schema", "versionColumn", "classColumn", "readOnly"];

/// Afterwards each entry that is live has a class, and fits its place in the hierarchy.
pub(in crate::persistence::mapping) fn classes(
    root: &mut Element,
    classes: &[Class],
    past: Past<'_>,
    warnings: &mut Vec<Remark>,
) -> Result<()> {
    let numbers: FxHashMap<&str, usize> =
        classes.iter().zip(0..).map(|(it, n)| (&*it.name, n)).collect();
    let is_gone = |element: &Element| !numbers.contains_key(element.name());
    let renamed = keep_moved(root, classes, &is_gone);

    let names: FxHashSet<String> = root.children.iter().map(|it| it.name().to_owned()).collect();
    let gone = root.children.iter().find(|it| is_gone(it) && past.has_used(it, None));
    if let Some(gone) = gone {
        let new = classes.iter().filter(|it| !names.contains(&it.name));
        if let Some(new) = new.min_by_key(|it| it.parent.is_some() == has_table(gone)) {
            let message = format!(
                "There is no persistent class {old} any more, and there is a new one, {new}, which would not get \
                 its rows. If it was renamed, give this entry name=\"{new}\". If not, remove this entry.",
                old = gone.name(),
                new = new.name
            );
            return Err(at_risk(gone, message));
        }
    }

    // A name that no entry has is that of a class whose entry the user has renamed.
    let root_of = |name: &str| match numbers.get(renamed.get(name).map_or(name, String::as_str)) {
        Some(&number) => Named::Root(classes[number].root),
        None if names.contains(name) => Named::Gone,
        None => Named::Unknown,
    };
    for element in &mut root.children {
        let name = element.name().to_owned();
        match numbers.get(name.as_str()) {
            Some(&number) => check_place(element, classes, number, &root_of)?,
            None => warnings.extend(past.retire(element, &name)),
        }
        for entry in &mut element.children {
            if let Some(new) = entry.get("target").and_then(|it| renamed.get(it)) {
                entry.set("target", new);
            }
        }
    }
    Ok(())
}

enum Named {
    Root(usize),
    Gone,
    Unknown,
}

fn has_table(element: &Element) -> bool {
    OF_TABLE.iter().any(|it| element.get(it).is_some()) || element.all(Tag::Key).next().is_some()
}

/// Gives an entry to the one new class that has its simple name, or asks for its table. Returns the new names by the old.
fn keep_moved(
    root: &mut Element,
    classes: &[Class],
    is_gone: &impl Fn(&Element) -> bool,
) -> FxHashMap<String, String> {
    let mut renamed = FxHashMap::default();
    for by_table in [true, false] {
        let mut groups: FxHashMap<String, (Vec<usize>, Vec<&Class>)> = FxHashMap::default();
        for (place, element) in root.children.iter().enumerate().filter(|it| is_gone(it.1)) {
            let simple = simple_name(element.name());
            let table = format!(
                "{}\t{}",
                element.get("schema").unwrap_or_default(),
                element.get("table").unwrap_or(simple)
            );
            groups
                .entry(if by_table { table } else { simple.to_owned() })
                .or_default()
                .0
                .push(place);
        }
        let names: FxHashSet<&str> = root.children.iter().map(Element::name).collect();
        for class in classes.iter().filter(|it| !names.contains(&*it.name)) {
            let own = &class.annotations;
            let table = own
                .table
                .as_ref()
                .map(|it| format!("{}\t{it}", own.schema.as_deref().unwrap_or_default()));
            let sign = if by_table { table } else { Some(simple_name(&class.name).to_owned()) };
            if let Some(group) = sign.and_then(|it| groups.get_mut(&it)) {
                group.1.push(class);
            }
        }
        for (places, classes) in groups.values() {
            if let (&[place], &[class]) = (&places[..], &classes[..]) {
                let element = &mut root.children[place];
                renamed.insert(element.name().to_owned(), class.name.clone());
                rename(element, &class.name);
            }
        }
    }
    renamed
}

/// What the entry leaves out has been taken from the class's name.
fn rename(element: &mut Element, new: &str) {
    let old = element.name().to_owned();
    if simple_name(&old) != simple_name(new) {
        element.keep(defaults::of_root(&old).into_iter().take(1));
        element.keep([("classValue", simple_name(&old).to_owned())]);
        for list in element.children.iter_mut().filter(|it| it.has_link()) {
            list.keep(defaults::of_member(Tag::List, &old, list.name()));
        }
    }
    element.set("name", new);
}

fn check_place(
    element: &mut Element,
    classes: &[Class],
    number: usize,
    root_of: &impl Fn(&str) -> Named,
) -> Result<()> {
    let class = &classes[number];
    let (name, root) = (&class.name, &classes[class.root].name);
    let base = element.given("base").map(str::to_owned);
    let was_derived =
        !has_table(element) && (base.is_some() || element.get("classValue").is_some());
    let message = match (class.parent, base.as_deref().map(|it| (it, root_of(it)))) {
        (Some(_), _) if has_table(element) => format!(
            "{name} is now stored in the table of its base class {root}, but this entry gives it one of its own. If \
             {root} is new, give it an entry with this table and key; otherwise move the rows. Set their class \
             column to '{}'. Then remove <key> from this entry, and the attributes {}.",
            element.given("classValue").unwrap_or(simple_name(name)),
            OF_TABLE.join(", ")
        ),
        (None, _) if was_derived => format!(
            "{name} has no persistent base class, but by this entry its rows are in the table of one. Move them to \
             a table of their own, and name that in the attribute table."
        ),
        (None, Some(_)) => {
            element.unset("base");
            return Ok(());
        }
        (Some(_), Some((old, named))) => match named {
            Named::Root(same) if same == class.root => {
                element.set("base", root);
                return Ok(());
            }
            Named::Unknown => {
                element.set("base", root);
                return Ok(());
            }
            _ => format!(
                "The rows of {name} are in the table of {old}, and it now derives from {root}. Move them to the \
                 table of that class, and then set base=\"{root}\"."
            ),
        },
        (_, None) => return Ok(()),
    };
    Err(at_risk(element, message))
}
