//! Diagnostics in their published form, and those that several steps give.

use std::fmt::Display;

use camino::Utf8Path;
use serde::Serialize;
use weft_model::{Code, Diagnostic, Error, ErrorKind, Severity};
use weft_verify::Finding;

use crate::codes;

/// A step fails with the error to report.
pub(crate) type Result<T> = std::result::Result<T, Entry>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Detail,
    Info,
    Warning,
    Error,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub code: String,
    pub severity: Level,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(flatten)]
    pub finding: Option<Box<FindingParts>>,
}

/// What the message of a verifier's finding is made of.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FindingParts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub il_offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enhancer: Option<&'static str>,
}

impl From<Diagnostic> for Entry {
    fn from(Diagnostic { code, severity, message, location }: Diagnostic) -> Self {
        let position = location.as_ref().filter(|it| it.line > 0).map(|it| (it.line, it.column));
        Self {
            code: code.to_string(),
            severity: match severity {
                Severity::Detail => Level::Detail,
                Severity::Info => Level::Info,
                Severity::Warning => Level::Warning,
                Severity::Error => Level::Error,
            },
            message,
            line: position.map(|(line, _)| line),
            column: position.map(|(_, column)| column),
            file: location.map(|location| location.file),
            finding: None,
        }
    }
}

impl Entry {
    /// A diagnostic without a source position is placed in `file`.
    pub(crate) fn about(file: &Utf8Path, diagnostic: Diagnostic) -> Self {
        let entry = Self::from(diagnostic);
        Self { file: entry.file.or_else(|| Some(file.to_string())), ..entry }
    }

    pub(crate) fn of_finding(file: &Utf8Path, finding: Finding) -> Self {
        let entry = Self::about(file, finding.diagnostic());
        let Finding { member, offset, instruction, expected, found, enhancer, .. } = finding;
        let parts =
            FindingParts { member, il_offset: offset, instruction, expected, found, enhancer };
        Self { finding: Some(Box::new(parts)), ..entry }
    }

    /// For what would stop a rewrite, but need not stop a look.
    pub(crate) fn into_warning(self) -> Self {
        Self { severity: Level::Warning, ..self }
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.code == code.to_string()
    }
}

pub(crate) fn error(code: Code, file: &Utf8Path, message: impl Into<String>) -> Entry {
    Entry::about(file, code.error(message))
}

pub(crate) fn warning(code: Code, file: &Utf8Path, message: impl Into<String>) -> Entry {
    Entry::about(file, code.warning(message))
}

pub(crate) fn info(code: Code, file: &Utf8Path, message: impl Into<String>) -> Entry {
    Entry::about(file, code.info(message))
}

pub(crate) fn detail(file: &Utf8Path, message: impl Into<String>) -> Entry {
    Entry::about(file, codes::DETAIL.detail(message))
}

pub(crate) fn invalid_request(cause: impl Display) -> Entry {
    codes::INVALID_REQUEST.error(format!("The request is not valid: {cause}.")).into()
}

pub(crate) fn internal(cause: impl Display) -> Entry {
    let message =
        format!("Weft has a fault: {cause}. Please report it, with the assembly if you can.");
    codes::INTERNAL_ERROR.error(message).into()
}

/// Why the assembly in `file` cannot be read or written.
pub(crate) fn of_image(file: &Utf8Path, cause: &Error) -> Entry {
    const AGAIN: &str = " Build or copy it again.";
    let (code, verdict, cure) = match cause.kind() {
        ErrorKind::NotManaged => {
            (codes::NOT_MANAGED, "This is not a .NET assembly", launcher_hint(file))
        }
        ErrorKind::Truncated => (codes::TRUNCATED, "The assembly is cut short", AGAIN),
        ErrorKind::Unsupported => (codes::UNSUPPORTED, "The assembly cannot be rewritten", ""),
        ErrorKind::Limit => (codes::PAST_LIMIT, "The assembly is past a limit", ""),
        ErrorKind::InvalidEdit => return Entry { file: Some(file.to_string()), ..internal(cause) },
        ErrorKind::Malformed | ErrorKind::WindowsPdb | ErrorKind::PdbMismatch => {
            (codes::DAMAGED, "The assembly is damaged", AGAIN)
        }
    };
    error(code, file, format!("{verdict}: {cause}.{cure}"))
}

/// The SDK puts a native launcher, `App.exe` or `App`, beside `App.dll`.
fn launcher_hint(file: &Utf8Path) -> &'static str {
    let siblings = [file.with_extension("dll"), format!("{file}.dll").into()];
    if siblings.iter().any(|sibling| sibling != file && sibling.is_file()) {
        " Name the .dll beside it."
    } else {
        ""
    }
}

pub(crate) fn authenticode_dropped(file: &Utf8Path) -> Entry {
    let message = "The Authenticode signature was removed, since any change voids it. \
                   Apply it again after Weft has run.";
    warning(codes::AUTHENTICODE_DROPPED, file, message)
}

/// "1 method", "2 methods".
pub(crate) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
