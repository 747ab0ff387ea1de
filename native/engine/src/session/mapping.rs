//! The files of persistence in the user's project: the mapping, and those that are made from it.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use camino::Utf8PathBuf;
use weft_enhancers::persistence::limits::MAPPING_SIZE;
use weft_enhancers::persistence::{GENERATED_MARK, MappingFile, Outputs, Persistence, codes};
use weft_syntax::text;

use super::draft::Draft;
use crate::diagnostics::{Result, warning};
use crate::files;

pub(super) struct Mapping {
    path: Option<Utf8PathBuf>,
    framework: Option<String>,
    /// `None` if there is no such file yet.
    contents: Option<Bytes>,
    outputs: Arc<OnceLock<Outputs>>,
}

impl Mapping {
    pub fn read(path: Option<Utf8PathBuf>, framework: Option<&str>) -> Result<Self> {
        // It becomes part of file names.
        let is_plain = |it: char| it.is_alphanumeric() || ".-".contains(it);
        let framework = framework.map(|name| name.replace(|it| !is_plain(it), "_"));
        let existing = path.as_ref().filter(|path| path.exists());
        let contents = existing.map(|path| files::read(path, "the mapping", MAPPING_SIZE));
        Ok(Self { contents: contents.transpose()?, path, framework, outputs: Arc::default() })
    }

    pub fn enhancer(&self) -> Persistence {
        let file = self.path.as_ref().map(|path| {
            let stem = path.file_stem().unwrap_or_default();
            MappingFile {
                path: path.to_string(),
                stem: stem.strip_suffix(".mapping").unwrap_or(stem).to_owned(),
                framework: self.framework.clone(),
                contents: self.contents.clone(),
            }
        });
        Persistence::new(file, self.outputs.clone())
    }

    /// Adds only the files that differ, so that an unchanged build touches none.
    pub fn add_outputs(&self, draft: &mut Draft) -> Result<()> {
        let (Some(path), Some(outputs)) = (&self.path, self.outputs.get()) else { return Ok(()) };
        if let Some(edited) = &outputs.mapping {
            // Its XML declaration names the encoding that it has.
            let old = self.contents.as_deref().unwrap_or_default();
            draft.add_new(path.clone(), text::encode_like(old, edited));
        }
        for (name, generated) in &outputs.companions {
            let path = path.with_file_name(name);
            if path.exists() {
                let bytes =
                    files::read(&path, "the generated file", weft_model::limits::FILE_SIZE)?;
                // A checkout may have changed the line ends.
                let present = text::decode(&bytes).text.replace("\r\n", "\n");
                if present == *generated {
                    continue;
                }
                if !present.contains(GENERATED_MARK) {
                    let message = "Weft would write this file from the mapping, but it holds something else, and \
                                   so is left as it is. Move it, or give the mapping another name.";
                    draft.notes.push(warning(codes::FOREIGN_FILE, &path, message));
                    continue;
                }
            }
            draft.add_new(path, generated.clone());
        }
        Ok(())
    }
}
