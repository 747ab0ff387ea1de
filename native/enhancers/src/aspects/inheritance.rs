//! Finds the aspects that base classes and interfaces hand down.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::{Definition, Home, MethodId, Table, Token, TypeDefId, Unresolved, rows};
use weft_toolkit::types::{Instance, Method, Reach};

use super::application::Application;
use super::opt_out::OptOut;
use super::targets::{Uses, Written};

pub(super) struct Inheritance<'r> {
    own_module_hands_down: bool,
    /// For each module that hands aspects down, the property or event of each accessor, and its role there.
    accessors: FxHashMap<Home<'r>, FxHashMap<MethodId, (Token, u16)>>,
}

/// A type that may inherit aspects.
pub(super) struct Heir<'r> {
    pub class: Instance<'r>,
    /// What stands on its base classes, the nearest first.
    pub for_every_member: Uses<'r>,
}

/// What stands on a virtual method for those that override or implement it.
#[derive(Default)]
pub(super) struct HandedDown<'r> {
    pub uses: Uses<'r>,
    /// The method's semantics, if it is an accessor.
    pub role: u16,
}

impl<'r> Inheritance<'r> {
    pub fn new(own_module_hands_down: bool) -> Self {
        Self { own_module_hands_down, accessors: FxHashMap::default() }
    }

    /// `None` unless a base or an interface lies in a module that has aspects with `Inherit`.
    pub fn heir(
        &self,
        written: &mut Written<'_, 'r>,
        id: TypeDefId,
    ) -> Result<Option<Heir<'r>>, Unresolved> {
        let (types, definition) = (written.types, Definition { home: Home::Own, id });
        let ancestors = types.ancestors(definition, Reach::OutsideFramework)?;
        let mut may_inherit = false;
        for ancestor in ancestors.all.iter().skip(1) {
            may_inherit |= self.hands_down(written, ancestor.home)?;
        }
        if !may_inherit {
            return Ok(None);
        }
        let mut for_every_member = Uses::new();
        for base in ancestors.classes().iter().skip(1) {
            for_every_member.extend(inherited_uses(written, base.home, &[base.id.token()])?);
        }
        Ok(Some(Heir { class: types.own(id), for_every_member }))
    }

    /// Of each method with code that inherits any, the nearest first.
    pub fn of_methods(
        &mut self,
        written: &mut Written<'_, 'r>,
        heir: &Heir<'r>,
    ) -> Result<FxHashMap<MethodId, Uses<'r>>, Unresolved> {
        let (module, owner) = (written.types.resolver.own, heir.class.definition.id);
        let mut all = FxHashMap::<_, Uses<'r>>::default();
        for id in module.methods(owner).filter(|&it| module.has_body(it)) {
            let uses = self.of_slots(written, heir, id)?;
            all.extend((!uses.is_empty()).then_some((id, uses)));
        }
        // A property has one value, though an interface may declare only its getter.
        for property in module.properties(owner) {
            let accessors = || module.accessors(property).map(|(_, it)| it);
            let uses = accessors().filter_map(|it| all.get(&it)).flatten();
            let shared: Uses<'r> = uses.filter(|it| is_about_property(it)).cloned().collect();
            for id in accessors().filter(|_| !shared.is_empty()) {
                add_distinct(all.entry(id).or_default(), &shared);
            }
        }
        for id in module.methods(owner).filter(|_| !heir.for_every_member.is_empty()) {
            add_distinct(all.entry(id).or_default(), &heir.for_every_member);
        }
        all.retain(|&id, _| module.has_body(id));
        Ok(all)
    }

    fn of_slots(
        &mut self,
        written: &mut Written<'_, 'r>,
        heir: &Heir<'r>,
        id: MethodId,
    ) -> Result<Uses<'r>, Unresolved> {
        let (types, method) = (written.types, Method { owner: heir.class.clone(), id });
        let mut all = Uses::new();
        for slot in types.overridden(&method)?.iter().chain(&types.implemented(&method)?) {
            add_distinct(&mut all, &self.of_slot(written, slot)?.uses);
        }
        Ok(all)
    }

    pub fn of_slot(
        &mut self,
        written: &mut Written<'_, 'r>,
        slot: &Method<'r>,
    ) -> Result<HandedDown<'r>, Unresolved> {
        let Definition { home, id: owner } = slot.owner.definition;
        if !self.hands_down(written, home)? {
            return Ok(HandedDown::default());
        }
        let module = written.types.module(home);
        let accessors = self.accessors.entry(home).or_insert_with(|| {
            let rows = module.rows::<rows::MethodSemantics>();
            rows.map(|(_, row)| (row.method, (row.association, row.semantics))).collect()
        });
        let (association, role) = accessors.get(&slot.id).copied().unwrap_or_default();
        let (member, mut uses) = ([association, slot.id.token()], Uses::new());
        if module.is_interface(owner) {
            let opt_out = OptOut::read(written.types, home, &member)?;
            uses = inherited_uses(written, home, &[owner.token()])?;
            uses.retain(|it| !opt_out.bars(&it.aspect));
        }
        let parents: Vec<_> =
            member.into_iter().chain(module.params(slot.id).map(Token::from)).collect();
        uses.append(&mut inherited_uses(written, home, &parents)?);
        Ok(HandedDown { uses, role })
    }

    pub fn hands_down(
        &self,
        written: &mut Written<'_, 'r>,
        home: Home<'r>,
    ) -> Result<bool, Unresolved> {
        Ok(match home {
            Home::Own => self.own_module_hands_down,
            Home::Foreign(module) => {
                !module.assembly_name().is_some_and(|it| it.is_framework())
                    && !written.in_module(home)?.is_empty()
            }
        })
    }
}

fn add_distinct<'r>(all: &mut Uses<'r>, more: &Uses<'r>) {
    for application in more {
        if !all.iter().any(|it| Rc::ptr_eq(it, application)) {
            all.push(application.clone());
        }
    }
}

fn is_about_property(Application { aspect, parent, .. }: &Application<'_>) -> bool {
    match parent.table() {
        Some(Table::Property) => aspect.advises_values,
        Some(Table::TypeDef) => aspect.advises_values && !aspect.advises_calls,
        _ => false,
    }
}

fn inherited_uses<'r>(
    written: &mut Written<'_, 'r>,
    home: Home<'r>,
    parents: &[Token],
) -> Result<Uses<'r>, Unresolved> {
    let on = written.in_module(home)?;
    Ok(parents
        .iter()
        .filter_map(|it| on.get(it))
        .flatten()
        .filter(|it| it.is_inherited())
        .cloned()
        .collect())
}
