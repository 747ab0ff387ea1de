//! Whether a type can be loaded in the current scope (ECMA-335 II.9.11).

use weft_model::flags::{access, generic_param};
use weft_model::{Home, Token};

use super::definitions::GenericParam;
use super::relations::Answer;
use super::{Fault, Kind, List, Slot, Ty, World, parts_of};
use crate::codes;
use crate::finding::Problem;

impl<'a> World<'a> {
    /// Checks that the type is known, that its generic parameters exist and that its constraints are met.
    #[inline]
    pub fn check_type(&mut self, ty: Ty) -> Result<(), Fault> {
        let kind = self.known(ty)?;
        let traits = self.traits(ty);
        if !traits.has_generics {
            return Ok(());
        }
        let key = (self.scope_key(traits), ty);
        if let Some(&outcome) = self.checked.get(&key) {
            return outcome;
        }
        let outcome = self.check_generic(ty, kind);
        self.checked.insert(key, outcome);
        outcome
    }

    fn check_generic(&mut self, ty: Ty, kind: Kind) -> Result<(), Fault> {
        let (first, rest) = parts_of(kind);
        first.map_or(Ok(()), |part| self.check_type(part))?;
        rest.into_iter().try_for_each(|at| self.check_type(self.item(at)))?;
        let text = match kind {
            Kind::TypeParam(_) | Kind::MethodParam(_) if self.generic_param(ty).is_none() => {
                format!("there is no generic parameter {} here", self.name(ty))
            }
            Kind::Named(_, arguments) if arguments.is_empty() => {
                format!("{} lacks its type arguments", self.name(ty))
            }
            Kind::Named(def, arguments) => {
                let info = *self.def(def);
                return self.check_arguments(
                    info.home,
                    info.id.token(),
                    arguments,
                    List::default(),
                );
            }
            Kind::Vector(element) | Kind::Array(element, _) if self.is_stack_only(element) => {
                format!(
                    "{} allows ref structs, and so cannot be an array's element",
                    self.name(element)
                )
            }
            _ => return Ok(()),
        };
        Err(self.broken(Problem::new(codes::BAD_SIGNATURE, text)))
    }

    /// Checks the arguments of a generic method if there are any, and else those of a generic type.
    pub(super) fn check_arguments(
        &mut self,
        home: Home<'a>,
        owner: Token,
        of_type: List,
        of_method: List,
    ) -> Result<(), Fault> {
        let params = self.generic_params(home, owner);
        for (&param, at) in
            params.iter().zip(if of_method.is_empty() { of_type } else { of_method })
        {
            let argument = self.item(at);
            if let Some(expected) = self.unmet(param, argument, of_type, of_method)? {
                let module = self.resolver.module(home);
                let owner = owner
                    .id()
                    .map_or_else(|| module.type_name(owner), |method| module.method_name(method));
                let problem = Problem::new(
                    codes::UNMET_CONSTRAINT,
                    format!("a type argument of {owner} breaks a constraint"),
                );
                return Err(self.broken(problem.contrast(expected, self.name(argument))));
            }
        }
        Ok(())
    }

    /// The first of a parameter's demands that the argument does not meet.
    pub fn unmet(
        &mut self,
        param: GenericParam,
        argument: Ty,
        of_type: List,
        of_method: List,
    ) -> Result<Option<String>, Fault> {
        self.known(argument)?;
        let demands = |flag: u16| param.flags & flag != 0;
        let expected = if !demands(generic_param::ALLOWS_REF_STRUCT) && self.is_stack_only(argument)
        {
            "a type that is no ref struct"
        } else if demands(generic_param::REFERENCE_TYPE) && !self.is_reference(argument)? {
            "a reference type"
        } else if demands(generic_param::VALUE_TYPE)
            && (!self.is_value(argument) || self.nullable_of(argument).is_some())
        {
            "a value type that is not nullable"
        } else if demands(generic_param::DEFAULT_CONSTRUCTOR) && !self.is_constructible(argument)? {
            "a type with a public parameterless constructor"
        } else {
            for at in param.constraints {
                let bound = self.substitute(self.item(at), of_type, of_method);
                if !self.assignable(argument, bound)? {
                    return Ok(Some(self.name(bound)));
                }
            }
            return Ok(None);
        };
        Ok(Some(expected.to_owned()))
    }

    fn is_value(&mut self, ty: Ty) -> bool {
        if !self.is_generic_param(ty) {
            return self.slot(ty) != Slot::Object;
        }
        self.supertypes(ty).0.into_iter().any(|at| match self.generic_param(self.item(at)) {
            Some(param) => param.flags & generic_param::VALUE_TYPE != 0,
            None => !matches!(self.slot(self.item(at)), Slot::Object),
        })
    }

    fn is_constructible(&mut self, ty: Ty) -> Answer {
        if self.is_value(ty)
            || self
                .generic_param(ty)
                .is_some_and(|it| it.flags & generic_param::DEFAULT_CONSTRUCTOR != 0)
        {
            return Ok(true);
        }
        let Some(def) = self.definition(ty)? else { return Ok(false) };
        let info = *self.def(def);
        let is_default = |token: Token| {
            token.id().is_some_and(|id: weft_model::MethodId| {
                info.module.get(id).flags & access::MASK == access::PUBLIC
            }) && info.module.call_shape(token).is_ok_and(|shape| shape.params == 0)
        };
        Ok(!info.is_abstract() && self.members_named(def, b".ctor").any(is_default))
    }

    /// The `T` of a `Nullable<T>`.
    pub fn nullable_of(&self, ty: Ty) -> Option<Ty> {
        let first = *self.items(self.arguments(ty)).first()?;
        self.info(ty)
            .is_some_and(|info| info.is_value_type && info.is("System", "Nullable`1"))
            .then_some(first)
    }
}
