//! Runs a case again with each of its allocations failing in turn.
//!
//! The case may then fail its expectations, which proves nothing. But the code must not crash, leak
//! or leave a lock held.

use super::{Runner, Suite};
use crate::error::Result;
use crate::guest::Record;
use crate::kernel::heap::Heap;
use crate::kunit::ktap::Verdict;

/// A case that allocates more often has only its first allocations failed.
const MOST_RUNS: u64 = 1000;

/// Which of each case's allocations fail.
#[derive(Clone, Copy, Default)]
pub enum Failing {
    #[default]
    Nothing,
    EachInTurn,
    /// Counting from one.
    Only(u64),
}

impl Runner<'_> {
    pub(super) fn with_error_paths(
        &mut self,
        suite: &Suite,
        name: &str,
        case: &Record,
        test: &Record,
    ) -> Result<Verdict> {
        let (guest, failing) = (self.guest, *self.guest.state::<Failing>());
        let (fresh, before) = (guest.bytes(test.at, test.size())?, guest.state::<Heap>().attempts);
        let (mut verdict, turns) = match failing {
            Failing::Nothing => return self.audited(suite, case, test),
            Failing::Only(nth) => (Verdict::Passed, nth..=nth),
            Failing::EachInTurn => {
                let verdict = self.audited(suite, case, test)?;
                let count = guest.state::<Heap>().attempts - before;
                if verdict != Verdict::Passed {
                    return Ok(verdict);
                } else if count > MOST_RUNS {
                    self.note(&format!("only the first {MOST_RUNS} of {count} allocations fail"));
                }
                (verdict, 1..=count.min(MOST_RUNS))
            }
        };
        let mut reported = Vec::new();
        for nth in turns {
            self.flush(name)?;
            guest.write(test.at, &fresh)?;
            let attempts = guest.state::<Heap>().attempts;
            guest.state::<Heap>().failing = Some(attempts.saturating_add(nth));
            let outcome = self.audited(suite, case, test);
            guest.state::<Heap>().failing = None;
            outcome?;
            drop((guest.console.take_output(), guest.console.take_log()));
            // A loop has the same bug at each of its turns.
            let mut crashes = self.crashes.take();
            crashes.retain(|crash| !reported.contains(crash));
            if !crashes.is_empty() {
                verdict = Verdict::Failed;
                self.note(&format!("with allocation {nth} failing:\n{}", crashes.join("\n")));
                let suite = &suite.name;
                self.note(&format!(
                    "to repeat it: --filter {suite}.{name} --fail-allocations={nth}"
                ));
            }
            reported.extend(crashes);
        }
        Ok(verdict)
    }
}
