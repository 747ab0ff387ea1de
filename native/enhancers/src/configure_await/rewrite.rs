//! Configures the awaits of one body.
//!
//! A configured awaiter differs from a plain one only in how it schedules the continuation. So the compiler's awaiter
//! stays, with the fields and locals that it shares with other awaits, and only the call that suspends gets another:
//!
//! ```text
//!     awaiter = (kept = task).GetAwaiter();
//!     if (!awaiter.IsCompleted) {
//!         configured = kept.ConfigureAwait(false).GetAwaiter();
//!         builder.AwaitUnsafeOnCompleted(ref configured, ref this);
//!     }
//!     awaiter.GetResult();
//! ```
//!
//! No other await runs between those two places, so awaits can share `kept`. The state machine's fields, which debuggers
//! and hot reload know, do not change.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Instruction, Item, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Diagnostic, MethodId, Module, Result, Token};
use weft_toolkit::build::Cursor;
use weft_toolkit::source::{AwaitBinding, AwaitSite, await_sites};
use weft_toolkit::{Context, Failure};

use super::task::{Configuring, Task};
use super::{cancellable, codes, late_bound};

#[derive(Default)]
pub(super) struct Rewriter {
    /// The method that [`late_bound::add`] makes, once an await needs it.
    late_bound: Option<Token>,
}

enum Way {
    Awaiter(Configuring),
    Runtime(Configuring),
    Late(Token),
}

impl Rewriter {
    /// Returns how many awaits that were.
    pub fn configure(
        &mut self,
        context: &mut Context<'_>,
        method: MethodId,
    ) -> Result<usize, Failure> {
        let mut body = context.module.body(method)?;
        let mut awaits = Vec::new();
        for site in await_sites(context.module, &body)? {
            let task = Task::of(context.module, &site.awaited);
            let way = match (site.binding, task) {
                (AwaitBinding::Late, _) => Some(Way::Late(self.late_bound(context)?)),
                (_, None) => continue,
                (AwaitBinding::Instance, Some(task)) => task
                    .base(context.module)
                    .and_then(|task| task.configuring(context.module))
                    .map(Way::Awaiter),
                (AwaitBinding::Runtime, Some(task)) => {
                    task.configuring(context.module).map(Way::Runtime)
                }
                (AwaitBinding::Extension, Some(_)) => None,
            };
            match way {
                Some(way) => awaits.push((site, way)),
                None => context.diagnostics.push(unknown_task(context.module, &body, &site)),
            }
        }
        if !awaits.is_empty() {
            Edit { module: context.module, locals: FxHashMap::default() }
                .apply(&mut body, &awaits)?;
        }
        let count = awaits.len() + cancellable::configure(context.module, &mut body)?;
        if count > 0 {
            context.module.set_body(method, &body)?;
        }
        Ok(count)
    }

    fn late_bound(&mut self, context: &mut Context<'_>) -> Result<Token, Failure> {
        if let Some(known) = self.late_bound {
            return Ok(known);
        }
        Ok(*self.late_bound.insert(late_bound::add(context)?))
    }
}

struct Edit<'a> {
    module: &'a mut Module,
    locals: FxHashMap<TypeSig, Local>,
}

