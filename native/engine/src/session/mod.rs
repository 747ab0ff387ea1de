//! The steps of one enhancement: open, edit, finish, sign, commit.
//!
//! No file changes before the commit. A failure sticks: later steps do nothing, and the commit
//! yields the report that explains it.

mod add_ins;
mod custom;
mod draft;
mod enhancers;
mod given;
mod hot_reload;
mod job;
mod merge;
mod settings;
#[cfg(test)]
mod tests;
mod unenhanced;
mod weavers;

use std::mem;

use crate::{Report, Request, Status, files, worker};
use draft::Draft;
use job::Job;
pub use unenhanced::check_unenhanced;

pub struct Session {
    report: Report,
    state: State,
}

enum State {
    Open(Box<Job>),
    Finished(Box<Draft>),
    Failed,
}

/// A digest that only the caller can sign, because the key is in a key container.
pub struct PendingSignature<'a> {
    pub container: &'a str,
    /// The CryptoAPI id of the hash algorithm.
    pub algorithm: u32,
    pub digest: &'a [u8],
}

/// Runs every step.
pub fn enhance(request: &Request) -> Report {
    Session::open(request).commit()
}

impl Session {
    /// Reads the assembly and its symbols.
    pub fn open(request: &Request) -> Self {
        let mut report =
            Report::new(format!("{} was not enhanced", files::name_of(&request.input)));
        let job = report.step(|report| Job::open(request, report).map(Box::new));
        let job = job.filter(|_| !report.has_failed());
        Self { report, state: job.map_or(State::Failed, State::Open) }
    }

    /// A session whose request could not be read.
    pub fn failed(report: Report) -> Self {
        Self { report, state: State::Failed }
    }

    pub fn status(&self) -> Status {
        self.report.status
    }

    /// Answers one request of a custom enhancer. The reply is empty if the session is not open.
    ///
    /// There are too many requests to start threads for each, so the caller provides a stack as large as theirs.
    pub fn edit(&mut self, request: &[u8]) -> Vec<u8> {
        let State::Open(job) = &mut self.state else { return Vec::new() };
        worker::contain(|| job.edit(request, &mut self.report)).unwrap_or_else(|failure| {
            self.report.add(failure);
            self.state = State::Failed;
            Vec::new()
        })
    }

    /// Runs the enhancers, serialises, verifies, and signs if there is a key file.
    pub fn finish(&mut self) {
        self.state = match mem::replace(&mut self.state, State::Failed) {
            State::Open(job) => {
                let draft = self.report.step(|report| job.finish(report)).flatten();
                draft.map_or(State::Failed, |draft| State::Finished(Box::new(draft)))
            }
            other => other,
        };
    }

    pub fn pending_signature(&self) -> Option<PendingSignature<'_>> {
        match &self.state {
            State::Finished(draft) => draft.pending_signature(),
            _ => None,
        }
    }

    /// Supplies the big-endian signature of the [pending](Self::pending_signature) digest.
    pub fn sign(&mut self, signature: &[u8]) {
        if let State::Finished(draft) = &mut self.state
            && self.report.step(|_| draft.sign(signature)).is_none()
        {
            self.state = State::Failed;
        }
    }

    /// Finishes if that is still to do, and writes the files.
    pub fn commit(mut self) -> Report {
        self.finish();
        if let State::Finished(draft) = self.state
            && let Some(summary) = self.report.step(|report| draft.commit(report))
        {
            self.report.summary = summary;
        }
        self.report
    }
}
