//! The IDs by which XML documentation names members.

use weft_model::signature::TypeSig;
use weft_model::{Module, Result, Table, Token, split_arity};

/// The types from the outermost in, each with its namespace.
pub fn type_path(module: &Module, of: Token) -> Vec<String> {
    let parts = module.nesting(of).filter_map(|it| module.type_name_parts(it));
    let spell = |(namespace, name)| match (module.string(namespace), module.string(name)) {
        ("", name) => name.to_owned(),
        (namespace, name) => format!("{namespace}.{name}"),
    };
    let mut parts: Vec<_> = parts.map(spell).collect();
    parts.reverse();
    parts
}

/// `each` once for each dimension. No runtime allows more than 32, and a damaged signature can claim billions.
pub fn array_dimensions(each: &str, rank: u32) -> String {
    vec![each; rank.min(32) as usize].join(",")
}

/// Of a method or a property, such as ``M:Shop.Cart`1.Add(`0,System.Int32@)`` (ECMA-334, annex D).
pub fn documentation_id(module: &Module, member: Token) -> Result<String> {
    let signature = module.method_sig(member)?;
    let (owner, name) = module.declared_member(member).unwrap_or_default();
    let kind = if member.table() == Some(Table::Property) { 'P' } else { 'M' };
    let owner = type_path(module, owner.token()).join(".");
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
            format!("{}[{}]", documented(module, element), array_dimensions("0:", shape.rank))
        }
        TypeSig::Pointer(inner) => documented(module, inner) + "*",
        TypeSig::ByRef(inner) => documented(module, inner) + "@",
        named => {
            // Each nested type has its own share of the arguments.
            let (mut parts, mut rest) =
                (type_path(module, named.token().unwrap_or_default()), named.arguments());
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
