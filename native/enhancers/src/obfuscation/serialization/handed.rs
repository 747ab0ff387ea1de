//! The types that reach a library, and what that keeps of them.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, semantics};
use weft_model::il::{Instruction, Op};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module, Resolver, Table, Token, TypeDefId, rows};

use super::calls::own_method;
use super::libraries::Reads;
use crate::Failure;
use crate::obfuscation::kept::{Kept, Reason, member_flags, members};

/// The module's types that reach a library.
pub(super) struct Handed<'m> {
    module: &'m Module,
    types: FxHashMap<TypeDefId, Reads>,
    pending: Vec<(TypeDefId, Reads)>,
}

impl<'m> Handed<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, types: FxHashMap::default(), pending: Vec::new() }
    }

    pub fn add(&mut self, id: TypeDefId, reads: Reads) {
        // A closure or a state machine is only the frame of a method.
        if !self.module.string(self.module.get(id).name).starts_with('<')
            && self.types.get(&id) < Some(&reads)
        {
            self.types.insert(id, reads);
            self.pending.push((id, reads));
        }
    }

    pub fn add_signature(&mut self, signature: &TypeSig, reads: Reads) {
        let Ok(_) = signature.try_map_tokens(&mut |token| {
            token.id().inspect(|&id| self.add(id, reads));
            Ok::<_, std::convert::Infallible>(token)
        });
    }

    /// For a library that we know nothing about: adds the types that have a public setter, as models do.
    pub fn add_if_data(&mut self, signature: &TypeSig) {
        let module = self.module;
        let is_setter = |&(kind, accessor): &(u16, MethodId)| {
            kind == semantics::SETTER && module.get(accessor).flags & access::MASK == access::PUBLIC
        };
        let has_setter = |&id: &TypeDefId| {
            module.properties(id).flat_map(|it| module.accessors(it)).any(|it| is_setter(&it))
        };
        signature
            .token()
            .and_then(Token::id)
            .filter(has_setter)
            .inspect(|&id| self.add(id, Reads::Data));
        signature.arguments().iter().for_each(|argument| self.add_if_data(argument));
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
                    types.extend(
                        module
                            .method_arguments(token)?
                            .into_iter()
                            .chain([module.call_sig(token)?.result]),
                    );
                    // `Serialize(this)`, or `GetType()`.
                    let passes_this = previous == Some(Instruction::new(Op::Ldarg0, ()))
                        && !module.is_static(method);
                    if passes_this && own_method(resolver, token).is_none() {
                        types.insert(module.type_sig(module.declaring_type(method)));
                    }
                }
                Op::Ldfld | Op::Ldsfld => types.extend(module.field_type(token).ok()),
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

    /// Follows members, base types and derived types.
    pub fn keep_all(mut self, kept: &mut Kept<'_>) -> Result<(), Failure> {
        let module = self.module;
        let mut derived: FxHashMap<Token, Vec<TypeDefId>> = FxHashMap::default();
        let interfaces =
            module.rows::<rows::InterfaceImpl>().map(|(_, row)| (row.class, row.interface));
        for (id, base) in
            module.rows::<rows::TypeDef>().map(|(id, row)| (id, row.extends)).chain(interfaces)
        {
            derived.entry(module.generic_definition(base)).or_default().push(id);
        }
        while let Some((id, reads)) = self.pending.pop() {
            let held = if reads == Reads::Conventions { Reads::Data } else { reads };
            if reads >= Reads::NamedData {
                kept.keep_type(id, Reason::Serialized);
            }
            module
                .type_of(module.get(id).extends)
                .iter()
                .for_each(|base| self.add_signature(base, reads));
            derived.get(&id.token()).into_iter().flatten().for_each(|&it| self.add(it, reads));
            for member in members(module, id) {
                let flags = member_flags(module, member);
                let is_public = flags & access::MASK == access::PUBLIC;
                if !is_public && kept.reason(member) != Some(Reason::Serialized) {
                    continue;
                }
                match member.table() {
                    Some(Table::Field) => self.add_signature(&module.field_type(member)?, held),
                    Some(Table::Property) => {
                        self.add_signature(&module.method_sig(member)?.result, held)
                    }
                    _ if reads == Reads::Conventions
                        || member.id().is_some_and(|it| module.is_instance_constructor(it)) => {}
                    _ => continue,
                }
                kept.keep_member(member, Reason::Serialized);
            }
        }
        Ok(())
    }
}
