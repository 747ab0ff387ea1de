//! Lets the JIT treat the arguments of an aspect on values as constants, as they are in a check written by hand.
//!
//! The JIT trusts a static read-only field, but not the fields of the object that it holds. So where one
//! [immutable](super::immutable) instance is shared, its fields have static twins, which a copy of the advice takes as
//! parameters.

use weft_model::flags::{access, field, method, method_impl};
use weft_model::il::{Body, Instruction, Item, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, Home, INJECTED_PREFIX, MethodId, Module, References, Token, TypeDefId};
use weft_toolkit::Failure;
use weft_toolkit::wrap::copy_generic_params;

use super::advice::Advice;
use super::application::Application;
use super::specialise::{LONGEST_ADVICE, copy_advice};

/// Appends to the static constructor of the class that holds `instance`.
pub(super) fn add_twins(
    module: &mut Module,
    class: TypeDefId,
    instance: FieldId,
    body: &mut Body,
) -> Result<(), Failure> {
    let (holder, flags) = (module.declaring_type(instance), module.get(instance).flags);
    for field in settings(module, class) {
        let twin =
            module.add_field(holder, &twin_name(field), flags, &module.field_type(field.token())?);
        body.emit(Op::Ldsfld, instance).emit(Op::Ldfld, field).emit(Op::Stsfld, twin);
    }
    Ok(())
}

/// What to call in place of the advice, if that gains anything.
pub(super) fn entrance<'r>(
    module: &mut Module,
    references: &'r dyn References,
    application: &Application<'r>,
    advice: &Advice<'r>,
) -> Result<Option<Token>, Failure> {
    let (class, outcome) = (application.aspect.class.definition, &application.outcome);
    let Some(&Some(instance)) = outcome.shared_instance.get() else { return Ok(None) };
    if !advice.kind.is_about_values()
        || advice.is_static
        || advice.owner.definition != class
        || class.home != Home::Own
    {
        return Ok(None);
    } else if let Some(&known) = outcome.entrances.borrow().get(&advice.method.id) {
        return Ok(Some(known.token()));
    }
    let copy = match advice.taking_constants.get() {
        Some(&known) => known,
        None => add_copy(module, references, advice)?,
    };
    let Some(copy) = *advice.taking_constants.get_or_init(|| copy) else { return Ok(None) };

    let (holder, signature) =
        (module.declaring_type(instance), module.method_sig(advice.method.id.token())?);
    let name = format!("{INJECTED_PREFIX}{}{}", advice.name, holder.row());
    let entrance =
        module.add_method(class.id, &name, access::ASSEMBLY | method::HIDE_BY_SIG, &signature);
    module.update(entrance, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
    let own: Vec<_> = (0..signature.generic_count).map(TypeSig::MethodParam).collect();
    copy_generic_params(module, copy.token(), entrance.token(), &own)?;
    let mut body = Body::default();
    (0..=signature.params.len() as u16).for_each(|it| _ = body.load_argument(it));
    for twin in settings(module, class.id)
        .into_iter()
        .filter_map(|it| module.find_field(holder, &twin_name(it)))
    {
        body.emit(Op::Ldsfld, twin);
    }
    let callee =
        if own.is_empty() { copy.token() } else { module.method_spec(copy.token(), &own).token() };
    module.set_body(entrance, body.emit(Op::Call, callee).emit(Op::Ret, ()))?;
    outcome.entrances.borrow_mut().insert(advice.method.id, entrance);
    Ok(Some(entrance.token()))
}

/// It keeps the advice's name and lines, for stack traces and the trace.
fn add_copy<'r>(
    module: &mut Module,
    references: &'r dyn References,
    advice: &Advice<'r>,
) -> Result<Option<MethodId>, Failure> {
    let (original, class) = (advice.method.id, advice.owner.definition.id);
    let (fields, mut signature) = (settings(module, class), module.method_sig(original.token())?);
    let first = signature.params.len() + 1;
    for field in &fields {
        signature.params.push(module.field_type(field.token())?);
    }
    if !module.overloads(class, &advice.name, module, &signature).is_empty()
        || !is_worth_copying(module, original)?
    {
        return Ok(None);
    }

    let copy = copy_advice(module, references, advice, None)?;
    let blob = module.add_blob(&signature.encode());
    module.update(copy, |it| {
        (it.signature, it.flags) = (blob, access::PRIVATE | method::HIDE_BY_SIG)
    });
    let (mut body, this) =
        (module.body(copy)?, Item::Instruction(Instruction::new(Op::Ldarg, Operand::Variable(0))));
    for at in (1..body.items.len()).rev() {
        if let Some(&[first_item, Item::Instruction(read)]) = body.items.get(at - 1..=at)
            && first_item == this
            && let Some(number) =
                fields.iter().position(|it| Some(it.token()) == field_read_by(module, read))
        {
            let parameter = Instruction::new(Op::Ldarg, Operand::Variable((first + number) as u16));
            body.items.splice(at - 1..=at, [Item::Instruction(parameter)]);
        }
    }
    module.set_body(copy, &body)?;
    Ok(Some(copy))
}

/// Advice that uses the fields of other classes is left alone, since those may yet get advice of their own.
fn is_worth_copying(module: &Module, advice: MethodId) -> Result<bool, Failure> {
    let Some(body) = module.raw_body(advice)?.filter(|it| it.code.len() <= LONGEST_ADVICE) else {
        return Ok(false);
    };
    let is_foreign = |it: Instruction| {
        let owner = module
            .member_parts(it.token())
            .and_then(|(owner, _)| module.generic_definition(owner).id());
        matches!(it.op, Op::Ldfld | Op::Ldflda | Op::Stfld | Op::Ldsfld | Op::Ldsflda | Op::Stsfld)
            && owner.is_some_and(|it: TypeDefId| it != module.declaring_type(advice))
    };
    Ok(!body.instructions().flatten().any(|it| is_foreign(it.instruction)))
}

/// In the advice of an immutable aspect, a call on `this` is one of an automatic getter.
fn field_read_by(module: &Module, instruction: Instruction) -> Option<Token> {
    match instruction.op {
        Op::Ldfld => Some(instruction.token()),
        Op::Call => Some(
            module
                .raw_body(instruction.token().id()?)
                .ok()??
                .instructions()
                .nth(1)?
                .ok()?
                .instruction
                .token(),
        ),
        _ => None,
    }
}

fn settings(module: &Module, class: TypeDefId) -> Vec<FieldId> {
    module.fields(class).filter(|&it| module.get(it).flags & field::STATIC == 0).collect()
}

fn twin_name(field: FieldId) -> String {
    format!("Setting{}", field.row())
}
