//! The known bits and the signed and unsigned ranges of an integer of at most 64 bits.
//!
//! Each of the three views tightens the others, so a mask gives a range and a range gives leading
//! bits.

use crate::ir::{BinaryOp, CastOp, Cond, Function, Op, Type, UnaryOp, Value};

/// Ranges include both ends. Bounds that no value satisfies may come out as any bounds: such code
/// never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub ty: Type,
    /// The bits that are known to be clear.
    pub zeros: u64,
    /// The bits that are known to be set.
    pub ones: u64,
    pub umin: u64,
    pub umax: u64,
    pub smin: i64,
    pub smax: i64,
}

impl Bounds {
    /// Whether values of the type have bounds.
    pub fn tracks(ty: Type) -> bool {
        ty.is_int() && ty != Type::I128
    }

    /// What the few instructions above a value say of it, wherever it is used.
    pub fn of(function: &Function, value: Value) -> Option<Bounds> {
        Bounds::within(function, value, 5)
    }

    fn within(function: &Function, value: Value, depth: u32) -> Option<Bounds> {
        Bounds::derive(function, value, |arg| match depth {
            0 => Bounds::derive(function, arg, |_| None),
            _ => Bounds::within(function, arg, depth - 1),
        })
    }

    /// The bounds of a value, from those of its operands.
    pub fn derive(
        function: &Function,
        value: Value,
        operand: impl Fn(Value) -> Option<Bounds>,
    ) -> Option<Bounds> {
        let data = &function[value];
        if !Bounds::tracks(data.ty) {
            return None;
        }
        let arg = |index: usize| operand(data.args[index]);
        let derived = || match data.op {
            Op::Const { low, .. } => Some(Bounds::exactly(data.ty, low)),
            Op::Binary(op) => Some(arg(0)?.binary(op, arg(1)?)),
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::Trunc)) => {
                Some(arg(0)?.cast(op, data.ty))
            }
            Op::Compare(cond) => {
                Some(Bounds::exactly(Type::I1, arg(0)?.decides(cond, arg(1)?)?.into()))
            }
            Op::Select => Some(arg(1)?.union(arg(2)?)),
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => {
                Some(Bounds::unsigned(data.ty, 0, data.ty.bits().into()))
            }
            _ => None,
        };
        Some(derived().unwrap_or_else(|| Bounds::any(data.ty)))
    }

    pub fn any(ty: Type) -> Bounds {
        let umax = u64::MAX >> (64 - ty.bits());
        let smax = (umax >> 1) as i64;
        Bounds { ty, zeros: 0, ones: 0, umin: 0, umax, smin: !smax, smax }
    }

    pub fn exactly(ty: Type, bits: u64) -> Bounds {
        let any = Bounds::any(ty);
        let signed = any.to_signed(bits);
        Bounds {
            ty,
            zeros: any.umax & !bits,
            ones: bits,
            umin: bits,
            umax: bits,
            smin: signed,
            smax: signed,
        }
    }

    pub fn unsigned(ty: Type, umin: u64, umax: u64) -> Bounds {
        Bounds { umin, umax, ..Bounds::any(ty) }.tightened()
    }

    pub fn constant(self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    pub fn is_non_negative(self) -> bool {
        self.smin >= 0
    }

    /// The bits that may be set.
    pub fn possible_ones(self) -> u64 {
        self.mask() & !self.zeros
    }

    /// Whether the value survives a truncation to `ty` and an extension back.
    pub fn fits(self, ty: Type, signed: bool) -> bool {
        let room = Bounds::any(ty);
        if signed {
            room.smin <= self.smin && self.smax <= room.smax
        } else {
            self.umax <= room.umax
        }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            ty: self.ty,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
        }
    }

    pub fn intersection(self, other: Bounds) -> Bounds {
        Bounds {
            ty: self.ty,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.min(other.umax),
            smin: self.smin.max(other.smin),
            smax: self.smax.min(other.smax),
        }
        .tightened()
    }

    /// The result of a comparison, if it is the same for all values within the bounds.
    pub fn decides(self, cond: Cond, other: Bounds) -> Option<bool> {
        let either = |always: bool, never: bool| (always || never).then_some(always);
        match cond {
            Cond::Eq => either(
                self.constant().is_some() && self.constant() == other.constant(),
                self.ones & other.zeros != 0
                    || self.zeros & other.ones != 0
                    || self.umax < other.umin
                    || other.umax < self.umin
                    || self.smax < other.smin
                    || other.smax < self.smin,
            ),
            Cond::Ult => either(self.umax < other.umin, self.umin >= other.umax),
            Cond::Slt => either(self.smax < other.smin, self.smin >= other.smax),
            Cond::Ugt | Cond::Sgt => other.decides(cond.swapped(), self),
            _ => self.decides(cond.negated(), other).map(|holds| !holds),
        }
    }

    /// These bounds, where `self cond other` is known to hold.
    pub fn given(self, cond: Cond, other: Bounds) -> Bounds {
        let mut new = self;
        match cond {
            Cond::Eq => return self.intersection(other),
            Cond::Ne if other.constant().is_some() && self.constant().is_none() => {
                new.umin = self.umin.saturating_add((self.umin == other.umin).into());
                new.umax = self.umax.saturating_sub((self.umax == other.umin).into());
                new.smin = self.smin.saturating_add((self.smin == other.smin).into());
                new.smax = self.smax.saturating_sub((self.smax == other.smin).into());
            }
            Cond::Ne => {}
            Cond::Ult | Cond::Ule => {
                new.umax = self.umax.min(other.umax.saturating_sub((cond == Cond::Ult).into()))
            }
            Cond::Ugt | Cond::Uge => {
                new.umin = self.umin.max(other.umin.saturating_add((cond == Cond::Ugt).into()))
            }
            Cond::Slt | Cond::Sle => {
                new.smax = self.smax.min(other.smax.saturating_sub((cond == Cond::Slt).into()))
            }
            Cond::Sgt | Cond::Sge => {
                new.smin = self.smin.max(other.smin.saturating_add((cond == Cond::Sgt).into()))
            }
        }
        new.tightened()
    }

    pub fn cast(self, op: CastOp, to: Type) -> Bounds {
        let any = Bounds::any(to);
        let (zeros, ones) = (self.zeros & any.umax, self.ones & any.umax);
        let known = Bounds { zeros, ones, ..any };
        match op {
            CastOp::ZExt => Bounds { umin: self.umin, umax: self.umax, ..known },
            CastOp::SExt => Bounds { smin: self.smin, smax: self.smax, ..known },
            _ => known
                .with_unsigned(self.umin.into(), self.umax.into())
                .with_signed(self.smin.into(), self.smax.into()),
        }
        .tightened()
    }

    pub fn binary(self, op: BinaryOp, other: Bounds) -> Bounds {
        let (a, b, any) = (self, other, Bounds::any(self.ty));
        let (wide, signed) = (<i128 as From<u64>>::from, <i128 as From<i64>>::from);
        let low_zeros = |count: u32| Bounds { zeros: low_bits(count) & any.umax, ..any };
        let (a_zeros, b_zeros) = (a.zeros.trailing_ones(), b.zeros.trailing_ones());
        match op {
            BinaryOp::Add => low_zeros(a_zeros.min(b_zeros))
                .with_unsigned(wide(a.umin) + wide(b.umin), wide(a.umax) + wide(b.umax))
                .with_signed(signed(a.smin) + signed(b.smin), signed(a.smax) + signed(b.smax)),
            BinaryOp::Sub => low_zeros(a_zeros.min(b_zeros))
                .with_unsigned(wide(a.umin) - wide(b.umax), wide(a.umax) - wide(b.umin))
                .with_signed(signed(a.smin) - signed(b.smax), signed(a.smax) - signed(b.smin)),
            BinaryOp::Mul => a.product(b, low_zeros(a_zeros + b_zeros)),
            BinaryOp::And => Bounds {
                zeros: a.zeros | b.zeros,
                ones: a.ones & b.ones,
                umax: a.umax.min(b.umax),
                ..any
            },
            BinaryOp::Or => Bounds {
                zeros: a.zeros & b.zeros,
                ones: a.ones | b.ones,
                umin: a.umin.max(b.umin),
                ..any
            },
            BinaryOp::Xor => Bounds {
                zeros: a.zeros & b.zeros | a.ones & b.ones,
                ones: a.zeros & b.ones | a.ones & b.zeros,
                ..any
            },
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => a.shifted(op, b),
            // A division that is sure to trap must not look like a constant.
            BinaryOp::UDiv | BinaryOp::URem if b.umax == 0 => return any,
            BinaryOp::UDiv => {
                Bounds { umin: a.umin / b.umax.max(1), umax: a.umax / b.umin.max(1), ..any }
            }
            BinaryOp::URem => Bounds { umax: a.umax.min(b.umax.saturating_sub(1)), ..any },
            BinaryOp::SDiv if b.smin > 0 => {
                let (smin, smax) = (
                    (a.smin / b.smin).min(a.smin / b.smax),
                    (a.smax / b.smin).max(a.smax / b.smax),
                );
                Bounds { smin, smax, ..any }
            }
            BinaryOp::SRem if b.smin > 0 => Bounds {
                smin: a.smin.clamp(1 - b.smax, 0),
                smax: a.smax.clamp(0, b.smax - 1),
                ..any
            },
            BinaryOp::UMin => Bounds { umax: a.umax.min(b.umax), ..a.union(b) },
            BinaryOp::UMax => Bounds { umin: a.umin.max(b.umin), ..a.union(b) },
            BinaryOp::SMin => Bounds { smax: a.smax.min(b.smax), ..a.union(b) },
            BinaryOp::SMax => Bounds { smin: a.smin.max(b.smin), ..a.union(b) },
            _ => return any,
        }
        .tightened()
    }

    fn product(self, other: Bounds, mut known: Bounds) -> Bounds {
        if let Some(largest) = self.umax.checked_mul(other.umax) {
            known = known.with_unsigned((self.umin * other.umin).into(), largest.into());
        }
        let times = |a: i64| {
            [i128::from(a) * i128::from(other.smin), i128::from(a) * i128::from(other.smax)]
        };
        let ([a, b], [c, d]) = (times(self.smin), times(self.smax));
        known.with_signed(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    fn shifted(self, op: BinaryOp, count: Bounds) -> Bounds {
        let any = Bounds::any(self.ty);
        let Some(count) = count.constant().map(|count| count as u32 % self.ty.bits()) else {
            return match op {
                BinaryOp::Shl => Bounds { zeros: low_bits(self.zeros.trailing_ones()), ..any },
                BinaryOp::LShr => Bounds { umax: self.umax, ..any },
                _ => Bounds { smin: self.smin.min(0), smax: self.smax.max(-1), ..any },
            };
        };
        if op == BinaryOp::Shl {
            let (zeros, ones) =
                ((self.zeros << count | low_bits(count)) & any.umax, self.ones << count & any.umax);
            return Bounds { zeros, ones, ..any }
                .with_unsigned(i128::from(self.umin) << count, i128::from(self.umax) << count)
                .with_signed(i128::from(self.smin) << count, i128::from(self.smax) << count);
        }
        let known = Bounds { zeros: self.zeros >> count, ones: self.ones >> count, ..any };
        match op {
            BinaryOp::LShr => {
                Bounds { umin: self.umin >> count, umax: self.umax >> count, ..known }
            }
            _ => Bounds { smin: self.smin >> count, smax: self.smax >> count, ..known },
        }
    }

    /// Takes an exact range of results, if its ends wrap alike.
    fn with_unsigned(self, low: i128, high: i128) -> Bounds {
        if low >> self.ty.bits() != high >> self.ty.bits() {
            return self;
        }
        Bounds { umin: low as u64 & self.mask(), umax: high as u64 & self.mask(), ..self }
    }

    fn with_signed(self, low: i128, high: i128) -> Bounds {
        // How many times an end has wrapped: lap 0 runs from the smallest value to the largest.
        let lap = |end: i128| ((end >> (self.ty.bits() - 1)) + 1) >> 1;
        if lap(low) != lap(high) {
            return self;
        }
        Bounds { smin: self.to_signed(low as u64), smax: self.to_signed(high as u64), ..self }
    }

    fn tightened(mut self) -> Bounds {
        let mask = self.mask();
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(mask & !self.zeros);
        // A range that keeps to one sign is in the same order however it is read.
        if (self.umin ^ self.umax) <= mask >> 1 {
            self.smin = self.smin.max(self.to_signed(self.umin));
            self.smax = self.smax.min(self.to_signed(self.umax));
        }
        if (self.smin < 0) == (self.smax < 0) {
            self.umin = self.umin.max(self.smin as u64 & mask);
            self.umax = self.umax.min(self.smax as u64 & mask);
        }
        // The leading bits on which both ends agree are the same for all that lies between.
        let shared = mask & !low_bits(64 - (self.umin ^ self.umax).leading_zeros());
        self.ones |= self.umin & shared;
        self.zeros |= !self.umin & shared;
        let impossible =
            self.umin > self.umax || self.smin > self.smax || self.ones & self.zeros != 0;
        if impossible { Bounds::any(self.ty) } else { self }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.ty.bits())
    }

    fn to_signed(self, bits: u64) -> i64 {
        let spare = 64 - self.ty.bits();
        (bits << spare) as i64 >> spare
    }
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.checked_shl(count).unwrap_or(0)
}
