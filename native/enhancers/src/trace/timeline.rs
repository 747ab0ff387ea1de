//! The `timeline` sink, which hands its events to Weft.Runtime.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{FieldId, MethodId, Token};
use weft_toolkit::Failure;
use weft_toolkit::build::{Importer, Library};

use super::Sink;
use super::codes;
use super::framework::{EXCEPTION, concat, standard_error, threading};
use super::guard::Guard;
use super::runtime::{Runtime, ThreadState};
use super::step_sinks::{Bodies, StepSink, push_value_line};

const ID: TypeSig = TypeSig::Primitive(Primitive::Int64);

#[derive(Clone, Copy)]
pub(super) struct AsyncSlices {
    /// `long (string owner, string member)`, which returns zero for a call that is not traced.
    pub enter: MethodId,
    /// `void (string owner, string member, long id)`
    pub exit: MethodId,
}

pub(super) struct Timeline<'a> {
    runtime: &'a Runtime,
    guard: Guard,
    is_off: FieldId,
}

impl<'a> Timeline<'a> {
    /// Weft.Runtime deals with a file that fails. What is left to catch here is that it cannot be loaded.
    pub fn add(
        framework: &mut Importer<'_, '_>,
        runtime: &'a Runtime,
        guard: Guard,
    ) -> Result<Self, Failure> {
        let is_off = runtime.add_field(framework.module, "timelineIsOff", &TypeSig::BOOLEAN);
        let aborted = framework.framework_type(threading("ThreadAbortException"))?;
        let mut body = Body::default();
        let done = body.new_label();
        body.load_argument(0).emit(Op::Isinst, aborted).emit(Op::Brtrue, done);
        body.emit(Op::LdcI4, 1).emit(Op::Stsfld, is_off);
        guard.attempt(&mut body, |body| {
            let [writer, write] = standard_error(framework)?;
            let text =
                "Weft cannot write the timeline, which needs Weft.Runtime.dll beside the program: ";
            body.emit(Op::Call, writer).emit(Op::Ldstr, framework.module.literal(text)?);
            body.load_argument(0).emit(Op::Castclass, framework.framework_type(EXCEPTION)?);
            let message =
                framework.instance_method(EXCEPTION, "get_Message", TypeSig::STRING, [])?;
            body.emit(Op::Callvirt, message).emit(Op::Call, concat(framework, 2)?);
            body.emit(Op::Callvirt, write);
            Ok(())
        })?;
        body.place(done).emit(Op::Ret, ());
        let signature = MethodSig::new_static(TypeSig::VOID, [TypeSig::OBJECT]);
        let give_up = runtime.add_method(framework.module, "GiveUpTimeline", &signature, &body)?;
        Ok(Self { runtime, guard: guard.reporting_to(give_up), is_off })
    }

    pub fn add_steps(
        &self,
        framework: &mut Importer<'_, '_>,
        describe: Option<MethodId>,
    ) -> Result<StepSink, Failure> {
        let mut step =
            |name, push: &dyn Fn(&mut Importer<'_, '_>, &mut Body) -> Result<(), Failure>| {
                let (mut body, target) = (Body::default(), self.add_forwarder(framework, name)?);
                let state = self.runtime.return_if_busy(&mut body);
                self.run(state, &mut body, |body| {
                    push(framework, body)?;
                    body.emit(Op::Call, target);
                    Ok(())
                })?;
                Ok::<_, Failure>(body)
            };
        let enter = step("Enter", &|_, body| {
            body.load_argument(0).load_argument(1);
            Ok(())
        })?;
        let exit = step("Exit", &|_, _| Ok(()))?;
        let show = describe
            .map(|it| step("Note", &|framework, body| push_value_line(framework, it, body)))
            .transpose()?;
        StepSink::add(framework, self.runtime, Sink::Timeline, Bodies { enter, exit, show })
    }

    pub fn add_async_slices(
        &self,
        framework: &mut Importer<'_, '_>,
    ) -> Result<AsyncSlices, Failure> {
        let mut body = Body::default();
        let (id, done) = (body.add_local(ID), body.new_label());
        let state = self.runtime.state(&mut body);
        state.branch_if_busy(&mut body, done);
        self.run(state, &mut body, |body| {
            let target = self.add_forwarder(framework, "EnterAsync")?;
            body.load_argument(0).load_argument(1).emit(Op::Call, target).emit(Op::Stloc, id);
            Ok(())
        })?;
        body.place(done).emit(Op::Ldloc, id).emit(Op::Ret, ());
        let signature = MethodSig::new_static(ID, [TypeSig::STRING; 2]);
        let enter = self.runtime.add_method(framework.module, "EnterAsync", &signature, &body)?;

        let mut body = Body::default();
        let done = body.new_label();
        let state = self.runtime.state(body.load_argument(2).emit(Op::Brfalse, done));
        self.run(state, &mut body, |body| {
            let target = self.add_forwarder(framework, "ExitAsync")?;
            body.load_argument(0).load_argument(1).load_argument(2).emit(Op::Call, target);
            Ok(())
        })?;
        body.place(done).emit(Op::Ret, ());
        let signature =
            MethodSig::new_static(TypeSig::VOID, [TypeSig::STRING, TypeSig::STRING, ID]);
        let exit = self.runtime.add_method(framework.module, "ExitAsync", &signature, &body)?;
        Ok(AsyncSlices { enter, exit })
    }

    fn run(
        &self,
        state: ThreadState,
        body: &mut Body,
        code: impl FnOnce(&mut Body) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let done = body.new_label();
        body.emit(Op::Ldsfld, self.is_off).emit(Op::Brtrue, done);
        self.guard.run(state, body, code)?;
        body.place(done);
        Ok(())
    }

    fn add_forwarder(
        &self,
        framework: &mut Importer<'_, '_>,
        name: &str,
    ) -> Result<MethodId, Failure> {
        let target = import(framework, name)?;
        self.runtime.add_forwarder(framework.module, &format!("Timeline{name}"), target)
    }
}

/// A method of Weft.Runtime's `Timeline`.
fn import(framework: &mut Importer<'_, '_>, name: &str) -> Result<Token, Failure> {
    let runtime = Library::find(framework.resolver(), "Weft.Runtime", "Weft.CompilerServices").map_err(|_| {
        codes::SINK_NEEDS_PACKAGE.error(
            "The timeline sink needs Weft.Runtime.dll, which is not among the references. Give this \
             project a PackageReference to Weft.Enhancer, which brings it; a GlobalPackageReference does not. On the \
             command line, put that file beside the assembly.",
        )
    })?;
    Ok(framework.library_method(runtime, ("Timeline", name), &[])?)
}
