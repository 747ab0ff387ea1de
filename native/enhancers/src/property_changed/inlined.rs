//! F#'s optimiser copies small setters into their callers, which then store to the field and pass the setter by.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::{Instruction, Op};
use weft_model::{Diagnostic, FieldId, Home, MethodId, Module, References, Resolver, Token};
use weft_toolkit::Failure;
use weft_toolkit::build::Cursor;
use weft_toolkit::source::is_fsharp;

use super::class::Project;
use super::codes;
use super::plan::Plan;

pub(super) struct Inlined {
    is_fsharp: bool,
    /// By its field, each setter that notifies.
    setters: FxHashMap<FieldId, MethodId>,
}

impl Inlined {
    pub fn new(module: &Module) -> Self {
        Self { is_fsharp: is_fsharp(module), setters: FxHashMap::default() }
    }

    pub fn note(&mut self, plan: &Plan<'_>) {
        if self.is_fsharp {
            self.setters.extend(plan.setters.iter().filter_map(|it| Some((it.field?, it.method))));
        }
    }

    /// Source cannot name the field of a `member val`, so a store to it was a call of the setter, and becomes one
    /// again. A copy of a written setter cannot be told from the code around it.
    pub fn repair(
        &self,
        module: &mut Module,
        references: &dyn References,
        project: &Project<'_>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<(), Failure> {
        if self.setters.is_empty() {
            return Ok(());
        }
        let mut warned = FxHashSet::default();
        for method in module.ids().collect::<Vec<MethodId>>() {
            let mut has_copies = false;
            for decoded in module.raw_body(method)?.iter().flat_map(|body| body.instructions()) {
                let Some((field, setter)) =
                    self.bypassed(module, references, method, decoded?.instruction)
                else {
                    continue;
                };
                let owner = module.declaring_type(field).token();
                let is_outside = module
                    .nesting(module.declaring_type(method))
                    .all(|it| it != owner)
                    && !module.string(module.get(module.declaring_type(method)).name).contains('@');
                if module.string(module.get(field).name).ends_with('@') {
                    has_copies = true;
                } else if is_outside && warned.insert(setter) {
                    let message = format!(
                        "{} stores to the field of {} without notifying, because F# has inlined a member of that \
                         class. Mark the member [<MethodImpl(MethodImplOptions.NoInlining)>].",
                        module.method_name(method),
                        module.method_name(setter)
                    );
                    said.extend(project.warning(module, codes::INLINED, setter.token(), &message));
                }
            }
            if has_copies {
                self.restore_calls(module, references, method)?;
            }
        }
        Ok(())
    }

    fn bypassed(
        &self,
        module: &Module,
        references: &dyn References,
        method: MethodId,
        instruction: Instruction,
    ) -> Option<(FieldId, MethodId)> {
        let (owner, _) = module.member_parts(instruction.token())?;
        if instruction.op != Op::Stfld || module.assembly_of(owner).is_some() {
            return None;
        }
        let field = Resolver::new(module, references).resolve_field(Home::Own, instruction.token());
        let field = field.ok()?.id;
        self.setters.get(&field).filter(|&&setter| setter != method).map(|&setter| (field, setter))
    }

    fn restore_calls(
        &self,
        module: &mut Module,
        references: &dyn References,
        method: MethodId,
    ) -> Result<(), Failure> {
        let (mut body, mut initialised) = (module.body(method)?, FxHashSet::default());
        let mut cursor = Cursor::new(&mut body);
        while let Some(instruction) = cursor.advance() {
            let Some((field, setter)) = self.bypassed(module, references, method, instruction)
            else {
                continue;
            };
            let owner = module.declaring_type(field);
            let is_initial_value = module.declaring_type(method) == owner
                && module.is_instance_constructor(method)
                && initialised.insert(field);
            if !is_initial_value && module.string(module.get(field).name).ends_with('@') {
                let (instance, _) = module.member_parts(instruction.token()).unwrap_or_default();
                let arguments = module.type_of(instance)?.arguments().to_vec();
                let call: Token = module.member_on(setter, &arguments);
                let op = if module.is_value_type(owner) { Op::Call } else { Op::Callvirt };
                cursor.replace().emit(op, call);
            }
        }
        drop(cursor);
        Ok(module.set_body(method, &body)?)
    }
}
