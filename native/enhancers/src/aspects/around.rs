//! Moves a method's body aside, and builds the struct through which around advice calls it.

use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::method_impl;
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, Home, MethodId, Module, References, Token};
use weft_toolkit::build::Importer;
use weft_toolkit::source::moved_body_name;
use weft_toolkit::wrap::{
    Companion, Frame, Place, Site, TaskType, advice_types, excuse_detour, move_body, services,
};
use weft_toolkit::{Failure, coverage};

/// One layer of around advice.
pub(super) struct Enclosing<'r> {
    pub references: &'r dyn References,
    /// Weft.Runtime.
    pub runtime: Home<'r>,
    pub method: MethodId,
    /// The property or the event, if the method is an accessor.
    pub association: Token,
    /// How many such layers the method has already.
    pub depth: usize,
    pub is_ref_struct: bool,
    /// Otherwise a task is a result like any other.
    pub awaits_task: bool,
    /// The definition of `ValueTask<T>`, if the advice returns one.
    pub returned_value_task: Option<TypeSig>,
    /// The same if it proceeds with one.
    pub proceeding_value_task: Option<TypeSig>,
}

/// What the method's new body has to hand to advice.
pub(super) struct Proceeding {
    pub call: Place,
    pub arguments: Vec<Place>,
    /// The `T` of the call's interface.
    pub result: TypeSig,
    /// The call's `Proceed` or `ProceedAsync`.
    pub proceed: MethodId,
}

