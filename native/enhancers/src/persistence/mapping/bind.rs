//! Checks a completed mapping against the classes, and makes tables of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Remark;
use super::defaults::{self, Names};
use super::element::{Element, Tag};
use super::schema::{ClassMapping, Column, GuidForm, Index, Schema, Storage, Table};
use crate::persistence::classes::{Class, Kind, Leaf, Model, Relation, Scalar};
use crate::persistence::limits::{COLUMNS, NAME_BYTES};

type Result<T> = std::result::Result<T, Remark>;

struct Binder<'a> {
    model: &'a Model,
    /// By class.
    elements: Vec<&'a Element>,
    schema: Schema,
    table_names: Names,
    /// By table.
    column_names: Vec<Names>,
    /// The relations that store some list.
    inverses: FxHashSet<(usize, &'a str)>,
}

pub(super) fn bind(root: &Element, model: &Model) -> Result<Schema> {
    let by_name: FxHashMap<&str, &Element> = root.live().map(|it| (it.name(), it)).collect();
    let elements = model.classes.iter().map(|class| by_name[class.name.as_str()]).collect();
    let mut binder = Binder {
        model,
        elements,
        schema: Schema::default(),
        table_names: Names::default(),
        column_names: Vec::new(),
        inverses: FxHashSet::default(),
    };
    let forms =
        [("upper", GuidForm::Upper), ("lower", GuidForm::Lower), ("bytes", GuidForm::Bytes)];
    binder.schema.sqlite_guids = choice(root, "sqliteGuids", &forms)?.unwrap_or_default();
    binder.classes()?;
    (0..model.classes.len()).try_for_each(|class| binder.members(class))?;
    Ok(binder.schema)
}

impl<'a> Binder<'a> {
    fn classes(&mut self) -> Result<()> {
        let parents: FxHashSet<usize> =
            self.model.classes.iter().filter_map(|it| it.parent).collect();
        let mut class_values = FxHashSet::default();
        for (number, class) in self.model.classes.iter().enumerate() {
            let element = self.elements[number];
            let table = match class.parent {
                Some(parent) => self.schema.classes[parent].table,
                None => self.root_table(element, class, parents.contains(&number))?,
            };
            let class_value =
                element.given("classValue").unwrap_or(defaults::simple_name(&class.name));
            if !class_values.insert((table, class_value)) {
                let message = format!(
                    "Another class in the table of {} has the classValue '{class_value}'. Choose another.",
                    class.name
                );
                return Err(Remark::about(element, message));
            }
            let (class_value, members) = (class_value.to_owned(), FxHashMap::default());
            self.schema.classes.push(ClassMapping { table, class_value, members });
        }
        Ok(())
    }

    fn root_table(&mut self, element: &Element, class: &Class, has_derived: bool) -> Result<usize> {
        let table = self.add_table(element)?;
        for key in element.live().filter(|entry| entry.tag == Tag::Key) {
            self.key(table, key, class)?;
        }
        if element.given("versionColumn").is_some() {
            let column = Column::new(sql_name(element, "versionColumn")?, Scalar::Int64, true);
            self.schema.tables[table].version_column = Some(self.add(table, element, column)?.name);
        }
        let class_column = match element.get("classColumn") {
            None => has_derived.then_some(defaults::CLASS_COLUMN),
            Some("") if !has_derived => None,
            Some(_) => Some(sql_name(element, "classColumn")?),
        };
        if let Some(name) = class_column {
            self.add(table, element, Column::new(name, Scalar::Text, false))?;
            self.schema.tables[table].class_column = Some(name.to_owned());
        }
        Ok(table)
    }

