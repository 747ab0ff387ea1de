//! The resources of satellite assemblies, which the runtime will now look for in those of the result.

use std::collections::BTreeMap;

use weft_model::{AssemblyId, Module, Result, rows};

use crate::pool::Pool;

/// A resource for one culture.
pub struct Translation<'a> {
    pub name: &'a str,
    pub contents: &'a [u8],
    flags: u32,
}

/// The members that are satellites of this one, each with its culture.
pub(crate) fn satellites_of<'a>(
    pool: &Pool<'a>,
    owner: usize,
) -> impl Iterator<Item = (&'a str, &'a Module)> {
    let wanted = format!("{}.resources", pool.name(owner));
    pool.all().filter_map(move |member| {
        let module = pool.member(member);
        let culture = module.assembly_name()?.culture;
        (!culture.is_empty() && module.is_assembly(&wanted)).then_some((culture, module))
    })
}

/// By culture, the resources in the satellites of these members.
pub fn translations<'a>(
    pool: &Pool<'a>,
    members: impl Iterator<Item = usize>,
) -> Result<Vec<(&'a str, Vec<Translation<'a>>)>> {
    let mut cultures = BTreeMap::<String, (&str, Vec<Translation<'_>>)>::new();
    for (culture, module) in members.flat_map(|it| satellites_of(pool, it)) {
        let (_, all) = cultures.entry(culture.to_lowercase()).or_insert((culture, Vec::new()));
        for (_, row) in module.rows::<rows::ManifestResource>() {
            let name = module.string(row.name);
            if row.implementation.is_null() && all.iter().all(|it| it.name != name) {
                let contents = module.image.managed_resource(row.offset)?;
                all.push(Translation { name, contents, flags: row.flags });
            }
        }
    }
    Ok(cultures.into_values().collect())
}

/// The satellite of `main` for one culture, yet to be signed.
pub fn satellite(main: &Module, culture: &str, resources: &[Translation<'_>]) -> Result<Module> {
    let (identity, assembly) = (main.assembly_name().unwrap_or_default(), AssemblyId::new(1));
    let contract =
        main.find_attribute(assembly, "System.Resources", "SatelliteContractVersionAttribute");
    let mut version = identity.version.0;
    if let Some(text) = contract.and_then(|it| main.attribute_text(it)) {
        let mut numbers = text.split('.').map(|it| it.trim().parse().unwrap_or(0));
        version = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    }

    let name = format!("{}.resources", identity.name);
    let mut module = Module::new(&format!("{name}.dll"));
    module.image.metadata.runtime_version.clone_from(&main.runtime_version);
    let [major, minor, build, revision] = version;
    let (name, culture) = (module.add_string(&name), module.add_string(culture));
    let public_key = module.add_blob(identity.key_or_token);
    let row = main.get(assembly);
    module.add(rows::Assembly { major, minor, build, revision, public_key, name, culture, ..row });
    for &Translation { name, contents, flags } in resources {
        let (offset, name) =
            (module.image.add_managed_resource(contents)?, module.add_string(name));
        module.add(rows::ManifestResource { offset, flags, name, ..Default::default() });
    }
    Ok(module)
}
