//! `weft_enhance` in steps, for the MSBuild task. These exports are not in the header: they are
//! private to one version of the package.
//!
//! ```text
//! weft_session_open      reads the request and the assembly
//! weft_session_edit      answers one request of a custom enhancer; any number of times
//! weft_session_finish    runs the enhancers, serialises, verifies, signs with a key file
//! weft_session_digest    \ repeated until `length` is 0: signs with
//! weft_session_sign      / a key container, which only the task can reach
//! weft_session_commit    writes the files, yields the report and frees the session
//! ```
//!
//! A failure sticks: later steps do nothing and return its status, and `weft_session_commit`
//! yields the report that explains it. Committing runs any step that was left out, and fails if a
//! signature is still missing. One thread at a time may use a session.

use std::ffi::CString;
use std::{ptr, slice};

use libc::{c_char, size_t};
use weft_engine::{Request, Session};

use crate::boundary::{self, Handle, c_string};
use crate::{WeftReport, WeftStatus};

pub struct WeftSession {
    session: Session,
    /// Backs the pointer in the last [`WeftDigest`].
    container: CString,
    /// Backs the last reply of `weft_session_edit`.
    reply: Vec<u8>,
}

/// A digest to sign. The pointers are valid until the next call on the session.
#[repr(C)]
pub struct WeftDigest {
    /// The name of the key container.
    pub container: *const c_char,
    pub bytes: *const u8,
    /// 0 when nothing is left to sign.
    pub length: size_t,
    /// The CryptoAPI id: 0x8004 for SHA-1; 0x800C, 0x800D and 0x800E for SHA-256, -384 and -512.
    pub algorithm: u32,
}

impl Handle for WeftSession {
    fn status(&self) -> WeftStatus {
        self.session.status().into()
    }
}

/// # Safety
/// `session` is null or a live session.
unsafe fn step(session: *mut WeftSession, run: impl FnOnce(&mut WeftSession)) -> WeftStatus {
    // SAFETY: promised by the caller.
    let Some(session) = (unsafe { session.as_mut() }) else { return WeftStatus::InvalidArgument };
    boundary::guard(|| {
        run(session);
        session.status()
    })
}

/// Yields a session even on failure, so that committing it can explain the failure.
///
/// # Safety
/// `request_json` is NUL-terminated and `session` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_open(
    request_json: *const c_char,
    session: *mut *mut WeftSession,
) -> WeftStatus {
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe {
        boundary::call(request_json, session, |json| WeftSession {
            session: Request::from_json(json)
                .map_or_else(Session::failed, |request| Session::open(&request)),
            container: CString::default(),
            reply: Vec::new(),
        })
    }
}

/// Exchanges messages in the format of `weft_authoring`. The reply is valid until the next
/// call on the session, and empty if the session has stopped.
///
/// # Safety
/// `session` is a live session, `request` points to `length` bytes, and both outputs are writable.
/// The thread has 16 MB of stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_edit(
    session: *mut WeftSession,
    request: *const u8,
    length: size_t,
    reply: *mut *const u8,
    reply_length: *mut size_t,
) -> WeftStatus {
    if request.is_null() || reply.is_null() || reply_length.is_null() {
        return WeftStatus::InvalidArgument;
    }
    // SAFETY: promised by the caller.
    unsafe {
        reply_length.write(0);
        step(session, |handle| {
            handle.reply = handle.session.edit(slice::from_raw_parts(request, length));
            reply.write(handle.reply.as_ptr());
            reply_length.write(handle.reply.len());
        })
    }
}

/// # Safety
/// `session` is a live session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_finish(session: *mut WeftSession) -> WeftStatus {
    // SAFETY: promised by the caller.
    unsafe { step(session, |handle| handle.session.finish()) }
}

/// Describes the next signature that is missing.
///
/// # Safety
/// `session` is a live session and `out` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_digest(
    session: *mut WeftSession,
    out: *mut WeftDigest,
) -> WeftStatus {
    if out.is_null() {
        return WeftStatus::InvalidArgument;
    }
    let describe = |handle: &mut WeftSession| match handle.session.pending_signature() {
        None => WeftDigest { container: ptr::null(), bytes: ptr::null(), length: 0, algorithm: 0 },
        Some(pending) => {
            handle.container = c_string(pending.container);
            WeftDigest {
                container: handle.container.as_ptr(),
                bytes: pending.digest.as_ptr(),
                length: pending.digest.len(),
                algorithm: pending.algorithm,
            }
        }
    };
    // SAFETY: promised by the caller.
    unsafe { step(session, |handle| out.write(describe(handle))) }
}

/// Supplies the PKCS#1 v1.5 signature of that digest, big-endian as `RSA.SignHash` returns it.
/// It is checked against the assembly's public key.
///
/// # Safety
/// `session` is a live session, and `signature` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_sign(
    session: *mut WeftSession,
    signature: *const u8,
    length: size_t,
) -> WeftStatus {
    if signature.is_null() {
        return WeftStatus::InvalidArgument;
    }
    // SAFETY: promised by the caller.
    unsafe { step(session, |handle| handle.session.sign(slice::from_raw_parts(signature, length))) }
}

/// Frees the session, unless the result is `InvalidArgument`.
///
/// # Safety
/// `session` is a live session and `report` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_commit(
    session: *mut WeftSession,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    // SAFETY: the session came from `Box::into_raw` and is released once.
    unsafe {
        boundary::produce(report, || {
            (!session.is_null()).then(|| WeftReport::new(Box::from_raw(session).session.commit()))
        })
    }
}

/// Abandons a session that was not committed. Nothing is written. Null is ignored.
///
/// # Safety
/// `session` is null or a live session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_session_free(session: *mut WeftSession) {
    if !session.is_null() {
        // SAFETY: the pointer came from `Box::into_raw` and is released once.
        drop(unsafe { Box::from_raw(session) });
    }
}
