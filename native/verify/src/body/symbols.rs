//! Whether a method's debug information fits its body.

use weft_image::Cursor;
use weft_image::symbols::{AsyncSteps, Symbols, kind};
use weft_model::il::RawBody;
use weft_model::{Error, MethodId, rows};

use crate::codes;
use crate::finding::{Problem, count};
use crate::stops::SWITCHES;

/// Notes by offset whether an instruction starts there, or the code ends.
pub(super) fn mark_starts(body: &RawBody<'_>, starts: &mut Vec<bool>) -> Option<()> {
    starts.clear();
    starts.resize(body.code.len(), false);
    starts.push(true);
    let mut offset = 0;
    loop {
        offset = SWITCHES.pass(body.code, offset, |start| starts[start] = true);
        if offset >= body.code.len() {
            return Some(());
        }
        offset = SWITCHES.after(body, offset)?;
    }
}

pub(super) fn check(
    symbols: &Symbols,
    method: MethodId,
    starts_instruction: impl Fn(u32) -> bool,
    locals: usize,
) -> Result<(), Problem> {
    let unreadable = |error: Error| {
        Problem::new(codes::SYMBOL_OFFSET, format!("the symbols cannot be read: {error}"))
    };
    let place = |what: &str, offset: u32| match starts_instruction(offset) {
        true => Ok(()),
        false => Err(Problem::new(codes::SYMBOL_OFFSET, format!("{what} is misplaced"))
            .contrast("the start of an instruction", format!("IL_{offset:04x}"))),
    };
    let span = |what: &str, start: u32, length: u32| {
        place(what, start).and_then(|()| place(what, start.saturating_add(length)))
    };

    for point in symbols.sequence_points(method).map_err(unreadable)? {
        place("a sequence point", point.offset)?;
    }
    for (id, scope) in symbols.metadata.rows_about::<rows::LocalScope>(method) {
        span("the edge of a scope", scope.start, scope.length)?;
        let mut variables =
            symbols.metadata.children(id).map(|id| symbols.metadata.get::<rows::LocalVariable>(id));
        if let Some(variable) = variables.find(|variable| usize::from(variable.slot) >= locals) {
            let name = symbols.metadata.string(variable.name);
            let text = format!(
                "the symbols put '{name}' in slot {}, but the method has {}",
                variable.slot,
                count(locals, "local")
            );
            return Err(Problem::new(codes::SYMBOL_SLOT, text));
        }
    }
    if let Some((_, blob)) = symbols.custom(method, kind::ASYNC_STEPS) {
        let steps = AsyncSteps::decode(blob).map_err(unreadable)?;
        let resumes =
            steps.awaits.iter().filter(|step| step.resume_method == method).map(|step| step.resume);
        let mut offsets =
            steps.awaits.iter().map(|step| step.suspend).chain(resumes).chain(steps.catch_handler);
        offsets.try_for_each(|offset| place("a step of an async method", offset))?;
    }
    let mut hoisted =
        Cursor::new(symbols.custom(method, kind::HOISTED_SCOPES).map_or(&[], |(_, blob)| blob));
    while let (Ok(start), Ok(length)) = (hoisted.u32(), hoisted.u32()) {
        span("the scope of a state machine's variable", start, length)?;
    }
    Ok(())
}
