//! What a caller gets back. The JSON form is public: `docs/c-api.md` describes it.

use serde::Serialize;

use crate::FORMAT_VERSION;
use crate::codes::Code;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub version: u32,
    pub status: Status,
    /// One line for a build log.
    pub summary: String,
    /// Whether any file was created or replaced.
    pub written: bool,
    pub diagnostics: Vec<Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Ok,
    /// There are findings, or the input was refused.
    Failed,
    InvalidRequest,
    /// A fault in Weft itself.
    InternalError,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Detail,
    Info,
    Warning,
    Error,
}

/// A diagnostic in its published form.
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
}

impl Report {
    pub(crate) fn invalid_request(code: Code, message: String) -> Self {
        Self {
            version: FORMAT_VERSION,
            status: Status::InvalidRequest,
            summary: "The request is not valid; nothing was done.".to_owned(),
            written: false,
            diagnostics: vec![Entry {
                code: format!("WEFT{:04}", code.0),
                severity: Level::Error,
                message,
                file: None,
                line: None,
                column: None,
            }],
        }
    }

    pub fn to_json(&self) -> String {
        // Only maps with keys that are not text can fail, and a report has none.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}
