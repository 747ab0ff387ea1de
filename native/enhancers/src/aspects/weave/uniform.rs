//! The plans of [uniform](Aspect::is_uniform) aspects, each made once for all plain methods.

use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::{MethodId, TypeDefId};
use weft_toolkit::types::{Access, Types};

use crate::aspects::application::Application;
use crate::aspects::aspect::Aspect;
use crate::aspects::plan::Plan;

#[derive(Default)]
pub(super) struct UniformPlans<'a, 'r>(FxHashMap<*const Aspect<'r>, Known<'a, 'r>>);

struct Known<'a, 'r> {
    plan: Rc<Plan<'a, 'r>>,
    /// The last use that the plan has fitted, and in which type.
    fitted: (*const Application<'r>, TypeDefId),
}

impl<'a, 'r> UniformPlans<'a, 'r> {
    /// `None` also if the plan does not fit. Planning anew then finds the reason.
    pub fn get<'m>(
        &mut self,
        types: Types<'m, 'r>,
        application: &Application<'r>,
        method: MethodId,
    ) -> Option<Rc<Plan<'a, 'r>>>
    where
        'r: 'm,
    {
        let Known { plan, fitted } = self.0.get_mut(&Rc::as_ptr(&application.aspect))?;
        let module = types.resolver.own;
        let access = Access { types, host: module.declaring_type(method) };
        let usage = (ptr::from_ref(application), access.host);
        if *fitted != usage {
            if !access.to_instance(&application.aspect.class) {
                return None;
            }
            plan.check_instance(access, application).ok()?;
            *fitted = usage;
        }
        if plan.is_cut_off(module, method).ok()? {
            return None;
        }
        Some(plan.clone())
    }

    pub fn insert(&mut self, application: &Application<'r>, plan: Rc<Plan<'a, 'r>>) {
        let known = Known { plan, fitted: (ptr::null(), TypeDefId::default()) };
        self.0.insert(Rc::as_ptr(&application.aspect), known);
    }
}
