//! The kinds of bug that code can be compiled to find in itself as it runs.

/// A kind of bug that the sanitizer finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sanitizer {
    /// An access outside an object, or to one that was freed or whose function has returned.
    Memory,
    /// A branch or an address that depends on uninitialised memory.
    Uninitialized,
    /// An allocation that nothing points to when a KUnit case has ended.
    Leaks,
    /// An index outside a fixed array or a `counted_by` member.
    Bounds,
    /// A shift by a negative count, or by the width of its type or more.
    Shift,
    /// A `bool` that holds neither 0 nor 1.
    Bool,
    /// An `enum` in memory that holds a value too wide for its enumerators.
    Enum,
    /// A lock that is misused, or a sleep in atomic context.
    Locking,
    /// Signed arithmetic that wraps. The kernel's dialect allows that, so this is off by default.
    SignedOverflow,
}

impl Sanitizer {
    /// Every kind.
    pub const ALL: &[Sanitizer] = {
        use Sanitizer::*;
        &[Memory, Uninitialized, Leaks, Bounds, Shift, Bool, Enum, Locking, SignedOverflow]
    };

    /// The kind that has this [`name`](Sanitizer::name).
    pub fn named(name: &str) -> Option<Sanitizer> {
        Sanitizer::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// The name that `--sanitize` and `--no-sanitize` take.
    pub fn name(self) -> &'static str {
        match self {
            Sanitizer::Memory => "memory",
            Sanitizer::Uninitialized => "uninitialized",
            Sanitizer::Leaks => "leaks",
            Sanitizer::Bounds => "bounds",
            Sanitizer::Shift => "shift",
            Sanitizer::Bool => "bool",
            Sanitizer::Enum => "enum",
            Sanitizer::Locking => "locking",
            Sanitizer::SignedOverflow => "signed-overflow",
        }
    }
}

/// A set of [`Sanitizer`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u16);

impl Checks {
    pub const NONE: Checks = Checks(0);
    pub const DEFAULT: Checks = Checks((1 << Sanitizer::SignedOverflow as u16) - 1);

    pub fn of(kinds: &[Sanitizer]) -> Checks {
        Checks(kinds.iter().fold(0, |bits, &kind| bits | 1 << kind as u16))
    }

    pub fn has(self, kind: Sanitizer) -> bool {
        self.0 & 1 << kind as u16 != 0
    }

    /// Whether memory needs a shadow.
    pub fn watch_memory(self) -> bool {
        self.has(Sanitizer::Memory) || self.has(Sanitizer::Uninitialized)
    }

    pub fn with(self, more: Checks) -> Checks {
        Checks(self.0 | more.0)
    }

    pub fn without(self, fewer: Checks) -> Checks {
        Checks(self.0 & !fewer.0)
    }

    /// What a word in a `no_sanitize` attribute covers. The words are gcc's and clang's.
    pub fn named_by_attribute(word: &str) -> Checks {
        use Sanitizer::*;
        Checks::of(match word {
            // What reads past an object on purpose also reads what was never written.
            "address" | "kernel-address" | "hwaddress" => &[Memory, Uninitialized],
            "memory" | "kernel-memory" => &[Uninitialized],
            "undefined" => &[Bounds, Shift, Bool, Enum, SignedOverflow],
            "bounds" | "bounds-strict" | "array-bounds" => &[Bounds],
            "shift" | "shift-exponent" => &[Shift],
            "bool" => &[Bool],
            "enum" => &[Enum],
            "signed-integer-overflow" => &[SignedOverflow],
            "all" => Sanitizer::ALL,
            _ => &[],
        })
    }
}

/// `void (const char *message, s64 first, s64 second)`: a check of the frontend's has failed. The
/// message starts with the kind's name and a space, and `%d` and `%u` stand for the numbers.
pub const FAILED: &str = "__kjit_check_failed";

/// `u8 (u8)`: gives its argument, marked as uninitialised. A new variable is filled with that.
pub const UNSET: &str = "__kjit_unset";
