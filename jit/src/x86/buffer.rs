//! Collects x86 code whose jumps do not have a size yet, and makes each as short as it can be.
//!
//! A jump or an alignment holds one byte until `finish`, which keeps every recorded offset on one
//! side of it.

use kjit_midend::ir::Symbol;
use regalloc2::Block;

use super::inst::Immediate;
use crate::code::{Code, Relocation, RelocationKind, RelocationTarget};

pub const LOOP_ALIGNMENT: u32 = 16;

/// Intel's recommended no-ops, by length.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

#[derive(Clone, Copy)]
enum Elastic {
    /// The condition is its number in the encoding.
    Jump {
        condition: Option<u8>,
        to: Block,
    },
    Align,
}

struct Gap {
    offset: u32,
    content: Elastic,
    size: u32,
    /// How much this gap and those before it add to later offsets.
    growth: u32,
}

pub struct Buffer {
    pub code: Code,
    function: Symbol,
    labels: Vec<u32>,
    gaps: Vec<Gap>,
    /// The relocation that refers to each table, and its entries.
    tables: Vec<(usize, Vec<Block>)>,
}

impl Buffer {
    pub fn new(function: Symbol, blocks: usize) -> Buffer {
        let code = Code { align: LOOP_ALIGNMENT, ..Code::default() };
        Buffer { code, function, labels: vec![0; blocks], gaps: Vec::new(), tables: Vec::new() }
    }

    pub fn offset(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.code.bytes.extend_from_slice(bytes);
    }

    /// A word that the linker fills in.
    pub fn relocated(&mut self, kind: RelocationKind, target: RelocationTarget, addend: i64) {
        self.code.relocations.push(Relocation { offset: self.offset(), kind, target, addend });
        self.put(&[0; 4]);
    }

    pub fn immediate(&mut self, immediate: Immediate, bytes: u8) {
        match immediate.symbol {
            Some(symbol) => {
                self.relocated(
                    RelocationKind::Absolute32,
                    RelocationTarget::Symbol(symbol),
                    immediate.value.into(),
                );
            }
            None => self.put(&immediate.value.to_le_bytes()[..bytes.into()]),
        }
    }

    /// The address of a table, which goes after the code.
    pub fn table_address(&mut self, entries: Vec<Block>) {
        self.tables.push((self.code.relocations.len(), entries));
        self.own_address(0);
    }

    fn own_address(&mut self, offset: u32) {
        self.immediate(Immediate { symbol: Some(self.function), value: offset as i32 }, 4);
    }

    pub fn bind(&mut self, block: Block) {
        self.labels[block.index()] = self.offset();
    }

    pub fn jump(&mut self, condition: Option<u8>, to: Block) {
        self.gap(Elastic::Jump { condition, to }, if condition.is_some() { 6 } else { 5 });
    }

    pub fn align(&mut self) {
        self.gap(Elastic::Align, LOOP_ALIGNMENT - 1);
    }

    fn gap(&mut self, content: Elastic, size: u32) {
        self.gaps.push(Gap { offset: self.offset(), content, size, growth: 0 });
        self.put(&[0]);
    }

    fn final_offset(&self, offset: u32) -> u32 {
        let before = self.gaps.partition_point(|gap| gap.offset < offset);
        offset.wrapping_add(before.checked_sub(1).map_or(0, |last| self.gaps[last].growth))
    }

    /// Until `settle`, padding counts as the most that it can be, so a jump that is in range stays
    /// in range.
    fn measure(&mut self, settle: bool) {
        let mut growth = 0u32;
        for gap in &mut self.gaps {
            if settle && matches!(gap.content, Elastic::Align) {
                gap.size = gap.offset.wrapping_add(growth).wrapping_neg() % LOOP_ALIGNMENT;
            }
            // The gap holds one byte already, so padding of none makes the code shrink.
            growth = growth.wrapping_add(gap.size).wrapping_sub(1);
            gap.growth = growth;
        }
    }

    fn distance(&self, gap: &Gap, to: Block) -> i32 {
        self.final_offset(self.labels[to.index()]).wrapping_sub(self.final_offset(gap.offset + 1))
            as i32
    }

    fn shorten_jumps(&mut self) {
        // Two rounds find nearly all, and a fixed number keeps the time in proportion.
        for _ in 0..2 {
            self.measure(false);
            for index in 0..self.gaps.len() {
                if let Elastic::Jump { to, .. } = self.gaps[index].content
                    && i8::try_from(self.distance(&self.gaps[index], to)).is_ok()
                {
                    self.gaps[index].size = 2;
                }
            }
        }
        self.measure(true);
    }

    fn fill(&self, gap: &Gap, bytes: &mut Vec<u8>) {
        let Elastic::Jump { condition, to } = gap.content else {
            let lengths = [gap.size.min(8), gap.size.saturating_sub(8)]
                .into_iter()
                .filter(|&length| length != 0);
            return bytes.extend(lengths.flat_map(|length| NOPS[length as usize - 1]));
        };
        match (condition, gap.size) {
            (None, 2) => bytes.push(0xeb),
            (None, _) => bytes.push(0xe9),
            (Some(condition), 2) => bytes.push(0x70 | condition),
            (Some(condition), _) => bytes.extend([0x0f, 0x80 | condition]),
        }
        bytes.extend(&self.distance(gap, to).to_le_bytes()[..if gap.size == 2 { 1 } else { 4 }]);
    }

    pub fn finish(mut self) -> Code {
        self.shorten_jumps();
        let mut code = std::mem::take(&mut self.code);
        let mut bytes = Vec::with_capacity(code.bytes.len() + 4 * self.gaps.len());
        let mut copied = 0;
        for gap in &self.gaps {
            bytes.extend_from_slice(&code.bytes[copied..gap.offset as usize]);
            self.fill(gap, &mut bytes);
            copied = gap.offset as usize + 1;
        }
        bytes.extend_from_slice(&code.bytes[copied..]);
        let relocations = code.relocations.iter_mut().map(|relocation| &mut relocation.offset);
        let locations = code.locations.iter_mut().map(|(offset, _)| offset);
        for offset in
            relocations.chain(locations).chain(code.traps.iter_mut().map(|(offset, _)| offset))
        {
            *offset = self.final_offset(*offset);
        }
        self.code = Code { bytes, ..code };
        self.write_tables();
        self.code
    }

    fn write_tables(&mut self) {
        if self.tables.is_empty() {
            return;
        }
        let start = self.offset();
        self.code.bytes.resize(start.next_multiple_of(4) as usize, 0);
        for (reference, entries) in std::mem::take(&mut self.tables) {
            self.code.relocations[reference].addend = self.offset().into();
            for entry in entries {
                self.own_address(self.final_offset(self.labels[entry.index()]));
            }
        }
        self.code.data.push(start..self.offset());
    }
}
