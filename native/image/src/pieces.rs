//! A file as a list of shared slices, so that what an edit leaves alone is never copied.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use bytes::Bytes;

/// Smaller pieces are gathered, so that they do not cost a system call each.
const WRITE_BUFFER: usize = 64 << 10;

/// A sequence of bytes. The writer keeps each thing that a reader takes as one slice, such as a header, a body or a
/// heap's entry, within one piece.
#[derive(Debug, Clone, Default)]
pub struct Pieces {
    /// Each with its offset. None is empty.
    pieces: Vec<(usize, Bytes)>,
    len: usize,
}

impl Pieces {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn push(&mut self, piece: impl Into<Bytes>) {
        let (start, piece) = (self.len, piece.into());
        if !piece.is_empty() {
            self.len += piece.len();
            self.pieces.push((start, piece));
        }
    }

    pub fn append(&mut self, other: Self) {
        other.pieces.into_iter().for_each(|(_, piece)| self.push(piece));
    }

    /// Appends zeros up to this length.
    pub fn pad_until(&mut self, len: usize) {
        static ZEROS: [u8; 512] = [0; 512];
        let count = len.saturating_sub(self.len);
        self.push(ZEROS.get(..count).map_or_else(|| vec![0; count].into(), Bytes::from_static));
    }

    pub fn pad_to(&mut self, alignment: usize) {
        self.pad_until(self.len.next_multiple_of(alignment));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Bytes> {
        self.pieces.iter().map(|(_, piece)| piece)
    }

    /// The first piece.
    pub fn head(&self) -> &[u8] {
        self.pieces.first().map_or(&[], |(_, piece)| piece)
    }

    /// As much of the range as lies in the piece where it starts.
    #[inline]
    pub fn head_of(&self, range: Range<usize>) -> Option<&[u8]> {
        let (start, piece) = self.pieces.get(self.index_at(range.start))?;
        piece.get(range.start - start..piece.len().min(range.end.checked_sub(*start)?))
    }

    /// What each piece has of the range.
    pub fn slices(&self, range: Range<usize>) -> impl Iterator<Item = &[u8]> {
        self.overlaps(range).map(|(index, part)| &self.pieces[index].1[part])
    }

    /// `None` if the range runs past the end.
    pub fn part(&self, range: Range<usize>) -> Option<Self> {
        if range.end > self.len {
            return None;
        }
        let mut whole = Self::default();
        self.overlaps(range).for_each(|(index, part)| whole.push(self.pieces[index].1.slice(part)));
        Some(whole)
    }

    /// In one piece, which is a copy only if there are several.
    pub fn joined(&self) -> Bytes {
        match &self.pieces[..] {
            [(_, only)] => only.clone(),
            _ => self.to_vec().into(),
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len);
        self.iter().for_each(|piece| bytes.extend_from_slice(piece));
        bytes
    }

    pub fn write_to(&self, file: impl Write) -> io::Result<()> {
        let mut file = BufWriter::with_capacity(WRITE_BUFFER.min(self.len), file);
        self.iter().try_for_each(|piece| file.write_all(piece))?;
        file.flush()
    }

    /// Copies the pieces that it changes, if they are shared.
    pub(crate) fn overwrite(&mut self, offset: usize, mut bytes: &[u8]) {
        let overlaps: Vec<_> = self.overlaps(offset..offset + bytes.len()).collect();
        for (index, part) in overlaps {
            let (now, later) = bytes.split_at(part.len());
            let mut piece = Vec::from(std::mem::take(&mut self.pieces[index].1));
            piece[part].copy_from_slice(now);
            (self.pieces[index].1, bytes) = (piece.into(), later);
        }
    }

    #[inline]
    fn index_at(&self, offset: usize) -> usize {
        self.pieces.partition_point(|&(start, _)| start <= offset).saturating_sub(1)
    }

    /// The index of each piece that the range touches, and the part of that piece.
    fn overlaps(&self, range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let Range { start: from, end: to } = range;
        let pieces = self.pieces.iter().enumerate().skip(self.index_at(from));
        pieces
            .take_while(move |(_, (start, _))| *start < to)
            .map(move |(index, (start, piece))| {
                (index, from.saturating_sub(*start)..piece.len().min(to - start))
            })
            .filter(|(_, part)| !part.is_empty())
    }
}

impl<T: Into<Bytes>> From<T> for Pieces {
    fn from(bytes: T) -> Self {
        let mut pieces = Self::default();
        pieces.push(bytes);
        pieces
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Some bytes, and the same cut at any places.
    pub fn cut_bytes() -> impl Strategy<Value = (Vec<u8>, Pieces)> {
        vec(vec(any::<u8>(), 0..9), 0..9).prop_map(|parts| {
            let mut pieces = Pieces::default();
            parts.iter().for_each(|part| pieces.push(part.clone()));
            (parts.concat(), pieces)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn pieces_act_as_their_bytes(
            (mut bytes, mut pieces) in cut_bytes(),
            start in 0..40usize,
            new in vec(any::<u8>(), 0..20),
        ) {
            let range = start..start + new.len();
            let part = pieces.part(range.clone()).map(|part| part.to_vec());
            prop_assert_eq!(part.as_deref(), bytes.get(range.clone()));
            if let Some(part) = part.filter(|part| !part.is_empty()) {
                let head = pieces.head_of(range.clone()).unwrap_or_default();
                prop_assert!(!head.is_empty() && part.starts_with(head));

                let (shared, before) = (pieces.clone(), bytes.clone());
                pieces.overwrite(start, &new);
                bytes[range].copy_from_slice(&new);
                prop_assert_eq!(shared.to_vec(), before);
            }
            let mut written = Vec::new();
            pieces.write_to(&mut written)?;
            prop_assert_eq!(written, bytes);
        }
    }
}
