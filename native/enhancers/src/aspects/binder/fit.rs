//! Whether a value fits a parameter of advice, and with which type arguments.

use weft_toolkit::types::{Storage, Type};

use super::{Binder, Unfit};
use crate::aspects::advice::{Advice, Binding, Input, Passing};
use crate::aspects::host::Offer;
use crate::aspects::mistakes::mentions;

/// The advice's type arguments, as far as they are known.
pub(super) type Inferred<'r> = Vec<Option<Type<'r>>>;

impl<'m, 'r: 'm> Binder<'_, 'm, 'r> {
    /// Returns whether the value must be boxed. `inferred` changes only if the offer fits.
    pub(super) fn offer(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        offer: &Offer<'r>,
        inferred: &mut Inferred<'r>,
    ) -> Result<bool, Unfit> {
        let scope = &self.host.scope;
        let is_this = input.binding == Binding::This;
        if input.passing == Passing::Ref
            && (offer.passing == Passing::In || is_this && offer.passing == Passing::Value)
        {
            return Err(Unfit::Because(format!(
                "{} is read-only; take '{}' of {} without ref",
                offer.name, input.name, advice.name
            )));
        }
        let mut attempt = |of: &Type<'r>| {
            let mut trial = inferred.clone();
            unify(&input.of, of, &mut trial).then(|| *inferred = trial).is_some()
        };
        if attempt(&offer.of) {
            return Ok(false);
        }
        if input.passing == Passing::Value && scope.storage(&offer.of) == Storage::Anywhere {
            let converts = match &input.of {
                Type::Instance { is_value_type: false, .. } if mentions(&input.of, None) => scope
                    .supertypes(&offer.of)?
                    .iter()
                    .any(|it| attempt(&scope.types.signature(it))),
                of => !mentions(of, None) && scope.converts(&offer.of, of)?,
            };
            if converts {
                return Ok(scope.needs_box(&offer.of));
            }
        }
        let (of, name) = (self.name(&offer.of), &input.name);
        Err(Unfit::Because(format!(
            "{} is a {of}, which does not fit the parameter '{name}' of {}; declare that as '{of} {name}', or with a type parameter",
            offer.name, advice.name
        )))
    }

    /// The one offer of the parameter's type or, failing that, the one that converts to it.
    pub(super) fn only(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        offers: impl Iterator<Item = (usize, Offer<'r>)>,
        inferred: &Inferred<'r>,
        cure: &str,
    ) -> Result<Option<usize>, String> {
        let mut fitting: Vec<_> = offers
            .filter(|(_, it)| self.offer(advice, input, it, &mut inferred.clone()).is_ok())
            .collect();
        if fitting.iter().any(|(_, it)| it.of == input.of) {
            fitting.retain(|(_, it)| it.of == input.of);
        }
        if fitting.len() > 1 {
            let names: Vec<_> = fitting.iter().map(|(_, it)| it.name.as_str()).collect();
            return Err(format!(
                "{} all fit the parameter '{}' of {}; choose one with {cure}",
                names.join(", "),
                input.name,
                advice.name
            ));
        }
        Ok(fitting.pop().map(|(index, _)| index))
    }
}

/// Whether `actual` is `pattern` for some values of the advice's type parameters.
pub(super) fn unify<'r>(
    pattern: &Type<'r>,
    actual: &Type<'r>,
    inferred: &mut Inferred<'r>,
) -> bool {
    match (pattern, actual) {
        (&Type::MethodParam(number), _) => inferred
            .get_mut(number as usize)
            .is_some_and(|known| known.get_or_insert_with(|| actual.clone()) == actual),
        (Type::Vector(pattern), Type::Vector(actual))
        | (Type::Pointer(pattern), Type::Pointer(actual)) => unify(pattern, actual, inferred),
        (Type::Array(pattern, shape), Type::Array(actual, other)) => {
            shape == other && unify(pattern, actual, inferred)
        }
        (Type::Instance { .. }, Type::Instance { .. }) => {
            pattern.token() == actual.token()
                && pattern
                    .arguments()
                    .iter()
                    .zip(actual.arguments())
                    .all(|(pattern, actual)| unify(pattern, actual, inferred))
        }
        _ => pattern == actual,
    }
}
