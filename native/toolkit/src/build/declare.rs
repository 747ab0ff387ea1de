//! Gives a type members, each with one call.

use weft_model::flags::{access, method, semantics};
use weft_model::il::Body;
use weft_model::signature::{MethodSig, TypeSig, convention};
use weft_model::{EventId, MethodId, Module, PropertyId, Result, Token, TypeDefId, rows};

/// The accessors of a property or an event, each with its role among the [`semantics`].
pub type Accessors<'a> = &'a [(u16, MethodId)];

/// A type of the edited module. Signatures and tokens are in that module's terms.
pub struct TypeBuilder<'a> {
    pub module: &'a mut Module,
    pub id: TypeDefId,
}

impl<'a> TypeBuilder<'a> {
    pub fn new(module: &'a mut Module, id: TypeDefId) -> Self {
        Self { module, id }
    }

    /// Lists the interface, unless the type does already.
    pub fn interface(&mut self, of: &TypeSig) {
        let interface = self.module.type_token(of);
        if !self.module.interfaces(self.id).any(|listed| listed == interface) {
            self.module.add(rows::InterfaceImpl { class: self.id, interface });
        }
    }

    /// A method that is yet to get its body. The signature says whether it is static.
    pub fn declare(&mut self, name: &str, flags: u16, signature: &MethodSig) -> MethodId {
        let kind =
            if signature.convention & convention::HAS_THIS == 0 { method::STATIC } else { 0 };
        self.module.add_method(self.id, name, flags | kind | method::HIDE_BY_SIG, signature)
    }

    pub fn method(
        &mut self,
        name: &str,
        flags: u16,
        signature: &MethodSig,
        body: &Body,
    ) -> Result<MethodId> {
        let id = self.declare(name, flags, signature);
        self.module.set_body(id, body).map(|()| id)
    }

    /// The static constructor of a type that has none.
    pub fn initializer(&mut self, body: &Body) -> Result<MethodId> {
        let flags = access::PRIVATE | method::SPECIAL_NAME | method::RT_SPECIAL_NAME;
        self.method(".cctor", flags, &MethodSig::new_static(TypeSig::VOID, []), body)
    }

    /// Declares the override of a base class's virtual method, by its name and signature.
    pub fn override_of(&mut self, declaration: Token, visibility: u16) -> Result<MethodId> {
        let name = self.module.member_parts(declaration).unwrap_or_default().1;
        let (name, signature) =
            (self.module.string(name).to_owned(), self.module.call_sig(declaration)?);
        Ok(self.declare(&name, visibility | method::VIRTUAL, &signature))
    }

    /// Declares a method that implements one of an interface whatever its name. `flags` give its visibility, and make
    /// it final or not.
    pub fn explicit_implementation(
        &mut self,
        declaration: Token,
        name: &str,
        flags: u16,
        signature: &MethodSig,
    ) -> MethodId {
        let flags = match signature.has_implicit_this() {
            true => flags | method::VIRTUAL | method::NEW_SLOT,
            false => flags & !method::FINAL,
        };
        let body = self.declare(name, flags, signature);
        self.module.add(rows::MethodImpl { class: self.id, body: body.token(), declaration });
        body
    }

    /// Lets an instance method of the type implement one of an interface, as C# does for a method that fits.
    pub fn implement_with(&mut self, body: MethodId, declaration: Token) {
        if self.module.get(body).flags & method::VIRTUAL == 0 {
            let sealed = method::VIRTUAL | method::NEW_SLOT | method::FINAL;
            self.module.update(body, |row| row.flags |= sealed);
        }
        self.module.add(rows::MethodImpl { class: self.id, body: body.token(), declaration });
    }

    pub fn property(
        &mut self,
        name: &str,
        signature: &MethodSig,
        accessors: Accessors<'_>,
    ) -> PropertyId {
        let convention = signature.convention & !convention::KIND | convention::PROPERTY;
        let id =
            self.module.add_property(self.id, name, &MethodSig { convention, ..signature.clone() });
        self.associate(id.token(), accessors);
        id
    }

    pub fn event(&mut self, name: &str, handler: Token, accessors: Accessors<'_>) -> EventId {
        let id = self.module.add_event(self.id, name, handler);
        self.associate(id.token(), accessors);
        id
    }

    fn associate(&mut self, association: Token, accessors: Accessors<'_>) {
        for &(role, method) in accessors {
            if role != semantics::OTHER {
                self.module.update(method, |row| row.flags |= method::SPECIAL_NAME);
            }
            self.module.add(rows::MethodSemantics { semantics: role, method, association });
        }
    }
}
