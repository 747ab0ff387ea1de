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
    /// Copies whose readable names take a new look at the whole module.
    unnamed: FxHashSet<Token>,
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

    fn of_copies(&self, copies: &FxHashMap<Token, Token>) -> Self {
        let mut facts = Self::default();
        for (original, &copy) in copies {
            let is_generated = self.generated.contains(original);
            let has_own_name = original.id().is_some_and(|it| self.method_names.contains_key(&it));
            facts.generated.extend(is_generated.then_some(copy));
            facts.unnamed.extend((is_generated || has_own_name).then_some(copy));
            facts.machines.extend(original.id().and_then(|id| {
                let machine = self.machines.get(&id)?;
                let type_id = copies.get(&machine.type_id.token())?.id()?;
                let move_next = copies.get(&machine.move_next.token())?.id()?;
                Some((copy.id()?, StateMachine { type_id, move_next, ..*machine }))
            }));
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
        let is_unnamed = |facts: &SourceFacts| {
            [member.token, owner.token()].iter().any(|it| facts.unnamed.contains(it))
        };
        if self.with_facts(member.library, is_unnamed)? {
            self.run.source_facts.borrow_mut().remove(&member.library);
        }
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

    /// What is known of the rows that were copied with `original` holds for their copies.
    pub(crate) fn copy_source_facts(
        &mut self,
        original: Row,
        copies: &FxHashMap<Token, Token>,
    ) -> Reply<()> {
        // Under another name it may no longer count as generated.
        if self.is_generated(original.library, &[original.token])? {
            self.run.source_facts.get_mut().remove(&Library::OWN);
        }
        let copied = self.with_facts(original.library, |facts| facts.of_copies(copies))?;
        if let Some(facts) = self.run.source_facts.get_mut().get_mut(&Library::OWN) {
            facts.generated.extend(copied.generated);
            facts.machines.extend(copied.machines);
            facts.unnamed.extend(copied.unnamed);
        }
        Ok(())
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
