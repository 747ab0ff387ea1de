//! The test for null of a value whose type is a type parameter.
//!
//! Only where a branch follows a `box` at once does the JIT make no box, and accept a ref struct. Coverage tools would
//! count that branch in the user's method, so it has a method of its own, which the JIT inlines.

use weft_model::flags::{access, generic_param, method_impl};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{MethodId, rows};
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::coverage::uncounted_class;
use weft_toolkit::{Context, Failure};

/// Adds `bool IsPresent<T>(T value)`.
pub(super) fn add(context: &mut Context<'_>) -> Result<MethodId, Failure> {
    let module = &mut *context.module;
    let class = uncounted_class(module, context.references)?;
    let of = TypeSig::MethodParam(0);
    let mut body = Body::default();
    let present = body.new_label();
    body.load_argument(0).emit(Op::Box, module.type_token(&of)).emit(Op::Brtrue, present);
    body.emit(Op::LdcI4, 0).emit(Op::Ret, ());
    body.place(present).emit(Op::LdcI4, 1).emit(Op::Ret, ());

    let signature = MethodSig { generic_count: 1, ..MethodSig::new_static(TypeSig::BOOLEAN, [of]) };
    let method =
        TypeBuilder::new(module, class).method("IsPresent", access::ASSEMBLY, &signature, &body)?;
    module.update(method, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
    // Older runtimes do not know the flag, and a module that lacks it does not need it.
    let used = module.rows::<rows::GenericParam>().fold(0, |used, (_, row)| used | row.flags);
    module.add_generic_param(method, "T", used & generic_param::ALLOWS_REF_STRUCT);
    Ok(method)
}
