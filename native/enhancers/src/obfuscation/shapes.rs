//! The parts of generated names by which the trimmer knows closures, lambdas, local functions and state machines.

use weft_model::{INJECTED_PREFIX, Table};

/// Renames only the rest. Putting the old names back into the result gives the old name exactly.
pub(super) fn rename_within_shape(
    table: Option<Table>,
    name: &str,
    rename: &mut dyn FnMut(&str) -> String,
) -> String {
    let parts = name.strip_prefix('<').and_then(|rest| rest.rsplit_once('>'));
    let Some((outer, rest)) = parts.filter(|_| !name.starts_with(INJECTED_PREFIX)) else {
        return rename(name);
    };
    let is_number = |text: &str| text.bytes().all(|it| it.is_ascii_digit() || b"_#".contains(&it));
    match (table, outer, rest.split_at_checked(1)) {
        (Some(Table::TypeDef), "", Some((kind @ "c", rest)))
        | (Some(Table::Field), "", Some((kind @ "2", rest))) => format!("<>{kind}{}", rename(rest)),
        (Some(Table::TypeDef), _, Some(("d", numbers)))
        | (Some(Table::MethodDef), _, Some(("b", numbers)))
            if is_number(numbers) =>
        {
            format!("<{}>{rest}", rename(outer))
        }
        (Some(Table::MethodDef), ..) => {
            match rest.strip_prefix("g__").and_then(|rest| rest.rsplit_once('|')) {
                Some((function, numbers)) if is_number(numbers) => {
                    format!("<{}>g__{}|{numbers}", rename(outer), rename(function))
                }
                _ => rename(name),
            }
        }
        _ => rename(name),
    }
}
