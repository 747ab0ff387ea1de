//! Finds the persistent classes, and how they derive from each other.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{field, semantics, type_def};
use weft_model::{Definition, Diagnostic, Home, Module, NoReferences, Resolver, TypeDefId, rows};
use weft_toolkit::types::{Index, Reach, Types};
use weft_toolkit::{Context, Failure};

use super::declarations::{constructed_transients, is_mappable_name, location, type_location};
use super::members::Reader;
use super::{Class, ClassAnnotations, Entry, Model, converters, idle, inverses, settled};
use crate::persistence::{LIBRARY, codes};

const MARK: &str = "PersistentAttribute";

/// The classes, as yet without their members. There are none if one cannot be persistent.
pub(in crate::persistence) fn find(context: &mut Context<'_>) -> Result<Vec<Class>, Failure> {
    let index = Index::new(context.references);
    let types = index.types(context.module);
    let (resolver, module) = (types.resolver, types.resolver.own);
    if module.is_reference_assembly() {
        return Ok(Vec::new());
    }

    let mut ids = persistent_classes(types)?;
    let refusals: Vec<_> =
        ids.iter().filter_map(|&id| Some((id, refusal(resolver, id)?))).collect();
    if !refusals.is_empty() {
        context.diagnostics.extend(refusals.into_iter().map(|(id, reason)| {
            let message =
                format!("{} cannot be persistent, because {reason}.", module.dotted_name(id));
            codes::UNSUPPORTED_CLASS.error(message).at(type_location(module, id))
        }));
        return Ok(Vec::new());
    }
    // By name, so that moving a class to another file changes neither mapping nor scripts.
    ids.sort_by_cached_key(|&id| (own_bases(module, id).count(), module.dotted_name(id)));
    let numbers: FxHashMap<_, _> = ids.iter().enumerate().map(|(index, &id)| (id, index)).collect();

    let mut classes: Vec<Class> = Vec::new();
    for (index, &id) in ids.iter().enumerate() {
        let parent = own_bases(module, id).nth(1).and_then(|base| numbers.get(&base).copied());
        let root = parent.map_or(index, |parent| classes[parent].root);
        let parts: Vec<_> = own_bases(module, id).take(parent.map_or(usize::MAX, |_| 1)).collect();
        let annotations = ClassAnnotations::read(resolver, &parts)?;
        let name = module.dotted_name(id);
        classes.push(Class { id, name, parent, root, annotations, members: Vec::new() });
        context.diagnostics.extend(idle::on_class(module, &classes[index], &classes[root]));
    }
    Ok(classes)
}

