//! Which property or event each accessor belongs to.

use rustc_hash::FxHashMap;
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module, Token, rows};

/// With the accessor's role there.
pub(super) fn all(module: &Module) -> FxHashMap<MethodId, (Token, u16)> {
    let rows = module.rows::<rows::MethodSemantics>();
    rows.map(|(_, row)| {
        (extension_body(module, row.method).unwrap_or(row.method), (row.association, row.semantics))
    })
    .collect()
}

/// The accessor of a C# extension property is a stub in a nested type. Its code is a static method of the outer one.
fn extension_body(module: &Module, stub: MethodId) -> Option<MethodId> {
    let marker = module.find_attribute(
        stub,
        "System.Runtime.CompilerServices",
        "ExtensionMarkerAttribute",
    )?;
    let group = module.declaring_type(stub);
    let marker = module.find_nested_type(group, "", module.attribute_text(marker)?)?;
    let receiver =
        module.method_sig(module.find_method(marker, "<Extension>$")?.token()).ok()?.params;
    let signature = module.method_sig(stub.token()).ok()?;

    let arguments: Vec<_> =
        (0..module.generic_params(group).count() as u32).map(TypeSig::MethodParam).collect();
    let params = receiver.iter().filter(|_| signature.has_implicit_this()).chain(&signature.params);
    let params: Vec<_> = params.map(|it| it.substitute(&arguments, &[])).collect();
    module.methods(module.enclosing_type(group)?).find(|&it| {
        module.string_is(module.get(it).name, module.string(module.get(stub).name))
            && module.method_sig(it.token()).is_ok_and(|found| found.params == params)
    })
}
