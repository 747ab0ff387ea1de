//! The persistent classes and value objects that a module declares.

mod declarations;
mod hierarchy;
mod inverses;
mod members;
mod required;
mod scalar;

pub(super) use hierarchy::read;
pub(super) use scalar::Scalar;
use weft_model::signature::TypeSig;
use weft_model::{FieldId, TypeDefId};

#[derive(Default)]
pub(super) struct Model {
    /// Each after its base class.
    pub classes: Vec<Class>,
    /// Each after its base class, and after the value objects that it holds.
    pub holders: Vec<Holder>,
}

/// A class that is marked, or derives from one that is.
pub(super) struct Class {
    pub id: TypeDefId,
    pub name: String,
    pub parent: Option<usize>,
    /// The class whose table this one shares, which may be itself.
    pub root: usize,
    /// Those that `parent` lacks. For a root, that includes the members of unmarked base classes.
    pub members: Vec<Member>,
}

/// A type that declares stored fields: a persistent class, a base class of one, or a value object.
pub(super) struct Holder {
    pub id: TypeDefId,
    pub role: Role,
    pub base: Option<usize>,
    /// The number by which the manager knows the first member. Those of base classes come before.
    pub first_number: usize,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Class,
    Value,
    /// A value object that changes only by writes which this assembly makes, and so can report them.
    ReportingValue,
}

#[derive(Clone)]
pub(super) struct Member {
    pub field: FieldId,
    pub name: String,
    /// The properties that only return the field.
    pub aliases: Vec<String>,
    pub field_type: TypeSig,
    pub kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    Scalar { scalar: Scalar, is_nullable: bool },
    Embedded(Embedded),
    Reference(Relation),
    List { relation: Relation, is_concrete: bool },
}

#[derive(Clone, Copy)]
pub(super) struct Embedded {
    pub holder: usize,
    pub is_nullable: bool,
    /// Whether the value can change with no write to the field that holds it.
    pub is_mutable: bool,
    pub columns: usize,
}

#[derive(Clone)]
pub(super) struct Relation {
    pub target: usize,
    pub is_owned: bool,
    /// Whether it is a reference that may not become null.
    pub is_required: bool,
    /// The other side's name, if either side declares it.
    pub inverse: Option<String>,
}

/// A member of a class, or of a value object within it.
pub(super) struct Leaf<'a> {
    /// Such as `Address.City`.
    pub path: String,
    pub member: &'a Member,
    /// Whether a value object around the member can be null.
    pub is_optional: bool,
}

impl Member {
    pub fn relation(&self) -> Option<&Relation> {
        match &self.kind {
            Kind::Reference(relation) | Kind::List { relation, .. } => Some(relation),
            _ => None,
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List { .. })
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    /// Whether the manager must know of a read: to load a relation, or to watch a value that changes in place.
    pub fn is_exposed_by_reading(&self) -> bool {
        match self.kind {
            Kind::Scalar { scalar, .. } => scalar == Scalar::Bytes,
            Kind::Embedded(embedded) => embedded.is_mutable,
            Kind::Reference(_) | Kind::List { .. } => true,
        }
    }

    pub fn key_type(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar { scalar, .. } if scalar.is_key(&self.field_type) => Some(scalar),
            _ => None,
        }
    }
}

impl Class {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }
}

impl Model {
    /// The members that need an entry in the mapping. A value object needs one only if it can be null.
    pub fn leaves<'a>(&'a self, class: &'a Class) -> Vec<Leaf<'a>> {
        let mut leaves = Vec::new();
        self.collect_leaves(&class.members, "", false, &mut leaves);
        leaves
    }

    fn collect_leaves<'a>(
        &'a self,
        members: &'a [Member],
        prefix: &str,
        is_optional: bool,
        leaves: &mut Vec<Leaf<'a>>,
    ) {
        for member in members {
            let path = format!("{prefix}{}", member.name);
            let Kind::Embedded(Embedded { holder, is_nullable, .. }) = member.kind else {
                leaves.push(Leaf { path, member, is_optional });
                continue;
            };
            let prefix = format!("{path}.");
            if is_nullable {
                leaves.push(Leaf { path, member, is_optional: true });
            }
            let members = &self.holders[holder].members;
            self.collect_leaves(members, &prefix, is_optional || is_nullable, leaves);
        }
    }

    /// A holder and then its base classes.
    pub fn lineage<'a>(&'a self, holder: &'a Holder) -> impl Iterator<Item = &'a Holder> {
        std::iter::successors(Some(holder), |holder| Some(&self.holders[holder.base?]))
    }
}
