//! Reading and writing through addresses and in arrays.

use weft_model::Token;
use weft_model::il::Op;
use weft_model::signature::Primitive;

use super::flow::Walker;
use super::value::{Fit, Origin, Value};
use crate::codes;
use crate::types::{Kind, Slot, Ty, World};

/// An address or an element, with the type that is stored there if that is known.
type Place = (Value, Ty);

/// Whether memory of the first type can be accessed as the second.
type Rule = fn(&mut World<'_>, Ty, Ty) -> bool;

const READS: Rule = |world, stored, ty| world.reads_as(stored, ty);
const WRITES: Rule = |world, stored, ty| world.reads_as(ty, stored);
const ALIASES: Rule = |world, stored, ty| world.same_storage(stored, ty);
/// The runtime checks what is stored in an array of objects.
const ELEMENT: Rule = |world, stored, ty| world.reads_as(stored, ty) || world.reads_as(ty, stored);

impl Walker<'_, '_> {
    fn pop_address(&mut self) -> Place {
        let value = self.pop();
        let fit = match value.slot {
            Slot::Address | Slot::Any => Fit::Safe,
            slot => Fit::unsafe_if(self.world.dialect.can_point(slot)),
        };
        self.judge(fit, value, "a managed reference", "the address");
        (value, if value.slot == Slot::Address { value.ty } else { Ty::ANY })
    }

    /// Returns whether the rule holds.
    fn access(&mut self, (value, stored): Place, ty: Ty, rule: Rule) -> bool {
        let holds = rule(self.world, stored, ty);
        if !holds {
            let (role, suffix) = if value.slot == Slot::Address {
                ("the address", "&")
            } else {
                ("the array", "[]")
            };
            let fit = Fit::unsafe_if(value.slot == Slot::Address && self.world.is_pun(stored, ty));
            if self.is_reported(fit) {
                self.misfit(fit, role, self.world.name(ty) + suffix, value.name(self.world));
            }
        }
        holds
    }

    pub fn pop_address_of(&mut self, ty: Ty) {
        let place = self.pop_address();
        self.access(place, ty, READS);
    }

    fn pop_destination(&mut self) -> Place {
        let place = self.pop_address();
        if place.0.origin == Origin::ReadOnly {
            self.note_unsafe("this writes through a read-only address");
        }
        place
    }

    pub fn load(&mut self, ty: Ty) {
        self.pop_address_of(ty);
        self.push_type(ty);
    }

    pub fn store_indirect(&mut self, ty: Ty) {
        self.pop_as(ty, "the value");
        let place = self.pop_destination();
        self.access(place, ty, WRITES);
    }

    /// The type of the objects in a place, or [`Ty::ANY`] after reporting that it holds something else.
    fn objects_in(&mut self, place: Place) -> Ty {
        if self.access(place, Ty::OBJECT, READS) { place.1 } else { Ty::ANY }
    }

    fn push_reference(&mut self, ty: Ty) {
        self.push(if self.world.slot(ty) == Slot::Any {
            Value::object(Ty::ANY)
        } else {
            Value::of(self.world, ty)
        });
    }

    pub fn load_reference(&mut self) {
        let place = self.pop_address();
        let ty = self.objects_in(place);
        self.push_reference(ty);
    }

    pub fn store_reference(&mut self) {
        let value = self.pop_object("the value");
        let place = self.pop_destination();
        let ty = self.objects_in(place);
        self.store(value, ty, "the value");
    }

    pub fn typed_memory(&mut self, op: Op, token: Token) {
        let ty = if op == Op::Sizeof {
            self.type_operand(token)
        } else {
            self.value_type_operand(token)
        };
        match op {
            Op::Ldobj => self.load(ty),
            Op::Stobj => self.store_indirect(ty),
            Op::Cpobj | Op::Initobj => {
                if op == Op::Cpobj {
                    self.pop_address_of(ty);
                }
                let place = self.pop_destination();
                self.access(place, ty, WRITES);
            }
            Op::Mkrefany => {
                let place = self.pop_address();
                self.access(place, ty, ALIASES);
                self.push_type(Ty::of(Primitive::TypedReference));
            }
            Op::Refanyval => {
                self.pop_as(Ty::of(Primitive::TypedReference), "the operand");
                self.push(Value::address(ty, Origin::Other));
            }
            _ => self.push(Value::INT32),
        }
    }

    pub fn allocate(&mut self) {
        self.note_unsafe("this allocates untyped memory on the stack");
        self.pop_integer("the size");
        self.expect_empty("localloc must find only its size on the stack");
        self.push(Value::NATIVE);
    }

    pub fn block(&mut self, op: Op) {
        self.note_unsafe("this writes untyped memory");
        self.pop_integer("the size");
        if op == Op::Cpblk {
            self.pop_address();
        } else {
            self.pop_integer("the value");
        }
        self.pop_address();
    }

    fn pop_array(&mut self) -> Place {
        let value = self.pop();
        let element = match (value.slot, self.world.kind(value.ty)) {
            (Slot::Object, Kind::Vector(element)) => Some(element),
            (Slot::Object, Kind::Either(arrays)) => self
                .world
                .items(arrays)
                .iter()
                .all(|&ty| matches!(self.world.kind(ty), Kind::Vector(_)))
                .then_some(Ty::ANY),
            (Slot::Object | Slot::Any, Kind::Null | Kind::Unknown(_)) => Some(Ty::ANY),
            _ => None,
        };
        self.judge(Fit::safe_if(element.is_some()), value, "a one-dimensional array", "the array");
        (value, element.unwrap_or(Ty::ANY))
    }

    fn pop_element(&mut self) -> Place {
        self.pop_integer("the index");
        self.pop_array()
    }

    pub fn load_element(&mut self, ty: Ty) {
        let place = self.pop_element();
        self.access(place, ty, READS);
        self.push_type(ty);
    }

    pub fn store_element(&mut self, ty: Ty) {
        self.pop_as(ty, "the value");
        let place = self.pop_element();
        self.access(place, ty, ELEMENT);
    }

    pub fn typed_array(&mut self, op: Op, token: Token) {
        let ty = self.value_type_operand(token);
        match op {
            Op::Ldelem => self.load_element(ty),
            Op::Stelem => self.store_element(ty),
            Op::Ldelema => {
                let place = self.pop_element();
                self.access(place, ty, if self.prefixes.is_readonly { READS } else { WRITES });
                self.push(Value::address(
                    ty,
                    if self.prefixes.is_readonly { Origin::ReadOnly } else { Origin::Other },
                ));
            }
            _ => {
                if self.world.is_stack_only(ty) {
                    self.refuse(
                        codes::ESCAPES_STACK,
                        format!("an array cannot hold the ref struct {}", self.world.name(ty)),
                    );
                }
                self.pop_integer("the length");
                let array = self.world.intern(Kind::Vector(ty));
                self.push(Value::object(array));
            }
        }
    }

    pub fn untyped_array(&mut self, op: Op) {
        if op == Op::Ldlen {
            self.pop_array();
            return self.push(Value::NATIVE);
        }
        if op == Op::StelemRef {
            self.pop_object("the value");
        }
        let place = self.pop_element();
        let ty = self.objects_in(place);
        if op == Op::LdelemRef {
            self.push_reference(ty);
        }
    }
}
