//! Which rows belong to which, as the schema has it: what a copy takes along, and what goes with a removed row.
//!
//! The rows of `NestedClass`, `PropertyMap` and `EventMap` only say who the owner is, so they count as no part.

use std::sync::LazyLock;

use weft_image::metadata::Column;

use crate::{Id, Module, Table, Token, rows};

pub(crate) const OWNERSHIP_TABLES: [Table; 3] =
    [Table::NestedClass, Table::PropertyMap, Table::EventMap];

/// By table, the tables whose rows it can list or be the key of.
static PART_TABLES: LazyLock<Vec<Vec<Table>>> = LazyLock::new(|| {
    let mut tables = vec![Vec::new(); Table::SLOTS];
    for &owner in Table::ALL {
        let is_part = |part: &Table| {
            let is_listed = owner.columns().contains(&Column::List(*part));
            let key = part.key().column().map(|column| part.columns()[column]);
            is_listed || key.is_some_and(|key| key.can_point_at(owner))
        };
        let parts = Table::ALL.iter().copied().filter(is_part);
        tables[owner as usize] = parts.filter(|it| !OWNERSHIP_TABLES.contains(it)).collect();
    }
    tables
});

/// Whether the table's rows declare nothing, and only name what others use. Equal ones are interchangeable.
pub(crate) fn is_reference(table: Table) -> bool {
    use Table::{AssemblyRef, MemberRef, MethodSpec, ModuleRef, StandAloneSig, TypeRef, TypeSpec};
    matches!(
        table,
        TypeRef | TypeSpec | MemberRef | MethodSpec | StandAloneSig | ModuleRef | AssemblyRef
    )
}

impl Module {
    /// The rows that belong directly to this one, such as a type's members, nested types, generic parameters and
    /// attributes. Those of the symbols are among them.
    pub fn parts(&self, owner: Token) -> Vec<Token> {
        let mut parts = Vec::new();
        for &table in owner.table().map_or(&[][..], |it| &PART_TABLES[it as usize]) {
            if let Some(metadata) = self.holder(table).filter(|it| it.row_count(table) > 0) {
                parts.extend(metadata.tokens_under(table, owner));
            }
        }
        if let Some(id) = owner.id() {
            parts.extend(self.properties(id).map(Token::from));
            parts.extend(self.events(id).map(Token::from));
            parts.extend(self.nested_types(id).iter().map(|it| it.token()));
        }
        parts
    }

    /// The row that has this one among its [parts](Self::parts).
    pub fn owner_of(&self, part: Token) -> Option<Token> {
        let table = part.table()?;
        let owner = match table {
            Table::TypeDef => self.enclosing(part)?,
            Table::Property | Table::Event => self.declared_member(part)?.0.token(),
            _ => self.holder(table)?.token_above(table, part.row()),
        };
        (!owner.is_null()).then_some(owner)
    }

    /// Adds a row as a part of `owner`, whatever its own key cell says. `None` if it cannot belong there.
    pub(crate) fn add_part(
        &mut self,
        table: Table,
        cells: &mut [u32],
        owner: Option<Token>,
    ) -> Option<Token> {
        let mut list_owner = None;
        match table {
            Table::TypeDef if owner.is_none_or(|it| it.table() == Some(Table::TypeDef)) => {}
            Table::Property => list_owner = Some(self.property_map(owner?.id()?).row()),
            Table::Event => list_owner = Some(self.event_map(owner?.id()?).row()),
            _ => match (owner, table.key().column()) {
                (Some(owner), Some(key)) => cells[key] = index_cell(table.columns()[key], owner)?,
                (Some(owner), None) if owner.table()?.columns().contains(&Column::List(table)) => {
                    list_owner = Some(owner.row());
                }
                (None, None) if table.list_owner().is_none() => {}
                _ => return None,
            },
        }
        let added = self.holder_mut(table)?.add_cells(table, cells, list_owner);
        self.index_added(added);
        if let Some(enclosing) = owner.filter(|_| table == Table::TypeDef) {
            let (nested, enclosing) = (Id::new(added.row()), Id::new(enclosing.row()));
            self.add(rows::NestedClass { nested, enclosing });
        }
        Some(added)
    }
}

/// The value by which a column points at a row; `None` if it cannot.
pub(crate) fn index_cell(column: Column, target: Token) -> Option<u32> {
    let fits = target.table().is_none_or(|table| column.can_point_at(table));
    fits.then_some(if matches!(column, Column::Index(_)) { target.row() } else { target.0 })
}
