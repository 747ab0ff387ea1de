//! Compiles the mapping into the assembly: a factory in each type, and an attribute that lists them.

use rustc_hash::FxHashMap;
use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{INJECTED_PREFIX, MethodId, Module, Token, TypeDefId};
use weft_toolkit::Failure;

use super::Contract;
use crate::persistence::classes::{Model, Role};
use crate::persistence::codes;
use crate::persistence::mapping::Schema;
use crate::persistence::script::Statement;

/// For each version of `Weft.Persistence.Generated` after the first, a call that it adds.
const LATER_VERSIONS: [(i32, &str); 2] = [(2, "Required"), (3, "KeyPart")];

pub(super) enum Argument<'a> {
    Text(Option<&'a str>),
    Number(i32),
    Flag(bool),
    Type(&'a TypeSig),
    /// A new factory for this type.
    Factory(TypeDefId),
    /// A new object, by its constructor.
    New(Token),
}

use Argument::{Factory, Flag, New, Number, Text, Type};

/// Writes one `Describe` method at a time.
pub(super) struct Writer<'a, 'r> {
    pub module: &'a mut Module,
    pub contract: &'a Contract<'r>,
    pub model: &'a Model,
    pub schema: &'a Schema,
    /// By the type that it makes, each factory and its constructor.
    factories: FxHashMap<TypeDefId, (TypeDefId, MethodId)>,
    /// The one that the code so far follows.
    contract_version: i32,
    /// The one that the project's library has.
    library_version: i32,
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
    let known =
        LATER_VERSIONS.into_iter().rfind(|it| contract.has(module, ("MappingBuilder", it.1)));
    let library_version = known.map_or(1, |it| it.0);
    let mut writer = Writer {
        module,
        contract,
        model,
        schema,
        factories,
        contract_version: 1,
        library_version,
        body,
    };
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
                let table = &self.schema.tables[*table].id();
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

    /// Returns whether the library has a version of the contract, which the code then follows.
    pub fn may_use(&mut self, version: i32) -> bool {
        if version <= self.library_version {
            self.contract_version = self.contract_version.max(version);
        }
        version <= self.library_version
    }

    /// For what an older library would store in another way.
    pub fn need(&mut self, version: i32, feature: &str) -> Result<(), Failure> {
        if self.may_use(version) {
            return Ok(());
        }
        let message = format!(
            "The mapping has {feature}, which the project's Weft.Persistence does not know yet. Update that package."
        );
        Err(codes::MAPPING_VERSION.error(message).into())
    }

    pub fn call(&mut self, name: &'static str, arguments: &[Argument<'_>]) -> Result<(), Failure> {
        let method = self.contract.method(self.module, ("MappingBuilder", name))?;
        self.call_method(method, arguments)
    }

    pub fn call_method(
        &mut self,
        method: Token,
        arguments: &[Argument<'_>],
    ) -> Result<(), Failure> {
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
            New(constructor) => self.body.emit(Op::Newobj, constructor),
        };
        Ok(())
    }
}