impl Enclosing<'_> {
    /// `advise` must push the call's result, or a task of it.
    pub fn apply(
        &self,
        module: &mut Module,
        advise: impl FnOnce(&mut Site<'_>, Proceeding) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut frame = Frame::new(module, self.method)?;
        let (held, has_this) = (frame.arguments.clone(), frame.has_this);
        let task = TaskType::returned_by(module, self.method)?.filter(|_| self.awaits_task);
        let declared = MethodSig::decode_result(module.signature_blob(self.method.token()))?;
        let result = task.as_ref().map_or_else(
            || (!declared.is_void()).then(|| declared.unmodified().clone()),
            |task| task.result.clone(),
        );
        let has_result = result.is_some();
        let result = result.map_or_else(
            || {
                Importer::new(module, self.references)
                    .library_type(advice_types(self.runtime), "NoResult")
            },
            Ok,
        )?;

        let moved = self.move_body(module)?;
        let holder = Companion::add_struct(module, self.references, self.method, "Call")?;
        let fields: Vec<_> =
            held.iter().map(|of| holder.add_field(module, "argument", of.unmodified())).collect();
        holder.give_size_if_empty(module);
        excuse_detour(module, self.references, (self.method, moved), holder.id)?;
        if self.is_ref_struct {
            let marker =
                FrameworkType::core("System.Runtime.CompilerServices", "IsByRefLikeAttribute");
            let constructor = Importer::new(module, self.references).constructor(marker, [])?;
            module.add_attribute(holder.id, constructor, NO_ARGUMENTS);
        }
        let proceed = self.add_proceed(
            module,
            (&holder, &fields, moved),
            task.as_ref(),
            (&result, has_result),
        )?;

        if let Some((own, wanted)) = task.as_ref().zip(self.proceeding_value_task.as_ref()) {
            let wanted = value_task(wanted, &result).map(|of| holder.map(of));
            let call = match own.is_value_task && has_result {
                true => call_moved(module, (&holder, &fields, moved)),
                false => {
                    let mut body = Body::default();
                    body.load_argument(0)
                        .emit(Op::Call, holder.member_from_inside(module, proceed));
                    wanted.wrap_task(module, self.references, &mut body)?;
                    body
                }
            };
            let arguments = vec![holder.map(&result), wanted.declared.clone()];
            self.implement(
                module,
                &holder,
                ("IAsyncCall`2", arguments),
                ("ProceedValueAsync", wanted.declared),
                call,
            )?;
        }
        let returned = self.returned_value_task.as_ref().map(|it| value_task(it, &result));

        let mut body = Body::default();
        let of = holder.type_from_outside(module);
        let (local, mut arguments) = (body.add_local(of.clone()), Vec::new());
        for (number, (&field, declared)) in (0..).zip(fields.iter().zip(&held)) {
            let field = holder.member_from_outside(module, field);
            body.emit(Op::Ldloca, local).load_argument(number).emit(Op::Stfld, field);
            arguments.push(Place::field_of_local(local, field, declared));
        }
        arguments.drain(..usize::from(has_this));
        advise(
            &mut Site::new(module, &mut body, &mut frame),
            Proceeding { call: Place::local(local, &of), arguments, result, proceed },
        )?;
        match task {
            Some(task) if task.is_value_task && has_result && returned.is_some() => {}
            Some(task) => {
                returned.map_or(Ok(()), |it| it.unwrap_task(module, self.references, &mut body))?;
                task.wrap_task(module, self.references, &mut body)?;
            }
            None if !has_result => _ = body.emit(Op::Pop, ()),
            None => {}
        }
        Ok(module.set_body(self.method, body.emit(Op::Ret, ()))?)
    }

    fn move_body(&self, module: &mut Module) -> Result<MethodId, Failure> {
        let name = moved_body_name(module, self.method) + &"+".repeat(self.depth);
        let moved = move_body(module, self.method, &name)?;
        coverage::hand_down_exclusion(module, self.association, moved);
        if self.depth > 0 {
            module.update(moved, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        }
        Ok(moved)
    }

    fn add_proceed(
        &self,
        module: &mut Module,
        (holder, fields, moved): (&Companion, &[FieldId], MethodId),
        task: Option<&TaskType>,
        (result, has_result): (&TypeSig, bool),
    ) -> Result<MethodId, Failure> {
        let (references, result) = (self.references, holder.map(result));
        let mut body = call_moved(module, (holder, fields, moved));
        let (interface, name, returned) = match task {
            Some(task) => {
                task.map(|of| holder.map(of)).unwrap_task(module, references, &mut body)?;
                if !has_result {
                    body.emit(
                        Op::Call,
                        Importer::new(module, references).library_method(
                            services(self.runtime),
                            ("AdvisedTasks", "WithNoResult"),
                            &[],
                        )?,
                    );
                }
                (
                    "IAsyncCall`1",
                    "ProceedAsync",
                    TaskType::task_of(module, references, Some(result.clone()))?,
                )
            }
            None => {
                if !has_result {
                    let nothing = body.add_local(result.clone());
                    body.emit(Op::Ldloc, nothing);
                }
                ("ICall`1", "Proceed", result.clone())
            }
        };
        self.implement(module, holder, (interface, vec![result]), (name, returned), body)
    }

    /// Gives the call one of the interfaces of Weft.Runtime. `body` lacks its `ret`.
    fn implement(
        &self,
        module: &mut Module,
        holder: &Companion,
        (interface, arguments): (&str, Vec<TypeSig>),
        (name, returned): (&str, TypeSig),
        mut body: Body,
    ) -> Result<MethodId, Failure> {
        let interface = Importer::new(module, self.references)
            .library_type(advice_types(self.runtime), interface)?
            .with_arguments(arguments);
        let proceed =
            holder.implement(module, &interface, name, &MethodSig::new_instance(returned, []));
        // This also keeps it out of stack traces.
        module.update(proceed, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        module.set_body(proceed, body.emit(Op::Ret, ()))?;
        Ok(proceed)
    }
}

fn call_moved(
    module: &mut Module,
    (holder, fields, moved): (&Companion, &[FieldId], MethodId),
) -> Body {
    let mut body = Body::default();
    for &field in fields {
        body.load_argument(0).emit(Op::Ldfld, holder.member_from_inside(module, field));
    }
    body.emit(Op::Call, holder.method_from_inside(module, moved));
    body
}

fn value_task(definition: &TypeSig, result: &TypeSig) -> TaskType {
    let declared = definition.clone().with_arguments(vec![result.clone()]);
    TaskType { declared, result: Some(result.clone()), is_value_task: true }
}
