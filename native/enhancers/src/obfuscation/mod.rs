//! Renames what other assemblies cannot see.
//!
//! Each old name has one new name wherever it is replaced. So overloads, overrides and implementations
//! keep matching, and the analysis only has to decide which names stay.

mod categories;
pub mod codes;
mod declared;
mod kept;
mod literals;
mod map;
mod rename;
mod resources;
mod serialization;
mod virtuals;
mod visibility;

use camino::Utf8PathBuf;
use kept::{Kept, Reason};
use literals::Literals;
pub use map::{KeptName, RenameMap};
use weft_image::symbols::kind;
use weft_model::{Diagnostic, Module, rows};
use weft_toolkit::counted;
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, OutputFile, Settings};

/// How many kept names one diagnostic lists. The map has them all.
const LISTED_NAMES: usize = 20;

struct Obfuscation {
    /// Declares that the assemblies named by `InternalsVisibleTo` will not run against the output.
    ignore_friends: bool,
    /// Declares that no other assembly uses the output.
    all: bool,
    map: Utf8PathBuf,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let (is_enabled, ignore_friends) = (settings.flag("Enabled")?, settings.flag("IgnoreFriends")?);
    let all = settings.flag("All")?;
    settings.path("Documentation")?;
    let map = settings
        .path("Map")?
        .unwrap_or_else(|| settings.files.output().with_extension("weft-map.json"));
    Ok(is_enabled.then(|| Box::new(Obfuscation { ignore_friends, all, map }) as _))
}

impl Enhancer for Obfuscation {
    fn name(&self) -> &'static str {
        "obfuscation"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let index = Index::new(context.references);
        let types = index.types(context.module);
        let (resolver, module) = (types.resolver, types.resolver.own);
        let has_friends = !self.ignore_friends && !self.all && module.friends().next().is_some();
        let literals = Literals::collect(resolver)?;

        let mut kept = Kept::new(module);
        if !self.all {
            visibility::keep_visible(&mut kept, has_friends);
        }
        let stripped = declared::keep_excluded(resolver, &mut kept)?;
        declared::keep_known_to_the_runtime(types, &mut kept)?;
        serialization::keep_serialized(types, &mut kept)?;
        categories::keep_categories(&mut kept)?;
        resources::keep_named_by_resources(&mut kept)?;
        literals.keep_named(&mut kept);
        virtuals::keep_whole_groups(types, &mut kept)?;

        let plan = rename::Plan::new(resolver, &kept)?;
        let (map, hidden) = (plan.map(&kept), kept.count_hidden());
        let mut notes = kept_notes(&map);
        if has_friends {
            notes.push(codes::FRIENDS.info(
                "Internal names stay, because InternalsVisibleTo lets other assemblies use them. If those do not \
                 run against this build, set WeftIgnoreFriends to true, or pass --ignore-friends.",
            ));
        }
        if plan.is_empty() {
            context.diagnostics.extend(notes);
            return Ok(None);
        }
        notes.extend(symbols_warning(module));
        notes.extend(fsharp_warning(module));
        let summary = format!(
            "renamed {} of {} ({} still in string literals)",
            plan.renamed_count(),
            counted(plan.renamed_count() + hidden, "non-public name"),
            literals.count_mentioned(map.names.values()),
        );

        context.diagnostics.extend(notes);
        stripped.into_iter().for_each(|attribute| context.module.remove(attribute));
        plan.apply(context.module);
        let json = map.to_json(context.module.assembly_name().unwrap_or_default().name);
        let files = vec![OutputFile { path: self.map.clone(), contents: json.into() }];
        Ok(Some(Applied { files, affects_all_code: true, ..Applied::new(summary) }))
    }
}

fn kept_notes(map: &RenameMap) -> Vec<Diagnostic> {
    let notes = Reason::ALL.iter().filter_map(|reason| {
        let names = map.kept.iter().filter(|kept| kept.reason == reason.text());
        let names: Vec<&str> = names.map(|kept| kept.name.as_str()).collect();
        let listed = names
            .get(..LISTED_NAMES)
            .map_or_else(|| names.join(", "), |first| first.join(", ") + ", …");
        (!names.is_empty()).then(|| {
            codes::KEPT.detail(format!(
                "Kept {} ({}): {listed}",
                counted(names.len(), "name"),
                reason.text()
            ))
        })
    });
    notes.collect()
}

fn symbols_warning(module: &Module) -> Option<Diagnostic> {
    let symbols = module.symbols()?;
    let mut custom = symbols.metadata.rows::<rows::CustomDebugInformation>();
    // Generated files are embedded in every build, so only a file that holds the user's code counts.
    let has_sources = custom.any(|(_, row)| {
        let name = row.parent.id().and_then(|document| symbols.document_name(document).ok());
        symbols.metadata.guid(row.kind) == kind::EMBEDDED_SOURCE
            && name.is_some_and(|name| !is_generated_file(&name))
    });
    let message = match (symbols.is_embedded, has_sources) {
        (true, true) => {
            "The assembly embeds its PDB and its source files, which give every old name away. \
             Set DebugType to portable, and keep the PDB to yourself."
        }
        (true, false) => {
            "The assembly embeds its PDB, which gives away the names of files, namespaces and locals. \
             Set DebugType to portable, and keep the PDB to yourself."
        }
        (false, true) => {
            "The PDB embeds source files, which give every old name away. \
             Keep the PDB to yourself, or turn EmbedAllSources off."
        }
        (false, false) => return None,
    };
    Some(codes::SYMBOLS_REVEAL_NAMES.warning(message))
}

fn fsharp_warning(module: &Module) -> Option<Diagnostic> {
    let mut names = module.rows::<rows::ManifestResource>().map(|(_, row)| module.string(row.name));
    names.any(|name| ["FSharpSignature", "FSharpOptimization"].iter().any(|it| name.starts_with(it))).then(|| {
        codes::FSHARP_DATA.warning(
            "The assembly embeds data for the F# compiler, which gives the old names away. Unless other F# projects \
             compile against it, add --nointerfacedata --nooptimizationdata to OtherFlags.",
        )
    })
}

fn is_generated_file(path: &str) -> bool {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    path.split(['/', '\\']).any(|folder| folder == "obj")
        || [".g", ".AssemblyInfo", ".AssemblyAttributes"]
            .iter()
            .any(|suffix| stem.ends_with(suffix))
}
