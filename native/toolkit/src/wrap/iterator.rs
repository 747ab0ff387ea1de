//! Hooks that span one enumeration of an iterator.
//!
//! `MoveNext` and `Dispose` are enclosed like plain bodies. They call each other, so each run first
//! decides whether it is the one that carries the call forward. That code stands last, because coverage tools take the
//! first branches of a `MoveNext` for the compiler's.

use weft_model::il::{Body, Local, Op};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module};

use super::call::Layer;
use super::enclose::{Enclosure, Rebuild, Stage};
use super::machine::{Machine, Phase, PhaseField};
use super::site::Frame;
use super::{Place, Point, Site};
use crate::Failure;
use crate::coverage::exempt_branches;

pub(super) fn wrap(
    module: &mut Module,
    machine: Machine,
    mut frame: Frame,
    layer: &mut Layer<'_>,
) -> Result<(), Failure> {
    let phase = machine.begin(module, &mut frame);
    let mut steps = Steps { layer, phase, item: machine.item(module)? };
    steps.enclose(module, machine.move_next, &mut frame, true)?;
    if let Some((dispose, _)) = machine.iteration {
        steps.enclose(module, dispose, &mut frame, false)?;
    }
    machine.end(module, frame, phase)
}

struct Steps<'a, 'l> {
    layer: &'a mut Layer<'l>,
    phase: PhaseField,
    item: Option<Place>,
}

impl Steps<'_, '_> {
    fn enclose(
        &mut self,
        module: &mut Module,
        method: MethodId,
        frame: &mut Frame,
        is_move_next: bool,
    ) -> Result<(), Failure> {
        let mut body = module.body(method)?;
        let is_active = body.add_local(TypeSig::BOOLEAN);
        let enclosure = Enclosure {
            success: is_move_next,
            exit: true,
            ..self.layer.enclosure(module, method)?
        };
        let (references, [begin, begun]) =
            (self.layer.references, [(); 2].map(|()| body.new_label()));
        enclosure.apply(module, &mut body, |module: &mut Module, body, stage| {
            let (first, done) = (body.items.len(), body.new_label());
            let site = &mut Site::new(module, body, frame);
            if !matches!(stage, Stage::Entry) {
                site.body.emit(Op::Ldloc, is_active).emit(Op::Brfalse, done);
            }
            match stage {
                // No branch may lead straight into the protected blocks.
                Stage::Entry => _ = site.body.emit(Op::Br, begin).place(begun).emit(Op::Nop, ()),
                Stage::Success(has_item) => self.end_step(site, is_active, has_item)?,
                Stage::Exception(thrown) => self.layer.emit_exception(site, thrown)?,
                Stage::Exit => {
                    self.phase.set(site.body, Phase::Ended);
                    self.layer.emit(site, Point::Exit, None)?;
                }
            }
            Ok::<_, Failure>(exempt_branches(module, references, body.place(done), first)?)
        })?;

        let rebuild = Rebuild::begin(&mut body);
        body.items.extend_from_slice(&rebuild.original);
        let first = body.place(begin).hide_source().items.len();
        self.begin_step(&mut Site::new(module, &mut body, frame), is_active, is_move_next)?;
        exempt_branches(module, references, body.emit(Op::Br, begun), first)?;
        rebuild.end(&mut body);
        Ok(module.set_body(method, &body)?)
    }

    fn begin_step(
        &mut self,
        site: &mut Site<'_>,
        is_active: Local,
        is_move_next: bool,
    ) -> Result<(), Failure> {
        let [resume, active, done] = [(); 3].map(|()| site.body.new_label());
        set(site.body, is_active, false);
        self.phase.branch(site.body, Op::Beq, Phase::Suspended, resume);
        if is_move_next {
            // After an entry hook has thrown, the body must not run without it.
            let allowed = site.body.new_label();
            self.phase.branch(site.body, Op::BneUn, Phase::Entering, allowed);
            site.body.emit(Op::LdcI4, 0).emit(Op::Ret, ()).place(allowed);
        }
        self.phase.branch(site.body, Op::BneUn, Phase::New, done);
        if is_move_next {
            self.phase.set(site.body, Phase::Entering);
            self.layer.emit(site, Point::Entry, None)?;
            site.body.emit(Op::Br, active);
        } else {
            self.phase.set(site.body, Phase::Ended);
            site.body.emit(Op::Br, done);
        }
        site.body.place(resume);
        self.layer.emit(site, Point::Resume, None)?;
        self.phase.set(site.body.place(active), Phase::Running);
        set(site.body, is_active, true).place(done);
        Ok(())
    }

    fn end_step(
        &mut self,
        site: &mut Site<'_>,
        is_active: Local,
        has_item: Option<Local>,
    ) -> Result<(), Failure> {
        let (at_end, done) = (site.body.new_label(), site.body.new_label());
        if let Some(has_item) = has_item {
            site.body.emit(Op::Ldloc, has_item).emit(Op::Brfalse, at_end);
        }
        self.layer.emit(site, Point::Yield, self.item.clone())?;
        self.layer.emit(site, Point::Suspend, None)?;
        self.phase.set(site.body, Phase::Suspended);
        set(site.body, is_active, false).emit(Op::Br, done).place(at_end);
        self.layer.emit(site, Point::Success, None)?;
        site.body.place(done);
        Ok(())
    }
}

fn set(body: &mut Body, flag: Local, value: bool) -> &mut Body {
    body.emit(Op::LdcI4, i32::from(value)).emit(Op::Stloc, flag)
}