    fn key(&mut self, table: usize, key: &Element, class: &Class) -> Result<()> {
        let member = key.given("member");
        let scalar = member.map_or(Some(Scalar::Int64), |name| class.member(name)?.key_type());
        let scalar = scalar.ok_or_else(|| {
            let message = format!(
                "{} has no stored member '{}' that is an integer, a Guid or a string. Name one, or remove the \
                 attribute member.",
                class.name,
                member.unwrap_or_default()
            );
            Remark::about(key, message)
        })?;
        let is_generated = choice(key, "generated", &[("true", true), ("false", false)])?;
        let is_generated = is_generated.unwrap_or(scalar != Scalar::Text);
        if is_generated && scalar == Scalar::Text {
            return Err(Remark::about(
                key,
                "A string key cannot be generated. Remove that attribute.",
            ));
        }
        if !is_generated && member.is_none() {
            let message =
                "A key that is not generated must come from a member. Add the attribute member.";
            return Err(Remark::about(key, message));
        }
        self.add(table, key, typed_column(key, scalar, true)?)?;
        let table = &mut self.schema.tables[table];
        (table.is_key_generated, table.key_member) = (is_generated, member.map(str::to_owned));
        Ok(())
    }

    fn members(&mut self, number: usize) -> Result<()> {
        let class = &self.model.classes[number];
        let table = self.schema.classes[number].table;
        let key = self.schema.tables[table].key_member.clone();
        let entries: FxHashMap<&str, &Element> =
            self.elements[number].live().map(|entry| (entry.name(), entry)).collect();
        for Leaf { path, member, is_optional } in self.model.leaves(class) {
            let Some(&entry) = entries.get(path.as_str()) else { continue };
            if key.as_ref() == Some(&path) {
                let message =
                    format!("{path} is the key, so <key> names its column. Remove this entry.");
                return Err(Remark::about(entry, message));
            }
            let storage = match &member.kind {
                Kind::Embedded(_) if entry.given("column").is_none() => continue,
                Kind::Embedded(_) => Storage::Column(self.add(
                    table,
                    entry,
                    typed_column(entry, Scalar::Boolean, false)?,
                )?),
                &Kind::Scalar { scalar, is_nullable } => {
                    // The rows of other classes in the table have no value for a derived class's column.
                    let is_required = !is_nullable && !is_optional && class.parent.is_none();
                    Storage::Column(self.add(
                        table,
                        entry,
                        typed_column(entry, scalar, is_required)?,
                    )?)
                }
                Kind::Reference(relation) => {
                    let column = self.foreign_key(entry, "column", relation.target)?;
                    Storage::Column(self.add(table, entry, column)?)
                }
                Kind::List { relation, .. } => self.list(number, entry, relation)?,
            };
            self.schema.classes[number].members.insert(path, storage);
        }
        Ok(())
    }

    fn list(&mut self, owner: usize, entry: &'a Element, relation: &Relation) -> Result<Storage> {
        let has_link = ["table", "ownerColumn", "itemColumn", "positionColumn"]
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
            if entry.given("inverse").map_or(!is_storing, |inverse| inverse != declared) {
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
            let column = self.foreign_key(entry, "column", owner)?;
            let items = self.schema.classes[relation.target].table;
            return self.add(items, entry, column).map(Storage::Column);
        }

        let table = self.add_table(entry)?;
        for (attribute, class, index) in
            [("ownerColumn", owner, Index::None), ("itemColumn", relation.target, Index::Plain)]
        {
            let column = self.foreign_key(entry, attribute, class)?;
            self.add(table, entry, Column { is_required: true, index, ..column })?;
        }
        if entry.given("positionColumn").is_some() {
            self.add(
                table,
                entry,
                Column::new(sql_name(entry, "positionColumn")?, Scalar::Int64, true),
            )?;
        }
        let link = &mut self.schema.tables[table];
        link.link_key = Some([0, link.columns.len() - 1]);
        Ok(Storage::Link(table))
    }

