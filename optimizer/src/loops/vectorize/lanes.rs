//! Gives a scalar value its vectors, in lanes no wider than its users and its bounds need.
//!
//! C computes in `int` what fits in bytes. So each user asks for just the low bits that it needs,
//! and a value whose bounds fit narrower lanes is computed there and then extended.
//!
//! ```text
//! to[i] = (a[i] * 77 + b[i] * 179) >> 8    the sum fits 16 bits: 2 registers, and not 4
//! ```

use kjit_midend::analysis::scev::Exprs;
use kjit_midend::analysis::{Bounds, Shape};
use kjit_midend::ir::BinaryOp::{self, *};
use kjit_midend::ir::eval::vector_of;
use kjit_midend::ir::{CastOp, Cond, Op, Type, UnaryOp, VECTOR_CASTS, Value, VectorOp};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::body::Body;
use super::registers::{Parts, Registers, int};
use super::{Plan, name};
use crate::loops::expand::Expander;
use crate::loops::sweep::Obstacle;

pub type Made = Result<Parts, Obstacle>;

/// A parameter of the vector loop, with what it first is and what the backedge makes it.
pub struct Carried {
    pub param: Value,
    pub first: Value,
    pub next: Value,
}

pub struct Lanes<'a> {
    pub registers: Registers<'a>,
    pub carried: Vec<Carried>,
    /// The scalar instructions that have been given vectors.
    pub replaced: FxHashSet<Value>,
    body: &'a Body,
    pub(super) plan: &'a Plan<'a>,
    exprs: &'a Exprs,
    /// The bits of the narrowest lanes.
    pub narrowest: u32,
    /// By the width of the lanes. A condition has its mask here.
    made: FxHashMap<(Value, u32), Parts>,
    bounds: FxHashMap<Value, Option<Bounds>>,
}

