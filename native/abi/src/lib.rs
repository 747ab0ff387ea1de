//! The C ABI. `include/weft.h` is generated from this crate; `docs/c-api.md` is its manual.

#![expect(unsafe_code, reason = "this crate is the boundary to C")]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod boundary;
/// cbindgen:ignore
mod checks;
mod report;
/// cbindgen:ignore
mod session;

use libc::c_char;
use weft_engine::{Request, VerifyRequest};

pub use boundary::WeftStatus;
pub use checks::*;
pub use report::*;
pub use session::*;

/// The version of the ABI that this header describes.
pub const WEFT_ABI_VERSION: u32 = 1;

/// Returns the `WEFT_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn weft_abi_version() -> u32 {
    WEFT_ABI_VERSION
}

/// Enhances an assembly. A failure also yields a report, which explains it.
///
/// # Safety
/// `request_json` is a NUL-terminated string. `report` points to writable memory, and
/// receives a report to release with `weft_report_free`, or NULL if an argument is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_enhance(
    request_json: *const c_char,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe {
        boundary::call(request_json, report, |json| {
            WeftReport::new(match Request::from_json(json) {
                Ok(request) => weft_engine::enhance(&request),
                Err(report) => report,
            })
        })
    }
}

/// Verifies assemblies. Findings give `WEFT_STATUS_FAILED`, and are in the report.
///
/// # Safety
/// As for `weft_enhance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_verify(
    request_json: *const c_char,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe {
        boundary::call(request_json, report, |json| {
            WeftReport::new(match VerifyRequest::from_json(json) {
                Ok(request) => weft_engine::verify(&request, &|_, _| {}),
                Err(report) => report,
            })
        })
    }
}
