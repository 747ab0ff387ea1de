//! What one enhancer leaves in a module, and another must recognise.

use weft_model::{INJECTED_PREFIX, MethodId, Module, Token};

const MIXIN_GETTER: &str = "Mixin";

/// The name of the method that the compiler's body moves to, where around advice takes its place.
pub fn moved_body_name(module: &Module, method: MethodId) -> String {
    format!("{INJECTED_PREFIX}{}", module.string(module.get(method).name))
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
