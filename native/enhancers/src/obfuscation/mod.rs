//! Renames what other assemblies cannot see, or in an application all that nothing reads by name.
//!
//! Each old name has one new name wherever it is replaced. So overloads, overrides and implementations
//! keep matching, and the analysis only has to decide which names stay.

pub mod codes;
mod declared;
mod descriptors;
mod directives;
mod documentation;
mod flow;
mod kept;
mod libraries;
mod literals;
mod map;
mod reads;
mod rename;
mod resources;
mod shapes;
mod sites;
mod virtuals;
mod visibility;

use camino::Utf8PathBuf;
use directives::Directives;
use flow::BlindSpot;
use kept::{Kept, Reason, Site};
use literals::Literals;
pub use map::{KeptName, RenameMap};
use rustc_hash::FxHashSet;
use sites::Sites;
use weft_image::symbols::kind;
use weft_model::{Diagnostic, Module, rows};
use weft_toolkit::counted;
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, OutputFile, Rule, Settings};

/// How many kept names one diagnostic lists. The map has them all.
const LISTED_NAMES: usize = 20;

struct Obfuscation {
    /// Declares that the assemblies named by `InternalsVisibleTo` will not run against the output.
    ignore_friends: bool,
    /// Declares that no other assembly uses the output.
    all: bool,
    map: Utf8PathBuf,
    /// Where the XML documentation is, if anywhere, and where it goes.
    documentation: (Utf8PathBuf, Utf8PathBuf),
    /// The trimmer's XML files, other than the embedded ones.
    descriptors: Vec<Utf8PathBuf>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let (is_enabled, ignore_friends) = (settings.flag("Enabled")?, settings.flag("IgnoreFriends")?);
    let all = settings.flag("All")?;
    let files = settings.files;
    let documentation = match settings.path("Documentation")? {
        Some(path) => (path.clone(), path),
        None => (files.input().with_extension("xml"), files.output().with_extension("xml")),
    };
    let descriptors =
        settings.list("Descriptors").iter().map(|&it| files.resolve(it.into())).collect();
    let map = settings
        .path("Map")?
        .unwrap_or_else(|| settings.files.output().with_extension("weft-map.json"));
    Ok(is_enabled.then(|| {
        Box::new(Obfuscation { ignore_friends, all, map, documentation, descriptors }) as _
    }))
}

impl Enhancer for Obfuscation {
    fn name(&self) -> &'static str {
        "obfuscation"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        context.reload.rules.push(Rule::Everything);
        let index = Index::new(context.references);
        let types = index.types(context.module);
        let (resolver, module) = (types.resolver, types.resolver.own);
        let has_friends = !self.ignore_friends && !self.all && module.friends().next().is_some();
        let literals = Literals::collect(resolver)?;

        let directives = Directives::read(resolver)?;
        let is_program = !module.image.headers.entry_point.is_null();

        let mut kept = Kept::new(module, directives.forced());
        if !self.all {
            visibility::keep_visible(&mut kept, has_friends);
        }
        directives.keep_excluded(&mut kept);
        declared::keep_known_to_the_runtime(types, &mut kept)?;
        let blind_spots =
            flow::keep_what_is_read(types, &mut kept, &literals, !self.all && !is_program)?;
        descriptors::keep_named_for_the_trimmer(
            resolver,
            &mut kept,
            (context.files, &self.descriptors),
        )?;
        resources::keep_named_by_resources(&mut kept)?;
        literals.keep_named(&mut kept);
        virtuals::keep_whole_groups(types, &mut kept)?;

        let (plan, mut sites) = (rename::Plan::new(resolver, &kept)?, Sites::new(&kept));
        let (map, hidden) = (plan.map(&kept, &mut sites), kept.count_hidden());
        let mut notes = kept_notes(&map);
        notes.extend(directives.unmet(&kept, &mut sites));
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
        if self.all && !is_program {
            notes.push(codes::ALL_IN_LIBRARY.warning(
                "Public names are renamed, but this is a library, so assemblies that use it will fail. Set \
                 WeftObfuscate to true, or pass --obfuscate; or put [Obfuscation] on the types that others use.",
            ));
        }
        notes.extend(blind_spot_warnings(&blind_spots, &directives, &mut sites));
        notes.extend(symbols_warning(module));
        notes.extend(fsharp_warning(module));
        let summary = format!(
            "renamed {} of {} ({} still in string literals)",
            plan.renamed_count(),
            counted(
                plan.renamed_count() + hidden,
                if self.all { "name" } else { "non-public name" }
            ),
            literals.count_mentioned(map.names.values()),
        );

        let json = map.to_json(module.assembly_name().unwrap_or_default().name);
        let mut files = vec![OutputFile { path: self.map.clone(), contents: json.into() }];
        let (source, target) = &self.documentation;
        if context.files.exists(source) {
            match documentation::without_renamed(&kept, context.files, source) {
                Ok(contents) => files.push(OutputFile { path: target.clone(), contents }),
                Err(warning) => notes.push(warning),
            }
        }

        context.diagnostics.extend(notes);
        let stripped = directives.stripped;
        stripped.into_iter().for_each(|attribute| context.module.remove(attribute));
        plan.apply(context.module);
        Ok(Some(Applied { files, affects_all_code: true, ..Applied::new(summary) }))
    }
}

/// `[Obfuscation]` on the method says that its author has seen to the names.
fn blind_spot_warnings(
    spots: &[BlindSpot],
    directives: &Directives<'_>,
    sites: &mut Sites<'_, '_>,
) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let warnings = spots.iter().filter(|it| seen.insert(it.site)).filter_map(|&BlindSpot { site, reader }| {
        let method = match site {
            Site::Code { method, .. } => method,
            Site::Declaration(token) => token.id()?,
            _ => return None,
        };
        if sites.source.outward(method).any(|it| directives.excludes(it.token())) {
            return None;
        }
        let (what, member) = (sites.describe(site)?, sites.name(sites.source.member_of(method).token()));
        let trouble = match (site, reader) {
            (_, None) => format!("which name {what} looks up"),
            (_, Some(reader)) if reader == site => format!("which types {what} will look for by name"),
            (Site::Code { .. }, Some(reader)) => {
                format!("what {what} returns, and {} reads names of that", sites.describe(reader)?)
            }
            (_, Some(reader)) => {
                format!("what {member} is given, and {} reads names of that", sites.describe(reader)?)
            }
        };
        let message = format!(
            "Weft cannot tell {trouble}. Put [Obfuscation] on each type of this assembly that needs its names there, \
             and then on {member} to end this warning."
        );
        Some(codes::BLIND_SPOT.warning(message).at(sites.locate(site)))
    });
    warnings.collect()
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
