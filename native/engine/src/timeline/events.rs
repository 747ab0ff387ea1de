//! Reads a timeline's events one by one, so that a file of any size needs little memory and may end anywhere.

use std::borrow::Cow;
use std::io::Read;

use camino::Utf8Path;
use serde::Deserialize;
use weft_model::Diagnostic;
use weft_syntax::text::Stream;

use super::Nanoseconds;
use crate::diagnostics::{Entry, Result};
use crate::{codes, files};

const WHAT: &str = "the timeline";

/// In bytes. The sink's events have at most 4,096.
const LONGEST_EVENT: usize = 1 << 16;

/// The sink pads each page of the file with fewer spaces than this. So here its reserved room begins, and what
/// follows was written after the reader had passed events that it has not seen.
const RESERVED_ROOM: usize = 4096;

pub(super) enum Event<'a> {
    Program(&'a str),
    Slice { thread: u64, time: Nanoseconds, edge: Edge<'a> },
}

pub(super) enum Edge<'a> {
    /// A call starts on the thread, or a step of an async one.
    Begin(&'a str),
    End,
    /// With the id of the call.
    BeginAsync(&'a str, u64),
    EndAsync(u64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    CutOff,
}

type Consumer<'c> = &'c mut dyn FnMut(Event<'_>) -> std::result::Result<(), Diagnostic>;

pub(super) fn read(path: &Utf8Path, consume: Consumer<'_>) -> Result<Ending> {
    let (file, size) = files::open(path, WHAT, u64::MAX).map_err(|it| Entry::about(path, it))?;
    // A running program can write faster than this reads.
    let mut text = Stream::new(file.take(size));
    let mut array = Array::default();
    let failed = |failure| Entry::about(path, files::cannot_read(WHAT, &failure));
    'file: while let Some(piece) = text.next_piece().map_err(failed)? {
        for &byte in piece.as_bytes() {
            array.spaces = if byte == b' ' { array.spaces + 1 } else { 0 };
            // A file system can leave zeros where a machine that lost power had not yet written.
            if array.is_open && (array.spaces == RESERVED_ROOM || byte == 0) {
                array.is_closed |= byte != 0 && array.event.is_empty();
                break 'file;
            }
            array.push(byte, consume).map_err(|it| Entry {
                line: Some(array.line_breaks.saturating_add(1)),
                ..Entry::about(path, it)
            })?;
        }
    }
    match array {
        Array { is_open: false, .. } => Err(Entry::about(path, no_timeline("it is empty"))),
        Array { is_closed: true, .. } => Ok(Ending::Whole),
        _ => Ok(Ending::CutOff),
    }
}

/// Finds where each element of a JSON array ends.
#[derive(Default)]
struct Array {
    is_open: bool,
    is_closed: bool,
    line_breaks: u32,
    spaces: usize,
    /// As far as it has been read.
    event: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Array {
    #[inline]
    fn push(&mut self, byte: u8, consume: Consumer<'_>) -> std::result::Result<(), Diagnostic> {
        self.line_breaks = self.line_breaks.saturating_add(u32::from(byte == b'\n'));
        if self.depth == 0 {
            match (byte, self.is_open) {
                (b' ' | b'\t' | b'\r' | b'\n', _) | (b',', true) => {}
                (b'[', false) => self.is_open = true,
                (_, false) => return Err(no_timeline("it does not start with '['")),
                // There are two for a moment, while the sink moves the end of the file.
                (b']', true) => self.is_closed = true,
                (b'{', true) => (self.depth, self.is_closed) = (1, false),
                _ => return Err(damaged("here is something other than an event")),
            }
            self.event.extend((byte == b'{').then_some(byte));
            return Ok(());
        }

        self.event.push(byte);
        match (byte, self.is_in_string) {
            _ if self.is_escaped => self.is_escaped = false,
            (b'\\', true) => self.is_escaped = true,
            (b'"', _) => self.is_in_string = !self.is_in_string,
            (b'{', false) => self.depth += 1,
            (b'}', false) => self.depth -= 1,
            _ => {}
        }
        if self.depth == 0 {
            decode(&self.event, consume)?;
            self.event.clear();
        } else if self.event.len() > LONGEST_EVENT {
            return Err(damaged("this event is longer than 64 KB"));
        }
        Ok(())
    }
}

/// The part of Chrome's trace-event format that the sink writes.
#[derive(Deserialize)]
struct Fields<'a> {
    ph: char,
    tid: Option<u64>,
    /// In microseconds.
    ts: Option<f64>,
    id: Option<u64>,
    #[serde(borrow)]
    name: Option<Text<'a>>,
    args: Option<Arguments>,
}

/// Only outside an `Option` does serde borrow a `Cow`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Arguments {
    name: Option<String>,
}

fn decode(json: &[u8], consume: Consumer<'_>) -> std::result::Result<(), Diagnostic> {
    let Fields { ph, tid, ts, id, name, args } =
        serde_json::from_slice(json).map_err(|_| damaged("this is no event of Weft's"))?;
    let name = name.as_ref().map(|it| &*it.0);
    let edge = match ph {
        'B' => name.map(Edge::Begin),
        'E' => Some(Edge::End),
        'b' => name.zip(id).map(|(name, id)| Edge::BeginAsync(name, id)),
        'e' => id.map(Edge::EndAsync),
        'M' if name == Some("process_name") => {
            return consume(Event::Program(&args.and_then(|it| it.name).unwrap_or_default()));
        }
        'M' | 'i' => return Ok(()),
        _ => return Err(no_timeline(&format!("it has an event of the kind {ph:?}"))),
    };
    let (Some(edge), Some(thread), Some(time @ 0.0..)) = (edge, tid, ts) else {
        return Err(damaged("this event lacks its name, thread, time or id"));
    };
    consume(Event::Slice { thread, time: Nanoseconds((time * 1e3).round() as u64), edge })
}

fn no_timeline(cause: &str) -> Diagnostic {
    codes::NO_TIMELINE.error(format!(
        "This is not a timeline of Weft's: {cause}. Build with -p:WeftTrace=timeline, run the program, and name \
         the weft-timeline.json that it writes."
    ))
}

fn damaged(cause: &str) -> Diagnostic {
    codes::DAMAGED_TIMELINE.error(format!(
        "The timeline is damaged: {cause}. If the program is still writing it, try again; otherwise delete the \
         file's end from this line on, or record it anew."
    ))
}
