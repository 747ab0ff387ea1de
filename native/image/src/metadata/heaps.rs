//! The four heaps. They only grow, so every index in an untouched row stays right.

use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Blob, Guid, Str, Token, UserString};
use crate::{Cursor, Error, Pieces, Put, Result};

const GUID_SIZE: usize = 16;

#[derive(Debug, Clone, Default)]
pub(super) struct Heap {
    original: Bytes,
    /// The second piece of a stream that is read back, which is what had been added to it.
    continued: Bytes,
    /// Shared with copies of the heap, and with the written file.
    added: Arc<Vec<u8>>,
    /// Where each added entry starts in `added`, by its hash.
    interned: FxHashMap<u64, u32>,
}

struct Added(Arc<Vec<u8>>);

impl AsRef<[u8]> for Added {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Heap {
    pub fn new(stream: &Pieces) -> Self {
        let [original, continued] =
            [0, 1].map(|index| stream.iter().nth(index).cloned().unwrap_or_default());
        let rest: Vec<_> = stream.slices(original.len() + continued.len()..stream.len()).collect();
        Self { original, continued, added: Arc::new(rest.concat()), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.read_len() + self.added.len()
    }

    fn read_len(&self) -> usize {
        self.original.len() + self.continued.len()
    }

    pub fn to_stream(&self) -> Pieces {
        let mut stream = Pieces::from(self.original.clone());
        stream.push(self.continued.clone());
        stream.push(Bytes::from_owner(Added(Arc::clone(&self.added))));
        stream
    }

    #[inline]
    fn tail(&self, offset: u32) -> &[u8] {
        match (offset as usize).checked_sub(self.original.len()) {
            None => self.original.get(offset as usize..),
            Some(offset) => match offset.checked_sub(self.continued.len()) {
                None => self.continued.get(offset..),
                Some(offset) => self.added.get(offset..),
            },
        }
        .unwrap_or_default()
    }

    /// Appends the entry that `write` produces, unless it was added before.
    fn intern(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        let added = Arc::make_mut(&mut self.added);
        let start = added.len();
        write(added);
        let (earlier, entry) = added.split_at(start);
        let first =
            *self.interned.entry(FxBuildHasher.hash_one(entry)).or_insert(start as u32) as usize;
        let is_repeat = earlier.get(first..).is_some_and(|earlier| earlier.starts_with(entry));
        if is_repeat {
            added.truncate(start);
        }
        (self.read_len() + if is_repeat { first } else { start }) as u32
    }

    /// Offset zero means "none", so no entry may land there.
    fn reserve_zero(&mut self) -> &mut Self {
        if self.len() == 0 {
            Arc::make_mut(&mut self.added).push(0);
        }
        self
    }
}

/// `#Strings`, `#US`, `#GUID` and `#Blob`.
#[derive(Debug, Clone, Default)]
pub struct Heaps {
    pub(super) strings: Heap,
    pub(super) user_strings: Heap,
    pub(super) guids: Heap,
    pub(super) blobs: Heap,
}

impl Heaps {
    #[inline]
    pub fn string_bytes(&self, index: Str) -> &[u8] {
        let tail = self.strings.tail(index.0);
        &tail[..memchr::memchr(0, tail).unwrap_or(tail.len())]
    }

    /// A name that is not UTF-8 reads as U+FFFD, and is written back as it was.
    #[inline]
    pub fn string(&self, index: Str) -> &str {
        std::str::from_utf8(self.string_bytes(index)).unwrap_or("\u{FFFD}")
    }

    /// Compares without looking for the string's end first.
    #[inline]
    pub fn string_is(&self, index: Str, text: &str) -> bool {
        self.strings
            .tail(index.0)
            .strip_prefix(text.as_bytes())
            .is_some_and(|rest| matches!(rest, [] | [0, ..]))
    }

    /// The first byte, or zero for the empty string.
    #[inline]
    pub fn string_initial(&self, index: Str) -> u8 {
        self.strings.tail(index.0).first().copied().unwrap_or(0)
    }

