//! An assembly that is open for editing, and its way to finished bytes.

use camino::{Utf8Path, Utf8PathBuf};
use weft_image::strong_name::SigningState;
use weft_model::{Module, surface};
use weft_toolkit::{Applied, Enhancer, Rule};
use weft_verify::Extent;

use super::custom::Custom;
use super::draft::Draft;
use super::enhancers;
use super::enhancers::Chain;
use super::hot_reload::Preparation;
use super::merge::Merge;
use super::settings::Settings;
use crate::diagnostics::{self, Entry, Result, detail, info};
use crate::input::{self, Symbols};
use crate::references::Library;
use crate::signing::Plan;
use crate::verify::{Rewrite, findings_of_input};
use crate::{Report, Request, codes, files, worker};

pub(super) struct Job {
    pub settings: Settings,
    /// The module as it was read, which shares its bytes with the edited one.
    original: Module,
    module: Module,
    references: Library,
    edits: Vec<Applied>,
    /// The module after the last edit that other assemblies are to see, if a reference assembly has to follow it.
    surface: Option<Module>,
    /// The enhancers that made such edits. Other projects read their markers from the reference assembly.
    surface_changers: Vec<&'static str>,
    custom: Custom,
    hot_reload: Option<Preparation>,
    merge: Option<Merge>,
    symbols: Symbols,
    signing: Plan,
}

impl Job {
    pub fn open(request: &Request, report: &mut Report) -> Result<Self> {
        let mut settings = Settings::new(request)?;
        let custom = Custom::new(request, std::mem::take(&mut settings.chain.custom_settings));
        let path = &settings.input;
        let mut module = input::read_module(path)?;
        let (symbols, recovery) =
            Symbols::load_or_recover(&mut module.image, path, settings.pdb.as_deref())?;
        report.written = recovery.is_some();
        report.extend(recovery);
        report.extend(symbols.note(path));
        report.extend(settings.search.missing());
        report.extend(settings.chain.add_ins.check(&module, path));
        let references = settings.search.library_for(&module, path);
        let signing = Plan::new(&module, path, &request.signing, &settings.base)?;
        let hot_reload = Preparation::new(request, &settings.base, &module)?;
        if let Some(preparation) = &hot_reload {
            settings.chain.reload.replace(preparation.work.notes());
        }
        let merge = Merge::new(&request.merge, &settings)?;
        let (original, edits) = (module.clone(), Vec::new());
        let mut job = Self {
            settings,
            original,
            module,
            references,
            edits,
            surface: None,
            surface_changers: Vec::new(),
            custom,
            hot_reload,
            merge,
            symbols,
            signing,
        };
        if !report.has_failed() {
            job.run(|chain| &chain.before_custom, report)?;
        }
        Ok(job)
    }

    /// Stops at the first that reports an error.
    fn run(&mut self, part: fn(&Chain) -> &[Box<dyn Enhancer>], report: &mut Report) -> Result<()> {
        for position in 0..part(&self.settings.chain).len() {
            let Settings { chain, input, .. } = &self.settings;
            let enhancer = &*part(chain)[position];
            let applied =
                chain.run(enhancer, (&mut self.module, input), &self.references, report)?;
            if report.has_failed() {
                break;
            }
            if let Some(applied) = applied {
                if let Some(preparation) = &mut self.hot_reload {
                    preparation.work.note_edits(&self.module);
                }
                if applied.changes_surface && enhancer.is_marked() {
                    self.surface_changers.push(enhancer.name());
                }
                self.note(applied);
            }
        }
        Ok(())
    }

    fn note(&mut self, edit: Applied) {
        if edit.changes_surface && self.settings.reference_assembly.is_some() {
            self.surface = Some(self.module.clone());
        }
        self.edits.push(edit);
    }

    pub fn edit(&mut self, request: &[u8], report: &mut Report) -> Result<Vec<u8>> {
        let module = (&mut self.module, &*self.settings.input);
        self.custom.answer(module, &self.references, request, report)
    }

    /// `None` if errors were reported.
    pub fn finish(mut self, report: &mut Report) -> Result<Option<Draft>> {
        let size =
            self.module.image.file().len() as u64 + self.merge.as_ref().map_or(0, Merge::size);
        let draft = worker::spread(size, || {
            if self.settings.verify_input {
                let input = &self.settings.input;
                report.extend(findings_of_input(input, &self.original, &self.references));
            }
            let mut draft = self.edit_and_write(report)?;
            if let Some((merge, draft)) = self.merge.as_ref().zip(draft.as_mut()) {
                merge.add_files(draft, &self.module, &self.signing, &self.settings)?;
            }
            Ok(draft)
        });
        report.extend(self.references.notes());
        Ok(draft?.filter(|_| !report.has_failed()))
    }

