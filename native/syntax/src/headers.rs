//! The fields of the PE and CLI headers that IL text can state.

use weft_image::pe::Headers;

pub const METADATA_VERSION: &str = ".metadataversion";
pub use weft_model::USUAL_METADATA_VERSION;
pub const WIN32_RESOURCES: &str = ".win32res";

const DLL: u16 = 0x2000;
const PROGRAM_BASE: u64 = 0x40_0000;

pub struct HeaderField {
    pub directive: &'static str,
    /// ILAsm takes such a field from its command line, or has no way to set it.
    pub is_extension: bool,
    pub bits: u32,
    pub get: fn(&Headers) -> u64,
    pub set: fn(&mut Headers, u64),
}

macro_rules! fields {
    ($($directive:literal $is_extension:literal $type:ident |$headers:ident| $field:expr;)*) => {
        [$(HeaderField {
            directive: $directive,
            is_extension: $is_extension,
            bits: $type::BITS,
            get: |$headers| $field as u64,
            set: |$headers, value| $field = value as $type,
        },)*
        HeaderField {
            directive: ".pe64",
            is_extension: true,
            bits: 8,
            get: |headers| headers.is_64_bit.into(),
            set: |headers, value| headers.is_64_bit = value != 0,
        }]
    };
}

pub const HEADER_FIELDS: &[HeaderField] = &fields! {
    ".imagebase" false u64 |it| it.nt.image_base;
    ".file alignment" false u32 |it| it.file_alignment;
    ".stackreserve" false u64 |it| it.nt.size_of_stack_reserve;
    ".subsystem" false u16 |it| it.nt.subsystem.0;
    ".corflags" false u32 |it| it.runtime_flags;
    ".machine" true u16 |it| it.nt.machine.0;
    ".characteristics" true u16 |it| it.nt.characteristics.0;
    ".dllcharacteristics" true u16 |it| it.nt.dll_characteristics.0;
    ".subsystemversion major" true u16 |it| it.nt.major_subsystem_version;
    ".subsystemversion minor" true u16 |it| it.nt.minor_subsystem_version;
    ".runtimeversion major" true u16 |it| it.runtime_version.0;
    ".runtimeversion minor" true u16 |it| it.runtime_version.1;
    ".stackcommit" true u64 |it| it.nt.size_of_stack_commit;
    ".heapreserve" true u64 |it| it.nt.size_of_heap_reserve;
    ".heapcommit" true u64 |it| it.nt.size_of_heap_commit;
};

/// The headers of a text that states none.
pub fn usual(has_entry_point: bool) -> Headers {
    let mut headers = Headers::default();
    if has_entry_point {
        headers.nt.characteristics.0 &= !DLL;
        headers.nt.image_base = PROGRAM_BASE;
    }
    headers
}
