//! What async methods and iterators have in common: a type that keeps the call between its steps.
//!
//! Nothing here relies on the names of fields or on how a compiler numbers its states. The fields of the
//! arguments are found by following the values, and each layer of hooks keeps a [`Phase`] of its own.

use weft_model::il::{Body, Instruction, Label, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, MethodId, Module, Token, TypeDefId, rows};

use super::asynchronous::Completion;
use super::site::Frame;
use super::{Companion, Place, Point, Site};
use crate::build::Cursor;
use crate::source::{MachineKind, StateMachine, moved_body_name};
use crate::{Failure, codes};

/// How far one layer of hooks has come.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    New = 0,
    /// The entry hook has not returned.
    Entering,
    Ended,
    /// In this phase and those after it, the exit hook is still to run.
    Running,
    Suspended,
    Disposing,
}

/// The field that holds a [`Phase`].
#[derive(Clone, Copy)]
pub(super) struct PhaseField(Token);

impl PhaseField {
    pub fn set(self, body: &mut Body, phase: Phase) {
        body.load_argument(0).emit(Op::LdcI4, phase as i32).emit(Op::Stfld, self.0);
    }

    /// Compares the field with `phase` by a branch such as `beq`.
    pub fn branch(self, body: &mut Body, op: Op, phase: Phase, target: Label) {
        body.load_argument(0).emit(Op::Ldfld, self.0).emit(Op::LdcI4, phase as i32);
        body.emit(op, target);
    }
}

pub(super) struct Machine {
    pub kind: MachineKind,
    pub holder: Companion,
    pub move_next: MethodId,
    /// `None` for a plain iterator.
    pub completion: Option<Completion>,
    /// An iterator's `Dispose` or `DisposeAsync`, and the field that holds its item.
    pub iteration: Option<(MethodId, FieldId)>,
    kickoff: MethodId,
    /// The `GetEnumerator` methods, which may hand out a copy.
    cloners: Vec<MethodId>,
    arguments: Vec<Option<FieldId>>,
}

impl Machine {
    pub fn analyse(
        module: &Module,
        method: MethodId,
        machine: StateMachine,
    ) -> Result<Self, Failure> {
        let StateMachine { kind, type_id, move_next } = machine;
        let unknown = || {
            Failure::Refused(codes::UNKNOWN_MACHINE.error(format!(
                "The state machine of {} is of a kind that Weft does not know, so no code can be put around its \
                 calls. Leave the method out, or run Weft before other tools that rewrite IL.",
                module.method_name(method)
            )))
        };
        let holder = Companion::existing(module, method, type_id);
        if holder.generic_count() != module.generic_params(type_id).count() {
            return Err(unknown());
        }
        let kickoff = find_kickoff(module, method, type_id).ok_or_else(unknown)?;
        let (mut completion, mut iteration, mut cloners) = (None, None, Vec::new());
        if kind != MachineKind::Iterator {
            completion = Some(Completion::find(module, machine)?.ok_or_else(unknown)?);
        }
        if kind != MachineKind::Async {
            let name = if kind == MachineKind::Iterator { "Dispose" } else { "DisposeAsync" };
            let dispose = implementations(module, type_id, name).next();
            let mut getters = implementations(module, type_id, "get_Current");
            let current = getters.find_map(|getter| {
                instructions(module, getter).iter().find_map(|it| field_of(module, type_id, it))
            });
            iteration = Some(dispose.zip(current).ok_or_else(unknown)?);
            let creates = |it: &Instruction| it.op == Op::Newobj && is_of(module, type_id, it);
            cloners.extend(
                module
                    .methods(type_id)
                    .filter(|&it| it != move_next && instructions(module, it).iter().any(creates)),
            );
        }
        let arguments = argument_fields(module, type_id, kickoff, &cloners);
        Ok(Self { kind, holder, move_next, completion, iteration, kickoff, cloners, arguments })
    }

