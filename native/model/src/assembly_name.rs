//! Assembly identities.

use std::fmt;

use weft_image::strong_name;

use crate::{AssemblyId, AssemblyRefId, CORE_LIBRARIES, Module, Table, flags, rows};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub [u16; 4]);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, build, revision] = self.0;
        write!(f, "{major}.{minor}.{build}.{revision}")
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct AssemblyName<'a> {
    pub name: &'a str,
    /// All zeros stands for any version.
    pub version: Version,
    pub culture: &'a str,
    /// Empty, an eight-byte token, or a whole public key.
    pub key_or_token: &'a [u8],
}

impl<'a> AssemblyName<'a> {
    pub fn simple(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn token(&self) -> Option<[u8; 8]> {
        match self.key_or_token {
            [] => None,
            key => Some(key.try_into().unwrap_or_else(|_| strong_name::public_key_token(key))),
        }
    }
}

impl fmt::Display for AssemblyName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let culture = if self.culture.is_empty() { "neutral" } else { self.culture };
        write!(f, "{}, Version={}, Culture={culture}, PublicKeyToken=", self.name, self.version)?;
        match self.token() {
            Some(token) => write!(f, "{:016x}", u64::from_be_bytes(token)),
            None => f.write_str("null"),
        }
    }
}

impl Module {
    /// `None` for a netmodule.
    pub fn assembly_id(&self) -> Option<AssemblyId> {
        (self.row_count(Table::Assembly) > 0).then_some(AssemblyId::new(1))
    }

    /// `None` for a netmodule.
    pub fn assembly_name(&self) -> Option<AssemblyName<'_>> {
        let row = self.get(self.assembly_id()?);
        Some(AssemblyName {
            name: self.string(row.name),
            version: Version([row.major, row.minor, row.build, row.revision]),
            culture: self.string(row.culture),
            key_or_token: self.blob(row.public_key),
        })
    }

    pub fn referenced_name(&self, reference: AssemblyRefId) -> AssemblyName<'_> {
        let row = self.get(reference);
        AssemblyName {
            name: self.string(row.name),
            version: Version([row.major, row.minor, row.build, row.revision]),
            culture: self.string(row.culture),
            key_or_token: self.blob(row.public_key_or_token),
        }
    }

    /// Whether this is the assembly of that name. Runtimes ignore letter case here.
    pub fn is_assembly(&self, name: &str) -> bool {
        self.assembly_id()
            .is_some_and(|id| self.string(self.get(id).name).eq_ignore_ascii_case(name))
    }

    pub fn find_assembly_ref(&self, name: &str) -> Option<AssemblyRefId> {
        let mut references = self.rows::<rows::AssemblyRef>();
        references
            .find(|(_, row)| self.string(row.name).eq_ignore_ascii_case(name))
            .map(|(id, _)| id)
    }

    /// The reference through which this module reaches `System.Object`. A module can have several
    /// core references, and only this one is sure to be its target framework's.
    pub fn core_reference(&self) -> Option<AssemblyRefId> {
        let mut types = self.rows::<rows::TypeRef>();
        let object = types.find(|&(id, _)| self.is_type(id, "System", "Object"));
        object
            .and_then(|(_, row)| row.scope.id())
            .or_else(|| CORE_LIBRARIES.iter().find_map(|name| self.find_assembly_ref(name)))
    }

    /// Whether this module defines `System.Object`.
    pub fn is_core_library(&self) -> bool {
        self.find_type("System", "Object").is_some_and(|object| {
            let row = self.get(object);
            row.extends.is_null() && row.flags & flags::type_def::INTERFACE == 0
        })
    }

    /// Such a module lacks what only its own code may use, and none of its code runs.
    pub fn is_reference_assembly(&self) -> bool {
        self.assembly_id()
            .is_some_and(|id| self.has_compiler_attribute(id, "ReferenceAssemblyAttribute"))
    }

    /// The text of `TargetFrameworkAttribute`, such as `.NETCoreApp,Version=v10.0`.
    pub fn target_framework(&self) -> Option<&str> {
        let attribute = self.find_attribute(
            self.assembly_id()?,
            "System.Runtime.Versioning",
            "TargetFrameworkAttribute",
        )?;
        self.attribute_text(attribute)
    }
}
