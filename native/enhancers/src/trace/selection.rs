//! Decides which methods are traced, and to which sink.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::{CustomAttributeId, Diagnostic, MethodId, Module, ModuleId, Token, rows};

use super::calls::Subject;
use super::{Sink, Trace};
use crate::enhancer::counted;
use crate::pattern::Patterns;
use crate::source::{MachineKind, Role, Source};
use crate::{Context, Failure, codes};

/// Of each group of methods, a detailed log names this many.
const NAMED_IN_DETAIL: usize = 100;

#[derive(Default)]
pub(super) struct Selection {
    pub targets: Vec<Target>,
    /// Every `[Trace]` and `[NoTrace]`.
    pub attributes: Vec<CustomAttributeId>,
}

pub(super) struct Target {
    pub method: MethodId,
    /// `None` where an iterator is made, since its call is in its steps.
    pub subject: Option<Subject>,
    pub sink: Sink,
    pub owner: Rc<str>,
    pub member: String,
}

/// What the attributes on one thing ask for: a sink, or `None` to opt out.
type Choices = FxHashMap<Token, Option<Sink>>;

pub(super) fn select(trace: &Trace, context: &mut Context<'_>) -> Result<Selection, Failure> {
    let module = &*context.module;
    let mut selection = Selection::default();
    let choices =
        read_attributes(module, trace.sink.unwrap_or(Sink::Debug), &mut selection.attributes)?;
    if trace.sink.is_none() && choices.values().all(Option::is_none) {
        return Ok(selection);
    }
    let whole = [Some(ModuleId::new(1).token()), module.assembly_id().map(Token::from)];
    let blanket =
        whole.iter().find_map(|token| choices.get(token.as_ref()?).copied()).unwrap_or(trace.sink);

    let (include, exclude) = (Patterns::new(&trace.include), Patterns::new(&trace.exclude));
    let source = Source::new(module);
    let [mut covered, mut without_il, mut generated, mut opted_out, mut unmatched] =
        [const { Vec::new() }; 5];
    for method in module.ids::<rows::MethodDef>() {
        // The first step of an async method shows its call.
        let is_async_stub =
            source.state_machine(method).is_some_and(|machine| machine.kind == MachineKind::Async);
        let plain = source.plain_member(method);
        if is_async_stub || plain.is_none() && source.role(method) == Role::Plumbing {
            generated.push(method);
            continue;
        }
        let name = plain.unwrap_or_else(|| source.name(method));
        let (is_included, is_excluded) =
            (include.is_empty() || include.matches(&name), exclude.matches(&name));
        let own_choice = nearest_choice(module, &source, &choices, method);
        match own_choice.unwrap_or(blanket) {
            _ if !module.has_body(method) => without_il.push(method),
            None => opted_out.push(method),
            Some(_) if is_excluded || !is_included && own_choice.is_none() => {
                unmatched.push(method)
            }
            Some(sink) => {
                covered.push(method);
                let subject = match source.kickoff_of(method) {
                    Some(kickoff) => {
                        Some(Subject { method: kickoff, machine: source.state_machine(kickoff) })
                    }
                    None => source
                        .state_machine(method)
                        .is_none()
                        .then_some(Subject { method, machine: None }),
                };
                selection.targets.push(Target {
                    method,
                    subject,
                    sink,
                    owner: name.owner,
                    member: name.member.into_owned(),
                });
            }
        }
    }

    context.diagnostics.extend(include.unmatched().chain(exclude.unmatched()).map(|pattern| {
        codes::UNUSED_PATTERN.warning(format!(
            "The trace pattern '{pattern}' matches no method. A pattern is a whole name, such as \
             'Shop.Cart.Add', with * for any run of characters, such as 'Shop.*'."
        ))
    }));
    let groups = [
        (covered, "covers", ""),
        (without_il, "skipped", " without IL"),
        (generated, "skipped", " that the compiler added"),
        (opted_out, "skipped", " without [Trace] or under [NoTrace]"),
        (unmatched, "skipped", " that the patterns leave out"),
    ];
    for (methods, verb, reason) in groups.into_iter().filter(|(methods, ..)| !methods.is_empty()) {
        let named = methods.iter().take(NAMED_IN_DETAIL).map(|&it| source.name(it).to_string());
        let more = (methods.len() > NAMED_IN_DETAIL).then(|| "and more".to_owned());
        let (count, list) =
            (counted(methods.len(), "method"), named.chain(more).collect::<Vec<_>>());
        let detail = format!("The trace {verb} {count}{reason}: {}.", list.join(", "));
        context.diagnostics.push(codes::TRACE_DETAIL.detail(detail));
    }
    Ok(selection)
}

fn read_attributes(
    module: &Module,
    default: Sink,
    found: &mut Vec<CustomAttributeId>,
) -> Result<Choices, Diagnostic> {
    let mut choices = Choices::default();
    for attribute in module.attributes_of_type("Weft", "TraceAttribute") {
        let row = module.get(attribute);
        // Read without the references: `TraceSink` is an `int`, and Weft.Runtime need not be at hand.
        let sink = match *module.blob(row.value) {
            [1, 0, a, b, c, d, 0, 0] => {
                let number = i32::from_le_bytes([a, b, c, d]);
                let sink = Sink::ALL.into_iter().find(|&sink| sink as i32 == number);
                sink.ok_or_else(|| unknown_sink(module, row.parent, number))?
            }
            _ => default,
        };
        choices.insert(row.parent, Some(sink));
        found.push(attribute);
    }
    for attribute in module.attributes_of_type("Weft", "NoTraceAttribute") {
        choices.insert(module.get(attribute).parent, None);
        found.push(attribute);
    }

    for (member, choice) in choices.clone() {
        for (_, accessor) in module.accessors(member) {
            choices.entry(accessor.token()).or_insert(choice);
        }
    }
    Ok(choices)
}

fn unknown_sink(module: &Module, parent: Token, number: i32) -> Diagnostic {
    let valid = Sink::ALL.map(|sink| format!("TraceSink.{sink:?}")).join(", ");
    let error = codes::UNKNOWN_SINK
        .error(format!("[Trace] names sink {number}, which does not exist. Use one of {valid}."));
    error.at(parent.id().and_then(|method| module.method_location(method)))
}

/// The choice of the innermost function, member or type around the method that makes one.
fn nearest_choice(
    module: &Module,
    source: &Source<'_>,
    choices: &Choices,
    method: MethodId,
) -> Option<Option<Sink>> {
    if choices.is_empty() {
        return None;
    }
    let types = module.nesting(module.declaring_type(source.member_of(method)));
    source
        .outward(method)
        .map(Token::from)
        .chain(types)
        .find_map(|token| choices.get(&token).copied())
}
