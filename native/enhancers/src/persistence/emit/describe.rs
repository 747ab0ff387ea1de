//! Compiles the mapping into the assembly: a factory in each type, and an attribute that lists them.

use rustc_hash::FxHashMap;
use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{INJECTED_PREFIX, MethodId, Module, Token, TypeDefId};
use weft_toolkit::Failure;

use super::Contract;
use crate::persistence::classes::{Class, Kind, Member, Model, Relation, Role};
use crate::persistence::mapping::{Schema, Storage};
use crate::persistence::script::{self, Statement};

/// The call that version 2 of `Weft.Persistence.Generated` adds. Code without it follows version 1.
const REQUIRED: (&str, &str) = ("MappingBuilder", "Required");

enum Argument<'a> {
    Text(Option<&'a str>),
    Number(i32),
    Flag(bool),
    Type(&'a TypeSig),
    /// A new factory for this type.
    Factory(TypeDefId),
}

use Argument::{Factory, Flag, Number, Text, Type};

/// Writes one `Describe` method at a time.
struct Writer<'a, 'r> {
    module: &'a mut Module,
    contract: &'a Contract<'r>,
    model: &'a Model,
    schema: &'a Schema,
    /// By the type that it makes, each factory and its constructor.
    factories: FxHashMap<TypeDefId, (TypeDefId, MethodId)>,
    contract_version: i32,
    body: Body,
}

pub(super) fn add(
    module: &mut Module,
    contract: &Contract<'_>,
    (model, schema): (&Model, &Schema),
    scripts: &[Vec<Statement>],
) -> Result<(), Failure> {
    let factories = FxHashMap::default();
    let body = Body::default();
    let mut writer =
        Writer { module, contract, model, schema, factories, contract_version: 1, body };
    let value_objects = model.holders.iter().filter(|it| it.role != Role::Class).map(|it| it.id);
    for id in value_objects.chain(model.classes.iter().map(|class| class.id)) {
        writer.add_factory(id)?;
    }
    for (number, class) in model.classes.iter().enumerate() {
        writer.class(number, class)?;
        writer.finish(writer.factories[&class.id].0, "Factory")?;
    }
    writer.add_attribute(scripts)
}

impl Writer<'_, '_> {
    fn add_factory(&mut self, made: TypeDefId) -> Result<(), Failure> {
        let base = self.contract.type_token(self.module, "Factory")?;
        let flags = type_def::NESTED_ASSEMBLY | type_def::SEALED;
        let factory =
            self.module.add_nested_type(made, &format!("{INJECTED_PREFIX}Factory"), flags, base);
        let made_type = self.module.type_sig(made);
        let constructor = self.add_constructor(factory, "Factory", &Type(&made_type))?;
        self.factories.insert(made, (factory, constructor));

        let module = &*self.module;
        let is_abstract = module.get(made).flags & type_def::ABSTRACT != 0;
        let mut body = Body::default();
        match module.default_constructor(made) {
            Some(constructor) if !is_abstract => body.emit(Op::Newobj, constructor),
            None if module.is_value_type(made) => {
                let zero = body.add_local(made_type);
                body.emit(Op::Ldloc, zero)
            }
            _ => return Ok(()),
        };
        if module.is_value_type(made) {
            body.emit(Op::Box, made);
        }
        let create = self.contract.add_override(self.module, factory, ("Factory", "Create"))?;
        Ok(self.module.set_body(create, body.emit(Op::Ret, ()))?)
    }

    fn add_attribute(&mut self, scripts: &[Vec<Statement>]) -> Result<(), Failure> {
        const BASE: &str = "MappingAttribute";
        let base = self.contract.type_token(self.module, BASE)?;
        let name = format!("{INJECTED_PREFIX}Mapping");
        let attribute =
            self.module.add_type("", &name, type_def::NOT_PUBLIC | type_def::SEALED, base);
        let constructor = self.add_constructor(attribute, BASE, &Number(self.contract_version))?;
        if let Some(assembly) = self.module.assembly_id() {
            self.module.add_attribute(assembly, constructor.token(), NO_ARGUMENTS);
        }
        self.call("Guids", &[Number(self.schema.sqlite_guids as i32)])?;
        for class in &self.model.classes {
            self.call("Class", &[Factory(class.id)])?;
        }
        for (dialect, statements) in (0..).zip(scripts) {
            for Statement { table, sql } in statements {
                let table = &self.schema.tables[*table].name;
                self.call("Statement", &[Number(dialect), Text(Some(table)), Text(Some(sql))])?;
            }
        }
        self.finish(attribute, BASE)
    }

    fn add_constructor(
        &mut self,
        owner: TypeDefId,
        base: &'static str,
        argument: &Argument<'_>,
    ) -> Result<MethodId, Failure> {
        let flags =
            access::PUBLIC | method::HIDE_BY_SIG | method::SPECIAL_NAME | method::RT_SPECIAL_NAME;
        let id = self.module.add_method(
            owner,
            ".ctor",
            flags,
            &MethodSig::new_instance(TypeSig::VOID, []),
        );
        self.body.load_argument(0);
        self.push(argument)?;
        self.body.emit(Op::Call, self.contract.method(self.module, (base, ".ctor"))?);
        self.module.set_body(id, std::mem::take(&mut self.body).emit(Op::Ret, ()))?;
        Ok(id)
    }

    /// Makes the calls so far the type's `Describe`.
    fn finish(&mut self, owner: TypeDefId, base: &'static str) -> Result<(), Failure> {
        let id = self.contract.add_override(self.module, owner, (base, "Describe"))?;
        Ok(self.module.set_body(id, std::mem::take(&mut self.body).emit(Op::Ret, ()))?)
    }

    fn class(&mut self, number: usize, class: &Class) -> Result<(), Failure> {
        let mapping = &self.schema.classes[number];
        let table = &self.schema.tables[mapping.table];
        let class_value = Text(Some(&mapping.class_value));
        if let Some(parent) = class.parent {
            let parent = TypeSig::Class(self.model.classes[parent].id.token());
            self.call("Derived", &[class_value, Type(&parent)])?;
        } else {
            let (version, class_column) =
                (table.version_column.as_deref(), table.class_column.as_deref());
            self.call(
                "Root",
                &[class_value, Text(Some(&table.name)), Text(version), Text(class_column)],
            )?;
            let (key, member) = (&table.columns[0], table.key_member.as_deref());
            let hidden = TypeSig::Primitive(weft_model::signature::Primitive::Int64);
            let of =
                member.and_then(|name| class.member(name)).map_or(&hidden, |it| &it.field_type);
            let (cast, is_generated) = (script::parameter_cast(key), Flag(table.is_key_generated));
            self.call(
                "Key",
                &[Type(of), Text(Some(&key.name)), Text(cast.as_deref()), is_generated],
            )?;
        }
        self.members(&class.members, "", &mapping.members)
    }

    fn members(
        &mut self,
        members: &[Member],
        prefix: &str,
        storages: &FxHashMap<String, Storage>,
    ) -> Result<(), Failure> {
        for member in members {
            let path = format!("{prefix}{}", member.name);
            let names = [std::slice::from_ref(&member.name), &member.aliases].concat().join("\t");
            let (names, storage) = (Text(Some(&names)), storages.get(&path));
            let column = match storage {
                Some(Storage::Column(column)) => Some(column),
                _ => None,
            };
            let cast = column.and_then(script::parameter_cast);
            let (column, cast) = (Text(column.map(|it| it.name.as_str())), Text(cast.as_deref()));
            match &member.kind {
                Kind::Scalar { .. } => {
                    self.call("Scalar", &[names, Type(&member.field_type), column, cast])?
                }
                Kind::Embedded(embedded) => {
                    let holder = &self.model.holders[embedded.holder];
                    let (is_nullable, is_mutable) =
                        (Flag(embedded.is_nullable), Flag(embedded.is_mutable));
                    self.call(
                        "Embedded",
                        &[names, Factory(holder.id), is_nullable, is_mutable, column, cast],
                    )?;
                    self.members(&holder.members, &format!("{path}."), storages)?;
                    self.call("EndEmbedded", &[])?;
                }
                Kind::Reference(relation) => {
                    self.call(
                        "Reference",
                        &[names, Type(&member.field_type), Flag(relation.is_owned), column],
                    )?;
                    if relation.is_required && self.contract.has(self.module, REQUIRED) {
                        self.contract_version = 2;
                        self.call(REQUIRED.1, &[])?;
                    }
                }
                Kind::List { relation, is_concrete } => {
                    self.list([names, Flag(*is_concrete), column], relation, storage)?;
                }
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        [names, is_concrete, column]: [Argument<'_>; 3],
        relation: &Relation,
        storage: Option<&Storage>,
    ) -> Result<(), Failure> {
        let inverse = match storage {
            Some(Storage::Inverse(name)) => Some(name.as_str()),
            _ => None,
        };
        let generic = self.contract.method(self.module, ("MappingBuilder", "List"))?;
        let item = TypeSig::Class(self.model.classes[relation.target].id.token());
        let method = self.module.method_spec(generic, &[item]).token();
        self.call_method(
            method,
            &[names, is_concrete, Flag(relation.is_owned), Text(inverse), column],
        )?;
        let Some(&Storage::Link(table)) = storage else { return Ok(()) };
        let table = &self.schema.tables[table];
        let column = |ordinal: usize| Text(table.columns.get(ordinal).map(|it| it.name.as_str()));
        self.call("Link", &[Text(Some(&table.name)), column(0), column(1), column(2)])
    }

    fn call(&mut self, name: &'static str, arguments: &[Argument<'_>]) -> Result<(), Failure> {
        let method = self.contract.method(self.module, ("MappingBuilder", name))?;
        self.call_method(method, arguments)
    }

    fn call_method(&mut self, method: Token, arguments: &[Argument<'_>]) -> Result<(), Failure> {
        self.body.load_argument(1);
        arguments.iter().try_for_each(|argument| self.push(argument))?;
        self.body.emit(Op::Callvirt, method);
        Ok(())
    }

    fn push(&mut self, argument: &Argument<'_>) -> Result<(), Failure> {
        match *argument {
            Text(None) => self.body.emit(Op::Ldnull, ()),
            Text(Some(text)) => self.body.emit(Op::Ldstr, self.module.literal(text)?),
            Number(number) => self.body.emit(Op::LdcI4, number),
            Flag(flag) => self.body.emit(Op::LdcI4, i32::from(flag)),
            Type(of) => {
                self.body.emit(Op::Ldtoken, self.module.type_token(of));
                self.body.emit(Op::Call, self.contract.type_from_handle)
            }
            Factory(made) => self.body.emit(Op::Newobj, self.factories[&made].1),
        };
        Ok(())
    }
}
