//! What Weft has put around a method's code, with a call in place of that code.
//!
//! The template is the body of a spare method, the slot, which nothing calls. After an edit, the agent gives the
//! template to the edited method and the compiler's new code to the slot. So a repair needs no new row.

use std::collections::BTreeSet;
use std::ops::Range;

use weft_model::flags::access;
use weft_model::il::{Body, DebugInfo, HandlerKind, Instruction, Item, Op, Operand};
use weft_model::signature::{MethodSig, Primitive, TypeSig, convention};
use weft_model::{INJECTED_PREFIX, MethodId, Module, Result, Token};
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::source::moved_body_name;
use weft_toolkit::wrap::{Frame, copy_generic_params, is_runtime_async};

use super::alignment::{Code, Enclosed, Guarded, Report, Step};

pub(super) struct Template {
    /// The method that has the compiler's code: the edited one, unless around advice has moved that.
    carrier: MethodId,
    code: Code,
    form: Form,
    /// The arguments that are read after the call, which the slot must be able to change.
    shared: BTreeSet<u16>,
}

enum Form {
    Plain(Enclosed),
    Async(Guarded),
}

/// The rows that a repair uses.
pub(super) struct Slot {
    pub carrier: MethodId,
    pub id: MethodId,
    /// What an async method calls in place of `SetResult` and `SetException`, and before an await. Each may be null.
    pub reports: [Token; 3],
    /// The numbers and types of the arguments that the slot takes a second time, by reference.
    pub shared: Vec<(u16, Token)>,
}

impl Template {
    /// `inner` has the method's body as it was before anything was put around it.
    pub fn find(
        (inner, module): (&Module, &Module),
        method: MethodId,
        is_step: bool,
    ) -> Result<Option<Self>> {
        let (owner, signature) =
            (module.declaring_type(method), module.method_sig(method.token())?);
        if signature.convention & convention::KIND != convention::DEFAULT
            || is_runtime_async(inner, method)
        {
            return Ok(None);
        }
        let moved = module.overloads(owner, &moved_body_name(module, method), module, &signature);
        let carrier = moved.into_iter().next().unwrap_or(method);
        let (inner, code) = (Code::new(inner.body(method)?), Code::new(module.body(carrier)?));
        let guarded = || code.guarded(&inner, module).filter(|_| is_step).map(Form::Async);
        let Some(form) = code.enclosed(&inner).map(Form::Plain).or_else(guarded) else {
            return Ok(None);
        };

        let frame = Frame::new(module, method)?;
        let (Form::Plain(Enclosed { steps, .. }) | Form::Async(Guarded { steps, .. })) = &form;
        let mut shared: BTreeSet<_> =
            code.steps[steps.end..].iter().filter_map(|it| argument(it.instruction)).collect();
        let of = |number: u16| frame.arguments[usize::from(number)].unmodified();
        shared.retain(|&it| !(frame.has_this && it == 0 || matches!(of(it), TypeSig::ByRef(_))));
        // A variant type parameter cannot be passed by reference.
        let can_share = |&number: &u16| {
            *of(number) != TypeSig::Primitive(Primitive::TypedReference)
                && !(module.is_interface(owner) && module.generic_params(owner).next().is_some())
        };
        Ok(shared.iter().all(can_share).then_some(Self { carrier, code, form, shared }))
    }

    pub fn add(self, module: &mut Module, method: MethodId) -> Result<Slot> {
        let (owner, frame) = (module.declaring_type(method), Frame::new(module, method)?);
        let of = |number: u16| frame.arguments[usize::from(number)].unmodified();
        let mut signature = module.method_sig(method.token())?;
        signature.params.extend(self.shared.iter().map(|&it| of(it).clone().by_ref()));
        let name = module.string(module.get(method).name);
        // The number keeps apart overloads that differ only in what they take by reference.
        let name = format!("{INJECTED_PREFIX}Edited{}:{name}", method.token().row());
        let id = TypeBuilder::new(module, owner).declare(&name, access::PRIVATE, &signature);
        let own: Vec<_> = (0..signature.generic_count).map(TypeSig::MethodParam).collect();
        copy_generic_params(module, method.token(), id.token(), &own)?;
        let mut slot = module.member_on(id, &module.own_type_arguments(owner));
        if !own.is_empty() {
            slot = module.method_spec(slot, &own).token();
        }
        let call = |body: &mut Body| {
            (0..frame.arguments.len() as u16).for_each(|number| _ = body.load_argument(number));
            self.shared.iter().for_each(|&it| _ = body.emit(Op::Ldarga, Operand::Variable(it)));
            body.emit(Op::Call, slot);
        };

        let (code, mut reports) = (&self.code, [Token::NULL; 3]);
        let body = match &self.form {
            Form::Plain(Enclosed { steps, exit }) => {
                let mut body = empty_copy(code, |at| !steps.contains(&at));
                append(code, 0..steps.start, &mut body);
                call(&mut body);
                let exit = code.steps[exit.clone()].iter();
                body.items.extend(exit.map(|it| Item::Instruction(it.instruction)));
                append_labels(code, steps.clone(), &mut body);
                append(code, steps.end..code.steps.len(), &mut body);
                body
            }
            Form::Async(Guarded { steps, suspension, end, reports: found }) => {
                for (at, name) in ["Succeed", "Fail"].into_iter().enumerate() {
                    reports[at] = add_report(module, method, code, (name, found[at]))?;
                }
                if !suspension.is_empty() {
                    reports[2] = add_suspension(module, method, code, suspension.clone())?;
                }
                // The entry hooks keep the compiler's `try`. The new code has one of its own.
                let mut body = empty_copy(code, |at| !steps.contains(&at));
                let entered = body.new_label();
                append(code, 0..steps.start, &mut body);
                body.emit(Op::Leave, entered);
                append_labels(code, steps.clone(), &mut body);
                append(code, steps.end..*end, &mut body);
                call(body.place(entered));
                append(code, *end..code.steps.len(), &mut body);
                body
            }
        };
        module.set_body(id, &body)?;
        let shared = self.shared.iter().map(|&it| (it, module.type_token(of(it)))).collect();
        Ok(Slot { carrier: self.carrier, id, reports, shared })
    }
}

