//! Which types convert to which (ECMA-335 I.8.7).

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::Token;
use weft_model::flags::generic_param;
use weft_model::signature::Primitive;

use super::{Def, Fault, Kind, List, Slot, Ty, World};
use crate::limits;

/// An error means that it cannot be told.
pub(crate) type Answer = Result<bool, Fault>;

/// The generic interfaces that every vector has.
const VECTOR_INTERFACES: [&str; 5] =
    ["IList`1", "ICollection`1", "IEnumerable`1", "IReadOnlyList`1", "IReadOnlyCollection`1"];

#[derive(Default)]
pub(super) struct Relations {
    supertypes: FxHashMap<(Token, Ty), (List, Option<Fault>)>,
    assignable: FxHashMap<(Token, Ty, Ty), Answer>,
    steps_left: u32,
}

impl World<'_> {
    /// A type, its bases and its interfaces; for a generic parameter, those of its constraints.
    /// With a fault, the list is incomplete.
    pub fn supertypes(&mut self, ty: Ty) -> (List, Option<Fault>) {
        let key = (
            if self.is_generic_param(ty) { self.scope_key(self.traits(ty)) } else { Token::NULL },
            ty,
        );
        if let Some(&found) = self.relations.supertypes.get(&key) {
            return found;
        }
        let (mut all, mut fault, mut next) = (vec![ty], None, 0);
        let mut seen = FxHashSet::from_iter([ty]);
        while let Some(&current) = all.get(next) {
            next += 1;
            match self.direct_supertypes(current) {
                Ok((base, others)) => {
                    let direct = base.into_iter().chain(self.items(others).iter().copied());
                    all.extend(direct.filter(|&parent| seen.insert(parent)));
                }
                Err(cause) => fault = fault.or(Some(cause)),
            }
            if all.len() > limits::SUPERTYPES {
                (fault, next) = (Some(Fault::TOO_COMPLEX), all.len());
            }
        }
        let found = (self.list(&all), fault);
        self.relations.supertypes.insert(key, found);
        found
    }

    fn direct_supertypes(&mut self, ty: Ty) -> Result<(Option<Ty>, List), Fault> {
        if let Some(def) = self.definition(ty)? {
            let interfaces = self.parents(def).1;
            return Ok((
                self.base(ty)?,
                self.substitute_all(interfaces, self.arguments(ty), List::default()),
            ));
        }
        if matches!(self.kind(ty), Kind::Vector(_) | Kind::Array(..)) {
            return Ok((Some(self.system_type("Array")), List::default()));
        }
        let Some(param) = self.generic_param(ty) else { return Ok((None, List::default())) };
        Ok((
            (param.flags & generic_param::VALUE_TYPE != 0).then(|| self.system_type("ValueType")),
            param.constraints,
        ))
    }

    pub fn is_generic_param(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::TypeParam(_) | Kind::MethodParam(_))
    }

    /// Whether every value of the type is an object reference.
    pub fn is_reference(&mut self, ty: Ty) -> Answer {
        self.known(ty)?;
        if !self.is_generic_param(ty) {
            return Ok(self.slot(ty) == Slot::Object);
        }
        let (bounds, fault) = self.supertypes(ty);
        for at in bounds {
            let bound = self.item(at);
            let is_class = self.slot(bound) == Slot::Object
                && bound != Ty::OBJECT
                && !self.info(bound).is_some_and(|it| {
                    it.is_interface() || it.is("System", "ValueType") || it.is("System", "Enum")
                });
            if is_class
                || self
                    .generic_param(bound)
                    .is_some_and(|it| it.flags & generic_param::REFERENCE_TYPE != 0)
            {
                return Ok(true);
            }
        }
        fault.map_or(Ok(false), Err)
    }

    /// Whether a value of the type may be one that must stay on the stack.
    pub fn is_stack_only(&mut self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::ByRef(_) | Kind::Primitive(Primitive::TypedReference) => true,
            Kind::Named(def, _) => self.def(def).is_ref_struct,
            _ => self
                .generic_param(ty)
                .is_some_and(|it| it.flags & generic_param::ALLOWS_REF_STRUCT != 0),
        }
    }

    /// Whether an object of type `from`, boxed if that is a value type, is also a `to`.
    #[inline]
    pub fn assignable(&mut self, from: Ty, to: Ty) -> Answer {
        if from == to || to == Ty::OBJECT || from == Ty::NULL {
            return Ok(true);
        }
        let key = (self.scope_key(self.traits(from).with(self.traits(to))), from, to);
        if let Some(&answer) = self.relations.assignable.get(&key) {
            return answer;
        }
        // Only whole answers are kept, so that none depends on how many steps were left.
        self.relations.steps_left = limits::CONVERSION_STEPS;
        let answer = self.converts(from, to);
        self.relations.assignable.insert(key, answer);
        answer
    }

    fn converts(&mut self, from: Ty, to: Ty) -> Answer {
        if from == to || to == Ty::OBJECT {
            return Ok(true);
        }
        self.relations.steps_left =
            self.relations.steps_left.checked_sub(1).ok_or(Fault::TOO_COMPLEX)?;
        let target = self.known(to)?;
        match (self.known(from)?, target) {
            (Kind::Either(sources), _) => {
                return self.all(sources, |world, source| world.converts(source, to));
            }
            (_, Kind::Either(targets)) => {
                return self.any(targets, |world, target| world.converts(from, target));
            }
            _ => {}
        }
        let (supertypes, fault) = self.supertypes(from);
        if self.items(supertypes).contains(&to) {
            return Ok(true);
        }
        let found = self.any(supertypes, |world, supertype| world.varies(supertype, target))?;
        fault.filter(|_| !found).map_or(Ok(found), Err)
    }

    fn all(&mut self, types: List, mut test: impl FnMut(&mut Self, Ty) -> Answer) -> Answer {
        self.any(types, |world, ty| test(world, ty).map(|holds| !holds)).map(|fails| !fails)
    }

    fn any(&mut self, types: List, mut test: impl FnMut(&mut Self, Ty) -> Answer) -> Answer {
        let mut answer = Ok(false);
        for at in types {
            match test(self, self.item(at)) {
                Ok(true) => return Ok(true),
                other => answer = answer.and(other),
            }
        }
        answer
    }

    /// The conversions that come from the variance of arrays, interfaces and delegates.
    fn varies(&mut self, from: Ty, to: Kind) -> Answer {
        match (self.kind(from), to) {
            (Kind::Vector(from), Kind::Vector(to) | Kind::Array(to, 1)) => {
                self.element_converts(from, to)
            }
            (Kind::Array(from, rank), Kind::Array(to, other)) if rank == other => {
                self.element_converts(from, to)
            }
            (Kind::Vector(element), Kind::Named(def, arguments)) => match *self.items(arguments) {
                [to] if VECTOR_INTERFACES
                    .iter()
                    .any(|name| self.def(def).is("System.Collections.Generic", name)) =>
                {
                    self.element_converts(element, to)
                }
                _ => Ok(false),
            },
            (Kind::Named(def, from), Kind::Named(other, to))
                if def == other && self.def(def).has_variance =>
            {
                self.arguments_vary(def, from, to)
            }
            _ => Ok(false),
        }
    }

    fn arguments_vary(&mut self, def: Def, from: List, to: List) -> Answer {
        let params = self.generic_params(self.def(def).home, self.def(def).id.token());
        for (param, (from, to)) in params.iter().zip(from.into_iter().zip(to)) {
            let (from, to) = (self.item(from), self.item(to));
            let converts = from == to
                || match param.flags & generic_param::VARIANCE {
                    generic_param::COVARIANT => {
                        self.is_reference(from)? && self.converts(from, to)?
                    }
                    generic_param::CONTRAVARIANT => {
                        self.is_reference(to)? && self.converts(to, from)?
                    }
                    _ => false,
                };
            if !converts {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn element_converts(&mut self, from: Ty, to: Ty) -> Answer {
        Ok(self.same_storage(from, to) || self.is_reference(from)? && self.converts(from, to)?)
    }

    /// Whether memory of one type can be read and written as the other: signs, enums and what a pointer points to aside.
    #[inline]
    pub fn same_storage(&self, a: Ty, b: Ty) -> bool {
        a == b
            || self.slot(a) == Slot::Any
            || self.slot(b) == Slot::Any
            || self.storage(a) == self.storage(b)
    }

    fn storage(&self, ty: Ty) -> Ty {
        let primitive = match self.kind(ty) {
            Kind::Primitive(primitive) => Some(primitive),
            Kind::Named(def, _) => self.def(def).underlying,
            Kind::Pointer(_) | Kind::Function(_) => Some(Primitive::IntPtr),
            _ => None,
        };
        primitive.map_or(ty, |primitive| {
            Ty::of(match primitive {
                Primitive::Boolean | Primitive::Byte => Primitive::SByte,
                Primitive::Char | Primitive::UInt16 => Primitive::Int16,
                Primitive::UInt32 => Primitive::Int32,
                Primitive::UInt64 => Primitive::Int64,
                Primitive::UIntPtr => Primitive::IntPtr,
                other => other,
            })
        })
    }

    /// Whether one plain value is taken for another. Compilers can leave out all trace of a cast between pointers.
    pub fn is_pun(&self, a: Ty, b: Ty) -> bool {
        [a, b].into_iter().all(|ty| match self.kind(ty) {
            _ if self.dialect.is_fsharp && self.slot(ty) == Slot::Struct => true,
            Kind::Named(def, arguments) => self.def(def).is_value_type && arguments.is_empty(),
            _ => matches!(self.slot(ty), Slot::Int32 | Slot::Int64 | Slot::Native | Slot::Float),
        })
    }

    /// Whether what is stored as `from` can be used as `to` without a change of representation.
    pub fn reads_as(&mut self, from: Ty, to: Ty) -> bool {
        if self.same_storage(from, to) {
            return true;
        }
        let answer = self
            .is_reference(from)
            .and_then(|is_reference| Ok(is_reference && self.assignable(from, to)?));
        self.holds(answer)
    }

    /// The type of an object that is an `a` or a `b`. It is `a` if that already says so.
    pub fn either(&mut self, a: Ty, b: Ty) -> Ty {
        let answer = self.assignable(b, a);
        if self.slot(a) == Slot::Any || answer == Ok(true) {
            return a;
        }
        if self.assignable(a, b) == Ok(true) {
            return b;
        }
        let mut alternatives: Vec<Ty> = Vec::new();
        for ty in [a, b] {
            let parts = match self.kind(ty) {
                Kind::Either(parts) => self.items(parts),
                _ => std::slice::from_ref(&ty),
            };
            for part in parts {
                if !alternatives.contains(part) {
                    alternatives.push(*part);
                }
            }
        }
        if alternatives.len() > limits::ALTERNATIVES {
            return Ty::ANY;
        }
        let alternatives = self.list(&alternatives);
        self.intern(Kind::Either(alternatives))
    }
}
