//! Sorts the rows in the journal by who can notice their change.

use rustc_hash::FxHashSet;
use weft_model::flags::{access, field, method, type_def};
use weft_model::{Blob, Edit, MethodId, Module, Str, Table, Token, TypeDefId, rows};

use super::changed_rows;
use super::token_set::TokenSet;

/// The flags of a type that no rule reads.
const INERT_OF_TYPE: u32 = type_def::SPECIAL_NAME
    | type_def::RT_SPECIAL_NAME
    | type_def::SERIALIZABLE
    | type_def::HAS_SECURITY
    | type_def::BEFORE_FIELD_INIT;

/// The flags on which no code depends that only uses the type or member.
const UNSEEN_OF_TYPE: u32 = type_def::SEALED | type_def::LAYOUT;
const UNSEEN_OF_FIELD: u16 = field::INIT_ONLY
    | field::NOT_SERIALIZED
    | field::HAS_RVA
    | field::SPECIAL_NAME
    | field::RT_SPECIAL_NAME
    | field::HAS_MARSHAL
    | field::HAS_DEFAULT;
const UNSEEN_OF_METHOD: u16 = method::FINAL
    | method::HIDE_BY_SIG
    | method::NEW_SLOT
    | method::STRICT
    | method::SPECIAL_NAME
    | method::RT_SPECIAL_NAME
    | method::PINVOKE
    | method::HAS_SECURITY;

/// The edit changes what any code may mean.
pub(super) struct AffectsAll;

pub(super) struct Changes<'a> {
    pub input: &'a Module,
    pub edited: &'a Module,
    /// Tokens that no longer mean what they did, so that all who name one must be checked.
    pub stale: TokenSet,
    /// The types whose declarations must be checked.
    pub types: FxHashSet<TypeDefId>,
    /// Those whose derived types must be checked too.
    pub bases: FxHashSet<TypeDefId>,
    /// The methods that must be checked whole.
    pub methods: FxHashSet<MethodId>,
    /// The references and attributes that must be checked.
    pub rows: Vec<Token>,
    /// A reference to a member of one of these names, in one of these types or below, may now find another.
    pub member_names: FxHashSet<&'a [u8]>,
    pub member_owners: FxHashSet<TypeDefId>,
    /// The names that two types may now share.
    pub type_names: FxHashSet<&'a [u8]>,
}

/// What users see of a field or a method.
#[derive(Clone, Copy)]
struct Member<'a> {
    flags: u16,
    name: &'a [u8],
    signature: &'a [u8],
}

impl<'a> Member<'a> {
    fn new(module: &'a Module, flags: u16, name: Str, signature: Blob) -> Self {
        Self { flags, name: module.string_bytes(name), signature: module.blob(signature) }
    }

    fn serves_users_of(self, old: Self, unseen: u16) -> bool {
        let keeps_access = match (old.flags & access::MASK, self.flags & access::MASK) {
            (old, new) if old == new => true,
            (access::COMPILER_CONTROLLED | access::ASSEMBLY, new) => {
                matches!(new, access::FAMILY_OR_ASSEMBLY | access::PUBLIC)
            }
            (old, new) => old < new && new <= access::PUBLIC,
        };
        keeps_access
            && (self.flags ^ old.flags) & !(unseen | access::MASK) == 0
            && (self.name, self.signature) == (old.name, old.signature)
    }
}

impl<'a> Changes<'a> {
    pub fn read(input: &'a Module, edited: &'a Module) -> Result<Self, AffectsAll> {
        let (stale, types, bases, methods, rows, member_names, member_owners, type_names) =
            Default::default();
        let mut changes = Self {
            input,
            edited,
            stale,
            types,
            bases,
            methods,
            rows,
            member_names,
            member_owners,
            type_names,
        };
        changes.read_references()?;
        changes.read_types()?;
        changes.read_fields();
        changes.read_methods();
        changes.read_generic_params();
        changes.read_parts_of_types();
        changes.read_attributes()?;
        Ok(changes)
    }

    fn is_old(&self, row: impl Into<Token>) -> bool {
        self.input.contains(row.into())
    }

