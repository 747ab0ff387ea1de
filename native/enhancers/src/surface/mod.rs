//! Carries edits that cannot be repeated, such as a custom enhancer's, over to the reference assembly.
//!
//! That assembly has the same declarations under other ids, less bodies and private members. So each declaration
//! that an edit touched is found there by name, or added, and then made to match.

mod places;

use std::collections::BTreeSet;

use places::Places;
use weft_model::flags::{field, method, param};
use weft_model::il::{Body, Op};
use weft_model::{
    CustomAttributeId, FieldId, Id, MethodId, Module, ParamId, Result, Row, Token, TypeDefId, rows,
};

/// Gives `reference` what was declared between `before` and `after`. Returns whether it may have changed.
pub fn mirror(before: &Module, after: &Module, reference: &mut Module) -> Result<bool> {
    let touched = touched_declarations(before, after);
    if touched.is_empty() {
        return Ok(false);
    }
    let mut mirror = Mirror { before, after, places: Places::new(after, reference) };
    let mut found = BTreeSet::new();
    for declaration in touched {
        found.extend(mirror.places.of(declaration).map(|place| (declaration, place)));
    }
    let is_changed = !found.is_empty();
    // Matching one declaration can add another, such as the constructor of its attribute.
    while let Some((declaration, place)) = found.pop_first().or_else(|| mirror.places.added.pop()) {
        mirror.declaration(declaration, place)?;
    }
    Ok(is_changed)
}

/// The types, members, module and assembly that have a row which was added, changed or removed.
fn touched_declarations(before: &Module, after: &Module) -> BTreeSet<Token> {
    let mut touched = BTreeSet::new();
    macro_rules! note {
        ($($table:ident: |$id:pat_param, $row:pat_param| $subject:expr;)*) => {$(
            for id in (1..=after.row_count(rows::$table::TABLE)).map(Id::<rows::$table>::new) {
                let [old, new] = [before, after].map(|it| it.contains(id.token()).then(|| it.get(id)));
                if let Some($row) = new.or(old).filter(|_| old != new) {
                    let $id = id;
                    touched.insert(declaration_of(after, $subject.into()));
                }
            }
        )*};
    }
    note! {
        TypeDef: |id, _| id;
        Field: |id, _| id;
        MethodDef: |id, _| id;
        Property: |id, _| id;
        Event: |id, _| id;
        Param: |id, _| id;
        GenericParam: |id, _| id;
        GenericParamConstraint: |id, _| id;
        InterfaceImpl: |id, _| id;
        Constant: |_, row| row.parent;
        CustomAttribute: |_, row| row.parent;
        MethodSemantics: |_, row| row.association;
        MethodImpl: |_, row| row.class;
        ClassLayout: |_, row| row.parent;
        FieldLayout: |_, row| row.field;
    }
    touched
}

fn declaration_of(module: &Module, part: Token) -> Token {
    if let Some(id) = part.id::<rows::Param>() {
        module.owner::<_, rows::MethodDef>(id).token()
    } else if let Some(id) = part.id::<rows::GenericParamConstraint>() {
        module.get(module.get(id).owner).owner
    } else if let Some(id) = part.id::<rows::GenericParam>() {
        module.get(id).owner
    } else {
        part.id::<rows::InterfaceImpl>().map_or(part, |id| module.get(id).class.token())
    }
}

struct Mirror<'a> {
    before: &'a Module,
    after: &'a Module,
    places: Places<'a>,
}

