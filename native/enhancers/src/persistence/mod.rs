//! Makes plain classes storable by `Weft.Persistence`.
//!
//! [`classes`] reads what the code declares, [`mapping`] brings the mapping file in line with that and
//! binds it to tables, [`script`] writes their SQL, and [`emit`] compiles all three into the assembly.

mod classes;
pub mod codes;
mod emit;
pub mod limits;
mod mapping;
mod script;

use std::sync::{Arc, OnceLock};

use weft_model::Bytes;
use weft_toolkit::counted;
use weft_toolkit::{Applied, Context, Enhancer, Failure};

use script::Dialect;

/// The name of both the library and its namespace.
const LIBRARY: &str = "Weft.Persistence";

/// In each file that a build may replace.
pub const GENERATED_MARK: &str = "Weft writes this file anew in each build.";

/// The persistence enhancer.
#[derive(Default)]
pub struct Persistence {
    file: Option<MappingFile>,
    outputs: Arc<OnceLock<Outputs>>,
}

pub struct MappingFile {
    /// For messages.
    pub path: String,
    /// What the names of the files beside it start with.
    pub stem: String,
    /// Set if builds for several frameworks share the file, whose classes and members may differ.
    pub framework: Option<String>,
    /// `None` if there is no such file yet.
    pub contents: Option<Bytes>,
}

/// What belongs in the project after a run.
pub struct Outputs {
    /// `None` if the file is right as it is.
    pub mapping: Option<String>,
    /// The name and text of each file that stands beside the mapping.
    pub companions: Vec<(String, String)>,
}

impl Persistence {
    /// Without a file, the default mapping applies and there are no outputs.
    pub fn new(file: Option<MappingFile>, outputs: Arc<OnceLock<Outputs>>) -> Self {
        Self { file, outputs }
    }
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

        if let Some(MappingFile { stem, framework, .. }) = &self.file {
            let mut companions = vec![(mapping::schema_name(stem), mapping::XSD.to_owned())];
            let stem = framework.as_ref().map_or_else(|| stem.clone(), |it| format!("{stem}.{it}"));
            companions.extend(Dialect::ALL.iter().zip(&scripts).map(|(dialect, statements)| {
                (format!("{stem}.{}.sql", dialect.name()), script::text(statements))
            }));
            self.outputs.get_or_init(|| Outputs { mapping, companions });
        }
        let summary = format!("made {} persistent", counted(model.classes.len(), "type"));
        Ok(Some(Applied { summary, changes_surface: true }))
    }
}
