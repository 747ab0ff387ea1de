//! Rows of any table, decoded by the schema.

use weft_image::Metadata;
use weft_image::metadata::Column;
use weft_model::signature::{TypeSig, convention};
use weft_model::{Blob, Guid, Result, Str, Table, Token, UserString};

use super::Printer;
use crate::literal;

/// A blob may be a whole source file.
const SHOWN_BYTES: usize = 256;
/// The high byte of an `ldstr` operand.
const USER_STRING_TAG: u32 = 0x70;

impl<'m> Printer<'m> {
    /// The assembly's tables, or its PDB's.
    fn metadata_of(&self, table: Table) -> Option<&'m Metadata> {
        if table.is_debug() {
            self.module.symbols().map(|symbols| &symbols.metadata)
        } else {
            Some(self.module)
        }
    }

    pub fn row_count(&self, table: Table) -> u32 {
        self.metadata_of(table).map_or(0, |metadata| metadata.row_count(table))
    }

    /// What a token stands for, as briefly as IL can say it. `None` for a row that has no name.
    pub fn meaning(&self, token: Token) -> Option<String> {
        if token.0 >> 24 == USER_STRING_TAG {
            let units = self.module.user_string(UserString(token.row())).ok()?;
            return Some(literal::utf16(&units.collect::<Vec<_>>()));
        }
        let table = token.table().filter(|&table| token.row() <= self.row_count(table))?;
        if let Some(id) = token.id() {
            return Some(literal::text(&self.module.symbols()?.document_name(id).ok()?));
        }
        let by_name = || {
            let (metadata, column) = (
                self.metadata_of(table)?,
                table.column_names().iter().position(|&it| it == "name")?,
            );
            Some(
                literal::name(metadata.string(Str(metadata.cell(table, token.row(), column))))
                    .into_owned(),
            )
        };
        self.token(token).ok().or_else(by_name)
    }

    /// Each column's name and value. `None` if there is no such row.
    pub fn columns(&self, token: Token) -> Option<Vec<(&'static str, String)>> {
        let table = token.table().filter(|&table| token.row() <= self.row_count(table))?;
        let metadata = self.metadata_of(table)?;
        let index = |target: Token| match self.meaning(target) {
            _ if target.is_null() => "null".to_owned(),
            Some(meaning) => format!("{target} {meaning}"),
            None => target.to_string(),
        };
        let columns = table.column_names().iter().zip(table.columns()).enumerate();
        let values = columns.map(|(number, (&name, column))| {
            let cell = metadata.cell(table, token.row(), number);
            let is_bits = name.ends_with("flags")
                || matches!(
                    name,
                    "hash_algorithm" | "element_type" | "semantics" | "type_def_hint" | "token"
                );
            let value = match *column {
                Column::U16 | Column::U32 if !is_bits => cell.to_string(),
                Column::U16 => format!("0x{cell:04X}"),
                Column::U32 | Column::Rva => format!("0x{cell:08X}"),
                Column::Str => literal::text(metadata.string(Str(cell))),
                Column::Guid if cell == 0 => "null".to_owned(),
                Column::Guid => literal::guid(metadata.guid(Guid(cell))),
                Column::Blob => self.blob(token, name, metadata.blob(Blob(cell))),
                Column::List(first) => Token::new(first, cell).to_string(),
                Column::Index(target) => index(Token::new(target, cell)),
                Column::Coded(_) => index(Token(cell)),
            };
            (name, value)
        });
        Some(values.collect())
    }

    fn blob(&self, row: Token, column: &str, bytes: &[u8]) -> String {
        let decoded = match (row.table(), column) {
            (Some(Table::TypeSpec | Table::Document), "signature" | "name") => self.meaning(row),
            (Some(Table::LocalConstant), _) => None,
            (_, "signature" | "instantiation") => self.signature(row, bytes).ok(),
            _ => None,
        };
        decoded.unwrap_or_else(|| match bytes.split_at_checked(SHOWN_BYTES) {
            Some((shown, [_, ..])) => {
                format!("({} ... {} bytes)", literal::hex(shown), bytes.len())
            }
            _ => format!("({})", literal::hex(bytes)),
        })
    }

    fn signature(&self, row: Token, bytes: &[u8]) -> Result<String> {
        let list = |types: Vec<TypeSig>| {
            Ok::<_, weft_model::Error>(
                types.iter().map(|it| self.type_sig(it)).collect::<Result<Vec<_>>>()?.join(", "),
            )
        };
        let mut text = String::new();
        match bytes.first().copied() {
            Some(convention::FIELD) => self.type_sig(&TypeSig::decode_field(bytes)?),
            Some(convention::LOCALS) => {
                Ok(format!("locals ({})", list(TypeSig::decode_locals(bytes)?)?))
            }
            Some(convention::INSTANTIATION) => {
                Ok(format!("<{}>", list(TypeSig::decode_instantiation(bytes)?)?))
            }
            _ => self.put_call_site(&mut text, row).map(|()| text),
        }
    }
}
