//! Gives each type a name of its own. Where several have the same, one keeps it.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Module, Table, TypeDefId};

use crate::pool::{MAIN, Pool};

/// A type of a member that is not nested.
pub(crate) type Place = (usize, TypeDefId);

#[derive(Default)]
pub(crate) struct Names {
    /// The types that yield their name, each with its new namespace and the member that keeps the name.
    pub moved: FxHashMap<Place, (String, usize)>,
    /// The copies of a stand-in, each with the one that serves for all.
    pub shared: FxHashMap<Place, Place>,
    /// The public types whose name an earlier member has, each with that member.
    pub clashes: Vec<(Place, usize)>,
}

impl Names {
    pub fn new(pool: &Pool<'_>, members: &[usize]) -> Self {
        let (mut claims, mut contested) = (FxHashMap::<_, Vec<Place>>::default(), Vec::new());
        for &member in members {
            let module = pool.member(member);
            for id in outermost_types(module) {
                let row = module.get(id);
                let name = (module.string(row.namespace), module.string(row.name));
                let places = claims.entry(name).or_default();
                places.push((member, id));
                let is_forwarded = || is_forwarded_away(pool, members, name);
                if places.len() == 2 || places.len() == 1 && member != MAIN && is_forwarded() {
                    contested.push(name);
                }
            }
        }

        let (mut names, mut given) = (Self::default(), FxHashSet::default());
        contested.retain(|&name| given.insert((name.0.to_owned(), name.1)));
        for (namespace, name) in contested {
            let places = &claims[&(namespace, name)];
            let is_public = |&(member, id): &Place| pool.member(member).visibility(id).is_public();
            let keeper = match is_forwarded_away(pool, members, (namespace, name)) {
                true => None,
                false => places.iter().copied().find(is_public).or(places.first().copied()),
            };
            let is_stand_in = |&(member, id): &Place| is_stand_in(pool.member(member), id);
            // A module that has one name twice is beyond help.
            for &place in places.iter().filter(|it| keeper.is_none_or(|keeper| keeper.0 != it.0)) {
                let keeping_member = keeper.map_or(MAIN, |it| it.0);
                if let Some(keeper) = keeper.filter(|it| is_stand_in(it) && is_stand_in(&place)) {
                    names.shared.insert(place, keeper);
                } else if is_public(&place) {
                    names.clashes.push((place, keeping_member));
                } else {
                    let mut new = format!("<{}>{namespace}", pool.name(place.0));
                    while claims.contains_key(&(&new, name)) || !given.insert((new.clone(), name)) {
                        new.push('_');
                    }
                    names.moved.insert(place, (new, keeping_member));
                }
            }
        }
        names
    }

    /// The namespace and name that a type has after the merge, if they are others than before.
    pub fn new_name(&self, pool: &Pool<'_>, place: Place) -> Option<String> {
        let (namespace, _) = self.moved.get(&place)?;
        let module = pool.member(place.0);
        Some(format!("{namespace}.{}", module.string(module.get(place.1).name)))
    }
}

/// Without `<Module>` and Weft's marker, of which the result has one each.
pub(crate) fn outermost_types(module: &Module) -> impl Iterator<Item = TypeDefId> {
    let marker = module.marker_type();
    let types = module.ids().skip(1).filter(move |&id| Some(id) != marker);
    types.filter(|&id| module.enclosing(id).is_none())
}

fn is_forwarded_away(pool: &Pool<'_>, members: &[usize], name: (&str, &str)) -> bool {
    pool.member(MAIN).row_count(Table::ExportedType) > 0
        && pool.way_out(MAIN, name, |it| members.contains(&it)).is_some()
}

/// Whether it stands in for a type that an older framework lacks. Compilers, trimmers and the runtime know those by name, so
/// none may be renamed, and they have no code that could differ.
fn is_stand_in(module: &Module, id: TypeDefId) -> bool {
    let row = module.get(id);
    let namespace = module.string(row.namespace);
    let is_plain = module.nested_types(id).is_empty()
        && module.interfaces(id).next().is_none()
        && module.events(id).next().is_none();
    let is_empty = module.methods(id).next().is_none() && module.fields(id).next().is_none();
    is_plain
        && if module.is_type(row.extends, "System", "Attribute") {
            namespace.split('.').next() == Some("System")
                || module.is_type(id, "Microsoft.CodeAnalysis", "EmbeddedAttribute")
        } else if module.is_enum(id) {
            namespace == "System.Diagnostics.CodeAnalysis"
        } else {
            is_empty && namespace == "System.Runtime.CompilerServices"
        }
}
