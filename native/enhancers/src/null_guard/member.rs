//! A method with the values that pass through it, and the attributes on those.

use rustc_hash::FxHashMap;
use weft_model::flags::{param, semantics};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{MethodId, Module, ParamId, PropertyId, Result, Token, rows};

/// Parameters count from zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Argument(usize),
    /// What an `out` or a `ref` holds at the end.
    Output(usize),
    Result,
    /// What an async method completes its task with.
    Awaited,
}

pub(super) struct Member<'m> {
    pub module: &'m Module,
    pub method: MethodId,
    pub signature: MethodSig,
    /// The property whose accessor this is.
    pub property: Option<PropertyId>,
    /// The result's row and then those of the parameters; null where there is none.
    rows: Vec<ParamId>,
}

impl<'m> Member<'m> {
    pub fn new(module: &'m Module, method: MethodId, property: Option<PropertyId>) -> Result<Self> {
        let signature = module.method_sig(method.token())?;
        let mut rows = vec![ParamId::default(); signature.params.len() + 1];
        for id in module.params(method) {
            if let Some(row) = rows.get_mut(usize::from(module.get(id).sequence)) {
                *row = id;
            }
        }
        Ok(Self { module, method, signature, property, rows })
    }

    pub fn row(&self, value: Value) -> ParamId {
        let sequence = match value {
            Value::Argument(position) | Value::Output(position) => position + 1,
            Value::Result | Value::Awaited => 0,
        };
        self.rows.get(sequence).copied().unwrap_or_default()
    }

    /// Its flags are empty and it has no name where the row is missing.
    pub fn parameter(&self, position: usize) -> rows::Param {
        match self.row(Value::Argument(position)) {
            id if id.token().is_null() => rows::Param::default(),
            id => self.module.get(id),
        }
    }

    /// `[Out] byte[]` and `[In, Out] ref` have the flag of an `out` too, but bring a value in.
    pub fn is_out(&self, position: usize) -> bool {
        self.parameter(position).flags & (param::IN | param::OUT) == param::OUT
            && is_by_ref(&self.signature.params[position])
    }

    pub fn declared_type(&self, value: Value) -> &TypeSig {
        let result = &self.signature.result;
        match value {
            Value::Argument(position) | Value::Output(position) => &self.signature.params[position],
            Value::Result => result,
            Value::Awaited => result.arguments().first().unwrap_or(result),
        }
    }

    /// The property, if this is a getter's result or a setter's value rather than an index.
    pub fn property_of(&self, value: Value) -> Option<PropertyId> {
        self.property.filter(|_| match value {
            Value::Argument(position) => {
                self.signature.result.is_void() && position + 1 == self.signature.params.len()
            }
            Value::Result => true,
            Value::Output(_) | Value::Awaited => false,
        })
    }
}

/// The type itself, or what a `ref` to it refers to.
pub(super) fn referent(declared: &TypeSig) -> &TypeSig {
    match declared.unmodified() {
        TypeSig::ByRef(inner) => inner.unmodified(),
        other => other,
    }
}

pub(super) fn is_by_ref(declared: &TypeSig) -> bool {
    matches!(declared.unmodified(), TypeSig::ByRef(_))
}

pub(super) fn properties_by_accessor(module: &Module) -> FxHashMap<MethodId, PropertyId> {
    let rows = module.ids::<rows::MethodSemantics>().map(|id| module.get(id));
    rows.filter(|row| row.semantics & (semantics::GETTER | semantics::SETTER) != 0)
        .filter_map(|row| Some((row.method, row.association.id()?)))
        .collect()
}

/// The names of a row's attributes, without their namespaces: users define these annotations themselves.
pub(super) fn attribute_names(module: &Module, row: Token) -> impl Iterator<Item = &str> {
    let types = module.attributes(row).map(|attribute| module.attribute_type(attribute));
    types.filter_map(|of| Some(module.string(module.type_name_parts(of)?.1)))
}

pub(super) fn has_any(module: &Module, row: impl Into<Token>, names: &[&str]) -> bool {
    attribute_names(module, row.into()).any(|name| names.contains(&name))
}
