//! Lets code that asks a library's assembly for an attribute, as a rule its version, still get the library's.
//!
//! A type carries those attributes now, and the code asks that: `MemberInfo` has the same methods as `Assembly`.

use std::collections::BTreeMap;

use weft_model::flags::type_def;
use weft_model::il::{Instruction, Item, Op};
use weft_model::signature::TypeSig;
use weft_model::{FrameworkType, INJECTED_PREFIX, MethodId, Module, Token, TypeDefId};
use weft_toolkit::build::Importer;

use super::{ASSEMBLY, Combiner, Result};
use crate::choice::AttributeRead;

const MEMBER_INFO: FrameworkType = FrameworkType::core("System.Reflection", "MemberInfo");

/// By member.
pub(super) type Carriers = BTreeMap<usize, TypeDefId>;

impl Combiner<'_> {
    pub(super) fn declare_carriers(&mut self, reads: &[AttributeRead]) -> Result<Carriers> {
        let mut carriers = Carriers::new();
        for (part, member, module) in self.parts() {
            if !reads.iter().any(|it| it.subject == member) {
                continue;
            }
            let flags = type_def::NOT_PUBLIC | type_def::INTERFACE | type_def::ABSTRACT;
            let mut namespace = format!("<{}>", self.plan.pool.name(member));
            let name = format!("{INJECTED_PREFIX}Assembly");
            // A part may have merged the same library before.
            while self.target.find_type(&namespace, &name).is_some() {
                namespace.push('_');
            }
            let carrier = self.target.add_type(&namespace, &name, flags, Token::NULL);
            for id in module.attributes(ASSEMBLY) {
                self.cloners[part].declare(&mut self.target, id, Some(carrier.token()))?;
            }
            carriers.insert(member, carrier);
        }
        Ok(carriers)
    }

    /// From the last to the first, so that the positions of the others stay right.
    pub(super) fn redirect_attribute_reads(
        &mut self,
        reads: &[AttributeRead],
        carriers: &Carriers,
    ) -> Result<()> {
        for read in reads.iter().rev() {
            let copy: Option<MethodId> = self.copy_of(read.member, read.method).and_then(Token::id);
            let Some((method, &carrier)) = copy.zip(carriers.get(&read.subject)) else { continue };
            let mut importer = Importer::new(&mut self.target, self.plan.pool);
            let (type_of, member_info) =
                (importer.type_from_handle()?, importer.framework_type(MEMBER_INFO)?);

            let mut body = self.target.body(method)?;
            let places =
                body.items.iter().enumerate().filter(|(_, it)| matches!(it, Item::Instruction(_)));
            let places: Vec<usize> = places.map(|(place, _)| place).collect();
            let Some((&taking, &asking)) = places.get(read.taking).zip(places.get(read.asking))
            else {
                continue;
            };
            if let Item::Instruction(call) = &mut body.items[asking] {
                *call = Instruction::new(
                    call.op,
                    for_member(&mut self.target, call.token(), member_info)?,
                );
            }
            let instead = [
                Instruction::new(Op::Pop, ()),
                Instruction::new(Op::Ldtoken, carrier),
                Instruction::new(Op::Call, type_of),
            ];
            body.items.splice(taking + 1..taking + 1, instead.map(Item::Instruction));
            self.target.set_body(method, &body)?;
        }
        Ok(())
    }
}

/// The method that does for a `MemberInfo` what this one does for an `Assembly`.
fn for_member(module: &mut Module, callee: Token, member_info: Token) -> Result<Token> {
    let (mut parent, name) = module.member_parts(callee).unwrap_or_default();
    let (name, mut signature) = (module.string(name).to_owned(), module.method_sig(callee)?);
    let has_this = signature.has_implicit_this();
    match signature.params.first_mut().filter(|_| !has_this) {
        Some(first) => *first = TypeSig::Class(member_info),
        None => parent = member_info,
    }
    let method = module.method_ref(parent, &name, &signature);
    if module.uninstantiated(callee) == callee {
        return Ok(method);
    }
    let arguments = module.method_arguments(callee)?;
    Ok(module.method_spec(method, &arguments).token())
}
