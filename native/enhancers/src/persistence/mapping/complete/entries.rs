//! What new entries say, and what old ones mean by leaving something out.

use weft_toolkit::source::Nullability;

use crate::persistence::classes::{
    Class, Conversion, Kind, Leaf, Member, Model, plain_name, without_nullable,
};
use crate::persistence::mapping::defaults::{self, Names, simple_name, tag_of};
use crate::persistence::mapping::element::{Element, Tag};
use crate::persistence::mapping::form::Form;
use crate::persistence::mapping::{Declared, Result, wishes};

pub(super) fn fill_class(element: &mut Element, class: &Class) {
    if class.parent.is_none() {
        let version = element.is("readOnly").then(|| ("versionColumn", String::new()));
        element.fill(version.into_iter().chain(defaults::of_root(&class.name)));
    }
    element.fill([("classValue", simple_name(&class.name).to_owned())]);
    for entry in &mut element.children {
        if matches!(entry.tag, Tag::Field | Tag::Reference) || entry.has_link() {
            entry.fill(defaults::of_member(entry.tag, &class.name, entry.name()));
        }
    }
}

pub(super) fn new_class(
    model: &Model,
    class: &Class,
    tables: &mut Names,
    class_values: &mut Names,
) -> Element {
    let mut element = Element::new(Tag::Class, vec![("name", class.name.clone())]);
    element.subject = Some(class.id.token());
    let simple_name = simple_name(&class.name);
    let class_value = class_values.unique(simple_name);
    if class.parent.is_some() {
        element.fill([("base", model.classes[class.root].name.clone())]);
    } else {
        let table = class.annotations.table.clone().unwrap_or_else(|| tables.unique(simple_name));
        element.fill([("table", table)]);
        element.fill(
            wishes::of_class(&class.annotations).into_iter().map(|it| (it.attribute, it.value)),
        );
        let stamp = class.members.iter().find(|it| it.annotations.is_timestamp && it.is_value());
        let version = stamp.map(column_of).or(class.annotations.is_read_only.then(String::new));
        element.fill(
            version
                .map(|it| ("versionColumn", it))
                .into_iter()
                .chain(defaults::of_root(&class.name)),
        );
    }
    if class.parent.is_some() || class_value != simple_name {
        element.fill([("classValue", class_value)]);
    }
    element
}

fn column_of(member: &Member) -> String {
    member.annotations.column.clone().unwrap_or_else(|| defaults::value_column(&member.name))
}

/// Gives the class its key.
pub(super) fn complete_root(
    element: &mut Element,
    code: Declared<'_, '_>,
    class: &Class,
    is_new: bool,
) -> Result<()> {
    let can_be_key = |it: &&Member| it.is_value() || matches!(it.kind, Kind::Reference(_));
    let mut marked: Vec<_> =
        class.members.iter().filter(|it| it.annotations.is_key).filter(can_be_key).collect();
    marked.sort_by_key(|it| it.annotations.order);
    let is_free = |member: &&Member| element.child(Tag::Field, &member.name).is_none();
    let usual = usual_key(code, class, defaults::is_id).filter(is_free);
    let only_marked =
        marked.first().copied().filter(|it| marked.len() == 1 && it.is_value()).filter(is_free);

    let count = element.all(Tag::Key).count();
    if count == 0 {
        // As in EF Core. Any other entry may be for a table that has another key.
        let own_id = plain_name(&format!("{}Id", simple_name(&class.name)));
        let named = usual_key(code, class, |name| plain_name(name) == own_id)
            .filter(|_| is_new && !class.members.iter().any(|it| defaults::is_id(&it.name)));
        let members = if marked.is_empty() {
            vec![usual.or(named)]
        } else {
            marked.into_iter().map(Some).collect()
        };
        for member in members {
            element.children.push(new_key(code, member)?);
        }
        return Ok(());
    }
    for key in element.children.iter_mut().filter(|it| it.tag == Tag::Key) {
        match usual.or(only_marked).filter(|_| count == 1 && key.get("member").is_none()) {
            // An entry from before there were types stays as it is.
            Some(member) if usual.is_some() && key.get("type").is_none() => {
                key.fill([("member", member.name.clone())])
            }
            Some(member) => key.set("member", &member.name),
            None => {}
        }
        let name = key.given("member").unwrap_or_default().to_owned();
        if class.member(&name).is_none_or(|it| it.relation().is_none()) {
            let own = (count > 1).then(|| ("column", defaults::value_column(&name)));
            key.fill(own.into_iter().chain(defaults::of_member(Tag::Key, &class.name, "")));
        }
    }
    Ok(())
}

