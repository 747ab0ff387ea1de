//! Members that have been renamed or moved, and relations that have lost a side.

use rustc_hash::{FxHashMap, FxHashSet};

use super::at_risk;
use crate::persistence::classes::{Member, Model, Scalar, plain_name};
use crate::persistence::mapping::Result;
use crate::persistence::mapping::defaults::tag_of;
use crate::persistence::mapping::element::{Element, Entries, Spot, Tag, Use};

/// An entry whose member is no more.
pub(in crate::persistence::mapping) struct Gone {
    pub spot: Spot,
    /// Whether the other side of its relation has taken over its table or its column.
    pub is_handed_over: bool,
}

/// A member that the file has no entry for.
pub(in crate::persistence::mapping) struct Fresh<'a> {
    /// The entry that this build adds.
    pub spot: Spot,
    pub member: &'a Member,
    /// Whether it has a column that another entry had already.
    pub has_old_column: bool,
}

/// `BlogId` and the reference `Blog` stand for the same column.
fn stem(tag: Tag, path: &str) -> String {
    plain_name(path)
        + [(Tag::Reference, "id"), (Tag::List, "[]")]
            .iter()
            .find(|it| it.0 == tag)
            .map_or("", |it| it.1)
}

/// Gives an entry to the one new member of the hierarchy that has its name but for case and underscores, or asks for
/// its column. Both leave their lists.
pub(in crate::persistence::mapping) fn keep_renamed(
    entries: &mut Entries<'_>,
    model: &Model,
    gone: &mut Vec<Gone>,
    fresh: &mut Vec<Fresh<'_>>,
) {
    for by_column in [true, false] {
        let mut groups: FxHashMap<(usize, String), (Vec<Spot>, Vec<Spot>)> = FxHashMap::default();
        for &Gone { spot, .. } in gone.iter() {
            let entry = &entries[spot];
            let column =
                entry.given("column").filter(|_| entry.tag != Tag::List).map(str::to_owned);
            if let Some(sign) = if by_column { column } else { Some(stem(entry.tag, entry.name())) }
            {
                groups.entry((model.classes[spot.class].root, sign)).or_default().0.push(spot);
            }
        }
        for &Fresh { spot, member, .. } in fresh.iter() {
            let column = member.annotations.column.clone();
            let sign =
                if by_column { column } else { Some(stem(tag_of(member), entries[spot].name())) };
            if let Some(group) =
                sign.and_then(|it| groups.get_mut(&(model.classes[spot.class].root, it)))
            {
                group.1.push(spot);
            }
        }
        let mut done = FxHashSet::default();
        for (old, new) in groups.values() {
            // A reference and its foreign-key member share a column, so they can come and go together.
            let is_clear = |spots: &[Spot]| match *spots {
                [one, other] => one.class == other.class && entries[one].tag != entries[other].tag,
                _ => spots.len() == 1,
            };
            if !is_clear(old) || !is_clear(new) {
                continue;
            }
            let mut heirs: Vec<_> =
                old.iter().flat_map(|&old| new.iter().map(move |&new| (old, new))).collect();
            if heirs.len() > 1 {
                heirs.retain(|&(old, new)| entries[old].tag == entries[new].tag);
            }
            for (old, new) in heirs {
                inherit(entries, old, new);
                done.extend([old, new]);
            }
        }
        gone.retain(|it| !done.contains(&it.spot));
        fresh.retain(|it| !done.contains(&it.spot));
    }
}

fn inherit(entries: &mut Entries<'_>, old: Spot, new: Spot) {
    let name = entries[new].name().to_owned();
    if entries[old].tag != entries[new].tag {
        let column = entries[old].get("column").unwrap_or_default().to_owned();
        entries[new].set("column", &column);
        entries[old].usage = Use::Removed;
    } else if old.class == new.class {
        entries[new].usage = Use::Removed;
        entries[old].keep_all();
        entries[old].set("name", &name);
    } else {
        entries[new].attributes = entries[old].attributes.clone();
        entries[new].set("name", &name);
        entries[old].usage = Use::Removed;
    }
}

