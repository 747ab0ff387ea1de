//! What can be wrong with advice whatever it is applied to, each with a signature that works.

use weft_model::{Diagnostic, MethodId, Module};
use weft_toolkit::types::{Instance, Type, Types};

use super::advice::{Advice, Binding, CallParameter, Input, Kind, Passing};
use super::codes;

const SERVICE: &str = "[AspectService] IUser user";
const AROUND: &str = "public T Run<T, TCall>(ref TCall call) where TCall : ICall<T>";
const AROUND_ASYNC: &str =
    "public async Task<T> RunAsync<T, TCall>(TCall call) where TCall : IAsyncCall<T>";
const AROUND_VALUE_TASK: &str = "public async ValueTask<T> RunAsync<T, TCall>(TCall call) where TCall : IAsyncCall<T, ValueTask<T>>";

/// `earlier` is the aspect's advice so far.
pub(super) fn find<'r>(
    types: Types<'_, 'r>,
    aspect: &str,
    advice: &Advice<'r>,
    earlier: &[Advice<'r>],
) -> Option<Diagnostic> {
    let Advice { kind, name, method, .. } = advice;
    let module = types.module(method.home);
    let subject = format!("The [{kind:?}] advice {aspect}.{name}");
    if !module.visibility(method.id).is_public() {
        let example = example(*kind);
        return Some(codes::NOT_PUBLIC.error(format!(
            "{subject} is not public, so the advised methods cannot call it. Declare it as in: {example}"
        )));
    }
    let is_async = module
        .find_attribute(method.id, "System.Runtime.CompilerServices", "AsyncStateMachineAttribute")
        .is_some();
    let wrong_input = || {
        advice.inputs.iter().enumerate().find_map(|(index, input)| {
            let (problem, example) = wrong_input(types, advice, (index, input), earlier)?;
            Some((format!("has a parameter '{}' that {problem}", input.name), example))
        })
    };
    let (problem, example) = wrong_form(types, advice, is_async)
        .or_else(wrong_input)
        .or_else(|| unbound_type(advice))?;
    Some(codes::WRONG_SIGNATURE.error(format!("{subject} {problem}. This would work: {example}")))
}

/// The build reads the properties that choose targets, and no constructor runs then.
pub(super) fn setting_in_constructor(module: &Module, method: MethodId) -> Option<Diagnostic> {
    let body = module.raw_body(method).ok()?.filter(|_| module.is_instance_constructor(method))?;
    let property = body.instructions().flatten().find_map(|it| {
        let (owner, name) = module.member_parts(it.instruction.token())?;
        module
            .string(name)
            .strip_prefix("set_")
            .filter(|_| module.is_type(owner, "Weft", "AspectAttribute"))
    })?;
    let error = codes::SET_IN_CONSTRUCTOR.error(format!(
        "The aspect's constructor sets {property}, which Weft reads during the build and so would not see. Set it \
         where the aspect is applied, as in [Timed({property} = ...)], or on its class with [AspectDefaults]."
    ));
    Some(error.at(module.method_location(method)))
}

fn example(kind: Kind) -> &'static str {
    match kind {
        Kind::OnEntry => "public static void Enter([MethodName] string name)",
        Kind::OnArgument => {
            "public static void Check<T>([Argument] T value, [ArgumentName] string name)"
        }
        Kind::OnSuccess => "public static void Succeed<T>([Result] T result)",
        Kind::OnException => "public static void Fail([Thrown] Exception exception)",
        Kind::OnYield => "public static void Yield<T>([Result] T item)",
        Kind::OnExit => "public static void Exit([MethodName] string name)",
        Kind::Around => AROUND,
        Kind::OnValue | Kind::OnGet => {
            "public static void Check<T>([AdvisedValue] ref T value, [AdvisedName] string name)"
        }
        Kind::OnRaise => "public static void Raise([AdvisedName] string name)",
    }
}

fn wrong_form<'r>(
    types: Types<'_, 'r>,
    advice: &Advice<'r>,
    is_async: bool,
) -> Option<(String, &'static str)> {
    let result = advice.signature.result.unmodified();
    let is_task = |of: &Type<'r>, name: &str, call: &CallParameter<'r>| {
        types.is(of, "System.Threading.Tasks", name) && of.arguments() == [call.result.clone()]
    };
    let (problem, example) = match (&advice.call, advice.kind) {
        (None, Kind::Around) => ("takes no call", AROUND),
        (Some(call), _) if !call.is_async && *result != call.result => {
            ("does not return the call's result", AROUND)
        }
        (Some(call), _)
            if call.is_async
                && !["Task`1", "ValueTask`1"].iter().any(|it| is_task(result, it, call)) =>
        {
            ("does not return a Task of the call's result, or a ValueTask of it", AROUND_ASYNC)
        }
        (Some(call), _)
            if call.value_task.as_ref().is_some_and(|it| !is_task(it, "ValueTask`1", call)) =>
        {
            ("takes a call that does not proceed with a ValueTask of its result", AROUND_VALUE_TASK)
        }
        (Some(_), _) => return None,
        (None, _) if is_async => ("is async, which only around advice can be", AROUND_ASYNC),
        (None, kind) if !result.is_void() => {
            ("returns a value, which nothing would use", example(kind))
        }
        (None, kind @ Kind::OnArgument) if advice.input(&Binding::Argument).is_none() => {
            ("takes no [Argument]", example(kind))
        }
        (None, _) => return None,
    };
    Some((problem.to_owned(), example))
}

