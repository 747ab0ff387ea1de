//! The enhancers that a request selects, and the other edits that it can ask for.

use camino::Utf8Path;
use weft_enhancers::aspects::{Aspects, Item};
use weft_enhancers::mixins::Mixins;
use weft_enhancers::trace::{Sink, Trace};
use weft_image::win32::Win32Resources;
use weft_model::{Module, References, limits};
use weft_toolkit::{Applied, Context, Enhancer};

use super::mapping::Mapping;
use super::settings::choose;
use crate::diagnostics::{self, Entry, Result, error};
use crate::{Request, TraceRequest, codes, files};

pub(super) type Chain = Vec<Box<dyn Enhancer + Send + Sync>>;

/// In the order in which they run: each sees the work of those before it.
pub(super) fn chain(request: &Request, mapping: &Mapping) -> Result<Chain> {
    let items = request
        .aspects
        .iter()
        .map(|it| Item { type_name: it.r#type.clone(), methods: it.methods.clone() });
    Ok(vec![
        Box::new(mapping.enhancer()),
        Box::new(Mixins),
        Box::new(Aspects { items: items.collect() }),
        Box::new(trace(&request.trace)?),
    ])
}

fn trace(request: &TraceRequest) -> Result<Trace> {
    let mut sinks: Vec<_> = Sink::ALL.into_iter().map(|sink| (sink.name(), Some(sink))).collect();
    sinks.extend([("true", Some(Sink::Debug)), ("false", None), ("off", None)]);
    Ok(Trace {
        sink: choose("trace sink", request.sink.as_deref().unwrap_or("off"), &sinks)?,
        include: request.include.clone(),
        exclude: request.exclude.clone(),
        values: request.values,
    })
}

/// Runs one enhancer on the module from `path`. It has failed if `entries` gains an error.
pub(super) fn run(
    enhancer: &dyn Enhancer,
    (module, path): (&mut Module, &Utf8Path),
    references: &dyn References,
    entries: &mut impl Extend<Entry>,
) -> Result<Option<Applied>> {
    let mut said = Vec::new();
    let applied = Context { module, references, diagnostics: &mut said }.run(enhancer);
    entries.extend(said.into_iter().map(|diagnostic| Entry::about(path, diagnostic)));
    let finished = applied.and_then(|applied| module.finish_removals(references).map(|()| applied));
    finished.map_err(|cause| diagnostics::of_image(path, &cause))
}

/// Returns a clause for the summary, unless the module already has those resources.
pub(super) fn replace_win32_resources(
    module: &mut Module,
    path: &Utf8Path,
) -> Result<Option<String>> {
    let file = files::read(path, "the resource file", limits::FILE_SIZE)?;
    let resources = Win32Resources::from_res(&file).map_err(|cause| {
        let message = format!("Cannot use the resource file: {cause}. Compile it with rc, llvm-rc or `windres -O res`.");
        error(codes::INVALID_RES, path, message)
    })?;
    if module.image.win32_resources().is_ok_and(|current| *current == resources) {
        return Ok(None);
    }
    module.image.set_win32_resources(resources);
    Ok(Some("replaced the Win32 resources".to_owned()))
}
