//! Supertypes, overrides and implementations are what the runtime makes of them.

use camino::Utf8Path;
use rayon::prelude::*;
use weft_e2e::{Compile, Run, require, sdk_folder};
use weft_model::flags::method::{FINAL, NEW_SLOT, VIRTUAL};
use weft_model::{Home, TypeDefId};
use weft_toolkit::types::{Index, Instance, Method, Reach, Types};

use crate::{REFERENCES, assert_same_facts, open};

#[test]
fn every_way_to_override_and_implement() {
    require!(Dotnet);
    let program = Compile::fixture("toolkit/Hierarchy.cs").build();
    assert_same_facts(&program.run().success().stdout, facts(&program.path()), 70);
}

#[test]
fn the_types_of_a_compiler() {
    require!(Dotnet);
    let compiler = sdk_folder().join("Roslyn/bincore/Microsoft.CodeAnalysis.dll");
    let judge = Compile::fixture("toolkit/Hierarchy.cs").build();
    assert_same_facts(
        &judge.command().arg(&compiler).run().success().stdout,
        facts(&compiler),
        8000,
    );
}

/// All threads share one index.
fn facts(path: &Utf8Path) -> Vec<String> {
    let (module, index) = (open(path), Index::new(&*REFERENCES));
    let ids: Vec<TypeDefId> = module.ids().skip(1).collect();
    ids.into_par_iter().flat_map(|id| facts_of(index.types(&module), id)).collect()
}

fn facts_of(types: Types<'_, 'static>, id: TypeDefId) -> Vec<String> {
    let (module, class, subject) = (types.resolver.own, types.own(id), id.token().0);
    let is_own = |it: &Instance<'_>| it.definition.home == Home::Own;
    let supertypes = types.supertypes(&class).unwrap();
    let ancestors = types.ancestors(class.definition, Reach::All).unwrap();
    assert!(ancestors.gap.is_none() && ancestors.all.len() <= supertypes.len());
    assert!(supertypes.iter().all(|it| ancestors.all.contains(&it.definition)));

    let mut facts = Vec::new();
    for supertype in supertypes.iter().skip(1).filter(|it| is_own(it)) {
        let kind = if types.is_interface(supertype) { "interface" } else { "base" };
        facts.push(format!("{kind} {subject:x} {:x}", supertype.definition.id.token().0));
        if !types.is_interface(supertype) || types.is_interface(&class) {
            continue;
        }
        let slots = module
            .methods(supertype.definition.id)
            .map(|id| Method { owner: supertype.clone(), id });
        for slot in slots.filter(|it| types.method_flags(it) & (VIRTUAL | FINAL) == VIRTUAL) {
            let Some(target) = types.implementation(&class, &slot).unwrap() else { continue };
            if target.owner == class {
                assert!(
                    types.implemented(&target).unwrap().contains(&slot),
                    "{}",
                    module.method_name(target.id)
                );
            }
            if is_own(&target.owner) {
                facts.push(format!(
                    "implementation {subject:x} {:x} {:x}",
                    slot.id.token().0,
                    target.id.token().0
                ));
            }
        }
    }
    for method in module.methods(id).map(|id| Method { owner: class.clone(), id }) {
        // Reflection stops at a covariant override, which has a slot of its own.
        let starts_slot = |it: &Method<'static>| types.method_flags(it) & NEW_SLOT != 0;
        let overridden = types.overridden(&method).unwrap();
        if let Some(first) =
            overridden.iter().find(|it| starts_slot(it)).filter(|_| !starts_slot(&method))
        {
            let first = if is_own(&first.owner) { first.id.token().0 } else { 0 };
            facts.push(format!("override {:x} {first:x}", method.id.token().0));
        }
    }
    facts
}

#[test]
fn a_covariant_override_reaches_its_base() {
    require!(Dotnet);
    let module = open(&Compile::fixture("toolkit/Hierarchy.cs").cached());
    let index = Index::new(&*REFERENCES);
    let (types, kitten) = (index.types(&module), module.find_type("", "Kitten").unwrap());
    let copy = Method { owner: types.own(kitten), id: module.find_method(kitten, "Copy").unwrap() };
    let names =
        |all: Vec<Method<'_>>| all.iter().map(|it| module.method_name(it.id)).collect::<Vec<_>>();
    assert_eq!(names(types.overridden(&copy).unwrap()), ["Cat::Copy", "Animal::Copy"]);
    assert_eq!(names(types.implemented(&copy).unwrap()), ["ICopy::Copy"]);
}
