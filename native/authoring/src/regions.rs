//! Puts a `try` around instructions that exist. Each way out of them becomes a `leave`.

use weft_model::il::{
    Body, Handler, HandlerKind, Instruction, Item, Label, Local, Op, Operand, Span,
};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module};
use weft_toolkit::wrap;

use crate::Call;
use crate::bodies::OpenBody;
use crate::hooks::Hook;
use crate::libraries::Library;
use crate::protocol::Verb;
use crate::wire::{Arguments, Refusal, Reply};

pub(crate) struct Region {
    kind: HandlerKind,
    span: Span,
    /// In instructions, as the enhancer saw them.
    length: u32,
    code: Hook,
}

impl Call<'_> {
    /// The arguments are the first and the last instruction, the type to catch or null, and the text.
    pub(crate) fn add_region(
        &mut self,
        verb: Verb,
        method: MethodId,
        arguments: Arguments<'_>,
    ) -> Reply<()> {
        if self.state_machine(Library::OWN, method)?.is_some() {
            return Refusal::operation(format!(
                "The instructions of {} only start its state machine, so a handler around them would not protect its code. \
                 To see how it ends, use AddExitCode and GetExceptionLocal. To handle an exception, protect statements \
                 of its MoveNext that have no await or yield.",
                self.module.method_name(method)
            ));
        }
        let (first, last) = (arguments.handle(0)?, arguments.handle(1)?);
        let is_own = [first, last].iter().all(|&it| self.check_is_in(it, Some(method)).is_ok());
        let Some(length) = last.index.checked_sub(first.index).filter(|_| is_own) else {
            return Refusal::argument(format!(
                "A handler needs two instructions of {}, of which the first does not come after the last.",
                self.module.method_name(method)
            ));
        };
        let kind = match verb {
            Verb::AddCatch => HandlerKind::Catch(self.import_token(arguments.handle(2)?)?),
            _ => HandlerKind::Finally,
        };
        let code = self.assemble_in_body(method, arguments.after(3), None)?;
        let open = self.open_body(method)?;
        let span =
            Span { start: open.label_before(first.index)?, end: open.label_after(last.index)? };
        open.regions.push(Region { kind, span, length, code });
        Ok(())
    }
}

/// The shorter come first, and so end up inside the longer. Of two that are alike, the later lies further out.
pub(crate) fn enclose_all(module: &Module, method: MethodId, open: &mut OpenBody) -> Reply<()> {
    let mut regions = std::mem::take(&mut open.regions);
    if regions.is_empty() {
        return Ok(());
    }
    regions.sort_by_key(|it| it.length);
    let returned: Option<TypeSig> = wrap::returned_type(module, method)?;
    let exit = Exit { result: returned.map(|of| open.add_local(of)), label: open.body.new_label() };
    let body = &mut open.body;
    regions.into_iter().try_for_each(|region| enclose(body, region, exit))?;
    // A handler at the very end that runs on also comes here.
    body.hide_source().place(exit.label);
    exit.result.into_iter().for_each(|result| _ = body.emit(Op::Ldloc, result));
    body.emit(Op::Ret, ());
    Ok(())
}

/// Where a `ret` within a region goes instead.
#[derive(Clone, Copy)]
struct Exit {
    label: Label,
    result: Option<Local>,
}

/// By label, how many instructions stand before it.
struct Positions(Vec<Option<u32>>);

impl Positions {
    fn new(body: &Body) -> Self {
        let (mut positions, mut count) = (body.label_positions(), 0);
        for item in &body.items {
            match item {
                Item::Instruction(_) => count += 1,
                Item::Label(label) => positions[label.0 as usize] = Some(count),
                Item::Source(_) => {}
            }
        }
        Self(positions)
    }

    /// A label that is not placed yet lies past the end.
    fn of(&self, label: Label) -> u32 {
        self.0.get(label.0 as usize).copied().flatten().unwrap_or(u32::MAX)
    }

