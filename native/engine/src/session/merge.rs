//! The session's part in a merge: reading the libraries, and the files that go with the result.

use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use weft_merge::{Input, Options, Part, Pool, Role, codes as merging};
use weft_model::{Module, References, Unresolved, limits};
use weft_syntax::text;
use weft_toolkit::Applied;
use weft_toolkit::pattern::Patterns;
use weft_verify::{Extent, Source};

use super::draft::Draft;
use super::settings::Settings;
use crate::diagnostics::{
    self, Entry, Result, count, detail, error, info, invalid_request, warning,
};
use crate::files::{self, Base};
use crate::input::{self, Symbols};
use crate::signing::Plan;
use crate::verify::Rewrite;
use crate::{MergeRequest, Report, codes};

pub(super) struct Merge {
    files: Vec<(Utf8PathBuf, Role)>,
    configuration: Vec<Utf8PathBuf>,
    list: Option<Utf8PathBuf>,
    options: Options,
    inputs: Vec<Input>,
    /// The main assembly as it went into the merge, and what has become of it and of the libraries.
    done: Option<(Module, Vec<Part>)>,
}

impl Merge {
    /// `None` if the request asks for none.
    pub fn new(request: &MergeRequest, settings: &Settings) -> Result<Option<Self>> {
        let Settings { base, input, output, .. } = settings;
        let lists = [
            (&request.assemblies, Role::Required),
            (&request.candidates, Role::Candidate),
            (&request.beside, Role::Beside),
        ];
        let mut files: Vec<(Utf8PathBuf, Role)> = Vec::new();
        for (paths, role) in lists {
            files.extend(paths.iter().map(|it| (base.join(it), role)));
        }
        // A wildcard may well name a file twice, or the main one again.
        let mut seen =
            std::collections::BTreeSet::from([input.canonicalize_utf8().unwrap_or_default()]);
        files.retain(|(path, _)| {
            seen.insert(path.canonicalize_utf8().unwrap_or_else(|_| path.clone()))
        });
        if files.is_empty() && request.list.is_none() {
            return Ok(None);
        }
        let mut written = output
            .iter()
            .flat_map(|output| files.iter().find(|it| files::is_same_file(&it.0, output)));
        if let Some((path, _)) = written.next() {
            return Err(invalid_request(format_args!(
                "its output would replace {path}, which is to be merged"
            )));
        }
        if request.list.is_none() {
            let owners =
                files.iter().filter(|it| it.1 != Role::Beside).map(|it| &it.0).chain([input]);
            let satellites: Vec<_> = owners.flat_map(|it| satellites_beside(it)).collect();
            files.extend(satellites.into_iter().map(|it| (it, Role::Beside)));
        }
        let is_renamed = |it: &&Utf8PathBuf| request.rename && it.file_stem() != input.file_stem();
        let options = Options {
            exclude: Patterns::new(&request.exclude),
            anyway: Patterns::new(&request.anyway),
            keep_public: request.keep_public,
            file_name: output.as_ref().filter(is_renamed).map(|it| files::name_of(it).to_owned()),
            configuration: Vec::new(),
        };
        Ok(Some(Self {
            files,
            configuration: request.configuration.iter().map(|it| base.join(it)).collect(),
            list: request.list.as_ref().map(|it| base.join(it)),
            options,
            inputs: Vec::new(),
            done: None,
        }))
    }

    /// The libraries' own references may be among them, or lie beside them.
    pub fn places_to_search(
        request: &MergeRequest,
        base: &Base,
        is_explicit_only: bool,
    ) -> Vec<Utf8PathBuf> {
        let files = request
            .assemblies
            .iter()
            .chain(&request.candidates)
            .filter(|it| base.join(it).is_file());
        let mut folders: Vec<_> = files.clone().map(|it| files::folder_of(it).to_owned()).collect();
        folders.dedup();
        files.cloned().chain(folders.into_iter().filter(|_| !is_explicit_only)).collect()
    }

