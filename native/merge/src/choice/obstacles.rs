//! What a library cannot take along into another assembly, and what two cannot both have there.

use rustc_hash::FxHashMap;
use weft_model::attribute::Value;
use weft_model::signature::convention;
use weft_model::{AssemblyId, Module, Table, Token, Unresolved, rows};

use super::code::Survey;
use super::{Chooser, Kind, is_wefts};
use crate::combine::resources::{Fate, fate_of};
use crate::names::Names;
use crate::pool::{MAIN, outermost_name};
use crate::satellites::satellites_of;

const ASSEMBLY: AssemblyId = AssemblyId::new(1);
/// The calling conventions of `calli` for native code.
const UNMANAGED: [u8; 5] = [1, 2, 3, 4, 9];

impl Chooser<'_> {
    pub(super) fn find_obstacles(&mut self) -> Result<(), Unresolved> {
        let pool = self.pool;
        for member in self.remaining() {
            let of_library =
                || (member != MAIN).then(|| self.obstacle_in_library(member)).flatten();
            if let Some(clause) =
                obstacle_in(pool.member(member)).map(str::to_owned).or_else(of_library)
            {
                self.leave(member, Kind::Obstacle, clause, None);
            }
        }
        for member in self.remaining() {
            self.find_missing_types(member);
        }
        if pool.member(MAIN).image.headers.entry_point.is_null() {
            self.keep_what_consumers_need();
        }
        Ok(())
    }

    fn obstacle_in_library(&self, member: usize) -> Option<String> {
        let (pool, main) = (self.pool, self.pool.member(MAIN));
        let module = pool.member(member);
        // The order of the members decides which of two files counts as the assembly.
        let twin =
            pool.all().find(|&it| it != member && pool.member(it).is_assembly(pool.name(member)));
        let mut resources = module.rows::<rows::ManifestResource>();
        let differs = |name| {
            module.has_compiler_attribute(ASSEMBLY, name)
                != main.has_compiler_attribute(ASSEMBLY, name)
        };
        Some(if let Some(twin) = twin {
            let file = pool.file(twin).map_or("the main assembly".to_owned(), |it| it.file);
            format!("{file} has the same name, as a library's build for one platform does")
        } else if module.is_core_library() {
            "it is the runtime's core library".to_owned()
        } else if version_of_net(module) > version_of_net(main) {
            format!("it was built for a newer .NET than {}", pool.name(MAIN))
        } else if module.assembly_name().is_some_and(|it| !it.culture.is_empty()) {
            "it is a satellite, which follows its own assembly".to_owned()
        } else if module.row_count(Table::File) > 0
            || resources.any(|(_, it)| !it.implementation.is_null())
        {
            "it consists of several files".to_owned()
        } else if calls_native_code(module) && differs("DisableRuntimeMarshallingAttribute") {
            format!(
                "it calls native code, and only one of it and {} has DisableRuntimeMarshalling",
                pool.name(MAIN)
            )
        } else if module.row_count(Table::ImplMap) > 0
            && search_paths(main).is_some()
            && search_paths(module).is_none()
        {
            format!(
                "its native libraries would be sought where the DefaultDllImportSearchPaths of {} says",
                pool.name(MAIN)
            )
        } else {
            return self.obstacle_in_languages(member);
        })
    }

    /// A resource manager asks the assembly which culture needs no satellite.
    fn obstacle_in_languages(&self, member: usize) -> Option<String> {
        let (module, main) = (self.pool.member(member), self.pool.name(MAIN));
        let (own, of_main) = (neutral_language(module), neutral_language(self.pool.member(MAIN)));
        let mut cultures = satellites_of(self.pool, member).map(|(culture, _)| culture);
        let is_in_satellite = |it: &Option<(String, bool)>| it.as_ref().is_some_and(|it| it.1);
        if own == of_main {
            None
        } else if is_in_satellite(&own) || is_in_satellite(&of_main) {
            let mut resources = module.rows::<rows::ManifestResource>();
            let has_texts = resources.any(|(_, it)| module.string(it.name).ends_with(".resources"));
            (has_texts || cultures.next().is_some()).then(|| {
                format!("it and {main} fall back on the resources of different satellites")
            })
        } else {
            let (neutral, _) = of_main?;
            cultures.any(|it| it.eq_ignore_ascii_case(&neutral)).then(|| {
                format!("its satellite for '{neutral}' would not be read, since that is the neutral language of {main}")
            })
        }
    }

    /// Such a reference would have to go on naming the library.
    fn find_missing_types(&mut self, user: usize) {
        let (pool, module) = (self.pool, self.pool.member(user));
        for reference in module.tokens(Table::TypeRef) {
            let library = module.assembly_of(reference).and_then(|it| pool.named(it.name));
            if let Some(library) = library.filter(|&it| it != MAIN && self.is_merged(it))
                && pool.resolve(user, reference).is_err()
                && pool.way_out(library, outermost_name(module, reference), |_| true).is_none()
            {
                let (user, name) = (pool.name(user), module.type_name(reference));
                let clause = format!("{user} was compiled against a version of it that has {name}");
                self.leave(library, Kind::Obstacle, clause, None);
            }
        }
    }

    /// The projects that use a library's aspects or persistent classes have Weft's libraries themselves, and must mean the
    /// same types.
    fn keep_what_consumers_need(&mut self) {
        let (pool, main) = (self.pool, self.pool.member(MAIN));
        let exposed = main.ids::<rows::TypeDef>().filter(|&id| main.is_exposed(id, false));
        let supertypes = exposed.flat_map(|id| main.interfaces(id).chain([main.get(id).extends]));
        let handed_down = main.ids().filter(|&id| main.may_set(id, "Inherit"));
        let wefts: Vec<_> = self
            .remaining()
            .into_iter()
            .filter(|&it| it != MAIN && is_wefts(pool.name(it)))
            .collect();
        if wefts.is_empty() {
            return;
        }
        for of in supertypes.chain(handed_down.map(|id| main.attribute_type(id))) {
            let ancestry =
                pool.resolve(MAIN, of).into_iter().flat_map(|it| pool.resolver().ancestry(it));
            let mut homes = ancestry.flatten().filter_map(|it| pool.at(it.home));
            if let Some(library) = homes.find(|it| wefts.contains(it)) {
                let clause =
                    format!("the users of {} need it for {}", pool.name(MAIN), main.type_name(of));
                self.leave(library, Kind::Consequence, clause, None);
            }
        }
    }

    pub(super) fn find_clashes(
        &mut self,
        merged: &[usize],
        names: &Names,
        surveys: &[Survey],
    ) -> Result<(), Unresolved> {
        let pool = self.pool;
        for &((member, id), other) in &names.clashes {
            let (name, other) = (pool.member(member).type_name(id), pool.name(other));
            self.leave(
                member,
                Kind::Obstacle,
                format!("{other} also has a public type {name}"),
                None,
            );
        }
        let mut moved: Vec<_> =
            names.moved.iter().map(|(&place, &(_, keeper))| (place, keeper)).collect();
        moved.sort_unstable();
        let has_friends = pool.member(MAIN).friends().any(|it| pool.named(it).is_none());
        for ((member, id), keeper) in moved {
            let module = pool.member(member);
            let site = surveys[member].sought_types.get(&id);
            let reason = match site {
                Some(site) => format!("{} looks for it by name", module.method_name(site.method)),
                None if member == MAIN && has_friends => "its friends may use that".to_owned(),
                None => continue,
            };
            let (name, owner, other) = (module.type_name(id), pool.name(member), pool.name(keeper));
            let clause = format!("{other} has a type {name}, and so has {owner}, where {reason}");
            let library = if member == MAIN { keeper } else { member };
            let kind = if site.is_some() { Kind::Named } else { Kind::Obstacle };
            self.leave(library, kind, clause, site.and_then(|it| it.location(module)));
        }

        let (mut resources, mut mapped) = (FxHashMap::default(), None);
        for &member in merged {
            let module = pool.member(member);
            for (_, row) in module.rows::<rows::ManifestResource>() {
                let name = module.string(row.name);
                if fate_of(name) != Fate::Copied
                    || !row.implementation.is_null()
                    || !self.is_merged(member)
                {
                    continue;
                }
                let contents = module.image.managed_resource(row.offset)?;
                let (other, theirs) = *resources.entry(name).or_insert((member, contents));
                if other != member && theirs != contents {
                    let clause = format!("{} also has a resource {name}", pool.name(other));
                    self.leave(member, Kind::Obstacle, clause, None);
                }
            }
            if self.is_merged(member)
                && has_mapping(module)
                && *mapped.get_or_insert(member) != member
            {
                let other = pool.name(mapped.unwrap_or(MAIN));
                let clause =
                    format!("{other} also has persistent classes, and an assembly has one mapping");
                self.leave(member, Kind::Obstacle, clause, None);
            }
        }
        Ok(())
    }
}

