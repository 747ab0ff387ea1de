//! Hooks that wait for the task of a method that is not async.
//!
//! What the later hooks need is copied into a struct, which Weft.Runtime calls when the task has ended. If the method
//! throws instead of returning a task, they run at once.

use weft_model::flags::method_impl;
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Home, MethodId, Module, Token};

use super::call::Layer;
use super::enclose::{Enclosure, Stage};
use super::site::Frame;
use super::task::{advice_types, services};
use super::{Companion, Place, Point, Site, TaskType, Variable};
use crate::Failure;
use crate::build::Importer;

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
    add_finish(module, &holder, (task, runtime), &mut later, layer)?;
    holder.give_size_if_empty(module);

    let holder_type = holder.type_from_outside(module);
    let observe = match &task.result {
        Some(of) => ("ObserveResult", vec![of.clone(), holder_type.clone()]),
        None => ("Observe", vec![holder_type.clone()]),
    };
    let observe = Importer::new(module, references).library_method(
        services(runtime),
        ("AdvisedTasks", observe.0),
        &observe.1,
    )?;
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
                task.unwrap_task(site.module, references, site.body)?;
                load_holder(site, &holder_type, &later);
                if task.result.is_some() {
                    site.body.emit(Op::LdcI4, i32::from(later.may_change_result));
                }
                task.wrap_task(site.module, references, site.body.emit(Op::Call, observe))?;
                site.body.emit(Op::Stloc, returned);
            }
            Stage::Success(None) | Stage::Exit => {}
        }
        Ok::<_, Failure>(())
    })?;
    Ok(module.set_body(method, &body)?)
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
) -> Result<(), Failure> {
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
    Ok(module.set_body(finish, &body)?)
}
