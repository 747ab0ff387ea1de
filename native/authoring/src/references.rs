//! Questions about types and members as signatures and instructions name them.

use rustc_hash::FxHashMap;
use weft_model::signature::{Primitive, TypeSig, convention};
use weft_model::{FrameworkType, Home, Module, Table, Token, rows};
use weft_toolkit::types::{Index, Reach};

use crate::wire::{Handle, Kind, Refusal, Reply, Value};
use crate::{Call, only_text};

/// The types that an enhancer has been given, by the number in their handles.
#[derive(Default)]
pub(crate) struct Signatures {
    all: Vec<TypeSig>,
    numbers: FxHashMap<TypeSig, u32>,
}

impl Signatures {
    pub fn get(&self, handle: Handle) -> Reply<&TypeSig> {
        self.all.get(handle.id as usize).ok_or_else(Refusal::protocol)
    }
}

impl Call<'_> {
    /// Modifiers, such as those of `volatile` and `init`, are no part of a value's type.
    pub(crate) fn type_ref(&mut self, of: TypeSig) -> Value {
        let Signatures { all, numbers } = &mut self.run.signatures;
        let number = *numbers.entry(of.unmodified().clone()).or_insert_with_key(|of| {
            all.push(of.clone());
            all.len() as u32 - 1
        });
        Value::handle(Kind::TypeRef, number, 0)
    }

    pub(crate) fn type_refs(&mut self, types: Vec<TypeSig>) -> Value {
        Value::List(types.into_iter().map(|of| self.type_ref(of)).collect())
    }

    pub(crate) fn type_ref_of(&mut self, token: Token) -> Reply {
        Ok(self.type_ref(self.signature_of(token)?))
    }

    /// The type as a signature would spell it, so that equal types get one handle.
    pub(crate) fn signature_of(&self, token: Token) -> Reply<TypeSig> {
        let mut primitives = Primitive::ALL.iter().copied();
        if let Some(primitive) =
            primitives.find(|it| self.module.is_type(token, "System", it.type_name()))
        {
            return Ok(TypeSig::Primitive(primitive));
        }
        let resolver = self.resolver();
        let foreign =
            token.id::<rows::TypeRef>().and_then(|_| resolver.resolve_type(Home::Own, token).ok());
        Ok(match foreign {
            Some(found) => {
                TypeSig::named(token, resolver.module(found.home).is_value_type(found.id))
            }
            None => self.module.type_of(token)?,
        })
    }

    pub(crate) fn about_type_ref(
        &mut self,
        verb: &str,
        subject: Handle,
        arguments: &[Value],
    ) -> Reply {
        let of = self.run.signatures.get(subject)?.clone();
        Ok(match (verb, of) {
            ("definition", of) => of.token().map(Value::definition).into(),
            ("arguments", of) => self.type_refs(of.arguments().to_vec()),
            (
                "elementType",
                TypeSig::Vector(inner)
                | TypeSig::Array(inner, _)
                | TypeSig::Pointer(inner)
                | TypeSig::ByRef(inner),
            ) => self.type_ref(*inner),
            ("elementType", _) => Value::Null,
            ("isValueType", of) => of.is_value_type().into(),
            ("isByRef", of) => matches!(of, TypeSig::ByRef(_)).into(),
            ("is", of) => {
                let wanted = only_text(arguments)?;
                let token = match of {
                    _ if self.module.reflection_name(&of) == wanted => return Ok(true.into()),
                    TypeSig::Primitive(it) => Some(self.core_type(it.type_name())?),
                    TypeSig::Vector(_) | TypeSig::Array(..) => Some(self.core_type("Array")?),
                    _ => of.token(),
                };
                token.map_or(Ok(false), |token| self.is(token, &wanted))?.into()
            }
            _ => return Err(Refusal::protocol()),
        })
    }

    fn core_type(&mut self, name: &'static str) -> Reply<Token> {
        Ok(self.module.framework_type(self.references, FrameworkType::core("System", name))?)
    }

    /// Whether the type, a base of it or an interface of either has the name.
    pub(crate) fn is(&self, token: Token, wanted: &str) -> Reply<bool> {
        let index = Index::new(self.references);
        let types = index.types(self.module);
        let has_name =
            |module: &Module, of| module.type_name(module.generic_definition(of)) == wanted;
        if has_name(self.module, token) {
            return Ok(true);
        }
        // A supertype has its name even where its assembly is missing.
        let ancestors = types.ancestors(types.definition(Home::Own, token)?, Reach::All)?;
        let is_found = ancestors.all.iter().any(|it| {
            let module = types.module(it.home);
            let mut parents = module.interfaces(it.id).chain([module.get(it.id).extends]);
            parents.any(|parent| !parent.is_null() && has_name(module, parent))
        });
        match &ancestors.gap {
            Some(cause) if !is_found => Err(cause.clone().into()),
            _ => Ok(is_found),
        }
    }

    pub(crate) fn about_member_ref(&mut self, verb: &str, token: Token) -> Reply {
        let module = &*self.module;
        let (parent, name) = module.member_parts(token).ok_or_else(Refusal::protocol)?;
        let is_field = module.signature_blob(token).first() == Some(&convention::FIELD);
        Ok(match verb {
            "name" => module.string(name).into(),
            "declaringType" => self.type_ref_of(parent)?,
            "type" if is_field => {
                let owner = self.signature_of(parent)?;
                self.type_ref(module.field_type(token)?.instantiate(owner.arguments(), &[])?)
            }
            "type" => self.type_ref(module.call_sig(token)?.result),
            "parameterTypes" if is_field => Value::List(Vec::new()),
            "parameterTypes" => self.type_refs(module.call_sig(token)?.params),
            "definition" if module.generic_definition(parent).table() != Some(Table::TypeDef) => {
                Value::Null
            }
            "definition" => {
                let found = match is_field {
                    true => self
                        .resolver()
                        .resolve_field(Home::Own, token)
                        .map(|it| (it.home, it.id.token())),
                    false => self
                        .resolver()
                        .resolve_method(Home::Own, token)
                        .map(|it| (it.home, it.id.token())),
                };
                found
                    .ok()
                    .filter(|(home, _)| *home == Home::Own)
                    .map(|(_, it)| Value::definition(it))
                    .into()
            }
            _ => return Err(Refusal::protocol()),
        })
    }

    /// Such as `System.DateTime.get_Now`.
    pub(crate) fn member_ref_name(&self, token: Token) -> Reply<String> {
        let (parent, name) = self.module.member_parts(token).ok_or_else(Refusal::protocol)?;
        let owner = self.module.type_name(self.module.generic_definition(parent));
        Ok(format!("{owner}.{}", self.module.string(name)))
    }
}
