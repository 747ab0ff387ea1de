//! Puts a method's aspects around it, from the inside out.

use weft_model::il::Op;
use weft_model::{Diagnostic, Home, Module, Resolver};

use super::application::Application;
use super::around::Enclosing;
use super::binder::Unfit;
use super::codes;
use super::host::Host;
use super::invoke::Invoker;
use super::plan::Plan;
use super::statics::Statics;
use super::targets::Target;
use crate::Failure;
use crate::source::MachineKind;
use crate::types::Importer;
use crate::wrap::{self, Call, Place, runtime_method};

pub(super) struct Weaver<'a, 'r> {
    importer: Importer<'a, 'r>,
    target: &'a Target<'r>,
    /// How many layers of around advice there are.
    arounds: usize,
    /// Set while boundary advice of an async method would run outside any async method; it is Weft.Runtime.
    exposed: Option<Home<'r>>,
}

impl<'a, 'r> Weaver<'a, 'r> {
    /// Returns whether any advice applied.
    pub fn weave(
        importer: Importer<'a, 'r>,
        module: &mut Module,
        target: &'a Target<'r>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<bool, Failure> {
        let method = target.method;
        let is_async = target.machine.is_some_and(|it| it.kind == MachineKind::Async)
            || wrap::is_runtime_async(module, method);
        let mut weaver = Self { importer, target, arounds: 0, exposed: None };

        // All are planned first, while the method still has its lines and its own form.
        let mut plans = Vec::new();
        for application in target.applications.iter().rev() {
            let is_direct = application.home == Home::Own && application.parent == method.token();
            let reason = match weaver.plan(module, application, is_direct)? {
                Ok(plan) => {
                    plans.extend((!plan.is_empty()).then_some((application, plan)));
                    continue;
                }
                Err(Unfit::Circular) => continue,
                Err(Unfit::Unresolved(cause)) => return Err(cause.into()),
                Err(Unfit::Because(reason)) => reason,
            };
            if is_direct {
                let message = format!(
                    "[{}] cannot apply to {}: {reason}.",
                    application.aspect.name, target.name
                );
                said.push(codes::CANNOT_APPLY.error(message).at(module.method_location(method)));
            } else {
                application
                    .skipped
                    .borrow_mut()
                    .push((method, format!("{}: {reason}", target.name)));
            }
        }
        for (application, plan) in &plans {
            weaver.add_layer(module, application, plan)?;
        }
        if let Some(runtime) = weaver.exposed.filter(|_| is_async) {
            weaver.isolate(module, runtime)?;
        }
        Ok(!plans.is_empty())
    }

    fn open(&self, module: &Module, application: &Application<'r>) -> Result<Call<'r>, Failure> {
        let machine = self.target.machine.filter(|_| self.arounds == 0);
        let mut call = Call::open(
            Resolver::new(module, self.importer.references),
            self.target.method,
            machine,
        )?;
        call.await_task(module, application.aspect.runtime)?;
        Ok(call)
    }

    fn plan<'p>(
        &self,
        module: &Module,
        application: &'p Application<'r>,
        is_direct: bool,
    ) -> Result<Result<Plan<'p, 'r>, Unfit>, Failure> {
        let call = match self.open(module, application) {
            Err(Failure::Refused(_)) if !is_direct => {
                return Ok(Err(Unfit::Because(
                    "its state machine is of a kind that Weft does not know".to_owned(),
                )));
            }
            call => call?,
        };
        Plan::new(
            &Host::new(self.importer.types(module), self.target, &call)?,
            application,
            is_direct,
        )
    }

    fn add_layer(
        &mut self,
        module: &mut Module,
        application: &Application<'r>,
        plan: &Plan<'_, 'r>,
    ) -> Result<(), Failure> {
        let (importer, method, runtime) =
            (self.importer, self.target.method, application.aspect.runtime);
        let statics = Statics::add(importer, module, method, application, plan)?;
        let state =
            application.aspect.state().map(|of| importer.signature(module, of)).transpose()?;
        let mut state_local = None;
        if let Some(around) = &plan.around {
            self.enclosing(runtime, plan.call_is_ref_struct).apply(
                module,
                |site, proceeding| {
                    state_local = state.clone().map(|of| (site.body.add_local(of.clone()), of));
                    let state = state_local.as_ref().map(|(local, of)| Place::local(*local, of));
                    Invoker {
                        importer,
                        method,
                        statics,
                        state,
                        call: Some((proceeding.call, proceeding.arguments)),
                    }
                    .invoke(site, around)
                },
            )?;
        }
        if plan.boundary.is_empty() {
            return Ok(());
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
            let invoker = Invoker {
                importer,
                method,
                statics,
                state: state.map(|it| site.variable(it)),
                call: None,
            };
            let mut due = plan.boundary.iter().filter(|it| it.advice.kind.point() == Some(point));
            due.try_for_each(|invocation| invoker.invoke(site, invocation))
        })
    }

    fn enclosing(&mut self, runtime: Home<'r>, is_ref_struct: bool) -> Enclosing<'r> {
        self.arounds += 1;
        Enclosing {
            references: self.importer.references,
            runtime,
            method: self.target.method,
            depth: self.arounds - 1,
            is_ref_struct,
        }
    }

    /// Makes an exception of entry advice fault the task, and keeps its `AsyncLocal` changes from the caller.
    fn isolate(&mut self, module: &mut Module, runtime: Home<'r>) -> Result<(), Failure> {
        let references = self.importer.references;
        self.enclosing(runtime, false).apply(module, |site, proceeding| {
            site.load(&proceeding.call);
            let arguments = [proceeding.result, proceeding.call.of];
            site.body.emit(
                Op::Call,
                runtime_method(site.module, references, runtime, "Isolate", &arguments)?,
            );
            Ok(())
        })
    }
}
