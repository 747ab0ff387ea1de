//! Checks only what an edit has put around a method's [kept](super::kept) code.
//!
//! Two instructions stand in for that code, and the usual rules apply to what remains. So only the types that the
//! injected code uses are loaded. This check reports nothing: at any doubt the whole body is checked.

use weft_model::flags::method_impl;
use weft_model::il::{Instruction, Label, Op, Operand, OperandKind, RawBody};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Home, MethodId, Module, Token};

use super::flow::Walker;
use super::kept::Kept;
use super::outline::{Slots, check_token};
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
        let (old_locals, locals) =
            (local_types(input, old.locals)?, local_types(module, new.locals)?);
        if !locals.starts_with(&old_locals) {
            return None;
        }
        let slots = Slots { arguments: usize::MAX, locals: locals.len() };
        let stand_in = self.outline.read_around(module, &new, slots, &mut kept).ok()?;
        // The rules for `localloc` and `await` are others there.
        if self.outline.regions.is_in_handler(stand_in) {
            return None;
        }

        let store = kept.exit.and_then(|exit| exit.store);
        let locals = self.load_locals(world, &locals, old_locals.len(), store)?;
        let frame = self.injected_frame(world, method, locals, new.max_stack)?;
        // Only a local of the very type takes all that `ret` took.
        let stored = store.map_or(Ty::VOID, |it| world.items(locals)[usize::from(it)]);
        if kept.exit.is_some_and(|exit| exit.op != Op::Ret) && stored != frame.result {
            return None;
        }
        self.walk(world, frame, Options::default());
        if !self.problems.is_empty() {
            return None;
        }
        self.check_symbols_around(module, method, &new, &kept, slots.locals)
    }

    /// Those of the first `old` that only the kept code uses stay [`Ty::ANY`].
    fn load_locals(
        &mut self,
        world: &mut World<'a>,
        locals: &[TypeSig],
        old: usize,
        store: Option<u16>,
    ) -> Option<List> {
        self.local_types.clear();
        self.local_types.resize(locals.len(), Ty::ANY);
        let used = self.outline.instructions.iter().filter_map(|it| match it.instruction {
            Instruction {
                op: Op::Ldloc | Op::Ldloca | Op::Stloc,
                operand: Operand::Variable(it),
            } => Some(it),
            _ => None,
        });
        for number in used.chain(store).map(usize::from).chain(old..locals.len()) {
            let slot = self.local_types.get_mut(number)?;
            if *slot == Ty::ANY {
                *slot = world.variable_type(&locals[number]);
                world.check_type(*slot).ok()?;
            }
        }
        Some(world.list(&self.local_types))
    }

    /// It has the parameters only if the injected code uses any.
    fn injected_frame(
        &self,
        world: &mut World<'a>,
        method: MethodId,
        locals: List,
        max_stack: u16,
    ) -> Option<Frame> {
        let module = world.own;
        let needed = self.outline.instructions.iter().filter_map(|it| match it.instruction {
            Instruction {
                op: Op::Ldarg | Op::Ldarga | Op::Starg,
                operand: Operand::Variable(it),
            } => Some(usize::from(it) + 1),
            Instruction { op: Op::Jmp | Op::Arglist, .. } => Some(0),
            _ => None,
        });
        if let Some(needed) = needed.max() {
            let (signature, _) = world.signature(Home::Own, method.token()).ok()?;
            world.known_signature(signature).ok()?;
            let frame = Frame::new(world, signature, locals, max_stack).ok()?;
            return (needed <= frame.slots().arguments).then_some(frame);
        }

        let declared = MethodSig::decode_result(module.signature_blob(method.token())).ok()?;
        let declared = world.result_type(&declared);
        world.known(declared).ok()?;
        let is_async = module.get(method).impl_flags & method_impl::ASYNC != 0;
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
            constructs_class: module.is_instance_constructor(method),
            is_async,
        })
    }

    fn check_symbols_around(
        &mut self,
        module: &Module,
        method: MethodId,
        body: &RawBody<'_>,
        kept: &Kept<'_>,
        locals: usize,
    ) -> Option<()> {
        let Some(symbols) = module.symbols() else { return Some(()) };
        self.kept_starts.clear();
        self.kept_starts.resize(kept.range.end as usize, false);
        let instructions = body.instructions_from(kept.range.start as usize).map_while(Result::ok);
        for decoded in instructions.take_while(|it| it.offset < kept.range.end) {
            self.kept_starts[decoded.offset as usize] = true;
        }
        let is_start = |offset: u32| {
            self.kept_starts.get(offset as usize) == Some(&true)
                || self.outline.index_of(Label(offset)).is_some()
        };
        symbols::check(symbols, method, is_start, locals).ok()
    }
}

fn local_types(module: &Module, token: Token) -> Option<Vec<TypeSig>> {
    if token.is_null() {
        return Some(Vec::new());
    }
    check_token(module, OperandKind::Signature, token).ok()?;
    TypeSig::decode_locals(module.signature_blob(token)).ok()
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
