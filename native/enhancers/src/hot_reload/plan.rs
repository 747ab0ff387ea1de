//! The file from which the source generator learns what Weft has done. `Plan.cs` reads it.
//!
//! Each line is a kind of rule and its words, with tabs between them.

use camino::Utf8PathBuf;
use weft_model::flags::access;
use weft_model::{Module, Result};
use weft_toolkit::source::{FieldRole, Source};
use weft_toolkit::{Reload, Rule};

use super::survey::Members;
use super::{HotReload, Treatment};

/// In place of the type within which a word counts.
const ANYWHERE: &str = "*";

pub(super) fn for_everything(treatment: Treatment, inputs: &[Utf8PathBuf]) -> String {
    let inputs = inputs.iter().map(|path| format!("input\t{path}\n"));
    inputs.chain([format!("everything\t{treatment:?}\n")]).collect()
}

pub(super) fn write(
    reload: &HotReload,
    original: &Module,
    members: &Members,
    notes: &Reload,
) -> Result<String> {
    let source = Source::new(original);
    let mut lines: Vec<String> = reload.inputs.iter().map(|it| format!("input\t{it}")).collect();
    lines.extend(reload.floor.map(|it| format!("everything\t{:?}", reload.allowed(it))));
    let word = |treatment, scope: &str, word: &str| {
        format!("word\t{:?}\t{scope}\t{word}", reload.allowed(treatment))
    };
    for rule in &notes.rules {
        lines.push(match rule {
            Rule::Everything => format!("everything\t{:?}", Treatment::Pin),
            Rule::Members(patterns) => format!("members\t{patterns}"),
            Rule::Functions(patterns) => format!("functions\t{patterns}"),
            Rule::Data(id) if !original.contains(id.token()) => continue,
            Rule::Data(id) => format!("data\t{}", source.type_name(*id)),
            Rule::Notifying => "notifying".to_owned(),
            Rule::Word(text) => word(Treatment::Restore, ANYWHERE, text),
            Rule::PinnedWord(text) => word(Treatment::Pin, ANYWHERE, text),
        });
    }
    for (&field, accessors) in notes.fields.iter().filter(|it| original.contains(it.0.token())) {
        let row = original.get(field);
        let owner = source.type_name(original.declaring_type(field));
        let treatment = accessors.map_or(Treatment::Pin, |_| Treatment::Repair);
        let is_private = row.flags & access::MASK == access::PRIVATE;
        let name = original.string(row.name);
        let names = match FieldRole::of(original, field) {
            // Only accessors and constructors reach it. C# has a keyword for it, and Visual Basic its name.
            FieldRole::Backing(_) => ["field", name],
            role => [role.name().unwrap_or(name), name],
        };
        lines.extend(
            names.map(|it| word(treatment, if is_private { &owner } else { ANYWHERE }, it)),
        );
        lines.push(format!("data\t{owner}"));
    }
    for (&method, member) in members {
        let owner = source.type_name(original.declaring_type(method));
        let name = original.string(original.get(method).name);
        let count = original.method_sig(method.token())?.params.len();
        lines.push(format!("member\t{:?}\t{owner}\t{name}\t{count}", member.treatment));
    }
    lines.sort_unstable();
    lines.dedup();
    Ok(lines.into_iter().map(|line| line.replace(['\r', '\n'], " ") + "\n").collect())
}
