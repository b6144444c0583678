//! Why a call did not return, and where in the C it stopped.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::Position;

use crate::code::TrapCause;

/// A place in a C function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub function: Arc<str>,
    pub position: Option<Position>,
}

/// What the code wanted of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    Execute,
}

#[derive(Debug, thiserror::Error)]
pub enum FaultKind {
    #[error("bad pointer: {touch} address {address:#x}")]
    BadAddress { address: u64, touch: Touch },
    /// The processor does not say which address when it is outside the 48-bit address space.
    #[error("bad pointer: access to an invalid address")]
    WildAddress,
    #[error("bad pointer: return to address {0:#x}, so the stack was overwritten")]
    BadReturn(u64),
    #[error("unaligned {size}-byte access to address {address:#x}")]
    Unaligned { address: u64, size: u32 },
    #[error("division by zero")]
    DivisionByZero,
    #[error("stack overflow")]
    StackOverflow,
    #[error("trap: reached unreachable code")]
    Unreachable,
    #[error("trap: `__builtin_trap` was called")]
    Trap,
    /// With its template.
    #[error("cannot run the `asm` statement {0:?}")]
    Asm(String),
    #[error("call to the unresolved function `{0}`")]
    UnresolvedFunction(Arc<str>),
    #[error("access to the unresolved object `{0}`")]
    UnresolvedObject(Arc<str>),
    #[error("illegal instruction: {0}")]
    IllegalInstruction(String),
    #[error("`abort` was called")]
    Abort,
    #[error("timeout: the call ran out of time")]
    Timeout,
    #[error("the call ran out of fuel")]
    OutOfFuel,
    #[error("out of memory")]
    OutOfMemory,
    #[error("bad pointer: {0:#x} is freed, but is not a live allocation")]
    BadFree(u64),
    /// The values given to a call, or returned by a host function, do not fit the signature.
    #[error("{0}")]
    Mismatch(String),
    #[error("{}", .0.message)]
    Violation(Violation),
    /// A host function's own error.
    #[error("{0}")]
    Host(Box<dyn Error + Send + Sync>),
    #[error("the host function `{function}` panicked: {message}")]
    Panic { function: Arc<str>, message: String },
}

/// A bug that a sanitizer has found.
#[derive(Debug)]
pub struct Violation {
    pub kind: Sanitizer,
    pub message: String,
    /// Other places that bear on it, each with its backtrace.
    pub notes: Vec<(String, Vec<Site>)>,
}

impl Violation {
    pub fn new(kind: Sanitizer, message: impl Into<String>) -> Violation {
        Violation { kind, message: message.into(), notes: Vec::new() }
    }

    pub fn note(mut self, text: impl Into<String>, sites: Vec<Site>) -> Violation {
        self.notes.push((text.into(), sites));
        self
    }

    pub fn at(self, sites: Vec<Site>) -> Fault {
        Fault(Box::new((FaultKind::Violation(self), sites)))
    }
}

/// A [`FaultKind`] and its place. It is one word, so that a call's result fits in registers.
#[derive(Debug)]
pub struct Fault(Box<(FaultKind, Vec<Site>)>);

impl Fault {
    /// An error with which a host function ends the call.
    pub fn host(error: impl Into<Box<dyn Error + Send + Sync>>) -> Fault {
        FaultKind::Host(error.into()).into()
    }

    pub fn kind(&self) -> &FaultKind {
        &self.0.0
    }

    /// The place, then each call that led there, real or inlined. Empty if no C code was running.
    pub fn sites(&self) -> &[Site] {
        &self.0.1
    }

    pub fn is_violation(&self) -> bool {
        matches!(self.kind(), FaultKind::Violation(_))
    }

    pub fn into_parts(self) -> (FaultKind, Vec<Site>) {
        *self.0
    }

    /// Gives the fault a place, unless it has one from a call further in.
    pub fn or_at(mut self, sites: impl FnOnce() -> Vec<Site>) -> Fault {
        if self.0.1.is_empty() {
            self.0.1 = sites();
        }
        self
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Fault {
        Fault(Box::new((kind, Vec::new())))
    }
}

impl From<&TrapCause> for FaultKind {
    fn from(cause: &TrapCause) -> FaultKind {
        match cause {
            TrapCause::Unreachable => FaultKind::Unreachable,
            TrapCause::Explicit => FaultKind::Trap,
            TrapCause::DivisionByZero => FaultKind::DivisionByZero,
            TrapCause::Asm(template) => FaultKind::Asm(template.clone()),
        }
    }
}

impl Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        for (depth, site) in self.sites().iter().enumerate() {
            write!(f, "{} {site}", if depth == 0 { " in" } else { ", called from" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.function)?;
        match &self.position {
            Some(Position { file, line, column }) => write!(f, " at {file}:{line}:{column}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Touch::Read => "read of",
            Touch::Write => "write to",
            Touch::Execute => "jump to",
        })
    }
}
