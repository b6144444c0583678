//! Finds what would not link into a 32-bit kernel, and reads the findings as values.

use kjit::{Check, Severity, Target};

const SOURCE: &str = "
typedef unsigned long long u64;

u64 bytes_per_second(u64 bytes, unsigned int seconds) { return bytes / seconds; }
u64 tenths(u64 value) { return value / 10; }
u64 pages(u64 bytes) { return bytes / 4096; }
";

pub fn main() -> kjit::Result<()> {
    let report = Check::new().target(Target::Armv7).source("rates.c", SOURCE).run()?;
    if let Some(failure) = report.failed.first() {
        return Err(failure.error.clone());
    }
    for finding in &report.findings {
        let builds = if finding.level == Severity::Error { "every build" } else { "some builds" };
        println!("{}: `{}` needs {} in {builds}: {}", finding.location, finding.function, finding.symbol, finding.help);
    }
    Ok(())
}
