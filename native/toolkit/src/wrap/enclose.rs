//! The blocks around one physical body.
//!
//! ```text
//!     entry
//!     try {
//!         try {
//!             try {
//!                 body        ret becomes: stloc result; leave SUCCESS
//!             } filter { stloc thrown; 0 }
//!         } fault { exception }
//!         SUCCESS: success
//!     } finally { exit }
//!     ldloc result; ret
//! ```
//!
//! Each block is there only if its stage is. The filter notes the exception without catching it, so
//! its stack trace and the order of other filters and `finally` blocks stay as they were.

use std::borrow::Borrow;

use weft_model::il::{Body, Handler, HandlerKind, Instruction, Item, Label, Local, Op, Span};
use weft_model::signature::TypeSig;
use weft_model::{Error, MethodId, Module, References, Resolver, Token};

use super::returned_type;
use super::tail_call::TailCalls;
use crate::coverage::{AsyncStep, exempt_block};

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Entry,
    /// With the local that holds the result.
    Success(Option<Local>),
    /// With the local that holds the exception.
    Exception(Local),
    Exit,
}

#[derive(Clone, Copy)]
pub(super) struct Enclosure<'r> {
    pub references: &'r dyn References,
    pub method: MethodId,
    /// How many of the body's items stay in front.
    pub start: usize,
    pub success: bool,
    /// The token of `System.Exception`.
    pub exception: Option<Token>,
    pub exit: bool,
}

impl Enclosure<'_> {
    /// `M` is the module itself where the code for a stage adds rows, and a reference to it where not.
    pub fn apply<M: Borrow<Module>, E: From<Error>>(
        self,
        module: &mut M,
        body: &mut Body,
        mut code: impl FnMut(&mut M, &mut Body, Stage) -> Result<(), E>,
    ) -> Result<(), E> {
        let rebuild = Rebuild::begin(body);
        let (before, enclosed) = rebuild.original.split_at(self.start);
        body.items.extend_from_slice(before);
        let step = AsyncStep::of((*module).borrow(), self.method);
        step.begin(body.hide_source());
        let thrown = self.exception.map(|of| body.add_local(TypeSig::Class(of)));
        if let Some(thrown) = thrown {
            body.emit(Op::Ldnull, ()).emit(Op::Stloc, thrown);
        }
        code(module, body, Stage::Entry)?;
        body.hide_source();

        if self.success || self.exit || thrown.is_some() {
            self.protect(module, body, enclosed, (thrown, step), code)?;
        } else {
            body.items.extend_from_slice(enclosed);
        }
        rebuild.end(body);
        Ok(())
    }

    fn protect<M: Borrow<Module>, E: From<Error>>(
        self,
        module: &mut M,
        body: &mut Body,
        original: &[Item],
        (thrown, step): (Option<Local>, AsyncStep),
        mut code: impl FnMut(&mut M, &mut Body, Stage) -> Result<(), E>,
    ) -> Result<(), E> {
        let resolver = Resolver::new((*module).borrow(), self.references);
        // Before the base constructor has run, .NET Framework allows no handler but a fault.
        let exits_by_call =
            self.exit && self.start == 0 && resolver.own.is_instance_constructor(self.method);
        let (try_start, after_body) = (body.here(), body.new_label());
        let Exits { result, returns, tail_calls } =
            redirect_exits(resolver, self.method, body, original, after_body)?;
        body.hide_source();

        if let Some((exception_type, thrown)) = self.exception.zip(thrown) {
            note_exception(body, try_start, exception_type, thrown);
            try_add_handler(body, HandlerKind::Fault, try_start, |body| {
                let mut outcome = Ok(());
                exempt_block(body, |body| {
                    // IL can throw objects that are not exceptions.
                    let done = body.new_label();
                    body.emit(Op::Ldloc, thrown).emit(Op::Brfalse, done);
                    outcome = code(module, body, Stage::Exception(thrown));
                    body.place(done);
                });
                outcome
            })?;
        }
        let mut after_handlers = after_body;
        if self.success && returns {
            after_handlers = body.new_label();
            code(module, body.place(after_body), Stage::Success(result))?;
            body.emit(Op::Leave, after_handlers);
        }
        if self.exit {
            let kind = if exits_by_call { HandlerKind::Fault } else { HandlerKind::Finally };
            try_add_handler(body, kind, try_start, |body| code(module, body, Stage::Exit))?;
        }

        let mut before_leaving = |body: &mut Body| match exits_by_call {
            true => code(module, body, Stage::Exit),
            false => Ok(()),
        };
        if returns {
            before_leaving(body.place(after_handlers))?;
            step.end(body);
            if let Some(result) = result {
                body.emit(Op::Ldloc, result);
            }
            body.emit(Op::Ret, ());
        }
        tail_calls.emit(body, before_leaving)
    }
}

