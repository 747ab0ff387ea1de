//! Bounds-checked little-endian reading, and the matching writes.

use crate::{Error, Result};

/// A position in a byte slice.
#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(data: &'a [u8]) -> Self {
        Self { rest: data, length: data.len() }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let (taken, rest) =
            self.rest.split_at_checked(count).ok_or_else(|| self.past_end(count))?;
        self.rest = rest;
        Ok(taken)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| self.past_end(N))?;
        self.rest = rest;
        Ok(*taken)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// An unsigned integer in the compressed form of ECMA-335 II.23.2.
    #[inline]
    pub fn compressed(&mut self) -> Result<u32> {
        let first = self.u8()?;
        match first {
            0..0x80 => Ok(first.into()),
            0x80..0xC0 => Ok(u32::from_be_bytes([0, 0, first & 0x3F, self.u8()?])),
            0xC0..0xE0 => self.array().map(|[a, b, c]| u32::from_be_bytes([first & 0x1F, a, b, c])),
            _ => {
                Err(Error::malformed(format!("0x{first:02X} does not start a compressed integer")))
            }
        }
    }

    /// A signed compressed integer, whose sign is rotated into the lowest bit.
    pub fn compressed_signed(&mut self) -> Result<i32> {
        let start = self.position();
        let rotated = self.compressed()?;
        let magnitude = (rotated >> 1) as i32;
        Ok(match (rotated & 1, self.position() - start) {
            (0, _) => magnitude,
            (_, 1) => magnitude - (1 << 6),
            (_, 2) => magnitude - (1 << 13),
            _ => magnitude - (1 << 28),
        })
    }

    /// A compressed length and that many bytes.
    #[inline]
    pub fn counted(&mut self) -> Result<&'a [u8]> {
        let count = self.compressed()?;
        self.take(count as usize)
    }

    /// The bytes up to the next NUL, which is consumed too.
    pub fn nul_terminated(&mut self) -> Result<&'a [u8]> {
        let text = self.take(memchr::memchr(0, self.rest).unwrap_or(self.rest.len()))?;
        self.take(1)?;
        Ok(text)
    }

    pub fn align(&mut self, alignment: usize) -> Result<()> {
        let position = self.position();
        self.take(position.next_multiple_of(alignment) - position).map(drop)
    }

    #[cold]
    fn past_end(&self, count: usize) -> Error {
        Error::malformed(format!(
            "{count} bytes are needed at offset {}, but only {} are left",
            self.position(),
            self.rest.len()
        ))
    }
}

/// Appends what [`Cursor`] reads.
pub trait Put {
    fn put_u16(&mut self, value: u16);
    fn put_u32(&mut self, value: u32);
    fn put_u64(&mut self, value: u64);
    /// `value` must be below 2^29.
    fn put_compressed(&mut self, value: u32);
    /// `value` must be within ±2^28.
    fn put_compressed_signed(&mut self, value: i32);
    fn put_counted(&mut self, bytes: &[u8]);
    fn pad_to(&mut self, alignment: usize);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn put_u64(&mut self, value: u64) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn put_compressed(&mut self, value: u32) {
        match value {
            0..0x80 => self.push(value as u8),
            0x80..0x4000 => self.extend_from_slice(&(value as u16 | 0x8000).to_be_bytes()),
            _ => self.extend_from_slice(&(value | 0xC000_0000).to_be_bytes()),
        }
    }

    fn put_compressed_signed(&mut self, value: i32) {
        let rotated = (value as u32).rotate_left(1);
        match value {
            -0x40..0x40 => self.push(rotated as u8 & 0x7F),
            -0x2000..0x2000 => {
                self.extend_from_slice(&(rotated as u16 & 0x3FFF | 0x8000).to_be_bytes())
            }
            _ => self.extend_from_slice(&(rotated & 0x1FFF_FFFF | 0xC000_0000).to_be_bytes()),
        }
    }

    #[inline]
    fn put_counted(&mut self, bytes: &[u8]) {
        self.put_compressed(bytes.len() as u32);
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn pad_to(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}
