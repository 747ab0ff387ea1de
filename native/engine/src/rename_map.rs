//! The file that maps an obfuscated build's names back. Its format is public: see `docs/obfuscation.md`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use weft_enhancers::obfuscation::{RenameMap, codes};
use weft_model::limits;
use weft_syntax::text::{self, NOT_TEXT};

use crate::diagnostics::{Result, count, error, warning};
use crate::{Report, files};

const MAP_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct MapFile<'a> {
    version: u32,
    #[serde(default)]
    assembly: String,
    /// Absent only so that the version of a newer file can be told.
    names: Option<Cow<'a, BTreeMap<String, String>>>,
    /// By reason.
    #[serde(skip_deserializing)]
    kept: BTreeMap<&'a str, Vec<&'a str>>,
}

pub(crate) fn to_json(map: &RenameMap, assembly: &str) -> String {
    let mut kept: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    map.kept.iter().for_each(|it| kept.entry(it.reason).or_default().push(&it.name));
    let names = Some(Cow::Borrowed(&map.names));
    let file = MapFile { version: MAP_VERSION, assembly: assembly.to_owned(), names, kept };
    // Only maps with keys that are not text can fail.
    serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
}

fn read(path: &Utf8Path) -> Result<BTreeMap<String, String>> {
    let bytes = files::read(path, "the rename map", limits::FILE_SIZE)?;
    let invalid = |cause: &dyn std::fmt::Display| {
        let message = format!(
            "This is not a rename map: {cause}. Name the .weft-map.json file that the obfuscated build wrote."
        );
        error(codes::INVALID_MAP, path, message)
    };
    let json = text::decode(&bytes);
    if json.flaw().is_some() {
        return Err(invalid(&format_args!("it is {NOT_TEXT}")));
    }
    let file: MapFile<'_> = serde_json::from_str(&json.text).map_err(|cause| invalid(&cause))?;
    if file.version != MAP_VERSION {
        let message = format!(
            "The rename map has version {}, and this Weft reads version {MAP_VERSION}. Use a newer Weft.",
            file.version
        );
        return Err(error(codes::INVALID_MAP, path, message));
    }
    file.names.map(Cow::into_owned).ok_or_else(|| invalid(&"it has no \"names\""))
}

/// Puts the old names back into `log`, which becomes the report's summary. A stray byte in it does no harm.
pub fn deobfuscate(maps: &[impl AsRef<Utf8Path> + Sync], log: &[u8]) -> Report {
    Report::of(String::new(), |report| {
        let mut map = RenameMap::default();
        for path in maps {
            map.names.extend(read(path.as_ref())?);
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
