//! Where F# cannot make a state machine of a `task { }`, FSharp.Core does the awaiting, out of Weft's reach.

use std::collections::BTreeMap;

use weft_model::{Diagnostic, MethodId, Module, Token};
use weft_toolkit::source::{Role, Source, is_fsharp};

use super::choices::Choices;
use super::codes;
use super::task::Task;

/// A warning for each such `task { }` that has an await to configure.
pub(super) fn dynamic_tasks(
    module: &Module,
    source: &Source<'_>,
    choices: &Choices<'_>,
) -> Vec<Diagnostic> {
    if !is_fsharp(module) {
        return Vec::new();
    }
    let closures = module.ids().filter(|&it| {
        source.role(it) == Role::Lambda
            && awaits_task(module, it)
            && choices.leaves_context(source, it)
    });
    let starts: BTreeMap<_, _> = closures
        .filter_map(|closure| {
            let (function, start) = source.outward(closure).find_map(|function| {
                Some((function, uses(module, function).find(|it| it.name == "RunDynamic")?))
            })?;
            let is_background =
                module.is_type(start.owner, "Microsoft.FSharp.Control", "BackgroundTaskBuilder");
            (!is_background).then_some((function, start.offset))
        })
        .collect();
    let warning = |(function, offset)| {
        let text = format!(
            "The awaits of this task in {} are not configured, because F# made no state machine of it. Remove \
             the cause of warning FS3511, use backgroundTask, or call ConfigureAwait(false) on each task.",
            source.name(source.member_of(function))
        );
        codes::DYNAMIC_TASK.warning(text).at(module.location(function, offset))
    };
    starts.into_iter().map(warning).collect()
}

fn awaits_task(module: &Module, closure: MethodId) -> bool {
    let (mut gets_awaiter, mut suspends) = (false, false);
    for Use { owner, name, .. } in uses(module, closure) {
        match name {
            "TaskBuilderBase.BindDynamic.Static" if module.is_framework_type(owner) => return true,
            "GetAwaiter" => {
                gets_awaiter |=
                    module.type_of(owner).is_ok_and(|it| Task::of(module, &it).is_some());
            }
            "set_ResumptionData" => suspends = true,
            _ => {}
        }
    }
    gets_awaiter && suspends
}

/// A member that an instruction names.
struct Use<'m> {
    offset: u32,
    owner: Token,
    name: &'m str,
}

fn uses(module: &Module, method: MethodId) -> impl Iterator<Item = Use<'_>> {
    let body = module.raw_body(method).ok().flatten();
    body.into_iter().flat_map(|body| body.instructions().flatten()).filter_map(|decoded| {
        let (owner, name) = module.member_parts(decoded.instruction.token())?;
        Some(Use { offset: decoded.offset, owner, name: module.string(name) })
    })
}
