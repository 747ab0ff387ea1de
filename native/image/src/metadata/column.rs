//! The kinds of column, and the Rust type in which each appears in a row.

use super::{Id, Table, Token};

/// What a column holds. In memory every cell is a `u32`, and a coded index is held as its token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    U16,
    U32,
    /// An address in the image, which the writer assigns anew.
    Rva,
    Str,
    Blob,
    Guid,
    Index(Table),
    /// The first of a run of rows that this row owns.
    List(Table),
    Coded(Coded),
}

impl Column {
    /// Whether this is an index that can point into the table.
    pub fn can_point_at(self, table: Table) -> bool {
        match self {
            Self::Index(target) => target == table,
            Self::Coded(coded) => coded.tables().contains(&Some(table)),
            _ => false,
        }
    }
}

/// What the blobs of a column hold that has a meaning only in their own file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlobFormat {
    /// Nothing: the bytes mean the same anywhere.
    Plain,
    /// Tokens, in a signature whose first byte tells its kind.
    Signature,
    /// Tokens, in the signature of a type.
    Type,
    /// Names of types, among an attribute's arguments.
    Arguments,
    /// Names of types, in a permission set.
    Permissions,
    /// The name of a marshaller, or of a safe array's element.
    Marshalling,
    /// The offsets of other blobs.
    DocumentName,
    /// The rows of a signature of locals, and of documents.
    SequencePoints,
    /// Tokens, around a value.
    LocalConstant,
    /// Tokens, and the offsets of other blobs.
    Imports,
    /// Whatever the row's kind says.
    CustomDebugInformation,
}

/// A row of one table, as a struct.
pub trait Row: Sized + Copy {
    const TABLE: Table;
    fn from_cells(cell: impl FnMut() -> u32) -> Self;
    fn to_cells(&self, cell: impl FnMut(u32));
}

/// An offset in the `#Strings` heap. Zero is the empty string.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Str(pub u32);

/// An offset in the `#Blob` heap. Zero is the empty blob.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Blob(pub u32);

/// An entry of the `#GUID` heap, counted from one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Guid(pub u32);

/// An offset in the `#US` heap, the operand of `ldstr`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct UserString(pub u32);

/// Stands for a list column in a row; [`Metadata::children`](super::Metadata::children) reads it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct List;

pub(super) trait Cell {
    fn from_cell(cell: u32) -> Self;
    fn to_cell(self) -> u32;
}

macro_rules! cells {
    ($($type:ty: |$cell:pat_param| $from:expr, |$value:pat_param| $to:expr;)*) => {$(
        impl Cell for $type {
            #[inline]
            fn from_cell($cell: u32) -> Self {
                $from
            }

            #[inline]
            fn to_cell(self) -> u32 {
                let $value = self;
                $to
            }
        }
    )*};
}

cells! {
    u16: |cell| cell as u16, |value| value.into();
    u32: |cell| cell, |value| value;
    Str: |cell| Str(cell), |value| value.0;
    Blob: |cell| Blob(cell), |value| value.0;
    Guid: |cell| Guid(cell), |value| value.0;
    Token: |cell| Token(cell), |value| value.0;
    List: |_| List, |_| 0;
}

impl<R: Row> Cell for Id<R> {
    #[inline]
    fn from_cell(cell: u32) -> Self {
        Id::new(cell)
    }

    #[inline]
    fn to_cell(self) -> u32 {
        self.row()
    }
}

macro_rules! coded_indexes {
    (@table _) => { None };
    (@table $table:ident) => { Some(Table::$table) };
    ($($name:ident [$($table:tt)*])*) => {
        /// An index into one of several tables (ECMA-335 II.24.2.6).
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Coded {
            $($name,)*
        }

        impl Coded {
            /// The tables by tag.
            #[inline]
            pub const fn tables(self) -> &'static [Option<Table>] {
                match self {
                    $(Self::$name => &[$(coded_indexes!(@table $table)),*],)*
                }
            }
        }
    };
}

coded_indexes! {
    TypeDefOrRef [TypeDef TypeRef TypeSpec]
    HasConstant [Field Param Property]
    HasCustomAttribute [
        MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property Event
        StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType ManifestResource GenericParam
        GenericParamConstraint MethodSpec
    ]
    HasFieldMarshal [Field Param]
    HasDeclSecurity [TypeDef MethodDef Assembly]
    MemberRefParent [TypeDef TypeRef ModuleRef MethodDef TypeSpec]
    HasSemantics [Event Property]
    MethodDefOrRef [MethodDef MemberRef]
    MemberForwarded [Field MethodDef]
    Implementation [File AssemblyRef ExportedType]
    CustomAttributeType [_ _ MethodDef MemberRef _]
    ResolutionScope [Module ModuleRef AssemblyRef TypeRef]
    TypeOrMethodDef [TypeDef MethodDef]
    HasCustomDebugInformation [
        MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property Event
        StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType ManifestResource GenericParam
        GenericParamConstraint MethodSpec Document LocalScope LocalVariable LocalConstant ImportScope
    ]
}

impl Coded {
    #[inline]
    pub const fn tag_bits(self) -> u32 {
        (self.tables().len() - 1).ilog2() + 1
    }

    /// `None` if the tag names no table or the row is past any table's size.
    #[inline(always)]
    pub fn decode(self, coded: u32) -> Option<Token> {
        let row = coded >> self.tag_bits();
        if row == 0 {
            return Some(Token::NULL);
        }
        let tag = coded & ((1 << self.tag_bits()) - 1);
        let table = (*self.tables().get(tag as usize)?)?;
        (row <= Token::MAX_ROW).then(|| Token::new(table, row))
    }

    /// `None` if this index cannot point into the token's table.
    #[inline]
    pub fn encode(self, token: Token) -> Option<u32> {
        if token.is_null() {
            return Some(0);
        }
        let tag = self
            .tables()
            .iter()
            .position(|table| table.is_some_and(|t| t as u32 == token.0 >> 24))?;
        Some(token.row() << self.tag_bits() | tag as u32)
    }
}
