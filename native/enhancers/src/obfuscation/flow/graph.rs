//! Where values go. What is read of a value travels the other way, until it meets a type or a member.
//!
//! A node takes each of the few bits of [`Reads`] once, so the work is linear in the edges.

use std::collections::VecDeque;

use crate::obfuscation::kept::Cause;
use crate::obfuscation::reads::{Reads, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(u32);

#[derive(Clone, Copy)]
struct Edge {
    source: Node,
    step: Step,
    /// Whether both ends can be the same collection or delegate.
    is_alias: bool,
    /// The edge before it that has the same target.
    previous: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct State {
    last_edge: Option<u32>,
    reads: Reads,
    cause: Option<Cause>,
    is_filled: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<State>,
    edges: Vec<Edge>,
    filled: Vec<Node>,
    pending: VecDeque<(Node, Reads, Cause)>,
}

impl Graph {
    pub fn node(&mut self) -> Node {
        self.nodes.push(State::default());
        Node(self.nodes.len() as u32 - 1)
    }

    pub fn edge(&mut self, source: Node, target: Node) {
        self.add(source, target, Step::Same, false);
    }

    pub fn step(&mut self, source: Node, target: Node, step: Step) {
        self.add(source, target, step, false);
    }

    pub fn alias(&mut self, source: Node, target: Node) {
        self.add(source, target, Step::Same, true);
    }

    /// Notes that something is put into the collection, or passed to the delegate, that the node stands for.
    pub fn mark_filled(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node.0 as usize].is_filled, true) {
            self.filled.push(node);
        }
    }

    fn add(&mut self, source: Node, target: Node, step: Step, is_alias: bool) {
        if source == target && step == Step::Same {
            return;
        }
        let state = &mut self.nodes[target.0 as usize];
        let previous = state.last_edge.replace(self.edges.len() as u32);
        self.edges.push(Edge { source, step, is_alias, previous });
        if let State { reads, cause: Some(cause), .. } = *state {
            self.read(source, step.back(reads), cause);
        }
    }

    fn edges_into(&self, node: Node) -> impl Iterator<Item = Edge> {
        let edge = |index: Option<u32>| index.map(|index| self.edges[index as usize]);
        std::iter::successors(edge(self.nodes[node.0 as usize].last_edge), move |it| {
            edge(it.previous)
        })
    }

    /// What is put into a collection under one name is there under all the names that it had before.
    pub fn join_aliases(&mut self) {
        while let Some(node) = self.filled.pop() {
            let earlier: Vec<_> = self.edges_into(node).filter(|edge| edge.is_alias).collect();
            for Edge { source, .. } in earlier {
                self.edge(node, source);
                self.mark_filled(source);
            }
        }
    }

    pub fn read(&mut self, node: Node, reads: Reads, cause: Cause) {
        if !reads.without(self.nodes[node.0 as usize].reads).is_empty() {
            self.pending.push_back((node, reads, cause));
        }
    }

    /// The next node of which more is read than was known, with all that is read of it now.
    pub fn advance(&mut self) -> Option<(Node, Reads, Cause)> {
        loop {
            let (node, reads, cause) = self.pending.pop_front()?;
            let state = &mut self.nodes[node.0 as usize];
            let news = reads.without(state.reads);
            if news.is_empty() {
                continue;
            }
            state.reads |= news;
            state.cause.get_or_insert(cause);
            let (all, mut next) = (state.reads, state.last_edge);
            while let Some(index) = next {
                let Edge { source, step, previous, .. } = self.edges[index as usize];
                self.read(source, step.back(news), cause);
                next = previous;
            }
            return Some((node, all, cause));
        }
    }
}
