//! What the trace adds to a whole call, however many steps it takes: values, activities and async slices.

use rustc_hash::FxHashSet;
use weft_model::il::Op;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{MethodId, Module, Resolver, Token, UserString};
use weft_toolkit::Failure;
use weft_toolkit::source::{MachineKind, StateMachine};
use weft_toolkit::types::Index;
use weft_toolkit::wrap::{Call, Place, Point, Shape, Site};

use super::activity::ActivitySink;
use super::timeline::AsyncSlices;
use super::values::{Form, Values};

/// The source method that a traced body belongs to.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub method: MethodId,
    pub machine: Option<StateMachine>,
}

pub(super) struct Calls<'a, 'r> {
    pub index: &'a Index<'r>,
    pub hidden: &'a FxHashSet<Token>,
}

impl<'r> Calls<'_, 'r> {
    /// In a state machine of an unknown kind, each step counts as a call.
    fn open(
        &self,
        module: &Module,
        Subject { method, machine }: Subject,
    ) -> Result<(Call<'r>, MethodId), Failure> {
        let resolver = Resolver::new(module, self.index.references);
        match (Call::open(resolver, method, machine), machine) {
            (Err(Failure::Refused(_)), Some(it)) => {
                Ok((Call::open(resolver, it.move_next, None)?, it.move_next))
            }
            (call, _) => Ok((call?, method)),
        }
    }

    /// `show` is that of a [`StepSink`](super::step_sinks::StepSink).
    pub fn show_values(
        &self,
        module: &mut Module,
        subject: Subject,
        show: MethodId,
    ) -> Result<(), Failure> {
        let (call, method) = self.open(module, subject)?;
        let values = Values::of(self.index.types(module), method, &call, self.hidden)?;
        let line = |site: &mut Site<'_>, label: &str, form: Option<&Form>, place: Option<Place>| {
            if let Some((form, place)) = form.zip(place) {
                site.body.emit(Op::Ldstr, site.module.literal(label)?);
                form.push(site, place)?;
                site.body.emit(Op::Call, show);
            }
            Ok(())
        };
        call.wrap(
            module,
            &[Point::Entry, Point::Success, Point::Yield, Point::Exception],
            &mut |site, point| match point {
                Point::Entry => values.arguments.iter().try_for_each(|it| {
                    let place = site.argument(it.position);
                    line(site, &format!("{} = ", it.name), Some(&it.form), place)
                }),
                Point::Success => line(site, "returned ", values.result.as_ref(), site.value()),
                Point::Yield => line(site, "yielded ", values.item.as_ref(), site.value()),
                _ => line(site, "threw ", Some(&Form::Object), site.value()),
            },
        )
    }

    pub fn add_async_slice(
        &self,
        module: &mut Module,
        subject: Subject,
        name: [UserString; 2],
        AsyncSlices { enter, exit }: AsyncSlices,
    ) -> Result<(), Failure> {
        let (mut call, _) = self.open(module, subject)?;
        let id = call.variable(TypeSig::Primitive(Primitive::Int64));
        call.wrap(module, &[Point::Entry, Point::Exit], &mut |site, point| {
            let id = site.variable(id);
            site.body.emit(Op::Ldstr, name[0]).emit(Op::Ldstr, name[1]);
            if point == Point::Entry {
                site.body.emit(Op::Call, enter);
                site.store(&id);
            } else {
                site.load(&id);
                site.body.emit(Op::Call, exit);
            }
            Ok(())
        })
    }

    pub fn add_activity(
        &self,
        module: &mut Module,
        subject: Subject,
        name: [UserString; 2],
        sink: &ActivitySink,
    ) -> Result<(), Failure> {
        let (mut call, method) = self.open(module, subject)?;
        let values = sink
            .tag
            .map(|_| Values::of(self.index.types(module), method, &call, self.hidden))
            .transpose()?;
        let frame = call.variable(TypeSig::OBJECT.vector());
        let mut points = vec![Point::Entry, Point::Exception, Point::Exit];
        points.extend(values.as_ref().and_then(|it| it.result.as_ref()).map(|_| Point::Success));
        if let Shape::Machine(MachineKind::Iterator | MachineKind::AsyncIterator) = call.shape() {
            points.extend([Point::Suspend, Point::Resume]);
        }

        call.wrap(module, &points, &mut |site, point| {
            let frame = site.variable(frame);
            let mut tell = |helper: MethodId| {
                site.load(&frame);
                site.value().inspect(|thrown| site.load(thrown));
                site.body.emit(Op::Call, helper);
            };
            match point {
                Point::Entry => {
                    site.body
                        .emit(Op::Ldstr, name[0])
                        .emit(Op::Ldstr, name[1])
                        .emit(Op::Call, sink.start);
                    site.store(&frame);
                    for argument in values.iter().flat_map(|it| &it.arguments) {
                        let (key, place) = (
                            format!("weft.argument.{}", argument.name),
                            site.argument(argument.position),
                        );
                        tag(site, sink, &frame, &key, Some(&argument.form).zip(place))?;
                    }
                }
                Point::Success => tag(
                    site,
                    sink,
                    &frame,
                    "weft.result",
                    values.as_ref().and_then(|it| it.result.as_ref()).zip(site.value()),
                )?,
                Point::Exception => tell(sink.fail),
                Point::Exit => tell(sink.stop),
                Point::Suspend => tell(sink.suspend),
                Point::Resume => tell(sink.resume),
                Point::Yield => {}
            }
            Ok(())
        })
    }
}

/// Nothing is boxed unless a listener wants the data.
fn tag(
    site: &mut Site<'_>,
    sink: &ActivitySink,
    frame: &Place,
    key: &str,
    value: Option<(&Form, Place)>,
) -> Result<(), Failure> {
    let Some(((form, place), tag)) = value.zip(sink.tag) else { return Ok(()) };
    let skip = site.body.new_label();
    site.load(frame);
    site.body.emit(Op::Brfalse, skip);
    site.load(frame);
    site.body.emit(Op::Call, sink.wants_data).emit(Op::Brfalse, skip);
    site.load(frame);
    site.body.emit(Op::Ldstr, site.module.literal(key)?);
    form.push(site, place)?;
    site.body.emit(Op::Pop, ()).emit(Op::Call, tag).place(skip);
    Ok(())
}
