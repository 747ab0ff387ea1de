//! Checks one method body: its outline first, then the types that flow through it, then its symbols.

mod calls;
mod delegates;
mod flow;
mod injected;
mod kept;
mod memory;
mod numbers;
mod objects;
mod outline;
mod regions;
mod stack;
mod step;
mod surroundings;
mod symbols;
mod value;
mod variables;

use flow::{Paths, Walker};
use kept::Matcher;
use outline::{Located, Outline, Slots, check_token};
use surroundings::Surroundings;
use weft_model::flags::method_impl;
use weft_model::il::{Decoded, Label, Operand, OperandKind, RawBody};
use weft_model::{Home, MethodId, Module, Table};

use crate::finding::{Problem, member_name};
use crate::types::{Fault, Kind, List, Scope, Signature, Slot, Ty, World};
use crate::{Finding, Options, codes};

/// What a body knows of its method.
#[derive(Debug, Clone, Copy)]
struct Frame {
    signature: Signature,
    this: Option<Ty>,
    locals: List,
    /// What `ret` takes.
    result: Ty,
    max_stack: u32,
    constructs_class: bool,
    is_async: bool,
}

/// Its buffers serve one body after another.
#[derive(Default)]
pub(crate) struct Checker<'a> {
    outline: Outline<'a>,
    paths: Paths,
    problems: Vec<Located>,
    matcher: Matcher,
    surroundings: Surroundings,
    /// By offset: whether an instruction starts there, in a body that is not decoded in full.
    starts: Vec<bool>,
    /// How many it has decoded to check them.
    pub instructions: usize,
}

impl<'a> Checker<'a> {
    pub fn check(
        &mut self,
        world: &mut World<'a>,
        method: MethodId,
        options: Options,
        findings: &mut Vec<Finding>,
    ) {
        let module = world.own;
        world.scope = Scope::new(module.declaring_type(method), method);
        self.outline.clear();
        if let Err(problem) = self.find_problems(world, method, options) {
            self.problems.push(problem);
        }
        self.instructions += self.outline.instructions.len();
        // A block is followed again whenever its stack changes, and the last time knows the most.
        self.problems.reverse();
        self.problems.sort_by_key(|(offset, problem)| (*offset, problem.code));
        self.problems.dedup_by_key(|(offset, problem)| (*offset, problem.code));

        // Reading the sequence points anew for each finding would take quadratic time.
        let points = module
            .symbols()
            .filter(|_| !self.problems.is_empty())
            .and_then(|it| it.sequence_points(method).ok());
        let points: Vec<_> =
            points.into_iter().flatten().filter(|point| !point.span.is_hidden()).collect();
        for (offset, problem) in self.problems.drain(..) {
            let decoded = offset.and_then(|offset| {
                self.outline.instructions.get(self.outline.index_of(Label(offset))?)
            });
            let point = points.get(
                points.partition_point(|point| Some(point.offset) <= offset).saturating_sub(1),
            );
            findings.push(Finding {
                offset,
                instruction: decoded.map(|decoded| instruction_text(module, decoded)),
                location: point.and_then(|point| module.location_of_span(point.span)),
                ..Finding::new(module, method.token(), problem)
            });
        }
    }

    fn find_problems(
        &mut self,
        world: &mut World<'a>,
        method: MethodId,
        options: Options,
    ) -> Result<(), Located> {
        let module = world.own;
        let body = module.raw_body(method).map_err(|error| {
            let text = error.to_string();
            let text =
                text.strip_prefix(&format!("{}: ", module.method_name(method))).unwrap_or(&text);
            (None, Problem::new(codes::MALFORMED_BODY, text))
        })?;
        let Some(body) = body else { return Ok(()) };
        if !body.locals.is_null() {
            let wrong = |problem| {
                (None, Problem { text: "the token of the locals is wrong".to_owned(), ..problem })
            };
            check_token(module, OperandKind::Signature, body.locals).map_err(wrong)?;
        }
        let frame = match self.frame(world, method, &body) {
            Ok(frame) => frame,
            Err(fault) => return world.admit(fault).map_or(Ok(()), |problem| Err((None, problem))),
        };
        self.outline.read(module, &body, frame.slots())?;
        self.walk(world, frame, options);
        let is_start = |offset| self.outline.index_of(Label(offset)).is_some();
        module
            .symbols()
            .map_or(Ok(()), |it| symbols::check(it, method, is_start, frame.locals.len()))
            .map_err(|problem| (None, problem))
    }