    /// See [`Call::value_type`](super::Call::value_type).
    pub fn value_type(&self, module: &Module, point: Point) -> Result<Option<TypeSig>, Failure> {
        let inside = match (point, self.iteration, &self.completion) {
            (Point::Yield, Some((_, current)), _) => Some(module.field_type(current.token())?),
            (Point::Success, None, Some(completion)) => completion.result.clone(),
            _ => None,
        };
        let outside = self.holder.type_from_outside(module);
        Ok(inside.map(|of| of.substitute(outside.arguments(), &[])))
    }

    pub fn item(&self, module: &mut Module) -> Result<Option<Place>, Failure> {
        let Some((_, current)) = self.iteration else { return Ok(None) };
        let token = self.holder.member_from_inside(module, current);
        Ok(Some(Place::field(token, &module.field_type(current.token())?)))
    }

    /// Moves the frame into the machine, and gives that a phase.
    pub fn begin(&self, module: &mut Module, frame: &mut Frame) -> PhaseField {
        frame.hoist(self.holder.clone(), self.arguments.clone());
        let phase = self.holder.add_field(module, "phase", &TypeSig::INT32);
        PhaseField(self.holder.member_from_inside(module, phase))
    }

    /// Fills the fields for arguments that the compiler left out, and resets the phase for each enumeration.
    pub fn end(
        &self,
        module: &mut Module,
        mut frame: Frame,
        phase: PhaseField,
    ) -> Result<(), Failure> {
        let added = frame.hoisted.take().map(|hoisted| hoisted.added).unwrap_or_default();
        let (mut stores, mut copies) = (Vec::new(), Vec::new());
        for (number, field) in added {
            let mut first = field;
            if !self.cloners.is_empty() {
                // Each enumeration starts from the caller's value, whatever a hook did to the last one's.
                let of = Place::argument(number, &frame.arguments[usize::from(number)]).of;
                first = self.holder.add_field(module, "given", &of);
                copies.push([first, field].map(|it| self.holder.member_from_inside(module, it)));
            }
            stores.push((number, self.holder.member_from_outside(module, first)));
        }
        if !stores.is_empty() {
            self.store_arguments(module, &mut frame, &stores)?;
        }

        for &cloner in &self.cloners {
            let own_type = module.self_type(self.holder.id);
            let (own_type, mut body) = (module.type_token(&own_type), module.body(cloner)?);
            insert_before(&mut body, |body, instruction| {
                if instruction.op == Op::Ret {
                    body.emit(Op::Castclass, own_type).emit(Op::Dup, ());
                    body.emit(Op::LdcI4, Phase::New as i32).emit(Op::Stfld, phase.0);
                    for &[from, to] in &copies {
                        body.emit(Op::Dup, ()).load_argument(0);
                        body.emit(Op::Ldfld, from).emit(Op::Stfld, to);
                    }
                }
            });
            module.set_body(cloner, &body)?;
        }
        Ok(())
    }

    fn store_arguments(
        &self,
        module: &mut Module,
        frame: &mut Frame,
        stores: &[(u16, Token)],
    ) -> Result<(), Failure> {
        let mut body = module.body(self.kickoff)?;
        let own_type = self.holder.type_from_outside(module);
        let local = module.local_types(&body.locals)?.iter().position(|of| *of == own_type);
        let load = if module.is_value_type(self.holder.id) { Op::Ldloca } else { Op::Ldloc };
        insert_before(&mut body, |body, instruction| {
            // A struct is copied when it first suspends, so it must be complete when it starts.
            let is_last_chance = match self.kind {
                MachineKind::Async => is_named(module, instruction, "Start"),
                _ => instruction.op == Op::Ret,
            };
            let site = &mut Site::new(module, body, frame);
            for &(number, field) in stores.iter().filter(|_| is_last_chance) {
                if let (MachineKind::Async, Some(slot)) = (self.kind, local) {
                    site.body.emit(load, Local(slot as u16));
                } else {
                    site.body.emit(Op::Dup, ());
                    site.emit_typed(Op::Castclass, &own_type);
                }
                site.numbered(number).inspect(|argument| site.load(argument));
                site.body.emit(Op::Stfld, field);
            }
        });
        Ok(module.set_body(self.kickoff, &body)?)
    }
}

