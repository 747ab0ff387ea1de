//! Turns a request into a report; the only crate that touches the user's files.
