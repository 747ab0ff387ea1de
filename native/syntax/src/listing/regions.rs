//! From a table of exception handlers to nested blocks.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use weft_model::il::{Handler, HandlerKind, Label};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Try,
    Filter,
    /// With its place in the table.
    Handler(usize),
}

/// A block opens or, given `None`, the innermost one closes, before the instruction at the offset.
pub type Edge = (Label, Option<Block>);

/// A `.try` and the blocks that follow it without a gap, each with its end.
struct Statement {
    start: Label,
    blocks: Vec<(Block, Label)>,
    end: Label,
}

/// `None` unless blocks assemble to the same table, in the same order.
pub fn nest(handlers: &[Handler]) -> Option<Vec<Edge>> {
    let mut statements = statements(handlers)?;
    statements.sort_by_key(|statement| (statement.start, Reverse(statement.end)));

    let mut edges = Vec::new();
    // For each open statement, its blocks from the open one on.
    let mut open: Vec<&[(Block, Label)]> = Vec::new();
    let mut closed = 0;
    for statement in statements.iter().map(Some).chain([None]) {
        let has_ended =
            |blocks: &mut &[(Block, Label)]| statement.is_none_or(|next| blocks[0].1 <= next.start);
        while let Some([(block, end), rest @ ..]) = open.pop_if(has_ended) {
            if let Block::Handler(index) = *block {
                closed = (index == closed).then_some(closed + 1)?;
            }
            edges.push((*end, None));
            if let Some(&(next, _)) = rest.first() {
                edges.push((*end, Some(next)));
                open.push(rest);
            }
        }
        if let Some(statement) = statement {
            open.last().is_none_or(|around| statement.end <= around[0].1).then_some(())?;
            edges.push((statement.start, Some(Block::Try)));
            open.push(&statement.blocks);
        }
    }
    Some(edges)
}

fn statements(handlers: &[Handler]) -> Option<Vec<Statement>> {
    let mut by_span: FxHashMap<(Label, Label), Statement> = FxHashMap::default();
    for (index, &Handler { kind, protected, handler }) in handlers.iter().enumerate() {
        let (start, end) = (protected.start, protected.end);
        (start < end).then_some(())?;
        let statement = by_span.entry((start, end)).or_insert_with(|| Statement {
            start,
            blocks: vec![(Block::Try, end)],
            end,
        });
        let filter = match kind {
            HandlerKind::Filter(start) => Some((Block::Filter, start, handler.start)),
            _ => None,
        };
        for (block, start, end) in
            filter.into_iter().chain([(Block::Handler(index), handler.start, handler.end)])
        {
            (start == statement.end && start < end).then_some(())?;
            statement.blocks.push((block, end));
            statement.end = end;
        }
    }
    Some(by_span.into_values().collect())
}
