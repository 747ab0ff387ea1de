//! Keeps tail calls. They are illegal in a protected block, and without the prefix recursive F# overflows
//! the stack. So the arguments go to locals, control leaves the block, and the call follows the handlers.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Flow, Instruction, Item, Label, Local, Op, SourceSpan};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, MethodId, Module, Resolver, Result, Token};

/// Whether the method leaves by a `tail.` call or a `jmp` anywhere, so that it never sees that call's outcome.
pub fn has_tail_call(module: &Module, method: MethodId) -> Result<bool> {
    let Some(body) = module.raw_body(method)? else { return Ok(false) };
    // Few bodies have even the bytes of `tail.`, or those of `jmp` and a method's token.
    let may_have = body.code.array_windows().any(|&[first, second, _, _, table]| {
        [first, second] == [0xFE, 0x14] || first == 0x27 && matches!(table, 0x06 | 0x0A | 0x2B)
    });
    let mut code = body.instructions().flatten();
    Ok(may_have && code.any(|it| matches!(it.instruction.op, Op::Tail | Op::Jmp)))
}

#[derive(Default)]
pub(super) struct TailCalls {
    calls: Vec<TailCall>,
    /// Only one tail call happens, so all can use the same locals.
    spill_locals: FxHashMap<(TypeSig, usize), Local>,
}

struct TailCall {
    label: Label,
    source: Option<SourceSpan>,
    arguments: Vec<Local>,
    /// The prefixes and the call, or a `jmp`.
    instructions: Vec<Instruction>,
}

impl TailCalls {
    /// If `items` starts with a tail call or a `jmp`, appends the code that leaves for it and returns the items after it.
    #[inline]
    pub fn divert<'i>(
        &mut self,
        resolver: Resolver<'_, '_>,
        body: &mut Body,
        items: &'i [Item],
        source: Option<SourceSpan>,
    ) -> Result<Option<&'i [Item]>> {
        match items.first() {
            Some(Item::Instruction(Instruction {
                op: Op::Tail | Op::Constrained | Op::Jmp,
                ..
            })) => self.divert_unit(resolver, body, items, source),
            _ => Ok(None),
        }
    }

    fn divert_unit<'i>(
        &mut self,
        resolver: Resolver<'_, '_>,
        body: &mut Body,
        items: &'i [Item],
        mut source: Option<SourceSpan>,
    ) -> Result<Option<&'i [Item]>> {
        // A call takes two prefixes at most. Debug information can point between them.
        let mut unit = items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| match item {
                Item::Instruction(instruction) => Some((index, instruction.op)),
                _ => None,
            })
            .take(3);
        let Some((last, op)) = unit.clone().find(|(_, op)| op.flow() != Flow::Prefix) else {
            return Ok(None);
        };
        let is_tail_call =
            op.flow() == Flow::Call && unit.any(|(index, op)| index < last && op == Op::Tail);
        if !is_tail_call && op != Op::Jmp {
            return Ok(None);
        }

        let (unit, after) = items.split_at(last + 1);
        let mut instructions = Vec::new();
        for item in unit {
            match *item {
                Item::Instruction(instruction) => instructions.push(instruction),
                Item::Source(span) => source = Some(span),
                Item::Label(_) => body.items.push(*item),
            }
        }
        let types =
            if is_tail_call { argument_types(resolver, &instructions)? } else { Vec::new() };
        let mut arguments = Vec::with_capacity(types.len());
        for (position, of) in types.into_iter().enumerate() {
            arguments.push(
                *self
                    .spill_locals
                    .entry((of.clone(), position))
                    .or_insert_with(|| body.add_local(of)),
            );
        }
        for &local in arguments.iter().rev() {
            body.emit(Op::Stloc, local);
        }
        let label = body.new_label();
        body.emit(Op::Leave, label);
        self.calls.push(TailCall { label, source, arguments, instructions });

        // The call's `ret` goes with it, unless a branch leads there too.
        let ret = after.iter().position(|item| !matches!(item, Item::Source(_)));
        Ok(Some(match ret.map(|index| (index, after[index])) {
            Some((index, Item::Instruction(Instruction { op: Op::Ret, .. }))) if is_tail_call => {
                body.items.extend_from_slice(&after[..index]);
                &after[index + 1..]
            }
            _ => after,
        }))
    }

    /// Appends the calls, each after `before_call`.
    pub fn emit<E>(
        self,
        body: &mut Body,
        mut before_call: impl FnMut(&mut Body) -> Result<(), E>,
    ) -> Result<(), E> {
        for call in self.calls {
            body.place(call.label).hide_source();
            before_call(body)?;
            for local in call.arguments {
                body.emit(Op::Ldloc, local);
            }
            body.items.extend(call.source.map(Item::Source));
            body.items.extend(call.instructions.iter().copied().map(Item::Instruction));
            if call.instructions.last().is_some_and(|last| last.op != Op::Jmp) {
                body.emit(Op::Ret, ());
            }
        }
        Ok(())
    }
}

/// What the call takes from the stack, deepest first.
fn argument_types(resolver: Resolver<'_, '_>, unit: &[Instruction]) -> Result<Vec<TypeSig>> {
    let module = resolver.own;
    let Some(call) = unit.last() else { return Ok(Vec::new()) };
    let signature = module.call_sig(call.token())?;
    let mut types = Vec::with_capacity(signature.params.len() + 2);
    if signature.has_implicit_this() {
        let constrained = unit.iter().find(|prefix| prefix.op == Op::Constrained);
        types.push(match (constrained, module.member_parts(call.token())) {
            (Some(prefix), _) => exact_type(resolver, prefix.token())?.by_ref(),
            (None, Some((owner, _))) => this_type(exact_type(resolver, owner)?),
            (None, None) => TypeSig::OBJECT,
        });
    }
    types.extend(signature.params.iter().map(|param| param.unmodified().clone()));
    if call.op == Op::Calli {
        types.push(TypeSig::NATIVE_INT);
    }
    Ok(types)
}

fn this_type(owner: TypeSig) -> TypeSig {
    match owner {
        TypeSig::Primitive(Primitive::String | Primitive::Object) => owner,
        TypeSig::Primitive(_)
        | TypeSig::ValueType(_)
        | TypeSig::Instance { is_value_type: true, .. } => owner.by_ref(),
        _ => owner,
    }
}

/// A type token as a signature must spell it.
fn exact_type(resolver: Resolver<'_, '_>, token: Token) -> Result<TypeSig> {
    let module = resolver.own;
    if let Some(&primitive) =
        Primitive::ALL.iter().find(|it| module.is_type(token, "System", it.type_name()))
    {
        return Ok(TypeSig::Primitive(primitive));
    }
    Ok(match module.type_of(token)? {
        // Compilers make no tail calls on a struct, so a type that cannot be found is taken for a class.
        TypeSig::Class(token) => {
            let definition = resolver.resolve_type(Home::Own, token);
            TypeSig::named(
                token,
                definition.is_ok_and(|it| resolver.module(it.home).is_value_type(it.id)),
            )
        }
        other => other,
    })
}