fn obstacle_in(module: &Module) -> Option<&'static str> {
    if module.image.check_rewritable().is_err() {
        Some("it has native code")
    } else if module.assembly_id().is_none() {
        Some("it is a module, and no assembly")
    } else if module.is_reference_assembly() {
        Some("it is a reference assembly, which has no code")
    } else {
        None
    }
}

/// `None` before .NET 5, and for .NET Standard and .NET Framework.
fn version_of_net(module: &Module) -> Option<u16> {
    let core = module.referenced_name(module.core_reference()?);
    Some(core.version.0[0]).filter(|&major| core.name == "System.Runtime" && major >= 5)
}

fn calls_native_code(module: &Module) -> bool {
    let is_unmanaged = |it: Token| {
        module
            .signature_blob(it)
            .first()
            .is_some_and(|it| UNMANAGED.contains(&(it & convention::KIND)))
    };
    module.row_count(Table::ImplMap) > 0 || module.tokens(Table::StandAloneSig).any(is_unmanaged)
}

fn search_paths(module: &Module) -> Option<weft_model::CustomAttributeId> {
    module.find_attribute(
        ASSEMBLY,
        "System.Runtime.InteropServices",
        "DefaultDllImportSearchPathsAttribute",
    )
}

/// The culture in lower case, and whether its resources are in a satellite.
fn neutral_language(module: &Module) -> Option<(String, bool)> {
    let attribute =
        module.find_attribute(ASSEMBLY, "System.Resources", "NeutralResourcesLanguageAttribute")?;
    let arguments = module.plain_arguments(attribute).unwrap_or_default();
    let is_in_satellite = arguments.fixed.get(1).and_then(Value::as_integer) == Some(1);
    Some((module.attribute_text(attribute)?.to_lowercase(), is_in_satellite))
}

fn has_mapping(module: &Module) -> bool {
    let classes = module.attributes(ASSEMBLY).filter_map(|it| module.attribute_type(it).id());
    let mut bases = classes.map(|id| module.get::<rows::TypeDef>(id).extends);
    bases.any(|it| module.is_type(it, "Weft.Persistence.Generated", "MappingAttribute"))
}
