//! The calls to `MappingBuilder` that describe one class.

use rustc_hash::FxHashMap;
use weft_model::Error;
use weft_model::signature::TypeSig;
use weft_toolkit::Failure;

use super::describe::Argument::{Factory, Flag, New, Number, Text, Type};
use super::describe::Writer;
use crate::persistence::classes::{Class, Kind, Member, Relation};
use crate::persistence::mapping::{Converter, ForeignKey, Source, Storage, Table};
use crate::persistence::script::parameter_cast;

/// The version of the contract that has all but plain members and keys.
const SCHEMAS: i32 = 3;

impl Writer<'_, '_> {
    pub(super) fn class(&mut self, number: usize, class: &Class) -> Result<(), Failure> {
        let mapping = &self.schema.classes[number];
        let table = &self.schema.tables[mapping.table];
        let class_value = Text(Some(&mapping.class_value));
        if let Some(parent) = class.parent {
            let parent = TypeSig::Class(self.model.classes[parent].id.token());
            self.call("Derived", &[class_value, Type(&parent)])?;
        } else {
            let name =
                |column: Option<usize>| Text(column.map(|it| table.columns[it].name.as_str()));
            let (version, class_column) = (name(table.version_column), name(table.class_column));
            self.call("Root", &[class_value, Text(Some(&table.name)), version, class_column])?;
            self.table(table)?;
            self.key(table)?;
        }
        self.members(table, &class.members, "", &mapping.members)
    }

    fn table(&mut self, table: &Table) -> Result<(), Failure> {
        if table.schema().is_some() || table.is_read_only {
            self.need(SCHEMAS, "a schema or a read-only class")?;
        }
        if (table.schema.is_some() || table.is_read_only) && self.may_use(SCHEMAS) {
            self.call("Table", &[Text(table.schema.as_deref()), Flag(table.is_read_only)])?;
        }
        Ok(())
    }

    fn key(&mut self, table: &Table) -> Result<(), Failure> {
        for (column, place) in table.key.iter().map(|&it| &table.columns[it]).zip(1..) {
            let cast = parameter_cast(self.schema, column);
            let (of, name, cast) =
                (Type(&column.of), Text(Some(&column.name)), Text(cast.as_deref()));
            if table.key.len() > 1 || !column.scalar.is_usual_key(&column.of) {
                self.need(SCHEMAS, "a key that is not one integer, Guid or string")?;
            }
            match place == table.key.len() {
                true => self.call("Key", &[of, name, cast, Flag(table.is_key_generated)])?,
                false => self.call("KeyPart", &[of, name, cast])?,
            }
        }
        if table.needs_counter && self.may_use(SCHEMAS) {
            self.call("NeedsCounter", &[])?;
        }
        Ok(())
    }

    fn members(
        &mut self,
        table: &Table,
        members: &[Member],
        prefix: &str,
        storages: &FxHashMap<String, Storage>,
    ) -> Result<(), Failure> {
        for member in members {
            let path = format!("{prefix}{}", member.name);
            let (names, storage) = (&names_of(member), storages.get(&path));
            match (&member.kind, storage) {
                (Kind::Embedded(embedded), _) => {
                    let presence = match storage {
                        Some(&Storage::Value { column, .. }) => Some(&table.columns[column]),
                        _ => None,
                    };
                    let holder = &self.model.holders[embedded.holder];
                    let (is_nullable, is_mutable) =
                        (Flag(embedded.is_nullable), Flag(embedded.is_mutable));
                    let cast = presence.and_then(|it| parameter_cast(self.schema, it));
                    let (column, cast) =
                        (Text(presence.map(|it| it.name.as_str())), Text(cast.as_deref()));
                    self.call(
                        "Embedded",
                        &[
                            Text(Some(names)),
                            Factory(holder.id),
                            is_nullable,
                            is_mutable,
                            column,
                            cast,
                        ],
                    )?;
                    self.rules(table, storage)?;
                    self.members(table, &holder.members, &format!("{path}."), storages)?;
                    self.call("EndEmbedded", &[])?;
                }
                (_, Some(Storage::Value { column, converter, .. })) => {
                    self.value(table, *column, (member, names), converter.as_ref())?;
                    self.rules(table, storage)?;
                }
                (Kind::Reference(relation), _) => {
                    self.reference((member, names), relation, storage)?
                }
                (Kind::List { relation, is_concrete }, _) => {
                    self.list(names, relation, *is_concrete, storage)?
                }
                (_, _) => unreachable!("the binder gives each value a column"),
            }
        }
        Ok(())
    }

    fn value(
        &mut self,
        table: &Table,
        ordinal: usize,
        (member, names): (&Member, &str),
        converter: Option<&Converter>,
    ) -> Result<(), Failure> {
        let column = &table.columns[ordinal];
        if let Some(converter) = converter {
            self.need(SCHEMAS, "a converter")?;
            self.converter(converter, member)?;
        }
        if table.version_column == Some(ordinal) {
            self.need(SCHEMAS, "a member for the row's version")?;
        }
        let cast = parameter_cast(self.schema, column);
        let name = (table.key != [ordinal]).then_some(column.name.as_str());
        self.call(
            "Scalar",
            &[Text(Some(names)), Type(&member.field_type), Text(name), Text(cast.as_deref())],
        )
    }

