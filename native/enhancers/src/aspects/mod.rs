//! Calls the advice of aspects from the methods that they are applied to.
//!
//! [`targets`] chooses each method's aspects, [`plan`] fits their advice to it, and [`weave`] writes the calls.
//! [`values`] does the last two for fields and events, in whatever method accesses them.

mod accessors;
mod advice;
mod application;
mod around;
mod aspect;
mod attributes;
mod binder;
mod choose;
mod codes;
mod constants;
mod constructor;
mod context;
mod creation;
mod filters;
mod host;
mod idle;
mod immutable;
mod inheritance;
mod invoke;
mod items;
mod literal;
mod member;
mod mistakes;
mod opt_out;
mod place;
mod plan;
mod records;
mod reload;
mod specialise;
mod statics;
mod stray;
mod supplied;
mod targets;
mod traits;
mod values;
mod weave;

use application::Application;
use items::Item;
use place::{describe, location};
use targets::{Selection, Target, Written};
use weft_model::{Diagnostic, Module};
use weft_toolkit::source::{fsharp_may_inline, is_fsharp};
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted};

const NAME: &str = "aspects";

/// A detailed log has the rest.
const SKIPPED_IN_WARNING: usize = 10;

/// The aspect enhancer. With no items it applies what attributes ask for.
struct Aspects {
    items: Vec<Item>,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    Ok(Some(Box::new(Aspects {
        items: settings.list("Apply").into_iter().map(Item::parse).collect(),
    })))
}

impl Enhancer for Aspects {
    fn name(&self) -> &'static str {
        NAME
    }

    fn settings(&self) -> String {
        let items =
            self.items.iter().map(|it| format!("{} {}", it.type_name.trim(), it.targets.trim()));
        items.collect::<Vec<_>>().join(", ")
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        context.reload.rules.extend(self.items.iter().map(reload::reach));
        if context.module.is_reference_assembly()
            || self.items.is_empty() && !targets::may_have_aspects(context.module)
        {
            return Ok(None);
        }
        let index = &Index::new(context.references);
        let mut written = Written::new(index.types(context.module));
        let selection = targets::select(&mut written, &self.items);
        let Written { all: applications, mut said, .. } = written;
        // The marker tells other projects that the classes here have the aspects that they inherit.
        let has_heirs = applications.iter().any(|it| it.outcome.has_heirs.get());
        let Selection { mut targets, relays, fields, aspect_classes, idle } = selection?;
        context.diagnostics.append(&mut said);

        context.diagnostics.extend(warn_of_inlining(context.module, &targets));
        // Advice reads a [Member] as it is stored, so fields come before the calls of advice are written.
        let stored = values::advise_fields(
            index,
            context.module,
            &fields,
            &aspect_classes,
            (context.diagnostics, context.reload),
        )?;
        reload::pin_methods(context.reload, &targets);
        for (relay, target) in relays {
            targets.push(Target { method: relay.add(index, context.module)?, ..target });
        }
        let advised = weave::all(index, context.module, &targets, context.diagnostics)?;
        context
            .diagnostics
            .extend(applications.iter().flat_map(|it| report_skipped(context.module, it)));
        context.diagnostics.extend(idle.iter().filter_map(|it| it.report(context.module)));
        let mut summary = format!("advised {}", counted(advised, "method"));
        summary.extend((stored > 0).then(|| format!(" and {}", counted(stored, "field"))));
        Ok((advised + stored > 0 || has_heirs)
            .then_some(Applied { changes_surface: has_heirs, ..Applied::new(summary) }))
    }
}

/// F# copies the bodies of small methods into their callers, before Weft runs.
fn warn_of_inlining(module: &Module, targets: &[Target<'_>]) -> Option<Diagnostic> {
    if !is_fsharp(module) || !module.is_optimised() {
        return None;
    }
    let mut at_risk = targets.iter().filter(|it| fsharp_may_inline(module, it.method));
    let first = at_risk.next()?;
    let warning = codes::MAY_BE_INLINED.warning(format!(
        "The F# optimiser may have copied {} into callers, where no advice runs; the first is {}. Mark them \
         [<MethodImpl(MethodImplOptions.NoInlining)>].",
        counted(at_risk.count() + 1, "advised method"),
        first.name
    ));
    Some(warning.at(module.method_location(first.method)))
}

fn report_skipped(module: &Module, application: &Application<'_>) -> Vec<Diagnostic> {
    let (name, skipped) = (&application.aspect.name, application.outcome.skipped.take());
    let Some(&(first, _)) = skipped.first() else { return Vec::new() };
    let (shown, rest) = skipped.split_at(skipped.len().min(SKIPPED_IN_WARNING));
    let list: String = shown.iter().map(|(_, reason)| format!(" {reason}.")).collect();
    let more = if rest.is_empty() { "" } else { " A detailed log names the others." };
    let warning = codes::SKIPPED.warning(format!(
        "[{name}] skipped {}.{list}{more} To leave them out on purpose, use Exclude, Members or [NoAspects].",
        counted(skipped.len(), if application.aspect.advises_calls { "method" } else { "place" })
    ));
    let details =
        rest.iter().map(|(_, reason)| codes::SKIPPED.detail(format!("[{name}] skipped {reason}.")));
    [warning.at(location(module, first))].into_iter().chain(details).collect()
}
