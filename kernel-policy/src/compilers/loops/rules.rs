//! The loops whose trips a compiler counts by dividing. A rule gives the builds that want the
//! count; the rules of division then say which of them need a helper for that step.

use super::count::{End, Step};
use super::{Counted, Purpose, Variety};
use crate::compilers::Example::Calls;
use crate::compilers::Rule;

type Test = fn(&Counted) -> bool;

pub const RULES: &[Rule<Test>] = &[
    Rule {
        name: "dead loop",
        example: Calls("u64 f(u64 v) { while (v >= 1000) v -= 1000; return v; }"),
        applies: |it| it.is(Purpose::Replace, Variety::Plain) && it.spans_two_words(),
    },
    Rule {
        name: "dead loop on memory",
        example: Calls("void f(u64 *p) { while (*p >= 1000) *p -= 1000; }"),
        applies: |it| it.is(Purpose::Replace, Variety::InMemory) && it.spans_two_words(),
    },
    Rule {
        name: "dead loop, down from a signed word",
        example: Calls("s64 f(s32 a) { s64 v = a; while (v >= 1000) v -= 1000; return v; }"),
        applies: |it| {
            it.is(Purpose::Replace, Variety::Plain)
                && it.count.has_constant_step()
                && it.count.start == End::SignedNarrow
        },
    },
    Rule {
        name: "dead loop with a variable step",
        example: Calls("s64 f(s64 v, u32 u) { while (v < 0) v += u; return v; }"),
        applies: |it| it.is(Purpose::Replace, Variety::Plain) && it.count.step == Step::Variable,
    },
    Rule {
        name: "dead loop with a step that a test makes positive",
        example: Calls(
            "s64 f(s64 v, s32 e, s32 u) { if (u <= 0) return 0; while (v < e) v += u; return v; }",
        ),
        applies: |it| it.purpose == Purpose::Replace && !it.count.has_constant_step(),
    },
    Rule {
        name: "loop that counts chunks",
        example: Calls(
            "u32 f(u64 v) { u32 n = 0; for (; v; n++) v -= v < 1000 ? v : 1000; return n; }",
        ),
        applies: |it| it.variety == Variety::Chunks,
    },
    // The loop stays, and the number of its trips is used after it.
    Rule {
        name: "tally of a descent",
        example: Calls(
            "u32 f(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; }",
        ),
        applies: |it| it.is(Purpose::Recount, Variety::Plain) && it.descends_from(End::Wide, false),
    },
    Rule {
        name: "wide tally of a descent, truncated",
        example: Calls(
            "u32 f(u64 v) { u64 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; return n; }",
        ),
        applies: |it| it.variety == Variety::WideTally && it.descends_from(End::Wide, false),
    },
    Rule {
        name: "tally of a signed descent",
        example: Calls(
            "u32 f(s64 v) { u32 n = 0; for (; v > 0; v -= 1000) tick(), n++; return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.descends_from(End::Wide, true),
    },
    Rule {
        name: "tally of a descent from a word",
        example: Calls(
            "u32 f(u32 a) { u32 n = 0; for (u64 v = a; v >= 1000; v -= 1000) tick(), n++; \
             return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.descends_from(End::Narrow, false),
    },
    Rule {
        name: "tally of a signed descent from a word",
        example: Calls(
            "u32 f(u32 a) { u32 n = 0; for (s64 v = a; v > 0; v -= 1000) tick(), n++; return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.descends_from(End::Narrow, true),
    },
    Rule {
        name: "tally of a descent by a variable",
        example: Calls(
            "u32 f(s64 v, u32 s) { u32 n = 0; for (s |= 1; v > 0; v -= s) tick(), n++; return n; }",
        ),
        applies: |it| {
            it.purpose == Purpose::Recount && !it.count.ascends && !it.count.has_constant_step()
        },
    },
    Rule {
        name: "tally of a climb to a word",
        example: Calls(
            "u32 f(u32 e) { u32 n = 0; for (u64 v = 0; v < e; v += 1000) tick(), n++; return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.climbs() && it.count.has_narrow_bound(),
    },
    Rule {
        name: "tally of a climb by a variable",
        example: Calls(
            "u32 f(u32 e, u32 s) { u32 n = 0; s |= 1; for (u64 v = 0; v < e; v += s) tick(), n++; \
             return n; }",
        ),
        applies: |it| {
            it.purpose == Purpose::Recount && it.count.ascends && !it.count.has_constant_step()
        },
    },
    Rule {
        name: "loop that a pragma unrolls",
        example: Calls(
            "void f(u64 v) { _Pragma(\"GCC unroll 4\") for (; v >= 1000; v -= 1000) use(v); }",
        ),
        applies: |it| it.purpose == Purpose::Unroll && it.spans_two_words(),
    },
    // The loop becomes a `memset` or a `memcpy`, of a length that follows from the count.
    Rule {
        name: "fill during a descent",
        example: Calls("void f(u64 v, u8 *p) { for (; v >= 1000; v -= 1000) *p++ = 5; }"),
        applies: |it| it.is(Purpose::Fill, Variety::Plain) && it.descends_from(End::Wide, false),
    },
    Rule {
        name: "fill during a signed descent",
        example: Calls("void f(s64 v, u8 *p) { for (; v > 0; v -= 1000) *p++ = 5; }"),
        applies: |it| it.is(Purpose::Fill, Variety::Plain) && it.descends_from(End::Wide, true),
    },
    Rule {
        name: "fill during a descent from a word",
        example: Calls("void f(u32 a, u8 *p) { for (u64 v = a; v >= 1000; v -= 1000) *p++ = 5; }"),
        applies: |it| it.is(Purpose::Fill, Variety::Plain) && it.descends_from(End::Narrow, false),
    },
    Rule {
        name: "fill during a climb from a constant",
        example: Calls("void f(u32 e, u8 *p) { for (u64 v = 0; v < e; v += 1000) *p++ = 5; }"),
        applies: |it| {
            it.is(Purpose::Fill, Variety::Plain) && it.climbs() && it.count.start == End::Constant
        },
    },
    Rule {
        name: "fill during a climb from a variable",
        example: Calls("void f(u64 v, u32 e, u8 *p) { for (; v < e; v += 1000) *p++ = 5; }"),
        applies: |it| it.purpose == Purpose::Fill && it.climbs() && it.count.start == End::Wide,
    },
    Rule {
        name: "fill of whole records",
        example: Calls(
            "void f(u64 v, u8 *p) { for (; v >= 1000; v -= 1000, p += 32) \
             __builtin_memset(p, 0, 32); }",
        ),
        applies: |it| {
            it.variety == Variety::Records && it.spans_two_words() && it.count.start == End::Wide
        },
    },
    // The loop stays, and a register such as PowerPC's CTR counts its trips.
    Rule {
        name: "descent that only counts",
        example: Calls("void f(u64 v) { for (; v >= 1000; v -= 1000) tick(); }"),
        applies: |it| {
            it.only_counts()
                && it.count.has_constant_step()
                && !it.count.ascends
                && it.count.start == End::Wide
        },
    },
    Rule {
        name: "climb that only counts",
        example: Calls("void f(u32 e) { for (u64 v = 0; v < e; v += 1000) tick(); }"),
        applies: |it| it.only_counts() && it.climbs() && it.count.is_short,
    },
    Rule {
        name: "loop without calls",
        example: Calls(
            "u64 f(u64 v, u32 *p) { for (u32 n = 0; v >= 1000; v -= 1000) p[n++ & 7]++; \
             return v; }",
        ),
        applies: |it| it.is_leaf() && it.count.has_constant_step(),
    },
    Rule {
        name: "climb by a variable, without calls",
        example: Calls(
            "u64 f(u64 v, u32 *p, u32 e, u32 s) { for (u32 n = 0; v < e; v += s) p[n++ & 7]++; \
             return v; }",
        ),
        applies: |it| it.is_leaf() && it.count.ascends && it.count.step == Step::Variable,
    },
];

/// Where one of these applies, only the builds that it holds for still want the count.
pub const LIMITS: &[Rule<Test>] = &[
    Rule {
        name: "tally beside a counter that the loop reads",
        example: Calls(
            "u32 f(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) use(v), n++; return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.body.reads_counter,
    },
    Rule {
        name: "tally beside a counter that is used afterwards",
        example: Calls(
            "u32 f(u64 v) { u32 n = 0; for (; v >= 1000; v -= 1000) tick(), n++; use(v); \
             return n; }",
        ),
        applies: |it| it.purpose == Purpose::Recount && it.body.counter_leaves,
    },
    Rule {
        name: "tally beside a signed counter that is used afterwards",
        example: Calls(
            "u32 f(s64 v) { u32 n = 0; for (; v > 1000; v -= 1000) tick(), n++; use(v); \
             return n; }",
        ),
        applies: |it| {
            it.purpose == Purpose::Recount && it.body.counter_leaves && it.count.is_signed
        },
    },
    Rule {
        name: "tally of a dead loop whose step may be zero",
        example: Calls(
            "u32 f(u64 v, u32 e, u32 s) { u32 n = 0; for (; v < e; v += s) n++; return n; }",
        ),
        applies: |it| it.purpose == Purpose::Replace && it.count.may_stall && it.body.other_leaves,
    },
    Rule {
        name: "fill whose counters are used afterwards",
        example: Calls("u64 f(u64 v, u8 *p) { for (; v >= 1000; v -= 1000) *p++ = 5; return v; }"),
        applies: |it| {
            it.purpose == Purpose::Fill && (it.body.counter_leaves || it.body.other_leaves)
        },
    },
    Rule {
        name: "fill during a descent that stops early",
        example: Calls("void f(u64 v, u8 *p) { for (; v > 1000; v -= 1000) *p++ = 5; }"),
        applies: |it| it.purpose == Purpose::Fill && !it.count.ascends && !it.count.ends_below_step,
    },
];

impl Counted {
    fn only_counts(&self) -> bool {
        self.purpose == Purpose::Register && !self.body.reads_counter && !self.body.counter_leaves
    }

    fn is_leaf(&self) -> bool {
        self.purpose == Purpose::Register && !self.body.has_calls && self.count.start == End::Wide
    }

    fn is(&self, purpose: Purpose, variety: Variety) -> bool {
        self.purpose == purpose && self.variety == variety
    }

    /// Whether a constant step covers a distance that may need two words.
    fn spans_two_words(&self) -> bool {
        self.count.has_constant_step() && (self.count.ascends || !self.count.has_narrow_start())
    }

    /// By a constant step.
    fn descends_from(&self, start: End, is_signed: bool) -> bool {
        let count = self.count;
        count.has_constant_step()
            && !count.ascends
            && (count.start, count.is_signed) == (start, is_signed)
    }

    /// By a constant step.
    fn climbs(&self) -> bool {
        self.count.has_constant_step() && self.count.ascends
    }
}
