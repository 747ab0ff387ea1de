//! The page of `weft timeline --html`. `pages/timeline/model.js` has the other side of its data.

use std::cmp::Reverse;

use serde::Serialize;

use super::call_tree::{CallTree, ROOT};
use super::{Nanoseconds, Timeline};
use crate::page::Page;

/// The widest are kept, so that the page opens at once whatever the timeline's size.
const MOST_FRAMES: usize = 20_000;

const PAGE: Page = Page {
    title: "Weft timeline",
    body: include_str!("../../pages/timeline/body.html"),
    style: include_str!("../../pages/timeline/style.css"),
    modules: &[
        include_str!("../../pages/timeline/model.js"),
        include_str!("../../pages/timeline/format.js"),
        include_str!("../../pages/timeline/tooltip.js"),
        include_str!("../../pages/timeline/flame.js"),
        include_str!("../../pages/timeline/table.js"),
        include_str!("../../pages/timeline/main.js"),
    ],
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    timeline: &'a Timeline,
    /// The root, and each other frame after its parent.
    frames: Vec<Frame>,
    is_cut: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    parent: usize,
    method: Option<usize>,
    is_resumed: bool,
    calls: u64,
    elapsed: Nanoseconds,
    own: Nanoseconds,
    width: Nanoseconds,
}

pub(super) fn page(timeline: &Timeline, tree: &CallTree) -> serde_json::Result<String> {
    let widths = widths(tree);
    // No node is wider than its parent, and the sort is stable, so the parent stays first.
    let mut kept = Vec::from_iter(0..tree.nodes.len());
    kept.sort_by_key(|&node| Reverse(widths[node]));
    kept.truncate(MOST_FRAMES);

    let (mut places, mut frames) = (vec![0; tree.nodes.len()], Vec::new());
    for &id in &kept {
        let node = &tree.nodes[id];
        places[id] = frames.len();
        frames.push(Frame {
            parent: places[node.parent],
            method: node.callee.map(|it| it.method),
            is_resumed: node.callee.is_some_and(|it| it.is_resumed),
            calls: node.calls,
            elapsed: node.elapsed,
            own: node.own,
            width: widths[id],
        });
    }
    PAGE.with_data(&Data { timeline, frames, is_cut: tree.is_cut || kept.len() < widths.len() })
}

/// A node is as wide as its calls took, or as its callees together if those overlap.
fn widths(tree: &CallTree) -> Vec<Nanoseconds> {
    let mut widths = vec![Nanoseconds::default(); tree.nodes.len()];
    for (id, node) in tree.nodes.iter().enumerate().rev().filter(|&(id, _)| id != ROOT) {
        let width = widths[id].max(node.elapsed);
        widths[id] = width;
        widths[node.parent] += width;
    }
    widths
}
