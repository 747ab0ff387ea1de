//! Tables and heaps, of an assembly or of a portable PDB.

mod column;
mod heaps;
mod layout;
mod lists;
mod read;
mod remap;
mod schema;
mod storage;
mod token;
mod write;

use std::ops::{Deref, DerefMut};

use bytes::Bytes;
pub use column::{Blob, BlobFormat, Coded, Column, Guid, List, Row, Str, UserString};
pub use heaps::Heaps;
pub use layout::RowCounts;
use lists::Ownership;
pub(crate) use read::{PDB_ID_SIZE, PDB_STREAM};
pub use remap::Remap;
pub use schema::{Key, Table, ids, rows};
pub use storage::Edit;
use storage::Storage;
pub use token::{Id, Token};

use crate::Pieces;

/// A stream of the metadata root.
#[derive(Debug, Clone)]
pub struct Stream {
    pub name: String,
    pub data: Pieces,
}

/// The fields of the tables stream's header that do not follow from the rows.
#[derive(Debug, Clone, Copy)]
struct TablesHeader {
    version: [u8; 2],
    heap_flags: u8,
    reserved: u8,
    sorted: u64,
}

/// Tables and heaps. It dereferences to its [`Heaps`].
#[derive(Debug, Clone)]
pub struct Metadata {
    /// The version text of the metadata root, such as `v4.0.30319`.
    pub runtime_version: String,
    /// As read, so that streams we do not know are written back.
    streams: Vec<Stream>,
    header: TablesHeader,
    heaps: Heaps,
    tables: Box<[Storage; Table::SLOTS]>,
    lists: Box<[Ownership; Table::SLOTS]>,
}

impl Deref for Metadata {
    type Target = Heaps;

    #[inline]
    fn deref(&self) -> &Heaps {
        &self.heaps
    }
}

impl DerefMut for Metadata {
    #[inline]
    fn deref_mut(&mut self) -> &mut Heaps {
        &mut self.heaps
    }
}

impl Metadata {
    /// Metadata without a row.
    pub fn new(runtime_version: &str) -> Self {
        let empty = |number| {
            let table = Table::from_number(number as u8).unwrap_or(Table::Module);
            Storage::new(table, Bytes::new(), 0, Default::default())
        };
        Self {
            runtime_version: runtime_version.to_owned(),
            streams: Vec::new(),
            header: TablesHeader { version: [2, 0], heap_flags: 0, reserved: 1, sorted: 0 },
            heaps: Heaps::default(),
            tables: Box::new(std::array::from_fn(empty)),
            lists: Box::new(std::array::from_fn(|_| Ownership::default())),
        }
    }

    /// The streams as they were read.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// Whether the file's header claims that the table is sorted.
    pub fn is_marked_sorted(&self, table: Table) -> bool {
        self.header.sorted >> table as u8 & 1 != 0
    }

    /// The highest row number in use, removed rows included.
    #[inline]
    pub fn row_count(&self, table: Table) -> u32 {
        self.table(table).len()
    }

    /// Whether the token names a row that exists.
    #[inline]
    pub fn contains(&self, token: Token) -> bool {
        token.table().is_some_and(|t| {
            token.row() <= self.row_count(t) && !self.table(t).is_removed(token.row())
        })
    }

