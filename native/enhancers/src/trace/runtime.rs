//! The class that a traced assembly carries with it, so that it needs no Weft library at run time.

use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, field, method, type_def};
use weft_model::il::{Body, Label, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId, Module, References, Token, TypeDefId};

use crate::Failure;

const TYPE_NAME: &str = "<Weft>Trace";

/// Assemblies that were traced by any release meet in this slot, so the array's layout can never change.
const THREAD_SLOT: &str = "Weft.Trace";

/// The elements of a thread's `int[]`.
#[derive(Clone, Copy)]
pub(super) enum State {
    ConsoleDepth = 0,
    /// Set while the trace is running code that may itself be traced.
    Busy = 1,
}

const STATE_LENGTH: i32 = 2;

const THREAD: FrameworkType = FrameworkType {
    namespace: "System.Threading",
    name: "Thread",
    assemblies: &["System.Threading.Thread"],
};
const DATA_SLOT: FrameworkType = FrameworkType {
    namespace: "System",
    name: "LocalDataStoreSlot",
    assemblies: &["System.Threading.Thread"],
};

pub(super) struct Runtime {
    pub class: TypeDefId,
    state: MethodId,
}

impl Runtime {
    pub fn add(module: &mut Module, references: &dyn References) -> Result<Self, Failure> {
        let object = module.framework_type(references, FrameworkType::OBJECT)?;
        let flags = type_def::NOT_PUBLIC
            | type_def::ABSTRACT
            | type_def::SEALED
            | type_def::BEFORE_FIELD_INIT;
        let class = module.add_type("", &module.injected_type_name(TYPE_NAME), flags, object);
        let generated =
            FrameworkType::core("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");
        add_attribute(module, references, class.token(), generated)?;
        let body = state_body(module, references, class)?;
        let state = add_static(
            module,
            class,
            "State",
            &MethodSig::new_static(TypeSig::INT32.vector(), []),
            &body,
        )?;
        Ok(Self { class, state })
    }

    pub fn add_method(
        &self,
        module: &mut Module,
        name: &str,
        signature: &MethodSig,
        body: &Body,
    ) -> Result<MethodId, Failure> {
        add_static(module, self.class, name, signature, body)
    }

    /// Appends code that fetches the thread's state.
    pub fn state(&self, body: &mut Body) -> ThreadState {
        let state = ThreadState(body.add_local(TypeSig::INT32.vector()));
        body.emit(Op::Call, self.state).emit(Op::Stloc, state.0);
        state
    }

    /// Also returns at once if the trace is busy.
    pub fn return_if_busy(&self, body: &mut Body) -> ThreadState {
        let (state, idle) = (self.state(body), body.new_label());
        state.load(body, State::Busy);
        body.emit(Op::Brfalse, idle).emit(Op::Ret, ()).place(idle);
        state
    }
}

/// The local that holds the thread's state.
#[derive(Clone, Copy)]
pub(super) struct ThreadState(Local);

impl ThreadState {
    pub fn load(self, body: &mut Body, element: State) {
        body.emit(Op::Ldloc, self.0).emit(Op::LdcI4, element as i32).emit(Op::LdelemI4, ());
    }

    pub fn add(self, body: &mut Body, element: State, amount: i32) {
        self.load(body.emit(Op::Ldloc, self.0).emit(Op::LdcI4, element as i32), element);
        body.emit(Op::LdcI4, amount).emit(Op::Add, ()).emit(Op::StelemI4, ());
    }

    pub fn branch_if_busy(self, body: &mut Body, target: Label) {
        self.load(body, State::Busy);
        body.emit(Op::Brtrue, target);
    }

    /// Appends `code`, with the trace off on this thread while it runs.
    pub fn while_busy(
        self,
        body: &mut Body,
        code: impl FnOnce(&mut Body) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.add(body, State::Busy, 1);
        let (try_start, done) = (body.here(), body.new_label());
        code(body)?;
        body.emit(Op::Leave, done);
        crate::wrap::add_handler(body, weft_model::il::HandlerKind::Finally, try_start, |body| {
            self.add(body, State::Busy, -1)
        });
        body.place(done);
        Ok(())
    }
}

/// `int[] State()`. All traced assemblies share the array through a named data slot, which every
/// framework has, and each keeps it in a thread-static field, which is faster.
fn state_body(
    module: &mut Module,
    references: &dyn References,
    class: TypeDefId,
) -> Result<Body, Failure> {
    let array = TypeSig::INT32.vector();
    let cache = module.add_field(class, "state", access::PRIVATE | field::STATIC, &array);
    add_attribute(
        module,
        references,
        cache.token(),
        FrameworkType::core("System", "ThreadStaticAttribute"),
    )?;
    let int32 = module.framework_type(references, FrameworkType::core("System", "Int32"))?;
    let thread = module.framework_type(references, THREAD)?;
    let slot_type = TypeSig::Class(module.framework_type(references, DATA_SLOT)?);
    let get_slot = module.method_ref(
        thread,
        "GetNamedDataSlot",
        &MethodSig::new_static(slot_type.clone(), [TypeSig::STRING]),
    );
    let get_data = module.method_ref(
        thread,
        "GetData",
        &MethodSig::new_static(TypeSig::OBJECT, [slot_type.clone()]),
    );
    let set_data = module.method_ref(
        thread,
        "SetData",
        &MethodSig::new_static(TypeSig::VOID, [slot_type.clone(), TypeSig::OBJECT]),
    );

    let mut body = Body::default();
    let (slot, found) = (body.add_local(slot_type), body.new_label());
    body.emit(Op::Ldsfld, cache).emit(Op::Brtrue, found);
    body.emit(Op::Ldstr, module.literal(THREAD_SLOT)?)
        .emit(Op::Call, get_slot)
        .emit(Op::Stloc, slot);
    body.emit(Op::Ldloc, slot)
        .emit(Op::Call, get_data)
        .emit(Op::Castclass, module.type_token(&array));
    body.emit(Op::Dup, ()).emit(Op::Stsfld, cache).emit(Op::Brtrue, found);
    body.emit(Op::LdcI4, STATE_LENGTH).emit(Op::Newarr, int32).emit(Op::Stsfld, cache);
    body.emit(Op::Ldloc, slot).emit(Op::Ldsfld, cache).emit(Op::Call, set_data);
    body.place(found).emit(Op::Ldsfld, cache).emit(Op::Ret, ());
    Ok(body)
}

fn add_static(
    module: &mut Module,
    class: TypeDefId,
    name: &str,
    signature: &MethodSig,
    body: &Body,
) -> Result<MethodId, Failure> {
    let id = module.add_method(
        class,
        name,
        access::ASSEMBLY | method::STATIC | method::HIDE_BY_SIG,
        signature,
    );
    module.set_body(id, body)?;
    Ok(id)
}

fn add_attribute(
    module: &mut Module,
    references: &dyn References,
    parent: Token,
    of: FrameworkType,
) -> Result<(), Failure> {
    let attribute = module.framework_type(references, of)?;
    let constructor =
        module.method_ref(attribute, ".ctor", &MethodSig::new_instance(TypeSig::VOID, []));
    module.add_attribute(parent, constructor, NO_ARGUMENTS);
    Ok(())
}
