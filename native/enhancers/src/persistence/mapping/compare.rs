//! An entry wins over the code. This warns where the two disagree.

use weft_toolkit::source::Nullability;

use super::defaults::{self, join};
use super::element::{Element, Tag};
use super::pairs::Pair;
use super::schema::{Schema, Storage, Table};
use super::wishes::{self, SQL_TYPES, Wish};
use super::{Declared, Remark};
use crate::persistence::classes::{Class, Leaf, Member, Scalar};
use crate::persistence::codes;

pub(super) fn all(
    elements: &[&Element],
    code: Declared<'_, '_>,
    pairs: &[Pair<'_>],
    schema: &Schema,
) -> Vec<Remark> {
    let mut warnings = Vec::new();
    for ((class, &element), mapping) in code.model.classes.iter().zip(elements).zip(&schema.classes)
    {
        let table = &schema.tables[mapping.table];
        if class.parent.is_none() {
            let unmet = wishes::of_class(&class.annotations)
                .into_iter()
                .filter(|it| !it.is_met_by(element));
            warnings.extend(
                unmet.map(|it| disagreement(class.id, &class.name, &unmet_wish(&it, element))),
            );
            warnings.extend(other_key(class, element));
        }
        let entries = element.by_member();
        for leaf in code.model.leaves(class) {
            let Some(&entry) = entries.get(leaf.path.as_str()) else { continue };
            let subject = format!("{}.{}", class.name, leaf.path);
            let column = match mapping.members.get(&leaf.path) {
                Some(&Storage::Value { column, .. }) => Some(column),
                _ => None,
            };
            let problems = member_problems(
                &leaf,
                entry,
                (table, column),
                (class, is_apart(leaf.member, entry, elements)),
            );
            warnings
                .extend(problems.iter().map(|it| disagreement(leaf.member.field, &subject, it)));
            let column = column.filter(|&it| table.version_column != Some(it));
            warnings.extend(
                column.and_then(|it| changed_type(entry, &subject, table.columns[it].scalar)),
            );
        }
        let keyless = element.all(Tag::Key).find(|it| it.member().is_none());
        warnings.extend(keyless.and_then(|it| changed_type(it, "its key", Scalar::Int64)));
        warnings.extend(element.live().chain([element]).filter_map(dotted_table));
    }
    warnings.extend(pairs.iter().filter_map(|pair| unrelated(pair, code, schema)));
    warnings
}

fn disagreement(row: impl Into<weft_model::Token>, subject: &str, problem: &str) -> Remark {
    let message = format!("The mapping's entry for {subject} wins over the code: {problem}.");
    Remark::in_code(row, message).coded(codes::DISAGREEMENT)
}

fn unmet_wish(wish: &Wish, entry: &Element) -> String {
    let Wish { annotation, attribute, value } = wish;
    let own = entry.get(attribute).map_or("none".to_owned(), |it| format!("\"{it}\""));
    format!(
        "[{annotation}] asks for {attribute}=\"{value}\", and it has {own}. Change the attribute, or the entry \
         together with the database"
    )
}

/// Whether neither entry stores a relation through the other side that the code declares.
fn is_apart(member: &Member, entry: &Element, elements: &[&Element]) -> bool {
    let Some((target, name)) =
        member.relation().and_then(|it| Some((it.target, it.inverse.as_deref()?)))
    else {
        return false;
    };
    let far = elements[target].child(Tag::List, name);
    entry.get("inverse") != Some(name)
        && far.is_none_or(|far| far.get("inverse") != Some(&member.name))
}

fn other_key(class: &Class, element: &Element) -> Option<Remark> {
    let marked: Vec<_> = class.members.iter().filter(|it| it.annotations.is_key).collect();
    let mapped: Vec<_> = element.all(Tag::Key).filter_map(Element::member).collect();
    let is_same =
        marked.len() == mapped.len() && marked.iter().all(|it| mapped.contains(&it.name.as_str()));
    let first = marked.first().filter(|_| !is_same)?;
    let problem = format!(
        "[Key] is on {}, and its key is {}. Move the attribute, or change the table's key and the <key> entries",
        marked.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(" and "),
        if mapped.is_empty() { "a number of its own".to_owned() } else { mapped.join(" and ") }
    );
    Some(disagreement(first.field, &class.name, &problem))
}

fn member_problems(
    leaf: &Leaf<'_>,
    entry: &Element,
    (table, column): (&Table, Option<usize>),
    (class, is_apart): (&Class, bool),
) -> Vec<String> {
    let (member, own) = (leaf.member, &leaf.member.annotations);
    let is_version = column.is_some() && column == table.version_column;
    let is_met = |wish: &Wish| match wish.attribute {
        "generated" if entry.tag == Tag::Key => wish.value == table.is_key_generated.to_string(),
        // Where a value object is used twice, only one use can have the name.
        "column" if leaf.path.contains('.') => {
            entry.get("column").is_some_and(|it| it.ends_with(&wish.value))
        }
        "maxLength" if is_version => true,
        _ => wish.is_met_by(entry),
    };
    let mut wishes = wishes::of_member(own, entry.tag);
    wishes
        .retain(|it| member.is_value() || entry.tag == Tag::Reference && it.attribute == "column");
    wishes.dedup_by(|next, it| {
        SQL_TYPES.contains(&next.attribute) && SQL_TYPES.contains(&it.attribute)
    });
    let has_portable_type = wishes.iter().any(|it| SQL_TYPES.contains(&it.attribute));
    let mut problems: Vec<_> =
        wishes.iter().filter(|it| !is_met(it)).map(|it| unmet_wish(it, entry)).collect();

    let is_required = entry.is("required");
    let takes_null = column.is_none_or(|it| !table.columns[it].is_required) && !is_required;
    let others = [
        (
            leaf.is_not_mapped,
            "it is stored although it is [NotMapped]. Remove the entry to stop that, or the attribute",
        ),
        (
            own.is_required && takes_null && defaults::can_be_required(leaf),
            "it is [Required], and its column takes NULL. Fill the column and add required=\"true\", or remove the attribute",
        ),
        (
            own.inverse.is_some() && is_apart,
            "it is stored apart from its [InverseProperty]. Move the data and give one of the two entries an inverse, \
             or remove the attribute",
        ),
        (
            is_required && member.nullability == Nullability::Nullable && !own.is_required,
            "it can be null, which required=\"true\" refuses. Remove that, and NOT NULL from the column",
        ),
        (
            own.is_timestamp && !is_version && class.parent.is_none(),
            "it is a [Timestamp], but not in the class's versionColumn. Give it that column, or remove the attribute",
        ),
        (
            own.is_concurrency_check && table.version_column.is_none(),
            "it asks for a [ConcurrencyCheck], and its class has no versionColumn. Add one, or remove the attribute",
        ),
        (
            own.type_name.is_some()
                && member.is_value()
                && !has_portable_type
                && SQL_TYPES.iter().all(|it| entry.given(it).is_none()),
            "the TypeName of its [Column] does not say which database it is for. Give the entry that type as \
             sqliteType, postgresqlType or mariadbType, or remove it",
        ),
    ];
    problems.extend(others.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    problems
}

fn changed_type(entry: &Element, subject: &str, now: Scalar) -> Option<Remark> {
    let before = entry.choice("type", &Scalar::WORDS).ok()?.filter(|it| !it.is_like(now))?;
    let message = format!(
        "The column \"{}\" was made for {} values, and {subject} now gives it {now} values, so stored rows may \
         not load or be found. Convert the column, if it holds any, and then set type=\"{now}\".",
        entry.get("column").unwrap_or_default(),
        before.word(),
        now = now.word()
    );
    Some(Remark::about(entry, message).coded(codes::CHANGED_TYPE))
}

fn dotted_table(entry: &Element) -> Option<Remark> {
    let (schema, table) =
        entry.get("table").filter(|_| entry.get("schema").is_none())?.split_once('.')?;
    let message = format!(
        "\"{schema}.{table}\" is taken as one name, with its dot. For a table in a schema, write \
         schema=\"{schema}\" table=\"{table}\". To keep the dot, add schema=\"\"."
    );
    Some(Remark::about(entry, message).coded(codes::DOTTED_TABLE))
}

/// Names alone count only where Weft chose the relation's storage, since a user who did so may mean the two to differ.
fn unrelated(pair: &Pair<'_>, code: Declared<'_, '_>, schema: &Schema) -> Option<Remark> {
    let storage =
        |(class, member): (usize, &Member)| schema.classes[class].members.get(&member.name);
    let table = &schema.tables[schema.classes[pair.members[0].0].table];
    let of_members = pair.members.iter().map(|&it| match storage(it) {
        Some(&Storage::Value { column, .. }) => Some(column),
        _ => None,
    });
    let wanted: Vec<usize> = of_members.collect::<Option<_>>()?;
    let columns = match storage(pair.relation)? {
        &Storage::Keys { foreign_key, .. } => &table.foreign_keys[foreign_key].columns[..],
        _ => &[],
    };
    let is_numbered = |&column: &usize| {
        let name = table.columns[column].name.trim_end_matches(|it: char| it.is_ascii_digit());
        !wanted.contains(&column)
            && wanted.iter().any(|&it| table.columns[it].name.eq_ignore_ascii_case(name))
    };
    if columns == wanted || !(pair.is_declared || columns.iter().any(is_numbered)) {
        return None;
    }
    let (class, relation) = pair.relation;
    let members: Vec<_> = pair.members.iter().map(|it| it.1.name.as_str()).collect();
    let problem = format!(
        "it is stored apart from {}, so neither follows the other. Move its data, and give it column=\"{}\"",
        members.join(" and "),
        join(wanted.iter().map(|&it| &table.columns[it].name))
    );
    let subject = format!("{}.{}", code.model.classes[class].name, relation.name);
    Some(disagreement(relation.field, &subject, &problem))
}
