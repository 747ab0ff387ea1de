//! Interfaces that hand aspects down, and that a class implements with the methods of its base.
//!
//! Such a method serves other classes too, so the class gets one of its own that calls it and takes the advice.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method;
use weft_model::il::{Body, Op};
use weft_model::signature::TypeSig;
use weft_model::{Diagnostic, Home, MethodId, Module, TypeDefId, Unresolved};

use super::inheritance::Contract;
use super::targets::Uses;
use super::{NAME, codes};
use crate::Failure;
use crate::implementation::{Found, Lineage, Slot, declare};
use crate::types::{Importer, Instance, Method, Names, Type, Types};

/// A method that a class is still to get.
pub(super) struct Relay<'r> {
    pub class: TypeDefId,
    /// The base's method itself where that can be overridden, and otherwise the interface's.
    slot: Slot<'r>,
    base: Instance<'r>,
    pub supplier: Method<'r>,
    /// Its semantics, if it is an accessor.
    pub role: u16,
    pub uses: Uses<'r>,
}

#[derive(Default)]
pub(super) struct Supplied<'r> {
    pub relays: Vec<Relay<'r>>,
    pub said: Vec<Diagnostic>,
    /// The bases that `said` is about.
    reported: FxHashSet<Type<'r>>,
}

/// Whether the methods of that module have the aspects that they inherit.
pub(super) fn is_advised<'r>(types: Types<'_, 'r>, home: Home<'r>) -> bool {
    home == Home::Own || types.module(home).applied(NAME).is_some()
}

impl<'r> Supplied<'r> {
    pub fn examine(
        &mut self,
        types: Types<'_, 'r>,
        class: TypeDefId,
        contracts: &[Contract<'r>],
    ) -> Result<(), Unresolved> {
        if contracts.is_empty() || types.resolver.own.is_value_type(class) {
            return Ok(());
        }
        let heir = types.own(class);
        let Some(base) = types.lineage(&heir)?.into_iter().nth(1) else { return Ok(()) };
        let (whole, bases) = (Lineage::new(types, &heir)?, Lineage::new(types, &base)?);
        let mut overrides: FxHashMap<Method<'r>, usize> = FxHashMap::default();
        for contract in contracts {
            let slot = Slot::new(types, &contract.interface, contract.method)?;
            let Found::Implemented(base, supplier) = whole.find(types, &slot)? else { continue };
            let flags = supplier.map_or(0, |it| types.module(it.home).get(it.id).flags);
            if base == heir || flags & method::ABSTRACT != 0 {
                continue;
            }
            let lister = bases.nearest_to_list(&contract.interface);
            let is_new_here = contract.is_listed
                && (lister.is_none()
                    || flags & method::NEW_SLOT != 0
                        && matches!(bases.find(types, &slot)?, Found::Fitting(..)));
            let Some(supplier) = supplier.filter(|_| is_new_here && flags & method::VIRTUAL != 0)
            else {
                let is_bare = |it: &Instance<'r>| !is_advised(types, it.definition.home);
                if lister.is_some_and(is_bare) && is_bare(&base) {
                    self.warn(Names { types, host: class }, &base, &slot, &contract.uses);
                }
                continue;
            };

            let mut relay = Relay {
                class,
                slot,
                base,
                supplier,
                role: contract.role,
                uses: contract.uses.clone(),
            };
            if flags & method::FINAL == 0 {
                let place = *overrides.entry(supplier).or_insert(self.relays.len());
                if let Some(earlier) = self.relays.get_mut(place) {
                    earlier.uses.append(&mut relay.uses);
                    continue;
                }
                relay.slot = Slot::new(types, &relay.base, supplier.id)?;
            }
            self.relays.push(relay);
        }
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
            names.instance(&slot.interface),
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

    pub fn add(
        &self,
        importer: Importer<'_, 'r>,
        module: &mut Module,
    ) -> Result<MethodId, Failure> {
        let Self { class, slot, .. } = self;
        let owner = Names { types: importer.types(module), host: *class }.instance(&slot.interface);
        let (id, _) = declare(importer, module, *class, &format!("{owner}.{}", slot.name), slot)?;

        let mut callee = importer.method(module, self.supplier, &self.base)?;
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
