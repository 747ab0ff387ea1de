//! Which attribute decides for a method.

use rustc_hash::FxHashMap;
use weft_model::{Diagnostic, MethodId, Module, Result, Token, rows};
use weft_toolkit::Failure;
use weft_toolkit::source::{MachineKind, Role, Source};
use weft_toolkit::wrap::{TaskType, is_runtime_async};

use super::{codes, fsharp};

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
        Ok(Self { module, by_parent, methods, of_assembly, is_fsharp: fsharp::is_fsharp(module) })
    }

    pub fn may_leave_context(&self) -> bool {
        self.of_assembly == Some(false) || self.by_parent.values().any(|&continues| !continues)
    }

    /// Whether the innermost function or type around the method that makes a choice chooses `false`.
    pub fn leaves_context(&self, source: &Source<'_>, method: MethodId) -> bool {
        let of = |token: Token| self.by_parent.get(&token).copied();
        let mut choice = None;
        // Finding the function around a lambda takes a search, which only attributes on methods need.
        if !self.methods.is_empty() {
            choice = self.functions_around(source, method).find_map(|it| of(it.token()));
        }
        // F# puts a closure beside the class of its member, where the others nest it.
        let member = if self.is_fsharp { source.member_of(method) } else { method };
        let mut types = self.module.nesting(self.module.declaring_type(member));
        choice.or_else(|| types.find_map(of)).or(self.of_assembly) == Some(false)
    }

    /// Like [`Source::outward`], but without the functions that only call a local function declared beside them.
    fn functions_around(
        &self,
        source: &Source<'_>,
        method: MethodId,
    ) -> impl Iterator<Item = MethodId> {
        let mut local_function = None;
        source.outward(method).filter(move |&function| {
            let role = source.role(function);
            if !matches!(role, Role::Lambda | Role::LocalFunction) {
                return true;
            }
            if local_function.is_some_and(|it| self.lies_beside(source, it, function)) {
                return false;
            }
            local_function = (role == Role::LocalFunction).then_some(function);
            true
        })
    }

    /// C# numbers a function before those within it. One with a higher number may also stand after its end.
    fn lies_beside(&self, source: &Source<'_>, local_function: MethodId, caller: MethodId) -> bool {
        let module = self.module;
        let number = |function: MethodId| {
            let name = module.string(module.get(function).name).strip_prefix('<')?;
            name.rsplit(['|', '_']).next()?.parse::<u32>().ok()
        };
        let Some((own, of_caller)) = number(local_function).zip(number(caller)) else {
            return false;
        };
        let last_position = |function| {
            let body = source.state_machine(function).map_or(function, |it| it.move_next);
            let points = module.symbols()?.sequence_points(body).ok()?;
            let visible = points.iter().filter(|it| !it.span.is_hidden());
            visible.map(|it| (it.span.end_line, it.span.end_column)).max()
        };
        own < of_caller
            || last_position(caller).is_some_and(|end| last_position(local_function) > Some(end))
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
