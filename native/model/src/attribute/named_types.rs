//! Finds and replaces the types that attributes, permission sets and marshalling descriptors name in text.

use weft_image::metadata::BlobFormat;
use weft_image::{Cursor, Put};

use super::{ArgumentType, Arguments, TypeName, Value};
use crate::{Blob, Home, Id, Module, Resolver, Token, TypeDefId, Unresolved};

/// How a permission set starts, unless it is the XML of .NET Framework 1.
const BINARY_PERMISSIONS: u8 = b'.';
const SAFE_ARRAY: u8 = 0x1D;
const CUSTOM_MARSHALLER: u8 = 0x2C;

/// Sees each type in a name, generic arguments too, and may change it.
type Visit<'a> = &'a mut dyn FnMut(&mut TypeName);

impl Resolver<'_, '_> {
    /// Visits the types that a row of the module names in its blob. Returns the new blob if `visit` changed one.
    ///
    /// A blob cannot be read without the assemblies of its enums. Then all text in it that could be a type's name is
    /// visited, and it is an error only to change one.
    pub fn map_named_types(
        &self,
        row: Token,
        visit: Visit<'_>,
    ) -> Result<Option<Vec<u8>>, Unresolved> {
        let formatted = row.table().and_then(|table| Some((table, table.formatted_blob()?)));
        let Some((table, (column, format))) = formatted else { return Ok(None) };
        let blob = self.own.blob(Blob(self.own.cell(table, row.row(), column)));
        let mut names = Names { visit, is_changed: false };
        let mapped = match format {
            // Most blobs hold no text at all.
            _ if blob.iter().all(|&byte| byte <= b' ') => return Ok(None),
            BlobFormat::Arguments => {
                self.attribute_arguments(Home::Own, Id::new(row.row())).map(|mut arguments| {
                    names.arguments(&mut arguments);
                    arguments.encode()
                })
            }
            BlobFormat::Permissions => names.permissions(self, blob),
            BlobFormat::Marshalling => names.marshalling(blob),
            _ => return Ok(None),
        };
        if mapped.is_err() {
            for start in 0..blob.len() {
                _ = names.counted(&mut Cursor::new(&blob[start..]), &mut Vec::new());
            }
        }
        if names.is_changed { mapped.map(Some) } else { Ok(None) }
    }
}

impl Arguments {
    /// Visits the types that the arguments name.
    pub fn map_named_types(&mut self, visit: Visit<'_>) {
        Names { visit, is_changed: false }.arguments(self);
    }
}

impl Module {
    /// The type of this module that a name in one of its own blobs stands for.
    pub fn own_named_type(&self, name: &TypeName) -> Option<TypeDefId> {
        let is_own = name.assembly_simple_name().is_none_or(|assembly| self.is_assembly(assembly));
        self.find_named_type(name).filter(|_| is_own)
    }
}

struct Names<'a> {
    visit: Visit<'a>,
    is_changed: bool,
}

impl Names<'_> {
    fn arguments(&mut self, arguments: &mut Arguments) {
        arguments.fixed.iter_mut().for_each(|value| self.value(value));
        for named in &mut arguments.named {
            self.argument_type(&mut named.argument_type);
            self.value(&mut named.value);
        }
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::Type(Some(name)) => self.text(name),
            Value::Vector(Some(items)) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Boxed(of, value) => {
                self.argument_type(of);
                self.value(value);
            }
            _ => {}
        }
    }

    fn argument_type(&mut self, of: &mut ArgumentType) {
        match of {
            ArgumentType::Enum { name, .. } => self.text(name),
            ArgumentType::Vector(element) => self.argument_type(element),
            _ => {}
        }
    }

    /// ECMA-335 II.22.11, and a length before each attribute's properties that it does not mention.
    fn permissions(
        &mut self,
        resolver: &Resolver<'_, '_>,
        blob: &[u8],
    ) -> Result<Vec<u8>, Unresolved> {
        let [BINARY_PERMISSIONS, rest @ ..] = blob else { return Ok(blob.to_vec()) };
        let (mut cursor, mut mapped) = (Cursor::new(rest), vec![BINARY_PERMISSIONS]);
        let count = cursor.compressed()?;
        mapped.put_compressed(count);
        for _ in 0..count {
            self.counted(&mut cursor, &mut mapped)?;
            let named = resolver.permission_arguments(cursor.counted()?)?;
            let (mut arguments, mut properties) =
                (Arguments { named, fixed: Vec::new() }, Vec::new());
            self.arguments(&mut arguments);
            properties.put_compressed(arguments.named.len() as u32);
            arguments.put_named(&mut properties);
            mapped.put_counted(&properties);
        }
        Ok(mapped)
    }

    fn marshalling(&mut self, blob: &[u8]) -> Result<Vec<u8>, Unresolved> {
        let mut cursor = Cursor::new(blob);
        match cursor.u8()? {
            // The type of the variant.
            SAFE_ARRAY if !cursor.is_empty() => _ = cursor.compressed()?,
            // A GUID and a native type, neither of them used.
            CUSTOM_MARSHALLER => _ = (cursor.counted()?, cursor.counted()?),
            _ => return Ok(blob.to_vec()),
        }
        let mut mapped = blob[..cursor.position()].to_vec();
        if !cursor.is_empty() {
            self.counted(&mut cursor, &mut mapped)?;
        }
        mapped.extend_from_slice(cursor.rest());
        Ok(mapped)
    }

    fn counted(&mut self, cursor: &mut Cursor<'_>, mapped: &mut Vec<u8>) -> Result<(), Unresolved> {
        let bytes = cursor.counted()?;
        match std::str::from_utf8(bytes).map(str::to_owned) {
            Ok(mut text) => {
                self.text(&mut text);
                mapped.put_counted(text.as_bytes());
            }
            Err(_) => mapped.put_counted(bytes),
        }
        Ok(())
    }

    /// A name that stays the same keeps its spelling.
    fn text(&mut self, text: &mut String) {
        let Ok(original) = TypeName::parse(text) else { return };
        let mut name = original.clone();
        self.name(&mut name);
        if name != original {
            (*text, self.is_changed) = (name.to_string(), true);
        }
    }

    fn name(&mut self, name: &mut TypeName) {
        name.arguments.iter_mut().for_each(|argument| self.name(argument));
        (self.visit)(name);
    }
}
