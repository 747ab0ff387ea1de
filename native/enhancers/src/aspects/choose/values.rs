//! Which aspects the parameters, results, properties, fields and events of a type get.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::flags::{field, method, semantics};
use weft_model::{
    EventId, FieldId, Home, MethodId, Module, ParamId, PropertyId, Table, Token, TypeDefId,
    Unresolved,
};
use weft_toolkit::source::{FieldRole, MethodName, backing_field};

use super::{Candidate, Chooser};
use crate::aspects::advice::Kind;
use crate::aspects::application::Application;
use crate::aspects::host::Seat;
use crate::aspects::member::Members;
use crate::aspects::targets::Uses;
use crate::aspects::values::{AdvisedField, Spot, ValueUse, is_direct};
use crate::aspects::{records, traits};

pub(super) fn may_advise_fields(application: &Application<'_>) -> bool {
    application.aspect.advises_values || application.aspect.has(Kind::OnRaise)
}

impl<'a, 'r: 'a> Chooser<'a, 'r> {
    /// In the order of the parameters, and then the result.
    pub(super) fn choose_values(
        &mut self,
        whole: Candidate<'_, 'r>,
        method: MethodId,
        role: u16,
    ) -> Result<Vec<ValueUse<'r>>, Unresolved> {
        if !self.advises_fields && !whole.inherited.iter().any(|it| it.aspect.advises_values) {
            return Ok(Vec::new());
        }
        let (types, is_own) = (self.types, whole.supplier.is_none());
        let module = whole.supplier.map_or(self.module, |it| types.module(it.definition.home));
        let count = module.call_shape(method.token())?.params as usize;
        let mut rows = vec![Token::NULL; count + 1];
        for id in module.params(method).filter(|_| is_own) {
            rows.get_mut(usize::from(module.get(id).sequence))
                .into_iter()
                .for_each(|it| *it = id.token());
        }
        let is_accessor = matches!(role, semantics::GETTER | semantics::SETTER);
        // Only what the user has declared takes the aspects around it: not the members of a record, say.
        let is_declared = whole.traits & traits::EVENTS == 0
            && (is_accessor
                || !module.has_compiler_attribute(method, "CompilerGeneratedAttribute"));
        let mut uses = Vec::new();
        for sequence in (1..=count).chain([0]) {
            let seat = sequence.checked_sub(1).map_or(Seat::Result, Seat::Argument);
            let is_here =
                |it: &Application<'r>| it.sequence(types).map(|it| usize::from(it) == sequence);
            let is_of_property = role == semantics::SETTER && sequence == count;
            if is_of_property || role == semantics::GETTER && sequence == 0 {
                let kind = if is_of_property { Kind::OnValue } else { Kind::OnGet };
                let found = self.choose_for_property(whole, (rows[sequence], kind), |it| {
                    is_here(it).unwrap_or(true)
                })?;
                ValueUse::add(&mut uses, found, Spot { seat, kind, is_of_property: true });
            }
            if is_of_property {
                continue;
            }
            let is_open = is_declared && !(is_accessor && sequence == 0);
            let kind = if sequence == 0 { traits::RESULTS } else { traits::PARAMETERS };
            let (parameter, property) = (rows[sequence], self.property_declared_by(rows[sequence]));
            let rows = [&[parameter][..], &property, whole.rows].concat();
            let candidate = Candidate {
                rows: &rows,
                traits: whole.traits & !(traits::GETTERS | traits::SETTERS) | kind,
                ..whole
            };
            // An aspect on a property or on its accessor is about the property's value, and not about an index.
            let is_near_property = |it: &Application<'r>| {
                is_accessor && matches!(it.parent.table(), Some(Table::Property | Table::MethodDef))
            };
            let mut found = self.gather(candidate, |it| {
                it.aspect.has(Kind::OnValue)
                    && is_here(it).unwrap_or_else(|| is_open && !is_near_property(it))
            })?;
            if property != [Token::NULL; 2] {
                // Those run when the constructor stores the parameter.
                found.retain(|it| !is_direct(it, &property));
                self.of_positional.insert(parameter, found.clone());
            }
            ValueUse::add(
                &mut uses,
                found,
                Spot { seat, kind: Kind::OnValue, is_of_property: false },
            );
        }
        Ok(uses)
    }

    /// Null unless the current type is a record that declares the property that way.
    fn positional_parameter(&self, name: &str) -> Token {
        let all =
            self.positional.get_or_init(|| records::positional_parameters(self.module, self.owner));
        all.get(name).copied().unwrap_or_default()
    }

    /// The field and the property of a positional parameter, or else nulls.
    fn property_declared_by(&self, parameter: Token) -> [Token; 2] {
        let module = self.module;
        let name = parameter.id().map(|it: ParamId| module.string(module.get(it).name));
        let name =
            name.filter(|it| !parameter.is_null() && self.positional_parameter(it) == parameter);
        name.and_then(|it| module.find_property(self.owner, it)).map_or([Token::NULL; 2], |it| {
            [backing_field(module, it).unwrap_or_default().token(), it.token()]
        })
    }

    /// `row` is that of the setter's value or of the getter's result.
    fn choose_for_property(
        &mut self,
        accessor: Candidate<'_, 'r>,
        (row, kind): (Token, Kind),
        is_wanted: impl Fn(&Application<'r>) -> bool,
    ) -> Result<Uses<'r>, Unresolved> {
        let (module, on) = (self.module, self.on);
        let property = accessor.rows.get(1).copied().filter(|it| !it.is_null());
        let Some((property, (_, name))) =
            property.and_then(|it| Some((it, module.declared_member(it)?)))
        else {
            let rows = [&[row], accessor.rows].concat();
            return self.gather(Candidate { rows: &rows, ..accessor }, |it| {
                it.aspect.has(kind) && is_wanted(it)
            });
        };
        let name = module.string(name);
        let parameter = self.positional_parameter(name);
        let is_repeated = |it: &Application<'r>| {
            let mut on_property = on.get(&property).into_iter().flatten();
            it.parent == parameter && on_property.any(|other| other.aspect.class == it.aspect.class)
        };
        let name = MethodName { member: name.into(), ..accessor.name.clone() };
        let field = property.id().and_then(|it| backing_field(module, it)).unwrap_or_default();
        let rows = [row, accessor.member, field.token(), property, parameter];
        self.gather(Candidate { member: property, rows: &rows, name: &name, ..accessor }, |it| {
            let is_positional =
                it.home == Home::Own && it.parent == parameter && !parameter.is_null();
            it.aspect.has(kind) && if is_positional { !is_repeated(it) } else { is_wanted(it) }
        })
    }

    /// Adds those of the current type. `of_accessors` has what its methods inherit.
    pub fn choose_fields(
        &mut self,
        of_bases: &[Rc<Application<'r>>],
        of_accessors: &FxHashMap<MethodId, Uses<'r>>,
        members: &Rc<Members<'r>>,
        found: &mut Vec<AdvisedField<'r>>,
    ) -> Result<(), Unresolved> {
        let (module, owner) = (self.module, self.owner);
        let mut inherited = of_bases.iter().chain(of_accessors.values().flatten());
        if !self.advises_fields && !inherited.any(|it| may_advise_fields(it))
            || module.is_enum(owner)
        {
            return Ok(());
        }
        let Some(type_name) = self.source.plain_type(owner) else { return Ok(()) };
        for (member, field) in stored_members(module, owner) {
            let plain_name = module.declared_member(member).map_or("", |it| module.string(it.1));
            let name =
                MethodName { owner: type_name.clone(), member: plain_name.into(), is_inner: false };
            let (mut uses, parameter) = (Vec::new(), self.positional_parameter(plain_name));
            for &(kind, role, kind_traits) in kinds_of(member) {
                let accessor = module
                    .accessor(member, role)
                    .or_else(|| module.accessors(member).next().map(|it| it.1));
                let visible_as = accessor.map_or(member, Token::from);
                let inherited = match accessor {
                    Some(accessor) => of_accessors.get(&accessor).map_or(&[][..], |it| it),
                    None if self.host_aspect.is_some() => &[],
                    None => of_bases,
                };
                inherited.iter().for_each(|it| it.outcome.has_heirs.set(true));
                let candidate = Candidate {
                    member,
                    supplier: None,
                    rows: &[
                        field.map(Token::from).filter(|&it| it != member).unwrap_or_default(),
                        member,
                        parameter,
                    ],
                    name: &name,
                    traits: kind_traits | traits::of_member(module, visible_as),
                    visible_as,
                    takes_outer: self.host_aspect.is_none(),
                    inherited,
                };
                let is_wanted = |it: &Application<'r>| {
                    it.aspect.has(kind)
                        && (is_direct(it, &[parameter])
                            || !matches!(it.parent.table(), Some(Table::Param | Table::MethodDef)))
                };
                let mut found = self.gather(candidate, is_wanted)?;
                // With a setter, only the primary constructor writes the field, and it has advised its parameter.
                let given = self.of_positional.get(&parameter).filter(|_| {
                    kind == Kind::OnValue && module.accessor(member, semantics::SETTER).is_some()
                });
                found.retain(|it| {
                    !is_direct(it, &[parameter])
                        && !given.into_iter().flatten().any(|other| Rc::ptr_eq(it, other))
                });
                uses.extend(found.into_iter().map(|it| (kind, it)));
            }
            match field {
                _ if uses.is_empty() => {}
                Some(field) => found.push(AdvisedField {
                    field,
                    member,
                    name: name.to_string(),
                    uses,
                    members: members.clone(),
                }),
                None => {
                    let reason = "it has its own accessors, so Weft cannot tell where it is raised; declare it without them";
                    uses.iter().for_each(|(_, it)| it.skip(member, format!("{name}: {reason}")));
                }
            }
        }
        Ok(())
    }
}