impl<'a> Lanes<'a> {
    pub(super) fn new(
        registers: Registers<'a>,
        body: &'a Body,
        plan: &'a Plan,
        exprs: &'a Exprs,
    ) -> Lanes<'a> {
        let (carried, replaced, made, bounds) = Default::default();
        let narrowest = 128 / plan.width;
        Lanes { registers, carried, replaced, body, plan, exprs, narrowest, made, bounds }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.registers.function.ty(value)
    }

    pub fn shape(&self, value: Value) -> Shape {
        let value = self.body.resolve(value);
        let shape = Shape::of(self.registers.function, value);
        if self.body.varies(value) || matches!(shape, Shape::Const(_)) {
            shape
        } else {
            Shape::Other
        }
    }

    /// The width of the narrowest lanes that hold the whole of a value.
    pub fn own_width(&self, value: Value) -> u32 {
        self.ty(value).bits().max(self.narrowest)
    }

    fn widths(&self, from: u32) -> impl Iterator<Item = u32> + use<> {
        let from = from.max(self.narrowest);
        [8, 16, 32, 64].into_iter().filter(move |&width| width >= from)
    }

    fn repeat(&self, vector: Value, width: u32) -> Parts {
        smallvec![vector; (width / self.narrowest) as usize]
    }

    /// Records the vectors of a load.
    pub fn define(&mut self, value: Value, parts: Parts) {
        self.made.insert((value, self.own_width(value)), parts);
    }

    fn bounds(&mut self, value: Value) -> Option<Bounds> {
        let value = self.body.resolve(value);
        if let Some(&known) = self.bounds.get(&value) {
            return known;
        }
        let bounds = if self.body.varies(value) {
            let args = self.registers.function[value].args.clone();
            let known: Vec<_> = args.into_iter().map(|arg| (arg, self.bounds(arg))).collect();
            let operand = |arg| known.iter().find(|(of, _)| *of == arg)?.1;
            Bounds::derive(self.registers.function, value, operand)
        } else {
            Bounds::of(self.registers.function, value)
        };
        self.bounds.insert(value, bounds);
        bounds
    }

    pub fn fits(&mut self, value: Value, width: u32, signed: bool) -> bool {
        self.bounds(value).is_some_and(|bounds| bounds.fits(int(width), signed))
    }

    /// The narrowest lanes below `width` from which the value can be extended, and with which sign.
    pub fn fits_below(&mut self, value: Value, width: u32) -> Option<(u32, bool)> {
        let narrower = self.widths(0).filter(|&narrow| narrow < width.min(self.ty(value).bits()));
        let choices: Vec<_> =
            narrower.flat_map(|narrow| [(narrow, false), (narrow, true)]).collect();
        choices.into_iter().find(|&(narrow, signed)| self.fits(value, narrow, signed))
    }

    /// Lanes that hold the value's low bits. Any bits above its own type are arbitrary.
    pub fn low(&mut self, value: Value, width: u32) -> Made {
        let value = self.body.resolve(value);
        if let Some(parts) = self.made.get(&(value, width)) {
            return Ok(parts.clone());
        }
        let own = self.own_width(value);
        let parts = if let Some(known) = self.bounds(value).and_then(Bounds::constant) {
            let bits = if self.ty(value) == Type::I1 { known.wrapping_neg() } else { known };
            let constant = self.registers.constant(int(width), bits.into());
            self.repeat(constant, width)
        } else if !self.body.varies(value) {
            let splat = self.splat(value, width);
            self.repeat(splat, width)
        } else if self.plan.lines.contains_key(&value) {
            self.induction(value, width)
        } else if self.ty(value) == Type::I1 {
            self.mask(value, width)?
        } else if let Some((narrow, signed)) =
            self.fits_below(value, width).or((width > own).then_some((own, false)))
        {
            let parts = self.low(value, narrow)?;
            self.registers.widen(parts, narrow, width, signed)
        } else {
            self.compute(value, width)?
        };
        if self.body.varies(value) && !matches!(self.shape(value), Shape::Cast(..)) {
            self.replaced.insert(value);
        }
        self.made.insert((value, width), parts.clone());
        Ok(parts)
    }

    /// Lanes that hold the value's number, read with this sign. It must fit them.
    pub fn exact(&mut self, value: Value, width: u32, signed: bool) -> Made {
        let (ty, own) = (self.ty(value), self.own_width(value).min(width));
        if ty == Type::I1 {
            let mask = self.low(value, width)?;
            return Ok(if signed {
                mask
            } else {
                self.registers.each_const(And, int(width), &mask, 1)
            });
        }
        let mut parts = self.low(value, own)?;
        if let Some(spare) = own.checked_sub(ty.bits()).filter(|&spare| spare > 0) {
            parts = if signed {
                let raised = self.registers.each_const(Shl, int(own), &parts, spare.into());
                self.registers.each_const(AShr, int(own), &raised, spare.into())
            } else {
                self.registers.each_const(And, int(own), &parts, ty.mask())
            };
        }
        Ok(self.registers.widen(parts, own, width, signed))
    }

    /// A value from before the loop in every lane. A condition becomes a mask.
    fn splat(&mut self, value: Value, width: u32) -> Value {
        let ty = self.ty(value);
        if let Some(bits) = self.registers.function.constant(value) {
            return self.registers.constant(int(width), bits);
        }
        let mut builder = self.registers.before();
        let scalar = match ty.is_float() {
            true => builder.cast(CastOp::Bitcast, value, int(ty.bits())),
            false => value,
        };
        let scalar = builder.resize(scalar, int(width), true);
        builder.vector(VectorOp::Splat, int(width), &[scalar])
    }

    /// `{start, +, step}` becomes a variable whose lanes are `start + step * (0, 1, 2...)`.
    fn induction(&mut self, value: Value, width: u32) -> Parts {
        let ((start, step), lane) = (self.plan.lines[&value], int(width));
        let mut expander = Expander::new(self.registers.before(), self.exprs);
        let (start, step) = (expander.value(start), expander.value(step));
        let (start, step) = (self.splat(start, width), self.splat(step, width));
        let registers = &mut self.registers;
        // The multiplications are made once, before the loop.
        let (mark, cost) = (registers.insts.len(), registers.cost);
        let all = i128::from(self.plan.width);
        let (lowest, direction) = if self.plan.is_mirrored { (all - 1, -1) } else { (0, 1) };
        let numbers = (0..).map(|at| (lowest + direction * at) as u128);
        let numbers = registers.function.bits(Type::V128, vector_of(lane, numbers));
        let spread = registers.binary(Mul, lane, step, numbers);
        let first = registers.binary(Add, lane, start, spread);
        let to_parts = (1..width / self.narrowest).map(|part| i128::from(part * 128 / width));
        let trips = to_parts.map(|trips| direction * trips).chain([all]);
        let leaps: Parts =
            trips.map(|trips| registers.binary_const(Mul, lane, step, trips as u128)).collect();
        registers.setup.extend(registers.insts.drain(mark..));
        registers.cost = cost;

        let param = registers.function.create(Op::Param, Type::V128, &[], registers.loc);
        let mut parts: Parts = smallvec![param];
        parts.extend(leaps.into_iter().map(|leap| registers.binary(Add, lane, param, leap)));
        let next = parts.pop().expect("the last leap is a whole vector trip");
        self.carried.push(Carried { param, first, next });
        parts
    }

    /// From lanes in which the value was computed. `exact` has the sign with which they hold its
    /// number, if they do.
    fn resize(
        &mut self,
        value: Value,
        parts: Parts,
        from: u32,
        to: u32,
        exact: Option<bool>,
    ) -> Parts {
        if from <= to {
            return self.registers.widen(parts, from, to, exact == Some(true));
        }
        let signs =
            [false, true].into_iter().filter(|_| exact.is_some() && from <= self.ty(value).bits());
        let signs: Vec<bool> = signs.filter(|&signed| !signed || exact == Some(true)).collect();
        let fits = signs.into_iter().find(|&signed| self.fits(value, to, signed));
        self.registers.narrow(parts, from, to, fits)
    }

    fn compute(&mut self, value: Value, width: u32) -> Made {
        let lane = int(width);
        match self.shape(value) {
            Shape::Binary(op @ (Add | Sub | Mul | And | Or | Xor), a, b) => {
                let (a, b) = (self.low(a, width)?, self.low(b, width)?);
                Ok(self.registers.each(op, lane, &a, &b))
            }
            Shape::Binary(op @ (Shl | LShr | AShr), a, count) => {
                self.shift(value, op, a, count, width)
            }
            Shape::Binary(op @ (UMin | UMax | SMin | SMax), a, b) => {
                let ([a, b], from, signed) = self.comparable([a, b], matches!(op, SMin | SMax))?;
                let op = match (op, signed) {
                    (SMin, false) => UMin,
                    (SMax, false) => UMax,
                    _ => op,
                };
                let parts = self.registers.each(op, int(from), &a, &b);
                Ok(self.resize(value, parts, from, width, Some(signed)))
            }
            Shape::Binary(op @ (UDiv | URem | SDiv | SRem), a, b) => {
                self.divide(value, op, a, b, width)
            }
            Shape::Cast(CastOp::Trunc, source) => self.low(source, width),
            Shape::Cast(op @ (CastOp::ZExt | CastOp::SExt), source) => {
                match width <= self.ty(source).bits() {
                    true => self.low(source, width),
                    false => self.exact(source, width, op == CastOp::SExt),
                }
            }
            Shape::Select(condition, a, b) => self.select(condition, a, b, width),
            _ => {
                let (own, parts) = (self.own_width(value), self.compute_whole(value)?);
                Ok(self.resize(value, parts, own, width, None))
            }
        }
    }

    /// The operations that work only in lanes of their own type.
    fn compute_whole(&mut self, value: Value) -> Made {
        let (data, own) = (self.registers.function[value].clone(), self.own_width(value));
        let (ty, lane) = (data.ty, int(own));
        match data.op {
            Op::Load(_) => return Ok(self.made[&(value, own)].clone()),
            Op::Param => return Err(Obstacle::Carried(name(self.registers.function, value))),
            _ => {}
        }
        let (from, lacking) =
            (self.ty(data.args[0]), Obstacle::Holds("an operation that vectors lack"));
        if ty.bits() != own || from.bits() < self.narrowest {
            return Err(lacking);
        }
        let a = self.low(data.args[0], from.bits())?;
        Ok(match data.op {
            Op::Binary(op) if op.is_float() => {
                let b = self.low(data.args[1], own)?;
                self.registers.each(op, ty, &a, &b)
            }
            Op::Unary(UnaryOp::FNeg) => self.registers.each_const(Xor, lane, &a, ty.sign_bit()),
            Op::Unary(UnaryOp::FAbs) => self.registers.each_const(And, lane, &a, !ty.sign_bit()),
            Op::Unary(UnaryOp::ByteSwap) => {
                let swap = |part| self.registers.shuffle(part, part, |at| at ^ (ty.bytes() - 1));
                a.into_iter().map(swap).collect()
            }
            Op::Cast(CastOp::Bitcast) => a,
            Op::Cast(op) if VECTOR_CASTS.contains(&(from, op, ty)) => {
                self.registers.convert(op, from, ty, &a)
            }
            _ => return Err(lacking),
        })
    }

    fn select(&mut self, condition: Value, a: Value, b: Value, width: u32) -> Made {
        let (mask, a, b) = (self.low(condition, width)?, self.low(a, width)?, self.low(b, width)?);
        Ok((0..mask.len())
            .map(|at| self.registers.blend(int(width), mask[at], a[at], b[at]))
            .collect())
    }

    fn shift(&mut self, value: Value, op: BinaryOp, a: Value, count: Value, width: u32) -> Made {
        let (bits, signed, count) = (self.ty(a).bits(), op == AShr, self.body.resolve(count));
        if self.body.varies(count) {
            return Err(Obstacle::Holds("a shift by a count that changes"));
        }
        let Some(count) = self.registers.function.constant(count) else {
            let own = self.own_width(a);
            let parts = if op == Shl { self.low(a, own)? } else { self.exact(a, own, signed)? };
            let mut builder = self.registers.before();
            let count = builder.binary_const(And, count, (bits - 1).into());
            let counts = [builder.resize(count, int(own), false); 8];
            let parts = self.registers.each(op, int(own), &parts, &counts);
            return Ok(self.resize(value, parts, own, width, None));
        };
        let count = (count % u128::from(bits)) as u32;
        if op == Shl {
            let parts = self.low(a, width)?;
            let (op, by) = if count < width { (Shl, count) } else { (And, 0) };
            return Ok(self.registers.each_const(op, int(width), &parts, by.into()));
        }
        if let Some((terms, rounds_up, from)) = self.averaged(a).filter(|_| count == 1) {
            let (x, y) = (self.exact(terms[0], from, false)?, self.exact(terms[1], from, false)?);
            let average = |(x, y)| self.registers.average(int(from), x, y, rounds_up);
            let parts = x.into_iter().zip(y).map(average).collect();
            self.replaced.insert(a);
            return Ok(self.resize(value, parts, from, width, Some(false)));
        }
        // The lanes must hold either the whole operand, or all the bits that come down.
        for from in self.widths(width) {
            let (parts, exact) = if self.fits(a, from, signed) {
                (self.exact(a, from, signed)?, Some(signed))
            } else if from >= width + count {
                (self.low(a, from)?, None)
            } else {
                continue;
            };
            let (op, by) =
                if count < from || signed { (op, count.min(from - 1)) } else { (And, 0) };
            let parts = self.registers.each_const(op, int(from), &parts, by.into());
            return Ok(self.resize(value, parts, from, width, exact));
        }
        unreachable!("every value fits the widest lanes")
    }

    /// For `x + y` or `x + y + 1` that cannot wrap: the terms, whether it has the 1, and the narrow
    /// lanes that they fit.
    fn averaged(&mut self, sum: Value) -> Option<([Value; 2], bool, u32)> {
        let (left, right) = self.shape(sum).operands(Add)?;
        let inner = self.shape(left).operands(Add).filter(|_| self.shape(right) == Shape::Const(1));
        let terms: [Value; 2] = inner.unwrap_or((left, right)).into();
        let bits = self.ty(sum).bits();
        let mut widths = self.widths(0).filter(|&width| width < bits.min(32));
        let width =
            widths.find(|&width| terms.iter().all(|&term| self.fits(term, width, false)))?;
        // If the sum fits them too, an addition and a shift are as good.
        (!self.fits(sum, width, false)).then_some((terms, inner.is_some(), width))
    }

    /// `x / 255`, for a small `x`, is `x * 0x8081 >> 23`: a product that fits 32 bits.
    fn divide(&mut self, value: Value, op: BinaryOp, a: Value, divisor: Value, width: u32) -> Made {
        let small = |bounds: Option<Bounds>| {
            bounds.filter(|bounds| bounds.is_non_negative() && bounds.umax < 1 << 32)
        };
        let (most, by) = (small(self.bounds(a)), small(self.bounds(divisor)));
        let (most, by) = (most.map(|bounds| bounds.umax), by.and_then(Bounds::constant));
        let scale = most.zip(by).and_then(|(most, by)| {
            // The reciprocal's rounding error, times the dividend, must stay below 2^shift.
            let exact =
                |&(factor, shift): &(u64, u32)| (factor * by - (1 << shift)) * most < 1 << shift;
            let mut scales = (0..32).map(|shift| ((1u64 << shift).div_ceil(by), shift));
            scales.find(exact).filter(|&(factor, _)| factor * most < 1 << 32)
        });
        let (Some((factor, shift)), Some(by)) = (scale, by) else {
            return Err(Obstacle::Holds("a division of a value that may be large or negative"));
        };
        let from = self.narrowest.max(32);
        let (lane, dividend) = (int(from), self.exact(a, from, false)?);
        let product = self.registers.each_const(Mul, lane, &dividend, factor.into());
        let mut parts = self.registers.each_const(LShr, lane, &product, shift.into());
        if matches!(op, URem | SRem) {
            let multiple = self.registers.each_const(Mul, lane, &parts, by.into());
            parts = self.registers.each(Sub, lane, &dividend, &multiple);
        }
        Ok(self.resize(value, parts, from, width, Some(false)))
    }

    /// Two values in the narrowest lanes that keep their order, with those lanes' width and sign.
    fn comparable(
        &mut self,
        sides: [Value; 2],
        signed: bool,
    ) -> Result<([Parts; 2], u32, bool), Obstacle> {
        let bits = self.ty(sides[0]).bits();
        // Numbers that fit narrower lanes without a sign are not negative, so their order is the same.
        let choices = self.widths(0).flat_map(|width| [(width, signed), (width, false)]);
        let mut choices = choices.filter(|&(width, sign)| sign == signed || width < bits);
        let found =
            choices.find(|&(width, sign)| sides.iter().all(|&side| self.fits(side, width, sign)));
        let (width, signed) = found.ok_or(Obstacle::Holds("a value of 128 bits"))?;
        Ok((
            [self.exact(sides[0], width, signed)?, self.exact(sides[1], width, signed)?],
            width,
            signed,
        ))
    }

    /// A condition, as lanes of all ones or all zeros.
    fn mask(&mut self, condition: Value, width: u32) -> Made {
        let data = self.registers.function[condition].clone();
        let (parts, from) = match (&data.op, &data.args[..]) {
            (&Op::Binary(op), &[a, b]) => {
                let (a, b) = (self.low(a, width)?, self.low(b, width)?);
                return Ok(self.registers.each(op, int(width), &a, &b));
            }
            (Op::Select, &[when, a, b]) => return self.select(when, a, b, width),
            (&Op::Compare(cond), &[a, b]) => {
                let is_equality = matches!(cond, Cond::Eq | Cond::Ne);
                let ([a, b], from, signed) =
                    self.comparable([a, b], cond.is_signed() || is_equality)?;
                let cond = if signed { cond } else { cond.unsigned() };
                let compare = |(a, b)| self.registers.compare(cond, int(from), a, b);
                (a.into_iter().zip(b).map(compare).collect(), from)
            }
            (&Op::FloatCompare(cond), &[a, b]) if self.ty(a).bits() >= self.narrowest => {
                let ty = self.ty(a);
                let (a, b) = (self.low(a, ty.bits())?, self.low(b, ty.bits())?);
                let compare =
                    |(a, b)| self.registers.emit(VectorOp::FloatCompare(cond), ty, &[a, b]);
                (a.into_iter().zip(b).map(compare).collect(), ty.bits())
            }
            (Op::Param, _) => {
                return Err(Obstacle::Carried(name(self.registers.function, condition)));
            }
            _ => return Err(Obstacle::Holds("an operation that vectors lack")),
        };
        Ok(match from <= width {
            true => self.registers.widen(parts, from, width, true),
            false => self.registers.narrow(parts, from, width, Some(true)),
        })
    }
}