    fn edit_and_write(&mut self, report: &mut Report) -> Result<Option<Draft>> {
        if report.has_failed() {
            return Ok(None);
        }
        if let Some(summary) = self.custom.summary(&self.settings.input)? {
            self.module.finish_removals(&self.references).map_err(|cause| self.refusal(&cause))?;
            self.note(Applied { changes_surface: true, ..Applied::new(summary) });
        }
        if let Some(preparation) = self.hot_reload.as_mut().filter(|_| self.custom.has_run()) {
            preparation.work.note_custom_enhancers(&self.module);
        }
        self.run(|chain| &chain.after_custom, report)?;
        // A merge makes a new module, which shares no id with `original`.
        if let Some(merge) = self.merge.as_mut().filter(|_| !report.has_failed()) {
            let module = (&mut self.module, &*self.settings.input);
            self.edits.extend(merge.run(module, &self.references, report)?);
            if merge.main().is_some() {
                self.settings.chain.reload.get_mut().rules.push(Rule::Everything);
            }
        }
        if !report.has_failed() {
            self.run(|chain| &chain.after_merge, report)?;
        }
        if report.has_failed() {
            return Ok(None);
        }
        if let Some(path) = &self.settings.win32_resources {
            self.edits.extend(
                enhancers::replace_win32_resources(&mut self.module, path)?.map(Applied::new),
            );
        }
        if self.settings.debug_il {
            self.edits.push(Applied::new("pointed the symbols at the IL".to_owned()));
        }
        let plan = self.hot_reload.take().map(|preparation| {
            let (modules, notes) =
                ((&self.original, &mut self.module), self.settings.chain.reload.take());
            preparation.finish(modules, &self.references, &notes, &self.settings.input)
        });
        let plan = plan.transpose()?;
        let is_unchanged =
            self.edits.is_empty() && !self.settings.rewrite && !self.signing.changes_state();
        let mut draft = if is_unchanged { self.leave_unchanged() } else { self.write(report)? };
        draft.aside = plan;
        Ok(Some(draft))
    }

    /// Why the input cannot be read or rewritten.
    fn refusal(&self, cause: &weft_model::Error) -> Entry {
        diagnostics::of_image(&self.settings.input, cause)
    }

    fn leave_unchanged(&self) -> Draft {
        let Settings { input, output, keep_timestamps, .. } = &self.settings;
        let is_fresh = self.module.applied_enhancers().is_empty();
        let reason = if is_fresh { "there is nothing to do" } else { "it is already enhanced" };
        let copied = output
            .as_ref()
            .map(|output| format!(" and was copied to {output}"))
            .unwrap_or_default();
        let summary = format!("{} is unchanged{copied}: {reason}", files::name_of(input));

        let mut draft = Draft::new(summary, None, *keep_timestamps);
        if let Some(output) = output {
            draft.add(output.clone(), input.clone(), self.module.image.file().clone());
            if let (Symbols::File { path, bytes }, Some(view)) =
                (&self.symbols, self.module.image.code_view())
            {
                // The copy still asks for its PDB by the name that the compiler recorded.
                let copy = output.with_file_name(view.file_name());
                if !files::is_same_file(&copy, path) && files::has_extension(&copy, "pdb") {
                    draft.add(copy, path.clone(), bytes.clone());
                }
            }
        }
        draft
    }

    fn write(&mut self, report: &mut Report) -> Result<Draft> {
        self.module.image.check_rewritable().map_err(|cause| self.refusal(&cause))?;
        if let Symbols::Unusable(error) = &self.symbols {
            return Err(error.clone());
        }
        let mut draft =
            Draft::new(self.summary(), self.signing.signer()?, self.settings.keep_timestamps);
        // Before the assembly, which may be of no use without them, as its stack traces are without the rename map.
        for file in self.edits.iter_mut().flat_map(|edit| edit.files.drain(..)) {
            draft.add_new(file.path, file.contents);
        }
        // It goes first: after an interruption, an assembly that is done would keep it from following.
        let is_merged = self.merge.as_ref().is_some_and(|it| it.main().is_some());
        if !is_merged {
            self.update_reference_assembly(&mut draft)?;
        }

        let key = self.signing.prepare(&mut self.module.image)?;
        if self.settings.debug_il {
            self.point_symbols_at_il(&mut draft)?;
        }
        self.module.end_edits();
        let Settings { input, output, verify, .. } = &self.settings;
        let pdb_paths = self.pdb_paths();
        let new_pdb_name = pdb_paths.as_ref().map(|(_, target)| files::name_of(target));
        let affects_all_code = self.edits.iter().any(|edit| edit.affects_all_code);
        let extent = verify.map(|extent| if affects_all_code { Extent::All } else { extent });
        let (original, edited, references) = (&self.original, &self.module, &self.references);
        let rewrite =
            extent.map(|extent| Rewrite { path: input, original, edited, references, extent });
        let merge = self.merge.as_ref();
        let verify = || {
            let off = || vec![detail(input, "Verification is off.")];
            rewrite
                .as_ref()
                .map_or_else(off, |it| merge.map_or_else(|| it.verify(), |merge| merge.verify(it)))
        };
        let (written, findings) = rayon::join(|| edited.write_pieces(new_pdb_name), verify);
        report.extend(findings);
        let written = written.map_err(|cause| self.refusal(&cause))?;
        let (assembly, pdb) = (written.assembly, written.pdb);
        if let Some(rewrite) = rewrite.filter(|_| !report.has_failed()) {
            rewrite.verify_bytes(&written.remap, &assembly, pdb.as_ref())?;
        }
        if report.has_failed() {
            // A finding about metadata may not know its enhancer.
            report.summary +=
                &format!(": the result does not verify ({})", self.clauses().join(", "));
        }

        // The compiler's would name the merged libraries, and lack their types.
        let stale = self.settings.reference_assembly.as_ref().filter(|it| is_merged && it.exists());
        if let Some(path) = stale {
            draft.add_assembly(path.clone(), path.clone(), assembly.clone(), key.clone())?;
        }
        draft.add_assembly(
            output.as_ref().unwrap_or(input).clone(),
            input.clone(),
            assembly,
            key,
        )?;
        if let Some(((source, target), pdb)) = pdb_paths.zip(pdb) {
            draft.add(target, source, pdb);
        }
        draft.notes.extend(self.signing.note());
        draft.notes.extend(self.losses());
        Ok(draft)
    }

