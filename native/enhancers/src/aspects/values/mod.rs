//! Advice on values, and on the raising of events.
//!
//! Parameters, results and properties are advised in their methods, by [`weave`](super::weave). A field has no method,
//! so its advice goes into a [`gate`], which each [`access`] in the assembly calls.

mod access;
mod address;
mod edits;
mod gate;
mod raise;

use std::rc::Rc;

pub(super) use access::advise_fields;
use weft_model::{Diagnostic, FieldId, Home, Module, Table, Token, Unresolved};
use weft_toolkit::types::{Access, Names, Type};

use super::advice::{Advice, Binding, Kind};
use super::application::{Application, Progress};
use super::aspect::Aspect;
use super::binder::{Binder, Invocation, Unfit};
use super::host::{Host, Seat, Subject};
use super::member::Members;
use super::mistakes::mentions;
use super::plan::Plan;
use super::targets::Uses;
use super::{codes, location};

/// A value of a method, and the advice that it takes.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub seat: Seat,
    pub kind: Kind,
    /// It is what a setter takes or what a getter returns.
    pub is_of_property: bool,
}

/// The values of one method that one use of an aspect advises.
pub(super) struct ValueUse<'r> {
    pub application: Rc<Application<'r>>,
    pub spots: Vec<Spot>,
}

impl<'r> ValueUse<'r> {
    pub fn add(all: &mut Vec<Self>, applications: Uses<'r>, spot: Spot) {
        for application in applications {
            match all.iter_mut().find(|it| Rc::ptr_eq(&it.application, &application)) {
                Some(known) => known.spots.push(spot),
                None => all.push(Self { application, spots: vec![spot] }),
            }
        }
    }
}

/// A field with aspects of its own, or with those of the property or the event that it stores.
pub(super) struct AdvisedField<'r> {
    pub field: FieldId,
    /// That property or event, or else the field.
    pub member: Token,
    pub name: String,
    /// Within each kind, in the order in which they run.
    pub uses: Vec<(Kind, Rc<Application<'r>>)>,
    pub members: Rc<Members<'r>>,
}

/// Whether the aspect is written on one of these, and so must apply.
pub(super) fn is_direct(application: &Application<'_>, rows: &[Token]) -> bool {
    application.home == Home::Own
        && !application.parent.is_null()
        && rows.contains(&application.parent)
}

/// The aspect's advice of one kind that takes the subject. It may be none, unless the aspect is meant for that value.
pub(super) fn bind<'a, 'm, 'r: 'm>(
    host: &Host<'m, 'r>,
    application: &'a Application<'r>,
    kind: Kind,
    subject: Option<&Subject>,
) -> Result<Vec<Invocation<'a, 'r>>, Unfit> {
    let (aspect, types) = (&*application.aspect, host.scope.types);
    let (binder, mut plan) = (Binder::new(host, aspect)?, Plan::default());
    for advice in aspect.advice.iter().filter(|it| it.kind == kind) {
        plan.boundary.extend(binder.bind(advice, subject)?);
    }
    plan.check_instance(Access { types, host: host.scope.host }, application)?;
    let is_meant =
        matches!(application.parent.table(), Some(Table::Param | Table::Property | Table::Field));
    if let Some(subject) = subject.filter(|_| plan.is_empty() && is_meant) {
        return Err(Unfit::Because(match host.offer_at(subject.seat) {
            Some(offer) => {
                why_none_fits(Names { types, host: host.scope.host }, aspect, kind, &offer.of)
            }
            None if host.is_iterator() => {
                "it is an iterator's; advise its items with [OnYield]".to_owned()
            }
            None => "there is no value; remove the aspect".to_owned(),
        }));
    }
    Ok(plan.boundary)
}

fn why_none_fits<'r>(
    names: Names<'_, 'r>,
    aspect: &Aspect<'r>,
    kind: Kind,
    of: &Type<'r>,
) -> String {
    let describe = |advice: &Advice<'r>| {
        let value = match advice.subject().map(|it| &it.of) {
            Some(of) if mentions(of, None) => {
                format!("what meets the constraints of {}", advice.name)
            }
            Some(of) => names.signature(of),
            None => "any value".to_owned(),
        };
        let attribute = advice.input(&Binding::Attribute).filter(|it| !it.is_optional);
        value
            + &attribute
                .map(|it| format!(" with a {}", names.signature(&it.of)))
                .unwrap_or_default()
    };
    let taken: Vec<_> = aspect.advice.iter().filter(|it| it.kind == kind).map(describe).collect();
    format!(
        "it is a {}, and the aspect's [{kind:?}] advice takes {}; change the declaration, or add advice that fits it",
        names.signature(of),
        taken.join(" or ")
    )
}

/// Notes what has become of one aspect at one place.
pub(super) struct Report<'a, 'r> {
    pub application: &'a Application<'r>,
    /// What has the line.
    pub at: Token,
    pub place: &'a str,
    pub is_direct: bool,
}

impl Report<'_, '_> {
    /// Nothing if the advice does not fit, which is an error or goes into the aspect's warning.
    pub fn unless_unfit<T>(
        &self,
        module: &Module,
        outcome: Result<Vec<T>, Unfit>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<Vec<T>, Unresolved> {
        let Self { application, at, place, is_direct } = *self;
        match outcome {
            Ok(found) if !found.is_empty() => {
                application.note(Progress::Settled);
                return Ok(found);
            }
            Ok(_) | Err(Unfit::Circular) => {}
            Err(Unfit::Unresolved(cause)) => return Err(cause),
            Err(Unfit::Because(reason)) if is_direct => {
                let message =
                    format!("[{}] cannot apply to {place}: {reason}.", application.aspect.name);
                application.note(Progress::Settled);
                said.push(codes::CANNOT_APPLY.error(message).at(location(module, at)));
            }
            Err(Unfit::Because(reason)) => application.skip(at, format!("{place}: {reason}")),
        }
        Ok(Vec::new())
    }
}
