//! Calls into other assemblies. Their code is not at hand, so the table and their signatures say what they do.

use weft_model::attribute::TypeName;
use weft_model::signature::TypeSig;
use weft_model::{MethodId, UserString};

use super::calls::Call;
use super::graph::Node;
use super::kinds::Kind;
use super::{BlindSpot, Constant, Flow, Place, Value};
use crate::obfuscation::libraries::{Library, Trait};
use crate::obfuscation::reads::{Reads, Step};

/// `BindingFlags.NonPublic`.
const NON_PUBLIC: i32 = 32;

/// The values of one call that can get from one of its arguments to another, or to its result.
#[derive(Clone, Copy)]
struct Junctions {
    /// Those that the receiver can hold.
    of_type: Node,
    /// Those that stand for a type parameter of the method.
    of_method: Node,
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    /// Notes what the callee reads.
    pub(super) fn read_arguments(
        &mut self,
        call: &Call<'m>,
        this: Option<Value>,
        arguments: &[Value],
    ) {
        let rule = &call.callee.library.rule;
        self.note_effects(call);
        let is_hidden = self.parameter(call, "System.Reflection", "BindingFlags").is_some_and(|at| {
            !matches!(arguments.get(at).map(|it| it.constant), Some(Constant::Number(flags)) if flags & NON_PUBLIC == 0)
        });
        let widened = |reads: Reads| if is_hidden { reads.with_hidden() } else { reads };

        if let Some(this) = this.filter(|_| !rule.this.is_empty()) {
            let mut reads = widened(rule.this);
            // `Name` is the same method on a type and on a member.
            if let Some(token) =
                self.kinds[this.kind].token.filter(|_| reads.has_any(Reads::MEMBER_NAME))
            {
                let is = |name| self.module.is_type(token, "System.Reflection", name);
                if ["PropertyInfo", "FieldInfo", "MethodInfo", "MethodBase", "EventInfo"]
                    .into_iter()
                    .any(is)
                {
                    reads = Reads::MEMBER_NAME;
                }
            }
            self.read(this, reads, self.cause(rule, reads));
        }
        if let Some((reads, at)) = rule.finds.zip(name_parameter(call))
            && literal(arguments, at).is_none()
        {
            if reads.is_empty() {
                self.blind_spots.push(BlindSpot { site: self.site, reader: None });
            }
            let (reads, cause) = (widened(reads), self.cause(rule, reads));
            this.iter()
                .chain(arguments.iter().take(at))
                .for_each(|&it| self.read(it, reads, cause));
        }

        let (reads, is_unknown) = (widened(rule.arguments), rule.is(Trait::Unknown));
        if reads.is_empty() {
            return;
        }
        let cause = self.cause(rule, reads);
        for &kind in call.generics.of_type.iter().chain(call.generics.of_method.iter()) {
            self.read(Value::new(kind, None), reads, cause);
        }
        let (delegate, assembly) = (
            self.parameter(call, "System", "Delegate"),
            self.parameter(call, "System.Reflection", "Assembly"),
        );
        for (at, (&argument, &declared)) in arguments.iter().zip(&call.callee.declared).enumerate()
        {
            let facts = &self.kinds[declared];
            if Some(at) == delegate {
                self.read(argument, reads.only(Reads::HANDLER | Reads::MEMBER_NAME), cause);
            } else if facts.is_delegate {
                // Its type says all about it, and only what it returns is new.
                let returned = Value::new(Kind::PLAIN, argument.node);
                self.read(returned, reads.without(Reads::HANDLER), cause);
            } else if Some(at) == assembly && is_unknown {
                self.blind_spots.push(BlindSpot { site: self.site, reader: Some(self.site) });
            } else if facts.is_followed || is_unknown {
                self.read(argument, reads, cause);
            }
        }
    }

    fn note_effects(&mut self, call: &Call<'m>) {
        let rule = &call.callee.library.rule;
        if rule.is(Trait::Service) {
            self.services
                .extend(call.generics.of_method.iter().filter_map(|&it| self.kinds[it].token));
        }
        if rule.is(Trait::Operators) {
            self.operator_reader.get_or_insert(self.site);
        }
        if rule.is(Trait::Schemas) {
            self.bound_reads |= Reads::NAME.deep();
        }
        for ending in rule.scans.split(',').filter(|it| !it.is_empty()) {
            self.scans.entry(ending).or_insert(self.site);
        }
    }

