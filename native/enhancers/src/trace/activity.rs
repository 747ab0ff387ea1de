//! The `activity` sink: one `System.Diagnostics.Activity` for each call.

use weft_model::flags::{access, field};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId, Token};

use super::framework::{EXCEPTION, Framework};
use super::runtime::Runtime;
use crate::{Failure, codes};

const fn diagnostics(name: &'static str) -> FrameworkType {
    FrameworkType {
        namespace: "System.Diagnostics",
        name,
        assemblies: &["System.Diagnostics.DiagnosticSource"],
    }
}

const ACTIVITY: FrameworkType = diagnostics("Activity");
const SOURCE: FrameworkType = diagnostics("ActivitySource");
const KIND: FrameworkType = diagnostics("ActivityKind");
const STATUS: FrameworkType = diagnostics("ActivityStatusCode");
const KIND_INTERNAL: i32 = 0;
const STATUS_ERROR: i32 = 2;

/// All but `start` take the activity first, and do nothing if it is null.
#[derive(Clone)]
pub(super) struct ActivitySink {
    pub activity: TypeSig,
    /// `Activity (string owner, string member)`
    pub start: MethodId,
    pub stop: MethodId,
    /// Also takes the exception.
    pub fail: MethodId,
    /// Also takes a `ref Activity`, which it exchanges with `Activity.Current`.
    pub swap: MethodId,
    pub get_current: Token,
    pub wants_data: Token,
    /// Also takes `string key, object value`, if values are shown.
    pub tag: Option<MethodId>,
}

impl ActivitySink {
    pub fn add(
        framework: &mut Framework<'_>,
        runtime: &Runtime,
        describe: Option<MethodId>,
    ) -> Result<Self, Failure> {
        let status = TypeSig::ValueType(framework.token(STATUS).map_err(|_| {
            codes::SINK_NEEDS_PACKAGE.error(
                "The activity sink needs System.Diagnostics.ActivitySource, which this target framework lacks. \
                 Add the package System.Diagnostics.DiagnosticSource, version 6 or later.",
            )
        })?);
        let (activity, exception) = (framework.class(ACTIVITY)?, framework.class(EXCEPTION)?);
        let set_tag = framework.method(
            ACTIVITY,
            "SetTag",
            activity.clone(),
            [TypeSig::STRING, TypeSig::OBJECT],
        )?;
        let get_current = framework.function(ACTIVITY, "get_Current", activity.clone(), [])?;
        let start = add_start(framework, runtime, &activity)?;
        let mut helpers = Helpers { framework, runtime, activity: &activity };

        let stop = helpers.add("StopActivity", [], |framework, body| {
            body.load_argument(0)
                .emit(Op::Callvirt, framework.method(ACTIVITY, "Stop", TypeSig::VOID, [])?);
            Ok(())
        })?;
        let fail = helpers.add("FailActivity", [exception], |framework, body| {
            body.load_argument(0).emit(Op::LdcI4, STATUS_ERROR).load_argument(1);
            body.emit(
                Op::Callvirt,
                framework.method(EXCEPTION, "get_Message", TypeSig::STRING, [])?,
            );
            body.emit(
                Op::Callvirt,
                framework.method(
                    ACTIVITY,
                    "SetStatus",
                    activity.clone(),
                    [status, TypeSig::STRING],
                )?,
            );
            body.emit(Op::Ldstr, framework.module.literal("error.type")?).load_argument(1);
            framework.type_name()?.into_iter().for_each(|step| _ = body.emit(Op::Callvirt, step));
            body.emit(Op::Callvirt, set_tag).emit(Op::Pop, ());
            Ok(())
        })?;
        let swap =
            helpers.add("SwapActivity", [activity.clone().by_ref()], |framework, body| {
                body.load_argument(1)
                    .emit(Op::Call, get_current)
                    .load_argument(1)
                    .emit(Op::LdindRef, ());
                body.emit(
                    Op::Call,
                    framework.function(
                        ACTIVITY,
                        "set_Current",
                        TypeSig::VOID,
                        [activity.clone()],
                    )?,
                );
                body.emit(Op::StindRef, ());
                Ok(())
            })?;
        let tag = describe.map(|describe| {
            helpers.add("TagActivity", [TypeSig::STRING, TypeSig::OBJECT], |_, body| {
                body.load_argument(0)
                    .load_argument(1)
                    .load_argument(2)
                    .emit(Op::LdcI4, 0)
                    .emit(Op::Call, describe);
                body.emit(Op::Callvirt, set_tag).emit(Op::Pop, ());
                Ok(())
            })
        });
        let wants_data =
            framework.method(ACTIVITY, "get_IsAllDataRequested", TypeSig::BOOLEAN, [])?;
        Ok(Self {
            activity,
            start,
            stop,
            fail,
            swap,
            get_current,
            wants_data,
            tag: tag.transpose()?,
        })
    }
}

