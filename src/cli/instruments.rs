//! The options that make running code check itself, or count its lines.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kjit_midend::checks::Checks;

use crate::compile::Recipe;
use crate::{Coverage, Error, Result, Sanitizer};

#[derive(clap::Args)]
pub struct InstrumentOptions {
    /// Stop at a memory, arithmetic or locking bug; with KINDS, add only those checks
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', value_parser = kinds(), default_missing_value = "default")]
    sanitize: Vec<Checks>,

    /// Leave out all checks, or these
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(value_delimiter = ',', value_parser = kinds(), default_missing_value = "all")]
    no_sanitize: Vec<Checks>,

    /// Write how often each line, function and branch ran, in lcov's format
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
}

fn kinds() -> impl TypedValueParser<Value = Checks> {
    let names = Sanitizer::ALL.iter().map(|kind| kind.name()).chain(["default", "all"]);
    PossibleValuesParser::new(names).map(|name| match Sanitizer::named(&name) {
        Some(kind) => Checks::of(&[kind]),
        None if name == "all" => Checks::of(Sanitizer::ALL),
        None => Checks::DEFAULT,
    })
}

impl InstrumentOptions {
    /// `usual` is what the subcommand checks unless it is told otherwise.
    pub fn apply(&self, recipe: &mut Recipe, usual: Checks) {
        let added = self.sanitize.iter().copied().fold(usual, Checks::with);
        recipe.checks = self.no_sanitize.iter().copied().fold(added, Checks::without);
        recipe.coverage = self.coverage.is_some();
    }

    /// Writes the counts, and prints their summary on standard error.
    pub fn report(&self, coverage: Option<Coverage>) -> Result<()> {
        let (Some(path), Some(coverage)) = (&self.coverage, coverage) else { return Ok(()) };
        super::output::remark(coverage.to_string().trim_end());
        write_coverage(path, &coverage)
    }
}

pub fn write_coverage(path: &Path, coverage: &Coverage) -> Result<()> {
    std::fs::write(path, coverage.to_lcov()).map_err(|cause| Error::io("write", path, cause))
}
