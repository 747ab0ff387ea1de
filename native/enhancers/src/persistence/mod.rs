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

use weft_model::{Diagnostic, Resolver};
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
        let classes = classes::find(context)?;
        if classes.is_empty() {
            return Ok(None);
        }
        let document = mapping::Document::read(self.file.as_ref(), context.module, &classes)?;
        let entries = document.entries(&classes);
        let mut model = classes::read(context, classes, &entries)?;
        if context.has_errors() {
            return Ok(None);
        }
        let resolver = Resolver::new(context.module, context.references);
        let (schema, mapping) = document.update(resolver, &model, context.diagnostics)?;
        model.mark_foreign_keys(&schema.foreign_key_members);
        let scripts = Dialect::ALL.map(|dialect| script::statements(&schema, dialect));

        emit::enhance(context, &model, &schema, &scripts)?;

        let mut files = Vec::new();
        if let Some(file) = &self.file {
            files.extend(mapping.map(|xml| file.edited(&xml)));
            files.extend(file.companion(
                &mapping::schema_name(&file.stem),
                mapping::XSD.to_owned(),
                context,
            )?);
            for (&dialect, statements) in Dialect::ALL.iter().zip(&scripts) {
                let name = file.script_name(dialect);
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
