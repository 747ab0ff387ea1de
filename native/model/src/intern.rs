//! Finds or adds the rows that only refer to something, so that none stands twice.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use weft_image::{Metadata, metadata::Column};

use crate::signature::{MethodSig, TypeSig};
use crate::{
    Blob, Id, MemberRefId, MethodSpecId, Module, Result, Row, StandAloneSigId, Str, Table, Token,
    TypeDefId, TypeRefId, UserString,
};

/// An index of a table costs about as much as this many searches of its first column.
const SEARCHES_WITHOUT_INDEX: u32 = 32;
/// What a search counts as that has to compare blobs.
const BLOB_SEARCH: u32 = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Interned(FxHashMap<Table, RowIndex>);

#[derive(Debug, Clone, Default)]
struct RowIndex {
    /// Rows by a hash of their content.
    by_hash: FxHashMap<u64, u32>,
    /// How many rows that covers.
    covered: u32,
    searches: u32,
}

impl RowIndex {
    /// If there is no such row, the caller has to add it.
    fn find(&mut self, metadata: &Metadata, table: Table, wanted: &[Content<'_>]) -> Option<u32> {
        let content = |row: u32| {
            (0..table.columns().len()).map(move |column| Content::of(metadata, table, row, column))
        };
        let is_wanted = |&row: &u32| {
            content(row).zip(wanted).all(|(a, b)| a == *b)
                && metadata.contains(Token::new(table, row))
        };
        let rows = metadata.row_count(table);
        if self.searches < SEARCHES_WITHOUT_INDEX {
            if let Some(&Content::Number(first)) = wanted.first() {
                self.searches += 1;
                return metadata.rows_with_cell(table, 0, first).find(is_wanted);
            }
            self.searches += BLOB_SEARCH;
            return (1..rows + 1).find(is_wanted);
        }

        self.by_hash.reserve((rows - self.covered) as usize);
        for row in self.covered + 1..rows + 1 {
            self.by_hash.entry(hash(content(row))).or_insert(row);
        }
        let listed = self.by_hash.entry(hash(wanted.iter())).or_default();
        let found = Some(*listed).filter(is_wanted);
        *listed = found.unwrap_or(rows + 1);
        self.covered = rows.max(*listed);
        found
    }
}

/// A cell by what it holds rather than by where the heap has it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Content<'a> {
    Number(u32),
    /// A string or a blob.
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Content<'a> {
    #[inline]
    pub fn of(metadata: &'a Metadata, table: Table, row: u32, column: usize) -> Self {
        let cell = metadata.cell(table, row, column);
        match table.columns()[column] {
            Column::Str => bytes(metadata.string_bytes(Str(cell))),
            Column::Blob => bytes(metadata.blob(Blob(cell))),
            _ => Self::Number(cell),
        }
    }

    pub fn into_owned(self) -> Content<'static> {
        match self {
            Self::Number(number) => Content::Number(number),
            Self::Bytes(bytes) => Content::Bytes(bytes.into_owned().into()),
        }
    }
}

fn bytes(value: &(impl AsRef<[u8]> + ?Sized)) -> Content<'_> {
    Content::Bytes(value.as_ref().into())
}

impl Module {
    pub fn type_ref(&mut self, scope: Token, namespace: &str, name: &str) -> TypeRefId {
        self.intern(&[Content::Number(scope.0), bytes(name), bytes(namespace)])
    }

    pub fn member_ref(&mut self, parent: Token, name: &str, signature: &[u8]) -> MemberRefId {
        self.intern(&[Content::Number(parent.0), bytes(name), bytes(signature)])
    }

    pub fn method_ref(&mut self, parent: Token, name: &str, signature: &MethodSig) -> Token {
        self.member_ref(parent, name, &signature.encode()).token()
    }

    pub fn method_spec(&mut self, method: Token, arguments: &[TypeSig]) -> MethodSpecId {
        let blob = TypeSig::encode_as_instantiation(arguments);
        self.intern(&[Content::Number(method.0), bytes(&blob)])
    }

    pub fn stand_alone_sig(&mut self, blob: &[u8]) -> StandAloneSigId {
        self.intern(&[bytes(blob)])
    }

    /// The token by which an instruction or a row names the type.
    pub fn type_token(&mut self, of: &TypeSig) -> Token {
        if let TypeSig::Class(token) | TypeSig::ValueType(token) = of {
            return *token;
        }
        self.intern_row(Table::TypeSpec, &[bytes(&of.encode())])
    }

    /// The operand for `ldstr`.
    pub fn literal(&mut self, text: &str) -> Result<UserString> {
        match text.is_ascii() {
            true => self.add_user_string(text.bytes().map(u16::from)),
            false => self.add_user_string(text.encode_utf16()),
        }
    }

    /// The token by which code names a field or a method of this module, where its type has these
    /// arguments. A member of a generic type can only be reached through a reference.
    pub fn member_on(&mut self, member: impl Into<Token>, type_arguments: &[TypeSig]) -> Token {
        let member = member.into();
        let owner = self.member_parts(member).and_then(|(owner, name)| Some((owner.id()?, name)));
        let Some((owner, name)): Option<(TypeDefId, Str)> =
            owner.filter(|_| !type_arguments.is_empty())
        else {
            return member;
        };
        let parent = self.type_token(&self.type_sig(owner).with_arguments(type_arguments.to_vec()));
        let (name, signature) =
            (self.string(name).to_owned(), self.signature_blob(member).to_vec());
        self.member_ref(parent, &name, &signature).token()
    }

    /// Lets a row be found by what it holds after an edit.
    pub(crate) fn reintern(&mut self, token: Token) {
        let Some(table) = token.table() else { return };
        if let Some(index) = self.interned.0.get_mut(&table).filter(|it| token.row() <= it.covered)
        {
            let metadata = &self.image.metadata;
            let cells =
                (0..table.columns().len()).map(|it| Content::of(metadata, table, token.row(), it));
            index.by_hash.insert(hash(cells), token.row());
        }
    }

    fn intern<R: Row>(&mut self, wanted: &[Content<'_>]) -> Id<R> {
        Id::new(self.intern_row(R::TABLE, wanted).row())
    }

    pub(crate) fn intern_row(&mut self, table: Table, wanted: &[Content<'_>]) -> Token {
        let index = self.interned.0.entry(table).or_default();
        if let Some(row) = index.find(&self.image.metadata, table, wanted) {
            return Token::new(table, row);
        }
        let metadata = &mut self.image.metadata;
        let cells = table.columns().iter().zip(wanted).map(|cell| match cell {
            (_, Content::Number(number)) => *number,
            (Column::Str, Content::Bytes(text)) => metadata.add_string_bytes(text).0,
            (_, Content::Bytes(blob)) => metadata.add_blob(blob).0,
        });
        let cells: Vec<u32> = cells.collect();
        let added = metadata.add_cells(table, &cells, None);
        self.index_added(added);
        added
    }
}

fn hash(cells: impl Iterator<Item = impl Hash>) -> u64 {
    cells.fold(0, |hash, cell| FxBuildHasher.hash_one((hash, cell)))
}
