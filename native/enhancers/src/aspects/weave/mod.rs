//! Puts a method's aspects around it, from the inside out.

mod constructors;
mod uniform;
mod values;

use std::rc::Rc;

use uniform::UniformPlans;
use weft_model::il::Op;
use weft_model::signature::TypeSig;
use weft_model::{Diagnostic, Home, Module, Resolver};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;
use weft_toolkit::source::MachineKind;
use weft_toolkit::types::{Index, Type};
use weft_toolkit::wrap::{
    self, Batch, Call, Frame, Place, PlainCall, Point, Shape, Site, Variable, services,
};

use super::advice::Kind;
use super::application::{Application, Progress};
use super::around::Enclosing;
use super::binder::Unfit;
use super::constructor::Constructor;
use super::context::{self, ContextKeeper};
use super::host::Host;
use super::invoke::Invoker;
use super::plan::Plan;
use super::statics::Statics;
use super::targets::Target;
use super::{codes, location};

/// Returns how many methods have got advice.
pub(super) fn all<'r>(
    index: &Index<'r>,
    module: &mut Module,
    targets: &[Target<'r>],
    said: &mut Vec<Diagnostic>,
) -> Result<usize, Failure> {
    let (mut plans, mut batch) = (UniformPlans::default(), Batch::new(index.references));
    let mut advised = 0;
    for target in targets {
        let is_async = target.machine.is_some_and(|it| it.kind == MachineKind::Async)
            || wrap::is_runtime_async(module, target.method);
        let is_plain = !is_async
            && target.machine.is_none()
            && wrap::TaskType::returned_by(module, target.method)?.is_none();
        let weaver = Weaver {
            index,
            target,
            said,
            plans: &mut plans,
            is_async,
            is_plain,
            arounds: 0,
            exposed: None,
            starts_first: false,
        };
        advised += usize::from(weaver.weave(module, &mut batch)?);
    }
    batch.finish(module)?;
    Ok(advised)
}

/// The work on one method.
struct Weaver<'s, 'a, 'r> {
    index: &'a Index<'r>,
    target: &'a Target<'r>,
    said: &'s mut Vec<Diagnostic>,
    plans: &'s mut UniformPlans<'a, 'r>,
    is_async: bool,
    /// The method has no state machine and returns no task.
    is_plain: bool,
    /// How many layers of around advice there are.
    arounds: usize,
    /// Set while boundary advice of an async method would run outside any async method; it is Weft.Runtime.
    exposed: Option<Home<'r>>,
    /// In a constructor, all advice encloses the initialisers and the base constructor.
    starts_first: bool,
}

/// One aspect on one method.
struct Layer<'a, 'r> {
    application: &'a Application<'r>,
    plan: Rc<Plan<'a, 'r>>,
    is_about_values: bool,
}

impl<'r> Layer<'_, 'r> {
    /// Appends the calls of the boundary advice that is due at `point`.
    fn call_advice(
        &self,
        invoker: &Invoker<'_, 'r>,
        state: Option<Variable>,
        site: &mut Site<'_>,
        point: Point,
    ) -> Result<(), Failure> {
        let invoker = Invoker { state: state.map(|it| site.variable(it)), ..*invoker };
        let mut due = self.plan.boundary.iter().filter(|it| it.point == Some(point));
        due.try_for_each(|invocation| invoker.invoke(site, invocation))
    }
}

/// How advice can leave its `AsyncLocal` values in the caller.
#[derive(Clone, Copy)]
struct Leak {
    has_around: bool,
    /// Whether the method's body can move into a call.
    can_be_contained: bool,
}

