//! A type's fields as their author wrote them: under what name, with which attributes, and where.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{field, semantics, type_def};
use weft_model::il::Op;
use weft_model::signature::TypeSig;
use weft_model::{
    CustomAttributeId, FieldId, Location, MethodId, Module, PropertyId, Token, TypeDefId, Viewer,
    rows,
};
use weft_toolkit::source::FieldRole;

use super::annotations::SCHEMA;
use crate::persistence::LIBRARY;

pub(super) struct Declaration<'m> {
    pub field: FieldId,
    pub name: &'m str,
    /// The property that the compiler made the field for.
    pub backed: Option<PropertyId>,
    /// The properties that only return the field.
    pub aliases: Vec<PropertyId>,
    /// The property that has its name but for case and underscores, as `Name` has for `_name`.
    pub namesake: Option<PropertyId>,
}

impl Declaration<'_> {
    /// The rows whose data annotations are meant for the field.
    pub fn carriers(&self) -> impl Iterator<Item = Token> {
        let others = self.backed.or(self.namesake).filter(|it| !self.aliases.contains(it));
        self.aliases
            .iter()
            .copied()
            .chain(others)
            .map(PropertyId::token)
            .chain([self.field.token()])
    }

    /// A property's `[NotMapped]` may only mean that it needs no column beside that of a field which asks for one.
    pub fn is_not_mapped(&self, module: &Module) -> bool {
        let field = self.field.token();
        let asks = module.find_attribute(field, LIBRARY, "RelationAttribute").is_some()
            || module.find_attribute(field, SCHEMA, "ColumnAttribute").is_some();
        let property = self.backed.or(self.namesake.filter(|_| !asks)).map(PropertyId::token);
        property.into_iter().chain([field]).any(|it| is_marked_not_mapped(module, it))
    }

    pub fn attribute(&self, module: &Module, name: &str) -> Option<CustomAttributeId> {
        let properties = self.aliases.iter().chain(&self.backed).map(|property| property.token());
        let mut parents = properties.chain([self.field.token()]);
        parents.find_map(|parent| module.find_attribute(parent, LIBRARY, name))
    }

    /// An alias has no say: its mark may as well mean that the alias needs no column of its own.
    pub fn is_transient(&self, module: &Module) -> bool {
        let mut parents =
            self.backed.map(PropertyId::token).into_iter().chain([self.field.token()]);
        parents.any(|parent| is_marked_transient(module, parent))
    }

    /// An alias that is marked as not stored, and the name of its attribute.
    pub fn idle_alias(&self, module: &Module) -> Option<(PropertyId, &'static str)> {
        self.aliases.iter().find_map(|&alias| match alias.token() {
            it if is_marked_transient(module, it) => Some((alias, "Transient")),
            it => is_marked_not_mapped(module, it).then_some((alias, "NotMapped")),
        })
    }
}

fn is_marked_not_mapped(module: &Module, member: Token) -> bool {
    module.find_attribute(member, SCHEMA, "NotMappedAttribute").is_some()
}

/// What is left of a name, or a path, without letter case, underscores and dots.
pub(in crate::persistence) fn plain_name(name: &str) -> String {
    name.strip_prefix("m_").unwrap_or(name).replace(['_', '.'], "").to_lowercase()
}

pub(super) fn is_mappable_name(name: &str) -> bool {
    name.trim() == name && !name.contains(char::is_control)
}

/// `T` for a `Nullable<T>`.
pub(in crate::persistence) fn without_nullable<'s>(
    module: &Module,
    of: &'s TypeSig,
) -> &'s TypeSig {
    let is_wrapped = of.token().is_some_and(|it| module.is_type(it, "System", "Nullable`1"));
    of.arguments().first().filter(|_| is_wrapped).unwrap_or(of)
}

fn is_marked_transient(module: &Module, member: Token) -> bool {
    module.find_attribute(member, LIBRARY, "TransientAttribute").is_some()
}

