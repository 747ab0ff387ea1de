//! The persistent classes and value objects that a module declares.

mod annotations;
pub(super) mod converters;
mod declarations;
mod hierarchy;
mod idle;
mod inverses;
mod members;
mod relations;
mod required;
mod scalar;
mod settled;

pub(super) use annotations::{Annotations, ClassAnnotations, Generation};
pub(super) use declarations::{location, plain_name, type_location, without_nullable};
pub(super) use hierarchy::{find, read};
use rustc_hash::FxHashSet;
pub(super) use scalar::Scalar;
pub(super) use settled::Entry;
use weft_model::signature::TypeSig;
use weft_model::{FieldId, TypeDefId};
use weft_toolkit::source::Nullability;

#[derive(Default)]
pub(super) struct Model {
    /// Each after its base class.
    pub classes: Vec<Class>,
    /// Each after its base class, and after the value objects that it holds.
    pub holders: Vec<Holder>,
    pub converters: converters::Converters,
}

/// A class that is marked, or derives from one that is.
pub(super) struct Class {
    pub id: TypeDefId,
    pub name: String,
    pub parent: Option<usize>,
    /// The class whose table this one shares, which may be itself.
    pub root: usize,
    pub annotations: ClassAnnotations,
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
    pub nullability: Nullability,
    pub annotations: Annotations,
    /// Whether the mapping gives it the column of a relation.
    pub is_foreign_key: bool,
}

#[derive(Clone)]
pub(super) enum Kind {
    Scalar {
        scalar: Scalar,
    },
    /// In one column, but only through a converter.
    Converted(Conversion),
    Embedded(Embedded),
    Reference(Relation),
    List {
        relation: Relation,
        is_concrete: bool,
    },
}

/// What applies where an entry names no converter.
#[derive(Clone)]
pub(super) enum Conversion {
    /// A struct as its one member, by its holder.
    Wrapper(usize),
    Class(String),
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
    /// Whether that is by `Inverse`. An entry wins over `[InverseProperty]`, as over any data annotation.
    pub is_inverse_binding: bool,
    pub on_delete: Option<DeleteRule>,
}

/// The numbers are those of `DeleteRule` in the library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DeleteRule {
    Restrict = 1,
    SetNull = 2,
    Cascade = 3,
}

impl DeleteRule {
    const ALL: [Self; 3] = [Self::Restrict, Self::SetNull, Self::Cascade];
}

/// A member of a class, or of a value object within it.
pub(super) struct Leaf<'a> {
    /// Such as `Address.City`.
    pub path: String,
    pub member: &'a Member,
    /// Whether a value object around the member can be null.
    pub is_in_optional: bool,
    /// Whether it or a value object around it is `[NotMapped]`.
    pub is_not_mapped: bool,
}

impl<'a> Leaf<'a> {
    /// For a member of the class itself.
    pub fn of(member: &'a Member) -> Self {
        let is_not_mapped = member.annotations.is_not_mapped;
        Self { path: member.name.clone(), member, is_in_optional: false, is_not_mapped }
    }
}

impl Member {
    pub fn relation(&self) -> Option<&Relation> {
        match &self.kind {
            Kind::Reference(relation) | Kind::List { relation, .. } => Some(relation),
            _ => None,
        }
    }

    fn relation_mut(&mut self) -> Option<&mut Relation> {
        match &mut self.kind {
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

    /// Whether it is one value in one column.
    pub fn is_value(&self) -> bool {
        matches!(self.kind, Kind::Scalar { .. } | Kind::Converted(_))
    }

    /// Whether the manager must know of a read: to load a relation, to watch a value that changes in place, or to
    /// bring a foreign key up to date.
    pub fn is_exposed_by_reading(&self) -> bool {
        match self.kind {
            _ if self.is_foreign_key => true,
            Kind::Scalar { scalar } => scalar == Scalar::Bytes,
            Kind::Converted(ref conversion) => matches!(conversion, Conversion::Class(_)),
            Kind::Embedded(embedded) => embedded.is_mutable,
            Kind::Reference(_) | Kind::List { .. } => true,
        }
    }
}

impl Class {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }
}

impl Model {
    pub fn mark_foreign_keys(&mut self, fields: &FxHashSet<FieldId>) {
        for member in self.holders.iter_mut().flat_map(|it| &mut it.members) {
            member.is_foreign_key = fields.contains(&member.field);
        }
    }

    /// A class and then its persistent base classes, by number.
    pub fn ancestry(&self, class: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(class), |&class| self.classes[class].parent)
    }

    /// The members that need an entry in the mapping. A value object needs one only if it can be null.
    pub fn leaves<'a>(&'a self, class: &'a Class) -> Vec<Leaf<'a>> {
        let mut leaves = Vec::new();
        class.members.iter().for_each(|member| self.collect_leaves(Leaf::of(member), &mut leaves));
        leaves
    }

    fn collect_leaves<'a>(&'a self, outer: Leaf<'a>, leaves: &mut Vec<Leaf<'a>>) {
        let Kind::Embedded(Embedded { holder, is_nullable, .. }) = outer.member.kind else {
            return leaves.push(outer);
        };
        if is_nullable {
            leaves.push(Leaf { path: outer.path.clone(), ..outer });
        }
        for member in &self.holders[holder].members {
            let leaf = Leaf {
                path: format!("{}.{}", outer.path, member.name),
                member,
                is_in_optional: outer.is_in_optional || is_nullable,
                is_not_mapped: outer.is_not_mapped || member.annotations.is_not_mapped,
            };
            self.collect_leaves(leaf, leaves);
        }
    }

    /// A holder and then its base classes.
    pub fn lineage<'a>(&'a self, holder: &'a Holder) -> impl Iterator<Item = &'a Holder> {
        std::iter::successors(Some(holder), |holder| Some(&self.holders[holder.base?]))
    }
}