/// Lets `code` append to the body in front of each instruction, and behind the labels that lead there.
fn insert_before(body: &mut Body, mut code: impl FnMut(&mut Body, &Instruction)) {
    let mut cursor = Cursor::new(body);
    while let Some(instruction) = cursor.advance() {
        code(cursor.before(), &instruction);
    }
}

/// The method that fills the machine: the one that the user declared, unless around advice has moved its body.
fn find_kickoff(module: &Module, method: MethodId, machine: TypeDefId) -> Option<MethodId> {
    let fills = |&candidate: &MethodId| {
        instructions(module, candidate).iter().any(|it| is_of(module, machine, it))
    };
    Some(method).filter(fills).or_else(|| {
        let name = moved_body_name(module, method);
        let signature = module.method_sig(method.token()).ok()?;
        module
            .overloads(module.declaring_type(method), &name, module, &signature)
            .into_iter()
            .find(fills)
    })
}

/// By argument number, the field in which the machine's steps find it.
fn argument_fields(
    module: &Module,
    machine: TypeDefId,
    kickoff: MethodId,
    cloners: &[MethodId],
) -> Vec<Option<FieldId>> {
    let mut fields = Vec::new();
    for (source, field) in stores(module, machine, kickoff) {
        if let (Op::Ldarg, Operand::Variable(number)) = (source.op, source.operand) {
            fields.resize(fields.len().max(usize::from(number) + 1), None);
            fields[usize::from(number)].get_or_insert(field);
        }
    }
    let copies: Vec<_> = cloners.iter().flat_map(|&it| stores(module, machine, it)).collect();
    for field in fields.iter_mut().flatten() {
        let is_from_field = |source| field_of(module, machine, source) == Some(*field);
        if let Some((_, copy)) = copies.iter().find(|(source, _)| is_from_field(source)) {
            *field = *copy;
        }
    }
    fields
}

/// Each store to a field of the machine, with the instruction that the value comes from.
fn stores(module: &Module, machine: TypeDefId, method: MethodId) -> Vec<(Instruction, FieldId)> {
    let mut code = instructions(module, method);
    // These pass a value on as it is; the call is how Visual Basic copies an `Object`.
    code.retain(|it| {
        !matches!(it.op, Op::Nop | Op::Ldobj) && !is_named(module, it, "GetObjectValue")
    });
    let stores = code.array_windows().filter(|[_, store]| store.op == Op::Stfld);
    stores
        .filter_map(|[source, store]| Some((*source, field_of(module, machine, store)?)))
        .collect()
}

/// A body that cannot be read is reported by whoever edits it.
fn instructions(module: &Module, method: MethodId) -> Vec<Instruction> {
    let Ok(Some(body)) = module.raw_body(method) else { return Vec::new() };
    body.instructions().flatten().map(|decoded| decoded.instruction).collect()
}

fn implementations(
    module: &Module,
    machine: TypeDefId,
    name: &str,
) -> impl Iterator<Item = MethodId> {
    let overrides = module.rows_about::<rows::MethodImpl>(machine).filter(move |(_, row)| {
        module.member_parts(row.declaration).is_some_and(|(_, it)| module.string_is(it, name))
    });
    overrides.filter_map(|(_, row)| row.body.id()).chain(module.find_method(machine, name))
}

pub(super) fn is_named(module: &Module, instruction: &Instruction, name: &str) -> bool {
    module.member_parts(instruction.token()).is_some_and(|(_, it)| module.string_is(it, name))
}

fn is_of(module: &Module, machine: TypeDefId, instruction: &Instruction) -> bool {
    let member = module.member_parts(instruction.token());
    member.is_some_and(|(parent, _)| module.generic_definition(parent) == machine.token())
}

fn field_of(module: &Module, machine: TypeDefId, instruction: &Instruction) -> Option<FieldId> {
    let (_, name) = module.member_parts(instruction.token())?;
    is_of(module, machine, instruction).then(|| module.find_field(machine, module.string(name)))?
}
