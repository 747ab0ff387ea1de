use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Args, ValueEnum};
use weft_engine::{Content, MethodOrder, MethodTimes, Nanoseconds, TimelineRequest};

use crate::output::{Output, printable};

/// Show the slowest methods in a file that the timeline trace has written
#[derive(Args)]
pub struct Timeline {
    #[arg(value_name = "FILE", default_value = "weft-timeline.json")]
    file: Utf8PathBuf,
    /// What the first methods have the most of
    #[arg(long, value_name = "COLUMN", default_value = "total", ignore_case = true)]
    sort: Column,
    /// How many methods to list, or "all"
    #[arg(long, value_name = "COUNT", default_value = "20", value_parser = parse_top)]
    top: usize,
    /// Also write a page with a flame graph and all methods
    #[arg(long, value_name = "OUT.html")]
    html: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Column {
    Total,
    Own,
    Calls,
    Longest,
}

impl Timeline {
    pub fn run(self, output: &Output) -> ExitCode {
        let Self { file, sort, top, html } = self;
        let order = match sort {
            Column::Total => MethodOrder::Total,
            Column::Own => MethodOrder::Own,
            Column::Calls => MethodOrder::Calls,
            Column::Longest => MethodOrder::Longest,
        };
        let report = weft_engine::timeline(&TimelineRequest { input: file, order, top, html });
        match report.content.as_deref() {
            Some(Content::Timeline(it)) if !it.methods.is_empty() => {
                let text = format!("{}\n{}", table(&it.methods), printable(&report.summary));
                output.report_with(&report, &text)
            }
            _ => output.report(&report),
        }
    }
}

fn parse_top(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(count @ 1..) => Ok(count),
        _ if text.eq_ignore_ascii_case("all") => Ok(usize::MAX),
        _ => Err("write a number from 1 on, or all"),
    }
}

fn table(methods: &[MethodTimes]) -> String {
    let heading = ["Total ms", "Own ms", "Calls", "Longest ms"].map(str::to_owned);
    let mut rows = vec![(heading, "Method".to_owned())];
    rows.extend(methods.iter().map(|it| {
        let [total, own, longest] = [it.total, it.own, it.longest].map(milliseconds);
        let name = printable(&it.name) + if it.is_async { " (async)" } else { "" };
        ([total, own, grouped(it.calls), longest], name)
    }));
    let widest = |column: usize| rows.iter().map(|(cells, _)| cells[column].len()).max();
    let widths = [0, 1, 2, 3].map(|column| widest(column).unwrap_or(0));
    let mut text = String::new();
    for (cells, name) in &rows {
        text.extend(cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}  ")));
        text += &format!("{name}\n");
    }
    text
}

fn milliseconds(time: Nanoseconds) -> String {
    let microseconds = time.0.saturating_add(500) / 1000;
    format!("{}.{:03}", grouped(microseconds / 1000), microseconds % 1000)
}

fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
