//! Puts the clock around each timed call.

use weft_model::il::{Item, Op};
use weft_model::signature::TypeSig;
use weft_model::{Diagnostic, MethodId, Module, Severity};
use weft_toolkit::build::Importer;
use weft_toolkit::source::MachineKind;
use weft_toolkit::types::Index;
use weft_toolkit::wrap::{Call, Place, Point, Shape, Site, has_tail_call};
use weft_toolkit::{Context, Failure};

use super::clock::{Clock, INT64, MethodCache};
use super::logger::Logger;
use super::message::Message;
use super::selection::Target;
use super::{codes, location};

pub(super) struct Weaver<'r> {
    index: Index<'r>,
    logger: Option<Logger<'r>>,
    /// `None` if the logger does nothing, so that formats are only checked.
    clock: Option<Clock>,
    methods: MethodCache,
}

impl<'r> Weaver<'r> {
    /// Returns how many methods are timed.
    pub fn time_all(
        context: &mut Context<'r>,
        logger: Option<Logger<'r>>,
        targets: &[Target],
    ) -> Result<usize, Failure> {
        let (module, references) = (&mut *context.module, context.references);
        let mut clock = None;
        if !logger.is_some_and(|it| it.is_empty(module)) {
            clock = Some(Clock::add(&mut Importer::new(module, references), logger)?);
        }
        let mut weaver =
            Self { index: Index::new(references), logger, clock, methods: MethodCache::default() };
        let mut count = 0;
        for target in targets {
            match weaver.time(module, target) {
                Ok(()) => count += usize::from(weaver.clock.is_some()),
                Err(Failure::Refused(mut mistake)) => {
                    if mistake.code == weft_toolkit::codes::UNKNOWN_MACHINE {
                        mistake.severity = Severity::Warning;
                    }
                    context.diagnostics.push(mistake.at(location(module, target.method)));
                }
                Err(other) => return Err(other),
            }
        }
        Ok(count)
    }

    fn time(&mut self, module: &mut Module, target: &Target) -> Result<(), Failure> {
        if self.clock.is_some() {
            remove_tail_prefixes(module, target.method)?;
        }
        let (types, references) = (self.index.types(module), self.index.references);
        let mut call = Call::open(types.resolver, target.method, target.machine)?;
        let takes_message = self.logger.is_some_and(|it| it.takes_message);
        let message = match &target.format {
            Some(_) if !takes_message => return Err(no_message_parameter(target).into()),
            Some(format) => Some(Message::bind(types, target, &call, format)?),
            None => None,
        };
        let Some(clock) = &self.clock else { return Ok(()) };
        let mut cached = None;
        if self.logger.is_some() {
            cached = Some(self.methods.add(&mut Importer::new(module, references), target.method)?);
        }

        let (start, mut has_yielded) = (call.variable(INT64), None);
        let mut points = vec![Point::Entry, Point::Exit];
        if matches!(call.shape(), Shape::Machine(kind) if kind != MachineKind::Async) {
            // The clock stands while the consumer has an item, but not during an await.
            has_yielded = Some(call.variable(TypeSig::BOOLEAN));
            points.extend([Point::Yield, Point::Resume]);
        }
        call.wrap(module, &points, &mut |site, point| {
            let start = site.variable(start);
            match (point, has_yielded.map(|it| site.variable(it))) {
                (Point::Entry, _) => {
                    site.body.emit(Op::Call, clock.now);
                    site.store(&start);
                }
                (Point::Yield, Some(has_yielded)) => {
                    toggle(site, clock, &start, &has_yielded, true)
                }
                (Point::Resume, Some(has_yielded)) => {
                    let running = site.body.new_label();
                    site.load(&has_yielded);
                    site.body.emit(Op::Brfalse, running);
                    toggle(site, clock, &start, &has_yielded, false);
                    site.body.place(running);
                }
                _ => {
                    // The clock is read first, so that the message takes none of the method's time.
                    let elapsed = site.temporary(&clock.elapsed);
                    site.load(&start);
                    site.body.emit(Op::Call, clock.since);
                    site.store(&elapsed);
                    match &cached {
                        Some(method) => method.push(site.module, site.body),
                        None => {
                            let name = site.module.literal(&format!("{} ", target.name))?;
                            site.body.emit(Op::Ldstr, name);
                        }
                    }
                    site.load(&elapsed);
                    if let Some(message) = &message {
                        message.push(site, references)?;
                    } else if takes_message {
                        site.body.emit(Op::Ldnull, ()).emit(Op::Ldnull, ());
                    }
                    site.body.emit(Op::Call, clock.report);
                }
            }
            Ok(())
        })
    }
}

/// `start = now - start` turns a start into the time so far, and that into a later start.
fn toggle(site: &mut Site<'_>, clock: &Clock, start: &Place, has_yielded: &Place, stops: bool) {
    site.body.emit(Op::Call, clock.now);
    site.load(start);
    site.body.emit(Op::Sub, ());
    site.store(start);
    site.body.emit(Op::LdcI4, i32::from(stops));
    site.store(has_yielded);
}

/// A method that left by a tail call would miss its callee's time.
fn remove_tail_prefixes(module: &mut Module, method: MethodId) -> Result<(), Failure> {
    if has_tail_call(module, method)? {
        let mut body = module.body(method)?;
        body.items.retain(|item| !matches!(item, Item::Instruction(it) if it.op == Op::Tail));
        module.set_body(method, &body)?;
    }
    Ok(())
}

fn no_message_parameter(target: &Target) -> Diagnostic {
    codes::NO_MESSAGE_PARAMETER.error(format!(
        "[Time] on {} has a format, but no logger takes a message. Remove the format, or give a class \
         MethodTimeLogger a public static Log(MethodBase method, TimeSpan elapsed, string message).",
        target.name
    ))
}
