//! Moves a method's body aside, so that other code can stand in front of it.

use weft_model::flags::{access, method, method_impl, param};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module, Result, rows};

use super::{copy_generic_params, trimming};

/// The attributes that tell debuggers, coverage tools and the obfuscator how to treat a body.
const ABOUT_THE_BODY: [(&str, &str); 8] = [
    ("System.CodeDom.Compiler", "GeneratedCodeAttribute"),
    ("System.Diagnostics", "DebuggerHiddenAttribute"),
    ("System.Diagnostics", "DebuggerNonUserCodeAttribute"),
    ("System.Diagnostics", "DebuggerStepThroughAttribute"),
    ("System.Diagnostics", "StackTraceHiddenAttribute"),
    ("System.Diagnostics.CodeAnalysis", "ExcludeFromCodeCoverageAttribute"),
    ("System.Reflection", "ObfuscationAttribute"),
    ("System.Runtime.CompilerServices", "CompilerGeneratedAttribute"),
];

/// Gives the body to a new private method, after which `original` needs another. That one keeps its attributes, so
/// reflection and the stack trace of a state machine see no change.
pub fn move_body(module: &mut Module, original: MethodId, name: &str) -> Result<MethodId> {
    let (row, body) = (module.get(original), module.body(original)?);
    let flags = access::PRIVATE | row.flags & (method::STATIC | method::HIDE_BY_SIG);
    let signature = module.method_sig(original.token())?;
    let moved = module.add_method(module.declaring_type(original), name, flags, &signature);
    let of_the_call = method_impl::SYNCHRONIZED | method_impl::NO_INLINING;
    module.update(moved, |it| it.impl_flags = row.impl_flags & !of_the_call);
    module.update(original, |it| it.impl_flags &= !method_impl::ASYNC);

    let method_arguments: Vec<_> = (0..signature.generic_count).map(TypeSig::MethodParam).collect();
    copy_generic_params(module, original.token(), moved.token(), &method_arguments)?;
    let has_result_row = trimming::annotate_result(module, original, moved);
    let parameters = module.params(original).map(|id| module.get(id));
    for parameter in parameters.filter(|it| it.sequence > 0 || !has_result_row).collect::<Vec<_>>()
    {
        module.add_child(
            moved,
            rows::Param { flags: parameter.flags & (param::IN | param::OUT), ..parameter },
        );
    }
    for (namespace, name) in ABOUT_THE_BODY {
        if let Some(attribute) = module.find_attribute(original, namespace, name) {
            let copy = rows::CustomAttribute { parent: moved.token(), ..module.get(attribute) };
            module.add(copy);
        }
    }
    trimming::copy_annotations(module, original, moved);
    module.set_body(moved, &body)?;
    Ok(moved)
}
