//! Where the advice on a method's values stands among its other advice.

use std::rc::Rc;

use weft_model::flags::semantics;
use weft_model::{Module, Resolver};
use weft_toolkit::Failure;
use weft_toolkit::wrap::{self, Call, Point};

use super::{Layer, Weaver};
use crate::aspects::binder::Unfit;
use crate::aspects::host::{Host, Seat, TAIL_CALL};
use crate::aspects::invoke::Invoker;
use crate::aspects::plan::Plan;
use crate::aspects::values::{self, ValueUse};

impl<'a, 'r> Weaver<'_, 'a, 'r> {
    /// `layers` has the innermost first. What goes in is advised by its order, and inside other advice of the same
    /// order. What comes out is advised before any other advice sees it. Either way, the lower order runs first.
    pub(super) fn add_value_layers(
        &mut self,
        module: &Module,
        layers: &mut Vec<Layer<'a, 'r>>,
    ) -> Result<(), Failure> {
        let target = self.target;
        let Some(first) = target.values.first() else { return Ok(()) };
        let call = match self.open(module, &first.application) {
            Err(Failure::Refused(_)) => {
                let reason = "its state machine is of a kind that Weft does not know";
                target.values.iter().for_each(|it| {
                    it.application.skip(target.method, format!("{}: {reason}", target.name))
                });
                return Ok(());
            }
            call => call?,
        };
        let host = Host::new(self.index.types(module), target, &call)?;
        // The value of a property is the task or the sequence itself, and not what comes of that later.
        let mut getter = None;
        if target.role == semantics::GETTER && host.outlives_frame {
            let call =
                Call::open(Resolver::new(module, self.index.references), target.method, None)?;
            getter = Some(Host::new(self.index.types(module), target, &call)?);
        }
        let mut uses: Vec<_> = target.values.iter().collect();
        uses.sort_by_key(|it| it.application.order());
        let (mut incoming, mut outgoing) = (Vec::new(), Vec::new());
        for usage in uses {
            for (plan, layers) in self
                .plan_values((&host, getter.as_ref()), usage)?
                .into_iter()
                .zip([&mut incoming, &mut outgoing])
            {
                if !plan.is_empty() {
                    layers.push(Layer {
                        application: &usage.application,
                        plan: Rc::new(plan),
                        is_about_values: true,
                    });
                }
            }
        }
        layers.splice(..0, incoming.into_iter().rev());
        layers.sort_by_key(|it| -it.application.order());
        layers.splice(..0, outgoing);
        Ok(())
    }

    /// For what goes in, and for what comes out.
    fn plan_values<'m>(
        &mut self,
        (host, getter): (&Host<'m, 'r>, Option<&Host<'m, 'r>>),
        usage: &'a ValueUse<'r>,
    ) -> Result<[Plan<'a, 'r>; 2], Failure> {
        let (module, target, application) =
            (host.scope.types.resolver.own, self.target, &*usage.application);
        let mut plans = [Plan::default(), Plan::default()];
        for spot in &usage.spots {
            let getter = getter.filter(|_| spot.is_of_property);
            let mut subject = host.subject(spot.seat);
            // A compiler passes a local function its closure in a parameter without a name.
            if subject.name.is_empty() {
                continue;
            }
            let is_direct = values::is_direct(application, &[subject.row, target.association]);
            let place = match spot.seat {
                _ if spot.is_of_property => {
                    subject.name = host.name.to_owned();
                    subject.row =
                        if target.association.is_null() { subject.row } else { target.association };
                    format!("the value of {}", target.name)
                }
                Seat::Argument(_) => format!("the parameter '{}' of {}", subject.name, target.name),
                Seat::Result => format!("the result of {}", target.name),
            };
            let is_outgoing = subject.point != Point::Entry;
            let found = match values::bind(
                getter.unwrap_or(host),
                application,
                spot.kind,
                Some(&subject),
            ) {
                Ok(found)
                    if is_outgoing
                        && !found.is_empty()
                        && wrap::has_tail_call(module, target.method)? =>
                {
                    Err(Unfit::Because(TAIL_CALL.to_owned()))
                }
                found => found,
            };
            let report =
                values::Report { application, at: target.method.token(), place: &place, is_direct };
            let found = report.unless_unfit(module, found, self.said)?;
            // An `out` is gone when the task ends, and an iterator should refuse an argument before it is enumerated.
            let is_immediate = getter.is_some()
                || spot.seat != Seat::Result
                    && host.outlives_frame
                    && (is_outgoing || host.is_iterator());
            let plan = &mut plans[usize::from(is_outgoing)];
            if is_immediate { &mut plan.immediate } else { &mut plan.boundary }.extend(found);
        }
        Ok(plans)
    }

    pub(super) fn add_immediate(
        &self,
        module: &mut Module,
        invoker: &Invoker<'_, 'r>,
        plan: &Plan<'_, 'r>,
    ) -> Result<(), Failure> {
        let Some(point) = plan.immediate.first().and_then(|it| it.point) else { return Ok(()) };
        let call =
            Call::open(Resolver::new(module, self.index.references), self.target.method, None)?;
        call.wrap(module, &[point], &mut |site, _| {
            plan.immediate.iter().try_for_each(|it| invoker.invoke(site, it))
        })
    }
}