impl<'a, 'r> Weaver<'_, 'a, 'r> {
    /// Returns whether any advice applied.
    fn weave(mut self, module: &mut Module, batch: &mut Batch<'r>) -> Result<bool, Failure> {
        // All are planned first, while the method still has its lines and its own form.
        let mut layers = Vec::new();
        for application in self.target.applications.iter().rev() {
            layers.extend(self.layer(module, application)?);
        }
        self.add_value_layers(module, &mut layers)?;
        let Some(runtime) = layers.first().map(|it| it.application.aspect.runtime) else {
            return Ok(false);
        };
        layers.iter().for_each(|it| self.warn_of_ambiguity(module, it));
        // Uniform advice takes no argument and no member.
        if !layers.iter().all(|it| it.application.aspect.is_uniform)
            && let Some(constructor) = Constructor::read(module, self.target.method)?
        {
            self.schedule(module, &constructor, &mut layers);
            layers.iter().for_each(|it| self.warn_of_members(module, &constructor, it));
        }
        if self.is_plain
            && layers.iter().all(|it| it.plan.around.is_none() && it.plan.early.is_empty())
        {
            layers.iter().try_for_each(|layer| self.add_to_batch(module, layer, batch))?;
            return Ok(true);
        }

        let leak = self.leak(module, &layers)?;
        let mut keeper = leak.and_then(|_| self.keeper(module, runtime));
        if let Some(keeper) = keeper.as_mut().filter(|_| leak.is_some_and(|it| !it.has_around)) {
            keeper.watch_body(module)?;
        }

        let mut statics = Vec::new();
        for layer in &layers {
            statics.push(self.add_layer(module, layer)?);
        }
        for (layer, statics) in layers.iter().zip(statics) {
            self.add_early(module, layer, statics)?;
        }
        if let Some(runtime) = self.exposed.filter(|_| self.is_async) {
            self.pass_through(module, runtime, Passage::Isolate)?;
        }
        if let Some((keeper, leak)) = keeper.zip(leak) {
            keeper.restore(module)?;
            if leak.can_be_contained && context::may_run_on_net_framework(module) {
                self.pass_through(module, runtime, Passage::Contain)?;
            }
        }
        Ok(true)
    }

    /// `None` if no advice applies, for which the reason is noted or said.
    fn layer(
        &mut self,
        module: &Module,
        application: &'a Application<'r>,
    ) -> Result<Option<Layer<'a, 'r>>, Failure> {
        let Target { method, name, .. } = self.target;
        let is_direct = application.stands_on(*method);
        let reason = match self.plan(module, application, is_direct) {
            Ok(Ok(plan)) if !plan.is_empty() => {
                if application.outcome.progress.get() < Progress::Settled {
                    let is_constructor = module.string(module.get(*method).name).starts_with('.');
                    application.note(if is_constructor { Progress::Constructors } else { Progress::Settled });
                }
                return Ok(Some(Layer { application, plan, is_about_values: false }));
            }
            Ok(Ok(_)) if !is_direct && misses_items(module, self.target, application) => {
                "it returns a sequence but is no iterator, so [OnYield] advice cannot see the items; return them \
                 with 'yield return'"
                    .to_owned()
            }
            Ok(Ok(_) | Err(Unfit::Circular)) => return Ok(None),
            Ok(Err(Unfit::Unresolved(cause))) => return Err(cause.into()),
            Ok(Err(Unfit::Because(reason))) => reason,
            Err(Failure::Refused(error)) => {
                application.note(Progress::Settled);
                self.say(module, error);
                return Ok(None);
            }
            Err(failure) => return Err(failure),
        };
        if is_direct {
            let message =
                format!("[{}] cannot apply to {name}: {reason}.", application.aspect.name);
            application.note(Progress::Settled);
            self.say(module, codes::CANNOT_APPLY.error(message));
        } else {
            application.skip(*method, format!("{name}: {reason}"));
        }
        Ok(None)
    }

    fn warn_of_ambiguity(&mut self, module: &Module, layer: &Layer<'a, 'r>) {
        if let Some(ambiguity) = layer.plan.invocations().find_map(|it| it.ambiguity.as_ref()) {
            let warning = codes::UNUSED_ADVICE.warning(format!(
                "[{}] on {} gets a parameter's default value, because {ambiguity}.",
                layer.application.aspect.name, self.target.name
            ));
            self.say(module, warning);
        }
    }

    fn say(&mut self, module: &Module, diagnostic: Diagnostic) {
        self.said.push(diagnostic.at(location(module, self.target.method.token())));
    }

    /// An async method's boundary advice cannot leak, since it runs inside the state machine.
    fn leak(&self, module: &Module, layers: &[Layer<'a, 'r>]) -> Result<Option<Leak>, Failure> {
        if wrap::TaskType::returned_by(module, self.target.method)?.is_none() {
            return Ok(None);
        }
        let Some(first) = layers.first() else { return Ok(None) };
        let call = self.open(module, first.application)?;
        let has_around = layers.iter().any(|it| it.plan.around.is_some());
        let mut of_calls = layers.iter().filter(|it| !it.is_about_values);
        let has_entry = of_calls.any(|it| it.plan.points().any(|it| it == Point::Entry));
        let enters_in_caller = has_entry && call.shape() == Shape::Task;
        if !has_around && !enters_in_caller {
            return Ok(None);
        }
        let host = Host::new(self.index.types(module), self.target, &call)?;
        let can_be_contained = !host.call_is_ref_struct() && host.obstacle_to_around()?.is_none();
        Ok(Some(Leak { has_around, can_be_contained }))
    }

    fn keeper(&mut self, module: &Module, runtime: Home<'r>) -> Option<ContextKeeper<'r>> {
        let resolver = Resolver::new(module, self.index.references);
        let keeper = ContextKeeper::new(resolver, runtime, self.target.method);
        // It comes first, so that one look finds it.
        if keeper.is_none() && self.said.first().is_none_or(|it| it.code != codes::OLD_RUNTIME) {
            let warning = codes::OLD_RUNTIME.warning(format!(
                "Weft.Runtime is older than Weft, so advice on a method that returns a task, such as {}, can leave \
                 its AsyncLocal values in the caller. Reference the Weft.Runtime that came with this Weft.",
                self.target.name
            ));
            self.said.insert(0, warning.at(location(module, self.target.method.token())));
        }
        keeper
    }

    fn open(&self, module: &Module, application: &Application<'r>) -> Result<Call<'r>, Failure> {
        let machine = self.target.machine.filter(|_| self.arounds == 0);
        let mut call =
            Call::open(Resolver::new(module, self.index.references), self.target.method, machine)?;
        call.await_task(module, application.aspect.runtime)?;
        if self.starts_first {
            call.start_before_base_call();
        }
        Ok(call)
    }

    fn plan(
        &mut self,
        module: &Module,
        application: &'a Application<'r>,
        is_direct: bool,
    ) -> Result<Result<Rc<Plan<'a, 'r>>, Unfit>, Failure> {
        let types = self.index.types(module);
        let is_uniform = self.is_plain && application.aspect.is_uniform;
        if is_uniform && let Some(plan) = self.plans.get(types, application, self.target.method) {
            return Ok(Ok(plan));
        }
        let call = match self.open(module, application) {
            Err(Failure::Refused(_)) if !is_direct => {
                return Ok(Err(Unfit::Because(
                    "its state machine is of a kind that Weft does not know".to_owned(),
                )));
            }
            call => call?,
        };
        let host = Host::new(types, self.target, &call)?;
        let plan = Plan::new(&host, application, is_direct)?.map(Rc::new);
        if is_uniform && let Ok(plan) = &plan {
            self.plans.insert(application, plan.clone());
        }
        Ok(plan)
    }

    fn invoker<'c>(&self, application: &'c Application<'r>, statics: Statics) -> Invoker<'c, 'r>
    where
        'a: 'c,
    {
        Invoker {
            index: self.index,
            target: self.target,
            application,
            statics,
            state: None,
            call: None,
            passed: None,
        }
    }

    fn statics(&self, module: &mut Module, layer: &Layer<'_, 'r>) -> Result<Statics, Failure> {
        Statics::add(
            self.index,
            module,
            (self.target.method, self.target.member()),
            layer.application,
            &layer.plan,
        )
    }

    fn state_type(
        &self,
        module: &mut Module,
        application: &Application<'r>,
    ) -> Result<Option<TypeSig>, Failure> {
        let state = application.aspect.state();
        Ok(state.map(|of| self.index.importer(module).signature(of)).transpose()?)
    }

    fn add_to_batch(
        &self,
        module: &mut Module,
        layer @ Layer { application, plan, .. }: &Layer<'_, 'r>,
        batch: &mut Batch<'r>,
    ) -> Result<(), Failure> {
        let method = self.target.method;
        let invoker = self.invoker(application, self.statics(module, layer)?);
        let needs_frame =
            !application.aspect.is_uniform || plan.needs_instance() || plan.needs_reflection();
        let mut frame = if needs_frame { Frame::new(module, method)? } else { Frame::default() };
        let state = self.state_type(module, application)?.map(|of| frame.variable(of));
        let points = &plan.points().collect::<Vec<_>>();
        let call = PlainCall { method, frame, points, starts_before_base_call: self.starts_first };
        batch.add(module, call, &mut |site, point| layer.call_advice(&invoker, state, site, point))
    }

    fn add_layer(
        &mut self,
        module: &mut Module,
        layer @ Layer { application, plan, .. }: &Layer<'_, 'r>,
    ) -> Result<Statics, Failure> {
        let runtime = application.aspect.runtime;
        let statics = self.statics(module, layer)?;
        let (invoker, state) =
            (self.invoker(application, statics), self.state_type(module, application)?);
        let mut state_local = None;
        if let Some(around) = &plan.around {
            let (advice, mut importer) = (around.advice, self.index.importer(module));
            let mut definition = |of: Option<&Type<'r>>| {
                of.and_then(Type::token)
                    .map(|it| importer.signature(&Type::ValueType(it)))
                    .transpose()
            };
            let enclosing = Enclosing {
                returned_value_task: definition(
                    advice.returns_value_task().then_some(advice.signature.result.unmodified()),
                )?,
                proceeding_value_task: definition(
                    advice.call.as_ref().and_then(|it| it.value_task.as_ref()),
                )?,
                ..self.enclosing(runtime, plan.call_is_ref_struct)
            };
            enclosing.apply(module, |site, proceeding| {
                state_local = state.clone().map(|of| (site.body.add_local(of.clone()), of));
                let state = state_local.as_ref().map(|(local, of)| Place::local(*local, of));
                Invoker { state, call: Some(&proceeding), ..invoker }.invoke(site, around)
            })?;
        }
        self.add_immediate(module, &invoker, plan)?;
        if plan.boundary.is_empty() {
            return Ok(statics);
        }
        if self.arounds > 0 && !plan.call_is_ref_struct {
            self.exposed = Some(runtime);
        }
        let mut call = self.open(module, application)?;
        let state = match state_local {
            Some((local, of)) => Some(call.variable_in(local, of)),
            None => state.map(|of| call.variable(of)),
        };
        call.wrap(module, &plan.points().collect::<Vec<_>>(), &mut |site, point| {
            layer.call_advice(&invoker, state, site, point)
        })?;
        Ok(statics)
    }

    fn add_early(
        &self,
        module: &mut Module,
        layer: &Layer<'_, 'r>,
        statics: Statics,
    ) -> Result<(), Failure> {
        if layer.plan.early.is_empty() {
            return Ok(());
        }
        let invoker = self.invoker(layer.application, statics);
        let mut call = self.open(module, layer.application)?;
        call.start_before_base_call();
        call.wrap(module, &[Point::Entry], &mut |site, _| {
            layer.plan.early.iter().try_for_each(|invocation| invoker.invoke(site, invocation))
        })
    }

    fn enclosing(&mut self, runtime: Home<'r>, is_ref_struct: bool) -> Enclosing<'r> {
        self.arounds += 1;
        Enclosing {
            references: self.index.references,
            runtime,
            method: self.target.method,
            association: self.target.association,
            depth: self.arounds - 1,
            is_ref_struct,
            awaits_task: true,
            returned_value_task: None,
            proceeding_value_task: None,
        }
    }

    fn pass_through(
        &mut self,
        module: &mut Module,
        runtime: Home<'r>,
        passage: Passage,
    ) -> Result<(), Failure> {
        let references = self.index.references;
        let (name, awaits_task) = match passage {
            Passage::Isolate => ("Isolate", true),
            Passage::Contain => ("Contain", false),
        };
        Enclosing { awaits_task, ..self.enclosing(runtime, false) }.apply(
            module,
            |site, proceeding| {
                site.load(&proceeding.call);
                let arguments = [proceeding.result, proceeding.call.of];
                site.body.emit(
                    Op::Call,
                    Importer::new(site.module, references).library_method(
                        services(runtime),
                        ("AdvisedTasks", name),
                        &arguments,
                    )?,
                );
                Ok(())
            },
        )
    }
}

/// A method of Weft.Runtime that makes the whole call, with its advice.
#[derive(Clone, Copy)]
enum Passage {
    /// Makes an exception of entry advice fault the task.
    Isolate,
    /// Keeps the caller's context on .NET Framework.
    Contain,
}

/// Whether the aspect wants the items of a sequence that the method returns ready-made.
fn misses_items(module: &Module, target: &Target<'_>, application: &Application<'_>) -> bool {
    let returned =
        wrap::returned_type(module, target.method).ok().flatten().and_then(|it| it.token());
    let is_sequence =
        |name| returned.is_some_and(|it| module.is_type(it, "System.Collections.Generic", name));
    target.machine.is_none()
        && application.aspect.has(Kind::OnYield)
        && ["IEnumerable`1", "IAsyncEnumerable`1"].into_iter().any(is_sequence)
}
