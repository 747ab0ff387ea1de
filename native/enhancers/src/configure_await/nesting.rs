//! Which functions stand around a local function in C#. Metadata says only which ones call it.

use weft_model::{MethodId, Module};
use weft_toolkit::source::{Role, Source};

#[derive(Clone, Copy)]
pub(super) struct Around {
    pub function: MethodId,
    /// A local function on the way, if nothing shows that it stands within `function` rather than after it.
    pub perhaps_beside: Option<MethodId>,
}

/// The `wanted` ones of [`Source::outward`], without those that only call a local function declared beside them.
pub(super) fn functions_around(
    module: &Module,
    source: &Source<'_>,
    method: MethodId,
    wanted: impl Fn(MethodId) -> bool,
) -> Vec<Around> {
    let (mut found, mut local_functions) = (Vec::new(), Vec::new());
    for function in source.outward(method) {
        let role = source.role(function);
        if wanted(function) {
            let inner = if role == Role::Member { &[][..] } else { &local_functions };
            let answers: Vec<_> =
                inner.iter().map(|&it| lies_within(module, source, it, function)).collect();
            if !answers.contains(&Some(false)) {
                let perhaps_beside = inner.first().copied().filter(|_| answers[0].is_none());
                found.push(Around { function, perhaps_beside });
            }
        }
        local_functions.extend((role == Role::LocalFunction).then_some(function));
    }
    found
}

/// C# numbers a function before those within it. One with a higher number may also stand after its end, which only
/// source lines tell. `None` if they do not.
fn lies_within(
    module: &Module,
    source: &Source<'_>,
    local_function: MethodId,
    caller: MethodId,
) -> Option<bool> {
    let number = |function: MethodId| {
        let name = module.string(module.get(function).name).strip_prefix('<')?;
        name.rsplit(['|', '_']).next()?.parse::<u32>().ok()
    };
    if number(local_function)? < number(caller)? {
        return Some(false);
    }
    let last_position = |function| {
        let body = source.state_machine(function).map_or(function, |it| it.move_next);
        let points = module.symbols()?.sequence_points(body).ok()?;
        let visible = points.iter().filter(|it| !it.span.is_hidden());
        visible.map(|it| (it.span.end_line, it.span.end_column)).max()
    };
    if last_position(local_function)? <= last_position(caller)? {
        return Some(true);
    }
    reaches_its_end(module, source, caller).then_some(false)
}

/// The closing brace of an async function that only loops or throws has no position.
fn reaches_its_end(module: &Module, source: &Source<'_>, function: MethodId) -> bool {
    let body = source.state_machine(function).and_then(|it| module.raw_body(it.move_next).ok()?);
    body.iter().flat_map(|body| body.instructions().flatten()).any(|it| {
        module.member_parts(it.instruction.token()).is_some_and(|(owner, name)| {
            module.string_is(name, "SetResult")
                && module.type_name(module.generic_definition(owner)).contains("Builder")
        })
    })
}
