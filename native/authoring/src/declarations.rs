//! Adds types, members, interfaces and attributes.

use weft_model::{Token, TypeDefId};
use weft_toolkit::build::TypeBuilder;

use crate::Call;
use crate::wire::{Handle, Kind, Refusal, Reply, Value};

impl Call<'_> {
    pub(crate) fn add(&mut self, subject: Handle, text: &[Value]) -> Reply {
        let text = self.render(text, None)?;
        let mut target = self.row_of(subject);
        if let (Kind::Parameter, true, Some(method)) =
            (subject.kind, target.is_null(), Token(subject.id).id())
        {
            target = self.module.add_param(method, subject.index as u16 + 1, "", 0).token();
        }
        let declared = self.patcher.apply_to(self.module, self.references, target, &text.source)?;
        let is_member = |token: &Token| self.module.declared_member(*token).is_some();
        if subject.kind != Kind::Type && declared.iter().any(is_member) {
            let message =
                "A field, method, property or event belongs to a type. Call Add on that type.";
            return Err(Refusal::Argument(message.to_owned()));
        }
        Ok(Value::definitions(declared.into_iter()))
    }

    pub(crate) fn add_interface(&mut self, subject: Handle, text: &[Value]) -> Reply {
        let class: TypeDefId = Token(subject.id).id().ok_or_else(Refusal::protocol)?;
        let text = self.render(text, None)?;
        let parsed =
            self.patcher.parse_type(self.module, self.references, class.token(), &text.source)?;
        TypeBuilder::new(self.module, class).interface(&parsed);
        Ok(Value::Null)
    }
}
