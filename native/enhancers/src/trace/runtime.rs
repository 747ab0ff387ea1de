//! The class that a traced assembly carries with it, so that it needs no Weft library at run time.

use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, field, method, method_impl, type_def};
use weft_model::il::{Body, Label, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, MethodId, Module, References, Token, TypeDefId};
use weft_toolkit::Failure;

use super::framework::{THREAD, threading};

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

const DATA_SLOT: FrameworkType =
    FrameworkType { namespace: "System", ..threading("LocalDataStoreSlot") };

pub(super) struct Runtime {
    class: TypeDefId,
    state: MethodId,
}

impl Runtime {
    pub fn add(module: &mut Module, references: &dyn References) -> Result<Self, Failure> {
        let class =
            add_type(module, references, TYPE_NAME, type_def::ABSTRACT, FrameworkType::OBJECT)?;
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

    /// A method that only calls `target`, a static one. The JIT loads that one's assembly when it compiles the
    /// forwarder, and so inside the caller's guard: the load can fail, and can run the program's traced handlers.
    pub fn add_forwarder(
        &self,
        module: &mut Module,
        name: &str,
        target: Token,
    ) -> Result<MethodId, Failure> {
        let (signature, mut body) = (module.call_sig(target)?, Body::default());
        for (number, _) in (0..).zip(&signature.params) {
            body.load_argument(number);
        }
        body.emit(Op::Call, target).emit(Op::Ret, ());
        let id = self.add_method(module, name, &signature, &body)?;
        module.update(id, |row| row.impl_flags |= method_impl::NO_INLINING);
        Ok(id)
    }

    pub fn add_field(&self, module: &mut Module, name: &str, of: &TypeSig) -> FieldId {
        module.add_field(self.class, name, access::ASSEMBLY | field::STATIC, of)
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

/// A sealed type that only this assembly sees.
pub(super) fn add_type(
    module: &mut Module,
    references: &dyn References,
    name: &str,
    flags: u32,
    base: FrameworkType,
) -> Result<TypeDefId, Failure> {
    let base = module.framework_type(references, base)?;
    let flags = flags | type_def::NOT_PUBLIC | type_def::SEALED | type_def::BEFORE_FIELD_INIT;
    let id = module.add_type("", &module.injected_type_name(name), flags, base);
    let generated =
        FrameworkType::core("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");
    add_attribute(module, references, id.token(), generated)?;
    Ok(id)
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
