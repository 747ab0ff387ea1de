//! The files of persistence in the user's project: the mapping, and those that are made from it.

use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use weft_enhancers::persistence::limits::MAPPING_SIZE;
use weft_enhancers::persistence::{GENERATED_MARK, MappingFile, Outputs, Persistence, codes};

use super::draft::Draft;
use crate::diagnostics::{Result, warning};
use crate::files;

pub(super) struct Mapping {
    path: Option<Utf8PathBuf>,
    framework: Option<String>,
    outputs: Arc<OnceLock<Outputs>>,
}

impl Mapping {
    pub fn new(path: Option<Utf8PathBuf>, framework: Option<&str>) -> Self {
        // It becomes part of file names.
        let is_plain = |it: char| it.is_alphanumeric() || ".-".contains(it);
        let framework = framework.map(|name| name.replace(|it| !is_plain(it), "_"));
        Self { path, framework, outputs: Arc::default() }
    }

    pub fn enhancer(&self) -> Result<Persistence> {
        let file = self.path.as_deref().map(|path| read(path, self.framework.clone()));
        Ok(Persistence::new(file.transpose()?, self.outputs.clone()))
    }

    /// Adds only the files that differ, so that an unchanged build touches none.
    pub fn add_outputs(&self, draft: &mut Draft) -> Result<()> {
        let (Some(path), Some(outputs)) = (&self.path, self.outputs.get()) else { return Ok(()) };
        if let Some(text) = &outputs.mapping {
            draft.add_new(path.clone(), text.clone());
        }
        for (name, text) in &outputs.companions {
            let path = path.with_file_name(name);
            if path.exists() {
                let bytes =
                    files::read(&path, "the generated file", weft_model::limits::FILE_SIZE)?;
                // A checkout may have changed the line ends.
                let present = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
                if present.trim_start_matches('\u{FEFF}') == text {
                    continue;
                }
                if !present.contains(GENERATED_MARK) {
                    let message = "Weft would write this file from the mapping, but it holds something else, and \
                                   so is left as it is. Move it, or give the mapping another name.";
                    draft.notes.push(warning(codes::FOREIGN_FILE, &path, message));
                    continue;
                }
            }
            draft.add_new(path, text.clone());
        }
        Ok(())
    }
}

fn read(path: &Utf8Path, framework: Option<String>) -> Result<MappingFile> {
    let stem = path.file_stem().unwrap_or_default();
    let contents = path.exists().then(|| files::read(path, "the mapping", MAPPING_SIZE));
    Ok(MappingFile {
        path: path.to_string(),
        stem: stem.strip_suffix(".mapping").unwrap_or(stem).to_owned(),
        framework,
        contents: contents.transpose()?,
    })
}
