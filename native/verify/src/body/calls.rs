//! Calls, object creation and returns.

use weft_model::flags::method::{ABSTRACT, STATIC, VIRTUAL};
use weft_model::il::Op;
use weft_model::signature::convention;
use weft_model::{Home, Token};

use super::flow::{Stop, Walker};
use super::value::{Fit, Origin, Value};
use crate::codes;
use crate::finding::Problem;
use crate::types::{Fault, Kind, Method, Signature, Slot, Ty};

pub(super) fn has_implicit_this(signature: Signature) -> bool {
    signature.convention & (convention::HAS_THIS | convention::EXPLICIT_THIS)
        == convention::HAS_THIS
}

impl Walker<'_, '_> {
    fn or_stop<T>(&mut self, outcome: Result<T, Fault>) -> Result<T, Stop> {
        outcome.map_err(|fault| {
            self.accept(Err(fault));
            Stop
        })
    }

    /// The method, and whether more of it is known than its signature.
    #[inline]
    pub fn method_operand(&mut self, token: Token) -> Result<(Method, bool), Stop> {
        let method = self.world.method(Home::Own, token);
        let mut method = self.or_stop(method)?;
        if !method.is_plain {
            let outcome = self.world.check_method(token, &method);
            if !self.accept(outcome) {
                method.signature = self.world.blurred(method.signature);
                return Ok((method, false));
            }
            if let Some((def, _)) = method.definition {
                self.check_member(method.owner, def, method.flags, "method");
            }
            method.arguments.into_iter().for_each(|at| self.check_visible(self.world.item(at)));
        }
        Ok((method, true))
    }

    #[inline]
    fn pop_arguments(&mut self, signature: Signature) {
        for (number, at) in signature.params.into_iter().enumerate().rev() {
            let (ty, value) = (self.world.item(at), self.pop());
            let fit = value.fit(self.world, ty);
            if self.is_reported(fit) {
                self.judge_type(fit, value, ty, &format!("argument {}", number + 1));
            }
            self.check_tail_argument(value);
            self.note_unknown(ty);
        }
    }

    #[inline]
    fn note_unknown(&mut self, ty: Ty) {
        if self.world.slot(ty) == Slot::Any {
            self.accept(self.world.known(ty).map(drop));
        }
    }

    #[inline]
    fn check_tail_argument(&mut self, value: Value) {
        if self.prefixes.is_tail && value.origin == Origin::Frame {
            self.refuse(
                codes::ESCAPES_STACK,
                "a tail call gets an address within the frame that it replaces",
            );
        }
    }

    #[inline]
    fn push_result(&mut self, signature: Signature) {
        if self.prefixes.is_tail && self.frame.is_async {
            self.refuse(codes::BAD_ASYNC, "a runtime-async method cannot make a tail call");
        }
        if signature.result != Ty::VOID {
            self.note_unknown(signature.result);
            self.push_type(signature.result);
        }
    }

    pub fn call(&mut self, op: Op, token: Token) -> Result<(), Stop> {
        let (method, is_known) = self.method_operand(token)?;
        let has_this = has_implicit_this(method.signature);
        self.need(method.signature.params.len() + usize::from(has_this))?;
        self.pop_arguments(method.signature);
        if op == Op::Callvirt && !method.has_this() {
            self.refuse(codes::BAD_CALL, "the method is static");
        } else if is_known {
            self.check_callee(op, &method);
        }
        if has_this && method.is_constructor {
            self.call_constructor(&method);
        } else if has_this {
            self.pop_instance(op, &method);
        }
        self.push_result(method.signature);
        Ok(())
    }

    fn check_callee(&mut self, op: Op, method: &Method) {
        if op == Op::Call {
            self.check_direct(method);
        }
        if self.prefixes.is_readonly
            && !matches!(self.world.kind(method.owner), Kind::Array(..) | Kind::Vector(_))
        {
            self.refuse(codes::BAD_PREFIX, "readonly. applies only to an array's Address method");
        }
        if method.is_unmanaged_entry {
            self.refuse(
                codes::BAD_CALL,
                "managed code cannot call a method that is marked UnmanagedCallersOnly",
            );
        }
        if method.is_await && !self.frame.is_async {
            self.refuse(codes::BAD_ASYNC, "only a runtime-async method can await");
        } else if method.is_await && self.outline.regions.is_in_handler(self.index) {
            self.refuse(codes::BAD_ASYNC, "a handler cannot await");
        }
    }

    /// The rules of `call` and `ldftn`, which dispatch only to the static virtual methods of a constrained type.
    pub fn check_direct(&mut self, method: &Method) {
        match self.prefixes.constrained {
            None if method.has(ABSTRACT) => self.refuse(codes::BAD_CALL, "the method is abstract"),
            None => {}
            Some(ty)
                if method.has(STATIC)
                    && self.world.info(method.declarer).is_some_and(|it| it.is_interface()) =>
            {
                self.check_constrained(ty, method);
            }
            Some(_) => self.refuse(
                codes::BAD_PREFIX,
                "constrained. needs callvirt, or a static method of an interface",
            ),
        }
    }

    fn check_constrained(&mut self, ty: Ty, method: &Method) {
        let value = Value::object(ty);
        if !value.is_a(self.world, method.declarer) {
            self.misfit(
                Fit::Wrong,
                "the constrained type",
                self.world.name(method.declarer),
                self.world.name(ty),
            );
        }
    }

