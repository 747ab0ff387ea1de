//! Reports how long each call of a method with `[Time]` takes.

mod calls;
mod clock;
mod codes;
mod format;
mod hazards;
mod logger;
mod message;
mod selection;
mod weave;

use logger::Logger;
use selection::Selection;
use weave::Weaver;
use weft_model::{Diagnostic, Location, MethodId, Module};
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted, strip_library};

struct MethodTimer {
    /// The references in which to look for a logger. Without any, all are searched.
    logger_assemblies: Vec<String>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let names = settings.list("LoggerAssemblies").into_iter().flat_map(|it| it.split(';'));
    let names = names.map(str::trim).filter(|name| !name.is_empty());
    let enhancer = MethodTimer { logger_assemblies: names.map(str::to_owned).collect() };
    Ok(settings.flag("Enabled")?.then(|| Box::new(enhancer) as _))
}

impl Enhancer for MethodTimer {
    fn name(&self) -> &'static str {
        "MethodTimer"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let Selection { targets, attributes } = selection::select(context)?;
        let mut count = 0;
        if !targets.is_empty() {
            let logger = Logger::find(context.resolver(), &self.logger_assemblies)?;
            if !logger.is_some_and(|it| it.is_empty(context.module)) {
                let mut warnings = hazards::endless_logging(context.resolver(), logger, &targets);
                warnings.extend(hazards::inlining(context.resolver(), &targets));
                context.diagnostics.extend(warnings);
            }
            count = Weaver::time_all(context, logger, &targets)?;
        }
        // The attribute can also be a class of the project's own.
        attributes.iter().for_each(|&attribute| context.module.remove(attribute));
        let is_stripped = strip_library(context, &["Weft.MethodTimer", "MethodTimer"])?;
        if attributes.is_empty() && !is_stripped {
            return Ok(None);
        }
        let summary = format!("timed {}", counted(count, "method"));
        Ok(Some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}

/// A method's first line, or else that of its type.
fn location(module: &Module, method: MethodId) -> Option<Location> {
    module.method_location(method).or_else(|| module.type_location(module.declaring_type(method)))
}
