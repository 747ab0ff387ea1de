//! Brings the elements in line with the code. Afterwards each class and member has one, with all its names.

mod entries;
mod storage;

use rustc_hash::{FxHashMap, FxHashSet};

use super::defaults::{self, Names, tag_of};
use super::element::{Element, Entries, Spot, Tag, Use};
use super::follow::{self, Fresh, Gone, Past};
use super::keys::{self, Keys};
use super::pairs::{self, Pair};
use super::{Declared, Remark, Result};
use crate::persistence::classes::Model;
use crate::persistence::codes;

pub(super) struct Completed<'a> {
    /// By class, where its element is among those of the root.
    pub places: Vec<usize>,
    pub keys: Keys,
    pub pairs: Vec<Pair<'a>>,
}

pub(super) fn complete<'a>(
    root: &mut Element,
    code: Declared<'a, '_>,
    past: Past<'_>,
    warnings: &mut Vec<Remark>,
) -> Result<Completed<'a>> {
    let model = code.model;
    let (places, tables) = add_classes(root, model);
    let mut entries = Entries { root, places: &places };
    let (mut gone, mut fresh, mut unused) = (Vec::new(), Vec::new(), Vec::new());
    for (number, class) in model.classes.iter().enumerate() {
        if class.parent.is_none() {
            let is_new = past.is_recorded && entries.class(number).subject.is_some();
            entries::complete_root(entries.class_mut(number), code, class, is_new)?;
        }
        for spot in review(&mut entries, code, number, &mut fresh)? {
            let is_gone = past.has_used(&entries[spot], entries.class(class.root).get("table"));
            gone.extend(is_gone.then_some(Gone { spot, is_handed_over: false }));
            unused.push(spot);
        }
    }

    let before: FxHashSet<Spot> = gone.iter().map(|it| it.spot).collect();
    follow::keep_renamed(&mut entries, model, &mut gone, &mut fresh);
    follow::hand_over(&mut entries, model, &mut gone);
    let left: FxHashSet<Spot> =
        gone.iter().filter(|it| !it.is_handed_over).map(|it| it.spot).collect();
    for spot in unused.into_iter().filter(|it| left.contains(it) || !before.contains(it)) {
        warnings.extend(past.retire(&mut entries[spot], &model.classes[spot.class].name));
    }

    let keys = keys::resolve(&entries.classes(), code)?;
    let pairs = pairs::find(&entries.classes(), code, &keys, warnings);
    check_targets(&mut entries, model, &keys)?;
    storage::choose(&mut entries, model, (&keys, &pairs), tables, &mut fresh)?;
    follow::check_rivals(&entries, model, &gone, &fresh)?;
    Ok(Completed { places, keys, pairs })
}

/// Returns where each class's element is, and the names of tables that are taken.
fn add_classes(root: &mut Element, model: &Model) -> (Vec<usize>, Names) {
    let numbers: FxHashMap<&str, usize> =
        model.classes.iter().zip(0..).map(|(it, n)| (&*it.name, n)).collect();
    let mut places = vec![None; model.classes.len()];
    // New names keep clear of all that the file has, even of those that it no longer uses.
    let (mut tables, mut class_values) = (Names::default(), Names::default());
    for (place, element) in
        root.children.iter_mut().enumerate().filter(|it| it.1.usage != Use::Removed)
    {
        if let Some(&number) = numbers.get(element.name()) {
            places[number] = Some(place);
            entries::fill_class(element, &model.classes[number]);
        }
        tables.claim_all(element.children.iter().chain([&*element]), &["table"]);
        class_values.claim_all([&*element], &["classValue"]);
    }
    model
        .classes
        .iter()
        .filter_map(|it| it.annotations.table.as_ref())
        .for_each(|it| _ = tables.claim(it));
    let place = |(place, class): (Option<usize>, _)| {
        place.unwrap_or_else(|| {
            root.children.push(entries::new_class(model, class, &mut tables, &mut class_values));
            root.children.len() - 1
        })
    };
    (places.into_iter().zip(&model.classes).map(place).collect(), tables)
}

/// Adds an entry, as yet without its storage, for each member that has none. Returns the entries without a member.
fn review<'a>(
    entries: &mut Entries<'_>,
    code: Declared<'a, '_>,
    number: usize,
    fresh: &mut Vec<Fresh<'a>>,
) -> Result<Vec<Spot>> {
    let class = &code.model.classes[number];
    let leaves = code.model.leaves(class);
    let tags: FxHashMap<&str, Tag> =
        leaves.iter().map(|it| (&*it.path, tag_of(it.member))).collect();
    let element = entries.class_mut(number);
    let (mut unused, mut mapped) = (Vec::new(), FxHashSet::default());
    for (index, entry) in element.children.iter().enumerate() {
        let Some(path) = entry.member().map(str::to_owned) else { continue };
        let tag = tags.get(path.as_str());
        if entry.tag == Tag::Key {
            mapped.extend((tag != Some(&Tag::Reference)).then_some(path));
        } else if tag == Some(&entry.tag) {
            mapped.insert(path);
        } else {
            unused.push(Spot { class: number, index });
        }
    }
    for leaf in leaves.iter().filter(|leaf| !mapped.contains(&leaf.path)) {
        if leaf.is_not_mapped {
            let message = format!(
                "{}.{} is [NotMapped], but the mapping stores that member for another class. Remove its entries \
                 there, or the attribute.",
                class.name, leaf.path
            );
            return Err(Remark::in_code(leaf.member.field, message));
        }
        let spot = Spot { class: number, index: element.children.len() };
        element.children.push(entries::new_member(code, leaf)?);
        fresh.push(Fresh { spot, member: leaf.member, has_old_column: false });
    }
    Ok(unused)
}

/// Fails if a relation's columns hold the keys of another table than it now leads to. Fills in what needs the keys.
fn check_targets(entries: &mut Entries<'_>, model: &Model, keys: &Keys) -> Result<()> {
    let mut roots: FxHashMap<String, Option<usize>> =
        entries.root.children.iter().map(|it| (it.name().to_owned(), None)).collect();
    roots.extend(model.classes.iter().map(|it| (it.name.clone(), Some(it.root))));
    for (number, class) in model.classes.iter().enumerate() {
        for member in &class.members {
            let Some(relation) = member.relation() else { continue };
            let Some(spot) = entries.find(number, tag_of(member), &member.name) else { continue };
            let (entry, target) = (&mut entries[spot], &model.classes[relation.target]);
            if entry.place.is_some() {
                defaults::fill_columns(entry, &keys[class.root], &keys[target.root]);
            }
            let Some(old) = entry.given("target") else { continue };
            // A name that no entry has is that of a class whose entry the user has renamed.
            if roots.get(old).is_some_and(|&root| root != Some(target.root)) {
                let message = format!(
                    "The rows of {}.{} hold keys of {old}, and it now leads to {new}. Replace or clear those keys, \
                     and then set target=\"{new}\".",
                    class.name,
                    member.name,
                    new = target.name
                );
                return Err(Remark::about(entry, message).coded(codes::DATA_AT_RISK));
            }
            entry.set("target", &target.name);
        }
    }
    Ok(())
}
