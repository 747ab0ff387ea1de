//! Has awaits of tasks act as if they called `ConfigureAwait(false)`.

mod cancellable;
mod choices;
mod codes;
mod fsharp;
mod late_bound;
mod nesting;
mod rewrite;
mod task;

use choices::Choices;
use rewrite::Rewriter;
use weft_model::{Diagnostic, MethodId};
use weft_toolkit::source::{Role, Source};
use weft_toolkit::wrap::is_runtime_async;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Rule, Settings, counted, strip_library};

struct ConfigureAwait {
    /// What holds where no attribute says anything.
    continue_on_captured_context: Option<bool>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let continue_on_captured_context =
        settings.choice("ContinueOnCapturedContext", &[("true", true), ("false", false)])?;
    let enhancer = ConfigureAwait { continue_on_captured_context };
    Ok(settings.flag("Enabled")?.then(|| Box::new(enhancer) as _))
}

impl Enhancer for ConfigureAwait {
    fn name(&self) -> &'static str {
        "ConfigureAwait"
    }

    fn settings(&self) -> String {
        let given = self.continue_on_captured_context;
        given.map(|it| format!("ContinueOnCapturedContext={it}")).unwrap_or_default()
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        if self.continue_on_captured_context == Some(false) {
            context.reload.rules.push(Rule::Word("await"));
        }
        let module = &*context.module;
        let source = Source::new(module);
        let choices = Choices::read(module, self.continue_on_captured_context)?;
        context.diagnostics.extend(choices.misplaced(&source)?);
        let mut bodies = Vec::new();
        // `ConfigureAwait(true)` is what an await does anyway.
        if choices.may_leave_context() {
            for method in module.ids().filter(|&method: &MethodId| {
                (is_runtime_async(module, method) || source.role(method) == Role::Step)
                    && module.has_body(method)
            }) {
                bodies.extend(choices.leaves_context(&source, method).then_some(method));
                context.diagnostics.extend(choices.doubt(&source, method)?);
            }
            context.diagnostics.extend(fsharp::dynamic_tasks(module, &source, &choices));
        }

        let (mut rewriter, mut count) = (Rewriter::default(), 0);
        for method in bodies {
            count += rewriter.configure(context, method)?;
        }
        let changes_surface = strip_library(context, &["Weft.ConfigureAwait", "ConfigureAwait"])?;
        if count == 0 && !changes_surface {
            return Ok(None);
        }
        let summary = format!("configured {}", counted(count, "await"));
        Ok(Some(Applied { changes_surface, ..Applied::new(summary) }))
    }
}