    /// A row that does not exist reads as its default.
    // Inlined, it reads only the columns that the caller uses.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get<R: Row>(&self, id: Id<R>) -> R {
        self.table(R::TABLE).get(id.row())
    }

    /// One cell, for code that follows the schema. A coded index reads as its token.
    #[inline]
    pub fn cell(&self, table: Table, row: u32, column: usize) -> u32 {
        self.table(table).cell(row, column)
    }

    /// The row that a cell points at; null for a column that is no index.
    #[inline]
    pub fn target(&self, table: Table, row: u32, column: usize) -> Token {
        self.table(table).target(row, column)
    }

    /// Searches the table for the rows with this cell, which is quicker than reading each.
    pub fn rows_with_cell(
        &self,
        table: Table,
        column: usize,
        cell: u32,
    ) -> impl Iterator<Item = u32> {
        self.table(table).with_cell(column, cell)
    }

    /// The rows of a table that were added, changed or removed since the file was read.
    pub fn edits(&self, table: Table) -> impl Iterator<Item = (Token, Edit)> {
        self.table(table).edits().map(move |(row, edit)| (Token::new(table, row), edit))
    }

    /// [`ids`](Self::ids), for code that follows the schema.
    pub fn tokens(&self, table: Table) -> impl Iterator<Item = Token> {
        let rows = (1..=self.row_count(table)).map(move |row| Token::new(table, row));
        rows.filter(move |token| !self.table(table).is_removed(token.row()))
    }

    /// The rows of `table` that `owner` lists, or whose key it is.
    pub fn tokens_under(&self, table: Table, owner: Token) -> impl Iterator<Item = Token> {
        let storage = self.table(table);
        let keyed = table.key().column().map(|_| storage.with_key(owner));
        let listed = self.lists[table as usize].children(owner.row());
        let rows =
            listed.filter(|&row| !storage.is_removed(row)).chain(keyed.into_iter().flatten());
        rows.map(move |row| Token::new(table, row))
    }

    /// The row that lists this one, or that is its key; null if there is none.
    pub fn token_above(&self, table: Table, row: u32) -> Token {
        match table.list_owner() {
            Some((owner, _)) => Token::new(owner, self.lists[table as usize].owner(row)),
            None => self.table(table).key(row),
        }
    }

    /// The rows that the table's key column points at.
    pub(crate) fn targets(&self, table: Table) -> impl Iterator<Item = Token> {
        (1..=self.row_count(table)).map(move |row| self.table(table).key(row))
    }

    pub fn ids<R: Row>(&self) -> impl Iterator<Item = Id<R>> {
        let table = self.table(R::TABLE);
        (1..table.len() + 1).filter(|&row| !table.is_removed(row)).map(Id::new)
    }

    pub fn rows<R: Row>(&self) -> impl Iterator<Item = (Id<R>, R)> {
        self.ids().map(|id| (id, self.get(id)))
    }

    /// The rows whose [key](Table::key) is `target`, such as a method's attributes or generic parameters.
    pub fn rows_about<R: Row>(&self, target: impl Into<Token>) -> impl Iterator<Item = (Id<R>, R)> {
        self.table(R::TABLE)
            .with_key(target.into())
            .map(|row| (Id::new(row), self.get(Id::new(row))))
    }

    pub fn row_about<R: Row>(&self, target: impl Into<Token>) -> Option<R> {
        self.rows_about(target).next().map(|(_, row)| row)
    }

    /// The rows in `owner`'s list column for `R`, such as a type's methods.
    pub fn children<R: Row, O: Row>(&self, owner: Id<O>) -> impl Iterator<Item = Id<R>> {
        const { assert!(owns(O::TABLE, R::TABLE)) };
        let table = self.table(R::TABLE);
        self.lists[R::TABLE as usize]
            .children(owner.row())
            .filter(|&row| !table.is_removed(row))
            .map(Id::new)
    }

    /// The row in whose list `child` stands; null if there is none.
    #[inline]
    pub fn owner<R: Row, O: Row>(&self, child: Id<R>) -> Id<O> {
        const { assert!(owns(O::TABLE, R::TABLE)) };
        Id::new(self.lists[R::TABLE as usize].owner(child.row()))
    }

    /// Adds a row to a table that no list column owns. The writer sorts where the format asks for it.
    pub fn add<R: Row>(&mut self, row: R) -> Id<R> {
        Id::new(self.tables[R::TABLE as usize].push(|cells| row.to_cells(|it| cells.push(it))))
    }

    /// [`add`](Self::add) or, with the row that is to list it, [`add_child`](Self::add_child), for code that follows
    /// the schema.
    pub fn add_cells(&mut self, table: Table, cells: &[u32], list_owner: Option<u32>) -> Token {
        let padded = cells.iter().chain(std::iter::repeat(&0)).take(table.columns().len());
        let row = self.tables[table as usize].push(|all| all.extend(padded));
        if let Some(owner) = list_owner {
            self.lists[table as usize].add(owner, row);
        }
        Token::new(table, row)
    }

    /// Adds a row at the end of `owner`'s list.
    pub fn add_child<R: Row, O: Row>(&mut self, owner: Id<O>, row: R) -> Id<R> {
        const { assert!(owns(O::TABLE, R::TABLE)) };
        let id = self.add(row);
        self.lists[R::TABLE as usize].add(owner.row(), id.row());
        id
    }

    pub fn update<R: Row>(&mut self, id: Id<R>, change: impl FnOnce(&mut R)) {
        let mut row = self.get(id);
        change(&mut row);
        let mut columns = R::TABLE.columns().iter().enumerate();
        row.to_cells(|value| match columns.next() {
            Some((_, Column::List(_))) | None => {}
            Some((column, _)) => self.set_cell(R::TABLE, id.row(), column, value),
        });
    }

    pub fn set_cell(&mut self, table: Table, row: u32, column: usize, value: u32) {
        self.tables[table as usize].set_cell(row, column, value);
    }

    /// Removes a row and, once written, the rows that it owns or that describe it. Writing fails if anything
    /// else still points at it, or if it is a document. Tokens in blobs and bodies are the caller's to renumber.
    pub fn remove(&mut self, row: impl Into<Token>) {
        let token = row.into();
        if let Some(table) = token.table().filter(|_| self.contains(token)) {
            self.tables[table as usize].remove(token.row());
        }
    }

    /// Builds the string and blob heaps anew from what the rows use, so that nothing else stays in the file.
    /// Not for a PDB, whose blobs hold offsets of other blobs.
    pub fn drop_unused_heap_entries(&mut self) {
        let ((strings, string_cells), (blobs, blob_cells)) = rayon::join(
            || {
                self.move_entries(Column::Str, |new, at| {
                    new.add_string_bytes(self.string_bytes(Str(at))).0
                })
            },
            || self.move_entries(Column::Blob, |new, at| new.add_blob(self.blob(Blob(at))).0),
        );
        (self.heaps.strings, self.heaps.blobs) = (strings.strings, blobs.blobs);
        for (table, column, offsets) in string_cells.into_iter().chain(blob_cells) {
            self.tables[table as usize].relocate(column, &offsets);
        }
    }

    /// New heaps with what the columns of one kind use, and the cells of each such column.
    fn move_entries(
        &self,
        kind: Column,
        copy: impl Fn(&mut Heaps, u32) -> u32,
    ) -> (Heaps, Vec<(Table, usize, Vec<u32>)>) {
        let (mut heaps, mut columns) = (Heaps::default(), Vec::new());
        for &table in Table::ALL {
            let storage = self.table(table);
            for column in (0..table.columns().len()).filter(|&it| table.columns()[it] == kind) {
                let offsets = (1..storage.len() + 1).map(|row| match storage.is_removed(row) {
                    true => 0,
                    false => copy(&mut heaps, storage.stored(row, column)),
                });
                columns.push((table, column, offsets.collect()));
            }
        }
        (heaps, columns)
    }

    /// A copy with an empty blob heap, whose cells the caller has to set anew.
    pub(crate) fn without_blobs(&self) -> Self {
        let mut copy = self.clone();
        copy.heaps.blobs = Default::default();
        copy
    }

    #[inline]
    fn table(&self, table: Table) -> &Storage {
        &self.tables[table as usize]
    }
}

const fn owns(owner: Table, child: Table) -> bool {
    let mut columns = owner.columns();
    while let [column, rest @ ..] = columns {
        if matches!(column, Column::List(table) if *table as u8 == child as u8) {
            return true;
        }
        columns = rest;
    }
    false
}
