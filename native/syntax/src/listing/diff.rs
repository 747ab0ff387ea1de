//! What differs between two modules, declaration by declaration.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, DiffTag};
use weft_model::il::Label;
use weft_model::{Diagnostic, Module, References, Result};

use super::{Listing, Purpose};

/// Stands on both sides of a label until it has its name. The printer escapes it everywhere else.
const MARK: char = '\u{1}';
/// The unchanged lines that are shown around a change.
const CONTEXT: usize = 3;
/// Aligning two long and unlike bodies takes quadratic time. After this, the rest of one counts as replaced.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Added,
    Removed,
    Changed,
}

#[derive(Debug)]
pub struct Difference {
    pub change: Change,
    /// Such as `method Shop.Cart::Add(int32)`.
    pub title: String,
    /// Each starts with `+`, `-` or a space. `...` stands for unchanged lines that are left out.
    pub lines: Vec<String>,
}

pub(super) fn marked_label(label: Label) -> String {
    format!("{MARK}{}{MARK}", label.0)
}

/// The title and the text of each declaration of a module.
#[derive(Debug)]
pub struct Declarations(Vec<(String, String)>);

impl Declarations {
    /// Also returns warnings about what cannot be shown.
    pub fn of(module: &Module, references: &dyn References) -> Result<(Self, Vec<Diagnostic>)> {
        let mut listing = Listing::new(module, references, Purpose::Comparing);
        listing.whole_module()?;
        let declarations = listing.parts.chunk_by(|a, b| a.0 == b.0).map(|parts| {
            let text = parts.iter().map(|(_, range)| &listing.out.text[range.clone()]);
            (listing.title(parts[0].0), text.collect())
        });
        Ok((Self(declarations.collect()), listing.out.warnings))
    }

    /// The differences in the order of `after`, and then what was removed.
    pub fn diff(&self, after: &Self) -> Vec<Difference> {
        let before = &self.0;
        // Overloads can share a title. They pair up in order.
        let mut unpaired: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, (title, _)) in before.iter().enumerate().rev() {
            unpaired.entry(title).or_default().push(index);
        }
        let mut differences = Vec::new();
        let mut add = |change, title: &String, old: &str, new: &str| {
            let lines = if old == new { Vec::new() } else { compare(old, new) };
            differences.extend((!lines.is_empty()).then(|| Difference {
                change,
                title: title.clone(),
                lines,
            }));
        };
        for (title, text) in &after.0 {
            match unpaired.get_mut(title.as_str()).and_then(Vec::pop) {
                Some(index) => add(Change::Changed, title, &before[index].1, text),
                None => add(Change::Added, title, "", text),
            }
        }
        let mut removed: Vec<_> = unpaired.into_values().flatten().collect();
        removed.sort_unstable();
        removed
            .into_iter()
            .for_each(|index| add(Change::Removed, &before[index].0, &before[index].1, ""));
        differences
    }
}

/// Empty if the texts differ only in the offsets of their labels.
fn compare(old: &str, new: &str) -> Vec<String> {
    let (old, new) = name_labels(&unindented(old), &unindented(new));
    let operations = align(&old, &new, |line| line.trim_start().to_owned());
    let mut lines = Vec::new();
    for group in similar::group_diff_ops(operations, CONTEXT) {
        if !lines.is_empty() {
            lines.push("...".to_owned());
        }
        for (tag, in_old, in_new) in group.iter().map(DiffOp::as_tag_tuple) {
            if tag != DiffTag::Equal {
                lines.extend(old[in_old].iter().map(|line| format!("- {line}")));
            }
            let sign = if tag == DiffTag::Equal { ' ' } else { '+' };
            lines.extend(new[in_new].iter().map(|line| format!("{sign} {line}")));
        }
    }
    lines
}

fn unindented(text: &str) -> Vec<&str> {
    let margin = &text[..text.len() - text.trim_start_matches(' ').len()];
    text.lines().map(|line| line.strip_prefix(margin).unwrap_or(line)).collect()
}

/// Indentation is no part of a line's key, so code that has moved into a `.try` is unchanged.
fn align<T>(old: &[T], new: &[T], key: impl Fn(&T) -> String) -> Vec<DiffOp> {
    let [old, new] = [old, new].map(|lines| lines.iter().map(&key).collect::<Vec<_>>());
    similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + PATIENCE),
    )
}

/// Numbers the labels such that one keeps its name wherever the code around it is the same.
fn name_labels(old: &[&str], new: &[&str]) -> (Vec<String>, Vec<String>) {
    fn placed(line: &str) -> Option<&str> {
        line.trim_start().strip_prefix(MARK)?.split(MARK).next()
    }
    let mut count = 0;
    let mut fresh = || {
        count += 1;
        count
    };
    let old_names: FxHashMap<&str, usize> =
        old.iter().filter_map(|line| Some((placed(line)?, fresh()))).collect();
    let mut new_names = FxHashMap::default();
    let operations = align(old, new, |line| line.trim_start().split(MARK).step_by(2).collect());
    for (tag, in_old, in_new) in operations.iter().map(DiffOp::as_tag_tuple) {
        for (index, line) in new[in_new].iter().enumerate() {
            let twin = (tag == DiffTag::Equal)
                .then(|| old_names.get(placed(old[in_old.start + index])?).copied());
            new_names.extend(
                placed(line).map(|label| (label, twin.flatten().unwrap_or_else(&mut fresh))),
            );
        }
    }
    let rename = |lines: &[&str], names: &FxHashMap<&str, usize>| {
        let piece = |(index, piece): (usize, &str)| match names.get(piece) {
            _ if index % 2 == 0 => piece.to_owned(),
            Some(number) => format!("L{number}"),
            None => format!("offset {piece}"),
        };
        lines.iter().map(|line| line.split(MARK).enumerate().map(piece).collect()).collect()
    };
    (rename(old, &old_names), rename(new, &new_names))
}
