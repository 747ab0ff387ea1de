//! From new names back to old ones. The format of the file is public: see `docs/obfuscation.md`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weft_model::Diagnostic;
use weft_syntax::text::{self, NOT_TEXT};

use super::codes;

/// How every new name starts. The rest is [`NAME_DIGITS`] digits in base 36.
const NAME_PREFIX: &str = "_z";
const NAME_DIGITS: u32 = 6;
const RADIX: u32 = 36;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RenameMap {
    /// The old name by the new one. A generic type's arity is part of neither.
    pub names: BTreeMap<String, String>,
    /// The non-public types and members that were not renamed.
    pub kept: Vec<KeptName>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct KeptName {
    pub name: String,
    pub reason: &'static str,
    /// The call, string or attribute that asks for the name, unless its own declaration does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Where that stands, if the PDB says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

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
    #[serde(skip_deserializing)]
    causes: &'a [KeptName],
}

pub(super) fn new_name(number: u32) -> String {
    let digits = (0..NAME_DIGITS)
        .rev()
        .filter_map(|place| char::from_digit(number / RADIX.pow(place) % RADIX, RADIX));
    NAME_PREFIX.chars().chain(digits).collect()
}

impl RenameMap {
    pub(super) fn to_json(&self, assembly: &str) -> String {
        let mut kept: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.kept.iter().for_each(|it| kept.entry(it.reason).or_default().push(&it.name));
        let names = Some(Cow::Borrowed(&self.names));
        let file = MapFile {
            version: MAP_VERSION,
            assembly: assembly.to_owned(),
            names,
            kept,
            causes: &self.kept,
        };
        // Only maps with keys that are not text can fail.
        serde_json::to_string_pretty(&file).unwrap_or_default() + "\n"
    }

    /// Reads only the names.
    pub fn from_json(file: &[u8]) -> Result<Self, Diagnostic> {
        let invalid = |cause: &dyn std::fmt::Display| {
            codes::INVALID_MAP.error(format!(
                "This is not a rename map: {cause}. Name the .weft-map.json file that the obfuscated build wrote."
            ))
        };
        let json = text::decode(file);
        if json.flaw().is_some() {
            return Err(invalid(&format_args!("it is {NOT_TEXT}")));
        }
        let file: MapFile<'_> =
            serde_json::from_str(&json.text).map_err(|cause| invalid(&cause))?;
        if file.version != MAP_VERSION {
            return Err(codes::INVALID_MAP.error(format!(
                "The rename map has version {}, and this Weft reads version {MAP_VERSION}. Use a newer Weft.",
                file.version
            )));
        }
        let names = file.names.ok_or_else(|| invalid(&"it has no \"names\""))?;
        Ok(Self { names: names.into_owned(), kept: Vec::new() })
    }

    /// Puts the old names back into any text, whatever its language or layout. Also returns how many
    /// words look like new names but are not in this map.
    pub fn restore(&self, text: &str) -> (String, usize) {
        let (mut restored, mut unknown) = (String::with_capacity(text.len()), 0);
        let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let mut rest = text;
        while let Some(start) = rest.find(NAME_PREFIX) {
            let (before, from_word) = rest.split_at(start);
            let (word, after) =
                from_word.split_at(from_word.find(is_separator).unwrap_or(from_word.len()));
            // The `n` of an escaped line break can stand right before a name, so what precedes it does not count.
            let old = self.names.get(word);
            let is_new_name = word.len() == NAME_PREFIX.len() + NAME_DIGITS as usize
                && (before.ends_with(is_separator)
                    || before.ends_with("<>c")
                    || before.ends_with(">g__"));
            unknown += usize::from(old.is_none() && is_new_name);
            restored.extend([before, old.map_or(word, String::as_str)]);
            rest = after;
        }
        (restored + rest, unknown)
    }
}
