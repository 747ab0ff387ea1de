//! When the advice of a constructor runs, and what it may not find there.

use std::rc::Rc;

use weft_model::Module;

use super::{Layer, Weaver};
use crate::aspects::advice::Binding;
use crate::aspects::application::Application;
use crate::aspects::binder::{Invocation, Origin};
use crate::aspects::codes;
use crate::aspects::constructor::Constructor;

impl<'a, 'r> Weaver<'_, 'a, 'r> {
    /// Moves advice in front of the base call where that call or an initialiser uses the arguments that it wants.
    pub(super) fn schedule(
        &mut self,
        module: &Module,
        constructor: &Constructor,
        layers: &mut [Layer<'a, 'r>],
    ) {
        let method = self.target.method;
        let needs_early = |application: &Application<'r>, invocation: &Invocation<'a, 'r>| {
            constructor.needs_early(invocation, application.stands_on(method))
        };
        let all = || {
            layers.iter().flat_map(|it| it.plan.boundary.iter().map(|call| (it.application, call)))
        };
        if !all().any(|(application, it)| needs_early(application, it)) {
            return;
        }
        if !all().any(|(_, it)| it.needs_this()) {
            self.starts_first = true;
            return;
        }
        for Layer { application, plan, .. } in layers {
            let plan = Rc::make_mut(plan);
            let can_move = |it: &Invocation<'a, 'r>| {
                !it.needs_this() && it.advice.input(&Binding::State).is_none()
            };
            plan.early = plan
                .boundary
                .extract_if(.., |it| needs_early(application, it) && can_move(it))
                .collect();
            let mut late = plan.boundary.iter().filter(|it| needs_early(application, it));
            if let Some(late) = late.find(|it| constructor.changed_too_late(it).is_some()) {
                let warning = codes::ARGUMENT_MISSED.warning(format!(
                    "[{}] gets an argument of {} too late: an initialiser or the base constructor has used it by \
                     the time that {} can run. Check or change arguments in advice that takes no [This], [Member] or [State].",
                    application.aspect.name, self.target.name, late.advice.name
                ));
                self.say(module, warning);
            }
        }
    }

    pub(super) fn warn_of_members(
        &mut self,
        module: &Module,
        constructor: &Constructor,
        layer: &Layer<'a, 'r>,
    ) {
        let unassigned =
            layer.plan.boundary.iter().find_map(|Invocation { advice, feeds, point, .. }| {
                let point = (*point)?;
                advice.inputs.iter().zip(feeds).find_map(|(input, feed)| match &feed.origin {
                    Origin::Member(member)
                        if !input.is_optional && constructor.may_lack(module, member, point) =>
                    {
                        Some((advice, input, member))
                    }
                    _ => None,
                })
            });
        let Some((advice, input, member)) = unassigned else { return };
        let warning = codes::UNASSIGNED_MEMBER.warning(format!(
            "The advice {} of [{}] can get '{}' before the constructor {} has assigned it. Leave constructors out, \
             as with Members = Members.Methods | Members.Properties, or make the parameter '{}' nullable or \
             optional and check it.",
            advice.name, layer.application.aspect.name, member.name, self.target.name, input.name
        ));
        self.say(module, warning);
    }
}
