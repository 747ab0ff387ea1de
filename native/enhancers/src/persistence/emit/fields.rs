//! Implements `IStoredFields`: reading and writing a type's stored fields by number.

use weft_model::flags::{access, field};
use weft_model::il::{Body, Op};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{MethodId, Module};
use weft_toolkit::Failure;

use super::Contract;
use crate::persistence::classes::{Holder, Member, Model};

const INTERFACE: &str = "IStoredFields";

pub(super) fn add(
    module: &mut Module,
    contract: &Contract<'_>,
    model: &Model,
) -> Result<(), Failure> {
    let mut accessors: Vec<[MethodId; 4]> = Vec::new();
    for holder in &model.holders {
        let inherited = holder.base.map(|base| accessors[base]);
        if inherited.is_none() {
            contract.add_interface(module, holder.id, INTERFACE)?;
        }
        let mut implement =
            |name| contract.implement(module, holder.id, (INTERFACE, name), inherited.is_some());
        let methods = [
            implement("Read")?,
            implement("Write")?,
            implement("WriteInteger")?,
            implement("WriteDouble")?,
        ];
        accessors.push(methods);
        unlock(module, holder);

        let mut body = dispatch(module, holder, any, |module, body, member| {
            body.emit(Op::Ldfld, member.field);
            if member.field_type.is_value_type() {
                body.emit(Op::Box, module.type_token(&member.field_type));
            }
        });
        match inherited {
            Some([read, ..]) => body.load_argument(0).load_argument(1).emit(Op::Call, read),
            None => body.emit(Op::Ldnull, ()),
        };
        module.set_body(methods[0], body.emit(Op::Ret, ()))?;

        let writers = [
            dispatch(module, holder, any, |module, body, member| {
                body.load_argument(2).emit(Op::UnboxAny, module.type_token(&member.field_type));
                body.emit(Op::Stfld, member.field);
            }),
            dispatch(module, holder, is_integer, |_, body, member| {
                let narrow =
                    if member.field_type == TypeSig::INT32 { Op::ConvI4 } else { Op::ConvI8 };
                body.load_argument(2).emit(narrow, ()).emit(Op::Stfld, member.field);
            }),
            dispatch(module, holder, is_double, |_, body, member| {
                body.load_argument(2).emit(Op::Stfld, member.field);
            }),
        ];
        for (index, mut body) in (1..).zip(writers) {
            if let Some(base) = inherited {
                body.load_argument(0).load_argument(1).load_argument(2).emit(Op::Call, base[index]);
            }
            module.set_body(methods[index], body.emit(Op::Ret, ()))?;
        }
    }
    Ok(())
}

/// Runtimes allow a write to a read-only field, but verifiers do not. A flag that others can see stays.
fn unlock(module: &mut Module, holder: &Holder) {
    for member in &holder.members {
        module.update(member.field, |row| {
            if row.flags & access::MASK == access::PRIVATE {
                row.flags &= !field::INIT_ONLY;
            }
        });
    }
}

/// A case for each of the holder's own fields of a wanted type, which starts with `this`. The caller adds what other
/// numbers do.
fn dispatch(
    module: &mut Module,
    holder: &Holder,
    is_wanted: fn(&TypeSig) -> bool,
    case: impl Fn(&mut Module, &mut Body, &Member),
) -> Body {
    let mut body = Body::default();
    if !holder.members.iter().any(|member| is_wanted(&member.field_type)) {
        return body;
    }
    let other = body.new_label();
    let label =
        |member: &Member| if is_wanted(&member.field_type) { body.new_label() } else { other };
    let labels: Vec<_> = holder.members.iter().map(label).collect();
    let table = body.add_switch(labels.clone());
    body.load_argument(1).emit(Op::LdcI4, holder.first_number as i32).emit(Op::Sub, ());
    body.emit(Op::Switch, table).emit(Op::Br, other);
    for (member, label) in holder.members.iter().zip(labels).filter(|&(_, label)| label != other) {
        case(module, body.place(label).load_argument(0), member);
        body.emit(Op::Ret, ());
    }
    body.place(other);
    body
}

fn any(_: &TypeSig) -> bool {
    true
}

fn is_integer(of: &TypeSig) -> bool {
    matches!(of, TypeSig::Primitive(Primitive::Int32 | Primitive::Int64))
}

fn is_double(of: &TypeSig) -> bool {
    *of == TypeSig::Primitive(Primitive::Double)
}
