//! The `debug` and `console` sinks, which write one indented line for each call.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId, Module, References};

use super::Sink;
use super::runtime::{Runtime, State};
use crate::Failure;

const STRING: FrameworkType = FrameworkType::core("System", "String");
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
pub(super) struct TextSink {
    /// `void (string owner, string member)`
    pub enter: MethodId,
    /// `void ()`
    pub exit: MethodId,
}

impl TextSink {
    /// A call that starts while the trace is busy also ends while it is, so both methods skip the same calls.
    pub fn add(
        module: &mut Module,
        references: &dyn References,
        runtime: &Runtime,
        sink: Sink,
    ) -> Result<Self, Failure> {
        let string = module.framework_type(references, STRING)?;
        let concat = module.method_ref(
            string,
            "Concat",
            &MethodSig::new_static(TypeSig::STRING, [TypeSig::STRING; 4]),
        );
        let dot = module.literal(".")?;
        let append_name = |body: &mut Body| {
            body.load_argument(0).emit(Op::Ldstr, dot).load_argument(1).emit(Op::Call, concat);
        };
        let action = MethodSig::new_static(TypeSig::VOID, []);

        let (mut enter, mut exit) = (Body::default(), Body::default());
        let (entering, exiting) =
            (runtime.return_if_busy(&mut enter), runtime.return_if_busy(&mut exit));
        match sink {
            Sink::Debug => {
                let debug = module.framework_type(references, DEBUG)?;
                let write_line = module.method_ref(
                    debug,
                    "WriteLine",
                    &MethodSig::new_static(TypeSig::VOID, [TypeSig::STRING]),
                );
                let indent = module.method_ref(debug, "Indent", &action);
                entering.while_busy(&mut enter, |body| {
                    append_name(body.emit(Op::Ldnull, ()));
                    body.emit(Op::Call, write_line).emit(Op::Call, indent);
                });
                exit.emit(Op::Call, module.method_ref(debug, "Unindent", &action));
            }
            Sink::Console => {
                let (console, writer) = (
                    module.framework_type(references, CONSOLE)?,
                    module.framework_type(references, TEXT_WRITER)?,
                );
                let error = module.method_ref(
                    console,
                    "get_Error",
                    &MethodSig::new_static(TypeSig::Class(writer), []),
                );
                let write_line = module.method_ref(
                    writer,
                    "WriteLine",
                    &MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]),
                );
                let repeat = module.method_ref(
                    string,
                    ".ctor",
                    &MethodSig::new_instance(TypeSig::VOID, [TypeSig::CHAR, TypeSig::INT32]),
                );
                entering.while_busy(&mut enter, |body| {
                    entering.load(
                        body.emit(Op::Call, error).emit(Op::LdcI4, i32::from(b' ')),
                        State::ConsoleDepth,
                    );
                    append_name(
                        body.emit(Op::LdcI4, SPACES_PER_LEVEL)
                            .emit(Op::Mul, ())
                            .emit(Op::Newobj, repeat),
                    );
                    body.emit(Op::Callvirt, write_line);
                });
                entering.add(&mut enter, State::ConsoleDepth, 1);
                exiting.add(&mut exit, State::ConsoleDepth, -1);
            }
        }

        let takes_name = MethodSig::new_static(TypeSig::VOID, [TypeSig::STRING; 2]);
        Ok(Self {
            enter: runtime.add_method(
                module,
                &format!("Enter{sink:?}"),
                &takes_name,
                enter.emit(Op::Ret, ()),
            )?,
            exit: runtime.add_method(
                module,
                &format!("Exit{sink:?}"),
                &action,
                exit.emit(Op::Ret, ()),
            )?,
        })
    }
}
