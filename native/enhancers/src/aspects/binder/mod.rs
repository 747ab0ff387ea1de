//! Fits the parameters of one advice method to one advised method.

mod attributes;
mod feeds;
mod fit;
mod invocation;
mod members;

pub(super) use feeds::TUPLE_ITEMS;
use fit::{Inferred, unify};
pub(super) use invocation::{Feed, Invocation, Origin};
use weft_model::Unresolved;
use weft_toolkit::types::{Access, Instance, Names, Storage, Type};

use super::advice::{Advice, Binding, Passing};
use super::aspect::Aspect;
use super::host::{Host, Subject};
use super::mistakes::mentions;

/// Why advice cannot be called from a method.
pub(super) enum Unfit {
    /// A clause that says so, and what would help.
    Because(String),
    /// The method is the getter through which the advice would get its `[Member]`.
    Circular,
    Unresolved(Unresolved),
}

impl From<Unresolved> for Unfit {
    fn from(cause: Unresolved) -> Self {
        Self::Unresolved(cause)
    }
}

pub(super) struct Binder<'a, 'm, 'r> {
    pub host: &'a Host<'m, 'r>,
    /// `Weft.NoResult`.
    pub no_result: Type<'r>,
}

impl<'h, 'm, 'r: 'm> Binder<'h, 'm, 'r> {
    pub fn new(host: &'h Host<'m, 'r>, aspect: &Aspect<'r>) -> Result<Self, Unfit> {
        let types = host.scope.types;
        if !(Access { types, host: host.scope.host }).to_instance(&aspect.class) {
            return Err(Unfit::Because(
                "its type cannot see the aspect's class; make that public".to_owned(),
            ));
        }
        let definition = types.resolver.find_type(aspect.runtime, "Weft", "NoResult")?;
        Ok(Self {
            host,
            no_result: types.signature(&Instance { definition, arguments: Vec::new() }),
        })
    }

    /// `current` is the argument or the value that the advice is to get. `None` if it passes over that one.
    pub fn bind<'a>(
        &self,
        advice: &'a Advice<'r>,
        current: Option<&Subject>,
    ) -> Result<Option<Invocation<'a, 'r>>, Unfit> {
        let mut inferred = vec![None; advice.type_parameters.len()];
        if let Some(current) = current
            && !self.takes(advice, current, &mut inferred)?
        {
            return Ok(None);
        }
        if let Some(call) = &advice.call {
            let result = self.host.result.as_ref().map_or(&self.no_result, |it| &it.of);
            inferred[call.number as usize] = Some(Type::OBJECT);
            if !unify(&call.result, result, &mut inferred) {
                let (name, result) = (&advice.name, self.name(result));
                return Err(Unfit::Because(format!(
                    "its result is a {result}, which {name} does not return; give that a type parameter T for the result"
                )));
            }
        }
        let (mut feeds, mut ambiguity) = (Vec::new(), None);
        for input in &advice.inputs {
            let feed = match (self.feed(advice, input, current, &mut inferred), &input.default) {
                (Err(Unfit::Because(_)), Some(default)) => {
                    ambiguity = ambiguity.or(self.ambiguity(advice, input, &inferred)?);
                    Feed { origin: Origin::Literal(default.clone()), is_boxed: false }
                }
                (feed, _) => feed?,
            };
            feeds.push(feed);
        }

        let type_arguments: Vec<_> =
            inferred.into_iter().map(|it| it.unwrap_or(self.no_result.clone())).collect();
        for (number, (argument, parameter)) in
            (0..).zip(type_arguments.iter().zip(&advice.type_parameters))
        {
            let is_call = advice.call.as_ref().is_some_and(|call| call.number == number);
            if is_call || self.host.scope.satisfies(argument, parameter, &type_arguments)? {
                continue;
            }
            if current.is_some()
                && advice.subject().is_some_and(|it| mentions(&it.of, Some(number)))
            {
                return Ok(None);
            }
            let (of, name) = (self.name(argument), &parameter.name);
            return Err(Unfit::Because(match self.host.scope.storage(argument) {
                Storage::Stack => format!(
                    "{of} is a ref struct; add 'where {name} : allows ref struct' to {}",
                    advice.name
                ),
                _ => format!(
                    "{of} cannot stand for the type parameter {name} of {}; loosen its constraints",
                    advice.name
                ),
            }));
        }
        let point = current.map(|it| it.point).or(advice.kind.point());
        Ok(Some(Invocation { advice, type_arguments, feeds, point, ambiguity }))
    }

    /// Whether the advice is meant for this argument or value.
    fn takes(
        &self,
        advice: &Advice<'r>,
        current: &Subject,
        inferred: &mut Inferred<'r>,
    ) -> Result<bool, Unfit> {
        let Some(mut offer) = self.host.offer_at(current.seat) else { return Ok(false) };
        // That advice on a value cannot change it is worth a message, which `feed` gives.
        if advice.kind.is_about_values() {
            offer.passing = Passing::Value;
        }
        if advice
            .subject()
            .is_some_and(|input| self.offer(advice, input, &offer, inferred).is_err())
        {
            return Ok(false);
        }
        for input in
            advice.inputs.iter().filter(|it| it.binding == Binding::Attribute && !it.is_optional)
        {
            if self.attribute(input, Some(current))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn name(&self, of: &Type<'r>) -> String {
        Names { types: self.host.scope.types, host: self.host.scope.host }.signature(of)
    }
}