    /// The text goes beside the output, and a debugger finds it by its full path.
    fn point_symbols_at_il(&mut self, draft: &mut Draft) -> Result<()> {
        let Settings { input, output, .. } = &self.settings;
        let path = Utf8PathBuf::from(format!("{}.weft.il", output.as_ref().unwrap_or(input)));
        let full = camino::absolute_utf8(&path).unwrap_or_else(|_| path.clone());
        let text =
            weft_syntax::point_symbols_at_il(&mut self.module, &self.references, full.as_str());
        draft.add_new(path, text.map_err(|cause| self.refusal(&cause))?);
        Ok(())
    }

    /// Where a separate PDB came from, and where the new one goes.
    fn pdb_paths(&self) -> Option<(Utf8PathBuf, Utf8PathBuf)> {
        let Settings { input, output, debug_il, .. } = &self.settings;
        let source = match &self.symbols {
            Symbols::File { path, .. } => path,
            Symbols::Missing | Symbols::Foreign(_) if *debug_il => {
                return Some((
                    input.clone(),
                    output.as_ref().unwrap_or(input).with_extension("pdb"),
                ));
            }
            _ => return None,
        };
        let target = match output {
            None => source.clone(),
            Some(output) => pdb_beside(output, source),
        };
        Some((source.clone(), target))
    }

    /// Gives the reference assembly the part of the journal that other projects can see.
    fn update_reference_assembly(&self, draft: &mut Draft) -> Result<()> {
        let Some(path) = self.settings.reference_assembly.as_ref().filter(|path| path.exists())
        else {
            return Ok(());
        };
        let mut changed = None;
        if let Some(edited) = &self.surface {
            let mut reference = input::read_module(path)?;
            let private: Vec<_> = self.edits.iter().filter_map(|it| it.private_reference).collect();
            let mut is_changed =
                surface::mirror(&self.original, edited, &mut reference, &self.references, &private)
                    .map_err(|cause| diagnostics::of_image(path, &cause))?;
            for &name in &self.surface_changers {
                if reference.applied(name).is_none() {
                    reference.mark_applied(name, "");
                    is_changed = true;
                }
            }
            changed = is_changed.then_some(reference);
        }
        if changed.is_none() && !self.signing.changes_identity() {
            draft
                .notes
                .push(detail(path, "Left as it is: what other projects see has not changed."));
            return Ok(());
        }
        let mut reference = changed.map_or_else(|| input::read_module(path), Ok)?;
        let key = self.signing.prepare(&mut reference.image)?;
        let written =
            reference.write_pieces(None).map_err(|cause| diagnostics::of_image(path, &cause))?;
        draft.add_assembly(path.clone(), path.clone(), written.assembly, key)
    }

    /// What the input had that no rewritten file can keep.
    fn losses(&self) -> impl Iterator<Item = Entry> {
        let (layout, path) = (self.module.image.layout(), &self.settings.input);
        let native_code = layout.ready_to_run.map(|_| {
            let message = "The ReadyToRun code was dropped, so the output holds only IL and starts more \
                           slowly. Compile it ahead of time after enhancing.";
            info(codes::READY_TO_RUN, path, message)
        });
        native_code
            .into_iter()
            .chain(layout.has_authenticode().then(|| diagnostics::authenticode_dropped(path)))
    }

    fn clauses(&self) -> Vec<String> {
        self.edits.iter().map(|edit| edit.summary.clone()).collect()
    }

    fn summary(&self) -> String {
        let mut clauses = self.clauses();
        if clauses.is_empty() {
            clauses.push("rewritten".to_owned());
        }
        if self.signing.target() != SigningState::Unsigned {
            clauses.push(self.signing.target().to_string());
        }
        let Settings { input, output, .. } = &self.settings;
        format!("{}: {}", files::name_of(output.as_ref().unwrap_or(input)), clauses.join(", "))
    }
}

/// `Out.pdb` for `Out.dll`, unless that is the PDB that the input still needs.
fn pdb_beside(output: &Utf8Path, input_pdb: &Utf8Path) -> Utf8PathBuf {
    let usual = output.with_extension("pdb");
    if files::is_same_file(&usual, input_pdb) {
        return format!("{output}.pdb").into();
    }
    usual
}
