//! Interfaces that hand aspects down, and that a class implements with the methods of its base.
//!
//! Such a method serves other classes too, so the class gets one of its own that calls it and takes the advice.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method;
use weft_model::il::{Body, Op};
use weft_model::signature::TypeSig;
use weft_model::{Definition, Diagnostic, Home, MethodId, Module, TypeDefId, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::types::{Found, Index, Instance, Method, Names, Slot, TypeDefinition, Types};

use super::inheritance::{HandedDown, Inheritance};
use super::targets::{Uses, Written};
use super::{NAME, codes};

/// A method that a class is still to get.
pub(super) struct Relay<'r> {
    pub class: TypeDefId,
    /// The base's method itself where that can be overridden, and otherwise the interface's.
    slot: Slot<'r>,
    pub supplier: Method<'r>,
    /// Its semantics, if it is an accessor.
    pub role: u16,
    pub uses: Uses<'r>,
}

#[derive(Default)]
pub(super) struct Supplied<'r> {
    pub relays: Vec<Relay<'r>>,
    pub said: Vec<Diagnostic>,
    /// The place among `relays` of each class's override of a method.
    overrides: FxHashMap<(TypeDefId, Method<'r>), usize>,
    /// The bases that `said` is about.
    reported: FxHashSet<TypeDefinition<'r>>,
}

/// Whether the methods of that module have the aspects that they inherit.
pub(super) fn is_advised<'r>(types: Types<'_, 'r>, home: Home<'r>) -> bool {
    home == Home::Own || types.module(home).applied(NAME).is_some()
}

impl<'r> Supplied<'r> {
    pub fn examine(
        &mut self,
        written: &mut Written<'_, 'r>,
        inheritance: &mut Inheritance<'r>,
        heir: &Instance<'r>,
    ) -> Result<(), Unresolved> {
        let types = written.types;
        let (lineage, listed) = (types.lineage(heir)?, types.listed_interfaces(heir)?);
        if lineage.len() < 2 || types.resolver.own.is_value_type(heir.definition.id) {
            return Ok(());
        }
        // A base that Weft has enhanced has seen to the interfaces that this class does not list again.
        let is_settled = is_advised(types, lineage[1].definition.home);
        for interface in types.supertypes(heir)?.iter().filter(|it| types.is_interface(it)) {
            let Definition { home, id } = interface.definition;
            if is_settled && !listed.contains(interface)
                || !inheritance.hands_down(written, home)?
            {
                continue;
            }
            for id in types.module(home).methods(id) {
                let slot = Method { owner: interface.clone(), id };
                let handed_down = inheritance.of_slot(written, &slot)?;
                if types.method_flags(&slot) & method::VIRTUAL != 0 && !handed_down.uses.is_empty()
                {
                    self.examine_slot(
                        types,
                        &lineage,
                        Slot::new(types, interface, id)?,
                        handed_down,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn examine_slot(
        &mut self,
        types: Types<'_, 'r>,
        lineage: &[Instance<'r>],
        mut slot: Slot<'r>,
        HandedDown { mut uses, role }: HandedDown<'r>,
    ) -> Result<(), Unresolved> {
        let [heir, base, ..] = lineage else { return Ok(()) };
        let (class, interface) = (heir.definition.id, &slot.method.owner);
        let (supplier, flags) = match slot.find_in(types, heir)? {
            Found::Implicit(method) => (method.clone(), types.method_flags(&method)),
            Found::Explicit(method) => (method, 0),
            _ => return Ok(()),
        };
        if supplier.owner == *heir || flags & method::ABSTRACT != 0 {
            return Ok(());
        }
        let lists = |class| types.listed_interfaces(class).is_ok_and(|it| it.contains(interface));
        let lister = lineage[1..].iter().find(|it| lists(it));
        let is_new_here = lists(heir)
            && (lister.is_none()
                || flags & method::NEW_SLOT != 0
                    && matches!(slot.find_in(types, base)?, Found::Fitting(_)));
        if !is_new_here || flags & method::VIRTUAL == 0 {
            let is_bare = |it: &Instance<'r>| !is_advised(types, it.definition.home);
            if lister.is_some_and(is_bare) && is_bare(&supplier.owner) {
                self.warn(Names { types, host: class }, &supplier.owner, &slot, &uses);
            }
            return Ok(());
        }

        if flags & method::FINAL == 0 {
            let place =
                *self.overrides.entry((class, supplier.clone())).or_insert(self.relays.len());
            if let Some(earlier) = self.relays.get_mut(place) {
                earlier.uses.append(&mut uses);
                return Ok(());
            }
            slot = Slot::new(types, &supplier.owner, supplier.id)?;
        }
        self.relays.push(Relay { class, slot, supplier, role, uses });
        Ok(())
    }

    fn warn(
        &mut self,
        names: Names<'_, 'r>,
        base: &Instance<'r>,
        slot: &Slot<'r>,
        uses: &Uses<'r>,
    ) {
        let Some(first) = uses.first().filter(|_| self.reported.insert(base.definition)) else {
            return;
        };
        let library = names.types.module(base.definition.home).assembly_name();
        let warning = codes::BASE_NOT_ENHANCED.warning(format!(
            "[{}] does not advise {}.{} in {}, because the base class {} implements it, and Weft has not enhanced \
             {}. Add the package Weft.Enhancer to that project, or implement the member here.",
            first.aspect.name,
            names.instance(&slot.method.owner),
            slot.name,
            names.host(),
            names.instance(base),
            library.map_or("its assembly", |it| it.name),
        ));
        self.said.push(warning.at(names.types.resolver.own.type_location(names.host)));
    }
}

impl<'r> Relay<'r> {
    pub fn name(&self) -> &str {
        &self.slot.name
    }

    pub fn add(&self, index: &Index<'r>, module: &mut Module) -> Result<MethodId, Failure> {
        let Self { class, slot, .. } = self;
        let owner = Names { types: index.types(module), host: *class }.instance(&slot.method.owner);
        let id =
            index.importer(module).implement(*class, &format!("{owner}.{}", slot.name), slot)?.id;

        let mut callee =
            index.importer(module).method(self.supplier.definition(), &self.supplier.owner)?;
        if slot.signature.generic_count != 0 {
            let own: Vec<_> = (0..slot.signature.generic_count).map(TypeSig::MethodParam).collect();
            callee = module.method_spec(callee, &own).token();
        }
        let mut body = Body::default();
        for number in 0..=slot.signature.params.len() {
            body.load_argument(number as u16);
        }
        module.set_body(id, body.emit(Op::Call, callee).emit(Op::Ret, ()))?;
        Ok(id)
    }
}