struct Helpers<'a, 'f> {
    framework: &'a mut Framework<'f>,
    runtime: &'a Runtime,
    activity: &'a TypeSig,
}

impl Helpers<'_, '_> {
    /// Listeners run inside `code`, and may be traced themselves.
    fn add(
        &mut self,
        name: &str,
        params: impl IntoIterator<Item = TypeSig>,
        code: impl FnOnce(&mut Framework<'_>, &mut Body) -> Result<(), Failure>,
    ) -> Result<MethodId, Failure> {
        let mut body = Body::default();
        let done = body.new_label();
        let state = self.runtime.state(body.load_argument(0).emit(Op::Brfalse, done));
        state.while_busy(&mut body, |body| code(self.framework, body))?;
        let params: Vec<_> = [self.activity.clone()].into_iter().chain(params).collect();
        let signature = MethodSig::new_static(TypeSig::VOID, params);
        self.runtime.add_method(
            self.framework.module,
            name,
            &signature,
            body.place(done).emit(Op::Ret, ()),
        )
    }
}

/// The source is not made in a static constructor, because making it runs listeners, which may be traced.
fn add_start(
    framework: &mut Framework<'_>,
    runtime: &Runtime,
    activity: &TypeSig,
) -> Result<MethodId, Failure> {
    let (of, kind) = (framework.class(SOURCE)?, TypeSig::ValueType(framework.token(KIND)?));
    let source =
        framework.module.add_field(runtime.class, "source", access::PRIVATE | field::STATIC, &of);
    let has_listeners = framework.method(SOURCE, "HasListeners", TypeSig::BOOLEAN, [])?;
    let name = framework.module.assembly_name().unwrap_or_default().name.to_owned();

    let mut body = Body::default();
    let (started, [slow, made, done]) =
        (body.add_local(activity.clone()), [(); 3].map(|()| body.new_label()));
    body.emit(Op::Ldsfld, source).emit(Op::Brfalse, slow);
    body.emit(Op::Ldsfld, source).emit(Op::Callvirt, has_listeners).emit(Op::Brfalse, done);
    let state = runtime.state(body.place(slow));
    state.branch_if_busy(&mut body, done);
    state.while_busy(&mut body, |body| {
        body.emit(Op::Ldsfld, source).emit(Op::Brtrue, made);
        body.emit(Op::Ldstr, framework.module.literal(&name)?)
            .emit(Op::Ldstr, framework.module.literal("")?);
        body.emit(
            Op::Newobj,
            framework.method(SOURCE, ".ctor", TypeSig::VOID, [TypeSig::STRING; 2])?,
        );
        body.emit(Op::Stsfld, source).place(made).emit(Op::Ldsfld, source);
        body.load_argument(0).emit(Op::Ldstr, framework.module.literal(".")?).load_argument(1);
        body.emit(Op::Call, framework.concat(3)?).emit(Op::LdcI4, KIND_INTERNAL);
        body.emit(
            Op::Callvirt,
            framework.method(SOURCE, "StartActivity", activity.clone(), [TypeSig::STRING, kind])?,
        );
        body.emit(Op::Stloc, started);
        Ok(())
    })?;
    body.place(done).emit(Op::Ldloc, started).emit(Op::Ret, ());
    let signature = MethodSig::new_static(activity.clone(), [TypeSig::STRING; 2]);
    runtime.add_method(framework.module, "StartActivity", &signature, &body)
}
