//! The blocks that keep a sink's work, and its failures, from the program.

use weft_model::il::{Body, Handler, HandlerKind, Op, Span};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId, Token};
use weft_toolkit::build::Importer;
use weft_toolkit::{Failure, wrap};

use super::framework::{THREAD, threading};
use super::runtime::{Runtime, State, ThreadState};

const MARSHAL: FrameworkType = FrameworkType {
    namespace: "System.Runtime.InteropServices",
    name: "Marshal",
    assemblies: &["System.Runtime.InteropServices"],
};
const FIRST_MAJOR_TO_SET_LAST_ERROR: u16 = 6;

#[derive(Clone, Copy)]
pub(super) struct Guard {
    /// `System.Object`, since IL can throw what is not an exception.
    caught: Token,
    /// `void (object thrown)`
    on_failure: MethodId,
    /// What gets and sets the last error of a P/Invoke, if the framework lets it be set.
    last_error: Option<[Token; 2]>,
}

impl Guard {
    pub fn add(framework: &mut Importer<'_, '_>, runtime: &Runtime) -> Result<Self, Failure> {
        Ok(Self {
            caught: framework.framework_type(FrameworkType::OBJECT)?,
            on_failure: add_forget(framework, runtime)?,
            last_error: last_error(framework),
        })
    }

    /// The same guard, which hands what it catches to another method.
    pub fn reporting_to(self, on_failure: MethodId) -> Self {
        Self { on_failure, ..self }
    }

    /// Appends `code`, which may fail and may run traced code.
    pub fn run(
        self,
        state: ThreadState,
        body: &mut Body,
        code: impl FnOnce(&mut Body) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // The program may be about to ask why its last native call failed, and a write would change the answer.
        let saved = self.last_error.map(|[get, set]| {
            let error = body.add_local(TypeSig::INT32);
            body.emit(Op::Call, get).emit(Op::Stloc, error);
            (error, set)
        });
        state.add(body, State::Busy, 1);
        let (try_start, done) = (body.here(), body.new_label());
        self.attempt(body, code)?;
        body.emit(Op::Leave, done);
        wrap::add_handler(body, HandlerKind::Finally, try_start, |body| {
            state.add(body, State::Busy, -1);
        });
        body.place(done);
        if let Some((error, set)) = saved {
            body.emit(Op::Ldloc, error).emit(Op::Call, set);
        }
        Ok(())
    }

    /// Appends `code`, and goes on behind it whatever it throws. The trace must be busy already.
    pub fn attempt(
        self,
        body: &mut Body,
        code: impl FnOnce(&mut Body) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (try_start, done) = (body.here(), body.new_label());
        code(body)?;
        let start = body.emit(Op::Leave, done).here();
        body.emit(Op::Call, self.on_failure).emit(Op::Leave, done).place(done);
        body.handlers.push(Handler {
            kind: HandlerKind::Catch(self.caught),
            protected: Span { start: try_start, end: start },
            handler: Span { start, end: done },
        });
        Ok(())
    }
}

/// An interrupt that hits a sink while it waits for a lock is meant for the program, so it is made again.
fn add_forget(framework: &mut Importer<'_, '_>, runtime: &Runtime) -> Result<MethodId, Failure> {
    let interrupted = framework.framework_type(threading("ThreadInterruptedException"))?;
    let thread = framework.class(THREAD)?;
    let mut body = Body::default();
    let done = body.new_label();
    body.load_argument(0).emit(Op::Isinst, interrupted).emit(Op::Brfalse, done);
    body.emit(Op::Call, framework.static_method(THREAD, "get_CurrentThread", thread, [])?);
    body.emit(Op::Callvirt, framework.instance_method(THREAD, "Interrupt", TypeSig::VOID, [])?);
    let signature = MethodSig::new_static(TypeSig::VOID, [TypeSig::OBJECT]);
    runtime.add_method(framework.module, "Forget", &signature, body.place(done).emit(Op::Ret, ()))
}

/// The version decides, because the references may be those of a newer framework than the module's.
fn last_error(framework: &mut Importer<'_, '_>) -> Option<[Token; 2]> {
    let core = framework.module.referenced_name(framework.module.core_reference()?);
    if core.name != "System.Runtime" || core.version.0[0] < FIRST_MAJOR_TO_SET_LAST_ERROR {
        return None;
    }
    Some([
        framework.static_method(MARSHAL, "GetLastPInvokeError", TypeSig::INT32, []).ok()?,
        framework
            .static_method(MARSHAL, "SetLastPInvokeError", TypeSig::VOID, [TypeSig::INT32])
            .ok()?,
    ])
}
