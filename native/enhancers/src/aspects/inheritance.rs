//! Finds the aspects that base classes and interfaces hand down.

use std::rc::Rc;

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
    /// What the methods of the class and of its bases implement or override explicitly.
    explicit: FxHashMap<Method<'r>, Vec<Method<'r>>>,
    /// By what they implement, the signatures of those methods, each with the depth of its class.
    taken: FxHashMap<Method<'r>, Vec<(MethodSig, usize)>>,
    pub contracts: Vec<Contract<'r>>,
}

/// A method of an interface that hands aspects down.
pub(super) struct Contract<'r> {
    pub interface: Instance<'r>,
    pub method: MethodId,
    /// Its semantics, if it is an accessor.
    pub role: u16,
    /// Whether the class itself lists the interface.
    pub is_listed: bool,
    pub uses: Uses<'r>,
}

struct Slot<'r> {
    method: Method<'r>,
    signature: MethodSig,
    kind: SlotKind,
    uses: Uses<'r>,
}

#[derive(Clone, Copy, PartialEq)]
enum SlotKind {
    /// It hides the slots behind it.
    New,
    Override,
    /// With the depth of the nearest class that lists the interface: 0 for the class itself, 1 for its base.
    Interface(usize),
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
        let heir = types.own(class);
        let mut depths = FxHashMap::default();
        for (depth, ancestor) in types.supertypes(&heir)?.iter().enumerate() {
            let Definition { home, id } = ancestor.definition;
            // A default body gives way to any method of a class.
            let is_class = depth == 0 || !types.module(home).is_interface(id);
            if is_class {
                for interface in types.interfaces(std::slice::from_ref(ancestor))? {
                    depths.entry(interface).or_insert(depth);
                }
                bequests.add_explicit(types, ancestor, depth)?;
            }
            if depth > 0 {
                bequests.add(written, ancestor, depths.get(ancestor).copied())?;
            }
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
    /// An interface comes with the depth of the nearest class that lists it.
    fn add(
        &mut self,
        written: &mut Written<'_, 'r>,
        ancestor: &Instance<'r>,
        listed_at: Option<usize>,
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
            .flat_map(|member| module.accessors(member).map(move |(role, it)| (it, (member, role))))
            .collect();
        for slot in module.methods(id).filter(|&it| module.get(it).flags & method::VIRTUAL != 0) {
            let row = module.get(slot);
            let (association, role) = associations.get(&slot).copied().unwrap_or_default();
            let opts_out = |on| module.find_attribute(on, "Weft", "NoAspectsAttribute").is_some();
            let takes_outer =
                !opts_out(slot.token()) && (association.is_null() || !opts_out(association));
            let whole = (is_of_interface && takes_outer).then_some(id.token());
            let parents = whole.into_iter().chain([association, slot.token()]);
            let uses: Uses<'r> = parents.flat_map(handed_down).collect();
            let kind = match listed_at {
                Some(_) if uses.is_empty() => continue,
                Some(depth) => {
                    let (interface, is_listed) = (ancestor.clone(), depth == 0);
                    self.contracts.push(Contract {
                        interface,
                        method: slot,
                        role,
                        is_listed,
                        uses: uses.clone(),
                    });
                    SlotKind::Interface(depth)
                }
                None if row.flags & method::NEW_SLOT != 0 => SlotKind::New,
                None => SlotKind::Override,
            };
            let (method, signature) =
                (Definition { home, id: slot }, types.member_in(ancestor, slot.token())?);
            let named = self.slots.entry(module.string(row.name).to_owned()).or_default();
            named.push(Slot { method, signature, kind, uses });
        }
        Ok(())
    }

    fn add_explicit(
        &mut self,
        types: Types<'_, 'r>,
        class: &Instance<'r>,
        depth: usize,
    ) -> Result<(), Unresolved> {
        let Definition { home, id } = class.definition;
        for (_, row) in types.module(home).rows_about::<rows::MethodImpl>(id) {
            let (Some(id), Ok(declaration)) =
                (row.body.id(), types.resolver.resolve_method(home, row.declaration))
            else {
                continue;
            };
            let signature = types.member_in(class, row.body)?;
            self.explicit.entry(Definition { home, id }).or_default().push(declaration);
            self.taken.entry(declaration).or_default().push((signature, depth));
        }
        Ok(())
    }

    pub fn for_method(&self, types: Types<'_, 'r>, id: MethodId) -> Result<Uses<'r>, Unresolved> {
        let (row, own) = (types.resolver.own.get(id), Definition { home: Home::Own, id });
        let mut reached: Vec<&Slot<'r>> = Vec::new();
        if row.flags & method::VIRTUAL != 0 && !self.slots.is_empty() {
            let signature = types.member_of(Home::Own, id.token(), &[])?;
            let (overrides, slots) =
                (row.flags & method::NEW_SLOT == 0, self.named_like(types, own));
            reached.extend(overridden(slots, &signature).filter(|_| overrides));
            reached.extend(slots.iter().filter(|slot| {
                let SlotKind::Interface(listed_at) = slot.kind else { return false };
                // A class that lists an interface again implements it anew.
                let is_taken = || {
                    let mut taken = self.taken.get(&slot.method).into_iter().flatten();
                    taken.any(|(other, depth)| *other == signature && *depth <= listed_at)
                };
                (listed_at == 0 || overrides)
                    && slot.signature == signature
                    && row.flags & access::MASK == access::PUBLIC
                    && !is_taken()
            }));
        }
        // A covariant override names its base explicitly, and may in turn be overridden.
        let mut pending: Vec<_> = reached.iter().map(|slot| slot.method).chain([own]).collect();
        while let Some(method) = pending.pop() {
            for &declaration in self.explicit.get(&method).into_iter().flatten() {
                let slots = self.named_like(types, declaration);
                // A class can implement several instances of one generic interface, each with the same aspects.
                let Some(start) = slots.iter().position(|slot| slot.method == declaration) else {
                    continue;
                };
                let is_of_class = !matches!(slots[start].kind, SlotKind::Interface(_));
                let behind =
                    overridden(&slots[start..], &slots[start].signature).filter(|_| is_of_class);
                for slot in [&slots[start]].into_iter().chain(behind) {
                    if !reached.iter().any(|known| known.method == slot.method) {
                        reached.push(slot);
                        pending.push(slot.method);
                    }
                }
            }
        }

        let mut distinct = Uses::new();
        for application in reached.iter().flat_map(|slot| &slot.uses).chain(&self.for_every_member)
        {
            if !distinct.iter().any(|it| Rc::ptr_eq(it, application)) {
                distinct.push(application.clone());
            }
        }
        Ok(distinct)
    }

    fn named_like(&self, types: Types<'_, 'r>, method: Method<'r>) -> &[Slot<'r>] {
        let module = types.module(method.home);
        self.slots.get(module.string(module.get(method.id).name)).map_or(&[], Vec::as_slice)
    }
}

/// The slots of classes with that signature, up to the one that started them.
fn overridden<'s, 'r>(
    slots: &'s [Slot<'r>],
    signature: &MethodSig,
) -> impl Iterator<Item = &'s Slot<'r>> {
    let alike = slots.iter().filter(move |it| {
        matches!(it.kind, SlotKind::New | SlotKind::Override) && it.signature == *signature
    });
    alike.scan(true, |is_open, slot| {
        std::mem::replace(is_open, *is_open && slot.kind != SlotKind::New).then_some(slot)
    })
}
