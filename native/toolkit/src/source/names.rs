//! Readable names: `Namespace.Type.Nested.Method`, with lambdas and local functions under their method.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use weft_model::{MethodId, TypeDefId, limits, rows};

use super::generated::{Generated, is_fsharp_closure, is_generated_type, source_type_name};
use super::{Role, Source};

/// A name in two parts, because many methods share each and an assembly holds only 16 MB of literals.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MethodName<'m> {
    pub owner: Arc<str>,
    pub member: Cow<'m, str>,
    /// Whether `owner` is a method, in which this is a lambda or a local function.
    pub is_inner: bool,
}

impl fmt::Display for MethodName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner, self.member)
    }
}

impl<'m> Source<'m> {
    /// A step has the name of the method that it is the body of.
    pub fn name(&self, method: MethodId) -> MethodName<'m> {
        let method = self.kickoff(method);

        let owner = self.module.declaring_type(method);
        let (outer, member): (_, Cow<'m, str>) = match Generated::parse(self.method_text(method)) {
            Generated::Lambda { outer, number } => (outer, format!("lambda{number}").into()),
            Generated::LocalFunction { outer, name } => (outer, name.into()),
            Generated::Member(name) if is_fsharp_closure(self.type_text(owner)) => {
                match self.role(method) {
                    Role::LocalFunction => (None, name.rsplit('.').next().unwrap_or(name).into()),
                    _ => (None, format!("lambda{}", self.closure_number(owner)).into()),
                }
            }
            Generated::Member(_) | Generated::Other => return self.member_name(method),
        };
        let owner = match (outer, self.member_of_unless_named(method, outer)) {
            (Some(outer), _) => format!("{}.{outer}", self.type_name(owner)).into(),
            (None, Some(outer)) => self.member_name(outer).to_string().into(),
            (None, None) => {
                return MethodName { owner: self.type_name(owner), member, is_inner: false };
            }
        };
        MethodName { owner, member, is_inner: true }
    }

    /// The method that a step belongs to, or any other method itself. In F#, one `task` can stand directly in another.
    fn kickoff(&self, mut step: MethodId) -> MethodId {
        for _ in 0..limits::TYPE_NESTING {
            let Some(parent) = (self.role(step) == Role::Step).then(|| self.parent(step)).flatten()
            else {
                break;
            };
            step = parent;
        }
        step
    }

    /// Spares the search where the compiler has put the member's name into that of the method.
    fn member_of_unless_named(&self, method: MethodId, outer: Option<&str>) -> Option<MethodId> {
        outer.is_none().then(|| self.member_of(method)).filter(|&member| member != method)
    }

    fn member_name(&self, method: MethodId) -> MethodName<'m> {
        let text = self.method_text(method);
        let member =
            if let Generated::Member(shown) = Generated::parse(text) { shown } else { text };
        MethodName {
            owner: self.type_name(self.module.declaring_type(method)),
            member: member.into(),
            is_inner: false,
        }
    }

    /// `Namespace.Type.Nested`, without generic arity and without the types that a compiler has put between.
    pub fn type_name(&self, id: TypeDefId) -> Arc<str> {
        let compute = || {
            let path: Vec<TypeDefId> =
                self.module.nesting(id).filter_map(|token| token.id()).collect();
            let namespace = path
                .last()
                .map(|&outermost| self.module.string(self.module.get(outermost).namespace));
            let namespace =
                namespace.filter(|namespace| !namespace.is_empty() && !namespace.starts_with('<'));
            let names = path
                .iter()
                .rev()
                .map(|&part| self.type_text(part))
                .filter(|name| !is_generated_type(name));
            let parts: Vec<&str> =
                namespace.into_iter().chain(names.map(source_type_name)).collect();
            if parts.is_empty() { self.type_text(id).into() } else { parts.join(".").into() }
        };
        self.type_names.borrow_mut().entry(id).or_insert_with(compute).clone()
    }

    /// Counts F# lambdas within their member, from one.
    fn closure_number(&self, closure: TypeDefId) -> u32 {
        let numbers = self.closure_numbers.get_or_init(|| {
            let mut counts: FxHashMap<MethodId, u32> = FxHashMap::default();
            let closures = self
                .module
                .ids::<rows::TypeDef>()
                .filter(|&id| is_fsharp_closure(self.type_text(id)));
            closures
                .filter_map(|id| {
                    let lambda = self
                        .module
                        .methods(id)
                        .find(|&method| self.role(method) == Role::Lambda)?;
                    let count = counts.entry(self.member_of(lambda)).or_default();
                    *count += 1;
                    Some((id, *count))
                })
                .collect()
        });
        numbers.get(&closure).copied().unwrap_or(1)
    }
}
