//! Checks only what an edit has put around a method's [kept](super::kept) code.
//!
//! Two instructions stand in for that code, and the usual rules apply to what remains. So only the types that the
//! injected code uses are loaded. This check reports nothing: at any doubt the whole body is checked.

use weft_model::flags::method_impl;
use weft_model::il::{Instruction, Op, Operand, RawBody};
use weft_model::signature::MethodSig;
use weft_model::{Home, MethodId, Module};

use super::flow::Walker;
use super::kept::Kept;
use super::outline::{Outline, Slots};
use super::value::Value;
use super::variables::{BesidesResult, Locals};
use super::{Checker, Frame, awaited, symbols};
use crate::Options;
use crate::types::{List, Scope, Signature, Ty, World};

/// An edited body, and what it has kept.
struct Edited<'a> {
    body: RawBody<'a>,
    kept: Kept,
    locals: Locals<'a>,
    besides_result: Option<BesidesResult<'a>>,
    is_constructor: bool,
}

impl<'a> Checker<'a> {
    /// Whether the body has kept its code from `input`, and all that was added is sound. The caller knows that nothing
    /// has changed which that code depends on.
    pub fn only_adds_sound_code(
        &mut self,
        world: &mut World<'a>,
        input: &Module,
        method: MethodId,
    ) -> bool {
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
        let (old, body) = (input.raw_body(method).ok()??, module.raw_body(method).ok()??);
        let kept = self.matcher.find(&old, &body)?;
        let locals = Locals::of((input, old.locals), (module, body.locals))?;
        let row = module.get(method);
        let besides_result = locals
            .besides_result(module.blob(row.signature), kept.store())
            .filter(|_| row.impl_flags & method_impl::ASYNC == 0);
        let is_constructor = module.string_is(row.name, ".ctor");
        let described = besides_result.and_then(|besides| {
            self.surroundings.describe(module, (&body, &kept), (locals, besides), is_constructor)
        });
        if described.is_none() || !self.surroundings.is_known_to_be_sound() {
            world.scope = Scope::new(module.declaring_type(method), method);
            self.check_injected(
                world,
                Edited { body, kept, locals, besides_result, is_constructor },
            )?;
            // A gap is counted for each method that it concerns.
            if described.is_some() && !world.scope.has_mattered() && world.gaps.is_empty() {
                self.surroundings.remember_as_sound();
            }
        }

        let Some(symbols) = module.symbols() else { return Some(()) };
        symbols::mark_starts(&body, &mut self.starts)?;
        let is_start = |offset: u32| self.starts.get(offset as usize) == Some(&true);
        symbols::check(symbols, method, is_start, locals.count).ok()
    }

    /// It learns of the method's signature only through the scope.
    fn check_injected(&mut self, world: &mut World<'a>, edited: Edited<'a>) -> Option<()> {
        let Edited { body, mut kept, locals, besides_result, is_constructor } = edited;
        let slots = Slots { arguments: usize::MAX, locals: locals.count };
        let stand_in = self.outline.read_around(world.own, &body, slots, &mut kept).ok()?;
        // The rules for `localloc` and `await` are others there.
        if self.outline.regions.is_in_handler(stand_in) {
            return None;
        }

        let store = kept.store();
        let uses = Uses::of(&self.outline, store, locals.kept);
        // What is only handed on fits whatever its type is, so `int32` stands in for that.
        let any_result = besides_result
            .filter(|_| uses.arguments.is_none() && uses.kept_locals == 0)
            .filter(|it| it.is_void || only_hands_on_result(&self.outline, stand_in, store))
            .map(|it| if it.is_void { Ty::VOID } else { Ty::INT32 });
        let unused = uses.kept_locals..locals.kept;
        let types = world.added_locals(body.locals, unused.clone(), any_result.and(store)).ok()?;
        for (_, at) in types.into_iter().enumerate().filter(|(it, _)| !unused.contains(it)) {
            world.check_type(world.item(at)).ok()?;
        }
        let plain = Frame::without_parameters(types, body.max_stack, is_constructor);
        let frame = match any_result {
            Some(result) => Frame { result, ..plain },
            None => declared_frame(world, uses, plain)?,
        };
        // Only a local of the very type takes all that `ret` took.
        let stored = store.map_or(Some(&Ty::VOID), |it| world.items(types).get(usize::from(it)));
        if kept.exit.is_some_and(|exit| exit.op != Op::Ret) && stored != Some(&frame.result) {
            return None;
        }
        self.walk(world, frame, Options::default());
        self.problems.is_empty().then_some(())
    }
}

