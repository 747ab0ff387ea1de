//! Finds the aspects that base classes and interfaces hand down.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, method};
use weft_model::signature::MethodSig;
use weft_model::{Definition, Home, MethodId, Token, TypeDefId, Unresolved, rows};

use super::aspect::is_framework_type;
use super::targets::{Uses, Written};
use crate::types::{Instance, Method, Type, Types};

/// Remembers which types hand anything down, so that the others cost no more than a look.
pub(super) struct Heritage<'r> {
    own_module_hands_down: bool,
    verdicts: FxHashMap<Type<'r>, bool>,
}

/// What one class inherits, the nearest first.
#[derive(Default)]
pub(super) struct Bequests<'r> {
    for_every_member: Uses<'r>,
    /// The virtual methods of bases and interfaces, by name.
    slots: FxHashMap<String, Vec<Slot<'r>>>,
    /// What the class's methods implement or override under another name.
    explicit: FxHashMap<MethodId, Vec<Method<'r>>>,
}

struct Slot<'r> {
    method: Method<'r>,
    signature: MethodSig,
    is_of_interface: bool,
    is_new: bool,
    uses: Uses<'r>,
}

impl<'r> Heritage<'r> {
    pub fn new(own_module_hands_down: bool) -> Self {
        Self { own_module_hands_down, verdicts: FxHashMap::default() }
    }

    pub fn of(
        &mut self,
        written: &mut Written<'_, 'r>,
        class: TypeDefId,
    ) -> Result<Bequests<'r>, Unresolved> {
        let (types, mut bequests) = (written.types, Bequests::default());
        if !self.may_inherit(written, Definition { home: Home::Own, id: class })? {
            return Ok(bequests);
        }
        for ancestor in types.supertypes(&types.own(class))?.iter().skip(1) {
            bequests.add(written, ancestor)?;
        }
        for (_, row) in types.resolver.own.rows_about::<rows::MethodImpl>(class) {
            let declaration = types.resolver.resolve_method(Home::Own, row.declaration)?;
            bequests
                .explicit
                .entry(row.body.id().unwrap_or_default())
                .or_default()
                .push(declaration);
        }
        Ok(bequests)
    }

    /// Whether a base or an interface lies in a module that has aspects with `Inherit`.
    fn may_inherit(
        &mut self,
        written: &mut Written<'_, 'r>,
        heir: Type<'r>,
    ) -> Result<bool, Unresolved> {
        let types = written.types;
        let (mut pending, mut seen) = (vec![heir], Vec::new());
        while let Some(next @ Definition { home, id }) = pending.pop() {
            let hands_down = match home {
                Home::Own => self.own_module_hands_down,
                foreign => !written.in_module(foreign)?.is_empty(),
            };
            if hands_down && next != heir || self.verdicts.get(&next) == Some(&true) {
                seen.iter().for_each(|it| _ = self.verdicts.remove(it));
                self.verdicts.insert(heir, true);
                return Ok(true);
            }
            if self.verdicts.insert(next, false).is_none() {
                seen.push(next);
                let module = types.module(home);
                let interfaces =
                    module.rows_about::<rows::InterfaceImpl>(id).map(|(_, row)| row.interface);
                let parents = interfaces.chain([module.get(id).extends]);
                let parents = parents.filter(|&it| !it.is_null() && !is_framework_type(module, it));
                pending.extend(parents.flat_map(|it| types.resolver.resolve_type(home, it)));
            }
        }
        Ok(false)
    }
}

impl<'r> Bequests<'r> {
    fn add(
        &mut self,
        written: &mut Written<'_, 'r>,
        ancestor: &Instance<'r>,
    ) -> Result<(), Unresolved> {
        let (types, Definition { home, id }) = (written.types, ancestor.definition);
        let (module, on) = (types.module(home), written.in_module(home)?);
        let handed_down = |parent: Token| {
            on.get(&parent).into_iter().flatten().filter(|it| it.is_inherited()).cloned()
        };
        let is_of_interface = module.is_interface(id);
        if !is_of_interface {
            self.for_every_member.extend(handed_down(id.token()));
        }
        let members =
            module.properties(id).map(Token::from).chain(module.events(id).map(Token::from));
        let associations: FxHashMap<_, _> = members
            .flat_map(|member| module.accessors(member).map(move |(_, it)| (it, member)))
            .collect();
        for slot in module.methods(id).filter(|&it| module.get(it).flags & method::VIRTUAL != 0) {
            let row = module.get(slot);
            let parents = [
                is_of_interface.then_some(id.token()),
                associations.get(&slot).copied(),
                Some(slot.token()),
            ];
            let uses: Uses<'r> = parents.into_iter().flatten().flat_map(handed_down).collect();
            let is_new = row.flags & method::NEW_SLOT != 0;
            // A new slot in a class hides those behind it, so it matters without aspects too.
            if !uses.is_empty() || is_new && !is_of_interface {
                let (method, signature) =
                    (Definition { home, id: slot }, types.member_in(ancestor, slot.token())?);
                let named = self.slots.entry(module.string(row.name).to_owned()).or_default();
                named.push(Slot { method, signature, is_of_interface, is_new, uses });
            }
        }
        Ok(())
    }

    pub fn for_method(&self, types: Types<'_, 'r>, id: MethodId) -> Result<Uses<'r>, Unresolved> {
        let (module, mut uses) = (types.resolver.own, Uses::new());
        let row = module.get(id);
        if let Some(slots) =
            self.slots.get(module.string(row.name)).filter(|_| row.flags & method::VIRTUAL != 0)
        {
            let signature = types.member_of(Home::Own, id.token(), &[])?;
            let mut overrides = row.flags & method::NEW_SLOT == 0;
            for slot in slots.iter().filter(|slot| slot.signature == signature) {
                let is_public = row.flags & access::MASK == access::PUBLIC;
                if if slot.is_of_interface { is_public } else { overrides } {
                    uses.extend(slot.uses.iter().cloned());
                }
                overrides &= slot.is_of_interface || !slot.is_new;
            }
        }
        for declaration in self.explicit.get(&id).into_iter().flatten() {
            let library = types.module(declaration.home);
            let slots = self
                .slots
                .get(library.string(library.get(declaration.id).name))
                .into_iter()
                .flatten();
            uses.extend(
                slots.filter(|slot| slot.method == *declaration).flat_map(|slot| slot.uses.clone()),
            );
        }
        uses.extend(self.for_every_member.iter().cloned());
        let mut distinct = Uses::new();
        for application in uses {
            if !distinct.iter().any(|it| std::rc::Rc::ptr_eq(it, &application)) {
                distinct.push(application);
            }
        }
        Ok(distinct)
    }
}