struct Exits {
    result: Option<Local>,
    returns: bool,
    tail_calls: TailCalls,
}

/// Appends the items, with a `leave` for each way out.
fn redirect_exits(
    resolver: Resolver<'_, '_>,
    method: MethodId,
    body: &mut Body,
    mut rest: &[Item],
    after_body: Label,
) -> Result<Exits, Error> {
    let mut returned = returned_type(resolver.own, method)?;
    let mut exits = Exits { result: None, returns: false, tail_calls: TailCalls::default() };
    let mut source = None;
    while let [item, following @ ..] = rest {
        if let Some(after_call) = exits.tail_calls.divert(resolver, body, rest, source)? {
            rest = after_call;
            continue;
        }
        if let Item::Source(span) = item {
            source = Some(*span);
        }
        if let Item::Instruction(Instruction { op: Op::Ret, .. }) = item {
            if let Some(returned) = returned.take() {
                exits.result = Some(body.add_local(returned));
            }
            if let Some(result) = exits.result {
                body.emit(Op::Stloc, result);
            }
            body.emit(Op::Leave, after_body);
            exits.returns = true;
        } else {
            body.items.push(*item);
        }
        rest = following;
    }
    Ok(exits)
}

fn note_exception(body: &mut Body, try_start: Label, exception_type: Token, thrown: Local) {
    let filter = body.here();
    body.emit(Op::Isinst, exception_type)
        .emit(Op::Stloc, thrown)
        .emit(Op::LdcI4, 0)
        .emit(Op::Endfilter, ());
    let never_entered = body.here();
    body.emit(Op::Pop, ()).emit(Op::Rethrow, ());
    let handler = Span { start: never_entered, end: body.here() };
    body.handlers.push(Handler {
        kind: HandlerKind::Filter(filter),
        protected: Span { start: try_start, end: filter },
        handler,
    });
}

/// Ends the protected block that began at `try_start` with a `finally` or a `fault`.
pub fn add_handler(
    body: &mut Body,
    kind: HandlerKind,
    try_start: Label,
    code: impl FnOnce(&mut Body),
) {
    let start = body.here();
    code(body);
    end_handler(body.emit(Op::Endfinally, ()), kind, try_start, start);
}

fn try_add_handler<E>(
    body: &mut Body,
    kind: HandlerKind,
    try_start: Label,
    code: impl FnOnce(&mut Body) -> Result<(), E>,
) -> Result<(), E> {
    let mut outcome = Ok(());
    add_handler(body, kind, try_start, |body| outcome = code(body));
    outcome
}

/// Records a handler that runs from `start` to here, for the block from `try_start` to `start`.
pub(super) fn end_handler(body: &mut Body, kind: HandlerKind, try_start: Label, start: Label) {
    let handler = Span { start, end: body.here() };
    body.handlers.push(Handler { kind, protected: Span { start: try_start, end: start }, handler });
}

/// A body whose items are appended anew, and whose outermost scope must still span them all.
pub struct Rebuild {
    pub original: Vec<Item>,
    start: Label,
    outermost_scope_is_whole: bool,
}

impl Rebuild {
    pub fn begin(body: &mut Body) -> Self {
        let outermost_scope_is_whole =
            body.debug.scopes.first().is_some_and(|scope| spans_all(&body.items, scope.span));
        let original = std::mem::take(&mut body.items);
        body.items.reserve(original.len() + 24);
        Self { original, start: body.here(), outermost_scope_is_whole }
    }

    pub fn end(&self, body: &mut Body) {
        let end = body.here();
        if let Some(scope) = body.debug.scopes.first_mut().filter(|_| self.outermost_scope_is_whole)
        {
            scope.span = Span { start: self.start, end };
        }
    }
}

fn spans_all(items: &[Item], span: Span) -> bool {
    let is_outside_code = |item: &&Item| !matches!(item, Item::Instruction(_));
    items.iter().take_while(is_outside_code).any(|item| *item == Item::Label(span.start))
        && items.iter().rev().take_while(is_outside_code).any(|item| *item == Item::Label(span.end))
}