    /// Whether any string has the byte. One pass over all is quicker than a look at each of many.
    pub fn any_string_has(&self, byte: u8) -> bool {
        let Heap { original, continued, added, .. } = &self.strings;
        [&original[..], continued, added].iter().any(|part| memchr::memchr(byte, part).is_some())
    }

    /// A blob whose length runs past the heap reads as empty.
    #[inline]
    pub fn blob(&self, index: Blob) -> &[u8] {
        Cursor::new(self.blobs.tail(index.0)).counted().unwrap_or_default()
    }

    pub fn guid(&self, index: Guid) -> [u8; GUID_SIZE] {
        let offset = index.0.checked_sub(1).and_then(|entry| entry.checked_mul(GUID_SIZE as u32));
        offset.and_then(|offset| self.guids.tail(offset).first_chunk().copied()).unwrap_or_default()
    }

    /// The UTF-16 units of a literal, which need not be valid Unicode.
    pub fn user_string(&self, index: UserString) -> Result<impl Iterator<Item = u16> + Clone> {
        let bytes = Cursor::new(self.user_strings.tail(index.0)).counted().map_err(|_| {
            Error::malformed(format!("there is no string literal at offset {}", index.0))
        })?;
        Ok(bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)))
    }

    pub fn add_string(&mut self, text: &str) -> Str {
        self.add_string_bytes(text.as_bytes())
    }

    pub fn add_string_bytes(&mut self, text: &[u8]) -> Str {
        if text.is_empty() {
            return Str(0);
        }
        Str(self.strings.reserve_zero().intern(|heap| {
            heap.extend_from_slice(text);
            heap.push(0);
        }))
    }

    pub fn add_blob(&mut self, bytes: &[u8]) -> Blob {
        if bytes.is_empty() {
            return Blob(0);
        }
        Blob(self.blobs.reserve_zero().intern(|heap| heap.put_counted(bytes)))
    }

    /// Adds a compressed number and more bytes as one blob, for which it does not pay to look for an equal one.
    pub(crate) fn append_blob(&mut self, number: u32, rest: &[u8]) -> Blob {
        let offset = self.blobs.reserve_zero().len();
        let number_size = match number {
            0..0x80 => 1,
            0x80..0x4000 => 2,
            _ => 4,
        };
        let added = Arc::make_mut(&mut self.blobs.added);
        added.put_compressed(number_size + rest.len() as u32);
        added.put_compressed(number);
        added.extend_from_slice(rest);
        Blob(offset as u32)
    }

    /// Frees what finds equal entries. Those that are added later may repeat earlier ones.
    pub fn forget_added_entries(&mut self) {
        for heap in [&mut self.strings, &mut self.user_strings, &mut self.blobs] {
            heap.interned = FxHashMap::default();
        }
    }

    pub(crate) fn blobs_size(&self) -> usize {
        self.blobs.len()
    }

    pub fn add_guid(&mut self, guid: [u8; GUID_SIZE]) -> Guid {
        Guid(self.guids.intern(|heap| heap.extend_from_slice(&guid)) / GUID_SIZE as u32 + 1)
    }

    pub fn add_user_string(
        &mut self,
        units: impl Iterator<Item = u16> + Clone,
    ) -> Result<UserString> {
        let offset = self.user_strings.reserve_zero().intern(|heap| {
            let (size, mut is_plain) = (units.clone().count() * 2, true);
            heap.put_compressed(size as u32 + 1);
            let start = heap.len();
            heap.resize(start + size, 0);
            for (place, unit) in heap[start..].as_chunks_mut().0.iter_mut().zip(units) {
                *place = unit.to_le_bytes();
                is_plain &= !matches!(unit, 0x01..=0x08 | 0x0E..=0x1F | 0x27 | 0x2D | 0x7F..);
            }
            heap.push(u8::from(!is_plain));
        });
        if offset > Token::MAX_ROW {
            return Err(Error::limit(
                "the string literals fill the 16 MB that an assembly can hold; \
                 enhance fewer methods, or move large literals to resources",
            ));
        }
        Ok(UserString(offset))
    }
}
