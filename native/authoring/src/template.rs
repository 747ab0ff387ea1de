//! Puts IL text together from an enhancer's code and the values in its holes, such that a value stays one value.
//!
//! A hole that is the whole operand of an instruction is not printed. It leaves a blank, so that the text is the same
//! from one use to the next, and is parsed once.

use weft_model::il::{Label, Local, Op, Operand, OperandKind};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{MethodId, Token};
use weft_syntax::{Printer, Source, literal};

use crate::Call;
use crate::bodies::local_name;
use crate::libraries::Library;
use crate::listing::is_local;
use crate::member_refs::is_field;
use crate::protocol::Kind;
use crate::wire::{Handle, Refusal, Reply, Value};

const BLANK: &str = " %";

/// IL text, with the names that its holes gave to parameters, locals and instructions.
#[derive(Default)]
pub(crate) struct Text {
    pub code: String,
    /// What goes into the blanks, in their order.
    pub operands: Vec<Operand>,
    pub arguments: Vec<(String, u16)>,
    pub locals: Vec<(String, Local)>,
    pub labels: Vec<(String, Label)>,
    place: Place,
    /// Where the last comment or quotation ended.
    code_start: usize,
    /// Where the open string starts, if it is the operand of `ldstr`.
    literal_start: Option<usize>,
}

impl Text {
    pub fn source(&self) -> Source {
        Source::new("IL text", &*self.code)
    }

    fn push(&mut self, piece: &str) {
        self.code += piece;
        let start = self.code.len() - piece.len();
        for (at, byte) in (start..).zip(piece.bytes()) {
            let next = self.place.after(byte.into());
            if next == self.place {
                continue;
            } else if next == Place::Code {
                self.code_start = at + 1;
            } else if (self.place, next) == (Place::Code, Place::Quotes('"')) {
                self.literal_start = (self.opcode_before(at) == Some(Op::Ldstr)).then_some(at);
            }
            self.place = next;
        }
    }

    /// The opcode that is the last word before `end`.
    fn opcode_before(&self, end: usize) -> Option<Op> {
        let code = self.code.get(self.code_start..end)?;
        weft_syntax::opcode(code.split_ascii_whitespace().next_back()?)
    }

    fn leave_blank(&mut self, operand: Operand) {
        self.code += BLANK;
        self.operands.push(operand);
    }
}

/// Whether what comes next, in `code` or else in `rest`, cannot be more of the operand before it.
fn ends_operand(code: &str, rest: &[Value]) -> bool {
    let next = code.trim_ascii_start();
    match rest.split_first().filter(|_| next.is_empty()) {
        Some((Value::Code(code), rest)) => ends_operand(code, rest),
        Some(_) => false,
        None => {
            let is_suffix = ["modreq", "modopt", "pinned"].iter().any(|it| next.starts_with(it));
            !is_suffix
                && next.bytes().next().is_none_or(|it| it.is_ascii_alphabetic() || it == b'}')
        }
    }
}

/// Where in the text the next character stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Code,
    AfterSlash,
    Quotes(char),
    Escape(char),
    LineComment,
    BlockComment,
    AfterStar,
}

impl Place {
    fn after(self, character: char) -> Self {
        match (self, character) {
            (Self::AfterSlash, '/') => Self::LineComment,
            (Self::AfterSlash, '*') => Self::BlockComment,
            (Self::Code, '/') => Self::AfterSlash,
            (Self::Code | Self::AfterSlash, '"' | '\'') => Self::Quotes(character),
            (Self::Code | Self::AfterSlash, _) => Self::Code,
            (Self::Quotes(quote), '\\') => Self::Escape(quote),
            (Self::Quotes(quote), _) if character == quote => Self::Code,
            (Self::Quotes(quote) | Self::Escape(quote), _) => Self::Quotes(quote),
            (Self::LineComment, '\n' | '\r') | (Self::AfterStar, '/') => Self::Code,
            (Self::LineComment, _) => self,
            (Self::BlockComment | Self::AfterStar, '*') => Self::AfterStar,
            (Self::BlockComment | Self::AfterStar, _) => Self::BlockComment,
        }
    }
}

