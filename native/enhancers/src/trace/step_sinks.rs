//! The sinks that show what each thread does, step by step: `debug`, `console` and `timeline`.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{AssemblyName, Definition, FrameworkType, MethodId, Resolver, Token, Unresolved};

use super::Sink;
use super::framework::{Framework, STRING};
use super::runtime::{Runtime, State, ThreadState};
use crate::{Failure, codes};

const DEBUG: FrameworkType = FrameworkType {
    namespace: "System.Diagnostics",
    name: "Debug",
    assemblies: &["System.Diagnostics.Debug", "System"],
};
const CONSOLE: FrameworkType =
    FrameworkType { namespace: "System", name: "Console", assemblies: &["System.Console"] };
const TEXT_WRITER: FrameworkType =
    FrameworkType { namespace: "System.IO", name: "TextWriter", assemblies: &["System.IO"] };

const SPACES_PER_LEVEL: i32 = 2;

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
    /// A call that starts while the trace is busy also ends while it is, so all methods skip the same calls.
    pub fn add(
        framework: &mut Framework<'_>,
        runtime: &Runtime,
        sink: Sink,
        describe: Option<MethodId>,
    ) -> Result<Self, Failure> {
        let (mut enter, mut exit) = (Body::default(), Body::default());
        let (entering, exiting) =
            (runtime.return_if_busy(&mut enter), runtime.return_if_busy(&mut exit));
        let (dot, concat) = (framework.module.literal(".")?, framework.concat(3)?);
        entering.while_busy(&mut enter, |body| {
            body.load_argument(0);
            if sink == Sink::Timeline {
                body.load_argument(1).emit(Op::Call, timeline(framework, "Enter")?);
                return Ok(());
            }
            body.emit(Op::Ldstr, dot).load_argument(1).emit(Op::Call, concat);
            write_line(framework, sink, entering, body)?;
            if sink == Sink::Debug {
                body.emit(Op::Call, framework.function(DEBUG, "Indent", TypeSig::VOID, [])?);
            }
            Ok(())
        })?;
        match sink {
            Sink::Console => {
                entering.add(&mut enter, State::ConsoleDepth, 1);
                exiting.add(&mut exit, State::ConsoleDepth, -1);
            }
            Sink::Timeline => exiting.while_busy(&mut exit, |body| {
                timeline(framework, "Exit").map(|it| _ = body.emit(Op::Call, it))
            })?,
            _ => _ = exit.emit(Op::Call, framework.function(DEBUG, "Unindent", TypeSig::VOID, [])?),
        }

        let add = |framework: &mut Framework<'_>, name, params: Vec<TypeSig>, body: &mut Body| {
            let signature = MethodSig::new_static(TypeSig::VOID, params);
            runtime.add_method(
                framework.module,
                &format!("{name}{sink:?}"),
                &signature,
                body.emit(Op::Ret, ()),
            )
        };
        let enter = add(framework, "Enter", vec![TypeSig::STRING; 2], &mut enter)?;
        let exit = add(framework, "Exit", Vec::new(), &mut exit)?;
        let Some(describe) = describe else { return Ok(Self { enter, exit, show: None }) };

        let mut show = Body::default();
        let showing = runtime.return_if_busy(&mut show);
        showing.while_busy(&mut show, |body| {
            body.load_argument(0).load_argument(1).load_argument(2).emit(Op::Call, describe);
            body.emit(Op::Call, framework.concat(2)?);
            write_line(framework, sink, showing, body)
        })?;
        let show = add(
            framework,
            "Show",
            vec![TypeSig::STRING, TypeSig::OBJECT, TypeSig::BOOLEAN],
            &mut show,
        )?;
        Ok(Self { enter, exit, show: Some(show) })
    }
}

/// Pops a string, and writes it at the current depth.
fn write_line(
    framework: &mut Framework<'_>,
    sink: Sink,
    state: ThreadState,
    body: &mut Body,
) -> Result<(), Failure> {
    match sink {
        Sink::Timeline => body.emit(Op::Call, timeline(framework, "Note")?),
        Sink::Console => {
            let (text, writer) = (body.add_local(TypeSig::STRING), framework.class(TEXT_WRITER)?);
            body.emit(Op::Stloc, text)
                .emit(Op::Call, framework.function(CONSOLE, "get_Error", writer, [])?);
            state.load(body.emit(Op::LdcI4, i32::from(b' ')), State::ConsoleDepth);
            body.emit(Op::LdcI4, SPACES_PER_LEVEL).emit(Op::Mul, ());
            body.emit(
                Op::Newobj,
                framework.method(
                    STRING,
                    ".ctor",
                    TypeSig::VOID,
                    [TypeSig::CHAR, TypeSig::INT32],
                )?,
            );
            body.emit(Op::Ldloc, text).emit(Op::Call, framework.concat(2)?);
            body.emit(
                Op::Callvirt,
                framework.method(TEXT_WRITER, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?,
            )
        }
        _ => body.emit(
            Op::Call,
            framework.function(DEBUG, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?,
        ),
    };
    Ok(())
}

/// A method of Weft.Runtime's `Timeline`.
pub(super) fn timeline(framework: &mut Framework<'_>, name: &str) -> Result<Token, Failure> {
    let resolver = Resolver::new(framework.module, framework.references);
    let runtime = resolver.assembly(&AssemblyName::simple("Weft.Runtime")).map_err(|_| {
        codes::SINK_NEEDS_PACKAGE.error(
            "The timeline sink needs Weft.Runtime.dll, which is not among the references. Add the package \
             Weft.Runtime, or put that file beside the assembly.",
        )
    })?;
    let Definition { home, id } =
        resolver.find_type(runtime, "Weft.CompilerServices", "Timeline")?;
    let missing = || Unresolved::Member {
        owner: "Weft.CompilerServices.Timeline".to_owned(),
        name: name.to_owned(),
    };
    let id = resolver.module(home).find_method(id, name).ok_or_else(missing)?;
    Ok(framework.module.import_method(framework.references, Definition { home, id }, &[])?)
}
