//! The tables of ECMA-335 II.22 and of the portable PDB. Reader, writer, remap and cloner all follow this list.

use std::sync::LazyLock;

use super::{BlobFormat, Coded, Column};

/// How a table's rows are found and ordered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    None,
    /// The column names the row that this one describes, and the file is sorted by it.
    Sorted(usize),
    /// The same, but the file may hold the rows in any order.
    Unsorted(usize),
}

impl Key {
    pub const fn column(self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Sorted(column) | Self::Unsorted(column) => Some(column),
        }
    }
}

macro_rules! field_type {
    (U16) => { u16 };
    (U32) => { u32 };
    (Rva) => { u32 };
    (Index $table:ident) => { Id<$table> };
    (List $table:ident) => { List };
    (Coded $coded:ident) => { Token };
    ($heap:ident $($format:ident)?) => { $heap };
}

macro_rules! column {
    (Coded $coded:ident) => { Column::Coded(Coded::$coded) };
    (Blob $format:ident) => { Column::Blob };
    ($kind:ident $($table:ident)?) => { Column::$kind $((Table::$table))? };
}

macro_rules! blob_format {
    (Blob $format:ident) => {
        BlobFormat::$format
    };
    ($($other:ident)*) => {
        BlobFormat::Plain
    };
}

macro_rules! tables {
    (@key) => { Key::None };
    (@key $order:ident $column:literal) => { Key::$order($column) };
    ($($number:literal $table:ident $id:ident $([$order:ident $key:literal])? {
        $($field:ident: $kind:ident $(($target:ident))?),*
    })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Table {
            $($table = $number,)*
        }

        impl Table {
            pub const ALL: &'static [Self] = &[$(Self::$table),*];

            #[inline]
            pub const fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$table),)*
                    _ => None,
                }
            }

            #[inline]
            pub const fn columns(self) -> &'static [Column] {
                match self {
                    $(Self::$table => &[$(column!($kind $($target)?)),*],)*
                }
            }

            /// By column; [`BlobFormat::Plain`] for one that holds no blob.
            pub const fn blob_formats(self) -> &'static [BlobFormat] {
                match self {
                    $(Self::$table => &[$(blob_format!($kind $($target)?)),*],)*
                }
            }

            pub const fn column_names(self) -> &'static [&'static str] {
                match self {
                    $(Self::$table => &[$(stringify!($field)),*],)*
                }
            }

            #[inline]
            pub const fn key(self) -> Key {
                match self {
                    $(Self::$table => tables!(@key $($order $key)?),)*
                }
            }
        }

        /// One struct for each table's rows.
        pub mod rows {
            use super::Table;
            use crate::metadata::{Blob, Guid, Id, List, Row, Str, Token, column::Cell};
            $(
                #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
                pub struct $table {
                    $(pub $field: field_type!($kind $($target)?),)*
                }

                impl Row for $table {
                    const TABLE: Table = Table::$table;

                    #[inline(always)]
                    fn from_cells(mut cell: impl FnMut() -> u32) -> Self {
                        Self { $($field: Cell::from_cell(cell()),)* }
                    }

                    #[inline]
                    fn to_cells(&self, mut cell: impl FnMut(u32)) {
                        $(cell(self.$field.to_cell());)*
                    }
                }
            )*
        }

        /// The id of each table's rows, and the heap indexes.
        pub mod ids {
            pub use crate::metadata::{Blob, Guid, Id, Str, UserString};
            $(pub type $id = Id<super::rows::$table>;)*
        }
    };
}

