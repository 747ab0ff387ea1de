//! Finds where a body awaits: the step of a C#, Visual Basic or F# state machine, or a runtime-async method.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Instruction, Item, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{Module, Result};

const COMPILER_SERVICES: &str = "System.Runtime.CompilerServices";

/// Positions are indices among the body's items.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AwaitSite {
    /// The instruction before which the awaited value, or its address, is on top of the stack.
    pub position: usize,
    /// As [`Module::type_of`] gives it, which does not tell another assembly's struct from a class.
    pub awaited: TypeSig,
    pub binding: AwaitBinding,
    /// The call that hands the awaiter on if it has not completed. With [`AwaitBinding::Runtime`] it is `position`.
    pub suspension: usize,
}

/// How an await gets its awaiter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AwaitBinding {
    /// From the awaited type's own `GetAwaiter`.
    Instance,
    Extension,
    /// By name, from a `dynamic` or from Visual Basic's `Object`.
    Late,
    /// It has none: the runtime awaits the task itself.
    Runtime,
}

/// In the order of the code. A `GetAwaiter` that the user calls is no await.
pub fn await_sites(module: &Module, body: &Body) -> Result<Vec<AwaitSite>> {
    let mut search = Search::default();
    let mut last_null = None;
    for (position, item) in body.items.iter().enumerate() {
        let Item::Instruction(instruction) = *item else { continue };
        match (instruction.op, instruction.operand) {
            (Op::Ldstr, Operand::String(literal)) => {
                let is = |name: &str| -> Result<bool> {
                    Ok(module.user_string(literal)?.eq(name.encode_utf16()))
                };
                // Visual Basic's `LateGet` takes the instance, a null and the member's name.
                if last_null.is_some() && is("GetAwaiter")? {
                    search.late_call = last_null;
                } else if search.late_call.is_some() && is("IsCompleted")? {
                    search.late_unproven = search.late_call.take();
                }
            }
            (Op::Call | Op::Callvirt, _) => search.note_call(module, position, instruction)?,
            (Op::Stloc | Op::Stfld, variable) => {
                search.variables.extend(search.on_stack.take().map(|call| (variable, call)));
            }
            (Op::Ldloc | Op::Ldloca | Op::Ldfld | Op::Ldflda, variable) => {
                search.on_stack = search.variables.get(&variable).copied().or(search.on_stack);
            }
            _ => {}
        }
        last_null = (instruction.op == Op::Ldnull).then_some(position);
    }
    search.sites.sort_by_key(|site| site.position);
    Ok(search.sites)
}

/// Only the call that suspends proves an await. F# has it after later awaits, so the awaiter is followed there.
#[derive(Default)]
struct Search {
    sites: Vec<AwaitSite>,
    /// Each call of `GetAwaiter`, with the type that it returns.
    calls: Vec<(AwaitSite, TypeSig)>,
    /// Which of them made the awaiter that is on the stack, and that a local or a field was last given.
    on_stack: Option<usize>,
    variables: FxHashMap<Operand, usize>,
    late_call: Option<usize>,
    late_unproven: Option<usize>,
}

impl Search {
    fn note_call(&mut self, module: &Module, position: usize, call: Instruction) -> Result<()> {
        let Some((owner, name)) = module.member_parts(call.token()) else { return Ok(()) };
        let site =
            |awaited, binding| AwaitSite { position, awaited, binding, suspension: position };
        let argument = self.on_stack.take();
        match module.string(name) {
            "GetAwaiter" => {
                let mut signature = module.call_sig(call.token())?;
                let site = match signature.params.pop() {
                    Some(extended) => site(extended, AwaitBinding::Extension),
                    None => site(module.type_of(owner)?, AwaitBinding::Instance),
                };
                self.on_stack = Some(self.calls.len());
                self.calls.push((site, signature.result));
            }
            // C# calls a member of a `dynamic` through a delegate.
            "Invoke" => {
                if let [first, value] = &module.call_sig(call.token())?.params[..]
                    && *value == TypeSig::OBJECT
                    && is_of_compiler(module, first, "CallSite")
                {
                    self.late_call = Some(position);
                }
            }
            "AwaitOnCompleted"
            | "AwaitUnsafeOnCompleted"
            | "AwaitAwaiter"
            | "UnsafeAwaitAwaiter" => {
                if let Some(awaiter) = module.method_arguments(call.token())?.first() {
                    self.note_suspension(module, position, awaiter, argument);
                }
            }
            "Await" if module.is_type(owner, COMPILER_SERVICES, "AsyncHelpers") => {
                let awaited = module.call_sig(call.token())?.params.pop();
                self.sites.extend(awaited.map(|awaited| site(awaited, AwaitBinding::Runtime)));
            }
            _ => {}
        }
        Ok(())
    }

    fn note_suspension(
        &mut self,
        module: &Module,
        suspension: usize,
        awaiter: &TypeSig,
        call: Option<usize>,
    ) {
        // F# can name one type through several assemblies.
        let name = |of: &TypeSig| of.token().map(|it| module.type_name(it));
        if let Some((site, returned)) = call.map(|it| &self.calls[it])
            && name(returned) == name(awaiter)
        {
            self.sites.push(AwaitSite { suspension, ..site.clone() });
        } else if is_of_compiler(module, awaiter, "ICriticalNotifyCompletion")
            && let Some(position) = self.late_unproven.take()
        {
            let (awaited, binding) = (TypeSig::OBJECT, AwaitBinding::Late);
            self.sites.push(AwaitSite { position, awaited, binding, suspension });
        }
    }
}

fn is_of_compiler(module: &Module, of: &TypeSig, name: &str) -> bool {
    of.token().is_some_and(|token| module.is_type(token, COMPILER_SERVICES, name))
}
