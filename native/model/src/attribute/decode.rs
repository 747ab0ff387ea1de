//! Reads attribute blobs. They do not say how wide an enum is, so reading one can need the references.

use weft_image::Cursor;

use super::{
    ArgumentType, Arguments, BOXED, ENUM, FIELD, NULL_STRING, NamedArgument, PROLOG, PROPERTY,
    TYPE, TypeName, VECTOR, Value,
};
use crate::signature::{Primitive, TypeSig};
use crate::{
    CustomAttributeId, Definition, Error, Home, Module, NoReferences, Resolver, Unresolved, flags,
    limits, rows,
};

type Result<T> = std::result::Result<T, Unresolved>;

impl Module {
    /// The arguments of an attribute whose enums are known to be `int`s, and so need no references.
    pub fn plain_arguments(&self, attribute: CustomAttributeId) -> Result<Arguments> {
        Resolver::new(self, &NoReferences).read_arguments(
            Home::Own,
            attribute,
            Some(Primitive::Int32),
        )
    }
}

impl<'m, 'r: 'm> Resolver<'m, 'r> {
    pub fn attribute_arguments(
        &self,
        home: Home<'r>,
        attribute: CustomAttributeId,
    ) -> Result<Arguments> {
        self.read_arguments(home, attribute, None)
    }

    fn read_arguments(
        &self,
        home: Home<'r>,
        attribute: CustomAttributeId,
        enums: Option<Primitive>,
    ) -> Result<Arguments> {
        let module = self.module(home);
        let row = module.get(attribute);
        let params = module.call_sig(row.constructor)?.params;
        let blob = module.blob(row.value);
        if blob.is_empty() && params.is_empty() {
            return Ok(Arguments::default());
        }
        let blob = blob.strip_prefix(&PROLOG).ok_or_else(|| malformed("lacks its prolog"))?;
        let mut reader =
            Reader { resolver: *self, home, cursor: Cursor::new(blob), depth: 0, enums };
        let mut arguments = Arguments::default();
        for param in &params {
            let argument_type = match (param, enums) {
                (TypeSig::ValueType(_), Some(underlying)) => ArgumentType::Primitive(underlying),
                _ => self.argument_type(home, param)?,
            };
            arguments.fixed.push(reader.value(&argument_type)?);
        }
        for _ in 0..reader.cursor.u16()? {
            arguments.named.push(reader.named()?);
        }
        Ok(arguments)
    }

    /// The properties that one attribute of a permission set gives values to.
    pub(super) fn permission_arguments(&self, blob: &'m [u8]) -> Result<Vec<NamedArgument>> {
        let mut reader = Reader {
            resolver: *self,
            home: Home::Own,
            cursor: Cursor::new(blob),
            depth: 0,
            enums: None,
        };
        (0..reader.cursor.compressed()?).map(|_| reader.named()).collect()
    }

    /// The type of the values that a constructor's parameter, a field or a property of `home` takes.
    pub fn argument_type(&self, home: Home<'r>, declared: &TypeSig) -> Result<ArgumentType> {
        let module = self.module(home);
        Ok(match declared.unmodified() {
            TypeSig::Primitive(Primitive::Object) => ArgumentType::Object,
            &TypeSig::Primitive(primitive) => ArgumentType::Primitive(primitive),
            TypeSig::Vector(element) => {
                ArgumentType::Vector(Box::new(self.argument_type(home, element)?))
            }
            &TypeSig::Class(token) if module.is_type(token, "System", "Type") => ArgumentType::Type,
            &(TypeSig::ValueType(token)
            | TypeSig::Instance { generic: token, is_value_type: true, .. }) => {
                let underlying = self.underlying_type(self.resolve_type(home, token)?)?;
                ArgumentType::Enum { name: module.type_name(token), underlying }
            }
            other => return Err(malformed(&format!("cannot hold a {}", module.describe(other)))),
        })
    }

    /// The integer type behind an enum.
    pub fn underlying_type(&self, definition: Definition<'r, rows::TypeDef>) -> Result<Primitive> {
        let module = self.module(definition.home);
        let value = module
            .fields(definition.id)
            .find(|&id| module.get(id).flags & flags::field::STATIC == 0);
        let value = value.filter(|_| module.is_enum(definition.id));
        match value
            .map(|id| module.field_type(id.token()))
            .transpose()?
            .as_ref()
            .map(TypeSig::unmodified)
        {
            Some(&TypeSig::Primitive(primitive)) => Ok(primitive),
            _ => {
                Err(Error::malformed(format!("{} is not an enum", module.type_name(definition.id)))
                    .into())
            }
        }
    }
}

