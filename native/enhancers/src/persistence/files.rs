//! The files of persistence in the user's project: the mapping, and those that are made from it.

use camino::Utf8PathBuf;
use weft_model::{Bytes, Diagnostic, Location, limits};
use weft_syntax::text;
use weft_toolkit::{Context, OutputFile, Settings};

use super::limits::MAPPING_SIZE;
use super::script::Dialect;
use super::{GENERATED_MARK, codes};

pub(super) struct MappingFile {
    pub path: Utf8PathBuf,
    /// What the names of the files beside it start with.
    pub stem: String,
    /// Set if builds for several frameworks share the file, whose classes and members may differ.
    pub framework: Option<String>,
    /// `None` if there is no such file yet.
    pub contents: Option<Bytes>,
    /// With a `framework`, the SQLite script of its last build, which is empty if there is none.
    pub last_script: Option<String>,
}

impl MappingFile {
    pub fn read(settings: &mut Settings<'_>) -> Result<Option<Self>, Diagnostic> {
        let (path, framework) = (settings.path("Mapping")?, settings.text("Framework")?);
        let Some(path) = path else { return Ok(None) };
        // It becomes part of file names.
        let is_plain = |it: char| it.is_alphanumeric() || ".-".contains(it);
        let framework = framework.map(|name| name.replace(|it| !is_plain(it), "_"));
        let contents = settings
            .files
            .exists(&path)
            .then(|| settings.files.read(&path, "the mapping", MAPPING_SIZE));
        let stem = path.file_stem().unwrap_or_default();
        let stem = stem.strip_suffix(".mapping").unwrap_or(stem).to_owned();
        let mut file =
            Self { contents: contents.transpose()?, path, stem, framework, last_script: None };
        if file.framework.is_some() {
            let path = file.path.with_file_name(file.script_name(Dialect::Sqlite));
            let read = || settings.files.read(&path, "the generated file", limits::FILE_SIZE);
            let bytes = settings.files.exists(&path).then(read).transpose()?;
            file.last_script = Some(text::decode(bytes.as_deref().unwrap_or_default()).text.into());
        }
        Ok(Some(file))
    }

    pub fn script_name(&self, dialect: Dialect) -> String {
        let framework = self.framework.as_ref().map_or_else(String::new, |it| format!(".{it}"));
        format!("{}{framework}.{}.sql", self.stem, dialect.name())
    }

    /// Its XML declaration names the encoding that it has, so it keeps that.
    pub fn edited(&self, xml: &str) -> OutputFile {
        let contents = text::encode_like(self.contents.as_deref().unwrap_or_default(), xml);
        OutputFile { path: self.path.clone(), contents }
    }

    /// `None` if the file is right as it is, so that an unchanged build touches none, or if it is the user's own.
    pub fn companion(
        &self,
        name: &str,
        generated: String,
        context: &mut Context<'_>,
    ) -> Result<Option<OutputFile>, Diagnostic> {
        let path = self.path.with_file_name(name);
        if context.files.exists(&path) {
            let bytes = context.files.read(&path, "the generated file", limits::FILE_SIZE)?;
            // A checkout may have changed the line ends.
            let present = text::decode(&bytes).text.replace("\r\n", "\n");
            if present == generated {
                return Ok(None);
            }
            if !present.contains(GENERATED_MARK) {
                let message = "Weft would write this file from the mapping, but it holds something else, and so is \
                               left as it is. Move it, or give the mapping another name.";
                context
                    .diagnostics
                    .push(codes::FOREIGN_FILE.warning(message).at(Some(Location::of_file(path))));
                return Ok(None);
            }
        }
        Ok(Some(OutputFile { path, contents: generated.into() }))
    }
}
