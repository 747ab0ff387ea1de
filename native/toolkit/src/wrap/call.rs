//! Hooks around one logical call of a source method, whatever the compiler has made of it.

use weft_model::il::{Body, HandlerKind, Label, Local, Op};
use weft_model::signature::TypeSig;
use weft_model::{FrameworkType, Home, MethodId, Module, References, Resolver, Token};

use super::enclose::{Enclosure, Stage, end_handler};
use super::machine::Machine;
use super::site::Frame;
use super::{Place, Site, TaskType, asynchronous, constructor, iterator, pending};
use crate::Failure;
use crate::coverage::exempt_branches;
use crate::source::{MachineKind, StateMachine};

const EXCEPTION: FrameworkType = FrameworkType::core("System", "Exception");

/// When a hook runs. A call sees `Entry`, then `Success` or `Exception` unless an iterator is left early, then `Exit`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Point {
    /// In a constructor after the base constructor, in a state machine in its first step.
    /// If it throws, no other hook runs.
    Entry,
    /// Not before a tail call. If it throws, `Exit` is the only hook left to run.
    Success,
    /// After the body's own `finally` blocks. The exception travels on.
    Exception,
    Exit,
    /// Before the consumer of an iterator sees an item. If it throws, `Exit` is the only hook left to run.
    Yield,
    /// A state machine is about to give up its thread, at an `await` or after `Yield`. It must not throw.
    Suspend,
    /// A state machine goes on after `Suspend`, perhaps only to be disposed. It must not throw.
    Resume,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// The call ends when the body does. A runtime-async method is of this kind, and has no `Suspend`.
    Plain,
    /// The call ends with the task that the body returns; see [`Call::await_task`].
    Task,
    Machine(MachineKind),
}

/// One value for each call, which starts as its type's default.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable(pub(super) usize);

/// A method that is about to get one layer of hooks. A layer that is added later lies further out.
pub struct Call<'r> {
    references: &'r dyn References,
    method: MethodId,
    frame: Frame,
    form: Form<'r>,
}

enum Form<'r> {
    Plain,
    /// The body, and how many of its items precede the hooks.
    Constructor(Box<Body>, usize),
    Task(TaskType, Home<'r>),
    Machine(Box<Machine>),
}

impl<'r> Call<'r> {
    /// `machine` is what [`Source::state_machine`](crate::source::Source::state_machine) says of the method.
    /// Changes nothing. [`Failure::Refused`] means a state machine that works in no known way.
    pub fn open(
        resolver: Resolver<'_, 'r>,
        method: MethodId,
        machine: Option<StateMachine>,
    ) -> Result<Self, Failure> {
        let module = resolver.own;
        let mut frame = Frame::new(module, method)?;
        let is_of_struct = module.is_value_type(module.declaring_type(method));
        let form = if let Some(machine) = machine {
            Form::Machine(Box::new(Machine::analyse(module, method, machine)?))
        } else if module.is_instance_constructor(method) && !is_of_struct {
            let body = module.body(method)?;
            let start = constructor::end_of_base_call(module, method, &body);
            frame.can_use_this = start.is_some();
            Form::Constructor(Box::new(body), start.unwrap_or(0))
        } else {
            // The runtime forgets a managed pointer when it suspends a method.
            frame.can_use_this &= !(is_of_struct && super::is_runtime_async(module, method));
            Form::Plain
        };
        Ok(Self { references: resolver.references, method, frame, form })
    }

    /// If the method returns a `Task` or a `ValueTask` without being async, makes the call end with that task.
    /// The woven code then needs `runtime`, which is Weft.Runtime.
    pub fn await_task(&mut self, module: &Module, runtime: Home<'r>) -> Result<(), Failure> {
        if let Form::Plain = self.form
            && let Some(task) = TaskType::returned_by(module, self.method)?
            && !super::is_runtime_async(module, self.method)
            && !super::has_tail_call(module, self.method)?
        {
            self.form = Form::Task(task, runtime);
        }
        Ok(())
    }

    /// In a constructor, makes the hooks enclose the initialisers and the base constructor too. They lose `this`.
    pub fn start_before_base_call(&mut self) {
        if let Form::Constructor(_, start) = &mut self.form {
            *start = 0;
            self.frame.can_use_this = false;
        }
    }

    pub fn shape(&self) -> Shape {
        match &self.form {
            Form::Plain | Form::Constructor(..) => Shape::Plain,
            Form::Task(..) => Shape::Task,
            Form::Machine(machine) => Shape::Machine(machine.kind),
        }
    }

    /// Not in a static method, in a constructor with no single call of its base, or in a runtime-async struct method.
    pub fn can_use_this(&self) -> bool {
        self.frame.can_use_this
    }

    /// The type of [`Site::value`] at `Success` or `Yield`, in the method's terms. A `ref` is left out.
    pub fn value_type(&self, module: &Module, point: Point) -> Result<Option<TypeSig>, Failure> {
        Ok(match (&self.form, point) {
            (Form::Plain, Point::Success) => super::returned_type(module, self.method)?
                .map(|declared| Place::argument(0, &declared).of),
            (Form::Task(task, _), Point::Success) => task.result.clone(),
            (Form::Machine(machine), _) => machine.value_type(module, point)?,
            _ => None,
        })
    }

