//! What an advised method has to offer to advice.

use weft_model::flags::{param, semantics};
use weft_model::signature::convention;
use weft_model::{Home, MethodId, ParamId, Token};
use weft_toolkit::Failure;
use weft_toolkit::source::{Annotation, MachineKind, Nullability};
use weft_toolkit::types::{Scope, Storage, Type, Types};
use weft_toolkit::wrap::{self, Call, Point, Shape, TaskType};

use super::advice::{Passing, passing};
use super::member::Members;
use super::targets::Target;

/// An argument, the instance or the result. Its type is without `ref`.
#[derive(Clone)]
pub(super) struct Offer<'r> {
    pub name: String,
    pub of: Type<'r>,
    pub passing: Passing,
    /// Not `out`, and not added by the compiler.
    pub is_incoming: bool,
}

/// Where a method has a value that advice is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Seat {
    Argument(usize),
    Result,
}

/// The argument or the value that one call of advice is about.
pub(super) struct Subject {
    pub seat: Seat,
    pub name: String,
    /// The parameter, the property or the field. A result can be without a row.
    pub row: Token,
    pub point: Point,
}

pub(super) struct Host<'m, 'r> {
    pub scope: Scope<'m, 'r>,
    /// Null for a field or an event, whose advice gets a method only if it fits.
    pub method: MethodId,
    /// The method's property or event, if it has one; or else the method, the field or the event itself.
    pub member: Token,
    /// That of `member`, without its type.
    pub name: &'m str,
    pub is_raiser: bool,
    /// Those of the result and of each parameter.
    rows: Vec<ParamId>,
    pub members: &'m Members<'r>,
    pub arguments: Vec<Offer<'r>>,
    /// As IL has it, whether or not advice can use it.
    this: Option<Offer<'r>>,
    can_use_this: bool,
    pub result: Option<Offer<'r>>,
    pub item: Option<Offer<'r>>,
    pub returns_task: bool,
    pub returns_value_task: bool,
    /// Whether later advice runs after the method's stack frame has gone.
    pub outlives_frame: bool,
    machine: Option<MachineKind>,
}

