//! Applies IL text that adds or replaces types and members.

use std::cell::RefCell;

use camino::Utf8PathBuf;
use weft_model::{Diagnostic, Location, Severity, Table, limits};
use weft_syntax::{Patcher, Source, codes};
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, beside, counted};

struct Patches(Vec<(Utf8PathBuf, Source)>);

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let mut patches = Vec::new();
    for path in settings.list("Files").into_iter().map(|path| settings.files.resolve(path.into())) {
        let bytes = settings.files.read(&path, "the IL text", limits::FILE_SIZE)?;
        let source = Source::decode(path.as_str(), &bytes).map_err(|error| *error)?;
        patches.push((path, source));
    }
    Ok((!patches.is_empty()).then(|| Box::new(Patches(patches)) as _))
}

impl Enhancer for Patches {
    fn name(&self) -> &'static str {
        "patch"
    }

    /// With their contents, so that an edited patch is not taken for the one that was applied.
    fn settings(&self) -> String {
        let patches = self.0.iter().map(|(path, source)| {
            format!("{} {}", path.file_name().unwrap_or_default(), source.fingerprint())
        });
        patches.collect::<Vec<_>>().join(", ")
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let mut patcher = Patcher::default();
        let last = context.module.row_count(Table::MethodDef);
        for (path, source) in &self.0 {
            let named = RefCell::new(Vec::new());
            let files = |name: &str| {
                named.borrow_mut().push(beside(path, name));
                context.files.read_beside(path, name)
            };
            let warnings = patcher.apply(context.module, context.references, source, &files);
            context.diagnostics.extend(warnings.map_err(|error| *error)?);
            context.diagnostics.extend(named.take().into_iter().map(|file| {
                let message = format!(
                    "The patch {} has read this file.",
                    path.file_name().unwrap_or_default()
                );
                let place = Location { file: file.into(), line: 1, column: 1 };
                codes::FILE_READ.with(Severity::Detail, message).at(Some(place))
            }));
        }
        // A misspelt method is added instead of replaced, which these numbers show.
        let replaced = context.module.changed_methods().filter(|(it, _)| it.row() <= last).count();
        let summary = format!(
            "applied {} patch{} ({} replaced, {} added)",
            self.0.len(),
            if self.0.len() == 1 { "" } else { "es" },
            counted(replaced, "method"),
            context.module.row_count(Table::MethodDef) - last
        );
        Ok(Some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}
