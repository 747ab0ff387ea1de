//! The one way to put code around a method's body.
//!
//! [`wrap`] encloses one physical body and needs no write access to the module, so it can run on many threads.
//! [`Call`] builds on it to enclose one logical call, also where that lives in a state machine or ends with a task.
//! [`Batch`] does that for many plain methods, on several threads.

mod asynchronous;
mod batch;
mod call;
mod companion;
mod constructor;
mod enclose;
mod iterator;
mod machine;
mod moved;
mod pending;
mod site;
mod tail_call;
mod task;
mod trimming;

pub use batch::{Batch, PlainCall};
pub use call::{Call, Point, Shape, Variable};
pub use companion::{Companion, copy_generic_params, copy_generic_params_as};
pub use constructor::{accesses_before_construction, end_of_base_call, end_of_this_call};
use enclose::{Enclosure, Stage};
pub use enclose::{Rebuild, add_handler};
pub use moved::move_body;
pub use site::Frame;
pub use site::{Place, Site};
pub use tail_call::has_tail_call;
pub use task::{TaskType, advice_types, services};
pub use trimming::excuse_detour;
use weft_model::il::{Body, Local};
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
    Ok(match declared.unmodified() {
        _ if declared.is_void() => None,
        plain if std::ptr::eq(plain, &declared) => Some(declared),
        plain => Some(plain.clone()),
    })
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
    let enclosure = Enclosure {
        references: resolver.references,
        method,
        start: 0,
        success: hooks.success.is_some(),
        exception: hooks.exception.map(|(exception_type, _)| exception_type),
        exit: hooks.exit.is_some(),
    };
    enclosure.apply(&mut { resolver.own }, body, |_, body, stage| {
        match (stage, hooks) {
            (Stage::Entry, Hooks { entry: Some(hook), .. })
            | (Stage::Exit, Hooks { exit: Some(hook), .. }) => hook(body, ()),
            (Stage::Success(result), Hooks { success: Some(hook), .. }) => hook(body, result),
            (Stage::Exception(thrown), Hooks { exception: Some((_, hook)), .. }) => {
                hook(body, thrown);
            }
            _ => {}
        }
        Ok(())
    })
}
