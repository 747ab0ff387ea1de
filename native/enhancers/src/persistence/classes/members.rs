//! Decides how each field of a persistent class or a value object is stored.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{field, type_def};
use weft_model::signature::TypeSig;
use weft_model::{Code, CustomAttributeId, Diagnostic, FieldId, Resolver, Severity, TypeDefId};
use weft_toolkit::Failure;

use super::annotations::SCHEMA;
use super::declarations::{
    self, Declaration, is_mappable_name, location, plain_name, without_nullable,
};
use super::required::nullability;
use super::settled::Settled;
use super::{
    Annotations, Conversion, Embedded, Holder, Kind, Member, Role, Scalar, converters, idle,
};
use crate::persistence::{LIBRARY, codes, limits};

/// Why a member cannot be stored, and the cure.
pub(super) type Refusal = (Code, String);

pub(super) struct Reader<'a, 'r> {
    pub resolver: Resolver<'a, 'r>,
    pub classes: &'a FxHashMap<TypeDefId, usize>,
    settled: FxHashMap<FieldId, Settled>,
    /// The types of the members that are keys. A struct among them is a strongly typed id.
    key_types: FxHashSet<TypeDefId>,
    has_friends: bool,
    class_holders: FxHashMap<TypeDefId, usize>,
    value_objects: FxHashMap<TypeDefId, Embedded>,
    /// The value objects that are being read, from the outside in.
    pub open: Vec<TypeDefId>,
    pub holders: Vec<Holder>,
    pub diagnostics: Vec<Diagnostic>,
    /// The `[Relation]` attributes that have been seen on a field.
    pub relations: FxHashSet<CustomAttributeId>,
}

impl<'a, 'r: 'a> Reader<'a, 'r> {
    pub fn new(
        resolver: Resolver<'a, 'r>,
        classes: &'a FxHashMap<TypeDefId, usize>,
        settled: FxHashMap<FieldId, Settled>,
    ) -> Self {
        Self {
            resolver,
            classes,
            settled,
            key_types: FxHashSet::default(),
            has_friends: resolver.own.friends().next().is_some(),
            class_holders: FxHashMap::default(),
            value_objects: FxHashMap::default(),
            open: Vec::new(),
            holders: Vec::new(),
            diagnostics: Vec::new(),
            relations: FxHashSet::default(),
        }
    }

    pub fn note_key_types(&mut self, class: TypeDefId) -> Result<(), Failure> {
        let module = self.resolver.own;
        for declaration in declarations::of_type(module, class) {
            let of = module.field_type(declaration.field.token())?;
            let Some(id) = of.unmodified().token().and_then(|it| it.id()) else { continue };
            let is_key = match self.settled.get(&declaration.field) {
                Some(settled) => settled.is_key,
                None => {
                    plain_name(declaration.name) == "id"
                        || Annotations::read(self.resolver, declaration.carriers())?.is_key
                }
            };
            self.key_types.extend(is_key.then_some(id));
        }
        Ok(())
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
        let declarations = declarations::of_type(module, id);
        self.diagnostics.extend(idle::on_properties(self.resolver, id, &declarations)?);
        for declaration in declarations {
            let relation = declaration.attribute(module, "RelationAttribute");
            self.relations.extend(relation);
            let is_not_mapped = declaration.is_not_mapped(module);
            if declaration.is_transient(module)
                || is_not_mapped && !self.settled.contains_key(&declaration.field)
            {
                continue;
            }
            let mut annotations = Annotations::read(self.resolver, declaration.carriers())?;
            annotations.is_not_mapped = is_not_mapped;
            if let Some((alias, attribute)) =
                declaration.idle_alias(module).filter(|_| !is_not_mapped)
            {
                let message = format!(
                    "[{attribute}] on {} has no effect, and the field {} that it returns is stored. Move the \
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
                _ if !is_mappable_name(&name) => Err(unsupported(
                    "its name starts or ends with a space or has a control character. Rename it",
                )),
                Some(attribute) => {
                    self.relation((&declaration, &annotations), attribute, &field_type)?
                }
                None => self.data((&declaration, &mut annotations), &field_type)?,
            };
            match kind {
                Ok(kind) => {
                    let aliases = declaration.aliases.iter();
                    let aliases =
                        aliases.map(|&it| module.string(module.get(it).name).to_owned()).collect();
                    let nullability = nullability(module, &declaration)?;
                    let member = Member {
                        field,
                        name,
                        aliases,
                        field_type,
                        kind,
                        nullability,
                        annotations,
                        is_foreign_key: false,
                    };
                    self.diagnostics.extend(idle::on_member(module, &declaration, &member));
                    members.push(member);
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

    fn data(
        &mut self,
        (declaration, annotations): (&Declaration<'_>, &mut Annotations),
        of: &TypeSig,
    ) -> Result<Result<Kind, Refusal>, Failure> {
        let module = self.resolver.own;
        let inner = without_nullable(module, of);
        let is_wrapped = inner != of;
        let own = inner.token().filter(|_| inner.arguments().is_empty()).and_then(|it| it.id());
        if let Some(id) = own.filter(|_| annotations.converter.is_none()) {
            let id: TypeDefId = id;
            annotations.converter = Annotations::read(self.resolver, [id.token()])?.converter;
        }
        if let Some(scalar) = Scalar::of(self.resolver, inner)? {
            return Ok(Ok(Kind::Scalar { scalar }));
        }
        if self.class_of(self.list_of(of).map_or(of, |(item, _)| item)).is_some() {
            return Ok(Err(unsupported("it leads to persistent objects. Mark it [Relation]")));
        }
        let settled = self.settled.get(&declaration.field).cloned().unwrap_or_default();
        let converter = settled.converter.as_ref().or(annotations.converter.as_ref());
        let converter = converter.filter(|_| !settled.has_parts);
        if let Some(class) = converter.filter(|it| converters::is_class(it)) {
            return Ok(Ok(Kind::Converted(Conversion::Class(class.clone()))));
        }
        let name = module.describe(inner);
        let is_marked = |&id: &TypeDefId| {
            module.is_value_type(id)
                || module.find_attribute(id, LIBRARY, "EmbeddedAttribute").is_some()
                || module.find_attribute(id, SCHEMA, "ComplexTypeAttribute").is_some()
                || declaration.attribute(module, "EmbeddedAttribute").is_some()
        };
        let Some(id) = own.filter(is_marked) else {
            return Ok(Err(unsupported(&format!(
                "a {name} fits no column. Use a number, text, a date, a Guid, an enum, bytes, or a struct or \
                 an [Embedded] class of this project that is not generic, give it a [Converter]"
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
            let is_single = matches!(
                &self.holders[embedded.holder].members[..],
                [only] if !is_class && !only.is_exposed_by_reading()
                    && matches!(only.kind, Kind::Scalar { .. })
                    && *without_nullable(module, &only.field_type) == only.field_type
            );
            let wants_column =
                converter.is_some() || settled.has_column || self.key_types.contains(&id);
            if is_single && wants_column && !settled.has_parts {
                return Ok(Ok(Kind::Converted(Conversion::Wrapper(embedded.holder))));
            }
            let is_nullable = is_wrapped || is_class;
            let columns = embedded.columns + usize::from(is_nullable);
            let has_errors = self.diagnostics.iter().any(|it| it.severity == Severity::Error);
            if let Some(word) = converter {
                format!(
                    "the converter '{word}' does not fit a {name}. Use a ValueConverter, or 'value' for a struct with \
                     one number, text, date or Guid"
                )
            } else if embedded.columns == 0 && !has_errors {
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
