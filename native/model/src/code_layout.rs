//! Places the bodies of the written file: first the old ones that are still in use, then the new ones.
//!
//! Bodies that lie side by side where they are stored form a run, which the file shares instead of copying it. A run
//! holds nothing else, so no byte of a replaced or removed body is written.

use std::ops::Range;

use rayon::prelude::*;
use weft_image::{Code, Pieces, Remap};

use crate::il::RawBody;
use crate::write::{renumber, renumbers_code};
use crate::{Bytes, Error, MethodId, Module, Result, Table};

/// The size from which a run ends, if threads are to share the renumbering of its tokens.
const RENUMBERED_RUN: usize = 64 << 10;
/// How many bodies a thread looks for at a time.
const METHODS_PER_TASK: usize = 4096;

/// Where a body is stored.
#[derive(Clone, Copy)]
struct Stored {
    /// Zero for the file that was read, and from one on the chunks of new bodies.
    store: u32,
    start: u32,
    len: u32,
    is_fat: bool,
    method: MethodId,
}

impl Stored {
    /// Changes nothing for a method without a body.
    fn find(&mut self, module: &Module, stores: &[Bytes]) -> Result<()> {
        let (layout, method) = (module.image.layout(), self.method);
        let (store, range) = match module.new_bodies.place(method) {
            Some((chunk, range)) => (chunk + 1, range),
            None => match module.raw_body(method)? {
                Some(RawBody { bytes, .. }) => {
                    let start = layout.range_from(module.get(method).rva).unwrap_or_default().start;
                    (0, start..start + bytes.len())
                }
                None if module.get(method).rva == 0 => return Ok(()),
                None => {
                    let name = module.method_name(method);
                    return Err(Error::unsupported(format!(
                        "{name} is native code, which cannot be moved"
                    )));
                }
            },
        };
        (self.store, self.start, self.len) = (store as u32, range.start as u32, range.len() as u32);
        self.is_fat = RawBody::starts_fat(&stores[store][range]);
        Ok(())
    }

    fn place(&self) -> u64 {
        u64::from(self.store) << 32 | u64::from(self.start)
    }

    fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

struct Run {
    store: u32,
    /// In that store.
    range: Range<usize>,
    /// In the written code.
    offset: usize,
    /// Among the stored bodies.
    bodies: Range<usize>,
}

pub(crate) fn lay_out(module: &Module, remap: &Remap) -> Result<Code> {
    let file = module.image.file();
    let stores: Vec<Bytes> = [file.clone()].into_iter().chain(module.new_bodies.chunks()).collect();
    let bodies = stored_bodies(module, remap, &stores)?;
    let renumbers = renumbers_code(remap);
    let longest_run = if renumbers { RENUMBERED_RUN } else { usize::MAX };

    let mut offsets = vec![Code::NO_BODY; module.row_count(Table::MethodDef) as usize + 1];
    let (mut runs, mut size, mut offset) = (Vec::<Run>::new(), 0usize, 0);
    for (index, body) in bodies.iter().enumerate() {
        // Methods can share a body.
        if index == 0 || bodies[index - 1].place() != body.place() {
            let (store, range) = (&stores[body.store as usize], body.range());
            offset = if body.is_fat { size.next_multiple_of(4) } else { size };
            let is_next = |run: &Run| {
                run.store == body.store
                    && run.range.end + (offset - size) == range.start
                    && store[run.range.end..range.start].iter().all(|&padding| padding == 0)
            };
            match runs.last_mut().filter(|run| is_next(run) && run.range.len() < longest_run) {
                Some(run) => (run.range.end, run.bodies.end) = (range.end, index + 1),
                None => {
                    runs.push(Run { store: body.store, range, offset, bodies: index..index + 1 })
                }
            }
            size = offset + body.len as usize;
        }
        offsets[body.method.row() as usize] = offset as u32;
    }

    let shared = |run: &Run| stores[run.store as usize].slice(run.range.clone());
    let pieces: Vec<Result<Bytes>> = if renumbers {
        let copy = |run: &Run| renumbered(module, remap, &shared(run), &bodies[run.bodies.clone()]);
        runs.par_iter().map(copy).collect()
    } else {
        runs.iter().map(|run| Ok(shared(run))).collect()
    };
    let mut bytes = Pieces::default();
    for (run, piece) in runs.iter().zip(pieces) {
        bytes.pad_until(run.offset);
        bytes.push(piece?);
    }
    Ok(Code { bytes, offsets })
}

/// The bodies of the methods that are written, in the order in which they are stored.
fn stored_bodies(module: &Module, remap: &Remap, stores: &[Bytes]) -> Result<Vec<Stored>> {
    let unplaced =
        |row| Stored { store: 0, start: 0, len: 0, is_fat: false, method: MethodId::new(row) };
    let mut bodies: Vec<Stored> = remap.order(Table::MethodDef).map(unplaced).collect();
    // Each header is a miss in the processor's cache.
    let placed = bodies
        .par_chunks_mut(METHODS_PER_TASK)
        .map(|it| it.iter_mut().try_for_each(|body| body.find(module, stores)));
    placed.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;

    // Most stand in order already, among the old or among the new ones, and only need the rest merged in.
    let mostly_new = 2 * bodies.iter().filter(|it| it.store != 0).count() > bodies.len();
    let (mut others, mut last) = (Vec::new(), 0);
    bodies.retain(|body| {
        let exists = body.store != 0 || body.len != 0;
        let is_in_order = exists && (body.store != 0) == mostly_new && last <= body.place();
        if is_in_order {
            last = body.place();
        } else if exists {
            others.push(*body);
        }
        is_in_order
    });
    others.sort_by_key(Stored::place);
    bodies.append(&mut others);
    bodies.sort_by_key(Stored::place);
    Ok(bodies)
}

/// A copy of a run that holds these bodies, with the tokens of the written file.
fn renumbered(module: &Module, remap: &Remap, run: &[u8], bodies: &[Stored]) -> Result<Bytes> {
    let mut copy = run.to_vec();
    for sharers in bodies.chunk_by(|a, b| a.start == b.start) {
        let start = (sharers[0].start - bodies[0].start) as usize;
        RawBody::read(&run[start..])
            .and_then(|body| body.map_tokens(&mut copy[start..], |token| renumber(remap, token)))
            .map_err(|error| error.within(module.method_name(sharers[0].method)))?;
    }
    Ok(copy.into())
}
