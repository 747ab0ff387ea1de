//! Questions about one use of an attribute.

use weft_model::attribute::{self, TypeName};
use weft_model::{CustomAttributeId, Home, Module, rows};
use weft_toolkit::types::Index;

use crate::Call;
use crate::protocol::{Kind, Verb};
use crate::wire::{Handle, Refusal, Reply, Value};

pub(crate) fn attribute_name(module: &Module, id: CustomAttributeId) -> String {
    module.type_name(module.generic_definition(module.attribute_type(id)))
}

impl<'a> Call<'a> {
    pub(crate) fn about_attribute(&self, verb: Verb, subject: Handle) -> Reply {
        let (id, library): (CustomAttributeId, _) = (subject.id()?, subject.library);
        let (home, module) = (self.home(library)?, self.module_of(library)?);
        let row = module.get(id);
        match verb {
            Verb::Type => self.type_ref_at(library.row(module.attribute_type(id))),
            Verb::Constructor => Ok(Value::handle(Kind::MemberRef, library.row(row.constructor))),
            Verb::Target => Ok(match row.parent.id::<rows::Param>() {
                Some(param) => {
                    let method = library.row(module.owner::<_, rows::MethodDef>(param));
                    let sequence = module.get(param).sequence.into();
                    Value::Handle(Handle::new(Kind::Parameter, method, sequence))
                }
                None => Value::definition(library.row(row.parent)),
            }),
            Verb::Arguments => {
                self.arguments(home, self.resolver().attribute_arguments(home, id)?.fixed)
            }
            Verb::NamedArguments => {
                let named = self.resolver().attribute_arguments(home, id)?.named.into_iter();
                Value::list(named.map(|it| {
                    Ok(Value::List(vec![it.name.into(), self.argument(home, it.value)?]))
                }))
            }
            _ => Err(Refusal::protocol()),
        }
    }

    fn arguments(&self, home: Home<'a>, values: Vec<attribute::Value>) -> Reply {
        Value::list(values.into_iter().map(|value| self.argument(home, value)))
    }

    fn argument(&self, home: Home<'a>, value: attribute::Value) -> Reply {
        use attribute::Value::{Boxed, Scalar, Type, Vector};
        match value {
            Scalar(primitive, bits) => Ok(Value::Scalar(primitive, bits)),
            attribute::Value::String(text) => {
                Ok(text.as_deref().map(|it| String::from_utf8_lossy(it).into_owned()).into())
            }
            Type(Some(name)) => {
                let index = Index::new(self.references);
                let named = index.types(self.module).named(home, &TypeName::parse(&name)?)?;
                Ok(self.type_ref(&self.type_from_toolkit(&named)))
            }
            Vector(Some(items)) => self.arguments(home, items),
            Boxed(_, value) => self.argument(home, *value),
            Type(None) | Vector(None) => Ok(Value::Null),
        }
    }
}
