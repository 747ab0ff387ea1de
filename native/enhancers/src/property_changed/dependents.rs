//! Which other properties change with a property, and in what order they are announced.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{PropertyId, Token, Unresolved};

use super::class::{Class, is_override};
use super::codes;
use super::properties::Property;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Dependent {
    /// By its place among the class's properties.
    Own(usize),
    /// With the place of its class in the lineage.
    Inherited(usize, PropertyId),
}

/// Each list is that of the property in the same place.
pub(super) struct Dependents {
    /// Those of `[AlsoNotifyFor]`, which count only when the property's own setter runs.
    also: Vec<Vec<Dependent>>,
    direct: Vec<Vec<usize>>,
}

impl Dependents {
    pub fn find(class: &Class<'_, '_>, properties: &[Property<'_>]) -> Result<Self, Unresolved> {
        let mut direct = vec![Vec::new(); properties.len()];
        if class.project.options.infers_dependents {
            infer(class, properties, &mut direct)?;
        }

        let places: FxHashMap<_, _> =
            properties.iter().enumerate().rev().map(|(place, it)| (it.name, place)).collect();
        let find = |name: &str| {
            places.get(name).map(|&place| Dependent::Own(place)).or_else(|| inherited(class, name))
        };
        let mut also = vec![Vec::new(); properties.len()];
        for (place, property) in properties.iter().enumerate() {
            let own = property.name;
            for name in &property.mark.also_notifies {
                match find(name) {
                    Some(dependent) => also[place].push(dependent),
                    None => class.report(property.id, codes::UNKNOWN_PROPERTY.error(format!(
                        "[AlsoNotifyFor] on {own} names '{name}', but {} has no such property. Correct the name.",
                        class.name()
                    ))),
                }
            }
            for name in &property.mark.depends_on {
                let fault = match find(name) {
                    Some(Dependent::Own(source)) => {
                        direct[source].push(place);
                        continue;
                    }
                    Some(Dependent::Inherited(..)) => format!(
                        "its setter belongs to a base class. Override {name} here, or raise {own} from an \
                         override of the invoker"
                    ),
                    None => format!("{} has no such property. Correct the name", class.name()),
                };
                let message =
                    format!("{own} is not raised when '{name}' changes, because {fault}.");
                class.warn(codes::IDLE_DEPENDENCY, property.id, &message);
            }
        }
        Ok(Self { also, direct })
    }

    /// Depth first, each once, and without the property itself.
    pub fn of(&self, place: usize) -> Vec<Dependent> {
        let direct = |place: usize| self.direct[place].iter().rev().map(|&it| Dependent::Own(it));
        let mut pending: Vec<_> =
            direct(place).chain(self.also[place].iter().rev().copied()).collect();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(dependent) = pending.pop() {
            if dependent != Dependent::Own(place) && seen.insert(dependent) {
                found.push(dependent);
                if let Dependent::Own(place) = dependent {
                    pending.extend(direct(place));
                }
            }
        }
        found
    }
}

pub(super) fn inherited(class: &Class<'_, '_>, name: &str) -> Option<Dependent> {
    class.lineage.iter().enumerate().skip(1).find_map(|(place, base)| {
        let module = class.types.module(base.definition.home);
        Some(Dependent::Inherited(place, module.find_property(base.definition.id, name)?))
    })
}

fn infer(
    class: &Class<'_, '_>,
    properties: &[Property<'_>],
    direct: &mut [Vec<usize>],
) -> Result<(), Unresolved> {
    let module = class.module;
    let mut by_member: FxHashMap<Token, Vec<usize>> = FxHashMap::default();
    // Compilers call an override by the token of the base's getter.
    let mut overrides = FxHashMap::default();
    for (place, property) in properties.iter().enumerate() {
        // Many getters can load one field, and only a setter changes it.
        let field = property.field.filter(|_| property.setter.is_some()).map(Token::from);
        for member in property.getter.map(Token::from).into_iter().chain(field) {
            by_member.entry(member).or_default().push(place);
        }
        if let Some(getter) = property.getter.filter(|&it| is_override(module, it)) {
            overrides.insert(module.string(module.get(getter).name), place);
        }
    }
    let overridden = |callee: Token| {
        let place = overrides.get(module.string(module.member_parts(callee)?.1))?;
        class.place_of(callee).map(|_| place)
    };

    for (place, property) in properties.iter().enumerate() {
        let is_raised = !property.is_static && !property.mark.does_not_notify;
        let Some(getter) = property.getter.filter(|_| is_raised) else { continue };
        for uses in class.reach(getter)? {
            let members = uses.calls.iter().map(|it| it.token());
            let members = members.chain(uses.reads.iter().map(|it| it.token()));
            let sources = members.filter_map(|it| by_member.get(&it)).flatten();
            let inherited = uses.outside_calls.iter().filter_map(|it| overridden(it.token()));
            for &source in sources.chain(inherited) {
                if source != place && direct[source].last() != Some(&place) {
                    direct[source].push(place);
                }
            }
        }
    }
    Ok(())
}
