//! Removes the lambdas and local functions that only removed methods used.

use std::collections::BTreeSet;

use weft_model::{MethodId, Table, rows};

use crate::Call;
use crate::libraries::Library;
use crate::wire::Reply;

/// As C# and Visual Basic name them.
fn is_inner_function(name: &str) -> bool {
    name.starts_with('<') && (name.contains(">b__") || name.contains(">g__"))
        || name.starts_with("_Lambda$")
}

impl Call<'_> {
    /// With its state machine. Its lambdas stay until the end, since other code may use them, or come to.
    pub(crate) fn remove_method(&mut self, method: MethodId) -> Reply<()> {
        let functions = self.functions_of(method)?;
        self.run.orphans.extend(functions);
        if let Some(machine) = self.state_machine(Library::OWN, method)? {
            self.module.remove(machine.type_id);
        }
        self.module.remove(method);
        Ok(())
    }

    pub(crate) fn remove_orphans(&mut self) -> Reply<()> {
        let (mut pending, mut orphans) = (std::mem::take(&mut self.run.orphans), BTreeSet::new());
        while let Some(function) = pending.pop() {
            if self.module.contains(function.token()) && orphans.insert(function) {
                pending.extend(self.functions_of(function)?);
            }
        }
        if orphans.is_empty() {
            return Ok(());
        }
        let mut steps = BTreeSet::new();
        for &function in &orphans {
            steps.extend(self.state_machine(Library::OWN, function)?.map(|it| it.move_next));
        }
        let others = self.module.ids::<rows::MethodDef>();
        for method in others.filter(|it| !orphans.contains(it) && !steps.contains(it)) {
            pending.extend(self.functions_in(method)?);
        }
        while let Some(used) = pending.pop() {
            if orphans.remove(&used) {
                pending.extend(self.functions_of(used)?);
            }
        }
        orphans.into_iter().try_for_each(|it| self.remove_method(it))
    }

    fn functions_of(&self, method: MethodId) -> Reply<Vec<MethodId>> {
        let mut functions = self.functions_in(method)?;
        if let Some(machine) = self.state_machine(Library::OWN, method)? {
            functions.extend(self.functions_in(machine.move_next)?);
        }
        Ok(functions)
    }

    fn functions_in(&self, method: MethodId) -> Reply<Vec<MethodId>> {
        let (module, mut found) = (&*self.module, Vec::new());
        let Some(body) = module.raw_body(method)? else { return Ok(found) };
        body.visit_tokens(|_, token| {
            if let Some((parent, name)) = module.member_parts(token)
                && is_inner_function(module.string(name))
                && let Some(owner) = module.generic_definition(parent).id()
            {
                let named = module.members_named(owner, Table::MethodDef, module.string(name));
                found.extend(named.into_iter().filter_map(|it| it.id::<rows::MethodDef>()));
            }
            Reply::Ok(())
        })?;
        Ok(found)
    }
}
