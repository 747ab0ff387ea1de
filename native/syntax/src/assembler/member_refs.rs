//! From the name and signature of a field or a method to its token.

use std::borrow::Cow;

use weft_model::signature::{MethodSig, TypeSig, convention};
use weft_model::{
    Definition, Diagnostic, Home, NoReferences, Resolver, Table, Token, TypeDefId, Unresolved,
};

use super::type_refs::Scope;
use super::{Assembler, GLOBAL};
use crate::{Result, codes};

/// How many members of the same name an error lists.
const SHOWN_CANDIDATES: usize = 20;

impl<'a> Assembler<'a> {
    /// `needs_this` says that only an instance method can stand here, so that `instance` may be left out.
    pub(super) fn method_ref(&mut self, needs_this: bool) -> Result<Token> {
        self.method_ref_in(GLOBAL, needs_this)
    }

    /// An accessor, whose class goes without saying.
    pub(super) fn unqualified_method_ref(&mut self) -> Result<Token> {
        self.method_ref_in(self.class, false)
    }

    fn method_ref_in(&mut self, default: TypeDefId, needs_this: bool) -> Result<Token> {
        let convention = self.convention()? | if needs_this { convention::HAS_THIS } else { 0 };
        let result = self.type_sig()?;
        let (at, parent, name) = (self.text.at(), self.member_parent(default)?, self.text.name()?);
        let mut arguments = Vec::new();
        let mut generic_count = 0;
        if self.text.is("<") && self.text.ahead().is("[") && self.text.ahead().ahead().is_number() {
            generic_count =
                self.text.within("<", ">", |text| text.within("[", "]", |text| text.u16()))?.into();
        } else if self.text.is("<") {
            arguments = self.list("<", ">", Self::type_sig)?;
            generic_count = arguments.len() as u32;
        }
        let signature = MethodSig { generic_count, ..self.params(convention, result)?.0 };
        let method = self.method_token(parent, name, &signature, at)?;
        Ok(if arguments.is_empty() {
            method
        } else {
            self.module.method_spec(method, &arguments).token()
        })
    }

    pub(super) fn method_token(
        &mut self,
        parent: Token,
        name: Cow<'a, str>,
        signature: &MethodSig,
        at: usize,
    ) -> Result<Token> {
        if signature.sentinel.is_none() || parent.table() != Some(Table::TypeDef) {
            return self.member_token(Table::MethodDef, parent, name, signature.encode(), at);
        }
        let declared = MethodSig {
            params: signature.fixed_params().to_vec(),
            sentinel: None,
            ..signature.clone()
        };
        let method =
            self.member_token(Table::MethodDef, parent, name.clone(), declared.encode(), at)?;
        Ok(self.module.method_ref(
            if method.table() == Some(Table::MethodDef) { method } else { parent },
            &name,
            signature,
        ))
    }

    pub(super) fn field_ref(&mut self) -> Result<Token> {
        let field_type = self.type_sig()?;
        let (at, parent, name) = (self.text.at(), self.member_parent(GLOBAL)?, self.text.name()?);
        self.member_token(Table::Field, parent, name, field_type.encode_as_field(), at)
    }

    /// The operand of `ldtoken`.
    pub(super) fn any_ref(&mut self) -> Result<Token> {
        let start = (self.text, std::mem::take(&mut self.signature));
        if self.text.eat("field") {
            return self.field_ref();
        }
        if !self.text.eat("method") {
            return self.type_token();
        }
        // The type of a function pointer starts alike.
        self.method_ref(false).or_else(|error| {
            (self.text, self.signature) = start;
            self.type_token().map_err(|_| error)
        })
    }

    /// What stands before `::`. With nothing there, the member is one of `default`.
    fn member_parent(&mut self, default: TypeDefId) -> Result<Token> {
        let start = self.text;
        if self.text.eat_phrase("[.module") {
            self.text = start;
            if let (Scope::Row(module), true) = (self.scope()?, self.text.eat("::")) {
                return Ok(if module.table() == Some(Table::Module) {
                    GLOBAL.token()
                } else {
                    module
                });
            }
            self.text = start;
        } else if self.text.is_name() && self.is_bare_name() {
            let mut after = start;
            after.name()?;
            if after.is("<") {
                after.skip_group("<", ">")?;
            }
            if !matches!(after.next.text, "::" | "/" | "[") {
                return Ok(default.token());
            }
        }
        let parent = self.type_token()?;
        self.text.expect("::").map(|()| parent)
    }

