//! Adds the sinks that are in use to the module, and their calls to the chosen methods.

use rustc_hash::FxHashSet;
use weft_model::il::{Body, Op};
use weft_model::{Error, MethodId, Module, References, Resolver, Token, UserString};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;
use weft_toolkit::source::MachineKind;
use weft_toolkit::types::Index;
use weft_toolkit::wrap::{self, Hooks};

use super::activity::ActivitySink;
use super::calls::Calls;
use super::guard::Guard;
use super::runtime::Runtime;
use super::step_sinks::StepSink;
use super::targets::Targets;
use super::timeline::Timeline;
use super::{Sink, describe};

/// Values are shown if `hidden`, the parameters that opt out, is given.
pub(super) fn all(
    module: &mut Module,
    references: &dyn References,
    targets: Targets,
    hidden: Option<&FxHashSet<Token>>,
) -> Result<(), Failure> {
    let runtime = Runtime::add(module, references)?;
    let mut framework = Importer::new(module, references);
    let guard = Guard::add(&mut framework, &runtime)?;
    let describe = hidden.map(|_| describe::add(&mut framework, &runtime)).transpose()?;
    let (mut step_sinks, mut activities, mut async_slices) = ([None; Sink::ALL.len()], None, None);
    for sink in Sink::ALL.into_iter().filter(|&sink| targets.uses(sink)) {
        let framework = &mut framework;
        match sink {
            Sink::Activity => {
                activities = Some(ActivitySink::add(framework, &runtime, guard, describe)?);
            }
            Sink::Timeline => {
                let timeline = Timeline::add(framework, &runtime, guard)?;
                step_sinks[sink as usize] = Some(timeline.add_steps(framework, describe)?);
                async_slices = Some(timeline.add_async_slices(framework)?);
            }
            Sink::Debug | Sink::Console => {
                step_sinks[sink as usize] =
                    Some(StepSink::add_lines(framework, &runtime, guard, sink, describe)?);
            }
        }
    }

    let mut owner = UserString::default();
    let mut add_name = |module: &mut Module, new_owner: Option<&str>, member| {
        if let Some(text) = new_owner {
            owner = module.literal(text)?;
        }
        Ok::<_, Error>([owner, module.literal(member)?])
    };
    let enclose = |module: &Module, method, step: &Step, body: &mut Body| {
        step.enclose(Resolver::new(module, references), method, body)
    };
    if hidden.is_none() && activities.is_none() && async_slices.is_none() {
        // A method then needs nothing but its name, which can be added while others are rewritten.
        let named = targets.named();
        let steps = named.filter_map(|it| Some((step_sinks[it.0.sink as usize]?, it)));
        return Ok(module.enclose_bodies_of(
            steps,
            |module, (sink, (target, new_owner, member))| {
                Ok((target.method, Step::new(sink, add_name(module, new_owner, member)?)))
            },
            enclose,
        )?);
    }

    let (index, nothing) = (Index::new(references), FxHashSet::default());
    let calls = Calls { index: &index, hidden: hidden.unwrap_or(&nothing) };
    let mut steps = Vec::with_capacity(targets.len());
    for (target, new_owner, member) in targets.named() {
        let name = add_name(module, new_owner, member)?;
        let mut step_sink = step_sinks[target.sink as usize];
        if let Some(subject) = target.subject {
            if let Some(show) = step_sink.and_then(|it| it.show) {
                calls.show_values(module, subject, show)?;
            }
            if let Some(sink) = activities.as_ref().filter(|_| target.sink == Sink::Activity) {
                calls.add_activity(module, subject, name, sink)?;
            }
            if let Some(slices) = async_slices.filter(|_| target.sink == Sink::Timeline) {
                let is_runtime_async = wrap::is_runtime_async(module, subject.method);
                if is_runtime_async
                    || subject.machine.is_some_and(|it| it.kind == MachineKind::Async)
                {
                    calls.add_async_slice(module, subject, name, slices)?;
                }
                step_sink = step_sink.filter(|_| !is_runtime_async);
            }
        }
        steps.extend(step_sink.map(|sink| (target.method, Step::new(sink, name))));
    }
    drop(targets);
    Ok(module.enclose_bodies(&steps, enclose)?)
}

/// What one body reports, and to whom.
struct Step {
    enter: MethodId,
    exit: MethodId,
    name: [UserString; 2],
}

impl Step {
    fn new(StepSink { enter, exit, .. }: StepSink, name: [UserString; 2]) -> Self {
        Self { enter, exit, name }
    }

    fn enclose(
        &self,
        resolver: Resolver<'_, '_>,
        method: MethodId,
        body: &mut Body,
    ) -> Result<(), Error> {
        let [owner, member] = self.name;
        let enter = |body: &mut Body, ()| {
            _ = body.emit(Op::Ldstr, owner).emit(Op::Ldstr, member).emit(Op::Call, self.enter)
        };
        let exit = |body: &mut Body, ()| _ = body.emit(Op::Call, self.exit);
        // No handler runs when the runtime suspends a method, so its thread would keep the depth.
        let name_only = |body: &mut Body, ()| {
            enter(body, ());
            exit(body, ());
        };
        let hooks = match wrap::is_runtime_async(resolver.own, method) {
            true => Hooks { entry: Some(&name_only), ..Hooks::default() },
            false => Hooks { entry: Some(&enter), exit: Some(&exit), ..Hooks::default() },
        };
        wrap::wrap(resolver, method, body, hooks)
    }
}
