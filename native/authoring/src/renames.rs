//! Renames a declaration, and all that names it in text.

use weft_model::attribute::{self, Arguments};
use weft_model::{CustomAttributeId, Definition, Home, Table, Token, TypeDefId, rows};

use crate::Call;
use crate::definitions::backing_field;
use crate::protocol::Kind;
use crate::wire::{Handle, Refusal, Reply};

pub(crate) fn check_name(name: &str) -> Reply<()> {
    if name.is_empty() || name.contains('\0') {
        return Refusal::argument("A name cannot be empty or hold the character U+0000.");
    }
    Ok(())
}

impl Call<'_> {
    pub(crate) fn rename(&mut self, subject: Handle, name: &str) -> Reply<()> {
        check_name(name)?;
        let old = self.name(subject)?.to_owned();
        if old == name {
            return Ok(());
        }
        match subject.kind {
            Kind::Assembly => {
                return Refusal::operation(
                    "The build and other projects know the assembly by its name. Set AssemblyName in the project instead.",
                );
            }
            Kind::Type => {
                let id: TypeDefId = subject.id()?;
                let namespace = self.module.string(self.module.get(id).namespace).to_owned();
                return self.rename_type(id, &namespace, name);
            }
            Kind::Resource => self.check_resource_is_new(name)?,
            Kind::Parameter | Kind::TypeParameter => {}
            _ => self.rename_uses_of_member(subject.token(), &old, name)?,
        }
        if let Some(field) = backing_field(self.module, subject.token()) {
            // Only its name ties it to the property or the event.
            let field = Handle::new(Kind::Field, subject.library.row(field), 0);
            self.rename(field, &self.name(field)?.replacen(&old, name, 1))?;
        }
        let row = self.row_to_change(subject)?;
        self.module.rename_member(row, name);
        self.forget_readable_name(row);
        Ok(())
    }

    pub(crate) fn move_to_namespace(&mut self, id: TypeDefId, namespace: &str) -> Reply<()> {
        let name = self.module.string(self.module.get(id).name).to_owned();
        if self.module.enclosing(id).is_some() {
            return Refusal::operation(format!(
                "{name} is nested, and so has the namespace of the outermost type. Set that one's."
            ));
        } else if self.module.string_is(self.module.get(id).namespace, namespace) {
            return Ok(());
        }
        check_name(&format!("{namespace}.{name}"))?;
        self.rename_type(id, namespace, &name)
    }

    pub(crate) fn has_type(&self, outer: Option<TypeDefId>, namespace: &str, name: &str) -> bool {
        match outer {
            Some(outer) => self.module.find_nested_type(outer, namespace, name).is_some(),
            None => self.module.find_type(namespace, name).is_some(),
        }
    }

    fn rename_type(&mut self, id: TypeDefId, namespace: &str, name: &str) -> Reply<()> {
        let full =
            if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") };
        if id.row() == 1 {
            return Refusal::operation("The runtime needs <Module> under that name. Pass over it.");
        } else if self.has_type(self.module.enclosing_type(id), namespace, name) {
            return Refusal::argument(format!(
                "{} cannot become {full}, since a type has that name. Choose another.",
                self.module.type_name(id)
            ));
        }
        // All are read first: an attribute cannot be decoded without finding its enums.
        let depth = self.module.nesting(id).count() - 1;
        let (mut references, mut blobs) = (Vec::new(), Vec::new());
        for row in self.rows_naming(id) {
            let reference = row.id::<rows::TypeRef>();
            references.extend(reference.filter(|_| self.own_type(row) == Some(id)));
            let renamed = self.resolver().map_named_types(row, &mut |named| {
                let own = self.module.own_named_type(named);
                if own.is_some_and(|it| self.module.nesting(it).any(|it| it == id.token())) {
                    named.path[depth].clone_from(&full);
                }
            })?;
            blobs.extend(renamed.map(|blob| (row, blob)));
        }
        blobs.into_iter().for_each(|(row, blob)| self.set_blob(row, &blob));
        self.module.rename_type(id, namespace, name);
        let rows::TypeDef { name, namespace, .. } = self.module.get(id);
        for reference in references {
            self.module.update(reference, |row| (row.name, row.namespace) = (name, namespace));
        }
        self.forget_readable_name(id.token());
        Ok(())
    }

    fn set_blob(&mut self, row: Token, blob: &[u8]) {
        if let Some((table, (column, _))) =
            row.table().and_then(|it| Some((it, it.formatted_blob()?)))
        {
            let blob = self.module.add_blob(blob);
            self.module.set_cell(table, row.row(), column, blob.0);
        }
    }

    /// Whether another member of `owner` would clash with one of this name and signature.
    pub(crate) fn has_namesake(&self, owner: TypeDefId, member: Token, name: &str) -> bool {
        let table = member.table().unwrap_or(Table::Field);
        self.module.members_named(owner, table, name).into_iter().any(|other| {
            let is_same =
                || self.module.signature_blob(other) == self.module.signature_blob(member);
            other != member && (table == Table::Field || is_same())
        })
    }

    fn rename_uses_of_member(&mut self, member: Token, old: &str, name: &str) -> Reply<()> {
        let (owner, _) = self.module.declared_member(member).ok_or_else(Refusal::protocol)?;
        if [old, name].iter().any(|it| matches!(*it, ".ctor" | ".cctor")) {
            return Refusal::operation(
                "The runtime knows a constructor by its name, so no method can lose or gain that. Pass over those whose IsConstructor is true.",
            );
        } else if self.has_namesake(owner, member, name) {
            return Refusal::argument(format!(
                "{} cannot become '{name}', since its type has such a member. Choose another name.",
                self.module.row_name(member)
            ));
        }
        match member.id() {
            Some(method) => self.note_rebinding(method),
            None => self.rename_in_attributes(owner, member, old, name)?,
        }
        for reference in self.references_to(member) {
            self.module.rename_member(reference.token(), name);
        }
        Ok(())
    }

    /// Attributes set fields and properties by name, and one says which property is the indexer.
    fn rename_in_attributes(
        &mut self,
        owner: TypeDefId,
        member: Token,
        old: &str,
        name: &str,
    ) -> Reply<()> {
        let module = &*self.module;
        let mut changed: Vec<(CustomAttributeId, Arguments)> = Vec::new();
        if member.table() == Some(Table::Property)
            && let Some(id) =
                module.find_attribute(owner, "System.Reflection", "DefaultMemberAttribute")
            && module.attribute_text(id) == Some(old)
        {
            let fixed = vec![attribute::Value::String(Some(name.into()))];
            changed.push((id, Arguments { fixed, named: Vec::new() }));
        }
        if self.is_attribute_class(owner) {
            let (resolver, own) = (self.resolver(), Definition { home: Home::Own, id: owner });
            for id in module.ids().filter(|&it| module.may_set(it, old)) {
                let class = resolver.resolve_type(Home::Own, module.attribute_type(id));
                if class.is_ok_and(|it| resolver.ancestry(it).any(|it| it == Ok(own))) {
                    let mut arguments = resolver.attribute_arguments(Home::Own, id)?;
                    let named = arguments.named.iter_mut().filter(|it| it.name == old);
                    named.for_each(|it| name.clone_into(&mut it.name));
                    changed.push((id, arguments));
                }
            }
        }
        changed.into_iter().for_each(|(id, it)| self.set_blob(id.token(), &it.encode()));
        Ok(())
    }
}