impl Call<'_> {
    /// `method` is the one that the text is for, if it is instructions.
    pub(crate) fn render(&mut self, parts: &[Value], method: Option<MethodId>) -> Reply<Text> {
        let mut text = Text { code: String::with_capacity(256), ..Text::default() };
        for (index, part) in parts.iter().enumerate() {
            let rest = &parts[index + 1..];
            match (part, text.place) {
                (Value::Code(code), Place::Quotes('"')) if method.is_some() => {
                    let after_literal = self.end_literal(&mut text, code, rest)?;
                    text.push(after_literal);
                }
                (Value::Code(code), _) => text.push(code),
                (_, Place::LineComment | Place::BlockComment | Place::AfterStar) => text.push(" "),
                (Value::Null, _) => {
                    return Err(bad(
                        "A hole in the IL text is null. For a null value, write ldnull.",
                    ));
                }
                (_, Place::Escape(_)) => {
                    return Err(bad(
                        "A backslash stands before a hole in the IL text. Write two for one.",
                    ));
                }
                (_, Place::Quotes(quote)) => {
                    let plain = self.plain_text(part)?;
                    if plain.bytes().all(|it| matches!(it, b' '..=b'~') && !b"\\\"'".contains(&it))
                    {
                        text.code += &plain;
                    } else {
                        let quoted = literal::quoted(&plain, quote);
                        text.code += &quoted[1..quoted.len() - 1];
                    }
                }
                _ => {
                    let op = text.opcode_before(text.code.len()).filter(|_| ends_operand("", rest));
                    let operand = op.zip(method).map(|(op, it)| self.whole_operand(op, part, it));
                    match operand.transpose()?.flatten() {
                        Some(operand) => text.leave_blank(operand),
                        None => {
                            let printed = self.printed(part, method, &mut text)?;
                            text.push(&printed);
                        }
                    }
                }
            }
        }
        Ok(text)
    }

    /// Makes a blank of a string that `code` closes, unless it takes the parser to read it. Returns the rest of `code`.
    fn end_literal<'c>(
        &mut self,
        text: &mut Text,
        code: &'c str,
        rest: &[Value],
    ) -> Reply<&'c str> {
        let Some((start, (inside, after))) = text.literal_start.zip(code.split_once('"')) else {
            return Ok(code);
        };
        let is_plain = |it: &str| !it.bytes().any(|it| matches!(it, b'\\' | b'\n' | b'\r'));
        if !(is_plain(&text.code[start..]) && is_plain(inside) && ends_operand(after, rest)) {
            return Ok(code);
        }
        text.code += inside;
        let literal = self.module.literal(&text.code[start + 1..])?;
        text.code.truncate(start);
        text.leave_blank(literal.into());
        (text.place, text.code_start) = (Place::Code, text.code.len());
        Ok(after)
    }

    /// None if the value is not just what the opcode takes. The parser then has the last word.
    fn whole_operand(&mut self, op: Op, value: &Value, method: MethodId) -> Reply<Option<Operand>> {
        use OperandKind::{Field, Member, Method, Target, Type, Variable};
        let wanted = op.full().operand();
        let handle = match *value {
            _ if op.operand() == OperandKind::None => return Ok(None),
            Value::Handle(handle) => handle,
            Value::Text(ref units) if op == Op::Ldstr => {
                return Ok(Some(self.module.add_user_string(units.iter().copied())?.into()));
            }
            Value::Scalar(Primitive::Int32, bits) if op == Op::LdcI4 => {
                return Ok(Some(Operand::Int(bits as i32)));
            }
            _ => return Ok(None),
        };
        Ok(Some(match (handle.kind, wanted) {
            (Kind::Local, Variable) if is_local(op.full()) => {
                self.slot_of(handle, Some(method))?.into()
            }
            (Kind::Parameter, Variable) if !is_local(op.full()) => {
                Operand::Variable(self.argument_of(handle, Some(method))?)
            }
            (Kind::Instruction, Target) => self.label_of(handle, Some(method))?.into(),
            (Kind::TypeRef, Type | Member) => self.import_token(handle)?.into(),
            (Kind::Field | Kind::Method | Kind::MemberRef, Field | Method | Member) => {
                let token = self.member_token(handle)?;
                let is_field = is_field(self.module, token);
                if wanted != Member && is_field != (wanted == Field) {
                    return Ok(None);
                }
                self.check_is_instantiated(token)?;
                token.into()
            }
            _ => return Ok(None),
        }))
    }

    fn check_is_instantiated(&self, member: Token) -> Reply<()> {
        let first = self.module.signature_blob(member).first().copied().unwrap_or(0);
        let is_generic = first & weft_model::signature::convention::GENERIC != 0;
        if is_generic && self.module.uninstantiated(member) == member {
            return Refusal::argument(format!(
                "{} is generic. Give it its type arguments with MakeGenericMethod.",
                self.member_ref_name(Library::OWN.row(member))?
            ));
        }
        Ok(())
    }

    /// What a hole outside quotes adds to the text.
    fn printed(
        &mut self,
        value: &Value,
        method: Option<MethodId>,
        text: &mut Text,
    ) -> Reply<String> {
        let name = match *value {
            Value::Handle(handle @ Handle { kind: Kind::Local, index, .. }) => {
                text.locals.push((local_name(index), self.slot_of(handle, method)?));
                local_name(index)
            }
            Value::Handle(handle @ Handle { kind: Kind::Instruction, index, .. }) => {
                let name = format!("<instruction {index}>");
                text.labels.push((name.clone(), self.label_of(handle, method)?));
                name
            }
            Value::Handle(handle @ Handle { kind: Kind::Parameter, index, .. }) => {
                let number = self.argument_of(handle, method)?;
                let name = format!("<parameter {}>", index - 1);
                text.arguments.push((name.clone(), number));
                name
            }
            Value::Handle(handle) => return self.operand(handle),
            // Only `ldstr` and default values take a string as bytes.
            Value::Text(ref units) => {
                return Ok(String::from_utf16(units)
                    .map_or_else(|_| literal::utf16(units), |it| literal::text(&it)));
            }
            Value::Scalar(primitive, bits) => return Ok(number(primitive, bits)),
            _ => return Err(Refusal::protocol()),
        };
        Ok(literal::quoted(&name, '\''))
    }

    /// What a hole between quotes adds.
    fn plain_text(&mut self, value: &Value) -> Reply<String> {
        let text = |units: &[u16]| {
            String::from_utf16(units).map_err(|_| {
                bad("A hole between quotes has half of a surrogate pair. Put the whole string in one hole, without quotes.")
            })
        };
        match *value {
            Value::Handle(handle) => self.text(handle),
            Value::Text(ref units) => text(units),
            Value::Scalar(Primitive::Char, unit) => text(&[unit as u16]),
            Value::Scalar(Primitive::Boolean, bits) => {
                Ok(if bits == 0 { "False" } else { "True" }.to_owned())
            }
            Value::Scalar(Primitive::Single, bits) => Ok(f32::from_bits(bits as u32).to_string()),
            Value::Scalar(Primitive::Double, bits) => Ok(f64::from_bits(bits).to_string()),
            Value::Scalar(primitive, bits) => Ok(number(primitive, bits)),
            _ => Err(Refusal::protocol()),
        }
    }

    /// A generic type of the edited module stands over its own parameters, as its own code names it.
    fn operand(&mut self, handle: Handle) -> Reply<String> {
        let of = match handle.kind {
            Kind::TypeRef => self.import_handle(handle)?,
            Kind::Type if handle.library == Library::OWN => self.module.self_type(handle.id()?),
            Kind::Type => self.import(&self.type_at(handle.row())?)?,
            Kind::TypeParameter => {
                let row: weft_model::rows::GenericParam =
                    self.module_of(handle.library)?.get(handle.id()?);
                let method: Option<MethodId> = row.owner.id();
                method.map_or(TypeSig::TypeParam(row.number.into()), |_| {
                    TypeSig::MethodParam(row.number.into())
                })
            }
            Kind::Field | Kind::Method | Kind::MemberRef => {
                let token = self.member_token(handle)?;
                return Ok(Printer::new(self.module).token(token)?);
            }
            kind => {
                return Refusal::argument(format!(
                    "IL has no operand for the {} {}. Use an accessor or a field, or put the hole between quotes for its name.",
                    format!("{kind:?}").to_lowercase(),
                    self.text(handle)?
                ));
            }
        };
        Ok(Printer::new(self.module).type_sig(&of)?)
    }

    fn slot_of(&mut self, local: Handle, method: Option<MethodId>) -> Reply<Local> {
        let method = self.check_is_in(local, method)?;
        self.open_body(method).map(|_| Local(local.index as u16))
    }

    fn label_of(&mut self, instruction: Handle, method: Option<MethodId>) -> Reply<Label> {
        let method = self.check_is_in(instruction, method)?;
        self.open_body(method)?.label_before(instruction.index)
    }

    fn argument_of(&self, parameter: Handle, method: Option<MethodId>) -> Reply<u16> {
        self.check_is_in(parameter, method)?;
        let Some(position) = (parameter.index as u16).checked_sub(1) else {
            return Err(bad(
                "ReturnParameter only holds the result's attributes. For the value, use GetResultLocal.",
            ));
        };
        Ok(position + u16::from(self.module.call_shape(parameter.token())?.has_implicit_this))
    }

    pub(crate) fn check_is_in(&self, part: Handle, method: Option<MethodId>) -> Reply<MethodId> {
        let owner = part.method()?;
        if part.library == Library::OWN && method == Some(owner) {
            return Ok(owner);
        }
        let what = match part.kind {
            Kind::Local => "A local",
            Kind::Parameter => "A parameter",
            _ => "An instruction",
        };
        Refusal::argument(format!(
            "{what} of {} stands in IL text for something else. Only that method's code can use it.",
            self.module_of(part.library)?.method_name(owner)
        ))
    }
}

fn number(primitive: Primitive, bits: u64) -> String {
    match primitive {
        // A request has their bits sign-extended.
        Primitive::SByte | Primitive::Int16 | Primitive::Int32 | Primitive::Int64 => {
            (bits as i64).to_string()
        }
        Primitive::Single | Primitive::Double => {
            let width = if primitive == Primitive::Single { 32 } else { 64 };
            literal::float(bits, width == 32).unwrap_or_else(|| format!("float{width}(0x{bits:X})"))
        }
        _ => bits.to_string(),
    }
}

fn bad(message: &str) -> Refusal {
    Refusal::Argument(message.to_owned())
}
