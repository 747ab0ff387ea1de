//! Keeps what advice does to `AsyncLocal` values from the caller of a method that returns a task.
//!
//! The advice that would undo it runs when the task ends, and so in another context than the caller's.

use weft_model::il::{Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Home, MethodId, Module, References, Resolver};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;
use weft_toolkit::wrap::{Call, Place, Point, Site, TaskType, services};

const NAME: &str = "CallerContext";

/// Two layers of hooks around a method's advice, which share a `CallerContext` of Weft.Runtime.
pub(super) struct ContextKeeper<'r> {
    references: &'r dyn References,
    runtime: Home<'r>,
    method: MethodId,
    local: Option<Local>,
}

impl<'r> ContextKeeper<'r> {
    /// `None` if that Weft.Runtime is too old.
    pub fn new(resolver: Resolver<'_, 'r>, runtime: Home<'r>, method: MethodId) -> Option<Self> {
        let keeper = Self { references: resolver.references, runtime, method, local: None };
        Some(keeper).filter(|_| services(runtime).has(resolver, (NAME, "Save")))
    }

    /// The layer inside the advice, which tells its changes from those of the method's own code.
    pub fn watch_body(&mut self, module: &mut Module) -> Result<(), Failure> {
        let Some(task) = TaskType::returned_by(module, self.method)? else { return Ok(()) };
        self.open(module)?.wrap(module, &[Point::Entry, Point::Success], &mut |site, _| {
            self.push(site)?;
            let Some(returned) = site.value() else { return self.call(site, "EnterBody") };
            if !task.is_value_task {
                site.load(&returned);
                return self.call(site, "LeaveBodyWithTask");
            }
            let parent = site.module.type_token(&task.declared);
            let signature = MethodSig::new_instance(TypeSig::BOOLEAN, []);
            site.address(&returned);
            site.body.emit(Op::Call, site.module.method_ref(parent, "get_IsCompleted", &signature));
            self.call(site, "LeaveBody")
        })
    }

    /// The layer outside the advice. Without the other, it undoes every change.
    pub fn restore(mut self, module: &mut Module) -> Result<(), Failure> {
        self.open(module)?.wrap(module, &[Point::Entry, Point::Exit], &mut |site, point| {
            self.push(site)?;
            self.call(site, if point == Point::Entry { "Save" } else { "Restore" })
        })
    }

    fn open(&self, module: &Module) -> Result<Call<'r>, Failure> {
        Call::open(Resolver::new(module, self.references), self.method, None)
    }

    fn push(&mut self, site: &mut Site<'_>) -> Result<(), Failure> {
        let of = Importer::new(site.module, self.references)
            .library_type(services(self.runtime), NAME)?;
        let local = *self.local.get_or_insert_with(|| site.body.add_local(of.clone()));
        site.address(&Place::local(local, &of));
        Ok(())
    }

    fn call(&self, site: &mut Site<'_>, name: &str) -> Result<(), Failure> {
        let method = Importer::new(site.module, self.references).library_method(
            services(self.runtime),
            (NAME, name),
            &[],
        )?;
        site.body.emit(Op::Call, method);
        Ok(())
    }
}

/// .NET Framework cannot restore a context, only run a call in a copy of it.
pub(super) fn may_run_on_net_framework(module: &Module) -> bool {
    let core = module.core_reference().map(|id| module.referenced_name(id));
    core.is_some_and(|core| matches!(core.name, "mscorlib" | "netstandard"))
}
