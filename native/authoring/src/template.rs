//! Puts IL text together from an enhancer's code and the values in its holes, such that a value stays one value.

use weft_model::il::{Label, Local};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Id, Token};
use weft_syntax::{Printer, Source, literal};

use crate::Call;
use crate::bodies::local_name;
use crate::wire::{Handle, Kind, Refusal, Reply, Value};

/// IL text, with the names that its holes gave to parameters, locals and instructions.
pub(crate) struct Text {
    pub source: Source,
    pub arguments: Vec<(String, u16)>,
    pub locals: Vec<(String, Local)>,
    pub labels: Vec<(String, Label)>,
}

/// Where in the text the next character stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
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
    /// `body` numbers the open body that the text is for, if it is instructions.
    pub(crate) fn render(&mut self, parts: &[Value], body: Option<u32>) -> Reply<Text> {
        let (mut text, mut place) = (String::new(), Place::Code);
        let (mut arguments, mut locals, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            if let Value::Handle(handle) = part {
                self.check(*handle)?;
            }
            let rendered = match (part, place) {
                (Value::Code(code), _) => code.clone(),
                (_, Place::LineComment | Place::BlockComment | Place::AfterStar) => " ".to_owned(),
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
                    let quoted = literal::quoted(&self.plain_text(part)?, quote);
                    quoted[1..quoted.len() - 1].to_owned()
                }
                (&Value::Handle(handle @ Handle { kind: Kind::Local, .. }), _) => {
                    self.check_is_in(handle, body)?;
                    locals.push((local_name(handle.index), Local(handle.index as u16)));
                    literal::quoted(&local_name(handle.index), '\'')
                }
                (&Value::Handle(handle @ Handle { kind: Kind::Instruction, .. }), _) => {
                    self.check_is_in(handle, body)?;
                    let name = format!("<instruction {}>", handle.index);
                    labels.push((
                        name.clone(),
                        self.run.bodies.get_mut(handle)?.label_before(handle.index)?,
                    ));
                    literal::quoted(&name, '\'')
                }
                (&Value::Handle(Handle { kind: Kind::Parameter, id, index }), _) => {
                    if body.and_then(|body| self.run.bodies.method_of(body)) != Token(id).id() {
                        return Err(self.foreign("parameter", Token(id)));
                    }
                    let this = self.module.call_shape(Token(id))?.has_implicit_this;
                    let name = format!("<parameter {index}>");
                    arguments.push((name.clone(), index as u16 + u16::from(this)));
                    literal::quoted(&name, '\'')
                }
                (&Value::Handle(handle), _) => self.operand(handle)?,
                // Only `ldstr` and default values take a string as bytes.
                (Value::Text(units), _) => String::from_utf16(units)
                    .map_or_else(|_| literal::utf16(units), |it| literal::text(&it)),
                (&Value::Scalar(primitive, bits), _) => number(primitive, bits),
                (Value::List(_), _) => return Err(Refusal::protocol()),
            };
            place = rendered.chars().fold(place, Place::after);
            text += &rendered;
        }
        Ok(Text { source: Source::new("IL text", text), arguments, locals, labels })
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

    /// A generic type or method stands over its own parameters, as its own code names it.
    fn operand(&mut self, handle: Handle) -> Reply<String> {
        let (module, token) = (&mut *self.module, Token(handle.id));
        Ok(match handle.kind {
            Kind::TypeRef => Printer::new(module).type_sig(self.run.signatures.get(handle)?)?,
            Kind::Type => Printer::new(module).type_sig(&module.self_type(Id::new(token.row())))?,
            Kind::MemberRef => Printer::new(module).token(token)?,
            Kind::Field | Kind::Method => {
                let (owner, _) = module.declared_member(token).ok_or_else(Refusal::protocol)?;
                let mut member = module.member_on(token, &module.own_type_arguments(owner));
                let own: Vec<_> = (0..module.generic_params(token).count() as u32)
                    .map(TypeSig::MethodParam)
                    .collect();
                if !own.is_empty() {
                    member = module.method_spec(member, &own).token();
                }
                Printer::new(module).token(member)?
            }
            kind => {
                let message = format!(
                    "IL has no operand for the {} {}. Use an accessor or a field, or put the hole between quotes for its name.",
                    format!("{kind:?}").to_lowercase(),
                    self.text(handle)?
                );
                return Err(Refusal::Argument(message));
            }
        })
    }

    fn check_is_in(&self, handle: Handle, body: Option<u32>) -> Reply<()> {
        let what = if handle.kind == Kind::Local { "local" } else { "instruction" };
        let method = self.run.bodies.get(handle)?.method;
        if body == Some(handle.id) { Ok(()) } else { Err(self.foreign(what, method.token())) }
    }

    fn foreign(&self, what: &str, method: Token) -> Refusal {
        let owner = self.module.method_name(Id::new(method.row()));
        Refusal::Argument(format!(
            "A {what} of {owner} stands in IL text for something else. Only that method's code can use it."
        ))
    }
}

fn number(primitive: Primitive, bits: u64) -> String {
    match primitive {
        Primitive::Int64 => (bits as i64).to_string(),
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
