//! Pointers to methods, and the delegates made from them (ECMA-335 II.14.6).

use weft_model::il::Op;
use weft_model::{Home, Token};

use super::calls::has_implicit_this;
use super::flow::{Stop, Walker};
use super::value::{Origin, Value};
use crate::codes;
use crate::finding::Problem;
use crate::types::{Kind, Method, Signature, Slot, Ty};

impl Walker<'_, '_> {
    pub fn load_function(&mut self, op: Op, token: Token) -> Result<(), Stop> {
        let (method, is_known) = self.method_operand(token)?;
        if op == Op::Ldvirtftn {
            let instance = self.pop_object("the instance");
            if !method.has_this() || method.is_constructor {
                self.refuse(codes::BAD_CALL, "the method cannot be called virtually");
            } else if instance.slot == Slot::Object && !instance.is_a(self.world, method.declarer) {
                self.store(instance, method.declarer, "the instance");
            }
        } else if is_known && (!method.has_this() || self.prefixes.constrained.is_some()) {
            // An open delegate to an abstract instance method dispatches when it is called.
            self.check_direct(&method);
        }
        let origin = if is_known { Origin::Method(token) } else { Origin::Method(Token::NULL) };
        self.push(Value { origin, ..Value::NATIVE });
        Ok(())
    }

    pub fn construct_delegate(&mut self, delegate: Ty) {
        let pointer = self.pop_as(Ty::NATIVE, "the method pointer");
        let target = self.pop_captured();
        self.expect_object(target, "the delegate's target");
        let Origin::Method(token) = pointer.origin else {
            return self.note_unsafe("the delegate's method is not known here");
        };
        let method = if token.is_null() { None } else { self.world.method(Home::Own, token).ok() };
        let (Some(method), Some(invoke)) = (method, self.world.invoke_signature(delegate)) else {
            return;
        };
        let closed_over = match self.bind(&method, invoke) {
            Some(closed_over) => closed_over,
            None => {
                let problem = Problem::new(
                    codes::BAD_DELEGATE,
                    format!("the method does not suit {}", self.world.name(delegate)),
                );
                let name =
                    self.world.own.string(self.world.own.member_parts(token).unwrap_or_default().1);
                let [expected, found] = [("Invoke", invoke), (name, method.signature)]
                    .map(|(name, it)| self.world.signature_text(name, it));
                return self.report(problem.contrast(expected, found));
            }
        };
        if let Some(ty) = closed_over
            && target.slot == Slot::Object
            && !target.is_a(self.world, ty)
        {
            let problem =
                Problem::new(codes::BAD_DELEGATE, "the delegate's target does not suit its method");
            self.report(problem.contrast(self.world.name(ty), target.name(self.world)));
        }
    }

    /// If `invoke` can call the method: the type of the first argument, where the delegate's target supplies it.
    fn bind(&mut self, method: &Method, invoke: Signature) -> Option<Option<Ty>> {
        let has_this = has_implicit_this(method.signature);
        let this = has_this.then_some(method.declarer);
        let mut params: Vec<Ty> = this
            .into_iter()
            .chain(self.world.items(method.signature.params).iter().copied())
            .collect();
        let closed_over = (params.len() == invoke.params.len() + 1).then(|| params.remove(0));
        match (closed_over, params.first_mut()) {
            (Some(first), _) if !has_this => self.world.reads_as(first, Ty::OBJECT).then_some(())?,
            (None, Some(this)) if has_this && self.world.slot(*this) != Slot::Object => {
                *this = self.world.intern(Kind::ByRef(*this))
            }
            _ => {}
        }
        let suits = params.len() == invoke.params.len()
            && invoke
                .params
                .into_iter()
                .zip(params)
                .all(|(at, param)| self.passes(self.world.item(at), param))
            && self.passes(method.signature.result, invoke.result);
        suits.then_some(closed_over)
    }

    fn passes(&mut self, from: Ty, to: Ty) -> bool {
        match (self.world.kind(from), self.world.kind(to)) {
            (Kind::ByRef(from), Kind::ByRef(to)) => self.world.same_storage(from, to),
            _ => self.world.reads_as(from, to),
        }
    }
}
