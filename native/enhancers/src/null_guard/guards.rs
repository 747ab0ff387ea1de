//! Writes the checks into the bodies.
//!
//! ```text
//!     ldarg; brfalse FAIL             hidden from the debugger
//!     body                            before each ret: dup; brtrue OK; throw; OK:
//!     FAIL: throw                     with the method's first line
//! ```
//!
//! The throws for arguments stand last, since a debugger binds a breakpoint to the first code of a line.
//! Where other enhancers can [pause](weft_toolkit::Leeway::pause) the guards, a null is let through while they do.

use weft_model::il::{Body, Instruction, Item, Label, Op, Operand, SourceSpan};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, MethodId, Module, Token, Unresolved};
use weft_toolkit::build::{Cursor, Importer};
use weft_toolkit::coverage::exempt_branches;
use weft_toolkit::source::moved_body_name;
use weft_toolkit::wrap::{Rebuild, end_of_base_call, is_runtime_async, move_body};
use weft_toolkit::{Context, Failure};

use super::checks::{Check, Checks};
use super::codes;
use super::member::{Value, is_by_ref, referent};
use super::presence;

const ARGUMENT_NULL: FrameworkType = FrameworkType::core("System", "ArgumentNullException");
const INVALID_OPERATION: FrameworkType = FrameworkType::core("System", "InvalidOperationException");
const DEBUG: FrameworkType = FrameworkType {
    namespace: "System.Diagnostics",
    name: "Debug",
    assemblies: &["System.Diagnostics.Debug", "System"],
};

type Result<T = ()> = std::result::Result<T, Failure>;

pub(super) struct Writer<'c, 'a> {
    context: &'c mut Context<'a>,
    asserts: bool,
    /// Each is imported when it is first needed.
    assert: Option<Token>,
    argument_null: Option<Token>,
    invalid_operation: Option<Token>,
    is_present: Option<MethodId>,
}

impl<'c, 'a> Writer<'c, 'a> {
    pub fn new(context: &'c mut Context<'a>, asserts: bool) -> Self {
        Self {
            context,
            asserts,
            assert: None,
            argument_null: None,
            invalid_operation: None,
            is_present: None,
        }
    }

    /// Returns whether anything was left to check.
    pub fn write(&mut self, Checks { method, move_next, checks }: Checks) -> Result<bool> {
        let module = &*self.context.module;
        let mut body = module.body(method)?;
        let (mut on_entry, mut on_exit): (Vec<_>, Vec<_>) =
            checks.into_iter().partition(|it| matches!(it.value, Value::Argument(_)));
        let refused = refused_by_user(module, &body);
        on_entry.retain(|it| it.is_of_property || !refused.contains(&it.name));
        let line = first_line(module, method, &body)
            .or_else(|| module.symbols()?.source_at(move_next?, 0));

        let mut is_guarded = false;
        if let Some(move_next) = move_next {
            if let Some(check) = on_exit.pop() {
                is_guarded = self.guard_completion(move_next, &check)?;
            }
        } else if !on_exit.is_empty() {
            is_guarded = self.guard_returns(method, &mut body, &on_exit)?;
        }
        let is_edited = !on_entry.is_empty() || is_guarded && move_next.is_none();
        if !on_entry.is_empty() {
            if is_runtime_async(self.context.module, method) {
                body = self.synchronous_entrance(method, &body)?;
            }
            self.guard_entry(method, &mut body, &on_entry, line)?;
        }
        if is_edited {
            self.context.module.set_body(method, &body)?;
        }
        Ok(is_guarded || is_edited)
    }

    fn guard_entry(
        &mut self,
        method: MethodId,
        body: &mut Body,
        checks: &[Check],
        line: Option<SourceSpan>,
    ) -> Result {
        let rebuild = Rebuild::begin(body);
        body.hide_source();
        let failures: Vec<_> = checks.iter().map(|_| body.new_label()).collect();
        for (check, &failure) in checks.iter().zip(&failures) {
            let passed = body.new_label();
            self.load_parameter(method, body, check, passed)?;
            if let Some(pause) = self.context.leeway.pause {
                body.emit(Op::Brtrue, passed).emit(Op::Ldsfld, pause);
            }
            body.emit(Op::Brfalse, failure).place(passed);
        }
        self.exempt_branches(body, 0)?;
        body.items.extend_from_slice(&rebuild.original);
        body.items.extend(line.map(Item::Source));
        for (check, &failure) in checks.iter().zip(&failures) {
            self.fail(body.place(failure), check)?;
            body.emit(Op::Throw, ());
        }
        rebuild.end(body);
        Ok(())
    }

