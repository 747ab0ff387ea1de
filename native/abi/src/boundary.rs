//! The rules that every export shares: statuses, null checks, and no unwinding or printing.

use std::ffi::{CStr, CString};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Once;

use libc::c_char;
use weft_engine::Status;

/// How a call ended.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WeftStatus {
    /// Done. The report may still hold warnings.
    Ok = 0,
    /// There are findings, or the input was refused.
    Failed = 1,
    /// The request is not valid.
    InvalidRequest = 2,
    /// A fault in Weft itself.
    InternalError = 3,
    /// A pointer is NULL or an index is out of range. There is no report.
    InvalidArgument = 4,
}

impl From<Status> for WeftStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Ok => Self::Ok,
            Status::Failed => Self::Failed,
            Status::InvalidRequest => Self::InvalidRequest,
            Status::InternalError => Self::InternalError,
        }
    }
}

/// An object that C receives from a call, along with that call's status.
pub(crate) trait Handle {
    fn status(&self) -> WeftStatus;
}

/// The engine turns its own panics into reports; this is the net under everything else.
pub(crate) fn guard(body: impl FnOnce() -> WeftStatus) -> WeftStatus {
    // The hook belongs to this library's own copy of std, so a Rust host keeps its hook.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(WeftStatus::InternalError)
}

/// Stores in `out` the handle that `make` returns, or null if there is none.
///
/// # Safety
/// `out` is null or writable.
pub(crate) unsafe fn produce<T: Handle>(
    out: *mut *mut T,
    make: impl FnOnce() -> Option<T>,
) -> WeftStatus {
    if out.is_null() {
        return WeftStatus::InvalidArgument;
    }
    // SAFETY: `out` is not null, hence writable.
    let store = |handle| unsafe { out.write(handle) };
    store(ptr::null_mut());
    guard(|| {
        let Some(handle) = make() else { return WeftStatus::InvalidArgument };
        let status = handle.status();
        store(Box::into_raw(Box::new(handle)));
        status
    })
}

/// Runs a request and stores the resulting handle in `out`.
///
/// # Safety
/// `json` is null or NUL-terminated, and `out` is null or writable.
pub(crate) unsafe fn call<T: Handle>(
    json: *const c_char,
    out: *mut *mut T,
    run: impl FnOnce(&[u8]) -> T,
) -> WeftStatus {
    // SAFETY: `json` is read only when it is not null; `out` is as `produce` asks.
    unsafe { produce(out, || (!json.is_null()).then(|| run(CStr::from_ptr(json).to_bytes()))) }
}

/// Names from an assembly may hold NUL, which would cut a C string short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}
