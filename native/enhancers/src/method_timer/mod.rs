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
use weft_model::{Diagnostic, Location, MethodId, Module, Resolver};
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted, strip_library};

struct MethodTimer {
    /// The references in which the user says that the logger is.
    logger_assemblies: Vec<String>,
    /// Those that are there at run time. Without any, all are searched.
    copied_assemblies: Vec<String>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let [logger_assemblies, copied_assemblies] =
        ["LoggerAssemblies", "CopiedAssemblies"].map(|setting| {
            let names = settings.list(setting).into_iter().flat_map(|it| it.split(';'));
            names.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
        });
    let enhancer = MethodTimer { logger_assemblies, copied_assemblies };
    Ok(settings.flag("Enabled")?.then(|| Box::new(enhancer) as _))
}

impl Enhancer for MethodTimer {
    fn name(&self) -> &'static str {
        "MethodTimer"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let Selection { targets, attributes } = selection::select(context)?;
        let (mut count, mut receiver) = (0, "");
        if !targets.is_empty() {
            let logger = self.logger(context.resolver())?;
            if logger.is_none() {
                receiver = " for Trace.WriteLine, having found no MethodTimeLogger";
            }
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
        let summary = format!("timed {}{receiver}", counted(count, "method"));
        Ok(Some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}

impl MethodTimer {
    fn logger<'r>(&self, resolver: Resolver<'_, 'r>) -> Result<Option<Logger<'r>>, Diagnostic> {
        if self.logger_assemblies.is_empty() {
            return Logger::find(resolver, &self.copied_assemblies);
        }
        let missing = || {
            codes::UNUSABLE_LOGGER.error(format!(
                "LoggerAssemblies names {}, but no such reference has a public MethodTimeLogger. Give the name of \
                 the logger's assembly, without .dll, or remove the setting.",
                self.logger_assemblies.join(", ")
            ))
        };
        Logger::find(resolver, &self.logger_assemblies)?.ok_or_else(missing).map(Some)
    }
}

/// A method's first line, or else that of its type.
fn location(module: &Module, method: MethodId) -> Option<Location> {
    module.method_location(method).or_else(|| module.type_location(module.declaring_type(method)))
}
