//! The four task types that a method can return, and the way between each and a `Task`.

use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, Home, MethodId, Module, References, Token, Unresolved};

use crate::Failure;
use crate::build::Library;

const NAMESPACE: &str = "System.Threading.Tasks";

#[derive(Debug, Clone)]
pub struct TaskType {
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

/// What woven code calls in Weft.Runtime.
pub fn services(runtime: Home<'_>) -> Library<'_> {
    Library { home: runtime, namespace: "Weft.CompilerServices" }
}

/// What advice sees of Weft.Runtime.
pub fn advice_types(runtime: Home<'_>) -> Library<'_> {
    Library { home: runtime, namespace: "Weft" }
}
