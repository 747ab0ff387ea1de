//! What has been worked out for each token.

use rustc_hash::FxHashMap;
use weft_model::{Home, Module, Token};

/// Nearly all lookups are for the module under test, whose rows index an array faster than they hash.
pub(super) struct ByToken<'a, V> {
    /// By table and row: one more than the position in `values`, or zero.
    own: Vec<Vec<u32>>,
    others: FxHashMap<(Home<'a>, Token), u32>,
    values: Vec<V>,
}

impl<V> Default for ByToken<'_, V> {
    fn default() -> Self {
        Self { own: Vec::new(), others: FxHashMap::default(), values: Vec::new() }
    }
}

impl<'a, V> ByToken<'a, V> {
    #[inline]
    pub fn get(&self, home: Home<'a>, token: Token) -> Option<&V> {
        let rows = self.own.get(table_number(token)).filter(|_| home == Home::Own);
        let number = match rows.and_then(|rows| rows.get(token.row() as usize)) {
            Some(number) => number,
            None => self.others.get(&(home, token))?,
        };
        self.values.get((*number as usize).wrapping_sub(1))
    }

    pub fn insert(&mut self, own: &Module, (home, token): (Home<'a>, Token), value: V) {
        self.values.push(value);
        let number = self.values.len() as u32;
        if let Some(table) = token.table().filter(|_| home == Home::Own) {
            let index = table_number(token);
            self.own.resize(self.own.len().max(index + 1), Vec::new());
            let count = own.row_count(table);
            if token.row() <= count {
                if self.own[index].is_empty() {
                    self.own[index] = vec![0; count as usize + 1];
                }
                self.own[index][token.row() as usize] = number;
                return;
            }
        }
        self.others.insert((home, token), number);
    }
}

fn table_number(token: Token) -> usize {
    (token.0 >> 24) as usize
}
