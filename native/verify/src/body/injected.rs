//! Checks only what an edit has put around a method's [kept](super::kept) code.
//!
//! Two instructions stand in for that code, and the usual rules apply to what remains. So only the types that the
//! injected code uses are loaded. This check reports nothing: at any doubt the whole body is checked.

use weft_image::Cursor;
use weft_model::flags::method_impl;
use weft_model::il::{Instruction, Label, Op, Operand, OperandKind, RawBody};
use weft_model::signature::{MethodSig, convention};
use weft_model::{Home, MethodId, Module, Token};

use super::flow::Walker;
use super::kept::Kept;
use super::outline::{Outline, Slots, check_token};
use super::value::Value;
use super::{Checker, Frame, awaited, symbols};
use crate::Options;
use crate::types::{List, Scope, Signature, Ty, World};

impl<'a> Checker<'a> {
    /// Whether the body has kept its code from `input`, and all that was added is sound. The caller knows that nothing
    /// has changed which that code depends on.
    pub fn only_adds_sound_code(
        &mut self,
        world: &mut World<'a>,
        input: &Module,
        method: MethodId,
    ) -> bool {
        world.scope = Scope { owner: world.own.declaring_type(method), method };
        self.outline.clear();
        let is_sound = self.check_around(world, input, method).is_some();
        self.instructions += self.outline.instructions.len();
        self.problems.clear();
        is_sound
    }

    fn check_around(
        &mut self,
        world: &mut World<'a>,
        input: &Module,
        method: MethodId,
    ) -> Option<()> {
        let module = world.own;
        let (old, new) = (input.raw_body(method).ok()??, module.raw_body(method).ok()??);
        let mut kept = self.matcher.find(&old, &new)?;
        let old_locals = kept_locals((input, old.locals), (module, new.locals))?;
        let locals = world.added_locals(new.locals, old_locals).ok()?;
        let slots = Slots { arguments: usize::MAX, locals: locals.len() };
        let stand_in = self.outline.read_around(module, &new, slots, &mut kept).ok()?;
        // The rules for `localloc` and `await` are others there.
        if self.outline.regions.is_in_handler(stand_in) {
            return None;
        }

        let store = kept.exit.and_then(|exit| exit.store);
        let uses = Uses::of(&self.outline, store);
        let locals = match uses.lowest_local < old_locals {
            true => world.locals(new.locals).ok()?,
            false => locals,
        };
        for at in locals.into_iter().skip(uses.lowest_local.min(old_locals)) {
            world.check_type(world.item(at)).ok()?;
        }
        let frame = injected_frame(world, uses, locals, new.max_stack)?;
        // Only a local of the very type takes all that `ret` took.
        let stored = store.map_or(Some(&Ty::VOID), |it| world.items(locals).get(usize::from(it)));
        if kept.exit.is_some_and(|exit| exit.op != Op::Ret) && stored != Some(&frame.result) {
            return None;
        }
        self.walk(world, frame, Options::default());
        if !self.problems.is_empty() {
            return None;
        }
        self.check_symbols_around(module, method, &new, &kept, slots.locals)
    }

    fn check_symbols_around(
        &mut self,
        module: &Module,
        method: MethodId,
        body: &RawBody<'_>,
        kept: &Kept,
        locals: usize,
    ) -> Option<()> {
        let Some(symbols) = module.symbols() else { return Some(()) };
        kept.mark_starts(body, &mut self.kept_starts)?;
        let is_start = |offset: u32| {
            self.kept_starts.get(offset as usize) == Some(&true)
                || self.outline.index_of(Label(offset)).is_some()
        };
        symbols::check(symbols, method, is_start, locals).ok()
    }
}

/// Which variables the injected code names.
#[derive(Clone, Copy)]
struct Uses {
    lowest_local: usize,
    /// How many arguments it needs, if it depends on the parameters at all.
    arguments: Option<usize>,
}

impl Uses {
    fn of(outline: &Outline<'_>, store: Option<u16>) -> Self {
        let mut uses =
            Self { lowest_local: store.map_or(usize::MAX, usize::from), arguments: None };
        for Instruction { op, operand } in outline.instructions.iter().map(|it| it.instruction) {
            match (op, operand) {
                (Op::Ldarg | Op::Ldarga | Op::Starg, Operand::Variable(number)) => {
                    uses.arguments = uses.arguments.max(Some(usize::from(number) + 1));
                }
                (_, Operand::Variable(number)) => {
                    uses.lowest_local = uses.lowest_local.min(number.into())
                }
                (Op::Jmp | Op::Arglist, _) => uses.arguments = uses.arguments.max(Some(0)),
                _ => {}
            }
        }
        uses
    }
}

/// For the method of the current scope. It has the parameters only if they are used.
fn injected_frame(
    world: &mut World<'_>,
    uses: Uses,
    locals: List,
    max_stack: u16,
) -> Option<Frame> {
    let (module, method) = (world.own, world.scope.method);
    if let Some(needed) = uses.arguments {
        let (signature, _) = world.signature(Home::Own, method.token()).ok()?;
        world.known_signature(signature).ok()?;
        let frame = Frame::new(world, signature, locals, max_stack).ok()?;
        return (needed <= frame.slots().arguments).then_some(frame);
    }

    let row = module.get(method);
    let declared = world.result_type(&MethodSig::decode_result(module.blob(row.signature)).ok()?);
    world.known(declared).ok()?;
    let is_async = row.impl_flags & method_impl::ASYNC != 0;
    let params = List::default();
    Some(Frame {
        signature: Signature {
            convention: 0,
            generic_count: 0,
            result: declared,
            params,
            modifiers: 0,
        },
        this: None,
        locals,
        result: if is_async { awaited(world, method, declared).ok()? } else { declared },
        max_stack: max_stack.into(),
        // For a struct this asks more than it must.
        constructs_class: module.string_is(row.name, ".ctor"),
        is_async,
    })
}

/// How many locals the method had, if those are the first that it has now.
fn kept_locals(old: (&Module, Token), new: (&Module, Token)) -> Option<usize> {
    fn parts((module, token): (&Module, Token)) -> Option<(u32, &[u8])> {
        if token.is_null() {
            return Some((0, &[]));
        }
        check_token(module, OperandKind::Signature, token).ok()?;
        let mut cursor =
            Cursor::new(module.signature_blob(token).strip_prefix(&[convention::LOCALS])?);
        Some((cursor.compressed().ok()?, cursor.rest()))
    }
    let ((old_count, old_types), (new_count, new_types)) = (parts(old)?, parts(new)?);
    (old_count <= new_count && new_types.starts_with(old_types)).then_some(old_count as usize)
}

impl Walker<'_, '_> {
    /// Leaves what the instruction after the stand-in takes.
    pub fn pass_kept_code(&mut self) {
        self.expect_empty("the method's own code must start with an empty stack");
        // A constructor has called another by the time that it returns.
        self.state.is_uninitialized = false;
        match self.outline.instructions[self.index + 1].instruction.op {
            Op::Ret if self.frame.result != Ty::VOID => self.push_type(self.frame.result),
            Op::Throw => self.push(Value::object(Ty::NULL)),
            _ => {}
        }
    }
}
