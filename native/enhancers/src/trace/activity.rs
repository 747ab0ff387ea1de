//! The `activity` sink: one `System.Diagnostics.Activity` for each call.
//!
//! The program never finds one of these in `Activity.Current`, or its tags, its baggage and its own activities would
//! end up there. Instead each call has a [`Frame`], from which its callees learn their parent.

use weft_model::il::{Body, HandlerKind, Label, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, MethodId, Token};
use weft_toolkit::build::Importer;
use weft_toolkit::{Failure, wrap};

use super::activity_frames::{FRAME_LENGTH, Frame, Innermost};
use super::activity_step::ActivityStep;
use super::codes;
use super::framework::{EXCEPTION, concat, type_name};
use super::guard::Guard;
use super::runtime::Runtime;

pub(super) const fn diagnostics(name: &'static str) -> FrameworkType {
    FrameworkType {
        namespace: "System.Diagnostics",
        name,
        assemblies: &["System.Diagnostics.DiagnosticSource"],
    }
}

pub(super) const ACTIVITY: FrameworkType = diagnostics("Activity");
pub(super) const SOURCE: FrameworkType = diagnostics("ActivitySource");
const STATUS: FrameworkType = diagnostics("ActivityStatusCode");
const STATUS_ERROR: i32 = 2;

/// All but `start` take the frame first. It is null for a call that has no activity.
#[derive(Clone)]
pub(super) struct ActivitySink {
    /// `object[] (string owner, string member)`
    pub start: MethodId,
    pub stop: MethodId,
    /// Also takes the exception.
    pub fail: MethodId,
    pub suspend: MethodId,
    pub resume: MethodId,
    /// Returns a `bool`, and alone cannot take null.
    pub wants_data: MethodId,
    /// Also takes `string key, object value`, if values are shown.
    pub tag: Option<MethodId>,
}

impl ActivitySink {
    pub fn add(
        framework: &mut Importer<'_, '_>,
        runtime: &Runtime,
        guard: Guard,
        describe: Option<MethodId>,
    ) -> Result<Self, Failure> {
        framework.framework_type(STATUS).map_err(|_| {
            codes::SINK_NEEDS_PACKAGE.error(
                "The activity sink needs System.Diagnostics.ActivitySource, which this target framework lacks. \
                 Add the package System.Diagnostics.DiagnosticSource, version 6 or later.",
            )
        })?;
        let of = framework.class(SOURCE)?;
        let source = runtime.add_field(framework.module, "source", &of);
        let mut helpers = Helpers {
            activity: framework.framework_type(ACTIVITY)?,
            innermost: Innermost::add(framework, runtime)?,
            step: ActivityStep::add(framework, runtime, guard, source)?,
            framework,
            runtime,
            guard,
            source,
        };
        Ok(Self {
            start: helpers.start()?,
            stop: helpers.stop()?,
            fail: helpers.fail()?,
            suspend: helpers.add("SuspendActivity", [], |it, body| {
                it.leave_frame(body);
                Ok(())
            })?,
            resume: helpers.resume()?,
            wants_data: helpers.wants_data()?,
            tag: describe.map(|describe| helpers.tag(describe)).transpose()?,
        })
    }
}

struct Helpers<'a, 'f, 'r> {
    framework: &'a mut Importer<'f, 'r>,
    runtime: &'a Runtime,
    guard: Guard,
    activity: Token,
    source: FieldId,
    innermost: Innermost,
    step: ActivityStep,
}

