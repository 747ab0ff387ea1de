//! Checks a completed mapping against the classes, and makes tables of it.

mod columns;
mod relations;

use columns::{sql_name, typed_column};
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::signature::{Primitive, TypeSig};

use super::defaults::{self, Names};
use super::element::{Element, Tag};
use super::form::Form;
use super::keys::{self, Keys};
use super::schema::{ClassMapping, Column, GuidForm, Index, Schema, Source, Storage, Table};
use super::{Declared, Remark, Result};
use crate::persistence::classes::{Kind, Leaf, Scalar};
use crate::persistence::limits::COLUMNS;

struct Binder<'a, 'r> {
    code: Declared<'a, 'r>,
    /// By class.
    elements: &'a [&'a Element],
    keys: &'a Keys,
    schema: Schema,
    table_names: Names,
    /// By table, the columns by their names in lower case.
    ordinals: Vec<FxHashMap<String, usize>>,
    /// The relations that store some list.
    inverses: FxHashSet<(usize, &'a str)>,
}

pub(super) fn bind(
    root: &Element,
    elements: &[&Element],
    code: Declared<'_, '_>,
    keys: &Keys,
) -> Result<Schema> {
    let mut binder = Binder {
        code,
        elements,
        keys,
        schema: Schema::default(),
        table_names: Names::default(),
        ordinals: Vec::new(),
        inverses: FxHashSet::default(),
    };
    let forms =
        [("upper", GuidForm::Upper), ("lower", GuidForm::Lower), ("bytes", GuidForm::Bytes)];
    binder.schema.sqlite_guids = root.choice("sqliteGuids", &forms)?.unwrap_or_default();
    binder.classes()?;
    let classes = 0..elements.len();
    classes.clone().try_for_each(|class| binder.members(class))?;
    for class in classes {
        binder.delete_rules(class)?;
        binder.indexes(class)?;
        binder.key_generation(class)?;
    }
    Ok(binder.schema)
}

