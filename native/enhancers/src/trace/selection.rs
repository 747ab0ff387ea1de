//! Decides which methods are traced, and to which sink.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use weft_model::{CustomAttributeId, Diagnostic, MethodId, Module, ModuleId, Token, TypeDefId};
use weft_toolkit::counted;
use weft_toolkit::pattern::Patterns;
use weft_toolkit::source::{MachineKind, MethodName, Role, Source};
use weft_toolkit::{Context, Failure};

use super::calls::Subject;
use super::codes;
use super::targets::{Part, Target, Targets};
use super::{Sink, Trace, mistakes};

/// Of each group of methods, a detailed log names this many.
const NAMED_IN_DETAIL: usize = 100;
/// Each thread learns the module's names for itself, which only this many methods make up for.
const METHODS_PER_THREAD: usize = 8192;

#[derive(Default)]
pub(super) struct Selection {
    pub targets: Targets,
    /// Every `[Trace]` and `[NoTrace]`.
    pub attributes: Vec<CustomAttributeId>,
}

/// What the attributes on one thing ask for: a sink, or `None` to opt out.
type Choices = FxHashMap<Token, Option<Sink>>;

pub(super) fn select(trace: &Trace, context: &mut Context<'_>) -> Result<Selection, Failure> {
    let module = &*context.module;
    let mut selection = Selection::default();
    let choices =
        read_attributes(module, trace.sink.unwrap_or(Sink::Debug), &mut selection.attributes)?;
    context.diagnostics.extend(mistakes::contradictions(module, &selection.attributes));
    let whole = [Some(ModuleId::new(1).token()), module.assembly_id().map(Token::from)];
    let blanket =
        whole.iter().find_map(|token| choices.get(token.as_ref()?).copied()).unwrap_or(trace.sink);
    let (include, exclude) = (Patterns::new(&trace.include), Patterns::new(&trace.exclude));
    if trace.sink.is_none() && blanket.is_none() && !include.is_empty() {
        context.diagnostics.push(codes::INCLUDE_WITHOUT_TRACE.info(format!(
            "The pattern '{include}' chooses no methods, because the trace has no sink. Set WeftTrace or \
             --trace as well."
        )));
    }
    if trace.sink.is_none() && choices.values().all(Option::is_none) {
        return Ok(selection);
    }
    context.diagnostics.extend(mistakes::without_effect(
        module,
        &selection.attributes,
        trace.values,
    ));

    let effective = Patterns::new(&trace.include);
    let rules = Rules {
        module,
        choices: &choices,
        blanket,
        include: &include,
        effective: &effective,
        exclude: &exclude,
    };
    let methods: Vec<MethodId> = module.ids().collect();
    let parts: Vec<Sorted> = if methods.len() < 2 * METHODS_PER_THREAD {
        vec![rules.sort(&methods)]
    } else {
        let share = methods.len().div_ceil(rayon::current_num_threads()).max(METHODS_PER_THREAD);
        methods.par_chunks(share).map(|part| rules.sort(part)).collect()
    };

    context.diagnostics.extend(include.unmatched().chain(exclude.unmatched()).map(|pattern| {
        codes::UNUSED_PATTERN.warning(format!(
            "The trace pattern '{pattern}' matches no method. A pattern is a whole name, such as \
             'Shop.Cart.Add', with * for any run of characters, such as 'Shop.*'."
        ))
    }));
    if blanket.is_some() {
        let idle = effective.unmatched().filter(|it| include.unmatched().all(|other| other != *it));
        context.diagnostics.extend(idle.map(|pattern| {
            codes::UNUSED_PATTERN.warning(format!(
                "The trace pattern '{pattern}' matches no method that can be traced, only ones that have no \
                 code, such as those of an interface. Name the methods that implement them."
            ))
        }));
    }
    context.diagnostics.extend(Fate::ALL.into_iter().filter_map(|fate| detail(fate, &parts)));
    selection.targets = Targets(parts.into_iter().map(|part| part.covered).collect());
    Ok(selection)
}

#[derive(Clone, Copy)]
enum Fate {
    Covered,
    WithoutIl,
    Generated,
    OptedOut,
    Unmatched,
}

impl Fate {
    const ALL: [Self; 5] =
        [Self::Covered, Self::WithoutIl, Self::Generated, Self::OptedOut, Self::Unmatched];
}

/// Some methods, sorted by their fate.
struct Sorted {
    covered: Part,
    /// By fate: how many methods have it, and the names of the first ones.
    groups: [(usize, Vec<String>); Fate::ALL.len()],
}

struct Rules<'a> {
    module: &'a Module,
    choices: &'a Choices,
    blanket: Option<Sink>,
    include: &'a Patterns,
    /// The same as `include`, but asked only about methods that have IL.
    effective: &'a Patterns,
    exclude: &'a Patterns,
}

