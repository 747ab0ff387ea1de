//! Questions about one use of an attribute, and its removal.

use weft_model::attribute::{self, TypeName};
use weft_model::signature::TypeSig;
use weft_model::{CustomAttributeId, Home, Resolver, Token};

use crate::Call;
use crate::wire::{Refusal, Reply, Value};

impl Call<'_> {
    pub(crate) fn about_attribute(&mut self, verb: &str, token: Token) -> Reply {
        let id: CustomAttributeId = token.id().ok_or_else(Refusal::protocol)?;
        match verb {
            "type" => self.type_ref_of(self.module.attribute_type(id)),
            "arguments" => {
                self.arguments(self.resolver().attribute_arguments(Home::Own, id)?.fixed)
            }
            "namedArguments" => {
                let named = self.resolver().attribute_arguments(Home::Own, id)?.named.into_iter();
                let pairs =
                    named.map(|it| Ok(Value::List(vec![it.name.into(), self.argument(it.value)?])));
                pairs.collect::<Reply<_>>().map(Value::List)
            }
            "remove" => {
                self.module.remove(id);
                self.run.has_edited = true;
                Ok(Value::Null)
            }
            _ => Err(Refusal::protocol()),
        }
    }

    pub(crate) fn attribute_name(&self, token: Token) -> String {
        let of = self.module.attribute_type(token.id().unwrap_or_default());
        self.module.type_name(self.module.generic_definition(of))
    }

    fn arguments(&mut self, values: Vec<attribute::Value>) -> Reply {
        values.into_iter().map(|value| self.argument(value)).collect::<Reply<_>>().map(Value::List)
    }

    fn argument(&mut self, value: attribute::Value) -> Reply {
        use attribute::Value::{Boxed, Scalar, Type, Vector};
        match value {
            Scalar(primitive, bits) => Ok(Value::Scalar(primitive, bits)),
            attribute::Value::String(text) => {
                Ok(text.as_deref().map(|it| String::from_utf8_lossy(it).into_owned()).into())
            }
            Type(Some(name)) => {
                self.named_type(&TypeName::parse(&name)?).map(|of| self.type_ref(of))
            }
            Vector(Some(items)) => self.arguments(items),
            Boxed(_, value) => self.argument(*value),
            Type(None) | Vector(None) => Ok(Value::Null),
        }
    }

    /// The type of a `typeof`, which the blob only names.
    fn named_type(&mut self, name: &TypeName) -> Reply<TypeSig> {
        let found =
            Resolver::new(self.module, self.references).resolve_type_name(Home::Own, name)?;
        let token = self.module.import_type(self.references, found)?;
        let arguments =
            name.arguments.iter().map(|it| self.named_type(it)).collect::<Reply<_>>()?;
        let named = self.signature_of(token)?.with_arguments(arguments);
        Ok(name.with_suffixes(named))
    }
}
