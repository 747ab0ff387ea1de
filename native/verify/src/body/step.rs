//! What each instruction asks of the stack, and what it leaves there (ECMA-335 III.3 and III.4).

use weft_model::il::{Instruction, Op, Operand};
use weft_model::signature::{Primitive, convention};

use super::flow::{Stop, Walker};
use super::value::{Origin, Value};
use crate::codes;
use crate::types::{Slot, Ty};

/// The type that the name of an `ldind`, `stind`, `ldelem` or `stelem` says.
fn named_type(op: Op) -> Ty {
    Ty::of(match op.mnemonic().rsplit('.').next() {
        Some("i1") => Primitive::SByte,
        Some("u1") => Primitive::Byte,
        Some("i2") => Primitive::Int16,
        Some("u2") => Primitive::UInt16,
        Some("i4") => Primitive::Int32,
        Some("u4") => Primitive::UInt32,
        Some("i8") => Primitive::Int64,
        Some("r4") => Primitive::Single,
        Some("r8") => Primitive::Double,
        _ => Primitive::IntPtr,
    })
}

impl Walker<'_, '_> {
    /// The stack holds as many values as the opcode list says.
    #[inline]
    pub fn step(&mut self, instruction: Instruction) -> Result<(), Stop> {
        use Op::*;
        let (op, token) = (instruction.op, instruction.token());
        let number = if let Operand::Variable(number) = instruction.operand {
            usize::from(number)
        } else {
            0
        };
        match op {
            Ldarg => self.load_argument(number),
            Ldarga => self.load_address(self.argument(number)),
            Starg => drop(self.pop_as(self.argument(number), "the value")),
            Ldloc => self.push_type(self.local(number)),
            Ldloca => self.load_address(self.local(number)),
            Stloc => drop(self.pop_as(self.local(number), "the value")),

            Ldnull => self.push(Value::object(Ty::NULL)),
            Ldstr => self.push(Value::object(Ty::STRING)),
            LdcI4 => self.push(Value::INT32),
            LdcI8 => self.push(Value::plain(Slot::Int64)),
            LdcR4 | LdcR8 => self.push(Value::plain(Slot::Float)),
            Dup => {
                let value = self.pop_unready();
                self.push(value);
                self.push(value);
            }
            Pop => drop(self.pop_unready()),

            Brtrue | Brfalse => self.test(),
            Switch => self.pop_integer("the selector"),
            Beq | BneUn | Bge | Bgt | Ble | Blt | BgeUn | BgtUn | BleUn | BltUn => self.compare(op),
            Ceq | Cgt | CgtUn | Clt | CltUn => {
                self.compare(op);
                self.push(Value::INT32);
            }
            Add | Sub | Mul | Div | Rem => self.binary(op, true),
            DivUn | RemUn | And | Or | Xor | AddOvf | AddOvfUn | SubOvf | SubOvfUn | MulOvf
            | MulOvfUn => self.binary(op, false),
            Shl | Shr | ShrUn => {
                self.pop_integer("the shift amount");
                self.unary(op);
            }
            Neg | Not | Ckfinite => self.unary(op),
            ConvI1 | ConvI2 | ConvI4 | ConvU1 | ConvU2 | ConvU4 | ConvOvfI1 | ConvOvfI2
            | ConvOvfI4 | ConvOvfU1 | ConvOvfU2 | ConvOvfU4 | ConvOvfI1Un | ConvOvfI2Un
            | ConvOvfI4Un | ConvOvfU1Un | ConvOvfU2Un | ConvOvfU4Un => self.convert(Slot::Int32),
            ConvI8 | ConvU8 | ConvOvfI8 | ConvOvfU8 | ConvOvfI8Un | ConvOvfU8Un => {
                self.convert(Slot::Int64)
            }
            ConvI | ConvU | ConvOvfI | ConvOvfU | ConvOvfIUn | ConvOvfUUn => {
                self.convert(Slot::Native)
            }
            ConvR4 | ConvR8 | ConvRUn => self.convert(Slot::Float),

            LdindI1 | LdindU1 | LdindI2 | LdindU2 | LdindI4 | LdindU4 | LdindI8 | LdindI
            | LdindR4 | LdindR8 => self.load(named_type(op)),
            StindI1 | StindI2 | StindI4 | StindI8 | StindI | StindR4 | StindR8 => {
                self.store_indirect(named_type(op))
            }
            LdindRef => self.load_reference(),
            StindRef => self.store_reference(),
            Ldobj | Stobj | Cpobj | Initobj | Sizeof | Mkrefany | Refanyval => {
                self.typed_memory(op, token)
            }
            Localloc => self.allocate(),
            Cpblk | Initblk => self.block(op),

            LdelemI1 | LdelemU1 | LdelemI2 | LdelemU2 | LdelemI4 | LdelemU4 | LdelemI8
            | LdelemI | LdelemR4 | LdelemR8 => {
                self.load_element(named_type(op));
            }
            StelemI1 | StelemI2 | StelemI4 | StelemI8 | StelemI | StelemR4 | StelemR8 => {
                self.store_element(named_type(op))
            }
            Ldelem | Stelem | Ldelema | Newarr => self.typed_array(op, token),
            LdelemRef | StelemRef | Ldlen => self.untyped_array(op),

            Ldfld | Ldflda | Stfld | Ldsfld | Ldsflda | Stsfld => self.field(op, token),
            Box => self.box_value(token),
            Castclass | Isinst | Unbox | UnboxAny => self.cast(op, token),
            Ldtoken => self.load_token(token),
            Refanytype => {
                self.pop_as(Ty::of(Primitive::TypedReference), "the operand");
                self.push_system_type("RuntimeTypeHandle");
            }
            Arglist => {
                if self.frame.signature.convention & convention::KIND != convention::VARARG {
                    self.refuse(codes::MISPLACED, "the method takes no variable arguments");
                }
                self.push_system_type("RuntimeArgumentHandle");
            }

            Call | Callvirt => self.call(op, token)?,
            Newobj => self.construct(token)?,
            Calli => self.call_pointer(token)?,
            Ldftn | Ldvirtftn => self.load_function(op, token)?,
            Jmp => self.jump(token)?,
            Ret => self.ret()?,
            Throw => drop(self.pop_object("the exception")),
            Endfilter => {
                self.pop_as(Ty::INT32, "the filter's result");
                self.expect_empty("a filter must leave only its result");
            }

            Constrained => self.prefixes.constrained = Some(self.value_type_operand(token)),
            Readonly => self.prefixes.is_readonly = true,
            Tail => self.prefixes.is_tail = true,
            Nop if matches!(instruction.operand, Operand::Verbatim(..)) => self.pass_kept_code(),
            // The rest take nothing and leave nothing, and short forms are decoded as their full ones.
            _ => {}
        }
        Ok(())
    }

    pub fn push_system_type(&mut self, name: &'static str) {
        let ty = self.world.system_type(name);
        self.push_type(ty);
    }

    #[inline]
    fn argument(&self, number: usize) -> Ty {
        match (self.frame.this, number) {
            (Some(this), 0) => this,
            (this, _) => {
                self.world.items(self.frame.signature.params)[number - usize::from(this.is_some())]
            }
        }
    }

    #[inline]
    fn local(&self, number: usize) -> Ty {
        self.world.items(self.frame.locals)[number]
    }

    #[inline]
    fn load_argument(&mut self, number: usize) {
        let origin =
            if number == 0 && self.frame.constructs_class { Origin::This } else { Origin::Other };
        self.push(Value { origin, ..Value::of(self.world, self.argument(number)) });
    }

    fn load_address(&mut self, ty: Ty) {
        if self.world.slot(ty) == Slot::Address {
            self.note_unsafe("this takes the address of a managed reference");
        }
        self.push(Value::address(ty, Origin::Frame));
    }
}
