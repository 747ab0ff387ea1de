//! Throws where a null enters or leaves a member that does not allow one, as NullGuard.Fody does.

mod callbacks;
mod checks;
mod codes;
mod explicit;
mod external;
mod guards;
mod member;
mod mistakes;
mod names;
mod presence;
mod rules;

use camino::Utf8PathBuf;
use weft_model::Diagnostic;
use weft_toolkit::pattern::Regex;
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Rule, Settings, counted, strip_library};

use checks::Chooser;
use external::AnnotationFiles;
use guards::Writer;
use rules::Mode;

struct NullGuard {
    /// `None` leaves it to what the assembly uses.
    mode: Option<Mode>,
    excluded: Option<Regex>,
    /// Whether a `Debug.Assert` fails before each throw.
    asserts: bool,
    annotations: Vec<Utf8PathBuf>,
}

pub fn configure(settings: &mut Settings<'_>) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let is_enabled = settings.flag("Enabled")?;
    let modes = [
        ("AutoDetect", None),
        ("NullableReferenceTypes", Some(Mode::Nullable)),
        ("Implicit", Some(Mode::Implicit)),
        ("Explicit", Some(Mode::Explicit)),
    ];
    let mode = settings.choice("Mode", &modes)?.flatten();
    let pattern = settings.text("ExcludeRegex")?;
    let asserts = settings.flag_or("IncludeDebugAssert", true)? & settings.flag("Debug")?;
    let annotations = settings.list("ExternalAnnotations").into_iter().flat_map(|it| it.split(';'));
    let annotations = annotations.map(|it| settings.files.resolve(it.trim().into())).collect();
    if !is_enabled {
        return Ok(None);
    }
    let excluded = pattern.map(Regex::new).transpose().map_err(|cause| {
        let message = format!(
            "NullGuard.ExcludeRegex cannot be '{}': {cause}. Rewrite the regular expression.",
            pattern.unwrap_or_default()
        );
        codes::BAD_REGEX.error(message).at(settings.location("ExcludeRegex"))
    })?;
    Ok(Some(Box::new(NullGuard { mode, excluded, asserts, annotations })))
}

impl Enhancer for NullGuard {
    fn name(&self) -> &'static str {
        "NullGuard"
    }

    fn guards_against_null(&self) -> bool {
        true
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        // A method that checks for itself gets no guard, and neither does a result that is never returned.
        context.reload.rules.extend([Rule::members(["*"]), Rule::Word("ArgumentNullException")]);
        context.reload.study_what_never_returns(context.module);
        let mode = self.mode.unwrap_or_else(|| Mode::detect(context.module));
        let index = Index::new(context.references);
        let files = AnnotationFiles { files: context.files, named: &self.annotations };
        let chooser = Chooser::new(index.types(context.module), files, context.leeway, mode);
        let chosen = chooser.choose(self.excluded.as_ref(), context.diagnostics)?;
        if context.has_errors() {
            return Ok(None);
        }

        context.diagnostics.extend(mistakes::inlining(context.module, &chosen));
        let mut writer = Writer::new(context, self.asserts);
        let mut guarded = 0;
        for checks in chosen {
            guarded += usize::from(writer.write(checks)?);
        }
        let changes_surface = strip_library(context, &["Weft.NullGuard", "NullGuard"])?;
        if guarded == 0 && !changes_surface {
            return Ok(None);
        }
        let summary = format!("guarded {} against null in {mode} mode", counted(guarded, "method"));
        Ok(Some(Applied { changes_surface, ..Applied::new(summary) }))
    }
}
