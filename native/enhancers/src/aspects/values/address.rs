//! What code does with the address of a field. Compilers take one for as little as `count.ToString()`.

use weft_model::il::Op;
use weft_model::{Definition, Home, Token, Unresolved};
use weft_toolkit::build::Consumer;
use weft_toolkit::types::{Scope, Storage, Type, Types};

use crate::aspects::advice::{Passing, passing};

/// The methods that change no struct, whatever its author has declared.
const QUESTIONS: [&str; 4] = ["ToString", "Equals", "GetHashCode", "CompareTo"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// It loads the whole value.
    Load,
    /// It reads in another way.
    Read,
    /// It cannot write, but it may read later, or must read from that very address.
    Watch,
    /// It stores a whole value from the stack.
    Store,
    Clear,
    /// It runs a struct's constructor there.
    Construct,
    /// It stores a part of a struct.
    StorePart,
    /// It calls a method that can change the struct.
    Change,
    /// It may write at any time.
    Escape,
}

/// `None` if it only drops the address.
pub(super) fn usage(
    scope: &Scope<'_, '_>,
    consumer: Consumer,
) -> Result<Option<Usage>, Unresolved> {
    let Consumer { instruction, operand, is_part, .. } = consumer;
    let whole_or = |whole, part| if is_part { part } else { whole };
    Ok(Some(match instruction.op {
        Op::Pop => return Ok(None),
        Op::Call | Op::Callvirt | Op::Newobj => in_call(scope, consumer)?,
        _ if operand != 0 => Usage::Escape,
        Op::Ldobj
        | Op::LdindI1
        | Op::LdindU1
        | Op::LdindI2
        | Op::LdindU2
        | Op::LdindI4
        | Op::LdindU4
        | Op::LdindI8
        | Op::LdindI
        | Op::LdindR4
        | Op::LdindR8
        | Op::LdindRef => whole_or(Usage::Load, Usage::Read),
        Op::Stobj
        | Op::StindI1
        | Op::StindI2
        | Op::StindI4
        | Op::StindI8
        | Op::StindI
        | Op::StindR4
        | Op::StindR8
        | Op::StindRef => whole_or(Usage::Store, Usage::StorePart),
        Op::Initobj => whole_or(Usage::Clear, Usage::StorePart),
        Op::Ldfld => Usage::Read,
        Op::Stfld => Usage::StorePart,
        _ => Usage::Escape,
    }))
}

fn in_call(
    scope: &Scope<'_, '_>,
    Consumer { instruction, operand, is_part, .. }: Consumer,
) -> Result<Usage, Unresolved> {
    let (types, own) = (scope.types, scope.types.resolver.own);
    let callee = own.uninstantiated(instruction.token());
    let Ok(Definition { home, id }) = types.resolver.resolve_method(Home::Own, callee) else {
        return Ok(Usage::Escape);
    };
    let library = types.module(home);
    let (owner, name) = (library.declaring_type(id), library.string(library.get(id).name));
    let signature = types.member_of(home, id.token(), &[])?;
    let made = match instruction.op {
        Op::Newobj => types.signature(&types.open(Definition { home, id: owner })),
        _ => signature.result.unmodified().clone(),
    };
    let hands_on = matches!(made, Type::ByRef(_) | Type::Pointer(_))
        || made.token().is_some() && scope.storage(&made) == Storage::Stack;
    let is_atomic = library.string_is(library.get(owner).namespace, "System.Threading");
    let reading = if hands_on || is_atomic { Usage::Watch } else { Usage::Read };

    let has_receiver = signature.has_implicit_this() && instruction.op != Op::Newobj;
    let Some(index) = operand.checked_sub(usize::from(has_receiver)) else {
        let is_read_only = |row: Token| library.has_compiler_attribute(row, "IsReadOnlyAttribute");
        let is_question = QUESTIONS.contains(&name)
            || name.starts_with("get_") && !matches!(made, Type::ByRef(_));
        return Ok(match name {
            ".ctor" if is_part => Usage::StorePart,
            ".ctor" => Usage::Construct,
            _ if is_read_only(id.token()) || is_read_only(owner.token()) || is_question => reading,
            _ if is_immutable(types, home, owner.token()) => reading,
            _ if hands_on => Usage::Escape,
            _ => Usage::Change,
        });
    };
    let row = library.params(id).find(|&it| usize::from(library.get(it).sequence) == index + 1);
    let passed =
        signature.params.get(index).map(|of| passing(library, row.unwrap_or_default(), of).1);
    Ok(if passed == Some(Passing::In) { reading } else { Usage::Escape })
}

/// The numbers, dates and so on, which older frameworks do not mark as read-only, and what classes inherit.
fn is_immutable<'r>(types: Types<'_, 'r>, home: Home<'r>, owner: Token) -> bool {
    let library = types.module(home);
    library.assembly_name().is_some_and(|it| it.is_framework())
        && library.type_name_parts(owner).is_some_and(|(namespace, name)| {
            library.string_is(namespace, "System")
                && !["HashCode", "IDisposable"].contains(&library.string(name))
        })
}
