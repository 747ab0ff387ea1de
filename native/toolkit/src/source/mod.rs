//! What the user wrote, seen through what the compiler made of it.

mod aspect_defaults;
mod awaits;
mod documentation;
mod fields;
mod fsharp;
mod generated;
mod injected;
mod names;
mod nullability;
mod referrers;
mod state_machine;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

pub use aspect_defaults::AspectDefaults;
pub use awaits::{AwaitBinding, AwaitSite, await_sites};
pub use documentation::{array_dimensions, documentation_id, type_path};
pub use fields::{FieldRole, backing_field, has_plain_getter};
pub use fsharp::{fsharp_may_inline, is_fsharp};
use generated::{Generated, is_generated_type};
pub use injected::{is_time_logger, mixin_behind, mixin_getter_name, moved_body_name};
pub use names::MethodName;
pub use nullability::{Annotation, Nullability};
use rustc_hash::FxHashMap;
pub use state_machine::{MachineKind, StateMachine};
use weft_model::{INJECTED_PREFIX, MethodId, Module, TypeDefId, limits};

/// What a method is to the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A member that the user declared, or that the language promises, such as a record's `Equals`.
    Member,
    Lambda,
    LocalFunction,
    /// The method of a state machine that holds the body of an async method or an iterator.
    Step,
    /// The rest of what a compiler or Weft adds, such as the constructor of a closure.
    Plumbing,
}

/// Answers questions about one module's methods, and remembers what took a search.
pub struct Source<'m> {
    module: &'m Module,
    /// By the method that starts each.
    machines: FxHashMap<MethodId, StateMachine>,
    kickoffs: FxHashMap<TypeDefId, MethodId>,
    referrers: OnceCell<FxHashMap<MethodId, MethodId>>,
    type_names: RefCell<FxHashMap<TypeDefId, Arc<str>>>,
    closure_numbers: OnceCell<FxHashMap<TypeDefId, u32>>,
    /// Whether any name in the module has an `@`.
    has_fsharp_names: OnceCell<bool>,
    /// Methods are mostly asked about type by type.
    last_type: RefCell<(TypeDefId, Option<Arc<str>>)>,
}

impl<'m> Source<'m> {
    pub fn new(module: &'m Module) -> Self {
        let machines = state_machine::find_all(module);
        let kickoffs =
            machines.iter().map(|(kickoff, machine)| (machine.type_id, *kickoff)).collect();
        Self {
            module,
            machines: machines.into_iter().collect(),
            kickoffs,
            referrers: OnceCell::new(),
            type_names: RefCell::default(),
            closure_numbers: OnceCell::new(),
            has_fsharp_names: OnceCell::new(),
            last_type: RefCell::default(),
        }
    }

    /// The state machine that a method's attribute names. F# marks none.
    #[inline]
    pub fn state_machine(&self, kickoff: MethodId) -> Option<StateMachine> {
        self.machines.get(&kickoff).copied()
    }

    /// The method that starts the state machine whose step this is.
    pub fn kickoff_of(&self, step: MethodId) -> Option<MethodId> {
        self.kickoffs.get(&self.module.declaring_type(step)).copied()
    }

