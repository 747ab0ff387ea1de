//! The rules of metadata whose breach keeps a type from loading (ECMA-335 II.22).

mod declarations;
mod layout;
mod overrides;
mod rows;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Blob, Code, Home, MethodId, Module, Token, TypeDefId};

pub(crate) use rows::check_sort_order;

use crate::Finding;
use crate::finding::Problem;
use crate::types::{Def, Fault, Scope, Ty, World};

/// What is worth keeping from one check to the next.
#[derive(Default)]
pub(crate) struct Checker {
    explicit: FxHashMap<Def, Rc<overrides::Explicit>>,
    abstracts: FxHashMap<Def, Rc<[MethodId]>>,
    sound_attributes: FxHashSet<(Token, Blob)>,
}

/// The check of one type of the module.
struct Subject<'w, 'a> {
    checker: &'w mut Checker,
    world: &'w mut World<'a>,
    module: &'a Module,
    id: TypeDefId,
    def: Def,
    /// The type as its own code sees it.
    ty: Ty,
    findings: &'w mut Vec<Finding>,
}

impl Checker {
    pub fn check_type(
        &mut self,
        world: &mut World<'_>,
        id: TypeDefId,
        findings: &mut Vec<Finding>,
    ) {
        let Ok(def) = world.resolve(Home::Own, id.token()) else { return };
        world.scope = Scope::new(id, MethodId::default());
        let (module, ty) = (world.own, world.self_type(def));
        let mut subject = Subject { checker: self, world, module, id, def, ty, findings };
        subject.check_name();
        let bases = subject.check_parents();
        subject.check_fields();
        subject.check_methods();
        if let Some(bases) = bases {
            subject.check_inheritance(&bases);
        }
    }
}

impl Subject<'_, '_> {
    #[cold]
    fn report(&mut self, member: impl Into<Token>, problem: Problem) {
        let member = member.into();
        let location = member.id().and_then(|method| self.module.location(method, 0));
        self.findings.push(Finding { location, ..Finding::new(self.module, member, problem) });
    }

    #[cold]
    fn refuse(&mut self, member: impl Into<Token>, code: Code, text: impl Into<String>) {
        self.report(member, Problem::new(code, text));
    }

    /// The value, unless there is a fault to report or to note as a gap.
    fn accept<T>(&mut self, member: impl Into<Token>, outcome: Result<T, Fault>) -> Option<T> {
        if let Some(problem) = outcome.as_ref().err().and_then(|&fault| self.world.admit(fault)) {
            self.report(member, problem);
        }
        outcome.ok()
    }

    /// Whether the type can be loaded.
    fn check_use(&mut self, member: impl Into<Token>, ty: Ty) -> bool {
        let outcome = self.world.check_type(ty);
        self.accept(member, outcome).is_some()
    }
}
