//! Reports each call to a sink.

mod runtime;
mod selection;
mod text_sinks;

use std::fmt;
use std::str::FromStr;

use runtime::Runtime;
use selection::Selection;
use text_sinks::TextSink;
use weft_model::il::{Body, Op};
use weft_model::{Resolver, UserString};

use crate::enhancer::counted;
use crate::pattern::Patterns;
use crate::wrap::{self, Hooks};
use crate::{Applied, Context, Enhancer, Failure, codes};

/// Where the trace goes. The numbers are those of `Weft.TraceSink`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    Debug = 0,
    Console = 1,
}

impl Sink {
    pub const ALL: [Self; 2] = [Self::Debug, Self::Console];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Console => "console",
        }
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Sink {
    type Err = ();

    /// Ignores letter case and surrounding space.
    fn from_str(text: &str) -> Result<Self, ()> {
        Self::ALL.into_iter().find(|sink| text.trim().eq_ignore_ascii_case(sink.name())).ok_or(())
    }
}

/// The trace enhancer. With default settings it traces what `[Trace]` asks for.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// Traces every method that does not opt out.
    pub sink: Option<Sink>,
    /// Narrows `sink` and an assembly's `[Trace]`.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Also shows arguments, results and exceptions.
    pub values: bool,
}

/// One method to trace.
struct Job {
    sink: Sink,
    /// The two parts of its name.
    name: [UserString; 2],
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
        settings
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let Selection { targets, attributes } = selection::select(self, context)?;
        if targets.is_empty() && attributes.is_empty() {
            return Ok(None);
        }
        let (module, references) = (&mut *context.module, context.references);
        if module.is_core_library() {
            return Err(Failure::Refused(codes::CORE_LIBRARY.error(
                "The core library cannot be traced, because the trace itself runs on it. Trace the code that calls it.",
            )));
        }
        // Reflection over a member would load the assembly that defines its attributes.
        attributes.into_iter().for_each(|attribute| module.remove(attribute));

        let mut sinks: [Option<TextSink>; Sink::ALL.len()] = Default::default();
        if !targets.is_empty() {
            let runtime = Runtime::add(module, references)?;
            for sink in Sink::ALL
                .into_iter()
                .filter(|&sink| targets.iter().any(|target| target.sink == sink))
            {
                sinks[sink as usize] = Some(TextSink::add(module, references, &runtime, sink)?);
            }
        }
        let mut jobs = Vec::with_capacity(targets.len());
        for target in &targets {
            let name = [module.literal(&target.owner)?, module.literal(&target.member)?];
            jobs.push((target.method, Job { sink: target.sink, name }));
        }

        module.edit_bodies(&jobs, |module, method, job, body| {
            let Some(sink) = sinks[job.sink as usize] else { return Ok(()) };
            let enter = |body: &mut Body, ()| {
                body.emit(Op::Ldstr, job.name[0])
                    .emit(Op::Ldstr, job.name[1])
                    .emit(Op::Call, sink.enter);
            };
            let exit = |body: &mut Body, ()| {
                body.emit(Op::Call, sink.exit);
            };
            // No handler runs when the runtime suspends a method, so its thread would keep the depth.
            let name_only = |body: &mut Body, ()| {
                enter(body, ());
                exit(body, ());
            };
            let hooks = match wrap::is_runtime_async(module, method) {
                true => Hooks { entry: Some(&name_only), ..Hooks::default() },
                false => Hooks { entry: Some(&enter), exit: Some(&exit), ..Hooks::default() },
            };
            wrap::wrap(Resolver::new(module, references), method, body, hooks)
        })?;
        Ok(Some(Applied {
            summary: format!("traced {}", counted(jobs.len(), "method")),
            changes_surface: false,
        }))
    }
}
