//! The user's methods that Weft's code calls, in this project or another, with nulls that the user has not passed.

use weft_model::signature::TypeSig;
use weft_toolkit::source::is_time_logger;

use super::member::{Member, Value};

const ADVICE: [&str; 10] = [
    "AroundAttribute",
    "OnArgumentAttribute",
    "OnEntryAttribute",
    "OnExceptionAttribute",
    "OnExitAttribute",
    "OnGetAttribute",
    "OnRaiseAttribute",
    "OnSuccessAttribute",
    "OnValueAttribute",
    "OnYieldAttribute",
];

pub(super) fn gets_null(member: &Member<'_>, value: Value) -> bool {
    is_advice(member) || is_timer_message(member, value)
}

/// What advice takes and returns are the values of the advised method, whose own guards decide.
fn is_advice(&Member { module, method, .. }: &Member<'_>) -> bool {
    let mut types = module.attributes(method).map(|it| module.attribute_type(it));
    types.any(|of| ADVICE.iter().any(|name| module.is_type(of, "Weft", name)))
}

/// It is null for a `[Time]` without a format.
fn is_timer_message(member: &Member<'_>, value: Value) -> bool {
    let Member { module, method, .. } = *member;
    value == Value::Argument(2)
        && member.signature.params[2..] == [TypeSig::STRING]
        && module.string_is(module.get(method).name, "Log")
        && is_time_logger(module, module.declaring_type(method).token())
}
