//! The form in which an entry stores its member's value.

use weft_model::signature::{Primitive, TypeSig};

use super::element::Element;
use super::{Declared, Remark, Result};
use crate::persistence::classes::converters::{self, EnumWords};
use crate::persistence::classes::{Conversion, Kind, Member, Scalar, without_nullable};

pub(super) struct Form {
    pub scalar: Scalar,
    pub of: TypeSig,
    pub converter: Option<Converter>,
}

#[derive(Clone)]
pub(in crate::persistence) enum Converter {
    Enum(EnumWords),
    /// For true and for false.
    Words(String, String),
    /// A struct as its one member, by its holder.
    Wrapper(usize),
    /// One of the model's, by name.
    Class(String),
}

impl Form {
    /// Of a key that no member holds.
    pub const HIDDEN_KEY: Self =
        Self { scalar: Scalar::Int64, of: TypeSig::Primitive(Primitive::Int64), converter: None };

    /// For a value object, that of the column which says whether there is one.
    pub fn of(code: Declared<'_, '_>, entry: &Element, member: &Member) -> Result<Self> {
        let module = code.resolver.own;
        let own = without_nullable(module, &member.field_type);
        let refuse = |name: &str, problem: &str| {
            Remark::about(entry, format!("The converter '{name}' of {} {problem}.", member.name))
        };
        let misfit = |name: &str, wanted: &str| {
            refuse(
                name,
                &format!("is for {wanted}, and not for a {}. Choose another", module.describe(own)),
            )
        };
        let text = |converter| Self {
            scalar: Scalar::Text,
            of: TypeSig::STRING,
            converter: Some(converter),
        };
        let usual = match &member.kind {
            Kind::Converted(Conversion::Class(name)) => Some(name.as_str()),
            Kind::Converted(Conversion::Wrapper(_)) => Some(converters::VALUE),
            _ => None,
        };
        match (entry.given("converter").or(usual), &member.kind) {
            (None, &Kind::Scalar { scalar }) => {
                Ok(Self { scalar, of: own.clone(), converter: None })
            }
            (None, _) => {
                let of = TypeSig::Primitive(Primitive::Boolean);
                Ok(Self { scalar: Scalar::Boolean, of, converter: None })
            }
            (Some(name), Kind::Embedded(_)) => Err(refuse(
                name,
                "cannot apply while the mapping has entries for the members of that value. Move their data into \
                 one column, and remove them",
            )),
            (Some(name), _) if converters::is_class(name) => {
                let converter = match code.model.converters.get(name) {
                    Some(Ok(converter)) => converter,
                    Some(Err(problem)) => return Err(refuse(name, problem)),
                    None => {
                        return Err(refuse(
                            name,
                            "is named in another assembly. Name it on the member",
                        ));
                    }
                };
                let wanted = module.describe(&converter.value);
                if wanted != module.describe(own) {
                    return Err(misfit(name, &format!("a {wanted}")));
                }
                let (scalar, of) = (converter.scalar, converter.stored.clone());
                Ok(Self { scalar, of, converter: Some(Converter::Class(name.to_owned())) })
            }
            (Some(name), _) if name.eq_ignore_ascii_case(converters::TEXT) => {
                let words =
                    EnumWords::of(code.resolver, own).ok_or_else(|| misfit(name, "an enum"))?;
                Ok(text(Converter::Enum(words)))
            }
            (Some(name), kind) if name.eq_ignore_ascii_case(converters::VALUE) => {
                if let &Kind::Converted(Conversion::Wrapper(holder)) = kind
                    && let [Member { kind: Kind::Scalar { scalar }, field_type, .. }] =
                        &code.model.holders[holder].members[..]
                {
                    let converter = Some(Converter::Wrapper(holder));
                    return Ok(Self { scalar: *scalar, of: field_type.clone(), converter });
                }
                Err(misfit(name, "a struct of this project with one member"))
            }
            (Some(name), Kind::Scalar { scalar: Scalar::Boolean }) => {
                match name.split('/').map(str::trim).collect::<Vec<_>>()[..] {
                    [yes, no] if yes != no => Ok(text(Converter::Words(yes.into(), no.into()))),
                    _ => Err(refuse(name, "is not two words that differ. Write them as in Y/N")),
                }
            }
            (Some(name), _) => Err(misfit(name, "a bool")),
        }
    }

    /// Whether the database can number a key of this form, or Weft can make one up.
    pub fn can_be_generated(&self) -> bool {
        self.scalar != Scalar::Text && self.scalar.is_usual_key(&self.of)
    }
}
