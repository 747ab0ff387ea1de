//! What each binding gives to a parameter of advice.

use weft_model::Unresolved;
use weft_model::signature::Primitive;
use weft_toolkit::types::{Storage, Type};
use weft_toolkit::wrap::Point;

use super::{Binder, Feed, Inferred, Origin, Unfit};
use crate::aspects::advice::{Advice, Binding, Input, Kind, Passing};
use crate::aspects::host::{Offer, Seat, Subject};
use crate::aspects::literal::Literal;

/// Further items go into a nested tuple.
pub const TUPLE_ITEMS: usize = 7;

impl<'m, 'r: 'm> Binder<'_, 'm, 'r> {
    pub(super) fn feed(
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
                let index =
                    self.argument_by_type(advice, input, inferred).map_err(Unfit::Because)?;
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

    fn argument_by_type(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        inferred: &Inferred<'r>,
    ) -> Result<Option<usize>, String> {
        let offers = self.host.arguments.iter().cloned().enumerate();
        self.only(advice, input, offers, inferred, "[Argument(\"name\")]")
    }

    /// Says so if several values fit a parameter that asks for one by its type.
    pub(super) fn ambiguity(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        inferred: &Inferred<'r>,
    ) -> Result<Option<String>, Unfit> {
        let (host, scope) = (self.host, &self.host.scope);
        Ok(match input.binding {
            Binding::Argument if advice.kind != Kind::OnArgument => {
                self.argument_by_type(advice, input, inferred).err()
            }
            Binding::Member(None) => {
                let readable = host.members.readable(scope.types, scope.host)?;
                self.member_by_type(advice, input, readable, inferred).err()
            }
            _ => None,
        })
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
}