    fn member_token(
        &mut self,
        table: Table,
        parent: Token,
        name: Cow<'a, str>,
        signature: Vec<u8>,
        at: usize,
    ) -> Result<Token> {
        let Some(owner) = parent.id() else {
            let token = self.module.member_ref(parent, &name, &signature).token();
            return self.check_exists(token, table, at).map(|()| token);
        };
        let mut key = (owner, table, name, signature);
        if let Some(own) = self.own_member(&key) {
            return Ok(own);
        }
        let resolver = Resolver::new(self.module, &NoReferences);
        let bases = resolver.ancestry(Definition { home: Home::Own, id: owner }).skip(1).flatten();
        let is_inherited = bases.into_iter().any(|base| {
            key.0 = base.id;
            key.2 != ".ctor" && self.own_member(&key).is_some()
        });
        let token = self.module.member_ref(parent, &key.2, &key.3).token();
        if is_inherited
            || self.is_original(token)
            || key.2 != ".ctor" && self.resolve(token, table).is_ok()
        {
            return Ok(token);
        }
        Err(self.no_member(token, table, at))
    }

    /// A member of this module, by owner, table, name and signature.
    pub(super) fn own_member(
        &self,
        key: &(TypeDefId, Table, Cow<'a, str>, Vec<u8>),
    ) -> Option<Token> {
        self.members.get(key).copied().or_else(|| {
            let mut named = self.original_members(key.0, key.1, &key.2, &key.3).into_iter();
            named.find(|&member| self.module.signature_blob(member) == key.3)
        })
    }

    /// The members of that name which the type had before this text, less most overloads that differ from `signature`.
    pub(super) fn original_members(
        &self,
        owner: TypeDefId,
        table: Table,
        name: &str,
        signature: &[u8],
    ) -> Vec<Token> {
        if !self.is_patch {
            return Vec::new();
        }
        let mut members = match MethodSig::decode(signature) {
            Ok(like) if table == Table::MethodDef => {
                let overloads = self.module.overloads(owner, name, self.module, &like);
                overloads.into_iter().map(Token::from).collect()
            }
            _ => self.module.members_named(owner, table, name),
        };
        members.retain(|&member| self.is_original(member));
        members
    }

    fn resolve(&self, token: Token, table: Table) -> std::result::Result<(), Unresolved> {
        let resolver = Resolver::new(self.module, self.references);
        match table {
            Table::Field => resolver.resolve_field(Home::Own, token).map(drop),
            _ => resolver.resolve_method(Home::Own, token).map(drop),
        }
    }

    /// A patch that names a missing member would fail only when that code first runs.
    fn check_exists(&mut self, token: Token, table: Table, at: usize) -> Result<()> {
        if !self.is_patch || self.is_original(token) {
            return Ok(());
        }
        match self.resolve(token, table) {
            Err(Unresolved::Member { .. }) => Err(self.no_member(token, table, at)),
            // Arrays have members but no definition, and a patch may declare an assembly that is not at hand.
            _ => Ok(()),
        }
    }

    #[cold]
    fn no_member(&self, token: Token, table: Table, at: usize) -> Box<Diagnostic> {
        let (parent, name) = self.module.member_parts(token).unwrap_or_default();
        let (name, resolver) =
            (self.module.string(name), Resolver::new(self.module, self.references));
        let mut candidates = Vec::new();
        if let Ok(owner) = resolver.resolve_type(Home::Own, parent) {
            let library = resolver.module(owner.home);
            let fields = library
                .fields(owner.id)
                .filter(|&id| library.string_is(library.get(id).name, name));
            let field_types = fields.filter_map(|id| library.field_type(id.token()).ok());
            candidates
                .extend(field_types.map(|of: TypeSig| format!("{} {name}", library.describe(&of))));
            let methods = library
                .methods(owner.id)
                .filter(|&id| library.string_is(library.get(id).name, name));
            candidates.extend(methods.filter_map(|id| library.method_sig(id.token()).ok()).map(
                |signature| {
                    let instance = if signature.has_implicit_this() { "instance " } else { "" };
                    format!("{instance}{}", library.describe_method(name, &signature))
                },
            ));
        }
        candidates.truncate(SHOWN_CANDIDATES);
        let (owner, kind) =
            (self.module.type_name(parent), if table == Table::Field { "field" } else { "method" });
        let message = match candidates.join("; ").as_str() {
            "" => format!("{owner} has no {kind} '{name}'."),
            candidates => {
                format!("{owner} has no {kind} '{name}' with that signature. It has: {candidates}.")
            }
        };
        self.error(codes::UNDEFINED, at, message)
    }
}
