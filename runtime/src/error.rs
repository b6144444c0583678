//! The runtime's own reasons to end a call. They travel out through the C inside a [`Fault`].

use kjit_jit::{Fault, FaultKind};

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// What would have stopped, or hung, a real process or kernel.
    #[error("{0}")]
    Abort(String),
    #[error("`exit` was called with status {0}")]
    Exit(i32),
    /// What the code needs and kjit cannot give it, and why.
    #[error("kjit lacks `{0}`: {1}")]
    Lacks(String, String),
    /// The C declares no such type or member.
    #[error("{0}")]
    NotFound(String),
    /// The C declares something otherwise than the runtime knows it.
    #[error("{0}")]
    Mismatch(String),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::host(error)
    }
}

/// What kjit lacks, if that is why the call ended, rather than for a fault of the code's own.
pub fn lacked(fault: &Fault) -> Option<String> {
    match fault.kind() {
        FaultKind::UnresolvedFunction(name) | FaultKind::UnresolvedObject(name) => {
            Some(format!("`{name}`"))
        }
        FaultKind::Asm(_) => Some(match fault.sites().first() {
            Some(site) => format!("the assembly in `{}`", site.function),
            None => "some assembly".into(),
        }),
        FaultKind::Host(cause) => match cause.downcast_ref()? {
            Error::Lacks(name, _) => Some(format!("`{name}`")),
            Error::Mismatch(_) | Error::NotFound(_) => Some("this version of the interface".into()),
            Error::Abort(_) | Error::Exit(_) => None,
        },
        _ => None,
    }
}

pub fn abort<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Abort(message.into()).into())
}
