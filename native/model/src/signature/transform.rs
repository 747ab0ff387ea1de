//! Rebuilding and comparing signatures.

use std::convert::Infallible;

use super::{MethodSig, TypeSig};
use crate::Token;

impl TypeSig {
    /// Replaces `!n` and `!!n`. A parameter without an argument stays as it is.
    pub fn substitute(&self, type_arguments: &[TypeSig], method_arguments: &[TypeSig]) -> Self {
        match *self {
            Self::TypeParam(number) => type_arguments.get(number as usize).unwrap_or(self).clone(),
            Self::MethodParam(number) => {
                method_arguments.get(number as usize).unwrap_or(self).clone()
            }
            _ => {
                let Ok(substituted) = self.try_map_children(&mut |child| {
                    Ok::<_, Infallible>(child.substitute(type_arguments, method_arguments))
                });
                substituted
            }
        }
    }

    /// Replaces every token.
    pub fn try_map_tokens<E>(
        &self,
        map: &mut dyn FnMut(Token) -> Result<Token, E>,
    ) -> Result<Self, E> {
        let mut mapped = self.try_map_children(&mut |child| child.try_map_tokens(map))?;
        if let Self::Class(token)
        | Self::ValueType(token)
        | Self::Instance { generic: token, .. }
        | Self::Modified { modifier: token, .. } = &mut mapped
        {
            *token = map(*token)?;
        }
        Ok(mapped)
    }

    /// Whether two types have the same shape, with `same_type` judging their tokens.
    pub fn equals_by(&self, other: &Self, same_type: &dyn Fn(Token, Token) -> bool) -> bool {
        let without_tokens = |signature: &Self| {
            let mut tokens = Vec::new();
            let Ok(shape) = signature.try_map_tokens(&mut |token| {
                tokens.push(token);
                Ok::<_, Infallible>(Token::NULL)
            });
            (shape, tokens)
        };
        let ((left, left_tokens), (right, right_tokens)) =
            (without_tokens(self), without_tokens(other));
        left == right && left_tokens.into_iter().zip(right_tokens).all(|(a, b)| same_type(a, b))
    }

    fn try_map_children<E>(
        &self,
        map: &mut dyn FnMut(&Self) -> Result<Self, E>,
    ) -> Result<Self, E> {
        Ok(match self {
            Self::Primitive(_)
            | Self::Class(_)
            | Self::ValueType(_)
            | Self::TypeParam(_)
            | Self::MethodParam(_) => self.clone(),
            &Self::Instance { generic, is_value_type, ref arguments } => Self::Instance {
                generic,
                is_value_type,
                arguments: arguments.iter().map(map).collect::<Result<_, E>>()?,
            },
            Self::Vector(inner) => Self::Vector(Box::new(map(inner)?)),
            Self::Array(inner, shape) => Self::Array(Box::new(map(inner)?), shape.clone()),
            Self::Pointer(inner) => Self::Pointer(Box::new(map(inner)?)),
            Self::ByRef(inner) => Self::ByRef(Box::new(map(inner)?)),
            Self::Pinned(inner) => Self::Pinned(Box::new(map(inner)?)),
            Self::FunctionPointer(signature) => {
                Self::FunctionPointer(Box::new(signature.try_map_types(map)?))
            }
            &Self::Modified { is_required, modifier, ref inner } => {
                Self::Modified { is_required, modifier, inner: Box::new(map(inner)?) }
            }
        })
    }
}

impl MethodSig {
    pub fn substitute(&self, type_arguments: &[TypeSig], method_arguments: &[TypeSig]) -> Self {
        let Ok(substituted) = self.try_map_types(&mut |item| {
            Ok::<_, Infallible>(item.substitute(type_arguments, method_arguments))
        });
        substituted
    }

    pub fn try_map_tokens<E>(
        &self,
        map: &mut dyn FnMut(Token) -> Result<Token, E>,
    ) -> Result<Self, E> {
        self.try_map_types(&mut |item| item.try_map_tokens(map))
    }

    pub(super) fn try_map_types<E>(
        &self,
        map: &mut dyn FnMut(&TypeSig) -> Result<TypeSig, E>,
    ) -> Result<Self, E> {
        Ok(Self {
            result: map(&self.result)?,
            params: self.params.iter().map(map).collect::<Result<_, E>>()?,
            ..*self
        })
    }
}
