//! The assemblies of one program, which find each other before any reference of the same name.

use rustc_hash::FxHashMap;
use weft_model::{
    AssemblyName, AssemblyRefId, Definition, Home, Location, Module, References, Resolver, Token,
    Unresolved, limits, rows,
};

use crate::{Input, Role};

/// The place of the main assembly.
pub(crate) const MAIN: usize = 0;

/// Its members are numbered: the main assembly, and then the inputs.
pub struct Pool<'a> {
    main: &'a Module,
    inputs: &'a [Input],
    /// By name in lower case, the first member that could be merged.
    members: FxHashMap<String, usize>,
    others: &'a dyn References,
    /// What the members refer to, by name as they spell it. Each of their references to a type asks again.
    found: FxHashMap<&'a str, Option<&'a Module>>,
    /// From here, every member is foreign.
    nowhere: Module,
}

impl<'a> Pool<'a> {
    pub fn new(main: &'a Module, inputs: &'a [Input], others: &'a dyn References) -> Self {
        let (members, found) = Default::default();
        let mut pool = Self { main, inputs, members, others, found, nowhere: Module::new("") };
        for member in pool.all().rev() {
            if pool.role(member) != Role::Beside {
                pool.members.insert(pool.name(member).to_lowercase(), member);
            }
        }
        for module in pool.all().map(|it| pool.member(it)).collect::<Vec<_>>() {
            for name in module.ids().map(|id| module.referenced_name(id)) {
                let found = pool.find(&name);
                pool.found.insert(name.name, found);
            }
        }
        pool
    }

    fn find(&self, name: &AssemblyName<'_>) -> Option<&'a Module> {
        let search = || {
            let member = self.named(name.name).map(|it| self.member(it));
            member.or_else(|| self.others.assembly(name))
        };
        self.found.get(name.name).copied().unwrap_or_else(search)
    }

    pub fn member(&self, member: usize) -> &'a Module {
        self.input(member).map_or(self.main, |it| &it.module)
    }

    pub fn name(&self, member: usize) -> &'a str {
        let module = self.member(member);
        let file_name = || module.string(module.get(weft_model::ModuleId::new(1)).name);
        module.assembly_name().map_or_else(file_name, |it| it.name)
    }

    pub(crate) fn all(&self) -> std::ops::Range<usize> {
        MAIN..self.inputs.len() + 1
    }

    pub(crate) fn role(&self, member: usize) -> Role {
        self.input(member).map_or(Role::Required, |it| it.role)
    }

    /// `None` for the main assembly, where the engine places what has no place.
    pub(crate) fn file(&self, member: usize) -> Option<Location> {
        self.input(member).map(|it| Location::of_file(&it.path))
    }

    fn input(&self, member: usize) -> Option<&'a Input> {
        self.inputs.get(member.checked_sub(1)?)
    }

    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        self.members.get(&name.to_lowercase()).copied()
    }

    pub(crate) fn at(&self, home: Home<'_>) -> Option<usize> {
        let Home::Foreign(module) = home else { return None };
        self.named(module.assembly_name()?.name).filter(|&it| std::ptr::eq(self.member(it), module))
    }

    pub(crate) fn home(&self, member: usize) -> Home<'a> {
        Home::Foreign(self.member(member))
    }

    pub(crate) fn resolver(&self) -> Resolver<'_, '_> {
        Resolver::new(&self.nowhere, self)
    }

    pub(crate) fn resolve(
        &self,
        member: usize,
        of: Token,
    ) -> Result<Definition<'_, rows::TypeDef>, Unresolved> {
        self.resolver().resolve_type(self.home(member), of)
    }

    /// The members that this one refers to.
    pub(crate) fn used_by(&self, member: usize) -> impl Iterator<Item = usize> {
        let module = self.member(member);
        module.ids().filter_map(move |id| self.named(module.referenced_name(id).name))
    }

    /// Follows a type's forwarders from `start`, for as long as they lead to members that `passes` accepts. Returns the last
    /// of those, and its reference to the next assembly.
    pub(crate) fn way_out(
        &self,
        start: usize,
        (namespace, name): (&str, &str),
        passes: impl Fn(usize) -> bool,
    ) -> Option<(usize, AssemblyRefId)> {
        let mut member = start;
        for _ in 0..limits::TYPE_NESTING {
            let module = self.member(member);
            let next =
                module.get(module.find_exported_type(namespace, name)?).implementation.id()?;
            match self.named(module.referenced_name(next).name).filter(|&it| passes(it)) {
                Some(inner) => member = inner,
                None => return Some((member, next)),
            }
        }
        None
    }
}

impl References for Pool<'_> {
    fn assembly(&self, name: &AssemblyName<'_>) -> Option<&Module> {
        self.find(name)
    }

    fn module(&self, file_name: &str) -> Option<&Module> {
        self.others.module(file_name)
    }

    fn assembly_names(&self) -> Vec<String> {
        self.others.assembly_names()
    }
}

/// The namespace and the name of the type that a `TypeDef`, a `TypeRef` or an `ExportedType` is, or is nested in.
pub(crate) fn outermost_name(module: &Module, of: Token) -> (&str, &str) {
    let outermost = module.nesting(of).last().unwrap_or(of);
    let (namespace, name) = module.type_name_parts(outermost).unwrap_or_default();
    (module.string(namespace), module.string(name))
}
