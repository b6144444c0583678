//! Statuses and diagnostics, and the boundary that no panic crosses.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use engine::{ErrorKind, Fault, Finding, Location, Severity};

pub type Result<T> = std::result::Result<T, Report>;

/// Where the caller wants a result, which may hold anything before.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;
pub type ReportOut<'a> = Out<'a, Option<Box<Report>>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    #[default]
    Ok,
    Usage,
    Io,
    Compile,
    Policy,
    Unsupported,
    NotFound,
    Mismatch,
    Fault,
    Timeout,
    Exit,
    Callback,
    Internal,
}

#[repr(C)]
pub struct Diagnostic {
    severity: u32,
    message: *const c_char,
    help: *const c_char,
    symbol: *const c_char,
    file: *const c_char,
    line: u32,
    column: u32,
}

#[derive(Default)]
pub struct Report {
    pub status: Status,
    text: String,
    diagnostics: Vec<Diagnostic>,
    /// What the diagnostics point to. The last is `text`, once the caller has the report.
    strings: Vec<CString>,
}

impl Report {
    pub fn usage(message: String) -> Report {
        Report::failure(Status::Usage, &message)
    }

    pub fn failure(status: Status, message: &str) -> Report {
        let mut report =
            Report { status, text: format!("error: {message}\n"), ..Report::default() };
        report.push(Severity::Error, message, None, None, None);
        report
    }

    pub fn add(&mut self, diagnostics: &[engine::Diagnostic]) {
        for each in diagnostics {
            self.text += &format!("{each}\n");
            let (help, location) = (each.help.as_deref(), each.location.as_ref());
            self.push(each.severity, &each.message, help, None, location);
        }
    }

    pub fn add_finding(&mut self, finding: &Finding) {
        self.text += &format!("{finding}\n");
        let Finding { level, message, help, symbol, location, .. } = finding;
        self.push(*level, message, Some(help), Some(symbol), Some(location));
    }

    /// The first error decides the status.
    pub fn add_error(&mut self, error: &engine::Error) {
        self.add(error.diagnostics());
        if self.status == Status::Ok {
            self.status = status_of(error.kind());
        }
    }

    pub fn message(&self) -> &str {
        self.text.trim_start_matches("error: ").trim_end()
    }

    fn push(
        &mut self,
        severity: Severity,
        message: &str,
        help: Option<&str>,
        symbol: Option<&str>,
        location: Option<&Location>,
    ) {
        let mut keep = |text: Option<&str>| {
            text.map_or(std::ptr::null(), |text| self.strings.push_mut(for_c(text)).as_ptr())
        };
        self.diagnostics.push(Diagnostic {
            severity: match severity {
                Severity::Error => 2,
                Severity::Warning => 1,
                _ => 0,
            },
            message: keep(Some(message)),
            help: keep(help),
            symbol: keep(symbol),
            file: keep(location.map(|location| &*location.file)),
            line: location.map_or(0, |location| location.line),
            column: location.map_or(0, |location| location.column),
        });
    }
}

impl From<engine::Error> for Report {
    fn from(error: engine::Error) -> Report {
        let mut report = Report::default();
        report.add_error(&error);
        report
    }
}

/// A quoted source line may hold a zero byte, which would cut the rest off.
fn for_c(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

fn status_of(kind: ErrorKind) -> Status {
    match kind {
        ErrorKind::Usage => Status::Usage,
        ErrorKind::Io => Status::Io,
        ErrorKind::Compile => Status::Compile,
        ErrorKind::Policy => Status::Policy,
        ErrorKind::Unsupported => Status::Unsupported,
        ErrorKind::NotFound => Status::NotFound,
        ErrorKind::Mismatch => Status::Mismatch,
        ErrorKind::Fault(Fault::Timeout) => Status::Timeout,
        ErrorKind::Fault(_) => Status::Fault,
        ErrorKind::Exit(_) => Status::Exit,
        ErrorKind::Host => Status::Callback,
        _ => Status::Internal,
    }
}

/// Runs the body of a function of the API, which may add remarks to the report that it is given.
pub fn conclude(out: ReportOut, body: impl FnOnce(&mut Report) -> Result<()>) -> Status {
    let mut report = Report::default();
    match catch_unwind(AssertUnwindSafe(|| body(&mut report))) {
        Ok(Ok(())) => {}
        Ok(Err(failure)) => report = failure,
        Err(_) => report = Report::failure(Status::Internal, "internal error in kjit"),
    }
    let status = report.status;
    if let Some(out) = out {
        out.write((!report.diagnostics.is_empty()).then(|| {
            report.strings.push(for_c(&report.text));
            Box::new(report)
        }));
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn kjit_report_text(report: Option<&Report>) -> *const c_char {
    report.and_then(|report| report.strings.last()).map_or(c"".as_ptr(), |text| text.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn kjit_report_count(report: Option<&Report>) -> usize {
    report.map_or(0, |report| report.diagnostics.len())
}

#[unsafe(no_mangle)]
extern "C" fn kjit_report_at(report: Option<&Report>, index: usize) -> Option<&Diagnostic> {
    report?.diagnostics.get(index)
}

#[unsafe(no_mangle)]
extern "C" fn kjit_report_free(_: Option<Box<Report>>) {}
