//! What to write instead: the `linux/math64.h` function for the operands' types, or for the macro
//! that divided.

use kjit_midend::ir::{BinaryOp, MacroUse, OperationNote, Type};

pub const FLOAT: &str = "use integers in fixed point, as in `x * 115 / 100`, or cast a constant expression to an \
    integer so that it folds";

pub const LOOP: &str = "make the counter 32 bits wide, divide with `div_u64_rem` or `iter_div_u64_rem`, or hide the \
    counter with `asm(\"\" : \"+r\"(counter))` in the loop";

/// For a division whose types are unknown.
pub const ANY_DIVISION: &str =
    "use `div_u64`, `div_s64`, `div64_u64`, `div64_s64` or their kin from <linux/math64.h>";

const WIDEST_DIVISION: &str =
    "use `mul_u64_u64_div_u64(a, b, c)` from <linux/math64.h>, or divide in 64 bits";

/// For a builtin's helper, by its name.
pub fn for_helper(symbol: &str) -> &'static str {
    let advice = [
        ("__popcountsi", "use `hweight32` from <linux/bitops.h>"),
        ("__popcount", "use `hweight64` or `hweight32` from <linux/bitops.h>"),
        ("__parity", "use `hweight32(x) & 1` or `hweight64(x) & 1`, from <linux/bitops.h>"),
        ("__ffssi", "use `ffs` from <linux/bitops.h>"),
        ("__ffs", "use `x ? __ffs64(x) + 1 : 0`, from <linux/bitops.h>"),
        ("__clrsb", "use `fls` or `fls64` from <linux/bitops.h> on `x < 0 ? ~x : x`"),
        ("__sync_synchronize", "use `smp_mb` from <asm/barrier.h>"),
        ("__sync_", "use `atomic_t`, `atomic64_t` or `cmpxchg64` from <linux/atomic.h>"),
        ("__atomic_", "use `atomic_t`, `atomic64_t` or `cmpxchg64` from <linux/atomic.h>"),
    ];
    let found = advice.into_iter().find(|(start, _)| symbol.starts_with(start));
    found.map_or("write the operation with the kernel's own functions", |(_, advice)| advice)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Divisor {
    Bits32,
    /// `long` or `unsigned long`, which is 64 bits wide on other machines.
    Long,
    Bits64,
}

/// What is known of one division.
pub struct Written<'a> {
    pub op: BinaryOp,
    pub ty: Type,
    pub note: Option<&'a OperationNote>,
    pub macros: &'a [MacroUse],
    pub constant: Option<i128>,
    /// Whether the dividend is a product.
    pub scales: bool,
}

