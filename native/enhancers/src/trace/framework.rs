//! References to the members of the target's framework that the trace calls.

use weft_model::signature::TypeSig;
use weft_model::{FrameworkType, Token, Unresolved};
use weft_toolkit::build::Importer;

pub(super) const STRING: FrameworkType = FrameworkType::STRING;
pub(super) const EXCEPTION: FrameworkType = FrameworkType::EXCEPTION;
pub(super) const TYPE: FrameworkType = FrameworkType::TYPE;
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

/// `string.Concat` of two to four strings.
pub(super) fn concat(framework: &mut Importer<'_, '_>, count: usize) -> Result<Token, Unresolved> {
    framework.static_method(STRING, "Concat", TypeSig::STRING, vec![TypeSig::STRING; count])
}

/// `Console.Error`, and the `WriteLine` that takes it and a string.
pub(super) fn standard_error(framework: &mut Importer<'_, '_>) -> Result<[Token; 2], Unresolved> {
    let writer = framework.class(TEXT_WRITER)?;
    Ok([
        framework.static_method(CONSOLE, "get_Error", writer, [])?,
        framework.instance_method(TEXT_WRITER, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?,
    ])
}

/// The calls that turn an object into the full name of its type.
pub(super) fn type_name(framework: &mut Importer<'_, '_>) -> Result<[Token; 2], Unresolved> {
    let of = framework.class(TYPE)?;
    Ok([
        framework.instance_method(FrameworkType::OBJECT, "GetType", of, [])?,
        framework.instance_method(TYPE, "get_FullName", TypeSig::STRING, [])?,
    ])
}