/// Reads the members, and reports what cannot be stored. The model is whole only if there was no error.
pub(in crate::persistence) fn read(
    context: &mut Context<'_>,
    mut classes: Vec<Class>,
    entries: &[Entry<'_>],
) -> Result<Model, Failure> {
    let converters = converters::import(context, entries.iter().filter_map(|it| it.converter))?;
    let resolver = Resolver::new(context.module, context.references);
    let module = resolver.own;
    let numbers: FxHashMap<_, _> =
        classes.iter().zip(0..).map(|(it, index)| (it.id, index)).collect();
    let mut reader = Reader::new(resolver, &numbers, settled::by_field(module, entries));
    for root in classes.iter().filter(|it| it.parent.is_none()) {
        own_bases(module, root.id).try_for_each(|part| reader.note_key_types(part))?;
    }
    for class in &mut classes {
        let (id, parent) = (class.id, class.parent);
        let lineage: Vec<_> = own_bases(module, id).collect();
        let (mut base, mut members) = (None, Vec::new());
        for &part in lineage.iter().rev() {
            let holder = reader.class_holder(part, base)?;
            if parent.is_none() || part == id {
                members.extend_from_slice(&reader.holders[holder].members);
            }
            base = Some(holder);
        }
        if let Some(&top) = lineage.last().filter(|_| parent.is_none()) {
            reader.diagnostics.extend(unstored_base(resolver, top).map(|base| {
                let message = format!(
                    "The state that {} inherits from {base} is not stored, because that class is generic or in \
                     another assembly. Move the members that must be stored to a plain class of this project.",
                    module.dotted_name(id)
                );
                codes::UNSTORED_BASE.warning(message).at(type_location(module, id))
            }));
        }
        reader.diagnostics.extend(skipped_constructor(module, id));
        class.members = members;
        reader.diagnostics.extend(idle::on_derived_members(module, class));
    }

    let Reader { holders, mut diagnostics, relations, .. } = reader;
    let all_relations = module.attributes_of_type(LIBRARY, "RelationAttribute");
    diagnostics.extend(all_relations.into_iter().filter(|it| !relations.contains(it)).map(|it| {
        let member = module.get(it).parent;
        let name = member.id::<rows::Property>().map(|id| module.get(id).name);
        let name = name.or(member.id::<rows::Field>().map(|id| module.get(id).name));
        let message = format!(
            "[Relation] has no effect on {}. Put it on an instance field or an auto-property of a \
             [Persistent] class.",
            module.string(name.unwrap_or_default())
        );
        codes::INVALID_RELATION.error(message).at(location(module, member))
    }));
    inverses::pair(module, &mut classes, &mut diagnostics);
    context.diagnostics.extend(diagnostics);
    Ok(Model { classes, holders, converters })
}

fn persistent_classes(types: Types<'_, '_>) -> Result<Vec<TypeDefId>, Failure> {
    let module = types.resolver.own;
    let marks = module.attributes_of_type(LIBRARY, MARK).into_iter();
    let marked: FxHashSet<TypeDefId> = marks.filter_map(|it| module.get(it).parent.id()).collect();
    let mut classes = Vec::new();
    for id in module.ids().filter(|_| !marked.is_empty()) {
        let ancestors =
            types.ancestors(Definition { home: Home::Own, id }, Reach::OutsideFramework)?;
        if ancestors.classes().iter().any(|it| it.home == Home::Own && marked.contains(&it.id)) {
            classes.push(id);
        }
    }
    Ok(classes)
}

/// A class and then its base classes, as far as they are in this module and not generic.
pub(super) fn own_bases(module: &Module, id: TypeDefId) -> impl Iterator<Item = TypeDefId> {
    let ancestry =
        Resolver::new(module, &NoReferences).ancestry(Definition { home: Home::Own, id });
    let is_plain = |&base: &TypeDefId| module.generic_params(base).next().is_none();
    std::iter::once(id).chain(ancestry.skip(1).flatten().map(|it| it.id).take_while(is_plain))
}

/// The cause and the cure.
fn refusal(resolver: Resolver<'_, '_>, id: TypeDefId) -> Option<&'static str> {
    let module = resolver.own;
    let has = |id: TypeDefId, bits| module.get(id).flags & bits == bits;
    let is_foreign_and_marked = |base: Definition<'_, rows::TypeDef>| {
        base.home != Home::Own
            && resolver.module(base.home).find_attribute(base.id, LIBRARY, MARK).is_some()
    };
    Some(if module.assembly_id().is_none() {
        "it is in a netmodule. Build it into an assembly"
    } else if !is_mappable_name(&module.dotted_name(id)) {
        "its name starts or ends with a space or has a control character, which a mapping cannot hold. Rename it"
    } else if module.generic_params(id).next().is_some() {
        "it is generic, or nested in a generic type. Use a class without type parameters"
    } else if has(id, type_def::ABSTRACT | type_def::SEALED) {
        "it is static. Remove that modifier or the attribute"
    } else if own_bases(module, id).any(|part| has(part, type_def::EXPLICIT_LAYOUT)) {
        "it has an explicit layout, which leaves no room for its state. Remove [StructLayout]"
    } else if module.find_nested_type(id, "", "QueryHelper").is_some() {
        "Weft needs the name QueryHelper for a nested class. Rename yours"
    } else if resolver
        .ancestry(Definition { home: Home::Own, id })
        .flatten()
        .any(is_foreign_and_marked)
    {
        "its persistent base class is in another assembly. Keep a hierarchy in one project"
    } else {
        return None;
    })
}

/// The warning for a class that is loaded without a constructor, and seems to need one.
fn skipped_constructor(module: &Module, id: TypeDefId) -> Option<Diagnostic> {
    if module.get(id).flags & type_def::ABSTRACT != 0 || module.default_constructor(id).is_some() {
        return None;
    }
    let unset =
        own_bases(module, id).flat_map(|part| constructed_transients(module, part)).next()?;
    let message = format!(
        "{} has no constructor without parameters, so none runs when it is loaded, and {} gets no value. Add \
         such a constructor, which can be private.",
        module.dotted_name(id),
        unset.name
    );
    Some(codes::SKIPPED_CONSTRUCTOR.warning(message).at(type_location(module, id)))
}

/// The first base class beyond `top` that has state. Reference assemblies show that only as setters.
fn unstored_base(resolver: Resolver<'_, '_>, top: TypeDefId) -> Option<String> {
    resolver.ancestry(Definition { home: Home::Own, id: top }).flatten().skip(1).find_map(|base| {
        let module = resolver.module(base.home);
        let mut accessors = module.properties(base.id).flat_map(|it| module.accessors(it));
        let has_setter =
            accessors.any(|(kind, method)| kind == semantics::SETTER && !module.is_static(method));
        let has_field = || {
            let declarations = super::declarations::of_type(module, base.id);
            declarations.iter().any(|it| module.get(it.field).flags & field::NOT_SERIALIZED == 0)
        };
        (has_setter || base.home == Home::Own && has_field()).then(|| module.dotted_name(base.id))
    })
}
