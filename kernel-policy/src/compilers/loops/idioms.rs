//! Loops that a compiler recognises as a whole: fills, copies and the counting of chunks.

use kjit_midend::analysis::{Aliases, Location, Shape};
use kjit_midend::ir::{BinaryOp, Block, CastOp, Cond, Op, Value};

use super::count::{Counter, End, Quotient, Step};
use super::{Body, Counted, Exit, Purpose, Variety};

impl Counter<'_, '_> {
    /// Whether the loop's one effect is to write the next element of an array on each trip, with a
    /// repeated byte or from another array.
    ///
    /// ```c
    /// for (; len >= 1000; len -= 1000) *map++ = 0xff;    =>    memset(map, 0xff, len / 1000);
    /// ```
    pub(super) fn fill(&mut self) -> Option<Variety> {
        let function = self.view.function;
        let effects: Vec<_> = self.values().filter(|&(_, value)| self.has_effect(value)).collect();
        let [(block, store)] = effects[..] else { return None };
        let (data, size) = (&function[store], Location::of(function, store)?.size?);
        let (to, from) = (data.args[0], data.args[1]);
        let stride = self.stride(to, block)?;
        if stride.unsigned_abs() != size.into() || !self.scev.runs_every_trip(block, self.id) {
            return None;
        }
        let is_fixed = !self.scev.is_defined_in(from, self.id);
        let (is_whole, variety) = match (&data.op, &function[from].op) {
            (Op::Store(access) | Op::MemSet(access) | Op::MemCopy(access), _)
                if access.volatile =>
            {
                return None;
            }
            (Op::MemSet(_), _) => (is_fixed, Variety::Records),
            (Op::MemCopy(_), _) => (self.copies(to, from, stride, block), Variety::Records),
            (_, Op::Load(_)) if !is_fixed => {
                (self.copies(to, function[from].args[0], stride, block), Variety::Plain)
            }
            _ => {
                let bytes = function.constant(from).map(u128::to_le_bytes);
                let repeats =
                    bytes.is_some_and(|of| of[..size as usize].iter().all(|&b| b == of[0]));
                (is_fixed && (size == 1 || repeats), Variety::Plain)
            }
        };
        // Any other load might read what the loop has written.
        let loads = self.values().filter(|&(_, value)| function[value].op.reads_memory());
        let reads_more = loads.into_iter().any(|(_, load)| load != from && load != store);
        (is_whole && !reads_more).then_some(variety)
    }

    fn stride(&mut self, address: Value, block: Block) -> Option<i128> {
        let (_, step) = self.affine(address, block)?;
        self.scev.exprs.as_signed(step)
    }

    /// Whether the loop reads in step with its writes, and never reads what it wrote.
    fn copies(&mut self, to: Value, from: Value, stride: i128, block: Block) -> bool {
        let view = self.view;
        let mut lead = || {
            let ((target, _), (source, _)) = (self.affine(to, block)?, self.affine(from, block)?);
            let difference = self.scev.exprs.sub(source, target);
            self.scev.exprs.as_signed(difference)
        };
        let reads_ahead = lead().is_some_and(|lead| lead.signum() == stride.signum());
        let aliases = Aliases::new(view.function, &view.flow.cfg, &view.module.symbols);
        self.stride(from, block) == Some(stride)
            && (reads_ahead || !aliases.may_share_object(to, from))
    }

    /// A loop that only counts the chunks of a length. Every chunk but the last is whole, so clang
    /// sees a constant step in the trips that go on.
    ///
    /// ```c
    /// while (len) { len -= min(len, 1000); count++; }    =>    count = (len + 999) / 1000;
    /// ```
    pub(super) fn chunks(&mut self, exits: &[Exit]) -> Option<Counted> {
        let (view, [exit]) = (self.view, exits) else { return None };
        let test = view.shape(view.function[exit.from].terminator.operand()?);
        let Shape::Compare(Cond::Eq | Cond::Ne | Cond::Sgt, tested, zero) = test else {
            return None;
        };
        let step = self.params().iter().find_map(|&left| {
            let next =
                view.incoming.of(left).find(|&next| self.scev.is_defined_in(next, self.id))?;
            let is_wide = view.function.ty(left).bits() > view.function.word.bits();
            self.chunk_size(left, next).filter(|_| is_wide && [left, next].contains(&tested))
        })?;
        let is_idle = !self.values().any(|(_, value)| self.has_effect(value));
        let is_counted = self.params().iter().any(|&tally| {
            let is_narrow = view.function.ty(tally).bits() <= view.function.word.bits();
            is_narrow && self.stride(tally, exit.from) == Some(1)
        });
        let count = Quotient {
            step: Step::Constant(step as u64),
            start: End::Wide,
            bound: End::Constant,
            ascends: false,
            is_signed: false,
            is_short: true,
            may_stall: false,
            ends_below_step: true,
        };
        (view.is_zero(zero) && is_idle && is_counted && self.params().len() == 2).then_some(
            Counted {
                purpose: Purpose::Replace,
                variety: Variety::Chunks,
                count,
                body: Body::default(),
            },
        )
    }

    /// The `C` of `left - min(left, C)`, or of `left > C ? left - C : 0`.
    fn chunk_size(&self, left: Value, next: Value) -> Option<u128> {
        let view = self.view;
        let either = |choices: Vec<Value>| match choices[..] {
            [a, b] => Some([(a, b), (b, a)]),
            _ => None,
        };
        let Some((_, chunk)) = view.binary(next, BinaryOp::Sub).filter(|&(of, _)| of == left)
        else {
            return either(view.choices(next)?)?.into_iter().find_map(|(less, zero)| {
                let (of, addend) = view.with_constant(less, BinaryOp::Add)?;
                let size = addend.wrapping_neg() & view.function.ty(left).mask();
                (of == left && view.is_zero(zero)).then_some(size)
            });
        };
        // The chunk may pass through a narrower variable.
        let whole = |value| view.cast(value, CastOp::Trunc).unwrap_or(value);
        let masked = view.with_constant(chunk, BinaryOp::And).map(|(value, _)| value);
        let chunk = masked.unwrap_or(whole(view.unextended(chunk)));
        let choices = match view.shape(chunk) {
            Shape::Binary(BinaryOp::UMin | BinaryOp::SMin, a, b) => vec![a, b],
            _ => view.choices(chunk)?,
        };
        let mut orders = either(choices)?.into_iter();
        orders.find_map(|(rest, size)| view.constant(size).filter(|_| whole(rest) == left))
    }
}