impl Edit<'_> {
    fn apply(&mut self, body: &mut Body, awaits: &[(AwaitSite, Way)]) -> Result<()> {
        let by = |key: fn(&AwaitSite) -> usize| -> FxHashMap<_, _> {
            awaits.iter().map(|(site, way)| (key(site), way)).collect()
        };
        let (starts, suspensions) = (by(|site| site.position), by(|site| site.suspension));
        let mut cursor = Cursor::new(body);
        while let Some(instruction) = cursor.advance() {
            if let Some(way) = suspensions.get(&cursor.position()) {
                let callee = self.suspend(cursor.before(), way, instruction)?;
                // A builder can be a type parameter, whose `constrained.` stays.
                let prefixes: Vec<_> = cursor.unit().filter(|(_, it)| *it != instruction).collect();
                let body = cursor.replace();
                body.items.extend(prefixes.into_iter().map(|(_, it)| Item::Instruction(it)));
                body.emit(instruction.op, callee);
            } else if let Some(way) = starts.get(&cursor.position()) {
                let prefix = cursor.unit().find(|(_, it)| it.op == Op::Constrained);
                self.keep_task(cursor.before(), way, prefix.map(|(_, it)| it.token()));
            }
        }
        Ok(())
    }

    /// Copies what is on top of the stack. After `constrained.` that is an address.
    fn keep_task(&mut self, body: &mut Body, way: &Way, constrained: Option<Token>) {
        body.emit(Op::Dup, ());
        let Way::Awaiter(Configuring { task, is_value_task, .. }) = way else {
            return self.store(body, &TypeSig::OBJECT);
        };
        if *is_value_task {
            body.emit(Op::Ldobj, self.module.type_token(task));
        } else if let Some(of) = constrained {
            body.emit(Op::Ldobj, of).emit(Op::Box, of);
        }
        self.store(body, task);
    }

    /// Changes the arguments on the stack, and returns the method that takes them now.
    fn suspend(&mut self, body: &mut Body, way: &Way, call: Instruction) -> Result<Token> {
        let callee = call.token();
        let mut type_arguments = self.module.method_arguments(callee)?;
        // A builder takes the addresses of the awaiter and of the machine; the runtime takes only a value.
        let machine = self.module.call_sig(callee)?.params.get(1).cloned();
        machine.iter().for_each(|of| self.store(body, of));
        let mut generic = self.module.uninstantiated(callee);
        match way {
            Way::Runtime(configuring) => {
                if configuring.is_value_task {
                    self.store(body, &configuring.task);
                    self.emit_local(body, Op::Ldloca, &configuring.task);
                }
                configure_await(body, configuring);
                // The JIT joins a call and its await. In .NET 10 the callee's task then comes back through the context
                // after all, unless something stands between the two.
                let core = self.module.core_reference().map(|it| self.module.referenced_name(it));
                if core.is_some_and(|it| it.version.0[0] == 10) {
                    self.store(body, &configuring.awaitable);
                    self.emit_local(body, Op::Ldloc, &configuring.awaitable);
                }
                generic = self.await_of_awaitable(callee, configuring)?;
            }
            Way::Awaiter(configuring) => {
                let load = if configuring.is_value_task { Op::Ldloca } else { Op::Ldloc };
                self.emit_local(body.emit(Op::Pop, ()), load, &configuring.task);
                configure_await(body, configuring);
                self.store(body, &configuring.awaitable);
                self.emit_local(body, Op::Ldloca, &configuring.awaitable);
                body.emit(Op::Call, configuring.get_awaiter);
                type_arguments[0] = configuring.awaiter.clone();
            }
            Way::Late(configure) => {
                if machine.is_some() {
                    body.emit(Op::LdindRef, ());
                }
                self.emit_local(body, Op::Ldloc, &TypeSig::OBJECT);
                body.emit(Op::Call, *configure);
            }
        }
        if let Some((machine, awaiter)) = machine.zip(type_arguments.first()) {
            self.store(body, awaiter);
            self.emit_local(body, Op::Ldloca, awaiter);
            self.emit_local(body, Op::Ldloc, &machine);
        }
        if type_arguments.is_empty() {
            return Ok(generic);
        }
        Ok(self.module.method_spec(generic, &type_arguments).token())
    }

    /// The overload of `AsyncHelpers.Await` for the awaitable.
    fn await_of_awaitable(&mut self, of_task: Token, configuring: &Configuring) -> Result<Token> {
        let signature = self.module.method_sig(of_task)?;
        let parameters = (0..signature.generic_count).map(TypeSig::MethodParam).collect();
        let params = vec![configuring.generic_awaitable.clone().with_arguments(parameters)];
        let (helpers, _) = self.module.member_parts(of_task).unwrap_or_default();
        Ok(self.module.method_ref(helpers, "Await", &MethodSig { params, ..signature }))
    }

    fn store(&mut self, body: &mut Body, of: &TypeSig) {
        self.emit_local(body, Op::Stloc, of);
    }

    /// The edit has one local of each type.
    fn emit_local(&mut self, body: &mut Body, op: Op, of: &TypeSig) {
        let local = *self.locals.entry(of.clone()).or_insert_with(|| body.add_local(of.clone()));
        body.emit(op, local);
    }
}

fn configure_await(body: &mut Body, configuring: &Configuring) {
    let call = if configuring.is_value_task { Op::Call } else { Op::Callvirt };
    body.emit(Op::LdcI4, 0).emit(call, configuring.configure_await);
}

fn unknown_task(module: &Module, body: &Body, site: &AwaitSite) -> Diagnostic {
    let span = body.items[..site.position].iter().rev().find_map(|item| match item {
        Item::Source(span) if !span.is_hidden() => Some(*span),
        _ => None,
    });
    let text = format!(
        "This await of {} is not configured, because that type lacks the GetAwaiter or ConfigureAwait of \
         .NET's. Configure it in the source, or put [ConfigureAwait(true)] on the method.",
        module.describe(&site.awaited)
    );
    codes::UNKNOWN_TASK.warning(text).at(span.and_then(|span| module.location_of_span(span)))
}
