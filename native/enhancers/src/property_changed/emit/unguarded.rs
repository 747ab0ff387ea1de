//! Reads and compares with the null guards paused. The user has not asked for these values, and any of them, or of
//! what a getter or an `Equals` reads in turn, may still be null.

use rustc_hash::FxHashMap;
use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, field};
use weft_model::il::{Body, HandlerKind, Instruction, Label, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, INJECTED_PREFIX, Module, Token};
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::types::Type;
use weft_toolkit::wrap::add_handler;

use super::compare::{Operands, append, argument, load, predicate};
use super::{Emitter, Host, Result, constructor};
use crate::property_changed::equality::Comparison;

/// The methods that do it in the class that is being written. A setter's stack may have no room for a `try`.
#[derive(Default)]
pub(super) struct Unguarded<'r> {
    /// By the call of the getter.
    readers: FxHashMap<(bool, Token), Token>,
    comparers: FxHashMap<Type<'r>, Token>,
}

impl<'r> Emitter<'_, 'r> {
    /// Stands in for `code`, which is `ldarg.0`, the call of a getter, and what else leads to the value.
    pub(super) fn unguarded_read(
        &mut self,
        module: &mut Module,
        host: &Host,
        of: &Type<'r>,
        code: Vec<Instruction>,
    ) -> Result<Vec<Instruction>> {
        if !self.leeway.is_needed {
            return Ok(code);
        }
        let call = (code[1].op == Op::Callvirt, code[1].token());
        let reader = match self.unguarded.readers.get(&call) {
            Some(&known) => known,
            None => {
                let signature =
                    MethodSig::new_instance(self.index.importer(module).signature(of)?, []);
                self.add_unguarded(module, host, &signature, |_, _, body, result| {
                    append(body, &code).emit(Op::Stloc, result);
                    Ok(())
                })?
            }
        };
        self.unguarded.readers.insert(call, reader);
        Ok(vec![argument(0), Instruction::new(Op::Call, reader)])
    }

    /// Falls through if the values are equal.
    pub(super) fn unguarded_compare(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        (host, of, comparison): (&Host, &Type<'r>, &Comparison<'r>),
        operands: Operands<'_>,
        differs: Label,
    ) -> Result<()> {
        if !self.leeway.is_needed || !comparison.may_run_own_code() {
            return self.compare(module, body, comparison, operands, differs);
        }
        let comparer = match self.unguarded.comparers.get(of) {
            Some(&known) => known,
            None => {
                let signature = predicate(self.index.importer(module).signature(of)?);
                self.add_unguarded(module, host, &signature, |emitter, module, body, result| {
                    let end = body.new_label();
                    body.emit(Op::LdcI4, 0).emit(Op::Stloc, result);
                    emitter.compare(
                        module,
                        body,
                        comparison,
                        [&[argument(0)], &[argument(1)]],
                        end,
                    )?;
                    body.emit(Op::LdcI4, 1).emit(Op::Stloc, result).place(end);
                    Ok(())
                })?
            }
        };
        self.unguarded.comparers.insert(of.clone(), comparer);
        load(body, operands).emit(Op::Call, comparer).emit(Op::Brfalse, differs);
        Ok(())
    }

    /// `compute` writes the code that stores the method's result in the local.
    fn add_unguarded(
        &mut self,
        module: &mut Module,
        host: &Host,
        signature: &MethodSig,
        compute: impl FnOnce(&mut Self, &mut Module, &mut Body, Local) -> Result<()>,
    ) -> Result<Token> {
        let (pause, mut body) = (self.pause(module)?, Body::default());
        let was_paused = body.add_local(TypeSig::BOOLEAN);
        let result = body.add_local(signature.result.clone());
        body.emit(Op::Ldsfld, pause).emit(Op::Stloc, was_paused);
        body.emit(Op::LdcI4, 1).emit(Op::Stsfld, pause);
        let (start, end) = (body.here(), body.new_label());
        compute(self, module, &mut body, result)?;
        add_handler(body.emit(Op::Leave, end), HandlerKind::Finally, start, |body| {
            body.emit(Op::Ldloc, was_paused).emit(Op::Stsfld, pause);
        });
        body.place(end).emit(Op::Ldloc, result).emit(Op::Ret, ());

        let number = self.unguarded.readers.len() + self.unguarded.comparers.len();
        let name = format!("{INJECTED_PREFIX}Unguarded{number}");
        let id =
            TypeBuilder::new(module, host.id).method(&name, access::PRIVATE, signature, &body)?;
        self.mark_generated(module, id.token())?;
        Ok(host.member(module, id))
    }

    fn pause(&mut self, module: &mut Module) -> Result<FieldId> {
        if let Some(known) = self.leeway.pause {
            return Ok(known);
        }
        let class = self.add_class(module, "NullGuards")?.id;
        let flags = access::ASSEMBLY | field::STATIC;
        let id = module.add_field(class, "arePaused", flags, &TypeSig::BOOLEAN);
        let attribute =
            self.framework_type(module, FrameworkType::core("System", "ThreadStaticAttribute"))?;
        let constructor = constructor(module, attribute, []);
        module.add_attribute(id.token(), constructor, NO_ARGUMENTS);
        Ok(*self.leeway.pause.insert(id))
    }
}
