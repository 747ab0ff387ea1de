//! The one way to put code around a method's body.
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
//! Each block is there only if its hook is. The filter notes the exception without catching it, so
//! its stack trace and the order of other filters and `finally` blocks stay as they were.

mod tail_call;

use tail_call::TailCalls;
use weft_model::il::{Body, Handler, HandlerKind, Instruction, Item, Label, Local, Op, Span};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{MethodId, Module, Resolver, Result, Token, flags};

/// Appends code that leaves the stack empty and falls through. It can be asked more than once.
pub type Hook<'a, Argument = ()> = &'a dyn Fn(&mut Body, Argument);

#[derive(Clone, Copy, Default)]
pub struct Hooks<'a> {
    /// Runs outside all handlers: if it throws, no other hook runs.
    pub entry: Option<Hook<'a>>,
    /// Is given the local that holds the result, if there is one. It does not run before a tail call.
    pub success: Option<Hook<'a, Option<Local>>>,
    /// The token of `System.Exception`, and a hook that is given the local that holds the exception.
    pub exception: Option<(Token, Hook<'a, Local>)>,
    /// Runs on every way out, and before a tail call enters its callee.
    pub exit: Option<Hook<'a>>,
}

/// The type that the method's `ret` takes, if any.
pub fn returned_type(module: &Module, method: MethodId) -> Result<Option<TypeSig>> {
    let declared = MethodSig::decode_result(module.signature_blob(method.token()))?;
    if is_runtime_async(module, method) {
        return Ok(declared.arguments().first().cloned());
    }
    Ok((!declared.is_void()).then(|| declared.unmodified().clone()))
}

/// Whether the runtime, rather than a state machine, suspends the method.
pub fn is_runtime_async(module: &Module, method: MethodId) -> bool {
    module.get(method).impl_flags & flags::method_impl::ASYNC != 0
}

/// Wraps the whole body, in a constructor the call of the base constructor too.
pub fn wrap(
    resolver: Resolver<'_, '_>,
    method: MethodId,
    body: &mut Body,
    hooks: Hooks<'_>,
) -> Result<()> {
    let outermost_scope_is_whole =
        body.debug.scopes.first().is_some_and(|scope| spans_all(&body.items, scope.span));
    let original = std::mem::take(&mut body.items);
    body.items.reserve(original.len() + 24);
    let start = body.here();
    body.hide_source();
    let thrown =
        hooks.exception.map(|(exception_type, _)| body.add_local(TypeSig::Class(exception_type)));
    if let Some(thrown) = thrown {
        body.emit(Op::Ldnull, ()).emit(Op::Stloc, thrown);
    }
    if let Some(entry) = hooks.entry {
        entry(body, ());
        body.hide_source();
    }

    if hooks.success.is_none() && hooks.exception.is_none() && hooks.exit.is_none() {
        body.items.extend(original);
    } else {
        protect(resolver, method, body, &original, hooks, thrown)?;
    }

    let end = body.here();
    if let Some(scope) = body.debug.scopes.first_mut().filter(|_| outermost_scope_is_whole) {
        scope.span = Span { start, end };
    }
    Ok(())
}

fn protect(
    resolver: Resolver<'_, '_>,
    method: MethodId,
    body: &mut Body,
    original: &[Item],
    hooks: Hooks<'_>,
    thrown: Option<Local>,
) -> Result<()> {
    let returned = returned_type(resolver.own, method)?;
    let (try_start, after_body) = (body.here(), body.new_label());
    let mut tail_calls = TailCalls::default();
    let mut result = None;
    let mut returns = false;
    let mut source = None;
    let mut rest = original;
    while let [item, following @ ..] = rest {
        if let Some(after_call) = tail_calls.divert(resolver, body, rest, source)? {
            rest = after_call;
            continue;
        }
        if let Item::Source(span) = item {
            source = Some(*span);
        }
        if let Item::Instruction(Instruction { op: Op::Ret, .. }) = item {
            if let Some(returned) = &returned {
                let result = *result.get_or_insert_with(|| body.add_local(returned.clone()));
                body.emit(Op::Stloc, result);
            }
            body.emit(Op::Leave, after_body);
            returns = true;
        } else {
            body.items.push(*item);
        }
        rest = following;
    }
    body.hide_source();

    if let (Some((exception_type, hook)), Some(thrown)) = (hooks.exception, thrown) {
        observe_exception(body, try_start, exception_type, thrown, hook);
    }
    let success = hooks.success.filter(|_| returns);
    let mut after_handlers = after_body;
    if let Some(success) = success {
        after_handlers = body.new_label();
        success(body.place(after_body), result);
        body.emit(Op::Leave, after_handlers);
    }

    // Before the base constructor has run, .NET Framework allows no handler but a fault.
    let exit_by_call = hooks.exit.filter(|_| resolver.own.is_instance_constructor(method));
    if let Some(exit) = hooks.exit {
        let kind = if exit_by_call.is_some() { HandlerKind::Fault } else { HandlerKind::Finally };
        add_handler(body, kind, try_start, |body| exit(body, ()));
    }
    if returns {
        body.place(after_handlers);
        exit_by_call.inspect(|exit| exit(body, ()));
        if let Some(result) = result {
            body.emit(Op::Ldloc, result);
        }
        body.emit(Op::Ret, ());
    }
    tail_calls.emit(body, exit_by_call);
    Ok(())
}

fn observe_exception(
    body: &mut Body,
    try_start: Label,
    exception_type: Token,
    thrown: Local,
    hook: Hook<'_, Local>,
) {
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

    add_handler(body, HandlerKind::Fault, try_start, |body| {
        // IL can throw objects that are not exceptions.
        let done = body.new_label();
        hook(body.emit(Op::Ldloc, thrown).emit(Op::Brfalse, done), thrown);
        body.place(done);
    });
}

/// Ends the protected block that began at `try_start` with a `finally` or a `fault`.
pub(crate) fn add_handler(
    body: &mut Body,
    kind: HandlerKind,
    try_start: Label,
    code: impl FnOnce(&mut Body),
) {
    let start = body.here();
    code(body);
    body.emit(Op::Endfinally, ());
    let handler = Span { start, end: body.here() };
    body.handlers.push(Handler { kind, protected: Span { start: try_start, end: start }, handler });
}

fn spans_all(items: &[Item], span: Span) -> bool {
    let is_outside_code = |item: &&Item| !matches!(item, Item::Instruction(_));
    items.iter().take_while(is_outside_code).any(|item| *item == Item::Label(span.start))
        && items.iter().rev().take_while(is_outside_code).any(|item| *item == Item::Label(span.end))
}
