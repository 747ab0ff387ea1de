//! Fits the parameters of one advice method to one advised method.

use std::ops::Range;

use weft_model::attribute::Arguments;
use weft_model::signature::Primitive;
use weft_model::{Definition, Home, Unresolved};
use weft_toolkit::types::{Access, Instance, MethodDefinition, Names, Storage, Type};
use weft_toolkit::wrap::Point;

use super::advice::{Advice, Binding, Input, Kind, Passing};
use super::aspect::Aspect;
use super::creation::Creation;
use super::filters::find_attribute;
use super::host::{Host, Offer, Seat, Subject};
use super::literal::Literal;
use super::member::{Member, Reach, Readable, Wanted};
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

/// Where a parameter's value comes from.
#[derive(Clone)]
pub(super) enum Origin<'r> {
    Literal(Literal<'r>),
    MethodName,
    Method,
    This,
    Member(Member<'r>),
    Argument(usize),
    /// The tuple's type, and the arguments in it.
    Tuple(Type<'r>, Vec<usize>),
    /// For each argument, whether it needs a `box`; `None` if it can have none.
    Array(Vec<Option<bool>>),
    Result,
    Thrown,
    State,
    Call,
    Service,
    /// An attribute of the edited module, with its constructor.
    Attribute(Instance<'r>, MethodDefinition<'r>, Arguments),
}

#[derive(Clone)]
pub(super) struct Feed<'r> {
    pub origin: Origin<'r>,
    pub is_boxed: bool,
}

/// A call of advice that is known to be valid.
#[derive(Clone)]
pub(super) struct Invocation<'a, 'r> {
    pub advice: &'a Advice<'r>,
    /// That of the call is `object`, since its struct is not there yet.
    pub type_arguments: Vec<Type<'r>>,
    pub feeds: Vec<Feed<'r>>,
    /// `None` for around advice.
    pub point: Option<Point>,
}

impl Invocation<'_, '_> {
    /// The advised method's arguments that it gets, and how.
    pub fn arguments(&self) -> Vec<(usize, Passing)> {
        let mut arguments = Vec::new();
        for (input, feed) in self.advice.inputs.iter().zip(&self.feeds) {
            match &feed.origin {
                &Origin::Argument(index) => arguments.push((index, input.passing)),
                Origin::Tuple(_, all) => {
                    arguments.extend(all.iter().map(|&it| (it, input.passing)))
                }
                Origin::Array(all) => {
                    arguments.extend((0..all.len()).map(|it| (it, input.passing)))
                }
                _ => {}
            }
        }
        arguments
    }

    /// Whether it can change the value that it is about.
    pub fn changes_value(&self) -> bool {
        self.advice.subject().is_some_and(|it| it.passing == Passing::Ref)
    }

    pub fn needs_this(&self) -> bool {
        self.feeds.iter().any(|feed| match &feed.origin {
            Origin::This => true,
            Origin::Member(member) => !member.is_static,
            _ => false,
        })
    }
}

pub(super) struct Binder<'a, 'm, 'r> {
    pub host: &'a Host<'m, 'r>,
    /// `Weft.NoResult`.
    pub no_result: Type<'r>,
}

