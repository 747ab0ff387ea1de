//! Fields, boxes, casts and handles.

use weft_model::flags::field;
use weft_model::il::Op;
use weft_model::signature::convention;
use weft_model::{Home, Table, Token};

use super::flow::Walker;
use super::value::{Fit, Origin, Value};
use crate::codes;
use crate::types::{Def, Field, Kind, Slot, Ty};

impl Walker<'_, '_> {
    /// `None` after reporting why the field cannot be used.
    fn field_operand(&mut self, token: Token) -> Option<Field> {
        let field = self.world.field(token);
        if !field.is_plain {
            let outcome = field.definition.and_then(|_| self.world.check_type(field.owner));
            self.accept(outcome).then_some(())?;
            self.check_member(field.owner, field.definition.ok()?, field.flags, "field");
        }
        let outcome = self.world.known(field.ty).map(drop);
        self.accept(outcome);
        Some(field)
    }

    pub fn check_member(&mut self, owner: Ty, declarer: Def, flags: u16, noun: &str) {
        self.check_visible(owner);
        if !self.world.can_access(declarer, flags) {
            self.refuse(codes::INACCESSIBLE, format!("the {noun} is not accessible here"));
        }
    }

    pub fn field(&mut self, op: Op, token: Token) {
        let field = self.field_operand(token);
        let ty = field.map_or(Ty::ANY, |field| field.ty);
        if matches!(op, Op::Stfld | Op::Stsfld) {
            let value = if op == Op::Stfld { self.pop_captured() } else { self.pop() };
            self.store(value, ty, "the value");
        }
        let instance = matches!(op, Op::Ldfld | Op::Ldflda | Op::Stfld).then(|| self.pop_unready());
        if let Some(field) = &field {
            self.check_field_use(op, field, instance);
        }
        match op {
            Op::Ldfld | Op::Ldsfld => self.push_type(ty),
            Op::Ldflda | Op::Ldsflda => {
                let is_in_frame = instance.is_some_and(|it| it.origin == Origin::Frame);
                self.push(Value::address(
                    ty,
                    if is_in_frame { Origin::Frame } else { Origin::Other },
                ));
            }
            _ => {}
        }
    }

    fn check_field_use(&mut self, op: Op, field: &Field, instance: Option<Value>) {
        let is_static = field.flags & field::STATIC != 0;
        match instance {
            _ if field.flags & field::LITERAL != 0 => {
                self.refuse(codes::BAD_FIELD_USE, "a constant has no storage")
            }
            None if !is_static => self.refuse(codes::BAD_FIELD_USE, "the field is not static"),
            Some(instance) if !is_static => {
                let is_address =
                    instance.slot == Slot::Address || self.world.dialect.can_point(instance.slot);
                if op == Op::Ldfld && !is_address {
                    self.store(instance, field.declarer, "the instance");
                } else {
                    self.check_instance(instance, field.declarer);
                }
            }
            _ => {}
        }
        if self.strict
            && field.flags & field::INIT_ONLY != 0
            && matches!(op, Op::Stfld | Op::Stsfld)
            && !self.may_initialize(field, is_static)
        {
            self.note_unsafe(
                "a read-only field is written outside its type's constructors and init accessors",
            );
        }
    }

    fn may_initialize(&self, field: &Field, is_static: bool) -> bool {
        let (module, scope) = (self.world.own, &self.world.scope);
        let name = module.get(scope.method()).name;
        let is_own = field.definition.is_ok_and(|def| {
            (self.world.def(def).home, self.world.def(def).id) == (Home::Own, scope.owner())
        });
        let is_init_accessor =
            || self.frame.signature.modifiers != 0 && module.string(name).contains("set_");
        is_own
            && if is_static {
                module.string_is(name, ".cctor")
            } else {
                module.string_is(name, ".ctor") || is_init_accessor()
            }
    }

    /// Checks what an instance member is used on: an object, or the address of a value.
    #[inline]
    pub fn check_instance(&mut self, instance: Value, owner: Ty) {
        if matches!(self.world.slot(owner), Slot::Object | Slot::Any) {
            return self.store(instance, owner, "the instance");
        }
        let fit = match instance.slot {
            Slot::Address => Fit::safe_if(self.world.same_storage(instance.ty, owner)),
            Slot::Any => Fit::Safe,
            slot => Fit::unsafe_if(self.world.dialect.can_point(slot)),
        };
        if self.is_reported(fit) {
            self.misfit(
                fit,
                "the instance",
                self.world.name(owner) + "&",
                instance.name(self.world),
            );
        }
    }

    fn boxed(&self, ty: Ty) -> Value {
        Value::object(self.world.nullable_of(ty).unwrap_or(ty))
    }

    pub fn box_value(&mut self, token: Token) {
        let ty = self.value_type_operand(token);
        self.pop_as(ty, "the value");
        // The JIT makes no box for a null test or a cast, and so allows those for any type.
        let next =
            self.outline.instructions.get(self.index + 1).map(|decoded| decoded.instruction.op);
        let is_elided = matches!(next, Some(Op::Brtrue | Op::Brfalse | Op::Isinst | Op::UnboxAny));
        if !is_elided && self.world.is_stack_only(ty) {
            let (name, what) = (
                self.world.name(ty),
                if self.world.is_generic_param(ty) { "can be" } else { "is" },
            );
            self.refuse(
                codes::ESCAPES_STACK,
                format!("{name} {what} a ref struct, and cannot be boxed"),
            );
        }
        if matches!(self.world.kind(ty), Kind::Pointer(_) | Kind::Function(_)) {
            self.refuse(codes::BAD_OPERAND, "a pointer cannot be boxed");
        }
        self.push(self.boxed(ty));
    }

    pub fn cast(&mut self, op: Op, token: Token) {
        let ty = self.value_type_operand(token);
        self.pop_object("the operand");
        match op {
            Op::Unbox if self.world.slot(ty) == Slot::Object => {
                self.refuse(
                    codes::BAD_OPERAND,
                    format!("{} is not a value type", self.world.name(ty)),
                );
                self.push(Value::ANY);
            }
            Op::Unbox => self.push(Value::address(ty, Origin::Other)),
            Op::UnboxAny => self.push_type(ty),
            _ => self.push(self.boxed(ty)),
        }
    }

    /// A handle can name what no other instruction can: generic definitions, and what is not accessible.
    pub fn load_token(&mut self, token: Token) {
        let is_field = self.world.own.signature_blob(token).first() == Some(&convention::FIELD);
        let (handle, outcome) = match token.table() {
            Some(Table::TypeSpec) => {
                let ty = self.world.type_token(Home::Own, token);
                ("RuntimeTypeHandle", self.world.check_type(ty))
            }
            Some(Table::TypeDef | Table::TypeRef) => {
                ("RuntimeTypeHandle", self.world.resolve(Home::Own, token).map(drop))
            }
            _ if is_field => ("RuntimeFieldHandle", self.world.field(token).definition.map(drop)),
            _ => (
                "RuntimeMethodHandle",
                self.world
                    .method(Home::Own, token)
                    .and_then(|method| method.fault.map_or(Ok(()), Err)),
            ),
        };
        self.accept(outcome);
        self.push_system_type(handle);
    }
}
