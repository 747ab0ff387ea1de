//! Getting and setting a module's bodies.

use rayon::prelude::*;
use weft_image::symbols::{Symbols, kind};

use super::encode::{Encoded, LOCALS_OFFSET, encode};
use super::{Body, Locals, RawBody, decode::decode, skim::skim};
use crate::module::NewBody;
use crate::signature::TypeSig;
use crate::{Error, MethodId, Module, Result, flags::method_impl, rows};

/// Below this many bodies, starting threads costs more than they save. It also bounds how many
/// encoded bodies wait for their rows at one time.
const BATCH: usize = 4096;

impl Module {
    /// Whether the method has IL, as abstract, P/Invoke and runtime-provided methods do not.
    #[inline]
    pub fn has_body(&self, method: MethodId) -> bool {
        let row = self.get(method);
        self.new_body(method).is_some()
            || row.rva != 0 && row.impl_flags & method_impl::CODE_TYPE != method_impl::NATIVE
    }

    /// The body's bytes, without decoding them.
    #[inline]
    pub fn raw_body(&self, method: MethodId) -> Result<Option<RawBody<'_>>> {
        let data = match self.new_body(method) {
            Some(body) => Some(&*body.bytes),
            None if self.has_body(method) => self.image.bytes_from(self.get(method).rva),
            None => return Ok(None),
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
        let encoded = encode(self, body).map_err(|error| error.within(self.method_name(method)))?;
        self.install(method, encoded);
        Ok(())
    }

    /// Makes the method one without IL.
    pub fn remove_body(&mut self, method: MethodId) -> Result<()> {
        self.set_body(method, &Body::default())?;
        self.new_bodies[method.row() as usize] = None;
        self.update(method, |row| row.rva = 0);
        Ok(())
    }

    /// Edits many bodies, on several threads if that pays. The result does not depend on their number.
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
        for batch in jobs.chunks(BATCH) {
            let run = |(method, job): &(MethodId, T)| -> Result<Encoded, E> {
                let mut body = read(self, *method)?;
                edit(self, *method, job, &mut body)?;
                Ok(encode(self, &body).map_err(|error| error.within(self.method_name(*method)))?)
            };
            let encoded: Vec<_> = if jobs.len() < BATCH {
                batch.iter().map(run).collect()
            } else {
                batch.par_iter().map(run).collect()
            };
            for ((method, _), encoded) in batch.iter().zip(encoded) {
                self.install(*method, encoded?);
            }
        }
        Ok(())
    }

    fn install(&mut self, method: MethodId, mut encoded: Encoded) {
        if let Some(signature) = &encoded.new_locals {
            encoded.locals = self.stand_alone_sig(signature);
            encoded.bytes[LOCALS_OFFSET..][..4]
                .copy_from_slice(&encoded.locals.token().0.to_le_bytes());
        }
        if let Some(symbols) = &mut self.image.symbols {
            install_debug_info(symbols, method, &encoded);
        }
        let row = method.row() as usize;
        if self.new_bodies.len() <= row {
            self.new_bodies.resize(row + 1, None);
        }
        self.new_bodies[row] = Some(NewBody { bytes: encoded.bytes, editor: self.editor });
    }
}

fn install_debug_info(symbols: &mut Symbols, method: MethodId, encoded: &Encoded) {
    symbols.set_sequence_points(method, encoded.locals, &encoded.points);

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
