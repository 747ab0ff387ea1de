//! Makes a class implement the interfaces of others, by forwarding to private instances of those.

mod codes;
mod emit;
mod mixin;
mod order;
mod plan;

use weft_model::{Diagnostic, Severity, rows};
use weft_toolkit::types::Index;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted};

const ATTRIBUTE: (&str, &str) = ("Weft", "MixinAttribute");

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

        let hosts = order::dependencies_first(context.resolver(), &hosts)?;
        let index = Index::new(context.references);
        let mut has_failed = false;
        for &host in &hosts {
            let mut said = Vec::new();
            let plan = plan::make(index.types(context.module), host, &mut said)?;
            if said.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                has_failed = true;
            } else {
                emit::apply(index.importer(context.module), host, &plan)?;
                index.forget(host);
            }
            let location = (!said.is_empty()).then(|| context.module.type_location(host)).flatten();
            context.diagnostics.extend(said.into_iter().map(|it| it.at(location.clone())));
        }
        let summary = format!("added mixins to {}", counted(hosts.len(), "type"));
        Ok((!has_failed).then_some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}
