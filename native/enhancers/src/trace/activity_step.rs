//! Starting and stopping an activity without changing `Activity.Current`.
//!
//! Both set `Current`, and its setter refuses an activity that has stopped, which the program's may have. So they run
//! as the one step of a state machine: on every framework, a builder's `Start` restores the execution context. That
//! also undoes what a listener does to any other `AsyncLocal`.

use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Local, Op};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{FieldId, FrameworkType, MethodId, Token, rows};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;

use super::activity::{ACTIVITY, SOURCE, diagnostics};
use super::guard::Guard;
use super::runtime::{Runtime, add_type};

const TYPE_NAME: &str = "<Weft>ActivityStep";

const fn compiler_services(name: &'static str) -> FrameworkType {
    FrameworkType {
        namespace: "System.Runtime.CompilerServices",
        name,
        assemblies: &["System.Threading.Tasks"],
    }
}

const BUILDER: FrameworkType = compiler_services("AsyncTaskMethodBuilder");
const STATE_MACHINE: FrameworkType = compiler_services("IAsyncStateMachine");
const TIME_SPAN: FrameworkType = FrameworkType::core("System", "TimeSpan");
const KIND_INTERNAL: i32 = 0;
const ID_FORMAT_UNKNOWN: i32 = 0;

#[derive(Clone)]
pub(super) struct ActivityStep {
    pub of: TypeSig,
    /// The name of the activity to start, or null to stop one.
    pub name: FieldId,
    /// The one to stop, or the parent of the one to start. The step leaves the new one here, or null.
    pub activity: FieldId,
    builder: TypeSig,
    start: Token,
}

impl ActivityStep {
    pub fn add(
        framework: &mut Importer<'_, '_>,
        runtime: &Runtime,
        guard: Guard,
        source: FieldId,
    ) -> Result<Self, Failure> {
        let base = FrameworkType::core("System", "ValueType");
        let layout = type_def::SEQUENTIAL_LAYOUT;
        let id = add_type(framework.module, framework.references, TYPE_NAME, layout, base)?;
        let (of, activity) = (TypeSig::ValueType(id.token()), framework.class(ACTIVITY)?);
        let (builder, interface) =
            (framework.framework_type(BUILDER)?, framework.framework_type(STATE_MACHINE)?);
        let module = &mut *framework.module;
        let takes_machine =
            MethodSig::new_instance(TypeSig::VOID, [TypeSig::MethodParam(0).by_ref()]);
        let start =
            module.method_ref(builder, "Start", &MethodSig { generic_count: 1, ..takes_machine });
        let step = Self {
            name: module.add_field(id, "name", access::ASSEMBLY, &TypeSig::STRING),
            activity: module.add_field(id, "activity", access::ASSEMBLY, &activity),
            builder: TypeSig::ValueType(builder),
            start: module.method_spec(start, std::slice::from_ref(&of)).token(),
            of,
        };

        let move_next = step.move_next(framework, runtime, guard, source)?;
        let mut nothing = Body::default();
        nothing.emit(Op::Ret, ());
        let module = &mut *framework.module;
        module.add(rows::InterfaceImpl { class: id, interface });
        let flags = access::PUBLIC
            | method::FINAL
            | method::VIRTUAL
            | method::NEW_SLOT
            | method::HIDE_BY_SIG;
        for (name, params, body) in [
            ("MoveNext", vec![], move_next),
            ("SetStateMachine", vec![TypeSig::Class(interface)], nothing),
        ] {
            let method =
                module.add_method(id, name, flags, &MethodSig::new_instance(TypeSig::VOID, params));
            module.set_body(method, &body)?;
        }
        Ok(step)
    }

    /// Appends code that runs the step in a local. The trace must be busy.
    pub fn run(&self, body: &mut Body, step: Local) {
        let builder = body.add_local(self.builder.clone());
        body.emit(Op::Ldloca, builder).emit(Op::Ldloca, step).emit(Op::Call, self.start);
    }

