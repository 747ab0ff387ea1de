//! A host's base class or its mixin can be a host too, and must get its interfaces first.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Home, Resolver, TypeDefId};
use weft_toolkit::Failure;
use weft_toolkit::source::Source;

use super::{codes, mixin};

/// Each host once, in groups whose members depend only on those of earlier groups.
pub(super) fn dependencies_first(
    resolver: Resolver<'_, '_>,
    hosts: &[TypeDefId],
) -> Result<Vec<Vec<TypeDefId>>, Failure> {
    let module = resolver.own;
    let is_host: FxHashSet<TypeDefId> = hosts.iter().copied().collect();
    let dependencies = |id: TypeDefId| -> Vec<TypeDefId> {
        let mixins = mixin::names(module, id)
            .filter_map(|name| resolver.resolve_type_name(Home::Own, &name?).ok())
            .filter_map(|found| (found.home == Home::Own).then_some(found.id));
        mixins.chain(module.generic_definition(module.get(id).extends).id()).collect()
    };

    let mut groups: Vec<Vec<TypeDefId>> = Vec::new();
    // After how many groups a type has all its interfaces; `None` while it is on the path.
    let mut ready_after: FxHashMap<TypeDefId, Option<usize>> = FxHashMap::default();
    let mut path =
        vec![Visit { id: None, waiting: hosts.iter().rev().copied().collect(), group: 0 }];
    while let Some(Visit { id, waiting, group }) = path.last_mut() {
        let Some(&next) = waiting.last() else {
            if let Some(id) = *id {
                if is_host.contains(&id) {
                    groups.resize(groups.len().max(*group + 1), Vec::new());
                    groups[*group].push(id);
                    *group += 1;
                }
                ready_after.insert(id, Some(*group));
            }
            path.pop();
            continue;
        };
        match ready_after.get(&next) {
            Some(&Some(count)) => {
                *group = count.max(*group);
                waiting.pop();
            }
            Some(None) => {
                let source = Source::new(module);
                let cycle = path.iter().filter_map(|it| it.id).skip_while(|&id| id != next);
                let names: Vec<_> = cycle.chain([next]).map(|id| source.type_name(id)).collect();
                let message = format!(
                    "A class cannot be its own mixin, even through other mixins or base classes: {}. \
                     Move the shared members into a class without [Mixin].",
                    names.join(" needs ")
                );
                return Err(codes::CYCLE.error(message).at(module.type_location(next)).into());
            }
            None => {
                ready_after.insert(next, None);
                path.push(Visit { id: Some(next), waiting: dependencies(next), group: 0 });
            }
        }
    }
    Ok(groups)
}

struct Visit {
    /// `None` for the start, which waits for all hosts.
    id: Option<TypeDefId>,
    waiting: Vec<TypeDefId>,
    /// The first group that comes after all dependencies seen so far.
    group: usize,
}