    fn read_references(&mut self) -> Result<(), AffectsAll> {
        use Table::*;
        let (input, edited) = (self.input, self.edited);
        for table in
            [AssemblyRef, ModuleRef, TypeRef, TypeSpec, MemberRef, MethodSpec, StandAloneSig]
        {
            for (token, edit) in edited.edits(table) {
                match edit {
                    Edit::Added if matches!(table, ModuleRef | StandAloneSig) => {}
                    Edit::Added => self.rows.push(token),
                    Edit::Changed => return Err(AffectsAll),
                    Edit::Removed => _ = self.stale.insert(token),
                }
            }
        }
        let sets_rules = |id| {
            input.core_reference() == Some(id) || input.referenced_name(id).name == "FSharp.Core"
        };
        let mut removed = edited.edits(AssemblyRef).filter(|&(_, edit)| edit == Edit::Removed);
        let mut exports = edited.edits(ExportedType).chain(edited.edits(File));
        if removed.any(|(token, _)| token.id().is_some_and(sets_rules))
            || exports.any(|(_, edit)| edit != Edit::Added)
            || own_names(input) != own_names(edited)
        {
            return Err(AffectsAll);
        }
        Ok(())
    }

    fn read_types(&mut self) -> Result<(), AffectsAll> {
        let (input, edited) = (self.input, self.edited);
        for (id, before, after) in changed_rows::<rows::TypeDef>(input, edited) {
            let Some(before) = before else {
                self.types.insert(id);
                continue;
            };
            let Some(after) = after else {
                self.stale.insert(id);
                continue;
            };
            let [old_name, new_name] = [(input, before), (edited, after)]
                .map(|(it, row)| (it.string_bytes(row.namespace), it.string_bytes(row.name)));
            if old_name != new_name {
                // The rules know types of the framework by name, and a module can define those itself.
                if old_name.0.starts_with(b"System") || new_name.0.starts_with(b"System") {
                    return Err(AffectsAll);
                }
                self.type_names.insert(new_name.1);
            }
            let changed = (before.flags ^ after.flags) & !INERT_OF_TYPE;
            if old_name != new_name
                || before.extends != after.extends
                || changed & !(UNSEEN_OF_TYPE | type_def::VISIBILITY) != 0
                || !keeps_visibility(before.flags, after.flags)
            {
                self.stale.insert(id);
            } else if changed & type_def::SEALED != 0 {
                self.bases.insert(id);
            } else if changed != 0 {
                self.types.insert(id);
            }
        }
        Ok(())
    }

    /// Returns whether users can notice that the member has come, gone or changed.
    fn read_member(
        &mut self,
        token: Token,
        versions: [Option<Member<'a>>; 2],
        unseen: u16,
    ) -> bool {
        let owner = self.owner(token);
        self.types.insert(owner);
        let is_noticed = match versions {
            [Some(before), Some(after)] => !after.serves_users_of(before, unseen),
            _ => self.is_old(owner),
        };
        if is_noticed {
            self.member_owners.insert(owner);
            self.member_names.extend(versions.into_iter().flatten().map(|it| it.name));
            if self.is_old(token) {
                self.stale.insert(token);
            }
        }
        is_noticed
    }

    fn owner(&self, member: Token) -> TypeDefId {
        self.edited.member_parts(member).and_then(|(owner, _)| owner.id()).unwrap_or_default()
    }

    fn read_fields(&mut self) {
        let (input, edited) = (self.input, self.edited);
        for (id, before, after) in changed_rows::<rows::Field>(input, edited) {
            let versions = [(input, before), (edited, after)].map(|(module, row)| {
                row.map(|row| Member::new(module, row.flags, row.name, row.signature))
            });
            let owner = edited.declaring_type(id);
            // An enum is what its field is, and a generic struct can come to hold the struct that holds it.
            let shapes_type = || {
                versions.iter().flatten().any(|it| it.flags & field::STATIC == 0)
                    && edited.is_value_type(owner)
                    && (edited.is_enum(owner) || edited.generic_params(owner).next().is_some())
            };
            if self.read_member(id.token(), versions, UNSEEN_OF_FIELD) && shapes_type() {
                self.stale.insert(owner);
            }
        }
    }

    fn read_methods(&mut self) {
        let (input, edited) = (self.input, self.edited);
        for (id, before, after) in changed_rows::<rows::MethodDef>(input, edited) {
            let versions = [(input, before), (edited, after)].map(|(module, row)| {
                row.map(|row| Member::new(module, row.flags, row.name, row.signature))
            });
            let owner = edited.declaring_type(id);
            self.methods.insert(id);
            if versions.iter().flatten().any(|it| it.flags & method::VIRTUAL != 0)
                && self.is_old(owner)
            {
                self.bases.insert(owner);
            }
            // Code depends on some methods without naming them: for `new()`, to bind a delegate, or to spare a box.
            let is_implied = |it: Member<'_>| {
                it.name == b".ctor"
                    || it.flags & method::VIRTUAL != 0 && edited.is_value_type(owner)
            };
            let is_delegate =
                || edited.is_type(edited.get(owner).extends, "System", "MulticastDelegate");
            if self.read_member(id.token(), versions, UNSEEN_OF_METHOD)
                && (versions[0].is_some_and(is_implied) || is_delegate())
            {
                self.stale.insert(owner);
            }
        }
        for (id, _) in edited.changed_methods() {
            if !self.is_old(id) || !input.has_body(id) {
                self.methods.insert(id);
                self.types.insert(edited.declaring_type(id));
            }
        }
    }

