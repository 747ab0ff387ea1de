//! From new names back to old ones.

use std::collections::BTreeMap;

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeptName {
    pub name: String,
    pub reason: &'static str,
}

pub(super) fn new_name(number: u32) -> String {
    let digits = (0..NAME_DIGITS)
        .rev()
        .filter_map(|place| char::from_digit(number / RADIX.pow(place) % RADIX, RADIX));
    NAME_PREFIX.chars().chain(digits).collect()
}

impl RenameMap {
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
                && before.ends_with(is_separator);
            unknown += usize::from(old.is_none() && is_new_name);
            restored.extend([before, old.map_or(word, String::as_str)]);
            rest = after;
        }
        (restored + rest, unknown)
    }
}