impl<'m, 'r: 'm> Host<'m, 'r> {
    pub fn new(
        types: Types<'m, 'r>,
        target: &'m Target<'r>,
        call: &Call<'r>,
    ) -> Result<Self, Failure> {
        let (module, method) = (types.resolver.own, target.method);
        let signature = types.member_of(Home::Own, method.token(), &[])?;
        let mut rows = vec![Default::default(); signature.params.len() + 1];
        for id in module.params(method) {
            rows.get_mut(usize::from(module.get(id).sequence))
                .into_iter()
                .for_each(|row| *row = id);
        }
        let arguments = signature.params.iter().zip(&rows[1..]).map(|(declared, &id)| {
            let ((of, passing), row) = (passing(module, id, declared), module.get(id));
            let is_out =
                passing == Passing::Ref && row.flags & (param::IN | param::OUT) == param::OUT;
            let is_closure = passing == Passing::Ref && module.string(row.name).is_empty();
            Offer {
                name: module.string(row.name).to_owned(),
                of,
                passing,
                is_incoming: !is_out && !is_closure,
            }
        });
        let offer = |name: &str, of, passing| Offer {
            name: name.to_owned(),
            of,
            passing,
            is_incoming: false,
        };
        let value = |name, point| -> Result<_, Failure> {
            let of =
                call.value_type(module, point)?.map(|of| types.of(Home::Own, &of)).transpose()?;
            Ok(of.map(|of| offer(name, of, passing(module, rows[0], &signature.result).1)))
        };
        let (owner, task) = (module.declaring_type(method), TaskType::returned_by(module, method)?);
        let this_passing = if module.is_value_type(owner) { Passing::Ref } else { Passing::Value };
        Ok(Self {
            scope: Scope::new(types, method)?,
            method,
            member: target.member(),
            name: target.plain_name(),
            is_raiser: target.role == semantics::FIRE,
            members: &target.members,
            arguments: arguments.collect(),
            this: signature
                .has_implicit_this()
                .then(|| offer("this", types.signature(&types.own(owner)), this_passing)),
            can_use_this: call.can_use_this() && !target.is_in_closure,
            result: value("the result", Point::Success)?,
            item: value("the item", Point::Yield)?,
            returns_task: task.is_some(),
            returns_value_task: task.is_some_and(|it| it.is_value_task),
            outlives_frame: call.shape() != Shape::Plain,
            machine: target.machine.map(|machine| machine.kind),
            rows,
        })
    }

    /// A field with its value as the one argument, or an event with those of its handlers.
    pub fn of_member(
        scope: Scope<'m, 'r>,
        (member, name): (Token, &'m str),
        members: &'m Members<'r>,
        arguments: Vec<Offer<'r>>,
        has_this: bool,
    ) -> Self {
        let of = scope.types.signature(&scope.types.own(scope.host));
        let this =
            Offer { name: "this".to_owned(), of, passing: Passing::Value, is_incoming: false };
        Self {
            scope,
            method: MethodId::default(),
            member,
            name,
            is_raiser: false,
            rows: Vec::new(),
            members,
            arguments,
            this: has_this.then_some(this),
            can_use_this: true,
            result: None,
            item: None,
            returns_task: false,
            returns_value_task: false,
            outlives_frame: false,
            machine: None,
        }
    }

    pub fn is_iterator(&self) -> bool {
        self.machine.is_some_and(|it| it != MachineKind::Async)
    }

    /// An argument or the result, under its own name.
    pub fn subject(&self, seat: Seat) -> Subject {
        let (name, sequence, is_incoming) = match seat {
            Seat::Argument(index) => {
                (&*self.arguments[index].name, index + 1, self.arguments[index].is_incoming)
            }
            Seat::Result => (self.name, 0, false),
        };
        let point = if is_incoming { Point::Entry } else { Point::Success };
        Subject {
            seat,
            name: name.to_owned(),
            row: self.rows.get(sequence).copied().unwrap_or_default().token(),
            point,
        }
    }

    /// Advice may not change what a returned reference points at, which is no copy.
    pub fn offer_at(&self, seat: Seat) -> Option<Offer<'r>> {
        match seat {
            Seat::Argument(index) => self.arguments.get(index).cloned(),
            Seat::Result => self.result.clone().map(|it| match it.passing {
                Passing::Value => it,
                _ => Offer { passing: Passing::In, ..it },
            }),
        }
    }

    /// Whether the declaration lets the value be null.
    pub fn is_nullable(&self, subject: &Subject) -> weft_model::Result<bool> {
        let module = self.scope.types.resolver.own;
        let annotation = match (subject.row.id(), subject.row.id(), subject.seat) {
            (Some(field), ..) => Annotation::of_field(module, field)?,
            (_, Some(property), _) => Annotation::of_property(module, property)?,
            (.., Seat::Argument(index)) => {
                Annotation::of_parameter(module, self.method, index as u16 + 1)?
            }
            (.., Seat::Result) => {
                match TaskType::returned_by(module, self.method)?.and_then(|it| it.result) {
                    Some(of) if of.is_value_type() => {
                        return Ok(of
                            .token()
                            .is_some_and(|it| module.is_type(it, "System", "Nullable`1")));
                    }
                    Some(of) => {
                        let awaited =
                            Nullability::of_task_result(module, self.method, self.rows[0], &of);
                        return Ok(awaited != Nullability::NotNull);
                    }
                    None => Annotation::of_parameter(module, self.method, 0)?,
                }
            }
        };
        let allowed =
            if subject.point == Point::Entry { annotation.input } else { annotation.output };
        Ok(allowed != Nullability::NotNull)
    }

    pub fn this(&self) -> Option<&Offer<'r>> {
        self.this.as_ref().filter(|_| self.can_use_this)
    }

    /// What around advice can never enclose.
    pub fn obstacle_to_around(&self) -> Result<Option<&'static str>, Failure> {
        let module = self.scope.types.resolver.own;
        let signature = module.method_sig(self.method.token())?;
        let storage = |offer: &Offer<'r>| self.scope.storage(&offer.of);
        let has_no_field = |it: &Offer<'r>| {
            storage(it) == Storage::Restricted
                || it.passing != Passing::Value && storage(it) == Storage::Stack
        };
        Ok(Some(match self.machine {
            Some(MachineKind::Iterator | MachineKind::AsyncIterator) => {
                "it is an iterator, whose work is done after it returns; use boundary advice"
            }
            Some(MachineKind::Async) if !self.returns_task => {
                "it is async but returns no Task or ValueTask that around advice could await; use boundary advice"
            }
            _ if self.result.as_ref().is_some_and(|it| {
                it.passing != Passing::Value
                    || matches!(storage(it), Storage::Pointer | Storage::Restricted)
            }) =>
            {
                "it returns a reference or a pointer, which around advice cannot; use boundary advice"
            }
            _ if self.this.iter().chain(&self.arguments).any(has_no_field) => {
                "it takes a ref struct by reference, which a call cannot hold; use boundary advice"
            }
            _ if signature.convention & convention::KIND == convention::VARARG => {
                "it takes __arglist, which cannot be passed on; use boundary advice"
            }
            _ if wrap::has_tail_call(module, self.method)? => TAIL_CALL,
            _ => return Ok(None),
        }))
    }

    /// Copies of such a call would lose writes, or could outlive the stack.
    pub fn call_is_ref_struct(&self) -> bool {
        let mut held = self.this.iter().chain(&self.arguments);
        held.any(|it| it.passing != Passing::Value || self.scope.storage(&it.of) == Storage::Stack)
    }
}

pub(super) const TAIL_CALL: &str = "it ends in a tail call, after which no advice can run; use only entry advice, or turn tail calls off";
