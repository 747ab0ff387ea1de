//! Makes setters raise `INotifyPropertyChanged.PropertyChanged`, as PropertyChanged.Fody does.
//!
//! Each class is [planned](plan) and then [written](emit) before its heirs are, so that they find what it has gained.

mod class;
mod codes;
mod dependents;
mod emit;
mod equality;
mod hooks;
mod inlined;
mod invoker;
mod marks;
mod options;
mod plan;
mod properties;
mod selection;
mod uses;

use rayon::prelude::*;
use weft_model::{Diagnostic, Severity};
use weft_toolkit::types::{Index, Memo};
use weft_toolkit::{Applied, Context, Enhancer, Failure, Rule, Settings, counted, strip_library};

use self::class::Project;
use self::emit::Emitter;
use self::inlined::Inlined;
use self::marks::Marks;
use self::options::Options;

struct PropertyChanged(Options);

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let is_enabled = settings.flag("Enabled")?;
    let options = Options::read(settings)?;
    Ok(is_enabled.then(|| Box::new(PropertyChanged(options)) as _))
}

impl Enhancer for PropertyChanged {
    fn name(&self) -> &'static str {
        "PropertyChanged"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        context.reload.rules.push(Rule::Notifying);
        let project = Project {
            options: self.0.clone(),
            marks: Marks::read(context.module)?,
            interceptor: invoker::find_interceptor(context.module)?,
            invokers: Memo::default(),
            comparisons: Memo::default(),
            studied: Default::default(),
        };
        let index = Index::new(context.references);
        let (mut emitter, mut inlined) =
            (Emitter::new(&index, context.leeway), Inlined::new(context.module));
        let (mut setters, mut adds_members) = (0, false);
        let mut said = Vec::new();
        let candidates = selection::candidates(index.types(context.module), &project.marks)?;
        for group in selection::independent_groups(context.module, &candidates) {
            let types = index.types(context.module);
            let plan = |&id| {
                let mut said = Vec::new();
                (id, plan::make(types, &project, id, &mut said), said)
            };
            for (id, plan, mut of_class) in group.par_iter().map(plan).collect::<Vec<_>>() {
                said.append(&mut of_class);
                if let Some(plan) = plan? {
                    inlined.note(&plan);
                    emitter.class(context.module, id, &plan)?;
                    setters += plan.setters.len();
                    adds_members |= plan.adds_members();
                }
            }
        }
        emitter.finish(context.module)?;
        inlined.repair(context.module, context.references, &project, &mut said)?;
        context.reload.studied.extend(project.studied.into_inner().unwrap_or_default());

        let has_failed = said.iter().any(|it| it.severity == Severity::Error);
        context.diagnostics.append(&mut said);
        if has_failed {
            return Ok(None);
        }
        let is_stripped = strip_library(context, &["Weft.PropertyChanged", "PropertyChanged"])?;
        let changes_surface = adds_members || is_stripped;
        let applied = Applied::new(format!("made {} notify", counted(setters, "setter")));
        Ok((changes_surface || setters != 0).then_some(Applied { changes_surface, ..applied }))
    }
}
