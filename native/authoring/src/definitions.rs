//! Questions about the assembly and what it declares.

use weft_model::attribute::TypeName;
use weft_model::flags::{field, semantics};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, Id, MethodId, ModuleId, ParamId, Token, TypeDefId, rows};

use crate::wire::{Handle, Kind, Refusal, Reply, Value};
use crate::{Call, only_text};

impl Call<'_> {
    pub(crate) fn about_definition(
        &mut self,
        verb: &str,
        subject: Handle,
        arguments: &[Value],
    ) -> Reply {
        let (module, token) = (&*self.module, Token(subject.id));
        Ok(match (subject.kind, verb) {
            (_, "name") => self.name(subject).into(),
            (_, "attributes") => Value::definitions(module.attributes(self.row_of(subject))),
            (_, "findAttribute") => {
                let (wanted, mut attributes) =
                    (only_text(arguments)?, module.attributes(self.row_of(subject)));
                attributes
                    .find(|id| self.attribute_name(id.token()) == wanted)
                    .map(Value::definition)
                    .into()
            }
            (_, "genericParameters") => {
                let names =
                    module.generic_params(token).map(|(_, row)| module.string(row.name).into());
                Value::List(names.collect())
            }
            (Kind::Assembly, "types") => Value::definitions(module.ids::<rows::TypeDef>()),
            (Kind::Assembly, "findType") => {
                let name = TypeName::parse(&only_text(arguments)?).ok();
                let plain = name.filter(|it| it.arguments.is_empty() && it.suffixes.is_empty());
                plain.and_then(|name| module.find_named_type(&name)).map(Value::definition).into()
            }
            (Kind::Type, _) => self.about_type(verb, Id::new(token.row()), arguments)?,
            (Kind::Parameter, "flags") => {
                self.param_row(subject).map_or(0, |id| module.get(id).flags).into()
            }
            (Kind::Parameter, "type") => {
                let params = module.method_sig(token)?.params;
                self.type_ref(
                    params.into_iter().nth(subject.index as usize).ok_or_else(Refusal::protocol)?,
                )
            }
            _ => self.about_member(verb, token)?,
        })
    }

    fn about_type(&mut self, verb: &str, id: TypeDefId, arguments: &[Value]) -> Reply {
        let module = &*self.module;
        Ok(match verb {
            "namespace" => {
                let outermost = module.nesting(id).last().and_then(|it| module.type_name_parts(it));
                module.string(outermost.unwrap_or_default().0).into()
            }
            "flags" => module.get(id).flags.into(),
            "isValueType" => module.is_value_type(id).into(),
            "isGenerated" => self.is_generated(id.token()).into(),
            "declaringType" => module.enclosing(id).map(Value::definition).into(),
            "baseType" if module.get(id).extends.is_null() => Value::Null,
            "baseType" => self.type_ref_of(module.get(id).extends)?,
            "interfaces" => {
                let listed: Vec<_> = module.interfaces(id).collect();
                Value::List(
                    listed.into_iter().map(|it| self.type_ref_of(it)).collect::<Reply<_>>()?,
                )
            }
            "fields" => Value::definitions(module.fields(id)),
            "methods" => Value::definitions(module.methods(id)),
            "properties" => Value::definitions(module.properties(id)),
            "events" => Value::definitions(module.events(id)),
            "is" => self.is(id.token(), &only_text(arguments)?)?.into(),
            _ => return Err(Refusal::protocol()),
        })
    }

    fn about_member(&mut self, verb: &str, member: Token) -> Reply {
        let module = &*self.module;
        let (owner, _) = module.declared_member(member).ok_or_else(Refusal::protocol)?;
        let (field, method): (Option<FieldId>, Option<MethodId>) = (member.id(), member.id());
        let own_flags =
            field.map(|id| module.get(id).flags).or(method.map(|id| module.get(id).flags));
        // Fields and methods have these bits in the same places.
        let any_flags = |test: fn(u16) -> bool| {
            let of_accessors = module.accessors(member).map(|(_, id)| module.get(id).flags);
            own_flags.into_iter().chain(of_accessors).any(test).into()
        };
        let accessor = |role| module.accessor(member, role).map(Value::definition).into();
        Ok(match (verb, method) {
            ("declaringType", _) => Value::definition(owner),
            ("flags", _) => own_flags.into(),
            ("isStatic", _) => any_flags(|flags| flags & field::STATIC != 0),
            ("isPublic", _) => module.visibility(member).is_public().into(),
            ("isGenerated", _) => {
                let is_backing = field.is_some_and(|id| {
                    module.has_compiler_attribute(id, "CompilerGeneratedAttribute")
                });
                (is_backing || self.is_generated(member) || self.is_generated(owner.token())).into()
            }
            ("type", _) => match member.id::<rows::Event>() {
                Some(event) => self.type_ref_of(module.get(event).event_type)?,
                None => self.type_ref(self.member_type(member)?),
            },
            ("getter", _) => accessor(semantics::GETTER),
            ("setter", _) => accessor(semantics::SETTER),
            ("adder", _) => accessor(semantics::ADD_ON),
            ("remover", _) => accessor(semantics::REMOVE_ON),
            ("parameters", _) => {
                let positions = 0..module.call_shape(member)?.params as usize;
                Value::List(
                    positions.map(|it| Value::handle(Kind::Parameter, member.0, it)).collect(),
                )
            }
            ("hasBody", Some(method)) => module.has_body(method).into(),
            ("instructions", Some(method)) => self.instructions(method)?,
            _ => return Err(Refusal::protocol()),
        })
    }

    fn member_type(&self, member: Token) -> Reply<TypeSig> {
        Ok(match member.id::<rows::Field>() {
            Some(_) => self.module.field_type(member)?,
            None => self.module.method_sig(member)?.result,
        })
    }

    fn name(&self, handle: Handle) -> &str {
        let (module, token) = (&*self.module, Token(handle.id));
        let name = match handle.kind {
            Kind::Assembly => module.assembly_id().map(|id| module.get(id).name),
            Kind::Type => module.type_name_parts(token).map(|(_, name)| name),
            Kind::Parameter => {
                Some(self.param_row(handle).map(|id| module.get(id).name).unwrap_or_default())
            }
            _ => module.declared_member(token).map(|(_, name)| name),
        };
        module.string(name.unwrap_or_else(|| module.get(ModuleId::new(1)).name))
    }

    pub(crate) fn full_name(&mut self, handle: Handle) -> String {
        let (token, name) = (Token(handle.id), self.name(handle).to_owned());
        match (handle.kind, self.module.declared_member(token)) {
            (Kind::Type, _) => self.module.type_name(token),
            (Kind::Parameter, _) | (_, None) => name,
            (_, Some((owner, _))) => self.readable_name(token, owner, &name),
        }
    }

    /// A parameter without a name and without annotations has no row.
    pub(crate) fn param_row(&self, parameter: Handle) -> Option<ParamId> {
        let mut rows = self.module.params(Token(parameter.id).id()?);
        rows.find(|&id| u32::from(self.module.get(id).sequence) == parameter.index + 1)
    }

    /// The row that has the definition's attributes, or null.
    pub(crate) fn row_of(&self, definition: Handle) -> Token {
        match definition.kind {
            Kind::Parameter => self.param_row(definition).unwrap_or_default().token(),
            _ => Token(definition.id),
        }
    }
}
