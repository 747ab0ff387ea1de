//! Bytes to text, for every text file that Weft reads.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Completes "The file is …" for a text with a [flaw](Decoded::flaw).
pub const NOT_TEXT: &str = "not text in UTF-8, or in UTF-16 with a byte-order mark";

pub struct Decoded<'a> {
    /// Without the byte-order mark, and with U+FFFD for each stray byte.
    pub text: Cow<'a, str>,
    has_stray_bytes: bool,
}

impl Decoded<'_> {
    /// The offset in the text of the first stray byte or NUL, for readers that must not guess.
    pub fn flaw(&self) -> Option<usize> {
        match self.has_stray_bytes {
            true => self.text.find(['\0', char::REPLACEMENT_CHARACTER]),
            false => self.text.find('\0'),
        }
    }

    /// The line of the [flaw](Self::flaw), counted from 1.
    pub fn flawed_line(&self) -> Option<usize> {
        self.flaw().map(|at| self.text[..at].matches('\n').count() + 1)
    }
}

/// Reads UTF-8, or whatever a byte-order mark announces.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, has_stray_bytes) = UTF_8.decode(bytes);
    Decoded { text, has_stray_bytes }
}

/// Like [`decode`], for a text that need not fit in memory.
pub struct Stream<R> {
    reader: R,
    decoder: Decoder,
    bytes: Vec<u8>,
    text: String,
}

impl<R: Read> Stream<R> {
    const PIECE_SIZE: u64 = 1 << 16;

    pub fn new(reader: R) -> Self {
        Self { reader, decoder: UTF_8.new_decoder(), bytes: Vec::new(), text: String::new() }
    }

    /// `None` at the end. A character that is cut off there is left out.
    pub fn next_piece(&mut self) -> io::Result<Option<&str>> {
        self.bytes.clear();
        self.text.clear();
        let length = self.reader.by_ref().take(Self::PIECE_SIZE).read_to_end(&mut self.bytes)?;
        self.text.reserve(self.decoder.max_utf8_buffer_length(length).unwrap_or_default());
        _ = self.decoder.decode_to_string(&self.bytes, &mut self.text, false);
        Ok((length > 0).then_some(&self.text))
    }
}

/// The new bytes of a user's file, with the encoding and the byte-order mark of its `old` ones.
pub fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(old).unwrap_or((UTF_8, 0));
    let mut bytes = old[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.bytes());
    }
    bytes
}
