//! Turns stack slots into SSA values: scalars, and the members of aggregates.
//!
//! A slot qualifies when its address is only loaded from, stored to, copied or filled, at constant
//! offsets. It is cut into pieces, each a variable. An access that does not match one piece is put
//! together with shifts and masks.

mod plan;

use plan::{Piece, Plan, SlotOffset};

use super::edit::{Renamer, SsaBuilder, remove_unreachable_blocks};
use super::{Changed, PassContext};
use crate::ir::{
    Access, BinaryOp, Block, Builder, CastOp, Function, Op, Replacements, Type, Value,
};
use crate::target::Target;

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    if function.slots.is_empty() {
        return Changed::No;
    }
    let flow = context.flow(function);
    let changed = remove_unreachable_blocks(function, &flow.cfg);
    let mut ssa = SsaBuilder::default();
    let Some(plan) = Plan::new(function, &flow.cfg, &mut ssa) else { return changed };
    let mut renamer = ssa.place_params(function, &flow);
    let mut loaded = Replacements::default();
    for &block in flow.dominators().preorder() {
        renamer.enter(function, block);
        rewrite_block(function, context.target, block, &plan, &mut renamer, &mut loaded);
        renamer.leave(function, block);
    }
    Changed::Yes
}

fn rewrite_block(
    function: &mut Function,
    target: Target,
    block: Block,
    plan: &Plan,
    renamer: &mut Renamer,
    loaded: &mut Replacements,
) {
    let old = std::mem::take(&mut function[block].insts);
    let mut insts = Vec::with_capacity(old.len());
    for inst in old {
        function[inst].args.iter_mut().for_each(|arg| *arg = loaded.resolve(*arg));
        if !function[inst].args.iter().any(|&arg| plan.place(arg).is_some()) {
            insts.push(inst);
            continue;
        }
        let loc = function[inst].loc;
        let mut rewriter = Rewriter {
            builder: Builder::into_list(function, &mut insts, loc),
            target,
            plan,
            renamer,
        };
        if let Some(value) = rewriter.replace(inst) {
            loaded.insert(inst, value);
        }
    }
    function[block].insts = insts;
    function[block].terminator.map_uses(|used| loaded.resolve(used));
}

struct Rewriter<'a, 'b> {
    builder: Builder<'a>,
    target: Target,
    plan: &'a Plan,
    renamer: &'a mut Renamer<'b>,
}

impl Rewriter<'_, '_> {
    /// Emits what stands for an instruction that uses a promoted address, and returns a load's
    /// value.
    fn replace(&mut self, inst: Value) -> Option<Value> {
        let data = &self.builder.function[inst];
        let (ty, args) = (data.ty, data.args.clone());
        let place = self.plan.place(args[0]);
        match data.op {
            Op::Load(_) => return Some(self.read(place?, ty)),
            Op::Store(_) => self.write(place?, args[1]),
            Op::MemSet(_) => {
                self.fill(place?, args[1], self.builder.function.constant(args[2])? as u32)
            }
            Op::MemCopy(access) => {
                self.copy(args[0], args[1], self.builder.function.constant(args[2])? as u32, access)
            }
            _ => {}
        }
        None
    }

    fn fill(&mut self, place: SlotOffset, byte: Value, length: u32) {
        for (offset, ty) in self.parts(place, length) {
            let int = integer_like(ty);
            let ones = int.mask() / 0xff;
            let bits = match self.builder.function.constant(byte) {
                Some(byte) => self.builder.bits(int, byte * ones),
                None => {
                    let wide = self.builder.resize(byte, int, false);
                    self.builder.binary_const(BinaryOp::Mul, wide, ones)
                }
            };
            self.write(place.plus(offset), bits);
        }
    }

