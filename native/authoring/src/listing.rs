//! Questions about a body. Each is answered for the whole body at once, from its bytes.

use weft_image::Put;
use weft_model::il::{HandlerKind, Item, Label, Op, Operand, RawBody};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Error, Location, MethodId, Module, Table, rows};
use weft_syntax::Printer;

use crate::Call;
use crate::libraries::Library;
use crate::protocol::{Kind, Tag, Verb};
use crate::wire::{Handle, Refusal, Reply, Value, put_tagged};

pub(crate) fn is_local(op: Op) -> bool {
    matches!(op, Op::Ldloc | Op::Ldloca | Op::Stloc)
}

/// The offset of each instruction, and then the end of the code.
struct Offsets(Vec<u32>);

impl Offsets {
    fn new(raw: &RawBody<'_>) -> Reply<Self> {
        let mut offsets = Vec::with_capacity(raw.code.len() / 2 + 2);
        for decoded in raw.instructions() {
            offsets.push(decoded?.offset);
        }
        offsets.push(raw.code.len() as u32);
        Ok(Self(offsets))
    }

    fn number(&self, Label(offset): Label) -> Reply<u32> {
        let fault =
            |_| Error::malformed(format!("IL_{offset:04x} is not the start of an instruction"));
        Ok(self.0.binary_search(&offset).map_err(fault)? as u32)
    }

    fn target(&self, label: Label) -> Reply<u32> {
        match self.number(label)? {
            number if number as usize + 1 < self.0.len() => Ok(number),
            _ => Err(Error::malformed("a branch leads past the end of the code").into()),
        }
    }
}

/// Each visible source position, with the number of its first instruction.
pub(crate) fn source_lines(module: &Module, method: MethodId) -> Reply<Vec<(u32, Location)>> {
    let (mut lines, mut number) = (Vec::new(), 0);
    if module.symbols().is_some() && module.has_body(method) {
        for item in module.body(method)?.items {
            match item {
                Item::Instruction(_) => number += 1,
                Item::Source(span) if !span.is_hidden() => {
                    lines.extend(module.location_of_span(span).map(|it| (number, it)));
                }
                _ => {}
            }
        }
    }
    Ok(lines)
}

