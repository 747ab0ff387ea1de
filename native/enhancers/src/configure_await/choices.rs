//! Which attribute decides for a method.

use rustc_hash::FxHashMap;
use weft_model::{Diagnostic, MethodId, Module, Result, Token, rows};
use weft_toolkit::Failure;
use weft_toolkit::source::{MachineKind, Role, Source, await_sites, is_fsharp};
use weft_toolkit::wrap::{TaskType, is_runtime_async};

use super::codes;
use super::nesting::{Around, functions_around};

pub(super) struct Choices<'m> {
    module: &'m Module,
    /// `continueOnCapturedContext`, by what the attribute stands on.
    by_parent: FxHashMap<Token, bool>,
    /// The methods among those, in the order of their attributes.
    methods: Vec<MethodId>,
    of_assembly: Option<bool>,
    is_fsharp: bool,
}

impl<'m> Choices<'m> {
    pub fn read(module: &'m Module, setting: Option<bool>) -> Result<Self, Failure> {
        let (mut by_parent, mut methods) = (FxHashMap::default(), Vec::new());
        for attribute in module.attributes_of_type("Fody", "ConfigureAwaitAttribute") {
            let parent = module.get(attribute).parent;
            by_parent.insert(parent, module.plain_arguments(attribute)?.first_integer() != Some(0));
            methods.extend(parent.id::<rows::MethodDef>());
        }
        let of_assembly =
            module.assembly_id().and_then(|id| by_parent.remove(&id.token())).or(setting);
        Ok(Self { module, by_parent, methods, of_assembly, is_fsharp: is_fsharp(module) })
    }

    pub fn may_leave_context(&self) -> bool {
        self.of_assembly == Some(false) || self.by_parent.values().any(|&continues| !continues)
    }

    /// Whether the innermost function or type around the method that makes a choice chooses `false`.
    pub fn leaves_context(&self, source: &Source<'_>, method: MethodId) -> bool {
        let innermost = self.of_functions(source, method).next();
        innermost.map_or_else(|| self.types_leave_context(source, method), |(_, leaves)| leaves)
    }

    /// A warning if that answer rests on a function which may only stand beside the method's.
    pub fn doubt(&self, source: &Source<'_>, method: MethodId) -> Result<Option<Diagnostic>> {
        let (module, mut choices) = (self.module, self.of_functions(source, method));
        let Some((Around { function, perhaps_beside: Some(local_function) }, leaves)) =
            choices.next()
        else {
            return Ok(None);
        };
        let otherwise = choices
            .find(|&(around, other)| other != leaves || around.perhaps_beside.is_none())
            .map_or_else(|| self.types_leave_context(source, method), |(_, other)| other);
        if otherwise == leaves || await_sites(module, &module.body(method)?)?.is_empty() {
            return Ok(None);
        }
        let name = |function| source.name(function);
        let text = format!(
            "{} gets the [ConfigureAwait({})] of {}, but Weft cannot tell whether it stands within that function \
             or beside it. Give the local function an attribute of its own.",
            name(local_function),
            !leaves,
            name(function)
        );
        let location = source.outward(local_function).find_map(|it| module.method_location(it));
        let location = location
            .or_else(|| module.type_location(module.declaring_type(source.member_of(method))));
        Ok(Some(codes::UNKNOWN_NESTING.warning(text).at(location)))
    }

    /// The functions around the method that have the attribute, from the inside, and whether each leaves the context.
    fn of_functions(
        &self,
        source: &Source<'_>,
        method: MethodId,
    ) -> impl Iterator<Item = (Around, bool)> {
        let chooses = |function: MethodId| self.by_parent.contains_key(&function.token());
        // Finding the function around a lambda takes a search, which only attributes on methods need.
        let mut functions = Vec::new();
        if !self.methods.is_empty() {
            functions = functions_around(self.module, source, method, chooses);
        }
        functions.into_iter().map(|it| (it, !self.by_parent[&it.function.token()]))
    }

    fn types_leave_context(&self, source: &Source<'_>, method: MethodId) -> bool {
        // F# puts a closure beside the class of its member, where the others nest it.
        let member = if self.is_fsharp { source.member_of(method) } else { method };
        let mut types = self.module.nesting(self.module.declaring_type(member));
        types.find_map(|it| self.by_parent.get(&it).copied()).or(self.of_assembly) == Some(false)
    }

    /// An error for each attribute on a method that is not async.
    pub fn misplaced(&self, source: &Source<'_>) -> Result<Vec<Diagnostic>> {
        let (module, mut errors) = (self.module, Vec::new());
        for &method in &self.methods {
            let is_async = is_runtime_async(module, method)
                || source.state_machine(method).is_some_and(|it| it.kind != MachineKind::Iterator)
                || self.is_fsharp && TaskType::returned_by(module, method)?.is_some();
            // C# repeats an extension member's attributes on a declaration without code.
            if is_async || source.role(method) == Role::Plumbing {
                continue;
            }
            let error = codes::NOT_ASYNC.error(format!(
                "[ConfigureAwait] cannot stand on {}, which is not async. Move it to the async method or \
                 lambda that awaits, or to the class.",
                source.name(method)
            ));
            let location = module.method_location(method);
            errors.push(
                error.at(location.or_else(|| module.type_location(module.declaring_type(method)))),
            );
        }
        Ok(errors)
    }
}
