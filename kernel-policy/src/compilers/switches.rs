//! The `switch` statements that a compiler dispatches through a helper, as gcc does for Thumb-1.

use kjit_midend::ir::{Block, Function, Terminator};

use super::Example::Names;
use super::{Builds, Column, Rule};

/// With fewer ways than this, gcc compares or tests bits.
const FEWEST_WAYS: usize = 4;
/// At `-Os`, a table has at most this many entries for each case.
const SPARSEST: u64 = 3;
/// A table of bytes reaches this many instructions.
const REACH_OF_BYTES: usize = 255;

/// It is given about the number of instructions in the arms.
type Test = fn(usize) -> bool;

pub(super) const RULES: &[Rule<Test>] = &[
    Rule {
        name: "dense switch with short arms",
        example: Names(
            "void f(int c) { switch (c) { case 0: tick(); break; case 1: use(1); break; \
             case 2: use(7); tick(); break; case 3: die(); } }",
        ),
        applies: |size| size <= REACH_OF_BYTES,
    },
    Rule {
        name: "dense switch with long arms",
        example: Names(
            "void f(int c) { switch (c) { case 0: tick(); break; case 1: LONG(1); break; \
             case 2: LONG(7); break; case 3: LONG(9); } }",
        ),
        applies: |size| size > REACH_OF_BYTES,
    },
];

/// Whether some build has such a helper at all.
pub fn has_helpers(column: &Column) -> bool {
    !column.holding(RULES, |_| true).is_empty()
}

/// The helpers that the end of a block calls, each with builds that call it.
pub fn helpers<'c>(
    function: &Function,
    block: Block,
    column: &'c Column,
) -> &'c [(&'static str, Builds)] {
    let Terminator::Switch { cases, edges, .. } = &function[block].terminator else { return &[] };
    let mut arms: Vec<(u64, Block)> =
        cases.iter().zip(edges).map(|(&c, e)| (c, e.target)).collect();
    // Arms that only choose a value become a table of values, which needs no helper.
    let acts =
        |arm: Block| function[arm].insts.iter().any(|&it| function[it].op.has_side_effects());
    arms.retain(|&(_, arm)| Some(arm) != edges.last().map(|default| default.target) && acts(arm));
    arms.sort_unstable();
    let distinct = |arms: &[(u64, Block)]| {
        let mut blocks: Vec<Block> = arms.iter().map(|&(_, arm)| arm).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    };
    let is_table = |run: &[(u64, Block)]| {
        run[run.len() - 1].0 - run[0].0 < SPARSEST * run.len() as u64
            && distinct(run).len() >= FEWEST_WAYS
    };
    let lengths = [FEWEST_WAYS, 2 * FEWEST_WAYS, arms.len().max(1)];
    if !lengths.into_iter().any(|length| arms.windows(length).any(is_table)) {
        return &[];
    }
    let insts = distinct(&arms).into_iter().flat_map(|arm| &function[arm].insts);
    let size = insts.map(|&inst| 1 + function[inst].args.len()).sum();
    let rule = RULES.iter().find(|rule| (rule.applies)(size));
    rule.map_or(&[], |rule| column.helpers(rule.name))
}
