//! The libraries that are known to find members by name.

use weft_model::{Module, Table, Token};

/// What a library reads of the types that it is given. Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reads {
    /// For a library that we know nothing about: as [`Self::Data`], but only of types that look like models.
    DataOfModels,
    /// Public fields and properties, and the parameters of constructors.
    Data,
    /// The type's name too.
    NamedData,
    /// Public methods too.
    Conventions,
}

impl Reads {
    /// What it reads of the objects that a type holds or returns.
    pub fn of_held(self) -> Self {
        if self == Self::Conventions { Self::Data } else { self }
    }
}

/// By the start of a namespace.
const LIBRARIES: [(&str, Reads); 22] = [
    ("System.Text.Json", Reads::Data),
    ("System.Net.Http.Json", Reads::Data),
    ("System.ComponentModel.DataAnnotations", Reads::Data),
    ("System.Diagnostics.Tracing", Reads::Data),
    ("System.Windows", Reads::Data),
    ("System.Web", Reads::Data),
    ("Microsoft.Extensions.Configuration", Reads::Data),
    ("Microsoft.Extensions.Options", Reads::Data),
    ("Newtonsoft.Json", Reads::Data),
    ("YamlDotNet", Reads::Data),
    ("MessagePack", Reads::Data),
    ("MongoDB", Reads::Data),
    ("CsvHelper", Reads::Data),
    ("AutoMapper", Reads::Data),
    ("Dapper", Reads::Data),
    ("Serilog", Reads::Data),
    ("Avalonia", Reads::Data),
    ("Microsoft.Maui", Reads::Data),
    ("System.Xml.Serialization", Reads::NamedData),
    ("System.Runtime.Serialization", Reads::NamedData),
    ("Microsoft.EntityFrameworkCore", Reads::NamedData),
    ("Microsoft.AspNetCore", Reads::Conventions),
];

/// Framework methods that list a type's members, or bind to them, from a namespace that does much else.
pub(super) fn listing_method(namespace: &str, name: &str) -> Option<Reads> {
    let is_reflection =
        matches!(namespace, "System" | "System.Reflection" | "System.ComponentModel");
    match name {
        "Configure" | "AddOptions" => Some(Reads::Data),
        _ if !is_reflection => None,
        "GetProperties" | "GetFields" | "GetMembers" | "GetRuntimeProperties" => Some(Reads::Data),
        "GetMethods" | "GetRuntimeMethods" => Some(Reads::Conventions),
        _ => None,
    }
}

pub(super) fn library_of(module: &Module, type_token: Token) -> Option<Reads> {
    let outermost = module
        .nesting(module.generic_definition(type_token))
        .last()
        .filter(|it| it.table() == Some(Table::TypeRef))?;
    let namespace = module.string(module.type_name_parts(outermost)?.0);
    let is_within = |prefix: &str| {
        namespace.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    LIBRARIES.iter().find(|(prefix, _)| is_within(prefix)).map(|&(_, reads)| reads)
}
