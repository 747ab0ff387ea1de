//! What belongs together by the code: the two sides of a relation, and a relation and its foreign-key members.

use rustc_hash::FxHashMap;

use super::defaults::{simple_name, split};
use super::element::{Element, Tag};
use super::form::Form;
use super::keys::{Keys, Part};
use super::{Declared, Remark};
use crate::persistence::classes::{Member, Model, plain_name};
use crate::persistence::codes;

/// A member, with the class whose entry has it.
pub(super) type Side<'a> = (usize, &'a Member);

/// A reference, or a list without another side, and the members that hold its key.
pub(super) struct Pair<'a> {
    pub relation: Side<'a>,
    pub members: Vec<Side<'a>>,
    /// By `[ForeignKey]`, and not only by their names.
    pub is_declared: bool,
}

/// The declared inverse of a list, or else the one relation that can be it.
pub(super) fn other_side<'a>(model: &'a Model, (owner, list): Side<'_>) -> Option<&'a Member> {
    let relation = list.relation()?;
    let items = relation.target;
    if let Some(name) = &relation.inverse {
        return model.classes[items].member(name);
    }
    let others = |from: usize, to: usize| {
        model.classes[from].members.iter().filter(move |member| {
            member.field != list.field
                && member.relation().is_some_and(|it| it.target == to && it.inverse.is_none())
        })
    };
    let [back] = others(items, owner).collect::<Vec<_>>()[..] else { return None };
    let has_rival = others(owner, items).any(|rival| rival.is_list() || back.is_list());
    (!has_rival).then_some(back)
}

/// The list whose other side is this reference.
pub(super) fn list_of<'a>(model: &'a Model, (class, reference): Side<'_>) -> Option<Side<'a>> {
    let target = reference.relation()?.target;
    let lists = model.classes[target].members.iter().filter(|it| it.is_list());
    let mut lists = lists.filter(|it| it.relation().is_some_and(|it| it.target == class));
    let list = lists
        .find(|&it| other_side(model, (target, it)).is_some_and(|it| it.field == reference.field));
    Some((target, list?))
}

struct Finder<'a, 'r, 'e> {
    code: Declared<'a, 'r>,
    elements: &'e [&'e Element],
    /// By class, the members that are one value, by their plain names.
    values: Vec<FxHashMap<String, &'a Member>>,
}

pub(super) fn find<'a>(
    elements: &[&Element],
    code: Declared<'a, '_>,
    keys: &Keys,
    warnings: &mut Vec<Remark>,
) -> Vec<Pair<'a>> {
    let model = code.model;
    let values = model.classes.iter().map(|class| {
        class
            .members
            .iter()
            .filter(|it| it.is_value())
            .map(|it| (plain_name(&it.name), it))
            .collect()
    });
    let finder = Finder { code, elements, values: values.collect() };
    let mut pairs = Vec::new();
    for (number, class) in model.classes.iter().enumerate() {
        for member in &class.members {
            let relation = (number, member);
            let Some(target) = member.relation().map(|it| it.target) else { continue };
            let back = member.is_list().then(|| other_side(model, relation)).flatten();
            if back.is_some_and(|it| !it.is_list())
                || back.is_some() && member.annotations.foreign_key.is_none()
            {
                continue;
            }
            let (source, target) =
                if member.is_list() { (target, number) } else { (number, target) };
            let key = &keys[model.classes[target].root];
            let declared = finder.declared(relation, source, key).filter(|it| !it.is_empty());
            match declared {
                Some(members) if members.len() == key.len() && back.is_none() => {
                    pairs.push(Pair { relation, members, is_declared: true });
                }
                None if member.annotations.foreign_key.is_none() => {
                    let members = finder.by_name(relation, (source, target), key);
                    pairs.extend(members.map(|members| Pair { relation, members, is_declared: false }));
                }
                _ => warnings.push(idle(member, "does not name a stored member for each part of the key. Name them, in the key's order")),
            }
        }
    }
    for class in &model.classes {
        for member in
            class.members.iter().filter(|it| it.is_value() && it.annotations.foreign_key.is_some())
        {
            if !pairs.iter().flat_map(|it| &it.members).any(|it| it.1.field == member.field) {
                warnings.push(idle(
                    member,
                    "names no reference of its class whose key it can hold. Name one",
                ));
            }
        }
    }
    pairs
}

