//! Warns of attributes that ask for something which Weft does not do.

use weft_model::{Diagnostic, Module, Resolver, Token, TypeDefId, rows};
use weft_toolkit::Failure;

use super::annotations::{self, Annotations, SCHEMA};
use super::declarations::{Declaration, location, type_location};
use super::{Class, Kind, Member};
use crate::persistence::codes;

const USE_THE_MAPPING: &str = "it is EF Core's own. Say the same in the mapping, and remove it";

fn warning(attribute: &str, subject: &str, reason: &str) -> Diagnostic {
    codes::IDLE_ANNOTATION
        .warning(format!("[{attribute}] has no effect on {subject}, because {reason}."))
}

pub(super) fn on_member(
    module: &Module,
    declaration: &Declaration<'_>,
    member: &Member,
) -> Vec<Diagnostic> {
    let (useful, reason): (&[&str], _) = match member.kind {
        Kind::Scalar { .. } | Kind::Converted(_) => (
            &[
                "Key",
                "Column",
                "ForeignKey",
                "DatabaseGenerated",
                "Timestamp",
                "ConcurrencyCheck",
                "Converter",
                "MaxLength",
            ],
            "it is no relation. Remove it",
        ),
        Kind::Embedded(_) => (
            &["ConcurrencyCheck"],
            "it is stored as a value object, with a column for each member. Move the attribute to one of \
             those, or move their data into one column and replace their entries in the mapping by one with a \
             converter",
        ),
        Kind::Reference(_) => (
            &["Key", "Column", "ForeignKey", "InverseProperty", "ConcurrencyCheck"],
            "it is a relation. Remove it",
        ),
        Kind::List { .. } => (&["ForeignKey", "InverseProperty"], "it is a list. Remove it"),
    };
    let length = member.annotations.max_length.map(|_| "MaxLength");
    let idle = member.annotations.of_storage().chain(length).filter(|it| !useful.contains(it));
    let foreign =
        declaration.carriers().flat_map(|it| annotations::of_entity_framework(module, it));
    let all = idle.map(|it| (it, reason)).chain(foreign.map(|it| (it, USE_THE_MAPPING)));
    let at = || location(module, member.field.token());
    all.map(|(attribute, reason)| warning(attribute, &member.name, reason).at(at())).collect()
}

/// For the properties of a type that stand for no field.
pub(super) fn on_properties(
    resolver: Resolver<'_, '_>,
    id: TypeDefId,
    declarations: &[Declaration<'_>],
) -> Result<Vec<Diagnostic>, Failure> {
    let module = resolver.own;
    let carriers: rustc_hash::FxHashSet<Token> =
        declarations.iter().flat_map(Declaration::carriers).collect();
    let mut warnings = Vec::new();
    for property in module.properties(id).filter(|it| !carriers.contains(&it.token())) {
        let row: rows::Property = module.get(property);
        let reason =
            "Weft stores fields, and finds none for this property. Move the attribute to the field";
        warnings.extend(Annotations::read(resolver, [property.token()])?.of_storage().map(|it| {
            warning(it, module.string(row.name), reason).at(location(module, property.token()))
        }));
    }
    Ok(warnings)
}

pub(super) fn on_class(module: &Module, class: &Class, root: &Class) -> Vec<Diagnostic> {
    let shared = format!("it is stored in the table of its base class {}. Remove it", root.name);
    let (own, is_derived) = (&class.annotations, class.parent.is_some());
    let is_not_mapped = module.find_attribute(class.id, SCHEMA, "NotMappedAttribute").is_some();
    let mut idle: Vec<(&str, &str)> = Vec::new();
    if is_derived {
        let has_table = own.table.is_some() && own.table != root.annotations.table;
        idle.extend(has_table.then_some(("Table", &*shared)));
        let is_read_only = own.is_read_only && !root.annotations.is_read_only;
        idle.extend(is_read_only.then_some(("Persistent(ReadOnly = true)", &*shared)));
    }
    if is_not_mapped {
        idle.push(("NotMapped", "it or its base class is [Persistent]. Remove one of the two"));
    }
    idle.extend(
        annotations::of_entity_framework(module, class.id.token()).map(|it| (it, USE_THE_MAPPING)),
    );
    let at = || type_location(module, class.id);
    idle.into_iter()
        .map(|(attribute, reason)| warning(attribute, &class.name, reason).at(at()))
        .collect()
}

pub(super) fn on_derived_members(module: &Module, class: &Class) -> Vec<Diagnostic> {
    let of_member = |member: &Member| {
        let attribute =
            member.annotations.of_storage().find(|it| ["Key", "Timestamp"].contains(it))?;
        let reason =
            "a derived class has the key and the version of its base class. Move the member there";
        Some(warning(attribute, &member.name, reason).at(location(module, member.field.token())))
    };
    class.members.iter().filter(|_| class.parent.is_some()).filter_map(of_member).collect()
}
