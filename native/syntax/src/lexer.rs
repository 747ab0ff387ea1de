//! Splits IL text into lexemes. It never fails: what it cannot read becomes a lexeme that no rule accepts.

/// Other assemblers see a comment here. Weft reads on, and so keeps what ILAsm's syntax cannot say.
pub const EXTENSION: &str = "//weft:";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, an opcode, or a name with its dots.
    Word,
    Directive,
    /// Starts with a digit. Whether it is an integer, a float or a byte is up to the parser.
    Number,
    /// In single quotes.
    Name,
    /// In double quotes.
    Text,
    Symbol,
    /// A quotation or a comment without its end.
    Unclosed,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Lexeme<'a> {
    pub kind: Kind,
    /// As written, quotes included.
    pub text: &'a str,
    pub at: usize,
}

impl Lexeme<'_> {
    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }
}

pub fn starts_word(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '_' | '$' | '@' | '?' | '`' | '#')
}

/// The first lexeme at or after `from`.
pub fn scan(text: &str, from: usize) -> Lexeme<'_> {
    let rest = skip_space(&text[from..]);
    let at = text.len() - rest.len();
    let (kind, length) = match rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'/', b'*', ..] => (Kind::Unclosed, rest.len()),
        [b'\'', ..] => quotation(rest, Kind::Name),
        [b'"', ..] => quotation(rest, Kind::Text),
        [b'.', b'.', b'.', ..] => (Kind::Symbol, 3),
        [b':', b':', ..] | [b'!', b'!', ..] => (Kind::Symbol, 2),
        [b'.', ..] if at == from && text[..at].ends_with('\'') => (Kind::Symbol, 1),
        [b'0'..=b'9', ..] | [b'-' | b'.', b'0'..=b'9', ..] => (Kind::Number, number(rest)),
        [b'.', b'a'..=b'z' | b'A'..=b'Z', ..] => match &rest[..word(rest)] {
            name @ (".ctor" | ".cctor" | ".this" | ".base" | ".nester") => (Kind::Word, name.len()),
            directive => (Kind::Directive, directive.len()),
        },
        _ if rest.starts_with(starts_word) => match &rest[..word(rest)] {
            directive @ ("#line" | "#include" | "#define" | "#ifdef" | "#ifndef" | "#undef") => {
                (Kind::Directive, directive.len())
            }
            name => (Kind::Word, name.len()),
        },
        _ => (Kind::Symbol, rest.chars().next().map_or(0, char::len_utf8)),
    };
    Lexeme { kind, text: &rest[..length], at }
}

fn skip_space(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_ascii_start();
        rest = match rest.as_bytes() {
            [b'/', b'/', ..] => rest
                .strip_prefix(EXTENSION)
                .unwrap_or_else(|| &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..]),
            [b'/', b'*', ..] => match rest[2..].split_once("*/") {
                Some((_, after)) => after,
                None => return rest,
            },
            [b';', ..] => &rest[1..],
            // Pasting brings no-break spaces, and joining files brings byte-order marks.
            _ => match rest.strip_prefix(|it: char| it.is_whitespace() || it == '\u{FEFF}') {
                Some(after) => after,
                None => return rest,
            },
        };
    }
}

fn word(rest: &str) -> usize {
    let is_part = |it: char| it.is_ascii_digit() || it == '.' || starts_word(it);
    rest.find(|it| !is_part(it)).unwrap_or(rest.len())
}

fn number(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut length = 1;
    loop {
        match &bytes[length..] {
            [b'.', b'.', ..] => return length,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] if !rest.starts_with("0x") => length += 3,
            [byte, ..] if byte.is_ascii_alphanumeric() || *byte == b'.' => length += 1,
            _ => return length,
        }
    }
}

fn quotation(rest: &str, kind: Kind) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    let mut length = 1;
    loop {
        match &bytes[length..] {
            [b'\\', b'\r', b'\n', ..] => length += 3,
            [b'\\', _, ..] => length += 2,
            [] | [b'\n' | b'\r', ..] => return (Kind::Unclosed, length),
            [byte, ..] if *byte == bytes[0] => return (kind, length + 1),
            _ => length += 1,
        }
    }
}
