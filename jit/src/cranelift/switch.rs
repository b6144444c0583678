//! A `switch`, as a binary search among single cases and jump tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData, types};
use kjit_midend::ir::{Block, Edge, Type, Value};

use super::Translator;
use super::jump_table::JumpTable;

/// Cases this close share a jump table.
const LARGEST_GAP: u64 = 8;
/// Up to this many cases are compared one by one.
const MOST_COMPARED: usize = 3;

type Case = (u64, clif::Block);

impl Translator<'_> {
    pub fn switch(&mut self, block: Block, value: Value, cases: &[u64], edges: &[Edge]) {
        // An edge that has arguments gets a block of its own, in which to make them.
        let mut target = |edge: &Edge| match edge.args.is_empty() {
            true => self.blocks[edge.target].unwrap(),
            false => self.builder.create_block(),
        };
        let targets: Vec<_> = edges.iter().map(&mut target).collect();
        let default = targets[cases.len()];
        let mut sorted: Vec<Case> = cases.iter().copied().zip(targets.iter().copied()).collect();
        sorted.sort_unstable();

        // The detour is for the first value after the cases, which then goes on to the default.
        let ty = self.function.ty(value);
        let spare = sorted.last().map(|last| last.0).filter(|&last| u128::from(last) < ty.mask());
        let detour = spare.filter(|_| self.steering.dispatch == Some(block));
        let detour = detour.map(|last| (last + 1, self.builder.create_block()));
        sorted.extend(detour);

        let mut groups: Vec<&[Case]> = Vec::new();
        for close in sorted.chunk_by(|a, b| b.0 - a.0 <= LARGEST_GAP) {
            groups.extend(close.chunks(if close.len() > MOST_COMPARED { close.len() } else { 1 }));
        }
        let tested = match ty {
            Type::I64 => self.value(value),
            _ => self.zero_extend(value, types::I32),
        };
        self.search(tested, &groups, default);
        if let Some((_, detour)) = detour {
            self.favour(detour, default);
        }
        for (edge, target) in edges.iter().zip(targets).filter(|(edge, _)| !edge.args.is_empty()) {
            self.builder.switch_to_block(target);
            self.jump(edge);
        }
    }

    fn search(&mut self, value: clif::Value, groups: &[&[Case]], default: clif::Block) {
        match groups {
            [] => _ = self.builder.ins().jump(default, &[]),
            [table @ [_, _, ..]] => self.table(value, table, default),
            [[(case, target)], rest @ ..] if rest.len() < MOST_COMPARED => {
                let is_equal = self.test(IntCC::Equal, value, *case);
                let next = if rest.is_empty() { default } else { self.builder.create_block() };
                self.builder.ins().brif(is_equal, *target, &[], next, &[]);
                if !rest.is_empty() {
                    self.builder.switch_to_block(next);
                    self.search(value, rest, default);
                }
            }
            _ => {
                let (low, high) = groups.split_at(groups.len() / 2);
                let is_high = self.test(IntCC::UnsignedGreaterThanOrEqual, value, high[0][0].0);
                let [above, below] = [(); 2].map(|()| self.builder.create_block());
                self.builder.ins().brif(is_high, above, &[], below, &[]);
                for (block, half) in [(below, low), (above, high)] {
                    self.builder.switch_to_block(block);
                    self.search(value, half, default);
                }
            }
        }
    }

    fn table(&mut self, value: clif::Value, cases: &[Case], default: clif::Block) {
        let first = if cases[0].0 < LARGEST_GAP { 0 } else { cases[0].0 };
        let mut targets = vec![default; (cases[cases.len() - 1].0 - first) as usize + 1];
        cases.iter().for_each(|&(case, target)| targets[(case - first) as usize] = target);
        // A value below the first wraps to one above the last.
        let mut index = value;
        if first != 0 {
            let offset = self.number_like(value, first.wrapping_neg());
            index = self.builder.ins().iadd(value, offset);
        }
        // Cranelift would clamp the index, which delays the jump. `JumpTable` takes that out.
        let is_outside = self.test(IntCC::UnsignedGreaterThanOrEqual, index, targets.len() as u64);
        let inside = self.builder.create_block();
        self.builder.ins().brif(is_outside, default, &[], inside, &[]);
        self.builder.switch_to_block(inside);
        let index = self.reinterpret(index, types::I32);
        self.jump_by_table(index, &targets, default, true);
    }

    pub fn jump_by_table(
        &mut self,
        index: clif::Value,
        to: &[clif::Block],
        default: clif::Block,
        is_checked: bool,
    ) {
        let mut call = |&block| self.builder.func.dfg.block_call(block, &[]);
        let table = JumpTableData::new(call(&default), &to.iter().map(call).collect::<Vec<_>>());
        let table = self.builder.create_jump_table(table);
        let place = self.own_location();
        self.tables
            .jump_tables
            .insert(place, JumpTable { entries: to.len() as u32 + 1, is_checked });
        self.builder.ins().br_table(index, table);
        self.own_location();
    }

    fn test(&mut self, cond: IntCC, value: clif::Value, with: u64) -> clif::Value {
        let with = self.number_like(value, with);
        self.builder.ins().icmp(cond, value, with)
    }

    fn number_like(&mut self, value: clif::Value, bits: u64) -> clif::Value {
        let is_wide = self.builder.func.dfg.value_type(value) == types::I64;
        self.constant(if is_wide { Type::I64 } else { Type::I32 }, bits.into())
    }
}