impl<'a> Binder<'a, '_> {
    fn classes(&mut self) -> Result<()> {
        let classes = &self.code.model.classes;
        let parents: FxHashSet<usize> = classes.iter().filter_map(|it| it.parent).collect();
        let mut class_values = FxHashSet::default();
        for (number, class) in classes.iter().enumerate() {
            let element = self.elements[number];
            let table = match class.parent {
                Some(parent) => self.schema.classes[parent].table,
                None => self.add_table(element)?,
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
            if class.parent.is_none() {
                element.all(Tag::Key).try_for_each(|key| self.key(number, key))?;
                self.own_columns(table, element, parents.contains(&number))?;
            }
        }
        Ok(())
    }

    fn own_columns(&mut self, table: usize, element: &Element, has_derived: bool) -> Result<()> {
        self.schema.tables[table].is_read_only = element.flag("readOnly")?.unwrap_or(false);
        if let Some(name) = element.given("versionColumn") {
            let column = Column::counter(sql_name(element, "versionColumn", name)?);
            self.schema.tables[table].version_column = Some(self.add(table, element, column)?);
        }
        let class_column = match element.get("classColumn") {
            None => has_derived.then_some(defaults::CLASS_COLUMN),
            Some("") if !has_derived => None,
            Some(name) => Some(sql_name(element, "classColumn", name)?),
        };
        if let Some(name) = class_column {
            let column = Column::new(name, Scalar::Text, TypeSig::STRING);
            self.schema.tables[table].class_column = Some(self.add(table, element, column)?);
        }
        Ok(())
    }

    fn key(&mut self, class: usize, key: &Element) -> Result<()> {
        let table = self.schema.classes[class].table;
        let member = keys::member(self.code, class, key)?;
        let reference = member
            .and_then(|it| self.elements[class].child(Tag::Reference, &it.name).zip(it.relation()));
        let columns = match reference {
            Some(_) if key.attributes.len() > 1 => {
                let message = "This part of the key is a reference, whose own entry names its columns. Leave it only the attribute member.";
                return Err(Remark::about(key, message));
            }
            Some((entry, relation)) => self.key_columns(entry, "column", relation.target)?,
            None => vec![typed_column(key, &keys::form(self.code, key, member)?)?],
        };
        for column in columns {
            let column = self.add(table, key, Column { is_required: true, ..column })?;
            self.schema.tables[table].key.push(column);
            if let Some(member) = member.filter(|it| it.is_value()) {
                let converter = Form::of(self.code, key, member)?.converter;
                let storage = Storage::Value { column, converter, is_checked: false };
                self.schema.classes[class].members.insert(member.name.clone(), storage);
            }
        }
        Ok(())
    }

    /// Comes last, since a key that a relation shares has its value from there.
    fn key_generation(&mut self, class: usize) -> Result<()> {
        let table = &mut self.schema.tables[self.schema.classes[class].table];
        for key in self.elements[class].all(Tag::Key) {
            let member = keys::member(self.code, class, key)?;
            let is_shared = table.foreign_keys.iter().any(|it| it.columns.contains(&0));
            let is_own = table.key.len() == 1 && !is_shared;
            let is_possible = is_own && keys::form(self.code, key, member)?.can_be_generated();
            table.is_key_generated = key.flag("generated")?.unwrap_or(is_possible);
            let is_stated = key.given("type").or(key.given("generated")).is_some();
            table.needs_counter = table.is_key_generated && member.is_none() && is_stated;
            let message = if table.is_key_generated && !is_possible {
                "Only a key of one integer or Guid can be generated, and not one that a reference shares. Remove \
                 that attribute, and give new objects their keys."
            } else if !table.is_key_generated
                && member.is_none()
                && !(is_shared && table.key.len() == 1)
            {
                "A key that is not generated must come from a member. Add the attribute member."
            } else {
                continue;
            };
            return Err(Remark::about(key, message));
        }
        Ok(())
    }

    fn members(&mut self, number: usize) -> Result<()> {
        let element = self.elements[number];
        if let Some(twin) =
            element.all(Tag::Key).find_map(|key| element.child(Tag::Field, key.member()?))
        {
            let message = format!(
                "{} is the key, so <key> names its column. Remove this entry.",
                twin.name()
            );
            return Err(Remark::about(twin, message));
        }
        let entries = element.by_member();
        for leaf in self.code.model.leaves(&self.code.model.classes[number]) {
            let Some(&entry) = entries.get(leaf.path.as_str()) else { continue };
            let storage = match &leaf.member.kind {
                Kind::Reference(relation) => self.reference(number, entry, relation)?,
                Kind::List { relation, .. } => self.list(number, entry, relation)?,
                Kind::Embedded(_) if entry.given("column").is_none() => continue,
                _ => {
                    self.value(number, entry, &leaf)?;
                    continue;
                }
            };
            self.schema.classes[number].members.insert(leaf.path, storage);
        }
        Ok(())
    }

    /// Returns the member's column. It may have one already, as a key or as a foreign key.
    fn value(&mut self, class: usize, entry: &Element, leaf: &Leaf<'_>) -> Result<usize> {
        if let Some(&Storage::Value { column, .. }) =
            self.schema.classes[class].members.get(&leaf.path)
        {
            return Ok(column);
        }
        let (table, form) =
            (self.schema.classes[class].table, Form::of(self.code, entry, leaf.member)?);
        let mut column = typed_column(entry, &form)?;
        // The rows of other classes in the table have no value for a derived class's column.
        let is_root = self.code.model.classes[class].parent.is_none();
        let required = entry.flag("required")?;
        column.source = columns::source(entry)?;
        column.is_required = is_root
            && !leaf.is_in_optional
            && required.unwrap_or(!defaults::can_be_null(leaf.member))
            && !matches!(column.source, Source::Insert(None) | Source::Database(_));
        let is_checked =
            required == Some(true) && !leaf.is_in_optional && column.source == Source::Member;

        let version = self.schema.tables[table].version_column;
        let ordinal = match self.ordinal(table, &column.name).filter(|&it| Some(it) == version) {
            Some(ordinal) => self.version(class, entry, leaf).map(|()| ordinal)?,
            None => self.add(table, entry, column)?,
        };
        let indexes = [("true", Some(false)), ("unique", Some(true)), ("false", None)];
        if let Some(is_unique) = entry.choice("index", &indexes)?.flatten() {
            self.schema.tables[table].indexes.push(Index {
                name: None,
                columns: vec![ordinal],
                is_unique,
            });
        }
        let storage = Storage::Value { column: ordinal, converter: form.converter, is_checked };
        self.schema.classes[class].members.insert(leaf.path.clone(), storage);
        Ok(ordinal)
    }

    /// Checks a member that is in the version column.
    fn version(&self, class: usize, entry: &Element, leaf: &Leaf<'_>) -> Result<()> {
        let is_number = matches!(
            leaf.member.field_type,
            TypeSig::Primitive(Primitive::Int32 | Primitive::Int64)
        );
        let is_bytes = matches!(leaf.member.kind, Kind::Scalar { scalar: Scalar::Bytes });
        let is_direct = self.code.model.classes[class].parent.is_none() && !leaf.path.contains('.');
        let version = self.schema.tables[self.schema.classes[class].table].version_column;
        let mut others = self.schema.classes[class].members.values();
        let has_rival = others
            .any(|it| matches!(*it, Storage::Value { column, .. } if Some(column) == version));
        if (is_number || is_bytes) && is_direct && !has_rival && entry.given("converter").is_none()
        {
            return Ok(());
        }
        let message = format!(
            "{} is in the version column, which only one long, int or byte[] of the topmost class can be. Change \
             its type, or give it another column.",
            leaf.path
        );
        Err(Remark::about(entry, message))
    }

    fn indexes(&mut self, class: usize) -> Result<()> {
        let table = self.schema.classes[class].table;
        for entry in self.elements[class].all(Tag::Index) {
            let mut columns = Vec::new();
            for name in defaults::split(entry.get("columns").unwrap_or_default(), 2) {
                let found = self.ordinal(table, &name).filter(|it| !columns.contains(it));
                let problem = "is not mapped, or is in the index twice. Name each of the index's columns once";
                columns.push(found.ok_or_else(|| {
                    Remark::about(entry, format!("The column \"{name}\" {problem}."))
                })?);
            }
            let name = entry.given("name").map(|it| sql_name(entry, "name", it)).transpose()?;
            let schema = self.schema.tables[table].schema();
            let id = |name| {
                schema.map_or_else(|| String::from(name), |schema| format!("{schema}\t{name}"))
            };
            if let Some(name) = name.filter(|&it| !self.table_names.claim(&id(it))) {
                let message =
                    format!("A table or another index is named \"{name}\". Choose another name.");
                return Err(Remark::about(entry, message));
            }
            let is_unique = entry.flag("unique")?.unwrap_or(false);
            self.schema.tables[table].indexes.push(Index {
                name: name.map(str::to_owned),
                columns,
                is_unique,
            });
        }
        Ok(())
    }

    fn add_table(&mut self, element: &Element) -> Result<usize> {
        let name = sql_name(element, "table", element.get("table").unwrap_or_default())?.to_owned();
        element.given("schema").map(|it| sql_name(element, "schema", it)).transpose()?;
        let table =
            Table { name, schema: element.get("schema").map(str::to_owned), ..Table::default() };
        if !self.table_names.claim(&table.id()) {
            let message =
                format!("The table \"{}\" is mapped twice. Give each entry its own.", table.name);
            return Err(Remark::about(element, message));
        }
        self.schema.tables.push(table);
        self.ordinals.push(FxHashMap::default());
        Ok(self.schema.tables.len() - 1)
    }

    fn ordinal(&self, table: usize, column: &str) -> Option<usize> {
        self.ordinals[table].get(&column.to_ascii_lowercase()).copied()
    }

    fn add(&mut self, table: usize, element: &Element, column: Column) -> Result<usize> {
        let Table { name, columns, .. } = &mut self.schema.tables[table];
        let problem = if self.ordinals[table]
            .insert(column.name.to_ascii_lowercase(), columns.len())
            .is_some()
        {
            format!("has the column \"{}\" twice. Give each member its own", column.name)
        } else if columns.len() == COLUMNS {
            format!("has more than {COLUMNS} columns. Move some members to a related class")
        } else {
            columns.push(column);
            return Ok(columns.len() - 1);
        };
        Err(Remark::about(element, format!("The table \"{name}\" {problem}.")))
    }
}
