//! Adding a source file to a PDB.

use weft_image::Put;
use weft_image::symbols::Symbols;
use weft_model::{DocumentId, rows};

/// AF046CD3-D0E1-11D2-977C-00A0C9B4D50C, as a heap holds it.
pub const IL_LANGUAGE: [u8; 16] =
    *b"\xD3\x6C\x04\xAF\xE1\xD0\xD2\x11\x97\x7C\x00\xA0\xC9\xB4\xD5\x0C";

/// 8829D00F-11B8-4213-878B-770E8597AC16
pub const SHA_256: [u8; 16] = *b"\x0F\xD0\x29\x88\xB8\x11\x13\x42\x87\x8B\x77\x0E\x85\x97\xAC\x16";

pub fn add(symbols: &mut Symbols, path: &str, language: [u8; 16]) -> DocumentId {
    let pdb = &mut symbols.metadata;
    let separator = if path.contains('/') { b'/' } else { b'\\' };
    let mut name = vec![separator];
    for part in path.split(char::from(separator)) {
        name.put_compressed(pdb.add_blob(part.as_bytes()).0);
    }
    let (name, language) = (pdb.add_blob(&name), pdb.add_guid(language));
    pdb.add(rows::Document { name, language, ..Default::default() })
}
