//! Readable names: `Namespace.Type.Nested.Method`, with lambdas and local functions under their method.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use weft_model::{MethodId, TypeDefId, limits, rows};

use super::generated::{Generated, is_fsharp_closure, is_generated_type, source_type_name};
use super::{Role, Source};

const USUAL_NAME_LENGTH: usize = 128;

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
            let mut text = String::with_capacity(USUAL_NAME_LENGTH);
            let is_named = self.spell_type(id, limits::TYPE_NESTING, &mut text);
            if is_named { text.into() } else { self.type_text(id).into() }
        };
        self.type_names.borrow_mut().entry(id).or_insert_with(compute).clone()
    }

    /// Appends the parts of [`type_name`](Self::type_name), and says whether there is one.
    fn spell_type(&self, id: TypeDefId, levels: usize, text: &mut String) -> bool {
        let has_prefix = match self.module.enclosing_type(id).filter(|_| levels > 0) {
            Some(outer) => self.spell_type(outer, levels - 1, text),
            None => {
                let namespace = self.module.string(self.module.get(id).namespace);
                text.push_str(if namespace.starts_with('<') { "" } else { namespace });
                !text.is_empty()
            }
        };
        let name = self.type_text(id);
        if is_generated_type(name) {
            return has_prefix;
        }
        text.extend([if has_prefix { "." } else { "" }, source_type_name(name)]);
        true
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
