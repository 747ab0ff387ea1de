//! The rows of one table, and the row behind a token.

use camino::Utf8Path;
use weft_model::{Table, Token};
use weft_syntax::Printer;
use weft_syntax::codes::NO_SUCH_ROW;

use crate::diagnostics::{count, error};
use crate::{Content, Report, Row, files, input};

fn row(printer: &Printer<'_>, token: Token) -> Option<Row> {
    let (meaning, columns) = (printer.meaning(token), printer.columns(token));
    (meaning.is_some() || columns.is_some()).then(|| Row {
        token: token.to_string(),
        meaning,
        columns: columns.unwrap_or_default(),
    })
}

pub fn inspect_table(path: &Utf8Path, name: &str) -> Report {
    Report::of(format!("{} was not inspected", files::name_of(path)), |report| {
        let names: Vec<_> = Table::ALL.iter().map(|table| format!("{table:?}")).collect();
        let choices: Vec<_> =
            names.iter().map(String::as_str).zip(Table::ALL.iter().copied()).collect();
        let table = weft_toolkit::choose("table", name, &choices)?;
        let (module, _) = input::read_to_show(path, report)?;
        let printer = Printer::new(&module);
        let rows: Vec<_> = (1..=printer.row_count(table))
            .filter_map(|number| row(&printer, Token::new(table, number)))
            .collect();
        let summary = format!("{table:?}: {}", count(rows.len(), "row", "rows"));
        report.content = Some(Box::new(Content::Rows(rows)));
        Ok(summary)
    })
}

pub fn inspect_token(path: &Utf8Path, token: u32) -> Report {
    Report::of(format!("{} was not inspected", files::name_of(path)), |report| {
        let ((module, _), token) = (input::read_to_show(path, report)?, Token(token));
        let printer = Printer::new(&module);
        let row = row(&printer, token).ok_or_else(|| {
            let cause = match Table::from_number((token.0 >> 24) as u8) {
                Some(table) => format!(
                    "its {table:?} table has {}",
                    count(printer.row_count(table) as usize, "row", "rows")
                ),
                None => "that is neither a row of a table nor one of its strings".to_owned(),
            };
            error(
                NO_SUCH_ROW,
                path,
                format!(
                    "The assembly has no token {token}: {cause}. Tokens differ between builds."
                ),
            )
        })?;
        report.content = Some(Box::new(Content::Rows(vec![row])));
        Ok(token.table().map_or_else(
            || "a string literal".to_owned(),
            |table| format!("{table:?} row {}", token.row()),
        ))
    })
}