/// The advice that can apply, each with the accessor that stands for it and with its traits.
fn kinds_of(member: Token) -> &'static [(Kind, u16, u32)] {
    match member.table() {
        Some(Table::Event) => &[(Kind::OnRaise, semantics::ADD_ON, traits::EVENTS)],
        Some(Table::Property) => &[
            (Kind::OnValue, semantics::SETTER, traits::SETTERS),
            (Kind::OnGet, semantics::GETTER, traits::GETTERS),
        ],
        _ => &[
            (Kind::OnValue, semantics::OTHER, traits::FIELDS),
            (Kind::OnGet, semantics::OTHER, traits::FIELDS),
        ],
    }
}

/// The fields, automatic properties and events of a type, each with the field that stores it, if one does.
fn stored_members(module: &Module, owner: TypeDefId) -> Vec<(Token, Option<FieldId>)> {
    let (mut all, mut of_events) = (Vec::new(), FxHashMap::default());
    for id in module.fields(owner) {
        match FieldRole::of(module, id) {
            FieldRole::Declared(_) if module.get(id).flags & field::RT_SPECIAL_NAME == 0 => {
                all.push((id.token(), Some(id)))
            }
            FieldRole::Event(name) => _ = of_events.insert(name, id),
            _ => {}
        }
    }
    let backed = |id: PropertyId| Some((id.token(), Some(backing_field(module, id)?)));
    all.extend(module.properties(owner).filter_map(backed));
    // Visual Basic's custom events have a method that raises them, which is advised like any other.
    let is_raised_inline = |&id: &EventId| {
        module.accessors(id).all(|(role, it)| {
            role != semantics::FIRE && module.get(it).flags & method::ABSTRACT == 0
        })
    };
    let events = module.events(owner).filter(is_raised_inline);
    all.extend(
        events.map(|id| (id.token(), of_events.get(module.string(module.get(id).name)).copied())),
    );
    all
}