    fn check_inverse(
        &mut self,
        owner: usize,
        entry: &Element,
        inverse: (usize, &'a str),
    ) -> Result<()> {
        let (items, name) = (&self.model.classes[inverse.0], inverse.1);
        let leads_back =
            items.member(name).and_then(|it| it.relation()).is_some_and(|it| it.target == owner);
        let far = self.elements[inverse.0].child(Tag::List, name);
        let problem = if !leads_back {
            "is no relation that leads back here. Name one, or remove this entry to give the list a table"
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

    fn foreign_key(&self, entry: &Element, attribute: &str, class: usize) -> Result<Column> {
        let table = self.schema.classes[class].table;
        Ok(Column {
            name: sql_name(entry, attribute)?.to_owned(),
            is_required: false,
            index: Index::Plain,
            references: Some(table),
            ..self.schema.tables[table].columns[0].clone()
        })
    }

    fn add_table(&mut self, element: &Element) -> Result<usize> {
        let name = sql_name(element, "table")?;
        if !self.table_names.claim(name) {
            let message = format!("The table \"{name}\" is mapped twice. Give each entry its own.");
            return Err(Remark::about(element, message));
        }
        self.schema.tables.push(Table { name: name.to_owned(), ..Table::default() });
        self.column_names.push(Names::default());
        Ok(self.schema.tables.len() - 1)
    }

    fn add(&mut self, table: usize, element: &Element, column: Column) -> Result<Column> {
        let is_free = self.column_names[table].claim(&column.name);
        let Table { name, columns, .. } = &mut self.schema.tables[table];
        let problem = if !is_free {
            format!("has the column \"{}\" twice. Give each entry its own", column.name)
        } else if columns.len() == COLUMNS {
            format!("has more than {COLUMNS} columns. Move some members to a related class")
        } else {
            columns.push(column.clone());
            return Ok(column);
        };
        Err(Remark::about(element, format!("The table \"{name}\" {problem}.")))
    }
}

fn sql_name<'e>(element: &'e Element, attribute: &str) -> Result<&'e str> {
    let name = element.get(attribute).unwrap_or_default();
    if name.is_empty() || name.len() > NAME_BYTES || name.contains(char::is_control) {
        let message = format!(
            "The {attribute} '{name}' is no SQL name. Use 1 to {NAME_BYTES} bytes of plain text."
        );
        return Err(Remark::about(element, message));
    }
    Ok(name)
}

fn typed_column(entry: &Element, scalar: Scalar, is_required: bool) -> Result<Column> {
    let sql_type = |attribute| match entry.given(attribute) {
        Some(text) if !is_type_name(text) => {
            let message =
                format!("'{text}' is no SQL type. Write only the type, such as numeric(10, 2).");
            Err(Remark::about(entry, message))
        }
        text => Ok(text.map(str::to_owned)),
    };
    let indexes = [("true", Index::Plain), ("unique", Index::Unique), ("false", Index::None)];
    Ok(Column {
        sql_types: [sql_type("sqliteType")?, sql_type("postgresqlType")?],
        index: choice(entry, "index", &indexes)?.unwrap_or(Index::None),
        ..Column::new(sql_name(entry, "column")?, scalar, is_required)
    })
}

fn choice<T: Copy>(entry: &Element, attribute: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let Some(word) = entry.given(attribute) else { return Ok(None) };
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    chosen.map(|&(_, value)| Some(value)).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Remark::about(
            entry,
            format!("{attribute} cannot be '{word}'. Use one of: {}.", names.join(", ")),
        )
    })
}

/// Whether the text is words, quoted names and at most one list of numbers, and so cannot end a definition.
fn is_type_name(text: &str) -> bool {
    let is_words = |part: &str| part.chars().all(|it| it.is_alphanumeric() || " _.".contains(it));
    let is_name =
        |part: &str| part.matches('"').count().is_multiple_of(2) && part.split('"').all(is_words);
    let is_numbers =
        |part: &str| part.split(',').all(|number| number.trim().parse::<u32>().is_ok());
    let Some((name, rest)) = text.split_once('(') else { return is_name(text) };
    !name.is_empty()
        && is_name(name)
        && rest.split_once(')').is_some_and(|(numbers, rest)| is_numbers(numbers) && is_words(rest))
}