    fn holds(&self, outer: Span, inner: Span) -> bool {
        self.of(outer.start) <= self.of(inner.start) && self.of(inner.end) <= self.of(outer.end)
    }

    fn overlap(&self, a: Span, b: Span) -> bool {
        self.of(a.start) < self.of(b.end) && self.of(b.start) < self.of(a.end)
    }
}

fn enclose(body: &mut Body, Region { kind, span, code, .. }: Region, exit: Exit) -> Reply<()> {
    let (positions, inner_end) = (Positions::new(body), body.new_label());
    let mut place = body.handlers.len();
    for (index, other) in body.handlers.iter_mut().enumerate().rev() {
        let parts = [other.protected, other.handler];
        if parts.iter().all(|&it| positions.holds(span, it)) {
            // It must end before the code that is about to be added.
            if positions.of(other.handler.end) == positions.of(span.end) {
                other.handler.end = inner_end;
            }
        } else if parts.iter().any(|&it| positions.holds(it, span)) {
            place = index;
        } else if parts.iter().any(|&it| positions.overlap(it, span)) {
            return Refusal::operation(
                "The instructions for a new handler hold only a part of another try or its handler. Choose them to hold all of it, or none.",
            );
        }
    }

    let index_of = |body: &Body, label| body.items.iter().position(|it| *it == Item::Label(label));
    let Some((start, end)) = index_of(body, span.start).zip(index_of(body, span.end)) else {
        return Err(Refusal::protocol());
    };
    let (rest, protected) = (body.items.split_off(end), body.items.split_off(start));
    let range = positions.of(span.start)..positions.of(span.end);
    let ways_out = append_leaving(body, protected, exit, |it| range.contains(&positions.of(it)));
    body.place(inner_end).hide_source();
    end_block(body, span.end, ways_out);

    let handler_start = body.here();
    if kind == HandlerKind::Finally {
        body.items.extend(code.items);
        body.emit(Op::Endfinally, ());
    } else {
        let own = code.items.clone();
        let ways_out = append_leaving(body, code.items, exit, |it| own.contains(&Item::Label(it)));
        end_block(body, span.end, ways_out);
    }
    let handler = Span { start: handler_start, end: body.here() };
    body.items.extend(rest);
    let protected = Span { start: span.start, end: handler_start };
    body.handlers.insert(place, Handler { kind, protected, handler });
    body.handlers.splice(..0, code.handlers);
    Ok(())
}

/// Returns, for each conditional branch out of the items, the label that it now goes to and its old target.
fn append_leaving(
    body: &mut Body,
    items: Vec<Item>,
    exit: Exit,
    is_inside: impl Fn(Label) -> bool,
) -> Vec<(Label, Label)> {
    let mut ways_out = Vec::new();
    for item in items {
        let Item::Instruction(instruction @ Instruction { op, operand }) = item else {
            body.items.push(item);
            continue;
        };
        let mut targets = body.targets(&instruction).to_vec();
        if op == Op::Ret {
            exit.result.into_iter().for_each(|result| _ = body.emit(Op::Stloc, result));
            body.emit(Op::Leave, exit.label);
        } else if op == Op::Leave || targets.iter().all(|&it| is_inside(it)) {
            body.items.push(item);
        } else if op == Op::Br {
            body.emit(Op::Leave, operand);
        } else {
            for target in targets.iter_mut().filter(|it| !is_inside(**it)) {
                let way_out = body.new_label();
                ways_out.push((way_out, std::mem::replace(target, way_out)));
            }
            let operand: Operand =
                if op == Op::Switch { body.add_switch(targets).into() } else { targets[0].into() };
            body.emit(op, operand);
        }
    }
    ways_out
}

fn end_block(body: &mut Body, next: Label, ways_out: Vec<(Label, Label)>) {
    body.emit(Op::Leave, next);
    for (way_out, target) in ways_out {
        body.place(way_out).emit(Op::Leave, target);
    }
}
