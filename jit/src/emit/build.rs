//! Adds nodes to a graph, simplifying them on the way.
//!
//! Splitting wide values and extending narrow ones leaves many operations on constants and on bits
//! that are known to be zero. Folding them here lets the legaliser write only the general case of
//! each expansion.

use kjit_midend::ir::{BinaryOp, Cond, Loc, Type, eval};
use rustc_hash::FxHashMap;

use super::graph::{Alu, BitOp, Graph, Kind, Label, Node, Word, Words};

pub struct Builder {
    pub graph: Graph,
    /// Takes each new node.
    pub block: Label,
    pub loc: Loc,
    /// The latest node for each computation. It is reused within its own block only, which keeps
    /// lifetimes short.
    known: FxHashMap<(Kind, Words), Word>,
}

impl Builder {
    pub fn new(graph: Graph) -> Builder {
        Builder { graph, block: Label::from_u32(0), loc: Loc::UNKNOWN, known: FxHashMap::default() }
    }

    fn create(&mut self, kind: Kind, args: &[Word]) -> Word {
        let zeros = known_zeros(&self.graph, kind, args);
        let block = (!kind.is_unplaced()).then_some(self.block).into();
        self.graph.nodes.push(Node {
            kind,
            args: Words::from_slice(args),
            loc: self.loc,
            block,
            zeros,
            uses: 0,
        })
    }

    pub fn param(&mut self, block: Label) -> Word {
        let param = self.create(Kind::Param, &[]);
        self.graph.nodes[param].block = block.into();
        param
    }

    /// Appends a node exactly as asked.
    pub fn append(&mut self, kind: Kind, args: &[Word]) -> Word {
        let word = self.create(kind, args);
        if !kind.is_unplaced() {
            self.graph.blocks[self.block].nodes.push(word);
        }
        if kind.has_second() {
            self.create(Kind::Second, &[word]);
        }
        word
    }

    /// A node whose result depends on its arguments alone, or an earlier one like it.
    pub fn pure(&mut self, kind: Kind, args: &[Word]) -> Word {
        let key = (kind, Words::from_slice(args));
        if let Some(&word) = self.known.get(&key)
            && self.graph[word].block.expand().is_none_or(|block| block == self.block)
        {
            return word;
        }
        let word = self.append(kind, args);
        self.known.insert(key, word);
        word
    }

    pub fn constant(&mut self, value: u32) -> Word {
        self.pure(Kind::Const(value), &[])
    }

    pub fn alu(&mut self, op: Alu, left: Word, right: Word) -> Word {
        let commutes = matches!(op, Alu::Add | Alu::Mul | Alu::And | Alu::Or | Alu::Xor);
        match (self.graph.constant(left), self.graph.constant(right)) {
            (_, Some(right)) => self.alu_const(op, left, right),
            (Some(left), _) if commutes => self.alu_const(op, right, left),
            (Some(0), _) if op != Alu::Sub => left,
            _ => match (op, self.graph.negation_of(right)) {
                (Alu::Add, Some(negated)) => self.alu(Alu::Sub, left, negated),
                (Alu::Sub, Some(negated)) => self.alu(Alu::Add, left, negated),
                _ => self.pure(Kind::Alu(op), &[left, right]),
            },
        }
    }

