//! The one map from stable ids to the row numbers of the written file.

use std::cmp::Reverse;

use super::{Column, Id, Key, Metadata, Row, RowCounts, Table, Token, rows};
use crate::{Error, Result};

/// Where every row of an assembly and its PDB lands when they are written.
#[derive(Debug, Clone)]
pub struct Remap {
    /// `None` where every row keeps its number.
    moved: Vec<Option<Moves>>,
    counts: RowCounts,
}

#[derive(Debug, Clone)]
struct Moves {
    /// The stable ids, in the order written.
    order: Vec<u32>,
    /// The written number by stable id; zero for a row that is left out.
    numbers: Vec<u32>,
}

impl Remap {
    pub fn new(assembly: &Metadata, symbols: Option<&Metadata>) -> Result<Self> {
        let mut planner = Planner {
            remap: Self { moved: vec![None; Table::SLOTS], counts: [0; Table::SLOTS] },
            planned: [false; Table::SLOTS],
            assembly,
            symbols,
        };
        Table::ALL.iter().try_for_each(|&table| planner.plan(table))?;
        Ok(planner.remap)
    }

    /// The token in the written file; null if the row is left out. Any other token stays as it is.
    #[inline]
    pub fn token(&self, token: Token) -> Token {
        match self.moved.get((token.0 >> 24) as usize) {
            Some(Some(moves)) => match moves.numbers.get(token.row() as usize) {
                Some(0) => Token::NULL,
                Some(number) => Token(token.0 & !Token::MAX_ROW | number),
                None => token,
            },
            _ => token,
        }
    }

    #[inline]
    pub fn id<R: Row>(&self, id: Id<R>) -> Id<R> {
        Id::new(self.token(id.token()).row())
    }

    /// The stable id of a token of the written file.
    pub fn stable_token(&self, written: Token) -> Token {
        written
            .table()
            .map_or(written, |table| Token::new(table, self.stable_row(table, written.row())))
    }

    /// Whether any row of the table changes its number or is left out.
    #[inline]
    pub fn moves(&self, table: Table) -> bool {
        self.moved[table as usize].is_some()
    }

    /// Whether the column is an index into a table whose rows move.
    pub(super) fn changes(&self, column: Column) -> bool {
        match column {
            Column::Index(target) => self.moves(target),
            Column::Coded(coded) => coded.tables().iter().flatten().any(|&it| self.moves(it)),
            _ => false,
        }
    }

    /// The stable ids of a table's rows in the order written.
    pub fn order(&self, table: Table) -> impl Iterator<Item = u32> {
        (1..self.counts[table as usize] + 1).map(move |row| self.stable_row(table, row))
    }

    pub(crate) fn counts(&self) -> &RowCounts {
        &self.counts
    }

    #[inline]
    pub(super) fn stable_row(&self, table: Table, row: u32) -> u32 {
        match &self.moved[table as usize] {
            Some(moves) => moves.order.get(row as usize - 1).copied().unwrap_or(0),
            None => row,
        }
    }
}

struct Planner<'a> {
    remap: Remap,
    planned: [bool; Table::SLOTS],
    assembly: &'a Metadata,
    symbols: Option<&'a Metadata>,
}

