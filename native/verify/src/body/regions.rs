//! Protected blocks and their handlers, and the ways in and out of them (ECMA-335 I.12.4.2).

use std::cmp::Reverse;

use weft_model::il::{Handler, HandlerKind, Label, Op};

use super::outline::{Located, Outline};
use crate::finding::Problem;
use crate::{codes, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Try,
    Catch,
    Filter,
    /// A finally or a fault handler.
    Cleanup,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Try => "a try block",
            Self::Catch => "a catch handler",
            Self::Filter => "a filter",
            Self::Cleanup => "a finally or fault handler",
        }
    }
}

/// A run of instructions. Try blocks with the same bounds are one region.
#[derive(Debug, Clone, Copy)]
struct Region {
    start: usize,
    end: usize,
    kind: Kind,
    clause: usize,
    parent: Option<usize>,
}

impl Region {
    fn contains(&self, index: usize) -> bool {
        (self.start..self.end).contains(&index)
    }
}

#[derive(Default)]
pub(super) struct Regions {
    all: Vec<Region>,
    /// By instruction: one more than the region's number, or zero. Empty if there are no regions.
    innermost: Vec<u32>,
    /// By clause.
    try_blocks: Vec<usize>,
}

impl Regions {
    fn outwards(&self, region: Option<usize>) -> impl Iterator<Item = (usize, &Region)> {
        std::iter::successors(region, |&inner| self.all[inner].parent).map(|id| (id, &self.all[id]))
    }

    #[inline]
    fn at(&self, index: usize) -> Option<usize> {
        Some(self.innermost.get(index)?.checked_sub(1)? as usize)
    }

    #[inline]
    pub fn starts_try(&self, index: usize) -> bool {
        self.at(index)
            .is_some_and(|id| self.all[id].start == index && self.all[id].kind == Kind::Try)
    }

    pub fn is_in_handler(&self, index: usize) -> bool {
        self.outwards(self.at(index)).any(|(_, region)| region.kind != Kind::Try)
    }

    /// Links each region to the one around it.
    fn nest(&mut self, instructions: usize, handlers: &[Handler]) -> Result<(), (usize, Problem)> {
        self.all.sort_unstable_by_key(|region| (region.start, Reverse(region.end), region.clause));
        self.try_blocks.clear();
        self.try_blocks.resize(handlers.len(), 0);
        let mut open: Vec<usize> = Vec::new();
        let mut kept = 0;
        for next in 0..self.all.len() {
            let region = self.all[next];
            let refuse = |text: &str| Err((region.start, Problem::new(codes::BAD_REGIONS, text)));
            while open.pop_if(|outer| self.all[*outer].end <= region.start).is_some() {}
            let parent = open.last().copied();
            if let Some(id) = parent {
                let outer = self.all[id];
                let is_same = (outer.start, outer.end) == (region.start, region.end);
                if is_same && outer.kind == Kind::Try && region.kind == Kind::Try {
                    let is_cleanup = |it: Region| {
                        matches!(
                            handlers[it.clause].kind,
                            HandlerKind::Finally | HandlerKind::Fault
                        )
                    };
                    if is_cleanup(outer) || is_cleanup(region) {
                        return refuse(
                            "a finally or fault handler shares its try block with another",
                        );
                    }
                    self.try_blocks[region.clause] = id;
                    continue;
                }
                if is_same || outer.end < region.end || outer.clause == region.clause {
                    return refuse(&format!(
                        "{} overlaps {}",
                        region.kind.noun(),
                        outer.kind.noun()
                    ));
                }
                if outer.kind == Kind::Filter {
                    return refuse("a filter contains another block");
                }
                if outer.clause < region.clause {
                    return refuse("an inner handler is listed after the one around it");
                }
            }
            if open.len() >= limits::BLOCK_NESTING {
                let text = format!(
                    "the method was not checked, as its blocks nest more than {} deep",
                    limits::BLOCK_NESTING
                );
                return Err((region.start, Problem::new(codes::TOO_COMPLEX, text)));
            }
            if region.kind == Kind::Try {
                self.try_blocks[region.clause] = kept;
            }
            self.all[kept] = Region { parent, ..region };
            open.push(kept);
            kept += 1;
        }
        self.all.truncate(kept);

        self.innermost.resize(instructions, 0);
        for (number, region) in (1..).zip(&self.all) {
            self.innermost[region.start..region.end].fill(number);
        }
        match self
            .all
            .iter()
            .find(|region| region.parent != self.all[self.try_blocks[region.clause]].parent)
        {
            Some(stray) => Err((
                stray.start,
                Problem::new(
                    codes::BAD_REGIONS,
                    "a handler and its try block lie in different blocks",
                ),
            )),
            None => Ok(()),
        }
    }

