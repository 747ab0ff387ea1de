//! Getting and setting a module's bodies.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use weft_image::symbols::{Symbols, kind};

use super::decode::{Decoder, Depth};
use super::encode::{Batch, Encoded, Encoder};
use super::raw::LOCALS_OFFSET;
use super::{Body, Locals, RawBody};
use crate::signature::TypeSig;
use crate::{Error, MethodId, Module, Result, StandAloneSigId, flags::method_impl, rows};

/// Below this many bodies, a second thread costs more than it saves. It also bounds how many
/// encoded bodies wait for their rows at one time.
pub const ROUND: usize = 2048;
/// How many bodies a thread takes at a time.
const BATCH: usize = 128;

impl Module {
    /// Whether the method has IL, as abstract, P/Invoke and runtime-provided methods do not.
    #[inline]
    pub fn has_body(&self, method: MethodId) -> bool {
        self.new_bodies.get(method).is_some() || self.address_of_il(method).is_some()
    }

    #[inline]
    fn address_of_il(&self, method: MethodId) -> Option<u32> {
        let row = self.get(method);
        let is_il = row.impl_flags & method_impl::CODE_TYPE != method_impl::NATIVE;
        (row.rva != 0 && is_il).then_some(row.rva)
    }

    /// The body's bytes, without decoding them.
    #[inline]
    pub fn raw_body(&self, method: MethodId) -> Result<Option<RawBody<'_>>> {
        let data = match self.new_bodies.get(method) {
            None => match self.address_of_il(method) {
                Some(rva) => self.image.bytes_from(rva),
                None => return Ok(None),
            },
            new => new,
        };
        let data = data.ok_or_else(|| Error::malformed("the body lies outside the sections"));
        data.and_then(RawBody::read)
            .map(Some)
            .map_err(|error| error.within(self.method_name(method)))
    }

    /// A copy of the body to edit, with its debug information.
    pub fn body(&self, method: MethodId) -> Result<Body> {
        let mut body = Body::default();
        self.read_body(method, &mut Decoder::default(), Depth::Full, &mut body).map(|()| body)
    }

    fn read_body(
        &self,
        method: MethodId,
        decoder: &mut Decoder,
        depth: Depth,
        body: &mut Body,
    ) -> Result<()> {
        let raw = self.raw_body(method)?.ok_or_else(|| Error::invalid_edit("there is no body"));
        raw.and_then(|raw| decoder.decode(self, (method, &raw), depth, body))
            .map_err(|error| error.within(self.method_name(method)))
    }

    /// The types of all slots.
    pub fn local_types(&self, locals: &Locals) -> Result<Vec<TypeSig>> {
        let mut types = match locals.signature.token() {
            token if token.is_null() => Vec::new(),
            token => TypeSig::decode_locals(self.signature_blob(token))?,
        };
        types.extend_from_slice(&locals.added);
        Ok(types)
    }

    /// Replaces the method's body and debug information. A body taken from another method brings its
    /// scopes along, so set the new owner first and the old one second.
    pub fn set_body(&mut self, method: MethodId, body: &Body) -> Result<()> {
        let mut encoder = Encoder::new(self);
        encoder.encode(method, body)?;
        let mut batch = encoder.batch;
        self.add_rows(&mut batch);
        self.new_bodies.set(method, &batch.code, self.editor);
        Ok(())
    }

    /// Makes the method one without IL.
    pub fn remove_body(&mut self, method: MethodId) -> Result<()> {
        self.set_body(method, &Body::default())?;
        self.new_bodies.remove(method);
        self.update(method, |row| row.rva = 0);
        Ok(())
    }

    /// Edits many bodies, on several threads if that pays. No edit sees the result of another.
    pub fn edit_bodies<T: Sync, E: From<Error> + Send>(
        &mut self,
        jobs: &[(MethodId, T)],
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let mut rounds = jobs.chunks(ROUND);
        self.edit_rounds(|_| Ok(rounds.next().unwrap_or_default()), Depth::Full, edit)
    }

    /// The same, much faster, for edits that only add code at the start, at the end, and in place of or before a `ret`.
    /// They see `ret` and tail calls as instructions, and most other code as [`Operand::Verbatim`](super::Operand::Verbatim).
    pub fn enclose_bodies<T: Sync, E: From<Error> + Send>(
        &mut self,
        jobs: &[(MethodId, T)],
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let mut rounds = jobs.chunks(ROUND);
        self.edit_rounds(|_| Ok(rounds.next().unwrap_or_default()), Depth::Skim, edit)
    }

    /// The same, where later jobs are made while earlier ones are done. Making one may add literals, and nothing else.
    pub fn enclose_bodies_of<S, T: Send + Sync, E: From<Error> + Send>(
        &mut self,
        mut subjects: impl Iterator<Item = S> + Send,
        mut make_job: impl FnMut(&mut Self, S) -> Result<(MethodId, T), E> + Send,
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let next_round = |module: &mut Self| -> Result<Vec<_>, E> {
            subjects.by_ref().take(ROUND).map(|it| make_job(module, it)).collect()
        };
        self.edit_rounds(next_round, Depth::Skim, edit)
    }

    /// Only the last round has fewer than [`ROUND`] jobs.
    fn edit_rounds<T: Sync, R: AsRef<[(MethodId, T)]> + Send, E: From<Error> + Send>(
        &mut self,
        mut next_round: impl FnMut(&mut Self) -> Result<R, E> + Send,
        depth: Depth,
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let prepare = |module: &Self, jobs: &[(MethodId, T)]| -> Result<Batch, E> {
            let (mut decoder, mut body) = (Decoder::default(), Body::default());
            let mut encoder = Encoder::new(module);
            encoder.batch.bodies.reserve(jobs.len());
            for (method, job) in jobs {
                module.read_body(*method, &mut decoder, depth, &mut body)?;
                edit(module, *method, job, &mut body)?;
                encoder.encode(*method, &body)?;
            }
            encoder.batch.code.shrink_to_fit();
            Ok(encoder.batch)
        };
        let mut round = next_round(self)?;
        if round.as_ref().len() < ROUND {
            let batch = prepare(self, round.as_ref())?;
            self.install(vec![batch]);
            return Ok(());
        }
        // With a copy to read from, one round can be installed while the next is prepared.
        let (before, mut ready) = (self.clone(), Vec::new());
        while !round.as_ref().is_empty() {
            let batches = round.as_ref().par_chunks(BATCH).with_max_len(1);
            let (next, prepared) = rayon::join(
                || {
                    self.install(ready);
                    next_round(self)
                },
                || batches.map(|jobs| prepare(&before, jobs)).collect::<Vec<_>>(),
            );
            ready = prepared.into_iter().collect::<Result<_, E>>()?;
            round = next?;
        }
        self.install(ready);
        Ok(())
    }

    fn install(&mut self, batches: Vec<Batch>) {
        for mut batch in batches {
            self.add_rows(&mut batch);
            let bodies = batch.bodies.into_iter().map(|body| (body.method, body.code));
            self.new_bodies.set_all(batch.code, bodies, self.editor);
        }
    }

    /// Adds the signatures of new locals, which the headers then name, and replaces the debug information.
    fn add_rows(&mut self, batch: &mut Batch) {
        for body in &batch.bodies {
            let mut locals = body.locals;
            if let Some(signature) = body.new_locals.clone() {
                locals = self.stand_alone_sig(&batch.blobs[signature]);
                batch.code[body.code.start + LOCALS_OFFSET..][..4]
                    .copy_from_slice(&locals.token().0.to_le_bytes());
            }
            if let Some(symbols) = &mut self.image.symbols {
                replace_debug_info(symbols, body, locals, batch);
            }
        }
    }
}

