//! The steps of one enhancement: open, finish, sign, commit.

use crate::{Report, Request, Status, VerifyRequest, codes};

pub struct Session(Report);

/// A digest that only the caller can sign, because the key is in a key container.
pub struct PendingSignature<'a> {
    pub container: &'a str,
    /// The CryptoAPI id of the hash algorithm.
    pub algorithm: u32,
    pub digest: &'a [u8],
}

fn unavailable() -> Report {
    Report::invalid_request(codes::INVALID_REQUEST, "This build cannot read assemblies.".into())
}

pub fn enhance(request: &Request) -> Report {
    Session::open(request).commit()
}

pub fn verify(_: &VerifyRequest, _: &(dyn Fn(usize, usize) + Sync)) -> Report {
    unavailable()
}

impl Session {
    pub fn open(_: &Request) -> Self {
        Self(unavailable())
    }

    pub fn failed(report: Report) -> Self {
        Self(report)
    }

    pub fn status(&self) -> Status {
        self.0.status
    }

    pub fn finish(&mut self) {}

    pub fn pending_signature(&self) -> Option<PendingSignature<'_>> {
        None
    }

    pub fn sign(&mut self, _: &[u8]) {}

    pub fn commit(self) -> Report {
        self.0
    }
}
