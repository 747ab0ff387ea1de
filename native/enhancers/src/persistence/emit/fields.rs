//! Implements `IStoredFields`: reading and writing a type's stored fields by number.

use weft_model::flags::{access, field};
use weft_model::il::{Body, Op};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module};

use super::Contract;
use crate::Failure;
use crate::persistence::classes::{Holder, Member, Model};

const INTERFACE: &str = "IStoredFields";

pub(super) fn add(
    module: &mut Module,
    contract: &Contract<'_>,
    model: &Model,
) -> Result<(), Failure> {
    let mut accessors: Vec<[MethodId; 2]> = Vec::new();
    for holder in &model.holders {
        let inherited = holder.base.map(|base| accessors[base]);
        if inherited.is_none() {
            contract.add_interface(module, holder.id, INTERFACE)?;
        }
        let read =
            contract.implement(module, holder.id, (INTERFACE, "Read"), inherited.is_some())?;
        let write =
            contract.implement(module, holder.id, (INTERFACE, "Write"), inherited.is_some())?;
        accessors.push([read, write]);

        let mut body = dispatch(module, holder, |module, body, member| {
            body.emit(Op::Ldfld, member.field);
            if is_value_type(&member.field_type) {
                body.emit(Op::Box, module.type_token(&member.field_type));
            }
        });
        match inherited {
            Some([read, _]) => body.load_argument(0).load_argument(1).emit(Op::Call, read),
            None => body.emit(Op::Ldnull, ()),
        };
        module.set_body(read, body.emit(Op::Ret, ()))?;

        let mut body = dispatch(module, holder, |module, body, member| {
            body.load_argument(2).emit(Op::UnboxAny, module.type_token(&member.field_type));
            body.emit(Op::Stfld, member.field);
            // Runtimes allow the write either way, but verifiers do not. A flag that others can see stays.
            module.update(member.field, |row| {
                if row.flags & access::MASK == access::PRIVATE {
                    row.flags &= !field::INIT_ONLY;
                }
            });
        });
        if let Some([_, write]) = inherited {
            body.load_argument(0).load_argument(1).load_argument(2).emit(Op::Call, write);
        }
        module.set_body(write, body.emit(Op::Ret, ()))?;
    }
    Ok(())
}

/// A case for each of the holder's own fields, which starts with `this`. The caller adds what other numbers do.
fn dispatch(
    module: &mut Module,
    holder: &Holder,
    case: impl Fn(&mut Module, &mut Body, &Member),
) -> Body {
    let mut body = Body::default();
    if holder.members.is_empty() {
        return body;
    }
    let labels: Vec<_> = holder.members.iter().map(|_| body.new_label()).collect();
    let (table, other) = (body.add_switch(labels.clone()), body.new_label());
    body.load_argument(1).emit(Op::LdcI4, holder.first_number as i32).emit(Op::Sub, ());
    body.emit(Op::Switch, table).emit(Op::Br, other);
    for (member, label) in holder.members.iter().zip(labels) {
        case(module, body.place(label).load_argument(0), member);
        body.emit(Op::Ret, ());
    }
    body.place(other);
    body
}

fn is_value_type(of: &TypeSig) -> bool {
    match of {
        TypeSig::Primitive(_) => *of != TypeSig::STRING,
        TypeSig::ValueType(_) | TypeSig::Instance { is_value_type: true, .. } => true,
        _ => false,
    }
}