fn replace_debug_info(
    symbols: &mut Symbols,
    body: &Encoded,
    locals: StandAloneSigId,
    batch: &Batch,
) {
    let Encoded { method, ref debug, .. } = *body;
    let blob = |range: &Range<usize>| &batch.blobs[range.clone()];
    symbols.set_encoded_sequence_points(method, locals, debug.document, blob(&debug.points));

    let scopes = &batch.scopes[debug.scopes.clone()];
    let kept = || scopes.iter().map(|&(id, ..)| id);
    let previous = || symbols.metadata.rows_about::<rows::LocalScope>(method).map(|(id, _)| id);
    if !previous().eq(kept()) {
        let kept: FxHashSet<_> = kept().collect();
        let dropped: Vec<_> = previous().filter(|id| !kept.contains(id)).collect();
        dropped.into_iter().for_each(|id| symbols.metadata.remove(id));
    }
    for &(id, start, length) in scopes {
        symbols
            .metadata
            .update(id, |row| *row = rows::LocalScope { method, start, length, ..*row });
    }

    symbols.set_custom(method, kind::ASYNC_STEPS, debug.async_steps.as_ref().map(blob));
    symbols.set_custom(method, kind::HOISTED_SCOPES, debug.hoisted_scopes.as_ref().map(blob));
}