    pub fn size(&self) -> u64 {
        self.files.iter().flat_map(|(path, _)| path.metadata()).map(|it| it.len()).sum()
    }

    /// Replaces the module with the merged one, unless there is nothing to merge or an error.
    pub fn run(
        &mut self,
        (module, path): (&mut Module, &Utf8Path),
        references: &dyn References,
        report: &mut Report,
    ) -> Result<Option<Applied>> {
        let lacks = self.read(module, report)?;
        if report.has_failed() {
            return Ok(None);
        }
        let (pool, mut said) = (Pool::new(module, &self.inputs, references), Vec::new());
        let outcome = weft_merge::merge(&pool, &self.options, &mut said);
        report.extend(said.into_iter().map(|it| Entry::about(path, it)));
        let outcome = outcome.map_err(|cause| match cause {
            Unresolved::Malformed(cause) => diagnostics::of_image(path, &cause),
            cause => error(
                weft_toolkit::codes::UNRESOLVED,
                path,
                format!("The merge cannot go on, because {cause}. Add the reference to the project, or on the command line with -r."),
            ),
        })?;
        let Some(merged) = outcome.merged else { return Ok(None) };
        let libraries = merged.parts[1..].iter().filter(|_| module.symbols().is_some());
        report.extend(libraries.filter_map(|it| lacks[it.member - 1].clone()));
        self.done = Some((std::mem::replace(module, merged.module), merged.parts));
        Ok(Some(Applied::new(outcome.summary)))
    }

    /// Returns for each input why it has no symbols.
    fn read(&mut self, main: &Module, report: &mut Report) -> Result<Vec<Option<Entry>>> {
        for path in self.configuration.iter().filter(|it| it.is_file()) {
            let bytes = files::read(path, "the configuration", limits::FILE_SIZE)?;
            self.options
                .configuration
                .push((path.to_string(), text::decode(&bytes).text.into_owned()));
        }
        let read = |(path, _): &(Utf8PathBuf, Role)| {
            let mut module = input::read_module(path)?;
            let symbols = Symbols::load(&mut module.image, path, None);
            Ok((module, lack_of_symbols(path, symbols)))
        };
        let modules: Vec<Result<_>> = self.files.par_iter().map(read).collect();
        let (earlier, mut lacks) = (weft_merge::merged_into(main), Vec::new());
        for ((path, role), module) in self.files.iter().zip(modules) {
            let is_excluded =
                self.options.exclude.matches_text(path.file_stem().unwrap_or_default());
            match module {
                Ok((module, _)) if earlier.iter().any(|it| module.is_assembly(it)) => {
                    report.add(info(
                        weft_toolkit::codes::ALREADY_APPLIED,
                        path,
                        "This has already been merged.",
                    ));
                }
                Ok((module, lack)) => {
                    self.inputs.push(Input { path: path.to_string(), module, role: *role });
                    lacks.push(lack);
                }
                Err(_) if is_excluded => {}
                Err(cause) if cause.is(codes::NOT_MANAGED) && *role != Role::Required => {
                    let message = format!(
                        "{} stays a file of its own, because it is native code.",
                        files::name_of(path)
                    );
                    report.add(info(merging::STAYS, path, message));
                }
                Err(cause) => report.add(cause),
            }
        }
        Ok(lacks)
    }

    /// The main assembly with the work of the enhancers before the merge, if there was one.
    pub fn main(&self) -> Option<&Module> {
        self.done.as_ref().map(|(main, _)| main)
    }

