//! Who called whom: all calls of a method by one chain of callers are one node.

use rustc_hash::FxHashMap;

use super::Nanoseconds;

/// Past either, a call is part of its caller's node. That bounds memory, and each walk to the root.
const DEEPEST: u16 = 200;
const MOST_NODES: usize = 500_000;

/// An index among the nodes, where each follows its parent.
pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    /// An index among the timeline's methods.
    pub method: usize,
    /// These are steps of async calls whose caller is not known.
    pub is_resumed: bool,
}

#[derive(Default)]
pub(super) struct Node {
    pub parent: NodeId,
    /// `None` for the root.
    pub callee: Option<Callee>,
    pub calls: u64,
    pub elapsed: Nanoseconds,
    pub own: Nanoseconds,
    depth: u16,
}

/// Where one call is in the tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub node: NodeId,
    pub share: Share,
}

/// What a call adds to its node.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Share {
    All,
    /// The method has called itself, so the time has been counted.
    Recursive,
    /// The node is a caller's.
    #[default]
    Nothing,
}

pub(super) struct CallTree {
    pub nodes: Vec<Node>,
    /// Whether a limit has kept a call out.
    pub is_cut: bool,
    children: FxHashMap<(NodeId, Callee), NodeId>,
}

impl Default for CallTree {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], is_cut: false, children: FxHashMap::default() }
    }
}

impl CallTree {
    pub fn enter(&mut self, parent: NodeId, callee: Callee) -> Place {
        if self.method_of(parent) == Some(callee.method) {
            return Place { node: parent, share: Share::Recursive };
        }
        if let Some(&node) = self.children.get(&(parent, callee)) {
            return Place { node, share: Share::All };
        }
        let (node, depth) = (self.nodes.len(), self.nodes[parent].depth + 1);
        if node > MOST_NODES || depth > DEEPEST {
            self.is_cut = true;
            return Place { node: parent, share: Share::Nothing };
        }
        self.nodes.push(Node { parent, callee: Some(callee), depth, ..Node::default() });
        self.children.insert((parent, callee), node);
        Place { node, share: Share::All }
    }

    pub fn count_call(&mut self, Place { node, share }: Place, elapsed: Nanoseconds) {
        let node = &mut self.nodes[node];
        node.calls += u64::from(share != Share::Nothing);
        if share == Share::All {
            node.elapsed += elapsed;
        }
    }

    pub fn count_own_time(&mut self, Place { node, share }: Place, own: Nanoseconds) {
        if share != Share::Nothing {
            self.nodes[node].own += own;
        }
    }

    pub fn method_of(&self, node: NodeId) -> Option<usize> {
        self.nodes[node].callee.map(|it| it.method)
    }

    /// Whether the node or one of its callers is of that method.
    pub fn is_within(&self, mut node: NodeId, method: usize) -> bool {
        while node != ROOT && self.method_of(node) != Some(method) {
            node = self.nodes[node].parent;
        }
        node != ROOT
    }
}
