//! What attributes ask of the mapping. They give the defaults of new entries.

use weft_model::attribute::{Arguments, Value};
use weft_model::{CustomAttributeId, Home, Module, Resolver, Token, TypeDefId};
use weft_toolkit::Failure;

use super::converters;
use crate::persistence::LIBRARY;

const VALIDATION: &str = "System.ComponentModel.DataAnnotations";
pub(super) const SCHEMA: &str = "System.ComponentModel.DataAnnotations.Schema";
const ENTITY_FRAMEWORK: &str = "Microsoft.EntityFrameworkCore";

/// Of a member.
#[derive(Clone, Default)]
pub(in crate::persistence) struct Annotations {
    pub is_key: bool,
    pub column: Option<String>,
    /// The place in a key of several members.
    pub order: Option<i64>,
    pub type_name: Option<String>,
    pub is_required: bool,
    pub max_length: Option<i64>,
    /// On a relation, its foreign-key members; on such a member, its relation.
    pub foreign_key: Option<String>,
    pub inverse: Option<String>,
    pub generation: Option<Generation>,
    pub is_timestamp: bool,
    pub is_concurrency_check: bool,
    pub is_not_mapped: bool,
    pub converter: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::persistence) enum Generation {
    None,
    Identity,
    Computed,
}

#[derive(Clone, Default)]
pub(in crate::persistence) struct ClassAnnotations {
    pub table: Option<String>,
    pub schema: Option<String>,
    pub is_read_only: bool,
}

impl Annotations {
    /// `carriers` are a field and the properties that stand for it.
    pub(super) fn read(
        resolver: Resolver<'_, '_>,
        carriers: impl IntoIterator<Item = Token>,
    ) -> Result<Self, Failure> {
        let module = resolver.own;
        let mut all = Self::default();
        for attribute in carriers.into_iter().flat_map(|it| module.attributes(it)) {
            let arguments = || resolver.attribute_arguments(Home::Own, attribute);
            let text = || arguments().map(|it| trimmed(it.fixed.first()));
            match name_of(module, attribute) {
                (VALIDATION, "Key") => all.is_key = true,
                (VALIDATION, "Required") => all.is_required = true,
                (VALIDATION, "Timestamp") => all.is_timestamp = true,
                (VALIDATION, "ConcurrencyCheck") => all.is_concurrency_check = true,
                (VALIDATION, "MaxLength" | "StringLength") => {
                    let length = arguments()?.first_integer().filter(|&it| it > 0);
                    all.max_length = all.max_length.into_iter().chain(length).min();
                }
                (SCHEMA, "Column") => {
                    let arguments = arguments()?;
                    all.column = trimmed(arguments.fixed.first());
                    all.order = arguments.named("Order").and_then(Value::as_integer);
                    all.type_name = trimmed(arguments.named("TypeName"));
                }
                (SCHEMA, "ForeignKey") => all.foreign_key = text()?,
                (SCHEMA, "InverseProperty") => all.inverse = text()?,
                (SCHEMA, "NotMapped") => all.is_not_mapped = true,
                (SCHEMA, "DatabaseGenerated") => {
                    all.generation = Some(match arguments()?.first_integer() {
                        Some(1) => Generation::Identity,
                        Some(2) => Generation::Computed,
                        _ => Generation::None,
                    });
                }
                (converters::NAMESPACE, "Converter") => {
                    all.converter = converters::name_in(resolver, attribute)?;
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// The attributes that say how a member is stored. `[Required]` and a length may be meant for validation alone.
    pub(super) fn of_storage(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.is_key, "Key"),
            (self.column.is_some() || self.type_name.is_some(), "Column"),
            (self.foreign_key.is_some(), "ForeignKey"),
            (self.inverse.is_some(), "InverseProperty"),
            (self.generation.is_some_and(|it| it != Generation::None), "DatabaseGenerated"),
            (self.is_timestamp, "Timestamp"),
            (self.is_concurrency_check, "ConcurrencyCheck"),
            (self.converter.is_some(), "Converter"),
        ];
        all.into_iter().filter(|it| it.0).map(|it| it.1)
    }
}

impl ClassAnnotations {
    /// As in EF Core, the nearest `[Table]` counts. `parts` are the class and its base classes that are not persistent.
    pub(super) fn read(resolver: Resolver<'_, '_>, parts: &[TypeDefId]) -> Result<Self, Failure> {
        let arguments = |namespace, name| {
            let found =
                parts.iter().find_map(|&it| resolver.own.find_attribute(it, namespace, name));
            found.map_or(Ok(Arguments::default()), |it| resolver.attribute_arguments(Home::Own, it))
        };
        let (table, mark) =
            (arguments(SCHEMA, "TableAttribute")?, arguments(LIBRARY, "PersistentAttribute")?);
        Ok(Self {
            table: trimmed(table.fixed.first()),
            schema: trimmed(table.named("Schema")),
            is_read_only: mark.named("ReadOnly").and_then(Value::as_integer) == Some(1),
        })
    }
}

/// The attributes of EF Core itself on a row, without their suffix.
pub(super) fn of_entity_framework(module: &Module, row: Token) -> impl Iterator<Item = &str> {
    let names = module.attributes(row).map(|it| name_of(module, it));
    names.filter(|it| it.0 == ENTITY_FRAMEWORK).map(|it| it.1)
}

fn name_of(module: &Module, attribute: CustomAttributeId) -> (&str, &str) {
    let (namespace, name) =
        module.type_name_parts(module.attribute_type(attribute)).unwrap_or_default();
    let (namespace, name) = (module.string(namespace), module.string(name));
    (namespace, name.strip_suffix("Attribute").unwrap_or(name))
}

/// As the mapping would give it back.
fn trimmed(value: Option<&Value>) -> Option<String> {
    Some(value?.as_str()?.trim().to_owned()).filter(|it| !it.is_empty())
}