    /// What enhancers did before the merge is checked by itself, or it would pass for a fault of the merge's input. After
    /// it only errors count: the rest would be about code that the user has not written.
    pub fn verify(&self, rewrite: &Rewrite<'_>) -> Vec<Entry> {
        let Some((main, parts)) = &self.done else { return rewrite.verify() };
        let Rewrite { path, edited: merged, references, extent, .. } = *rewrite;
        let earlier = Rewrite { edited: main, extent: Extent::Changed, ..*rewrite }.verify();
        let pool = Pool::new(main, &self.inputs, references);
        let sources = parts
            .iter()
            .map(|it| Source { module: pool.member(it.member), counterparts: &it.counterparts });
        let verdict = weft_verify::verify_copies(merged, &Vec::from_iter(sources), &pool, extent);
        let done = format!(
            "Verified {} after the merge. In {}, the code was a true copy and needed no further check.",
            count(verdict.work.methods, "method", "methods"),
            verdict.work.methods_in_part
        );
        let entries = verdict.findings.into_iter().map(|finding| match finding.is_error() {
            true => Entry::of_finding(path, finding),
            false => detail(path, finding.diagnostic().message),
        });
        earlier.into_iter().chain(entries).chain([detail(path, done)]).collect()
    }

    /// Adds the satellites of the result or, for a build that makes those itself, the list and their resources.
    pub fn add_files(
        &self,
        draft: &mut Draft,
        result: &Module,
        signing: &Plan,
        settings: &Settings,
    ) -> Result<()> {
        let Settings { input, output, .. } = settings;
        let damaged = |cause| diagnostics::of_image(input, &cause);
        let pool =
            Pool::new(self.main().unwrap_or(result), &self.inputs, &weft_model::NoReferences);
        let members = self.done.iter().flat_map(|(_, parts)| parts).map(|it| it.member);
        let Some(list) = &self.list else {
            for (culture, resources) in weft_merge::translations(&pool, members).map_err(damaged)? {
                let mut satellite =
                    weft_merge::satellite(result, culture, &resources).map_err(damaged)?;
                let name = satellite.assembly_name().unwrap_or_default().name;
                let path = files::folder_of(output.as_ref().unwrap_or(input))
                    .join(culture)
                    .join(format!("{name}.dll"));
                let key = signing.prepare(&mut satellite.image)?;
                let bytes = satellite.write_pieces(None).map_err(damaged)?.assembly;
                draft.add_assembly(path, input.clone(), bytes, key)?;
            }
            return Ok(());
        };

        let (libraries, mut text, mut number) = (members.skip(1), String::new(), 0);
        // Writing to a string cannot fail.
        libraries.clone().for_each(|it| _ = writeln!(text, "assembly\t{}", pool.name(it)));
        for (culture, resources) in weft_merge::translations(&pool, libraries).map_err(damaged)? {
            for resource in resources {
                number += 1;
                let path = Utf8PathBuf::from(format!("{list}.{number}.resources"));
                _ = writeln!(
                    text,
                    "resource\t{culture}\t{}\t{}",
                    files::name_of(&path),
                    resource.name
                );
                draft.add_new(path, resource.contents.to_vec());
            }
        }
        draft.add_new(list.clone(), text.into_bytes());
        Ok(())
    }
}

fn satellites_beside(assembly: &Utf8Path) -> Vec<Utf8PathBuf> {
    let name = format!("{}.resources.dll", assembly.file_stem().unwrap_or_default());
    let entries = files::folder_of(assembly).read_dir_utf8().into_iter().flatten().flatten();
    let folders = entries.filter(|it| it.file_type().is_ok_and(|it| !it.is_file()));
    let mut found: Vec<_> =
        folders.map(|it| it.path().join(&name)).filter(|it| it.is_file()).collect();
    found.sort_unstable();
    found
}

fn lack_of_symbols(path: &Utf8Path, symbols: Symbols) -> Option<Entry> {
    let start =
        format!("The code of {} has no source lines in the merged PDB.", files::name_of(path));
    match symbols {
        Symbols::Embedded | Symbols::File { .. } => None,
        Symbols::Missing => Some(detail(path, format!("{start} No PDB lies beside it."))),
        Symbols::Foreign(cause) | Symbols::Unusable(cause) => {
            Some(warning(merging::NO_LINES, path, format!("{start} {}", cause.message)))
        }
    }
}
