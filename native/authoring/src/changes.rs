//! Changes the flags, the types and the base class of declarations.

use weft_model::flags::{method, semantics};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Definition, Home, MemberRefId, MethodId, Token, TypeDefId, rows};

use crate::Call;
use crate::definitions::{backing_field, column, row_of};
use crate::libraries::Library;
use crate::member_refs::is_field;
use crate::protocol::{Kind, Verb};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

impl Call<'_> {
    pub(crate) fn set_flags(&mut self, subject: Handle, name: &str, flags: u32) -> Reply<()> {
        let row = self.row_to_change(subject)?;
        let (table, column) = column(row, name).ok_or_else(Refusal::protocol)?;
        let changed = self.module.cell(table, row.row(), column) ^ flags;
        if subject.kind != Kind::Type && flags > u16::MAX.into() {
            return Refusal::argument(format!("0x{flags:X} has bits that are no flags."));
        }
        let method: Option<MethodId> = row.id();
        if let Some(method) = method.filter(|_| name == "flags") {
            if changed & u32::from(method::STATIC) != 0 {
                return Refusal::argument(format!(
                    "{} cannot change between static and instance, since its code counts on 'this'. Add a new method, \
                     or keep the other flags with Flags |= or Flags &=.",
                    self.text(subject)?
                ));
            }
            if changed & u32::from(method::VIRTUAL) != 0 {
                self.note_rebinding(method);
            }
        }
        self.module.set_cell(table, row.row(), column, flags);
        if let Some(method) = method
            && weft_syntax::is_bodiless(self.module, method)
            && self.module.has_body(method)
        {
            weft_syntax::forget_old_body(self.module, method, &Default::default());
            self.forget_state_machine(method);
            self.module.remove_body(method)?;
        }
        Ok(())
    }

    pub(crate) fn set_base_type(&mut self, class: TypeDefId, base: Handle) -> Reply<()> {
        let (name, of) = (self.module.type_name(class), self.type_behind(base)?);
        let own = Definition { home: Home::Own, id: class };
        let fault = match self.definition_of(&of)? {
            _ if self.module.is_interface(class) || self.module.is_value_type(class) => {
                "only a class can be given another base"
            }
            Some(it) if self.resolver().ancestry(it).any(|it| it == Ok(own)) => {
                "it would then derive from itself"
            }
            Some(it) if self.resolver().module(it.home).is_interface(it.id) => {
                "that is an interface, which AddInterface adds"
            }
            None => "that is no class",
            Some(_) => {
                let extends = self.import_token(base)?;
                self.module.update(class, |row| row.extends = extends);
                return Ok(());
            }
        };
        Refusal::argument(format!("{name} cannot derive from {}: {fault}.", self.name_of_type(&of)))
    }

    /// The type of a field, a parameter or a local.
    pub(crate) fn import_value_type(&mut self, of: Handle) -> Reply<TypeSig> {
        let imported = self.import_handle(of)?;
        if imported.is_void() {
            return Refusal::argument("Only a method's result can be void. Give another type.");
        }
        Ok(imported)
    }

    pub(crate) fn set_type(&mut self, subject: Handle, of: Handle) -> Reply<()> {
        let token = subject.token();
        let is_result = subject.kind == Kind::Parameter && subject.index == 0;
        let new = if is_result { self.import_handle(of)? } else { self.import_value_type(of)? };
        if self.module.row_about::<rows::Constant>(row_of(self.module, subject)).is_some()
            && self.about_definition(Verb::Type, subject, Arguments(&[]))? != Value::Handle(of)
        {
            return Refusal::operation(format!(
                "{} has a constant of its old type. Call RemoveConstant first, and set Constant afterwards.",
                self.text(subject)?
            ));
        }
        match subject.kind {
            Kind::Field => return self.retype_field(token, &new),
            Kind::Parameter => return self.retype_in_signature(token, subject.index, &new),
            Kind::Property => self.retype_in_signature(token, 0, &new)?,
            _ => {
                let (event, event_type) = (subject.id::<rows::Event>()?, self.import_token(of)?);
                let old = self.module.type_of(self.module.get(event).event_type)?;
                self.drop_annotations(token, &old, &new);
                self.module.update(event, |row| row.event_type = event_type);
            }
        }
        for (role, accessor) in self.module.accessors(token).collect::<Vec<_>>() {
            let sequence = match role {
                semantics::GETTER => 0,
                semantics::OTHER | semantics::FIRE => continue,
                _ => self.module.call_shape(accessor.token())?.params,
            };
            self.retype_in_signature(accessor.token(), sequence, &new)?;
        }
        backing_field(self.module, token).map_or(Ok(()), |it| self.retype_field(it.token(), &new))
    }

    fn retype_field(&mut self, field: Token, new: &TypeSig) -> Reply<()> {
        let old = self.module.field_type(field)?;
        self.drop_annotations(field, &old, new);
        self.set_signature(field, &with_modifiers_of(&old, new).encode_as_field())
    }

    /// `sequence` counts parameters from one; zero is the result.
    fn retype_in_signature(&mut self, member: Token, sequence: u32, new: &TypeSig) -> Reply<()> {
        let mut signature = self.module.method_sig(member)?;
        let position = (sequence as usize).checked_sub(1);
        let place = position.and_then(|it| signature.params.get_mut(it));
        let place = place.unwrap_or(&mut signature.result);
        let kind =
            if member.id::<rows::MethodDef>().is_some() { Kind::Parameter } else { Kind::Property };
        let row = row_of(self.module, Handle::new(kind, Library::OWN.row(member), sequence));
        self.drop_annotations(row, place, new);
        *place = with_modifiers_of(place, new);
        self.set_signature(member, &signature.encode())
    }

    /// Gives a field, a method or a property another signature, and so the references to it.
    pub(crate) fn set_signature(&mut self, member: Token, blob: &[u8]) -> Reply<()> {
        if let Some(method) = member.id() {
            self.note_rebinding(method);
            self.note_new_parameters(method, blob);
            self.run.rebound.retyped.insert(self.module.declaring_type(method));
        }
        for reference in self.references_to(member) {
            let fitted = self.signature_at_site(reference, blob)?;
            let signature = self.module.add_blob(&fitted);
            self.module.update(reference, |row| row.signature = signature);
        }
        let (table, column) = column(member, "signature").ok_or_else(Refusal::protocol)?;
        let signature = self.module.add_blob(blob);
        self.module.set_cell(table, member.row(), column, signature.0);
        Ok(())
    }

    /// A call with variable arguments keeps those.
    fn signature_at_site(&self, reference: MemberRefId, declared: &[u8]) -> Reply<Vec<u8>> {
        if !is_field(self.module, reference.token())
            && let MethodSig { sentinel: Some(fixed), params, .. } =
                self.module.method_sig(reference.token())?
        {
            let mut site = MethodSig::decode(declared)?;
            site.sentinel = Some(site.params.len());
            site.params.extend(params.into_iter().skip(fixed));
            return Ok(site.encode());
        }
        Ok(declared.to_vec())
    }
}

/// `volatile` and `init` stay, and so does `in` as long as the value is a reference.
fn with_modifiers_of(old: &TypeSig, new: &TypeSig) -> TypeSig {
    let is_reference = |of: &TypeSig| matches!(of.unmodified(), TypeSig::ByRef(_));
    match old {
        TypeSig::Modified { is_required, modifier, inner }
            if is_reference(old) == is_reference(new) =>
        {
            let inner = with_modifiers_of(inner, new).into();
            TypeSig::Modified { is_required: *is_required, modifier: *modifier, inner }
        }
        _ => new.clone(),
    }
}
