//! `weft timeline`: where the time went in a file of the timeline sink.

mod call_tree;
mod events;
mod flame_graph;
mod profile;

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Serialize, Serializer};

use crate::commit::{Commit, Output};
use crate::diagnostics::{Result, count, error, info, internal, warning};
use crate::{Content, Report, codes, files};
use events::Ending;
use profile::Profile;

#[derive(Debug, Clone)]
pub struct TimelineRequest {
    pub input: Utf8PathBuf,
    pub order: MethodOrder,
    /// How many methods the report lists at most.
    pub top: usize,
    /// Where to write the page, which has all methods.
    pub html: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MethodOrder {
    Total,
    Own,
    Calls,
    Longest,
}

/// The `timeline` field of a report.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub program: String,
    /// From the first event to the last.
    pub duration: Nanoseconds,
    pub threads: usize,
    pub calls: u64,
    /// The calls that had not ended when the file did.
    pub unfinished: u64,
    pub methods: Vec<MethodTimes>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MethodTimes {
    pub name: String,
    pub is_async: bool,
    pub calls: u64,
    /// From the start to the end of each call, but for those within another call of the method.
    pub total: Nanoseconds,
    /// On a thread, and in no traced callee.
    pub own: Nanoseconds,
    pub longest: Nanoseconds,
}

/// In JSON it is a number of milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nanoseconds(pub u64);

impl Nanoseconds {
    fn since(self, start: Self) -> Self {
        Self(self.0.saturating_sub(start.0))
    }
}

impl std::ops::AddAssign for Nanoseconds {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

impl Serialize for Nanoseconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 1e6)
    }
}

pub fn timeline(request: &TimelineRequest) -> Report {
    let TimelineRequest { input, order, top, html } = request;
    Report::of(format!("{} was not summed up", files::name_of(input)), |report| {
        html.iter().try_for_each(|page| check_place(page, input))?;
        let mut profile = Profile::default();
        let ending = events::read(input, &mut |event| profile.add(event))?;
        let strays = profile.strays;
        let (mut timeline, tree) = profile.finish();
        report_gaps(report, input, &timeline, ending, strays);

        let mut summary = format!(
            "{} of {} on {}",
            count(timeline.calls as usize, "call", "calls"),
            count(timeline.methods.len(), "method", "methods"),
            count(timeline.threads, "thread", "threads"),
        );
        if let Some(path) = html {
            let page = flame_graph::page(&timeline, &tree).map_err(internal)?;
            let output =
                Output { path: path.clone(), bytes: page.into_bytes().into(), source: None };
            Commit { outputs: vec![output], keep_timestamps: false }.run(&mut report.written)?;
            summary += &format!("; the flame graph is in {path}");
        }

        timeline.methods.sort_by_key(|it| {
            Reverse(match order {
                MethodOrder::Total => it.total.0,
                MethodOrder::Own => it.own.0,
                MethodOrder::Calls => it.calls,
                MethodOrder::Longest => it.longest.0,
            })
        });
        timeline.methods.truncate(*top);
        report.content = Some(Box::new(Content::Timeline(timeline)));
        Ok(summary)
    })
}

/// `weft timeline --html run.json` must not cost the user that timeline.
fn check_place(page: &Utf8Path, input: &Utf8Path) -> Result<()> {
    let is_html = ["html", "htm"].iter().any(|extension| files::has_extension(page, extension));
    if is_html && !files::is_same_file(page, input) {
        return Ok(());
    }
    let message = "This is no place for the page. Name an .html file after --html.";
    Err(error(codes::CANNOT_WRITE, page, message))
}

fn report_gaps(
    report: &mut Report,
    input: &Utf8Path,
    timeline: &Timeline,
    ending: Ending,
    strays: usize,
) {
    if timeline.calls == 0 {
        let message = "The timeline has no calls. If the program has only just started, try again; otherwise check \
                       that WeftTraceInclude and WeftTraceExclude leave methods that it runs.";
        report.add(warning(codes::NO_CALLS, input, message));
    }
    if timeline.unfinished > 0 || ending == Ending::CutOff {
        let message = format!(
            "The timeline {}, with {} under way. Each counts until the last event.",
            if ending == Ending::CutOff { "is cut off" } else { "ends" },
            count(timeline.unfinished as usize, "call", "calls"),
        );
        report.add(info(codes::UNFINISHED_CALLS, input, message));
    }
    if strays > 0 {
        let message = format!(
            "The timeline lacks the start of {}, so some times are too short. Use the whole file; if the program \
             is still writing it, try again.",
            count(strays, "call", "calls"),
        );
        report.add(warning(codes::EVENTS_MISSING, input, message));
    }
}
