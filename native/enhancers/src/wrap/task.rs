//! The four task types that a method can return, and the way between each and a `Task`.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    Definition, FrameworkType, Home, MethodId, Module, References, Resolver, Token, Unresolved,
};

use crate::Failure;

const NAMESPACE: &str = "System.Threading.Tasks";

#[derive(Debug, Clone)]
pub(crate) struct TaskType {
    pub declared: TypeSig,
    pub result: Option<TypeSig>,
    pub is_value_task: bool,
}

impl TaskType {
    pub fn returned_by(module: &Module, method: MethodId) -> weft_model::Result<Option<Self>> {
        let declared = MethodSig::decode_result(module.signature_blob(method.token()))?;
        let is_any = |names: [&str; 2]| {
            let token = declared.token().unwrap_or_default();
            names.iter().any(|name| module.is_type(token, NAMESPACE, name))
        };
        let is_value_task = is_any(["ValueTask", "ValueTask`1"]);
        Ok((is_value_task || is_any(["Task", "Task`1"])).then(|| Self {
            result: declared.arguments().first().cloned(),
            declared: declared.unmodified().clone(),
            is_value_task,
        }))
    }

    pub fn map(&self, map: impl Fn(&TypeSig) -> TypeSig) -> Self {
        Self { declared: map(&self.declared), result: self.result.as_ref().map(map), ..*self }
    }

    /// `Task<T>` of any `T`.
    pub fn task_of(
        module: &mut Module,
        references: &dyn References,
        result: Option<TypeSig>,
    ) -> Result<TypeSig, Unresolved> {
        let name = if result.is_some() { "Task`1" } else { "Task" };
        let wanted = FrameworkType { namespace: NAMESPACE, name, assemblies: &[NAMESPACE] };
        let task = TypeSig::Class(module.framework_type(references, wanted)?);
        Ok(task.with_arguments(result.into_iter().collect()))
    }

    /// Turns the value on the stack from the declared type into a `Task` or a `Task<T>`.
    pub fn unwrap_task(
        &self,
        module: &mut Module,
        references: &dyn References,
        body: &mut Body,
    ) -> Result<(), Failure> {
        if self.is_value_task {
            let (parent, task) = self.parts(module, references)?;
            let as_task = module.method_ref(parent, "AsTask", &MethodSig::new_instance(task, []));
            let local = body.add_local(self.declared.clone());
            body.emit(Op::Stloc, local).emit(Op::Ldloca, local).emit(Op::Call, as_task);
        }
        Ok(())
    }

    /// The reverse of [`Self::unwrap_task`].
    pub fn wrap_task(
        &self,
        module: &mut Module,
        references: &dyn References,
        body: &mut Body,
    ) -> Result<(), Failure> {
        if self.is_value_task {
            let (parent, task) = self.parts(module, references)?;
            let signature = MethodSig::new_instance(TypeSig::VOID, [task]);
            body.emit(Op::Newobj, module.method_ref(parent, ".ctor", &signature));
        }
        Ok(())
    }

    /// The value task's token, and the task as its members spell it.
    fn parts(
        &self,
        module: &mut Module,
        references: &dyn References,
    ) -> Result<(Token, TypeSig), Failure> {
        let result = self.result.as_ref().map(|_| TypeSig::TypeParam(0));
        Ok((module.type_token(&self.declared), Self::task_of(module, references, result)?))
    }
}

/// The token that calls a method of Weft.Runtime's `AdvisedTasks`.
pub(crate) fn runtime_method<'r>(
    module: &mut Module,
    references: &'r dyn References,
    runtime: Home<'r>,
    name: &str,
    arguments: &[TypeSig],
) -> Result<Token, Failure> {
    let token = runtime_member(module, references, runtime, ("AdvisedTasks", name))?;
    Ok(if arguments.is_empty() { token } else { module.method_spec(token, arguments).token() })
}

/// The token of a method of a type in `Weft.CompilerServices`.
pub(crate) fn runtime_member<'r>(
    module: &mut Module,
    references: &'r dyn References,
    runtime: Home<'r>,
    (owner, name): (&str, &str),
) -> Result<Token, Failure> {
    let resolver = Resolver::new(module, references);
    let Definition { home, id } = resolver.find_type(runtime, "Weft.CompilerServices", owner)?;
    let id = resolver.module(home).find_method(id, name).ok_or_else(|| Unresolved::Member {
        owner: format!("Weft.CompilerServices.{owner}"),
        name: name.to_owned(),
    })?;
    Ok(module.import_method(references, Definition { home, id }, &[])?)
}

/// A type of Weft.Runtime, in the module's terms.
pub(crate) fn runtime_type<'r>(
    module: &mut Module,
    references: &'r dyn References,
    runtime: Home<'r>,
    (namespace, name): (&str, &str),
) -> Result<TypeSig, Failure> {
    let resolver = Resolver::new(module, references);
    let definition = resolver.find_type(runtime, namespace, name)?;
    let is_value_type = resolver.module(definition.home).is_value_type(definition.id);
    Ok(TypeSig::named(module.import_type(references, definition)?, is_value_type))
}
