//! Patterns that choose methods and types by name.

mod automaton;
mod regex;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::regex::Regex;
use crate::source::MethodName;

/// Names with `*` for any run of characters. Letter case and surrounding space do not count.
#[derive(Debug, Default)]
pub struct Patterns(Vec<Pattern>);

#[derive(Debug)]
struct Pattern {
    text: String,
    /// What stands before, between and after the stars, in lower case.
    pieces: Vec<String>,
    has_matched: AtomicBool,
}

impl Pattern {
    /// Tells most names apart by the start of their type or the end of their member, without spelling them out.
    #[inline]
    fn may_match(&self, name: &MethodName<'_>) -> bool {
        let (Some(first), Some(last)) = (self.pieces.first(), self.pieces.last()) else {
            return true;
        };
        (name.is_inner || may_agree(name.member.bytes().rev(), last.bytes().rev()))
            && may_agree(name.owner.bytes(), first.bytes())
    }
}

/// Whether a name may agree with a pattern as far as both go. Only ASCII can be compared byte by byte.
#[inline]
fn may_agree(name: impl Iterator<Item = u8>, pattern: impl Iterator<Item = u8>) -> bool {
    name.take_while(u8::is_ascii).zip(pattern).all(|(own, lower)| own.to_ascii_lowercase() == lower)
}

impl Patterns {
    /// Each text can hold several patterns, separated by `;` or `|`.
    pub fn new<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Self {
        let mut patterns = Vec::new();
        for text in texts {
            let parts =
                text.as_ref().split([';', '|']).map(str::trim).filter(|part| !part.is_empty());
            patterns.extend(parts.map(|part| Pattern {
                text: part.to_owned(),
                pieces: part.split('*').map(lowercase).collect(),
                has_matched: AtomicBool::new(false),
            }));
        }
        Self(patterns)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A lambda or a local function also matches by the name of the method that it stands in.
    pub fn matches(&self, name: &MethodName<'_>) -> bool {
        if !self.0.iter().any(|pattern| pattern.may_match(name)) {
            return false;
        }
        let mut full = [&name.owner, ".", &name.member].concat();
        match full.is_ascii() {
            true => full.make_ascii_lowercase(),
            false => full = lowercase(&full),
        }
        let outer = name.is_inner.then(|| lowercase(&name.owner));
        let mut any = false;
        for pattern in &self.0 {
            let matches = |name: &str| wildcard_match(&pattern.pieces, name);
            if matches(&full) || outer.as_deref().is_some_and(matches) {
                pattern.has_matched.store(true, Ordering::Relaxed);
                any = true;
            }
        }
        any
    }

    /// For a name that is no method's, such as an assembly's.
    pub fn matches_text(&self, name: &str) -> bool {
        let name = lowercase(name);
        let matching = self.0.iter().filter(|pattern| wildcard_match(&pattern.pieces, &name));
        matching.map(|pattern| pattern.has_matched.store(true, Ordering::Relaxed)).count() > 0
    }

    /// Whether any member of the type with this name could match. If not, the members need not be asked about.
    pub fn may_match_in(&self, owner: &str) -> bool {
        let mut starts = self.0.iter().filter_map(|pattern| pattern.pieces.first());
        starts.any(|start| may_agree(owner.bytes().chain(*b"."), start.bytes()))
    }

    /// The patterns that no name has matched so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|pattern| !pattern.has_matched.load(Ordering::Relaxed))
            .map(|pattern| pattern.text.as_str())
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.0.iter().map(|pattern| pattern.text.as_str()).collect::<Vec<_>>().join("|"),
        )
    }
}

/// A Greek sigma is lowered by its place in the word, which a `*` hides.
fn lowercase(text: &str) -> String {
    let lower = text.to_lowercase();
    if lower.is_ascii() { lower } else { lower.replace('ς', "σ") }
}

fn wildcard_match(pieces: &[String], name: &str) -> bool {
    let [first, between @ .., last] = pieces else { return pieces == [name] };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| {
            between.iter().try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, owner: &str, member: &str, is_inner: bool) -> bool {
        Patterns::new([pattern]).matches(&MethodName {
            owner: owner.into(),
            member: member.into(),
            is_inner,
        })
    }

    #[test]
    fn a_star_stands_for_any_run() {
        for pattern in [
            "*",
            "Shop.*",
            "*.Add",
            "S*t.*d",
            "Shop.Cart.Add*",
            " shop.CART.add ",
            "X;*Add",
            "X|*Add|",
        ] {
            assert!(matches(pattern, "Shop.Cart", "Add", false), "{pattern}");
        }
        for pattern in ["", "Shop.Cart", "Cart.Add", "*Add*Add", "Shop.Cart.Add*d", "Shop?Cart.Add"]
        {
            assert!(!matches(pattern, "Shop.Cart", "Add", false), "{pattern}");
        }
    }

    #[test]
    fn a_type_is_ruled_out_only_if_no_member_can_match() {
        for pattern in
            ["*.Add", "shop.*", "Shop.Cart.Add", "Shop.Car*", "Shop.Cart.Add.lambda1", "X;S*"]
        {
            assert!(Patterns::new([pattern]).may_match_in("Shop.Cart"), "{pattern}");
        }
        for pattern in ["", "Shop.Carts.*", "Shop.Car.*", "Store.*"] {
            assert!(!Patterns::new([pattern]).may_match_in("Shop.Cart"), "{pattern}");
        }
    }

    #[test]
    fn a_lambda_follows_its_method() {
        assert!(matches("Shop.Cart.Add", "Shop.Cart.Add", "lambda1", true));
        assert!(matches("*.lambda1", "Shop.Cart.Add", "lambda1", true));
    }

    #[test]
    fn letter_case_is_ignored_in_any_script() {
        assert!(matches("*.ΟΔΟΣ*", "Χάρτης", "οδοσήμανση", false));
        assert!(matches("größe.*", "GRÖßE", "Ändern", false));
        assert!(matches("k*k", "\u{212A}elvin", "To\u{212A}", false));
    }
}
