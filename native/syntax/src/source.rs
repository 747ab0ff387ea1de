//! A text with its name, and errors that point into it.

use std::sync::OnceLock;

use weft_model::{Code, Diagnostic, Location};

use crate::codes;
use crate::text::{self, NOT_TEXT};

/// How much of a line an error shows on each side of its column.
const EXCERPT: usize = 80;

/// Boxed, since every step of the parser returns one.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// IL or other text, and the file name under which errors and symbols show it.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let decoded = text::decode(bytes);
        let flaw = decoded.flaw();
        let source = Self::new(name, decoded.text);
        match flaw {
            Some(at) => {
                let message =
                    format!("The file is {NOT_TEXT}. Save it as UTF-8; for ILDasm, add /utf8.");
                Err(Box::new(codes::ENCODING.error(message).at(Some(source.location(at)))))
            }
            None => Ok(source),
        }
    }

    /// Differs for any other text, apart from its line ends.
    pub fn fingerprint(&self) -> String {
        crate::fingerprint(self.text.replace("\r\n", "\n").as_bytes())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of the line that holds the offset, and the offset at which that line starts.
    pub(crate) fn line_of(&self, at: usize) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&index: &usize| match bytes[index] {
                b'\r' => bytes.get(index + 1) != Some(&b'\n'),
                byte => byte == b'\n',
            };
            let later = (0..bytes.len()).filter(ends_line).map(|index| index + 1);
            std::iter::once(0).chain(later).collect()
        });
        let line = starts.partition_point(|&start| start <= at);
        (line as u32, starts[line - 1])
    }

    pub fn location(&self, at: usize) -> Location {
        let at = self.text.floor_char_boundary(at);
        let (line, start) = self.line_of(at);
        let column = self.text[start..at].encode_utf16().count() as u32 + 1;
        Location { file: self.name.clone(), line, column }
    }

    /// An error at an offset, which also shows the line. `message` is whole sentences.
    #[cold]
    pub(crate) fn error(&self, code: Code, at: usize, message: &str) -> Box<Diagnostic> {
        let before = &self.text[self.line_of(at).1..at];
        let skipped = before.chars().count().saturating_sub(EXCERPT);
        let after = self.text[at..].chars().take_while(|&it| it != '\n' && it != '\r');
        let line: String = before.chars().skip(skipped).chain(after.take(EXCERPT)).collect();
        let message = match line.replace('\t', " ").trim() {
            "" => message.to_owned(),
            line => format!("{message} The line reads: {line}"),
        };
        Box::new(code.error(message).at(Some(self.location(at))))
    }
}