    fn converter(&mut self, converter: &Converter, member: &Member) -> Result<(), Failure> {
        match converter {
            Converter::Enum(of) => {
                self.call("EnumText", &[Flag(of.is_flags)])?;
                let mut words = of.words.iter().map(|(word, bits)| (word, bits.to_string()));
                words.try_for_each(|(word, bits)| {
                    self.call("EnumWord", &[Text(Some(word)), Text(Some(&bits))])
                })
            }
            Converter::Words(yes, no) => self.call("Words", &[Text(Some(yes)), Text(Some(no))]),
            &Converter::Wrapper(holder) => {
                let holder = &self.model.holders[holder];
                let (names, of) = (names_of(&holder.members[0]), &holder.members[0].field_type);
                self.call("Wrapper", &[Factory(holder.id), Text(Some(&names)), Type(of)])
            }
            Converter::Class(name) => {
                let class = self.model.converters.get(name).and_then(|it| it.as_ref().ok());
                let class =
                    class.ok_or_else(|| Error::invalid_edit("a converter was not found"))?;
                self.call(
                    "Converter",
                    &[New(class.constructor), Flag(!matches!(member.kind, Kind::Scalar { .. }))],
                )
            }
        }
    }

    /// An older library leaves the checks to the database.
    fn rules(&mut self, table: &Table, storage: Option<&Storage>) -> Result<(), Failure> {
        let Some(&Storage::Value { column, is_checked, .. }) = storage else { return Ok(()) };
        let column = &table.columns[column];
        let source = match column.source {
            Source::Member => 0,
            Source::Insert(_) => 1,
            Source::Database(_) => 2,
        };
        if source != 0 {
            self.need(SCHEMAS, "a column that the database fills")?;
        }
        if (is_checked || column.max_length.is_some() || source != 0) && self.may_use(SCHEMAS) {
            self.call(
                "Rules",
                &[Flag(is_checked), Number(column.max_length.unwrap_or(0)), Number(source)],
            )?;
        }
        Ok(())
    }

    fn reference(
        &mut self,
        (member, names): (&Member, &str),
        relation: &Relation,
        storage: Option<&Storage>,
    ) -> Result<(), Failure> {
        let columns = self.foreign_columns(storage)?;
        self.call(
            "Reference",
            &[
                Text(Some(names)),
                Type(&member.field_type),
                Flag(relation.is_owned),
                Text(columns.as_deref()),
            ],
        )?;
        if relation.is_required && self.may_use(2) {
            self.call("Required", &[])?;
        }
        if matches!(storage, Some(Storage::Keys { is_checked: true, .. })) && self.may_use(SCHEMAS)
        {
            self.call("NotNull", &[])?;
        }
        self.on_delete(relation)
    }

    fn list(
        &mut self,
        names: &str,
        relation: &Relation,
        is_concrete: bool,
        storage: Option<&Storage>,
    ) -> Result<(), Failure> {
        let inverse = match storage {
            Some(Storage::Inverse(name)) => Some(name.as_str()),
            _ => None,
        };
        let columns = self.foreign_columns(storage)?;
        let generic = self.contract.method(self.module, ("MappingBuilder", "List"))?;
        let item = TypeSig::Class(self.model.classes[relation.target].id.token());
        let method = self.module.method_spec(generic, &[item]).token();
        self.call_method(
            method,
            &[
                Text(Some(names)),
                Flag(is_concrete),
                Flag(relation.is_owned),
                Text(inverse),
                Text(columns.as_deref()),
            ],
        )?;
        if let Some(&Storage::Link(table)) = storage {
            let table = &self.schema.tables[table];
            let [owner, item] = [0, 1].map(|side| names_in(table, &table.foreign_keys[side]));
            let position =
                table.columns.last().filter(|it| it.refers.is_none()).map(|it| it.name.as_str());
            self.call(
                "Link",
                &[Text(Some(&table.name)), Text(Some(&owner)), Text(Some(&item)), Text(position)],
            )?;
            self.table(table)?;
        }
        self.on_delete(relation)
    }

    fn foreign_columns(&mut self, storage: Option<&Storage>) -> Result<Option<String>, Failure> {
        let Some(&Storage::Keys { table, foreign_key, .. }) = storage else { return Ok(None) };
        let table = &self.schema.tables[table];
        let key = &table.foreign_keys[foreign_key];
        if !self.schema.foreign_key_members.is_empty()
            || key.columns.iter().any(|it| table.key.contains(it))
        {
            self.need(SCHEMAS, "a relation that shares its column with a member or a key")?;
        }
        Ok(Some(names_in(table, key)))
    }

    fn on_delete(&mut self, relation: &Relation) -> Result<(), Failure> {
        let Some(rule) = relation.on_delete else { return Ok(()) };
        self.need(SCHEMAS, "a delete rule")?;
        self.call("OnDelete", &[Number(rule as i32)])
    }
}

fn names_of(member: &Member) -> String {
    [std::slice::from_ref(&member.name), &member.aliases].concat().join("\t")
}

fn names_in(table: &Table, key: &ForeignKey) -> String {
    key.columns.iter().map(|&it| table.columns[it].name.as_str()).collect::<Vec<_>>().join("\t")
}
