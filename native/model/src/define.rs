//! Adding types and members. An id is good at once, wherever the row lands in the written file.

use crate::signature::{MethodSig, TypeSig};
use crate::{
    CustomAttributeId, EventId, FieldId, GenericParamId, Id, MethodId, Module, ParamId, PropertyId,
    Row, Token, TypeDefId, rows,
};

impl Module {
    pub fn add_type(
        &mut self,
        namespace: &str,
        name: &str,
        flags: u32,
        extends: Token,
    ) -> TypeDefId {
        let (namespace, name) = (self.add_string(namespace), self.add_string(name));
        self.add(rows::TypeDef { flags, name, namespace, extends, ..Default::default() })
    }

    /// The caller repeats the enclosing type's generic parameters, as compilers do.
    pub fn add_nested_type(
        &mut self,
        enclosing: TypeDefId,
        name: &str,
        flags: u32,
        extends: Token,
    ) -> TypeDefId {
        let nested = self.add_type("", name, flags, extends);
        self.add(rows::NestedClass { nested, enclosing });
        nested
    }

    pub fn add_field(
        &mut self,
        owner: TypeDefId,
        name: &str,
        flags: u16,
        field_type: &TypeSig,
    ) -> FieldId {
        let (name, signature) =
            (self.add_string(name), self.add_blob(&field_type.encode_as_field()));
        self.add_child(owner, rows::Field { flags, name, signature })
    }

    pub fn add_method(
        &mut self,
        owner: TypeDefId,
        name: &str,
        flags: u16,
        signature: &MethodSig,
    ) -> MethodId {
        let (name, signature) = (self.add_string(name), self.add_blob(&signature.encode()));
        self.add_child(owner, rows::MethodDef { flags, name, signature, ..Default::default() })
    }

    /// `sequence` counts parameters from one; zero is the result.
    pub fn add_param(
        &mut self,
        method: MethodId,
        sequence: u16,
        name: &str,
        flags: u16,
    ) -> ParamId {
        let name = self.add_string(name);
        self.add_child(method, rows::Param { flags, sequence, name })
    }

    /// Gives a type or a method its next generic parameter.
    pub fn add_generic_param(
        &mut self,
        owner: impl Into<Token>,
        name: &str,
        flags: u16,
    ) -> GenericParamId {
        let owner = owner.into();
        let (number, name) = (self.generic_params(owner).count() as u16, self.add_string(name));
        self.add(rows::GenericParam { number, flags, owner, name })
    }

    pub fn add_property(
        &mut self,
        owner: TypeDefId,
        name: &str,
        signature: &MethodSig,
    ) -> PropertyId {
        let map = self.property_map(owner);
        let (name, signature) = (self.add_string(name), self.add_blob(&signature.encode()));
        self.add_child(map, rows::Property { flags: 0, name, signature })
    }

    pub fn add_event(&mut self, owner: TypeDefId, name: &str, event_type: Token) -> EventId {
        let map = self.event_map(owner);
        let name = self.add_string(name);
        self.add_child(map, rows::Event { flags: 0, name, event_type })
    }

    pub(crate) fn property_map(&mut self, parent: TypeDefId) -> Id<rows::PropertyMap> {
        self.map_of(parent, rows::PropertyMap { parent, ..Default::default() })
    }

    pub(crate) fn event_map(&mut self, parent: TypeDefId) -> Id<rows::EventMap> {
        self.map_of(parent, rows::EventMap { parent, ..Default::default() })
    }

    fn map_of<R: Row>(&mut self, owner: TypeDefId, new: R) -> Id<R> {
        let existing = self.rows_about::<R>(owner).next();
        existing.map_or_else(|| self.add(new), |(id, _)| id)
    }

    /// `value` is an encoded blob, such as [`attribute::NO_ARGUMENTS`](crate::attribute::NO_ARGUMENTS).
    pub fn add_attribute(
        &mut self,
        parent: impl Into<Token>,
        constructor: Token,
        value: &[u8],
    ) -> CustomAttributeId {
        let value = self.add_blob(value);
        self.add(rows::CustomAttribute { parent: parent.into(), constructor, value })
    }
}