    /// `of` is in the method's terms. Unless the shape is plain it becomes a field, so it cannot be a ref struct.
    pub fn variable(&mut self, of: TypeSig) -> Variable {
        self.frame.variable(of)
    }

    /// A variable that lives in a local which the body already uses. Not for a state machine.
    pub fn variable_in(&mut self, local: Local, of: TypeSig) -> Variable {
        self.frame.variables.push((of, Some(local)));
        Variable(self.frame.variables.len() - 1)
    }

    /// Asks `hook` for the code of each of `points` that the shape has, perhaps several times and in any order.
    pub fn wrap(
        self,
        module: &mut Module,
        points: &[Point],
        hook: &mut dyn FnMut(&mut Site<'_>, Point) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Self { references, method, mut frame, form } = self;
        let mut layer = Layer { references, points, hook };
        let goes_past_entry = points.iter().any(|&point| point != Point::Entry);
        match form {
            Form::Machine(machine) if machine.kind == MachineKind::Iterator => {
                iterator::wrap(module, *machine, frame, &mut layer)
            }
            Form::Machine(machine) => asynchronous::wrap(module, *machine, frame, &mut layer),
            Form::Task(task, runtime) if goes_past_entry => {
                pending::wrap(module, method, (&task, runtime), frame, &mut layer)
            }
            Form::Constructor(body, start) => {
                layer.wrap_plain(module, method, (*body, start), &mut frame)
            }
            Form::Plain | Form::Task(..) => {
                let body = module.body(method)?;
                layer.wrap_plain(module, method, (body, 0), &mut frame)
            }
        }
    }
}

/// A client's hooks.
pub(super) struct Layer<'a> {
    pub references: &'a dyn References,
    pub points: &'a [Point],
    pub hook: &'a mut dyn FnMut(&mut Site<'_>, Point) -> Result<(), Failure>,
}

impl<'a> Layer<'a> {
    pub fn has(&self, point: Point) -> bool {
        self.points.contains(&point)
    }

    pub fn emit(
        &mut self,
        site: &mut Site<'_>,
        point: Point,
        value: Option<Place>,
    ) -> Result<(), Failure> {
        if point == Point::Entry {
            site.clear_variables();
        }
        if self.has(point) {
            site.value = value;
            let first = site.body.items.len();
            (self.hook)(site, point)?;
            exempt_branches(site.module, self.references, site.body, first)?;
            site.value = None;
            site.body.hide_source();
        }
        Ok(())
    }

    pub fn exception_type(&self, module: &mut Module) -> Result<Token, Failure> {
        Ok(module.framework_type(self.references, EXCEPTION)?)
    }

    /// The blocks that the hooks need around a body in which the whole call runs.
    pub fn enclosure(
        &self,
        module: &mut Module,
        method: MethodId,
    ) -> Result<Enclosure<'a>, Failure> {
        let exception = self.has(Point::Exception).then(|| self.exception_type(module));
        Ok(Enclosure {
            references: self.references,
            method,
            start: 0,
            success: self.has(Point::Success),
            exception: exception.transpose()?,
            exit: self.has(Point::Exit),
        })
    }

    pub fn emit_exception(&mut self, site: &mut Site<'_>, thrown: Local) -> Result<(), Failure> {
        let of = TypeSig::Class(self.exception_type(site.module)?);
        self.emit(site, Point::Exception, Some(Place::local(thrown, &of)))
    }

    /// Appends `try { code } finally { exit }`, which goes on at `done`.
    pub fn then_exit(
        &mut self,
        site: &mut Site<'_>,
        done: Label,
        code: impl FnOnce(&mut Self, &mut Site<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let try_start = site.body.here();
        code(self, site)?;
        site.body.emit(Op::Leave, done);
        if self.has(Point::Exit) {
            let start = site.body.here();
            self.emit(site, Point::Exit, None)?;
            end_handler(site.body.emit(Op::Endfinally, ()), HandlerKind::Finally, try_start, start);
        }
        Ok(())
    }

    /// Ends the block that began at `try_start` with `catch (Exception e) { thrown = e; goto failed; }`.
    pub fn catch(
        &self,
        site: &mut Site<'_>,
        try_start: Label,
        thrown: Local,
        failed: Label,
    ) -> Result<(), Failure> {
        let (kind, start) =
            (HandlerKind::Catch(self.exception_type(site.module)?), site.body.here());
        site.body.emit(Op::Stloc, thrown).emit(Op::Leave, failed);
        end_handler(site.body, kind, try_start, start);
        Ok(())
    }

    fn wrap_plain(
        &mut self,
        module: &mut Module,
        method: MethodId,
        (mut body, start): (Body, usize),
        frame: &mut Frame,
    ) -> Result<(), Failure> {
        let returned = super::returned_type(module, method)?;
        let enclosure = Enclosure { start, ..self.enclosure(module, method)? };
        enclosure.apply(module, &mut body, |module: &mut Module, body, stage| {
            let site = &mut Site::new(module, body, frame);
            match stage {
                Stage::Entry => self.emit(site, Point::Entry, None),
                Stage::Success(result) => {
                    let result = result.zip(returned.as_ref());
                    self.emit(site, Point::Success, result.map(|(it, of)| Place::local(it, of)))
                }
                Stage::Exception(thrown) => self.emit_exception(site, thrown),
                Stage::Exit => self.emit(site, Point::Exit, None),
            }
        })?;
        Ok(module.set_body(method, &body)?)
    }
}
