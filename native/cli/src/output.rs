//! Printing reports: diagnostics on standard error, the result on standard output.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use clap::builder::styling::{AnsiColor, Style};
use weft_engine::{Entry, Level, Report, Status};

const WRONG_USAGE: u8 = 2;

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub struct Output {
    /// Print the report as JSON, details included
    #[arg(long, global = true)]
    json: bool,
    /// Also say what was done or skipped, and why
    #[arg(short, long, global = true)]
    verbose: bool,
}

impl Output {
    pub fn report(&self, report: &Report) -> ExitCode {
        self.report_with(report, &printable(&report.summary))
    }

    /// Prints `text` in place of the summary.
    pub fn report_with(&self, report: &Report, text: &str) -> ExitCode {
        let status = match report.status {
            Status::Ok => ExitCode::SUCCESS,
            Status::Failed | Status::InternalError => ExitCode::FAILURE,
            Status::InvalidRequest => ExitCode::from(WRONG_USAGE),
        };
        if self.json {
            return print(format!("{}\n", report.to_json()).as_bytes(), status);
        }
        let shown = |entry: &&Entry| self.verbose || entry.severity != Level::Detail;
        let lines: String = report.diagnostics.iter().filter(shown).map(line).collect();
        // If standard error is gone, the exit status still tells.
        anstream::stderr().write_all(lines.as_bytes()).ok();
        print(format!("{text}\n").as_bytes(), status)
    }
}

/// Writes to standard output and returns `status`, or a failure if the output was lost.
pub fn print(bytes: &[u8], status: ExitCode) -> ExitCode {
    let mut stdout = io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            writeln!(io::stderr(), "weft: cannot write to standard output: {cause}").ok();
            ExitCode::FAILURE
        }
        _ => status,
    }
}

/// The form that MSBuild and editors recognise: `file(line,column): error WEFT0000: message`.
fn line(entry: &Entry) -> String {
    let (word, style) = match entry.severity {
        Level::Error => ("error", AnsiColor::Red.on_default().bold()),
        Level::Warning => ("warning", AnsiColor::Yellow.on_default().bold()),
        Level::Info => ("info", AnsiColor::Cyan.on_default()),
        Level::Detail => ("detail", Style::new().dimmed()),
    };
    let file = printable(entry.file.as_deref().unwrap_or("weft"));
    let position = match (entry.line, entry.column) {
        (Some(line), Some(column)) => format!("({line},{column})"),
        (Some(line), None) => format!("({line})"),
        (None, _) => String::new(),
    };
    let message = printable(&entry.message);
    format!("{file}{position}: {style}{word} {}{style:#}: {message}\n", entry.code)
}

/// Names come from the assembly, and must neither steer the terminal nor start a line of their own.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}
