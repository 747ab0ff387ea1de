//! What a late-bound await has is known only when it runs. So it calls this method before it suspends:
//!
//! ```csharp
//! static ICriticalNotifyCompletion Configure(ICriticalNotifyCompletion awaiter, object awaited)
//! {
//!     if (awaited is Task task && Is(awaiter, "System.Runtime.CompilerServices.TaskAwaiter"))
//!         return task.ConfigureAwait(false).GetAwaiter();
//!     if (Is(awaited, "System.Threading.Tasks.ValueTask"))
//!         return Call(Call(awaited, "ConfigureAwait", [false]), "GetAwaiter", null);
//!     return awaiter;
//! }
//! ```

use weft_model::flags::{access, type_def};
use weft_model::il::{Body, Label, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, INJECTED_PREFIX, Token, Unresolved};
use weft_toolkit::build::{Importer, TypeBuilder};
use weft_toolkit::wrap::TaskType;
use weft_toolkit::{Context, Failure};

use super::task::Task;

const AWAITER: FrameworkType = FrameworkType {
    namespace: "System.Runtime.CompilerServices",
    name: "ICriticalNotifyCompletion",
    assemblies: &["System.Threading.Tasks"],
};
/// `StringComparison.Ordinal`
const ORDINAL: i32 = 4;

pub(super) fn add(context: &mut Context<'_>) -> Result<Token, Failure> {
    let task = TaskType::task_of(context.module, context.references, None)?;
    let configuring = Task::of(context.module, &task).and_then(|it| it.configuring(context.module));
    let configuring = configuring.ok_or_else(|| Unresolved::Member {
        owner: context.module.describe(&task),
        name: "ConfigureAwait".to_owned(),
    })?;
    let importer = &mut Importer::new(context.module, context.references);
    let (awaiter, object) =
        (importer.framework_type(AWAITER)?, importer.framework_type(FrameworkType::OBJECT)?);
    let task = importer.module.type_token(&task);

    let body = &mut Body::default();
    let (no_task, other) = (body.new_label(), body.new_label());
    let awaitable = body.add_local(configuring.awaitable);
    body.load_argument(1).emit(Op::Isinst, task).emit(Op::Brfalse, no_task);
    // A class derived from Task can hide its GetAwaiter.
    let name = "System.Runtime.CompilerServices.TaskAwaiter";
    branch_unless_named(importer, body.load_argument(0), name, other)?;
    body.load_argument(1).emit(Op::Castclass, task);
    body.emit(Op::LdcI4, 0).emit(Op::Callvirt, configuring.configure_await);
    body.emit(Op::Stloc, awaitable).emit(Op::Ldloca, awaitable);
    body.emit(Op::Call, configuring.get_awaiter);
    body.emit(Op::Box, importer.module.type_token(&configuring.awaiter)).emit(Op::Ret, ());

    // The module's framework need not have value tasks.
    let name = "System.Threading.Tasks.ValueTask";
    branch_unless_named(importer, body.place(no_task).load_argument(1), name, other)?;
    let boolean = importer.framework_type(FrameworkType::core("System", "Boolean"))?;
    call_by_name(importer, body.load_argument(1), "ConfigureAwait", |body| {
        body.emit(Op::LdcI4, 1).emit(Op::Newarr, object).emit(Op::Dup, ()).emit(Op::LdcI4, 0);
        body.emit(Op::LdcI4, 0).emit(Op::Box, boolean).emit(Op::StelemRef, ());
    })?;
    call_by_name(importer, body, "GetAwaiter", |body| _ = body.emit(Op::Ldnull, ()))?;
    body.emit(Op::Castclass, awaiter).emit(Op::Ret, ());
    body.place(other).load_argument(0).emit(Op::Ret, ());

    let module = &mut *context.module;
    let name = module.injected_type_name(&format!("{INJECTED_PREFIX}Awaits"));
    let class = module.add_type("", &name, type_def::ABSTRACT | type_def::SEALED, object);
    let awaiter = TypeSig::Class(awaiter);
    let signature = MethodSig::new_static(awaiter.clone(), [awaiter, TypeSig::OBJECT]);
    let mut class = TypeBuilder::new(module, class);
    Ok(class.method("Configure", access::ASSEMBLY, &signature, body)?.token())
}

/// Pops an object, and branches unless the full name of its type starts with `name`.
fn branch_unless_named(
    importer: &mut Importer<'_, '_>,
    body: &mut Body,
    name: &str,
    target: Label,
) -> Result<(), Failure> {
    let comparison = importer.value_type(FrameworkType::core("System", "StringComparison"))?;
    let params = [TypeSig::STRING, comparison];
    let starts_with =
        importer.instance_method(FrameworkType::STRING, "StartsWith", TypeSig::BOOLEAN, params)?;
    let to_string =
        importer.instance_method(FrameworkType::OBJECT, "ToString", TypeSig::STRING, [])?;
    body.emit(Op::Callvirt, get_type(importer)?).emit(Op::Callvirt, to_string);
    body.emit(Op::Ldstr, importer.module.literal(name)?).emit(Op::LdcI4, ORDINAL);
    body.emit(Op::Callvirt, starts_with).emit(Op::Brfalse, target);
    Ok(())
}

/// Replaces the object on the stack by the result of its method. `arguments` pushes their array.
fn call_by_name(
    importer: &mut Importer<'_, '_>,
    body: &mut Body,
    name: &str,
    arguments: impl FnOnce(&mut Body),
) -> Result<(), Failure> {
    let reflection = |name| FrameworkType {
        namespace: "System.Reflection",
        name,
        assemblies: &["System.Reflection"],
    };
    let method = importer.class(reflection("MethodInfo"))?;
    let get_method =
        importer.instance_method(FrameworkType::TYPE, "GetMethod", method, [TypeSig::STRING])?;
    let params = [TypeSig::OBJECT, TypeSig::OBJECT.vector()];
    let invoke =
        importer.instance_method(reflection("MethodBase"), "Invoke", TypeSig::OBJECT, params)?;
    let instance = body.add_local(TypeSig::OBJECT);
    body.emit(Op::Dup, ()).emit(Op::Stloc, instance).emit(Op::Callvirt, get_type(importer)?);
    body.emit(Op::Ldstr, importer.module.literal(name)?).emit(Op::Callvirt, get_method);
    arguments(body.emit(Op::Ldloc, instance));
    body.emit(Op::Callvirt, invoke);
    Ok(())
}

fn get_type(importer: &mut Importer<'_, '_>) -> Result<Token, Unresolved> {
    let result = importer.class(FrameworkType::TYPE)?;
    importer.instance_method(FrameworkType::OBJECT, "GetType", result, [])
}
