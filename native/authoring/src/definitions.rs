//! Questions about what an assembly declares.

use weft_model::flags::{field, semantics};
use weft_model::signature::TypeSig;
use weft_model::{
    Definition, FieldId, MethodId, Module, ParamId, Str, Table, Token, TypeDefId, rows,
};
use weft_toolkit::source::{self, Annotation, MachineKind};
use weft_toolkit::types::{Index, Method};

use crate::attributes::attribute_name;
use crate::protocol::{Kind, Verb};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};
use crate::{Call, constants};

impl Call<'_> {
    pub(crate) fn about_definition(
        &self,
        verb: Verb,
        subject: Handle,
        arguments: Arguments<'_>,
    ) -> Reply {
        let (library, token) = (subject.library, subject.token());
        let module = self.module_of(library)?;
        Ok(match (subject.kind, verb) {
            (_, Verb::Name) => self.name(subject)?.into(),
            (_, Verb::Assembly) => library.assembly(module),
            (_, Verb::Flags) => cell(module, row_of(module, subject), "flags").into(),
            (_, Verb::ImplFlags) => cell(module, token, "impl_flags").into(),
            (_, Verb::Attributes) => library.all(module.attributes(row_of(module, subject))),
            (_, Verb::FindAttribute) => {
                let (wanted, mut all) =
                    (arguments.text(0)?, module.attributes(row_of(module, subject)));
                library.one(all.find(|&id| attribute_name(module, id) == wanted))
            }
            (_, Verb::TypeParameters) => library.all(module.generic_params(token).map(|it| it.0)),
            (_, Verb::Constant) => constants::constant_of(module, row_of(module, subject))?,
            (_, Verb::Nullability) => nullability(module, subject)?,
            (Kind::Assembly | Kind::Resource | Kind::Reference, _) => {
                self.about_manifest(verb, subject, arguments)?
            }
            (Kind::Type, _) => self.about_type(verb, subject, arguments)?,
            (Kind::TypeParameter, _) => self.about_type_parameter(verb, subject)?,
            (Kind::Parameter, Verb::Type) => {
                let signature = module.method_sig(token)?;
                let position = (subject.index as usize).checked_sub(1);
                let of = position.and_then(|it| signature.params.get(it));
                self.type_ref_in(library, of.unwrap_or(&signature.result))
            }
            _ => self.about_member(verb, subject)?,
        })
    }

    fn about_type(&self, verb: Verb, subject: Handle, arguments: Arguments<'_>) -> Reply {
        let (library, id): (_, TypeDefId) = (subject.library, subject.id()?);
        let module = self.module_of(library)?;
        let named = |token: Token| self.type_ref_at(library.row(token));
        Ok(match verb {
            Verb::Namespace => {
                let outermost = module.nesting(id).last().and_then(|it| module.type_name_parts(it));
                module.string(outermost.unwrap_or_default().0).into()
            }
            Verb::Type => {
                let own = module.own_type_arguments(id);
                let own = own.iter().map(|it| self.type_in(library, it)).collect();
                self.type_ref(&self.type_at(subject.row())?.with_arguments(own))
            }
            Verb::IsValueType => module.is_value_type(id).into(),
            Verb::IsPublic => module.visibility(id).is_public().into(),
            Verb::IsGenerated => self.is_generated(library, &[id.token()])?.into(),
            Verb::DeclaringType => library.one(module.enclosing(id)),
            Verb::BaseType if module.get(id).extends.is_null() => Value::Null,
            Verb::BaseType => named(module.get(id).extends)?,
            Verb::Interfaces => Value::list(module.interfaces(id).map(named))?,
            Verb::NestedTypes => library.all(module.nested_types(id).iter().copied()),
            Verb::Fields => library.all(module.fields(id)),
            Verb::Methods => library.all(module.methods(id)),
            Verb::Properties => library.all(module.properties(id)),
            Verb::Events => library.all(module.events(id)),
            Verb::Is => self.is(self.type_definition(subject.row())?, &arguments.text(0)?)?.into(),
            _ => return Err(Refusal::protocol()),
        })
    }

    fn about_type_parameter(&self, verb: Verb, subject: Handle) -> Reply {
        let (library, module) = (subject.library, self.module_of(subject.library)?);
        let row: rows::GenericParam = module.get(subject.id()?);
        let number = row.number.into();
        match (verb, row.owner.table()) {
            (Verb::Type, Some(Table::TypeDef)) => Ok(self.type_ref(&TypeSig::TypeParam(number))),
            (Verb::Type, _) => Ok(self.type_ref(&TypeSig::MethodParam(number))),
            (Verb::Target, _) => Ok(library.one(Some(row.owner))),
            (Verb::Constraints, _) => {
                let all = module.rows_about::<rows::GenericParamConstraint>(subject.token());
                Value::list(all.map(|(_, it)| self.type_ref_at(library.row(it.constraint))))
            }
            _ => Err(Refusal::protocol()),
        }
    }

    fn about_member(&self, verb: Verb, subject: Handle) -> Reply {
        let (library, member) = (subject.library, subject.token());
        let module = self.module_of(library)?;
        let (owner, _) = module.declared_member(member).ok_or_else(Refusal::protocol)?;
        let field: Option<FieldId> = member.id();
        let accessor = |role| library.one(module.accessor(member, role));
        Ok(match verb {
            Verb::DeclaringType => library.one(Some(owner)),
            // Fields and methods have this bit in the same place.
            Verb::IsStatic => (module.member_flags(member) & field::STATIC != 0).into(),
            Verb::IsPublic => module.visibility(member).is_public().into(),
            Verb::IsGenerated => {
                let is_backing = field.is_some_and(|id| {
                    module.has_compiler_attribute(id, "CompilerGeneratedAttribute")
                });
                (is_backing || self.is_generated(library, &[member, owner.token()])?).into()
            }
            Verb::Type => match (member.id::<rows::Event>(), field) {
                (Some(event), _) => self.type_ref_at(library.row(module.get(event).event_type))?,
                (_, Some(_)) => self.type_ref_in(library, &module.field_type(member)?),
                _ => self.type_ref_in(library, &module.method_sig(member)?.result),
            },
            Verb::Getter => accessor(semantics::GETTER),
            Verb::Setter => accessor(semantics::SETTER),
            Verb::Adder => accessor(semantics::ADD_ON),
            Verb::Remover => accessor(semantics::REMOVE_ON),
            Verb::BackingField => library.one(backing_field(module, member)),
            _ => self.about_method(verb, subject)?,
        })
    }

    fn about_method(&self, verb: Verb, subject: Handle) -> Reply {
        let (library, id) = (subject.library, subject.method()?);
        let module = self.module_of(library)?;
        Ok(match verb {
            Verb::HasBody => module.has_body(id).into(),
            Verb::AccessorOf => library.one(accessor_of(module, id)),
            Verb::Parameters => {
                let handle = |it| Value::Handle(Handle::new(Kind::Parameter, subject.row(), it));
                Value::List((1..=module.call_shape(id.token())?.params).map(handle).collect())
            }
            Verb::StateMachine => Value::from(self.state_machine(library, id)?.map(|it| {
                let (is_async, is_iterator) =
                    (it.kind != MachineKind::Iterator, it.kind != MachineKind::Async);
                Value::List(vec![
                    library.one(Some(it.move_next)),
                    is_async.into(),
                    is_iterator.into(),
                ])
            })),
            Verb::Overridden | Verb::Implemented => {
                let index = Index::new(self.references);
                let (types, home) = (index.types(self.module), self.home(library)?);
                let owner = types.open(Definition { home, id: module.declaring_type(id) });
                let found = match verb {
                    Verb::Overridden => types.overridden(&Method { owner, id })?,
                    _ => types.implemented(&Method { owner, id })?,
                };
                let handle = |it: &Method<'_>| Value::definition(self.row_at(it.definition()));
                Value::List(found.iter().map(handle).collect())
            }
            _ => self.about_body(verb, subject)?,
        })
    }

    pub(crate) fn name(&self, handle: Handle) -> Reply<&str> {
        let module = self.module_of(handle.library)?;
        Ok(module.string(Str(cell(module, row_of(module, handle), "name"))))
    }

    pub(crate) fn full_name(&self, handle: Handle) -> Reply<String> {
        let (module, token) = (self.module_of(handle.library)?, handle.token());
        match (handle.kind, module.declared_member(token)) {
            (Kind::Type, _) => Ok(module.type_name(token)),
            (Kind::Reference, _) => Ok(module.referenced_name(handle.id()?).to_string()),
            (Kind::Parameter, _) | (_, None) => self.name(handle).map(str::to_owned),
            (_, Some((owner, name))) => {
                self.readable_name(handle.row(), owner, module.string(name))
            }
        }
    }
}