impl Helpers<'_, '_, '_> {
    /// While nobody listens, only this small method runs.
    fn start(&mut self) -> Result<MethodId, Failure> {
        let has_failed =
            self.runtime.add_field(self.framework.module, "sourceHasFailed", &TypeSig::BOOLEAN);
        let has_listeners =
            self.framework.instance_method(SOURCE, "HasListeners", TypeSig::BOOLEAN, [])?;
        let signature = MethodSig::new_static(TypeSig::OBJECT.vector(), [TypeSig::STRING; 2]);

        let mut body = Body::default();
        let frame = body.add_local(TypeSig::OBJECT.vector());
        let [made, skip, done] = [(); 3].map(|()| body.new_label());
        let state = self.runtime.state(&mut body);
        state.branch_if_busy(&mut body, done);
        self.guard.run(state, &mut body, |body| {
            body.emit(Op::Ldsfld, self.source).emit(Op::Brtrue, made);
            self.make_source(body.emit(Op::Ldsfld, has_failed).emit(Op::Brtrue, skip), has_failed)?;
            body.emit(Op::Ldsfld, self.source)
                .emit(Op::Callvirt, has_listeners)
                .emit(Op::Brfalse, skip);
            self.enter_frame(body.place(made), frame, skip)?;
            body.place(skip);
            Ok(())
        })?;
        body.place(done).emit(Op::Ldloc, frame).emit(Op::Ret, ());
        let heard =
            self.runtime.add_method(self.framework.module, "StartHeard", &signature, &body)?;

        let mut body = Body::default();
        let slow = body.new_label();
        body.emit(Op::Ldsfld, self.source).emit(Op::Brfalse, slow);
        body.emit(Op::Ldsfld, self.source).emit(Op::Callvirt, has_listeners).emit(Op::Brtrue, slow);
        body.emit(Op::Ldnull, ()).emit(Op::Ret, ());
        body.place(slow).load_argument(0).load_argument(1).emit(Op::Call, heard).emit(Op::Ret, ());
        self.runtime.add_method(self.framework.module, "StartActivity", &signature, &body)
    }

    /// Not in a static constructor, because making a source runs listeners, which may be traced. If one throws, the
    /// framework keeps the half-made source for good, so there is no second try.
    fn make_source(&mut self, body: &mut Body, has_failed: FieldId) -> Result<(), Failure> {
        self.innermost.find(self.framework, body)?;
        let new =
            self.framework.instance_method(SOURCE, ".ctor", TypeSig::VOID, [TypeSig::STRING; 2])?;
        let module = &mut *self.framework.module;
        let name = module.assembly_name().unwrap_or_default().name.to_owned();
        let (try_start, done) = (body.here(), body.new_label());
        body.emit(Op::Ldstr, module.literal(&name)?).emit(Op::Ldstr, module.literal("")?);
        body.emit(Op::Newobj, new).emit(Op::Stsfld, self.source).emit(Op::Leave, done);
        wrap::add_handler(body, HandlerKind::Fault, try_start, |body| {
            body.emit(Op::LdcI4, 1).emit(Op::Stsfld, has_failed);
        });
        body.place(done);
        Ok(())
    }

    /// Starts the activity and stores its frame in `frame`, or goes to `unsampled`.
    fn enter_frame(
        &mut self,
        body: &mut Body,
        frame: Local,
        unsampled: Label,
    ) -> Result<(), Failure> {
        let (activity, step) = (TypeSig::Class(self.activity), &self.step);
        let get_current =
            self.framework.static_method(ACTIVITY, "get_Current", activity.clone(), [])?;
        let [current, parent] = [(); 2].map(|()| body.add_local(activity.clone()));
        let (outer, local) =
            (body.add_local(TypeSig::OBJECT.vector()), body.add_local(step.of.clone()));
        let chosen = body.new_label();
        body.emit(Op::Call, get_current)
            .emit(Op::Dup, ())
            .emit(Op::Stloc, current)
            .emit(Op::Stloc, parent);
        self.innermost
            .load(body)
            .emit(Op::Dup, ())
            .emit(Op::Stloc, outer)
            .emit(Op::Brfalse, chosen);
        Frame::Current
            .load(body.emit(Op::Ldloc, outer))
            .emit(Op::Ldloc, current)
            .emit(Op::BneUn, chosen);
        // A plug-in can have an `Activity` class of its own.
        Frame::Activity.load(body.emit(Op::Ldloc, outer)).emit(Op::Isinst, self.activity);
        body.emit(Op::Stloc, parent).place(chosen);

        body.emit(Op::Ldloca, local).emit(Op::Ldloc, parent).emit(Op::Stfld, step.activity);
        body.emit(Op::Ldloca, local)
            .load_argument(0)
            .emit(Op::Ldstr, self.framework.module.literal(".")?);
        body.load_argument(1).emit(Op::Call, concat(self.framework, 3)?).emit(Op::Stfld, step.name);
        step.run(body, local);
        body.emit(Op::Ldloca, local).emit(Op::Ldfld, step.activity).emit(Op::Brfalse, unsampled);

        body.emit(Op::LdcI4, FRAME_LENGTH)
            .emit(Op::Newarr, self.framework.framework_type(FrameworkType::OBJECT)?);
        Frame::Activity.store(body.emit(Op::Dup, ()), |it| {
            it.emit(Op::Ldloca, local).emit(Op::Ldfld, step.activity)
        });
        Frame::Current.store(body.emit(Op::Dup, ()), |it| it.emit(Op::Ldloc, current));
        Frame::Outer.store(body.emit(Op::Dup, ()), |it| it.emit(Op::Ldloc, outer));
        self.innermost.store(body.emit(Op::Stloc, frame), |it| it.emit(Op::Ldloc, frame));
        Ok(())
    }

    fn leave_frame(&self, body: &mut Body) {
        let frames = self.innermost;
        frames.store(body, |it| {
            Frame::Outer.load(it.load_argument(0)).emit(Op::Castclass, frames.frame)
        });
        // Work that the call has started keeps its frame, and need not keep all those before it.
        Frame::Outer.store(body.load_argument(0), |it| it.emit(Op::Ldnull, ()));
    }

    fn resume(&mut self) -> Result<MethodId, Failure> {
        self.add("ResumeActivity", [], |it, body| {
            Frame::Outer.store(body.load_argument(0), |body| it.innermost.load(body));
            it.innermost.store(body, |body| body.load_argument(0));
            Ok(())
        })
    }

    fn stop(&mut self) -> Result<MethodId, Failure> {
        self.add_guarded("StopActivity", [], |it, body| {
            let local = body.add_local(it.step.of.clone());
            it.leave_frame(body);
            it.push_activity(body.emit(Op::Ldloca, local)).emit(Op::Stfld, it.step.activity);
            it.step.run(body, local);
            Ok(())
        })
    }

    /// The message comes last, since it may throw.
    fn fail(&mut self) -> Result<MethodId, Failure> {
        let (exception, set_tag) = (self.framework.class(EXCEPTION)?, self.set_tag()?);
        let params = [TypeSig::ValueType(self.framework.framework_type(STATUS)?), TypeSig::STRING];
        let set_status = self.framework.instance_method(
            ACTIVITY,
            "SetStatus",
            TypeSig::Class(self.activity),
            params,
        )?;
        let get_message =
            self.framework.instance_method(EXCEPTION, "get_Message", TypeSig::STRING, [])?;
        self.add_guarded("FailActivity", [exception], |it, body| {
            it.push_activity(body).emit(Op::Ldstr, it.framework.module.literal("error.type")?);
            body.load_argument(1);
            type_name(it.framework)?.into_iter().for_each(|step| _ = body.emit(Op::Callvirt, step));
            body.emit(Op::Callvirt, set_tag);
            body.emit(Op::LdcI4, STATUS_ERROR).emit(Op::Ldnull, ()).emit(Op::Callvirt, set_status);
            body.emit(Op::LdcI4, STATUS_ERROR).load_argument(1).emit(Op::Callvirt, get_message);
            body.emit(Op::Callvirt, set_status).emit(Op::Pop, ());
            Ok(())
        })
    }

    fn wants_data(&mut self) -> Result<MethodId, Failure> {
        let wants = self.framework.instance_method(
            ACTIVITY,
            "get_IsAllDataRequested",
            TypeSig::BOOLEAN,
            [],
        )?;
        let mut body = Body::default();
        self.push_activity(&mut body).emit(Op::Callvirt, wants).emit(Op::Ret, ());
        let signature = MethodSig::new_static(TypeSig::BOOLEAN, [TypeSig::OBJECT.vector()]);
        self.runtime.add_method(self.framework.module, "WantsData", &signature, &body)
    }

    fn tag(&mut self, describe: MethodId) -> Result<MethodId, Failure> {
        let set_tag = self.set_tag()?;
        self.add_guarded("TagActivity", [TypeSig::STRING, TypeSig::OBJECT], |it, body| {
            it.push_activity(body).load_argument(1).load_argument(2).emit(Op::LdcI4, 0);
            body.emit(Op::Call, describe).emit(Op::Callvirt, set_tag).emit(Op::Pop, ());
            Ok(())
        })
    }

    fn set_tag(&mut self) -> Result<Token, Failure> {
        let params = [TypeSig::STRING, TypeSig::OBJECT];
        Ok(self.framework.instance_method(
            ACTIVITY,
            "SetTag",
            TypeSig::Class(self.activity),
            params,
        )?)
    }

    /// That of the frame in the first argument.
    fn push_activity<'b>(&self, body: &'b mut Body) -> &'b mut Body {
        Frame::Activity.load(body.load_argument(0)).emit(Op::Castclass, self.activity)
    }

    /// For `code` that runs the program's: listeners, `ToString` or `Message`.
    fn add_guarded(
        &mut self,
        name: &str,
        params: impl IntoIterator<Item = TypeSig>,
        code: impl FnOnce(&mut Self, &mut Body) -> Result<(), Failure>,
    ) -> Result<MethodId, Failure> {
        self.add(name, params, |it, body| {
            let (guard, state) = (it.guard, it.runtime.state(body));
            guard.run(state, body, |body| code(it, body))
        })
    }

    /// A method that takes a frame and then `params`, and runs `code` unless the frame is null.
    fn add(
        &mut self,
        name: &str,
        params: impl IntoIterator<Item = TypeSig>,
        code: impl FnOnce(&mut Self, &mut Body) -> Result<(), Failure>,
    ) -> Result<MethodId, Failure> {
        let mut body = Body::default();
        let done = body.new_label();
        code(self, body.load_argument(0).emit(Op::Brfalse, done))?;
        body.place(done).emit(Op::Ret, ());
        let params: Vec<_> = [TypeSig::OBJECT.vector()].into_iter().chain(params).collect();
        let signature = MethodSig::new_static(TypeSig::VOID, params);
        self.runtime.add_method(self.framework.module, name, &signature, &body)
    }
}
