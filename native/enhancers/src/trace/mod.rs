//! Reports each call to a sink.

mod activity;
mod activity_frames;
mod activity_step;
mod calls;
mod codes;
mod describe;
mod framework;
mod guard;
mod mistakes;
mod runtime;
mod selection;
mod step_sinks;
mod targets;
mod timeline;
mod values;
mod weave;

use std::fmt;

use selection::Selection;
use weft_model::Diagnostic;

use weft_toolkit::pattern::Patterns;
use weft_toolkit::{Applied, Context, Enhancer, Failure, Rule, Settings, choose, counted};

/// Where the trace goes. The numbers are those of `Weft.TraceSink`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    Debug = 0,
    Console = 1,
    Activity = 2,
    Timeline = 3,
}

impl Sink {
    pub const ALL: [Self; 4] = [Self::Debug, Self::Console, Self::Activity, Self::Timeline];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Console => "console",
            Self::Activity => "activity",
            Self::Timeline => "timeline",
        }
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The trace enhancer. With default settings it traces what `[Trace]` asks for.
struct Trace {
    /// Traces every method that does not opt out.
    pub sink: Option<Sink>,
    /// Narrows `sink` and an assembly's `[Trace]`.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Also shows arguments, results and exceptions.
    pub values: bool,
}

pub(crate) fn configure(
    settings: &mut Settings<'_>,
) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let mut sinks: Vec<_> = Sink::ALL.into_iter().map(|sink| (sink.name(), Some(sink))).collect();
    sinks.extend([("true", Some(Sink::Debug)), ("false", None), ("off", None)]);
    let sink = choose("trace sink", settings.text("Sink")?.unwrap_or("off"), &sinks)?;
    let [include, exclude] = ["Include", "Exclude"]
        .map(|name| settings.list(name).into_iter().map(str::to_owned).collect());
    Ok(Some(Box::new(Trace { sink, include, exclude, values: settings.flag("Values")? })))
}

impl Enhancer for Trace {
    fn name(&self) -> &'static str {
        "trace"
    }

    fn settings(&self) -> String {
        let Some(sink) = self.sink else { return String::new() };
        let mut settings = sink.to_string();
        for (option, texts) in [("include", &self.include), ("exclude", &self.exclude)] {
            let patterns = Patterns::new(texts);
            if !patterns.is_empty() {
                settings += &format!(", {option} {patterns}");
            }
        }
        if self.values {
            settings += ", values";
        }
        settings
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        context.reload.rules.extend(self.sink.map(|_| Rule::functions(&self.include)));
        let Selection { targets, attributes } = selection::select(self, context)?;
        if self.values && self.sink.is_none() && targets.is_empty() {
            context.diagnostics.push(codes::VALUES_WITHOUT_TRACE.warning(
                "Values are asked for, but nothing is traced. Set WeftTrace or --trace as well, or mark methods with [Trace].",
            ));
        }
        if targets.is_empty() && attributes.is_empty() {
            return Ok(None);
        }
        let (module, references) = (&mut *context.module, context.references);
        if module.is_core_library() {
            return Err(Failure::Refused(codes::CORE_LIBRARY.error(
                "The core library cannot be traced, because the trace itself runs on it. Trace the code that calls it.",
            )));
        }
        let hidden =
            self.values.then(|| attributes.iter().map(|&it| module.get(it).parent).collect());
        // Reflection over a member would load the assembly that defines its attributes.
        attributes.into_iter().for_each(|attribute| module.remove(attribute));
        let summary = format!("traced {}", counted(targets.len(), "method"));
        if !targets.is_empty() {
            weave::all(module, references, targets, hidden.as_ref())?;
        }
        Ok(Some(Applied::new(summary)))
    }
}
