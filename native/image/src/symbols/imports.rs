//! The `using` directives of an import scope.

use crate::metadata::Coded;
use crate::{Blob, Cursor, Error, Put, Result, Table, Token};

/// One directive. Its kind decides which of the parts it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    kind: u32,
    pub alias: Option<Blob>,
    /// An `AssemblyRef`, or a type.
    pub target: Option<Token>,
    pub namespace: Option<Blob>,
}

impl Import {
    pub fn decode_all(blob: &[u8]) -> Result<Vec<Self>> {
        let (mut cursor, mut imports) = (Cursor::new(blob), Vec::new());
        while !cursor.is_empty() {
            let kind = cursor.compressed()?;
            if !(1..=9).contains(&kind) {
                return Err(Error::malformed(format!("{kind} is not a kind of import")));
            }
            let mut next_if =
                |is_present: bool| is_present.then(|| cursor.compressed()).transpose();
            let alias = next_if(kind >= 4)?.map(Blob);
            let assembly = next_if(matches!(kind, 2 | 6 | 8))?;
            let assembly = assembly.map(|row| Token::new(Table::AssemblyRef, row & Token::MAX_ROW));
            let of_type = next_if(matches!(kind, 3 | 9))?;
            let of_type =
                of_type.map(|coded| Coded::TypeDefOrRef.decode(coded).unwrap_or_default());
            let namespace = next_if(matches!(kind, 1 | 2 | 4 | 7 | 8))?.map(Blob);
            imports.push(Self { kind, alias, target: assembly.or(of_type), namespace });
        }
        Ok(imports)
    }

    pub fn encode_all(imports: &[Self]) -> Vec<u8> {
        let mut blob = Vec::new();
        for import in imports {
            let target = import.target.map(|it| Coded::TypeDefOrRef.encode(it).unwrap_or(it.row()));
            let [alias, namespace] = [import.alias, import.namespace].map(|it| it.map(|it| it.0));
            let parts = [Some(import.kind), alias, target, namespace];
            parts.into_iter().flatten().for_each(|part| blob.put_compressed(part));
        }
        blob
    }
}
