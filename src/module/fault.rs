//! Turns a machine's fault into an error that shows the C function and line.

use kjit_jit::{FaultKind, Site};

use super::Module;
use crate::{Diagnostic, Error, ErrorKind, Fault, Location};

impl Module {
    #[cold]
    pub(crate) fn fault(&self, fault: kjit_jit::Fault) -> Error {
        let (kind, sites) = fault.into_parts();
        let mut error = describe(kind, sites.first());
        // An error from a call further in has its place already, and this one is how it was
        // reached.
        let mut sites = sites.iter();
        let diagnostic = error.first_mut();
        if diagnostic.location.is_none()
            && let Some(site) = sites.next()
        {
            diagnostic.message += &format!(", in `{}`", site.function);
            diagnostic.location = self.locate(site);
        }
        let called_from = |site: &Site| {
            Diagnostic::note(format!("called from `{}`", site.function), self.locate(site))
        };
        diagnostic.notes.extend(sites.map(called_from));
        error
    }

    pub(crate) fn locate(&self, site: &Site) -> Option<Location> {
        let position = site.position.as_ref()?;
        let sources = self.runtime().state::<super::Sources>();
        let locations = sources.units.iter().map(|sources| Location::new(position, &**sources));
        locations.min_by_key(|location| location.text.is_none())
    }
}

fn describe(kind: FaultKind, site: Option<&Site>) -> Error {
    use FaultKind::*;
    let error = |error_kind| Error::new(error_kind, kind.to_string());
    let fault = |fault| error(ErrorKind::Fault(fault));
    match &kind {
        BadAddress { .. } | WildAddress | Unaligned { .. } | BadFree(_) => fault(Fault::BadAccess),
        DivisionByZero => fault(Fault::DivisionByZero),
        StackOverflow => fault(Fault::StackOverflow),
        Unreachable | Trap | IllegalInstruction(_) => fault(Fault::Trap),
        Asm(_) => match site {
            Some(site) => {
                fault(Fault::Asm).with_help(format!("a test can mock `{}`", site.function))
            }
            None => fault(Fault::Asm),
        },
        UnresolvedFunction(_) | UnresolvedObject(_) => {
            fault(Fault::Unresolved).with_help("add the file that defines it, or mock it")
        }
        Abort => fault(Fault::Abort),
        Timeout => fault(Fault::Timeout),
        OutOfFuel => fault(Fault::OutOfFuel),
        OutOfMemory => fault(Fault::OutOfMemory),
        Mismatch(_) => error(ErrorKind::Mismatch),
        Panic { .. } => error(ErrorKind::Panic),
        Host(cause) => (cause.downcast_ref::<Error>().cloned())
            .or_else(|| match cause.downcast_ref::<kjit_runtime::Error>()? {
                // A function of the runtime is of no use without the structs that it works on.
                kjit_runtime::Error::NotFound(_) => Some(fault(Fault::Unresolved)),
                other => Some(other.clone().into()),
            })
            .unwrap_or_else(|| error(ErrorKind::Host)),
    }
}

impl Error {
    /// For a fault from before there is a module, which has no place in the C.
    pub(crate) fn from_load(fault: kjit_jit::Fault) -> Error {
        describe(fault.into_parts().0, None)
    }
}

impl From<kjit_runtime::Error> for Error {
    fn from(error: kjit_runtime::Error) -> Error {
        let kind = match error {
            kjit_runtime::Error::Abort(_) => ErrorKind::Fault(Fault::Abort),
            kjit_runtime::Error::Lacks(..) => ErrorKind::Fault(Fault::Unresolved),
            kjit_runtime::Error::Exit(status) => ErrorKind::Exit(status),
            kjit_runtime::Error::NotFound(_) => ErrorKind::NotFound,
            kjit_runtime::Error::Mismatch(_) => ErrorKind::Mismatch,
        };
        Error::new(kind, error.to_string())
    }
}

impl kjit_runtime::kunit::Host for Module {
    fn describe(&self, fault: kjit_jit::Fault) -> String {
        self.fault(fault).to_string()
    }

    fn locate(&self, site: &Site) -> Option<String> {
        self.locate(site).map(|location| location.to_string())
    }
}

/// Carries an error out through the C, to become itself again in [`Module::fault`].
impl From<Error> for kjit_jit::Fault {
    fn from(error: Error) -> kjit_jit::Fault {
        kjit_jit::Fault::host(error)
    }
}