/// Whether the injected code names the local `store` only to return it at once, and returns nothing else.
fn only_hands_on_result(outline: &Outline<'_>, stand_in: usize, store: Option<u16>) -> bool {
    let at = |index: usize| outline.instructions.get(index).map(|it| it.instruction);
    let load =
        store.map(|number| Instruction { op: Op::Ldloc, operand: Operand::Variable(number) });
    let returns_it = |index: usize| {
        at(index + 1).is_some_and(|it| it.op == Op::Ret)
            && load.is_some_and(|load| at(index) == Some(load))
            && !outline.is_join[index + 1]
    };
    outline.instructions.iter().enumerate().all(|(index, it)| match it.instruction {
        Instruction { op: Op::Ret, .. } => {
            index == stand_in + 1 || index.checked_sub(1).is_some_and(returns_it)
        }
        Instruction { operand: Operand::Variable(number), .. } if Some(number) == store => {
            returns_it(index)
        }
        _ => true,
    })
}

/// Which variables the injected code names.
#[derive(Clone, Copy)]
struct Uses {
    /// How many of the method's own locals it needs, from the first on.
    kept_locals: usize,
    /// How many arguments it needs, if it depends on the parameters at all.
    arguments: Option<usize>,
}

impl Uses {
    fn of(outline: &Outline<'_>, store: Option<u16>, kept: usize) -> Self {
        let needed =
            |local: u16| if usize::from(local) < kept { usize::from(local) + 1 } else { 0 };
        let mut uses = Self { kept_locals: store.map_or(0, needed), arguments: None };
        for Instruction { op, operand } in outline.instructions.iter().map(|it| it.instruction) {
            match (op, operand) {
                (Op::Ldarg | Op::Ldarga | Op::Starg, Operand::Variable(number)) => {
                    uses.arguments = uses.arguments.max(Some(usize::from(number) + 1));
                }
                (_, Operand::Variable(number)) => {
                    uses.kept_locals = uses.kept_locals.max(needed(number))
                }
                (Op::Jmp | Op::Arglist, _) => uses.arguments = uses.arguments.max(Some(0)),
                _ => {}
            }
        }
        uses
    }
}

impl Frame {
    /// For a method that returns nothing.
    fn without_parameters(locals: List, max_stack: u16, is_constructor: bool) -> Self {
        let (result, params) = (Ty::VOID, List::default());
        Self {
            signature: Signature { convention: 0, generic_count: 0, result, params, modifiers: 0 },
            this: None,
            locals,
            result,
            max_stack: max_stack.into(),
            // For a struct this asks more than it must.
            constructs_class: is_constructor,
            is_async: false,
        }
    }
}

/// Adds what the method of the current scope declares: its result, and its parameters only if they are used.
fn declared_frame(world: &mut World<'_>, uses: Uses, plain: Frame) -> Option<Frame> {
    let (module, method) = (world.own, world.scope.method());
    if let Some(needed) = uses.arguments {
        let (signature, _) = world.signature(Home::Own, method.token()).ok()?;
        world.known_signature(signature).ok()?;
        let frame = Frame::new(world, signature, plain.locals, plain.max_stack as u16).ok()?;
        return (needed <= frame.slots().arguments).then_some(frame);
    }

    let row = module.get(method);
    let declared = world.result_type(&MethodSig::decode_result(module.blob(row.signature)).ok()?);
    world.known(declared).ok()?;
    let is_async = row.impl_flags & method_impl::ASYNC != 0;
    Some(Frame {
        signature: Signature { result: declared, ..plain.signature },
        result: if is_async { awaited(world, method, declared).ok()? } else { declared },
        is_async,
        ..plain
    })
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
