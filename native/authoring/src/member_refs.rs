//! Fields and methods as instructions name them.

use weft_model::signature::{TypeSig, convention};
use weft_model::{CloneOptions, Cloner, Definition, Home, Module, Table, Token, TypeDefId};
use weft_toolkit::types::{Index, Instance};

use crate::Call;
use crate::libraries::{Library, Row};
use crate::protocol::{Kind, Verb};
use crate::type_refs::Type;
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

pub(crate) fn is_field(module: &Module, member: Token) -> bool {
    module.signature_blob(member).first() == Some(&convention::FIELD)
}

impl Call<'_> {
    pub(crate) fn about_member_ref(&self, verb: Verb, member: Row) -> Reply {
        let (Row { library, token }, module) = (member, self.module_of(member.library)?);
        let (parent, name) = module.member_parts(token).ok_or_else(Refusal::protocol)?;
        let is_field = is_field(module, token);
        Ok(match verb {
            Verb::Name => module.string(name).into(),
            Verb::IsField => is_field.into(),
            Verb::DeclaringType => self.type_ref_at(library.row(parent))?,
            Verb::Type if is_field => {
                let owner = module.type_of(parent)?;
                let of = module.field_type(token)?.instantiate(owner.arguments(), &[])?;
                self.type_ref_in(library, &of)
            }
            Verb::Type => self.type_ref_in(library, &module.call_sig(token)?.result),
            Verb::ParameterTypes if is_field => Value::List(Vec::new()),
            Verb::ParameterTypes => self.type_refs_in(library, &module.call_sig(token)?.params),
            Verb::Arguments => self.type_refs_in(library, &module.method_arguments(token)?),
            Verb::Definition
                if library != Library::OWN
                    || module.generic_definition(parent).table() != Some(Table::TypeDef) =>
            {
                Value::Null
            }
            Verb::Definition => {
                let found = self.resolve_member(member).ok();
                found.filter(|it| it.library == Library::OWN).map(Value::definition).into()
            }
            // The runtime provides the methods of arrays.
            Verb::Resolve if module.generic_definition(parent).table() == Some(Table::TypeSpec) => {
                Value::Null
            }
            Verb::Resolve => Value::definition(self.resolve_member(member)?),
            _ => return Err(Refusal::protocol()),
        })
    }

    pub(crate) fn resolve_member(&self, Row { library, token }: Row) -> Reply<Row> {
        let (home, resolver) = (self.home(library)?, self.resolver());
        Ok(match is_field(resolver.module(home), token) {
            true => self.row_at(resolver.resolve_field(home, token)?),
            false => self.row_at(resolver.resolve_method(home, token)?),
        })
    }

    /// Such as `System.DateTime.get_Now`.
    pub(crate) fn member_ref_name(&self, member: Row) -> Reply<String> {
        let module = self.module_of(member.library)?;
        let (parent, name) = module.member_parts(member.token).ok_or_else(Refusal::protocol)?;
        let owner = module.type_name(module.generic_definition(parent));
        Ok(format!("{owner}.{}", module.string(name)))
    }

    /// Names a member on the type, or on that supertype of it which declares the member.
    pub(crate) fn on(&mut self, subject: Handle, of: Handle) -> Reply {
        let (member, of) = (self.resolve_member(subject.row())?, self.type_behind(of)?);
        let Some(arguments) = self.arguments_of_owner(member, &of)? else {
            let (name, of) = (self.member_ref_name(member)?, self.name_of_type(&of));
            return Refusal::argument(format!(
                "{name} is no member of {of} or of its supertypes. Name it on a type that has it, with all type arguments."
            ));
        };
        let mut token = self.import_member(member, &arguments)?;
        let own = self.module_of(subject.library)?.method_arguments(subject.token())?;
        let own: Vec<_> = own.iter().map(|it| self.type_in(subject.library, it)).collect();
        if !own.is_empty() {
            token = self.method_instance(token, &own)?;
        }
        Ok(Value::handle(Kind::MemberRef, Library::OWN.row(token)))
    }

    fn arguments_of_owner(&self, member: Row, of: &Type) -> Reply<Option<Vec<Type>>> {
        let Some(definition) = self.definition_of(of)? else { return Ok(None) };
        let owner = Definition { home: self.home(member.library)?, id: self.owner_of(member)? };
        let index = Index::new(self.references);
        let types = index.types(self.module);
        let open = types.open(definition);
        if open.arguments.len() != of.arguments().len() {
            return Ok(None);
        }
        let find = |all: &[Instance<'_>]| {
            let found = all.iter().find(|it| it.definition == owner)?;
            Some(found.arguments.iter().map(|it| self.type_from_toolkit(it)).collect::<Vec<_>>())
        };
        // No more is resolved than it takes, since a reference may be missing.
        let mut found = find(std::slice::from_ref(&open));
        if found.is_none() {
            found = find(&types.lineage(&open)?);
        }
        if found.is_none() {
            found = find(&types.supertypes(&open)?);
        }
        let put_in = |it: &Type| Ok(it.instantiate(of.arguments(), &[])?);
        found.map(|arguments| arguments.iter().map(put_in).collect()).transpose()
    }

    fn owner_of(&self, member: Row) -> Reply<TypeDefId> {
        let declared = self.module_of(member.library)?.declared_member(member.token);
        Ok(declared.ok_or_else(Refusal::protocol)?.0)
    }

    fn import_member(&mut self, member: Row, type_arguments: &[Type]) -> Reply<Token> {
        self.check_can_refer_to(member)?;
        let (home, references) = (self.home(member.library)?, self.references);
        let arguments = self.import_all(type_arguments)?;
        Ok(match (member.token.id(), member.token.id()) {
            (Some(id), _) => {
                self.module.import_field(references, Definition { home, id }, &arguments)?
            }
            (_, Some(id)) => {
                self.module.import_method(references, Definition { home, id }, &arguments)?
            }
            _ => return Err(Refusal::protocol()),
        })
    }

    fn import_all(&mut self, types: &[Type]) -> Reply<Vec<TypeSig>> {
        types.iter().map(|it| self.import(it)).collect()
    }

    fn method_instance(&mut self, method: Token, arguments: &[Type]) -> Reply<Token> {
        let arguments = self.import_all(arguments)?;
        Ok(self.module.method_spec(self.module.uninstantiated(method), &arguments).token())
    }

    pub(crate) fn instantiate_method(&mut self, subject: Handle, given: Arguments<'_>) -> Reply {
        let mut token = self.member_token(subject)?;
        let count = self.module.method_sig(token).map_or(0, |it| it.generic_count as usize);
        let arguments = self.type_arguments(&self.text(subject)?, count, given)?;
        if count > 0 {
            token = self.method_instance(token, &arguments)?;
        }
        Ok(Value::handle(Kind::MemberRef, Library::OWN.row(token)))
    }

    /// The token by which the edited module names a field, a method or a reference to one. A generic type or method of
    /// that module stands over its own parameters, as its own code names it.
    pub(crate) fn member_token(&mut self, handle: Handle) -> Reply<Token> {
        let (member, home) = (handle.row(), self.home(handle.library)?);
        if handle.kind == Kind::MemberRef {
            if home == Home::Own {
                return Ok(member.token);
            }
            self.check_can_refer_to(self.resolve_member(member)?)?;
            let options = CloneOptions { retarget: true, ..CloneOptions::default() };
            return Ok(Cloner::new(home, self.references, options).map(self.module, member.token)?);
        }
        let owner = self.owner_of(member)?;
        let type_arguments = self.resolver().module(home).own_type_arguments(owner);
        if home != Home::Own {
            if !type_arguments.is_empty() {
                return Refusal::argument(format!(
                    "{} is a member of a generic type of another assembly. Give that type its arguments with member.On(type).",
                    self.member_ref_name(member)?
                ));
            }
            return self.import_member(member, &[]);
        }
        let token = self.module.member_on(member.token, &type_arguments);
        let count = self.module.generic_params(member.token).count() as u32;
        let own: Vec<_> = (0..count).map(TypeSig::MethodParam).collect();
        Ok(if own.is_empty() { token } else { self.module.method_spec(token, &own).token() })
    }
}
