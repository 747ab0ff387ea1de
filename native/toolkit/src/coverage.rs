//! Keeps added code out of coverage reports.
//!
//! A hidden source position is enough for lines. But coverlet counts each conditional branch of a method that has a
//! line, unless the branch looks like one of the compiler's, and it knows a state machine by its first instructions.
//! Nothing that is added here for its sake survives an optimising JIT.

use weft_model::attribute::NO_ARGUMENTS;
use weft_model::flags::{access, field, type_def};
use weft_model::il::{Body, Flow, HandlerKind, Instruction, Item, Local, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    FrameworkType, INJECTED_PREFIX, MethodId, Module, References, Token, TypeDefId, Unresolved,
    rows,
};

use crate::build::Importer;
use crate::wrap::add_handler;

const COMPILER_GENERATED: FrameworkType =
    FrameworkType::core("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");

/// It begins as the name of a field does in which the compiler caches a lambda.
const MARK: &str = "<>9__NotCounted";

/// Coverlet reads this far past the end of each handler in an async method. If the method ends sooner, it counts none
/// of its branches.
const LOOK_AHEAD: usize = 5;

/// Has the conditional branches from the item `first` on pass for the check of a cached lambda, by reading and
/// dropping a static field before each.
///
/// A branch on the result of a `box` stays as it is, since the JIT needs the two together.
pub fn exempt_branches(
    module: &mut Module,
    references: &dyn References,
    body: &mut Body,
    first: usize,
) -> Result<(), Unresolved> {
    let is_fork = |item: &Item| matches!(item, Item::Instruction(it) if it.op.flow() == Flow::Fork);
    if !body.items[first..].iter().any(is_fork) {
        return Ok(());
    }
    let read_mark = Instruction::new(Op::Ldsfld, mark(module, references)?);
    let mut before = [Instruction::new(Op::Nop, ()); 2];
    for item in body.items.split_off(first) {
        if let Item::Instruction(instruction) = item {
            let is_boxed = matches!(before.map(|it| it.op), [_, Op::Box] | [Op::Box, Op::Isinst]);
            if is_fork(&item) && !is_boxed && before[0] != read_mark {
                body.emit(read_mark.op, read_mark.operand).emit(Op::Pop, ());
            }
            before = [before[1], instruction];
        }
        body.items.push(item);
    }
    Ok(())
}

/// The class for methods that hold branches which cannot be exempted. Having no lines, they are not counted.
pub fn uncounted_class(
    module: &mut Module,
    references: &dyn References,
) -> Result<TypeDefId, Unresolved> {
    let name = module.injected_type_name(&format!("{INJECTED_PREFIX}Coverage"));
    if let Some(known) = module.find_type("", &name) {
        return Ok(known);
    }
    let mut importer = Importer::new(module, references);
    let base = importer.framework_type(FrameworkType::OBJECT)?;
    let generated = importer.constructor(COMPILER_GENERATED, [])?;
    let flags = type_def::ABSTRACT | type_def::SEALED | type_def::BEFORE_FIELD_INIT;
    let class = module.add_type("", &name, flags, base);
    module.add_attribute(class.token(), generated, NO_ARGUMENTS);
    Ok(class)
}

fn mark(module: &mut Module, references: &dyn References) -> Result<Token, Unresolved> {
    let class = uncounted_class(module, references)?;
    let flags = access::ASSEMBLY | field::STATIC;
    let known = module.find_field(class, MARK);
    Ok(known.unwrap_or_else(|| module.add_field(class, MARK, flags, &TypeSig::BOOLEAN)).token())
}

/// Excludes a method from coverage if the property is excluded whose accessor's body has moved there.
pub fn hand_down_exclusion(module: &mut Module, property: Token, method: MethodId) {
    let exclusion = |parent: Token| {
        module.find_attribute(
            parent,
            "System.Diagnostics.CodeAnalysis",
            "ExcludeFromCodeCoverageAttribute",
        )
    };
    if !property.is_null()
        && let (Some(attribute), None) = (exclusion(property), exclusion(method.token()))
    {
        module.add(rows::CustomAttribute { parent: method.token(), ..module.get(attribute) });
    }
}

/// Appends `try { } finally { code }`, since no branch counts in a `finally` without lines. Unlike
/// [`exempt_branches`], this adds no row.
pub(crate) fn exempt_block(body: &mut Body, code: impl FnOnce(&mut Body)) {
    let (try_start, done) = (body.here(), body.new_label());
    add_handler(body.emit(Op::Leave, done), HandlerKind::Finally, try_start, code);
    body.place(done);
}

/// What a body needs, once it is enclosed, to be still taken for the step of an async method.
#[derive(Clone, Copy, Default)]
pub(crate) struct AsyncStep {
    is_step: bool,
    /// The field that C# begins by copying into the first local.
    state: Option<Token>,
}

impl AsyncStep {
    pub fn of(module: &Module, method: MethodId) -> Self {
        let returns_nothing = || {
            MethodSig::decode_result(module.signature_blob(method.token()))
                .is_ok_and(|it| it.is_void())
        };
        if !module.string_is(module.get(method).name, "MoveNext") || !returns_nothing() {
            return Self::default();
        }
        Self { is_step: true, state: state_field(module, method) }
    }

    /// Appends a copy of the compiler's first instructions.
    pub fn begin(self, body: &mut Body) {
        if let Some(state) = self.state {
            body.load_argument(0).emit(Op::Ldfld, state).emit(Op::Stloc, Local(0));
        }
    }

    /// Goes between the last handler and the `ret`.
    pub fn end(self, body: &mut Body) {
        if self.is_step {
            pad(body, 1);
        }
    }
}

/// Appends what is lacking after an async method's last handler, where only `following` instructions come.
pub(crate) fn pad(body: &mut Body, following: usize) {
    for _ in following..=LOOK_AHEAD {
        body.emit(Op::Nop, ());
    }
}

fn state_field(module: &Module, method: MethodId) -> Option<Token> {
    let body = module.raw_body(method).ok()??;
    let mut code = body.instructions().flatten().map(|decoded| decoded.instruction);
    let (_, load, store) = (code.next()?, code.next()?, code.next()?);
    let (_, name) = module.member_parts(load.token())?;
    let is_copy = load.op == Op::Ldfld && store == Instruction::new(Op::Stloc, Local(0));
    (is_copy && module.string_is(name, "<>1__state")).then(|| load.token())
}