/// A static method with the code that follows a report. It takes what the report does, and then the state machine.
fn add_report(
    module: &mut Module,
    step: MethodId,
    code: &Code,
    (name, Report { receiver, value, target }): (&str, Report),
) -> Result<Token> {
    let receiver = module.field_type(receiver)?;
    let mut params = vec![if receiver.is_value_type() { receiver.by_ref() } else { receiver }];
    let locals = module.local_types(&code.body.locals)?;
    params.extend(value.and_then(|local| locals.get(usize::from(local.0)).cloned()));
    let machine = Operand::Variable(params.len() as u16);
    params.extend(Frame::new(module, step)?.arguments);

    let reached = reached_from(code, code.step_at(target));
    let mut body = empty_copy(code, |at| reached[at]);
    if let Some(local) = value {
        body.load_argument(1).emit(Op::Stloc, local);
    }
    body.emit(Op::Br, target);
    let mut next = 0;
    for &item in &code.body.items {
        match item {
            Item::Label(_) => body.items.push(item),
            Item::Source(_) => {}
            Item::Instruction(Instruction { op, operand }) => {
                if reached[next] {
                    body.emit(op, if op == Op::Ldarg { machine } else { operand });
                }
                next += 1;
            }
        }
    }
    add_to_machine(module, step, (name, params), &body)
}

/// A static method of the state machine, with the code that runs before it suspends.
fn add_suspension(
    module: &mut Module,
    step: MethodId,
    code: &Code,
    steps: Range<usize>,
) -> Result<Token> {
    let mut body = empty_copy(code, |at| steps.contains(&at));
    // That code begins by putting the await's arguments into locals, and ends by loading them again.
    let is_store = |it: &&Step| it.instruction.op == Op::Stloc;
    let stores: Vec<_> = code.steps[steps.clone()].iter().take_while(is_store).collect();
    stores.iter().rev().for_each(|it| _ = body.emit(Op::Ldloc, it.instruction.operand));
    append(code, steps, &mut body);
    stores.iter().for_each(|_| _ = body.emit(Op::Pop, ()));
    let params = Frame::new(module, step)?.arguments;
    add_to_machine(module, step, ("Suspend", params), body.emit(Op::Ret, ()))
}

fn add_to_machine(
    module: &mut Module,
    step: MethodId,
    (name, params): (&str, Vec<TypeSig>),
    body: &Body,
) -> Result<Token> {
    let owner = module.declaring_type(step);
    let signature = MethodSig::new_static(TypeSig::VOID, params);
    let name = format!("{INJECTED_PREFIX}{name}");
    let id = TypeBuilder::new(module, owner).method(&name, access::PRIVATE, &signature, body)?;
    Ok(module.member_on(id, &module.own_type_arguments(owner)))
}

/// By instruction, whether control gets there from `start`. That leaves out the handlers of blocks which began earlier.
fn reached_from(code: &Code, start: usize) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; code.steps.len()], vec![start]);
    while let Some(at) = pending.pop() {
        if reached.get(at) != Some(&false) {
            continue;
        }
        reached[at] = true;
        let instruction = &code.steps[at].instruction;
        pending.extend(code.body.targets(instruction).iter().map(|&it| code.step_at(it)));
        pending.extend(instruction.op.flow().falls_through().then_some(at + 1));
        for handler in code.body.handlers.iter().filter(|it| code.step_at(it.protected.start) == at)
        {
            pending.push(code.step_at(handler.handler.start));
            if let HandlerKind::Filter(filter) = handler.kind {
                pending.push(code.step_at(filter));
            }
        }
    }
    reached
}

/// The body without code or symbols, and with the handlers whose first instruction is kept.
fn empty_copy(code: &Code, is_kept: impl Fn(usize) -> bool) -> Body {
    let mut body = code.body.clone();
    body.items.clear();
    body.debug = DebugInfo::default();
    body.handlers.retain(|it| is_kept(code.step_at(it.handler.start)));
    body
}

/// The items from the first of the steps up to the step after them. So the labels before a step go with the one before.
fn items(code: &Code, steps: Range<usize>) -> &[Item] {
    let item = |at: usize| code.steps.get(at).map_or(code.body.items.len(), |it| it.item);
    &code.body.items[item(steps.start)..item(steps.end)]
}

fn append(code: &Code, steps: Range<usize>, body: &mut Body) {
    let is_first = body.items.is_empty();
    let leading =
        &code.body.items[..code.steps.first().filter(|_| is_first).map_or(0, |it| it.item)];
    let all = leading.iter().chain(items(code, steps));
    body.items.extend(all.filter(|it| !matches!(it, Item::Source(_))));
}

fn append_labels(code: &Code, steps: Range<usize>, body: &mut Body) {
    body.items.extend(items(code, steps).iter().filter(|it| matches!(it, Item::Label(_))));
}

fn argument(instruction: Instruction) -> Option<u16> {
    match (instruction.op, instruction.operand) {
        (Op::Ldarg | Op::Ldarga | Op::Starg, Operand::Variable(number)) => Some(number),
        _ => None,
    }
}