struct Reader<'m, 'r> {
    resolver: Resolver<'m, 'r>,
    home: Home<'r>,
    cursor: Cursor<'m>,
    depth: u32,
    /// The type behind every enum, if the caller knows it.
    enums: Option<Primitive>,
}

impl<'m, 'r: 'm> Reader<'m, 'r> {
    fn written_type(&mut self, is_element: bool) -> Result<ArgumentType> {
        Ok(match self.cursor.u8()? {
            TYPE => ArgumentType::Type,
            BOXED => ArgumentType::Object,
            VECTOR if !is_element => ArgumentType::Vector(Box::new(self.written_type(true)?)),
            ENUM => {
                let name = self.text()?.unwrap_or_default();
                if let Some(underlying) = self.enums {
                    return Ok(ArgumentType::Enum { underlying, name });
                }
                let definition =
                    self.resolver.resolve_type_name(self.home, &TypeName::parse(&name)?)?;
                ArgumentType::Enum { underlying: self.resolver.underlying_type(definition)?, name }
            }
            code => ArgumentType::Primitive(
                Primitive::from_code(code)
                    .ok_or_else(|| malformed(&format!("has the unknown type 0x{code:02X}")))?,
            ),
        })
    }

    fn named(&mut self) -> Result<NamedArgument> {
        let is_field = match self.cursor.u8()? {
            kind @ (FIELD | PROPERTY) => kind == FIELD,
            _ => return Err(malformed("names neither a field nor a property")),
        };
        let argument_type = self.written_type(false)?;
        let name = self.text()?.unwrap_or_default();
        Ok(NamedArgument { is_field, name, value: self.value(&argument_type)?, argument_type })
    }

    fn value(&mut self, of: &ArgumentType) -> Result<Value> {
        Ok(match of {
            ArgumentType::Primitive(Primitive::String) => {
                Value::String(self.string()?.map(<[u8]>::to_vec))
            }
            ArgumentType::Type => Value::Type(self.text()?),
            &(ArgumentType::Primitive(primitive)
            | ArgumentType::Enum { underlying: primitive, .. }) => {
                let size = primitive
                    .size()
                    .ok_or_else(|| malformed(&format!("cannot hold a {}", primitive.keyword())))?;
                let bits = self
                    .cursor
                    .take(size as usize)?
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                Value::Scalar(primitive, bits)
            }
            ArgumentType::Vector(element) => Value::Vector(match self.cursor.u32()? {
                u32::MAX => None,
                count => Some((0..count).map(|_| self.value(element)).collect::<Result<_>>()?),
            }),
            ArgumentType::Object => {
                self.depth += 1;
                if self.depth > limits::SIGNATURE_NESTING {
                    let limit = limits::SIGNATURE_NESTING;
                    return Err(Error::limit(format!(
                        "an attribute's value nests more than {limit} levels deep"
                    ))
                    .into());
                }
                let actual = self.written_type(false)?;
                let value = self.value(&actual)?;
                self.depth -= 1;
                Value::Boxed(actual, Box::new(value))
            }
        })
    }

    fn string(&mut self) -> Result<Option<&'m [u8]>> {
        if self.cursor.peek() == Some(NULL_STRING) {
            self.cursor.u8()?;
            return Ok(None);
        }
        Ok(Some(self.cursor.counted()?))
    }

    fn text(&mut self) -> Result<Option<String>> {
        Ok(self.string()?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    }
}

fn malformed(fault: &str) -> Unresolved {
    Error::malformed(format!("an attribute's value {fault}")).into()
}
