//! A host's base class or its mixin can be a host too, and must get its interfaces first.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Home, Resolver, TypeDefId};
use weft_toolkit::Failure;
use weft_toolkit::source::Source;

use super::{codes, mixin};

/// Each host once, after those that it depends on.
pub(super) fn dependencies_first(
    resolver: Resolver<'_, '_>,
    hosts: &[TypeDefId],
) -> Result<Vec<TypeDefId>, Failure> {
    let module = resolver.own;
    let is_host: FxHashSet<TypeDefId> = hosts.iter().copied().collect();
    let dependencies = |id: TypeDefId| -> Vec<TypeDefId> {
        let mixins = mixin::names(module, id)
            .filter_map(|name| resolver.resolve_type_name(Home::Own, &name?).ok())
            .filter_map(|found| (found.home == Home::Own).then_some(found.id));
        mixins.chain(module.generic_definition(module.get(id).extends).id()).collect()
    };

    let mut ordered = Vec::new();
    let mut is_done: FxHashMap<TypeDefId, bool> = FxHashMap::default();
    let mut path: Vec<(Option<TypeDefId>, Vec<TypeDefId>)> =
        vec![(None, hosts.iter().rev().copied().collect())];
    while let Some((current, waiting)) = path.last_mut() {
        let Some(next) = waiting.pop() else {
            if let Some(id) = *current {
                is_done.insert(id, true);
                ordered.extend(is_host.get(&id));
            }
            path.pop();
            continue;
        };
        match is_done.get(&next) {
            Some(true) => {}
            Some(false) => {
                let source = Source::new(module);
                let cycle = path.iter().filter_map(|&(id, _)| id).skip_while(|&id| id != next);
                let names: Vec<_> = cycle.chain([next]).map(|id| source.type_name(id)).collect();
                let message = format!(
                    "A class cannot be its own mixin, even through other mixins or base classes: {}. \
                     Move the shared members into a class without [Mixin].",
                    names.join(" needs ")
                );
                return Err(codes::CYCLE.error(message).at(module.type_location(next)).into());
            }
            None => {
                is_done.insert(next, false);
                path.push((Some(next), dependencies(next)));
            }
        }
    }
    Ok(ordered)
}
