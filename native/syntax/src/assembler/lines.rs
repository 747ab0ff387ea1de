//! Source positions: those that `.line` states or, where there is none, those of the text itself.

use std::borrow::Cow;

use weft_model::DocumentId;
use weft_model::il::SourceSpan;

use super::Assembler;
use crate::END_COMMENT;
use crate::lexer::Kind;
use crate::parser::Parser;
use crate::{Result, documents, literal};

/// Keeps the difference of two lines within a compressed signed integer.
const MAX_LINE: i128 = (1 << 28) - 1;

#[derive(Default)]
pub struct Lines<'a> {
    /// The text is no file that a debugger could show.
    pub is_anonymous: bool,
    /// Where each `.line` stands.
    stated: Vec<usize>,
    /// Whether the method that is being read gets the positions of the text.
    shows_text: bool,
    /// Where a `.line` names a file, with that file's language. Bodies are not assembled in the order of the text.
    files: Vec<(usize, Cow<'a, str>, [u8; 16])>,
    own_document: DocumentId,
}

impl<'a> Parser<'a> {
    /// `10,11 : 5,20 'file'`, where all but the first number may be missing.
    fn line(&mut self) -> Result<(SourceSpan, Cow<'a, str>)> {
        let start_line = self.ranged(0, MAX_LINE)?;
        let end_line = if self.eat(",") { self.ranged(start_line, MAX_LINE)? } else { start_line };
        let start_column = if self.eat(":") { self.u16()? } else { 1 };
        let end_column = if self.eat(",") { self.u16()? } else { start_column };
        let file =
            if self.is_text() && !self.ahead().is(":") { self.text()? } else { Cow::default() };
        let rest = &self.source.text()[self.taken..];
        let stated_end = rest.strip_prefix(END_COMMENT).and_then(|rest| {
            let mut end = Parser::new(self.source, self.source.text().len() - rest.len());
            let line = end.ranged(start_line, MAX_LINE).ok()?;
            end.eat(":").then(|| Some((line, end.u16().ok()?)))?
        });
        let (end_line, end_column) = stated_end.unwrap_or((end_line, end_column));
        // A PDB has no empty spans.
        let start_column = start_column.min(u16::MAX - 1);
        let end_column =
            if start_line == end_line { end_column.max(start_column + 1) } else { end_column };
        let (document, start_line, end_line) =
            (DocumentId::default(), start_line as u32, end_line as u32);
        Ok((SourceSpan { document, start_line, end_line, start_column, end_column }, file))
    }

    /// The language of the files that are first named after it. The vendor and the kind of document are obsolete.
    pub(super) fn language(&mut self) -> Result<[u8; 16]> {
        let start = *self;
        let language =
            literal::parse_guid(&self.text()?).ok_or_else(|| start.expected("a GUID"))?;
        while self.eat(",") {
            self.text()?;
        }
        Ok(language)
    }
}

impl Assembler<'_> {
    pub(super) fn find_line_directives(&mut self) -> Result<()> {
        let source = self.text.source;
        if !source.text().contains(".line") && !source.text().contains("#line") {
            return Ok(());
        }
        let (mut text, mut language) = (Parser::new(source, 0), [0; 16]);
        while text.next.kind != Kind::End {
            let lexeme = text.take();
            if matches!(lexeme.text, ".line" | "#line") {
                self.lines.stated.push(lexeme.at);
                let (_, file) = text.line()?;
                self.lines.files.extend((!file.is_empty()).then_some((lexeme.at, file, language)));
            } else if lexeme.text == ".language" {
                language = text.language()?;
            }
        }
        Ok(())
    }

    /// Before a method's braces. A whole program decides once, since its compiler left some methods without lines.
    pub(super) fn choose_lines(&mut self) -> Result<()> {
        let (mut stated, mut end) = (&self.lines.stated[..], self.text);
        if self.is_patch && !stated.is_empty() {
            end.skip_group("{", "}")?;
            let [from, to] = [self.text, end].map(|it| stated.partition_point(|&at| at < it.at()));
            stated = &stated[from..to];
        }
        self.lines.shows_text = stated.is_empty() && !self.lines.is_anonymous;
        Ok(())
    }

    /// `None` without symbols.
    pub(super) fn line(&mut self) -> Result<Option<SourceSpan>> {
        let (at, (span, _)) = (self.text.at(), self.text.line()?);
        let named = self.lines.files.partition_point(|&(other, ..)| other < at);
        let document = match self.lines.files[..named].last().cloned() {
            Some((_, file, language)) => self.document(&file, language),
            None => self.document(self.text.source.name(), documents::IL_LANGUAGE),
        };
        Ok((!document.is_null()).then_some(SourceSpan { document, ..span }))
    }

    fn document(&mut self, name: &str, language: [u8; 16]) -> DocumentId {
        let Some(symbols) = &mut self.module.image.symbols else { return DocumentId::default() };
        let documents = &mut self.known.documents;
        if documents.is_empty() {
            documents.extend(
                symbols.metadata.ids().filter_map(|id| Some((symbols.document_name(id).ok()?, id))),
            );
        }
        match documents.get(name) {
            Some(&id) => id,
            None => {
                *documents.entry(name.to_owned()).or_insert(documents::add(symbols, name, language))
            }
        }
    }

    /// The position of the instruction that started at `at` and has just been read, if the symbols are to show the text.
    pub(super) fn own_span(&mut self, at: usize) -> Option<SourceSpan> {
        if !self.lines.shows_text {
            return None;
        }
        let source = self.text.source;
        if self.lines.own_document.is_null() {
            self.lines.own_document = self.document(source.name(), documents::IL_LANGUAGE);
        }
        let position = |at: usize| {
            let (line, start) = source.line_of(at);
            let before = &source.text()[start..at];
            // Counting characters on each of many instructions in one line would take quadratic time.
            let column =
                if before.len() < 1024 { before.encode_utf16().count() } else { before.len() };
            (line, (column + 1).min(usize::from(u16::MAX - 1)) as u16)
        };
        let ((start_line, start_column), (end_line, end_column)) =
            (position(at), position(self.text.taken));
        let document = self.lines.own_document;
        (!document.is_null()).then_some(SourceSpan {
            document,
            start_line,
            end_line,
            start_column,
            end_column,
        })
    }
}
