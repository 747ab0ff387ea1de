//! Types and method signatures.

use std::borrow::Cow;

use weft_model::signature::{ArrayShape, MethodSig, Primitive, TypeSig};
use weft_model::{Token, limits};

use super::Assembler;
use crate::keywords::{self, CONVENTION, PARAM};
use crate::limits::ARRAY_RANK;
use crate::parser::Flags;
use crate::{Result, codes};

/// Lower bounds are compressed signed integers.
const MAX_BOUND: i128 = (1 << 28) - 1;

#[derive(Default)]
pub struct State {
    /// How many types are open around the one being read.
    depth: u32,
    /// How deeply the types nest that the open one holds so far.
    height: u32,
    /// A method's result stands before its generic parameters, so at first their names are not known.
    pub is_provisional: bool,
}

pub struct Param<'a> {
    pub flags: Flags,
    pub marshal: Option<Vec<u8>>,
    pub name: Option<Cow<'a, str>>,
}

impl<'a> Assembler<'a> {
    pub(super) fn type_sig(&mut self) -> Result<TypeSig> {
        self.type_until(false)
    }

    /// In a function pointer's result, `*(` is no suffix.
    fn type_until(&mut self, is_pointer_result: bool) -> Result<TypeSig> {
        let at = self.text.at();
        let around = std::mem::take(&mut self.signature.height);
        self.signature.depth += 1;
        self.check_nesting(self.signature.depth, at)?;
        let mut parsed = self.element()?;
        loop {
            self.signature.height += 1;
            self.check_nesting(self.signature.height, at)?;
            let after = || self.text.ahead();
            parsed = match self.text.next.text {
                "[" if matches!(after().next.text, "]" | "," | "...") || after().is_number() => {
                    self.array(parsed)?
                }
                "*" if is_pointer_result && after().is("(") => break,
                "*" | "&" | "pinned" => match self.text.take().text {
                    "*" => TypeSig::Pointer(Box::new(parsed)),
                    "&" => parsed.by_ref(),
                    _ => TypeSig::Pinned(Box::new(parsed)),
                },
                "modreq" | "modopt" => {
                    let is_required = self.text.take().text == "modreq";
                    self.text.expect("(")?;
                    let modifier = self.type_token()?;
                    self.text.expect(")")?;
                    TypeSig::Modified { is_required, modifier, inner: Box::new(parsed) }
                }
                _ => break,
            };
        }
        self.signature.depth -= 1;
        self.signature.height = self.signature.height.max(around);
        Ok(parsed)
    }

    fn check_nesting(&self, levels: u32, at: usize) -> Result<()> {
        if levels <= limits::SIGNATURE_NESTING {
            return Ok(());
        }
        Err(self.error(
            codes::LIMIT,
            at,
            format!("This type nests more than {} levels deep.", limits::SIGNATURE_NESTING),
        ))
    }

    fn element(&mut self) -> Result<TypeSig> {
        let at = self.text.at();
        if self.text.eat("!") {
            return self.generic_number(false).map(TypeSig::TypeParam);
        } else if self.text.eat("!!") {
            return self.generic_number(true).map(TypeSig::MethodParam);
        } else if let Some(primitive) = self.text.choice(keywords::primitives()) {
            return Ok(TypeSig::Primitive(primitive));
        } else if self.text.eat("method") {
            let convention = self.convention()?;
            let result = self.type_until(true)?;
            self.text.expect("*")?;
            return Ok(TypeSig::FunctionPointer(Box::new(self.params(convention, result)?.0)));
        }
        let stated =
            self.text.choice([("class", false), ("valuetype", true), ("value class", true)]);
        let token = self.class_name()?;
        let is_primitive =
            |primitive: &&Primitive| self.module.is_type(token, "System", primitive.type_name());
        if let Some(&primitive) = Primitive::ALL.iter().find(is_primitive) {
            return Ok(TypeSig::Primitive(primitive));
        }
        let actual =
            if stated.is_none() || self.is_patch { self.is_value_type(token) } else { None };
        let is_value_type = match (stated, actual) {
            (Some(stated), Some(actual)) if stated != actual => {
                let (name, keyword) =
                    (self.module.type_name(token), if actual { "valuetype" } else { "class" });
                return Err(self.error(
                    codes::MISMATCH,
                    at,
                    format!("{name} is a {keyword}. Write '{keyword}' before it."),
                ));
            }
            (_, Some(is_value_type)) | (Some(is_value_type), _) => is_value_type,
            (None, None) => {
                let name = self.module.type_name(token);
                return Err(self.error(
                    codes::SYNTAX,
                    at,
                    format!("Write 'class' or 'valuetype' before {name}."),
                ));
            }
        };
        let has_arguments = self.text.is("<") && !self.text.ahead().is(">");
        let arguments =
            if has_arguments { self.list("<", ">", Self::type_sig)? } else { Vec::new() };
        Ok(TypeSig::named(token, is_value_type).with_arguments(arguments))
    }

