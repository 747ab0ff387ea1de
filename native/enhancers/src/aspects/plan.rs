//! All the calls of one aspect's advice from one method, worked out before anything is changed.

use weft_model::flags::generic_param;
use weft_model::{Home, MethodId, Module};
use weft_toolkit::Failure;
use weft_toolkit::types::Access;
use weft_toolkit::wrap::{self, Point};

use super::advice::Kind;
use super::application::Application;
use super::binder::{Binder, Invocation, Origin, Unfit};
use super::host::{Host, Seat, TAIL_CALL};

#[derive(Clone, Default)]
pub(super) struct Plan<'a, 'r> {
    /// Entry advice stands before argument advice.
    pub boundary: Vec<Invocation<'a, 'r>>,
    pub around: Option<Invocation<'a, 'r>>,
    pub call_is_ref_struct: bool,
    /// Entry advice of a constructor that runs before the initialisers, apart from the rest.
    pub early: Vec<Invocation<'a, 'r>>,
    /// Advice on values that runs in the call itself, though the method's work ends later.
    pub immediate: Vec<Invocation<'a, 'r>>,
}

impl<'a, 'r> Plan<'a, 'r> {
    /// `is_direct` if the attribute stands on the method itself.
    pub fn new<'m>(
        host: &Host<'m, 'r>,
        application: &'a Application<'r>,
        is_direct: bool,
    ) -> Result<Result<Self, Unfit>, Failure>
    where
        'r: 'm,
    {
        let module = host.scope.types.resolver.own;
        let obstacle = match module.string(module.get(host.method).name) {
            _ if !application.aspect.has(Kind::Around) => Around::Omit,
            ".ctor" | ".cctor" if is_direct => Around::Refuse(
                "around advice cannot enclose a constructor; use [OnEntry] and [OnExit]",
            ),
            ".ctor" | ".cctor" => Around::Omit,
            _ => host.obstacle_to_around()?.map_or(Around::Apply, Around::Refuse),
        };
        Ok(match Self::bind(host, application, obstacle) {
            Ok(plan) if plan.is_cut_off(module, host.method)? => {
                Err(Unfit::Because(TAIL_CALL.to_owned()))
            }
            outcome => outcome,
        })
    }

    /// Whether a tail call would keep advice from running.
    pub fn is_cut_off(&self, module: &Module, method: MethodId) -> weft_model::Result<bool> {
        Ok(self.points().any(|it| it != Point::Entry) && wrap::has_tail_call(module, method)?)
    }

    fn bind<'m>(
        host: &Host<'m, 'r>,
        application: &'a Application<'r>,
        around: Around,
    ) -> Result<Self, Unfit>
    where
        'r: 'm,
    {
        let (aspect, types) = (&*application.aspect, host.scope.types);
        let because = |reason: &str| Err(Unfit::Because(reason.to_owned()));
        let access = Access { types, host: host.scope.host };
        let binder = Binder::new(host, aspect)?;
        let of_kind = |kind| aspect.advice.iter().filter(move |it| it.kind == kind);

        let mut plan = Self { call_is_ref_struct: host.call_is_ref_struct(), ..Self::default() };
        match around {
            Around::Omit => {}
            Around::Refuse(reason) => return because(reason),
            Around::Apply => {
                let mut forms: Vec<_> = of_kind(Kind::Around)
                    .filter(|it| {
                        it.call.as_ref().is_some_and(|it| it.is_async == host.returns_task)
                    })
                    .collect();
                // A task of the method's own kind needs no conversion.
                forms.sort_by_key(|it| it.returns_value_task() != host.returns_value_task);
                let attempts: Vec<_> = forms
                    .into_iter()
                    .map(|advice| plan.check_call(binder.bind(advice, None)?))
                    .collect();
                // The first form that fits, or else what is wrong with the first.
                let Some(chosen) = attempts.into_iter().min_by_key(Result::is_err) else {
                    return because(match host.returns_task {
                        true => {
                            "it returns a task, and the aspect encloses only methods that return none; it needs around advice such as 'public async Task<T> RunAsync<T, TCall>(TCall call) where TCall : IAsyncCall<T>'"
                        }
                        false => {
                            "it returns no task, and the aspect encloses only methods that return one; it needs around advice such as 'public T Run<T, TCall>(ref TCall call) where TCall : ICall<T>'"
                        }
                    });
                };
                plan.around = chosen?;
            }
        }
        let is_due = |kind| match kind {
            Kind::Around | Kind::OnArgument | Kind::OnValue | Kind::OnGet => false,
            Kind::OnYield => host.item.is_some(),
            Kind::OnRaise => host.is_raiser,
            _ => true,
        };
        for advice in aspect.advice.iter().filter(|it| is_due(it.kind)) {
            plan.boundary.extend(binder.bind(advice, None)?);
        }
        for index in (0..host.arguments.len()).filter(|&it| host.arguments[it].is_incoming) {
            for advice in of_kind(Kind::OnArgument) {
                plan.boundary
                    .extend(binder.bind(advice, Some(&host.subject(Seat::Argument(index))))?);
            }
        }
        plan.check_instance(access, application)?;
        Ok(plan)
    }

    /// Whether the host can make the aspect's instance, if that is needed.
    pub fn check_instance<'m>(
        &self,
        access: Access<'m, 'r>,
        application: &Application<'r>,
    ) -> Result<(), Unfit>
    where
        'r: 'm,
    {
        let because = |reason: &str| Err(Unfit::Because(reason.to_owned()));
        if self.needs_instance()
            && application.home != Home::Own
            && let Some(creation) = application.creation()
            && !creation.has_visible_arguments(access)?
        {
            return because(
                "its type cannot see a type among the aspect's arguments; make that public",
            );
        }
        if self.needs_instance() && application.constructor.is_none() {
            return because(
                "a WeftAspect item has no arguments for the aspect's constructor; give the aspect one without parameters",
            );
        }
        Ok(())
    }

    fn check_call(
        &self,
        invocation: Option<Invocation<'a, 'r>>,
    ) -> Result<Option<Invocation<'a, 'r>>, Unfit> {
        let Some((advice, call)) =
            invocation.as_ref().and_then(|it| Some((it.advice, it.advice.call.as_ref()?)))
        else {
            return Ok(None);
        };
        let parameter = &advice.type_parameters[call.number as usize];
        if parameter.flags & generic_param::REFERENCE_TYPE != 0
            || parameter.constraints.len()
                > 1 + usize::from(parameter.flags & generic_param::VALUE_TYPE != 0)
        {
            return Err(Unfit::Because(format!(
                "its call is a struct with one interface; take the other constraints off {}",
                parameter.name
            )));
        }
        if self.call_is_ref_struct && parameter.flags & generic_param::ALLOWS_REF_STRUCT == 0 {
            return Err(Unfit::Because(format!(
                "its call holds a reference or a ref struct; add 'allows ref struct' to the constraints of {} in {}, \
                 which needs .NET 9 or later and advice that is not async",
                parameter.name, advice.name
            )));
        }
        Ok(invocation)
    }

    pub fn invocations(&self) -> impl Iterator<Item = &Invocation<'a, 'r>> {
        self.boundary.iter().chain(&self.around).chain(&self.early).chain(&self.immediate)
    }

    pub fn is_empty(&self) -> bool {
        self.invocations().next().is_none()
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.boundary.iter().filter_map(|it| it.point)
    }

    pub fn needs_instance(&self) -> bool {
        self.invocations().any(|it| !it.advice.is_static)
    }

    pub fn needs_reflection(&self) -> bool {
        self.invocations().flat_map(|it| &it.feeds).any(|it| matches!(it.origin, Origin::Method))
    }
}

/// What becomes of the aspect's around advice.
#[derive(Clone, Copy)]
enum Around {
    Apply,
    Omit,
    Refuse(&'static str),
}
