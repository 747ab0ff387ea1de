//! Symbols that point at a module's disassembly instead of its source.

use sha2::{Digest, Sha256};
use weft_image::symbols::SequencePoint;
use weft_model::il::SourceSpan;
use weft_model::{Module, References, Result};

use super::{Listing, Purpose};
use crate::documents::{self, IL_LANGUAGE, SHA_256};

/// Gives every instruction its own line of the returned text, which the caller stores at `path`.
/// The module gains symbols if it has none. No body may change afterwards.
pub fn point_symbols_at_il(
    module: &mut Module,
    references: &dyn References,
    path: &str,
) -> Result<String> {
    let mut listing = Listing::new(module, references, Purpose::Debugging);
    listing.whole_module()?;
    let (text, positions) = (listing.out.text, listing.positions);

    let symbols = module.image.symbols.get_or_insert_default();
    let mut known = symbols.metadata.ids();
    let earlier = known.find(|&id| symbols.document_name(id).is_ok_and(|name| name == path));
    drop(known);
    let document = earlier.unwrap_or_else(|| documents::add(symbols, path, IL_LANGUAGE));
    let pdb = &mut symbols.metadata;
    let checksum = (pdb.add_guid(SHA_256), pdb.add_blob(&Sha256::digest(&text)));
    pdb.update(document, |row| (row.hash_algorithm, row.hash) = checksum);

    for run in positions.chunk_by(|a, b| a.0 == b.0) {
        let method = run[0].0;
        let locals = module.raw_body(method)?.and_then(|raw| raw.locals.id()).unwrap_or_default();
        let point = |&(_, offset, span): &(_, u32, SourceSpan)| SequencePoint {
            offset,
            span: SourceSpan { document, ..span },
        };
        let points: Vec<_> = run.iter().map(point).collect();
        module.image.symbols.get_or_insert_default().set_sequence_points(method, locals, &points);
    }
    Ok(text)
}
