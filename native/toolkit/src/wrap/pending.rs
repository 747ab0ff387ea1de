//! Hooks that wait for the task of a method that is not async.
//!
//! What the later hooks need is copied into a struct, which Weft.Runtime calls when the task has ended. If the method
//! throws instead of returning a task, they run at once.

use weft_model::flags::{access, method_impl};
use weft_model::il::{Body, Op, Operand};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Home, MethodId, Module, References, Token};

use super::call::Layer;
use super::enclose::{Enclosure, Stage};
use super::site::Frame;
use super::task::{advice_types, services};
use super::{Companion, Place, Point, Site, TaskType, Variable};
use crate::Failure;
use crate::build::{Importer, TypeBuilder};

pub(super) fn wrap<'r>(
    module: &mut Module,
    method: MethodId,
    (task, runtime): (&TaskType, Home<'r>),
    mut frame: Frame,
    layer: &mut Layer<'r>,
) -> Result<(), Failure> {
    let references = layer.references;
    let holder = Companion::add_struct(module, references, method, "Pending")?;
    let mut later = frame.clone();
    later.hoist(holder.clone(), Vec::new());
    let finish = add_finish(module, &holder, (task, runtime), &mut later, layer)?;
    holder.give_size_if_empty(module);

    let holder_type = holder.type_from_outside(module);
    let observer = Observer { references, runtime, changes_result: later.may_change_result };
    let shortcut = match task.is_value_task && task.result.is_some() {
        true => {
            Some(observer.add_shortcut(module, &holder, &task.map(|of| holder.map(of)), finish)?)
        }
        false => None,
    };
    let may_fail_at_once = layer.has(Point::Exception) || layer.has(Point::Exit);
    let exception = may_fail_at_once.then(|| layer.exception_type(module)).transpose()?;
    let enclosure =
        Enclosure { references, method, start: 0, success: true, exception, exit: false };
    let mut body = module.body(method)?;
    enclosure.apply(module, &mut body, |module: &mut Module, body, stage| {
        let site = &mut Site::new(module, body, &mut frame);
        match stage {
            Stage::Entry => layer.emit(site, Point::Entry, None)?,
            Stage::Exception(thrown) => {
                let done = site.body.new_label();
                layer.then_exit(site, done, |layer, site| layer.emit_exception(site, thrown))?;
                site.body.place(done);
            }
            Stage::Success(Some(returned)) => {
                site.body.emit(Op::Ldloc, returned);
                if let Some(shortcut) = shortcut {
                    load_holder(site, &holder_type, &later);
                    site.body.emit(Op::Call, holder.member_from_outside(site.module, shortcut));
                } else {
                    task.unwrap_task(site.module, references, site.body)?;
                    load_holder(site, &holder_type, &later);
                    observer.observe(site.module, site.body, task, &holder_type)?;
                }
                site.body.emit(Op::Stloc, returned);
            }
            Stage::Success(None) | Stage::Exit => {}
        }
        Ok::<_, Failure>(())
    })?;
    Ok(module.set_body(method, &body)?)
}

/// Hands a task and the struct to Weft.Runtime.
struct Observer<'r> {
    references: &'r dyn References,
    runtime: Home<'r>,
    changes_result: bool,
}

