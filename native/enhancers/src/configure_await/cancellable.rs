//! `await foreach (… in items.WithCancellation(token))`.
//!
//! That call gives a sequence whose awaits are configured already, to stay, although the source has made no choice. So
//! the sequence gets the choice as it is made. A `ConfigureAwait` in the source comes later, and still wins.

use weft_model::il::{Body, Item, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Module, Result, Token};
use weft_toolkit::build::Cursor;

type Member = [&'static str; 3];

const MAKES: Member =
    ["System.Threading.Tasks", "TaskAsyncEnumerableExtensions", "WithCancellation"];
const ENUMERATES: Member = [
    "System.Runtime.CompilerServices",
    "ConfiguredCancelableAsyncEnumerable`1",
    "GetAsyncEnumerator",
];

/// Returns how many sequences that were.
pub(super) fn configure(module: &mut Module, body: &mut Body) -> Result<usize> {
    let enumerates = |item: &Item| matches!(item, Item::Instruction(it) if it.op == Op::Call && is(module, it.token(), ENUMERATES));
    if !body.items.iter().any(enumerates) {
        return Ok(0);
    }
    let (mut cursor, mut count) = (Cursor::new(body), 0);
    while let Some(call) = cursor.advance() {
        if call.op != Op::Call || !is(module, call.token(), MAKES) {
            continue;
        }
        let Some(definition) = module.method_sig(call.token())?.result.token() else { continue };
        let of = |arguments| TypeSig::ValueType(definition).with_arguments(arguments);
        let sequence = of(module.method_arguments(call.token())?);
        let signature =
            MethodSig::new_instance(of(vec![TypeSig::TypeParam(0)]), [TypeSig::BOOLEAN]);
        let owner = module.type_token(&sequence);
        let configure_await = module.method_ref(owner, "ConfigureAwait", &signature);

        let body = cursor.after();
        let local = body.add_local(sequence);
        body.emit(Op::Stloc, local).emit(Op::Ldloca, local);
        body.emit(Op::LdcI4, 0).emit(Op::Call, configure_await);
        count += 1;
    }
    Ok(count)
}

fn is(module: &Module, callee: Token, [namespace, class, method]: Member) -> bool {
    module.member_parts(callee).is_some_and(|(owner, name)| {
        module.string_is(name, method)
            && module.is_type(module.generic_definition(owner), namespace, class)
    })
}
