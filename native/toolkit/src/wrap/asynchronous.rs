//! Hooks in the `MoveNext` of an async method or an async iterator.
//!
//! The compiler guards the user's code with one `catch`, and reports the outcome outside that block by calling
//! `SetResult` or `SetException` on a field. The entry hook goes inside the guard, so its exception faults the task.
//! Each report becomes a jump to a tail that runs the other hooks and then reports. Nothing can follow a report in
//! the original, since the machine may already be in use elsewhere by then.

use weft_model::il::{Body, HandlerKind, Instruction, Item, Label, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, MethodId, Module};

use super::call::Layer;
use super::enclose::{Enclosure, Rebuild, Stage};
use super::machine::{Machine, Phase, PhaseField, is_named};
use super::site::Frame;
use super::{Place, Point, Site};
use crate::Failure;
use crate::coverage::{exempt_branches, pad};
use crate::source::StateMachine;

/// How many instructions report an exception.
const REPORT_LENGTH: usize = 5;

/// How a `MoveNext` reports its outcome.
#[derive(Clone)]
pub(super) struct Completion {
    /// What `SetResult` takes, in the machine's terms. For an iterator, that says whether there is an item.
    pub result: Option<TypeSig>,
    body: Body,
    /// The guard's place among the handlers, and that of its first label among the items.
    guard: (usize, usize),
    /// The builder, or an iterator's promise.
    receiver: FieldId,
    /// The places of all reports among the items.
    reports: Vec<usize>,
    /// `None` if the method can only fail.
    set_result: Option<Instruction>,
    set_exception: Instruction,
}

impl Completion {
    pub fn find(module: &Module, machine: StateMachine) -> Result<Option<Self>, Failure> {
        let body = module.body(machine.move_next)?;
        let positions = body.label_positions();
        let position = |label: Label| positions[label.0 as usize].unwrap_or(0) as usize;
        let catches = body.handlers.iter().enumerate().rev();
        let guard = catches
            .filter(|(_, handler)| matches!(handler.kind, HandlerKind::Catch(_)))
            .min_by_key(|(_, handler)| position(handler.protected.start));
        let Some((index, guard)) = guard else { return Ok(None) };

        let (mut reports, mut set_result, mut failure) = (Vec::new(), None, None);
        for (at, item) in body.items.iter().enumerate().skip(position(guard.protected.end)) {
            let Item::Instruction(call) = item else { continue };
            let succeeds = is_named(module, call, "SetResult");
            if !succeeds && !is_named(module, call, "SetException") {
                continue;
            }
            let parent = module.member_parts(call.token());
            let parent = parent.map(|(parent, _)| module.generic_definition(parent));
            // The load nearest to the call, since a hoisted local may have the builder's type too.
            let mut loads = body.items[..at].iter().rev().filter_map(|item| match item {
                Item::Instruction(load) if matches!(load.op, Op::Ldfld | Op::Ldflda) => {
                    let (_, name) = module.member_parts(load.token())?;
                    module.find_field(machine.type_id, module.string(name))
                }
                _ => None,
            });
            let Some(receiver) = loads.next().filter(|field| {
                module.field_type(field.token()).is_ok_and(|of| of.token() == parent)
            }) else {
                continue;
            };
            reports.push(at);
            match succeeds {
                true => set_result = Some(*call),
                false => failure = Some((*call, receiver)),
            }
        }
        let Some((set_exception, receiver)) = failure else { return Ok(None) };
        let signature = set_result.map(|call| module.call_sig(call.token())).transpose()?;
        let result = match signature {
            Some(signature) => signature.params.into_iter().next(),
            None => module.field_type(receiver.token())?.arguments().first().cloned(),
        };
        let guard = (index, position(guard.protected.start));
        Ok(Some(Self { result, body, guard, receiver, reports, set_result, set_exception }))
    }
}

pub(super) fn wrap(
    module: &mut Module,
    mut machine: Machine,
    mut frame: Frame,
    layer: &mut Layer<'_>,
) -> Result<(), Failure> {
    let Some(mut completion) = machine.completion.take() else { return Ok(()) };
    let phase = machine.begin(module, &mut frame);
    let mut body = std::mem::take(&mut completion.body);
    let exception_type = TypeSig::Class(layer.exception_type(module)?);
    let mut step = Step {
        result: completion.result.as_ref().map(|of| body.add_local(of.clone())),
        thrown: body.add_local(exception_type),
        succeeded: body.new_label(),
        failed: body.new_label(),
        machine: &machine,
        completion: &completion,
        phase,
        layer,
    };

    // The handlers of hooks inside the guard must stand before it.
    let mut handlers = std::mem::take(&mut body.handlers);
    let rebuild = Rebuild::begin(&mut body);
    let site = &mut Site::new(module, &mut body, &mut frame);
    let guard = &mut handlers[completion.guard.0].protected.start;
    *guard = step.copy(site, &rebuild.original, *guard)?;
    site.body.handlers.append(&mut handlers);
    step.add(site, Step::append_tail)?;
    rebuild.end(&mut body);
    module.set_body(machine.move_next, &body)?;

    if let Some((dispose, _)) = machine.iteration {
        note_disposal(module, dispose, phase, layer)?;
    }
    machine.end(module, frame, phase)
}

