//! Chooses the instructions to translate together, and says where the flags are still needed.
//!
//! A region follows the jumps that have been taken, through calls and returns too.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::History;
use crate::interpreter::inst::{Data, DataOp, Inst, Op, Shift};

const LARGEST_REGION: usize = 1500;
/// How far ahead a use of the flags is sought before one is assumed.
const FLAG_SEARCH: usize = 64;

#[derive(Default)]
pub struct Region {
    pub indices: BTreeSet<usize>,
    /// Those that are jumped to.
    pub labels: BTreeSet<usize>,
    /// The labels that can be reached by their address: from outside, or by an indirect jump.
    pub entries: BTreeSet<usize>,
}

/// The index that a direct branch leads to. It may be out of range.
pub fn branch_target(index: usize, offset: i32) -> usize {
    index.wrapping_add_signed(offset as isize / 4)
}

/// Whether only the interpreter runs it.
pub fn is_left_out(inst: &Inst) -> bool {
    use Inst::{ClearExclusive, LoadExclusive, Refused, StoreExclusive, Swap};
    matches!(
        inst,
        Refused | Swap { .. } | LoadExclusive { .. } | StoreExclusive { .. } | ClearExclusive
    )
}

impl Region {
    pub(super) fn around(start: usize, ops: &[Op], history: &[History]) -> Region {
        let mut targets: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (index, word) in history.iter().enumerate().filter(|(_, word)| word.is_jumped_to) {
            targets.entry(word.came_from as usize).or_default().push(index);
        }
        let mut region = Region::default();
        let mut queue = VecDeque::from([(start, true)]);
        while let Some((label, is_entry)) = queue.pop_front() {
            let is_taken = history.get(label).is_some_and(|word| word.is_jumped_to);
            let is_full = |region: &Region| region.indices.len() >= LARGEST_REGION;
            if !is_taken || (is_full(&region) && !region.indices.contains(&label)) {
                continue;
            }
            region.labels.insert(label);
            region.entries.extend(is_entry.then_some(label));
            for (index, op) in ops.iter().enumerate().skip(label) {
                if is_full(&region) || !region.indices.insert(index) || is_left_out(&op.inst) {
                    break;
                }
                match op.inst {
                    // The head of a loop is where the interpreter hands back.
                    Inst::Branch { offset, .. } => {
                        queue.push_back((branch_target(index, offset), offset <= 0));
                    }
                    _ if op.writes_pc => {
                        let seen = targets.get(&index).into_iter().flatten();
                        queue.extend(seen.map(|&target| (target, true)));
                    }
                    _ => {}
                }
                if let Inst::Branch { link: true, .. } | Inst::BranchRegister { link: true, .. } =
                    op.inst
                {
                    queue.push_back((index + 1, true));
                }
                if op.writes_pc && op.passes == u16::MAX {
                    break;
                }
            }
        }
        region
    }
}

/// Whether any of the flags as they are before this instruction may yet be read.
pub fn needs_flags(ops: &[Op], index: usize) -> bool {
    let (mut work, mut seen) = (vec![(index, 0b1111)], FxHashSet::default());
    while let Some((index, unchanged)) = work.pop() {
        if unchanged == 0 || !seen.insert((index, unchanged)) {
            continue;
        }
        let Some(op) = ops.get(index).filter(|_| seen.len() < FLAG_SEARCH) else { return true };
        let (reads, writes) = flags_of(op);
        if reads & unchanged != 0 {
            return true;
        }
        let always = op.passes == u16::MAX;
        let unchanged = if always { unchanged & !writes } else { unchanged };
        match op.inst {
            Inst::Branch { offset, .. } => work.push((branch_target(index, offset), unchanged)),
            _ if op.writes_pc => return true,
            _ => {}
        }
        work.extend((!(always && op.writes_pc)).then_some((index + 1, unchanged)));
    }
    false
}

/// The flags, as NZCV from bit 3 down, on which its results depend and which it surely replaces.
fn flags_of(op: &Op) -> (u8, u8) {
    const CARRY: u8 = 0b0010;
    let matters =
        |flag: &u8| (0..16).any(|all| (op.passes >> all ^ op.passes >> (all ^ flag)) & 1 != 0);
    let tested: u8 = [1, 2, 4, 8].into_iter().filter(matters).sum();
    let of_data = |Data { op, sets_flags, .. }: Data| {
        use DataOp::*;
        let is_logical = matches!(op, And | Eor | Tst | Teq | Orr | Mov | Bic | Mvn);
        let writes = if is_logical { 0b1100 } else { 0b1111 };
        (if matches!(op, Adc | Sbc | Rsc) { CARRY } else { 0 }, if sets_flags { writes } else { 0 })
    };
    let (reads, writes) = match op.inst {
        Inst::CompareImmediate { .. } | Inst::CompareRegister { .. } => (0, 0b1111),
        Inst::DataShifted { data, shift: Shift::ThroughCarry, .. } => (CARRY, of_data(data).1),
        Inst::TransferRegister { shift: Shift::ThroughCarry, .. } => (CARRY, 0),
        Inst::DataImmediate { data, .. }
        | Inst::DataRegister { data, .. }
        | Inst::DataShifted { data, .. }
        | Inst::DataShiftedByRegister { data, .. } => of_data(data),
        _ => (0, 0),
    };
    (tested | reads, writes)
}
