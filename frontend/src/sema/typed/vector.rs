//! The operators of GNU's vector types, lane by lane.

use kjit_midend::ir::{BinaryOp, Pos};

use super::Typed;
use crate::ast::{BinaryOp as Operator, UnaryOp};
use crate::error::Result;
use crate::sema::tree::{ExprId, ExprKind};
use crate::sema::types::{Length, Type};

impl Typed {
    /// Whether two vectors may stand for each other. Like gcc between a comparison's result and
    /// another vector, this overlooks the sign of integer lanes.
    pub fn vectors_agree(&self, a: Type, b: Type) -> bool {
        let shape = |ty| {
            let (lane, count) = self.types.lanes(ty).filter(|_| self.types.is_vector(ty))?;
            Some((self.types.is_float(lane), self.types.size(lane), count))
        };
        shape(a).is_some() && shape(a) == shape(b)
    }

    /// `None` if the operator does not take such operands, of which one is a vector.
    pub(super) fn operate_on_vectors(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let (a, b) = (self.ty(left), self.ty(right));
        let (mut ty, other) = if self.types.is_vector(a) { (a, b) } else { (b, a) };
        let (lane, count) = self.types.lanes(ty)?;
        let is_scalar =
            self.types.is_integer(other) || self.types.is_float(other) && self.types.is_float(lane);
        if !is_scalar && !self.vectors_agree(a, b) {
            return None;
        }
        let mut first = Vec::new();
        let [left, right] = [left, right].map(|operand| {
            // A scalar stands for a vector with that value in every lane.
            let is_vector = self.types.is_vector(self.ty(operand));
            let operand = if is_vector { operand } else { self.convert(operand, lane) };
            self.split(operand, &mut first).repeat(if is_vector { 1 } else { count as usize })
        });
        use Operator::*;
        let compares = matches!(operator, Lt | Gt | Le | Ge | Eq | Ne);
        if compares {
            let mask = self.types.integer_of_size(self.types.size(lane)?, true)?;
            ty = self.types.vector_of(mask, count);
        }
        let operate = |(left, right)| {
            let result = self.operate_on_numbers(operator, left, right, pos)?;
            // A lane in which a comparison holds has every bit set.
            Some(if compares { self.negate(result, pos) } else { result })
        };
        let lanes = left.into_iter().zip(right).map(operate).collect::<Option<Vec<_>>>()?;
        Some(self.join(ty, &lanes, first, pos))
    }

    /// `+`, `-` or `~` of each lane, which for a complex number is right for the first two.
    pub(super) fn unary_by_lane(&mut self, op: UnaryOp, value: ExprId, pos: Pos) -> Result<ExprId> {
        let mut first = Vec::new();
        let lanes = self.split(value, &mut first).into_iter();
        let lanes =
            lanes.map(|lane| self.arithmetic_unary(op, lane, pos)).collect::<Result<Vec<_>>>()?;
        Ok(self.join(self.ty(value), &lanes, first, pos))
    }

    /// A pointer to the first lane of a vector, which need not be an lvalue.
    pub fn lanes_address(&mut self, vector: ExprId, pos: Pos) -> ExprId {
        let first = self.lane(vector, 0, pos);
        let pointer = self.types.pointer_to(self.ty(first));
        self.node(ExprKind::Address(first), pointer, pos)
    }

    /// The lanes of `sources`, taken as one list, that `indices` pick. An index wraps around.
    pub fn shuffle(
        &mut self,
        sources: &[ExprId],
        indices: &[ExprId],
        mut first: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        let counts = sources.iter().filter_map(|&source| self.types.lanes(self.ty(source)));
        let (lane, total) =
            counts.fold((Type::INT, 0), |(_, total), (lane, count)| (lane, total + count));
        let list = self.types.array_of(lane, Length::Fixed(total.into()));
        let (list, pointer) = (self.assembled(list, sources, pos), self.types.pointer_to(lane));
        let list = self.node(ExprKind::Address(list), pointer, pos);
        let list = self.share(list, &mut first);
        let mut lanes = Vec::with_capacity(indices.len());
        for &index in indices {
            let index = self.convert(index, Type::UINT);
            let index = self.binary_const(BinaryOp::URem, index, total.into(), pos);
            let address = self.operate(Operator::Add, list, index, pos)?;
            let place = self.deref(address, lane, pos);
            lanes.push(self.read(place));
        }
        let ty = self.types.vector_of(lane, lanes.len() as u32);
        Ok(self.join(ty, &lanes, first, pos))
    }
}
