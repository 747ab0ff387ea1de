//! Finds the attribute that an `[AdvisedAttribute]` parameter gets.

use weft_model::flags::semantics;
use weft_model::{Home, Table, Token, Unresolved};
use weft_toolkit::types::{Access, Type};

use super::{Binder, Origin, Unfit};
use crate::aspects::advice::Input;
use crate::aspects::attributes::{
    Found, Part, find_attribute, find_inherited, find_on_inherited_property,
};
use crate::aspects::creation::Creation;
use crate::aspects::host::{Seat, Subject};
use crate::aspects::records;

impl<'m, 'r: 'm> Binder<'_, 'm, 'r> {
    pub(super) fn attribute(
        &self,
        input: &Input<'r>,
        current: Option<&Subject>,
    ) -> Result<Option<Origin<'r>>, Unfit> {
        let Some(Found { home, id, class }) = self.nearest_attribute(&input.of, current)? else {
            return Ok(None);
        };
        let types = self.host.scope.types;
        let constructor =
            types.resolver.resolve_method(home, types.module(home).get(id).constructor)?;
        let arguments = types.resolver.attribute_arguments(home, id)?;
        let access = Access { types, host: self.host.scope.host };
        let creation = Creation { class: &class, home, constructor, arguments: &arguments };
        if !access.to_instance(&class)
            || !access.to_member(constructor)
            || !creation.has_visible_arguments(access)?
        {
            let name = self.name(&types.signature(&class));
            return Err(Unfit::Because(format!(
                "its type cannot create its {name}; make that public"
            )));
        }
        Ok(Some(Origin::Attribute { class, home, constructor, arguments }))
    }

    fn nearest_attribute(
        &self,
        wanted: &Type<'r>,
        current: Option<&Subject>,
    ) -> Result<Option<Found<'r>>, Unresolved> {
        let (host, types) = (self.host, self.host.scope.types);
        let property = current.and_then(|it| self.property_of(it));
        let mut rows = current.map_or(vec![host.method.token(), host.member], |it| vec![it.row]);
        rows.extend(
            property.iter().flat_map(|&it| records::rows_of_property(types.resolver.own, it)),
        );
        for row in rows {
            if let Some(found) = find_attribute(types, (Home::Own, row), wanted)? {
                return Ok(Some(found));
            }
        }
        let part = match (property, current.map(|it| it.seat)) {
            (Some(property), _) => return find_on_inherited_property(types, property, wanted),
            (_, Some(Seat::Argument(index))) => Part::Parameter(index as u16 + 1),
            (_, Some(Seat::Result)) => Part::Parameter(0),
            (_, None) => Part::Whole,
        };
        find_inherited(types, (host.method, part), wanted)
    }

    /// The property that has the value, or is about to get it.
    fn property_of(&self, subject: &Subject) -> Option<Token> {
        let (host, module) = (self.host, self.host.scope.types.resolver.own);
        let is_property = |row: Token| row.table() == Some(Table::Property);
        match subject.seat {
            _ if is_property(subject.row) => Some(subject.row),
            Seat::Argument(index) if is_property(host.member) => {
                let is_setter =
                    module.accessor(host.member, semantics::SETTER) == Some(host.method);
                (is_setter && index + 1 == host.arguments.len()).then_some(host.member)
            }
            Seat::Argument(_) if !host.method.token().is_null() => {
                records::declared_property(module, host.method, &subject.name)
            }
            _ => None,
        }
    }
}
