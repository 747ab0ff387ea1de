//! Getting and setting a module's bodies.

use rayon::prelude::*;
use weft_image::symbols::{Symbols, kind};

use super::encode::{Encoded, encode};
use super::raw::LOCALS_OFFSET;
use super::{Body, Locals, RawBody, decode::decode, skim::skim};
use crate::signature::TypeSig;
use crate::{Error, MethodId, Module, Result, flags::method_impl, rows};

/// Below this many bodies, starting threads costs more than they save. It also bounds how many
/// encoded bodies wait for their rows at one time.
const BATCH: usize = 4096;
/// How many bodies a thread takes at a time.
const RUN: usize = 64;

/// Bodies that were encoded into one buffer.
struct Run {
    bodies: Vec<(MethodId, Encoded)>,
    bytes: Vec<u8>,
}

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
        self.read_body(method, |raw| decode(self, method, raw))
    }

    fn read_body(
        &self,
        method: MethodId,
        read: impl FnOnce(&RawBody<'_>) -> Result<Body>,
    ) -> Result<Body> {
        let raw = self.raw_body(method)?;
        let body =
            raw.ok_or_else(|| Error::invalid_edit("there is no body")).and_then(|raw| read(&raw));
        body.map_err(|error| error.within(self.method_name(method)))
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
        let mut bytes = Vec::new();
        let encoded = encode(self, body, &mut bytes)
            .map_err(|error| error.within(self.method_name(method)))?;
        self.install(method, &encoded, &bytes);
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
        self.edit_all(jobs, Self::body, edit)
    }

    /// The same, much faster, for edits that only add code where the stack is empty or before a `ret`.
    /// They see branches, `ret` and tail calls as instructions, and the code between as [`Operand::Verbatim`](super::Operand::Verbatim).
    pub fn enclose_bodies<T: Sync, E: From<Error> + Send>(
        &mut self,
        jobs: &[(MethodId, T)],
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let read = |module: &Self, method| {
            module.read_body(method, |raw| {
                skim(module, method, raw)?.map_or_else(|| decode(module, method, raw), Ok)
            })
        };
        self.edit_all(jobs, read, edit)
    }

    fn edit_all<T: Sync, E: From<Error> + Send>(
        &mut self,
        jobs: &[(MethodId, T)],
        read: impl Fn(&Self, MethodId) -> Result<Body> + Sync,
        edit: impl Fn(&Self, MethodId, &T, &mut Body) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let prepare = |module: &Self, jobs: &[(MethodId, T)]| -> Result<Run, E> {
            let mut run = Run { bodies: Vec::with_capacity(jobs.len()), bytes: Vec::new() };
            for (method, job) in jobs {
                let mut body = read(module, *method)?;
                edit(module, *method, job, &mut body)?;
                let encoded = encode(module, &body, &mut run.bytes)
                    .map_err(|error| error.within(module.method_name(*method)))?;
                run.bodies.push((*method, encoded));
            }
            Ok(run)
        };
        if jobs.len() < BATCH {
            let run = prepare(self, jobs)?;
            self.install_all(vec![run]);
            return Ok(());
        }
        // With a copy to read from, one batch can be installed while the next is prepared.
        let (before, mut ready) = (self.clone(), Vec::new());
        for batch in jobs.chunks(BATCH) {
            let runs = batch.par_chunks(RUN).map(|jobs| prepare(&before, jobs));
            let ((), next) = rayon::join(|| self.install_all(ready), || runs.collect::<Vec<_>>());
            ready = next.into_iter().collect::<Result<_, E>>()?;
        }
        self.install_all(ready);
        Ok(())
    }

    fn install_all(&mut self, runs: Vec<Run>) {
        for run in runs {
            run.bodies.iter().for_each(|(method, body)| self.install(*method, body, &run.bytes));
        }
    }

    /// `buffer` is what the body was encoded into.
    fn install(&mut self, method: MethodId, encoded: &Encoded, buffer: &[u8]) {
        let new_locals = encoded.new_locals.clone().map(|it| self.stand_alone_sig(&buffer[it]));
        let bytes = self.new_bodies.set(method, &buffer[encoded.bytes.clone()], self.editor);
        if let Some(locals) = new_locals {
            bytes[LOCALS_OFFSET..][..4].copy_from_slice(&locals.token().0.to_le_bytes());
        }
        if let Some(symbols) = &mut self.image.symbols {
            symbols.set_sequence_points(
                method,
                new_locals.unwrap_or(encoded.locals),
                &encoded.points,
            );
            install_debug_info(symbols, method, encoded);
        }
    }
}

fn install_debug_info(symbols: &mut Symbols, method: MethodId, encoded: &Encoded) {
    let mut kept: Vec<_> = encoded.scopes.iter().map(|&(id, ..)| id).collect();
    kept.sort_unstable();
    let previous = symbols.metadata.rows_about::<rows::LocalScope>(method).map(|(id, _)| id);
    let dropped: Vec<_> = previous.filter(|id| kept.binary_search(id).is_err()).collect();
    dropped.into_iter().for_each(|id| symbols.metadata.remove(id));
    for &(id, start, length) in &encoded.scopes {
        symbols
            .metadata
            .update(id, |row| *row = rows::LocalScope { method, start, length, ..*row });
    }

    symbols.set_custom(method, kind::ASYNC_STEPS, encoded.async_steps.as_deref());
    symbols.set_custom(method, kind::HOISTED_SCOPES, encoded.hoisted_scopes.as_deref());
}