impl Planner<'_> {
    /// Orders a table after those that its order depends on.
    fn plan(&mut self, table: Table) -> Result<()> {
        let metadata = if table.is_debug() { self.symbols } else { Some(self.assembly) };
        let Some(metadata) = metadata else { return Ok(()) };
        let rows = metadata.row_count(table);
        if std::mem::replace(&mut self.planned[table as usize], true)
            || rows == 0
            || table.is_incremental()
        {
            return Ok(());
        }
        if rows > Token::MAX_ROW {
            return Err(Error::limit(format!(
                "the {table:?} table would have more rows than a token can number"
            )));
        }

        let has_removals = metadata.table(table).has_removals();
        let order = if table == Table::MethodDebugInformation {
            self.plan(Table::MethodDef)?;
            Some(self.remap.order(Table::MethodDef).collect())
        } else if let Some((owner, _)) = table.list_owner() {
            self.plan(owner)?;
            let is_in_order = !self.remap.moves(owner)
                && metadata.lists[table as usize].is_in_order(rows, metadata.row_count(owner));
            (has_removals || !is_in_order).then(|| self.order_by_owner(metadata, table, owner))
        } else if let Some(column) = table.key().column() {
            Some(self.order_by_key(metadata, table, column)?)
        } else if has_removals && table == Table::Document {
            return Err(Error::invalid_edit("a document cannot be removed from the symbols"));
        } else {
            has_removals
                .then(|| (1..=rows).filter(|&row| !metadata.table(table).is_removed(row)).collect())
        };

        self.remap.counts[table as usize] =
            order.as_ref().map_or(rows, |order: &Vec<u32>| order.len() as u32);
        if let Some(order) = order.filter(|order| !order.iter().copied().eq(1..=rows)) {
            let mut numbers = vec![0; rows as usize + 1];
            for (number, &row) in (1..).zip(&order) {
                if let Some(slot) = numbers.get_mut(row as usize) {
                    *slot = number;
                }
            }
            self.remap.moved[table as usize] = Some(Moves { order, numbers });
        }
        Ok(())
    }

    fn order_by_owner(&self, metadata: &Metadata, table: Table, owner: Table) -> Vec<u32> {
        let lists = &metadata.lists[table as usize];
        let owned = self.remap.order(owner).flat_map(|owner| lists.children(owner));
        lists.unowned().chain(owned).filter(|&row| !metadata.table(table).is_removed(row)).collect()
    }

    fn order_by_key(
        &mut self,
        metadata: &Metadata,
        table: Table,
        column: usize,
    ) -> Result<Vec<u32>> {
        let kind = table.columns()[column];
        match kind {
            Column::Index(target) => self.plan(target)?,
            Column::Coded(coded) => {
                coded.tables().iter().flatten().try_for_each(|&target| self.plan(target))?
            }
            _ => {}
        }

        let storage = metadata.table(table);
        let keys_move = self.remap.changes(kind);
        let key = |row| {
            let key = match (keys_move, kind) {
                (false, _) => storage.stored(row, column),
                (true, Column::Coded(coded)) => {
                    coded.encode(self.remap.token(storage.key(row))).unwrap_or(0)
                }
                (true, _) => self.remap.token(storage.key(row)).row(),
            };
            (key, tie_break(metadata, table, row))
        };
        let mut order: Vec<u32> = (1..storage.len() + 1).collect();
        if keys_move || storage.has_removals() {
            // A row about a removed row goes with it.
            let is_orphan = |key: Token| !key.is_null() && self.remap.token(key).is_null();
            order.retain(|&row| !storage.is_removed(row) && !is_orphan(storage.key(row)));
        }
        // Other ties keep their order: that of a type's interfaces decides dispatch.
        Ok(if matches!(table.key(), Key::Sorted(_)) { sorted(order, key) } else { order })
    }
}

/// A stable sort, which looks only once at the leading rows that are in order: as a rule, all that were read.
fn sorted<K: Ord + Copy>(mut rows: Vec<u32>, key: impl Fn(u32) -> K) -> Vec<u32> {
    let mut last = None;
    let is_early = |&row: &u32| last.replace(key(row)) > last;
    let Some(in_order) = rows.iter().position(is_early) else { return rows };
    let mut merged = Vec::with_capacity(rows.len());
    let (head, rest) = rows.split_at_mut(in_order);
    rest.sort_by_cached_key(|&row| key(row));
    let mut head = &*head;
    for &row in &*rest {
        let own = key(row);
        let (before, after) = head.split_at(head.partition_point(|&other| key(other) <= own));
        merged.extend_from_slice(before);
        merged.push(row);
        head = after;
    }
    merged.extend_from_slice(head);
    merged
}

#[inline(always)]
fn tie_break(metadata: &Metadata, table: Table, row: u32) -> (u32, Reverse<u32>) {
    match table {
        Table::GenericParam => {
            (metadata.get::<rows::GenericParam>(Id::new(row)).number.into(), Reverse(0))
        }
        Table::LocalScope => {
            let scope: rows::LocalScope = metadata.get(Id::new(row));
            (scope.start, Reverse(scope.length))
        }
        _ => (0, Reverse(0)),
    }
}
