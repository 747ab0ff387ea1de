//! Makes a class implement the interfaces of others, by forwarding to private instances of those.

mod codes;
mod emit;
mod mixin;
mod order;
mod plan;

use rayon::prelude::*;
use weft_model::{Diagnostic, Severity, rows};
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted};

const ATTRIBUTE: (&str, &str) = ("Weft", "MixinAttribute");
/// How many plans are kept at one time.
const HOSTS_PER_ROUND: usize = 512;
/// Below this, a second thread costs more than it saves.
const HOSTS_FOR_THREADS: usize = 128;

/// The mixin enhancer, which only `[Mixin]` steers.
struct Mixins;

pub(crate) fn configure(_: &mut Settings<'_>) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    Ok(Some(Box::new(Mixins)))
}

impl Enhancer for Mixins {
    fn name(&self) -> &'static str {
        "mixins"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let attributes = context.module.attributes_of_type(ATTRIBUTE.0, ATTRIBUTE.1);
        let parents = attributes.into_iter().map(|id| context.module.get(id).parent);
        let hosts: Vec<_> = parents.filter_map(|parent| parent.id::<rows::TypeDef>()).collect();
        if hosts.is_empty() {
            return Ok(None);
        }

        let groups = order::dependencies_first(context.resolver(), &hosts)?;
        let index = Index::new(context.references);
        let mut has_failed = false;
        for round in groups.iter().flat_map(|group| group.chunks(HOSTS_PER_ROUND)) {
            let types = index.types(context.module);
            let plan = |&host| {
                let mut said = Vec::new();
                plan::make(types, host, &mut said).map(|plan| (plan, said))
            };
            let plans: Vec<_> = match round.len() < HOSTS_FOR_THREADS {
                true => round.iter().map(plan).collect(),
                false => round.par_iter().map(plan).collect(),
            };
            for (&host, planned) in round.iter().zip(plans) {
                let (plan, said) = planned?;
                if said.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                    has_failed = true;
                } else {
                    emit::apply(index.importer(context.module), host, &plan)?;
                    index.forget(host);
                }
                let location =
                    (!said.is_empty()).then(|| context.module.type_location(host)).flatten();
                context.diagnostics.extend(said.into_iter().map(|it| it.at(location.clone())));
            }
        }
        let count = groups.iter().map(Vec::len).sum();
        let summary = format!("added mixins to {}", counted(count, "type"));
        Ok((!has_failed).then_some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}
