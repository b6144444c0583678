//! Gives a reduction one vector of partial results, whose lanes are combined after the loop.

use kjit_midend::analysis::Shape;
use kjit_midend::ir::BinaryOp::{AShr, Add, And, LShr, Mul, SMax, SMin, Shl, Sub, UMax, UMin};
use kjit_midend::ir::{CastOp, Op, Type, Value, VectorOp};

use super::lanes::{Carried, Lanes, Made};
use super::reduction::{Reduction, identity};
use super::registers::int;
use crate::loops::sweep::Obstacle;

impl Lanes<'_> {
    /// Returns the partial results as they are after a vector trip.
    pub fn gather(&mut self, &Reduction { op, share }: &Reduction) -> Result<Value, Obstacle> {
        let width = self.own_width(share);
        let lane = int(width);
        let (step, parts) = match op {
            // A mask is -1 where its condition holds, so subtracting it counts.
            Add if let Some(condition) =
                self.counted(share).filter(|_| width == self.narrowest) =>
            {
                (Sub, self.low(condition, width)?)
            }
            Add => (Add, self.summands(share, width)?),
            SMin | SMax | UMin | UMax => (op, self.exact(share, width, matches!(op, SMin | SMax))?),
            _ => (op, self.low(share, width)?),
        };
        let registers = &mut self.registers;
        let param = registers.function.create(Op::Param, Type::V128, &[], registers.loc);
        let first = registers.constant(lane, identity(op, lane));
        let all = registers.fold(op, lane, parts);
        let next = registers.binary(step, lane, param, all);
        self.carried.push(Carried { param, first, next });
        Ok(next)
    }

    /// The condition for which a value is 1, if it is otherwise 0.
    fn counted(&self, value: Value) -> Option<Value> {
        match self.shape(value) {
            Shape::Cast(CastOp::ZExt, source) => (self.ty(source) == Type::I1).then_some(source),
            Shape::Select(condition, a, b) => {
                ([a, b].map(|arm| self.shape(arm)) == [1, 0].map(Shape::Const)).then_some(condition)
            }
            _ => None,
        }
    }

    /// Registers whose lanes add up to what the value's do, in any order and any number.
    fn summands(&mut self, value: Value, width: u32) -> Made {
        let fits_halfword =
            |this: &mut Self, side| this.narrowest <= 16 && this.fits(side, 16, true);
        let (mut parts, mut from, signed) = match (self.shape(value), self.fits_below(value, width))
        {
            (Shape::Binary(Mul, a, b), _)
                if width == 32 && fits_halfword(self, a) && fits_halfword(self, b) =>
            {
                let (a, b) = (self.low(a, 16)?, self.low(b, 16)?);
                self.replaced.insert(value);
                let pairs = |(a, b)| self.registers.emit(VectorOp::MulAddPairs, Type::I16, &[a, b]);
                return Ok(a.into_iter().zip(b).map(pairs).collect());
            }
            (_, Some((narrow, signed))) => (self.low(value, narrow)?, narrow, signed),
            _ => return self.low(value, width),
        };
        // Neighbours are added as they are widened, which needs no shuffle and no more registers.
        while from < width {
            let (lane, half, registers) = (int(2 * from), u128::from(from), &mut self.registers);
            parts = match (signed, from) {
                (true, 16) => {
                    let ones = registers.constant(Type::I16, 1);
                    let pairs =
                        |part| registers.emit(VectorOp::MulAddPairs, Type::I16, &[part, ones]);
                    parts.into_iter().map(pairs).collect()
                }
                (true, 32) => registers.widen(parts, 32, 64, true),
                (true, _) => {
                    let raised = registers.each_const(Shl, lane, &parts, half);
                    let [low, high] =
                        [raised, parts].map(|of| registers.each_const(AShr, lane, &of, half));
                    registers.each(Add, lane, &low, &high)
                }
                (false, _) => {
                    let low = registers.each_const(And, lane, &parts, int(from).mask());
                    let high = registers.each_const(LShr, lane, &parts, half);
                    registers.each(Add, lane, &low, &high)
                }
            };
            from *= 2;
        }
        Ok(parts)
    }
}
