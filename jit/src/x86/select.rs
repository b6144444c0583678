//! Chooses x86 instructions for each node of the graph.

use kjit_midend::ir::Cond;
use regalloc2::OperandConstraint;

use super::inst::{Address, Arithmetic, Immediate, Inst, RegOrMem, Shift, Source, Unary};
use super::operands::BYTE_REGISTER;
use super::{EAX, EBX, ECX, EDI, EDX, ESI, X86};
use crate::emit::frame::Area;
use crate::emit::graph::{Alu, BitOp, Kind, Memory, Word};
use crate::emit::select::Selector;
use crate::emit::vcode::Reg;

fn arithmetic_of(kind: Kind) -> Option<Arithmetic> {
    match kind {
        Kind::Alu(Alu::Add) => Some(Arithmetic::Add),
        Kind::Alu(Alu::Sub) => Some(Arithmetic::Sub),
        Kind::Alu(Alu::And) => Some(Arithmetic::And),
        Kind::Alu(Alu::Or) => Some(Arithmetic::Or),
        Kind::Alu(Alu::Xor) => Some(Arithmetic::Xor),
        _ => None,
    }
}

impl Selector<'_, X86> {
    pub(super) fn node(&mut self, word: Word) {
        let node = &self.graph[word];
        let args = &node.args[..];
        let inst = match node.kind {
            Kind::Alu(op) => self.alu(op, word, args[0], args[1]),
            Kind::SignExtend(bits) => self.extend(true, bits / 8, word, args[0]),
            Kind::Bits(BitOp::ByteSwap) => Inst::ByteSwap(self.overwrite(args[0], word)),
            Kind::Bits(op) => self.count_zeros(op == BitOp::Clz, word, args[0]),
            Kind::FunnelLeft | Kind::FunnelRight => Inst::DoubleShift {
                left: node.kind == Kind::FunnelLeft,
                to: self.overwrite(args[0], word),
                from: self.read(args[1]),
                count: self.shift_count(args[2]),
            },
            Kind::Carrying(op) => self.carrying(op, word, args),
            Kind::WideMul { signed } => self.wide_multiply(signed, word, args[0], args[1]),
            Kind::Divide { signed } => self.divide(signed, word, args[0], args[1]),
            Kind::Compare(_) => {
                Inst::SetIf { cond: self.set_flags(word), to: self.write_with(word, BYTE_REGISTER) }
            }
            Kind::Load(Memory { bytes, offset, .. }) => {
                let (from, to) =
                    (RegOrMem::Memory(self.address(args[0], offset)), self.write(word));
                match bytes {
                    4 => Inst::Move {
                        bytes,
                        to: RegOrMem::Operand(to),
                        from: Source::RegOrMem(from),
                    },
                    _ => Inst::Extend { signed: false, bytes, to, from },
                }
            }
            Kind::Store(memory) => self.store(memory, args[0], args[1]),
            _ => self.special(word, node.kind, args),
        };
        self.push(inst);
    }

    /// The nodes that use particular registers.
    fn special(&mut self, word: Word, kind: Kind, args: &[Word]) -> Inst {
        match kind {
            Kind::CompareExchange { bytes } => {
                self.read_all(args, &[ESI, EAX, EBX, EDX, ECX]);
                self.write_fixed(word, EAX);
                self.write_fixed(word.second(), EDX);
                Inst::CompareExchange { bytes }
            }
            Kind::Fence => Inst::Fence,
            Kind::CopyString { unit } => {
                self.read_all(args, &[EDI, ESI, ECX]);
                self.clobber(&[EDI, ESI, ECX]);
                Inst::CopyString { unit }
            }
            Kind::FillString { unit } => {
                self.read_all(args, &[EDI, EAX, ECX]);
                self.clobber(&[EDI, ECX]);
                Inst::FillString { unit }
            }
            Kind::PushFloat { bytes } => {
                Inst::Float { store: false, bytes, address: self.address(args[0], 0) }
            }
            Kind::PopFloat { bytes } => {
                Inst::Float { store: true, bytes, address: self.address(args[0], 0) }
            }
            Kind::Call(call) => {
                let call = self.graph.calls[call];
                match (self.call_operands(word, call), call.callee) {
                    (Some(callee), _) => {
                        Inst::CallIndirect { callee: self.place(callee), pops: call.callee_pops }
                    }
                    (None, callee) => {
                        Inst::Call { callee: callee.expect("it is direct"), pops: call.callee_pops }
                    }
                }
            }
            Kind::GrowStack => {
                let used_up = self.temporary();
                Inst::GrowStack { bytes: self.overwrite(args[0], used_up) }
            }
            Kind::StackPointer => self.frame_address(Area::Outgoing, 0, word),
            Kind::AboveOutgoing => {
                self.frame_address(Area::Outgoing, self.graph.frame.outgoing_bytes() as i32, word)
            }
            Kind::SetStackPointer => Inst::Move {
                bytes: 4,
                to: RegOrMem::Operand(Reg::StackPointer),
                from: self.source(args[0]),
            },
            _ => unreachable!("{kind:?} is not selected on x86"),
        }
    }

    pub(super) fn floating(&mut self, floating: Kind, to: Word) {
        let immediate = match floating {
            Kind::Const(value) => Immediate::number(value as i32),
            Kind::Symbol(symbol, value) => Immediate { symbol: Some(symbol), value },
            Kind::Frame(area, offset) => {
                let inst = self.frame_address(area, offset, to);
                return self.push(inst);
            }
            _ => unreachable!("{floating:?} is not floating"),
        };
        let to = RegOrMem::Operand(self.write_with(to, OperandConstraint::Any));
        // `xor r, r` is shorter than a move, but it changes the flags.
        let clears = floating == Kind::Const(0) && self.flags_are_dead;
        self.push(if clears {
            Inst::Clear(to)
        } else {
            Inst::Move { bytes: 4, to, from: Source::Immediate(immediate) }
        });
    }

    fn frame_address(&mut self, area: Area, offset: i32, to: Word) -> Inst {
        Inst::Lea {
            to: self.write(to),
            address: Address { area: Some(area), ..Address::absolute(offset) },
        }
    }

    fn alu(&mut self, op: Alu, word: Word, left: Word, right: Word) -> Inst {
        // A `lea` saves either a second operation or a copy.
        if let Some(sum) = self.as_sum(word)
            && (sum.operations() > 1
                || (op == Alu::Add && !self.can_overwrite(left) && !self.can_overwrite(right)))
        {
            return Inst::Lea { address: self.name_address(sum), to: self.write(word) };
        }
        match (op, self.graph.constant(right)) {
            (Alu::And, Some(0xff)) => self.extend(false, 1, word, left),
            (Alu::And, Some(0xffff)) => self.extend(false, 2, word, left),
            (Alu::Xor, Some(u32::MAX)) => {
                Inst::Unary { op: Unary::Not, place: RegOrMem::Operand(self.overwrite(left, word)) }
            }
            (Alu::Sub, _) if self.graph.constant(left) == Some(0) => Inst::Unary {
                op: Unary::Neg,
                place: RegOrMem::Operand(self.overwrite(right, word)),
            },
            (Alu::Mul, Some(by)) => Inst::MultiplyConstant {
                from: self.place(left),
                to: self.write(word),
                by: by as i32,
            },
            (Alu::Mul, None) => {
                let (left, right) = self.commuted(left, right);
                Inst::Multiply { to: self.overwrite(left, word), by: self.place(right) }
            }
            //     mov d, x; shl d, 1    =>    lea d, [x + x]
            (Alu::Shl, Some(1)) if !self.dies(left) => {
                let sum =
                    Address { base: Some(left), index: Some((left, 0)), ..Address::absolute(0) };
                Inst::Lea { address: self.name_address(sum), to: self.write(word) }
            }
            (Alu::Shl, _) => self.shift(Shift::Shl, word, left, right),
            (Alu::LShr, _) => self.shift(Shift::Shr, word, left, right),
            (Alu::AShr, _) => self.shift(Shift::Sar, word, left, right),
            // The IR writes a rotation to the right as one to the left by the negated count.
            (Alu::RotateLeft, _) => match self.graph.negation_of(right) {
                Some(count) => self.shift(Shift::Ror, word, left, count),
                None => self.shift(Shift::Rol, word, left, right),
            },
            _ => self.arithmetic(word),
        }
    }

    fn can_overwrite(&self, word: Word) -> bool {
        self.immediate(word).is_none() && self.dies(word)
    }

    /// Puts first the operand that is better to overwrite.
    fn commuted(&self, left: Word, right: Word) -> (Word, Word) {
        let merit = |word: Word| match self.graph[word].kind {
            _ if self.immediate(word).is_some() => 0,
            _ if !self.dies(word) => 1,
            _ if self.is_in_memory(word) => 2,
            // The result often goes round a loop, back to the same variable.
            Kind::Param => 4,
            _ => 3,
        };
        if merit(right) > merit(left) { (right, left) } else { (left, right) }
    }

    /// The node as an instruction that sets the zero flag from its result.
    fn arithmetic(&mut self, word: Word) -> Inst {
        let node = &self.graph[word];
        let op = arithmetic_of(node.kind).expect("the caller has checked");
        let (left, right) = (node.args[0], node.args[1]);
        let (left, right) =
            if op == Arithmetic::Sub { (left, right) } else { self.commuted(left, right) };
        self.two_address(op, word, left, right)
    }

    fn two_address(&mut self, op: Arithmetic, word: Word, left: Word, right: Word) -> Inst {
        Inst::Arithmetic {
            op,
            bytes: 4,
            to: RegOrMem::Operand(self.overwrite(left, word)),
            from: self.source(right),
        }
    }

    fn extend(&mut self, signed: bool, bytes: u8, word: Word, value: Word) -> Inst {
        Inst::Extend { signed, bytes, from: self.low_bytes(value, bytes), to: self.write(word) }
    }

    fn shift(&mut self, op: Shift, word: Word, value: Word, count: Word) -> Inst {
        Inst::Shift { op, to: self.overwrite(value, word), count: self.shift_count(count) }
    }

    fn shift_count(&mut self, count: Word) -> Option<u8> {
        if let Some(count) = self.graph.constant(count) {
            return Some(count as u8 % 32);
        }
        // The processor takes the count modulo 32 itself, so `x << (n & 31)` needs no `and`.
        let unmasked =
            self.graph.with_constant(count, Alu::And).filter(|&(_, mask)| mask & 31 == 31);
        let unmasked = unmasked.filter(|_| self.is_local(count) && !self.is_needed(count));
        self.read_fixed(unmasked.map_or(count, |(count, _)| count), ECX);
        None
    }

    fn carrying(&mut self, op: Alu, word: Word, args: &[Word]) -> Inst {
        let mut halves = [(args[0], args[1]), (args[2], args[3])];
        let (first, second) = if op == Alu::Add {
            halves = halves.map(|(left, right)| self.commuted(left, right));
            (Arithmetic::Add, Arithmetic::Adc)
        } else {
            (Arithmetic::Sub, Arithmetic::Sbb)
        };
        let low = self.two_address(first, word, halves[0].0, halves[0].1);
        self.push(low);
        self.two_address(second, word.second(), halves[1].0, halves[1].1)
    }

    fn wide_multiply(&mut self, signed: bool, word: Word, left: Word, right: Word) -> Inst {
        // One factor is used up in eax. The other may stay in memory, but cannot be a constant.
        let swap = self.is_in_memory(left) || (self.immediate(right).is_some() && !self.dies(left));
        let (in_eax, other) = if swap { (right, left) } else { (left, right) };
        self.read_fixed(in_eax, EAX);
        let place = self.place(other);
        self.write_fixed(word, EAX);
        self.write_fixed(word.second(), EDX);
        Inst::Unary { op: if signed { Unary::IMul } else { Unary::Mul }, place }
    }

    fn divide(&mut self, signed: bool, word: Word, left: Word, right: Word) -> Inst {
        self.read_all(&[left, right], &[EAX, ECX]);
        self.write_fixed(word, EAX);
        self.write_fixed(word.second(), EDX);
        // `idiv` traps on INT_MIN / -1, which the IR wraps. A known zero bit in the right place
        // rules that out.
        let may_overflow =
            signed && self.graph.largest(left) >> 31 != 0 && self.graph.largest(right) == u32::MAX;
        Inst::Divide { signed, may_overflow }
    }

    /// The index of the highest bit, with all five bits flipped, is the number of zeros above it.
    fn count_zeros(&mut self, leading: bool, word: Word, value: Word) -> Inst {
        let (index, found) = (self.temporary(), if leading { self.temporary() } else { word });
        let scan =
            Inst::BitScan { reverse: leading, from: self.place(value), to: self.write(index) };
        self.push(scan);
        // For zero, `bsr` and `bsf` set the zero flag and give nothing. The stand-in is one that
        // comes out as 32.
        let for_zero = self.materialized(Kind::Const(if leading { 32 ^ 31 } else { 32 }));
        let choice = Inst::MoveIf {
            cond: Cond::Eq,
            to: self.overwrite(index, found),
            from: self.place(for_zero),
        };
        if !leading {
            return choice;
        }
        self.push(choice);
        let to = RegOrMem::Operand(self.overwrite(found, word));
        Inst::Arithmetic {
            op: Arithmetic::Xor,
            bytes: 4,
            to,
            from: Source::Immediate(Immediate::number(31)),
        }
    }

    fn store(&mut self, memory: Memory, base: Word, value: Word) -> Inst {
        let (bytes, update) = (memory.bytes, self.update_in_place(memory, base, value));
        let to = RegOrMem::Memory(self.address(base, memory.offset));
        match update {
            Some((op, operand)) => {
                Inst::Arithmetic { op, bytes, to, from: self.register_or_immediate(operand, bytes) }
            }
            None => Inst::Move { bytes, to, from: self.register_or_immediate(value, bytes) },
        }
    }

    /// The operation and its other operand, if the stored value is computed from what the memory
    /// holds.
    fn update_in_place(
        &self,
        memory: Memory,
        base: Word,
        value: Word,
    ) -> Option<(Arithmetic, Word)> {
        let node = &self.graph[value];
        let op = arithmetic_of(node.kind).filter(|_| self.can_cover(value))?;
        let is_old = |index: usize| self.movable_load(node.args[index]) == Some((base, memory));
        //     *p = *p + x    =>    add [p], x
        // A subtraction qualifies only with the old value on its left.
        let other =
            if is_old(0) { 1 } else { (op != Arithmetic::Sub && is_old(1)).then_some(0)? };
        Some((op, node.args[other]))
    }

    pub(super) fn set_flags(&mut self, compare: Word) -> Cond {
        let node = &self.graph[compare];
        let Kind::Compare(mut cond) = node.kind else {
            unreachable!("a condition is a comparison")
        };
        let (mut left, mut right) = (node.args[0], node.args[1]);
        let inst = if let [_, _, left_high, right_high] = node.args[..] {
            // `cmp` and then `sbb` subtract all 64 bits, for the sake of the last borrow and sign.
            let low = self.compare_words(left, right);
            self.push(low);
            let discarded = self.temporary();
            self.two_address(Arithmetic::Sbb, discarded, left_high, right_high)
        } else if self.graph.constant(right) == Some(0) && matches!(cond, Cond::Eq | Cond::Ne) {
            self.test_for_zero(compare, left)
        } else {
            if self.is_in_memory(left) && self.immediate(right).is_none() {
                (cond, left, right) = (cond.swapped(), right, left);
            }
            self.compare_narrow(cond, left, right)
                .unwrap_or_else(|| self.compare_words(left, right))
        };
        self.push(inst);
        cond
    }

    fn compare_words(&mut self, left: Word, right: Word) -> Inst {
        let to = if self.immediate(right).is_some() {
            self.place(left)
        } else {
            RegOrMem::Operand(self.read(left))
        };
        Inst::Arithmetic { op: Arithmetic::Cmp, bytes: 4, to, from: self.source(right) }
    }

    /// Compares a byte in memory with a constant.
    fn compare_narrow(&mut self, cond: Cond, left: Word, right: Word) -> Option<Inst> {
        // Zero-extension keeps equality and the unsigned order, but not the signed one.
        self.movable_load(left).filter(|(_, memory)| memory.bytes == 1 && !cond.is_signed())?;
        self.graph.constant(right).filter(|&value| value <= 0xff)?;
        Some(Inst::Arithmetic {
            op: Arithmetic::Cmp,
            bytes: 1,
            to: self.low_bytes(left, 1),
            from: self.source(right),
        })
    }

    fn test_for_zero(&mut self, compare: Word, word: Word) -> Inst {
        //     and x, m; cmp x, 0    =>    test x, m
        if let Some((left, right)) = self.graph.operands(word, Alu::And)
            && self.is_local(word)
            && !self.is_needed(word)
        {
            let bytes = self.movable_load(left).map_or(4, |(_, memory)| memory.bytes);
            let bytes = if self.graph.constant(right).is_some() { bytes } else { 4 };
            return Inst::Test {
                bytes,
                left: self.low_bytes(left, bytes),
                right: self.register_or_immediate(right, bytes),
            };
        }
        //     sub n, 1; cmp n, 0    =>    sub n, 1
        if arithmetic_of(self.graph[word].kind).is_some() && self.claim_operand(compare) {
            return self.arithmetic(word);
        }
        let bytes = self.movable_load(word).map_or(4, |(_, memory)| memory.bytes);
        let (to, from) = (self.low_bytes(word, bytes), Source::Immediate(Immediate::default()));
        Inst::Arithmetic { op: Arithmetic::Cmp, bytes, to, from }
    }

    pub(super) fn conditional_move(&mut self, cond: Cond, select: Word) {
        let args = &self.graph[select].args;
        let (if_true, if_false) = (args[1], args[2]);
        // `cmov` overwrites one choice with the other, so it should keep one that dies here.
        let keeps_true = match (self.can_overwrite(if_false), self.can_overwrite(if_true)) {
            (true, true) => self.commuted(if_false, if_true).0 == if_true,
            (false, false) => self.graph[if_true].kind.is_unplaced(),
            (_, true_dies) => true_dies,
        };
        let (cond, kept, moved) = if keeps_true {
            (cond.negated(), if_true, if_false)
        } else {
            (cond, if_false, if_true)
        };
        let inst = Inst::MoveIf { cond, to: self.overwrite(kept, select), from: self.place(moved) };
        self.push(inst);
    }
}
