//! What a patch must check or clear away when it declares again what its target has.

use weft_model::attribute::TypeName;
use weft_model::flags::{field, method, method_impl};
use weft_model::il::Body;
use weft_model::signature::MethodSig;
use weft_model::{
    Diagnostic, Home, MethodId, Module, Resolver, Severity, Table, Token, TypeDefId, Visibility,
    rows,
};

use super::Assembler;
use crate::parser::Flags;
use crate::{GLOBAL, Result, codes};

const STATE_MACHINE_ATTRIBUTES: [&str; 3] = [
    "AsyncStateMachineAttribute",
    "IteratorStateMachineAttribute",
    "AsyncIteratorStateMachineAttribute",
];

const NARROWS: &str =
    "and this would make it less visible. Declare it as it is, or choose another name.";

impl Assembler<'_> {
    /// A class that is meant as new must not take over one of the target's. `bits` are the flags that it would get.
    pub(super) fn check_reopened(
        &self,
        class: TypeDefId,
        flags: Flags,
        bits: u32,
        at: usize,
    ) -> Result<()> {
        let [old, new] = [self.module.get(class).flags, bits].map(Visibility::of_type);
        let fault = if self.only_adds && flags.mask != 0 {
            "and Add replaces nothing. Choose another name, or call Add on that type."
        } else if !new.includes(old) && !flags.is_exact() {
            NARROWS
        } else {
            return Ok(());
        };
        let message =
            format!("The assembly already has the class {}, {fault}", self.module.type_name(class));
        Err(self.error(codes::DUPLICATE, at, message))
    }

    /// The same for a member of the target, which has the flags `old`.
    pub(super) fn check_redeclared(
        &self,
        table: Table,
        name: &str,
        (old, flags): (u32, Flags),
        at: usize,
    ) -> Result<()> {
        let narrows = !Visibility::of_member(flags.over(old) as u16)
            .includes(Visibility::of_member(old as u16));
        let changes_static =
            (old ^ flags.value) & u32::from(field::STATIC) != 0 && self.class != GLOBAL;
        let fault = match table {
            _ if self.only_adds => {
                "and Add replaces nothing. Choose another name or, to give a method other code, call its ReplaceBody."
            }
            Table::Field if changes_static => {
                "and a field cannot change between instance and static. Declare it as it is, or choose another name."
            }
            Table::Field | Table::MethodDef if narrows && !flags.is_exact() => NARROWS,
            _ => return Ok(()),
        };
        let message =
            format!("{} already has '{name}', {fault}", self.module.type_name(self.class));
        Err(self.error(codes::DUPLICATE, at, message))
    }

    /// A patch is often a whole disassembly, and must not undo what signing or the compiler has set.
    pub(super) fn keep_manifest(&mut self, differs: bool, directive: &str, at: usize) {
        if differs {
            let message = format!(
                "This '{directive}' differs from the assembly's, which a patch does not change. Remove it, and set the value in the project."
            );
            let severity = Severity::Warning;
            self.warnings
                .push(Diagnostic { severity, ..*self.error(codes::NOT_APPLIED, at, message) });
        }
    }

    /// A member that differs from one of the target's only in its type is a slip, and no overload.
    pub(super) fn check_is_new(
        &self,
        table: Table,
        name: &str,
        signature: &[u8],
        at: usize,
    ) -> Result<()> {
        let shape = |blob| {
            MethodSig::decode(blob)
                .ok()
                .map(|signature| (signature.generic_count, signature.params))
        };
        let mut named = self.original_members(self.class, table, name, signature).into_iter();
        let twin =
            named.find(|&member| shape(self.module.signature_blob(member)) == shape(signature));
        let Some(twin) = twin.filter(|_| !name.starts_with("op_")) else { return Ok(()) };
        let has = match self.module.method_sig(twin) {
            Ok(it) => format!(
                "{} {}",
                if it.has_implicit_this() { "instance" } else { "static" },
                self.module.describe_method(name, &it)
            ),
            Err(_) => self
                .module
                .field_type(twin)
                .map(|it| format!("{} {name}", self.module.describe(&it)))
                .unwrap_or_default(),
        };
        let message = format!(
            "{} already has '{has}', and a patch cannot change a member's type, since other code uses it. Declare it as it is, or choose another name.",
            self.module.type_name(self.class)
        );
        Err(self.error(codes::MISMATCH, at, message))
    }

    /// Removes the target's attributes that this one repeats or, unless its type allows several, supersedes.
    pub(super) fn supersede_attribute(&mut self, parent: Token, constructor: Token, value: &[u8]) {
        let (attribute_type, _) = self.module.member_parts(constructor).unwrap_or_default();
        let original = self
            .module
            .rows_about::<rows::CustomAttribute>(parent)
            .take_while(|&(id, _)| self.is_original(id));
        let same_type: Vec<_> =
            original.filter(|&(id, _)| self.module.attribute_type(id) == attribute_type).collect();
        let is_single =
            !same_type.is_empty() && self.allows_multiple(attribute_type) == Some(false);
        for (id, row) in same_type {
            if is_single || row.constructor == constructor && self.module.blob(row.value) == value {
                self.module.remove(id);
            }
        }
    }

    fn allows_multiple(&self, attribute_type: Token) -> Option<bool> {
        let resolver = Resolver::new(self.module, self.references);
        for ancestor in resolver.ancestry(resolver.resolve_type(Home::Own, attribute_type).ok()?) {
            let ancestor = ancestor.ok()?;
            if let Some(usage) = resolver.module(ancestor.home).find_attribute(
                ancestor.id,
                "System",
                "AttributeUsageAttribute",
            ) {
                let arguments = resolver.attribute_arguments(ancestor.home, usage).ok()?;
                return Some(
                    arguments.named("AllowMultiple").and_then(|value| value.as_integer())
                        == Some(1),
                );
            }
        }
        Some(false)
    }
}

/// Whether the method's flags say that it has no IL.
pub fn is_bodiless(module: &Module, id: MethodId) -> bool {
    let row = module.get(id);
    row.flags & (method::ABSTRACT | method::PINVOKE) != 0
        || row.impl_flags & (method_impl::CODE_TYPE | method_impl::INTERNAL_CALL) != 0
}

/// Removes what would lead debuggers, stack traces and enhancers to code that `body` has replaced.
pub fn forget_old_body(module: &mut Module, method: MethodId, body: &Body) {
    let mut lost_machine = false;
    for name in STATE_MACHINE_ATTRIBUTES {
        let Some(attribute) =
            module.find_attribute(method, "System.Runtime.CompilerServices", name)
        else {
            continue;
        };
        let machine = module
            .attribute_text(attribute)
            .and_then(|text| module.find_named_type(&TypeName::parse(text).ok()?));
        let mut used =
            body.instructions().filter_map(|instruction| module.member_parts(instruction.token()));
        if !used.any(|(parent, _)| {
            module.generic_definition(parent).id() == machine && machine.is_some()
        }) {
            module.remove(attribute);
            lost_machine = true;
        }
    }
    let Some(symbols) = &mut module.image.symbols else { return };
    let pdb = &mut symbols.metadata;
    let records: Vec<_> =
        pdb.rows_about::<rows::CustomDebugInformation>(method).map(|(id, _)| id).collect();
    records.into_iter().for_each(|id| pdb.remove(id));
    let link = lost_machine
        .then(|| pdb.rows::<rows::StateMachineMethod>().find(|(_, row)| row.kickoff == method));
    if let Some((id, _)) = link.flatten() {
        pdb.remove(id);
    }
}