    /// What a runtime-async method throws goes into its task, but arguments are refused at the call. So the body
    /// moves, and this returns one that calls it.
    fn synchronous_entrance(&mut self, method: MethodId, body: &Body) -> Result<Body> {
        let module = &mut *self.context.module;
        module.set_body(method, body)?;
        let name = moved_body_name(module, method) + "$Async";
        let moved = move_body(module, method, &name)?;
        let signature = module.method_sig(method.token())?;
        let type_arguments = module.own_type_arguments(module.declaring_type(method));
        let mut callee = module.member_on(moved, &type_arguments);
        if signature.generic_count > 0 {
            let arguments: Vec<_> =
                (0..signature.generic_count).map(TypeSig::MethodParam).collect();
            callee = module.method_spec(callee, &arguments).token();
        }
        let mut entrance = Body::default();
        for number in 0..signature.params.len() + usize::from(signature.has_implicit_this()) {
            entrance.load_argument(number as u16);
        }
        entrance.emit(Op::Call, callee).emit(Op::Ret, ());
        Ok(entrance)
    }

    /// Returns whether there was a `ret` to guard.
    fn guard_returns(
        &mut self,
        method: MethodId,
        body: &mut Body,
        checks: &[Check],
    ) -> Result<bool> {
        let (mut is_guarded, mut has_tail_call, mut follows_tail_call) = (false, false, false);
        let mut cursor = Cursor::new(body);
        while let Some(instruction) = cursor.advance() {
            if instruction.op == Op::Ret && !follows_tail_call {
                is_guarded = true;
                for check in checks {
                    self.guard_return(method, cursor.before(), check)?;
                }
            }
            follows_tail_call = cursor.unit().any(|(_, it)| it.op == Op::Tail);
            has_tail_call |= follows_tail_call || instruction.op == Op::Jmp;
        }
        if has_tail_call {
            let module = &*self.context.module;
            let message = format!(
                "{} ends in a tail call, and what that returns is not checked for null, since a check could make \
                 the stack overflow. Set <Tailcalls>false</Tailcalls>, or allow null with [<return: AllowNull>].",
                module.method_name(method)
            );
            let warning = codes::TAIL_CALL.warning(message).at(module.method_location(method));
            self.context.diagnostics.push(warning);
        }
        Ok(is_guarded)
    }

    fn guard_return(&mut self, method: MethodId, body: &mut Body, check: &Check) -> Result {
        let (first, passed) = (body.items.len(), body.new_label());
        if let Value::Output(_) = check.value {
            self.load_parameter(method, body, check, passed)?;
        } else {
            self.load(body, Instruction::new(Op::Dup, ()), &check.declared, passed)?;
        }
        self.pass(body, passed);
        self.exempt_branches(body, first)?;
        self.fail(body, check)?;
        body.emit(Op::Throw, ()).place(passed);
        Ok(())
    }

    /// The task is completed outside the block that catches exceptions, so a null is reported rather than thrown.
    /// Returns false for a method that never completes with a result.
    fn guard_completion(&mut self, move_next: MethodId, check: &Check) -> Result<bool> {
        let mut body = self.context.module.body(move_next)?;
        let Some(position) = completion(self.context.module, &body) else { return Ok(false) };
        let exception = self.importer().class(FrameworkType::EXCEPTION)?;
        let mut cursor = Cursor::new(&mut body);
        while let Some(set_result) = cursor.advance() {
            if cursor.position() != position {
                continue;
            }
            let module = &mut *self.context.module;
            let builder = module.member_parts(set_result.token()).unwrap_or_default().0;
            let signature = MethodSig::new_instance(TypeSig::VOID, [exception]);
            let set_exception = module.method_ref(builder, "SetException", &signature);
            // In the machine's terms, which differ from those of a generic method.
            let result = module.call_sig(set_result.token())?.params.pop();

            let body = cursor.before();
            let (first, passed) = (body.items.len(), body.new_label());
            let duplicate = Instruction::new(Op::Dup, ());
            self.load(body, duplicate, result.as_ref().unwrap_or(&check.declared), passed)?;
            self.pass(body, passed);
            self.exempt_branches(body, first)?;
            self.fail(body.emit(Op::Pop, ()), check)?;
            body.emit(set_result.op, set_exception).emit(Op::Ret, ()).place(passed);
            break;
        }
        drop(cursor);
        self.context.module.set_body(move_next, &body)?;
        Ok(true)
    }

    /// Takes the loaded value, and falls through if it is to be refused.
    fn pass(&self, body: &mut Body, passed: Label) {
        body.emit(Op::Brtrue, passed);
        if let Some(pause) = self.context.leeway.pause {
            body.emit(Op::Ldsfld, pause).emit(Op::Brtrue, passed);
        }
    }

    fn exempt_branches(&mut self, body: &mut Body, first: usize) -> Result {
        Ok(exempt_branches(self.context.module, self.context.references, body, first)?)
    }

    fn load_parameter(
        &mut self,
        method: MethodId,
        body: &mut Body,
        check: &Check,
        passed: Label,
    ) -> Result {
        if let Value::Argument(position) | Value::Output(position) = check.value {
            let number = position + usize::from(!self.context.module.is_static(method));
            let argument = Instruction::new(Op::Ldarg, Operand::Variable(number as u16));
            self.load(body, argument, &check.declared, passed)?;
        }
        Ok(())
    }

