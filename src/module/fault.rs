//! Turns a machine's fault into an error that shows the C function and line.

use kjit_jit::{FaultKind, Site, Violation};
use kjit_runtime::link::Origin;

use super::Module;
use crate::{Diagnostic, Error, ErrorKind, Fault, Location};

impl Module {
    #[cold]
    pub(crate) fn fault(&self, fault: kjit_jit::Fault) -> Error {
        let (kind, sites) = fault.into_parts();
        let about_object = match &kind {
            FaultKind::UnresolvedObject(name) => self.why_unresolved(name).into_iter().collect(),
            FaultKind::Violation(violation) => self.notes_on(violation),
            _ => Vec::new(),
        };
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
        // A recursion is shown once.
        for same in sites.as_slice().chunk_by(|one, other| one == other) {
            let again = if same.len() > 1 { ", repeatedly" } else { "" };
            let text = format!("called from `{}`{again}", same[0].function);
            diagnostic.notes.push(Diagnostic::note(text, self.locate(&same[0])));
        }
        diagnostic.notes.extend(about_object);
        error
    }

    fn why_unresolved(&self, name: &str) -> Option<Diagnostic> {
        let mut origins = self.shared.linker.as_ref()?.origins().into_iter();
        origins.find_map(|(known, origin)| match origin {
            Origin::Nowhere(why) if *known == *name => Some(Diagnostic::note(why, None)),
            _ => None,
        })
    }

    /// Where the object of a bug came from and went, each with a few of its callers.
    fn notes_on(&self, violation: &Violation) -> Vec<Diagnostic> {
        const CALLERS: usize = 3;
        let note = |(text, sites): &(String, Vec<Site>)| {
            let mut text = text.clone();
            let functions = sites.iter().filter(|site| !site.function.is_empty());
            for (depth, site) in functions.take(1 + CALLERS).enumerate() {
                text +=
                    &format!(", {} `{}`", if depth == 0 { "in" } else { "from" }, site.function);
            }
            Diagnostic::note(text, sites.first().and_then(|site| self.locate(site)))
        };
        violation.notes.iter().map(note).collect()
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
        BadAddress { .. } | WildAddress | BadReturn(_) | Unaligned { .. } | BadFree(_) => {
            fault(Fault::BadAccess)
        }
        Violation(violation) => fault(Fault::Sanitizer(violation.kind)),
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
