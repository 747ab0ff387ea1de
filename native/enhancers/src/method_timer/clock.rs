//! What all timed methods of a module share.

use weft_model::flags::{access, field, type_def};
use weft_model::il::{Body, Op, Operand};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{FrameworkType, INJECTED_PREFIX, MethodId, Module, Token, TypeDefId};
use weft_toolkit::Failure;
use weft_toolkit::build::{Importer, TypeBuilder};

use super::logger::Logger;

pub(super) const INT64: TypeSig = TypeSig::Primitive(Primitive::Int64);
const TICKS_PER_SECOND: f64 = 10_000_000.0;
const TICKS_PER_MILLISECOND: i64 = 10_000;
/// The runtime refuses a class with too many fields.
const FIELDS_PER_CLASS: usize = 1024;

const STOPWATCH: FrameworkType = FrameworkType {
    namespace: "System.Diagnostics",
    name: "Stopwatch",
    assemblies: &["System.Runtime.Extensions", "System"],
};
const TRACE: FrameworkType = FrameworkType {
    namespace: "System.Diagnostics",
    name: "Trace",
    assemblies: &["System.Diagnostics.TraceSource", "System"],
};
const METHOD_BASE: FrameworkType = FrameworkType {
    namespace: "System.Reflection",
    name: "MethodBase",
    assemblies: &["System.Reflection"],
};

pub(super) struct Clock {
    /// `Stopwatch.GetTimestamp`
    pub now: Token,
    /// Turns a timestamp into the time that has passed since, as `log` takes it.
    pub since: Token,
    pub elapsed: TypeSig,
    /// The user's `Log`, or else a method that takes a name and milliseconds.
    pub log: Token,
}

impl Clock {
    pub fn add<'r>(
        importer: &mut Importer<'_, 'r>,
        logger: Option<Logger<'r>>,
    ) -> Result<Self, Failure> {
        let class = add_static_class(importer, "Timer")?;
        let now = importer.static_method(STOPWATCH, "GetTimestamp", INT64, [])?;
        let stopwatch = importer.framework_type(STOPWATCH)?;
        let frequency =
            importer.module.member_ref(stopwatch, "Frequency", &INT64.encode_as_field());

        let mut body = Body::default();
        body.emit(Op::Call, now).load_argument(0).emit(Op::Sub, ()).emit(Op::ConvR8, ());
        body.emit(Op::LdcR8, Operand::Double(TICKS_PER_SECOND.to_bits())).emit(Op::Mul, ());
        body.emit(Op::Ldsfld, frequency)
            .emit(Op::ConvR8, ())
            .emit(Op::Div, ())
            .emit(Op::ConvI8, ());
        let elapsed = if logger.is_some_and(|it| it.takes_time_span) {
            let time_span = FrameworkType::core("System", "TimeSpan");
            body.emit(Op::Newobj, importer.constructor(time_span, [INT64])?);
            importer.value_type(time_span)?
        } else {
            body.emit(Op::LdcI8, TICKS_PER_MILLISECOND).emit(Op::Div, ());
            INT64
        };
        body.emit(Op::Ret, ());
        let signature = MethodSig::new_static(elapsed.clone(), [INT64]);
        let since = TypeBuilder::new(importer.module, class)
            .method("Since", access::ASSEMBLY, &signature, &body)?
            .token();

        let log = match logger {
            Some(logger) => importer.module.import_method(importer.references, logger.log, &[])?,
            None => add_trace(importer, class)?.token(),
        };
        Ok(Self { now, since, elapsed, log })
    }
}

/// `Trace.WriteLine(name + milliseconds + "ms")`
fn add_trace(importer: &mut Importer<'_, '_>, class: TypeDefId) -> Result<MethodId, Failure> {
    let int64 = FrameworkType::core("System", "Int64");
    let to_string = importer.instance_method(int64, "ToString", TypeSig::STRING, [])?;
    let parts = vec![TypeSig::STRING; 3];
    let concat = importer.static_method(FrameworkType::STRING, "Concat", TypeSig::STRING, parts)?;
    let write = importer.static_method(TRACE, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?;
    let mut body = Body::default();
    body.load_argument(0).emit(Op::Ldarga, Operand::Variable(1)).emit(Op::Call, to_string);
    body.emit(Op::Ldstr, importer.module.literal("ms")?).emit(Op::Call, concat);
    body.emit(Op::Call, write).emit(Op::Ret, ());
    let signature = MethodSig::new_static(TypeSig::VOID, [TypeSig::STRING, INT64]);
    Ok(TypeBuilder::new(importer.module, class).method(
        "Log",
        access::ASSEMBLY,
        &signature,
        &body,
    )?)
}

fn add_static_class(importer: &mut Importer<'_, '_>, name: &str) -> Result<TypeDefId, Failure> {
    let object = importer.framework_type(FrameworkType::OBJECT)?;
    let name = importer.module.injected_type_name(&format!("{INJECTED_PREFIX}{name}"));
    Ok(importer.module.add_type("", &name, type_def::ABSTRACT | type_def::SEALED, object))
}

/// Static fields that keep each method's `MethodBase`, because looking one up allocates.
#[derive(Default)]
pub(super) struct MethodCache {
    class: TypeDefId,
    count: usize,
}

/// One of those fields.
pub(super) struct CachedMethod {
    method: MethodId,
    field: Token,
    from_handle: Token,
}

impl MethodCache {
    pub fn add(
        &mut self,
        importer: &mut Importer<'_, '_>,
        method: MethodId,
    ) -> Result<CachedMethod, Failure> {
        if self.count.is_multiple_of(FIELDS_PER_CLASS) {
            self.class =
                add_static_class(importer, &format!("Timed{}", self.count / FIELDS_PER_CLASS))?;
        }
        self.count += 1;
        let of = importer.class(METHOD_BASE)?;
        let (name, flags) = (format!("method{}", self.count), access::ASSEMBLY | field::STATIC);
        let field = importer.module.add_field(self.class, &name, flags, &of).token();
        let mut handle = |name| importer.value_type(FrameworkType::core("System", name));
        let handles = [handle("RuntimeMethodHandle")?, handle("RuntimeTypeHandle")?];
        let from_handle =
            importer.static_method(METHOD_BASE, "GetMethodFromHandle", of, handles)?;
        Ok(CachedMethod { method, field, from_handle })
    }
}

impl CachedMethod {
    /// Pushes the method as it is declared, without type arguments. Only code within its class may name it.
    pub fn push(&self, module: &Module, body: &mut Body) {
        let known = body.new_label();
        body.emit(Op::Ldsfld, self.field).emit(Op::Brtrue, known);
        body.emit(Op::Ldtoken, self.method).emit(Op::Ldtoken, module.declaring_type(self.method));
        body.emit(Op::Call, self.from_handle).emit(Op::Stsfld, self.field);
        body.place(known).emit(Op::Ldsfld, self.field);
    }
}
