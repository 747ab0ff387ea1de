//! Types and signatures.

use std::rc::Rc;

use weft_model::signature::{ArrayShape, MethodSig, TypeSig};
use weft_model::{Error, Result, Table, Token, rows};

use super::{Generics, Printer, put_list};
use crate::keywords::spell_convention;
use crate::limits::ARRAY_RANK;
use crate::literal;

impl Printer<'_> {
    /// `[scope]Namespace.Outer/Inner`, of a `TypeDef`, a `TypeRef` or an `ExportedType`.
    pub(crate) fn class_name(&self, token: Token) -> Result<Rc<str>> {
        if let Some(known) = self.type_names.borrow().get(&token) {
            return Ok(known.clone());
        }
        let module = self.module;
        if !module.contains(token) || module.type_name_parts(token).is_none() {
            return Err(Error::malformed(format!("{token} is not a type")));
        }
        let mut path: Vec<Token> = module.nesting(token).collect();
        path.reverse();
        let outermost = path.first().and_then(|it| it.id::<rows::TypeRef>());
        let scope = outermost.map(|id| self.scope(module.get(id).scope)).unwrap_or_default();
        let parts: Vec<_> = path.iter().map(|&part| self.simple_name(part)).collect();
        let name: Rc<str> = (scope + &parts.join("/")).into();
        self.type_names.borrow_mut().insert(token, name.clone());
        Ok(name)
    }

    /// The name in a type's own declaration.
    pub(crate) fn simple_name(&self, token: Token) -> String {
        let module = self.module;
        let (namespace, name) = module.type_name_parts(token).unwrap_or_default();
        let is_nested = module.enclosing(token).is_some();
        literal::type_name(module.string(namespace), module.string(name), is_nested)
    }

    pub(super) fn scope(&self, scope: Token) -> String {
        let module = self.module;
        if let Some(id) = scope.id() {
            return format!("[{}]", self.assembly_scope(id));
        }
        let other = scope.id::<rows::ModuleRef>().map(|id| module.get(id).name);
        match other.or(scope.id::<rows::Module>().map(|id| module.get(id).name)) {
            Some(name) => format!("[.module {}]", literal::name(module.string(name))),
            None => "[*]".to_owned(),
        }
    }

    /// A type where a token is wanted, as after `box` or `extends`.
    pub(super) fn put_type_token(&self, out: &mut String, token: Token) -> Result<()> {
        match token.table() {
            Some(Table::TypeSpec) => {
                self.put_type(out, &self.module.type_of(token)?, Generics::Own, false)
            }
            _ => self.class_name(token).map(|name| out.push_str(&name)),
        }
    }

    /// Within a modifier no further `TypeSpec` is followed, since they could form a cycle.
    pub(super) fn put_type(
        &self,
        out: &mut String,
        of: &TypeSig,
        generics: Generics,
        in_modifier: bool,
    ) -> Result<()> {
        let put =
            |out: &mut String, inner: &TypeSig| self.put_type(out, inner, generics, in_modifier);
        let named = |out: &mut String, token, is_value_type| {
            out.push_str(if is_value_type { "valuetype " } else { "class " });
            self.class_name(token).map(|name| out.push_str(&name))
        };
        let parameter = |out: &mut String, mark: &str, names: &[Option<String>], number: u32| {
            let name = names.get(number as usize).filter(|_| generics == Generics::Own);
            out.push_str(mark);
            out.push_str(&name.cloned().flatten().unwrap_or_else(|| number.to_string()));
        };
        match of {
            TypeSig::Primitive(primitive) => out.push_str(primitive.keyword()),
            TypeSig::Class(token) => named(out, *token, false)?,
            TypeSig::ValueType(token) => named(out, *token, true)?,
            TypeSig::Instance { generic, is_value_type, arguments } => {
                named(out, *generic, *is_value_type)?;
                out.push('<');
                put_list(out, arguments, put)?;
                out.push('>');
            }
            TypeSig::TypeParam(number) => parameter(out, "!", &self.class_generics, *number),
            TypeSig::MethodParam(number) => parameter(out, "!!", &self.method_generics, *number),
            TypeSig::Vector(inner) => put(out, inner).map(|()| out.push_str("[]"))?,
            TypeSig::Array(inner, shape) => put(out, inner).and_then(|()| put_shape(out, shape))?,
            TypeSig::Pointer(inner) => put(out, inner).map(|()| out.push('*'))?,
            TypeSig::ByRef(inner) => put(out, inner).map(|()| out.push('&'))?,
            TypeSig::Pinned(inner) => put(out, inner).map(|()| out.push_str(" pinned"))?,
            TypeSig::FunctionPointer(signature) => {
                out.extend(["method ", &spell_convention(signature.convention)]);
                put(out, &signature.result)?;
                out.push_str(" *");
                put_params(out, signature, put)?;
            }
            TypeSig::Modified { is_required, modifier, inner } => {
                put(out, inner)?;
                out.push_str(if *is_required { " modreq(" } else { " modopt(" });
                if modifier.table() == Some(Table::TypeSpec) && !in_modifier {
                    self.put_type(out, &self.module.type_of(*modifier)?, generics, true)?;
                } else {
                    out.push_str(&self.class_name(*modifier)?);
                }
                out.push(')');
            }
        }
        Ok(())
    }

    /// The calling convention and the result, then what `put_name` writes, then the parameters.
    pub(super) fn put_signature(
        &self,
        out: &mut String,
        signature: &MethodSig,
        generics: Generics,
        put_name: impl FnOnce(&mut String) -> Result<()>,
    ) -> Result<()> {
        let put = |out: &mut String, of: &TypeSig| self.put_type(out, of, generics, false);
        out.push_str(&spell_convention(signature.convention));
        put(out, &signature.result)?;
        put_name(out)?;
        put_params(out, signature, put)
    }
}

fn put_params(
    out: &mut String,
    signature: &MethodSig,
    put: impl Fn(&mut String, &TypeSig) -> Result<()>,
) -> Result<()> {
    out.push('(');
    put_list(out, signature.params.iter().enumerate(), |out, (index, param)| {
        out.push_str(if signature.sentinel == Some(index) { "..., " } else { "" });
        put(out, param)
    })?;
    out.push(')');
    Ok(())
}

fn put_shape(out: &mut String, shape: &ArrayShape) -> Result<()> {
    if !(1..=ARRAY_RANK).contains(&shape.rank) {
        return Err(Error::malformed(format!("an array cannot have {} dimensions", shape.rank)));
    }
    let dimension = |index: usize| match (shape.lower_bounds.get(index), shape.sizes.get(index)) {
        (Some(&lower), Some(&size)) => {
            format!("{lower}...{}", i64::from(lower) + i64::from(size) - 1)
        }
        (Some(lower), None) => format!("{lower}..."),
        (None, Some(size)) => size.to_string(),
        (None, None) if shape.rank == 1 => "...".to_owned(),
        (None, None) => String::new(),
    };
    let dimensions: Vec<_> = (0..shape.rank as usize).map(dimension).collect();
    out.extend(["[", &dimensions.join(","), "]"]);
    Ok(())
}