tables! {
    0x00 Module ModuleId { generation: U16, name: Str, mvid: Guid, enc_id: Guid, enc_base_id: Guid }
    0x01 TypeRef TypeRefId { scope: Coded(ResolutionScope), name: Str, namespace: Str }
    0x02 TypeDef TypeDefId {
        flags: U32, name: Str, namespace: Str, extends: Coded(TypeDefOrRef), fields: List(Field),
        methods: List(MethodDef)
    }
    0x03 FieldPtr FieldPtrId { field: Index(Field) }
    0x04 Field FieldId { flags: U16, name: Str, signature: Blob(Signature) }
    0x05 MethodPtr MethodPtrId { method: Index(MethodDef) }
    0x06 MethodDef MethodId {
        rva: Rva, impl_flags: U16, flags: U16, name: Str, signature: Blob(Signature), params: List(Param)
    }
    0x07 ParamPtr ParamPtrId { param: Index(Param) }
    0x08 Param ParamId { flags: U16, sequence: U16, name: Str }
    0x09 InterfaceImpl InterfaceImplId [Sorted 0] { class: Index(TypeDef), interface: Coded(TypeDefOrRef) }
    0x0A MemberRef MemberRefId { parent: Coded(MemberRefParent), name: Str, signature: Blob(Signature) }
    0x0B Constant ConstantId [Sorted 1] { element_type: U16, parent: Coded(HasConstant), value: Blob }
    0x0C CustomAttribute CustomAttributeId [Sorted 0] {
        parent: Coded(HasCustomAttribute), constructor: Coded(CustomAttributeType), value: Blob(Arguments)
    }
    0x0D FieldMarshal FieldMarshalId [Sorted 0] { parent: Coded(HasFieldMarshal), native_type: Blob(Marshalling) }
    0x0E DeclSecurity DeclSecurityId [Sorted 1] {
        action: U16, parent: Coded(HasDeclSecurity), permission_set: Blob(Permissions)
    }
    0x0F ClassLayout ClassLayoutId [Sorted 2] { packing: U16, size: U32, parent: Index(TypeDef) }
    0x10 FieldLayout FieldLayoutId [Sorted 1] { offset: U32, field: Index(Field) }
    0x11 StandAloneSig StandAloneSigId { signature: Blob(Signature) }
    0x12 EventMap EventMapId [Unsorted 0] { parent: Index(TypeDef), events: List(Event) }
    0x13 EventPtr EventPtrId { event: Index(Event) }
    0x14 Event EventId { flags: U16, name: Str, event_type: Coded(TypeDefOrRef) }
    0x15 PropertyMap PropertyMapId [Unsorted 0] { parent: Index(TypeDef), properties: List(Property) }
    0x16 PropertyPtr PropertyPtrId { property: Index(Property) }
    0x17 Property PropertyId { flags: U16, name: Str, signature: Blob(Signature) }
    0x18 MethodSemantics MethodSemanticsId [Sorted 2] {
        semantics: U16, method: Index(MethodDef), association: Coded(HasSemantics)
    }
    0x19 MethodImpl MethodImplId [Sorted 0] {
        class: Index(TypeDef), body: Coded(MethodDefOrRef), declaration: Coded(MethodDefOrRef)
    }
    0x1A ModuleRef ModuleRefId { name: Str }
    0x1B TypeSpec TypeSpecId { signature: Blob(Type) }
    0x1C ImplMap ImplMapId [Sorted 1] {
        flags: U16, member: Coded(MemberForwarded), import_name: Str, import_scope: Index(ModuleRef)
    }
    0x1D FieldRva FieldRvaId [Sorted 1] { rva: Rva, field: Index(Field) }
    0x1E EncLog EncLogId { token: U32, operation: U32 }
    0x1F EncMap EncMapId { token: U32 }
    0x20 Assembly AssemblyId {
        hash_algorithm: U32, major: U16, minor: U16, build: U16, revision: U16, flags: U32, public_key: Blob,
        name: Str, culture: Str
    }
    0x21 AssemblyProcessor AssemblyProcessorId { processor: U32 }
    0x22 AssemblyOs AssemblyOsId { platform: U32, major: U32, minor: U32 }
    0x23 AssemblyRef AssemblyRefId {
        major: U16, minor: U16, build: U16, revision: U16, flags: U32, public_key_or_token: Blob, name: Str,
        culture: Str, hash: Blob
    }
    0x24 AssemblyRefProcessor AssemblyRefProcessorId { processor: U32, assembly: Index(AssemblyRef) }
    0x25 AssemblyRefOs AssemblyRefOsId { platform: U32, major: U32, minor: U32, assembly: Index(AssemblyRef) }
    0x26 File FileId { flags: U32, name: Str, hash: Blob }
    0x27 ExportedType ExportedTypeId {
        flags: U32, type_def_hint: U32, name: Str, namespace: Str, implementation: Coded(Implementation)
    }
    0x28 ManifestResource ManifestResourceId {
        offset: U32, flags: U32, name: Str, implementation: Coded(Implementation)
    }
    0x29 NestedClass NestedClassId [Sorted 0] { nested: Index(TypeDef), enclosing: Index(TypeDef) }
    0x2A GenericParam GenericParamId [Sorted 2] { number: U16, flags: U16, owner: Coded(TypeOrMethodDef), name: Str }
    0x2B MethodSpec MethodSpecId { method: Coded(MethodDefOrRef), instantiation: Blob(Signature) }
    0x2C GenericParamConstraint GenericParamConstraintId [Sorted 0] {
        owner: Index(GenericParam), constraint: Coded(TypeDefOrRef)
    }

    0x30 Document DocumentId { name: Blob(DocumentName), hash_algorithm: Guid, hash: Blob, language: Guid }
    0x31 MethodDebugInformation MethodDebugInformationId {
        document: Index(Document), sequence_points: Blob(SequencePoints)
    }
    0x32 LocalScope LocalScopeId [Sorted 0] {
        method: Index(MethodDef), imports: Index(ImportScope), variables: List(LocalVariable),
        constants: List(LocalConstant), start: U32, length: U32
    }
    0x33 LocalVariable LocalVariableId { flags: U16, slot: U16, name: Str }
    0x34 LocalConstant LocalConstantId { name: Str, signature: Blob(LocalConstant) }
    0x35 ImportScope ImportScopeId { parent: Index(ImportScope), imports: Blob(Imports) }
    0x36 StateMachineMethod StateMachineMethodId [Sorted 0] { move_next: Index(MethodDef), kickoff: Index(MethodDef) }
    0x37 CustomDebugInformation CustomDebugInformationId [Sorted 0] {
        parent: Coded(HasCustomDebugInformation), kind: Guid, value: Blob(CustomDebugInformation)
    }
}

