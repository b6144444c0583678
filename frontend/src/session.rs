//! The frontend's entry points, and what translation units share.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use kjit_midend::ir::Module;

use crate::analysis::{self, Analysis};
use crate::error::{Diagnostic, Severity};
use crate::interface::Interface;
use crate::options::{Input, Options};
use crate::preprocess::{self, FileFilter, Headers, Included, Preprocessed};
use crate::stack::on_large_stack;
use crate::syntax::{Cache, TranslationUnit};
use crate::{environment, limits};

/// Compiles files, on any number of threads, and remembers their headers.
///
/// A header is read once, so a session should not outlive an edit. Making one costs next to
/// nothing.
#[derive(Default)]
pub struct Session {
    caches: Mutex<Option<Caches>>,
    unshared: bool,
    filter: Option<Arc<FileFilter>>,
}

#[derive(Clone)]
struct Caches {
    headers: Arc<Headers>,
    trees: Arc<Cache>,
}

pub struct Compiled {
    pub module: Module,
    pub interface: Interface,
    pub warnings: Vec<Diagnostic>,
    /// Only under `Options::is_checked`. Otherwise they fail the compilation.
    pub width_errors: Vec<crate::WidthError>,
    /// The main file and the headers that were read from disk, joined to `Options::directory`.
    pub files: Vec<Arc<Path>>,
}

impl Session {
    pub fn new() -> Session {
        Session::default()
    }

    /// A session in which every file starts from nothing. The results are the same.
    pub fn without_sharing() -> Session {
        Session { unshared: true, ..Session::default() }
    }

    /// Passes every file that is read, and every failure to read one, through `filter`.
    pub fn filtered(self, filter: Arc<FileFilter>) -> Session {
        Session { filter: Some(filter), ..self }
    }

    pub fn preprocess(
        &self,
        input: &Input,
        options: &Options,
    ) -> Result<Preprocessed, Vec<Diagnostic>> {
        environment::settle(options, |options, included| {
            let headers = self.caches().headers;
            let text = on_large_stack(|| preprocess::to_text(headers, input, options, included));
            let preprocessed = text.map_err(|error| vec![*error])?;
            refuse_errors(&preprocessed.warnings).map(|()| preprocessed)
        })
    }

    pub fn compile(&self, input: &Input, options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
        environment::settle(options, |options, included| self.compile_as(input, options, included))
    }

    fn compile_as(
        &self,
        input: &Input,
        options: &Options,
        included: &mut Included,
    ) -> Result<Compiled, Vec<Diagnostic>> {
        let compiled = on_large_stack(|| {
            let Caches { headers, trees } = self.caches();
            let unit = Arc::new(TranslationUnit::read(headers, trees, input, options, included)?);
            Ok(analysis::analyze(unit.clone(), options).map(
                |Analysis { module, interface, warnings, width_errors }| Compiled {
                    width_errors,
                    module,
                    interface,
                    warnings,
                    files: unit.files(),
                },
            ))
        });
        compiled.unwrap_or_else(|error| Err(vec![*error]))
    }

    /// Caches that have grown too large are left to the files that still use them.
    fn caches(&self) -> Caches {
        let empty =
            || Caches { headers: Headers::new(self.filter.clone()).into(), trees: Arc::default() };
        if self.unshared {
            return empty();
        }
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        caches
            .take_if(|caches| caches.headers.bytes() + caches.trees.bytes() > limits::CACHE_BYTES);
        caches.get_or_insert_with(empty).clone()
    }
}

/// Fails with the warnings that a `-Werror` flag has made errors, if there are any.
fn refuse_errors(warnings: &[Diagnostic]) -> Result<(), Vec<Diagnostic>> {
    let errors = warnings.iter().filter(|warning| warning.severity == Severity::Error);
    let errors: Vec<Diagnostic> = errors.cloned().collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