    /// For a type or a method of which something other than its own row has changed.
    pub fn outdate(&mut self, token: Token) -> bool {
        if let Some(id) = token.id::<rows::MethodDef>() {
            let owner = self.edited.declaring_type(id);
            self.bases.insert(owner);
            self.member_owners.insert(owner);
            self.member_names.insert(self.edited.string_bytes(self.edited.get(id).name));
        }
        self.stale.insert(token)
    }

    fn read_generic_params(&mut self) {
        let (input, edited) = (self.input, self.edited);
        let mut owners = Vec::new();
        for (_, before, after) in changed_rows::<rows::GenericParam>(input, edited) {
            owners.extend(before.into_iter().chain(after).map(|row| row.owner));
        }
        for (_, before, after) in changed_rows::<rows::GenericParamConstraint>(input, edited) {
            owners.extend(before.map(|row| input.get(row.owner).owner));
            owners.extend(after.map(|row| edited.get(row.owner).owner));
        }
        for owner in owners.into_iter().filter(|&it| input.contains(it)) {
            self.outdate(owner);
        }
    }

    fn read_parts_of_types(&mut self) {
        let (input, edited) = (self.input, self.edited);
        for (_, before, after) in changed_rows::<rows::InterfaceImpl>(input, edited) {
            // A further interface takes no conversion away.
            self.bases.extend(after.map(|row| row.class).filter(|it| input.contains(it.token())));
            before.into_iter().for_each(|row| _ = self.stale.insert(row.class));
        }
        for (_, before, after) in changed_rows::<rows::NestedClass>(input, edited) {
            for nested in before.into_iter().chain(after).map(|row| row.nested) {
                if self.is_old(nested) {
                    self.stale.insert(nested);
                    self.type_names.insert(edited.string_bytes(edited.get(nested).name));
                }
            }
        }
        for (_, before, after) in changed_rows::<rows::MethodImpl>(input, edited) {
            let classes = before.into_iter().chain(after).map(|row| row.class);
            self.bases.extend(classes.filter(|it| input.contains(it.token())));
        }
        for (_, before, after) in changed_rows::<rows::ClassLayout>(input, edited) {
            self.types.extend(before.into_iter().chain(after).map(|row| row.parent));
        }
        for (_, before, _) in changed_rows::<rows::FieldLayout>(input, edited) {
            self.types.extend(before.map(|row| input.declaring_type(row.field)));
        }
    }

    fn read_attributes(&mut self) -> Result<(), AffectsAll> {
        let (input, edited) = (self.input, self.edited);
        for (id, before, after) in changed_rows::<rows::CustomAttribute>(input, edited) {
            self.rows.extend(after.map(|_| id.token()));
            for (module, row) in [(input, before), (edited, after)] {
                let Some(row) = row.filter(|it| input.contains(it.parent)) else { continue };
                let (_, name) =
                    module.type_name_parts(module.attribute_type(id)).unwrap_or_default();
                // These are all that the rules ask about.
                match module.string_bytes(name) {
                    b"IgnoresAccessChecksToAttribute" if before.is_some() => {
                        return Err(AffectsAll);
                    }
                    b"IsByRefLikeAttribute"
                    | b"TypeIdentifierAttribute"
                    | b"UnmanagedCallersOnlyAttribute"
                    | b"UnsafeAccessorAttribute" => _ = self.outdate(row.parent),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// References to the module itself go by these, and so do other assemblies' lists of friends.
fn own_names(module: &Module) -> (Option<&str>, &[u8]) {
    let file = module.get(weft_model::ModuleId::new(1)).name;
    (module.assembly_name().map(|it| it.name), module.string_bytes(file))
}

fn keeps_visibility(before: u32, after: u32) -> bool {
    use type_def::{NESTED_PRIVATE, NESTED_PUBLIC, NOT_PUBLIC, PUBLIC, VISIBILITY};
    match (before & VISIBILITY, after & VISIBILITY) {
        (NOT_PUBLIC, PUBLIC) | (PUBLIC, NOT_PUBLIC) => true,
        (NESTED_PUBLIC.., NESTED_PUBLIC) | (NESTED_PRIVATE, NESTED_PUBLIC..) => true,
        (before, after) => before == after,
    }
}