impl Call<'_> {
    pub(crate) fn about_body(&self, verb: Verb, subject: Handle) -> Reply {
        let (module, method) = (self.module_of(subject.library)?, subject.method()?);
        let Some(raw) = module.raw_body(method)? else { return Ok(Value::List(Vec::new())) };
        match verb {
            Verb::Instructions => self.instructions(subject, &raw),
            Verb::InstructionTexts => {
                let (printer, body) = (Printer::new(module), module.body(method)?);
                Value::list(
                    body.instructions().map(|it| Ok(printer.instruction(&body, it)?.into())),
                )
            }
            Verb::Sources => {
                let lines = source_lines(module, method)?.into_iter();
                Value::list(lines.map(|(first, at)| Ok(Value::List(vec![first.into(), at.into()]))))
            }
            Verb::Locals => {
                let slots = 0..self.local_types(subject)?.len() as u32;
                Ok(Value::List(slots.map(Value::from).collect()))
            }
            Verb::Handlers => self.handlers(subject.library, &raw),
            _ => Err(Refusal::protocol()),
        }
    }

    /// Their count, and then the opcode and the operand of each.
    fn instructions(&self, subject: Handle, raw: &RawBody<'_>) -> Reply {
        let (library, module) = (subject.library, self.module_of(subject.library)?);
        let shape = module.call_shape(subject.token())?;
        let mut offsets = Offsets(Vec::with_capacity(raw.code.len() + 1));
        let mut out = Vec::with_capacity(raw.code.len() * 8 + 8);
        // The count and the targets are known only at the end. Each is the number after a tag.
        let mut targets = Vec::new();
        let mut put_target = |out: &mut Vec<u8>, label| {
            targets.push((out.len(), label));
            put_tagged(out, Tag::Target, 0);
        };
        put_tagged(&mut out, Tag::Instructions, 0);
        for decoded in raw.instructions() {
            let decoded = decoded?;
            offsets.0.push(decoded.offset);
            let (op, out) = (decoded.instruction.op, &mut out);
            out.put_u16(op.encoding());
            match decoded.instruction.operand {
                Operand::None | Operand::Verbatim(..) => out.push(Tag::Null as u8),
                Operand::Int(number) => put_tagged(out, Tag::Int, number.cast_unsigned()),
                Operand::Long(it) => {
                    Value::Scalar(Primitive::Int64, it.cast_unsigned()).encode(out)
                }
                Operand::Single(bits) => Value::Scalar(Primitive::Single, bits.into()).encode(out),
                Operand::Double(bits) => Value::Scalar(Primitive::Double, bits).encode(out),
                Operand::Variable(slot) if is_local(op) => put_tagged(out, Tag::Slot, slot.into()),
                Operand::Variable(0) if shape.has_implicit_this => put_tagged(out, Tag::Int, 0),
                Operand::Variable(number) => {
                    let sequence = u32::from(number) + u32::from(!shape.has_implicit_this);
                    Value::Handle(Handle::new(Kind::Parameter, subject.row(), sequence))
                        .encode(out);
                }
                Operand::Label(label) => put_target(out, label),
                Operand::Switch(_) => {
                    put_tagged(out, Tag::List, decoded.targets().count() as u32);
                    decoded.targets().for_each(|label| put_target(out, label));
                }
                Operand::String(it) => Value::Text(module.user_string(it)?.collect()).encode(out),
                Operand::Token(token) => match token.table() {
                    Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec) => {
                        self.type_ref_at(library.row(token))?.encode(out);
                    }
                    Some(Table::StandAloneSig) => out.push(Tag::Null as u8),
                    _ => Value::handle(Kind::MemberRef, library.row(token)).encode(out),
                },
            }
        }
        let mut fill =
            |tag: usize, number: u32| out[tag + 1..][..4].copy_from_slice(&number.to_le_bytes());
        fill(0, offsets.0.len() as u32);
        offsets.0.push(raw.code.len() as u32);
        for (tag, label) in targets {
            fill(tag, offsets.target(label)?);
        }
        Ok(Value::Encoded(out))
    }

    /// For each: its kind as the file numbers it, the type that it catches, and the numbers of the instructions where
    /// its block, its filter and its handler start and end.
    fn handlers(&self, library: Library, raw: &RawBody<'_>) -> Reply {
        let offsets = Offsets::new(raw)?;
        Value::list(raw.handlers()?.into_iter().map(|it| {
            let (kind, caught, filter) = match it.kind {
                HandlerKind::Catch(of) => {
                    (0u32, self.type_ref_at(library.row(of))?, it.handler.start)
                }
                HandlerKind::Filter(start) => (1, Value::Null, start),
                HandlerKind::Finally => (2, Value::Null, it.handler.start),
                HandlerKind::Fault => (4, Value::Null, it.handler.start),
            };
            let labels =
                [it.protected.start, it.protected.end, filter, it.handler.start, it.handler.end];
            let numbers = labels.map(|label| offsets.number(label).map(Value::from));
            Value::list([Ok(kind.into()), Ok(caught)].into_iter().chain(numbers))
        }))
    }

    pub(crate) fn instruction_text(&self, subject: Handle) -> Reply<String> {
        let module = self.module_of(subject.library)?;
        let body = module.body(subject.method()?)?;
        let instruction = body.instructions().nth(subject.index as usize);
        Ok(Printer::new(module).instruction(&body, instruction.ok_or_else(Refusal::protocol)?)?)
    }

    /// With those that the enhancer has added or retyped.
    fn local_types(&self, subject: Handle) -> Reply<Vec<TypeSig>> {
        let (module, method) = (self.module_of(subject.library)?, subject.method()?);
        let open = self.run.bodies.find_open(method).filter(|_| subject.library == Library::OWN);
        Ok(match (open, module.raw_body(method)?.map(|it| it.locals)) {
            (Some(open), _) => module.local_types(&open.body.locals)?,
            (None, Some(signature)) if !signature.is_null() => {
                TypeSig::decode_locals(module.signature_blob(signature))?
            }
            _ => Vec::new(),
        })
    }

    pub(crate) fn about_local(&self, verb: Verb, subject: Handle) -> Reply {
        match verb {
            Verb::Type => {
                let types = self.local_types(subject)?;
                let of = types.get(subject.index as usize).ok_or_else(Refusal::protocol)?;
                Ok(self.type_ref_in(subject.library, of))
            }
            Verb::Name => {
                let Some(symbols) = self.module_of(subject.library)?.symbols() else {
                    return Ok(Value::Null);
                };
                let pdb = &symbols.metadata;
                let scopes = pdb.rows_about::<rows::LocalScope>(subject.token());
                let variables =
                    scopes.flat_map(|(id, _)| pdb.children::<rows::LocalVariable, _>(id));
                let found =
                    variables.map(|id| pdb.get(id)).find(|it| subject.index == it.slot.into());
                Ok(found.map(|it| pdb.string(it.name)).into())
            }
            _ => Err(Refusal::protocol()),
        }
    }
}