fn wrong_input<'r>(
    types: Types<'_, 'r>,
    advice: &Advice<'r>,
    (index, input): (usize, &Input<'r>),
    earlier: &[Advice<'r>],
) -> Option<(&'static str, &'static str)> {
    let (kind, of) = (advice.kind, &input.of);
    let by_value = input.passing == Passing::Value;
    let call_is_copied =
        advice.call.as_ref().is_some_and(|it| advice.inputs[it.input].passing == Passing::Value);
    let mut states = earlier.iter().chain([advice]).filter_map(|it| it.input(&Binding::State));
    Some(match input.binding {
        Binding::Unmarked if advice.call.as_ref().is_none_or(|call| call.input != index) => {
            let may_be_service = is_class(of)
                && Instance::of(of).is_some()
                && *of != Type::STRING
                && !is_exception(types, of);
            (
                "says by no attribute what it wants",
                if may_be_service { SERVICE } else { example(kind) },
            )
        }
        Binding::MethodName if !by_value || *of != Type::STRING => {
            ("is not a string", "[MethodName] string name")
        }
        Binding::Name if !by_value || *of != Type::STRING => {
            ("is not a string", "[AdvisedName] string name")
        }
        Binding::Value if !kind.is_about_values() => {
            ("only [OnValue] and [OnGet] advice can have", example(Kind::OnValue))
        }
        Binding::Nullable if !kind.is_about_values() && kind != Kind::OnArgument => {
            ("only [OnArgument], [OnValue] and [OnGet] advice can have", example(Kind::OnArgument))
        }
        Binding::Nullable if !by_value || *of != Type::BOOLEAN => {
            ("is not a bool", "[AdvisedNullable] bool isNullable")
        }
        Binding::Attribute if !by_value || !is_class(of) || mentions(of, None) => {
            ("is not an attribute", "[AdvisedAttribute] RangeAttribute range")
        }
        Binding::Service if !by_value || !is_class(of) => {
            ("is no class or interface, or is passed by reference", SERVICE)
        }
        Binding::State if kind.is_about_values() || kind == Kind::OnRaise => {
            ("only advice on calls can have", example(kind))
        }
        Binding::ArgumentName if kind != Kind::OnArgument => {
            ("only [OnArgument] advice can have", example(Kind::OnArgument))
        }
        Binding::ArgumentName if !by_value || *of != Type::STRING => {
            ("is not a string", "[ArgumentName] string name")
        }
        Binding::Method if !by_value || !types.is(of, "System.Reflection", "MethodBase") => {
            ("is not a MethodBase", "[Method] MethodBase method")
        }
        Binding::Member(_) if !by_value => {
            ("takes a member by reference", "[Member] ILogger logger")
        }
        Binding::Arguments if !by_value => {
            ("takes all arguments by reference", "[Arguments] TArgs arguments")
        }
        Binding::Result if !matches!(kind, Kind::OnSuccess | Kind::OnYield) => (
            "only [OnSuccess] and [OnYield] advice can have",
            "[OnSuccess] public static void Succeed<T>([Result] T result)",
        ),
        Binding::Thrown if kind != Kind::OnException => (
            "only [OnException] advice can have",
            "[OnException] public static void Fail([Thrown] Exception exception)",
        ),
        Binding::Thrown if !by_value || !is_exception(types, of) => {
            ("is not an exception", "[Thrown] Exception exception")
        }
        Binding::State if mentions(of, None) => {
            ("has a type parameter in its type", "[State] out long state")
        }
        Binding::State if states.any(|other| other.of != *of) => (
            "differs in type from the aspect's other [State]",
            "[State] out long state on entry, and [State] long state later",
        ),
        Binding::Argument | Binding::ArgumentNamed(_) | Binding::ArgumentAt(_)
            if input.passing == Passing::Ref && call_is_copied =>
        {
            ("would change an argument that the call has already copied", AROUND)
        }
        _ => return None,
    })
}

fn is_class(of: &Type<'_>) -> bool {
    !of.is_value_type()
        && !matches!(of, Type::MethodParam(_) | Type::Pointer(_) | Type::FunctionPointer(_))
}

fn is_exception<'r>(types: Types<'_, 'r>, of: &Type<'r>) -> bool {
    let lineage = Instance::of(of).and_then(|it| types.lineage(&it).ok()).unwrap_or_default();
    !mentions(of, None)
        && lineage.iter().any(|it| types.is(&types.signature(it), "System", "Exception"))
}

fn unbound_type(advice: &Advice<'_>) -> Option<(String, &'static str)> {
    let bound = || {
        advice
            .inputs
            .iter()
            .filter(|it| it.binding != Binding::Service)
            .map(|it| &it.of)
            .chain(advice.call.iter().map(|it| &it.result))
    };
    let (_, unbound) = (0..)
        .zip(&advice.type_parameters)
        .find(|(number, _)| !bound().any(|of| mentions(of, Some(*number))))?;
    Some((
        format!("has a type parameter {} that no parameter determines", unbound.name),
        example(advice.kind),
    ))
}

/// Whether the type has that type parameter of the advice in it, or any.
pub(super) fn mentions(of: &Type<'_>, number: Option<u32>) -> bool {
    match of {
        Type::MethodParam(it) => number.is_none_or(|number| number == *it),
        Type::Vector(inner) | Type::Array(inner, _) | Type::Pointer(inner) => {
            mentions(inner, number)
        }
        other => other.arguments().iter().any(|argument| mentions(argument, number)),
    }
}
