//! A call of advice, with the origin of each of its arguments.

use weft_model::Home;
use weft_model::attribute::Arguments;
use weft_toolkit::types::{Instance, MethodDefinition, Type};
use weft_toolkit::wrap::Point;

use crate::aspects::advice::{Advice, Passing};
use crate::aspects::literal::Literal;
use crate::aspects::member::Member;

/// Where a parameter's value comes from.
#[derive(Clone)]
pub enum Origin<'r> {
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
    Attribute {
        class: Instance<'r>,
        home: Home<'r>,
        constructor: MethodDefinition<'r>,
        arguments: Arguments,
    },
}

#[derive(Clone)]
pub struct Feed<'r> {
    pub origin: Origin<'r>,
    pub is_boxed: bool,
}

/// A call of advice that is known to be valid.
#[derive(Clone)]
pub struct Invocation<'a, 'r> {
    pub advice: &'a Advice<'r>,
    /// That of the call is `object`, since its struct is not there yet.
    pub type_arguments: Vec<Type<'r>>,
    pub feeds: Vec<Feed<'r>>,
    /// `None` for around advice.
    pub point: Option<Point>,
    /// Why a parameter gets its default although there are values for it.
    pub ambiguity: Option<String>,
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