    pub fn alu_const(&mut self, op: Alu, left: Word, right: u32) -> Word {
        let is_shift = matches!(op, Alu::Shl | Alu::LShr | Alu::AShr | Alu::RotateLeft);
        let largest = self.graph.largest(left);
        match (op, self.graph[left].kind) {
            (Alu::ShlOut | Alu::LShrOut, _) if right & 0xff >= 32 => return self.constant(0),
            (Alu::ShlOut, _) => return self.alu_const(Alu::Shl, left, right),
            (Alu::LShrOut, _) => return self.alu_const(Alu::LShr, left, right),
            (_, Kind::Const(left)) => return self.constant(evaluate(op, left, right)),
            _ if is_shift && right >= 32 => return self.alu_const(op, left, right % 32),
            (Alu::Mul | Alu::And, _) if right == 0 => return self.constant(0),
            _ if right == 0 => return left,
            (Alu::Sub, _) => return self.alu_const(Alu::Add, left, right.wrapping_neg()),
            (Alu::Add, Kind::Symbol(symbol, offset)) => {
                return self.pure(Kind::Symbol(symbol, offset.wrapping_add_unsigned(right)), &[]);
            }
            (Alu::Add, Kind::Frame(area, offset)) => {
                return self.pure(Kind::Frame(area, offset.wrapping_add_unsigned(right)), &[]);
            }
            (Alu::Mul, _) if right.is_power_of_two() => {
                return self.alu_const(Alu::Shl, left, right.ilog2());
            }
            (Alu::Mul, _) if right == u32::MAX => return self.negate(left),
            (Alu::And, _) if largest & !right == 0 => return left,
            (Alu::And, _) if largest & right == 0 => return self.constant(0),
            (Alu::LShr, _) if largest >> right == 0 => return self.constant(0),
            (Alu::AShr, _) if largest >> 31 == 0 => return self.alu_const(Alu::LShr, left, right),
            (Alu::Xor, Kind::Compare(cond)) if right == 1 => {
                let args = self.graph[left].args.clone();
                return self.pure(Kind::Compare(cond.negated()), &args);
            }
            _ => {}
        }
        match (op, self.graph.with_constant(left, op)) {
            (Alu::And | Alu::Xor, Some((inner, first))) => {
                self.alu_const(op, inner, evaluate(op, first, right))
            }
            (Alu::Shl | Alu::LShr, Some((inner, first))) if first + right < 32 => {
                self.alu_const(op, inner, first + right)
            }
            (Alu::AShr, Some((inner, first))) => self.alu_const(op, inner, (first + right).min(31)),
            _ => {
                let right = self.constant(right);
                self.pure(Kind::Alu(op), &[left, right])
            }
        }
    }

    pub fn negate(&mut self, word: Word) -> Word {
        self.subtract_from(0, word)
    }

    pub fn subtract_from(&mut self, constant: u32, word: Word) -> Word {
        let constant = self.constant(constant);
        self.alu(Alu::Sub, constant, word)
    }

    /// Replaces all above the low `bits` of a word with zeros, or with copies of the sign.
    pub fn extend(&mut self, word: Word, bits: u32, signed: bool) -> Word {
        if bits >= 32 || self.graph.largest(word) >> (bits - u32::from(signed)) == 0 {
            return word;
        }
        let word = self.low_bits(word, bits);
        match self.graph[word].kind {
            _ if !signed => self.alu_const(Alu::And, word, (1 << bits) - 1),
            Kind::Const(value) => {
                self.constant(((value << (32 - bits)) as i32 >> (32 - bits)) as u32)
            }
            Kind::SignExtend(from) if u32::from(from) < bits => word,
            _ if self
                .graph
                .with_constant(word, Alu::AShr)
                .is_some_and(|(_, count)| count >= 32 - bits) =>
            {
                word
            }
            _ => self.pure(Kind::SignExtend(bits as u8), &[word]),
        }
    }

    /// A word with the same low `bits`, without an extension that changes only the others.
    pub fn low_bits(&self, word: Word, bits: u32) -> Word {
        match (self.graph[word].kind, self.graph.with_constant(word, Alu::And)) {
            (Kind::SignExtend(from), _) if u32::from(from) >= bits => self.graph[word].args[0],
            (_, Some((inner, mask))) if mask.trailing_ones() >= bits => inner,
            _ => word,
        }
    }

    pub fn compare(&mut self, cond: Cond, left: Word, right: Word) -> Word {
        match (self.graph.constant(left), self.graph.constant(right), cond) {
            (Some(left), Some(right), _) => {
                self.constant(eval::compare(cond, Type::I32, left.into(), right.into()).into())
            }
            (Some(_), None, _) => self.compare(cond.swapped(), right, left),
            (None, Some(0), Cond::Ne) if matches!(self.graph[left].kind, Kind::Compare(_)) => left,
            (None, Some(0), Cond::Eq) if matches!(self.graph[left].kind, Kind::Compare(_)) => {
                self.alu_const(Alu::Xor, left, 1)
            }
            (None, Some(0), Cond::Eq | Cond::Ne)
                if let Some((a, b)) = self.graph.operands(left, Alu::Xor) =>
            {
                self.compare(cond, a, b)
            }
            _ => self.pure(Kind::Compare(cond), &[left, right]),
        }
    }