    fn generic_number(&mut self, of_method: bool) -> Result<u32> {
        if self.text.is_number() {
            return self.text.u16().map(u32::from);
        }
        let (at, name) = (self.text.at(), self.text.name()?);
        self.used_context = true;
        let names = if of_method { &self.method_generics } else { &self.class_generics };
        match names.iter().position(|other| *other == name) {
            Some(number) => Ok(number as u32),
            None if of_method && self.signature.is_provisional => Ok(0),
            None => {
                let owner = if of_method { "method" } else { "class" };
                let message = format!(
                    "This {owner} has no generic parameter '{name}'. Those of a member that you name go by number, as in !0 and !!0."
                );
                Err(self.error(codes::UNDEFINED, at, message))
            }
        }
    }

    fn array(&mut self, element: TypeSig) -> Result<TypeSig> {
        let at = self.text.take().at;
        if self.text.eat("]") {
            return Ok(element.vector());
        }
        let mut shape = ArrayShape::default();
        loop {
            let bound = |text: &mut crate::parser::Parser<'_>| {
                text.is_number().then(|| text.ranged(-MAX_BOUND, MAX_BOUND)).transpose()
            };
            let (lower, size) = match (bound(&mut self.text)?, self.text.eat("...")) {
                (Some(lower), true) => {
                    (Some(lower), bound(&mut self.text)?.map(|upper| upper - lower + 1))
                }
                (size, _) => (size.map(|_| 0), size),
            };
            if shape.rank == ARRAY_RANK || size.is_some_and(|size| size < 0) {
                let message = format!(
                    "An array has at most {ARRAY_RANK} dimensions, and none of a negative size."
                );
                return Err(self.error(codes::LIMIT, at, message));
            }
            if let Some(lower) = lower {
                shape.lower_bounds.resize(shape.rank as usize, 0);
                shape.lower_bounds.push(lower as i32);
            }
            if let Some(size) = size {
                shape.sizes.resize(shape.rank as usize, 0);
                shape.sizes.push(size as u32);
            }
            shape.rank += 1;
            if !self.text.continues("]")? {
                return Ok(TypeSig::Array(Box::new(element), Box::new(shape)));
            }
        }
    }

    /// In a whole module `box int32` stays a `TypeSpec`, which is where a disassembly got that spelling.
    pub(super) fn type_operand(&mut self) -> Result<Token> {
        if self.is_patch || self.is_bare_name() {
            return self.type_token();
        }
        let of = self.type_sig()?;
        Ok(self.module.type_token(&of))
    }

    /// A type where a token is wanted, as after `extends`. There a name needs no keyword.
    pub(super) fn type_token(&mut self) -> Result<Token> {
        let start = self.text;
        if self.is_bare_name() {
            let token = self.class_name()?;
            let is_array =
                self.text.is("[") && matches!(self.text.ahead().next.text, "]" | "," | "..." | "0");
            if !is_array && !matches!(self.text.next.text, "<" | "*" | "&" | "modreq" | "modopt") {
                return Ok(token);
            }
            self.text = start;
        }
        match self.type_sig()? {
            TypeSig::Primitive(primitive) => self.system_type(primitive.type_name(), start.at()),
            other => Ok(self.module.type_token(&other)),
        }
    }

    pub(super) fn convention(&mut self) -> Result<u8> {
        let mut flags = Flags::default();
        self.text.flags(CONVENTION, &mut flags)?;
        if self.text.eat_phrase("callconv(") {
            flags.value |= self.text.ranged(0, 0xFF)? as u32;
            self.text.expect(")")?;
        }
        self.text.eat("default");
        Ok(flags.value as u8 & !weft_model::signature::convention::GENERIC)
    }

    pub(super) fn param_flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::default();
        self.text.flags(PARAM, &mut flags)?;
        if self.text.is("[") && self.text.ahead().is_number() {
            // ILAsm adds one to a number here.
            flags.set(u32::MAX, u32::from(self.text.within("[", "]", |text| text.u16())?) + 1);
        }
        Ok(flags)
    }

    /// The list in parentheses, which completes a signature.
    pub(super) fn params(
        &mut self,
        convention: u8,
        result: TypeSig,
    ) -> Result<(MethodSig, Vec<Param<'a>>)> {
        let at = self.text.at();
        let mut signature = MethodSig { convention, ..MethodSig::new_static(result, []) };
        let mut params = Vec::new();
        self.list("(", ")", |this| {
            if this.text.eat("...") {
                signature.sentinel = Some(signature.params.len());
                return Ok(());
            }
            let flags = this.param_flags()?;
            signature.params.push(this.type_sig()?);
            let marshal = this.text.marshal()?;
            let name = this.text.is_name().then(|| this.text.name()).transpose()?;
            params.push(Param { flags, marshal, name });
            Ok(())
        })?;
        if params.len() >= u16::MAX.into() {
            return Err(self.error(codes::LIMIT, at, "A method has at most 65,534 parameters."));
        }
        signature.sentinel = signature.sentinel.filter(|&fixed| fixed < params.len());
        Ok((signature, params))
    }
}
