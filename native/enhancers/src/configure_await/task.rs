//! The four task types, and the members that configure them.
//!
//! A task's awaitable always lies in the task's own assembly, so naming it needs no reference to be at hand.

use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Module, Token, TypeDefId, TypeRefId};

const TASKS: &str = "System.Threading.Tasks";

#[derive(Clone)]
pub(super) struct Task {
    definition: Token,
    result: Option<TypeSig>,
    pub is_value_task: bool,
}

/// `task.ConfigureAwait(…).GetAwaiter()`, with each type on the way.
pub(super) struct Configuring {
    pub task: TypeSig,
    pub is_value_task: bool,
    pub configure_await: Token,
    pub awaitable: TypeSig,
    /// The awaitable's definition.
    pub generic_awaitable: TypeSig,
    pub get_awaiter: Token,
    pub awaiter: TypeSig,
}

impl Task {
    pub fn of(module: &Module, awaited: &TypeSig) -> Option<Self> {
        let definition = awaited.token()?;
        let is_any =
            |names: [&str; 2]| names.iter().any(|it| module.is_type(definition, TASKS, it));
        let is_value_task = is_any(["ValueTask", "ValueTask`1"]);
        let result = awaited.arguments().first().cloned();
        (is_value_task || is_any(["Task", "Task`1"])).then_some(Self {
            definition,
            result,
            is_value_task,
        })
    }

    /// `Task` for a `Task<T>`. That is enough to wait for it, and spares the runtime some instantiations.
    pub fn base(self, module: &mut Module) -> Option<Self> {
        if self.is_value_task {
            return Some(self);
        }
        let definition = type_beside(module, self.definition, TASKS, "Task")?;
        Some(Self { definition, result: None, ..self })
    }

    /// `None` for a type of the module's own that lacks those members.
    pub fn configuring(&self, module: &mut Module) -> Option<Configuring> {
        if let Some(own) = self.definition.id() {
            module.find_method(own, "ConfigureAwait")?;
        }
        let kind = if self.is_value_task { "ValueTask" } else { "Task" };
        let arity = if self.result.is_some() { "`1" } else { "" };
        let name = format!("Configured{kind}Awaitable{arity}");
        let awaitable =
            type_beside(module, self.definition, "System.Runtime.CompilerServices", &name)?;
        let awaiter = nested_type(module, awaitable, &format!("Configured{kind}Awaiter"))?;
        let [generic_awaitable, generic_awaiter] = [awaitable, awaiter].map(TypeSig::ValueType);

        let closed = |of: &TypeSig| of.clone().with_arguments(Vec::from_iter(self.result.clone()));
        let mut member = |owner: &TypeSig, name, result: &TypeSig, params: &[TypeSig]| {
            let parameter = self.result.as_ref().map(|_| TypeSig::TypeParam(0));
            let result = result.clone().with_arguments(Vec::from_iter(parameter));
            let owner = module.type_token(owner);
            module.method_ref(owner, name, &MethodSig::new_instance(result, params))
        };
        let task = closed(&TypeSig::named(self.definition, self.is_value_task));
        let awaitable = closed(&generic_awaitable);
        Some(Configuring {
            configure_await: member(
                &task,
                "ConfigureAwait",
                &generic_awaitable,
                &[TypeSig::BOOLEAN],
            ),
            get_awaiter: member(&awaitable, "GetAwaiter", &generic_awaiter, &[]),
            awaiter: closed(&generic_awaiter),
            is_value_task: self.is_value_task,
            task,
            awaitable,
            generic_awaitable,
        })
    }
}

/// A type of the assembly that has `known`.
fn type_beside(module: &mut Module, known: Token, namespace: &str, name: &str) -> Option<Token> {
    let reference: Option<TypeRefId> = known.id();
    match reference {
        Some(id) => Some(module.type_ref(module.get(id).scope, namespace, name).token()),
        None => module.find_type(namespace, name).map(Token::from),
    }
}

fn nested_type(module: &mut Module, enclosing: Token, name: &str) -> Option<Token> {
    let own: Option<TypeDefId> = enclosing.id();
    match own {
        Some(id) => module.find_nested_type(id, "", name).map(Token::from),
        None => Some(module.type_ref(enclosing, "", name).token()),
    }
}
