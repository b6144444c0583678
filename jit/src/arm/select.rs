//! Chooses ARM instructions for each node of the graph.

use kjit_midend::ir::Cond;

use super::inst::{Immediate, Inst, Op, Operand, Shift, Transfer, Unary};
use super::operands::{Form, is_low_mask};
use super::{Arm, IP, LR};
use crate::emit::frame::Area;
use crate::emit::graph::{Alu, BitOp, Kind, Word};
use crate::emit::select::Selector;
use crate::emit::vcode::Reg;

impl Selector<'_, Arm> {
    pub(super) fn node(&mut self, word: Word) {
        let node = &self.graph[word];
        let args = &node.args[..];
        match node.kind {
            Kind::Alu(op) => self.alu(op, word, args[0], args[1]),
            Kind::SignExtend(bits) => match self
                .movable_load(args[0])
                .filter(|(_, memory)| 8 * memory.bytes == bits)
            {
                Some(_) => {
                    self.blame(args[0]);
                    self.transfer(Transfer::Load { bytes: bits / 8, signed: true }, args[0], word);
                }
                None => self.extract(true, word, args[0], bits),
            },
            Kind::Bits(BitOp::Clz) => self.unary(Unary::Clz, word, args[0]),
            Kind::Bits(BitOp::ByteSwap) => self.unary(Unary::Rev, word, args[0]),
            Kind::Bits(BitOp::Ctz) => {
                // Trailing zeros are the leading zeros of the reversed word.
                let reversed = self.temporary();
                self.unary(Unary::Rbit, reversed, args[0]);
                self.unary(Unary::Clz, word, reversed);
            }
            Kind::Carrying(op) => {
                // Each half has a twin with its operands exchanged, so that either may be the
                // constant.
                let [low, high] = if op == Alu::Add {
                    [[Op::Add; 2], [Op::Adc; 2]]
                } else {
                    [[Op::Sub, Op::Rsb], [Op::Sbc, Op::Rsc]]
                };
                self.data(self.form(low[0], low[1], args[0], args[1]), Some(word), true);
                self.data(
                    self.form(high[0], high[1], args[2], args[3]),
                    Some(word.second()),
                    false,
                );
            }
            Kind::Compare(_) => {
                //     cmp a, b; mov r, #0; movlt r, #1
                let (cond, zero) = (self.set_flags(word), self.materialized(Kind::Const(0)));
                self.data_if(cond, Form::moving(Operand::Immediate(Immediate::ONE)), zero, word);
            }
            Kind::Load(memory) => {
                self.transfer(Transfer::Load { bytes: memory.bytes, signed: false }, word, word)
            }
            Kind::Store(memory) => {
                self.transfer(Transfer::Store { bytes: memory.bytes }, word, args[1])
            }
            Kind::StackPointer => self.floating(Kind::Frame(Area::Outgoing, 0), word),
            Kind::AboveOutgoing => self.floating(
                Kind::Frame(Area::Outgoing, self.graph.frame.outgoing_bytes() as i32),
                word,
            ),
            kind => {
                let inst = self.special(word, kind, args);
                self.push(inst);
            }
        }
    }

    /// The nodes that are one instruction with rules of its own for registers.
    fn special(&mut self, word: Word, kind: Kind, args: &[Word]) -> Inst {
        match kind {
            Kind::WideMul { signed } => Inst::MultiplyLong {
                signed,
                left: self.multiplicand(args[0]),
                right: self.read(args[1]),
                low: self.write(word),
                high: self.write(word.second()),
            },
            Kind::CompareExchange { bytes } => {
                self.read_all(args, &[6, 4, 2, 5, 3]);
                self.write_fixed(word, 0);
                self.write_fixed(word.second(), 1);
                self.clobber(&[IP]);
                Inst::CompareExchange { bytes }
            }
            Kind::Fence => Inst::Fence,
            Kind::Call(call) => {
                let call = self.graph.calls[call];
                self.clobber(&[LR]);
                match (self.call_operands(word, call), call.callee) {
                    (Some(callee), _) => Inst::CallIndirect(self.read(callee)),
                    (None, callee) => Inst::Call(callee.expect("it is direct")),
                }
            }
            Kind::GrowStack => {
                self.clobber(&[0, LR]);
                Inst::GrowStack { bytes: self.read_fixed(args[0], 0) }
            }
            Kind::SetStackPointer => Inst::Copy { to: Reg::StackPointer, from: self.read(args[0]) },
            _ => unreachable!("{kind:?} is not selected on ARM"),
        }
    }

    pub(super) fn floating(&mut self, floating: Kind, to: Word) {
        let to = self.write(to);
        self.push(match floating {
            Kind::Const(value) => Inst::Constant { to, value },
            Kind::Symbol(symbol, addend) => Inst::SymbolAddress { to, symbol, addend },
            Kind::Frame(area, offset) => Inst::FrameAddress { to, area, offset },
            _ => unreachable!("{floating:?} is not floating"),
        });
    }

    fn unary(&mut self, op: Unary, to: Word, from: Word) {
        let inst = Inst::Unary { op, from: self.read(from), to: self.write(to) };
        self.push(inst);
    }

    fn alu(&mut self, op: Alu, word: Word, left: Word, right: Word) {
        let is_product = |word: Word| {
            self.graph[word].kind == Kind::Alu(Alu::Mul)
                && self.can_cover(word)
                && self.as_data(word).is_none()
        };
        //     x >> 5 & 0x3ff    =>    ubfx r, x, #5, #10
        let field = self.graph.constant(right).filter(|&mask| op == Alu::And && is_low_mask(mask));
        let is_shifted =
            self.graph.with_constant(left, Alu::LShr).is_some() && self.can_cover(left);
        match op {
            //     a * b + c    =>    mla
            Alu::Add if is_product(left) && !self.graph[right].kind.is_unplaced() => {
                self.multiply(word, left, Some(right), false)
            }
            Alu::Add if is_product(right) => self.multiply(word, right, Some(left), false),
            Alu::Sub if is_product(right) && self.is_v7() => {
                self.multiply(word, right, Some(left), true)
            }
            Alu::And
                if let Some(mask) =
                    field.filter(|&mask| mask > 0xff || (is_shifted && self.is_v7())) =>
            {
                self.extract(false, word, left, mask.trailing_ones() as u8);
            }
            _ if self.fold_step(word) => {}
            _ if let Some(form) = self.as_data(word) => self.data(form, Some(word), false),
            Alu::Mul => self.multiply(word, word, None, false),
            _ => self.shift_modulo(op, word, left, right),
        }
    }

    /// ARM shifts by the whole low byte of a count, and rotates only to the right.
    fn shift_modulo(&mut self, op: Alu, word: Word, value: Word, count: Word) {
        let (fix, by, shift) = match op {
            Alu::Shl => (Op::And, Immediate(31), Shift::Lsl),
            Alu::LShr => (Op::And, Immediate(31), Shift::Lsr),
            Alu::AShr => (Op::And, Immediate(31), Shift::Asr),
            _ => (Op::Rsb, Immediate::ZERO, Shift::Ror),
        };
        let count = self.computed(Form::new(fix, count, Operand::Immediate(by)));
        self.data(Form::moving(Operand::ShiftedBy(value, shift, count)), Some(word), false);
    }

    /// Extends the low `width` bits of `value`.
    fn extract(&mut self, signed: bool, word: Word, value: Word, width: u8) {
        let shifted = self
            .graph
            .with_constant(value, Alu::LShr)
            .filter(|&(_, count)| count + u32::from(width) <= 32);
        let (from, lowest) = shifted
            .filter(|_| self.can_cover(value))
            .map_or((value, 0), |(from, by)| (from, by as u8));
        if self.is_v7() {
            let inst = Inst::ExtractBits {
                signed,
                from: self.read(from),
                to: self.write(word),
                lowest,
                width,
            };
            return self.push(inst);
        }
        // Without `ubfx`, the field goes to the top of the word and comes down again.
        let raised =
            self.computed(Form::moving(Operand::Shifted(from, Shift::Lsl, 32 - width - lowest)));
        let shift = if signed { Shift::Asr } else { Shift::Lsr };
        self.data(Form::moving(Operand::Shifted(raised, shift, 32 - width)), Some(word), false);
    }

    /// Before armv6, a product may not go to the register of its first factor.
    fn multiplicand(&mut self, word: Word) -> Reg {
        if self.is_v7() { self.read(word) } else { self.read_late(word) }
    }

    fn multiply(&mut self, to: Word, product: Word, addend: Option<Word>, subtract: bool) {
        // With the constant first, the variable and the result may share a register.
        let factors = &self.graph[product].args;
        let (left, right) = (self.multiplicand(factors[1]), self.read(factors[0]));
        let inst = Inst::Multiply {
            left,
            right,
            addend: addend.map(|word| self.read(word)),
            to: self.write(to),
            subtract,
        };
        self.push(inst);
    }

    pub(super) fn set_flags(&mut self, compare: Word) -> Cond {
        let node = &self.graph[compare];
        let Kind::Compare(cond) = node.kind else { unreachable!("a condition is a comparison") };
        let (left, right) = (node.args[0], node.args[1]);
        if let [_, _, left_high, right_high] = node.args[..] {
            // `cmp` and then `sbcs` subtract all 64 bits. The borrow must be that of left minus
            // right, so the operands stay in order.
            let discarded = self.temporary();
            self.compare_words(left, right, false);
            self.data(self.form(Op::Sbc, Op::Rsc, left_high, right_high), Some(discarded), true);
            return cond;
        }
        if self.graph.constant(right) == Some(0)
            && matches!(cond, Cond::Eq | Cond::Ne)
            && self.test_result(compare, left)
        {
            return cond;
        }
        if self.compare_words(left, right, true) { cond.swapped() } else { cond }
    }

    /// Returns whether it exchanged the operands.
    fn compare_words(&mut self, left: Word, right: Word, may_swap: bool) -> bool {
        // There is no reversed `cmp`: either the condition is turned round, or `rsbs` does it.
        let form = self.form(Op::Cmp, Op::Rsb, left, right);
        let reversed = form.op == Op::Rsb;
        if reversed && !may_swap {
            let discarded = self.temporary();
            self.data(form, Some(discarded), true);
        } else {
            self.data(Form { op: if reversed { Op::Cmp } else { form.op }, ..form }, None, true);
        }
        reversed && may_swap
    }

    /// Sets the zero flag by the instruction that computes `word`, if that can be done here.
    fn test_result(&mut self, compare: Word, word: Word) -> bool {
        let Some(form) = self.as_data(word).filter(|_| self.is_local(word)) else { return false };
        if form.op == Op::And && !self.is_needed(word) {
            self.data(Form { op: Op::Tst, ..form }, None, true);
        } else if self.claim_operand(compare) {
            self.data(form, Some(word), true);
        } else {
            return false;
        }
        true
    }

    pub(super) fn conditional(&mut self, cond: Cond, select: Word) {
        let args = &self.graph[select].args;
        let ways = [(cond, args[1], args[2]), (cond.negated(), args[2], args[1])];
        let covered = |word| self.as_data(word).filter(|_| self.can_cover(word));
        //     c ? a + 1 : a    =>    addgt a, a, #1
        // The best way computes its choice in that one instruction, over a value that dies here.
        let merit = |&(_, made, kept): &(Cond, Word, Word)| {
            let saves = covered(made).is_some()
                || matches!(self.move_of(made).right, Operand::Immediate(_));
            2 * u8::from(saves)
                + 2 * u8::from(self.dies(kept))
                + u8::from(self.graph[kept].kind == Kind::Param)
        };
        let (cond, made, kept) = ways.into_iter().max_by_key(merit).expect("there are two ways");
        self.data_if(cond, covered(made).unwrap_or_else(|| self.move_of(made)), kept, select);
    }

    /// `to` is the instruction's result if the condition holds, and else `kept`.
    fn data_if(&mut self, cond: Cond, form: Form, kept: Word, to: Word) {
        let to = self.overwrite(kept, to);
        // Naming the kept word again would make the allocator keep a second copy of it.
        let mut name = |word| if word == kept { to } else { self.read(word) };
        let (left, right) = (form.left.map(&mut name), form.right.map(name));
        self.push(Inst::Data {
            cond: Some(cond),
            op: form.op,
            sets_flags: false,
            to: Some(to),
            left,
            right,
        });
    }
}
