//! Takes a parsed translation unit through `sema` and `lower`.

use std::sync::Arc;

use kjit_midend::ir::Module;

use crate::error::{Diagnostic, Result};
use crate::interface::Interface;
use crate::lower::lower;
use crate::options::Options;
use crate::sema::Sema;
use crate::syntax::TranslationUnit;

pub struct Analysis {
    pub module: Module,
    pub interface: Interface,
    pub warnings: Vec<Diagnostic>,
}

pub fn analyze(unit: Arc<TranslationUnit>, options: &Options) -> Result<Analysis> {
    let declarations = unit.declarations()?;
    let mut sema = Sema::new(unit, options);
    sema.take(&declarations)?;
    let module = lower(&mut sema)?;
    crate::assertions::refuse_false(&module)?;
    let warnings = std::mem::take(&mut sema.typed.warnings);
    Ok(Analysis { module, interface: Interface::new(sema), warnings })
}