impl Written<'_> {
    pub fn advice(&self) -> String {
        if self.ty == Type::I128 {
            return WIDEST_DIVISION.into();
        }
        let by_macro = self.macros.iter().find_map(|used| self.for_macro(&used.name));
        by_macro.or_else(|| self.for_ktime()).map_or_else(|| self.for_operator(), String::from)
    }

    fn is_signed(&self) -> bool {
        matches!(self.op, BinaryOp::SDiv | BinaryOp::SRem)
    }

    fn is_remainder(&self) -> bool {
        matches!(self.op, BinaryOp::URem | BinaryOp::SRem)
    }

    fn divisor(&self) -> Divisor {
        let range = if self.is_signed() {
            i32::MIN.into()..=i32::MAX.into()
        } else {
            0..=i128::from(u32::MAX)
        };
        match (self.constant, self.note.and_then(|note| note.operands.get(1))) {
            (Some(constant), _) if range.contains(&constant) => Divisor::Bits32,
            (Some(_), _) | (None, None) => Divisor::Bits64,
            (None, Some(operand)) if matches!(&*operand.plain_type, "long" | "unsigned long") => {
                Divisor::Long
            }
            (None, Some(operand)) if operand.narrowest_bits <= 32 => Divisor::Bits32,
            (None, Some(_)) => Divisor::Bits64,
        }
    }

    fn for_macro(&self, name: &str) -> Option<&'static str> {
        let narrow = self.divisor() == Divisor::Bits32;
        Some(match name {
            "DIV_ROUND_UP" | "__KERNEL_DIV_ROUND_UP" if narrow => {
                "use `DIV_ROUND_UP_ULL(a, b)` from <linux/math.h>"
            }
            "DIV_ROUND_UP" | "__KERNEL_DIV_ROUND_UP" => {
                "use `DIV64_U64_ROUND_UP(a, b)` from <linux/math64.h>"
            }
            "DIV_ROUND_CLOSEST" => match (self.is_signed(), narrow) {
                (true, true) => "use `DIV_S64_ROUND_CLOSEST(a, b)` from <linux/math64.h>",
                (true, false) => {
                    "use `DIV64_U64_ROUND_CLOSEST(a, b)` from <linux/math64.h> if neither is negative, or \
                     `DIV_S64_ROUND_CLOSEST(a, b)` if the divisor fits in 32 bits"
                }
                (false, true) => "use `DIV_ROUND_CLOSEST_ULL(a, b)` from <linux/math.h>",
                (false, false) => "use `DIV64_U64_ROUND_CLOSEST(a, b)` from <linux/math64.h>",
            },
            "roundup" if narrow => {
                "use `roundup_u64(x, y)` from <linux/math64.h>, or `round_up` for a power of two"
            }
            "roundup" => {
                "use `DIV64_U64_ROUND_UP(x, y) * y` from <linux/math64.h>, or `round_up` for a power of two"
            }
            "rounddown" if narrow => {
                "use `DIV_ROUND_DOWN_ULL(x, y) * y`, or `round_down` for a power of two"
            }
            "rounddown" => {
                "use `div64_u64(x, y) * y` from <linux/math64.h>, or `round_down` for a power of two"
            }
            "mult_frac" if narrow => {
                "use `mul_u64_u32_div(x, n, d)` from <linux/math64.h>, or `mul_u64_u64_div_u64` for a 64-bit factor"
            }
            "mult_frac" => "use `mul_u64_u64_div_u64(x, n, d)` from <linux/math64.h>",
            _ => return None,
        })
    }

    fn for_ktime(&self) -> Option<&'static str> {
        let dividend = self.note?.operands.first()?;
        (dividend.type_name.ends_with("ktime_t") && !self.is_remainder()).then_some(
            match self.constant {
                Some(1_000) => {
                    "use `ktime_to_us(t)`, which is `ktime_divns(t, 1000)`, from <linux/ktime.h>"
                }
                Some(1_000_000) => {
                    "use `ktime_to_ms(t)`, which is `ktime_divns(t, 1000000)`, from <linux/ktime.h>"
                }
                _ => "use `ktime_divns(t, n)` from <linux/ktime.h>",
            },
        )
    }

    fn for_operator(&self) -> String {
        let divisor = self.divisor();
        let call = match (self.is_remainder(), self.is_signed(), divisor) {
            (false, false, Divisor::Bits32) => "div_u64(a, b)",
            (false, true, Divisor::Bits32) => "div_s64(a, b)",
            (false, false, Divisor::Long) => "div64_ul(a, b)",
            (false, true, Divisor::Long) => "div64_long(a, b)",
            (false, false, Divisor::Bits64) => "div64_u64(a, b)",
            (false, true, Divisor::Bits64) => "div64_s64(a, b)",
            (true, false, Divisor::Bits32) => "div_u64_rem(a, b, &remainder)",
            (true, true, Divisor::Bits32) => "div_s64_rem(a, b, &remainder)",
            (true, false, _) => "div64_u64_rem(a, b, &remainder)",
            (true, true, _) => "a - div64_s64(a, b) * b",
        };
        format!("use `{call}` from <linux/math64.h>{}", self.alternative(divisor))
    }

    fn alternative(&self, divisor: Divisor) -> &'static str {
        let operand = |index: usize| self.note.and_then(|note| note.operands.get(index));
        let assigns = self.note.is_some_and(|note| note.operator == "/=")
            && operand(0).is_some_and(|a| a.bits == 64);
        let may_exceed_s32 =
            self.constant.is_none() && operand(1).is_some_and(|b| b.bits == 32 && !b.signed);
        match (self.op, divisor) {
            (BinaryOp::UDiv, Divisor::Bits32) if assigns => {
                ", or `do_div(a, b)`, which changes `a` and returns the remainder"
            }
            (BinaryOp::UDiv, Divisor::Bits32) if self.scales => {
                ", or `mul_u64_u32_div(x, y, b)` if `x * y` may overflow"
            }
            (BinaryOp::UDiv, _) if self.scales => {
                ", or `mul_u64_u64_div_u64(x, y, b)` if `x * y` may overflow"
            }
            (BinaryOp::SDiv, Divisor::Bits32) if may_exceed_s32 => {
                ", or `div64_s64` if the divisor can reach 2^31"
            }
            (BinaryOp::SRem, Divisor::Bits32) if may_exceed_s32 => {
                ", or `div_u64_rem` if the dividend is never negative"
            }
            _ => "",
        }
    }
}