impl Table {
    /// Table numbers are bits of a `u64` in the stream's header.
    pub const SLOTS: usize = 64;

    pub const fn is_debug(self) -> bool {
        self as u8 >= Self::Document as u8
    }

    /// The table whose list column owns this table's rows, and that column.
    pub fn list_owner(self) -> Option<(Self, usize)> {
        static OWNERS: LazyLock<[Option<(Table, usize)>; Table::SLOTS]> = LazyLock::new(|| {
            let mut owners = [None; Table::SLOTS];
            for &owner in Table::ALL {
                for (index, &column) in owner.columns().iter().enumerate() {
                    if let Column::List(child) = column {
                        owners[child as usize] = Some((owner, index));
                    }
                }
            }
            owners
        });
        OWNERS[self as usize]
    }

    /// The column whose blobs are not [plain](BlobFormat::Plain). No table has two.
    pub fn formatted_blob(self) -> Option<(usize, BlobFormat)> {
        let mut formats = self.blob_formats().iter().copied().enumerate();
        formats.find(|&(_, format)| format != BlobFormat::Plain)
    }

    /// In a `#-` stream, the table that list columns index instead of this one.
    pub(super) const fn pointer_table(self) -> Option<Self> {
        match self {
            Self::Field => Some(Self::FieldPtr),
            Self::MethodDef => Some(Self::MethodPtr),
            Self::Param => Some(Self::ParamPtr),
            Self::Event => Some(Self::EventPtr),
            Self::Property => Some(Self::PropertyPtr),
            _ => None,
        }
    }

    /// Bookkeeping of an incremental writer, which a file written in order does not need.
    pub(super) fn is_incremental(self) -> bool {
        matches!(self, Self::EncLog | Self::EncMap)
            || Self::ALL.iter().any(|table| table.pointer_table() == Some(self))
    }
}
