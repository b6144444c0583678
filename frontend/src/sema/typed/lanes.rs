//! Takes vectors and complex numbers apart into scalars, and puts them together again.
//!
//! An operation on them is one on each lane, written to a temporary that the optimiser dissolves:
//!
//!     a + b    =>    (V){ a[0] + b[0], a[1] + b[1] }

use kjit_midend::ir::Pos;

use super::Typed;
use crate::sema::tree::{Constant, ExprId, ExprKind, Write};
use crate::sema::types::Type;
use crate::words::{IMAG, REAL};

impl Typed {
    /// One lane of a place or a value. It is an lvalue if `whole` is.
    pub fn lane(&mut self, whole: ExprId, index: u32, pos: Pos) -> ExprId {
        let ty = self.ty(whole);
        let lane = self.types.lanes(ty).map_or(ty, |(lane, _)| lane).qualified(ty.qualifiers());
        let offset = u64::from(index) * self.types.size(lane).unwrap_or(0);
        let (name, align) = (if index == 0 { REAL } else { IMAG }, self.types.align(lane));
        self.node(ExprKind::Member { base: whole, name, offset, align, bits: None }, lane, pos)
    }

    /// The lanes of a value, each of which may be used more than once. A scalar is its only lane.
    pub fn split(&mut self, value: ExprId, first: &mut Vec<ExprId>) -> Vec<ExprId> {
        let Some((lane, count)) = self.types.lanes(self.ty(value)) else {
            return vec![self.share(value, first)];
        };
        let pos = self.tree[value].pos;
        // Constant lanes must stay constants, for `_Complex double z = 1 + 2i;` at file scope.
        let known: Option<Vec<u128>> =
            (0..count).map(|index| self.known_lane(value, lane, index)).collect();
        if let Some(known) = known {
            return known.into_iter().map(|bits| self.constant(lane, bits, pos)).collect();
        }
        let whole = self.share(value, first);
        let read = |index| {
            let place = self.lane(whole, index, pos);
            let lane = self.read(place);
            self.share(lane, first)
        };
        (0..count).map(read).collect()
    }

    fn known_lane(&self, value: ExprId, lane: Type, index: u32) -> Option<u128> {
        let ExprKind::Read(place) = self.tree[value].kind else { return None };
        let (size, evaluator) = (self.types.size(lane)?, self.evaluator());
        let wanted = u64::from(index) * size;
        if let ExprKind::Literal(_, writes) = &self.tree[place].kind {
            let Write::Value { offset, value, .. } = *writes.get(index as usize)? else {
                return None;
            };
            let is_lane =
                offset == wanted && self.types.compatible_unqualified(self.ty(value), lane);
            return evaluator.evaluate_bits(value).filter(|_| is_lane);
        }
        let (image, start) = evaluator.constant_memory(evaluator.evaluate_address(place)?)?;
        let found = image.read(start + wanted, size as u32, self.types.target)?;
        match found {
            Constant::Bits(bits) if !self.ty(place).is_volatile() => Some(bits),
            _ => None,
        }
    }

    /// The value of type `ty` that has these lanes, after `first` is evaluated.
    pub fn join(&mut self, ty: Type, lanes: &[ExprId], first: Vec<ExprId>, pos: Pos) -> ExprId {
        let lane = self.types.lanes(ty).map_or(ty, |(lane, _)| lane);
        let lanes: Vec<ExprId> =
            lanes.iter().map(|&value| self.convert_at(value, lane, pos)).collect();
        let joined = self.assembled(ty.unqualified(), &lanes, pos);
        self.sequence(first, joined)
    }

    /// The value of type `ty` whose bytes are those of `parts`, one after another.
    pub fn assembled(&mut self, ty: Type, parts: &[ExprId], pos: Pos) -> ExprId {
        let mut end = 0;
        let write = |&value: &ExprId| {
            let offset = end;
            end += self.types.size(self.ty(value)).unwrap_or(0);
            Write::Value { offset, bits: None, value }
        };
        let writes = parts.iter().map(write).collect();
        let local = self.new_local(None, ty, pos);
        let literal = self.node(ExprKind::Literal(local, writes), ty, pos);
        self.read(literal)
    }
}