    fn pop_instance(&mut self, op: Op, method: &Method) {
        let Some(ty) = self.prefixes.constrained.filter(|_| op == Op::Callvirt) else {
            let instance = self.pop();
            self.check_tail_argument(instance);
            if op == Op::Callvirt
                && !matches!(self.world.slot(method.declarer), Slot::Object | Slot::Any)
            {
                self.note_unsafe("a method of a value type is called virtually");
            }
            return self.check_instance(instance, method.declarer);
        };
        self.pop_address_of(ty);
        self.check_constrained(ty, method);
        // A value is boxed for a method that it inherits.
        if let (Kind::Named(def, _), Some((declarer, id))) =
            (self.world.kind(ty), method.definition)
            && self.world.def(def).is_ref_struct
            && def != declarer
            && !self.world.def(declarer).is_interface()
        {
            let module = self.world.def(declarer).module;
            if !method.has(VIRTUAL)
                || !self.world.overrides(def, module.string_bytes(module.get(id).name))
            {
                self.refuse(
                    codes::ESCAPES_STACK,
                    format!("the call would box the ref struct {}", self.world.name(ty)),
                );
            }
        }
    }

    fn call_constructor(&mut self, method: &Method) {
        let instance = self.pop_unready();
        self.check_instance(instance, method.declarer);
        if instance.origin == Origin::This && std::mem::take(&mut self.state.is_uninitialized) {
            let base = self.world.base(instance.ty).unwrap_or(Some(Ty::ANY)).unwrap_or(instance.ty);
            if !self.world.same_storage(method.owner, instance.ty)
                && !self.world.same_storage(method.owner, base)
            {
                let problem = Problem::new(
                    codes::UNINITIALIZED_THIS,
                    "the constructor is not one of this type or its base",
                );
                self.report(problem.contrast(self.world.name(base), self.world.name(method.owner)));
            }
        } else if self.world.slot(method.declarer) == Slot::Object {
            self.note_unsafe("a constructor runs on an object that already exists");
        }
    }

    pub fn construct(&mut self, token: Token) -> Result<(), Stop> {
        let (method, is_known) = self.method_operand(token)?;
        if !method.is_constructor || !method.has_this() {
            return Err(self
                .stop(Problem::new(codes::BAD_CALL, "the method is not an instance constructor")));
        }
        self.need(method.signature.params.len())?;
        let info = self.world.info(method.owner).filter(|_| is_known).copied();
        if info.is_some_and(|info| info.is_abstract()) {
            self.refuse(codes::BAD_CALL, format!("{} is abstract", self.world.name(method.owner)));
        }
        if method.signature.params.len() == 2 && info.is_some_and(|info| info.is_delegate()) {
            self.construct_delegate(method.owner);
        } else {
            self.pop_arguments(method.signature);
        }
        self.push_type(if is_known { method.owner } else { Ty::ANY });
        Ok(())
    }

    pub fn call_pointer(&mut self, token: Token) -> Result<(), Stop> {
        let signature = self.world.signature(Home::Own, token);
        let (signature, _) = self.or_stop(signature)?;
        let function = self.world.intern(Kind::Function(signature));
        let outcome = self.world.check_type(function);
        self.accept(outcome);
        if signature.generic_count > 0 {
            self.refuse(codes::BAD_CALL, "a call through a pointer cannot be generic");
        }
        let has_this = has_implicit_this(signature);
        self.need(signature.params.len() + 1 + usize::from(has_this))?;
        self.note_unsafe("nothing checks the signature of a call through a pointer");
        let pointer = self.pop();
        let fit =
            Fit::safe_if(pointer.slot == Slot::Any || self.world.dialect.can_point(pointer.slot));
        self.judge(fit, pointer, "native int", "the function pointer");
        self.pop_arguments(signature);
        if has_this {
            let instance = self.pop();
            let fit = Fit::safe_if(
                matches!(instance.slot, Slot::Object | Slot::Address | Slot::Any)
                    || self.world.dialect.is_pointer(instance.slot),
            );
            self.judge(fit, instance, "an object reference or an address", "the instance");
        }
        self.push_result(signature);
        Ok(())
    }

    pub fn jump(&mut self, token: Token) -> Result<(), Stop> {
        let (method, is_known) = self.method_operand(token)?;
        self.note_unsafe("jmp passes its arguments on without a check");
        let [own, other] = [self.frame.signature, method.signature]
            .map(|it| (it.convention, it.result, it.params));
        if is_known && own != other {
            let [own, other] = [self.frame.signature, method.signature]
                .map(|it| self.world.signature_text("", it));
            self.report(
                Problem::new(codes::BAD_CALL, "the method has another signature")
                    .contrast(own, other),
            );
        }
        self.expect_empty("jmp needs an empty stack");
        Ok(())
    }

    pub fn ret(&mut self) -> Result<(), Stop> {
        if self.frame.result != Ty::VOID {
            self.need(1)?;
            let value = self.pop_as(self.frame.result, "the result");
            if value.origin == Origin::Frame && self.world.slot(self.frame.result) == Slot::Address
            {
                self.refuse(
                    codes::ESCAPES_STACK,
                    "the method returns the address of its own argument or local",
                );
            }
        }
        if self.state.is_uninitialized {
            self.refuse(
                codes::UNINITIALIZED_THIS,
                "the constructor returns before a base constructor has run",
            );
        }
        self.expect_empty("values are left on the stack");
        Ok(())
    }
}
