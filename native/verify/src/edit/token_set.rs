//! A set of tokens that is quick enough to be asked about every byte of a module's code.

use weft_image::Cursor;
use weft_image::metadata::Coded;
use weft_model::{Table, Token};

/// In a signature, a token follows `valuetype`, `class`, `modreq` and `modopt`, and nothing else.
const BEFORE_TOKEN: [u8; 4] = [0x11, 0x12, 0x1F, 0x20];

/// By table and row.
#[derive(Default)]
pub(super) struct TokenSet(Vec<Vec<bool>>);

impl TokenSet {
    /// Returns whether it is new.
    pub fn insert(&mut self, token: impl Into<Token>) -> bool {
        let token = token.into();
        let Some(table) = token.table() else { return false };
        self.0.resize(Table::SLOTS, Vec::new());
        let (rows, row) = (&mut self.0[table as usize], token.row() as usize);
        rows.resize(rows.len().max(row + 1), false);
        !std::mem::replace(&mut rows[row], true)
    }

    #[inline]
    pub fn contains(&self, token: impl Into<Token>) -> bool {
        let token = token.into();
        let rows = self.0.get((token.0 >> 24) as usize);
        rows.and_then(|rows| rows.get(token.row() as usize)) == Some(&true)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_any_of(&self, table: Table) -> bool {
        self.0.get(table as usize).is_some_and(|rows| !rows.is_empty())
    }

    pub fn of_table(&self, table: Table) -> impl Iterator<Item = Token> {
        let rows = (0..).zip(self.0.get(table as usize).into_iter().flatten());
        rows.filter(|&(_, &is_in)| is_in).map(move |(row, _)| Token::new(table, row))
    }

    /// Whether a body may name one. Nothing is decoded, so other bytes can be taken for a token, but none is missed.
    pub fn may_be_in_body(&self, bytes: &[u8]) -> bool {
        bytes.array_windows().any(|&it| self.contains(Token(u32::from_le_bytes(it))))
    }

    /// The same for a signature.
    pub fn may_be_in_signature(&self, blob: &[u8]) -> bool {
        let token_at =
            |at: usize| Coded::TypeDefOrRef.decode(Cursor::new(&blob[at..]).compressed().ok()?);
        let starts = (1..blob.len()).filter(|&at| BEFORE_TOKEN.contains(&blob[at - 1]));
        starts.filter_map(token_at).any(|token| self.contains(token))
    }
}
