//! One use of an aspect: an attribute, or an item of the project.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::attribute::{Arguments, NamedArgument, TypeName, Value};
use weft_model::{
    Definition, FieldId, Home, MethodId, ParamId, Table, Token, TypeDefId, Unresolved,
};
use weft_toolkit::pattern::Patterns;
use weft_toolkit::source::MethodName;
use weft_toolkit::types::{MethodDefinition, Types};

use super::aspect::{Aspect, BASE};
use super::creation::{Creation, assignee};
use super::filters::{self, Filters};
use super::place::member_of;
use super::traits;

pub(super) struct Application<'r> {
    pub aspect: Rc<Aspect<'r>>,
    /// Where `arguments` were written, and on what; null for an item.
    pub home: Home<'r>,
    pub parent: Token,
    /// `None` for an item whose aspect has no constructor without parameters.
    pub constructor: Option<MethodDefinition<'r>>,
    pub arguments: Arguments,
    pub include: Patterns,
    pub exclude: Patterns,
    /// Of those two. A default is meant for many uses, and need not match in each.
    pub has_own_patterns: [bool; 2],
    /// Its [`traits`].
    pub members: u32,
    pub filters: Filters<'r>,
    pub outcome: Outcome,
}

/// What has become of an application so far.
#[derive(Default)]
pub(super) struct Outcome {
    pub progress: Cell<Progress>,
    /// Whether a method of the edited module inherits it.
    pub has_heirs: Cell<bool>,
    /// The members to which it could not apply, each with the reason.
    pub skipped: RefCell<Vec<(Token, String)>>,
    /// The field with the instance that generic methods share, or `None` if each needs its own.
    pub shared_instance: OnceCell<Option<FieldId>>,
    /// For advice on values, the field with the instance that all code of one member shares.
    pub instances: RefCell<FxHashMap<Token, FieldId>>,
    /// By advice, the method that passes it the [constants](super::constants) of this use.
    pub entrances: RefCell<FxHashMap<MethodId, MethodId>>,
}

/// The furthest that an application has come with any method.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Progress {
    #[default]
    Nowhere,
    /// Its filters have been asked.
    Reached,
    Selected,
    /// It advises only those.
    Constructors,
    /// It advises a method, or the build says why not.
    Settled,
}

/// The properties of `AspectAttribute`, which say where an aspect applies and not what it does.
pub(super) const PLACEMENT: [&str; 5] = ["Include", "Exclude", "Members", "Order", "Inherit"];

impl<'r> Application<'r> {
    pub fn of_attribute(
        types: Types<'_, 'r>,
        aspect: Rc<Aspect<'r>>,
        Definition { home, id }: Definition<'r, weft_model::rows::CustomAttribute>,
    ) -> Result<Self, Unresolved> {
        let row = types.module(home).get(id);
        let arguments = types.resolver.attribute_arguments(home, id)?;
        let constructor = types.resolver.resolve_method(home, row.constructor)?;
        Self::new(types, aspect, (home, row.parent), Some(constructor), arguments)
    }

