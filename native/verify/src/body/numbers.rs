//! Arithmetic, comparisons and conversions (ECMA-335 III.1.5).

use weft_model::il::Op;

use super::flow::Walker;
use super::value::{Fit, Origin, Value};
use crate::types::Slot::{self, Address, Any, Float, Int32, Int64, Native, Object, Struct};
use crate::types::Ty;

/// The slot in which two numbers are combined.
fn common(a: Slot, b: Slot) -> Option<(Slot, Fit)> {
    Some(match (a, b) {
        (Any, _) | (_, Any) => (Any, Fit::Safe),
        (Int32, Int32) | (Int64, Int64) | (Float, Float) => (a, Fit::Safe),
        (Int32 | Native, Int32 | Native) => (Native, Fit::Safe),
        // These are the same only in a 64-bit process.
        (Int64, Native) | (Native, Int64) => (Native, Fit::Unsafe),
        _ => return None,
    })
}

impl Walker<'_, '_> {
    fn judge_pair(&mut self, fit: Fit, [a, b]: [Value; 2], expected: &str) {
        if self.is_reported(fit) {
            let found = format!("{} and {}", a.name(self.world), b.name(self.world));
            self.misfit(fit, "an operand", expected.to_owned(), found);
        }
    }

    pub fn binary(&mut self, op: Op, takes_floats: bool) {
        let (b, a) = (self.pop(), self.pop());
        let (adds, subtracts) = (
            matches!(op, Op::Add | Op::AddOvfUn | Op::AddOvf),
            matches!(op, Op::Sub | Op::SubOvfUn | Op::SubOvf),
        );
        let (slot, fit) = match (a.slot, b.slot) {
            (Address, Int32 | Native | Int64) if adds || subtracts => (Address, Fit::Unsafe),
            (Int32 | Native | Int64, Address) if adds => (Address, Fit::Unsafe),
            (Address, Address) if subtracts => (Native, Fit::Unsafe),
            (a, Address) if subtracts && self.world.dialect.is_pointer(a) => (Native, Fit::Unsafe),
            (a, b) => common(a, b)
                .filter(|&(slot, _)| takes_floats || slot != Float)
                .unwrap_or((Any, Fit::Wrong)),
        };
        self.judge_pair(
            fit,
            [a, b],
            if takes_floats { "two numbers of one kind" } else { "two integers of one kind" },
        );
        self.push(if slot == Address {
            Value::address(Ty::ANY, Origin::Other)
        } else {
            Value::plain(slot)
        });
    }

    pub fn unary(&mut self, op: Op) {
        let value = self.pop();
        let is_integer = matches!(value.slot, Int32 | Int64 | Native);
        let (suits, expected) = match op {
            Op::Neg => (is_integer || value.slot == Float, "a number"),
            Op::Ckfinite => (value.slot == Float, "a floating-point number"),
            _ => (is_integer, "an integer"),
        };
        self.judge(Fit::safe_if(suits || value.slot == Any), value, expected, "the operand");
        self.push(if suits { Value::plain(value.slot) } else { Value::ANY });
    }

    pub fn compare(&mut self, op: Op) {
        let (b, a) = (self.pop_unready(), self.pop_unready());
        // `cgt.un` with null is how compilers test for an object.
        let takes_objects = matches!(
            op,
            Op::Beq | Op::BneUn | Op::Ceq | Op::CgtUn | Op::CltUn | Op::BgtUn | Op::BleUn
        );
        let fit = match (common(a.slot, b.slot), a.slot, b.slot) {
            (Some((_, fit)), ..) => fit,
            (_, Object, Object) => Fit::safe_if(takes_objects),
            (_, Address, Address) => Fit::Safe,
            (_, Address, slot) | (_, slot, Address) if self.world.dialect.is_pointer(slot) => {
                Fit::Unsafe
            }
            (_, Address | Native, Object) | (_, Object, Address | Native) => {
                Fit::unsafe_if(a.is_null() || b.is_null())
            }
            _ => Fit::unsafe_if(
                takes_objects
                    && [a, b]
                        .iter()
                        .all(|it| it.slot == Object || it.is_unboxed_object(self.world)),
            ),
        };
        self.judge_pair(fit, [a, b], "two values that can be compared");
    }

    pub fn test(&mut self) {
        let value = self.pop_unready();
        let fit = match value.slot {
            Float | Struct => Fit::unsafe_if(value.is_unboxed_object(self.world)),
            _ => Fit::Safe,
        };
        self.judge(fit, value, "an integer, an object reference or an address", "the condition");
    }

    pub fn convert(&mut self, to: Slot) {
        let value = self.pop();
        let fit = match value.slot {
            Address => Fit::unsafe_if(to != Float),
            // This is how a pinned string is read.
            Object => Fit::unsafe_if(to == Native),
            slot => Fit::safe_if(slot != Struct),
        };
        self.judge(fit, value, "a number", "the operand");
        self.push(Value::plain(to));
    }
}
