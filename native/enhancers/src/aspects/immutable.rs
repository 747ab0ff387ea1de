//! Finds the aspects whose instances no program can tell apart, so that one can serve all generic instantiations.
//!
//! Such an instance holds only constants, and never gets into the hands of code that could change or compare it.

use weft_model::attribute::Value;
use weft_model::flags::{method, method_impl};
use weft_model::il::{Instruction, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{Definition, Home, MethodId, Module, Token, TypeDefId};
use weft_toolkit::types::Types;

use super::application::{Application, PLACEMENT};
use super::aspect::{BASE, has_aspect};
use super::creation::assignee;

/// How far constructors are followed into their siblings and bases.
const DEEPEST_CALL: usize = 4;

pub(super) fn is_immutable<'r>(types: Types<'_, 'r>, application: &Application<'r>) -> bool {
    let Application { aspect, arguments, constructor, .. } = application;
    let mut values = arguments.fixed.iter().chain(arguments.named.iter().map(|it| &it.value));
    let mut settings = arguments.named.iter().filter(|it| !PLACEMENT.contains(&it.name.as_str()));
    let is_plain_setting = |name: &str| {
        let own = aspect.lineage.iter().take_while(|it| it.definition.home == Home::Own);
        let mut members = own.filter_map(|it| assignee(types.resolver.own, it.definition.id, name));
        members.next().is_some_and(|it| it.id().is_none_or(|setter| only_stores(types, setter, 0)))
    };
    let own = |Definition { home, id }| Some(id).filter(|_| home == Home::Own);
    aspect.class.arguments.is_empty()
        && values.all(|it| matches!(it, Value::Scalar(..) | Value::String(_)))
        && constructor.and_then(own).is_some_and(|it| only_stores(types, it, 0))
        && settings.all(|it| is_plain_setting(&it.name))
        && aspect.advice.iter().all(|advice| {
            advice.is_static || own(advice.method).is_some_and(|it| only_reads(types, it))
        })
}

/// `None` where other code may run in its place or around it, or the runtime locks the instance.
fn code_of(types: Types<'_, '_>, id: MethodId) -> Option<Vec<Instruction>> {
    let (module, row) = (types.resolver.own, types.resolver.own.get(id));
    if row.flags & method::VIRTUAL != 0
        || row.impl_flags & method_impl::SYNCHRONIZED != 0
        || has_aspect(types, id)
    {
        return None;
    }
    module.raw_body(id).ok()??.instructions().map(|it| Some(it.ok()?.instruction)).collect()
}

/// Whether a constructor or a setter does nothing but put constants and its arguments into fields.
fn only_stores(types: Types<'_, '_>, id: MethodId, depth: usize) -> bool {
    let module = types.resolver.own;
    let is_harmless = |it: &Instruction| match it.op {
        Op::Nop | Op::Ret | Op::Ldarg | Op::Ldnull | Op::Ldstr => true,
        Op::LdcI4 | Op::LdcI8 | Op::LdcR4 | Op::LdcR8 | Op::ConvI8 => true,
        // Any other field could be given the instance itself.
        Op::Stfld => module
            .field_type(it.token())
            .is_ok_and(|of| of.is_value_type() || of == TypeSig::STRING),
        Op::Call => {
            is_of_base(module, it.token())
                || it.token().id().is_some_and(|callee| only_stores(types, callee, depth + 1))
        }
        _ => false,
    };
    depth < DEEPEST_CALL
        && !has_implicit_code(module, module.declaring_type(id))
        && code_of(types, id).is_some_and(|code| code.iter().all(is_harmless))
}

/// A static constructor could call an advised method while the one instance is being built, and a finaliser could
/// count the instances.
fn has_implicit_code(module: &Module, class: TypeDefId) -> bool {
    [".cctor", "Finalize"].iter().any(|name| module.find_method(class, name).is_some())
}

fn is_of_base(module: &Module, member: Token) -> bool {
    module.member_parts(member).is_some_and(|(owner, _)| module.is_type(owner, BASE.0, BASE.1))
}

/// Whether advice uses `this` only to read fields and automatic properties.
fn only_reads(types: Types<'_, '_>, id: MethodId) -> bool {
    let is_plain_getter = |id| {
        let ops = code_of(types, id).unwrap_or_default().into_iter().map(|it| it.op);
        let signature = types.resolver.own.method_sig(MethodId::token(id));
        signature.is_ok_and(|it| it.params.is_empty()) && ops.eq([Op::Ldarg, Op::Ldfld, Op::Ret])
    };
    code_of(types, id).is_some_and(|code| {
        code.array_windows().all(|[it, next]| match (it.op, it.operand, next.op) {
            (Op::Ldarg, Operand::Variable(0), Op::Ldfld) => true,
            (Op::Ldarg, Operand::Variable(0), Op::Call) => {
                next.token().id().is_some_and(is_plain_getter)
            }
            (Op::Ldarg | Op::Ldarga, Operand::Variable(0), _) | (Op::Jmp, ..) => false,
            _ => true,
        })
    })
}
