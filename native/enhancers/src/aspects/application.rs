//! One use of an aspect: an attribute, or an item of the project.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use weft_model::attribute::{Arguments, Value};
use weft_model::flags::{access, method, semantics};
use weft_model::{Definition, FieldId, Home, MethodId, Module, Token, TypeDefId, Unresolved};

use super::aspect::Aspect;
use super::literal::Literal;
use weft_toolkit::pattern::Patterns;
use weft_toolkit::source::MethodName;
use weft_toolkit::types::{MethodDefinition, Type, Types};

/// The flags of `Weft.Members`.
mod members {
    pub const METHODS: u32 = 0x1;
    pub const CONSTRUCTORS: u32 = 0x2;
    pub const GETTERS: u32 = 0x4;
    pub const SETTERS: u32 = 0x8;
    pub const EVENTS: u32 = 0x10;
    pub const OPERATORS: u32 = 0x20;
    pub const PUBLIC: u32 = 0x100;
    pub const PROTECTED: u32 = 0x200;
    pub const INTERNAL: u32 = 0x400;
    pub const PRIVATE: u32 = 0x800;
    pub const STATIC: u32 = 0x1_0000;
    pub const INSTANCE: u32 = 0x2_0000;
    pub const GROUPS: [u32; 3] = [0xFF, 0xFF00, 0xFF_0000];
}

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
    pub outcome: Outcome,
}

/// What has become of an application so far.
#[derive(Default)]
pub(super) struct Outcome {
    pub progress: Cell<Progress>,
    /// Whether a method of the edited module inherits it.
    pub has_heirs: Cell<bool>,
    /// The methods to which it could not apply, each with the reason.
    pub skipped: RefCell<Vec<(MethodId, String)>>,
    /// The field with the instance that generic methods share, or `None` if each needs its own.
    pub shared_instance: OnceCell<Option<FieldId>>,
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
        let patterns = |name| Patterns::new(arguments.named(name).and_then(Value::as_str));
        Ok(Self {
            aspect,
            home,
            parent: row.parent,
            constructor: Some(types.resolver.resolve_method(home, row.constructor)?),
            include: patterns("Include"),
            exclude: patterns("Exclude"),
            arguments,
            outcome: Outcome::default(),
        })
    }

    /// The types that the arguments name, such as an enum that is passed as an object.
    pub fn argument_types(&self, types: Types<'_, 'r>) -> Result<Vec<Type<'r>>, Unresolved> {
        let values =
            self.arguments.fixed.iter().chain(self.arguments.named.iter().map(|it| &it.value));
        let literals =
            values.map(|it| Literal::of_argument(types, self.home, it, &Type::OBJECT.vector()));
        Ok(literals
            .collect::<Result<Vec<_>, _>>()?
            .iter()
            .flat_map(Literal::types)
            .cloned()
            .collect())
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
        self.parent.id().or_else(|| Some(types.module(self.home).declared_member(self.parent)?.0))
    }

    pub fn is_of_interface(&self, types: Types<'_, 'r>) -> bool {
        self.owner(types).is_some_and(|it| types.module(self.home).is_interface(it))
    }

    pub fn names_constructors(&self) -> bool {
        self.number("Members") as u32 & members::CONSTRUCTORS != 0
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

    pub fn skip(&self, method: MethodId, reason: String) {
        self.note(Progress::Settled);
        self.outcome.skipped.borrow_mut().push((method, reason));
    }

    /// `traits` is what [`traits`] says of the method.
    pub fn selects(&self, name: &MethodName<'_>, traits: u32) -> bool {
        let wanted = self.number("Members") as u32;
        let (is_included, is_excluded) =
            (self.include.is_empty() || self.include.matches(name), self.exclude.matches(name));
        is_included
            && !is_excluded
            && members::GROUPS
                .iter()
                .all(|group| wanted & group == 0 || wanted & group & traits != 0)
    }
}

/// The traits that a method would have if it were public.
pub(super) fn as_public(traits: u32) -> u32 {
    traits & !members::GROUPS[1] | members::PUBLIC
}

/// The flags of `Weft.Members` that describe a method. `role` is its [`semantics`] if it is an accessor.
pub(super) fn traits(module: &Module, id: MethodId, role: u16) -> u32 {
    let row = module.get(id);
    let is_named = |name| module.string_is(row.name, name);
    let kind = match role {
        semantics::GETTER => members::GETTERS,
        semantics::SETTER => members::SETTERS,
        semantics::ADD_ON | semantics::REMOVE_ON | semantics::FIRE => members::EVENTS,
        _ if is_named(".ctor") || is_named(".cctor") => members::CONSTRUCTORS,
        _ if row.flags & method::SPECIAL_NAME != 0
            && module.string(row.name).starts_with("op_") =>
        {
            members::OPERATORS
        }
        _ => members::METHODS,
    };
    let visibility = match row.flags & access::MASK {
        access::PUBLIC => members::PUBLIC,
        access::FAMILY | access::FAMILY_AND_ASSEMBLY => members::PROTECTED,
        access::FAMILY_OR_ASSEMBLY => members::PROTECTED | members::INTERNAL,
        access::ASSEMBLY => members::INTERNAL,
        _ => members::PRIVATE,
    };
    kind | visibility | if module.is_static(id) { members::STATIC } else { members::INSTANCE }
}
