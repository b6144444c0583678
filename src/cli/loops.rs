//! `kjit loops`: says for each loop of a file how many trips it makes, what became of it and why.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::json;

use super::options::Shared;
use super::output;
use crate::compile::Timings;
use crate::{LoopReport, Result};

/// Explain each loop
#[derive(clap::Args)]
pub struct Arguments {
    /// A C file, or `-` for standard input
    #[arg(value_name = "FILE.c")]
    file: PathBuf,

    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn main(arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let mut timings = Timings::new(arguments.shared.time);
    let mut plan =
        arguments.shared.recipe(std::slice::from_ref(&arguments.file), compiler_flags)?.plan()?;
    plan.read_system_headers();
    let (loops, warnings) = crate::loops::explain(&plan, &mut timings)?;
    output::diagnose(&warnings);
    output::print(match arguments.format {
        Format::Text if loops.is_empty() => format!("{}: no loops\n", arguments.file.display()),
        Format::Text => loops.iter().map(|report| format!("{report}\n")).collect(),
        Format::Json => {
            format!("{:#}\n", json!({ "loops": loops.iter().map(row).collect::<Vec<_>>() }))
        }
    })?;
    output::report_time(&timings);
    Ok(0)
}

fn row(report: &LoopReport) -> serde_json::Value {
    json!({
        "function": report.function,
        "file": report.location.file,
        "line": report.location.line,
        "depth": report.depth,
        "trip_count": report.trip_count,
        "trip_count_bits": report.trip_count_bits,
        "trip_multiple": report.trip_multiple,
        "widened": report.widened.map(|widening| widening.to_string()),
        "cache_cost": report.cache_cost,
        "interchanged": report.interchanged,
        "vector_width": report.vector_width,
        "not_vectorized": report.not_vectorized,
        "outcome": report.outcome.to_string(),
        "reason": report.reason,
    })
}
