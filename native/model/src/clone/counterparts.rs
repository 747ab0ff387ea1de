//! What stands in the target for each row of the source.

use crate::{Table, Token};

const PAGE: usize = 256;

/// By table and row, in pages, so that a small copy from a large module costs little and a whole one hashes nothing.
#[derive(Debug, Clone, Default)]
pub struct Counterparts(Vec<Vec<Option<Page>>>);

type Page = Box<[Option<Token>; PAGE]>;

impl Counterparts {
    #[inline]
    pub fn get(&self, original: Token) -> Option<Token> {
        let (table, row) = (original.table()? as usize, original.row() as usize);
        self.0.get(table)?.get(row / PAGE)?.as_ref()?[row % PAGE]
    }

    pub(super) fn insert(&mut self, original: Token, counterpart: Token) {
        let Some(table) = original.table() else { return };
        self.0.resize(Table::SLOTS, Vec::new());
        let (pages, row) = (&mut self.0[table as usize], original.row() as usize);
        if pages.len() <= row / PAGE {
            pages.resize(row / PAGE + 1, None);
        }
        pages[row / PAGE].get_or_insert_with(|| Box::new([None; PAGE]))[row % PAGE] =
            Some(counterpart);
    }
}
