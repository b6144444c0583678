//! What instrumented code and the host agree on.
//!
//! Each byte of memory has a byte of shadow, whose set bits are the uninitialised ones. One value,
//! `FORBIDDEN`, says instead that no object is there. So a single test for zero clears an access.
//!
//! The address space is cut into granules, and a table gives the distance from each to its shadow.
//! Where nothing is watched the distance is zero: such memory is its own shadow, so a wild pointer
//! faults at its own address, and the slow path lets all else through.

use std::sync::Arc;

use kjit_midend::ir::{Position, Type};

pub const FORBIDDEN: u8 = 0xa5;

/// Each granule's shadow has this many `FORBIDDEN` bytes on either side. An access this near to a
/// pointer may use that pointer's distance, since crossing into another granule ends in the slow
/// path.
pub const FENCE: u64 = 4096;

/// The locals of a function are watched up to this many bytes.
pub const LARGEST_FRAME: u64 = 1 << 20;

/// The table of distances.
pub const TABLE: &str = "__kjit_shadow";
/// `void (word request, word at, word size, word other)`, for a [`Request`].
pub const REQUEST: &str = "__kjit_request";
/// `word (word layout)`: memory for the locals of a function.
pub const NEW_FRAME: &str = "__kjit_new_frame";
/// `void (word note, word at)`: an uninitialised value was used, and the last such memory that was
/// read is at the address.
pub const USED_UNSET: &str = "__kjit_used_unset";
/// `void (int event, void *lock)`, for a sum of [`event`]s.
pub const LOCK_EVENT: &str = "__kjit_lock_event";

/// The start of the name of a function's coverage counters. Its number follows.
pub const COUNTERS: &str = "__kjit_counters_";
/// The name of every other object that the sanitizer adds.
pub const OWN_OBJECT: &str = ".sanitizer";

/// The name of the source of the routines that instrumented code calls.
pub const SUPPORT_FILE: &str = "<sanitizer>";

pub fn granule_bits(word: Type) -> u32 {
    if word == Type::I64 { 26 } else { 22 }
}

/// A process has 47 bits of address.
pub fn table_entries(word: Type) -> u64 {
    1 << (word.bits().min(47) - granule_bits(word))
}

/// What the code leaves to the host: long ranges, and whatever looks wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Read,
    Write,
    /// Write bytes that are uninitialised.
    WriteUnset,
    /// Write what is at the other address.
    Copy,
    /// As `memcmp` does with the other address.
    Compare,
    /// Write, in code that has asked not to be checked.
    WriteUnchecked,
    /// Take back the frame at the address.
    Release,
    /// The block at the address is no leak.
    Keep,
    /// Let this thread's bad accesses through, until as many `Resume`s have followed.
    Pause,
    Resume,
    /// Code that is not instrumented may write to what the address leads to.
    Lend,
}

impl Request {
    pub const ALL: [Request; 11] = {
        use Request::*;
        [Read, Write, WriteUnset, Copy, Compare, WriteUnchecked, Release, Keep, Pause, Resume, Lend]
    };
}

/// A lock event is one action in the low bits, and any of the flags.
pub mod event {
    pub const ACTION: u32 = 0xf;
    pub const ACQUIRE: u32 = 1;
    pub const RELEASE: u32 = 2;
    pub const ASSERT_HELD: u32 = 3;
    pub const ASSERT_NOT_HELD: u32 = 4;
    pub const SLEEP: u32 = 5;
    pub const RCU_ENTER: u32 = 6;
    pub const RCU_LEAVE: u32 = 7;
    pub const PREEMPTION_OFF: u32 = 8;
    pub const PREEMPTION_ON: u32 = 9;
    pub const DOWNGRADE: u32 = 11;
    /// The end of what `OPENS` began.
    pub const CLOSE: u32 = 10;

    pub const SPINS: u32 = 1 << 4;
    pub const SHARED: u32 = 1 << 5;
    /// The lock was only tried, which cannot wait.
    pub const TRIED: u32 = 1 << 6;
    pub const IRQS_OFF: u32 = 1 << 7;
    pub const IRQS_ON: u32 = 1 << 8;
    pub const IRQS_SAVE: u32 = 1 << 9;
    pub const IRQS_RESTORE: u32 = 1 << 10;
    /// The lock takes no memory, as a spinlock without SMP, so a neighbour may share its address.
    pub const EMPTY: u32 = 1 << 12;
    /// Of an assertion: a reader's hold will not do.
    pub const EXCLUSIVE: u32 = 1 << 13;
    pub const SOFTIRQS_OFF: u32 = 1 << 14;
    pub const SOFTIRQS_ON: u32 = 1 << 15;
    /// The events up to the matching `CLOSE` are only how the kernel implements this one.
    pub const OPENS: u32 = 1 << 11;
}

/// Where a function's locals lie in the memory that stands in for its frame.
pub struct FrameLayout {
    pub function: Arc<str>,
    pub size: u64,
    pub align: u64,
    pub locals: Vec<Local>,
}

pub struct Local {
    pub name: Option<Arc<str>>,
    pub offset: u64,
    pub size: u64,
}

/// One use of a value that may be uninitialised.
pub struct UnsetUse {
    /// "a branch"
    pub what: String,
    /// The declaration of the only variable that it can have come from, if there is one.
    pub declared: Option<Position>,
    /// For an argument, where the callee uses it.
    pub needed: Option<Position>,
}

/// What the code refers to by index. It grows as modules are instrumented.
#[derive(Default)]
pub struct Notes {
    pub frames: Vec<Arc<FrameLayout>>,
    pub uses: Vec<UnsetUse>,
}
