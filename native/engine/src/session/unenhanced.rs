//! Whether an assembly that no build enhances asks for it.

use super::settings::Settings;
use crate::diagnostics::{Entry, Level};
use crate::input::{self, Symbols};
use crate::{Report, Request, codes};

const NO_EFFECT: &str =
    "This project has no Weft.Enhancer, so its aspects and Weft's other attributes have no effect.";

/// Runs the enhancers in memory, and warns at the first method that one would change. Nothing is written.
pub fn check_unenhanced(request: &Request) -> Report {
    Report::of("the assembly was not checked".to_owned(), |report| {
        let Settings { input, search, chain, .. } = Settings::new(request)?;
        let mut module = input::read_module(&input)?;
        Symbols::load(&mut module.image, &input, None);
        let references = search.library_for(&module, &input);
        let original = module.clone();
        for enhancer in &chain.after_custom {
            let mut said: Vec<Entry> = Vec::new();
            let applied = chain.run(&**enhancer, (&mut module, &input), &references, &mut said);
            let method = module.changed_methods().map(|(id, _)| id).min();
            let (Ok(Some(applied)), Some(method)) = (applied, method) else {
                // Advice that cannot be applied changes no method, and is asked for all the same.
                let is_grave = |it: &Entry| matches!(it.severity, Level::Warning | Level::Error);
                let Some(refusal) = said.into_iter().find(is_grave) else { continue };
                let message = format!(
                    "{NO_EFFECT} With that package, the build would say: {}",
                    refusal.message
                );
                let Entry { code, severity, message, .. } =
                    Entry::about(&input, codes::NO_ENHANCER.warning(message));
                report.add(Entry { code, severity, message, ..refusal });
                break;
            };
            let is_original = method.row() <= original.row_count(weft_model::Table::MethodDef);
            let place = if is_original { original.method_location(method) } else { None };
            let warning = codes::NO_ENHANCER.warning(format!(
                "{NO_EFFECT} Weft would have {}, starting with {}. Add the package Weft.Enhancer to this project, or \
                 remove PrivateAssets from it in the project that this one refers to.",
                applied.summary,
                module.method_name(method)
            ));
            report.add(Entry::about(&input, warning.at(place)));
            break;
        }
        Ok("the assembly was checked".to_owned())
    })
}
