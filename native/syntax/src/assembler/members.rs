//! The headers of fields, methods, properties and events.

use std::borrow::Cow;

use weft_model::flags::{access, field, method, param};
use weft_model::signature::{MethodSig, convention};
use weft_model::{Id, MethodId, ParamId, Table, Token, rows};

use super::signatures::Param;
use super::{Assembler, Block, GLOBAL};
use crate::keywords::{
    ACCESS, ACCESSORS, FIELD, IMPLEMENTATION, Keyword, METHOD, PINVOKE, PRIVATE_SCOPE_SUFFIX,
    PROPERTY_OR_EVENT,
};
use crate::parser::Flags;
use crate::{Result, codes};

/// What may stand among the keywords of a field or a method.
#[derive(Default)]
struct Modifiers<'a> {
    flags: Flags,
    marshal: Option<Vec<u8>>,
    import: Option<Import<'a>>,
}

#[derive(Default)]
struct Import<'a> {
    library: Option<Cow<'a, str>>,
    entry: Option<Cow<'a, str>>,
    flags: Flags,
}

impl<'a> Assembler<'a> {
    pub(super) fn declare_members(&mut self, block: &Block<'_, 'a>) -> Result<()> {
        self.enter(block.class);
        for declaration in block.declarations {
            let declare = match declaration.directive {
                ".field" => Self::field,
                ".method" => Self::method,
                ".property" => Self::property,
                ".event" => Self::event,
                _ => continue,
            };
            self.seek(declaration.rest.get());
            self.method_generics.clear();
            declaration.token.set(declare(self)?);
            declaration.rest.set(self.text.at());
            self.text.expect_end()?;
        }
        Ok(())
    }

