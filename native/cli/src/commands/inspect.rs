use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;
use weft_engine::{Content, Description, Row};

use crate::output::{Output, printable};

/// Show what an assembly is made of: identity, signing, symbols, headers, tables, references and resources
#[derive(Args)]
pub struct Inspect {
    #[arg(value_name = "ASSEMBLY")]
    file: Utf8PathBuf,
    /// Show the decoded rows of one table instead, such as MethodDef
    #[arg(long, value_name = "NAME", group = "instead")]
    table: Option<String>,
    /// Show what one token stands for instead, such as 0x06000001
    #[arg(long, value_parser = parse_token, group = "instead")]
    token: Option<u32>,
    /// Extract the Win32 resources instead
    #[arg(long, value_name = "OUT.res", group = "instead")]
    win32_res: Option<Utf8PathBuf>,
}

impl Inspect {
    pub fn run(self, output: &Output) -> ExitCode {
        let report = match (&self.table, self.token, &self.win32_res) {
            (Some(table), ..) => weft_engine::inspect_table(&self.file, table),
            (_, Some(token), _) => weft_engine::inspect_token(&self.file, token),
            (.., Some(target)) => weft_engine::extract_win32_resources(&self.file, target),
            _ => weft_engine::inspect(&self.file),
        };
        match (&report.assembly, report.content.as_deref()) {
            (Some(description), _) => output.report_with(&report, &overview(description)),
            (_, Some(Content::Rows(rows))) => output.report_with(
                &report,
                &(rows.iter().map(row).collect::<String>() + &report.summary),
            ),
            _ => output.report(&report),
        }
    }
}

/// Reflection gives tokens in decimal, and tools in eight hexadecimal digits.
fn parse_token(text: &str) -> Result<u32, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let has_table_byte =
        text.len() == 8 && (text.starts_with('0') || text.contains(char::is_alphabetic));
    let parsed = match text.strip_prefix("0x").or(has_table_byte.then_some(&text)) {
        Some(digits) => u32::from_str_radix(digits, 16),
        None if text.len() == 8 => {
            return Err("that could be decimal or hexadecimal; write it in hexadecimal after 0x");
        }
        None => text.parse(),
    };
    parsed.map_err(|_| "write a token such as 0x06000001")
}

fn row(Row { token, meaning, columns }: &Row) -> String {
    let columns: String =
        columns.iter().map(|(name, value)| format!("  {name:<20}{value}\n")).collect();
    format!(
        "{}\n{columns}",
        format!("{token} {}", meaning.as_deref().unwrap_or_default()).trim_end()
    )
}

fn overview(description: &Description) -> String {
    let Description { identity, target_framework, signing, symbols, enhanced, structure } =
        description;
    let header = &structure.cli_header;
    let one = |text: &str| vec![text.to_owned()];
    let sections = structure.sections.iter().map(|it| {
        format!(
            "{:<24}{:>9} bytes at 0x{:X}, in the file at 0x{:X}",
            it.name, it.size, it.address, it.file_offset
        )
    });
    let resources = structure.resources.iter().map(|it| match (it.size, &it.location) {
        (Some(size), _) => format!("{}, {size} bytes", it.name),
        (None, location) => format!("{}, in {}", it.name, location.as_deref().unwrap_or_default()),
    });
    let win32 =
        (structure.win32_resources > 0).then(|| format!("{} for Win32", structure.win32_resources));
    let (runtime, metadata) = (&header.runtime_version, &header.metadata_version);
    let groups = [
        ("Identity", one(identity)),
        ("Framework", one(target_framework.as_deref().unwrap_or("not declared"))),
        ("Signing", one(signing)),
        ("Symbols", one(symbols.as_deref().unwrap_or("none"))),
        ("Enhanced", one(enhanced.as_deref().unwrap_or("no"))),
        ("Image", one(&structure.image)),
        (
            "CLI header",
            vec![format!(
                "version {runtime}, metadata {metadata}, flags: {}",
                header.flags.join(", ")
            )],
        ),
        ("Entry point", header.entry_point.iter().cloned().collect()),
        ("Sections", sections.collect()),
        (
            "Streams",
            structure
                .streams
                .iter()
                .map(|it| format!("{:<24}{:>9} bytes", it.name, it.size))
                .collect(),
        ),
        (
            "Tables",
            structure.tables.iter().map(|it| format!("{:<24}{:>9}", it.name, it.size)).collect(),
        ),
        ("References", structure.references.clone()),
        ("Resources", resources.chain(win32).collect()),
    ];
    let mut lines = Vec::new();
    for (mut label, values) in groups {
        let values = if values.is_empty() { one("none") } else { values };
        lines.extend(
            values
                .iter()
                .map(|value| format!("{:<13}{}", std::mem::take(&mut label), printable(value))),
        );
    }
    lines.join("\n")
}
