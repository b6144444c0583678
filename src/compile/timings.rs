//! Where the time went, for `--time`.

use std::fmt;
use std::time::{Duration, Instant};

use kjit_optimizer::Report;

/// The default measures nothing.
#[derive(Default)]
pub struct Timings {
    started: Option<Instant>,
    rows: Vec<(String, Duration)>,
}

impl Timings {
    pub fn new(on: bool) -> Timings {
        Timings { started: on.then(Instant::now), rows: Vec::new() }
    }

    pub fn is_on(&self) -> bool {
        self.started.is_some()
    }

    pub fn phase<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = self.is_on().then(Instant::now);
        let result = work();
        self.rows.extend(start.map(|start| (name.to_owned(), start.elapsed())));
        result
    }

    /// Lists the passes under the latest phase.
    pub fn add_passes(&mut self, report: &Report) {
        self.rows.extend(report.times.iter().map(|pass| (format!("  {}", pass.name), pass.time)));
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.started.map_or(Duration::ZERO, |started| started.elapsed());
        let row = |name: &str, time: Duration| {
            format!(
                "{name:<24}{:>10.3} ms {:>5.1}%",
                time.as_secs_f64() * 1e3,
                100.0 * time.div_duration_f64(total)
            )
        };
        self.rows.iter().try_for_each(|(name, time)| writeln!(f, "{}", row(name, *time)))?;
        f.write_str(&row("total", total))
    }
}
