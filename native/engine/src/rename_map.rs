//! `weft deobfuscate`.

use camino::Utf8Path;
use weft_enhancers::obfuscation::{RenameMap, codes};
use weft_model::limits;
use weft_syntax::text;

use crate::diagnostics::{Entry, count, warning};
use crate::{Report, files};

/// Puts the old names back into `log`, which becomes the report's summary. A stray byte in it does no harm.
pub fn deobfuscate(maps: &[impl AsRef<Utf8Path> + Sync], log: &[u8]) -> Report {
    Report::of(String::new(), |report| {
        let mut map = RenameMap::default();
        for path in maps.iter().map(AsRef::as_ref) {
            let file = files::read(path, "the rename map", limits::FILE_SIZE)?;
            map.names
                .extend(RenameMap::from_json(&file).map_err(|it| Entry::about(path, it))?.names);
        }
        let (restored, unknown) = map.restore(&text::decode(log).text);
        if let Some(path) = maps.first().filter(|_| unknown > 0) {
            let message = format!(
                "The map lacks {}. Use the map of the very build that ran, and give --map once for each obfuscated assembly.",
                count(unknown, "name of the text", "names of the text")
            );
            report.add(warning(codes::UNKNOWN_NAMES, path.as_ref(), message));
        }
        Ok(restored)
    })
}
