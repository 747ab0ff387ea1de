//! The methods that are traced, with their names.

use std::sync::Arc;

use weft_model::MethodId;
use weft_toolkit::source::MethodName;

use super::Sink;
use super::calls::Subject;

pub(super) struct Target {
    pub method: MethodId,
    /// `None` where an iterator is made, since its call is in its steps.
    pub subject: Option<Subject>,
    pub sink: Sink,
}

/// The chosen methods, in the parts that threads have found.
#[derive(Default)]
pub(super) struct Targets(pub Vec<Part>);

/// Tens of thousands of names are slow to allocate one by one, so they stand in one text.
pub(super) struct Part {
    /// Each with the lengths of its owner and its member in `names`. An owner like the one before is left out.
    targets: Vec<(Target, Option<u32>, u32)>,
    names: String,
    last_owner: Option<Arc<str>>,
}

impl Part {
    /// Room that is never written to costs no memory, as growing does.
    pub fn with_room_for(methods: usize) -> Self {
        const LONG_NAME: usize = 32;
        let (targets, names) =
            (Vec::with_capacity(methods), String::with_capacity(methods * LONG_NAME));
        Self { targets, names, last_owner: None }
    }

    pub fn push(&mut self, target: Target, MethodName { owner, member, .. }: MethodName<'_>) {
        let mut owner_length = None;
        if !self.last_owner.as_ref().is_some_and(|last| Arc::ptr_eq(last, &owner)) {
            self.names += &owner;
            owner_length = Some(owner.len() as u32);
            self.last_owner = Some(owner);
        }
        self.names += &member;
        self.targets.push((target, owner_length, member.len() as u32));
    }
}

impl Targets {
    pub fn len(&self) -> usize {
        self.0.iter().map(|part| part.targets.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn uses(&self, sink: Sink) -> bool {
        self.0.iter().any(|part| part.targets.iter().any(|(target, ..)| target.sink == sink))
    }

    /// Each with its owner, unless that is the one before, and its member.
    pub fn named(&self) -> impl Iterator<Item = (&Target, Option<&str>, &str)> {
        self.0.iter().flat_map(|part| {
            let mut rest = part.names.as_str();
            let mut take = move |length: u32| {
                let name;
                (name, rest) = rest.split_at(length as usize);
                name
            };
            part.targets
                .iter()
                .map(move |(target, owner, member)| (target, owner.map(&mut take), take(*member)))
        })
    }
}
