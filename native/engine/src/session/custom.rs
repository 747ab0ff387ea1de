//! The session's part in running custom enhancers, which only a .NET host can load.

use camino::{Utf8Path, Utf8PathBuf};
use weft_authoring::{Editor, Said, codes};
use weft_model::{Module, References};
use weft_toolkit::Setting;

use super::enhancers;
use crate::diagnostics::{Entry, Result, error};
use crate::{Report, Request, files, worker};

pub(super) struct Custom {
    editor: Editor,
    /// The first file of those that the request names.
    expected: Option<Utf8PathBuf>,
}

impl Custom {
    pub fn new(request: &Request, settings: Vec<(String, Vec<Setting>)>) -> Self {
        Self { editor: Editor::new(settings), expected: request.custom_enhancers.first().cloned() }
    }

    pub fn answer(
        &mut self,
        (module, path): (&mut Module, &Utf8Path),
        references: &dyn References,
        request: &[u8],
        report: &mut Report,
    ) -> Result<Vec<u8>> {
        let mut said = Vec::new();
        let is_long = self.editor.can_use_threads(request);
        let mut answer = || Ok(self.editor.answer(module, references, request, &mut said));
        let reply = if is_long { worker::on_all_threads(answer) } else { answer() }?;
        report.extend(said.into_iter().map(|Said { own_code, diagnostic }| {
            let entry = Entry::about(path, diagnostic);
            Entry { code: own_code.unwrap_or(entry.code), ..entry }
        }));
        Ok(reply)
    }

    pub fn has_run(&self) -> bool {
        self.editor.has_run()
    }

    /// A clause for the summary, if an enhancer made an edit.
    pub fn summary(&self, input: &Utf8Path) -> Result<Option<String>> {
        if let Some(file) = self.expected.as_ref().filter(|_| !self.editor.has_run()) {
            let message = format!(
                "The request needs the custom enhancers of {}, which only a build can run. Build the project, or \
                 remove \"customEnhancers\" from the request to go without them.",
                files::name_of(file)
            );
            return Err(error(codes::NOT_RUN, input, message));
        }
        if let Some(name) = self.editor.unused_settings().next() {
            let known: Vec<_> = enhancers::built_in_names().chain(self.editor.started()).collect();
            let message = format!(
                "There are settings for '{name}', which is no enhancer. Use one of: {}.",
                known.join(", ")
            );
            return Err(crate::codes::UNKNOWN_SETTING.error(message).into());
        }
        let names: Vec<_> = self.editor.applied().collect();
        Ok((!names.is_empty()).then(|| format!("ran {}", names.join(" and "))))
    }
}
