//! One definition for each type of the framework.
//!
//! A .NET Standard library can use a library that was compiled for .NET itself. The two then reach `Stream` through
//! different reference assemblies, which the runtime forwards to the same type.

use rustc_hash::FxHashMap;
use weft_model::flags::type_def;
use weft_model::{Definition, Home, Module, Token, Unresolved, rows};

use super::{Fault, World};

type TypeDefinition<'a> = Definition<'a, rows::TypeDef>;

pub(crate) fn has_framework_key(module: &Module) -> bool {
    module.assembly_name().is_some_and(|name| name.has_runtime_key())
}

#[derive(Default)]
pub(super) struct Framework<'a> {
    core: Option<Result<Home<'a>, Unresolved>>,
    /// The reference of the module under test to each name; null where several assemblies have that name.
    own_references: Option<FxHashMap<(&'a str, &'a str), Token>>,
}

impl<'a> World<'a> {
    /// Where the module under test finds `System.Object`.
    pub(super) fn core_library(&mut self) -> Result<Home<'a>, Unresolved> {
        let find = || match self.own.core_reference() {
            Some(core) if !self.own.is_core_library() => {
                self.resolver.assembly(&self.own.referenced_name(core))
            }
            _ => Ok(Home::Own),
        };
        self.framework.core.get_or_insert_with(find).clone()
    }

    /// The definition that the module under test has for the same framework type, if that is another.
    pub(super) fn counterpart(
        &mut self,
        definition: TypeDefinition<'a>,
    ) -> Option<TypeDefinition<'a>> {
        let Home::Foreign(module) = definition.home else { return None };
        let row = module.get(definition.id);
        let (namespace, name) = (module.string(row.namespace), module.string(row.name));
        if let Some(id) = module.enclosing_type(definition.id) {
            let outer = self.counterpart(Definition { id, ..definition })?;
            let id =
                self.resolver.module(outer.home).find_nested_type(outer.id, namespace, name)?;
            return Some(Definition { id, ..outer });
        }
        if !namespace.starts_with("System") {
            return None;
        }
        let resolver = self.resolver;
        let is_public = |it: &TypeDefinition<'a>| {
            resolver.module(it.home).get(it.id).flags & type_def::VISIBILITY == type_def::PUBLIC
        };
        let in_core =
            self.core_library().and_then(|core| resolver.find_type(core, namespace, name));
        let other =
            in_core.ok().filter(is_public).or_else(|| self.as_referenced(namespace, name))?;
        let is_shared =
            |it: &TypeDefinition<'a>| is_public(it) && has_framework_key(resolver.module(it.home));
        (other != definition && is_shared(&definition) && is_shared(&other)).then_some(other)
    }

    /// Why it proves nothing that the assembly on offer lacks a type, or a member of it.
    pub(super) fn excuse(&mut self, home: Home<'a>, ty: Token) -> Option<Fault> {
        let module = self.resolver.module(home);
        let outermost = module
            .get(module.nesting(module.generic_definition(ty)).last()?.id::<rows::TypeRef>()?);
        let wanted = module.referenced_name(outermost.scope.id()?);
        let source = self.resolver.assembly(&wanted).ok()?;
        let offer = self.resolver.module(source);
        let offered = offer.assembly_name()?;
        let (namespace, name) = (module.string(outermost.namespace), module.string(outermost.name));
        let text = if offered.version < wanted.version
            || wanted.token().is_some_and(|token| offered.token() != Some(token))
        {
            format!("the references have '{offered}' in place of '{wanted}'")
        } else if offer.find_exported_type(namespace, name).is_some()
            && self.resolver.find_type(source, namespace, name).is_err()
        {
            format!(
                "the reference '{}' forwards types that the other references lack",
                offered.name
            )
        } else if source != Home::Own
            && has_framework_key(offer)
            && offered.name.starts_with("System")
            && self.sees_internals_of(source)
        {
            format!("the reference '{}' lacks internals of the framework", offered.name)
        } else {
            return None;
        };
        Some(self.gap(text))
    }

    fn as_referenced(&mut self, namespace: &'a str, name: &'a str) -> Option<TypeDefinition<'a>> {
        let own = self.own;
        let references = self.framework.own_references.get_or_insert_with(|| {
            let mut by_name = FxHashMap::default();
            for (id, row) in own.rows::<rows::TypeRef>() {
                by_name
                    .entry((own.string(row.namespace), own.string(row.name)))
                    .and_modify(|ambiguous| *ambiguous = Token::NULL)
                    .or_insert(id.token());
            }
            by_name
        });
        self.resolver.resolve_type(Home::Own, *references.get(&(namespace, name))?).ok()
    }
}
