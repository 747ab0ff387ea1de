//! The injected method that turns a value into one short line.

use weft_model::il::{Body, Handler, HandlerKind, Op, Span};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;

use super::framework::{EXCEPTION, STRING, concat, type_name};
use super::runtime::Runtime;

const LONGEST: i32 = 100;
const ESCAPES: [(&str, &str); 2] = [("\r", "\\r"), ("\n", "\\n")];

const CONVERT: FrameworkType = FrameworkType {
    namespace: "System",
    name: "Convert",
    assemblies: &["System.Runtime.Extensions"],
};
const CULTURE: FrameworkType = FrameworkType {
    namespace: "System.Globalization",
    name: "CultureInfo",
    assemblies: &["System.Globalization"],
};
const PROVIDER: FrameworkType = FrameworkType::core("System", "IFormatProvider");

/// `string Describe(object value, bool quotes)`, which never throws.
pub(super) fn add(
    framework: &mut Importer<'_, '_>,
    runtime: &Runtime,
) -> Result<MethodId, Failure> {
    let mut body = Body::default();
    let (text, done) = (body.add_local(TypeSig::STRING), body.new_label());
    let try_start = body
        .emit(Op::Ldstr, framework.module.literal("null")?)
        .emit(Op::Stloc, text)
        .load_argument(0)
        .emit(Op::Brfalse, done)
        .here();
    push_text(framework, &mut body)?;
    shorten(framework, &mut body)?;
    for (raw, escaped) in ESCAPES {
        body.emit(Op::Ldstr, framework.module.literal(raw)?)
            .emit(Op::Ldstr, framework.module.literal(escaped)?);
        body.emit(
            Op::Callvirt,
            framework.instance_method(STRING, "Replace", TypeSig::STRING, [TypeSig::STRING; 2])?,
        );
    }
    let (quote, end) = (framework.module.literal("\"")?, body.new_label());
    body.emit(Op::Stloc, text).load_argument(1).emit(Op::Brfalse, end);
    body.load_argument(0)
        .emit(Op::Isinst, framework.framework_type(STRING)?)
        .emit(Op::Brfalse, end);
    body.emit(Op::Ldstr, quote)
        .emit(Op::Ldloc, text)
        .emit(Op::Ldstr, quote)
        .emit(Op::Call, concat(framework, 3)?);
    let start = body.emit(Op::Stloc, text).place(end).emit(Op::Leave, done).here();

    type_name(framework)?.into_iter().for_each(|step| _ = body.emit(Op::Callvirt, step));
    body.emit(Op::Stloc, text)
        .emit(Op::Ldstr, framework.module.literal("<ToString threw ")?)
        .emit(Op::Ldloc, text);
    body.emit(Op::Ldstr, framework.module.literal(">")?).emit(Op::Call, concat(framework, 3)?);
    body.emit(Op::Stloc, text)
        .emit(Op::Leave, done)
        .place(done)
        .emit(Op::Ldloc, text)
        .emit(Op::Ret, ());
    let kind = HandlerKind::Catch(framework.framework_type(FrameworkType::OBJECT)?);
    body.handlers.push(Handler {
        kind,
        protected: Span { start: try_start, end: start },
        handler: Span { start, end: done },
    });
    let signature = MethodSig::new_static(TypeSig::STRING, [TypeSig::OBJECT, TypeSig::BOOLEAN]);
    runtime.add_method(framework.module, "Describe", &signature, &body)
}

/// An exception's own `ToString` would bring its stack trace.
fn push_text(framework: &mut Importer<'_, '_>, body: &mut Body) -> Result<(), Failure> {
    let (other, done) = (body.new_label(), body.new_label());
    let exception = framework.framework_type(EXCEPTION)?;
    body.load_argument(0).emit(Op::Isinst, exception).emit(Op::Brfalse, other).load_argument(0);
    type_name(framework)?.into_iter().for_each(|step| _ = body.emit(Op::Callvirt, step));
    body.emit(Op::Ldstr, framework.module.literal(": ")?)
        .load_argument(0)
        .emit(Op::Castclass, exception);
    body.emit(
        Op::Callvirt,
        framework.instance_method(EXCEPTION, "get_Message", TypeSig::STRING, [])?,
    );
    body.emit(Op::Call, concat(framework, 3)?).emit(Op::Br, done);

    let (culture, provider) = (framework.class(CULTURE)?, framework.class(PROVIDER)?);
    body.place(other)
        .load_argument(0)
        .emit(Op::Call, framework.static_method(CULTURE, "get_InvariantCulture", culture, [])?);
    body.emit(
        Op::Call,
        framework.static_method(
            CONVERT,
            "ToString",
            TypeSig::STRING,
            [TypeSig::OBJECT, provider],
        )?,
    );
    // This makes the empty string of a null.
    body.emit(Op::Ldnull, ()).emit(Op::Call, concat(framework, 2)?).place(done);
    Ok(())
}

/// Cuts the string on the stack, though not inside a surrogate pair.
fn shorten(framework: &mut Importer<'_, '_>, body: &mut Body) -> Result<(), Failure> {
    let (text, short) = (body.add_local(TypeSig::STRING), body.new_label());
    body.emit(Op::Dup, ()).emit(Op::Dup, ()).emit(Op::Stloc, text);
    body.emit(Op::Callvirt, framework.instance_method(STRING, "get_Length", TypeSig::INT32, [])?);
    body.emit(Op::LdcI4, LONGEST).emit(Op::Ble, short);
    body.emit(Op::LdcI4, 0)
        .emit(Op::LdcI4, LONGEST)
        .emit(Op::Ldloc, text)
        .emit(Op::LdcI4, LONGEST - 1);
    let character = FrameworkType::core("System", "Char");
    body.emit(
        Op::Call,
        framework.static_method(
            character,
            "IsHighSurrogate",
            TypeSig::BOOLEAN,
            [TypeSig::STRING, TypeSig::INT32],
        )?,
    );
    body.emit(Op::Sub, ()).emit(
        Op::Callvirt,
        framework.instance_method(STRING, "Substring", TypeSig::STRING, [TypeSig::INT32; 2])?,
    );
    body.emit(Op::Ldstr, framework.module.literal("...")?)
        .emit(Op::Call, concat(framework, 2)?)
        .place(short);
    Ok(())
}
