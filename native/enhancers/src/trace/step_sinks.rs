//! The sinks that show what each thread does, step by step: `debug`, `console` and `timeline`.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;

use super::Sink;
use super::framework::{STRING, concat, standard_error};
use super::guard::Guard;
use super::runtime::{Runtime, State, ThreadState};

const DEBUG: FrameworkType = FrameworkType {
    namespace: "System.Diagnostics",
    name: "Debug",
    assemblies: &["System.Diagnostics.Debug", "System"],
};

const SPACES_PER_LEVEL: i32 = 2;

/// A call that starts while the trace is busy also ends while it is, so all methods skip the same calls.
#[derive(Clone, Copy)]
pub(super) struct StepSink {
    /// `void (string owner, string member)`
    pub enter: MethodId,
    /// `void ()`
    pub exit: MethodId,
    /// `void (string label, object value, bool quotes)`, if values are shown.
    pub show: Option<MethodId>,
}

impl StepSink {
    /// `debug` or `console`. The depth changes even if a line cannot be written, since the exit changes it back.
    pub fn add_lines(
        framework: &mut Importer<'_, '_>,
        runtime: &Runtime,
        guard: Guard,
        sink: Sink,
        describe: Option<MethodId>,
    ) -> Result<Self, Failure> {
        let debug =
            (sink == Sink::Debug).then(|| DebugCalls::add(framework, runtime)).transpose()?;
        let (mut enter, mut exit) = (Body::default(), Body::default());
        let (entering, exiting) =
            (runtime.return_if_busy(&mut enter), runtime.return_if_busy(&mut exit));
        guard.run(entering, &mut enter, |body| {
            body.load_argument(0).emit(Op::Ldstr, framework.module.literal(".")?);
            body.load_argument(1).emit(Op::Call, concat(framework, 3)?);
            write_line(framework, debug, entering, body)
        })?;
        if let Some(DebugCalls { indent, unindent, .. }) = debug {
            for (state, body, step) in
                [(entering, &mut enter, indent), (exiting, &mut exit, unindent)]
            {
                guard.run(state, body, |body| {
                    body.emit(Op::Call, step);
                    Ok(())
                })?;
            }
        } else {
            entering.add(&mut enter, State::ConsoleDepth, 1);
            exiting.add(&mut exit, State::ConsoleDepth, -1);
        }

        let mut show = None;
        if let Some(describe) = describe {
            let body = show.insert(Body::default());
            let showing = runtime.return_if_busy(body);
            guard.run(showing, body, |body| {
                push_value_line(framework, describe, body)?;
                write_line(framework, debug, showing, body)
            })?;
        }
        Self::add(framework, runtime, sink, Bodies { enter, exit, show })
    }

    pub fn add(
        framework: &mut Importer<'_, '_>,
        runtime: &Runtime,
        sink: Sink,
        Bodies { enter, exit, show }: Bodies,
    ) -> Result<Self, Failure> {
        let mut add = |name, params: &[TypeSig], mut body: Body| {
            let (name, signature) =
                (format!("{name}{sink:?}"), MethodSig::new_static(TypeSig::VOID, params));
            runtime.add_method(framework.module, &name, &signature, body.emit(Op::Ret, ()))
        };
        let shown = [TypeSig::STRING, TypeSig::OBJECT, TypeSig::BOOLEAN];
        Ok(Self {
            enter: add("Enter", &[TypeSig::STRING; 2], enter)?,
            exit: add("Exit", &[], exit)?,
            show: show.map(|body| add("Show", &shown, body)).transpose()?,
        })
    }
}

#[derive(Clone, Copy)]
struct DebugCalls {
    write_line: MethodId,
    indent: MethodId,
    unindent: MethodId,
}

impl DebugCalls {
    fn add(framework: &mut Importer<'_, '_>, runtime: &Runtime) -> Result<Self, Failure> {
        let mut forward = |name, params: &[TypeSig]| {
            let target = framework.static_method(DEBUG, name, TypeSig::VOID, params)?;
            runtime.add_forwarder(framework.module, &format!("Debug{name}"), target)
        };
        Ok(Self {
            write_line: forward("WriteLine", &[TypeSig::STRING])?,
            indent: forward("Indent", &[])?,
            unindent: forward("Unindent", &[])?,
        })
    }
}

/// The code of a [`StepSink`]'s methods, up to their last `ret`.
pub(super) struct Bodies {
    pub enter: Body,
    pub exit: Body,
    pub show: Option<Body>,
}

/// Pushes the text for the arguments of [`StepSink::show`].
pub(super) fn push_value_line(
    framework: &mut Importer<'_, '_>,
    describe: MethodId,
    body: &mut Body,
) -> Result<(), Failure> {
    body.load_argument(0).load_argument(1).load_argument(2).emit(Op::Call, describe);
    body.emit(Op::Call, concat(framework, 2)?);
    Ok(())
}

/// Pops a string, and writes it at the current depth.
fn write_line(
    framework: &mut Importer<'_, '_>,
    debug: Option<DebugCalls>,
    state: ThreadState,
    body: &mut Body,
) -> Result<(), Failure> {
    if let Some(debug) = debug {
        body.emit(Op::Call, debug.write_line);
        return Ok(());
    }
    let (text, [writer, write]) = (body.add_local(TypeSig::STRING), standard_error(framework)?);
    let repeat = framework.instance_method(
        STRING,
        ".ctor",
        TypeSig::VOID,
        [TypeSig::CHAR, TypeSig::INT32],
    )?;
    body.emit(Op::Stloc, text).emit(Op::Call, writer);
    state.load(body.emit(Op::LdcI4, i32::from(b' ')), State::ConsoleDepth);
    body.emit(Op::LdcI4, SPACES_PER_LEVEL).emit(Op::Mul, ()).emit(Op::Newobj, repeat);
    body.emit(Op::Ldloc, text).emit(Op::Call, concat(framework, 2)?).emit(Op::Callvirt, write);
    Ok(())
}
