//! Finds where a body awaits: the step of a C#, Visual Basic or F# state machine, or a runtime-async method.

use weft_model::il::{Body, Instruction, Item, Op};
use weft_model::signature::TypeSig;
use weft_model::{Module, Result};

/// How many instructions can store an awaiter and load it again.
const STORE_AND_LOAD: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AwaitSite {
    /// The index among the body's items of the call that takes the awaited value from the stack.
    pub position: usize,
    /// As [`Module::type_of`] gives it, which does not tell another assembly's struct from a class.
    pub awaited: TypeSig,
    /// `None` where the runtime awaits a task itself.
    pub awaiter: Option<TypeSig>,
}

/// In the order of the code. A `GetAwaiter` that the user calls is no await, and an await of `dynamic` is not found.
pub fn await_sites(module: &Module, body: &Body) -> Result<Vec<AwaitSite>> {
    let code: Vec<(usize, Instruction)> = (0..)
        .zip(&body.items)
        .filter_map(|(position, item)| match *item {
            Item::Instruction(instruction) => Some((position, instruction)),
            _ => None,
        })
        .collect();
    let callee = |call: &Instruction| {
        let is_call = matches!(call.op, Op::Call | Op::Callvirt);
        module
            .member_parts(call.token())
            .filter(|_| is_call)
            .map(|(owner, name)| (owner, module.string(name)))
    };
    // Only the call that suspends proves an await. F# has it after the rest of the method, and so after later awaits.
    let (mut sites, mut unproven) = (Vec::new(), Vec::new());
    for (index, &(position, call)) in code.iter().enumerate() {
        let Some((owner, name)) = callee(&call) else { continue };
        let is_of_runtime =
            || module.is_type(owner, "System.Runtime.CompilerServices", "AsyncHelpers");
        let mut following =
            code[index + 1..].iter().take(STORE_AND_LOAD).filter_map(|(_, it)| callee(it));
        match name {
            "GetAwaiter" if following.next().is_some_and(|(_, next)| next == "get_IsCompleted") => {
                let mut signature = module.call_sig(call.token())?;
                let awaited = match signature.params.pop() {
                    Some(extended) => extended,
                    None => module.type_of(owner)?,
                };
                unproven.push(AwaitSite { position, awaited, awaiter: Some(signature.result) });
            }
            "AwaitOnCompleted"
            | "AwaitUnsafeOnCompleted"
            | "AwaitAwaiter"
            | "UnsafeAwaitAwaiter" => {
                let awaiter = module.method_arguments(call.token())?.into_iter().next();
                sites.extend(unproven.pop_if(|site| site.awaiter == awaiter));
            }
            "Await" if is_of_runtime() => {
                let awaited = module.call_sig(call.token())?.params.pop();
                sites.extend(awaited.map(|awaited| AwaitSite { position, awaited, awaiter: None }));
            }
            _ => {}
        }
    }
    sites.sort_by_key(|site| site.position);
    Ok(sites)
}
