//! Tokens, and row ids that know their table.

use std::{cmp::Ordering, fmt, hash, marker::PhantomData};

use super::{Row, Table};

/// A row of any table: the table's number in the high byte, the row's below it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub u32);

impl Token {
    pub const NULL: Self = Self(0);
    pub const MAX_ROW: u32 = 0x00FF_FFFF;

    /// Row zero of every table is [`Token::NULL`].
    #[inline]
    pub const fn new(table: Table, row: u32) -> Self {
        if row == 0 { Self::NULL } else { Self((table as u32) << 24 | row) }
    }

    #[inline]
    pub const fn row(self) -> u32 {
        self.0 & Self::MAX_ROW
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.row() == 0
    }

    /// `None` for the null token and for a high byte that numbers no table.
    #[inline]
    pub fn table(self) -> Option<Table> {
        if self.is_null() { None } else { Table::from_number((self.0 >> 24) as u8) }
    }

    /// The typed id, if this is a row of `R`'s table.
    #[inline]
    pub fn id<R: Row>(self) -> Option<Id<R>> {
        (self.0 >> 24 == R::TABLE as u32 && !self.is_null()).then(|| Id::new(self.row()))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:08X}", self.0)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A row of `R`'s table, counted from one. It stays valid through every edit.
pub struct Id<R>(u32, PhantomData<fn() -> R>);

impl<R: Row> Id<R> {
    #[inline]
    pub const fn new(row: u32) -> Self {
        Self(row, PhantomData)
    }

    #[inline]
    pub const fn row(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn token(self) -> Token {
        Token::new(R::TABLE, self.0)
    }
}

impl<R: Row> From<Id<R>> for Token {
    #[inline]
    fn from(id: Id<R>) -> Self {
        id.token()
    }
}

// Derived impls would demand the same trait of `R`.
impl<R> Clone for Id<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Id<R> {}

impl<R> Default for Id<R> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<R> PartialEq for Id<R> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<R> Eq for Id<R> {}

impl<R> PartialOrd for Id<R> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<R> Ord for Id<R> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<R> hash::Hash for Id<R> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<R: Row> fmt::Debug for Id<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({})", R::TABLE, self.0)
    }
}
