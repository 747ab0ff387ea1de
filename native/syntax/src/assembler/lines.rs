//! Source positions: those that `.line` states or, in a text without any, those of the text itself.

use weft_model::DocumentId;
use weft_model::il::SourceSpan;

use super::Assembler;
use crate::lexer::Kind;
use crate::parser::Parser;
use crate::{Result, documents, literal};

/// Keeps the difference of two lines within a compressed signed integer.
const MAX_LINE: i128 = (1 << 28) - 1;

#[derive(Default)]
pub struct Lines {
    /// The text is no file that a debugger could show.
    pub is_anonymous: bool,
    is_stated: bool,
    language: [u8; 16],
    /// The file of the last `.line` that named one.
    document: DocumentId,
    own_document: DocumentId,
}

impl Assembler<'_> {
    pub(super) fn find_line_directives(&mut self) {
        let source = self.text.source;
        if source.text().contains(".line") || source.text().contains("#line") {
            let mut text = Parser::new(source, 0);
            let mut lexemes = std::iter::from_fn(|| Some(text.take()).filter(|lexeme| lexeme.kind != Kind::End));
            self.lines.is_stated = lexemes.any(|lexeme| matches!(lexeme.text, ".line" | "#line"));
        }
    }

    /// `.line 10,11 : 5,20 'file'`, where all but the first number may be missing. `None` without symbols.
    pub(super) fn line(&mut self) -> Result<Option<SourceSpan>> {
        let start_line = self.text.ranged(0, MAX_LINE)?;
        let end_line = if self.text.eat(",") { self.text.ranged(start_line, MAX_LINE)? } else { start_line };
        let start_column = if self.text.eat(":") { self.text.u16()? } else { 1 };
        let end_column = if self.text.eat(",") { self.text.u16()? } else { start_column };
        let file = self.text.is_text().then(|| self.text.text()).transpose()?.filter(|file| !file.is_empty());
        if let Some(file) = file {
            self.lines.document = self.document(&file);
        } else if self.lines.document.is_null() {
            self.lines.document = self.document(self.text.source.name());
        }
        // A PDB has no empty spans.
        let start_column = start_column.min(u16::MAX - 1);
        let end_column = if start_line == end_line { end_column.max(start_column + 1) } else { end_column };
        let (document, start_line, end_line) = (self.lines.document, start_line as u32, end_line as u32);
        Ok((!document.is_null()).then_some(SourceSpan { document, start_line, end_line, start_column, end_column }))
    }

    /// The language of the files that are first named after it. The vendor and the kind of document are obsolete.
    pub(super) fn language(&mut self) -> Result<()> {
        let start = self.text;
        self.lines.language = literal::parse_guid(&self.text.text()?).ok_or_else(|| start.expected("a GUID"))?;
        while self.text.eat(",") {
            self.text.text()?;
        }
        Ok(())
    }

    fn document(&mut self, name: &str) -> DocumentId {
        let Some(symbols) = &mut self.module.image.symbols else { return DocumentId::default() };
        let documents = &mut self.known.documents;
        if documents.is_empty() {
            documents.extend(symbols.metadata.ids().filter_map(|id| Some((symbols.document_name(id).ok()?, id))));
        }
        match documents.get(name) {
            Some(&id) => id,
            None => *documents.entry(name.to_owned()).or_insert(documents::add(symbols, name, self.lines.language)),
        }
    }

    /// The position of the instruction that started at `at` and has just been read, if the symbols are to show the text.
    pub(super) fn own_span(&mut self, at: usize) -> Option<SourceSpan> {
        if self.lines.is_stated || self.lines.is_anonymous {
            return None;
        }
        let source = self.text.source;
        if self.lines.own_document.is_null() {
            self.lines.language = documents::IL_LANGUAGE;
            self.lines.own_document = self.document(source.name());
        }
        let position = |at: usize| {
            let (line, start) = source.line_of(at);
            let before = &source.text()[start..at];
            // Counting characters on each of many instructions in one line would take quadratic time.
            let column = if before.len() < 1024 { before.encode_utf16().count() } else { before.len() };
            (line, (column + 1).min(usize::from(u16::MAX - 1)) as u16)
        };
        let ((start_line, start_column), (end_line, end_column)) = (position(at), position(self.text.taken));
        let document = self.lines.own_document;
        (!document.is_null()).then_some(SourceSpan { document, start_line, end_line, start_column, end_column })
    }
}
