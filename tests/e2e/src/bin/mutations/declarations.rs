//! Changes, adds or removes one row, and compares what the default mode finds with what a check of everything does.

use std::collections::BTreeSet;

use weft_image::metadata::Column;
use weft_model::{Module, Table, Token, rows};
use weft_verify::{Extent, Finding, verify_edit};

use crate::mutate::Random;
use crate::{Scores, Subject};

/// Those that are edited most often stand twice.
const TABLES: [Table; 15] = [
    Table::TypeDef,
    Table::TypeDef,
    Table::Field,
    Table::Field,
    Table::MethodDef,
    Table::MethodDef,
    Table::InterfaceImpl,
    Table::GenericParam,
    Table::GenericParamConstraint,
    Table::NestedClass,
    Table::MethodImpl,
    Table::CustomAttribute,
    Table::FieldLayout,
    Table::TypeRef,
    Table::MemberRef,
];

/// Returns how many of the edits made an error.
pub fn run(subject: &Subject, count: usize, seed: u64, scores: &mut Scores) -> usize {
    let mut random = Random(seed);
    let mutants = std::iter::repeat_with(|| {
        let mut edited = subject.module.clone();
        mutate(&mut edited, &mut random).map(|description| (edited, description))
    });
    let mut faulty = 0;
    for (edited, description) in mutants.flatten().take(count) {
        let [changed, all] = [Extent::Changed, Extent::All].map(|extent| {
            let findings =
                verify_edit(&subject.module, &edited, &subject.framework, extent).findings;
            let errors = findings.into_iter().filter(Finding::is_error);
            errors.map(|it| it.diagnostic().message).collect::<BTreeSet<_>>()
        });
        faulty += usize::from(!all.is_empty());
        if let Some(missed) = all.difference(&changed).next() {
            scores.note_weaker(subject, &format!("{description}: {missed}"));
        }
    }
    faulty
}

fn mutate(module: &mut Module, random: &mut Random) -> Option<String> {
    let table = random.pick(&TABLES)?;
    let tokens: Vec<Token> = module.tokens(table).collect();
    let (token, other) = (random.pick(&tokens)?, random.pick(&tokens)?);
    let name = format!("{table:?} {token} of {}", module.row_name(token));
    match random.below(8) {
        0 => {
            module.remove(token);
            Some(format!("{name} is removed"))
        }
        1 => {
            let owner = random.pick(&module.ids::<rows::TypeDef>().collect::<Vec<_>>())?;
            if let Some(id) = token.id::<rows::MethodDef>() {
                module.add_child(owner, module.get(id));
            } else if let Some(id) = token.id::<rows::Field>() {
                module.add_child(owner, module.get(id));
            } else {
                module.add(rows::InterfaceImpl { class: owner, ..module.get(token.id()?) });
            }
            Some(format!("{name} is added to {}", module.type_name(owner)))
        }
        _ => {
            let column = random.below(table.columns().len());
            let old = module.cell(table, token.row(), column);
            let new = match table.columns()[column] {
                Column::List(_) | Column::Rva => return None,
                // The low bits hold the access, and most that matters.
                Column::U16 | Column::U32 => old ^ 1 << random.below(14).min(random.below(16)),
                _ => module.cell(table, other.row(), column),
            };
            module.set_cell(table, token.row(), column, new);
            let column = table.column_names()[column];
            (old != new).then(|| format!("{name} has the {column} {new:#x} for {old:#x}"))
        }
    }
}
