//! Hooks around many plain methods, whose bodies are then rewritten on several threads.
//!
//! A hook's code needs new rows, and so the module to itself. It is short, and is recorded without the method's body.

use std::ops::Range;

use weft_model::il::{Body, Instruction, Item, Label, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{Error, MethodId, Module, References, Token};

use super::call::Layer;
use super::enclose::{Enclosure, Stage};
use super::{Frame, Place, Point, Site, end_of_base_call, returned_type};
use crate::Failure;

/// In recorded code, the local with the result or the exception. The hooks' own locals follow it.
const VALUE: Local = Local(0);

/// One layer of hooks around a method whose [shape](super::Shape) is plain.
pub struct PlainCall<'a> {
    pub method: MethodId,
    pub frame: Frame,
    pub points: &'a [Point],
    /// See [`Call::start_before_base_call`](super::Call::start_before_base_call).
    pub starts_before_base_call: bool,
}

/// Does what [`Call::wrap`](super::Call::wrap) does. No body changes before [`Self::finish`].
pub struct Batch<'r> {
    references: &'r dyn References,
    /// The code of all hooks.
    code: Body,
    locals: Vec<TypeSig>,
    layers: Vec<Recorded>,
}

/// The ranges are places in the [`Batch`].
struct Recorded {
    method: MethodId,
    starts_after_base_call: bool,
    entry: Range<usize>,
    success: Range<usize>,
    exception: Range<usize>,
    exit: Range<usize>,
    exception_type: Option<Token>,
    locals: Range<usize>,
    labels: Range<u32>,
}

impl<'r> Batch<'r> {
    pub fn new(references: &'r dyn References) -> Self {
        let mut code = Body::default();
        code.locals.signature_count = VALUE.0 + 1;
        Self { references, code, locals: Vec::new(), layers: Vec::new() }
    }

    /// Add the layers of one method in a row, the innermost first. A hook may add no handler and no `switch`.
    pub fn add(
        &mut self,
        module: &mut Module,
        PlainCall { method, mut frame, points, starts_before_base_call }: PlainCall<'_>,
        hook: &mut dyn FnMut(&mut Site<'_>, Point) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut layer = Layer { references: self.references, points, hook };
        let exception_type = layer.enclosure(module, method)?.exception;
        let returned = match layer.has(Point::Success) {
            true => returned_type(module, method)?,
            false => None,
        };
        self.code.init_locals = frame.variables.is_empty() || zeroes_new_locals(module, method)?;
        let first_label = self.code.new_label().0 + 1;

        let site = &mut Site::new(module, &mut self.code, &mut frame);
        let mut record = |point, value: Option<TypeSig>| {
            let start = site.body.items.len();
            layer.emit(site, point, value.map(|of| Place::local(VALUE, &of)))?;
            Ok::<_, Failure>(start..site.body.items.len())
        };
        let entry = record(Point::Entry, None)?;
        let exception = record(Point::Exception, exception_type.map(TypeSig::Class))?;
        let (success, exit) = (record(Point::Success, returned)?, record(Point::Exit, None)?);
        if !self.code.handlers.is_empty() || !self.code.switches.is_empty() {
            return Err(Error::invalid_edit("a recorded hook has a handler or a switch").into());
        }

        let first_local = self.locals.len();
        self.locals.append(&mut self.code.locals.added);
        self.layers.push(Recorded {
            method,
            starts_after_base_call: !starts_before_base_call
                && module.is_instance_constructor(method)
                && !module.is_value_type(module.declaring_type(method)),
            entry,
            success,
            exception,
            exit,
            exception_type,
            locals: first_local..self.locals.len(),
            labels: first_label..self.code.new_label().0,
        });
        Ok(())
    }

    pub fn finish(self, module: &mut Module) -> Result<(), Error> {
        let jobs = self.layers.chunk_by(|a, b| a.method == b.method).map(|it| (it[0].method, it));
        let (constructors, others): (Vec<_>, Vec<_>) =
            jobs.partition(|(_, layers)| layers.iter().any(|it| it.starts_after_base_call));
        let (references, code, locals) = (self.references, &self.code.items, &self.locals);
        let wrap = |module: &Module, method, layers: &&[Recorded], body: &mut Body| {
            layers.iter().try_for_each(|layer| {
                let base_call = match layer.starts_after_base_call {
                    true => end_of_base_call(module, method, body),
                    false => None,
                };
                let enclosure = Enclosure {
                    references,
                    method,
                    start: base_call.unwrap_or(0),
                    success: !layer.success.is_empty(),
                    exception: layer.exception_type,
                    exit: !layer.exit.is_empty(),
                };
                let own = locals[layer.locals.clone()].iter().map(|of| body.add_local(of.clone()));
                let own: Vec<_> = own.collect();
                enclosure.apply(&mut { module }, body, |_, body, stage| {
                    layer.replay(code, stage, &own, body);
                    Ok(())
                })
            })
        };
        // Only a body that is decoded in full shows its base call.
        module.edit_bodies(&constructors, wrap)?;
        module.enclose_bodies(&others, wrap)
    }
}

impl Recorded {
    /// A stage can be asked for twice, so its labels are new each time.
    fn replay(&self, code: &[Item], stage: Stage, locals: &[Local], body: &mut Body) {
        let (range, value) = match stage {
            Stage::Entry => (&self.entry, None),
            Stage::Success(result) => (&self.success, result),
            Stage::Exception(thrown) => (&self.exception, Some(thrown)),
            Stage::Exit => (&self.exit, None),
        };
        let last_label = self.labels.clone().map(|_| body.new_label().0).max().unwrap_or(0);
        let relabel = |Label(number)| Label(last_label - (self.labels.end - 1 - number));
        body.items.extend(code[range.clone()].iter().map(|&item| match item {
            Item::Label(label) => Item::Label(relabel(label)),
            Item::Instruction(Instruction { op, operand }) => {
                let operand = match (op, operand) {
                    (_, Operand::Label(label)) => relabel(label).into(),
                    (Op::Ldloc | Op::Ldloca | Op::Stloc, Operand::Variable(slot)) => {
                        match slot.checked_sub(VALUE.0 + 1) {
                            Some(own) => locals[usize::from(own)].into(),
                            None => value.map_or(operand, Operand::from),
                        }
                    }
                    _ => operand,
                };
                Item::Instruction(Instruction { op, operand })
            }
            Item::Source(_) => item,
        }));
    }
}

/// A body without locals and `localloc` gets the flag with its first local. If in doubt, `false`.
fn zeroes_new_locals(module: &Module, method: MethodId) -> Result<bool, Error> {
    Ok(module.raw_body(method)?.is_some_and(|body| {
        let mut code = body.instructions().flatten();
        body.init_locals
            || body.locals.is_null() && code.all(|it| it.instruction.op != Op::Localloc)
    }))
}
