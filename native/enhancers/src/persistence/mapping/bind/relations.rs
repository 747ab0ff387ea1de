//! The foreign keys and link tables that store relations.

use super::Binder;
use super::columns::sql_name;
use crate::persistence::classes::{DeleteRule, Leaf, Member, Relation};
use crate::persistence::codes;
use crate::persistence::mapping::defaults::split;
use crate::persistence::mapping::element::{Element, Tag};
use crate::persistence::mapping::keys::Part;
use crate::persistence::mapping::schema::{Column, ForeignKey, Source, Storage};
use crate::persistence::mapping::{Remark, Result};

impl<'a> Binder<'a, '_> {
    pub(super) fn reference(
        &mut self,
        class: usize,
        entry: &Element,
        relation: &Relation,
    ) -> Result<Storage> {
        let is_checked = entry.flag("required")?.unwrap_or(false);
        let (table, foreign_key) = self.foreign_key(entry, class, relation.target)?;
        // The rows of other classes in the table have no value for a derived class's column.
        if is_checked && self.code.model.classes[class].parent.is_none() {
            let table = &mut self.schema.tables[table];
            table.foreign_keys[foreign_key]
                .columns
                .iter()
                .for_each(|&it| table.columns[it].is_required = true);
        }
        Ok(Storage::Keys { table, foreign_key, is_checked })
    }

    /// The columns that an attribute names for the key of a class.
    pub(super) fn key_columns(
        &self,
        entry: &Element,
        attribute: &str,
        class: usize,
    ) -> Result<Vec<Column>> {
        let class = &self.code.model.classes[class];
        let key = &self.keys[class.root];
        let names = split(entry.get(attribute).unwrap_or_default(), key.len());
        if names.len() != key.len() {
            let parts: Vec<_> = key.iter().map(|it| it.name.as_str()).collect();
            let message = format!(
                "The key of {} is {}, so {attribute} needs {} names with commas between them. If the key has \
                 changed, add and fill the columns first.",
                class.name,
                parts.join(" and "),
                key.len()
            );
            return Err(Remark::about(entry, message));
        }
        let column = |(name, part): (&String, &Part)| {
            Ok(Column::new(sql_name(entry, attribute, name)?, part.scalar, part.of.clone()))
        };
        names.iter().zip(key).map(column).collect()
    }

    /// Adds a foreign key to the table of `source`. It shares the columns that the key or a member of that class has.
    fn foreign_key(
        &mut self,
        entry: &Element,
        source: usize,
        target: usize,
    ) -> Result<(usize, usize)> {
        let table = self.schema.classes[source].table;
        let mut columns = Vec::new();
        for column in self.key_columns(entry, "column", target)? {
            let of_member = self.foreign_key_member(source, &column.name)?;
            let of_key = self
                .ordinal(table, &column.name)
                .filter(|it| self.schema.tables[table].key.contains(it));
            let Some(shared) = of_member.or(of_key).filter(|it| !columns.contains(it)) else {
                columns.push(self.add(table, entry, column)?);
                continue;
            };
            let table = &self.schema.tables[table];
            let own = &table.columns[shared];
            if !own.scalar.is_like(column.scalar)
                || own.source != Source::Member
                || table.version_column == Some(shared)
            {
                let message = format!(
                    "The column \"{}\" cannot hold the {} keys of this relation, since another entry has it for \
                     other values. Give each its own column, or that member the type of the key.",
                    own.name,
                    column.scalar.word()
                );
                return Err(Remark::about(entry, message));
            }
            columns.push(shared);
        }
        Ok((table, self.add_foreign_key(table, columns, target)))
    }

    /// The column of that name, if a member of the class has it.
    fn foreign_key_member(&mut self, class: usize, column: &str) -> Result<Option<usize>> {
        let (model, elements) = (self.code.model, self.elements);
        let found = model.ancestry(class).find_map(|class| {
            let mut values =
                elements[class].live().filter(|it| matches!(it.tag, Tag::Field | Tag::Key));
            let entry = values
                .find(|it| it.get("column").is_some_and(|it| it.eq_ignore_ascii_case(column)))?;
            Some((
                class,
                entry,
                model.classes[class].member(entry.member()?).filter(|it| it.is_value())?,
            ))
        });
        let Some((class, entry, member)) = found else { return Ok(None) };
        self.schema.foreign_key_members.insert(member.field);
        self.value(class, entry, &Leaf::of(member)).map(Some)
    }

    fn add_foreign_key(&mut self, table: usize, columns: Vec<usize>, target: usize) -> usize {
        let (target, table) = (self.schema.classes[target].table, &mut self.schema.tables[table]);
        for (part, &column) in columns.iter().enumerate() {
            table.columns[column].refers.get_or_insert((target, part));
        }
        table.foreign_keys.push(ForeignKey { columns, target, on_delete: None });
        table.foreign_keys.len() - 1
    }

    pub(super) fn list(
        &mut self,
        owner: usize,
        entry: &'a Element,
        relation: &Relation,
    ) -> Result<Storage> {
        let has_link = ["table", "schema", "ownerColumn", "itemColumn", "positionColumn"]
            .iter()
            .any(|attribute| entry.given(attribute).is_some());
        let ways = [entry.given("inverse").is_some(), entry.given("column").is_some(), has_link];
        if ways.iter().filter(|&&is_given| is_given).count() > 1 {
            let message =
                "A list is stored in one way. Keep inverse, or column, or table with its columns.";
            return Err(Remark::about(entry, message));
        }
        if let Some(declared) = &relation.inverse {
            let far = self.elements[relation.target].child(Tag::List, declared);
            let is_storing = far.is_some_and(|far| far.get("inverse") == Some(entry.name()));
            let is_apart =
                entry.given("inverse").map_or(!is_storing, |inverse| inverse != declared);
            if is_apart && relation.is_inverse_binding {
                let message = format!(
                    "In the code, the Inverse of {} is {declared}, but this entry stores the list in another way. \
                     Move its data, and leave the entry only its name and inverse=\"{declared}\".",
                    entry.name()
                );
                return Err(Remark::about(entry, message));
            }
        }
        if let Some(inverse) = entry.given("inverse") {
            self.check_inverse(owner, entry, (relation.target, inverse))?;
            return Ok(Storage::Inverse(inverse.to_owned()));
        }
        if entry.given("column").is_some() {
            let (table, foreign_key) = self.foreign_key(entry, relation.target, owner)?;
            return Ok(Storage::Keys { table, foreign_key, is_checked: false });
        }

        let table = self.add_table(entry)?;
        for (attribute, class) in [("ownerColumn", owner), ("itemColumn", relation.target)] {
            let mut columns = Vec::new();
            for column in self.key_columns(entry, attribute, class)? {
                columns.push(self.add(table, entry, Column { is_required: true, ..column })?);
            }
            self.add_foreign_key(table, columns, class);
        }
        let position =
            entry.given("positionColumn").map(|it| sql_name(entry, "positionColumn", it));
        let position = position
            .transpose()?
            .map(|it| self.add(table, entry, Column::counter(it)))
            .transpose()?;
        let link = &mut self.schema.tables[table];
        let rest = position.map_or_else(|| link.foreign_keys[1].columns.clone(), |it| vec![it]);
        link.key = [link.foreign_keys[0].columns.clone(), rest].concat();
        Ok(Storage::Link(table))
    }

    fn check_inverse(
        &mut self,
        owner: usize,
        entry: &Element,
        inverse: (usize, &'a str),
    ) -> Result<()> {
        let (items, name) = (&self.code.model.classes[inverse.0], inverse.1);
        let leads_back =
            items.member(name).and_then(|it| it.relation()).is_some_and(|it| it.target == owner);
        let far = self.elements[inverse.0].child(Tag::List, name);
        let problem = if !leads_back {
            "is no relation that leads back here. Name one, or replace inverse by the column or the table that \
             holds the list"
        } else if far
            .is_some_and(|far| far.get("table").is_none() || far.given("positionColumn").is_some())
        {
            "is a list, so it needs a table without a positionColumn. Correct its entry"
        } else if !self.inverses.insert(inverse) {
            "is already the inverse of another list. Correct one of the entries"
        } else {
            return Ok(());
        };
        Err(Remark::about(entry, format!("The inverse {}.{name} {problem}.", items.name)))
    }

    /// Puts each `OnDelete` on the foreign key that stores its relation, from whichever side.
    pub(super) fn delete_rules(&mut self, number: usize) -> Result<()> {
        let class = &self.code.model.classes[number];
        for member in &class.members {
            let Some((relation, rule)) = member.relation().and_then(|it| Some((it, it.on_delete?)))
            else {
                continue;
            };
            if let Err(problem) = self.delete_rule((number, member), relation, rule) {
                let message = format!(
                    "The OnDelete of {}.{} cannot be {rule:?}, because {problem}.",
                    class.name, member.name
                );
                return Err(Remark::in_code(member.field, message).coded(codes::INVALID_RELATION));
            }
        }
        Ok(())
    }

    fn delete_rule(
        &mut self,
        (class, member): (usize, &Member),
        relation: &Relation,
        rule: DeleteRule,
    ) -> std::result::Result<(), &'static str> {
        let (own, far) =
            (&self.schema.classes[class].members, &self.schema.classes[relation.target].members);
        let (storage, storer, side) = match own.get(&member.name) {
            Some(Storage::Inverse(name)) => {
                (far.get(name), self.code.model.classes[relation.target].member(name), 1)
            }
            storage => (storage, Some(member), 0),
        };
        let (table, foreign_key, is_checked) = match storage {
            Some(&Storage::Keys { table, foreign_key, is_checked }) => {
                (table, foreign_key, is_checked)
            }
            Some(&Storage::Link(table)) if rule == DeleteRule::Restrict => (table, side, false),
            _ => {
                return Err(
                    "the list is in a link table, whose rows go with either object. Use Restrict, Owned or no rule",
                );
            }
        };
        let table = &mut self.schema.tables[table];
        let key = &mut table.foreign_keys[foreign_key];
        let is_required = is_checked
            || storer.and_then(Member::relation).is_some_and(|it| it.is_required)
            || key.columns.iter().all(|&it| table.columns[it].is_required);
        match key.on_delete.replace(rule) {
            Some(other) if other != rule => {
                Err("the other side of the relation has another rule. Keep one")
            }
            _ if rule == DeleteRule::SetNull && is_required => {
                Err("the reference is required. Make it nullable, or choose another rule")
            }
            _ if rule != DeleteRule::Cascade && member.is_list() && relation.is_owned => {
                Err("an Owned list is deleted with its owner. Remove one of the two")
            }
            _ => Ok(()),
        }
    }
}
