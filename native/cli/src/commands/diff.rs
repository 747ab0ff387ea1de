use std::process::ExitCode;

use anstream::ColorChoice;
use camino::Utf8PathBuf;
use clap::Args;
use clap::builder::styling::{AnsiColor, Style};
use weft_engine::{Content, Difference};

use crate::output::Output;

/// Show what differs between two assemblies, as IL for each member
#[derive(Args)]
pub struct Diff {
    before: Utf8PathBuf,
    after: Utf8PathBuf,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
}

impl Diff {
    pub fn run(self, output: &Output) -> ExitCode {
        let report = weft_engine::diff(&self.before, &self.after, &self.references);
        let Some(Content::Differences(differences)) = report.content.as_deref() else {
            return output.report(&report);
        };
        let has_colour = anstream::stdout().current_choice() != ColorChoice::Never;
        let mut text = String::new();
        let mut put = |style: Style, line: &str| {
            let style = if has_colour { style } else { Style::new() };
            text += &format!("{style}{line}{style:#}\n");
        };
        for Difference { change, member, lines } in differences {
            put(Style::new().bold(), &format!("{change} {member}"));
            lines.iter().for_each(|line| put(style_of(line), line));
            put(Style::new(), "");
        }
        output.report_with(&report, &(text + &report.summary))
    }
}

fn style_of(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => AnsiColor::Green.on_default(),
        Some('-') => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}
