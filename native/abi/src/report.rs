//! The report and its accessors.

use std::ffi::CString;
use std::ptr;

use libc::{c_char, size_t};
use weft_engine::{Entry, Level, Report};

use crate::WeftStatus;
use crate::boundary::{Handle, c_string};

/// The outcome of a call. It never changes, so any number of threads may read it.
pub struct WeftReport {
    status: WeftStatus,
    written: bool,
    summary: CString,
    json: CString,
    diagnostics: Vec<OwnedDiagnostic>,
}

/// How much a diagnostic matters.
#[repr(u32)]
#[derive(Debug, Clone, Copy)]
pub enum WeftSeverity {
    /// What was enhanced or skipped, for a verbose log.
    Detail = 0,
    /// Worth knowing, but nothing is wrong.
    Info = 1,
    /// The work was done, but perhaps not as intended.
    Warning = 2,
    /// The call failed.
    Error = 3,
}

/// One diagnostic. Its strings are UTF-8 and live as long as the report.
#[repr(C)]
pub struct WeftDiagnostic {
    /// `WEFT` and four digits.
    pub code: *const c_char,
    /// The cause and the cure.
    pub message: *const c_char,
    /// The source file if there is one, else the file that is concerned, else NULL.
    pub file: *const c_char,
    /// From 1, or 0 if there is none.
    pub line: u32,
    /// From 1, or 0 if there is none.
    pub column: u32,
    pub severity: WeftSeverity,
}

struct OwnedDiagnostic {
    code: CString,
    message: CString,
    file: Option<CString>,
    line: u32,
    column: u32,
    severity: WeftSeverity,
}

impl WeftReport {
    pub(crate) fn new(report: Report) -> Self {
        Self {
            status: report.status.into(),
            written: report.written,
            summary: c_string(&report.summary),
            json: c_string(&report.to_json()),
            diagnostics: report.diagnostics.iter().map(OwnedDiagnostic::new).collect(),
        }
    }
}

impl Handle for WeftReport {
    fn status(&self) -> WeftStatus {
        self.status
    }
}

impl OwnedDiagnostic {
    fn new(entry: &Entry) -> Self {
        Self {
            code: c_string(&entry.code),
            message: c_string(&entry.message),
            file: entry.file.as_deref().map(c_string),
            line: entry.line.unwrap_or(0),
            column: entry.column.unwrap_or(0),
            severity: match entry.severity {
                Level::Detail => WeftSeverity::Detail,
                Level::Info => WeftSeverity::Info,
                Level::Warning => WeftSeverity::Warning,
                Level::Error => WeftSeverity::Error,
            },
        }
    }

    fn borrow(&self) -> WeftDiagnostic {
        WeftDiagnostic {
            code: self.code.as_ptr(),
            message: self.message.as_ptr(),
            file: self.file.as_ref().map_or(ptr::null(), |file| file.as_ptr()),
            line: self.line,
            column: self.column,
            severity: self.severity,
        }
    }
}

/// Returns the number of diagnostics; 0 for NULL.
///
/// # Safety
/// `report` is NULL or a report that has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_diagnostic_count(report: *const WeftReport) -> size_t {
    // SAFETY: promised by the caller.
    unsafe { report.as_ref() }.map_or(0, |report| report.diagnostics.len())
}

/// Fills `out` with the diagnostic at `index`. On failure `out` is left as it is.
///
/// # Safety
/// `report` is NULL or a report that has not been freed. `out` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_diagnostic(
    report: *const WeftReport,
    index: size_t,
    out: *mut WeftDiagnostic,
) -> WeftStatus {
    // SAFETY: promised by the caller.
    match unsafe { report.as_ref() }.and_then(|report| report.diagnostics.get(index)) {
        Some(diagnostic) if !out.is_null() => {
            // SAFETY: `out` is not null, hence writable.
            unsafe { out.write(diagnostic.borrow()) };
            WeftStatus::Ok
        }
        _ => WeftStatus::InvalidArgument,
    }
}

/// Returns one line that sums the report up, and lives as long as it; NULL for NULL.
///
/// # Safety
/// `report` is NULL or a report that has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_summary(report: *const WeftReport) -> *const c_char {
    // SAFETY: promised by the caller.
    unsafe { report.as_ref() }.map_or(ptr::null(), |report| report.summary.as_ptr())
}

/// Returns 1 if the call created or replaced a file, else 0.
///
/// # Safety
/// `report` is NULL or a report that has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_written(report: *const WeftReport) -> u32 {
    // SAFETY: promised by the caller.
    unsafe { report.as_ref() }.is_some_and(|report| report.written).into()
}

/// Returns the whole report as JSON, which lives as long as the report; NULL for NULL.
///
/// # Safety
/// `report` is NULL or a report that has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_json(report: *const WeftReport) -> *const c_char {
    // SAFETY: promised by the caller.
    unsafe { report.as_ref() }.map_or(ptr::null(), |report| report.json.as_ptr())
}

/// Releases a report and all its strings. NULL is ignored.
///
/// # Safety
/// `report` is NULL or a report that has not been freed, and that no other thread is reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn weft_report_free(report: *mut WeftReport) {
    if !report.is_null() {
        // SAFETY: the pointer came from `Box::into_raw` and is released once.
        drop(unsafe { Box::from_raw(report) });
    }
}
