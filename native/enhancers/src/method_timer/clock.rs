//! What all timed methods of a module share.

use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, field, type_def};
use weft_model::il::{Body, Handler, HandlerKind, Op, Operand, Span};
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
    /// Turns a timestamp into the time that has passed since, as `report` takes it.
    pub since: Token,
    pub elapsed: TypeSig,
    /// Takes a `MethodBase`, or without a logger a name, and the time. If the logger takes a message, then also that
    /// or its format, and null or the format's values.
    pub report: Token,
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
        let report = add_report(importer, class, logger, log, &elapsed)?.token();
        Ok(Self { now, since, elapsed, report })
    }
}

/// Calls `log`, unless this thread is doing so already: the logger and a value's `ToString` may run timed code.
fn add_report(
    importer: &mut Importer<'_, '_>,
    class: TypeDefId,
    logger: Option<Logger<'_>>,
    log: Token,
    elapsed: &TypeSig,
) -> Result<MethodId, Failure> {
    let flags = access::PRIVATE | field::STATIC;
    let is_busy = importer.module.add_field(class, "isBusy", flags, &TypeSig::BOOLEAN);
    let thread_static =
        importer.constructor(FrameworkType::core("System", "ThreadStaticAttribute"), [])?;
    importer.module.add_attribute(is_busy, thread_static, NO_ARGUMENTS);
    let is_busy = is_busy.token();

    let subject = if logger.is_some() { importer.class(METHOD_BASE)? } else { TypeSig::STRING };
    let (mut body, mut params) = (Body::default(), vec![subject, elapsed.clone()]);
    let done = body.new_label();
    body.emit(Op::Ldsfld, is_busy).emit(Op::Brtrue, done);
    let start = body.here();
    body.emit(Op::LdcI4, 1).emit(Op::Stsfld, is_busy).load_argument(0).load_argument(1);
    if logger.is_some_and(|it| it.takes_message) {
        let message = [TypeSig::STRING, TypeSig::OBJECT.vector()];
        params.extend(message.clone());
        let format =
            importer.static_method(FrameworkType::STRING, "Format", TypeSig::STRING, message)?;
        let ready = body.new_label();
        body.load_argument(2).load_argument(3).emit(Op::Brfalse, ready);
        body.load_argument(3).emit(Op::Call, format).place(ready);
    }
    body.emit(Op::Call, log);
    if logger.is_some_and(|it| it.has_result) {
        body.emit(Op::Pop, ());
    }
    let end = body.emit(Op::Leave, done).here();
    body.emit(Op::LdcI4, 0).emit(Op::Stsfld, is_busy).emit(Op::Endfinally, ());
    body.place(done).emit(Op::Ret, ());
    body.handlers.push(Handler {
        kind: HandlerKind::Finally,
        protected: Span { start, end },
        handler: Span { start: end, end: done },
    });
    let signature = MethodSig::new_static(TypeSig::VOID, params);
    let mut builder = TypeBuilder::new(importer.module, class);
    Ok(builder.method("Report", access::ASSEMBLY, &signature, &body)?)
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
