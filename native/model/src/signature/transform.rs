//! Rebuilding and comparing signatures.

use std::convert::Infallible;

use super::{MethodSig, TypeSig};
use crate::{Error, Result, limits};

type MapToken<'a, T, U, E> = &'a mut dyn FnMut(T) -> Result<U, E>;

/// Something for each `!n` and each `!!n`.
struct Arguments<'a, A> {
    of_type: &'a [A],
    of_method: &'a [A],
}

impl<A> Arguments<'_, A> {
    const NONE: Self = Self { of_type: &[], of_method: &[] };

    fn get<T>(&self, parameter: &TypeSig<T>) -> Option<&A> {
        match *parameter {
            TypeSig::TypeParam(number) => self.of_type.get(number as usize),
            TypeSig::MethodParam(number) => self.of_method.get(number as usize),
            _ => None,
        }
    }
}

type MapType<'a, T, U, E> = &'a mut dyn FnMut(&TypeSig<T>) -> Result<TypeSig<U>, E>;

#[derive(Clone, Copy)]
struct Extent {
    parts: u32,
    depth: u32,
}

impl<T: Copy> TypeSig<T> {
    /// Replaces `!n` and `!!n`. A parameter without an argument stays as it is.
    ///
    /// Each round can multiply a type's size, so a result past the [`limits`] is refused before it is built.
    pub fn instantiate(&self, of_type: &[Self], of_method: &[Self]) -> Result<Self> {
        check_extents([self], of_type, of_method)?;
        Ok(self.substitute(of_type, of_method))
    }

    /// The same where the size cannot grow: the arguments are other parameters, or have been part of the type.
    pub fn substitute(&self, of_type: &[Self], of_method: &[Self]) -> Self {
        let Ok(substituted) =
            self.rebuild(&mut Ok::<_, Infallible>, &Arguments { of_type, of_method });
        substituted
    }

    /// Replaces every token.
    pub fn try_map_tokens<U: Copy, E>(&self, map: MapToken<'_, T, U, E>) -> Result<TypeSig<U>, E> {
        self.rebuild(map, &Arguments::NONE)
    }

    pub fn map_tokens<U: Copy>(&self, mut map: impl FnMut(T) -> U) -> TypeSig<U> {
        let Ok(mapped) = self.try_map_tokens(&mut |token| Ok::<_, Infallible>(map(token)));
        mapped
    }

    /// Every token, those of type arguments first.
    pub fn tokens(&self) -> Vec<T> {
        let mut tokens = Vec::new();
        self.map_tokens(|token| tokens.push(token));
        tokens
    }

    /// Whether two types have the same shape, with `same_type` judging their tokens.
    pub fn equals_by(&self, other: &Self, same_type: &dyn Fn(T, T) -> bool) -> bool {
        self.map_tokens(drop) == other.map_tokens(drop)
            && self.tokens().into_iter().zip(other.tokens()).all(|(a, b)| same_type(a, b))
    }