/// The instance fields, without those behind events.
pub(super) fn of_type(module: &Module, id: TypeDefId) -> Vec<Declaration<'_>> {
    let mut by_field: FxHashMap<Token, Vec<PropertyId>> = FxHashMap::default();
    let mut by_name = FxHashMap::default();
    for property in module.properties(id) {
        if !getter(module, property).is_some_and(|it| is_generated(module, it)) {
            by_name.insert(plain_name(module.string(module.get(property).name)), property);
        }
        if let Some(field) = getter(module, property).and_then(|it| returned_field(module, it)) {
            by_field.entry(field).or_default().push(property);
        }
    }
    let declare = |field: FieldId| {
        if let FieldRole::Event(_) = FieldRole::of(module, field) {
            return None;
        }
        let name = source_name(module, field);
        let backed = module.find_property(id, name);
        let mut aliases = by_field.remove(&field.token()).unwrap_or_default();
        // An earlier enhancer may have added to the getter that the compiler wrote.
        let is_automatic =
            |&it: &PropertyId| getter(module, it).is_some_and(|it| is_generated(module, it));
        aliases.extend(backed.filter(|it| !aliases.contains(it)).filter(is_automatic));
        let namesake = by_name.get(&plain_name(name)).copied();
        Some(Declaration { field, name, backed, aliases, namesake })
    };
    let is_instance = |&it: &FieldId| module.get(it).flags & field::STATIC == 0;
    module.fields(id).filter(is_instance).filter_map(declare).collect()
}

fn is_generated(module: &Module, member: impl Into<Token>) -> bool {
    module.has_compiler_attribute(member, "CompilerGeneratedAttribute")
}

/// The mapping file has this name, also for a field that only a compiler knows.
pub(super) fn source_name(module: &Module, field: FieldId) -> &str {
    let name = module.string(module.get(field).name);
    let bracketed = || Some(name.strip_prefix('<')?.rsplit_once('>')?.0);
    FieldRole::of(module, field).name().or_else(bracketed).unwrap_or(name)
}

fn getter(module: &Module, property: PropertyId) -> Option<MethodId> {
    module.accessor(property, semantics::GETTER)
}

fn returned_field(module: &Module, getter: MethodId) -> Option<Token> {
    // Unoptimised code returns through a local.
    let is_detour = |op| matches!(op, Op::Nop | Op::Stloc | Op::Br | Op::Ldloc | Op::Volatile);
    let body = module.raw_body(getter).ok()??;
    let instructions = body.instructions().flatten().map(|decoded| decoded.instruction);
    match instructions.filter(|it| !is_detour(it.op)).take(4).collect::<Vec<_>>()[..] {
        [this, load, end] if [this.op, load.op, end.op] == [Op::Ldarg, Op::Ldfld, Op::Ret] => {
            Some(load.token())
        }
        _ => None,
    }
}

/// The transient members to which a constructor of the type gives a value.
pub(super) fn constructed_transients(module: &Module, id: TypeDefId) -> Vec<Declaration<'_>> {
    let constructors = module.methods(id).filter(|&it| module.is_instance_constructor(it));
    let bodies = constructors.filter_map(|it| module.raw_body(it).ok()?);
    let mut written = FxHashSet::default();
    for body in bodies {
        let instructions = body.instructions().flatten().map(|decoded| decoded.instruction);
        written.extend(instructions.filter(|it| it.op == Op::Stfld).map(|it| it.token()));
    }
    let mut all = of_type(module, id);
    all.retain(|it| {
        written.contains(&it.field.token()) && (it.is_transient(module) || it.is_not_mapped(module))
    });
    all
}

/// Symbols place only code, so a member is where its getter, its initialiser or its first use is.
pub(in crate::persistence) fn location(module: &Module, member: Token) -> Option<Location> {
    let Some(field) = member.id::<rows::Field>() else {
        return module.method_location(getter(module, member.id()?)?);
    };
    let (owner, name) = (module.declaring_type(field), source_name(module, field));
    let property = module.find_property(owner, name);
    let first_use = |method| {
        let mut instructions = module.raw_body(method).ok()??.instructions().flatten();
        module.location(method, instructions.find(|it| it.instruction.token() == member)?.offset)
    };
    property
        .and_then(|property| location(module, property.token()))
        .or_else(|| module.methods(owner).find_map(first_use))
        .or_else(|| type_location(module, owner))
}

pub(in crate::persistence) fn type_location(module: &Module, id: TypeDefId) -> Option<Location> {
    module.methods(id).find_map(|method| module.method_location(method))
}

/// Whether code in another assembly can name the field.
pub(super) fn is_visible(module: &Module, field: FieldId, has_friends: bool) -> bool {
    let owner = module.declaring_type(field);
    let is_derived = module.get(owner).flags & type_def::SEALED == 0;
    let viewer = Viewer { is_inside: false, is_derived, sees_internals: has_friends };
    module.is_exposed(owner, has_friends) && module.visibility(field).admits(viewer)
}
