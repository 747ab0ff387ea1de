//! Adds up the events, by method and by chain of callers.
//!
//! An async call is a slice with an id, which gives its total time, and a slice on some thread for each step, which
//! give its own time. A step says only which method it is of, so its call has to be inferred.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use weft_model::Diagnostic;

use super::call_tree::{CallTree, Callee, NodeId, Place, ROOT, Share};
use super::events::{Edge, Event};
use super::{MethodTimes, Nanoseconds, Timeline};
use crate::codes;

/// Methods, threads and calls under way, together.
const MOST_AT_ONCE: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Profile {
    /// How many slices end without having begun.
    pub strays: usize,
    sums: Sums,
    threads: FxHashMap<u64, Thread>,
    open_slices: usize,
    first: Option<Nanoseconds>,
    last: Nanoseconds,
}

/// What all threads add to.
#[derive(Default)]
struct Sums {
    timeline: Timeline,
    tree: CallTree,
    methods: FxHashMap<String, usize>,
    async_calls: FxHashMap<u64, Call>,
    /// For each method that has async calls under way, how many of them each node has.
    waiting: FxHashMap<usize, FxHashMap<NodeId, usize>>,
}

#[derive(Default)]
struct Thread {
    stack: Vec<Slice>,
    /// How many plain calls of each method are on the stack.
    depths: FxHashMap<usize, usize>,
}

#[derive(Clone, Copy)]
struct Call {
    method: usize,
    start: Nanoseconds,
    place: Place,
    is_recursive: bool,
}

struct Slice {
    call: Call,
    kind: Kind,
    in_callees: Nanoseconds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The thread's next event will tell.
    Unknown,
    Plain,
    Step,
    /// A step of one of several calls that have different callers.
    StrayStep,
    /// The rest of the last step of the call in this node, where whoever awaited that call goes on.
    Completion(NodeId),
}

impl Profile {
    pub fn add(&mut self, event: Event<'_>) -> Result<(), Diagnostic> {
        let sums = &mut self.sums;
        let (thread, time, edge) = match event {
            Event::Slice { thread, time, edge } => (thread, time, edge),
            Event::Program(name) => {
                name.clone_into(&mut sums.timeline.program);
                return Ok(());
            }
        };
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
        self.last = self.last.max(time);
        let thread = self.threads.entry(thread).or_default();
        let has_begun = match edge {
            Edge::Begin(name) => {
                let method = sums.method(name);
                thread.begin(sums, method, time);
                self.open_slices += 1;
                true
            }
            Edge::End => thread.end(sums, time).inspect(|_| self.open_slices -= 1).is_some(),
            Edge::BeginAsync(name, id) => {
                let method = sums.method(name);
                let call = thread.begin_async(sums, method, time);
                sums.begin_async(id, call);
                true
            }
            Edge::EndAsync(id) => thread.end_async(sums, id, time).is_some(),
        };
        self.strays += usize::from(!has_begun);

        let held = sums.methods.len() + sums.async_calls.len() + self.threads.len();
        if held + self.open_slices > MOST_AT_ONCE {
            return Err(codes::PAST_LIMIT.error(
                "The timeline has more than 2,000,000 methods, threads and calls under way at once. Trace fewer \
                 methods, with WeftTraceInclude.",
            ));
        }
        Ok(())
    }

    /// Calls that are under way end with the last event.
    pub fn finish(self) -> (Timeline, CallTree) {
        let Self { mut sums, threads, first, last, .. } = self;
        let finished = sums.timeline.calls;
        sums.timeline.threads = threads.len();
        let mut threads = Vec::from_iter(threads);
        threads.sort_unstable_by_key(|&(id, _)| id);
        for (_, mut thread) in threads {
            while thread.end(&mut sums, last).is_some() {}
        }
        for call in std::mem::take(&mut sums.async_calls).into_values() {
            sums.count_call(call, last);
        }
        sums.timeline.unfinished = sums.timeline.calls - finished;
        sums.timeline.duration = last.since(first.unwrap_or_default());
        (sums.timeline, sums.tree)
    }
}

impl Sums {
    fn method(&mut self, name: &str) -> usize {
        if let Some(&known) = self.methods.get(name) {
            return known;
        }
        let methods = &mut self.timeline.methods;
        self.methods.insert(name.to_owned(), methods.len());
        methods.push(MethodTimes { name: name.to_owned(), ..MethodTimes::default() });
        methods.len() - 1
    }

    fn count_call(&mut self, call: Call, end: Nanoseconds) {
        let (times, elapsed) = (&mut self.timeline.methods[call.method], end.since(call.start));
        self.timeline.calls += 1;
        times.calls += 1;
        times.longest = times.longest.max(elapsed);
        if !call.is_recursive {
            times.total += elapsed;
        }
        self.tree.count_call(call.place, elapsed);
    }

    fn begin_async(&mut self, id: u64, call: Call) {
        self.timeline.methods[call.method].is_async = true;
        *self.waiting.entry(call.method).or_default().entry(call.place.node).or_default() += 1;
        self.async_calls.insert(id, call);
    }