    /// The name of what is plainly a member of a type that the user wrote. That is most methods, so this is quick.
    pub fn plain_member(&self, method: MethodId) -> Option<MethodName<'m>> {
        let (owner, mut last) = (self.module.declaring_type(method), self.last_type.borrow_mut());
        if last.0 != owner {
            *last = (owner, self.plain_type(owner));
        }
        let owner = last.1.as_ref().filter(|_| self.has_plain_name(method))?.clone();
        Some(MethodName { owner, member: self.method_text(method).into(), is_inner: false })
    }

    /// The name of a type that the user wrote.
    pub fn plain_type(&self, id: TypeDefId) -> Option<Arc<str>> {
        let is_plain = !self.kickoffs.contains_key(&id) && !self.nested_in_generated(id);
        is_plain.then(|| self.type_name(id))
    }

    /// Whether a method of a [plain type](Self::plain_type) is a [plain member](Self::plain_member).
    #[inline]
    pub fn has_plain_name(&self, method: MethodId) -> bool {
        let (module, name) = (self.module, self.module.get(method).name);
        let may_be_fsharp = *self.has_fsharp_names.get_or_init(|| module.any_string_has(b'@'));
        !(generated::may_start_generated(module.string_initial(name))
            || may_be_fsharp && module.string_bytes(name).contains(&b'@'))
    }

    pub fn role(&self, method: MethodId) -> Role {
        let module = self.module;
        let owner = module.declaring_type(method);
        if let Some(machine) =
            self.kickoffs.get(&owner).and_then(|kickoff| self.machines.get(kickoff))
        {
            return if machine.move_next == method { Role::Step } else { Role::Plumbing };
        }
        let (name, type_name) = (self.method_text(method), self.type_text(owner));
        if name.starts_with(INJECTED_PREFIX) || type_name.starts_with(INJECTED_PREFIX) {
            return Role::Plumbing;
        }
        match Generated::parse(name) {
            Generated::Lambda { .. } => Role::Lambda,
            Generated::LocalFunction { .. } => Role::LocalFunction,
            Generated::Other => Role::Plumbing,
            Generated::Member(_) if generated::is_fsharp_closure(type_name) => {
                self.role_in_closure(owner, name)
            }
            Generated::Member("MoveNext") if is_generated_type(type_name) => Role::Step,
            Generated::Member(_) if self.nested_in_generated(owner) => Role::Plumbing,
            Generated::Member(_) => Role::Member,
        }
    }

    /// F# makes a class of each lambda, object expression, `seq` and `task`.
    fn role_in_closure(&self, closure: TypeDefId, name: &str) -> Role {
        let module = self.module;
        let is_task = module.is_value_type(closure);
        let base = module.type_name_parts(module.generic_definition(module.get(closure).extends));
        let is_seq =
            base.is_some_and(|(_, base)| module.string_is(base, "GeneratedSequenceBase`1"));
        match name {
            "MoveNext" if is_task => Role::Step,
            "GenerateNext" if is_seq => Role::Step,
            _ if is_task || is_seq => Role::Plumbing,
            ".ctor" | ".cctor" | "Specialize" => Role::Plumbing,
            "Invoke" | "DirectInvoke" => Role::Lambda,
            _ => Role::LocalFunction,
        }
    }

    /// Whether a compiler has made the type, or one around it.
    pub fn nested_in_generated(&self, owner: TypeDefId) -> bool {
        self.module
            .nesting(owner)
            .filter_map(|token| token.id())
            .any(|id| is_generated_type(self.type_text(id)))
    }

    /// The member in whose source a lambda, a local function or a step stands; any other method itself.
    pub fn member_of(&self, method: MethodId) -> MethodId {
        self.outward(method).last().unwrap_or(method)
    }

    /// A method and then the functions around it in the source, up to their member.
    pub fn outward(&self, method: MethodId) -> impl Iterator<Item = MethodId> {
        std::iter::successors(Some(method), |&inner| self.parent(inner)).take(limits::TYPE_NESTING)
    }

    /// The method that starts a step's machine, or that creates or calls a lambda or a local function.
    fn parent(&self, method: MethodId) -> Option<MethodId> {
        if self.role(method) == Role::Member {
            return None;
        }
        self.kickoff_of(method)
            .or_else(|| self.referrers.get_or_init(|| referrers::find(self)).get(&method).copied())
    }

    fn method_text(&self, method: MethodId) -> &'m str {
        self.module.string(self.module.get(method).name)
    }

    fn type_text(&self, id: TypeDefId) -> &'m str {
        self.module.string(self.module.get(id).name)
    }
}