    /// The position of the first parameter of that type.
    fn parameter(&self, call: &Call<'_>, namespace: &str, name: &str) -> Option<usize> {
        let is_it =
            |of: &TypeSig| of.token().is_some_and(|it| self.module.is_type(it, namespace, name));
        call.callee.signature.params.iter().position(is_it)
    }

    /// Lets the values go where the callee can take them, and returns its result.
    pub(super) fn pass_through_library(
        &mut self,
        caller: MethodId,
        call: &Call<'m>,
        this: Option<Value>,
        arguments: &[Value],
    ) -> Value {
        let (callee, rule) = (&call.callee, &call.callee.library.rule);
        let result = self.fresh(call.result);
        if this.is_some() && self.overridden.contains(callee.name) {
            for (number, &argument) in (0..).zip(arguments) {
                if let Some(&slot) = self.places.get(&Place::Slot(callee.name, number)) {
                    self.add(argument, Kind::OBJECT, slot);
                }
            }
        }
        if rule.is(Trait::Invokes) || rule.is(Trait::Service) {
            self.pass_late(call, arguments, result);
        }
        if let Some(node) = result.node
            && let Some(source) = self.special_result(caller, call, arguments)
        {
            self.graph.step(source, node, rule.step);
        } else if let (Some(node), Some(this)) =
            (result.node, this.filter(|_| rule.step != Step::Same))
        {
            for source in this.node.into_iter().chain(self.kinds[this.kind].names) {
                self.graph.step(source, node, rule.step);
            }
        } else if !rule.is(Trait::Ignores) {
            self.pass_by_signature(call, this, arguments, result);
        }
        result
    }

    /// Reflection passes values on to members, and a container to constructors and to those who ask for them.
    fn pass_late(&mut self, call: &Call<'m>, arguments: &[Value], result: Value) {
        let is_open_generic = call.generics.of_method.iter().any(|&it| self.kinds[it].is_open);
        for (&argument, &declared) in arguments.iter().zip(&call.callee.declared) {
            let element = self.kinds[declared].parts.first().copied().unwrap_or(declared);
            let is_type = self.kinds[element]
                .token
                .is_some_and(|it| self.module.is_type(it, "System", "Type"));
            let place = if is_type && element != declared {
                Place::LateTypes
            } else if element == Kind::OBJECT
                || is_open_generic && self.kinds[declared].names_method_parameter
            {
                Place::LateArguments
            } else {
                continue;
            };
            let late = self.place(place);
            self.add(argument, Kind::OBJECT, late);
        }
        if let Some(node) = result.node.filter(|_| is_open_generic) {
            let late = self.place(Place::LateArguments);
            self.graph.edge(late, node);
        }
    }

    /// Where the result comes from, if it is none of the arguments.
    fn special_result(
        &mut self,
        caller: MethodId,
        call: &Call<'m>,
        arguments: &[Value],
    ) -> Option<Node> {
        let rule = &call.callee.library.rule;
        if rule.is(Trait::Blind) {
            Some(self.blind())
        } else if rule.is(Trait::Current) {
            Some(self.member(caller.token()))
        } else if rule.is(Trait::Attributes) {
            Some(self.place(Place::Below("System", "Attribute")))
        } else {
            let name = literal(arguments, name_parameter(call).filter(|_| rule.finds.is_some())?)?;
            self.found_by(name)
        }
    }

    /// The types or members that a literal names.
    fn found_by(&mut self, literal: UserString) -> Option<Node> {
        let module = self.module;
        let text = String::from_utf16_lossy(&module.user_string(literal).ok()?.collect::<Vec<_>>());
        let node = self.graph.node();
        let mut pending: Vec<_> = TypeName::parse(&text).into_iter().collect();
        while let Some(name) = pending.pop() {
            if let Some(id) = module.find_named_type(&name) {
                let found = self.place(Place::Exactly(id));
                self.graph.edge(found, node);
            }
            pending.extend(name.arguments);
        }
        self.named.get(text.as_str()).inspect(|&&named| self.graph.edge(named, node));
        Some(node)
    }

