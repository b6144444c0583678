//! Takes a parsed translation unit through `sema` and `lower`.

use std::sync::Arc;

use kjit_midend::ir::Module;

use crate::error::{Diagnostic, Error, Severity, is_echo};
use crate::interface::Interface;
use crate::limits;
use crate::lower::lower;
use crate::options::Options;
use crate::sema::Sema;
use crate::syntax::TranslationUnit;
use crate::warning::WidthError;

pub struct Analysis {
    pub module: Module,
    pub interface: Interface,
    pub warnings: Vec<Diagnostic>,
    pub width_errors: Vec<WidthError>,
}

/// It fails with every error.
pub fn analyze(unit: Arc<TranslationUnit>, options: &Options) -> Result<Analysis, Vec<Diagnostic>> {
    let mut sema = Sema::new(unit, options);
    let lowered = check_and_lower(&mut sema);
    let mut warnings = sema.unit.warnings();
    warnings.append(&mut sema.typed.warnings);
    // A `-Werror` flag may have made errors of some.
    let mut errors: Vec<_> =
        warnings.extract_if(.., |each| each.severity == Severity::Error).collect();
    errors.append(&mut sema.errors);
    match lowered {
        Ok(module) if errors.is_empty() => {
            let width_errors = std::mem::take(&mut sema.typed.width_errors);
            return Ok(Analysis {
                module,
                interface: Interface::new(sema),
                warnings,
                width_errors,
            });
        }
        Err(error) if errors.is_empty() || !is_echo(&error) => errors.push(*error),
        _ => {}
    }
    errors.truncate(limits::ERRORS);
    if let Some(last) = errors.get_mut(limits::ERRORS - 1) {
        last.notes
            .push(Diagnostic::note(format!("a file's errors stop at {}", limits::ERRORS), None));
    }
    Err(errors)
}

fn check_and_lower(sema: &mut Sema) -> Result<Module, Error> {
    sema.take(&sema.unit.declarations()?)?;
    let mut module = lower(sema)?;
    module.units.values_mut().for_each(|unit| unit.assembly = std::mem::take(&mut sema.assembly));
    Ok(module)
}
