//! Chooses the columns and tables of new entries. The choice goes into the file, so that no later edit can change it.

use rustc_hash::FxHashMap;
use weft_model::FieldId;
use weft_toolkit::source::Nullability;

use crate::persistence::classes::{Member, Model};
use crate::persistence::codes;
use crate::persistence::mapping::defaults::{self, Names, join, split, tag_of};
use crate::persistence::mapping::element::{Element, Entries, Spot, Tag, Use};
use crate::persistence::mapping::follow::Fresh;
use crate::persistence::mapping::keys::{Keys, Part};
use crate::persistence::mapping::pairs::{Pair, Side, list_of, other_side};
use crate::persistence::mapping::{Remark, Result};

struct Chooser<'a, 'e, 'x> {
    entries: &'x mut Entries<'e>,
    model: &'a Model,
    keys: &'a Keys,
    by_relation: FxHashMap<(usize, FieldId), &'a Pair<'a>>,
    /// Each with the member's place in the key.
    by_member: FxHashMap<(usize, FieldId), Vec<(&'a Pair<'a>, usize)>>,
    tables: Names,
    /// By root.
    columns: Vec<Names>,
}

pub(super) fn choose(
    entries: &mut Entries<'_>,
    model: &Model,
    (keys, pairs): (&Keys, &[Pair<'_>]),
    tables: Names,
    fresh: &mut [Fresh<'_>],
) -> Result<()> {
    let by_relation = pairs.iter().map(|it| ((it.relation.0, it.relation.1.field), it)).collect();
    let mut by_member: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for pair in pairs {
        for (part, (class, member)) in pair.members.iter().enumerate() {
            by_member.entry((*class, member.field)).or_default().push((pair, part));
        }
    }
    let columns = taken_columns(entries, model, fresh);
    let mut chooser = Chooser { entries, model, keys, by_relation, by_member, tables, columns };
    // A relation can take the column of a member, and a list that of a reference.
    for tag in [Tag::Field, Tag::Reference, Tag::List] {
        for new in fresh.iter_mut().filter(|it| tag_of(it.member) == tag) {
            new.has_old_column = match tag {
                Tag::Field => chooser.field(new.spot, new.member)?,
                Tag::Reference => chooser.reference(new.spot, new.member)?,
                _ => chooser.list(new.spot, new.member)?,
            };
        }
    }
    Ok(())
}

fn taken_columns(entries: &Entries<'_>, model: &Model, fresh: &[Fresh<'_>]) -> Vec<Names> {
    let mut columns: Vec<Names> = model.classes.iter().map(|_| Names::default()).collect();
    for (number, class) in model.classes.iter().enumerate() {
        let element = entries.class(number);
        columns[class.root].claim_all([element], &["versionColumn", "classColumn"]);
        columns[class.root].claim(defaults::CLASS_COLUMN);
        for entry in element.children.iter().filter(|it| it.usage != Use::Removed) {
            let Some(names) = entry.given("column") else { continue };
            let items = || Some(model.classes[class.member(entry.name())?.relation()?.target].root);
            let Some(root) = (if entry.tag == Tag::List { items() } else { Some(class.root) })
            else {
                continue;
            };
            split(names, 2)
                .iter()
                .map(String::as_str)
                .chain([names])
                .for_each(|it| _ = columns[root].claim(it));
        }
    }
    for new in fresh.iter().filter(|it| !entries[it.spot].name().contains('.')) {
        let wanted = new.member.annotations.column.as_ref();
        wanted.inspect(|it| _ = columns[model.classes[new.spot.class].root].claim(it));
    }
    columns
}

// Each returns whether the entry shares a column that the file had already.
impl Chooser<'_, '_, '_> {
    fn field(&mut self, spot: Spot, member: &Member) -> Result<bool> {
        let (root, path) =
            (self.model.classes[spot.class].root, self.entries[spot].name().to_owned());
        let is_version =
            member.annotations.is_timestamp && spot.class == root && !path.contains('.');
        let version = self.entries.class(root).given("versionColumn").filter(|_| is_version);
        let old = match version {
            Some(column) => Some(column.to_owned()),
            None => self.column_of_relation((spot.class, member))?,
        };
        let columns = &mut self.columns[root];
        let column = match (&old, &member.annotations.column, path.rsplit_once('.')) {
            (Some(old), ..) => old.clone(),
            (_, Some(own), Some((outer, _))) if !columns.claim(own) => {
                columns.unique(&format!("{}_{own}", defaults::column(outer)))
            }
            (_, Some(own), _) => own.clone(),
            (_, None, _) => columns.unique(&defaults::column(&path)),
        };
        self.entries[spot].set("column", &column);
        Ok(old.is_some())
    }

    /// The column in which an old relation has the key that this new member is for.
    fn column_of_relation(&self, member: Side<'_>) -> Result<Option<String>> {
        for &(pair, part) in self.by_member.get(&(member.0, member.1.field)).into_iter().flatten() {
            let Some(entry) = self.entry(pair.relation) else { continue };
            if let Some(names) = entry.given("column") {
                let column = split(names, pair.members.len()).into_iter().nth(part);
                return Ok(column.filter(|it| !self.is_held(member.0, it)));
            } else if entry.given("table").is_some() {
                return Err(self.apart(
                    pair.relation,
                    member,
                    "replace this entry's table and columns by column",
                ));
            }
        }
        Ok(None)
    }

    fn is_held(&self, class: usize, column: &str) -> bool {
        let mut values = self.model.ancestry(class).flat_map(|it| self.entries.class(it).live());
        values.any(|it| matches!(it.tag, Tag::Field | Tag::Key) && it.get("column") == Some(column))
    }

    fn reference(&mut self, spot: Spot, member: &Member) -> Result<bool> {
        let side = (spot.class, member);
        let list = list_of(self.model, side)
            .and_then(|list| Some((list, self.entries.find(list.0, Tag::List, &list.1.name)?)));
        if let Some((list, at)) = list {
            if let Some(column) = self.entries[at].given("column").map(str::to_owned) {
                self.entries[at].unset("column");
                self.entries[at].unset("target");
                self.entries[at].set("inverse", &member.name);
                // The list has let items be without an owner.
                self.entries[spot].unset("required");
                self.entries[spot].set("column", &column);
                return Ok(true);
            } else if self.entries[at].given("table").is_some() {
                let cure =
                    format!("leave this entry only its name and inverse=\"{}\"", member.name);
                return Err(self.apart(list, side, &cure));
            }
        }
        if let Some(is_old) = self.share_with_members(spot, member) {
            return Ok(is_old);
        }
        let target = member.relation().map_or(spot.class, |it| it.target);
        let wanted = defaults::foreign_columns(&member.name, self.key(target));
        let columns = &mut self.columns[self.model.classes[spot.class].root];
        let own = member.annotations.column.clone();
        let names = own.unwrap_or_else(|| {
            join(wanted.iter().map(|it| columns.unique(it)).collect::<Vec<_>>())
        });
        self.entries[spot].set("column", &names);
        Ok(false)
    }

    /// `None` if the relation has no foreign-key members.
    fn share_with_members(&mut self, spot: Spot, relation: &Member) -> Option<bool> {
        let members = &self.by_relation.get(&(spot.class, relation.field))?.members;
        let entries = members.iter().map(|it| self.entries.class(it.0).of_value(&it.1.name));
        let entries: Vec<&Element> = entries.collect::<Option<_>>()?;
        let is_old = entries.iter().all(|it| it.place.is_some());
        let names = join(entries.iter().filter_map(|it| it.get("column")).collect::<Vec<_>>());
        self.entries[spot].set("column", &names);
        if !relation.annotations.is_required
            && members.iter().any(|it| it.1.nullability == Nullability::Nullable)
        {
            self.entries[spot].unset("required");
        }
        Some(is_old)
    }

    /// A list is stored by its other side if it has one that can, and otherwise in a table of its own.
    fn list(&mut self, spot: Spot, member: &Member) -> Result<bool> {
        let side = (spot.class, member);
        let items = member.relation().map_or(spot.class, |it| it.target);
        let mut is_ordered = true;
        if let Some(other) = other_side(self.model, side) {
            let far = self.entry((items, other)).filter(|_| other.is_list());
            match far.map(|it| (it.given("inverse"), it.given("column").or(it.given("table")))) {
                Some((None, None)) => is_ordered = false,
                Some((Some(inverse), _)) => is_ordered = inverse != member.name,
                Some(_)
                    if far.is_some_and(|it| {
                        it.given("table").is_none() || it.given("positionColumn").is_some()
                    }) =>
                {
                    let cure = "give this entry a table without positionColumn, whose key is its two other columns";
                    return Err(self.apart((items, other), side, cure));
                }
                _ => {
                    self.entries[spot].unset("target");
                    self.entries[spot].set("inverse", &other.name);
                    return Ok(false);
                }
            }
        } else if let Some(is_old) = self.share_with_members(spot, member) {
            return Ok(is_old);
        }
        let class = &self.model.classes[spot.class];
        let schema =
            self.entries.class(class.root).given("schema").map(|it| ("schema", it.to_owned()));
        let mut link = defaults::of_member(Tag::List, &class.name, &member.name);
        link[0].1 = self.tables.unique(&link[0].1);
        link.extend(
            schema.into_iter().chain(
                is_ordered.then(|| ("positionColumn", defaults::POSITION_COLUMN.to_owned())),
            ),
        );
        let (owner, item) = (&self.keys[class.root], &self.keys[self.model.classes[items].root]);
        self.entries[spot].fill(link);
        defaults::fill_columns(&mut self.entries[spot], owner, item);
        Ok(false)
    }

    fn key(&self, class: usize) -> &[Part] {
        &self.keys[self.model.classes[class].root]
    }

    fn entry(&self, (class, member): Side<'_>) -> Option<&Element> {
        self.entries.class(class).child(tag_of(member), &member.name)
    }

    /// For a new member that belongs to a list whose storage it cannot share.
    fn apart(&self, list: Side<'_>, new: Side<'_>, cure: &str) -> Remark {
        let name = |(class, member): Side<'_>| {
            format!("{}.{}", self.model.classes[class].name, member.name)
        };
        let message = format!(
            "The new {} looks like the other side of {}, but cannot share the way in which that is stored, and \
             would start empty. To make them one relation, move the data and {cure}. To keep them apart, add \
             <{} name=\"{}\" /> to the entry of its class.",
            name(new),
            name(list),
            tag_of(new.1).name(),
            new.1.name
        );
        let remark = self.entry(list).map(|it| Remark::about(it, &message));
        remark.unwrap_or_else(|| Remark::in_code(new.1.field, message)).coded(codes::DATA_AT_RISK)
    }
}