    /// Fills in the aspect's defaults.
    pub fn new(
        types: Types<'_, 'r>,
        aspect: Rc<Aspect<'r>>,
        (home, parent): (Home<'r>, Token),
        constructor: Option<MethodDefinition<'r>>,
        mut arguments: Arguments,
    ) -> Result<Self, Unresolved> {
        let (mut filters, default) = (Filters::default(), |name| default_at(&aspect, parent, name));
        for (name, filter) in filters::NAMES.into_iter().zip(filters.all_mut()) {
            // An aspect that is older than these properties may have its own of the same name.
            let is_written =
                |it: &NamedArgument| it.name == name && !declares(types, &aspect, name);
            let written =
                arguments.named.iter().position(is_written).map(|at| arguments.named.remove(at));
            let setting = written.map(|it| (home, it)).or_else(|| default(name));
            if let Some((home, text)) =
                setting.as_ref().and_then(|(home, it)| Some((*home, it.value.as_str()?)))
            {
                *filter = Some(types.named(home, &TypeName::parse(text)?)?);
            }
        }
        let has_own_patterns = ["Include", "Exclude"].map(|it| arguments.named(it).is_some());
        for name in PLACEMENT {
            if let Some((_, default)) = default(name).filter(|_| arguments.named(name).is_none()) {
                arguments.named.push(default);
            }
        }
        let patterns = |name| Patterns::new(arguments.named(name).and_then(Value::as_str));
        Ok(Self {
            aspect,
            home,
            parent,
            constructor,
            include: patterns("Include"),
            exclude: patterns("Exclude"),
            has_own_patterns,
            members: arguments.named("Members").and_then(Value::as_integer).unwrap_or(0) as u32,
            filters,
            arguments,
            outcome: Outcome::default(),
        })
    }

    /// `None` for an item whose aspect needs arguments.
    pub fn creation(&self) -> Option<Creation<'_, 'r>> {
        let Self { aspect, home, constructor, arguments, .. } = self;
        Some(Creation {
            class: &aspect.class,
            home: *home,
            constructor: (*constructor)?,
            arguments,
        })
    }

    /// The patterns that the use gives itself, and that no name has matched.
    pub fn unmatched_patterns(&self) -> impl Iterator<Item = &str> {
        let all = [&self.include, &self.exclude].into_iter().zip(self.has_own_patterns);
        all.filter(|(_, is_own)| *is_own).flat_map(|(it, _)| it.unmatched())
    }

    fn number(&self, property: &str) -> i64 {
        self.arguments.named(property).and_then(Value::as_integer).unwrap_or(0)
    }

    pub fn order(&self) -> i64 {
        self.number("Order")
    }

    pub fn is_inherited(&self) -> bool {
        self.number("Inherit") != 0
    }

    pub fn stands_on(&self, method: MethodId) -> bool {
        self.home == Home::Own && self.parent == method.token()
    }

    /// The type that it stands on, or on a member of.
    pub fn owner(&self, types: Types<'_, 'r>) -> Option<TypeDefId> {
        let module = types.module(self.home);
        self.parent.id().or_else(|| Some(module.declared_member(member_of(module, self.parent))?.0))
    }

    /// If it stands on a parameter, the place of that, counted from one. Zero is the result.
    pub fn sequence(&self, types: Types<'_, 'r>) -> Option<u16> {
        self.parent.id().map(|it: ParamId| types.module(self.home).get(it).sequence)
    }

    pub fn is_of_interface(&self, types: Types<'_, 'r>) -> bool {
        self.owner(types).is_some_and(|it| types.module(self.home).is_interface(it))
    }

    pub fn names_constructors(&self) -> bool {
        self.members & traits::CONSTRUCTORS != 0
    }

    pub fn has_patterns(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    /// Whether its advice gets the same settings as that of another use of the aspect.
    pub fn is_set_like(&self, other: &Self) -> bool {
        let covers = |one: &Arguments, other: &Arguments| {
            let mut settings = one.named.iter().filter(|it| !PLACEMENT.contains(&it.name.as_str()));
            settings.all(|it| other.named(&it.name) == Some(&it.value))
        };
        self.arguments.fixed == other.arguments.fixed
            && covers(&self.arguments, &other.arguments)
            && covers(&other.arguments, &self.arguments)
    }

    pub fn note(&self, progress: Progress) {
        self.outcome.progress.set(self.outcome.progress.get().max(progress));
    }

    pub fn skip(&self, member: impl Into<Token>, reason: String) {
        self.note(Progress::Settled);
        self.outcome.skipped.borrow_mut().push((member.into(), reason));
    }

    /// `traits` describe the member.
    pub fn selects(&self, name: &MethodName<'_>, traits: u32) -> bool {
        let (is_included, is_excluded) =
            (self.include.is_empty() || self.include.matches(name), self.exclude.matches(name));
        is_included && !is_excluded && traits::admit(self.members, traits)
    }
}

/// Who writes an aspect on one member means that member, so a default only chooses among its parts.
fn default_at<'r>(
    aspect: &Aspect<'r>,
    parent: Token,
    name: &str,
) -> Option<(Home<'r>, NamedArgument)> {
    let (home, mut default) = aspect.defaults.get(name).map(|(home, it)| (home, it.clone()))?;
    let parts = match parent.table() {
        _ if ["Order", "Inherit"].contains(&name) => return Some((home, default)),
        Some(Table::Property) => traits::GETTERS | traits::SETTERS,
        Some(Table::MethodDef) if !aspect.advises_calls => traits::PARAMETERS | traits::RESULTS,
        Some(Table::MethodDef | Table::Event | Table::Field | Table::Param) => 0,
        _ => return Some((home, default)),
    };
    let ("Members", Value::Scalar(_, members)) = (name, &mut default.value) else { return None };
    *members &= u64::from(parts);
    Some((home, default))
}

/// Whether the aspect's own classes have a field or a property of that name.
fn declares<'r>(types: Types<'_, 'r>, aspect: &Aspect<'r>, name: &str) -> bool {
    let classes =
        aspect.lineage.iter().map(|it| (types.module(it.definition.home), it.definition.id));
    classes
        .take_while(|(module, id)| !module.is_type(*id, BASE.0, BASE.1))
        .any(|(module, id)| assignee(module, id, name).is_some())
}
