//! Finds the row that a reference assembly has for one of its assembly: the one with the same owner, name and signature.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_image::metadata::Column;

use crate::clone::too_many_type_specs;
use crate::intern::Content;
use crate::signature::map_blob_tokens;
use crate::{Module, Result, Table, Token, limits};

/// The columns that can differ between twins.
const IGNORED_COLUMNS: [&str; 3] = ["flags", "impl_flags", "extends"];

const ORIGINAL: usize = 0;
const EDITED: usize = 1;
const REFERENCE: usize = 2;

/// Rows of the three modules that mean the same have the same number.
type Identity = u32;

pub(super) struct Twins<'a> {
    modules: [&'a Module; 3],
    numbers: FxHashMap<(Table, Vec<Content<'a>>), Identity>,
    identities: FxHashMap<(usize, Token), Identity>,
    /// The rows of the reference assembly that are nobody's twin yet, last first, in the tables that have been read.
    unclaimed: FxHashMap<Identity, Vec<Token>>,
    read_tables: FxHashSet<Table>,
    found: FxHashMap<Token, Option<Token>>,
}

impl<'a> Twins<'a> {
    pub fn new(original: &'a Module, edited: &'a Module, reference: &'a Module) -> Self {
        let (numbers, identities, unclaimed, read_tables, found) = Default::default();
        Self {
            modules: [original, edited, reference],
            numbers,
            identities,
            unclaimed,
            read_tables,
            found,
        }
    }

    /// The twin of the row as it was read or else, since an earlier run may have mirrored the edit, as it is now.
    pub fn find(&mut self, token: Token) -> Result<Option<Token>> {
        if let Some(&found) = self.found.get(&token) {
            return Ok(found);
        }
        if let Some(table) = token.table().filter(|&table| self.read_tables.insert(table)) {
            let rows: Vec<Token> = self.modules[REFERENCE].tokens(table).collect();
            for row in rows.into_iter().rev() {
                let identity = self.identity(REFERENCE, row, 0)?;
                self.unclaimed.entry(identity).or_default().push(row);
            }
        }
        let mut twin = None;
        for side in [ORIGINAL, EDITED] {
            if twin.is_none() && self.modules[side].contains(token) {
                let identity = self.identity(side, token, 0)?;
                twin = self.unclaimed.get_mut(&identity).and_then(Vec::pop);
            }
        }
        self.found.insert(token, twin);
        Ok(twin)
    }

    /// `type_specs` counts those on the way here.
    fn identity(&mut self, side: usize, token: Token, mut type_specs: usize) -> Result<Identity> {
        let Some(table) = token.table() else { return Ok(0) };
        if let Some(&known) = self.identities.get(&(side, token)) {
            return Ok(known);
        }
        type_specs += usize::from(table == Table::TypeSpec);
        if type_specs > limits::TYPE_SPEC_NESTING {
            return Err(too_many_type_specs(token));
        }
        let module = self.modules[side];
        let owner = module.owner_of(token).unwrap_or_default();
        let mut cells = vec![Content::Number(self.identity(side, owner, type_specs)?)];
        for (column, kind) in table.columns().iter().enumerate() {
            let is_singleton = matches!(table, Table::Module | Table::Assembly);
            if is_singleton || IGNORED_COLUMNS.contains(&table.column_names()[column]) {
                continue;
            }
            cells.push(match (kind, Content::of(module, table, token.row(), column)) {
                (Column::Rva | Column::List(_), _) => continue,
                (Column::Index(_) | Column::Coded(_), _) => {
                    let target = module.target(table, token.row(), column);
                    Content::Number(self.identity(side, target, type_specs)?)
                }
                (Column::Blob, Content::Bytes(blob)) => {
                    // A signature has room for an identity only in the shape of a token.
                    let mut as_token = |it| {
                        Ok::<_, crate::Error>(Token::new(
                            Table::TypeRef,
                            self.identity(side, it, type_specs)?,
                        ))
                    };
                    Content::Bytes(
                        map_blob_tokens(table.blob_formats()[column], &blob, &mut as_token)?.into(),
                    )
                }
                (_, content) => content,
            });
        }
        let next = self.numbers.len() as Identity + 1;
        let identity = *self.numbers.entry((table, cells)).or_insert(next);
        self.identities.insert((side, token), identity);
        Ok(identity)
    }
}