    pub fn compare_const(&mut self, cond: Cond, left: Word, right: u32) -> Word {
        let right = self.constant(right);
        self.compare(cond, left, right)
    }

    /// A `Compare` node that holds when `condition` is not zero.
    pub fn test(&mut self, condition: Word) -> Word {
        if matches!(self.graph[condition].kind, Kind::Compare(_)) {
            return condition;
        }
        let zero = self.constant(0);
        self.pure(Kind::Compare(Cond::Ne), &[condition, zero])
    }

    pub fn select(&mut self, condition: Word, if_true: Word, if_false: Word) -> Word {
        if let Some(condition) = self.graph.constant(condition) {
            return if condition != 0 { if_true } else { if_false };
        }
        let test = self.test(condition);
        match (self.graph.constant(if_true), self.graph.constant(if_false)) {
            _ if if_true == if_false => if_true,
            (Some(1), Some(0)) => test,
            (Some(0), Some(1)) => self.alu_const(Alu::Xor, test, 1),
            _ => self.pure(Kind::Select, &[test, if_true, if_false]),
        }
    }

    /// Splits an address into a base and a constant.
    pub fn split_offset(&mut self, address: Word) -> (Word, i32) {
        match self.graph[address].kind {
            Kind::Symbol(symbol, offset) => (self.pure(Kind::Symbol(symbol, 0), &[]), offset),
            _ => self
                .graph
                .with_constant(address, Alu::Add)
                .map_or((address, 0), |(base, by)| (base, by as i32)),
        }
    }
}

fn evaluate(op: Alu, left: u32, right: u32) -> u32 {
    let op = match op {
        Alu::Add => BinaryOp::Add,
        Alu::Sub => BinaryOp::Sub,
        Alu::Mul => BinaryOp::Mul,
        Alu::And => BinaryOp::And,
        Alu::Or => BinaryOp::Or,
        Alu::Xor => BinaryOp::Xor,
        Alu::Shl | Alu::ShlOut => BinaryOp::Shl,
        Alu::LShr | Alu::LShrOut => BinaryOp::LShr,
        Alu::AShr => BinaryOp::AShr,
        Alu::RotateLeft => BinaryOp::RotateLeft,
    };
    eval::binary(op, Type::I32, left.into(), right.into()).expect("only a division fails") as u32
}

fn known_zeros(graph: &Graph, kind: Kind, args: &[Word]) -> u32 {
    let zeros = |index: usize| graph[args[index]].zeros;
    let largest = |index: usize| graph.largest(args[index]);
    let above =
        |largest: Option<u32>| largest.map_or(0, |n| !u32::MAX.unbounded_shr(n.leading_zeros()));
    match kind {
        Kind::Const(value) => !value,
        Kind::Compare(_) => !1,
        Kind::Bits(BitOp::Clz | BitOp::Ctz) => !63,
        Kind::Load(memory) => u32::MAX.unbounded_shl(8 * u32::from(memory.bytes)),
        Kind::Select => zeros(1) & zeros(2),
        Kind::Alu(op) => match (op, graph.constant(args[1])) {
            (Alu::And, _) => zeros(0) | zeros(1),
            (Alu::Or | Alu::Xor, _) => zeros(0) & zeros(1),
            (Alu::Add, _) => above(largest(0).checked_add(largest(1))),
            (Alu::Mul, _) => above(largest(0).checked_mul(largest(1))),
            (Alu::Shl | Alu::LShr, Some(count)) => !evaluate(op, largest(0), count),
            (Alu::LShr | Alu::LShrOut, None) => above(Some(largest(0))),
            _ => 0,
        },
        _ => 0,
    }
}
