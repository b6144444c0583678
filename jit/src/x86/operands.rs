//! Finds the addressing modes, memory operands and immediates that cover parts of the graph.

use regalloc2::{OperandConstraint, OperandPos};

use super::inst::{Address, Immediate, RegOrMem, Source};
use super::{BYTE_REGISTERS, X86};
use crate::emit::graph::{Alu, Kind, Word};
use crate::emit::select::Selector;
use crate::emit::vcode::Reg;

/// How many additions deep an address is searched.
const ADDRESS_DEPTH: u32 = 3;

pub const BYTE_REGISTER: OperandConstraint = OperandConstraint::Limit(BYTE_REGISTERS as usize);

impl Address<Word> {
    fn displaced(mut self, by: i32) -> Self {
        self.displacement.value = self.displacement.value.wrapping_add(by);
        self
    }

    fn with_register(self, word: Word) -> Option<Self> {
        if self.base.is_none() && self.area.is_none() {
            Some(Address { base: Some(word), ..self })
        } else {
            self.with_index(word, 0)
        }
    }

    fn with_index(self, word: Word, shift: u8) -> Option<Self> {
        self.index.is_none().then_some(Address { index: Some((word, shift)), ..self })
    }

    /// How many additions and shifts it stands for.
    pub fn operations(&self) -> usize {
        let displaced = self.displacement != Immediate::default() || self.area.is_some();
        let scaled = self.index.is_some_and(|(_, shift)| shift != 0);
        [self.base.is_some(), self.index.is_some(), displaced, scaled]
            .into_iter()
            .filter(|&part| part)
            .skip(1)
            .count()
    }
}

impl Selector<'_, X86> {
    /// Adds `word` to a sum, if there is room for it.
    fn add_term(&self, sum: Address<Word>, word: Word, depth: u32) -> Option<Address<Word>> {
        let node = &self.graph[word];
        let covered = match node.kind {
            Kind::Const(value) => Some(sum.displaced(value as i32)),
            Kind::Symbol(symbol, offset) if sum.displacement.symbol.is_none() => Some(
                Address {
                    displacement: Immediate { symbol: Some(symbol), ..sum.displacement },
                    ..sum
                }
                .displaced(offset),
            ),
            Kind::Frame(area, offset) if sum.area.is_none() => {
                let in_frame = Address { area: Some(area), base: None, ..sum }.displaced(offset);
                sum.base.map_or(Some(in_frame), |base| in_frame.with_index(base, 0))
            }
            Kind::Alu(_) if depth > 0 && self.is_worth_covering(word) => {
                self.add_operation(sum, word, depth)
            }
            _ => None,
        };
        covered.or_else(|| sum.with_register(word))
    }

    /// Covering a sum of two registers keeps both alive, which pays only if the sum then needs no
    /// register itself.
    fn is_worth_covering(&self, word: Word) -> bool {
        let has_one_register =
            self.graph[word].args.iter().any(|&arg| self.graph[arg].kind.is_unplaced());
        self.is_local(word)
            && if has_one_register { !self.is_needed(word) } else { self.can_cover(word) }
    }

    fn add_operation(&self, sum: Address<Word>, word: Word, depth: u32) -> Option<Address<Word>> {
        let graph = self.graph;
        if let Some((left, right)) = graph.operands(word, Alu::Add) {
            // A term that takes much of the room may leave none for the other.
            return [(depth - 1, depth - 1), (0, depth - 1), (0, 0)].into_iter().find_map(
                |(left_depth, right_depth)| {
                    self.add_term(self.add_term(sum, left, left_depth)?, right, right_depth)
                },
            );
        }
        if let Some((index, shift @ 1..=3)) = graph.with_constant(word, Alu::Shl) {
            return match graph.with_constant(index, Alu::Add).filter(|_| self.can_cover(index)) {
                Some((index, step)) => {
                    sum.displaced((step << shift) as i32).with_index(index, shift as u8)
                }
                None => sum.with_index(index, shift as u8),
            };
        }
        let (value, factor @ (3 | 5 | 9)) = graph.with_constant(word, Alu::Mul)? else {
            return None;
        };
        sum.with_index(value, factor.ilog2() as u8)?.with_register(value)
    }

    /// The operation `word` as a `lea`.
    pub fn as_sum(&self, word: Word) -> Option<Address<Word>> {
        self.add_operation(Address::absolute(0), word, ADDRESS_DEPTH)
    }

    pub fn name_address(&mut self, sum: Address<Word>) -> Address {
        let base = sum.base.map(|base| self.read(base));
        let index = sum.index.map(|(index, shift)| (self.read(index), shift));
        Address { area: sum.area, base, index, displacement: sum.displacement }
    }

    pub fn address(&mut self, base: Word, offset: i32) -> Address {
        let sum = self
            .add_term(Address::absolute(offset), base, ADDRESS_DEPTH)
            .expect("an empty sum has room");
        self.name_address(sum)
    }

    pub fn immediate(&self, word: Word) -> Option<Immediate> {
        match self.graph.nodes.get(word)?.kind {
            Kind::Const(value) => Some(Immediate::number(value as i32)),
            Kind::Symbol(symbol, value) => Some(Immediate { symbol: Some(symbol), value }),
            _ => None,
        }
    }

    pub fn is_in_memory(&self, word: Word) -> bool {
        self.movable_load(word).is_some_and(|(_, memory)| memory.bytes == 4)
    }

    /// Covers a load of at least `bytes`, or else takes the word wherever it is.
    pub fn low_bytes(&mut self, word: Word, bytes: u8) -> RegOrMem {
        match self.movable_load(word).filter(|(_, memory)| memory.bytes >= bytes) {
            Some((base, memory)) => {
                self.blame(word);
                RegOrMem::Memory(self.address(base, memory.offset))
            }
            None => {
                RegOrMem::Operand(self.read_with(word, OperandConstraint::Any, OperandPos::Early))
            }
        }
    }

    pub fn place(&mut self, word: Word) -> RegOrMem {
        self.low_bytes(word, 4)
    }

    pub fn source(&mut self, word: Word) -> Source {
        self.immediate(word).map_or_else(|| Source::RegOrMem(self.place(word)), Source::Immediate)
    }

    /// What goes with an operand in memory.
    pub fn register_or_immediate(&mut self, word: Word, bytes: u8) -> Source {
        match self.immediate(word).filter(|immediate| bytes == 4 || immediate.symbol.is_none()) {
            Some(immediate) => Source::Immediate(immediate),
            None if bytes == 1 => {
                in_register(self.read_with(word, BYTE_REGISTER, OperandPos::Early))
            }
            None => in_register(self.read(word)),
        }
    }
}

fn in_register(register: Reg) -> Source {
    Source::RegOrMem(RegOrMem::Operand(register))
}
