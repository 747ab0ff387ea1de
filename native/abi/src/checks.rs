//! For the MSBuild task, and like its sessions private to one version of the package.

use libc::c_char;
use weft_engine::Request;

use crate::{WeftReport, WeftStatus, boundary};

/// Warns of what a library's package would fail to bring its consumers.
///
/// # Safety
/// As for `weft_enhance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_check_package(
    request_json: *const c_char,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    let check = |json: &[u8]| WeftReport::new(weft_engine::check_package(json));
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe { boundary::call(request_json, report, check) }
}

/// Warns if the assembly of a project without Weft asks for enhancement.
///
/// # Safety
/// As for `weft_enhance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_check_unenhanced(
    request_json: *const c_char,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    let check = |json: &[u8]| {
        WeftReport::new(match Request::from_json(json) {
            Ok(request) => weft_engine::check_unenhanced(&request),
            Err(report) => report,
        })
    };
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe { boundary::call(request_json, report, check) }
}

/// Takes merged assemblies out of a `deps.json`, or out of what a package will depend on.
///
/// # Safety
/// As for `weft_enhance`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_prune_dependencies(
    request_json: *const c_char,
    report: *mut *mut WeftReport,
) -> WeftStatus {
    let prune = |json: &[u8]| WeftReport::new(weft_engine::prune_dependencies(json));
    // SAFETY: the caller's promises are those that `call` asks for.
    unsafe { boundary::call(request_json, report, prune) }
}
