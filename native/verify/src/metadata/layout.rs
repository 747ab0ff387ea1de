//! A type's fields.

use rustc_hash::FxHashSet;
use weft_model::flags::field::{HAS_RVA, LITERAL, STATIC};
use weft_model::flags::{access, type_def};
use weft_model::{FieldId, Home, rows};

use super::Subject;
use crate::types::{Fault, Kind, List, Slot, Ty};
use crate::{codes, limits};

impl Subject<'_, '_> {
    pub fn check_fields(&mut self) {
        let module = self.module;
        let mut seen = FxHashSet::default();
        for field in module.fields(self.id) {
            let row = module.get(field);
            if row.flags & access::MASK != access::COMPILER_CONTROLLED
                && !seen.insert((module.string_bytes(row.name), module.blob(row.signature)))
            {
                self.refuse(field, codes::DUPLICATE, "another field has the same name and type");
            }
            let (ty, _) = self.world.field_signature(Home::Own, field.token());
            self.check_use(field, ty);
            self.check_field(field, row.flags, ty);
        }
        let info = *self.world.def(self.def);
        let instance_fields = || {
            module.fields(self.id).filter(|&field| module.get(field).flags & STATIC == 0).count()
        };
        let text =
            if module.is_enum(self.id) && (instance_fields() != 1 || info.underlying.is_none()) {
                "an enum needs exactly one instance field, of an integer type"
            } else if info.is_value_type && info.flags & type_def::SEALED == 0 {
                "a value type must be sealed"
            } else if info.arity > 0 && info.flags & type_def::LAYOUT == type_def::EXPLICIT_LAYOUT {
                "a generic type cannot have an explicit layout"
            } else if module
                .row_about::<rows::ClassLayout>(self.id)
                .is_some_and(|it| it.packing > 128 || it.packing.count_ones() > 1)
            {
                "its packing is not a power of two up to 128"
            } else if info.is_value_type && self.contains_itself() {
                "a value type cannot contain itself"
            } else {
                return;
            };
        self.refuse(self.id, codes::BAD_LAYOUT, text);
    }

    fn check_field(&mut self, field: FieldId, flags: u16, ty: Ty) {
        let (module, owner) = (self.module, *self.world.def(self.def));
        let is_static = flags & STATIC != 0;
        let (code, text) = if (is_static || !owner.is_ref_struct) && self.world.is_stack_only(ty) {
            (
                codes::ESCAPES_STACK,
                format!("only an instance field of a ref struct can hold {}", self.world.name(ty)),
            )
        } else if !is_static
            && (owner.is_interface() || self.id.row() == 1 || flags & (LITERAL | HAS_RVA) != 0)
        {
            (codes::BAD_DECLARATION, "the field must be static".to_owned())
        } else if flags & HAS_RVA != 0 && self.world.slot(ty) == Slot::Object {
            (
                codes::BAD_DECLARATION,
                "a field with data in the file cannot hold an object".to_owned(),
            )
        } else if !is_static
            && owner.flags & type_def::LAYOUT == type_def::EXPLICIT_LAYOUT
            && module.row_about::<rows::FieldLayout>(field).is_none()
        {
            (
                codes::BAD_LAYOUT,
                "its type has an explicit layout, but the field has no offset".to_owned(),
            )
        } else {
            return;
        };
        self.refuse(field, code, text);
    }

    fn contains_itself(&mut self) -> bool {
        let (mut pending, mut seen) = (vec![self.ty], FxHashSet::default());
        while let Some(outer) = pending.pop() {
            let Some(&info) = self.world.info(outer) else { continue };
            // A struct of a reference can hold one of ours only as a type argument.
            if info.home != Home::Own && info.arity == 0 {
                continue;
            }
            for field in info
                .module
                .fields(info.id)
                .filter(|&field| info.module.get(field).flags & STATIC == 0)
            {
                let (ty, _) = self.world.field_signature(info.home, field.token());
                let ty = self.world.substitute(ty, self.world.arguments(outer), List::default());
                if ty == self.ty && matches!(self.world.kind(ty), Kind::Named(..)) {
                    return true;
                }
                if self.world.slot(ty) == Slot::Struct && seen.insert(ty) {
                    pending.push(ty);
                }
            }
            if seen.len() > limits::SUPERTYPES {
                self.world.admit(Fault::TOO_COMPLEX);
                break;
            }
        }
        false
    }
}
