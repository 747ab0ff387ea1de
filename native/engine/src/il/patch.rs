//! Applying a request's IL patches.

use std::cell::RefCell;

use camino::Utf8PathBuf;
use weft_model::{Location, Severity, Table};
use weft_syntax::{Patcher, Source, codes};
use weft_toolkit::{Applied, Context, Enhancer, Failure};

use crate::diagnostics::{Result, count};
use crate::files;

pub(crate) struct Patches(Vec<(Utf8PathBuf, Source)>);

impl Patches {
    /// `None` if there are none.
    pub fn read(paths: &[Utf8PathBuf]) -> Result<Option<Self>> {
        let patches = paths.iter().map(|path| Ok((path.clone(), super::read_source(path)?)));
        Ok(Some(Self(patches.collect::<Result<_>>()?)).filter(|_| !paths.is_empty()))
    }
}

impl Enhancer for Patches {
    fn name(&self) -> &'static str {
        "patch"
    }

    /// With their contents, so that an edited patch is not taken for the one that was applied.
    fn settings(&self) -> String {
        let patches = self
            .0
            .iter()
            .map(|(path, source)| format!("{} {}", files::name_of(path), source.fingerprint()));
        patches.collect::<Vec<_>>().join(", ")
    }

    fn apply(&self, context: &mut Context<'_>) -> std::result::Result<Option<Applied>, Failure> {
        let mut patcher = Patcher::default();
        let last = context.module.row_count(Table::MethodDef);
        for (path, source) in &self.0 {
            let named = RefCell::new(Vec::new());
            let files = |name: &str| {
                named.borrow_mut().push(super::beside(path, name));
                super::read_beside(path, name)
            };
            let warnings = patcher.apply(context.module, context.references, source, &files);
            context.diagnostics.extend(warnings.map_err(|error| *error)?);
            context.diagnostics.extend(named.take().into_iter().map(|file| {
                let message = format!("The patch {} has read this file.", files::name_of(path));
                let place = Location { file: file.into(), line: 1, column: 1 };
                codes::FILE_READ.with(Severity::Detail, message).at(Some(place))
            }));
        }
        // A misspelt method is added instead of replaced, which these numbers show.
        let replaced = context.module.changed_methods().filter(|(it, _)| it.row() <= last).count();
        let summary = format!(
            "applied {} ({} replaced, {} added)",
            count(self.0.len(), "patch", "patches"),
            count(replaced, "method", "methods"),
            context.module.row_count(Table::MethodDef) - last
        );
        Ok(Some(Applied { summary, changes_surface: true }))
    }
}