    fn check_transfer(&self, from: usize, to: usize, is_leave: bool) -> Result<(), Problem> {
        let source = self.at(from);
        if source == self.at(to) {
            return Ok(());
        }
        let refuse = |verb: &str, kind: Kind| {
            Err(Problem::new(codes::BAD_TRANSFER, format!("control {verb} {}", kind.noun())))
        };
        let exited = || self.outwards(source).take_while(|(_, region)| !region.contains(to));
        for (id, entered) in
            self.outwards(self.at(to)).take_while(|(_, region)| !region.contains(from))
        {
            // Visual Basic's `On Error Resume` leaves a catch handler for the middle of its own try block.
            let resumes = || {
                is_leave
                    && exited()
                        .any(|(_, it)| it.kind == Kind::Catch && self.try_blocks[it.clause] == id)
            };
            match entered.kind {
                Kind::Try if entered.start == to || resumes() => {}
                Kind::Try => return refuse("enters the middle of", Kind::Try),
                kind => return refuse("passes without an exception into", kind),
            }
        }
        match exited()
            .find(|(_, region)| !is_leave || matches!(region.kind, Kind::Filter | Kind::Cleanup))
        {
            Some((_, region)) => {
                refuse(if is_leave { "leaves" } else { "branches or falls out of" }, region.kind)
            }
            None => Ok(()),
        }
    }

    #[inline]
    fn check_place(&self, index: usize, op: Op) -> Result<(), Problem> {
        let innermost = || self.at(index).map(|id| self.all[id]);
        let text = match op {
            Op::Ret | Op::Jmp | Op::Tail => match innermost() {
                Some(region) => {
                    format!("the method cannot be left from inside {}", region.kind.noun())
                }
                None => return Ok(()),
            },
            Op::Endfinally if innermost().is_none_or(|region| region.kind != Kind::Cleanup) => {
                "this is not directly in a finally or fault handler".to_owned()
            }
            Op::Endfilter
                if innermost().is_none_or(|region| {
                    region.kind != Kind::Filter || region.end != index + 1
                }) =>
            {
                "this is not the end of a filter".to_owned()
            }
            Op::Rethrow
                if !self.outwards(self.at(index)).any(|(_, region)| region.kind == Kind::Catch) =>
            {
                "this is not in a catch handler".to_owned()
            }
            Op::Localloc if self.is_in_handler(index) => {
                "a handler cannot allocate on the stack".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Problem::new(codes::MISPLACED, text))
    }
}

impl Outline<'_> {
    pub(super) fn check_regions(&mut self) -> Result<(), Located> {
        self.regions.all.clear();
        self.regions.innermost.clear();
        if !self.handlers.is_empty() {
            self.collect_regions()?;
            self.regions
                .nest(self.instructions.len(), &self.handlers)
                .map_err(|(index, problem)| self.locate(index, problem))?;
            self.check_transfers()?;
        }
        for index in self.notable.iter().map(|&index| index as usize) {
            self.regions
                .check_place(index, self.instructions[index].instruction.op)
                .map_err(|problem| self.locate(index, problem))?;
        }
        Ok(())
    }

    fn locate(&self, index: usize, problem: Problem) -> Located {
        (Some(self.instructions[index].offset), problem)
    }

    fn collect_regions(&mut self) -> Result<(), Located> {
        for clause in 0..self.handlers.len() {
            let handler = self.handlers[clause];
            self.add_region(Kind::Try, clause, handler.protected.start, handler.protected.end)?;
            let kind = match handler.kind {
                HandlerKind::Catch(_) => Kind::Catch,
                HandlerKind::Filter(start) => {
                    self.add_region(Kind::Filter, clause, start, handler.handler.start)?;
                    Kind::Catch
                }
                HandlerKind::Finally | HandlerKind::Fault => Kind::Cleanup,
            };
            self.add_region(kind, clause, handler.handler.start, handler.handler.end)?;
        }
        Ok(())
    }

    fn add_region(
        &mut self,
        kind: Kind,
        clause: usize,
        start: Label,
        end: Label,
    ) -> Result<(), Located> {
        let refuse = |text: &str| {
            Err((None, Problem::new(codes::BAD_REGIONS, format!("{} {text}", kind.noun()))))
        };
        let (Some(start), Some(end)) = (self.boundary(start), self.boundary(end)) else {
            return refuse("does not start and end between instructions");
        };
        if start >= end {
            return refuse("is empty");
        }
        if kind == Kind::Filter && self.instructions[end - 1].instruction.op != Op::Endfilter {
            return refuse("does not end with endfilter");
        }
        self.is_join[start] = true;
        self.regions.all.push(Region { start, end, kind, clause, parent: None });
        Ok(())
    }

    fn check_transfers(&self) -> Result<(), Located> {
        if self.regions.is_in_handler(0) {
            return Err(
                self.locate(0, Problem::new(codes::BAD_TRANSFER, "the method starts in a handler"))
            );
        }
        let check = |from: usize, to: usize| {
            let is_leave = self.instructions[from].instruction.op == Op::Leave;
            self.regions.check_transfer(from, to, is_leave).map_err(|it| self.locate(from, it))
        };
        for index in self.notable.iter().map(|&index| index as usize) {
            let targets = self.instructions[index].targets();
            targets.filter_map(|it| self.index_of(it)).try_for_each(|to| check(index, to))?;
        }
        // Falling through matters only where a region starts or ends.
        let edges = self.regions.all.iter().flat_map(|region| [region.start, region.end]);
        for last in edges.filter_map(|edge| edge.checked_sub(1)) {
            if self.instructions[last].instruction.op.flow().falls_through() {
                check(last, last + 1)?;
            }
        }
        Ok(())
    }
}