    fn walk(&mut self, world: &mut World<'a>, frame: Frame, Options { strict }: Options) {
        let (outline, paths, problems) = (&self.outline, &mut self.paths, &mut self.problems);
        let (index, state, prefixes, steps) = Default::default();
        // Whatever stopped the walk has been reported.
        let _ = Walker {
            world,
            outline,
            frame,
            strict,
            index,
            state,
            prefixes,
            paths,
            problems,
            steps,
        }
        .run();
    }

    fn frame(
        &mut self,
        world: &mut World<'a>,
        method: MethodId,
        body: &RawBody<'_>,
    ) -> Result<Frame, Fault> {
        let (signature, _) = world.signature(Home::Own, method.token())?;
        let locals = world.locals(body.locals)?;
        let variables = locals.into_iter().chain(signature.params).map(Some).chain([None]);
        for at in variables {
            if let Err(fault) = world.check_type(at.map_or(signature.result, |at| world.item(at))) {
                self.problems.extend(world.admit(fault).map(|problem| (None, problem)));
            }
        }
        Frame::new(world, signature, locals, body.max_stack)
    }
}

impl Frame {
    /// For the method of the current scope.
    fn new(
        world: &mut World<'_>,
        signature: Signature,
        locals: List,
        max_stack: u16,
    ) -> Result<Self, Fault> {
        let (module, method) = (world.own, world.scope.method());
        let this = calls::has_implicit_this(signature)
            .then(|| world.resolve(Home::Own, world.scope.owner().token()))
            .transpose()?;
        let this = this.map(|def| {
            let ty = world.self_type(def);
            if world.def(def).is_value_type { world.intern(Kind::ByRef(ty)) } else { ty }
        });
        let is_async = module.get(method).impl_flags & method_impl::ASYNC != 0;
        let result =
            if is_async { awaited(world, method, signature.result)? } else { signature.result };
        let constructs_class = this
            .is_some_and(|ty| world.slot(ty) == Slot::Object && ty != Ty::OBJECT)
            && module.is_instance_constructor(method);
        let max_stack = max_stack.into();
        Ok(Self { signature, this, locals, result, max_stack, constructs_class, is_async })
    }

    fn slots(&self) -> Slots {
        let arguments = self.signature.params.len() + usize::from(self.this.is_some());
        Slots { arguments, locals: self.locals.len() }
    }
}

/// What a runtime-async method returns in place of its task.
fn awaited(world: &mut World<'_>, method: MethodId, task: Ty) -> Result<Ty, Fault> {
    world.known(task)?;
    let is_task =
        |name: &str| world.info(task).is_some_and(|info| info.is("System.Threading.Tasks", name));
    let problem = if world.own.get(method).impl_flags & method_impl::SYNCHRONIZED != 0 {
        Problem::new(codes::BAD_ASYNC, "a runtime-async method cannot be synchronized")
    } else if ["Task", "Task`1", "ValueTask", "ValueTask`1"].into_iter().any(is_task) {
        return Ok(world.items(world.arguments(task)).first().copied().unwrap_or(Ty::VOID));
    } else if world.own.is_core_library() {
        // The runtime's own helpers are async without returning a task.
        return Ok(task);
    } else {
        Problem::new(codes::BAD_ASYNC, "a runtime-async method has the wrong result")
            .contrast("Task or ValueTask", world.name(task))
    };
    Err(world.broken(problem))
}

fn instruction_text(module: &Module, decoded: &Decoded<'_>) -> String {
    let operand = match decoded.instruction.operand {
        _ if decoded.written.operand() == OperandKind::None => None,
        Operand::Int(value) => Some(value.to_string()),
        Operand::Variable(number) => Some(number.to_string()),
        Operand::Label(label) => Some(format!("IL_{:04x}", label.0)),
        Operand::Token(token) if !module.contains(token) => Some(token.to_string()),
        Operand::Token(token) => match token.table() {
            Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec) => {
                Some(module.type_name(token))
            }
            _ => Some(member_name(module, token)),
        },
        _ => None,
    };
    let mnemonic = decoded.written.mnemonic();
    operand.map_or_else(|| mnemonic.to_owned(), |operand| format!("{mnemonic} {operand}"))
}
