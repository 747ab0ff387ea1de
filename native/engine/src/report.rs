//! What a caller gets back. The JSON form is public: `docs/c-api.md` describes it.

use serde::Serialize;

use crate::diagnostics::{Entry, Level, Result};
use crate::{Content, Description, FORMAT_VERSION, codes, worker};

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
    /// Only from [`inspect`](crate::inspect).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assembly: Option<Box<Description>>,
    #[serde(flatten)]
    pub content: Option<Box<Content>>,
}

/// In rising order of gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Ok,
    /// There are findings, or the input was refused.
    Failed,
    InvalidRequest,
    /// A fault in Weft itself.
    InternalError,
}

impl Report {
    /// The summary starts as that of a failure, and whoever succeeds replaces it.
    pub(crate) fn new(failure_summary: String) -> Self {
        Self {
            version: FORMAT_VERSION,
            status: Status::Ok,
            summary: failure_summary,
            written: false,
            diagnostics: Vec::new(),
            assembly: None,
            content: None,
        }
    }

    /// The report of a job with one step, which returns the summary.
    pub(crate) fn of(
        failure_summary: String,
        job: impl FnOnce(&mut Self) -> Result<String> + Send,
    ) -> Self {
        let mut report = Self::new(failure_summary);
        if let Some(summary) = report.step(job) {
            report.summary = summary;
        }
        report
    }

    /// The report of a request that could not be read.
    pub(crate) fn refusal(error: Entry) -> Self {
        let mut report = Self::new("nothing was done".to_owned());
        report.add(error);
        report
    }

    /// Runs `work` on the engine's threads, and records its failure.
    pub(crate) fn step<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Option<T> {
        worker::run(|| work(self)).map_err(|error| self.add(error)).ok()
    }

    pub(crate) fn add(&mut self, entry: Entry) {
        if entry.severity == Level::Error {
            let request_codes = [
                codes::INVALID_REQUEST,
                codes::REQUEST_VERSION,
                codes::UNKNOWN_VALUE,
                codes::UNKNOWN_SETTING,
            ];
            self.status = self.status.max(if entry.is(codes::INTERNAL_ERROR) {
                Status::InternalError
            } else if request_codes.into_iter().any(|code| entry.is(code)) {
                Status::InvalidRequest
            } else {
                Status::Failed
            });
        }
        self.diagnostics.push(entry);
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.status != Status::Ok
    }

    pub fn to_json(&self) -> String {
        // Only maps with keys that are not text can fail, and a report has none.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

impl Extend<Entry> for Report {
    fn extend<T: IntoIterator<Item = Entry>>(&mut self, entries: T) {
        entries.into_iter().for_each(|entry| self.add(entry));
    }
}
