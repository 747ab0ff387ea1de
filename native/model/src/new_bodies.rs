//! The bodies that edits have set, encoded, with stable ids for tokens.

use std::ops::Range;

use crate::MethodId;

/// They share one buffer, since tens of thousands of allocations are slow to read in order and to free.
#[derive(Debug, Clone, Default)]
pub(crate) struct NewBodies {
    bytes: Vec<u8>,
    /// By method row.
    entries: Vec<Option<Entry>>,
}

#[derive(Debug, Clone)]
struct Entry {
    range: Range<usize>,
    editor: &'static str,
}

impl NewBodies {
    #[inline]
    pub fn get(&self, method: MethodId) -> Option<&[u8]> {
        let entry = self.entries.get(method.row() as usize)?.as_ref()?;
        self.bytes.get(entry.range.clone())
    }

    /// Returns the stored copy.
    pub fn set(&mut self, method: MethodId, body: &[u8], editor: &'static str) -> &mut [u8] {
        self.remove(method);
        let (row, start) = (method.row() as usize, self.bytes.len());
        if self.entries.len() <= row {
            self.entries.resize(row + 1, None);
        }
        self.entries[row] = Some(Entry { range: start..start + body.len(), editor });
        self.bytes.extend_from_slice(body);
        &mut self.bytes[start..]
    }

    pub fn remove(&mut self, method: MethodId) {
        let old = self.entries.get_mut(method.row() as usize).and_then(Option::take);
        // One method is often edited many times in a row.
        if let Some(old) = old.filter(|old| old.range.end == self.bytes.len()) {
            self.bytes.truncate(old.range.start);
        }
    }

    /// Each method with the enhancer that last set its body.
    pub fn editors(&self) -> impl Iterator<Item = (MethodId, &'static str)> {
        let entries = (0..).zip(&self.entries);
        entries.filter_map(|(row, entry)| Some((MethodId::new(row), entry.as_ref()?.editor)))
    }

    pub fn was_ever_set(&self) -> bool {
        !self.entries.is_empty()
    }

    /// What they take in a file at most, with their alignment.
    pub fn size(&self) -> usize {
        self.entries.iter().flatten().map(|entry| entry.range.len() + 3).sum()
    }
}
