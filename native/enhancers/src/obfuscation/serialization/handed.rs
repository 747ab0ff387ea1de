//! The types that reach a library, and what that keeps of them.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::semantics;
use weft_model::il::{Instruction, Op};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module, Resolver, Table, Token, TypeDefId, rows};
use weft_toolkit::Failure;

use super::Source;
use super::calls::{all_type_arguments, hides_result, holds_anything, own_method};
use super::libraries::Reads;
use crate::obfuscation::kept::{Kept, Reason, members};

/// The module's types that reach a library.
pub(super) struct Handed<'m> {
    module: &'m Module,
    types: FxHashMap<TypeDefId, Reads>,
    pending: Vec<(TypeDefId, Reads)>,
    derived: FxHashMap<Token, Vec<TypeDefId>>,
    not_models: FxHashSet<TypeDefId>,
}

impl<'m> Handed<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut derived: FxHashMap<Token, Vec<TypeDefId>> = FxHashMap::default();
        let interfaces =
            module.rows::<rows::InterfaceImpl>().map(|(_, row)| (row.class, row.interface));
        for (id, base) in
            module.rows::<rows::TypeDef>().map(|(id, row)| (id, row.extends)).chain(interfaces)
        {
            derived.entry(module.generic_definition(base)).or_default().push(id);
        }
        Self {
            module,
            types: FxHashMap::default(),
            pending: Vec::new(),
            derived,
            not_models: FxHashSet::default(),
        }
    }

    pub fn add(&mut self, id: TypeDefId, mut reads: Reads) {
        if reads == Reads::DataOfModels {
            if self.types.contains_key(&id) || self.not_models.contains(&id) {
                return;
            }
            if !is_model(self.module, id) {
                self.not_models.insert(id);
                return;
            }
            reads = Reads::Data;
        }
        // A closure or a state machine is only the frame of a method.
        if !self.module.string(self.module.get(id).name).starts_with('<')
            && self.types.get(&id) < Some(&reads)
        {
            self.types.insert(id, reads);
            self.pending.push((id, reads));
        }
    }

    pub fn add_signature(&mut self, signature: &TypeSig, reads: Reads) {
        signature.tokens().into_iter().filter_map(Token::id).for_each(|id| self.add(id, reads));
    }

    /// Adds the types of the values in a method, and returns the methods that it makes delegates of.
    pub fn add_all_in(
        &mut self,
        resolver: Resolver<'_, '_>,
        method: MethodId,
        reads: Reads,
    ) -> Result<Vec<MethodId>, Failure> {
        let module = self.module;
        let signature = module.method_sig(method.token())?;
        let mut types: FxHashSet<TypeSig> =
            signature.params.into_iter().chain([signature.result]).collect();
        let mut delegates = Vec::new();
        let Some(body) = module.raw_body(method)? else { return Ok(delegates) };
        let mut previous = None;
        for decoded in body.instructions() {
            let instruction = decoded?.instruction;
            let token = instruction.token();
            let owner = || module.type_of(module.member_parts(token)?.0).ok();
            match instruction.op {
                Op::Ldftn | Op::Ldvirtftn => delegates.extend(own_method(resolver, token)),
                Op::Newobj => types.extend(owner()),
                Op::Call | Op::Callvirt => {
                    types.extend(all_type_arguments(module, token)?);
                    types.insert(module.call_sig(token)?.result);
                    // `Serialize(this)`, or `GetType()`.
                    let passes_this = previous == Some(Instruction::new(Op::Ldarg0, ()))
                        && !module.is_static(method);
                    if passes_this && own_method(resolver, token).is_none() {
                        types.insert(module.type_sig(module.declaring_type(method)));
                    }
                }
                Op::Ldfld | Op::Ldsfld => {
                    types.extend(all_type_arguments(module, token)?);
                    types.extend(module.field_type(token).ok());
                }
                Op::Ldtoken | Op::Box | Op::Newarr | Op::Castclass => {
                    types.extend(module.type_of(token).ok())
                }
                _ => {}
            }
            previous = Some(instruction);
        }
        types.iter().for_each(|it| self.add_signature(it, reads));
        Ok(delegates)
    }

    /// Follows members, base types and derived types. Returns the members whose declarations do not say what they hold.
    pub fn keep_all(&mut self, kept: &mut Kept<'_>) -> Result<Vec<(Source, Reads)>, Failure> {
        let (module, mut openings) = (self.module, Vec::new());
        while let Some((id, reads)) = self.pending.pop() {
            let held = reads.of_held();
            if reads >= Reads::NamedData {
                kept.keep_type(id, Reason::Serialized);
            }
            module
                .type_of(module.get(id).extends)
                .iter()
                .for_each(|base| self.add_signature(base, reads));
            let derived = self.derived.get(&id.token()).cloned();
            derived.into_iter().flatten().for_each(|it| self.add(it, reads));
            for member in members(module, id) {
                if is_called_by_convention(module, member) {
                    kept.keep(member, Reason::Serialized);
                }
                let is_public = module.visibility(member).is_public();
                let is_marked = kept.reason(member) == Some(Reason::Serialized);
                if !is_public && !is_marked {
                    continue;
                }
                if let Some(field) = member.id() {
                    let of = module.field_type(member)?;
                    self.add_signature(&of, held);
                    openings.extend(holds_anything(&of).then_some((Source::Field(field), held)));
                } else if member.table() == Some(Table::Property) {
                    self.add_signature(&module.method_sig(member)?.result, held);
                    let getters =
                        module.accessors(member).filter(|&(_, it)| hides_result(module, it));
                    openings.extend(getters.map(|(_, it)| (Source::Result(it), held)));
                } else if reads == Reads::Conventions {
                    let action = member.id().filter(|&it| hides_result(module, it));
                    openings.extend(action.map(|it| (Source::Result(it), held)));
                } else if !member.id().is_some_and(|it| module.is_instance_constructor(it)) {
                    continue;
                }
                kept.keep_member(member, Reason::Serialized);
            }
        }
        Ok(openings)
    }
}

/// Whether a public property can be set, or has the name of a constructor's parameter.
fn is_model(module: &Module, id: TypeDefId) -> bool {
    let constructors = module.methods(id).filter(|&it| module.is_instance_constructor(it));
    let parameters = constructors.flat_map(|it| module.params(it));
    let names: FxHashSet<String> =
        parameters.map(|it| module.string(module.get(it).name).to_lowercase()).collect();
    module.properties(id).any(|property| {
        let is_constructed =
            names.contains(&module.string(module.get(property).name).to_lowercase());
        module.accessors(property).any(|(kind, accessor)| {
            module.visibility(accessor).is_public() && (kind == semantics::SETTER || is_constructed)
        })
    })
}

/// The methods that binders and `TypeDescriptor` look for, public or not.
fn is_called_by_convention(module: &Module, member: Token) -> bool {
    let Some(method) = member.id::<rows::MethodDef>() else { return false };
    let name = module.string(module.get(method).name);
    let property = name.strip_prefix("ShouldSerialize").or(name.strip_prefix("Reset"));
    matches!(name, "TryParse" | "BindAsync")
        || property
            .is_some_and(|name| module.find_property(module.declaring_type(method), name).is_some())
}