impl Mirror<'_> {
    fn declaration(&mut self, own: Token, place: Token) -> Result<()> {
        if let Some((own, place)) = own.id().zip(place.id()) {
            self.type_def(own, place);
        } else if let Some((own, place)) = own.id().zip(place.id()) {
            self.field(own, place);
        } else if let Some((own, place)) = own.id().zip(place.id()) {
            self.method(own, place)?;
        }
        self.replace(own, place, |places, row: rows::MethodSemantics| {
            let method = places.of(row.method.token())?.id()?;
            Some(rows::MethodSemantics { method, association: place, ..row })
        });
        self.generic_params(own, place);
        self.annotations(own, place);
        Ok(())
    }

    fn type_def(&mut self, own: TypeDefId, place: TypeDefId) {
        let rows::TypeDef { flags, extends, .. } = self.after.get(own);
        let extends = self.places.of(extends).unwrap_or_default();
        self.places.reference.update(place, |row| *row = rows::TypeDef { flags, extends, ..*row });
        for (id, row) in self.after.rows_about::<rows::InterfaceImpl>(own) {
            if let Some(interface) = self.places.of(row.interface) {
                let copy =
                    self.include(place.token(), rows::InterfaceImpl { class: place, interface });
                self.annotations(id.token(), copy);
            }
        }
        self.replace(own.token(), place.token(), |_, row: rows::ClassLayout| {
            Some(rows::ClassLayout { parent: place, ..row })
        });
        self.replace(own.token(), place.token(), |places, row: rows::MethodImpl| {
            let (body, declaration) = (places.of(row.body)?, places.of(row.declaration)?);
            Some(rows::MethodImpl { class: place, body, declaration })
        });
    }

    fn field(&mut self, own: FieldId, place: FieldId) {
        let flags = self.after.get(own).flags;
        let kept = field::HAS_RVA | field::HAS_MARSHAL;
        self.places.reference.update(place, |row| row.flags = merge(flags, row.flags, kept));
        self.replace(own.token(), place.token(), |_, row: rows::FieldLayout| {
            Some(rows::FieldLayout { field: place, ..row })
        });
    }

    fn method(&mut self, own: MethodId, place: MethodId) -> Result<()> {
        let (after, reference) = (self.after, &mut *self.places.reference);
        let rows::MethodDef { flags, impl_flags, .. } = after.get(own);
        reference.update(place, |row| {
            row.flags = merge(flags, row.flags, method::PINVOKE | method::HAS_SECURITY);
            row.impl_flags = impl_flags;
        });
        match (after.has_body(own), reference.has_body(place)) {
            (true, false) => {
                reference
                    .set_body(place, Body::default().emit(Op::Ldnull, ()).emit(Op::Throw, ()))?;
            }
            (false, true) => reference.remove_body(place)?,
            _ => {}
        }
        for id in after.params(own) {
            let copy = self.param(id, place);
            self.annotations(id.token(), copy.token());
        }
        Ok(())
    }

    fn param(&mut self, own: ParamId, method: MethodId) -> ParamId {
        let (row, reference) = (self.after.get(own), &mut *self.places.reference);
        let found = reference.params(method).find(|&id| reference.get(id).sequence == row.sequence);
        let id = found.unwrap_or_else(|| reference.add_param(method, row.sequence, "", 0));
        let name = reference.add_string(self.after.string(row.name));
        reference.update(id, |old| {
            *old =
                rows::Param { flags: merge(row.flags, old.flags, param::HAS_MARSHAL), name, ..row };
        });
        id
    }

    fn generic_params(&mut self, own: Token, place: Token) {
        for (id, row) in self.after.generic_params(own) {
            let reference = &mut *self.places.reference;
            let found = reference.generic_params(place).find(|(_, it)| it.number == row.number);
            let name = self.after.string(row.name);
            let owner =
                found.map_or_else(|| reference.add_generic_param(place, name, 0), |it| it.0);
            reference.update(owner, |copy| copy.flags = row.flags);
            self.annotations(id.token(), owner.token());
            for (id, row) in self.after.rows_about::<rows::GenericParamConstraint>(id) {
                if let Some(constraint) = self.places.of(row.constraint) {
                    let copy = rows::GenericParamConstraint { owner, constraint };
                    let copy = self.include(owner.token(), copy);
                    self.annotations(id.token(), copy);
                }
            }
        }
    }

    /// The default value and the attributes.
    fn annotations(&mut self, own: Token, place: Token) {
        let (before, after) = (self.before, self.after);
        self.replace(own, place, |places, row: rows::Constant| {
            let value = places.reference.add_blob(after.blob(row.value));
            Some(rows::Constant { parent: place, value, ..row })
        });
        for removed in before.attributes(own).filter(|id| !after.contains(id.token())) {
            if let Some((_, Some(copy))) = self.find_attribute(before.get(removed), place) {
                self.places.reference.remove(copy);
            }
        }
        // Of its own attributes, the compiler has left out what only an implementation needs.
        let is_bare = self.places.reference.attributes(place).next().is_none();
        for id in after.attributes(own).filter(|id| is_bare || !before.contains(id.token())) {
            let row = after.get(id);
            if let Some((constructor, None)) = self.find_attribute(row, place) {
                self.places.reference.add_attribute(place, constructor, after.blob(row.value));
            }
        }
    }

    /// The place of the attribute's constructor, and the attribute on `parent` that equals it.
    fn find_attribute(
        &mut self,
        attribute: rows::CustomAttribute,
        parent: Token,
    ) -> Option<(Token, Option<CustomAttributeId>)> {
        let constructor = self.places.of(attribute.constructor)?;
        let (reference, value) = (&*self.places.reference, self.after.blob(attribute.value));
        let mut present = reference.rows_about::<rows::CustomAttribute>(parent);
        let equal = present
            .find(|(_, it)| it.constructor == constructor && reference.blob(it.value) == value);
        Some((constructor, equal.map(|(id, _)| id)))
    }

    /// Adds a row about `place`, unless it is there.
    fn include<R: Row + PartialEq>(&mut self, place: Token, row: R) -> Token {
        let reference = &mut *self.places.reference;
        let found = reference.rows_about::<R>(place).find(|(_, other)| *other == row);
        found.map_or_else(|| reference.add(row), |(id, _)| id).token()
    }

    /// Makes the rows about `place` copies of those about `own`.
    fn replace<R: Row>(
        &mut self,
        own: Token,
        place: Token,
        copy: impl Fn(&mut Places<'_>, R) -> Option<R>,
    ) {
        let reference = &mut *self.places.reference;
        let old: Vec<_> = reference.rows_about::<R>(place).map(|(id, _)| id).collect();
        old.into_iter().for_each(|id| reference.remove(id));
        for (_, row) in self.after.rows_about::<R>(own) {
            if let Some(row) = copy(&mut self.places, row) {
                self.places.reference.add(row);
            }
        }
    }
}

/// The `kept` bits announce rows that are not copied.
fn merge(new: u16, old: u16, kept: u16) -> u16 {
    new & !kept | old & kept
}
