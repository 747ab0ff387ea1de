//! Custom attributes, permission sets and default values.

use weft_image::Cursor;
use weft_model::attribute::{ArgumentType, Arguments, TypeName, Value};
use weft_model::signature::Primitive;
use weft_model::{CustomAttributeId, Error, Home, Resolver, Result, Table, Token, rows};

use super::Listing;
use crate::assembler::is_security_attribute;
use crate::keywords::{BINARY_PERMISSIONS, NULL_CONSTANT, SECURITY_ACTIONS};
use crate::literal;

const FIELD: u8 = 0x53;
const PROPERTY: u8 = 0x54;

impl Listing<'_> {
    pub(super) fn attributes(&mut self, parent: impl Into<Token>) -> Result<()> {
        self.module.attributes(parent).try_for_each(|id| self.attribute(id, ""))
    }

    /// The directive that makes `parent` the target, and its attributes; nothing if it has none.
    pub(super) fn attributes_after(
        &mut self,
        parent: Token,
        directive: impl FnOnce(&Self) -> Result<String>,
    ) -> Result<()> {
        if self.module.attributes(parent).next().is_some() {
            self.line(&directive(self)?)?;
        }
        self.attributes(parent)
    }

    fn attribute(&mut self, id: CustomAttributeId, owner: &str) -> Result<()> {
        let row = self.module.get(id);
        let directive = format!(".custom {owner}{}", self.printer.token(row.constructor)?);
        let value = self.module.blob(row.value);
        if value.is_empty() && self.module.call_shape(row.constructor)?.params == 0 {
            return self.line(&directive);
        }
        let comment =
            match Resolver::new(self.module, self.references).attribute_arguments(Home::Own, id) {
                Ok(arguments) => describe(&arguments),
                Err(cause) => {
                    format!("not decoded: {}", cause.to_string().replace(char::is_control, " "))
                }
            };
        self.bytes(&format!("{directive} ="), value, &comment)
    }

    /// Those on references, which is where a netmodule keeps its assembly's.
    pub(super) fn attributes_of_references(&mut self) -> Result<()> {
        for (id, row) in self.module.rows::<rows::CustomAttribute>() {
            match row.parent.table() {
                Some(Table::TypeRef | Table::TypeSpec | Table::MemberRef | Table::MethodSpec) => {
                    self.attribute(id, &format!("({}) ", self.printer.any_token(row.parent)?))?;
                }
                Some(table @ (Table::DeclSecurity | Table::StandAloneSig)) => self.warn(format!(
                    "The attribute {} is left out, since IL text cannot put one on a {table:?} row.",
                    id.token()
                )),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the assembler will set the flag that says so.
    pub(super) fn has_security(&self, parent: Token) -> bool {
        self.module.row_about::<rows::DeclSecurity>(parent).is_some()
            || self.module.attributes(parent).any(|id| is_security_attribute(self.module, id))
    }

    pub(super) fn permission_sets(&mut self, parent: Token) -> Result<()> {
        for (_, row) in self.module.rows_about::<rows::DeclSecurity>(parent) {
            let word =
                usize::from(row.action).checked_sub(1).and_then(|it| SECURITY_ACTIONS.get(it));
            let action = word.map_or_else(|| row.action.to_string(), |&word| word.to_owned());
            let blob = self.module.blob(row.permission_set);
            match self.permissions_in_words(blob) {
                Some(words) => self.line(&format!(".permissionset {action} = {{ {words} }}"))?,
                None => self.bytes(&format!(".permissionset {action} ="), blob, "")?,
            }
        }
        Ok(())
    }

    /// Mono's assembler takes a binary set only in words. `None` unless they assemble to the same bytes.
    fn permissions_in_words(&self, blob: &[u8]) -> Option<String> {
        let mut cursor = Cursor::new(blob.strip_prefix(&[BINARY_PERMISSIONS])?);
        let count = cursor.compressed().ok().filter(|&count| count > 0)?;
        let permission = |_| {
            let written = counted_text(&mut cursor)?;
            let name = TypeName::parse(written).ok().filter(|name| name.to_string() == written)?;
            let scope = self.module.find_assembly_ref(name.assembly_simple_name()?)?;
            let assembly = Some(self.module.referenced_name(scope).to_string());
            let plain =
                TypeName { path: name.path.get(..1)?.to_vec(), assembly, ..TypeName::default() };
            let (namespace, simple) = plain.parts().next().filter(|_| plain == name)?;
            let members = permission_members(Cursor::new(cursor.counted().ok()?))?;
            let scope = self.printer.assembly_scope(scope);
            Some(format!(
                "[{scope}]{} = {{ {members} }}",
                literal::type_name(namespace, simple, false)
            ))
        };
        let words: Vec<_> = (0..count).map(permission).collect::<Option<_>>()?;
        cursor.is_empty().then(|| words.join(", "))
    }

    /// ` = value`, or nothing.
    pub(super) fn default_value(&self, parent: Token) -> Result<String> {
        let Some(row) = self.module.row_about::<rows::Constant>(parent) else {
            return Ok(String::new());
        };
        let bytes = self.module.blob(row.value);
        let value = match Primitive::from_code(row.element_type as u8) {
            None if row.element_type & 0xFF == NULL_CONSTANT => "nullref".to_owned(),
            Some(Primitive::String) => match bytes.as_chunks() {
                (units, []) => literal::utf16(
                    &units.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>(),
                ),
                _ => format!("bytearray ({})", literal::hex(bytes)),
            },
            Some(primitive) if primitive.size() == Some(bytes.len() as u32) => {
                let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                format!("{}({})", primitive.keyword(), literal::scalar(primitive, bits))
            }
            _ => return Err(Error::malformed("a default value does not fit its type")),
        };
        Ok(format!(" = {value}"))
    }
}

fn counted_text<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    str::from_utf8(cursor.counted().ok()?).ok()
}

fn permission_members(mut cursor: Cursor<'_>) -> Option<String> {
    let mut members = Vec::new();
    for _ in 0..cursor.compressed().ok()? {
        let kind = match cursor.u8().ok()? {
            FIELD => "field",
            PROPERTY => "property",
            _ => return None,
        };
        let (of, name) = (Primitive::from_code(cursor.u8().ok()?)?, counted_text(&mut cursor)?);
        let value = match of {
            Primitive::Boolean => literal::scalar(of, cursor.u8().ok()?.into()),
            Primitive::String => literal::quoted(counted_text(&mut cursor)?, '\''),
            _ => return None,
        };
        let of = of.keyword();
        members.push(format!("{kind} {of} {} = {of}({value})", literal::quoted(name, '\'')));
    }
    (cursor.is_empty() && !members.is_empty()).then(|| members.join(" "))
}

/// The arguments much as C# writes them.
fn describe(arguments: &Arguments) -> String {
    let fixed = arguments.fixed.iter().map(describe_value);
    let named = arguments
        .named
        .iter()
        .map(|it| format!("{} = {}", literal::identifier(&it.name), describe_value(&it.value)));
    fixed.chain(named).collect::<Vec<_>>().join(", ")
}

fn describe_value(value: &Value) -> String {
    let plain = |name: &str| name.replace(char::is_control, " ");
    match value {
        Value::Scalar(primitive, bits) => literal::scalar(*primitive, *bits),
        Value::String(None) | Value::Type(None) | Value::Vector(None) => "null".to_owned(),
        Value::String(Some(text)) => literal::text(&String::from_utf8_lossy(text)),
        Value::Type(Some(name)) => format!("typeof({})", plain(name)),
        Value::Vector(Some(items)) => {
            format!("[{}]", items.iter().map(describe_value).collect::<Vec<_>>().join(", "))
        }
        Value::Boxed(ArgumentType::Enum { name, .. }, value) => {
            format!("({}){}", plain(name.split(',').next().unwrap_or(name)), describe_value(value))
        }
        Value::Boxed(_, value) => describe_value(value),
    }
}
