//! The flag columns of ECMA-335 II.23.1, one module for each.

pub mod runtime {
    //! The CLI header's flags.
    pub const IL_ONLY: u32 = 0x1;
    pub const REQUIRES_32_BIT: u32 = 0x2;
    pub const IL_LIBRARY: u32 = 0x4;
    pub const STRONG_NAME_SIGNED: u32 = 0x8;
    pub const NATIVE_ENTRY_POINT: u32 = 0x10;
    pub const PREFERS_32_BIT: u32 = 0x2_0000;
}

pub mod assembly {
    pub const PUBLIC_KEY: u32 = 0x1;
    pub const RETARGETABLE: u32 = 0x100;
}

pub mod type_def {
    pub const VISIBILITY: u32 = 0x7;
    pub const NOT_PUBLIC: u32 = 0;
    pub const PUBLIC: u32 = 1;
    pub const NESTED_PUBLIC: u32 = 2;
    pub const NESTED_PRIVATE: u32 = 3;
    pub const NESTED_FAMILY: u32 = 4;
    pub const NESTED_ASSEMBLY: u32 = 5;
    pub const NESTED_FAMILY_AND_ASSEMBLY: u32 = 6;
    pub const NESTED_FAMILY_OR_ASSEMBLY: u32 = 7;
    pub const LAYOUT: u32 = 0x18;
    pub const SEQUENTIAL_LAYOUT: u32 = 0x8;
    pub const EXPLICIT_LAYOUT: u32 = 0x10;
    pub const INTERFACE: u32 = 0x20;
    pub const ABSTRACT: u32 = 0x80;
    pub const SEALED: u32 = 0x100;
    pub const SPECIAL_NAME: u32 = 0x400;
    pub const RT_SPECIAL_NAME: u32 = 0x800;
    pub const IMPORT: u32 = 0x1000;
    pub const SERIALIZABLE: u32 = 0x2000;
    pub const WINDOWS_RUNTIME: u32 = 0x4000;
    pub const HAS_SECURITY: u32 = 0x4_0000;
    pub const BEFORE_FIELD_INIT: u32 = 0x10_0000;
    pub const FORWARDER: u32 = 0x20_0000;
}

pub mod access {
    //! The low bits of a field's or a method's flags.
    pub const MASK: u16 = 0x7;
    pub const COMPILER_CONTROLLED: u16 = 0;
    pub const PRIVATE: u16 = 1;
    pub const FAMILY_AND_ASSEMBLY: u16 = 2;
    pub const ASSEMBLY: u16 = 3;
    pub const FAMILY: u16 = 4;
    pub const FAMILY_OR_ASSEMBLY: u16 = 5;
    pub const PUBLIC: u16 = 6;
}

pub mod field {
    pub const STATIC: u16 = 0x10;
    pub const INIT_ONLY: u16 = 0x20;
    pub const LITERAL: u16 = 0x40;
    pub const NOT_SERIALIZED: u16 = 0x80;
    pub const HAS_RVA: u16 = 0x100;
    pub const SPECIAL_NAME: u16 = 0x200;
    pub const RT_SPECIAL_NAME: u16 = 0x400;
    pub const HAS_MARSHAL: u16 = 0x1000;
    pub const HAS_DEFAULT: u16 = 0x8000;
}

pub mod method {
    pub const STATIC: u16 = 0x10;
    pub const FINAL: u16 = 0x20;
    pub const VIRTUAL: u16 = 0x40;
    pub const HIDE_BY_SIG: u16 = 0x80;
    pub const NEW_SLOT: u16 = 0x100;
    pub const STRICT: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const SPECIAL_NAME: u16 = 0x800;
    pub const RT_SPECIAL_NAME: u16 = 0x1000;
    pub const PINVOKE: u16 = 0x2000;
    pub const HAS_SECURITY: u16 = 0x4000;
}

pub mod method_impl {
    pub const CODE_TYPE: u16 = 0x3;
    pub const IL: u16 = 0;
    pub const NATIVE: u16 = 1;
    pub const RUNTIME: u16 = 3;
    pub const UNMANAGED: u16 = 0x4;
    pub const NO_INLINING: u16 = 0x8;
    pub const SYNCHRONIZED: u16 = 0x20;
    pub const AGGRESSIVE_INLINING: u16 = 0x100;
    pub const INTERNAL_CALL: u16 = 0x1000;
    /// The runtime suspends the method itself; `ret` takes the task's result.
    pub const ASYNC: u16 = 0x2000;
}

pub mod param {
    pub const IN: u16 = 0x1;
    pub const OUT: u16 = 0x2;
    pub const OPTIONAL: u16 = 0x10;
    pub const HAS_DEFAULT: u16 = 0x1000;
    pub const HAS_MARSHAL: u16 = 0x2000;
}

pub mod generic_param {
    pub const VARIANCE: u16 = 0x3;
    pub const COVARIANT: u16 = 0x1;
    pub const CONTRAVARIANT: u16 = 0x2;
    pub const REFERENCE_TYPE: u16 = 0x4;
    pub const VALUE_TYPE: u16 = 0x8;
    pub const DEFAULT_CONSTRUCTOR: u16 = 0x10;
    pub const ALLOWS_REF_STRUCT: u16 = 0x20;
}

pub mod semantics {
    pub const SETTER: u16 = 0x1;
    pub const GETTER: u16 = 0x2;
    pub const OTHER: u16 = 0x4;
    pub const ADD_ON: u16 = 0x8;
    pub const REMOVE_ON: u16 = 0x10;
    pub const FIRE: u16 = 0x20;
}
