//! Decides how each field of a persistent class or a value object is stored.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::Value;
use weft_model::flags::{field, type_def};
use weft_model::signature::TypeSig;
use weft_model::{Code, CustomAttributeId, Diagnostic, Home, Resolver, Severity, TypeDefId};
use weft_toolkit::Failure;

use super::declarations::{self, Declaration, location};
use super::required::is_required;
use super::{Embedded, Holder, Kind, Member, Relation, Role, Scalar};
use crate::persistence::{LIBRARY, codes, limits};

/// Why a member cannot be stored, and the cure.
type Refusal = (Code, String);

pub(super) struct Reader<'a, 'r> {
    resolver: Resolver<'a, 'r>,
    classes: &'a FxHashMap<TypeDefId, usize>,
    has_friends: bool,
    class_holders: FxHashMap<TypeDefId, usize>,
    value_objects: FxHashMap<TypeDefId, Embedded>,
    /// The value objects that are being read, from the outside in.
    open: Vec<TypeDefId>,
    pub holders: Vec<Holder>,
    pub diagnostics: Vec<Diagnostic>,
    /// The `[Relation]` attributes that have been seen on a field.
    pub relations: FxHashSet<CustomAttributeId>,
}

impl<'a, 'r: 'a> Reader<'a, 'r> {
    pub fn new(
        resolver: Resolver<'a, 'r>,
        classes: &'a FxHashMap<TypeDefId, usize>,
        has_friends: bool,
    ) -> Self {
        Self {
            resolver,
            classes,
            has_friends,
            class_holders: FxHashMap::default(),
            value_objects: FxHashMap::default(),
            open: Vec::new(),
            holders: Vec::new(),
            diagnostics: Vec::new(),
            relations: FxHashSet::default(),
        }
    }

    pub fn class_holder(&mut self, id: TypeDefId, base: Option<usize>) -> Result<usize, Failure> {
        if let Some(&known) = self.class_holders.get(&id) {
            return Ok(known);
        }
        let members = self.members(id, base)?;
        let module = self.resolver.own;
        for member in &members {
            let is_fixed = module.get(member.field).flags & field::INIT_ONLY != 0;
            if (!is_fixed || member.is_exposed_by_reading())
                && declarations::is_visible(module, member.field, self.has_friends)
            {
                let message = format!(
                    "Other assemblies can use the field {}.{}, and what they do with it is neither loaded nor \
                     saved. Make it private, or a property.",
                    module.dotted_name(id),
                    member.name
                );
                let at = location(module, member.field.token());
                self.diagnostics.push(codes::VISIBLE_FIELD.warning(message).at(at));
            }
        }
        let inherited = base.map(|base| &self.holders[base]);
        let first_number = inherited.map_or(0, |it| it.first_number + it.members.len());
        self.holders.push(Holder { id, role: Role::Class, base, first_number, members });
        self.class_holders.insert(id, self.holders.len() - 1);
        Ok(self.holders.len() - 1)
    }

    fn members(&mut self, id: TypeDefId, base: Option<usize>) -> Result<Vec<Member>, Failure> {
        let module = self.resolver.own;
        let bases = std::iter::successors(base, |&base| self.holders[base].base);
        let inherited = bases.flat_map(|base| &self.holders[base].members);
        let mut names: FxHashSet<String> = inherited.map(|member| member.name.clone()).collect();
        let mut members = Vec::new();
        for declaration in declarations::of_type(module, id) {
            let relation = declaration.attribute(module, "RelationAttribute");
            self.relations.extend(relation);
            if declaration.is_transient(module) {
                continue;
            }
            if let Some(alias) = declaration.transient_alias(module) {
                let message = format!(
                    "[Transient] on {} has no effect, and the field {} that it returns is stored. Move the \
                     attribute to the field, or remove it.",
                    module.string(module.get(alias).name),
                    declaration.name
                );
                let at = location(module, alias.token());
                self.diagnostics.push(codes::IDLE_TRANSIENT.warning(message).at(at));
            }
            let (field, name) = (declaration.field, declaration.name.to_owned());
            let field_type = module.field_type(field.token())?.unmodified().clone();
            let kind = match relation {
                _ if !names.insert(name.clone()) => {
                    Err(unsupported("another stored member has its name. Rename one of them"))
                }
                Some(attribute) => self.relation(&declaration, attribute, &field_type)?,
                None => self.data(&declaration, &field_type)?,
            };
            match kind {
                Ok(kind) => {
                    let aliases = declaration.aliases.iter();
                    let aliases =
                        aliases.map(|&it| module.string(module.get(it).name).to_owned()).collect();
                    members.push(Member { field, name, aliases, field_type, kind });
                }
                Err((code, reason)) => {
                    let owner = module.dotted_name(id);
                    let message = format!("{owner}.{name} cannot be stored, because {reason}.");
                    self.diagnostics.push(code.error(message).at(location(module, field.token())));
                }
            }
        }
        Ok(members)
    }

    fn class_of(&self, of: &TypeSig) -> Option<usize> {
        self.classes.get(&of.token()?.id()?).copied()
    }

    /// The item type of a list, and whether the list is a `List<T>`.
    fn list_of<'s>(&self, of: &'s TypeSig) -> Option<(&'s TypeSig, bool)> {
        let (token, item) = (of.token()?, of.arguments().first()?);
        let is = |name| self.resolver.own.is_type(token, "System.Collections.Generic", name);
        (is("List`1") || is("IList`1") || is("ICollection`1")).then(|| (item, is("List`1")))
    }

    fn relation(
        &self,
        declaration: &Declaration<'_>,
        attribute: CustomAttributeId,
        of: &TypeSig,
    ) -> Result<Result<Kind, Refusal>, Failure> {
        let refuse = |reason| Ok(Err((codes::INVALID_RELATION, reason)));
        if !self.open.is_empty() {
            return refuse(
                "a value object has no relations. Move it to the persistent class".into(),
            );
        }
        let list = self.list_of(of);
        let Some(target) = self.class_of(list.map_or(of, |(item, _)| item)) else {
            return refuse(format!(
                "a relation cannot be a {}. Use a [Persistent] class of this project, or a List<T>, IList<T> \
                 or ICollection<T> of one",
                self.resolver.own.describe(of)
            ));
        };
        let arguments = self.resolver.attribute_arguments(Home::Own, attribute)?;
        let relation = Relation {
            target,
            is_owned: arguments.named("Owned").and_then(Value::as_integer) == Some(1),
            is_required: list.is_none() && is_required(self.resolver.own, declaration)?,
            inverse: arguments.named("Inverse").and_then(Value::as_str).map(str::to_owned),
        };
        Ok(Ok(match list {
            Some((_, is_concrete)) => Kind::List { relation, is_concrete },
            None => Kind::Reference(relation),
        }))
    }

    fn data(
        &mut self,
        declaration: &Declaration<'_>,
        of: &TypeSig,
    ) -> Result<Result<Kind, Refusal>, Failure> {
        let module = self.resolver.own;
        let is_wrapped = of.token().is_some_and(|it| module.is_type(it, "System", "Nullable`1"));
        let inner = of.arguments().first().filter(|_| is_wrapped).unwrap_or(of);
        if let Some(scalar) = Scalar::of(self.resolver, inner)? {
            let is_nullable = is_wrapped || *of == TypeSig::STRING || scalar == Scalar::Bytes;
            return Ok(Ok(Kind::Scalar { scalar, is_nullable }));
        }
        if self.class_of(self.list_of(of).map_or(of, |(item, _)| item)).is_some() {
            return Ok(Err(unsupported("it leads to persistent objects. Mark it [Relation]")));
        }
        let name = module.describe(inner);
        let own = inner.token().filter(|_| inner.arguments().is_empty()).and_then(|it| it.id());
        let is_marked = |&id: &TypeDefId| {
            module.is_value_type(id)
                || module.find_attribute(id, LIBRARY, "EmbeddedAttribute").is_some()
                || declaration.attribute(module, "EmbeddedAttribute").is_some()
        };
        let Some(id) = own.filter(is_marked) else {
            return Ok(Err(unsupported(&format!(
                "a {name} fits no column. Use a number, text, a date, a Guid, an enum, bytes, or a struct or \
                 an [Embedded] class of this project that is not generic"
            ))));
        };
        let row = module.get(id);
        let is_plain = module.is_value_type(id) || module.is_type(row.extends, "System", "Object");
        // These hold more than their one field shows.
        let is_array = ["InlineArrayAttribute", "UnsafeValueTypeAttribute"]
            .iter()
            .any(|mark| module.has_compiler_attribute(id, mark));
        let reason = if is_array {
            "an inline array or a fixed buffer fits no column. Use a byte[] or single members"
                .to_owned()
        } else if !is_plain || row.flags & type_def::ABSTRACT != 0 {
            format!("the value object {name} is abstract or has a base class. Use a plain class")
        } else if self.open.contains(&id) || self.open.len() >= limits::EMBEDDING_DEPTH {
            format!(
                "the value object {name} contains itself, or lies more than {} levels deep. Make it \
                 [Persistent], and this member a [Relation]",
                limits::EMBEDDING_DEPTH
            )
        } else {
            let is_class = !module.is_value_type(id);
            let embedded = self.value_object(id)?;
            let is_nullable = is_wrapped || is_class;
            let columns = embedded.columns + usize::from(is_nullable);
            let has_errors = self.diagnostics.iter().any(|it| it.severity == Severity::Error);
            if embedded.columns == 0 && !has_errors {
                format!("the value object {name} has no stored member. Give it one")
            } else if columns > limits::COLUMNS {
                format!("it needs more than {} columns. Use a relation", limits::COLUMNS)
            } else {
                return Ok(Ok(Kind::Embedded(Embedded { is_nullable, columns, ..embedded })));
            }
        };
        Ok(Err(unsupported(&reason)))
    }

    fn value_object(&mut self, id: TypeDefId) -> Result<Embedded, Failure> {
        if let Some(&known) = self.value_objects.get(&id) {
            return Ok(known);
        }
        self.open.push(id);
        let members = self.members(id, None)?;
        self.open.pop();

        let module = self.resolver.own;
        // A struct changes in place only through the address of the field that holds it.
        let can_change = |member: &Member| {
            member.is_exposed_by_reading()
                || !module.is_value_type(id)
                    && module.get(member.field).flags & field::INIT_ONLY == 0
        };
        let columns = |member: &Member| match member.kind {
            Kind::Embedded(inner) => inner.columns,
            _ => 1,
        };
        let embedded = Embedded {
            holder: self.holders.len(),
            is_nullable: false,
            is_mutable: members.iter().any(can_change),
            columns: members.iter().map(columns).sum(),
        };
        let changes_unseen = |member: &Member| {
            member.is_exposed_by_reading()
                || can_change(member)
                    && declarations::is_visible(module, member.field, self.has_friends)
        };
        let has_room =
            module.get(id).flags & (type_def::EXPLICIT_LAYOUT | type_def::SEQUENTIAL_LAYOUT) == 0;
        let reports = embedded.is_mutable && has_room && !members.iter().any(changes_unseen);
        let role = if reports { Role::ReportingValue } else { Role::Value };
        self.holders.push(Holder { id, role, base: None, first_number: 0, members });
        self.value_objects.insert(id, embedded);
        Ok(embedded)
    }
}

fn unsupported(reason: &str) -> Refusal {
    (codes::UNSUPPORTED_MEMBER, format!("{reason}, or mark it [Transient]"))
}
