//! What the trace adds to a whole call, however many steps it takes: values, activities and async slices.

use rustc_hash::FxHashSet;
use weft_model::il::Op;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{MethodId, Module, Resolver, Token, UserString};

use super::activity::ActivitySink;
use super::values::{Form, Values};
use crate::Failure;
use crate::source::{MachineKind, StateMachine};
use crate::types::Importer;
use crate::wrap::{Call, Place, Point, Shape, Site};

/// The source method that a traced body belongs to.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub method: MethodId,
    pub machine: Option<StateMachine>,
}

pub(super) struct Calls<'a, 'r> {
    pub importer: Importer<'a, 'r>,
    pub hidden: &'a FxHashSet<Token>,
}

impl<'r> Calls<'_, 'r> {
    /// In a state machine of an unknown kind, each step counts as a call.
    fn open(
        &self,
        module: &Module,
        Subject { method, machine }: Subject,
    ) -> Result<(Call<'r>, MethodId), Failure> {
        let resolver = Resolver::new(module, self.importer.references);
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
        let values = Values::of(self.importer.types(module), method, &call, self.hidden)?;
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

    /// `enter` and `exit` are the timeline's `EnterAsync` and `ExitAsync`.
    pub fn add_async_slice(
        &self,
        module: &mut Module,
        subject: Subject,
        name: [UserString; 2],
        [enter, exit]: [Token; 2],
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
            .map(|_| Values::of(self.importer.types(module), method, &call, self.hidden))
            .transpose()?;
        let (shape, activity) = (call.shape(), call.variable(sink.activity.clone()));
        let mut points = vec![Point::Entry, Point::Exception, Point::Exit];
        points.extend(values.as_ref().and_then(|it| it.result.as_ref()).map(|_| Point::Success));
        // While an iterator runs this holds its consumer's activity, and its own while it does not.
        let other =
            matches!(shape, Shape::Machine(MachineKind::Iterator | MachineKind::AsyncIterator))
                .then(|| {
                    points.extend([Point::Suspend, Point::Resume]);
                    call.variable(sink.activity.clone())
                });

        call.wrap(module, &points, &mut |site, point| {
            let (activity, other) = (site.variable(activity), other.map(|it| site.variable(it)));
            let swap = |site: &mut Site<'_>| {
                site.load(&activity);
                other.iter().for_each(|it| site.address(it));
                site.body.emit(Op::Call, sink.swap);
            };
            match point {
                Point::Entry => {
                    if let Some(other) = &other {
                        site.body.emit(Op::Call, sink.get_current);
                        site.store(other);
                    }
                    site.body
                        .emit(Op::Ldstr, name[0])
                        .emit(Op::Ldstr, name[1])
                        .emit(Op::Call, sink.start);
                    site.store(&activity);
                    for argument in values.iter().flat_map(|it| &it.arguments) {
                        let (key, place) = (
                            format!("weft.argument.{}", argument.name),
                            site.argument(argument.position),
                        );
                        tag(site, sink, &activity, &key, Some(&argument.form).zip(place))?;
                    }
                }
                Point::Success => tag(
                    site,
                    sink,
                    &activity,
                    "weft.result",
                    values.as_ref().and_then(|it| it.result.as_ref()).zip(site.value()),
                )?,
                Point::Exception => {
                    site.load(&activity);
                    site.value().inspect(|thrown| site.load(thrown));
                    site.body.emit(Op::Call, sink.fail);
                }
                Point::Exit => {
                    site.load(&activity);
                    site.body.emit(Op::Call, sink.stop);
                    if shape == Shape::Machine(MachineKind::Iterator) {
                        swap(site);
                    }
                }
                Point::Suspend | Point::Resume | Point::Yield => swap(site),
            }
            Ok(())
        })
    }
}

/// Nothing is boxed unless a listener wants the data.
fn tag(
    site: &mut Site<'_>,
    sink: &ActivitySink,
    activity: &Place,
    key: &str,
    value: Option<(&Form, Place)>,
) -> Result<(), Failure> {
    let Some(((form, place), tag)) = value.zip(sink.tag) else { return Ok(()) };
    let skip = site.body.new_label();
    site.load(activity);
    site.body.emit(Op::Brfalse, skip);
    site.load(activity);
    site.body.emit(Op::Callvirt, sink.wants_data).emit(Op::Brfalse, skip);
    site.load(activity);
    site.body.emit(Op::Ldstr, site.module.literal(key)?);
    form.push(site, place)?;
    site.body.emit(Op::Pop, ()).emit(Op::Call, tag).place(skip);
    Ok(())
}
