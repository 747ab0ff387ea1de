//! Writes the plans into the module.

mod arguments;
mod compare;
mod event;
mod exits;
mod interception;
mod setter;
mod unguarded;

use rustc_hash::FxHashMap;
use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::type_def;
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, INJECTED_PREFIX, Id, MethodId, Module, Row, Token, TypeDefId};
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::types::{Index, Method};
use weft_toolkit::{Failure, Leeway};

use super::invoker::{EVENT_ARGUMENTS, Form, HANDLER, Invoker};
use super::plan::Plan;
use super::selection::COMPONENT_MODEL;

type Result<T> = std::result::Result<T, Failure>;

const fn component(name: &'static str) -> FrameworkType {
    FrameworkType {
        namespace: COMPONENT_MODEL,
        name,
        assemblies: &["System.ObjectModel", "System"],
    }
}

const HANDLER_TYPE: FrameworkType = component(HANDLER);
const ARGUMENTS_TYPE: FrameworkType = component(EVENT_ARGUMENTS);

/// Remembers what the classes share.
pub(super) struct Emitter<'a, 'r> {
    index: &'a Index<'r>,
    leeway: &'a mut Leeway,
    unguarded: unguarded::Unguarded<'r>,
    framework_types: FxHashMap<&'static str, Token>,
    methods: FxHashMap<Method<'r>, Token>,
    arguments: arguments::Cache,
    /// By struct, the method that compares two.
    comparers: FxHashMap<TypeDefId, MethodId>,
    /// Those of them that have no body yet.
    empty_comparers: Vec<MethodId>,
    deferred: Option<interception::Deferred>,
}

/// The class that is being written.
struct Host {
    id: TypeDefId,
    type_arguments: Vec<TypeSig>,
    /// The token of the class if it is a struct, whose `this` is an address.
    value_type: Option<Token>,
}

/// A method to call on `this`.
#[derive(Clone, Copy)]
struct Callee {
    token: Token,
    is_of_interface: bool,
}

/// How the setters of one class announce a change.
#[derive(Clone, Copy)]
struct Announcer {
    invoker: Callee,
    form: Form,
    flag: Option<Callee>,
}

impl<'a, 'r> Emitter<'a, 'r> {
    pub fn new(index: &'a Index<'r>, leeway: &'a mut Leeway) -> Self {
        let (framework_types, methods, arguments, comparers, empty_comparers) = Default::default();
        Self {
            index,
            leeway,
            unguarded: Default::default(),
            framework_types,
            methods,
            arguments,
            comparers,
            empty_comparers,
            deferred: None,
        }
    }

    pub fn class(&mut self, module: &mut Module, id: TypeDefId, plan: &Plan<'r>) -> Result<()> {
        let value_type = module.is_value_type(id).then(|| module.self_type(id));
        let host = Host {
            id,
            type_arguments: module.own_type_arguments(id),
            value_type: value_type.map(|it| module.type_token(&it)),
        };
        self.unguarded = Default::default();
        for &method in plan.takers_of_values.iter().filter(|_| self.leeway.is_needed) {
            let count = module.method_sig(method.token())?.params.len();
            self.leeway.null_arguments.extend((0..count).rev().take(2).map(|it| (method, it)));
        }
        let handlers = plan.adds_event.then(|| self.add_event(module, &host)).transpose()?;
        let Some(chosen) = &plan.invoker else { return Ok(()) };
        let invoker = match chosen {
            Invoker::Existing(..) if plan.setters.is_empty() => return Ok(()),
            Invoker::Existing(method, _) => self.callee(module, method)?,
            Invoker::Added(added) => {
                let handlers = added.handlers.or(handlers).unwrap_or_default();
                let method = self.add_invoker(module, &host, added, handlers)?;
                host.callee(module, method)
            }
        };
        let flag = plan.flag.as_ref().map(|it| self.callee(module, it)).transpose()?;
        let announcer = Announcer { invoker, form: chosen.form(), flag };
        plan.setters.iter().try_for_each(|it| self.rewrite_setter(module, &host, announcer, it))
    }

    pub fn finish(mut self, module: &mut Module) -> Result<()> {
        while let Some(comparer) = self.empty_comparers.pop() {
            self.fill_comparer(module, comparer)?;
        }
        self.arguments.close(module)
    }

    fn framework_type(&mut self, module: &mut Module, wanted: FrameworkType) -> Result<Token> {
        if let Some(&known) = self.framework_types.get(wanted.name) {
            return Ok(known);
        }
        let token = module.framework_type(self.index.references, wanted)?;
        self.framework_types.insert(wanted.name, token);
        Ok(token)
    }

    fn method(&mut self, module: &mut Module, method: &Method<'r>) -> Result<Token> {
        if let Some(&known) = self.methods.get(method) {
            return Ok(known);
        }
        let token = self.index.importer(module).method(method.definition(), &method.owner)?;
        self.methods.insert(method.clone(), token);
        Ok(token)
    }

    fn callee(&mut self, module: &mut Module, method: &Method<'r>) -> Result<Callee> {
        let is_of_interface = self.index.types(module).is_interface(&method.owner);
        Ok(Callee { token: self.method(module, method)?, is_of_interface })
    }

    /// A class that only Weft's code in this module uses.
    fn add_class<'m>(&mut self, module: &'m mut Module, name: &str) -> Result<TypeBuilder<'m>> {
        let base = self.framework_type(module, FrameworkType::OBJECT)?;
        let flags = type_def::NOT_PUBLIC | type_def::SEALED | type_def::BEFORE_FIELD_INIT;
        let name = module.injected_type_name(&format!("{INJECTED_PREFIX}{name}"));
        let id = module.add_type("", &name, flags, base);
        self.mark_generated(module, id.token())?;
        Ok(TypeBuilder::new(module, id))
    }

    fn mark_generated(&mut self, module: &mut Module, parent: Token) -> Result<()> {
        let attribute =
            FrameworkType::core("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");
        let attribute = self.framework_type(module, attribute)?;
        let constructor = constructor(module, attribute, []);
        module.add_attribute(parent, constructor, NO_ARGUMENTS);
        Ok(())
    }
}

impl Host {
    fn member<R: Row>(&self, module: &mut Module, member: Id<R>) -> Token {
        module.member_on(member, &self.type_arguments)
    }

    fn callee(&self, module: &mut Module, method: MethodId) -> Callee {
        Callee { token: self.member(module, method), is_of_interface: false }
    }

    /// Loads `this` as an object.
    fn load_sender(&self, body: &mut Body) {
        body.load_argument(0);
        if let Some(own) = self.value_type {
            body.emit(Op::Ldobj, own).emit(Op::Box, own);
        }
    }

    /// Calls a method of `this` virtually.
    fn call(&self, body: &mut Body, callee: Callee) {
        match self.value_type {
            None => body.emit(Op::Callvirt, callee.token),
            Some(own) if callee.is_of_interface => {
                body.emit(Op::Constrained, own).emit(Op::Callvirt, callee.token)
            }
            Some(_) => body.emit(Op::Call, callee.token),
        };
    }
}

fn constructor(module: &mut Module, owner: Token, params: impl Into<Vec<TypeSig>>) -> Token {
    let signature = MethodSig::new_instance(TypeSig::VOID, params);
    module.method_ref(owner, ".ctor", &signature)
}

fn drop_result(module: &Module, body: &mut Body, callee: Token) -> Result<()> {
    if module.call_shape(callee)?.has_result {
        body.emit(Op::Pop, ());
    }
    Ok(())
}