impl Observer<'_> {
    /// Turns a `Task` and the struct on the stack into the task that the caller gets.
    fn observe(
        &self,
        module: &mut Module,
        body: &mut Body,
        task: &TaskType,
        holder: &TypeSig,
    ) -> Result<(), Failure> {
        let arguments: Vec<_> = task.result.iter().chain([holder]).cloned().collect();
        if task.result.is_some() {
            body.emit(Op::LdcI4, i32::from(self.changes_result));
        }
        let name = if task.result.is_some() { "ObserveResult" } else { "Observe" };
        self.call(module, body, (name, &arguments), task)
    }

    fn call(
        &self,
        module: &mut Module,
        body: &mut Body,
        (name, arguments): (&str, &[TypeSig]),
        task: &TaskType,
    ) -> Result<(), Failure> {
        let callee = Importer::new(module, self.references).library_method(
            services(self.runtime),
            ("AdvisedTasks", name),
            arguments,
        )?;
        task.wrap_task(module, self.references, body.emit(Op::Call, callee))
    }

    /// A static method of the struct that does the same for a `ValueTask<T>`, and makes no `Task` of one that has its
    /// result. `task` is in the struct's terms.
    fn add_shortcut(
        &self,
        module: &mut Module,
        holder: &Companion,
        task: &TaskType,
        finish: MethodId,
    ) -> Result<MethodId, Failure> {
        let (own_type, parent) = (module.self_type(holder.id), module.type_token(&task.declared));
        let (any, of) = (TypeSig::TypeParam(0), task.declared.arguments());
        let has_result = module.method_ref(
            parent,
            "get_IsCompletedSuccessfully",
            &MethodSig::new_instance(TypeSig::BOOLEAN, []),
        );
        let get_result =
            module.method_ref(parent, "get_Result", &MethodSig::new_instance(any.clone(), []));
        let from_result =
            module.method_ref(parent, ".ctor", &MethodSig::new_instance(TypeSig::VOID, [any]));

        let mut body = Body::default();
        let (result, failed, pending) =
            (body.add_local(of[0].clone()), body.new_label(), body.new_label());
        body.emit(Op::Ldarga, Operand::Variable(0))
            .emit(Op::Call, has_result)
            .emit(Op::Brfalse, pending);
        body.emit(Op::Ldarga, Operand::Variable(0))
            .emit(Op::Call, get_result)
            .emit(Op::Stloc, result);
        body.emit(Op::Ldarga, Operand::Variable(1)).emit(Op::Ldnull, ()).emit(Op::Ldloca, result);
        body.emit(Op::Call, holder.member_from_inside(module, finish))
            .emit(Op::Dup, ())
            .emit(Op::Brtrue, failed);
        body.emit(Op::Pop, ())
            .emit(Op::Ldloc, result)
            .emit(Op::Newobj, from_result)
            .emit(Op::Ret, ());
        self.call(module, body.place(failed), ("Failed", of), task)?;
        task.unwrap_task(
            module,
            self.references,
            body.emit(Op::Ret, ()).place(pending).load_argument(0),
        )?;
        self.observe(module, body.load_argument(1), task, &own_type)?;

        let signature =
            MethodSig::new_static(task.declared.clone(), [task.declared.clone(), own_type]);
        let id = TypeBuilder::new(module, holder.id).method(
            "Observe",
            access::ASSEMBLY,
            &signature,
            body.emit(Op::Ret, ()),
        )?;
        module.update(id, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        Ok(id)
    }
}

/// Pushes the struct, with each value that its hooks have asked for.
fn load_holder(site: &mut Site<'_>, of: &TypeSig, later: &Frame) {
    let holder = site.temporary(of);
    site.clear(&holder);
    if let Some(hoisted) = &later.hoisted {
        let mut values = Vec::new();
        for &(number, field) in &hoisted.added {
            values.extend(site.numbered(number).map(|place| (place, field)));
        }
        for (index, field) in hoisted.variables.iter().enumerate() {
            values.extend(field.map(|field| (site.variable(Variable(index)), field)));
        }
        for (value, field) in values {
            site.address(&holder);
            site.load(&value);
            let field: Token = hoisted.holder.member_from_outside(site.module, field);
            site.body.emit(Op::Stfld, field);
        }
    }
    site.load(&holder);
}

/// Implements `IPendingHooks<T>.Finish(Exception thrown, ref T result)`.
fn add_finish<'r>(
    module: &mut Module,
    holder: &Companion,
    (task, runtime): (&TaskType, Home<'r>),
    frame: &mut Frame,
    layer: &mut Layer<'r>,
) -> Result<MethodId, Failure> {
    let references = layer.references;
    let result = match &task.result {
        Some(of) => holder.map(of),
        None => {
            Importer::new(module, references).library_type(advice_types(runtime), "NoResult")?
        }
    };
    let interface = Importer::new(module, references)
        .library_type(services(runtime), "IPendingHooks`1")?
        .with_arguments(vec![result.clone()]);
    let (exception, result) = (TypeSig::Class(layer.exception_type(module)?), result.by_ref());
    let signature = MethodSig::new_instance(exception.clone(), [exception.clone(), result.clone()]);
    let finish = holder.implement(module, &interface, "Finish", &signature);
    // This keeps it out of the stack trace of a hook that throws.
    module.update(finish, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);

    let mut body = Body::default();
    let (thrown, done) = (body.add_local(exception), body.new_label());
    let try_start = body.load_argument(1).emit(Op::Stloc, thrown).here();
    let site = &mut Site::new(module, &mut body, frame);
    layer.then_exit(site, done, |layer, site| {
        let (failed, end) = (site.body.new_label(), site.body.new_label());
        site.body.emit(Op::Ldloc, thrown).emit(Op::Brtrue, failed);
        let result = task.result.as_ref().map(|_| Place::argument(2, &result));
        layer.emit(site, Point::Success, result)?;
        site.body.emit(Op::Br, end).place(failed);
        layer.emit_exception(site, thrown)?;
        site.body.place(end);
        Ok(())
    })?;
    layer.catch(site, try_start, thrown, done)?;
    body.place(done).emit(Op::Ldloc, thrown).emit(Op::Ret, ());
    module.set_body(finish, &body)?;
    Ok(finish)
}
