//! Which classes notify.

use rustc_hash::FxHashSet;
use weft_model::attribute::TypeName;
use weft_model::{Definition, Home, Module, TypeDefId, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::pattern::Regex;
use weft_toolkit::types::{Instance, Reach, TypeDefinition, Types};

use super::class::Class;
use super::codes;
use super::marks::Marks;

pub(super) const COMPONENT_MODEL: &str = "System.ComponentModel";
pub(super) const INTERFACE: &str = "INotifyPropertyChanged";
/// Bounds how many plans are held at one time.
const GROUP_SIZE: usize = 64;
/// A class with more bases, or with a cycle of them, starts a new group in any case.
const SEARCHED_BASES: usize = 16;

/// The classes that pass the filters and may need work, each after its bases. A base passes if an heir does.
pub(super) fn candidates(types: Types<'_, '_>, marks: &Marks) -> Result<Vec<TypeDefId>, Failure> {
    let module = types.resolver.own;
    let filters = marks.filters.iter().map(|filter| {
        Regex::new(filter).map_err(|cause| {
            codes::BAD_FILTER.error(format!(
                "[assembly: FilterType(\"{filter}\")] cannot be used, because {cause}. Correct the regular expression."
            ))
        })
    });
    let filters = filters.collect::<Result<Vec<_>, _>>()?;
    let passes = |&id: &TypeDefId| {
        filters.is_empty() || {
            let name = module.type_name(id).replace('+', "/");
            filters.iter().any(|filter| filter.is_match(&name))
        }
    };

    let (mut ordered, mut seen) = (Vec::new(), FxHashSet::default());
    for id in module.ids().filter(passes) {
        let lineage = std::iter::successors(Some(id), |&it| own_base(module, it));
        let start = ordered.len();
        ordered.extend(lineage.take_while(|&it| seen.insert(it)));
        ordered[start..].reverse();
    }
    ordered.retain(|&id| {
        let has_members = module.properties(id).next().is_some()
            || module.events(id).next().is_some()
            || module.interfaces(id).next().is_some();
        (has_members || marks.on(id).adds_interface) && !module.is_interface(id)
    });
    Ok(ordered)
}

/// Cuts the [candidates] into groups that can be planned at once, since no class stands in one with a base of it.
pub(super) fn independent_groups<'c>(
    module: &Module,
    candidates: &'c [TypeDefId],
) -> Vec<&'c [TypeDefId]> {
    let (mut groups, mut start) = (Vec::new(), 0);
    for (index, &id) in candidates.iter().enumerate() {
        let group = &candidates[start..index];
        let mut bases = std::iter::successors(own_base(module, id), |&it| own_base(module, it));
        let has_many_bases = bases.clone().nth(SEARCHED_BASES).is_some();
        if group.len() == GROUP_SIZE || has_many_bases || bases.any(|it| group.contains(&it)) {
            groups.push(group);
            start = index;
        }
    }
    groups.push(&candidates[start..]);
    groups
}

fn own_base(module: &Module, id: TypeDefId) -> Option<TypeDefId> {
    module.generic_definition(module.get(id).extends).id()
}

/// Whether the type lists or inherits the interface in its source.
pub(super) fn has_interface<'r>(
    types: Types<'_, 'r>,
    of: TypeDefinition<'r>,
) -> Result<bool, Unresolved> {
    let ancestors = types.ancestors(of, Reach::All)?;
    let is_interface =
        |it: &TypeDefinition<'r>| types.module(it.home).is_type(it.id, COMPONENT_MODEL, INTERFACE);
    Ok(ancestors.all.iter().any(is_interface))
}

/// Whether the type has the interface once Weft is done, mixins aside.
pub(super) fn notifies<'r>(
    types: Types<'_, 'r>,
    marks: &Marks,
    of: TypeDefinition<'r>,
) -> Result<bool, Unresolved> {
    let is_marked =
        |it: &TypeDefinition<'r>| it.home == Home::Own && marks.on(it.id).adds_interface;
    Ok(has_interface(types, of)?
        || types.ancestors(of, Reach::All)?.classes().iter().any(is_marked))
}

/// Whether the class or a notifying base of it in this project has opted out, or is a compiler's.
pub(super) fn is_excluded(class: &Class<'_, '_>) -> Result<bool, Unresolved> {
    let marks = &class.project.marks;
    for Instance { definition, .. } in class.lineage.iter() {
        let Definition { home: Home::Own, id } = *definition else { break };
        let opts_out = marks.on(id).does_not_notify
            || class.module.has_compiler_attribute(id, "CompilerGeneratedAttribute");
        if opts_out && (id == class.id || notifies(class.types, marks, *definition)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The mixins whose interfaces the class gets later in the build. The mixin enhancer reports those that are unfit.
pub(super) fn mixins<'r>(
    types: Types<'_, 'r>,
    class: &Instance<'r>,
) -> Result<Vec<Instance<'r>>, Unresolved> {
    let module = types.resolver.own;
    let (mut found, mut next) = (vec![class.clone()], 0);
    while let Some(holder) = found.get(next).cloned() {
        for host in types.lineage(&holder)?.iter().filter(|it| it.definition.home == Home::Own) {
            let attributes = module.attributes(host.definition.id);
            let names = attributes
                .filter(|&it| module.is_type(module.attribute_type(it), "Weft", "MixinAttribute"))
                .filter_map(|it| TypeName::parse(module.attribute_text(it)?).ok());
            for name in names {
                let Some(mut mixin) = Instance::of(&types.named(Home::Own, &name)?) else {
                    continue;
                };
                let arity = types.open(mixin.definition).arguments.len();
                if mixin.arguments.len() != arity {
                    mixin.arguments.clone_from(&host.arguments);
                }
                let is_new = found.iter().all(|it| it.definition != mixin.definition);
                if is_new && mixin.arguments.len() == arity {
                    found.push(mixin);
                }
            }
        }
        next += 1;
    }
    Ok(found.split_off(1))
}
