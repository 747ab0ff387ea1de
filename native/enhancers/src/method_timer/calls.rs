//! Follows direct calls within the module.

use rustc_hash::FxHashSet;
use weft_model::il::Op;
use weft_model::{Home, MethodId, Resolver, Token};
use weft_toolkit::source::{MachineKind, StateMachine};
use weft_toolkit::wrap::is_runtime_async;

/// Members of `System.Threading` and its tasks that run a delegate later.
const SCHEDULING: [&str; 7] = [
    "Run",
    "StartNew",
    "Start",
    "ContinueWith",
    "Post",
    "QueueUserWorkItem",
    "UnsafeQueueUserWorkItem",
];

/// The methods that `start` leads to, itself included, each with whether it can end after `start` has returned.
pub(super) fn reached_from(
    resolver: Resolver<'_, '_>,
    start: MethodId,
    machine_of: impl Fn(MethodId) -> Option<StateMachine>,
) -> FxHashSet<(MethodId, bool)> {
    let module = resolver.own;
    let schedules = |callee: Token| {
        module.member_parts(callee).is_some_and(|(owner, name)| {
            SCHEDULING.contains(&module.string(name))
                && module
                    .type_name(module.generic_definition(owner))
                    .starts_with("System.Threading.")
        })
    };
    let (mut reached, mut pending) = (FxHashSet::default(), vec![(start, false)]);
    while let Some((method, mut is_later)) = pending.pop() {
        let machine = machine_of(method);
        is_later |= machine.is_some_and(|it| it.kind != MachineKind::Iterator)
            || is_runtime_async(module, method);
        if !reached.insert((method, is_later)) {
            continue;
        }
        let uses = uses(resolver, machine.map_or(method, |it| it.move_next));
        let defers_delegates = uses.iter().any(|&(_, callee)| schedules(callee));
        for (op, callee) in uses {
            let is_later = is_later || defers_delegates && op == Op::Ldftn;
            pending.extend(own_method(resolver, callee).map(|it| (it, is_later)));
        }
    }
    reached
}

/// The methods that another one calls or makes a delegate of.
pub(super) fn called(resolver: Resolver<'_, '_>) -> FxHashSet<MethodId> {
    let callees_of = |caller| {
        let callees = uses(resolver, caller).into_iter();
        callees.filter_map(move |(_, it)| own_method(resolver, it).filter(|&it| it != caller))
    };
    resolver.own.ids().flat_map(callees_of).collect()
}

fn uses(resolver: Resolver<'_, '_>, method: MethodId) -> Vec<(Op, Token)> {
    // A body that cannot be read is reported by whoever edits it.
    let body = resolver.own.raw_body(method).ok().flatten();
    let code = body.iter().flat_map(|body| body.instructions().flatten());
    code.map(|it| (it.instruction.op, it.instruction.token()))
        .filter(|(op, _)| matches!(op, Op::Call | Op::Callvirt | Op::Newobj | Op::Ldftn))
        .collect()
}

fn own_method(resolver: Resolver<'_, '_>, callee: Token) -> Option<MethodId> {
    let module = resolver.own;
    let _: weft_model::TypeDefId =
        module.generic_definition(module.member_parts(callee)?.0).id()?;
    let found = resolver.resolve_method(Home::Own, callee).ok()?;
    (found.home == Home::Own).then_some(found.id)
}
