//! What [`Source`] knows, in a form that outlasts edits.

use rustc_hash::FxHashMap;
use weft_model::{Module, Token, TypeDefId, rows};
use weft_toolkit::source::{Role, Source};

use crate::Call;

pub(crate) struct SourceFacts {
    /// The readable name of each type and method, and whether it is generated.
    names: FxHashMap<Token, (String, bool)>,
}

impl SourceFacts {
    fn new(module: &Module) -> Self {
        let source = Source::new(module);
        let mut facts = Self { names: FxHashMap::default() };
        for id in module.ids::<rows::TypeDef>() {
            let is_embedded =
                module.find_attribute(id, "Microsoft.CodeAnalysis", "EmbeddedAttribute");
            let is_generated = is_embedded.is_some() || source.nested_in_generated(id);
            facts.names.insert(id.token(), (source.type_name(id).to_string(), is_generated));
            for method in module.methods(id) {
                let is_generated = is_generated || source.role(method) != Role::Member;
                facts.names.insert(method.token(), (source.name(method).to_string(), is_generated));
            }
        }
        facts
    }
}

impl Call<'_> {
    fn source_facts(&mut self) -> &SourceFacts {
        self.run.source_facts.get_or_insert_with(|| SourceFacts::new(self.module))
    }

    /// The name of a member as the trace prints it.
    pub(crate) fn readable_name(&mut self, member: Token, owner: TypeDefId, name: &str) -> String {
        let names = &self.source_facts().names;
        match (names.get(&member), names.get(&owner.token())) {
            (Some((known, _)), _) => known.clone(),
            (None, Some((owner, _))) => format!("{owner}.{name}"),
            (None, None) => format!("{}.{name}", self.module.type_name(owner).replace('+', ".")),
        }
    }

    /// Of a type or a method. What this enhancer has added is not.
    pub(crate) fn is_generated(&mut self, token: Token) -> bool {
        self.source_facts().names.get(&token).is_some_and(|&(_, is_generated)| is_generated)
    }
}
