//! Turns a method's instructions into edges, in one pass.
//!
//! The stack is empty wherever only a later instruction jumps to (ECMA-335 III.1.7.5), so one pass sees every value.

use rustc_hash::FxHashMap;
use weft_model::il::{self, Decoded, HandlerKind, Instruction, Op, Operand, RawBody};
use weft_model::signature::{TypeSig, convention};
use weft_model::{FieldId, Home, MethodId, Table, Token, flags};
use weft_toolkit::Failure;

use super::kinds::{Generics, Kind};
use super::{Constant, Flow, Place, Port, Value};
use crate::obfuscation::kept::Site;
use crate::obfuscation::literals::is_record_printer;
use crate::obfuscation::reads::Step;

pub(super) struct Frame {
    pub method: MethodId,
    pub generics: Generics,
    arguments: Vec<Value>,
    locals: Vec<Value>,
    result: Value,
    stack: Vec<Value>,
    /// The stack at each offset that a branch or an exception leads to.
    targets: FxHashMap<u32, Vec<Value>>,
    /// What `ldftn` or `ldvirtftn` has just named.
    function: Option<Token>,
}

impl Frame {
    /// Code that pops too much is for the verifier to report.
    pub fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or(Value::PLAIN)
    }

    pub fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.stack.split_off(self.stack.len().saturating_sub(count))
    }
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    pub(super) fn read_body(&mut self, method: MethodId) -> Result<(), Failure> {
        let Some(body) = self.module.raw_body(method)? else { return Ok(()) };
        // What a record prints counts only where the record is printed.
        if is_record_printer(self.module, method) {
            return Ok(());
        }
        self.site = Site::Declaration(method.token());
        let mut frame = self.enter(method, &body)?;
        let mut falls_through = true;
        let mut instructions = body.instructions().peekable();
        while let Some(decoded) = instructions.next() {
            let decoded = decoded?;
            let Decoded { offset, instruction, .. } = decoded;
            if falls_through && frame.targets.contains_key(&offset) {
                self.jump(&mut frame, offset);
            }
            match frame.targets.get(&offset) {
                Some(stack) => frame.stack.clone_from(stack),
                None if !falls_through => frame.stack.clear(),
                None => {}
            }
            if !instruction.token().is_null() {
                let is_call = instruction.op.operand() == il::OperandKind::Method;
                let callee = instruction.token();
                self.site = if is_call {
                    Site::Code { method, offset, callee }
                } else {
                    Site::Declaration(method.token())
                };
            }
            let makes_delegate = matches!(instruction.op, Op::Ldftn | Op::Ldvirtftn)
                && matches!(instructions.peek(), Some(Ok(it)) if it.instruction.op == Op::Newobj);
            self.execute(&mut frame, instruction, makes_delegate);
            if !frame.stack.is_empty() {
                decoded.targets().for_each(|label| self.jump(&mut frame, label.0));
            }
            falls_through = instruction.op.flow().falls_through();
        }
        Ok(())
    }

    fn enter(&mut self, method: MethodId, body: &RawBody<'_>) -> Result<Frame, Failure> {
        let module = self.module;
        let generics = self.generics_of_method(method);
        let (mut arguments, result) = self.ports(method, &generics);
        if !module.is_static(method) {
            let this = self.kind(&module.self_type(module.declaring_type(method)), &generics);
            arguments.insert(0, Value::new(this, None));
        }
        let locals = TypeSig::decode_locals(module.signature_blob(body.locals)).unwrap_or_default();
        let locals =
            self.kinds_of(&locals, &generics).into_iter().map(|it| self.fresh(it)).collect();
        let mut targets = FxHashMap::default();
        for handler in body.handlers()? {
            let caught = match handler.kind {
                HandlerKind::Catch(of) => self.kind_of_token(of, &generics),
                _ => Kind::OBJECT,
            };
            let thrown = Value::new(caught, Some(self.place(Place::Below("System", "Exception"))));
            let thrown = if caught == Kind::OBJECT { thrown } else { Value::new(caught, None) };
            match handler.kind {
                HandlerKind::Catch(_) => _ = targets.insert(handler.handler.start.0, vec![thrown]),
                HandlerKind::Filter(start) => {
                    targets.extend([start.0, handler.handler.start.0].map(|it| (it, vec![thrown])));
                }
                HandlerKind::Finally | HandlerKind::Fault => {}
            }
        }
        let stack = Vec::new();
        Ok(Frame { method, generics, arguments, locals, result, stack, targets, function: None })
    }

    /// A method's parameters and its result, as its own code sees them.
    pub(super) fn ports(&mut self, method: MethodId, generics: &Generics) -> (Vec<Value>, Value) {
        let Ok(signature) = self.module.method_sig(method.token()) else {
            return (Vec::new(), Value::PLAIN);
        };
        let mut port = |of: &TypeSig, port| {
            let kind = self.kind(of, generics);
            self.load(kind, Place::Port(method, port))
        };
        let parameters = (0..).zip(&signature.params).map(|(it, of)| port(of, Port::Parameter(it)));
        (parameters.collect(), port(&signature.result, Port::Result))
    }

    fn jump(&mut self, frame: &mut Frame, target: u32) {
        let Some(known) = frame.targets.get_mut(&target) else {
            frame.targets.insert(target, frame.stack.clone());
            return;
        };
        let pairs = known.iter_mut().rev().zip(frame.stack.iter().rev());
        pairs.for_each(|(known, &value)| *known = self.join(*known, value));
    }

    fn join(&mut self, left: Value, right: Value) -> Value {
        if left == right || right.constant == Constant::Null {
            return left;
        }
        if left.constant == Constant::Null {
            return right;
        }
        let joined = self.fresh(if left.kind == right.kind { left.kind } else { Kind::OBJECT });
        self.assign(left, joined);
        self.assign(right, joined);
        joined
    }

    fn execute(&mut self, frame: &mut Frame, instruction: Instruction, makes_delegate: bool) {
        let (op, token) = (instruction.op, instruction.token());
        let variable = |frame: &Frame| {
            let is_local = matches!(op, Op::Ldloc | Op::Ldloca | Op::Stloc);
            let all = if is_local { &frame.locals } else { &frame.arguments };
            let Operand::Variable(number) = instruction.operand else { return Value::PLAIN };
            all.get(usize::from(number)).copied().unwrap_or(Value::PLAIN)
        };
        let constant = |constant| Value { constant, ..Value::PLAIN };
        let pushed = match (op, instruction.operand) {
            (Op::Ldnull, _) => constant(Constant::Null),
            (Op::LdcI4, Operand::Int(number)) => constant(Constant::Number(number)),
            (Op::Ldstr, Operand::String(text)) => constant(Constant::Text(text)),
            (Op::Dup, _) => frame.stack.last().copied().unwrap_or(Value::PLAIN),
            (Op::Ldarg | Op::Ldloc, _) => variable(frame),
            (Op::Ldarga | Op::Ldloca, _) => self.address(variable(frame)),
            (Op::Starg | Op::Stloc, _) => return self.assign(frame.pop(), variable(frame)),
            (Op::Ret, _) => return self.assign(frame.pop(), frame.result),
            (Op::Leave, _) => return frame.stack.clear(),
            (Op::Box | Op::Mkrefany, _) => Value { constant: Constant::None, ..frame.pop() },
            (Op::Castclass | Op::Isinst | Op::UnboxAny | Op::Unbox | Op::Refanyval, _) => {
                let kind = self.kind_of_token(token, &frame.generics);
                let cast = self.fresh(kind);
                self.assign(frame.pop(), cast);
                if matches!(op, Op::Unbox | Op::Refanyval) { self.address(cast) } else { cast }
            }
            (Op::Ldtoken, _) => self.load_token(token, &frame.generics),
            (Op::Newarr, _) => {
                frame.pop();
                let element = self.kind_of_token(token, &frame.generics);
                let array = self.array_of(element);
                self.fresh(array)
            }
            (Op::LdelemRef | Op::Ldelem | Op::Ldelema | Op::LdindRef | Op::Ldobj, _) => {
                frame.pop_many(usize::from(op.stack_effect().0) - 1);
                let holder = frame.pop();
                let element = self.part_of(holder, self.kinds.element(holder.kind));
                if op != Op::Ldelema {
                    element
                } else {
                    element.node.inspect(|&array| self.graph.mark_filled(array));
                    self.address(element)
                }
            }
            (Op::StelemRef | Op::Stelem, _) => {
                let (value, _, array) = (frame.pop(), frame.pop(), frame.pop());
                return self.store(value, self.kinds.element(array.kind), array.node);
            }
            (Op::StindRef | Op::Stobj | Op::Cpobj, _) => {
                let (value, address) = (frame.pop(), frame.pop());
                return self.assign(value, self.part_of(address, self.kinds.element(address.kind)));
            }
            (Op::Ldfld | Op::Ldflda | Op::Ldsfld | Op::Ldsflda | Op::Stfld | Op::Stsfld, _) => {
                let Some(loaded) = self.access_field(frame, op, token) else { return };
                loaded
            }
            (Op::Ldftn | Op::Ldvirtftn, _) => {
                frame.pop_many(usize::from(op == Op::Ldvirtftn));
                if makes_delegate {
                    frame.function = Some(token);
                    Value::PLAIN
                } else {
                    self.point_at(frame, token, Value::PLAIN, Kind::OBJECT)
                }
            }
            (Op::Newobj, _) if frame.function.is_some() => {
                let (_, target) = (frame.pop(), frame.pop());
                let owner = self.module.member_parts(token).unwrap_or_default().0;
                let kind = self.kind_of_token(owner, &frame.generics);
                let function = frame.function.take().unwrap_or_default();
                self.point_at(frame, function, target, kind)
            }
            (Op::Call | Op::Callvirt | Op::Newobj | Op::Calli, _) => {
                let Some(result) = self.execute_call(frame, op, token) else { return };
                result
            }
            _ => {
                let (pops, pushes) = op.stack_effect();
                frame.stack.truncate(frame.stack.len().saturating_sub(pops.into()));
                return frame.stack.extend((0..pushes).map(|_| Value::PLAIN));
            }
        };
        frame.stack.push(pushed);
    }

    /// An address shares its node with the variable.
    fn address(&mut self, of: Value) -> Value {
        Value::new(self.reference_to(of.kind), of.node)
    }

    fn part_of(&self, holder: Value, kind: Kind) -> Value {
        Value::new(kind, holder.node.filter(|_| self.kinds[kind].is_followed))
    }

    fn access_field(&mut self, frame: &mut Frame, op: Op, token: Token) -> Option<Value> {
        let module = self.module;
        let stored = matches!(op, Op::Stfld | Op::Stsfld).then(|| frame.pop());
        let is_static = matches!(op, Op::Ldsfld | Op::Ldsflda | Op::Stsfld);
        let holder = if is_static { Value::PLAIN } else { frame.pop() };
        let owner = module.member_parts(token).unwrap_or_default().0;
        let owner = self.kind_of_token(owner, &frame.generics);
        let generics = Generics { of_type: self.kinds[owner].parts.clone(), ..Generics::default() };
        let kind = module.field_type(token).map_or(Kind::PLAIN, |it| self.kind(&it, &generics));
        let own = self.kinds[kind].is_followed.then(|| self.own_field(token)).flatten();
        let field = match own {
            Some(id) => self.load(kind, Place::Field(id)),
            None => self.part_of(holder, kind),
        };
        match stored {
            Some(value) if own.is_some() => self.assign(value, field),
            Some(value) => self.store(value, kind, field.node),
            None if matches!(op, Op::Ldflda | Op::Ldsflda) => return Some(self.address(field)),
            None => return Some(field),
        }
        None
    }

    fn own_field(&self, token: Token) -> Option<FieldId> {
        let owner = self.module.generic_definition(self.module.member_parts(token)?.0);
        let found = (owner.table() == Some(Table::TypeDef))
            .then(|| self.types.resolver.resolve_field(Home::Own, token).ok())??;
        (found.home == Home::Own).then_some(found.id)
    }

    fn load_token(&mut self, token: Token, generics: &Generics) -> Value {
        let module = self.module;
        let (source, step) = if module.member_parts(token).is_none() {
            let kind = self.kind_of_token(token, generics);
            token.id().inspect(|&id| self.leave_open(id));
            (self.kinds[kind].names, Step::Describes)
        } else if module.signature_blob(token).first() == Some(&convention::FIELD) {
            // The token of a field with data initialises an array.
            let has_no_data = |&id: &FieldId| module.get(id).flags & flags::field::HAS_RVA == 0;
            let field = self.own_field(token).filter(has_no_data);
            (field.map(|id| self.member(id.token())), Step::Same)
        } else {
            let method = self.call(token, generics).and_then(|call| call.callee.own);
            method.inspect(|&method| self.call_late(method));
            (method.map(|id| self.member(id.token())), Step::Same)
        };
        let Some(source) = source else { return Value::new(Kind::OBJECT, None) };
        let node = self.graph.node();
        self.graph.step(source, node, step);
        Value::new(Kind::OBJECT, Some(node))
    }
}