    fn end_async(&mut self, id: u64, end: Nanoseconds) -> Option<Call> {
        let call = self.async_calls.remove(&id)?;
        if let Entry::Occupied(mut nodes) = self.waiting.entry(call.method) {
            count_down(nodes.get_mut(), call.place.node);
            if nodes.get().is_empty() {
                nodes.remove();
            }
        }
        self.count_call(call, end);
        Some(call)
    }

    /// The node of the async call that a step of `method` carries on, if there is one, and it is clear which.
    fn resumed(&self, method: usize, below: Option<Kind>) -> Option<Option<NodeId>> {
        let nodes = self.waiting.get(&method)?;
        let awaiter = match below {
            Some(Kind::Completion(node)) => Some(self.tree.nodes[node].parent),
            _ => None,
        };
        let only = (nodes.len() == 1).then(|| nodes.keys().next().copied()).flatten();
        Some(awaiter.filter(|node| nodes.contains_key(node)).or(only))
    }
}

impl Thread {
    /// The node under which a call belongs that starts now.
    fn caller(&self) -> NodeId {
        self.stack.last().map_or(ROOT, |slice| slice.call.place.node)
    }

    fn begin(&mut self, sums: &mut Sums, method: usize, start: Nanoseconds) {
        self.settle(sums);
        let call = Call { method, start, place: Place::default(), is_recursive: false };
        self.push(call, Kind::Unknown);
    }

    fn push(&mut self, call: Call, kind: Kind) {
        self.stack.push(Slice { call, kind, in_callees: Nanoseconds::default() });
    }

    /// Decides what the newest slice is, now that it has turned out not to start an async call.
    fn settle(&mut self, sums: &mut Sums) {
        let Some(Slice { mut call, .. }) = self.stack.pop_if(|it| it.kind == Kind::Unknown) else {
            return;
        };
        let (method, kind) = (call.method, self.stack.last().map(|below| below.kind));
        let kind = match sums.resumed(method, kind) {
            Some(Some(node)) => {
                let is_own = sums.tree.method_of(node) == Some(method);
                call.place =
                    Place { node, share: if is_own { Share::All } else { Share::Nothing } };
                Kind::Step
            }
            Some(None) => {
                call.place = sums.tree.enter(ROOT, Callee { method, is_resumed: true });
                Kind::StrayStep
            }
            None => {
                let depth = self.depths.entry(method).or_default();
                *depth += 1;
                call.is_recursive = *depth > 1;
                call.place = sums.tree.enter(self.caller(), Callee { method, is_resumed: false });
                Kind::Plain
            }
        };
        self.push(call, kind);
    }

    /// A method that the runtime suspends has no steps.
    fn begin_async(&mut self, sums: &mut Sums, method: usize, time: Nanoseconds) -> Call {
        let step = self.stack.pop_if(|it| it.kind == Kind::Unknown && it.call.method == method);
        self.settle(sums);
        let call = Call {
            method,
            start: step.as_ref().map_or(time, |it| it.call.start),
            is_recursive: sums.tree.is_within(self.caller(), method),
            place: sums.tree.enter(self.caller(), Callee { method, is_resumed: false }),
        };
        if step.is_some() {
            self.push(call, Kind::Step);
        }
        call
    }

    fn end_async(&mut self, sums: &mut Sums, id: u64, time: Nanoseconds) -> Option<()> {
        self.settle(sums);
        let ended = sums.end_async(id, time)?;
        let is_last_step = |it: &Slice| {
            matches!(it.kind, Kind::Step | Kind::StrayStep) && it.call.method == ended.method
        };
        if self.stack.last().is_some_and(is_last_step) {
            self.end(sums, time);
            let place = Place { node: self.caller(), share: Share::Nothing };
            self.push(Call { place, ..ended }, Kind::Completion(ended.place.node));
        }
        Some(())
    }

    fn end(&mut self, sums: &mut Sums, time: Nanoseconds) -> Option<()> {
        self.settle(sums);
        let Slice { call, kind, in_callees } = self.stack.pop()?;
        let is_completion = matches!(kind, Kind::Completion(_));
        let elapsed = if is_completion { in_callees } else { time.since(call.start) };
        if let Some(below) = self.stack.last_mut() {
            below.in_callees += elapsed;
        }
        let own = elapsed.since(in_callees);
        sums.timeline.methods[call.method].own += own;
        sums.tree.count_own_time(call.place, own);
        match kind {
            Kind::Plain => {
                count_down(&mut self.depths, call.method);
                sums.count_call(call, time);
            }
            Kind::StrayStep => sums.tree.count_call(call.place, elapsed),
            Kind::Unknown | Kind::Step | Kind::Completion(_) => {}
        }
        Some(())
    }
}

fn count_down(counts: &mut FxHashMap<usize, usize>, key: usize) {
    if let Entry::Occupied(mut count) = counts.entry(key) {
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
    }
}
