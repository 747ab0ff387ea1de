//! What is known about .NET's own assemblies.

use crate::{AssemblyName, Module, Token, TypeRefId};

/// The assemblies through which compilers reach `System.Object`.
pub const CORE_LIBRARIES: [&str; 4] =
    ["System.Runtime", "netstandard", "mscorlib", "System.Private.CoreLib"];

/// Facades that forward to much of .NET, for code that was built for another framework.
pub(crate) const COMPATIBILITY_FACADES: [&str; 4] =
    ["mscorlib", "netstandard", "System", "System.Core"];

/// The token of the key that signs `mscorlib`.
pub const ECMA_KEY_TOKEN: u64 = 0xB77A_5C56_1934_E089;

/// The tokens of the keys that sign the base class libraries.
const RUNTIME_KEY_TOKENS: [u64; 5] = [
    ECMA_KEY_TOKEN,
    0xB03F_5F7F_11D5_0A3A,
    0xCC7B_13FF_CD2D_DD51,
    0x7CEC_85D7_BEA7_798E,
    0x31BF_3856_AD36_4E35,
];

/// The token of the key that signs ASP.NET Core and `Microsoft.Extensions`.
const EXTENSIONS_KEY_TOKEN: u64 = 0xADB9_7938_29DD_AE60;

/// A type of the base class library that an enhancer injects.
#[derive(Debug, Clone, Copy)]
pub struct FrameworkType {
    pub namespace: &'static str,
    pub name: &'static str,
    /// The assemblies that have it in frameworks whose core library does not.
    pub assemblies: &'static [&'static str],
}

impl FrameworkType {
    pub const OBJECT: Self = Self::core("System", "Object");
    pub const STRING: Self = Self::core("System", "String");
    pub const EXCEPTION: Self = Self::core("System", "Exception");
    pub const TYPE: Self = Self::core("System", "Type");
    pub const VALUE_TYPE: Self = Self::core("System", "ValueType");

    /// A type that every core library has.
    pub const fn core(namespace: &'static str, name: &'static str) -> Self {
        Self { namespace, name, assemblies: &[] }
    }
}

impl AssemblyName<'_> {
    /// Whether it is signed like the base class libraries.
    pub fn has_runtime_key(&self) -> bool {
        self.token().is_some_and(|token| RUNTIME_KEY_TOKENS.contains(&u64::from_be_bytes(token)))
    }

    /// Whether it is a part of .NET or of ASP.NET Core. Those hold nothing of Weft's, so need not be loaded to look for it.
    pub fn is_framework(&self) -> bool {
        let family = self.name.split('.').next().unwrap_or_default();
        ["System", "Microsoft", "mscorlib", "netstandard", "FSharp"].contains(&family)
            && (self.has_runtime_key() || self.token() == Some(EXTENSIONS_KEY_TOKEN.to_be_bytes()))
    }
}

impl Module {
    /// Whether the token names a type of [the framework](AssemblyName::is_framework), or an instance of one.
    pub fn is_framework_type(&self, of: Token) -> bool {
        self.assembly_of(of).is_some_and(|name| name.is_framework())
    }

    /// The other assembly that a type, or an instance of one, is said to lie in.
    pub fn assembly_of(&self, of: Token) -> Option<AssemblyName<'_>> {
        let outermost: TypeRefId = self.nesting(self.generic_definition(of)).last()?.id()?;
        Some(self.referenced_name(self.get(outermost).scope.id()?))
    }
}