    /// A generic method can only pass on the values of its type parameters. Others may go wherever their types allow.
    fn pass_by_signature(
        &mut self,
        call: &Call<'m>,
        this: Option<Value>,
        arguments: &[Value],
        result: Value,
    ) {
        let (callee, library) = (&call.callee, call.callee.library);
        let passes = library.rule.is(Trait::Passes);
        if !passes {
            let given = self.given_to(&library);
            for &kind in call.generics.of_method.iter() {
                self.add(Value::new(kind, None), Kind::OBJECT, given);
            }
        }
        if result.node.is_none() && call.parameters.iter().all(|&it| !self.kinds[it].is_followed) {
            return;
        }
        let junctions = Junctions { of_type: self.graph.node(), of_method: self.graph.node() };
        let mut is_filled = self.kinds.is_reference(call.result);
        for ((&argument, &declared), &kind) in
            arguments.iter().zip(&callee.declared).zip(&call.parameters)
        {
            // Binding a handler tells its data from its services.
            let is_handler = library.rule.arguments.has_any(Reads::HANDLER)
                && !library.rule.is(Trait::Unknown)
                && self.kinds[kind]
                    .token
                    .is_some_and(|it| self.module.is_type(it, "System", "Delegate"));
            if !self.kinds[kind].is_followed || is_handler {
                continue;
            }
            let is_written = self.kinds.is_callback(kind)
                || library.rule.is(Trait::Fills) && self.kinds.is_holder(kind);
            for junction in self.junctions_of(declared, junctions) {
                self.add(argument, kind, junction);
                is_filled |= junction == junctions.of_type;
                if let Some(node) =
                    argument.node.filter(|_| is_written || self.kinds.is_reference(kind))
                {
                    self.graph.edge(junction, node);
                    if is_written {
                        self.graph.mark_filled(node);
                    }
                }
            }
        }
        if let Some(node) = result.node {
            for junction in self.junctions_of(callee.declared_result, junctions) {
                self.graph.alias(junction, node);
                if self.kinds.is_reference(call.result) {
                    self.graph.edge(node, junction);
                }
            }
        }
        if let Some(this) = this {
            self.pass_receiver(call, this, junctions.of_type, is_filled);
        }
        if !passes {
            let (given, taken) = (self.given_to(&library), self.place(Place::Taken(library.name)));
            for junction in [junctions.of_type, junctions.of_method] {
                self.graph.edge(junction, given);
                self.graph.alias(taken, junction);
            }
        }
    }

    fn junctions_of(&self, declared: Kind, all: Junctions) -> impl Iterator<Item = Node> + use<> {
        let facts = &self.kinds[declared];
        let of_type = (facts.is_open || facts.names_type_parameter).then_some(all.of_type);
        of_type
            .into_iter()
            .chain((facts.is_open || facts.names_method_parameter).then_some(all.of_method))
    }

    fn pass_receiver(&mut self, call: &Call<'m>, this: Value, junction: Node, is_filled: bool) {
        let own = self.kinds[this.kind].token.and_then(|token| token.id());
        let contents = own.map(|id| self.place(Place::Contents(self.root_class(id))));
        let is_shared =
            !self.kinds[call.owner].is_followed && call.callee.library.rule.is(Trait::Passes);
        let inside = is_shared.then(|| self.place(Place::Inside(call.callee.library.type_name)));
        for holder in [this.node, contents, inside].into_iter().flatten() {
            self.graph.alias(holder, junction);
            if is_filled {
                self.graph.edge(junction, holder);
                self.graph.mark_filled(holder);
            }
        }
        // An event's sender is its receiver.
        if self.kinds[call.owner].is_followed || call.callee.name.starts_with("add_") {
            let kind = if self.kinds[call.owner].is_followed { call.owner } else { Kind::OBJECT };
            self.convert(this, kind, junction);
        }
    }

    /// A library can give back what it was given, and any part of that.
    pub(super) fn given_to(&mut self, library: &Library<'m>) -> Node {
        if let Some(&given) = self.places.get(&Place::Given(library.name)) {
            return given;
        }
        let (given, taken) =
            (self.place(Place::Given(library.name)), self.place(Place::Taken(library.name)));
        self.graph.step(given, taken, Step::Within);
        if library.binds_handlers() {
            self.link(Place::Bound, Place::Given(library.name));
        }
        given
    }
}

/// The position of the first string.
fn name_parameter(call: &Call<'_>) -> Option<usize> {
    call.callee.signature.params.iter().position(|it| *it == TypeSig::STRING)
}

fn literal(arguments: &[Value], at: usize) -> Option<UserString> {
    match arguments.get(at)?.constant {
        Constant::Text(text) => Some(text),
        _ => None,
    }
}
