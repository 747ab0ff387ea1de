//! Makes plain classes storable by `Weft.Persistence`.
//!
//! [`classes`] reads what the code declares, [`mapping`] brings the mapping file in line with that and
//! binds it to tables, [`script`] writes their SQL, and [`emit`] compiles all three into the assembly.

mod classes;
mod codes;
mod emit;
mod files;
mod limits;
mod mapping;
mod script;

use weft_model::Diagnostic;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted};

use files::MappingFile;
use script::Dialect;

/// The name of both the library and its namespace.
const LIBRARY: &str = "Weft.Persistence";

/// In each file that a build may replace.
const GENERATED_MARK: &str = "Weft writes this file anew in each build.";

/// Without a file, the default mapping applies and nothing is written.
struct Persistence {
    file: Option<MappingFile>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    Ok(Some(Box::new(Persistence { file: MappingFile::read(settings)? })))
}

impl Enhancer for Persistence {
    fn name(&self) -> &'static str {
        "persistence"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        if context.module.find_assembly_ref(LIBRARY).is_none() {
            return Ok(None);
        }
        let model = classes::read(context)?;
        if model.classes.is_empty() || context.has_errors() {
            return Ok(None);
        }
        let (schema, mapping) = mapping::update(self.file.as_ref(), &model, context.diagnostics)?;
        let scripts = Dialect::ALL.map(|dialect| script::statements(&schema, dialect));

        emit::enhance(context, &model, &schema, &scripts)?;

        let mut files = Vec::new();
        if let Some(file @ MappingFile { stem, framework, .. }) = &self.file {
            files.extend(mapping.map(|xml| file.edited(&xml)));
            files.extend(file.companion(
                &mapping::schema_name(stem),
                mapping::XSD.to_owned(),
                context,
            )?);
            let stem = framework.as_ref().map_or_else(|| stem.clone(), |it| format!("{stem}.{it}"));
            for (dialect, statements) in Dialect::ALL.iter().zip(&scripts) {
                let name = format!("{stem}.{}.sql", dialect.name());
                files.extend(file.companion(&name, script::text(statements), context)?);
            }
        }
        let summary = format!("made {} persistent", counted(model.classes.len(), "type"));
        Ok(Some(Applied {
            changes_surface: true,
            private_reference: Some(LIBRARY),
            files,
            ..Applied::new(summary)
        }))
    }
}
