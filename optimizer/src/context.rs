//! What the optimiser's passes are told beyond the shared ones: the level, the policy and the log.

use kjit_midend::target::{Operation, Policy, Support};
use kjit_midend::transform::PassContext;

use crate::log::LoopLog;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    O0,
    #[default]
    O2,
    Os,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub level: Level,
    pub policy: &'a dyn Policy,
    /// Whether the code may use vector registers, as code that is built into a kernel may not.
    pub vectors: bool,
    /// Verify a function after each pass that changes it.
    pub verify: bool,
    /// Fill in `Report::times`.
    pub time: bool,
    /// Where the loop passes record what they find and do.
    pub loop_log: Option<&'a LoopLog>,
}

impl<'a> Options<'a> {
    pub fn new(level: Level, policy: &'a dyn Policy) -> Options<'a> {
        Options {
            level,
            policy,
            vectors: true,
            verify: cfg!(debug_assertions),
            time: false,
            loop_log: None,
        }
    }
}

pub struct TunedContext<'a> {
    pub shared: &'a PassContext<'a>,
    pub options: &'a Options<'a>,
    /// Whether the module defines `memset`, `memcpy` or `memmove`.
    pub defines_routine: bool,
}

impl<'a> std::ops::Deref for TunedContext<'a> {
    type Target = PassContext<'a>;

    fn deref(&self) -> &PassContext<'a> {
        self.shared
    }
}

impl TunedContext<'_> {
    /// Whether a pass may create the operation.
    pub fn permits(&self, operation: Operation) -> bool {
        !matches!(self.options.policy.support(self.target, operation), Support::Forbidden(_))
    }

    /// There, little of the code is hot, and copies of it are much of the compile.
    pub fn is_in_large_module(&self) -> bool {
        const MOST_SYMBOLS: usize = 2000;
        self.symbols.len() > MOST_SYMBOLS
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.options.level == Level::Os || self.is_cold()
    }
}
