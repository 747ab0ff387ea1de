//! What every enhancer is given, and how it is run.

use weft_model::{Diagnostic, Module, References, Resolver, Severity, Unresolved};

use crate::{Files, Leeway, OutputFile, Reload, codes};

/// One step of the chain. A [`Factory`](crate::Factory) makes it from its settings.
pub trait Enhancer: Send + Sync {
    /// The name in the marker and in messages.
    fn name(&self) -> &'static str;

    /// The options that the marker records; empty if only attributes steer this enhancer.
    fn settings(&self) -> String {
        String::new()
    }

    /// False if a second run would find nothing to do by itself, so that the marker need not record the first.
    fn is_marked(&self) -> bool {
        true
    }

    /// True asks the enhancers before this one to fill in the [`Leeway`].
    fn guards_against_null(&self) -> bool {
        false
    }

    /// Returns `None`, with the module untouched, if there is nothing to do.
    /// An error among the context's diagnostics fails the run just as a [`Failure`] does.
    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure>;
}

pub struct Context<'a> {
    pub module: &'a mut Module,
    pub references: &'a dyn References,
    pub files: &'a dyn Files,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub leeway: &'a mut Leeway,
    pub reload: &'a mut Reload,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Applied {
    /// A phrase for the build log, such as "traced 12 methods".
    pub summary: String,
    /// Whether other assemblies can see the change, so that the reference assembly must follow.
    pub changes_surface: bool,
    /// An assembly whose interfaces it adds for its own use. They stay out of the reference assembly.
    pub private_reference: Option<&'static str>,
    /// Whether it can break methods whose bytes stay the same, as a rename can, so that all must be verified.
    pub affects_all_code: bool,
    pub files: Vec<OutputFile>,
}

impl Applied {
    pub fn new(summary: String) -> Self {
        Self { summary, ..Self::default() }
    }
}

/// Why an enhancer could not go on.
#[derive(Debug)]
pub enum Failure {
    /// The module is damaged, or the edit does not fit the format.
    Format(weft_model::Error),
    Unresolved(Unresolved),
    Refused(Diagnostic),
}

impl From<weft_model::Error> for Failure {
    fn from(error: weft_model::Error) -> Self {
        Self::Format(error)
    }
}

impl From<Unresolved> for Failure {
    fn from(unresolved: Unresolved) -> Self {
        match unresolved {
            Unresolved::Malformed(error) => Self::Format(error),
            other => Self::Unresolved(other),
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic)
    }
}

impl<'a> Context<'a> {
    pub fn resolver(&self) -> Resolver<'_, 'a> {
        Resolver::new(self.module, self.references)
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Applies an enhancer unless the marker says that it has been, and marks the module.
    /// Failures other than those of the format become diagnostics; see [`Self::has_errors`].
    pub fn run(&mut self, enhancer: &dyn Enhancer) -> weft_model::Result<Option<Applied>> {
        let (name, settings) = (enhancer.name(), enhancer.settings());
        if let Some(earlier) = self.module.applied(name) {
            self.diagnostics.push(if settings.is_empty() || settings == earlier {
                codes::ALREADY_APPLIED.info(format!("The {name} enhancer has already been applied, so it changes nothing."))
            } else {
                let earlier = if earlier.is_empty() { "its attributes" } else { &earlier };
                codes::APPLIED_DIFFERENTLY.warning(format!(
                    "The {name} enhancer has already been applied ({earlier}), so the new settings ({settings}) \
                     change nothing. Start again from the compiler's output."
                ))
            });
            return Ok(None);
        }

        self.module.set_editor(name);
        let error = match enhancer.apply(self) {
            Ok(None) => return Ok(None),
            Ok(Some(applied)) => {
                if enhancer.is_marked() {
                    self.module.mark_applied(name, &settings);
                }
                return Ok(Some(applied));
            }
            Err(Failure::Format(error)) => return Err(error),
            Err(Failure::Refused(diagnostic)) => diagnostic,
            Err(Failure::Unresolved(cause)) => codes::UNRESOLVED.error(format!(
                "The {name} enhancer cannot go on, because {cause}. Add the reference to the project, \
                 or on the command line with -r."
            )),
        };
        self.diagnostics.push(error);
        Ok(None)
    }
}

/// "1 method", "2 methods".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
