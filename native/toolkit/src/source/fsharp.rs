//! What the F# compiler does before Weft runs.

use weft_model::flags::{method, method_impl};
use weft_model::il::Op;
use weft_model::{MethodId, Module};

/// F# inlines up to a size of 6 by its own measure, in which a call counts about one.
const MOST_INLINED_CALLS: usize = 16;

pub fn is_fsharp(module: &Module) -> bool {
    let name = "FSharpInterfaceDataVersionAttribute";
    module
        .assembly_id()
        .is_some_and(|id| module.find_attribute(id, "Microsoft.FSharp.Core", name).is_some())
}

/// Whether F#'s optimiser, if it has run, may have copied the method's body into callers, which then miss any edit.
pub fn fsharp_may_inline(module: &Module, id: MethodId) -> bool {
    let is_small = || {
        let body = module.raw_body(id).ok().flatten();
        let code = body.iter().flat_map(|body| body.instructions().flatten());
        let mut calls = code.filter(|it| matches!(it.instruction.op, Op::Call | Op::Callvirt));
        calls.nth(MOST_INLINED_CALLS).is_none()
    };
    let row = module.get(id);
    row.flags & (method::VIRTUAL | method::RT_SPECIAL_NAME) == 0
        && row.impl_flags & method_impl::NO_INLINING == 0
        && id.token() != module.image.headers.entry_point
        && is_small()
}
