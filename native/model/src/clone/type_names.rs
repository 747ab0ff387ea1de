//! Keeps the types that a copy names in text the same types, or their copies.

use rustc_hash::FxHashMap;

use super::{Cloner, Result};
use crate::attribute::TypeName;
use crate::{Home, Module, Resolver, Table, Token, rows};

/// A type without its generic arguments and suffixes: its path and its assembly.
type Spelling = (Vec<String>, Option<String>);

fn spelling_of(name: &TypeName) -> Spelling {
    (name.path.clone(), name.assembly.clone())
}

impl Cloner<'_> {
    /// The blob of an attribute, a permission set or a marshalling descriptor, if a name in it has to change.
    pub(super) fn respell_types(
        &mut self,
        target: &mut Module,
        original: Token,
    ) -> Result<Option<Vec<u8>>> {
        // The source may be the target, so it is read before and after the target gains references, not meanwhile.
        let mut names = Vec::new();
        let resolver = Resolver::new(self.source(target), self.references);
        resolver.map_named_types(original, &mut |name| names.push(name.clone()))?;
        let mut changes = FxHashMap::default();
        for name in names {
            let new = self.respell(target, &name)?.filter(|new| *new != spelling_of(&name));
            changes.extend(new.map(|new| (spelling_of(&name), new)));
        }
        if changes.is_empty() {
            return Ok(None);
        }
        Resolver::new(self.source(target), self.references).map_named_types(original, &mut |name| {
            if let Some(new) = changes.get(&spelling_of(name)) {
                (name.path, name.assembly) = new.clone();
            }
        })
    }

    fn respell(&mut self, target: &mut Module, name: &TypeName) -> Result<Option<Spelling>> {
        let (source, is_foreign) = (self.source(target), self.can_refer_to_source(target));
        if let Some(id) = source.own_named_type(name) {
            if self.counterpart(id).is_none() && !is_foreign {
                return Ok(None);
            }
            let counterpart = self.map(target, id.token())?;
            let (path, assembly) = spell(target, counterpart);
            let kept = name.assembly.clone().filter(|_| !is_foreign);
            return Ok(Some((path, assembly.or(kept))));
        }
        if self.source == Home::Own {
            return Ok(None);
        }
        if let Some(new) = self.respelling.and_then(|respell| respell(name)) {
            return Ok(Some(spelling_of(&new)));
        }
        if self.options.retarget {
            let found = Resolver::new(target, self.references).resolve_type_name(self.source, name);
            // Text that names no type is no fault of the copy's.
            let Ok(definition) = found else { return Ok(None) };
            let counterpart = target.import_type(self.references, definition)?;
            return Ok(Some(spell(target, counterpart)));
        }
        let reference = name.assembly_simple_name().and_then(|it| source.find_assembly_ref(it));
        let Some(reference) = reference else { return Ok(None) };
        let is_merged = self.map(target, reference.token())?.table() == Some(Table::Module);
        Ok(is_merged.then(|| (name.path.clone(), None)))
    }
}

/// How a blob of the module names a `TypeDef` or a `TypeRef`.
fn spell(module: &Module, token: Token) -> Spelling {
    let mut nesting: Vec<Token> = module.nesting(token).collect();
    nesting.reverse();
    let outermost = nesting.first().and_then(|it| it.id::<rows::TypeRef>());
    let assembly = outermost.and_then(|id| module.get(id).scope.id());
    let path = nesting.into_iter().map(|part| module.qualified_name(part)).collect();
    (path, assembly.map(|id| module.referenced_name(id).to_string()))
}
