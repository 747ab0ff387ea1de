//! Gives out the new names, and finds every place that spells an old one.

use flate2::Crc;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::TypeName;
use weft_model::signature::convention;
use weft_model::{
    CustomAttributeId, Definition, Home, Module, Resolver, Table, Token, TypeDefId, TypeRefId,
    rows, split_arity,
};
use weft_toolkit::Failure;

use super::kept::{Cause, Kept, Site, name_of, named_rows};
use super::map::{KeptName, RenameMap, new_name};
use super::shapes::rename_within_shape;
use super::sites::Sites;

/// Every change, worked out while the old names can still be resolved.
#[derive(Default)]
pub(super) struct Plan {
    /// The new name by the old one.
    names: FxHashMap<String, String>,
    /// Namespace and name.
    types: FxHashMap<TypeDefId, (String, String)>,
    members: FxHashMap<Token, String>,
    type_refs: Vec<(TypeRefId, TypeDefId)>,
    member_refs: Vec<(Token, Token)>,
    attributes: Vec<(CustomAttributeId, Vec<u8>)>,
}

impl Plan {
    pub fn new(resolver: Resolver<'_, '_>, kept: &Kept<'_>) -> Result<Self, Failure> {
        let mut plan = Self::default();
        plan.name_definitions(kept);
        plan.follow_references(resolver);
        for attribute in resolver.own.ids() {
            plan.follow_attribute(resolver, attribute)?;
        }
        Ok(plan)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn renamed_count(&self) -> usize {
        self.types.len() + self.members.len()
    }

    fn name_definitions(&mut self, kept: &Kept<'_>) {
        let module = kept.module;
        let taken: FxHashSet<&str> = named_rows(module)
            .map(|it| split_arity(module.string(name_of(module, it))).0)
            .collect();
        let first = first_number(kept);
        let mut fresh = (first..).map(new_name).filter(|name| !taken.contains(name.as_str()));
        let mut rename = |old: &str| match self.names.get(old) {
            Some(new) => new.clone(),
            None => {
                self.names.entry(old.to_owned()).or_insert(fresh.next().unwrap_or_default()).clone()
            }
        };
        for token in named_rows(module).filter(|&token| kept.reason(token).is_none()) {
            let name = module.string(name_of(module, token));
            if let Some(id) = token.id::<rows::TypeDef>() {
                let (stem, arity) = split_arity(name);
                let namespace = match module.string(module.get(id).namespace) {
                    "" => String::new(),
                    namespace => rename(namespace),
                };
                let name = rename_within_shape(token.table(), stem, &mut rename) + arity;
                self.types.insert(id, (namespace, name));
            } else {
                self.members.insert(token, rename_within_shape(token.table(), name, &mut rename));
            }
        }
    }

    fn follow_references(&mut self, resolver: Resolver<'_, '_>) {
        let module = resolver.own;
        let is_own_scope = |scope: Token| match scope.id::<rows::AssemblyRef>() {
            Some(id) => module.is_assembly(module.referenced_name(id).name),
            None => true,
        };
        let mut own_refs = FxHashSet::default();
        for id in module.ids::<rows::TypeRef>() {
            let outermost = module.nesting(id).last().and_then(Token::id::<rows::TypeRef>);
            if outermost.is_some_and(|it| is_own_scope(module.get(it).scope))
                && let Ok(Definition { home: Home::Own, id: definition }) =
                    resolver.resolve_type(Home::Own, id.token())
            {
                own_refs.insert(id.token());
                self.type_refs.push((id, definition));
            }
        }
        for (id, row) in module.rows::<rows::MemberRef>() {
            let (token, parent) = (id.token(), module.generic_definition(row.parent));
            if !matches!(parent.table(), Some(Table::TypeDef | Table::MethodDef))
                && !own_refs.contains(&parent)
            {
                continue;
            }
            let definition = if module.blob(row.signature).first() == Some(&convention::FIELD) {
                resolver.resolve_field(Home::Own, token).map(|it| (it.home, it.id.token()))
            } else {
                resolver.resolve_method(Home::Own, token).map(|it| (it.home, it.id.token()))
            };
            if let Ok((Home::Own, definition)) = definition {
                self.member_refs.push((token, definition));
            }
        }
    }

    fn follow_attribute(
        &mut self,
        resolver: Resolver<'_, '_>,
        attribute: CustomAttributeId,
    ) -> Result<(), Failure> {
        let module = resolver.own;
        let blob = module.blob(module.get(attribute).value);
        let attribute_type = module.generic_definition(module.attribute_type(attribute));
        let original = match resolver.attribute_arguments(Home::Own, attribute) {
            Ok(arguments) => arguments,
            Err(cause)
                if attribute_type.table() == Some(Table::TypeDef)
                    || self.may_name_a_type(module, blob) =>
            {
                return Err(cause.into());
            }
            Err(_) => return Ok(()),
        };

        let mut arguments = original.clone();
        arguments.map_named_types(&mut |name| self.follow_type_name(module, name));
        for named in &mut arguments.named {
            let owners = attribute_type
                .id()
                .into_iter()
                .flat_map(|id| resolver.ancestry(Definition { home: Home::Own, id }));
            let table = if named.is_field { Table::Field } else { Table::Property };
            let mut own = owners.flatten().filter(|it| it.home == Home::Own);
            let member = own.find_map(|it| module.members_named(it.id, table, &named.name).pop());
            if let Some(name) = member.and_then(|member| self.members.get(&member)) {
                named.name.clone_from(name);
            }
        }
        if arguments != original {
            self.attributes.push((attribute, arguments.encode()));
        }
        Ok(())
    }

    /// For a blob that cannot be read, because an enum in it comes from an assembly that is missing.
    fn may_name_a_type(&self, module: &Module, blob: &[u8]) -> bool {
        let text = String::from_utf8_lossy(blob);
        self.types.keys().any(|&id| text.contains(module.string(module.get(id).name)))
    }

    fn follow_type_name(&self, module: &Module, name: &mut TypeName) {
        let Some(id) = module.own_named_type(name) else { return };
        for (part, token) in name.path.iter_mut().rev().zip(module.nesting(id)) {
            match token.id().and_then(|id| self.types.get(&id)) {
                Some((namespace, name)) if namespace.is_empty() => part.clone_from(name),
                Some((namespace, name)) => *part = format!("{namespace}.{name}"),
                None => {}
            }
        }
    }

    pub fn map(&self, kept: &Kept<'_>, sites: &mut Sites<'_, '_>) -> RenameMap {
        let module = kept.module;
        let mut map = RenameMap {
            names: self.names.iter().map(|(old, new)| (new.clone(), old.clone())).collect(),
            kept: Vec::new(),
        };
        for id in module.ids::<rows::TypeDef>() {
            let type_name = module.type_name(id);
            for token in [id.token()].into_iter().chain(super::kept::members(module, id)) {
                let Some(Cause { reason, site }) =
                    kept.cause(token).filter(|it| it.reason.is_notable())
                else {
                    continue;
                };
                let name = match token.table() {
                    Some(Table::TypeDef) => type_name.clone(),
                    _ => format!("{type_name}::{}", module.string(name_of(module, token))),
                };
                let place = if site == Site::Itself { Site::Declaration(token) } else { site };
                let (file, line) = sites.locate(place).map(|it| (it.file, it.line)).unzip();
                let (reason, by) = (reason.text(), sites.describe(site));
                map.kept.push(KeptName { name, reason, by, file, line });
            }
        }
        map
    }

    pub fn apply(self, module: &mut Module) {
        for (&id, (namespace, name)) in &self.types {
            module.rename_type(id, namespace, name);
        }
        for (id, definition) in self.type_refs {
            let rows::TypeDef { namespace, name, .. } = module.get(definition);
            module.update(id, |row| *row = rows::TypeRef { namespace, name, ..*row });
        }
        let references = self
            .member_refs
            .iter()
            .filter_map(|(token, definition)| Some((token, self.members.get(definition)?)));
        for (token, name) in self.members.iter().chain(references) {
            module.rename_member(*token, name);
        }
        for (attribute, blob) in self.attributes {
            let value = module.add_blob(&blob);
            module.update(attribute, |row| row.value = value);
        }
        module.drop_unused_heap_entries();
    }
}

/// Each list of names counts from a number of its own, so the map of another restores nothing rather than wrong names.
fn first_number(kept: &Kept<'_>) -> u32 {
    let module = kept.module;
    let mut hash = Crc::new();
    for token in named_rows(module).filter(|&token| kept.reason(token).is_none()) {
        let namespace = token.id::<rows::TypeDef>().map(|id| module.get(id).namespace);
        for name in namespace.into_iter().chain([name_of(module, token)]) {
            hash.update(module.string_bytes(name));
            hash.update(&[0]);
        }
    }
    hash.sum() >> 2
}
