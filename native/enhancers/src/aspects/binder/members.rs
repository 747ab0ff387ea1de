//! Finds the field or the property that a `[Member]` parameter gets.

use std::ops::Range;

use weft_model::{Definition, Home};

use super::{Binder, Inferred, Unfit};
use crate::aspects::advice::{Advice, Input, Passing};
use crate::aspects::host::Offer;
use crate::aspects::member::{Member, Reach, Readable, Wanted};

impl<'m, 'r: 'm> Binder<'_, 'm, 'r> {
    pub(super) fn member(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        name: Option<&str>,
        inferred: &Inferred<'r>,
    ) -> Result<&Member<'r>, Unfit> {
        let readable = self.host.members.readable(self.host.scope.types, self.host.scope.host)?;
        let index = match name {
            Some(name) => readable.by_name.get(name).copied(),
            None => {
                self.member_by_type(advice, input, readable, inferred).map_err(Unfit::Because)?
            }
        };
        let Some(member) = index.map(|it| &readable.all[it]) else {
            let wanted = name.map_or_else(
                || format!("of type {}", self.name(&input.of)),
                |name| format!("named '{name}'"),
            );
            return Err(Unfit::Because(format!(
                "its type can see no field or property {wanted} for the parameter '{}' of {}; add one. A \
                 primary-constructor parameter has no field unless a member uses it",
                input.name, advice.name
            )));
        };
        if member.access == Reach::Getter(Definition { home: Home::Own, id: self.host.method }) {
            return Err(Unfit::Circular);
        }
        if !member.is_static && self.host.this().is_none() {
            return Err(Unfit::Because(format!(
                "it has no instance whose '{}' {} could get; narrow the aspect with Members.Instance",
                member.name, advice.name
            )));
        }
        Ok(member)
    }

    /// The choice is kept, or each method of a class would try each of its members.
    pub(super) fn member_by_type(
        &self,
        advice: &Advice<'r>,
        input: &Input<'r>,
        readable: &Readable<'r>,
        inferred: &Inferred<'r>,
    ) -> Result<Option<usize>, String> {
        let Input { name, of, passing, .. } = input;
        let wanted = Wanted {
            advice: advice.method,
            parameter: name.clone(),
            of: of.clone(),
            passing: *passing,
            inferred: inferred.clone(),
        };
        let among = |places: Range<usize>| {
            let offers = places.map(|place| {
                let Member { name, of, .. } = readable.all[place].clone();
                (place, Offer { name, of, passing: Passing::Value, is_incoming: false })
            });
            self.only(advice, input, offers, inferred, "[Member(\"name\")]")
        };
        let mut chosen = self.host.members.chosen.borrow_mut();
        let choice =
            chosen.entry(wanted).or_insert_with(|| match among(0..readable.first_of_friends) {
                Ok(None) => among(readable.first_of_friends..readable.all.len()),
                choice => choice,
            });
        choice.clone()
    }
}
