//! A whole module as IL text.

mod attributes;
mod body;
mod classes;
mod debug_il;
mod diff;
mod manifest;
mod members;
mod regions;

use std::ops::Range;

pub use debug_il::point_symbols_at_il;
pub use diff::{Change, Declarations, Difference};
use rustc_hash::FxHashSet;
use weft_model::il::SourceSpan;
use weft_model::{
    Diagnostic, DocumentId, Error, ErrorKind, MethodId, Module, References, Result, Token, limits,
};

use crate::printer::Printer;
use crate::{codes, literal};

/// Deeper blocks are not indented further, so that the text grows no faster than the module.
const MAX_INDENT: usize = 32;
const BYTES_PER_LINE: usize = 24;

/// The files that stand beside the text, and that it names.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    /// The text's own file name without its extension.
    pub stem: &'a str,
    /// Whether a file of this name and these contents would replace nothing else.
    pub is_free: &'a dyn Fn(&str, &[u8]) -> bool,
}

#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Only these methods, inside the headers of their types. Such a text is a patch.
    pub methods: Option<&'a [MethodId]>,
    /// Without one, the text has no resources beside it.
    pub folder: Option<Folder<'a>>,
}

#[derive(Debug, Default)]
pub struct Disassembly {
    pub text: String,
    /// The resources, by names that hold no path.
    pub files: Vec<(String, Vec<u8>)>,
    /// What the text leaves out.
    pub warnings: Vec<Diagnostic>,
}

/// `references` serve only to decode the enums in attributes, for their comments.
pub fn disassemble(
    module: &Module,
    references: &dyn References,
    selection: Selection<'_>,
) -> Result<Disassembly> {
    let mut listing = Listing::new(module, references, Purpose::Assembling);
    listing.folder = selection.folder;
    listing.only = selection.methods.map(|methods| {
        let owners =
            methods.iter().flat_map(|&method| module.nesting(module.declaring_type(method)));
        methods.iter().map(|method| method.token()).chain(owners).collect()
    });
    listing.whole_module()?;
    Ok(listing.out)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Assembling,
    /// The text is itself the source, so it has no `.line`.
    Debugging,
    /// Nothing that shifts when other code changes: no offsets, branch widths, stack sizes or tokens.
    Comparing,
}

struct Listing<'m> {
    module: &'m Module,
    printer: Printer<'m>,
    references: &'m dyn References,
    purpose: Purpose,
    folder: Option<Folder<'m>>,
    /// The chosen methods and the types around them.
    only: Option<FxHashSet<Token>>,
    out: Disassembly,
    indent: usize,
    lines: u32,
    /// The document of the method's last `.line`, and the language of the last `.language`.
    document: DocumentId,
    language: [u8; 16],
    /// When debugging: where the instruction at each offset stands.
    positions: Vec<(MethodId, u32, SourceSpan)>,
    /// When comparing: the text of each declaration, without that of its members.
    parts: Vec<(Token, Range<usize>)>,
}

impl<'m> Listing<'m> {
    fn new(module: &'m Module, references: &'m dyn References, purpose: Purpose) -> Self {
        Self {
            module,
            printer: Printer::new(module),
            references,
            purpose,
            folder: None,
            only: None,
            out: Disassembly::default(),
            indent: 0,
            lines: 0,
            document: DocumentId::default(),
            language: [0; 16],
            positions: Vec::new(),
            parts: Vec::new(),
        }
    }

    fn whole_module(&mut self) -> Result<()> {
        if self.only.is_none() {
            self.part(Token::NULL, Self::manifest)?;
        }
        self.classes()
    }

    fn is_chosen(&self, token: impl Into<Token>) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&token.into()))
    }

    /// Prints one declaration. If it is damaged the rest is still shown, but the text will not assemble.
    fn part(&mut self, token: Token, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, indent) = (self.out.text.len(), self.indent);
        match print(self) {
            Err(cause) if cause.kind() != ErrorKind::Limit => {
                let owner =
                    if token.is_null() { "The manifest".to_owned() } else { self.title(token) };
                self.line(&format!(".damaged {}", literal::text(&cause.to_string())))?;
                while self.indent > indent {
                    self.close()?;
                }
                self.warn(format!(
                    "{owner} is damaged: {cause}. The text marks the place, and will not assemble."
                ));
            }
            other => other?,
        }
        if self.purpose == Purpose::Comparing {
            self.parts.push((token, start..self.out.text.len()));
        }
        Ok(())
    }

    fn warn(&mut self, message: String) {
        self.out.warnings.push(codes::INCOMPLETE_TEXT.warning(message));
    }

    fn margin(&self) -> usize {
        2 * self.indent.min(MAX_INDENT)
    }

    fn line(&mut self, line: &str) -> Result<()> {
        let margin = if line.is_empty() { 0 } else { self.margin() };
        let text = &mut self.out.text;
        if (text.len() + line.len()) as u64 > limits::FILE_SIZE {
            return Err(Error::limit(format!(
                "its IL text would be longer than {} bytes",
                limits::FILE_SIZE
            )));
        }
        text.extend(std::iter::repeat_n(' ', margin));
        text.extend([line, "\n"]);
        self.lines += 1;
        Ok(())
    }

    /// An empty line, unless a block has just opened.
    fn gap(&mut self) -> Result<()> {
        let text = &self.out.text;
        let is_needless = text.is_empty() || text.ends_with("{\n") || text.ends_with("\n\n");
        if is_needless || self.purpose == Purpose::Comparing { Ok(()) } else { self.line("") }
    }

    fn open(&mut self, header: &str) -> Result<()> {
        if !header.is_empty() {
            self.line(header)?;
        }
        self.line("{")?;
        self.indent += 1;
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.indent -= 1;
        self.line("}")
    }

    /// `before (01 02) // comment`, over several lines if need be.
    fn bytes(&mut self, before: &str, bytes: &[u8], comment: &str) -> Result<()> {
        let comment = if comment.is_empty() { String::new() } else { format!(" // {comment}") };
        if bytes.len() <= BYTES_PER_LINE {
            return self.line(&format!("{before} ({}){comment}", literal::hex(bytes)));
        }
        self.line(&format!("{before} ({comment}"))?;
        bytes
            .chunks(BYTES_PER_LINE)
            .try_for_each(|row| self.line(&format!("  {}", literal::hex(row))))?;
        self.line(")")
    }
}
