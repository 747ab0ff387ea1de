//! What Weft tells its user.

use std::fmt;

use weft_image::Cursor;
use weft_image::symbols::{SourceSpan, kind};

use crate::{DocumentId, MethodId, Module, TypeDefId};

/// The number of a diagnostic. The manual lists each under `docs/diagnostics`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u16);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WEFT{:04}", self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Shown only in a detailed log.
    Detail,
    Info,
    Warning,
    Error,
}

/// A place in a text file; line and column count from one, and are zero for the file as a whole.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub fn of_file(path: impl Into<String>) -> Self {
        Self { file: path.into(), line: 0, column: 0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    /// Whole sentences that name the cause and the cure.
    pub message: String,
    pub location: Option<Location>,
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        self.with(Severity::Error, message)
    }

    pub fn warning(self, message: impl Into<String>) -> Diagnostic {
        self.with(Severity::Warning, message)
    }

    pub fn info(self, message: impl Into<String>) -> Diagnostic {
        self.with(Severity::Info, message)
    }

    pub fn detail(self, message: impl Into<String>) -> Diagnostic {
        self.with(Severity::Detail, message)
    }

    pub fn with(self, severity: Severity, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code: self, severity, message: message.into(), location: None }
    }
}

impl Diagnostic {
    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }
}

impl Module {
    /// Where the instruction at `offset` came from, if there are symbols.
    pub fn location(&self, method: MethodId, offset: u32) -> Option<Location> {
        self.location_of_span(self.symbols()?.source_at(method, offset)?)
    }

    /// Where a method starts in the source. The lines of an async method or an iterator are in its state machine.
    pub fn method_location(&self, method: MethodId) -> Option<Location> {
        self.location(method, 0).or_else(|| {
            let mut machines = self.symbols()?.metadata.rows::<crate::rows::StateMachineMethod>();
            self.location(machines.find(|(_, row)| row.kickoff == method)?.1.move_next, 0)
        })
    }

    /// A PDB has no line for a type, so this is its first line of code, or else the start of its file.
    pub fn type_location(&self, id: TypeDefId) -> Option<Location> {
        let symbols = self.symbols()?;
        let types = std::iter::once(id).chain(self.nested_types(id).iter().copied());
        let spans = types.flat_map(|it| self.methods(it)).filter_map(|it| symbols.source_at(it, 0));
        if let Some(first) = spans.min_by_key(|span| (span.document.row(), span.start_line)) {
            return self.location_of_span(first);
        }
        let mut types = self.nesting(id);
        let (_, documents) = types.find_map(|it| symbols.custom(it, kind::TYPE_DOCUMENTS))?;
        let document = DocumentId::new(Cursor::new(documents).compressed().ok()?);
        Some(Location { file: symbols.document_name(document).ok()?, line: 1, column: 1 })
    }

    pub fn location_of_span(&self, span: SourceSpan) -> Option<Location> {
        let file = self.symbols()?.document_name(span.document).ok()?;
        Some(Location { file, line: span.start_line, column: span.start_column.into() })
    }
}
