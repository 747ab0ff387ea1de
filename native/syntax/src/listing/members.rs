//! Fields, methods, properties and events.

use weft_model::flags::{field, method, param};
use weft_model::signature::convention;
use weft_model::{EventId, FieldId, MethodId, ParamId, PropertyId, Result, Token, rows};

use super::{Listing, Purpose};
use crate::keywords::{
    ACCESS, ACCESSORS, FIELD, IMPLEMENTATION, METHOD, PARAM, PINVOKE, PROPERTY_HAS_DEFAULT,
    PROPERTY_OR_EVENT, spell, spell_convention,
};
use crate::{GLOBAL, literal, marshal};

fn flag_if(condition: bool, flag: u16) -> u16 {
    if condition { flag } else { 0 }
}

impl Listing<'_> {
    pub(super) fn field(&mut self, id: FieldId) -> Result<()> {
        let (module, token) = (self.module, id.token());
        let (row, owner) = (module.get(id), module.declaring_type(id));
        let mut at = String::new();
        if let Some(data) = module.field_data(id)? {
            let label = if self.purpose == Purpose::Comparing {
                "Data".to_owned()
            } else {
                format!("Data{}", id.row())
            };
            self.bytes(&format!(".data {label} = bytearray"), data, "")?;
            at = format!(" at {label}");
        }
        let (import, marshal, value) =
            (self.import(token), self.marshal(token), self.default_value(token)?);
        let is_enum_value = module.is_enum(owner) && module.string_is(row.name, "value__");
        let implied = flag_if(!at.is_empty(), field::HAS_RVA)
            | flag_if(!import.is_empty(), method::PINVOKE)
            | flag_if(marshal.is_some(), field::HAS_MARSHAL)
            | flag_if(!value.is_empty(), field::HAS_DEFAULT)
            | flag_if(owner == GLOBAL, field::STATIC)
            | flag_if(is_enum_value, field::SPECIAL_NAME | field::RT_SPECIAL_NAME);
        let offset =
            module.row_about::<rows::FieldLayout>(id).map(|layout| format!("[{}] ", layout.offset));
        self.line(&format!(
            ".field {}{}{import}{}{} {}{at}{value}",
            offset.unwrap_or_default(),
            spell(&[ACCESS, FIELD], row.flags, implied),
            marshal.map(|text| text + " ").unwrap_or_default(),
            self.printer.type_sig(&module.field_type(token)?)?,
            self.printer.member_name(token, row.name),
        ))?;
        self.attributes(token)
    }

    fn marshal(&self, parent: Token) -> Option<String> {
        let row = self.module.row_about::<rows::FieldMarshal>(parent)?;
        Some(marshal::spell(self.module.blob(row.native_type)))
    }

    /// `pinvokeimpl(…) `, or nothing.
    fn import(&self, member: Token) -> String {
        let module = self.module;
        let Some(row) = module.row_about::<rows::ImplMap>(member) else { return String::new() };
        let library = literal::text(module.string(module.get(row.import_scope).name));
        let entry = literal::text(module.string(row.import_name));
        let words = format!("{library} as {entry} {}", spell(&[PINVOKE], row.flags, 0u32));
        format!("pinvokeimpl({}) ", words.trim_end())
    }

    pub(super) fn method(&mut self, id: MethodId, overridden: &[Token]) -> Result<()> {
        let (module, token) = (self.module, id.token());
        self.method_header(id)?;
        self.open("")?;
        if module.image.headers.entry_point == token {
            self.line(".entrypoint")?;
        }
        self.attributes(token)?;
        self.permission_sets(token)?;
        self.generic_param_attributes(token)?;
        for param in module.params(id) {
            let (sequence, value) =
                (module.get(param).sequence, self.default_value(param.token())?);
            if sequence == 0 || !value.is_empty() || module.attributes(param).next().is_some() {
                self.line(&format!(".param [{sequence}]{value}"))?;
                self.attributes(param)?;
            }
        }
        for &declaration in overridden {
            self.line(&format!(".override method {}", self.printer.token(declaration)?))?;
        }
        self.body(id)?;
        self.close()
    }

    fn method_header(&mut self, id: MethodId) -> Result<()> {
        let (module, token) = (self.module, id.token());
        let (row, signature, import) =
            (module.get(id), module.method_sig(token)?, self.import(token));
        let name = module.string(row.name);
        let implied = flag_if(!import.is_empty(), method::PINVOKE)
            | flag_if(self.has_security(token), method::HAS_SECURITY)
            | flag_if(name == ".cctor" || module.declaring_type(id) == GLOBAL, method::STATIC)
            | flag_if(
                matches!(name, ".ctor" | ".cctor"),
                method::SPECIAL_NAME | method::RT_SPECIAL_NAME,
            );

        let mut rows = vec![None; signature.params.len() + 1];
        for param in module.params(id) {
            if let Some(slot) = rows.get_mut(usize::from(module.get(param).sequence)) {
                *slot = Some(param);
            }
        }
        let mut params = Vec::new();
        for (of, row) in std::iter::once(&signature.result).chain(&signature.params).zip(rows) {
            let of = self.printer.type_sig(of)?;
            params.push(row.map_or_else(|| of.clone(), |row| self.param(row, &of)));
        }
        self.line(&format!(
            ".method {}{import}{}{} {}{}({}) {}",
            spell(&[ACCESS, METHOD], row.flags, implied),
            spell_convention(signature.convention),
            params[0],
            self.printer.member_name(token, row.name),
            self.generic_params(token)?,
            params[1..].join(", "),
            spell(&[IMPLEMENTATION], row.impl_flags, 0u32).trim_end(),
        ))
    }

    fn param(&self, id: ParamId, of: &str) -> String {
        let (row, marshal) = (self.module.get(id), self.marshal(id.token()));
        let has_default = self.module.row_about::<rows::Constant>(id).is_some();
        let implied = flag_if(marshal.is_some(), param::HAS_MARSHAL)
            | flag_if(has_default, param::HAS_DEFAULT);
        let mut text = spell(&[PARAM], row.flags, implied);
        if text.contains("flags(") && row.flags != 0 {
            // This is ILAsm's way to give the flags as a number.
            text = format!("[{}] ", row.flags - 1);
        }
        text += of;
        text.extend(marshal.iter().flat_map(|marshal| [" ", marshal]));
        if row.sequence > 0 {
            text.extend([" ", &literal::identifier(self.module.string(row.name))]);
        }
        text
    }

    pub(super) fn property(&mut self, id: PropertyId) -> Result<()> {
        let (row, token) = (self.module.get(id), id.token());
        let (signature, value) = (self.module.method_sig(token)?, self.default_value(token)?);
        let params: Vec<_> =
            signature.params.iter().map(|of| self.printer.type_sig(of)).collect::<Result<_>>()?;
        let header = format!(
            ".property {}{}{} {}({}){value}",
            spell(
                &[PROPERTY_OR_EVENT],
                row.flags,
                flag_if(!value.is_empty(), PROPERTY_HAS_DEFAULT)
            ),
            spell_convention(signature.convention & !convention::KIND),
            self.printer.type_sig(&signature.result)?,
            self.printer.member_name(token, row.name),
            params.join(", "),
        );
        self.with_accessors(token, &header)
    }

    pub(super) fn event(&mut self, id: EventId) -> Result<()> {
        let (row, token) = (self.module.get(id), id.token());
        let of = if row.event_type.is_null() {
            String::new()
        } else {
            self.printer.token(row.event_type)? + " "
        };
        let flags = spell(&[PROPERTY_OR_EVENT], row.flags, 0u32);
        self.with_accessors(
            token,
            &format!(".event {flags}{of}{}", self.printer.member_name(token, row.name)),
        )
    }

    fn with_accessors(&mut self, member: Token, header: &str) -> Result<()> {
        self.gap()?;
        self.open(header)?;
        self.attributes(member)?;
        for (semantics, method) in self.module.accessors(member) {
            for (directive, _) in ACCESSORS.iter().filter(|&&(_, bit)| semantics & bit != 0) {
                self.line(&format!("{directive} {}", self.printer.token(method.token())?))?;
            }
        }
        self.close()
    }
}
