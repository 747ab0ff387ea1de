//! The code of a [`Comparison`].

use weft_model::flags::access;
use weft_model::il::{Body, Instruction, Item, Label, Op, Operand};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Definition, FrameworkType, INJECTED_PREFIX, MethodId, Module, Token, TypeDefId};
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::types::{Instance, Method, Scope, Type};

use super::{Emitter, Result};
use crate::property_changed::equality::{self, Comparison, Part};

const COMPARER: FrameworkType = FrameworkType {
    namespace: "System.Collections.Generic",
    name: "EqualityComparer`1",
    assemblies: &["System.Collections"],
};

/// The instructions that load each of two values. They may be written more than once, and run once.
pub(super) type Operands<'a> = [&'a [Instruction]; 2];

pub(super) fn argument(number: u16) -> Instruction {
    Instruction::new(Op::Ldarg, Operand::Variable(number))
}

pub(super) fn append<'b>(body: &'b mut Body, code: &[Instruction]) -> &'b mut Body {
    body.items.extend(code.iter().copied().map(Item::Instruction));
    body
}

pub(super) fn load<'b>(body: &'b mut Body, [left, right]: Operands<'_>) -> &'b mut Body {
    append(append(body, left), right)
}

impl<'r> Emitter<'_, 'r> {
    /// Falls through if the values are equal.
    pub(super) fn compare(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        comparison: &Comparison<'r>,
        operands: Operands<'_>,
        differs: Label,
    ) -> Result<()> {
        let equals = match comparison {
            Comparison::Never => {
                body.emit(Op::LdcI4, 0).emit(Op::Brfalse, differs);
                return Ok(());
            }
            Comparison::Bits => {
                load(body, operands).emit(Op::BneUn, differs);
                return Ok(());
            }
            Comparison::Either(of) => {
                return self.compare_either(module, body, of, operands, differs);
            }
            Comparison::Parts(of, parts) => {
                return self.compare_parts(module, body, (of, parts), operands, differs);
            }
            Comparison::Comparer(of) => {
                let [default, equals] = self.default_comparer(module, of)?;
                load(body.emit(Op::Call, default), operands);
                body.emit(Op::Callvirt, equals).emit(Op::Brfalse, differs);
                return Ok(());
            }
            Comparison::Text => {
                let owner = self.framework_type(module, FrameworkType::STRING)?;
                module.method_ref(owner, "op_Equality", &predicate(TypeSig::STRING))
            }
            Comparison::Objects => self.object_equals(module)?,
            Comparison::Static(method) => self.method(module, method)?,
            Comparison::Fieldwise(of) => {
                let id = self.comparer(module, of.definition.id);
                self.method(module, &Method { owner: of.clone(), id })?
            }
        };
        load(body, operands).emit(Op::Call, equals).emit(Op::Brfalse, differs);
        Ok(())
    }

    /// The JIT keeps only the branch that fits the type.
    fn compare_either(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        of: &Type<'r>,
        [left, right]: Operands<'_>,
        differs: Label,
    ) -> Result<()> {
        let mut import = self.index.importer(module);
        let (token, type_of) = (import.token(of)?, import.type_from_handle()?);
        let is_struct =
            import.instance_method(FrameworkType::TYPE, "get_IsValueType", TypeSig::BOOLEAN, [])?;
        let (as_objects, same) = (body.new_label(), body.new_label());
        body.emit(Op::Ldtoken, token).emit(Op::Call, type_of).emit(Op::Callvirt, is_struct);
        body.emit(Op::Brfalse, as_objects);
        self.compare(module, body, &Comparison::Comparer(of.clone()), [left, right], differs)?;
        body.emit(Op::Br, same).place(as_objects);
        for side in [left, right] {
            append(body, side).emit(Op::Box, token);
        }
        body.emit(Op::Call, self.object_equals(module)?).emit(Op::Brfalse, differs).place(same);
        Ok(())
    }

    fn compare_parts(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        (of, parts): (&Instance<'r>, &[(Part, Comparison<'r>)]),
        operands: Operands<'_>,
        differs: Label,
    ) -> Result<()> {
        let whole = self.index.types(module).signature(of);
        let whole = self.index.importer(module).signature(&whole)?;
        let addresses = operands.map(|side| {
            let copy = body.add_local(whole.clone());
            append(body, side).emit(Op::Stloc, copy);
            Instruction::new(Op::Ldloca, copy)
        });
        let same = body.new_label();
        for (part, comparison) in parts {
            let read = match *part {
                Part::Field(id) => {
                    let field = Definition { home: of.definition.home, id };
                    Instruction::new(Op::Ldfld, self.index.importer(module).field(field, of)?)
                }
                Part::Getter(id) | Part::Presence(id) => Instruction::new(
                    Op::Call,
                    self.method(module, &Method { owner: of.clone(), id })?,
                ),
            };
            let [left, right] = addresses.map(|address| [address, read]);
            self.compare(module, body, comparison, [&left, &right], differs)?;
            if let Part::Presence(_) = part {
                append(body, &left).emit(Op::Brfalse, same);
            }
        }
        body.place(same);
        Ok(())
    }

    fn object_equals(&mut self, module: &mut Module) -> Result<Token> {
        let owner = self.framework_type(module, FrameworkType::OBJECT)?;
        Ok(module.method_ref(owner, "Equals", &predicate(TypeSig::OBJECT)))
    }

    /// `EqualityComparer<T>.Default`, and its `Equals`.
    fn default_comparer(&mut self, module: &mut Module, of: &Type<'r>) -> Result<[Token; 2]> {
        let comparer = TypeSig::Class(self.framework_type(module, COMPARER)?);
        let of = self.index.importer(module).signature(of)?;
        let owner = module.type_token(&comparer.clone().with_arguments(vec![of]));
        let any = TypeSig::TypeParam(0);
        let default = MethodSig::new_static(comparer.with_arguments(vec![any.clone()]), []);
        let equals = MethodSig::new_instance(TypeSig::BOOLEAN, [any.clone(), any]);
        Ok([
            module.method_ref(owner, "get_Default", &default),
            module.method_ref(owner, "Equals", &equals),
        ])
    }

    /// Only a method of the struct itself can read all its fields.
    fn comparer(&mut self, module: &mut Module, owner: TypeDefId) -> MethodId {
        *self.comparers.entry(owner).or_insert_with(|| {
            let (name, signature) =
                (format!("{INJECTED_PREFIX}Equals"), predicate(module.self_type(owner)));
            let id = TypeBuilder::new(module, owner).declare(&name, access::ASSEMBLY, &signature);
            self.empty_comparers.push(id);
            id
        })
    }

    pub(super) fn fill_comparer(&mut self, module: &mut Module, method: MethodId) -> Result<()> {
        let comparison = equality::by_fields(&Scope::new(self.index.types(module), method)?)?;
        let mut body = Body::default();
        let differs = body.new_label();
        self.compare(module, &mut body, &comparison, [&[argument(0)], &[argument(1)]], differs)?;
        body.emit(Op::LdcI4, 1).emit(Op::Ret, ());
        body.place(differs).emit(Op::LdcI4, 0).emit(Op::Ret, ());
        Ok(module.set_body(method, &body)?)
    }
}

pub(super) fn predicate(of: TypeSig) -> MethodSig {
    MethodSig::new_static(TypeSig::BOOLEAN, [of.clone(), of])
}
