//! Brings the elements in line with the code. Afterwards each class and member has one, with all its names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Remark;
use super::defaults::{self, Attributes, Names, tag_of};
use super::element::{Element, Tag, Use};
use crate::persistence::classes::{Class, Member, Model};
use crate::persistence::codes;

/// Deals with the entries that the code has no use for.
struct Unused {
    /// Whether the code for another framework may use them.
    is_shared: bool,
    warnings: Vec<Remark>,
}

/// Returns a warning for each entry that is kept although no code uses it.
pub(super) fn complete(
    root: &mut Element,
    model: &Model,
    is_shared: bool,
) -> Result<Vec<Remark>, Remark> {
    let mut unused = Unused { is_shared, warnings: Vec::new() };
    let numbers: FxHashMap<&str, usize> = model
        .classes
        .iter()
        .enumerate()
        .map(|(index, class)| (class.name.as_str(), index))
        .collect();
    let mut places = vec![None; model.classes.len()];
    for (place, element) in root.children.iter_mut().enumerate() {
        let name = element.name().to_owned();
        match numbers.get(name.as_str()) {
            Some(&number) => {
                places[number] = Some(place);
                review(element, model, &model.classes[number], &mut unused)?;
            }
            None => unused.retire(element, &name),
        }
    }

    // New names keep clear of all that the file has, even of those that it no longer uses.
    let (mut tables, mut class_values) = (Names::default(), Names::default());
    let mut columns: Vec<Names> = model.classes.iter().map(|_| Names::default()).collect();
    for element in root.children.iter().filter(|element| element.usage != Use::Removed) {
        let entries = || element.children.iter().filter(|entry| entry.usage != Use::Removed);
        claim(&mut tables, entries().chain([element]), &["table"]);
        claim(&mut class_values, [element], &["classValue"]);
        if let Some(&number) = numbers.get(element.name()) {
            let entries = entries().filter(|entry| entry.tag != Tag::List).chain([element]);
            let own = &mut columns[model.classes[number].root];
            claim(own, entries, &["column", "versionColumn", "classColumn"]);
        }
    }

    let places: Vec<usize> = (places.into_iter().zip(&model.classes))
        .map(|(place, class)| {
            place.unwrap_or_else(|| {
                root.children.push(new_class(class, &mut tables, &mut class_values));
                root.children.len() - 1
            })
        })
        .collect();
    for (number, class) in model.classes.iter().enumerate() {
        let columns = &mut columns[class.root];
        let element = &mut root.children[places[number]];
        if class.parent.is_none() {
            complete_key(element, class);
            claim(columns, element.live().filter(|it| it.tag == Tag::Key), &["column"]);
            claim(columns, [&*element], &["versionColumn"]);
            columns.claim(defaults::CLASS_COLUMN);
        }
        let key = element.child(Tag::Key, "").and_then(|key| key.get("member"));
        let mapped: FxHashSet<String> =
            element.live().map(Element::name).chain(key).map(str::to_owned).collect();
        for leaf in model.leaves(class).iter().filter(|leaf| !mapped.contains(&leaf.path)) {
            let tag = tag_of(leaf.member);
            let mut attributes = defaults::of_member(tag, &class.name, &leaf.path);
            if let Some(relation) = leaf.member.relation().filter(|_| tag == Tag::List) {
                let far = &root.children[places[relation.target]];
                attributes = new_list(model, (number, leaf.member), far, attributes);
            }
            for (attribute, value) in &mut attributes {
                match *attribute {
                    "table" => *value = tables.unique(value),
                    "column" => *value = columns.unique(value),
                    _ => {}
                }
            }
            attributes.insert(0, ("name", leaf.path.clone()));
            root.children[places[number]].children.push(Element::new(tag, attributes));
        }
    }
    Ok(unused.warnings)
}

fn claim<'a>(
    names: &mut Names,
    elements: impl IntoIterator<Item = &'a Element>,
    attributes: &[&str],
) {
    for element in elements {
        for name in attributes.iter().filter_map(|attribute| element.get(attribute)) {
            names.claim(name);
        }
    }
}