/// The member that is the key unless something says otherwise.
fn usual_key<'a>(
    code: Declared<'_, '_>,
    class: &'a Class,
    is_named: impl Fn(&str) -> bool,
) -> Option<&'a Member> {
    let member = class.members.iter().find(|it| is_named(&it.name)).filter(|it| it.is_value())?;
    let mut entry = Element::new(Tag::Key, Vec::new());
    entry.fill(member.annotations.converter.clone().map(|it| ("converter", it)));
    let is_plain = *without_nullable(code.resolver.own, &member.field_type) == member.field_type;
    let is_fit = Form::of(code, &entry, member).map_or(true, |it| it.scalar.is_usual_key(&it.of));
    (is_plain && is_fit).then_some(member)
}

fn new_key(code: Declared<'_, '_>, member: Option<&Member>) -> Result<Element> {
    let mut key = Element::new(Tag::Key, Vec::new());
    let Some(member) = member else {
        key.fill(defaults::of_member(Tag::Key, "", ""));
        key.fill([("type", Form::HIDDEN_KEY.scalar.word().to_owned())]);
        return Ok(key);
    };
    key.subject = Some(member.field.token());
    key.fill([("member", member.name.clone())]);
    if member.is_value() {
        let is_usual = defaults::is_id(&member.name) && member.annotations.column.is_none();
        key.fill([(
            "column",
            if is_usual { defaults::KEY_COLUMN.to_owned() } else { column_of(member) },
        )]);
        describe_value(code, &mut key, member)?;
    }
    Ok(key)
}

/// It has no column or table yet, since the names of all others must be known for that.
pub(super) fn new_member(code: Declared<'_, '_>, leaf: &Leaf<'_>) -> Result<Element> {
    let member = leaf.member;
    let mut entry = Element::new(tag_of(member), vec![("name", leaf.path.clone())]);
    entry.subject = Some(member.field.token());
    if member.is_value() {
        describe_value(code, &mut entry, member)?;
    } else if let Some(relation) = member.relation() {
        entry.fill([("target", code.model.classes[relation.target].name.clone())]);
    }
    // A value object's own column would have nothing to say if it were never null, so only [Required] counts there.
    let is_never_null =
        member.nullability == Nullability::NotNull && !matches!(member.kind, Kind::Embedded(_));
    let is_own = !member.annotations.is_timestamp;
    if (is_never_null || member.annotations.is_required)
        && is_own
        && defaults::can_be_required(leaf)
    {
        entry.fill([("required", true.to_string())]);
    }
    Ok(entry)
}

fn describe_value(code: Declared<'_, '_>, entry: &mut Element, member: &Member) -> Result<()> {
    let wishes = wishes::of_member(&member.annotations, entry.tag).into_iter();
    entry.fill(wishes.filter(|it| it.attribute != "column").map(|it| (it.attribute, it.value)));
    // Another class that shares the member may have the only mention of its converter.
    if let Kind::Converted(Conversion::Class(name)) = &member.kind {
        entry.fill([("converter", name.clone())]);
    }
    let scalar = Form::of(code, entry, member)?.scalar;
    if !scalar.has_length() || member.annotations.is_timestamp {
        entry.unset("maxLength");
    }
    entry.fill([("type", scalar.word().to_owned())]);
    Ok(())
}