struct Step<'a, 'l> {
    machine: &'a Machine,
    completion: &'a Completion,
    layer: &'a mut Layer<'l>,
    phase: PhaseField,
    result: Option<Local>,
    thrown: Local,
    succeeded: Label,
    failed: Label,
}

impl Step<'_, '_> {
    /// Appends code whose branches are not the user's.
    fn add(
        &mut self,
        site: &mut Site<'_>,
        code: impl FnOnce(&mut Self, &mut Site<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let first = site.body.items.len();
        code(self, site)?;
        Ok(exempt_branches(site.module, self.layer.references, site.body, first)?)
    }

    /// Appends the original with the hooks that go inside it, and returns where the guard starts now.
    fn copy(
        &mut self,
        site: &mut Site<'_>,
        original: &[Item],
        old_guard: Label,
    ) -> Result<Label, Failure> {
        let (guard, guard_at) = (site.body.new_label(), self.completion.guard.1);
        for (at, mut item) in original.iter().copied().enumerate() {
            if at == guard_at {
                site.body.place(guard).hide_source();
                self.add(site, Self::begin)?;
            }
            if let Item::Instruction(instruction) = &mut item {
                if self.completion.reports.contains(&at) {
                    let (value, target) = match is_named(site.module, instruction, "SetResult") {
                        true => (self.result, self.succeeded),
                        false => (Some(self.thrown), self.failed),
                    };
                    value.inspect(|&local| _ = site.body.emit(Op::Stloc, local));
                    site.body.emit(Op::Pop, ()).emit(Op::Leave, target);
                    continue;
                }
                if at < guard_at && instruction.operand == Operand::Label(old_guard) {
                    instruction.operand = guard.into();
                }
                if self.layer.has(Point::Suspend) && self.is_await(site.module, instruction)? {
                    self.add(site, |step, site| step.suspend_before(site, instruction))?;
                }
            }
            site.body.items.push(item);
        }
        Ok(guard)
    }

    fn begin(&mut self, site: &mut Site<'_>) -> Result<(), Failure> {
        let (later, done) = (site.body.new_label(), site.body.new_label());
        self.phase.branch(site.body, Op::BneUn, Phase::New, later);
        self.phase.set(site.body, Phase::Entering);
        self.layer.emit(site, Point::Entry, None)?;
        self.phase.set(site.body, Phase::Running);
        if self.layer.has(Point::Resume) {
            site.body.emit(Op::Br, done).place(later);
            self.phase.branch(site.body, Op::Blt, Phase::Running, done);
            self.layer.emit(site, Point::Resume, None)?;
        } else {
            site.body.place(later);
        }
        // No branch may lead straight into a protected block of the user's that starts here.
        site.body.place(done).emit(Op::Nop, ());
        Ok(())
    }

    fn is_await(&self, module: &Module, call: &Instruction) -> Result<bool, Failure> {
        let names = ["AwaitUnsafeOnCompleted", "AwaitOnCompleted"];
        Ok(names.iter().any(|name| is_named(module, call, name))
            && module.method_arguments(call.token())?.last().and_then(TypeSig::token)
                == Some(self.machine.holder.id.token()))
    }

    /// Once the builder has the continuation, another thread may run it. So the hook comes first.
    fn suspend_before(&mut self, site: &mut Site<'_>, call: &Instruction) -> Result<(), Failure> {
        let mut types = site.module.call_sig(call.token())?.params;
        let parent = site.module.member_parts(call.token()).map(|(parent, _)| parent);
        let parent = parent.map(|parent| site.module.generic_definition(parent));
        let fields = site.module.fields(self.machine.holder.id);
        let mut field_types = fields.filter_map(|it| site.module.field_type(it.token()).ok());
        let builder = field_types.find(|of| of.token() == parent);
        drop(field_types);
        types.splice(..0, builder.map(|of| if is_struct(&of) { of.by_ref() } else { of }));

        let locals: Vec<_> = types.into_iter().map(|of| site.body.add_local(of)).collect();
        locals.iter().rev().for_each(|&local| _ = site.body.emit(Op::Stloc, local));
        let done = site.body.new_label();
        self.phase.branch(site.body, Op::Blt, Phase::Running, done);
        self.layer.emit(site, Point::Suspend, None)?;
        site.body.place(done);
        locals.iter().for_each(|&local| _ = site.body.emit(Op::Ldloc, local));
        Ok(())
    }

    fn append_tail(&mut self, site: &mut Site<'_>) -> Result<(), Failure> {
        let (report_success, report_failure) = (site.body.new_label(), site.body.new_label());
        site.body.hide_source();
        if let Some(set_result) = self.completion.set_result {
            site.body.place(self.succeeded);
            self.phase.branch(site.body, Op::Blt, Phase::Running, report_success);
            self.succeed(site, report_success, report_failure)?;
            site.body.place(report_success);
            self.report(site, set_result, self.result)?;
        }

        site.body.place(self.failed);
        self.phase.branch(site.body, Op::Blt, Phase::Running, report_failure);
        self.phase.set(site.body, Phase::Ended);
        if self.layer.has(Point::Exception) || self.layer.has(Point::Exit) {
            let (try_start, thrown) = (site.body.here(), self.thrown);
            self.layer
                .then_exit(site, report_failure, |it, site| it.emit_exception(site, thrown))?;
            self.layer.catch(site, try_start, thrown, report_failure)?;
        }
        pad(site.body.place(report_failure), REPORT_LENGTH);
        self.report(site, self.completion.set_exception, Some(self.thrown))
    }

    fn succeed(&mut self, site: &mut Site<'_>, done: Label, failed: Label) -> Result<(), Failure> {
        let (phase, thrown) = (self.phase, self.thrown);
        let result = self.result.zip(self.completion.result.as_ref());
        let mut result = result.map(|(local, of)| Place::local(local, of));
        if let Some(item) = self.machine.item(site.module)?
            && let Some(has_item) = result.take()
        {
            let (at_end, yield_failed) = (site.body.new_label(), site.body.new_label());
            site.load(&has_item);
            let try_start = site.body.emit(Op::Brfalse, at_end).here();
            self.layer.emit(site, Point::Yield, Some(item))?;
            self.layer.emit(site, Point::Suspend, None)?;
            site.body.emit(Op::Leave, done);
            self.layer.catch(site, try_start, thrown, yield_failed)?;

            phase.set(site.body.place(yield_failed), Phase::Ended);
            let try_start = site.body.here();
            self.layer.then_exit(site, failed, |_, _| Ok(()))?;
            self.layer.catch(site, try_start, thrown, failed)?;
            site.body.place(at_end).emit(Op::Nop, ());
        }

        let try_start = site.body.here();
        self.layer.then_exit(site, done, |layer, site| {
            let (complete, end) = (site.body.new_label(), site.body.new_label());
            phase.branch(site.body, Op::Beq, Phase::Running, complete);
            phase.set(site.body, Phase::Ended);
            phase.set(site.body.emit(Op::Br, end).place(complete), Phase::Ended);
            layer.emit(site, Point::Success, result)?;
            site.body.place(end);
            Ok(())
        })?;
        self.layer.catch(site, try_start, thrown, failed)
    }

    fn report(
        &self,
        site: &mut Site<'_>,
        call: Instruction,
        value: Option<Local>,
    ) -> Result<(), Failure> {
        let receiver = self.completion.receiver;
        let is_struct = is_struct(&site.module.field_type(receiver.token())?);
        let field = self.machine.holder.member_from_inside(site.module, receiver);
        site.body.load_argument(0).emit(if is_struct { Op::Ldflda } else { Op::Ldfld }, field);
        value.inspect(|&local| _ = site.body.emit(Op::Ldloc, local));
        site.body.emit(call.op, call.operand).emit(Op::Ret, ());
        Ok(())
    }
}

/// `DisposeAsync` runs `MoveNext` to its end, which must count neither as a start nor as a success.
fn note_disposal(
    module: &mut Module,
    dispose: MethodId,
    phase: PhaseField,
    layer: &Layer<'_>,
) -> Result<(), Failure> {
    let mut body = module.body(dispose)?;
    let references = layer.references;
    let enclosure = Enclosure {
        references,
        method: dispose,
        start: 0,
        success: false,
        exception: None,
        exit: false,
    };
    enclosure.apply(module, &mut body, |_: &mut Module, body, _: Stage| {
        let (started, done) = (body.new_label(), body.new_label());
        phase.branch(body, Op::Bge, Phase::Running, started);
        phase.set(body, Phase::Ended);
        phase.set(body.emit(Op::Br, done).place(started), Phase::Disposing);
        body.place(done);
        Ok::<_, Failure>(())
    })?;
    Ok(module.set_body(dispose, &body)?)
}

fn is_struct(of: &TypeSig) -> bool {
    matches!(of, TypeSig::ValueType(_) | TypeSig::Instance { is_value_type: true, .. })
}
