//! Writing rows, and the journal of what was written.
//!
//! The tables and the store of bodies note each write themselves, so nothing can go around the journal, and it costs
//! one flag for a row. It starts when the file is read. What a row held then is in a clone of the module from that time.

use crate::{
    Blob, Edit, FieldId, Guid, Id, MethodId, Module, Result, Row, Str, Table, Token, UserString,
};

impl Module {
    /// Every row of the assembly that was added, changed or removed, by table and then by id.
    /// [`edits`](weft_image::Metadata::edits) gives those of one table.
    pub fn changed_rows(&self) -> impl Iterator<Item = (Token, Edit)> {
        Table::ALL.iter().flat_map(|&table| self.edits(table))
    }

    /// The methods with a new body, each with the enhancer that last set it. One that lost its body has a changed row.
    pub fn changed_methods(&self) -> impl Iterator<Item = (MethodId, &'static str)> {
        self.new_bodies.editors()
    }

    /// The fields with new data, in order.
    pub fn changed_field_data(&self) -> Vec<FieldId> {
        let mut fields: Vec<_> = self.new_field_data.keys().copied().collect();
        fields.sort_unstable();
        fields
    }

    /// Names the enhancer that the following edits come from, so that a finding can name it.
    pub fn set_editor(&mut self, enhancer: &'static str) {
        self.editor = enhancer;
    }

    /// Sets a body that is already encoded, whatever it holds. The symbols stay as they are.
    pub fn set_raw_body(&mut self, method: MethodId, bytes: &[u8]) {
        self.new_bodies.set(method, bytes, self.editor);
    }

    /// Adds a row to a table that no list column owns. The writer sorts where the format asks for it.
    pub fn add<R: Row>(&mut self, row: R) -> Id<R> {
        let id = self.image.metadata.add(row);
        self.index_added(id.token());
        id
    }

    /// Adds a row at the end of `owner`'s list.
    pub fn add_child<R: Row, O: Row>(&mut self, owner: Id<O>, row: R) -> Id<R> {
        self.image.metadata.add_child(owner, row)
    }

    pub fn update<R: Row>(&mut self, id: Id<R>, change: impl FnOnce(&mut R)) {
        let known_as = self.indexed_identity(id.token());
        self.image.metadata.update(id, change);
        self.reindex_member(id.token(), known_as);
        self.reintern(id.token());
        self.index_changed(id.token());
    }

    /// For code that follows the schema. The table may be one of the symbols.
    pub fn set_cell(&mut self, table: Table, row: u32, column: usize, value: u32) {
        let known_as = self.indexed_identity(Token::new(table, row));
        if let Some(metadata) = self.holder_mut(table) {
            metadata.set_cell(table, row, column, value);
            self.reindex_member(Token::new(table, row), known_as);
            self.reintern(Token::new(table, row));
            self.index_changed(Token::new(table, row));
        }
    }

    pub fn add_string(&mut self, text: &str) -> Str {
        self.image.metadata.add_string(text)
    }

    pub fn add_blob(&mut self, bytes: &[u8]) -> Blob {
        self.image.metadata.add_blob(bytes)
    }

    pub fn add_guid(&mut self, guid: [u8; 16]) -> Guid {
        self.image.metadata.add_guid(guid)
    }

    pub fn add_user_string(
        &mut self,
        units: impl Iterator<Item = u16> + Clone,
    ) -> Result<UserString> {
        self.image.metadata.add_user_string(units)
    }

    /// Builds the string and blob heaps anew, so that no old name stays in the file. No row counts as changed by it.
    pub fn drop_unused_heap_entries(&mut self) {
        self.image.metadata.drop_unused_heap_entries();
    }
}
