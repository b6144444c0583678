//! Collects A32 words, resolves branches, and keeps each literal within reach of the loads that
//! read it.

use regalloc2::Block;

use super::inst::WORD_REACH;
use crate::code::{Code, Relocation, RelocationKind, RelocationTarget};

pub const ALWAYS: u32 = 0xe << 28;
pub const BRANCH: u32 = 0x0a00_0000;

/// No instruction's sequence is longer, counting the literals that it adds.
const LONGEST_SEQUENCE: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Number(u32),
    Address(RelocationTarget, i32),
}

enum Reference {
    Branch,
    /// A word that holds the distance from this offset.
    Distance(u32),
}

pub struct Buffer {
    pub code: Code,
    labels: Vec<u32>,
    references: Vec<(u32, Reference, Block)>,
    pool: Vec<Literal>,
    /// The offset of each load from the pool, with its literal's index.
    loads: Vec<(u32, usize)>,
}

/// The field of a branch at `from`, where the program counter reads eight more.
pub fn branch_field(from: u32, to: u32) -> u32 {
    to.wrapping_sub(from + 8) >> 2 & 0x00ff_ffff
}

impl Buffer {
    pub fn new(blocks: usize) -> Buffer {
        let code = Code { align: 4, ..Code::default() };
        Buffer {
            code,
            labels: vec![0; blocks],
            references: Vec::new(),
            pool: Vec::new(),
            loads: Vec::new(),
        }
    }

    pub fn offset(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn put(&mut self, word: u32) {
        self.code.bytes.extend(word.to_le_bytes());
    }

    /// Sets bits of a word that is already written.
    pub fn patch(&mut self, offset: u32, bits: u32) {
        let word = &mut self.code.bytes[offset as usize..][..4];
        word.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
    }

    /// Asks the linker to fill in the next word.
    pub fn relocate(&mut self, kind: RelocationKind, target: RelocationTarget, addend: i32) {
        self.code.relocations.push(Relocation {
            offset: self.offset(),
            kind,
            target,
            addend: addend.into(),
        });
    }

    pub fn bind(&mut self, block: Block) {
        self.labels[block.index()] = self.offset();
    }

    /// Makes the next word a branch to the block.
    pub fn refer_to(&mut self, block: Block) {
        self.references.push((self.offset(), Reference::Branch, block));
    }

    /// Makes the next word a load of the literal.
    pub fn refer_to_literal(&mut self, literal: Literal) {
        let index = self.pool.iter().position(|&known| known == literal).unwrap_or(self.pool.len());
        self.pool.resize(self.pool.len().max(index + 1), literal);
        self.loads.push((self.offset(), index));
    }

    /// Writes each block's distance from `origin`.
    pub fn table(&mut self, origin: u32, entries: &[Block]) {
        let start = self.offset();
        for &entry in entries {
            self.references.push((self.offset(), Reference::Distance(origin), entry));
            self.put(0);
        }
        self.code.data.push(start..self.offset());
    }

    /// How far the first waiting load would be from the end of the pool, if that were written now.
    fn pool_span(&self) -> u32 {
        self.loads
            .first()
            .map_or(0, |&(first, _)| self.offset() - first + 4 * self.pool.len() as u32)
    }

    /// Writes the pool, with a branch around it, unless it can wait for one more instruction and
    /// `extra` bytes.
    pub fn make_room(&mut self, extra: u32) {
        if !self.pool.is_empty() && self.pool_span() + LONGEST_SEQUENCE + extra > WORD_REACH {
            let here = self.offset();
            self.put(ALWAYS | BRANCH | branch_field(here, here + 4 + 4 * self.pool.len() as u32));
            self.write_pool();
        }
    }

    /// Says that control does not reach this point, so that a pool here needs no branch.
    pub fn barrier(&mut self) {
        if self.pool_span() > WORD_REACH / 2 {
            self.write_pool();
        }
    }

    fn write_pool(&mut self) {
        let start = self.offset();
        for (load, index) in std::mem::take(&mut self.loads) {
            // The load is always followed by a branch, so the distance is never negative.
            self.patch(load, start + 4 * index as u32 - (load + 8));
        }
        for literal in std::mem::take(&mut self.pool) {
            match literal {
                Literal::Number(value) => self.put(value),
                Literal::Address(target, addend) => {
                    self.relocate(RelocationKind::Absolute32, target, addend);
                    self.put(0);
                }
            }
        }
        self.code.data.extend(Some(start..self.offset()).filter(|pool| !pool.is_empty()));
    }

    pub fn finish(mut self) -> Result<Code, String> {
        self.write_pool();
        if self.offset() >= 1 << 25 {
            return Err("its code is larger than the 32 MiB that a branch can cross".into());
        }
        for (offset, reference, block) in std::mem::take(&mut self.references) {
            let target = self.labels[block.index()];
            let bits = match reference {
                Reference::Branch => branch_field(offset, target),
                Reference::Distance(origin) => target.wrapping_sub(origin),
            };
            self.patch(offset, bits);
        }
        Ok(self.code)
    }
}
