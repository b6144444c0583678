//! Results go to standard output and diagnostics to standard error. A reader that has gone away is
//! no failure.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::{Diagnostic, Error, Result};

/// Writes to standard output, and flushes it.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, where a failure could be reported to nobody.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn diagnose<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        remark(&diagnostic.render(wants_colour(&io::stderr())));
    }
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

/// Prints the table of `--time`, if that was given.
pub fn report_time(timings: &crate::compile::Timings) {
    if timings.is_on() {
        remark(&timings.to_string());
    }
}
