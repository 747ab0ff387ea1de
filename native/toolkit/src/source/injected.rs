//! What one enhancer leaves in a module, and another must recognise.

use weft_model::{INJECTED_PREFIX, MethodId, Module, Token};

const MIXIN_GETTER: &str = "Mixin";

/// The name of the method that the compiler's body moves to, where around advice takes its place.
pub fn moved_body_name(module: &Module, method: MethodId) -> String {
    format!("{INJECTED_PREFIX}{}", module.string(module.get(method).name))
}

/// Whether it is the user's class that timed methods report to.
pub fn is_time_logger(module: &Module, class: Token) -> bool {
    module
        .type_name_parts(class)
        .is_some_and(|(_, name)| module.string_is(name, "MethodTimeLogger"))
}

/// The name of the method that gives a host one of its mixins.
pub fn mixin_getter_name(number: usize) -> String {
    format!("{INJECTED_PREFIX}{MIXIN_GETTER}{number}")
}

/// The class of the mixin instance that a host's method forwards to, if it does.
pub fn mixin_behind(module: &Module, method: MethodId) -> Option<Token> {
    let body = module.raw_body(method).ok()??;
    let getter = body.instructions().nth(1)?.ok()?.instruction.token();
    let (_, name) = module.member_parts(getter)?;
    module.string(name).strip_prefix(INJECTED_PREFIX)?.strip_prefix(MIXIN_GETTER)?;
    module.method_sig(getter).ok()?.result.token()
}
