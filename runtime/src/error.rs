//! The runtime's own reasons to end a call. They travel out through the C inside a [`Fault`].

use kjit_jit::Fault;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// What would have stopped, or hung, a real process or kernel.
    #[error("{0}")]
    Abort(String),
    #[error("`exit` was called with status {0}")]
    Exit(i32),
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

pub fn abort<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Abort(message.into()).into())
}
