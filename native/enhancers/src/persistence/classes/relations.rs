//! Reads `[Relation]`.

use weft_model::attribute::Value;
use weft_model::signature::TypeSig;
use weft_model::{CustomAttributeId, Home};
use weft_toolkit::Failure;

use super::annotations::Annotations;
use super::declarations::Declaration;
use super::members::{Reader, Refusal};
use super::required::is_required;
use super::{DeleteRule, Kind, Relation};
use crate::persistence::codes;

impl<'a, 'r: 'a> Reader<'a, 'r> {
    pub(super) fn class_of(&self, of: &TypeSig) -> Option<usize> {
        self.classes.get(&of.token()?.id()?).copied()
    }

    /// The item type of a list, and whether the list is a `List<T>`.
    pub(super) fn list_of<'s>(&self, of: &'s TypeSig) -> Option<(&'s TypeSig, bool)> {
        let (token, item) = (of.token()?, of.arguments().first()?);
        let is = |name| self.resolver.own.is_type(token, "System.Collections.Generic", name);
        (is("List`1") || is("IList`1") || is("ICollection`1")).then(|| (item, is("List`1")))
    }

    pub(super) fn relation(
        &self,
        (declaration, annotations): (&Declaration<'_>, &Annotations),
        attribute: CustomAttributeId,
        of: &TypeSig,
    ) -> Result<Result<Kind, Refusal>, Failure> {
        let refuse = |reason| Ok(Err((codes::INVALID_RELATION, reason)));
        if !self.open.is_empty() {
            return refuse(
                "a value object has no relations. Move it to the persistent class".into(),
            );
        }
        let list = self.list_of(of);
        let Some(target) = self.class_of(list.map_or(of, |(item, _)| item)) else {
            return refuse(format!(
                "a relation cannot be a {}. Use a [Persistent] class of this project, or a List<T>, IList<T> \
                 or ICollection<T> of one",
                self.resolver.own.describe(of)
            ));
        };
        let arguments = self.resolver.attribute_arguments(Home::Own, attribute)?;
        let number = |name| arguments.named(name).and_then(Value::as_integer);
        let inverse = arguments.named("Inverse").and_then(Value::as_str).map(str::to_owned);
        let relation = Relation {
            target,
            is_owned: number("Owned") == Some(1),
            is_required: list.is_none() && is_required(self.resolver.own, declaration)?,
            is_inverse_binding: inverse.is_some(),
            inverse: inverse.or_else(|| annotations.inverse.clone()),
            on_delete: DeleteRule::ALL
                .into_iter()
                .find(|&it| Some(it as i64) == number("OnDelete")),
        };
        Ok(Ok(match list {
            Some((_, is_concrete)) => Kind::List { relation, is_concrete },
            None => Kind::Reference(relation),
        }))
    }
}
