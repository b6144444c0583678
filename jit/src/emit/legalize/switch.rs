//! Turns a switch into jump tables where its cases are dense, and a binary search between them.

use kjit_midend::ir::{Cond, Edge, Linkage, Type, Value};
use rustc_hash::FxHashMap;

use super::{Legalizer, is_wide};
use crate::emit::graph::{Alu, Exit, Label, Word};

/// Fewer ranges than this are tested one by one.
const SMALLEST_TABLE: usize = 4;

/// A table may have this many entries for each range that it replaces.
const ENTRIES_PER_RANGE: usize = 10;

#[derive(Clone, Copy)]
enum Destination<'a> {
    Edge(&'a Edge),
    /// A block that only this range reaches, in which the search goes on in another word.
    Block(Label),
}

#[derive(Clone, Copy)]
struct Range<'a> {
    first: u32,
    last: u32,
    to: Destination<'a>,
}

/// Merges neighbouring cases that take the same edge.
fn ranges<'a>(cases: &[(u64, &'a Edge)]) -> Vec<Range<'a>> {
    let runs = cases.chunk_by(|before, after| before.0 + 1 == after.0 && before.1 == after.1);
    let range = |run: &[(u64, &'a Edge)]| Range {
        first: run[0].0 as u32,
        last: run[run.len() - 1].0 as u32,
        to: Destination::Edge(run[0].1),
    };
    runs.map(range).collect()
}

impl Legalizer<'_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[u64], edges: &[Edge]) {
        let (ty, value, default) = (self.function.ty(value), self.pair(value), &edges[cases.len()]);
        let mut cases: Vec<_> = cases.iter().copied().zip(edges).collect();
        cases.sort_unstable_by_key(|&(case, _)| case);
        if !is_wide(ty) {
            let value = self.resize(value, ty, Type::I32, false).low;
            return self.search(value, &ranges(&cases), default);
        }
        // A 64-bit switch is one on the high word, and within each of its cases one on the low
        // word.
        let groups: Vec<_> = cases
            .chunk_by(|a, b| a.0 >> 32 == b.0 >> 32)
            .map(|group| (group, self.add_inner_block()))
            .collect();
        let highs = groups.iter().map(|&(group, block)| {
            let high = (group[0].0 >> 32) as u32;
            Range { first: high, last: high, to: Destination::Block(block) }
        });
        self.search(value.high, &highs.collect::<Vec<_>>(), default);
        for (group, block) in groups {
            self.continue_in(block);
            self.search(value.low, &ranges(group), default);
        }
    }

    fn search(&mut self, value: Word, ranges: &[Range], default: &Edge) {
        if ranges.len() < SMALLEST_TABLE {
            return self.test_each(value, ranges, default);
        }
        let span = ranges[ranges.len() - 1].last - ranges[0].first;
        if self.may_use_tables() && (span as usize) < ranges.len() * ENTRIES_PER_RANGE {
            return self.table(value, ranges, default);
        }
        // Cutting at a wide gap keeps a dense run of cases in one piece.
        let gap = |index: usize| ranges[index].first - ranges[index - 1].last;
        let cut =
            (1..ranges.len()).find(|&index| gap(index) > span / 2).unwrap_or(ranges.len() / 2);
        let (below, above) = (self.add_inner_block(), self.add_inner_block());
        let condition = self.build.compare_const(Cond::Ult, value, ranges[cut].first);
        self.branch(condition, below, above);
        for (block, half) in [(below, &ranges[..cut]), (above, &ranges[cut..])] {
            self.continue_in(block);
            self.search(value, half, default);
        }
    }

    /// An x86 table refers to its function by symbol, which for a weak function may name another
    /// definition.
    fn may_use_tables(&self) -> bool {
        self.target.back_end.is_arm()
            || self.module.symbols[self.build.graph.symbol].linkage != Linkage::Weak
    }

    fn test_each(&mut self, value: Word, ranges: &[Range], default: &Edge) {
        for range in ranges {
            let condition = if range.first == range.last {
                self.build.compare_const(Cond::Eq, value, range.first)
            } else {
                // A value below the range wraps to a large one, so one test covers both ends:
                //     case 3 ... 7:    =>    x - 3 <=u 4
                let distance = self.build.alu_const(Alu::Sub, value, range.first);
                self.build.compare_const(Cond::Ule, distance, range.last - range.first)
            };
            let (found, otherwise) = (self.destination(range.to), self.add_inner_block());
            self.branch(condition, found, otherwise);
            self.continue_in(otherwise);
        }
        self.jump(self.build.block, default);
    }

    fn table(&mut self, value: Word, ranges: &[Range], default: &Edge) {
        // A few more entries are cheaper than a subtraction.
        let first = if ranges[0].first < 4 { 0 } else { ranges[0].first };
        let last = ranges[ranges.len() - 1].last - first;
        let index = self.build.alu_const(Alu::Sub, value, first);
        // `switch (x & 7)` with eight cases needs no test of the bounds.
        if self.build.graph.largest(index) > last {
            let (inside, outside) = (self.add_inner_block(), self.edge_block(default, false));
            let condition = self.build.compare_const(Cond::Ule, index, last);
            self.branch(condition, inside, outside);
            self.continue_in(inside);
        }
        let mut successors = Vec::new();
        // Entries that take one edge share the block that passes its arguments.
        let mut made = FxHashMap::default();
        let mut successor = |this: &mut Self, to: Destination| {
            let mut make = || *successors.push_mut(this.destination(to));
            match to {
                Destination::Edge(edge) => {
                    *made.entry((edge.target, edge.args.clone())).or_insert_with(make)
                }
                Destination::Block(_) => make(),
            }
        };
        // The default is a successor even if no entry leads to it, so that every block of the graph
        // has a way in.
        let mut entries = vec![successor(self, Destination::Edge(default)); last as usize + 1];
        for range in ranges {
            entries[(range.first - first) as usize..=(range.last - first) as usize]
                .fill(successor(self, range.to));
        }
        self.end_block(self.build.block, Exit::Table(entries), &[index], &successors);
    }

    fn destination(&mut self, to: Destination) -> Label {
        match to {
            Destination::Edge(edge) => self.edge_block(edge, false),
            Destination::Block(block) => block,
        }
    }
}
