//! Removing types, members and references.
//!
//! It takes two steps, so that rows can go in any order, and the module is searched once for all of them.

mod users;

use users::Search;

use crate::parts::{OWNERSHIP_TABLES, is_reference};
use crate::{Error, Module, References, Resolver, Result, Table, Token, rows};

impl Module {
    /// Removes a row with all its [parts](Self::parts), such as a type with its members, nested types and attributes.
    /// Whether anything still uses them is for [`finish_removals`](Self::finish_removals) to say.
    pub fn remove(&mut self, row: impl Into<Token>) {
        let root = row.into();
        if !root.table().and_then(|table| self.holder(table)).is_some_and(|it| it.contains(root)) {
            return;
        }
        let (mut doomed, mut next) = (vec![root], 0);
        while let Some(&token) = doomed.get(next) {
            doomed.extend(self.parts(token));
            next += 1;
        }
        // The names need the rows that say what is nested where.
        for &token in doomed.iter().filter(|it| it.table().is_some_and(can_be_used)) {
            self.unchecked_removals.insert(token, self.row_name(token));
        }
        if let Some(id) = root.id() {
            self.unindex_nested(id);
        }
        doomed.into_iter().for_each(|token| self.remove_alone(token));
    }

    fn remove_alone(&mut self, token: Token) {
        match token.table() {
            Some(Table::TypeDef) => {
                let links = OWNERSHIP_TABLES.iter().flat_map(|&it| self.tokens_under(it, token));
                let links: Vec<_> = links.collect();
                links.into_iter().for_each(|link| self.image.metadata.remove(link));
            }
            Some(Table::NestedClass) => self.index_changed(token),
            _ => {}
        }
        if let Some(method) = token.id::<rows::MethodDef>() {
            self.new_bodies.remove(method);
        }
        if let Some(field) = token.id::<rows::Field>() {
            self.new_field_data.remove(&field);
        }
        if let Some(metadata) = token.table().and_then(|table| self.holder_mut(table)) {
            metadata.remove(token);
        }
    }

    /// Removes what only served the rows that were [removed](Self::remove): references to them, their overrides, their
    /// places as accessors, and what the symbols say of them. If a declaration or a body still uses one, the error names
    /// it, and nothing changes.
    ///
    /// This reads the whole module, unless nothing was removed that could be in use. Writing calls it too, but has no
    /// references with which to read attributes.
    pub fn finish_removals(&mut self, references: &dyn References) -> Result<()> {
        if self.unchecked_removals.is_empty() {
            return Ok(());
        }
        if !self.contains(Token::new(Table::TypeDef, 1)) {
            return Err(Error::invalid_edit(
                "the type <Module> cannot be removed: every module has it",
            ));
        }
        let leftovers = Search::run(Resolver::new(self, references))?;
        leftovers.into_iter().for_each(|token| self.remove(token));
        self.unchecked_removals.clear();
        Ok(())
    }
}

/// Whether anything but its own parts can refer to a row of the table.
fn can_be_used(table: Table) -> bool {
    use Table::{ExportedType, Field, File, MethodDef, Property, TypeDef};
    is_reference(table)
        || matches!(table, TypeDef | Field | MethodDef | Property | File | ExportedType)
}