/// The column that has this name, in the table of a row that may be null.
pub(crate) fn column(row: Token, name: &str) -> Option<(Table, usize)> {
    let table = row.table().filter(|_| !row.is_null())?;
    Some((table, table.column_names().iter().position(|&it| it == name)?))
}

fn cell(module: &Module, row: Token, name: &str) -> u32 {
    column(row, name).map_or(0, |(table, column)| module.cell(table, row.row(), column))
}

/// A parameter without a name and without annotations has no row.
pub(crate) fn param_row(module: &Module, parameter: Handle) -> Option<ParamId> {
    let mut rows = module.params(parameter.token().id()?);
    rows.find(|&id| u32::from(module.get(id).sequence) == parameter.index)
}

/// The row that has the definition's name, flags and attributes, or null.
pub(crate) fn row_of(module: &Module, definition: Handle) -> Token {
    match definition.kind {
        Kind::Parameter => param_row(module, definition).unwrap_or_default().token(),
        _ => definition.token(),
    }
}

/// The property or the event that has the method as an accessor.
pub(crate) fn accessor_of(module: &Module, method: MethodId) -> Option<Token> {
    let owner = module.declaring_type(method);
    let mut members =
        module.members_in(owner, Table::Property).chain(module.members_in(owner, Table::Event));
    members.find(|&member| module.accessors(member).any(|(_, it)| it == method))
}

/// The field that a compiler made for a property or an event.
pub(crate) fn backing_field(module: &Module, member: Token) -> Option<FieldId> {
    if let Some(property) = member.id() {
        return source::backing_field(module, property);
    }
    let (owner, name) = module.declared_member(member.id::<rows::Event>()?.token())?;
    let name = module.string(name);
    let spellings = [name.to_owned(), format!("{name}Event")];
    let mut fields = spellings.iter().filter_map(|it| module.find_field(owner, it));
    fields.find(|&it| source::FieldRole::of(module, it) == source::FieldRole::Event(name))
}

fn nullability(module: &Module, subject: Handle) -> Reply {
    let Annotation { written, input, output } = match subject.kind {
        Kind::Field => Annotation::of_field(module, subject.id()?)?,
        Kind::Property => Annotation::of_property(module, subject.id()?)?,
        _ => Annotation::of_parameter(module, subject.method()?, subject.index as u16)?,
    };
    Ok(Value::List([written, input, output].map(|it| Value::from(it as u32)).into()))
}