    fn modifiers(&mut self, table: &[Keyword]) -> Result<Modifiers<'a>> {
        let mut found = Modifiers::default();
        loop {
            let start = self.text.at();
            self.text.flags(ACCESS, &mut found.flags)?;
            self.text.flags(table, &mut found.flags)?;
            found.marshal = self.text.marshal()?.or(found.marshal);
            if self.text.eat_phrase("pinvokeimpl(") {
                let library = self.text.is_text().then(|| self.text.text()).transpose()?;
                let entry = self.text.eat("as").then(|| self.text.text()).transpose()?;
                let import = found.import.insert(Import { library, entry, ..Import::default() });
                self.text.flags(PINVOKE, &mut import.flags)?;
                self.text.expect(")")?;
            }
            if self.text.at() == start {
                return Ok(found);
            }
        }
    }

    /// Finds the member that a patch declares again, or has `add` make its row.
    fn declare(
        &mut self,
        (table, name, signature): (Table, Cow<'a, str>, Vec<u8>),
        flags: Flags,
        at: usize,
        add: impl FnOnce(&mut Self, &str) -> Token,
    ) -> Result<Token> {
        let key = (self.class, table, name, signature);
        if self.members.contains_key(&key) {
            let message = format!(
                "{} declares '{}' twice with one signature. Remove one.",
                self.module.type_name(self.class),
                key.2
            );
            return Err(self.error(codes::DUPLICATE, at, message));
        }
        let token = match self.own_member(&key) {
            Some(token) => token,
            None => {
                self.check_is_new(table, &key.2, &key.3, at)?;
                let suffix =
                    key.2.rsplit_once(PRIVATE_SCOPE_SUFFIX).filter(|(_, digits)| digits.len() == 8);
                add(
                    self,
                    suffix
                        .filter(|_| flags.value & u32::from(access::MASK) == 0)
                        .map_or(&key.2, |(name, _)| name),
                )
            }
        };
        let column = table.column_names().iter().position(|&name| name == "flags").unwrap_or(0);
        let has_access = matches!(table, Table::Field | Table::MethodDef);
        let earlier = if has_access && !self.is_original(token) {
            access::PRIVATE.into()
        } else {
            self.module.cell(table, token.row(), column)
        };
        if self.is_original(token) {
            self.check_redeclared(table, &key.2, (earlier, flags), at)?;
        }
        self.module.set_cell(table, token.row(), column, flags.over(earlier) & u32::from(u16::MAX));
        if flags.is_exact() {
            self.exact_flags.insert(token);
        }
        self.members.insert(key, token);
        Ok(token)
    }

    fn field(&mut self) -> Result<Token> {
        let has_offset = self.text.is("[") && self.text.ahead().is_number();
        let offset =
            has_offset.then(|| self.text.within("[", "]", |text| text.integer(32))).transpose()?;
        let Modifiers { flags, marshal, import } = self.modifiers(FIELD)?;
        let field_type = self.type_sig()?;
        let (at, name) = (self.text.at(), self.text.name()?);
        let special =
            if name == "value__" { field::SPECIAL_NAME | field::RT_SPECIAL_NAME } else { 0 };
        let identity = (Table::Field, name.clone(), field_type.encode_as_field());
        let token = self.declare(identity, flags, at, |this, name| {
            this.module.add_field(this.class, name, 0, &field_type).token()
        })?;
        let field = Id::new(token.row());
        self.imply(token, if self.class == GLOBAL { field::STATIC } else { 0 });
        self.imply(token, if self.module.is_enum(self.class) { special } else { 0 });
        if let Some(offset) = offset {
            self.describe(token, rows::FieldLayout { offset: offset as u32, field });
        }
        self.set_marshal(token, marshal);
        self.set_import(token, &name, import);
        if self.text.eat("at") {
            self.map_data(field)?;
        }
        self.default_value(token).map(|()| token)
    }

    fn method(&mut self) -> Result<Token> {
        let Modifiers { flags, import, .. } = self.modifiers(METHOD)?;
        let mut convention = self.convention()?;
        let result_flags = self.param_flags()?;
        let result_start = self.text;
        self.signature.is_provisional = true;
        let mut result = self.type_sig()?;
        self.signature.is_provisional = false;
        let marshal = self.text.marshal()?;
        let (at, name) = (self.text.at(), self.text.name()?);
        self.method_generics = self.generic_param_names()?;
        let generics_start = self.text;
        if !self.method_generics.is_empty()
            || result_start.source.text()[result_start.at()..at].contains("!!")
        {
            self.text = result_start;
            result = self.type_sig()?;
            self.text = generics_start;
        }
        if self.text.is("<") {
            self.text.skip_group("<", ">")?;
        }

        let is_static = flags.value & u32::from(method::STATIC) != 0
            || self.class == GLOBAL
            || name == ".cctor";
        if !is_static {
            convention |= convention::HAS_THIS;
        } else if convention & convention::HAS_THIS != 0 && !flags.is_exact() {
            return Err(self.error(
                codes::MISMATCH,
                at,
                "This method is static, so it cannot be 'instance'. Remove one of the two.",
            ));
        }
        let (signature, params) = self.params(convention, result)?;
        let signature = MethodSig { generic_count: self.method_generics.len() as u32, ..signature };
        let mut implementation = Flags::default();
        self.text.flags(IMPLEMENTATION, &mut implementation)?;
        let body_start = self.text;

        let identity = (Table::MethodDef, name.clone(), signature.encode());
        let token = self.declare(identity, flags, at, |this, name| {
            this.module.add_method(this.class, name, 0, &signature).token()
        })?;
        let id = MethodId::new(token.row());
        self.module.update(id, |row| row.impl_flags = implementation.over(row.impl_flags) as u16);
        self.imply(token, if is_static { method::STATIC } else { 0 });
        if matches!(&*name, ".ctor" | ".cctor") {
            self.imply(token, method::SPECIAL_NAME | method::RT_SPECIAL_NAME);
        }
        self.set_import(token, &name, import);
        let result = Param { flags: result_flags, marshal, name: None };
        (0..)
            .zip([result].into_iter().chain(params))
            .for_each(|(sequence, param)| self.set_param(id, sequence, param));

        self.declare_generic_params(token, &self.method_generics.clone(), at)?;
        self.text = generics_start;
        self.generic_params(token)?;
        self.text = body_start;
        Ok(token)
    }

    fn set_param(
        &mut self,
        method: MethodId,
        sequence: u16,
        Param { flags, marshal, name }: Param<'_>,
    ) {
        if flags.mask == 0 && marshal.is_none() && name.is_none() {
            return;
        }
        let id = match self.is_original(method) {
            true => self.param_row(method, sequence),
            false => self.module.add_param(method, sequence, "", 0),
        };
        let name = name.map(|name| self.module.add_string(&name));
        self.module.update(id, |row| {
            (row.flags, row.name) = (flags.over(row.flags) as u16, name.unwrap_or(row.name))
        });
        if flags.is_exact() {
            self.exact_flags.insert(id.token());
        }
        self.set_marshal(id.token(), marshal);
    }

    /// Finds or adds a parameter's row. Rows stand in sequence, so later ones move along to make room.
    pub(super) fn param_row(&mut self, method: MethodId, sequence: u16) -> ParamId {
        if let Some(id) =
            self.module.params(method).find(|&id| self.module.get(id).sequence == sequence)
        {
            return id;
        }
        let later: Vec<_> = self
            .module
            .params(method)
            .filter(|&id| self.module.get(id).sequence > sequence)
            .collect();
        let mut free = self.module.add_param(method, sequence, "", 0);
        for id in later.into_iter().rev() {
            let (moved, parent) = (self.module.get(id), free.token());
            self.module.update(free, |row| *row = moved);
            self.move_rows::<rows::CustomAttribute>(id, |row| row.parent = parent);
            self.move_rows::<rows::Constant>(id, |row| row.parent = parent);
            self.move_rows::<rows::FieldMarshal>(id, |row| row.parent = parent);
            free = id;
        }
        self.module.update(free, |row| *row = rows::Param { sequence, ..Default::default() });
        free
    }

    fn move_rows<R: weft_model::Row>(&mut self, from: ParamId, change: impl Fn(&mut R)) {
        let about: Vec<_> = self.module.rows_about::<R>(from).collect();
        for (id, mut row) in about {
            change(&mut row);
            self.module.remove(id);
            self.module.add(row);
        }
    }

    fn set_marshal(&mut self, parent: Token, descriptor: Option<Vec<u8>>) {
        if let Some(descriptor) = descriptor {
            let native_type = self.module.add_blob(&descriptor);
            self.describe(parent, rows::FieldMarshal { parent, native_type });
            self.imply(
                parent,
                if parent.table() == Some(Table::Field) {
                    field::HAS_MARSHAL
                } else {
                    param::HAS_MARSHAL
                },
            );
        }
    }

    fn set_import(&mut self, member: Token, name: &str, import: Option<Import<'_>>) {
        let Some(Import { library, entry, flags }) = import else { return };
        self.imply(member, method::PINVOKE);
        if let Some(library) = library {
            let (import_scope, import_name) = (
                self.module_ref(&library),
                self.module.add_string(entry.as_deref().unwrap_or(name)),
            );
            self.describe(
                member,
                rows::ImplMap { flags: flags.value as u16, member, import_name, import_scope },
            );
        }
    }

    fn property(&mut self) -> Result<Token> {
        let mut flags = Flags::default();
        self.text.flags(PROPERTY_OR_EVENT, &mut flags)?;
        let convention = self.convention()? & !convention::KIND | convention::PROPERTY;
        let result = self.type_sig()?;
        let (at, name) = (self.text.at(), self.text.name()?);
        let signature = self.params(convention, result)?.0;
        let identity = (Table::Property, name, signature.encode());
        let token = self.declare(identity, flags, at, |this, name| {
            this.module.add_property(this.class, name, &signature).token()
        })?;
        self.default_value(token).map(|()| token)
    }

    fn event(&mut self) -> Result<Token> {
        let mut flags = Flags::default();
        self.text.flags(PROPERTY_OR_EVENT, &mut flags)?;
        let has_type = !(self.text.is_name() && self.text.ahead().is("{"));
        let event_type = if has_type { self.type_token()? } else { Token::NULL };
        let (at, name) = (self.text.at(), self.text.name()?);
        let identity = (Table::Event, name, Vec::new());
        let token = self.declare(identity, flags, at, |this, name| {
            this.module.add_event(this.class, name, event_type).token()
        })?;
        self.module.update::<rows::Event>(Id::new(token.row()), |row| row.event_type = event_type);
        Ok(token)
    }

    /// `.get` and its like. Says whether the directive is one, and stands in a property or an event.
    pub(super) fn accessor(&mut self, directive: &str, association: Token) -> Result<bool> {
        let known = ACCESSORS.iter().find(|(text, _)| *text == directive);
        let Some(&(_, semantics)) =
            known.filter(|_| matches!(association.table(), Some(Table::Property | Table::Event)))
        else {
            return Ok(false);
        };
        let at = self.text.at();
        let named = self.unqualified_method_ref()?;
        let found = weft_model::Resolver::new(self.module, self.references)
            .resolve_method(weft_model::Home::Own, named);
        let own = found.ok().filter(|found| found.home == weft_model::Home::Own);
        let method = own
            .ok_or_else(|| {
                self.error(codes::UNDEFINED, at, "An accessor must be a method of this module.")
            })?
            .id;
        let mut original = self
            .module
            .rows_about::<rows::MethodSemantics>(association)
            .take_while(|&(id, _)| self.is_original(id));
        let replaced = original.find(|(_, row)| {
            row.semantics == semantics && (directive != ".other" || row.method == method)
        });
        drop(original);
        match replaced {
            Some((id, _)) => self.module.update(id, |row| row.method = method),
            None => drop(self.module.add(rows::MethodSemantics { semantics, method, association })),
        }
        Ok(true)
    }

    /// `.override Type::Name with Method`, in a class.
    pub(super) fn override_with(&mut self) -> Result<()> {
        let start = self.text;
        while !self.text.eat("with") {
            if self.text.take().kind == crate::lexer::Kind::End || self.text.is("}") {
                return Err(self.error(
                    codes::SYNTAX,
                    start.at(),
                    "In a class, '.override' needs 'with' and a method.",
                ));
            }
        }
        self.text.eat("method");
        let body = self.method_ref(false)?;
        let end = std::mem::replace(&mut self.text, start);
        self.override_by(body)?;
        self.text.expect("with")?;
        self.text = end;
        Ok(())
    }

    /// Reads what `body` overrides: a whole method, or `Type::Name` for one with the same signature.
    pub(super) fn override_by(&mut self, body: Token) -> Result<()> {
        let (at, class) = (self.text.at(), self.class);
        let declaration = if self.text.eat("method") {
            self.method_ref(false)?
        } else {
            let parent = self.type_token()?;
            self.text.expect("::")?;
            let (name, signature) = (
                self.text.name()?,
                self.module.method_sig(body).map_err(|cause| self.refused(at, cause))?,
            );
            self.method_token(parent, name, &signature, at)?
        };
        let row = rows::MethodImpl {
            class,
            body: self.module.uninstantiated(body),
            declaration: self.module.uninstantiated(declaration),
        };
        let mut original = self
            .module
            .rows_about::<rows::MethodImpl>(class)
            .take_while(|&(id, _)| self.is_original(id));
        let replaced = original.find(|(_, other)| other.declaration == row.declaration);
        drop(original);
        match replaced {
            Some((id, _)) => self.module.update(id, |old| *old = row),
            None => drop(self.module.add(row)),
        }
        Ok(())
    }
}
