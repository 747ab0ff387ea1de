//! Calls, and the delegates that stand for calls to come.

use std::rc::Rc;

use weft_model::flags::generic_param;
use weft_model::il::Op;
use weft_model::signature::MethodSig;
use weft_model::{Home, MethodId, Table, Token, TypeDefId};

use super::body::Frame;
use super::kinds::{Generics, Kind};
use super::{Flow, Place, Port, Value};
use crate::obfuscation::kept::Site;
use crate::obfuscation::libraries::{Library, Rule, Trait};
use crate::obfuscation::reads::{Reads, Step};

/// The type that the trace adds to print values.
const TRACE_HELPER: &str = "<Weft>Trace";

/// What a token calls, in whichever method it stands.
pub(super) struct Callee<'m> {
    pub name: &'m str,
    pub own: Option<MethodId>,
    pub library: Library<'m>,
    pub signature: MethodSig,
    /// The parameters and the result, with their type parameters in place.
    pub declared: Vec<Kind>,
    pub declared_result: Kind,
    /// Whether it belongs to an interface with `in` or `out` parameters.
    is_variant: bool,
}

/// A callee with its type arguments put in.
pub(super) struct Call<'m> {
    pub callee: Rc<Callee<'m>>,
    pub owner: Kind,
    pub generics: Generics,
    pub parameters: Vec<Kind>,
    pub result: Kind,
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    fn callee(&mut self, token: Token) -> Option<Rc<Callee<'m>>> {
        if let Some(known) = self.callees.get(&token) {
            return known.clone();
        }
        let callee = self.look_up(token).map(Rc::new);
        self.callees.insert(token, callee.clone());
        callee
    }

    fn look_up(&mut self, token: Token) -> Option<Callee<'m>> {
        let module = self.module;
        let ((owner, name), signature) =
            (module.member_parts(token)?, module.method_sig(token).ok()?);
        let (name, definition) = (module.string(name), module.generic_definition(owner));
        let mut library = Library::of(module, owner, name);
        let mut own = (definition.table() == Some(Table::TypeDef))
            .then(|| self.types.resolver.resolve_method(Home::Own, token).ok())
            .flatten()
            .and_then(|it| (it.home == Home::Own).then_some(it.id));
        // All inline arrays go through the compiler's few helpers, which would mix their items up.
        if own.is_some()
            && name.starts_with("InlineArray")
            && module.type_name(owner).starts_with('<')
        {
            (own, library.rule) = (None, Rule::passing());
        }
        let unbound = Generics::default();
        Some(Callee {
            name,
            own,
            library,
            declared: self.kinds_of(&signature.params, &unbound),
            declared_result: self.kind(&signature.result, &unbound),
            signature,
            is_variant: self.is_variant(definition),
        })
    }

    pub(super) fn is_variant(&self, of: Token) -> bool {
        of.table() == Some(Table::TypeDef)
            && self.module.generic_params(of).any(|(_, it)| it.flags & generic_param::VARIANCE != 0)
    }

    pub(super) fn call(&mut self, token: Token, within: &Generics) -> Option<Rc<Call<'m>>> {
        let can_name_parameters = token.table() != Some(Table::MethodDef);
        let key = (token, if can_name_parameters { within.owner } else { Token::NULL });
        if let Some(known) = self.calls.get(&key) {
            return known.clone();
        }
        let call = self.instantiate(token, within).map(Rc::new);
        self.calls.insert(key, call.clone());
        call
    }

    fn instantiate(&mut self, token: Token, within: &Generics) -> Option<Call<'m>> {
        let module = self.module;
        let callee = self.callee(module.uninstantiated(token))?;
        let owner = self.kind_of_token(module.member_parts(token)?.0, within);
        let of_method: Rc<[Kind]> =
            self.kinds_of(&module.method_arguments(token).ok()?, within).into();
        for (number, &argument) in (0..).zip(of_method.iter()) {
            if let (Some(method), Some(names)) = (callee.own, self.kinds[argument].names) {
                let parameter = self.place(Place::Port(method, Port::TypeArgument(number)));
                self.graph.edge(names, parameter);
            }
        }
        let of_type = self.kinds[owner].parts.clone();
        let generics = Generics { of_type, of_method, owner: Token::NULL };
        let parameters = self.kinds_of(&callee.signature.params, &generics);
        let result = self.kind(&callee.signature.result, &generics);
        Some(Call { callee, owner, generics, parameters, result })
    }

    /// Returns what the instruction pushes.
    pub(super) fn execute_call(
        &mut self,
        frame: &mut Frame,
        op: Op,
        token: Token,
    ) -> Option<Value> {
        let shape = self.module.call_shape(token).ok()?;
        let pointer = (op == Op::Calli).then(|| frame.pop());
        let arguments = frame.pop_many(shape.params as usize);
        let this = (shape.has_implicit_this && op != Op::Newobj).then(|| frame.pop());
        let result = match (pointer, self.call(token, &frame.generics)) {
            (Some(pointer), _) => {
                arguments.iter().for_each(|&it| self.store(it, Kind::OBJECT, pointer.node));
                let result = MethodSig::decode_result(self.module.signature_blob(token));
                let result = result.map_or(Kind::PLAIN, |it| self.kind(&it, &frame.generics));
                Value::new(result, pointer.node.filter(|_| self.kinds[result].is_followed))
            }
            (_, Some(call)) if op == Op::Newobj => {
                let made = self.fresh(call.owner);
                self.invoke(frame.method, &call, Some(made), &arguments);
                return Some(made);
            }
            (_, Some(call)) => self.invoke(frame.method, &call, this, &arguments),
            _ => Value::PLAIN,
        };
        shape.has_result.then_some(result)
    }

    fn invoke(
        &mut self,
        caller: MethodId,
        call: &Call<'m>,
        this: Option<Value>,
        arguments: &[Value],
    ) -> Value {
        let callee = &call.callee;
        let this = this.map(|it| Value { kind: self.kinds.dereferenced(it.kind), ..it });
        if self.kinds[call.owner].is_delegate
            && matches!(callee.name, "Invoke" | "BeginInvoke" | "EndInvoke")
        {
            return self.invoke_delegate(call, this.unwrap_or(Value::PLAIN), arguments);
        }
        let Some(method) = callee.own else {
            if !self.is_quiet(caller, &callee.library.rule) {
                self.read_arguments(call, this, arguments);
            }
            return self.pass_through_library(caller, call, this, arguments);
        };
        // A library that has been merged in may do its work in code that it generates.
        if self.is_merged(&callee.library, self.module.declaring_type(caller)) {
            self.read_arguments(call, this, arguments);
        }
        for ((number, &argument), &kind) in (0..).zip(arguments).zip(&call.parameters) {
            let kind = if callee.is_variant && !self.kinds.is_reference(kind) {
                Kind::OBJECT
            } else {
                kind
            };
            let parameter = self.load(kind, Place::Port(method, Port::Parameter(number)));
            self.assign(argument, parameter);
        }
        self.load(call.result, Place::Port(method, Port::Result))
    }

    /// Whether the call reads a name only for the trace, or for a message of a library that has been merged in.
    fn is_quiet(&self, caller: MethodId, callee: &Rule) -> bool {
        let reads = callee.this | callee.arguments;
        if !reads.has_any(Reads::NAME | Reads::PRINTED) || callee.is(Trait::Unknown) {
            return false;
        }
        let owner = self.module.declaring_type(caller).token();
        let library = Library::of(self.module, owner, "");
        library.type_name == TRACE_HELPER || library.rule.is(Trait::Quiet)
    }

    /// Whether a type of this module is part of a known library, and `user` is not.
    pub(super) fn is_merged(&self, library: &Library<'_>, user: TypeDefId) -> bool {
        !library.rule.is(Trait::Unknown)
            && !library.name.starts_with("System")
            && Library::of(self.module, user.token(), "").name != library.name
    }

    fn invoke_delegate(&mut self, call: &Call<'m>, delegate: Value, arguments: &[Value]) -> Value {
        // The first argument of a dynamic call is its site.
        let site = call.parameters.first().and_then(|&it| self.kinds[it].token);
        let site = site
            .filter(|&it| self.module.is_type(it, "System.Runtime.CompilerServices", "CallSite"));
        if let Some(site) = site {
            let (rule, late) =
                (Library::of(self.module, site, "").rule, self.place(Place::LateArguments));
            for &argument in arguments {
                self.read(argument, rule.arguments, self.cause(&rule, rule.arguments));
                self.add(argument, Kind::OBJECT, late);
            }
            return self.load(call.result, Place::LateResults);
        }
        let is_generic = !self.kinds[call.owner].parts.is_empty();
        for (&argument, &kind) in arguments.iter().zip(&call.parameters) {
            // The target may take a wider type. The type arguments of a generic delegate have told it so.
            self.store(argument, if is_generic { kind } else { Kind::OBJECT }, delegate.node);
            if let (Some(source), Some(variable)) = (delegate.node, argument.node)
                && self.kinds.is_reference(kind)
            {
                self.graph.edge(source, variable);
            }
        }
        Value::new(call.result, delegate.node.filter(|_| self.kinds[call.result].is_followed))
    }

    /// Makes a delegate of that kind. Its target is called with whatever the delegate is given.
    pub(super) fn point_at(
        &mut self,
        frame: &Frame,
        function: Token,
        target: Value,
        kind: Kind,
    ) -> Value {
        let node = self.graph.node();
        if let Site::Code { method, offset, .. } = self.site {
            self.site = Site::Code { method, offset, callee: function };
        }
        let Some(call) = self.call(function, &frame.generics) else {
            return Value::new(kind, Some(node));
        };
        if let Some(method) = call.callee.own {
            let method = self.member(method.token());
            self.graph.step(method, node, Step::Points);
        }
        let parts = self.kinds[kind].parts.clone();
        // Where the target takes a wider type than the delegate, the delegate's type tells what arrives.
        let given =
            |&it: &Kind| Value::new(if parts.contains(&it) { it } else { kind }, Some(node));
        let arguments: Vec<_> = call.parameters.iter().map(given).collect();
        let has_this = call.callee.signature.has_implicit_this();
        if !has_this {
            self.add(target, Kind::OBJECT, node);
        }
        let result = self.invoke(frame.method, &call, has_this.then_some(target), &arguments);
        self.add(
            result,
            if parts.contains(&result.kind) { result.kind } else { Kind::OBJECT },
            node,
        );
        Value::new(kind, Some(node))
    }
}
