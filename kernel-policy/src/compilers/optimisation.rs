//! The flags that change which code a compiler keeps, and what each compiler then does before it
//! chooses instructions. The files of `tests/cases/verdicts` with a `flags:` line measure them.

use super::builds::{Family, Level};

/// What the flags ask of the optimiser. The default is a kernel's: `-O2 -fno-strict-overflow`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Optimisation {
    pub level: Level,
    no_inline: bool,
    no_inline_functions: bool,
    /// `-fipa-cp` or its negation. Otherwise the level decides.
    ipa_cp: Option<bool>,
    /// The compiler may not assume that `memset` and `memcpy` are the standard's.
    no_builtin: bool,
    freestanding: bool,
    /// `-ftree-loop-distribute-patterns` or its negation.
    distribute_patterns: Option<bool>,
    pub(crate) no_jump_tables: bool,
    /// Clang's `-replexitval=never`.
    pub(crate) keeps_loops: bool,
}

/// Which calls a compiler may replace with their bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inlining {
    /// Those of `always_inline` functions.
    Forced,
    /// Those of `inline` functions too.
    Declared,
    Any,
}

/// How far a build simplifies. Builds with equal pipelines share one run of the passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// Whether it follows values through variables and memory.
    pub tracks_variables: bool,
    /// Whether it follows at least the constants. Clang always does for a `const` variable, which
    /// the IR does not tell from another.
    pub tracks_constants: bool,
    pub inlining: Inlining,
    /// Whether it carries constants into static functions.
    pub passes_constants: bool,
    pub unrolls: bool,
    /// Whether it makes a loop of a function that calls itself last.
    pub loops_tail_calls: bool,
}

impl Optimisation {
    /// Takes a flag, or an argument of `-mllvm`, and says whether it is one that matters here.
    pub fn apply(&mut self, flag: &str) -> bool {
        if let Some(level) = flag.strip_prefix("-O") {
            let by_letter = Level::ALL.into_iter().find(|at| level.starts_with(at.letter()));
            self.level = if level.is_empty() { Level::O1 } else { by_letter.unwrap_or_default() };
            return true;
        }
        if let Some(mode) = flag.trim_start_matches('-').strip_prefix("replexitval=") {
            self.keeps_loops = mode == "never";
            return true;
        }
        let Some(name) = flag.strip_prefix("-f") else { return false };
        let (name, is_on) = name.strip_prefix("no-").map_or((name, true), |name| (name, false));
        match name {
            "inline" => self.no_inline = !is_on,
            "inline-functions" => self.no_inline_functions = !is_on,
            "jump-tables" => self.no_jump_tables = !is_on,
            "ipa-cp" => self.ipa_cp = Some(is_on),
            "builtin" | "builtin-memset" | "builtin-memcpy" => self.no_builtin = !is_on,
            "freestanding" => self.freestanding = is_on,
            "hosted" => self.freestanding = !is_on,
            "tree-loop-distribute-patterns" => self.distribute_patterns = Some(is_on),
            _ => return false,
        }
        true
    }

    pub(crate) fn pipeline(&self, family: Family, level: Level) -> Pipeline {
        let (is_gcc, optimises) = (family == Family::Gcc, level != Level::O0);
        let is_full = matches!(level, Level::O2 | Level::Os | Level::Oz);
        let is_for_debugging = is_gcc && level == Level::Og;
        let inlining = match () {
            _ if !optimises || self.no_inline => Inlining::Forced,
            // Clang takes this flag for `-fno-inline`. gcc still inlines what is small.
            _ if self.no_inline_functions && !is_gcc => Inlining::Forced,
            _ if is_for_debugging => Inlining::Declared,
            _ => Inlining::Any,
        };
        Pipeline {
            tracks_variables: optimises,
            tracks_constants: optimises || !is_gcc,
            inlining,
            passes_constants: optimises && (!is_gcc || self.ipa_cp.unwrap_or(is_full)),
            unrolls: optimises && !is_for_debugging,
            loops_tail_calls: is_full,
        }
    }

    /// Whether a compiler may turn a loop into `memset` or `memcpy`.
    pub(crate) fn makes_library_calls(&self, family: Family) -> bool {
        let has_builtins = !self.no_builtin && !self.freestanding;
        self.distribute_patterns.filter(|_| family == Family::Gcc).unwrap_or(has_builtins)
    }
}
