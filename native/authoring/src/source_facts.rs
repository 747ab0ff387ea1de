//! What [`Source`] knows, in a form that outlasts edits.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{MethodId, Module, Token, TypeDefId, rows};
use weft_toolkit::source::{Role, Source, StateMachine};

use crate::Call;
use crate::libraries::{Library, Row};
use crate::wire::Reply;

#[derive(Default)]
pub(crate) struct SourceFacts {
    type_names: FxHashMap<TypeDefId, Arc<str>>,
    /// The methods whose readable name is not just their type's and their own.
    method_names: FxHashMap<MethodId, String>,
    /// Types and methods. What the enhancer has added as text is not among them.
    generated: FxHashSet<Token>,
    machines: FxHashMap<MethodId, StateMachine>,
}

pub(crate) fn is_embedded(module: &Module, id: TypeDefId) -> bool {
    module.find_attribute(id, "Microsoft.CodeAnalysis", "EmbeddedAttribute").is_some()
}

impl SourceFacts {
    fn new(module: &Module) -> Self {
        let (source, mut facts) = (Source::new(module), Self::default());
        for id in module.ids::<rows::TypeDef>() {
            let is_generated = is_embedded(module, id) || source.nested_in_generated(id);
            facts.type_names.insert(id, source.type_name(id));
            facts.generated.extend(is_generated.then_some(id.token()));
            for method in module.methods(id) {
                facts.machines.extend(source.state_machine(method).map(|it| (method, it)));
                if source.plain_member(method).is_none() {
                    facts.method_names.insert(method, source.name(method).to_string());
                    let is_generated = source.role(method) != Role::Member;
                    facts.generated.extend(is_generated.then_some(method.token()));
                }
            }
        }
        facts
    }
}

impl Call<'_> {
    fn with_facts<T>(&self, library: Library, ask: impl FnOnce(&SourceFacts) -> T) -> Reply<T> {
        let (module, mut all) = (self.module_of(library)?, self.run.source_facts.borrow_mut());
        Ok(ask(all.entry(library).or_insert_with(|| SourceFacts::new(module))))
    }

    /// The name of a member as the trace prints it.
    pub(crate) fn readable_name(&self, member: Row, owner: TypeDefId, name: &str) -> Reply<String> {
        let module = self.module_of(member.library)?;
        self.with_facts(member.library, |facts| {
            let known = member.token.id().and_then(|id| facts.method_names.get(&id));
            match (known, facts.type_names.get(&owner)) {
                (Some(known), _) => known.clone(),
                (None, Some(owner)) => [owner, ".", name].concat(),
                (None, None) => format!("{}.{name}", module.dotted_name(owner)),
            }
        })
    }

    pub(crate) fn is_generated(&self, library: Library, tokens: &[Token]) -> Reply<bool> {
        self.with_facts(library, |facts| tokens.iter().any(|it| facts.generated.contains(it)))
    }

    /// None once the method has another body, or the machine is gone.
    pub(crate) fn state_machine(
        &self,
        library: Library,
        method: MethodId,
    ) -> Reply<Option<StateMachine>> {
        let module = self.module_of(library)?;
        let machine = self.with_facts(library, |facts| facts.machines.get(&method).copied())?;
        Ok(machine.filter(|it| module.contains(it.move_next.token())))
    }

    pub(crate) fn forget_state_machine(&mut self, method: MethodId) {
        if let Some(facts) = self.run.source_facts.get_mut().get_mut(&Library::OWN) {
            facts.machines.remove(&method);
        }
    }

    pub(crate) fn forget_readable_name(&mut self, renamed: Token) {
        let Some(facts) = self.run.source_facts.get_mut().get_mut(&Library::OWN) else { return };
        let mut types: Vec<TypeDefId> = renamed.id().into_iter().collect();
        while let Some(id) = types.pop() {
            facts.type_names.remove(&id);
            self.module.methods(id).for_each(|it| _ = facts.method_names.remove(&it));
            types.extend(self.module.nested_types(id));
        }
        if let Some(method) = renamed.id() {
            facts.method_names.remove(&method);
        }
    }
}
