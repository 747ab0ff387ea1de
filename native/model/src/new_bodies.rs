//! The bodies that edits have set, encoded, with stable ids for tokens.

use std::num::NonZero;
use std::ops::Range;

use weft_image::Put;

use crate::il::RawBody;
use crate::{Bytes, MethodId};

/// The size from which the open chunk takes no further body.
const CHUNK_SIZE: usize = 64 << 10;

/// They share large chunks, since tens of thousands of allocations are slow to read in order and to free. A closed
/// chunk never changes, so copies of the module and the written file share it.
#[derive(Debug, Clone, Default)]
pub(crate) struct NewBodies {
    closed: Vec<Bytes>,
    /// The chunk after those.
    open: Vec<u8>,
    /// By method row.
    entries: Vec<Option<Entry>>,
    editors: Vec<&'static str>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    chunk: u32,
    start: u32,
    len: u32,
    /// One more than an index in `editors`.
    editor: NonZero<u32>,
}

impl NewBodies {
    #[inline]
    pub fn get(&self, method: MethodId) -> Option<&[u8]> {
        let (chunk, range) = self.place(method)?;
        self.closed.get(chunk).map_or(&self.open[..], |closed| closed).get(range)
    }

    /// The index of the body's chunk, and its range there.
    #[inline]
    pub fn place(&self, method: MethodId) -> Option<(usize, Range<usize>)> {
        let entry = (*self.entries.get(method.row() as usize)?)?;
        let start = entry.start as usize;
        Some((entry.chunk as usize, start..start + entry.len as usize))
    }

    pub fn chunks(&self) -> impl Iterator<Item = Bytes> {
        self.closed.iter().cloned().chain([Bytes::copy_from_slice(&self.open)])
    }

    pub fn set(&mut self, method: MethodId, body: &[u8], editor: &'static str) {
        self.remove(method);
        if self.open.len() >= CHUNK_SIZE {
            self.close();
        }
        // Aligned as in a file, neighbours are written as one piece.
        if RawBody::starts_fat(body) {
            self.open.pad_to(4);
        }
        let range = self.open.len()..self.open.len() + body.len();
        self.open.extend_from_slice(body);
        self.point(method, range, editor);
    }

    /// Takes over a chunk in which each of the methods has its body.
    pub fn set_all(
        &mut self,
        chunk: Vec<u8>,
        bodies: impl Iterator<Item = (MethodId, Range<usize>)>,
        editor: &'static str,
    ) {
        self.close();
        bodies.for_each(|(method, range)| self.point(method, range, editor));
        self.open = chunk;
        self.close();
    }

    fn close(&mut self) {
        if !self.open.is_empty() {
            self.closed.push(std::mem::take(&mut self.open).into_boxed_slice().into());
        }
    }

    /// Notes that the method's body is in the open chunk.
    fn point(&mut self, method: MethodId, range: Range<usize>, editor: &'static str) {
        let is_editor = |it: &&str| std::ptr::eq(*it, editor) || *it == editor;
        let known = self.editors.iter().rposition(is_editor).unwrap_or_else(|| {
            self.editors.push(editor);
            self.editors.len() - 1
        });
        let row = method.row() as usize;
        if self.entries.len() <= row {
            self.entries.resize(row + 1, None);
        }
        self.entries[row] = Some(Entry {
            chunk: self.closed.len() as u32,
            start: range.start as u32,
            len: range.len() as u32,
            editor: NonZero::<u32>::MIN.saturating_add(known as u32),
        });
    }

    pub fn remove(&mut self, method: MethodId) {
        let Some((chunk, range)) = self.place(method) else { return };
        self.entries[method.row() as usize] = None;
        // One method is often edited many times in a row.
        if (chunk, range.end) == (self.closed.len(), self.open.len()) {
            self.open.truncate(range.start);
        }
    }

    /// Each method with the enhancer that last set its body.
    pub fn editors(&self) -> impl Iterator<Item = (MethodId, &'static str)> {
        (0..).zip(&self.entries).filter_map(|(row, entry)| {
            Some((MethodId::new(row), self.editors[entry.as_ref()?.editor.get() as usize - 1]))
        })
    }

    pub fn was_ever_set(&self) -> bool {
        !self.entries.is_empty()
    }
}