fn idle(member: &Member, problem: &str) -> Remark {
    let message = format!("[ForeignKey] has no effect on {}, because it {problem}.", member.name);
    Remark::in_code(member.field, message).coded(codes::IDLE_ANNOTATION)
}

impl<'a> Finder<'a, '_, '_> {
    fn value(&self, class: usize, name: &str) -> Option<Side<'a>> {
        let name = plain_name(name);
        self.code.model.ancestry(class).find_map(|it| Some((it, *self.values[it].get(&name)?)))
    }

    /// `[ForeignKey]` can stand on the relation, on its other side or on the members.
    fn declared(&self, relation: Side<'a>, source: usize, key: &[Part]) -> Option<Vec<Side<'a>>> {
        let model = self.code.model;
        let list = if relation.1.is_list() { None } else { list_of(model, relation) };
        if let Some(names) =
            [relation].iter().chain(&list).find_map(|it| it.1.annotations.foreign_key.as_ref())
        {
            return Some(
                split(names, key.len()).iter().filter_map(|it| self.value(source, it)).collect(),
            );
        }
        let all = model
            .ancestry(source)
            .flat_map(|it| model.classes[it].members.iter().map(move |member| (it, member)));
        let names_it = |it: &Side<'_>| {
            let name =
                it.1.annotations
                    .foreign_key
                    .as_ref()
                    .filter(|_| it.1.is_value() && !relation.1.is_list());
            name.is_some_and(|name| plain_name(name) == plain_name(&relation.1.name))
        };
        let mut members: Vec<_> = all.filter(names_it).collect();
        members.sort_by_key(|it| it.1.annotations.order);
        Some(members)
    }

    /// `BlogId` for `Blog`. A part of a longer key can also be in a member of its own name, such as `TenantId`.
    fn by_name(
        &self,
        relation: Side<'a>,
        (source, target): (usize, usize),
        key: &[Part],
    ) -> Option<Vec<Side<'a>>> {
        let model = self.code.model;
        let leads_to = |from: usize, to: usize, is_list: bool| {
            let members = model.ancestry(from).flat_map(|it| &model.classes[it].members);
            members
                .filter(|it| {
                    it.is_list() == is_list && it.relation().is_some_and(|it| it.target == to)
                })
                .count()
        };
        let is_list = relation.1.is_list();
        let prefix =
            if is_list { simple_name(&model.classes[target].name) } else { &relation.1.name };
        let mut has_prefixed = false;
        let of_part = |part: &Part| {
            let prefixed = |name: &str| self.value(source, &format!("{prefix}{name}"));
            let member = prefixed(&part.name).or_else(|| prefixed("Id").filter(|_| key.len() == 1));
            has_prefixed |= member.is_some();
            let is_telling = key.len() > 1 && part.name.len() > 2 && part.name.ends_with("Id");
            let member = member.or_else(|| self.value(source, &part.name).filter(|_| is_telling));
            member.filter(|&it| it.1.annotations.foreign_key.is_none() && self.fits(it, part))
        };
        let members: Vec<_> = key.iter().map(of_part).collect::<Option<_>>()?;
        let is_related = model.classes[source].root == model.classes[target].root;
        let is_clear = match is_list {
            true => {
                !is_related
                    && leads_to(target, source, true) == 1
                    && leads_to(source, target, false) == 0
            }
            false => has_prefixed || !is_related && leads_to(source, target, false) == 1,
        };
        is_clear.then_some(members)
    }

    fn fits(&self, (class, member): Side<'_>, part: &Part) -> bool {
        let entry = self.elements[class].of_value(&member.name);
        let entry = entry.filter(|it| it.tag == Tag::Key || !it.is_filled_by_database());
        entry
            .and_then(|it| Form::of(self.code, it, member).ok())
            .is_some_and(|it| it.scalar.is_like(part.scalar))
    }
}