impl Rules<'_> {
    fn sort(&self, methods: &[MethodId]) -> Sorted {
        let source = Source::new(self.module);
        let mut sorted =
            Sorted { covered: Part::with_room_for(methods.len()), groups: Default::default() };
        let owner = |&method: &MethodId| self.module.declaring_type(method);
        for members in methods.chunk_by(|a, b| owner(a) == owner(b)) {
            let usual_fate = self.usual_fate(&source, owner(&members[0]));
            for &method in members {
                let known = usual_fate.filter(|_| self.is_usual(&source, method));
                let fate = known.unwrap_or_else(|| match self.target(&source, method) {
                    Ok((target, name)) => {
                        sorted.covered.push(target, name);
                        Fate::Covered
                    }
                    Err(fate) => fate,
                });
                let (count, names) = &mut sorted.groups[fate as usize];
                *count += 1;
                if *count <= NAMED_IN_DETAIL {
                    names.push(source.name(method).to_string());
                }
            }
        }
        sorted
    }

    /// Why the [usual](Self::is_usual) methods of a type are not traced, if the type alone decides that.
    fn usual_fate(&self, source: &Source<'_>, owner: TypeDefId) -> Option<Fate> {
        let fate = match self.blanket {
            None => Fate::OptedOut,
            Some(_) if self.include.is_empty() => return None,
            Some(_) => Fate::Unmatched,
        };
        let name = source.plain_type(owner)?;
        let is_asked_for = self.include.may_match_in(&name)
            || self.exclude.may_match_in(&name)
            || !self.choices.is_empty()
                && self.module.nesting(owner).any(|it| self.choices.contains_key(&it));
        (!is_asked_for).then_some(fate)
    }

    fn is_usual(&self, source: &Source<'_>, method: MethodId) -> bool {
        source.has_plain_name(method)
            && self.module.has_body(method)
            && source.state_machine(method).is_none()
            && !self.choices.contains_key(&method.token())
    }

    fn target<'m>(
        &self,
        source: &Source<'m>,
        method: MethodId,
    ) -> Result<(Target, MethodName<'m>), Fate> {
        let machine = source.state_machine(method);
        // The first step of an async method shows its call.
        let is_async_stub = machine.is_some_and(|machine| machine.kind == MachineKind::Async);
        let plain = source.plain_member(method);
        if is_async_stub || plain.is_none() && source.role(method) == Role::Plumbing {
            return Err(Fate::Generated);
        }
        let name = plain.unwrap_or_else(|| source.name(method));
        let is_included = self.include.is_empty() || self.include.matches(&name);
        let is_excluded = self.exclude.matches(&name);
        if !self.module.has_body(method) {
            return Err(Fate::WithoutIl);
        }
        if is_included && self.effective.unmatched().next().is_some() {
            self.effective.matches(&name);
        }
        let own_choice = nearest_choice(self.module, source, self.choices, method);
        let sink = own_choice.unwrap_or(self.blanket).ok_or(Fate::OptedOut)?;
        if is_excluded || !is_included && own_choice.is_none() {
            return Err(Fate::Unmatched);
        }
        let subject = match source.kickoff_of(method) {
            Some(kickoff) => {
                Some(Subject { method: kickoff, machine: source.state_machine(kickoff) })
            }
            None => machine.is_none().then_some(Subject { method, machine: None }),
        };
        Ok((Target { method, subject, sink }, name))
    }
}

fn detail(fate: Fate, parts: &[Sorted]) -> Option<Diagnostic> {
    let (verb, reason) = match fate {
        Fate::Covered => ("covers", ""),
        Fate::WithoutIl => ("skipped", " without IL"),
        Fate::Generated => ("skipped", " that the compiler added"),
        Fate::OptedOut => ("skipped", " without [Trace] or under [NoTrace]"),
        Fate::Unmatched => ("skipped", " that the patterns leave out"),
    };
    let groups = parts.iter().map(|part| &part.groups[fate as usize]);
    let count: usize = groups.clone().map(|(count, _)| count).sum();
    let named = groups.flat_map(|(_, names)| names).map(String::as_str).take(NAMED_IN_DETAIL);
    let list: Vec<_> = named.chain((count > NAMED_IN_DETAIL).then_some("and more")).collect();
    let text =
        format!("The trace {verb} {}{reason}: {}.", counted(count, "method"), list.join(", "));
    (count > 0).then(|| codes::TRACE_DETAIL.detail(text))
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
        let sink = match module.plain_arguments(attribute).ok().and_then(|it| it.first_integer()) {
            Some(number) => {
                let number = number as i32;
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
    error.at(mistakes::location(module, parent))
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