    fn move_next(
        &self,
        framework: &mut Importer<'_, '_>,
        runtime: &Runtime,
        guard: Guard,
        source: FieldId,
    ) -> Result<Body, Failure> {
        let (activity, make_current) =
            (framework.class(ACTIVITY)?, add_make_current(framework, runtime)?);
        let get_current = framework.static_method(ACTIVITY, "get_Current", activity.clone(), [])?;
        let [under_current, under_id] = create_methods(framework)?;
        let mut body = Body::default();
        let [current, given, made] = [(); 3].map(|()| body.add_local(activity.clone()));
        let [start, by_id, created, done] = [(); 4].map(|()| body.new_label());
        body.emit(Op::Call, get_current).emit(Op::Stloc, current);
        body.load_argument(0).emit(Op::Ldfld, self.activity).emit(Op::Stloc, given);
        guard.attempt(&mut body, |body| {
            body.load_argument(0).emit(Op::Ldfld, self.name).emit(Op::Brtrue, start);
            let stop = framework.instance_method(ACTIVITY, "Stop", TypeSig::VOID, [])?;
            body.emit(Op::Ldloc, given).emit(Op::Callvirt, stop).emit(Op::Br, done);

            let push_name_and_kind = |body: &mut Body| {
                body.emit(Op::Ldsfld, source).load_argument(0).emit(Op::Ldfld, self.name);
                body.emit(Op::LdcI4, KIND_INTERNAL);
            };
            body.place(start).emit(Op::Ldloc, given).emit(Op::Call, make_current);
            push_name_and_kind(body.emit(Op::Brfalse, by_id));
            body.emit(Op::Callvirt, under_current).emit(Op::Stloc, made).emit(Op::Br, created);

            // The parent has stopped, as a method does that returns a task without awaiting it.
            push_name_and_kind(body.place(by_id));
            let get_id = framework.instance_method(ACTIVITY, "get_Id", TypeSig::STRING, [])?;
            body.emit(Op::Ldloc, given).emit(Op::Callvirt, get_id);
            body.emit(Op::Ldnull, ()).emit(Op::Ldnull, ()).emit(Op::LdcI4, ID_FORMAT_UNKNOWN);
            body.emit(Op::Callvirt, under_id).emit(Op::Stloc, made);

            // Made first and started next, so that it is still stopped if a listener throws.
            body.place(created).emit(Op::Ldloc, made).emit(Op::Brfalse, done).emit(Op::Ldloc, made);
            body.emit(
                Op::Callvirt,
                framework.instance_method(ACTIVITY, "Start", activity.clone(), [])?,
            );
            body.emit(Op::Pop, ()).place(done);
            Ok(())
        })?;
        body.load_argument(0).emit(Op::Ldloc, made).emit(Op::Stfld, self.activity);
        // Handlers of `Activity.CurrentChanged` do not hear of a context that is restored.
        guard.attempt(&mut body, |body| {
            body.emit(Op::Ldloc, current).emit(Op::Call, make_current).emit(Op::Pop, ());
            Ok(())
        })?;
        body.emit(Op::Ret, ());
        Ok(body)
    }
}

/// `CreateActivity(name, kind)`, and `CreateActivity(name, kind, parentId, tags, links, idFormat)`.
fn create_methods(framework: &mut Importer<'_, '_>) -> Result<[Token; 2], Failure> {
    let mut value_type = |of| framework.framework_type(of).map(TypeSig::ValueType);
    let (kind, link) =
        (value_type(diagnostics("ActivityKind"))?, value_type(diagnostics("ActivityLink"))?);
    let id_format = value_type(diagnostics("ActivityIdFormat"))?;
    let tag = value_type(FrameworkType::core("System.Collections.Generic", "KeyValuePair`2"))?
        .with_arguments(vec![TypeSig::STRING, TypeSig::OBJECT]);
    let sequence =
        framework.class(FrameworkType::core("System.Collections.Generic", "IEnumerable`1"))?;
    let [tags, links] = [tag, link].map(|item| sequence.clone().with_arguments(vec![item]));
    let params = [TypeSig::STRING, kind, TypeSig::STRING, tags, links, id_format];
    let activity = framework.class(ACTIVITY)?;
    let mut create = |params: &[TypeSig]| {
        framework.instance_method(SOURCE, "CreateActivity", activity.clone(), params)
    };
    Ok([create(&params[..2])?, create(&params)?])
}

/// `bool MakeCurrent(Activity)`, which fails for one that has stopped. `IsStopped` came only with .NET 7.
fn add_make_current(
    framework: &mut Importer<'_, '_>,
    runtime: &Runtime,
) -> Result<MethodId, Failure> {
    let (activity, time) =
        (framework.class(ACTIVITY)?, TypeSig::ValueType(framework.framework_type(TIME_SPAN)?));
    let get_current = framework.static_method(ACTIVITY, "get_Current", activity.clone(), [])?;
    let set_current =
        framework.static_method(ACTIVITY, "set_Current", TypeSig::VOID, [activity.clone()])?;
    let get_duration = framework.instance_method(ACTIVITY, "get_Duration", time.clone(), [])?;
    let get_ticks = framework.instance_method(
        TIME_SPAN,
        "get_Ticks",
        TypeSig::Primitive(Primitive::Int64),
        [],
    )?;

    let mut body = Body::default();
    let (duration, [set, done]) = (body.add_local(time), [(); 2].map(|()| body.new_label()));
    body.load_argument(0).emit(Op::Call, get_current).emit(Op::Beq, done);
    body.load_argument(0).emit(Op::Brfalse, set);
    body.load_argument(0).emit(Op::Callvirt, get_duration).emit(Op::Stloc, duration);
    body.emit(Op::Ldloca, duration).emit(Op::Call, get_ticks).emit(Op::Brtrue, done);
    body.place(set).load_argument(0).emit(Op::Call, set_current);
    body.place(done)
        .load_argument(0)
        .emit(Op::Call, get_current)
        .emit(Op::Ceq, ())
        .emit(Op::Ret, ());
    let signature = MethodSig::new_static(TypeSig::BOOLEAN, [activity]);
    runtime.add_method(framework.module, "MakeCurrent", &signature, &body)
}