    /// The types directly within this one.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (first, rest) = match self {
            Self::Instance { arguments, .. } => (None, arguments.as_slice()),
            Self::FunctionPointer(signature) => {
                (Some(&signature.result), signature.params.as_slice())
            }
            Self::Vector(inner)
            | Self::Array(inner, _)
            | Self::Pointer(inner)
            | Self::ByRef(inner)
            | Self::Pinned(inner)
            | Self::Modified { inner, .. } => (Some(&**inner), &[][..]),
            _ => (None, &[][..]),
        };
        first.into_iter().chain(rest)
    }

    fn extent(&self, arguments: &Arguments<'_, Extent>) -> Extent {
        if let Some(&known) = arguments.get(self) {
            return known;
        }
        self.children().fold(Extent { parts: 1, depth: 0 }, |whole, child| {
            let child = child.extent(arguments);
            Extent {
                parts: whole.parts.saturating_add(child.parts),
                depth: whole.depth.max(child.depth + 1),
            }
        })
    }

    fn rebuild<U: Copy, E>(
        &self,
        map: MapToken<'_, T, U, E>,
        arguments: &Arguments<'_, TypeSig<U>>,
    ) -> Result<TypeSig<U>, E> {
        if let Some(argument) = arguments.get(self) {
            return Ok(argument.clone());
        }
        let mut inside = |inner: &Self| inner.rebuild(map, arguments);
        Ok(match *self {
            Self::Primitive(primitive) => TypeSig::Primitive(primitive),
            Self::Class(token) => TypeSig::Class(map(token)?),
            Self::ValueType(token) => TypeSig::ValueType(map(token)?),
            Self::TypeParam(number) => TypeSig::TypeParam(number),
            Self::MethodParam(number) => TypeSig::MethodParam(number),
            Self::Instance { generic, is_value_type, ref arguments } => TypeSig::Instance {
                arguments: arguments.iter().map(inside).collect::<Result<_, E>>()?,
                generic: map(generic)?,
                is_value_type,
            },
            Self::Vector(ref inner) => inside(inner)?.vector(),
            Self::Array(ref inner, ref shape) => {
                TypeSig::Array(inside(inner)?.into(), shape.clone())
            }
            Self::Pointer(ref inner) => TypeSig::Pointer(inside(inner)?.into()),
            Self::ByRef(ref inner) => inside(inner)?.by_ref(),
            Self::Pinned(ref inner) => TypeSig::Pinned(inside(inner)?.into()),
            Self::FunctionPointer(ref signature) => {
                TypeSig::FunctionPointer(signature.try_map_types(&mut inside)?.into())
            }
            Self::Modified { is_required, modifier, ref inner } => TypeSig::Modified {
                inner: inside(inner)?.into(),
                modifier: map(modifier)?,
                is_required,
            },
        })
    }
}

impl<T: Copy> MethodSig<T> {
    /// See [`TypeSig::instantiate`].
    pub fn instantiate(&self, of_type: &[TypeSig<T>], of_method: &[TypeSig<T>]) -> Result<Self> {
        check_extents(self.params.iter().chain([&self.result]), of_type, of_method)?;
        Ok(self.substitute(of_type, of_method))
    }

    /// See [`TypeSig::substitute`].
    pub fn substitute(&self, of_type: &[TypeSig<T>], of_method: &[TypeSig<T>]) -> Self {
        let Ok(substituted) = self
            .try_map_types(&mut |item| Ok::<_, Infallible>(item.substitute(of_type, of_method)));
        substituted
    }

    pub fn try_map_tokens<U: Copy, E>(
        &self,
        map: MapToken<'_, T, U, E>,
    ) -> Result<MethodSig<U>, E> {
        self.try_map_types(&mut |item| item.try_map_tokens(map))
    }

    pub(super) fn try_map_types<U, E>(&self, map: MapType<'_, T, U, E>) -> Result<MethodSig<U>, E> {
        let &Self { convention, generic_count, sentinel, .. } = self;
        let result = map(&self.result)?;
        let params = self.params.iter().map(map).collect::<Result<_, E>>()?;
        Ok(MethodSig { convention, generic_count, result, params, sentinel })
    }
}

fn check_extents<'a, T: Copy + 'a>(
    types: impl IntoIterator<Item = &'a TypeSig<T>>,
    of_type: &[TypeSig<T>],
    of_method: &[TypeSig<T>],
) -> Result<()> {
    if of_type.is_empty() && of_method.is_empty() {
        return Ok(());
    }
    let measure =
        |all: &[TypeSig<T>]| all.iter().map(|it| it.extent(&Arguments::NONE)).collect::<Vec<_>>();
    let arguments = Arguments { of_type: &measure(of_type), of_method: &measure(of_method) };
    for Extent { parts, depth } in types.into_iter().map(|it| it.extent(&arguments)) {
        let excess = if depth > limits::SIGNATURE_NESTING {
            format!("nests more than {} levels deep", limits::SIGNATURE_NESTING)
        } else if parts > limits::TYPE_SIZE {
            format!("has more than {} parts", limits::TYPE_SIZE)
        } else {
            continue;
        };
        return Err(Error::limit(format!("with its type arguments put in, a type {excess}")));
    }
    Ok(())
}
