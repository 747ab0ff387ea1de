//! Names as Mono.Cecil spells them, which the messages and `ExcludeRegex` use, and documentation IDs.

use weft_model::signature::TypeSig;
use weft_model::{Module, Result, Table, Token, split_arity};

/// Such as ``Shop.Cart`1/Line``.
pub(super) fn full_type_name(module: &Module, of: Token) -> String {
    type_parts(module, of).join("/")
}

/// The types from the outermost in, each with its namespace.
fn type_parts(module: &Module, of: Token) -> Vec<String> {
    let parts = module.nesting(of).filter_map(|it| module.type_name_parts(it));
    let spell = |(namespace, name)| match (module.string(namespace), module.string(name)) {
        ("", name) => name.to_owned(),
        (namespace, name) => format!("{namespace}.{name}"),
    };
    let mut parts: Vec<_> = parts.map(spell).collect();
    parts.reverse();
    parts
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
                format!("{}[{}]", self.spell(element), dimensions("0...", shape.rank))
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

/// No runtime allows more than 32, and a damaged signature can claim billions.
fn dimensions(each: &str, rank: u32) -> String {
    vec![each; rank.min(32) as usize].join(",")
}

/// Of a method or a property, such as ``M:Shop.Cart`1.Add(`0,System.Int32@)`` (ECMA-334, annex D).
pub(super) fn documentation_id(module: &Module, member: Token) -> Result<String> {
    let signature = module.method_sig(member)?;
    let (owner, name) = module.declared_member(member).unwrap_or_default();
    let kind = if member.table() == Some(Table::Property) { 'P' } else { 'M' };
    let owner = type_parts(module, owner.token()).join(".");
    let mut id = format!("{kind}:{owner}.{}", module.string(name).replace('.', "#"));
    if signature.generic_count > 0 {
        id += &format!("``{}", signature.generic_count);
    }
    if !signature.params.is_empty() {
        id += &format!("({})", documented_list(module, &signature.params));
    }
    Ok(id)
}

fn documented_list(module: &Module, types: &[TypeSig]) -> String {
    types.iter().map(|it| documented(module, it)).collect::<Vec<_>>().join(",")
}

fn documented(module: &Module, of: &TypeSig) -> String {
    match of.unmodified() {
        TypeSig::Primitive(primitive) => format!("System.{}", primitive.type_name()),
        TypeSig::TypeParam(number) => format!("`{number}"),
        TypeSig::MethodParam(number) => format!("``{number}"),
        TypeSig::Vector(element) => documented(module, element) + "[]",
        TypeSig::Array(element, shape) => {
            format!("{}[{}]", documented(module, element), dimensions("0:", shape.rank))
        }
        TypeSig::Pointer(inner) => documented(module, inner) + "*",
        TypeSig::ByRef(inner) => documented(module, inner) + "@",
        named => {
            // Each nested type has its own share of the arguments.
            let (mut parts, mut rest) =
                (type_parts(module, named.token().unwrap_or_default()), named.arguments());
            for part in &mut parts {
                let (name, arity) = split_arity(part);
                let count = arity.trim_start_matches('`').parse().ok();
                if let Some((own, others)) = count.and_then(|it| rest.split_at_checked(it)) {
                    *part = format!("{name}{{{}}}", documented_list(module, own));
                    rest = others;
                }
            }
            parts.join(".")
        }
    }
}
