//! What became of each loop of the source, and why.

use std::fmt;
use std::path::Path;

use kjit_midend::analysis::scev::Sign;
use kjit_midend::ir;
use kjit_optimizer::{Explanation, Outcome, explain_loops};

use crate::compile::{Plan, Timings};
use crate::error::contain_panic;
use crate::paths::name_of;
use crate::{Diagnostic, Jit, Location, Result};

/// One loop of the source, whether the optimiser removed it or copied it. It displays as
/// `kjit loops` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopReport {
    /// The function in which it is written.
    pub function: String,
    /// Its keyword, or its label.
    pub location: Location,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// How often its body runs, before any unrolling, in C's terms.
    pub trip_count: Option<String>,
    /// How many bits the trip count needs.
    pub trip_count_bits: Option<u32>,
    /// A number that always divides the trip count.
    pub trip_multiple: Option<u64>,
    /// How its counter was made wider, if it was.
    pub widened: Option<Widening>,
    /// The 64-byte lines that its nest would touch with this loop innermost.
    pub cache_cost: Option<u64>,
    /// Whether it changed places with another loop of its nest.
    pub interchanged: bool,
    /// How many trips it makes at once, if it was vectorised.
    pub vector_width: Option<u32>,
    /// Why it was not, if it is still a loop on a target with vectors. The wording may change.
    pub not_vectorized: Option<String>,
    /// What became of it.
    pub outcome: LoopOutcome,
    /// Why, in a sentence. The wording may change.
    pub reason: String,
}

/// What became of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoopOutcome {
    /// Replaced by its closed form, perhaps behind a run-time test; or dead.
    Closed,
    /// Replaced by a copy of its body for each trip.
    Unrolled,
    /// At least one copy of it is still a loop.
    Kept,
}

/// How a narrow counter became a wide one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Widening {
    /// By extending its sign.
    Signed,
    /// By extending it with zeros.
    Unsigned,
}

impl Jit {
    /// Optimises the sources without running them, and explains each loop of the `.c` files, in
    /// source order.
    ///
    /// ```
    /// use kjit::{Jit, LoopOutcome, Target};
    ///
    /// let source = "long long scan(long long at, int end)
    ///               { while (at < end) at += 12; return at; }";
    /// let loops = Jit::new(Target::Armv4t).source("scan.c", source).loops()?;
    /// assert_eq!(loops[0].outcome, LoopOutcome::Closed);
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn loops(&self) -> Result<Vec<LoopReport>> {
        contain_panic(|| explain(&self.recipe.plan()?, &mut Timings::default()))
            .map(|(loops, _)| loops)
    }
}

/// The loops, and the compiler's warnings.
pub(crate) fn explain(
    plan: &Plan,
    timings: &mut Timings,
) -> Result<(Vec<LoopReport>, Vec<Diagnostic>)> {
    let mut lowered = plan.lower(timings)?;
    let explanations =
        timings.phase("optimise", || explain_loops(&mut lowered.module, &plan.pass_options()))?;
    let is_users = |report: &LoopReport| {
        let file = Path::new(&report.location.file);
        file.extension().is_none_or(|extension| extension != "h")
            || plan.units.iter().any(|unit| name_of(&unit.input) == file)
    };
    let reports = explanations
        .into_iter()
        .filter_map(|explanation| LoopReport::new(&lowered.module, explanation));
    Ok((reports.filter(is_users).collect(), lowered.warnings))
}

impl LoopReport {
    fn new(module: &ir::Module, explanation: Explanation) -> Option<LoopReport> {
        let Explanation {
            unit,
            source,
            counts,
            widened,
            interchanged,
            vectorized,
            outcome,
            reason,
        } = explanation;
        let sources = &*module.units[unit].sources;
        Some(LoopReport {
            function: source.function.to_string(),
            location: Location::new(&sources.position(source.pos)?, sources),
            depth: source.depth,
            trip_count: counts.trip_count,
            trip_count_bits: counts.trip_count_bits,
            trip_multiple: counts.trip_multiple.map(|multiple| multiple.try_into().unwrap_or(1)),
            widened: widened.map(|sign| {
                if sign == Sign::Signed { Widening::Signed } else { Widening::Unsigned }
            }),
            cache_cost: counts.cache_cost,
            interchanged,
            vector_width: vectorized.clone().and_then(|width| width.ok()),
            not_vectorized: vectorized.and_then(|width| width.err()),
            outcome: match outcome {
                Outcome::Closed => LoopOutcome::Closed,
                Outcome::Unrolled => LoopOutcome::Unrolled,
                Outcome::Kept => LoopOutcome::Kept,
            },
            reason,
        })
    }
}

impl fmt::Display for LoopReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LoopReport { location, function, depth, outcome, reason, .. } = self;
        write!(
            f,
            "{}:{}: loop of depth {depth} in `{function}`: {outcome}\n  why: {reason}",
            location.file, location.line
        )?;
        write!(f, "\n  trips: {}", self.trip_count.as_deref().unwrap_or("unknown"))?;
        if let (Some(bits), Some(multiple)) = (self.trip_count_bits, self.trip_multiple) {
            write!(f, " ({bits} bits, a multiple of {multiple})")?;
        }
        if let Some(width) = self.vector_width {
            write!(f, "\n  vectorised: {width} trips at a time")?;
        }
        if let Some(reason) = &self.not_vectorized {
            write!(f, "\n  not vectorised: {reason}")?;
        }
        if let Some(widening) = self.widened {
            write!(f, "\n  counter: widened as {widening}")?;
        }
        if let Some(lines) = self.cache_cost.filter(|&lines| lines > 0) {
            write!(f, "\n  cache cost: {lines} lines with this loop innermost")?;
        }
        if self.interchanged {
            f.write_str("\n  interchanged with its neighbour in the nest")
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for LoopOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            LoopOutcome::Closed => "closed",
            LoopOutcome::Unrolled => "unrolled",
            LoopOutcome::Kept => "kept",
        })
    }
}

impl fmt::Display for Widening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Widening::Signed { "signed" } else { "unsigned" })
    }
}
