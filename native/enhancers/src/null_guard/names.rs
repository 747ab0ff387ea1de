//! Names as Mono.Cecil spells them, which the messages and `ExcludeRegex` use.

use weft_model::signature::TypeSig;
use weft_model::{Module, Result, Token};
use weft_toolkit::source::{array_dimensions, type_path};

/// Such as ``Shop.Cart`1/Line``.
pub(super) fn full_type_name(module: &Module, of: Token) -> String {
    type_path(module, of).join("/")
}

/// Of a method or a property, such as `System.String Shop::Find(System.Int32)`.
pub(super) fn full_name(module: &Module, member: Token) -> Result<String> {
    let signature = module.method_sig(member)?;
    let (owner, name) = module.declared_member(member).unwrap_or_default();
    let speller = CecilSpeller { module, owner: owner.token(), member };
    Ok(format!(
        "{} {}::{}({})",
        speller.spell(&signature.result),
        full_type_name(module, owner.token()),
        module.string(name),
        speller.list(&signature.params)
    ))
}

struct CecilSpeller<'m> {
    module: &'m Module,
    owner: Token,
    member: Token,
}

impl CecilSpeller<'_> {
    fn spell(&self, of: &TypeSig) -> String {
        let named = |token: &Token| full_type_name(self.module, *token);
        match of {
            TypeSig::Primitive(primitive) => format!("System.{}", primitive.type_name()),
            TypeSig::Class(token) | TypeSig::ValueType(token) => named(token),
            TypeSig::Instance { generic, arguments, .. } => {
                format!("{}<{}>", named(generic), self.list(arguments))
            }
            TypeSig::TypeParam(number) => self.parameter(self.owner, *number),
            TypeSig::MethodParam(number) => self.parameter(self.member, *number),
            TypeSig::Vector(element) => self.spell(element) + "[]",
            TypeSig::Array(element, shape) => {
                format!("{}[{}]", self.spell(element), array_dimensions("0...", shape.rank))
            }
            TypeSig::Pointer(inner) => self.spell(inner) + "*",
            TypeSig::ByRef(inner) => self.spell(inner) + "&",
            TypeSig::FunctionPointer(it) => {
                format!("method {} *({})", self.spell(&it.result), self.list(&it.params))
            }
            TypeSig::Modified { is_required, modifier, inner } => {
                let kind = if *is_required { "modreq" } else { "modopt" };
                format!("{} {kind}({})", self.spell(inner), named(modifier))
            }
            TypeSig::Pinned(inner) => self.spell(inner),
        }
    }

    fn list(&self, types: &[TypeSig]) -> String {
        types.iter().map(|it| self.spell(it)).collect::<Vec<_>>().join(",")
    }

    fn parameter(&self, owner: Token, number: u32) -> String {
        let row = self.module.generic_params(owner).nth(number as usize);
        row.map_or_else(|| format!("!{number}"), |(_, row)| self.module.string(row.name).to_owned())
    }
}