/// The advice's type arguments, as far as they are known.
type Inferred<'r> = Vec<Option<Type<'r>>>;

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
        let mut feeds = Vec::new();
        for input in &advice.inputs {
            let feed = match (self.feed(advice, input, current, &mut inferred), &input.default) {
                (Err(Unfit::Because(_)), Some(default)) => {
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
        Ok(Some(Invocation { advice, type_arguments, feeds, point }))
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

    fn attribute(
        &self,
        input: &Input<'r>,
        current: Option<&Subject>,
    ) -> Result<Option<Origin<'r>>, Unfit> {
        let (host, types) = (self.host, self.host.scope.types);
        let (own, member) = (host.method.token(), host.member);
        let rows = current.map_or([own, member], |it| [it.row; 2]);
        for row in rows {
            let Some((id, class)) = find_attribute(types, (Home::Own, row), &input.of)? else {
                continue;
            };
            let constructor =
                types.resolver.resolve_method(Home::Own, types.resolver.own.get(id).constructor)?;
            let arguments = types.resolver.attribute_arguments(Home::Own, id)?;
            let access = Access { types, host: host.scope.host };
            let creation =
                Creation { class: &class, home: Home::Own, constructor, arguments: &arguments };
            if !access.to_instance(&class)
                || !access.to_member(constructor)
                || !creation.has_visible_arguments(access)?
            {
                let name = self.name(&types.signature(&class));
                return Err(Unfit::Because(format!(
                    "its type cannot create its {name}; make that public"
                )));
            }
            return Ok(Some(Origin::Attribute(class, constructor, arguments)));
        }
        Ok(None)
    }

    fn feed(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        current: Option<&Subject>,
        inferred: &mut Inferred<'r>,
    ) -> Result<Feed<'r>, Unfit> {
        let host = self.host;
        let plain = |origin| Ok(Feed { origin, is_boxed: false });
        let text = |text: &str| plain(Origin::Literal(Literal::Text(text.to_owned())));
        let lacks = |what: String| {
            Unfit::Because(format!(
                "it has {what} for the parameter '{}' of {}",
                input.name, advice.name
            ))
        };
        let made = |name: &str, of| Offer {
            name: name.to_owned(),
            of,
            passing: Passing::Value,
            is_incoming: false,
        };
        let argument = |index: Option<usize>, what: String| {
            let index = index.filter(|&it| it < host.arguments.len()).ok_or_else(|| lacks(what))?;
            Ok::<_, Unfit>((Origin::Argument(index), host.arguments[index].clone()))
        };
        let (origin, offer) = match &input.binding {
            Binding::MethodName => return plain(Origin::MethodName),
            Binding::Name if advice.kind == Kind::OnArgument => return text(host.name),
            Binding::ArgumentName | Binding::Name => {
                return text(current.map_or(host.name, |it| &it.name));
            }
            Binding::Service => return plain(Origin::Service),
            Binding::Nullable => {
                let is_nullable = current
                    .map_or(Ok(true), |it| host.is_nullable(it))
                    .map_err(Unresolved::from)?;
                return plain(Origin::Literal(Literal::Scalar(
                    Primitive::Boolean,
                    is_nullable.into(),
                )));
            }
            Binding::Attribute => {
                let absent = input.is_optional.then_some(Origin::Literal(Literal::Null));
                let found = self.attribute(input, current)?.or(absent);
                return plain(found.ok_or_else(|| lacks(format!("no {}", self.name(&input.of))))?);
            }
            Binding::Method if host.method.token().is_null() => {
                return Err(lacks("no method".to_owned()));
            }
            Binding::Method => return plain(Origin::Method),
            Binding::Thrown => return plain(Origin::Thrown),
            Binding::Unmarked => return plain(Origin::Call),
            Binding::State => (Origin::State, made("the state", input.of.clone())),
            Binding::This => {
                (Origin::This, host.this().ok_or_else(|| lacks("no instance".to_owned()))?.clone())
            }
            Binding::ArgumentNamed(name) => argument(
                host.arguments.iter().position(|it| it.name == *name),
                format!("no argument '{name}'"),
            )?,
            &Binding::ArgumentAt(index) => {
                argument(usize::try_from(index).ok(), format!("no argument {index}"))?
            }
            Binding::Value | Binding::Argument
                if advice.subject().is_some_and(|it| it.binding == input.binding) =>
            {
                match current.and_then(|it| Some((it.seat, host.offer_at(it.seat)?))) {
                    Some((Seat::Argument(index), offer)) => (Origin::Argument(index), offer),
                    Some((Seat::Result, offer)) => (Origin::Result, offer),
                    None => return Err(lacks("no value".to_owned())),
                }
            }
            Binding::Value | Binding::Argument => {
                let index = self
                    .only(
                        advice,
                        input,
                        host.arguments.iter().cloned().enumerate(),
                        inferred,
                        "[Argument(\"name\")]",
                    )
                    .map_err(Unfit::Because)?;
                argument(index, format!("no argument of type {}", self.name(&input.of)))?
            }
            Binding::Member(name) => {
                let member = self.member(advice, input, name.as_deref(), inferred)?;
                (Origin::Member(member.clone()), made(&member.name, member.of.clone()))
            }
            Binding::Arguments if input.of == Type::OBJECT.vector() => {
                let boxes = |it: &Offer<'r>| {
                    (host.scope.storage(&it.of) == Storage::Anywhere)
                        .then(|| host.scope.needs_box(&it.of))
                };
                return plain(Origin::Array(host.arguments.iter().map(boxes).collect()));
            }
            Binding::Arguments => {
                let (of, indexes) = self.tuple()?;
                (Origin::Tuple(of.clone(), indexes), made("the tuple of its arguments", of))
            }
            Binding::Result => {
                match if advice.kind == Kind::OnYield { &host.item } else { &host.result } {
                    Some(result) => (Origin::Result, result.clone()),
                    None if input.of == Type::OBJECT => {
                        return plain(Origin::Literal(Literal::Default));
                    }
                    None => (
                        Origin::Literal(Literal::Default),
                        made("its result", self.no_result.clone()),
                    ),
                }
            }
        };
        let is_late = host.outlives_frame
            && current.map_or(advice.kind.point().is_some_and(|it| it != Point::Entry), |it| {
                it.seat == Seat::Result
            });
        let is_on_stack =
            |of| matches!(host.scope.storage(of), Storage::Stack | Storage::Restricted);
        let needs_this = matches!(&origin, Origin::Member(it) if !it.is_static);
        if is_on_stack(&offer.of)
            && (is_late || host.outlives_frame && input.binding == Binding::State)
            || is_late && needs_this && host.this().is_some_and(|it| is_on_stack(&it.of))
        {
            return Err(Unfit::Because(format!(
                "{} is in a ref struct, which does not last until {} runs; keep what you need in [State]",
                offer.name, advice.name
            )));
        }
        Ok(Feed { origin, is_boxed: self.offer(advice, input, &offer, inferred)? })
    }

    /// Returns whether the value must be boxed. `inferred` changes only if the offer fits.
    fn offer(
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
    fn only(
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

    fn member(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        name: Option<&str>,
        inferred: &Inferred<'r>,
    ) -> Result<&Member<'r>, Unfit> {
        let readable = self.host.members.readable(self.host.scope.types, self.host.scope.host)?;
        let index = match name {
            Some(name) => readable.by_name.get(name).copied(),
            None => self.member_by_type(advice, input, readable, inferred)?,
        };
        let Some(member) = index.map(|it| &readable.all[it]) else {
            let wanted = name.map_or_else(
                || format!("of type {}", self.name(&input.of)),
                |name| format!("named '{name}'"),
            );
            return Err(Unfit::Because(format!(
                "its type can see no field or property {wanted} for the parameter '{}' of {}; add one. A \
                 primary-constructor parameter has no field unless a member uses it",
                input.name, advice.name
            )));
        };
        if member.access == Reach::Getter(Definition { home: Home::Own, id: self.host.method }) {
            return Err(Unfit::Circular);
        }
        if !member.is_static && self.host.this().is_none() {
            return Err(Unfit::Because(format!(
                "it has no instance whose '{}' {} could get; narrow the aspect with Members.Instance",
                member.name, advice.name
            )));
        }
        Ok(member)
    }

    /// The choice is kept, or each method of a class would try each of its members.
    fn member_by_type(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        readable: &Readable<'r>,
        inferred: &Inferred<'r>,
    ) -> Result<Option<usize>, Unfit> {
        let Input { name, of, passing, .. } = input;
        let wanted = Wanted {
            advice: advice.method,
            parameter: name.clone(),
            of: of.clone(),
            passing: *passing,
            inferred: inferred.clone(),
        };
        let among = |places: Range<usize>| {
            let offers = places.map(|place| {
                let Member { name, of, .. } = readable.all[place].clone();
                (place, Offer { name, of, passing: Passing::Value, is_incoming: false })
            });
            self.only(advice, input, offers, inferred, "[Member(\"name\")]")
        };
        let mut chosen = self.host.members.chosen.borrow_mut();
        let choice =
            chosen.entry(wanted).or_insert_with(|| match among(0..readable.first_of_friends) {
                Ok(None) => among(readable.first_of_friends..readable.all.len()),
                choice => choice,
            });
        choice.clone().map_err(Unfit::Because)
    }

    fn tuple(&self) -> Result<(Type<'r>, Vec<usize>), Unfit> {
        let (scope, arguments) = (&self.host.scope, &self.host.arguments);
        let is_key = |it: &Offer<'r>| {
            it.is_incoming && !scope.types.is(&it.of, "System.Threading", "CancellationToken")
        };
        let indexes: Vec<_> = (0..arguments.len()).filter(|&it| is_key(&arguments[it])).collect();
        if let Some(odd) = indexes
            .iter()
            .map(|&it| &arguments[it])
            .find(|it| scope.storage(&it.of) != Storage::Anywhere)
        {
            return Err(Unfit::Because(format!(
                "{} is a {}, which a tuple cannot hold; use [OnArgument]",
                odd.name,
                self.name(&odd.of)
            )));
        }
        let mut tuple = None;
        for chunk in indexes.chunks(TUPLE_ITEMS).rev() {
            let items: Vec<_> =
                chunk.iter().map(|&it| arguments[it].of.clone()).chain(tuple).collect();
            tuple = Some(scope.types.signature(&scope.types.core(
                "System",
                &format!("ValueTuple`{}", items.len()),
                items,
            )?));
        }
        let empty = || {
            scope
                .types
                .core("System", "ValueTuple", Vec::new())
                .map(|it| scope.types.signature(&it))
        };
        Ok((tuple.map_or_else(empty, Ok)?, indexes))
    }

    fn name(&self, of: &Type<'r>) -> String {
        Names { types: self.host.scope.types, host: self.host.scope.host }.signature(of)
    }
}

/// Further items go into a nested tuple.
pub(super) const TUPLE_ITEMS: usize = 7;

/// Whether `actual` is `pattern` for some values of the advice's type parameters.
fn unify<'r>(pattern: &Type<'r>, actual: &Type<'r>, inferred: &mut Inferred<'r>) -> bool {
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
