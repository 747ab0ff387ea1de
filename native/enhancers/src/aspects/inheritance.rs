//! Finds the aspects that base classes and interfaces hand down.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::{Definition, Home, MethodId, Token, TypeDefId, Unresolved, rows};
use weft_toolkit::types::{Instance, Method, Reach};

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

    /// The nearest first.
    pub fn of_method(
        &mut self,
        written: &mut Written<'_, 'r>,
        heir: &Heir<'r>,
        id: MethodId,
    ) -> Result<Uses<'r>, Unresolved> {
        let (types, method) = (written.types, Method { owner: heir.class.clone(), id });
        let mut all = Uses::new();
        for slot in types.overridden(&method)?.iter().chain(&types.implemented(&method)?) {
            all.append(&mut self.of_slot(written, slot)?.uses);
        }
        let mut distinct = Uses::new();
        for application in all.iter().chain(&heir.for_every_member) {
            if !distinct.iter().any(|it| Rc::ptr_eq(it, application)) {
                distinct.push(application.clone());
            }
        }
        Ok(distinct)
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