/// Where the side that stored a relation is gone, the list on the other side takes its table or its column.
pub(in crate::persistence::mapping) fn hand_over(
    entries: &mut Entries<'_>,
    model: &Model,
    gone: &mut [Gone],
) {
    let by_name: FxHashMap<_, _> = gone
        .iter()
        .zip(0..)
        .map(|(it, at)| ((it.spot.class, entries[it.spot].name().to_owned()), at))
        .collect();
    for (number, class) in model.classes.iter().enumerate() {
        for list in class.members.iter().filter(|it| it.is_list()) {
            let (Some(spot), Some(relation)) =
                (entries.find(number, Tag::List, &list.name), list.relation())
            else {
                continue;
            };
            let Some(inverse) = entries[spot].given("inverse").map(str::to_owned) else { continue };
            let items = &model.classes[relation.target];
            let Some(&at) = by_name.get(&(relation.target, inverse.clone())) else {
                let renamed =
                    items.members.iter().find(|it| plain_name(&it.name) == plain_name(&inverse));
                if let Some(renamed) = renamed.filter(|_| items.member(&inverse).is_none()) {
                    entries[spot].set("inverse", &renamed.name);
                }
                continue;
            };
            let gone: &mut Gone = &mut gone[at];
            let old = &entries[gone.spot];
            let moves: &[(&str, &'static str)] = match old.tag {
                Tag::Reference => &[("column", "column")],
                _ if old.has_link() => &[
                    ("table", "table"),
                    ("schema", "schema"),
                    ("itemColumn", "ownerColumn"),
                    ("ownerColumn", "itemColumn"),
                ],
                _ => continue,
            };
            let taken: Vec<_> = moves
                .iter()
                .filter_map(|&(from, to)| Some((to, old.get(from)?.to_owned())))
                .collect();
            entries[spot].unset("inverse");
            entries[spot].set("target", &items.name);
            entries[spot].keep(taken);
            entries[gone.spot].usage = Use::Removed;
            gone.is_handed_over = true;
        }
    }
}

/// Fails if a new member may be a gone one under another name or in another shape, and would start empty.
pub(in crate::persistence::mapping) fn check_rivals(
    entries: &Entries<'_>,
    model: &Model,
    gone: &[Gone],
    fresh: &[Fresh<'_>],
) -> Result<()> {
    let root = |class: usize| model.classes[class].root;
    let roots: FxHashMap<&str, usize> =
        model.classes.iter().map(|it| (&*it.name, it.root)).collect();
    let mut near: FxHashMap<usize, Vec<&Fresh<'_>>> = FxHashMap::default();
    for new in fresh.iter().filter(|it| !it.has_old_column && !gone.is_empty()) {
        let (own, target) = (root(new.spot.class), new.member.relation().map(|it| root(it.target)));
        for root in target.filter(|&it| it != own).into_iter().chain([own]) {
            near.entry(root).or_default().push(new);
        }
    }
    for old in gone {
        let (entry, own) = (&entries[old.spot], root(old.spot.class));
        let target = entry.given("target").and_then(|it| roots.get(it)).copied();
        let is_rival = |new: &&&Fresh<'_>| {
            let (other, is_beside) = (&entries[new.spot], root(new.spot.class) == own);
            let (inverse, other_inverse) = (entry.given("inverse"), other.given("inverse"));
            match new.member.relation() {
                _ if other_inverse.is_some()
                    && (old.is_handed_over || inverse == other_inverse) =>
                {
                    false
                }
                _ if is_beside && head(entry.name()) == head(other.name()) => true,
                None => is_beside && entry.tag == Tag::Field && have_like_types(entry, other),
                Some(_) if entry.tag == Tag::Field => false,
                Some(relation) if is_beside => {
                    target.is_none_or(|it| it == root(relation.target))
                        && (inverse.is_none() || other.tag == Tag::List)
                }
                Some(_) => inverse.is_none() && target.is_none_or(|it| it == root(new.spot.class)),
            }
        };
        let rivals = near.get(&own).into_iter().flatten().filter(is_rival);
        let Some(new) = rivals.min_by_key(|it| entries[it.spot].tag != entry.tag) else { continue };
        let (class, other) = (&model.classes[new.spot.class].name, &entries[new.spot]);
        let cure = match other.tag == entry.tag && new.spot.class == old.spot.class {
            true => format!(
                "If it was renamed, give this entry name=\"{}\". If not, remove this entry",
                other.name()
            ),
            false => "Remove this entry, and move the data to where the new entry will store it"
                .to_owned(),
        };
        let message = format!(
            "{} has no stored {} '{}' any more, and there is a new {}, {class}.{}, which would not get its data. {cure}.",
            model.classes[old.spot.class].name,
            entry.tag.name(),
            entry.name(),
            other.tag.name(),
            other.name()
        );
        return Err(at_risk(entry, message));
    }
    Ok(())
}

/// A member keeps this when it becomes a value object, or stops being one.
fn head(path: &str) -> String {
    plain_name(path.split('.').next().unwrap_or(path))
}

fn have_like_types(one: &Element, other: &Element) -> bool {
    let family = |entry: &Element| {
        Some(match entry.choice("type", &Scalar::WORDS).ok()?? {
            Scalar::Int16 | Scalar::Int32 | Scalar::Int64 | Scalar::Single | Scalar::Double => {
                Scalar::Decimal
            }
            Scalar::DateTimeOffset | Scalar::Date => Scalar::DateTime,
            other => other,
        })
    };
    family(one).zip(family(other)).is_none_or(|(one, other)| one == other)
}