    fn copy(&mut self, to: Value, from: Value, length: u32, access: Access) {
        let (target, source) = (self.plan.place(to), self.plan.place(from));
        let Some(guide) = target.or(source) else { return };
        for (offset, ty) in self.parts(guide, length) {
            let access = Access::aligned(1 << (access.align | offset).trailing_zeros());
            let value = match source {
                Some(source) => self.read(source.plus(offset), ty),
                None => {
                    let address = self.builder.offset(from, offset.into());
                    self.builder.load(ty, address, access)
                }
            };
            match target {
                Some(target) => self.write(target.plus(offset), value),
                None => {
                    let address = self.builder.offset(to, offset.into());
                    self.builder.store(address, value, access);
                }
            }
        }
    }

    /// Cuts a range into scalars along the pieces' edges. Offsets count from the range's start.
    fn parts(&self, place: SlotOffset, length: u32) -> Vec<(u32, Type)> {
        let mut parts = Vec::new();
        for piece in self.plan.pieces(place, length) {
            let (start, end) =
                (piece.offset.max(place.offset), piece.end().min(place.offset + length));
            if piece.lies_within(place, length) {
                parts.push((start - place.offset, piece.ty));
            } else {
                let word = self.builder.function.word;
                parts.extend(word.chunks(start, end).map(|(at, ty)| (at - place.offset, ty)));
            }
        }
        parts
    }

    fn read(&mut self, place: SlotOffset, ty: Type) -> Value {
        let mut whole = None;
        for piece in self.plan.pieces(place, ty.bytes()) {
            let value = self.renamer.read(self.builder.function, piece.variable);
            if piece.offset == place.offset && piece.ty == ty {
                return value;
            }
            let part = self.realign(value, piece.offset, place.offset, integer_like(ty));
            whole =
                Some(whole.map_or(part, |whole| self.builder.binary(BinaryOp::Or, whole, part)));
        }
        self.reinterpret(whole.expect("the pieces cover every access"), ty)
    }

    fn write(&mut self, place: SlotOffset, value: Value) {
        let ty = self.builder.ty(value);
        for piece in self.plan.pieces(place, ty.bytes()) {
            let mut new = value;
            if piece.offset != place.offset || piece.ty != ty {
                new = self.realign(value, place.offset, piece.offset, integer_like(piece.ty));
                if !piece.lies_within(place, ty.bytes()) {
                    let kept = self.bytes_outside(piece, place, ty.bytes());
                    new = self.builder.binary(BinaryOp::Or, kept, new);
                }
                new = self.reinterpret(new, piece.ty);
            }
            self.renamer.write(self.builder.function, piece.variable, new);
        }
    }

    fn bytes_outside(&mut self, piece: &Piece, place: SlotOffset, length: u32) -> Value {
        let written = (piece.offset..piece.end())
            .map(|at| (place.offset..place.offset + length).contains(&at));
        let mask = self.target.decode(written.map(|is_written| u8::from(is_written) * 0xff));
        let old = self.renamer.read(self.builder.function, piece.variable);
        let old = self.reinterpret(old, integer_like(piece.ty));
        self.builder.binary_const(BinaryOp::And, old, !mask)
    }

    /// Of a value that lies at `from`, the bytes that an integer at `to` would hold. Its other
    /// bytes are zero.
    fn realign(&mut self, value: Value, from: u32, to: u32, int: Type) -> Value {
        let mut value = self.reinterpret(value, integer_like(self.builder.ty(value)));
        let shift = self.target.significance(to, int.bytes())
            - self.target.significance(from, self.builder.ty(value).bytes());
        let count = (8 * shift.unsigned_abs()).into();
        if shift > 0 {
            value = self.builder.binary_const(BinaryOp::LShr, value, count);
        }
        value = self.builder.resize(value, int, false);
        if shift < 0 {
            value = self.builder.binary_const(BinaryOp::Shl, value, count);
        }
        value
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.ty(value) == ty {
            value
        } else {
            self.builder.cast(CastOp::Bitcast, value, ty)
        }
    }
}

fn integer_like(ty: Type) -> Type {
    Type::int(ty.bits()).expect("every scalar is as wide as some integer")
}