/// Fills in what a class's entries leave out, and retires those without a member.
fn review(
    element: &mut Element,
    model: &Model,
    class: &Class,
    unused: &mut Unused,
) -> Result<(), Remark> {
    let leaves = model.leaves(class);
    let tags: FxHashMap<&str, Tag> =
        leaves.iter().map(|leaf| (leaf.path.as_str(), tag_of(leaf.member))).collect();
    let is_root = class.parent.is_none();
    let misplaced =
        ["table", "versionColumn", "classColumn"].iter().any(|it| element.get(it).is_some());
    if is_root {
        element.fill(defaults::of_root(&class.name));
    } else if misplaced {
        let message = format!(
            "{} is stored in the table of its base class {}. Remove the attributes table, versionColumn and \
             classColumn from its entry.",
            class.name, model.classes[class.root].name
        );
        return Err(Remark::about(element, message));
    }
    element.fill([("classValue", defaults::simple_name(&class.name).to_owned())]);

    for entry in &mut element.children {
        let is_key = is_root && entry.tag == Tag::Key;
        if !is_key && tags.get(entry.name()) != Some(&entry.tag) {
            unused.retire(entry, &class.name);
        } else if entry.tag != Tag::List
            || entry.given("inverse").or(entry.given("column")).is_none()
        {
            entry.fill(defaults::of_member(entry.tag, &class.name, entry.name()));
        }
    }
    Ok(())
}

impl Unused {
    fn retire(&mut self, element: &mut Element, class: &str) {
        element.usage = Use::Ignored;
        if self.is_shared {
            return;
        }
        // After a rename, the rows of a table would stay behind unnoticed. A missing column is an error by itself.
        if element.given("table").is_none() && defaults::is_unedited(element, class) {
            element.usage = Use::Removed;
            return;
        }
        let missing = match element.tag {
            Tag::Class => format!("There is no persistent class {class}"),
            Tag::Key => format!("{class} has the key of its base class"),
            tag => format!("{class} has no stored {} '{}'", tag.name(), element.name()),
        };
        let message = format!(
            "{missing}, so this entry has no effect. Remove it, or after a rename give it the new name in place of \
         the entry that the build has added."
        );
        self.warnings.push(Remark { code: codes::UNUSED_ENTRY, ..Remark::about(element, message) });
    }
}

fn new_class(class: &Class, tables: &mut Names, class_values: &mut Names) -> Element {
    let mut element = Element::new(Tag::Class, vec![("name", class.name.clone())]);
    let simple_name = defaults::simple_name(&class.name);
    let class_value = class_values.unique(simple_name);
    if class.parent.is_none() {
        element.fill([("table", tables.unique(simple_name))]);
        element.fill(defaults::of_root(&class.name));
    }
    if class.parent.is_some() || class_value != simple_name {
        element.fill([("classValue", class_value)]);
    }
    element
}

fn complete_key(element: &mut Element, class: &Class) {
    let member =
        defaults::key_member(class).filter(|it| element.child(Tag::Field, &it.name).is_none());
    if element.child(Tag::Key, "").is_none() {
        element.children.push(Element::new(Tag::Key, Vec::new()));
    }
    for key in element.children.iter_mut().filter(|entry| entry.tag == Tag::Key) {
        key.fill(member.map(|member| ("member", member.name.clone())));
        key.fill(defaults::of_member(Tag::Key, &class.name, ""));
    }
}

/// A list is stored by its other side if it has one that can, and otherwise in a table of its own.
/// The choice goes into the file, so that a relation that is added later cannot change it.
fn new_list(
    model: &Model,
    list: (usize, &Member),
    far: &Element,
    mut link: Attributes,
) -> Attributes {
    let is_declared = list.1.relation().is_some_and(|it| it.inverse.is_some());
    if let Some(other) = other_side(model, list) {
        let inverse = vec![("inverse", other.name.clone())];
        match far.child(Tag::List, &other.name) {
            _ if !other.is_list() => return inverse,
            None => return link,
            Some(entry) if entry.get("inverse") == Some(&list.1.name) => return link,
            Some(_) if is_declared => return inverse,
            Some(entry)
                if entry.get("table").is_some() && entry.given("positionColumn").is_none() =>
            {
                return inverse;
            }
            Some(_) => {}
        }
    }
    link.push(("positionColumn", defaults::POSITION_COLUMN.to_owned()));
    link
}

/// The declared inverse, or else the one relation that can be it.
fn other_side<'a>(model: &'a Model, (owner, list): (usize, &Member)) -> Option<&'a Member> {
    let relation = list.relation()?;
    let items = relation.target;
    if let Some(name) = &relation.inverse {
        return model.classes[items].member(name);
    }
    let others = |from: usize, to: usize| {
        model.classes[from].members.iter().filter(move |member| {
            member.field != list.field
                && member.relation().is_some_and(|it| it.target == to && it.inverse.is_none())
        })
    };
    let [back] = others(items, owner).collect::<Vec<_>>()[..] else { return None };
    let has_rival = others(owner, items).any(|rival| rival.is_list() || back.is_list());
    (!has_rival).then_some(back)
}
