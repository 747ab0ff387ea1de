//! What a patch must check or clear away when it declares again what its target has.

use weft_model::attribute::TypeName;
use weft_model::il::Body;
use weft_model::signature::MethodSig;
use weft_model::{Home, MethodId, Resolver, Table, Token, rows};

use super::Assembler;
use crate::{Result, codes};

const STATE_MACHINE_ATTRIBUTES: [&str; 3] = [
    "AsyncStateMachineAttribute",
    "IteratorStateMachineAttribute",
    "AsyncIteratorStateMachineAttribute",
];

impl Assembler<'_> {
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
        let mut named = self.original_members(self.class, table, name).into_iter();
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

    /// Debuggers, stack traces and enhancers would follow these to code that no longer runs.
    pub(super) fn forget_old_body(&mut self, method: MethodId, body: &Body) {
        let mut lost_machine = false;
        for name in STATE_MACHINE_ATTRIBUTES {
            let Some(attribute) =
                self.module.find_attribute(method, "System.Runtime.CompilerServices", name)
            else {
                continue;
            };
            let machine = self
                .module
                .attribute_text(attribute)
                .and_then(|text| self.module.find_named_type(&TypeName::parse(text).ok()?));
            let mut used = body
                .instructions()
                .filter_map(|instruction| self.module.member_parts(instruction.token()));
            if !used.any(|(parent, _)| {
                self.module.generic_definition(parent).id() == machine && machine.is_some()
            }) {
                self.module.remove(attribute);
                lost_machine = true;
            }
        }
        let Some(symbols) = &mut self.module.image.symbols else { return };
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
}
