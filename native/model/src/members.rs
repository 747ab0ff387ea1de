//! From a type to its members and back.

use crate::signature::{MethodSig, TypeSig};
use crate::{
    EventId, FieldId, Id, MethodId, Module, ParamId, PropertyId, Row, Str, Table, Token, TypeDefId,
    flags, rows,
};

impl Module {
    pub fn methods(&self, owner: TypeDefId) -> impl Iterator<Item = MethodId> {
        self.children(owner)
    }

    pub fn fields(&self, owner: TypeDefId) -> impl Iterator<Item = FieldId> {
        self.children(owner)
    }

    pub fn properties(&self, owner: TypeDefId) -> impl Iterator<Item = PropertyId> {
        self.rows_about::<rows::PropertyMap>(owner).flat_map(|(map, _)| self.children(map))
    }

    pub fn events(&self, owner: TypeDefId) -> impl Iterator<Item = EventId> {
        self.rows_about::<rows::EventMap>(owner).flat_map(|(map, _)| self.children(map))
    }

    /// The rows that name or annotate parameters. Sequence 0 is the result, and a parameter may have no row.
    pub fn params(&self, method: MethodId) -> impl Iterator<Item = ParamId> {
        self.children(method)
    }

    /// The accessors of a property or an event, each with its [`flags::semantics`].
    pub fn accessors(&self, member: impl Into<Token>) -> impl Iterator<Item = (u16, MethodId)> {
        self.rows_about::<rows::MethodSemantics>(member).map(|(_, row)| (row.semantics, row.method))
    }

    /// The generic parameters of a type or a method.
    pub fn generic_params(
        &self,
        owner: impl Into<Token>,
    ) -> impl Iterator<Item = (Id<rows::GenericParam>, rows::GenericParam)> {
        self.rows_about(owner)
    }

    /// What `!n` or `!!n` stands for in a type, a field or a method. `None` for any other type.
    pub fn type_parameter(
        &self,
        member: impl Into<Token>,
        of: &TypeSig,
    ) -> Option<(Id<rows::GenericParam>, rows::GenericParam)> {
        let member = member.into();
        let (owner, number) = match *of {
            TypeSig::TypeParam(number) => {
                (self.member_parts(member).map_or(member, |(owner, _)| owner), number)
            }
            TypeSig::MethodParam(number) => (member, number),
            _ => return None,
        };
        self.generic_params(owner).nth(number as usize)
    }

    /// The type of a field or a method.
    #[inline]
    pub fn declaring_type<R: Row>(&self, member: Id<R>) -> TypeDefId {
        self.owner(member)
    }

    pub fn find_method(&self, owner: TypeDefId, name: &str) -> Option<MethodId> {
        self.members_named(owner, Table::MethodDef, name).first()?.id()
    }

    pub fn find_field(&self, owner: TypeDefId, name: &str) -> Option<FieldId> {
        self.members_named(owner, Table::Field, name).first()?.id()
    }

    pub fn find_property(&self, owner: TypeDefId, name: &str) -> Option<PropertyId> {
        self.members_named(owner, Table::Property, name).first()?.id()
    }

    pub fn find_event(&self, owner: TypeDefId, name: &str) -> Option<EventId> {
        self.members_named(owner, Table::Event, name).first()?.id()
    }

    /// The accessor with that role among the [`flags::semantics`].
    pub fn accessor(&self, member: impl Into<Token>, role: u16) -> Option<MethodId> {
        self.accessors(member).find(|&(other, _)| other == role).map(|(_, method)| method)
    }

    /// The interfaces that a type lists itself.
    pub fn interfaces(&self, id: TypeDefId) -> impl Iterator<Item = Token> {
        self.rows_about::<rows::InterfaceImpl>(id).map(|(_, row)| row.interface)
    }

    /// The constructor without parameters, however visible.
    pub fn default_constructor(&self, owner: TypeDefId) -> Option<MethodId> {
        let signature = MethodSig::new_instance(TypeSig::VOID, []);
        let mut found = self.overloads(owner, ".ctor", self, &signature).into_iter();
        found.find(|&it| !self.is_static(it))
    }

    /// The method that a `MethodSpec` instantiates; any other token as it is.
    #[inline]
    pub fn uninstantiated(&self, token: Token) -> Token {
        token.id::<rows::MethodSpec>().map_or(token, |id| self.get(id).method)
    }

    /// The type, as the token names it, and the name of a field, a method or a reference to one.
    /// A global member of another module has a `ModuleRef` in place of the type.
    pub fn member_parts(&self, token: Token) -> Option<(Token, Str)> {
        let token = self.uninstantiated(token);
        let method = |id: MethodId| (self.declaring_type(id).token(), self.get(id).name);
        match token.table()? {
            Table::MethodDef => token.id().map(method),
            Table::Field => {
                token.id().map(|id: FieldId| (self.declaring_type(id).token(), self.get(id).name))
            }
            Table::MemberRef => {
                let row = self.get(token.id::<rows::MemberRef>()?);
                // A call with variable arguments names the method itself as its parent.
                Some(row.parent.id().map_or((row.parent, row.name), method))
            }
            _ => None,
        }
    }

    /// The type and the name of a field, a method, a property or an event that this module defines.
    pub fn declared_member(&self, token: Token) -> Option<(TypeDefId, Str)> {
        if let Some(id) = token.id::<rows::Property>() {
            Some((self.get::<rows::PropertyMap>(self.owner(id)).parent, self.get(id).name))
        } else if let Some(id) = token.id::<rows::Event>() {
            Some((self.get::<rows::EventMap>(self.owner(id)).parent, self.get(id).name))
        } else if matches!(token.table()?, Table::Field | Table::MethodDef) {
            self.member_parts(token).and_then(|(owner, name)| Some((owner.id()?, name)))
        } else {
            None
        }
    }

    pub fn is_static(&self, method: MethodId) -> bool {
        self.get(method).flags & flags::method::STATIC != 0
    }

    pub fn is_instance_constructor(&self, method: MethodId) -> bool {
        self.string_is(self.get(method).name, ".ctor") && !self.is_static(method)
    }

    pub fn is_interface(&self, id: TypeDefId) -> bool {
        self.get(id).flags & flags::type_def::INTERFACE != 0
    }

    pub fn is_enum(&self, id: TypeDefId) -> bool {
        self.is_type(self.get(id).extends, "System", "Enum")
    }

    pub fn is_value_type(&self, id: TypeDefId) -> bool {
        self.is_enum(id)
            || self.is_type(self.get(id).extends, "System", "ValueType")
                && !self.is_type(id, "System", "Enum")
    }
}
