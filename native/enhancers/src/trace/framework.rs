//! References to the members of the target's framework that the trace calls.

use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, Module, References, Token, Unresolved};

pub(super) const STRING: FrameworkType = FrameworkType::core("System", "String");
pub(super) const EXCEPTION: FrameworkType = FrameworkType::core("System", "Exception");
pub(super) const TYPE: FrameworkType = FrameworkType::core("System", "Type");
pub(super) const THREAD: FrameworkType = threading("Thread");

const CONSOLE: FrameworkType =
    FrameworkType { namespace: "System", name: "Console", assemblies: &["System.Console"] };
const TEXT_WRITER: FrameworkType =
    FrameworkType { namespace: "System.IO", name: "TextWriter", assemblies: &["System.IO"] };

pub(super) const fn threading(name: &'static str) -> FrameworkType {
    FrameworkType {
        namespace: "System.Threading",
        name,
        assemblies: &["System.Threading.Thread", "System.Threading"],
    }
}

pub(super) struct Framework<'a> {
    pub module: &'a mut Module,
    pub references: &'a dyn References,
}

impl Framework<'_> {
    pub fn token(&mut self, of: FrameworkType) -> Result<Token, Unresolved> {
        self.module.framework_type(self.references, of)
    }

    pub fn class(&mut self, of: FrameworkType) -> Result<TypeSig, Unresolved> {
        self.token(of).map(TypeSig::Class)
    }

    pub fn function(
        &mut self,
        owner: FrameworkType,
        name: &str,
        result: TypeSig,
        params: impl Into<Vec<TypeSig>>,
    ) -> Result<Token, Unresolved> {
        let owner = self.token(owner)?;
        Ok(self.module.method_ref(owner, name, &MethodSig::new_static(result, params)))
    }

    pub fn method(
        &mut self,
        owner: FrameworkType,
        name: &str,
        result: TypeSig,
        params: impl Into<Vec<TypeSig>>,
    ) -> Result<Token, Unresolved> {
        let owner = self.token(owner)?;
        Ok(self.module.method_ref(owner, name, &MethodSig::new_instance(result, params)))
    }

    /// `string.Concat` of two to four strings.
    pub fn concat(&mut self, count: usize) -> Result<Token, Unresolved> {
        self.function(STRING, "Concat", TypeSig::STRING, vec![TypeSig::STRING; count])
    }

    /// `Console.Error`, and the `WriteLine` that takes it and a string.
    pub fn standard_error(&mut self) -> Result<[Token; 2], Unresolved> {
        let writer = self.class(TEXT_WRITER)?;
        Ok([
            self.function(CONSOLE, "get_Error", writer, [])?,
            self.method(TEXT_WRITER, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?,
        ])
    }

    /// The calls that turn an object into the full name of its type.
    pub fn type_name(&mut self) -> Result<[Token; 2], Unresolved> {
        let of = self.class(TYPE)?;
        Ok([
            self.method(FrameworkType::OBJECT, "GetType", of, [])?,
            self.method(TYPE, "get_FullName", TypeSig::STRING, [])?,
        ])
    }
}
