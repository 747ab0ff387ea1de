//! Checks the text that an entry puts into a column's definition.

use crate::persistence::classes::Scalar;
use crate::persistence::limits::NAME_BYTES;
use crate::persistence::mapping::element::Element;
use crate::persistence::mapping::form::Form;
use crate::persistence::mapping::schema::{Column, Source};
use crate::persistence::mapping::wishes::SQL_TYPES;
use crate::persistence::mapping::{Remark, Result};

pub(super) fn sql_name<'n>(element: &Element, attribute: &str, name: &'n str) -> Result<&'n str> {
    if name.is_empty() || name.len() > NAME_BYTES || name.contains(char::is_control) {
        let message = format!(
            "The {attribute} '{name}' is no SQL name. Use 1 to {NAME_BYTES} bytes of plain text."
        );
        return Err(Remark::about(element, message));
    }
    Ok(name)
}

pub(super) fn typed_column(entry: &Element, form: &Form) -> Result<Column> {
    let name = sql_name(entry, "column", entry.get("column").unwrap_or_default())?;
    let mut column = Column::new(name, form.scalar, form.of.clone());
    entry.choice("type", &Scalar::WORDS)?;
    for (own, attribute) in column.sql_types.iter_mut().zip(SQL_TYPES) {
        if let Some(text) = entry.given(attribute).filter(|it| !is_type_name(it)) {
            let message =
                format!("'{text}' is no SQL type. Write only the type, such as numeric(10, 2).");
            return Err(Remark::about(entry, message));
        }
        *own = entry.given(attribute).map(str::to_owned);
    }
    if let Some(text) = entry.given("maxLength") {
        let length = text.parse().ok().filter(|&it| it > 0 && form.scalar.has_length());
        let message = || {
            format!(
                "maxLength cannot be '{text}' here. Give text or bytes a number above 0, or remove it."
            )
        };
        column.max_length = Some(length.ok_or_else(|| Remark::about(entry, message()))?);
    }
    Ok(column)
}

pub(super) fn source(entry: &Element) -> Result<Source> {
    let expression = |attribute| match entry.given(attribute) {
        Some(text) if !is_expression(text) => {
            let message = format!(
                "'{text}' is not one SQL expression. Close its quotes and parentheses, and leave out comments, \
                 parameters, backslashes and semicolons."
            );
            Err(Remark::about(entry, message))
        }
        text => Ok(text.map(str::to_owned)),
    };
    let (default, computed) = (expression("default")?, expression("computed")?);
    let is_generated = entry.flag("generated")?.unwrap_or(false) || default.is_some();
    let is_read_only = entry.flag("readOnly")?.unwrap_or(false) || computed.is_some();
    match (is_generated, is_read_only) {
        (false, false) => Ok(Source::Member),
        (true, false) => Ok(Source::Insert(default)),
        (false, true) => Ok(Source::Database(computed)),
        (true, true) => {
            let message = "A column that is readOnly or computed cannot have generated or default too. Keep one.";
            Err(Remark::about(entry, message))
        }
    }
}

/// Whether the text is words, quoted names and at most one list of numbers, and so cannot end a definition.
fn is_type_name(text: &str) -> bool {
    let is_words = |part: &str| part.chars().all(|it| it.is_alphanumeric() || " _.".contains(it));
    let is_name =
        |part: &str| part.matches('"').count().is_multiple_of(2) && part.split('"').all(is_words);
    let is_numbers =
        |part: &str| part.split(',').all(|number| number.trim().parse::<u32>().is_ok());
    let Some((name, rest)) = text.split_once('(') else { return is_name(text) };
    !name.is_empty()
        && is_name(name)
        && rest.split_once(')').is_some_and(|(numbers, rest)| is_numbers(numbers) && is_words(rest))
}

/// Whether the text stays within the parentheses that the scripts put around it, in every dialect.
fn is_expression(text: &str) -> bool {
    let (mut quote, mut depth, mut last) = (None, 0_usize, ' ');
    for it in text.chars() {
        match (quote, it) {
            _ if it == '\\' || it.is_control() => return false,
            (Some(open), _) => quote = (it != open).then_some(open),
            (None, '\'' | '"') => quote = Some(it),
            (None, '(') => depth += 1,
            (None, ')') if depth > 0 => depth -= 1,
            (None, ')' | ';' | '`' | '#' | '?' | '@' | '$' | '[' | '{') => return false,
            (None, _) if matches!((last, it), ('-', '-') | ('/', '*')) => return false,
            (None, _) => {}
        }
        last = it;
    }
    quote.is_none() && depth == 0
}
