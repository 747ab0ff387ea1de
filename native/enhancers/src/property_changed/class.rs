//! The class that is being planned, and how to tell the user about it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use weft_model::flags::method;
use weft_model::{
    Code, Diagnostic, Home, Location, MethodId, Module, Token, TypeDefId, Unresolved, rows,
};
use weft_toolkit::types::{Access, Instance, Memo, Method, Type, TypeDefinition, Types};

use super::equality::Comparison;
use super::invoker::Interceptor;
use super::marks::Marks;
use super::options::Options;
use super::uses::Uses;

/// What holds for all classes.
pub(super) struct Project<'r> {
    pub options: Options,
    pub marks: Marks,
    pub interceptor: Option<Interceptor>,
    /// The methods of each base class that have the name of an invoker.
    pub invokers: Memo<TypeDefinition<'r>, Vec<MethodId>>,
    pub comparisons: Memo<Type<'r>, Arc<Comparison<'r>>>,
    /// The methods whose code has been read.
    pub studied: std::sync::Mutex<Vec<MethodId>>,
}

impl Project<'_> {
    /// A warning about a class or a member of it, unless the user has suppressed those.
    pub fn warning(
        &self,
        module: &Module,
        code: Code,
        subject: Token,
        message: &str,
    ) -> Option<Diagnostic> {
        let owner = module.declared_member(subject).map_or(subject, |(owner, _)| owner.token());
        if self.options.suppresses_warnings
            || [subject, owner].iter().any(|&it| self.marks.on(it).suppresses_warnings)
        {
            return None;
        }
        let message = format!("{message} [SuppressPropertyChangedWarnings] silences this.");
        Some(code.warning(message).at(location(module, subject)))
    }
}

pub(super) struct Class<'m, 'r> {
    pub types: Types<'m, 'r>,
    pub module: &'m Module,
    pub project: &'m Project<'r>,
    pub id: TypeDefId,
    /// The class itself, and then its bases.
    pub lineage: Arc<[Instance<'r>]>,
    pub uses: RefCell<FxHashMap<MethodId, Rc<Uses>>>,
    pub said: RefCell<Vec<Diagnostic>>,
}

impl<'m, 'r: 'm> Class<'m, 'r> {
    pub fn new(
        types: Types<'m, 'r>,
        project: &'m Project<'r>,
        id: TypeDefId,
    ) -> Result<Self, Unresolved> {
        let (module, lineage) = (types.resolver.own, types.lineage(&types.own(id))?);
        let (uses, said) = Default::default();
        Ok(Self { types, module, project, id, lineage, uses, said })
    }

    pub fn name(&self) -> String {
        self.module.dotted_name(self.id)
    }

    pub fn access(&self) -> Access<'m, 'r> {
        Access { types: self.types, host: self.id }
    }

    pub fn can_call(&self, method: &Method<'r>) -> bool {
        self.access().to_inherited_member(method.owner.definition.home, method.id.token())
    }

    /// Where in the lineage the type of a member lies, and the member's name.
    pub fn place_of(&self, member: Token) -> Option<(usize, &'m str)> {
        let (owner, name) = self.module.member_parts(member)?;
        let owner = self.types.definition(Home::Own, owner).ok()?;
        let place = self.lineage.iter().position(|it| it.definition == owner)?;
        Some((place, self.module.string(name)))
    }

    /// Says what the user cannot suppress.
    pub fn report(&self, subject: impl Into<Token>, diagnostic: Diagnostic) {
        self.said.borrow_mut().push(diagnostic.at(location(self.module, subject.into())));
    }

    pub fn warn(&self, code: Code, subject: impl Into<Token>, message: &str) {
        let warning = self.project.warning(self.module, code, subject.into(), message);
        self.said.borrow_mut().extend(warning);
    }
}

pub(super) fn is_override(module: &Module, id: MethodId) -> bool {
    module.get(id).flags & (method::VIRTUAL | method::NEW_SLOT) == method::VIRTUAL
}

/// The first line of a method or a property, or else of the class.
pub(super) fn location(module: &Module, subject: Token) -> Option<Location> {
    let accessors = subject.id::<rows::Property>().into_iter().flat_map(|it| module.accessors(it));
    let methods = subject.id().into_iter().chain(accessors.map(|(_, accessor)| accessor));
    let lines = methods.filter_map(|method| module.method_location(method));
    lines.min_by_key(|it| (it.line, it.column)).or_else(|| {
        let owner = module.declared_member(subject).map(|(owner, _)| owner);
        module.type_location(owner.or(subject.id())?)
    })
}