    /// Pushes what a branch takes for false if the value is null. A `ref` to nothing has no value to check, and goes to
    /// `passed`.
    fn load(
        &mut self,
        body: &mut Body,
        push: Instruction,
        declared: &TypeSig,
        passed: Label,
    ) -> Result {
        let of = referent(declared);
        let is_generic = matches!(of, TypeSig::TypeParam(_) | TypeSig::MethodParam(_));
        body.emit(push.op, push.operand);
        if is_by_ref(declared) {
            body.emit(Op::Brfalse, passed).emit(push.op, push.operand);
            match is_generic {
                true => body.emit(Op::Ldobj, self.context.module.type_token(of)),
                false => body.emit(Op::LdindRef, ()),
            };
        }
        if is_generic {
            let is_present = match self.is_present {
                Some(known) => known,
                None => *self.is_present.insert(presence::add(self.context)?),
            };
            let arguments = std::slice::from_ref(of);
            body.emit(Op::Call, self.context.module.method_spec(is_present.token(), arguments));
        }
        Ok(())
    }

    /// Fails the assertion, if there is to be one, and pushes the exception.
    fn fail(&mut self, body: &mut Body, check: &Check) -> Result {
        let message = self.context.module.literal(&check.message)?;
        if let Some(assert) = self.assert()? {
            body.emit(Op::LdcI4, 0).emit(Op::Ldstr, message).emit(Op::Call, assert);
        }
        let mut importer = Importer::new(self.context.module, self.context.references);
        let (known, exception, strings) = if let Value::Argument(_) = check.value {
            body.emit(Op::Ldstr, importer.module.literal(&check.name)?);
            (&mut self.argument_null, ARGUMENT_NULL, 2)
        } else {
            (&mut self.invalid_operation, INVALID_OPERATION, 1)
        };
        let constructor = match *known {
            Some(constructor) => constructor,
            None => *known.insert(importer.constructor(exception, vec![TypeSig::STRING; strings])?),
        };
        body.emit(Op::Ldstr, message).emit(Op::Newobj, constructor);
        Ok(())
    }

    fn assert(&mut self) -> Result<Option<Token>> {
        if self.asserts && self.assert.is_none() {
            let parameters = [TypeSig::BOOLEAN, TypeSig::STRING];
            match self.importer().static_method(DEBUG, "Assert", TypeSig::VOID, parameters) {
                // On .NET Framework, a project need not refer to `System`. The throw remains.
                Err(Unresolved::Type { .. }) => self.asserts = false,
                assert => self.assert = Some(assert?),
            }
        }
        Ok(self.assert)
    }

    fn importer(&mut self) -> Importer<'_, 'a> {
        Importer::new(self.context.module, self.context.references)
    }
}

/// The line that stands for the method. A constructor's code begins with the initial values of fields instead.
fn first_line(module: &Module, method: MethodId, body: &Body) -> Option<SourceSpan> {
    let visible = |item: &Item| match *item {
        Item::Source(span) if !span.is_hidden() => Some(span),
        _ => None,
    };
    let base_call = match module.is_instance_constructor(method) {
        true => end_of_base_call(module, method, body),
        false => None,
    };
    let (before, after) = body.items.split_at(base_call.unwrap_or(0));
    before.iter().rev().chain(after).find_map(visible)
}

/// The parameters for which the body has a `throw new ArgumentNullException(name)`, whose message is to stay.
fn refused_by_user(module: &Module, body: &Body) -> Vec<String> {
    let code: Vec<_> = body.instructions().collect();
    let name_at = |index: usize| {
        let [create, Instruction { op: Op::Throw, .. }, ..] = code[index..] else { return None };
        let (owner, _) = module.member_parts(create.token())?;
        if create.op != Op::Newobj
            || !module.is_type(owner, ARGUMENT_NULL.namespace, ARGUMENT_NULL.name)
        {
            return None;
        }
        let parameters = module.method_sig(create.token()).ok()?.params;
        match code[index.checked_sub(parameters.len())?].operand {
            Operand::String(name) if parameters.iter().all(|it| *it == TypeSig::STRING) => {
                String::from_utf16(&module.user_string(name).ok()?.collect::<Vec<_>>()).ok()
            }
            _ => None,
        }
    };
    (0..code.len()).filter_map(name_at).collect()
}

/// Where a `MoveNext` gives its builder the result. The user's own calls of a `SetResult` are all in a protected block.
fn completion(module: &Module, body: &Body) -> Option<usize> {
    let position = body.items.iter().rposition(|item| match item {
        Item::Instruction(call) if matches!(call.op, Op::Call | Op::Callvirt) => {
            module
                .member_parts(call.token())
                .is_some_and(|(_, name)| module.string_is(name, "SetResult"))
                && module.call_shape(call.token()).is_ok_and(|it| it.params == 1)
        }
        _ => false,
    })?;
    let positions = body.label_positions();
    let precedes =
        |label: Label| positions[label.0 as usize].is_some_and(|at| (at as usize) < position);
    let is_protected =
        body.handlers.iter().any(|it| precedes(it.protected.start) && !precedes(it.protected.end));
    (!is_protected).then_some(position)
}
