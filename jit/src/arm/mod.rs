//! The ARM back end: A32 for armv4t and armv7-a, with the soft-float AAPCS.

mod access;
mod buffer;
mod encode;
mod frame;
mod inst;
mod operands;
mod select;

use kjit_midend::ir::Cond;

use crate::emit::graph::{Graph, Kind, Word};
use crate::emit::select::{Isa, Registers, Selector};
use inst::Inst;

const FP: u8 = 11;
const IP: u8 = 12;
const SP: u8 = 13;
const LR: u8 = 14;
const PC: u8 = 15;

pub struct Arm;

impl Isa for Arm {
    type Inst = Inst;
    type Encoder = encode::ArmEncoder;

    const REGISTERS: Registers = Registers {
        arguments: &[0, 1, 2, 3],
        results: &[0, 1, 2, 3],
        caller_saved: &[0, 1, 2, 3, IP],
        // A call overwrites lr, but a function that changes it must save it like the others.
        callee_saved: &[4, 5, 6, 7, 8, 9, 10, FP, LR],
        frame_pointer: FP,
        table_scratch: &[IP],
        spill_reach: Some((inst::WORD_REACH + 1, IP)),
        for_sharing: 14,
    };

    fn select(selector: &mut Selector<Arm>, word: Word) {
        selector.node(word);
    }

    fn materialize(selector: &mut Selector<Arm>, floating: Kind, to: Word) {
        selector.floating(floating, to);
    }

    fn copy(selector: &mut Selector<Arm>, from: Word, to: Word) {
        let inst = Inst::Copy { from: selector.read(from), to: selector.write(to) };
        selector.push(inst);
    }

    fn compare(selector: &mut Selector<Arm>, compare: Word) -> Cond {
        selector.set_flags(compare)
    }

    fn choose(selector: &mut Selector<Arm>, cond: Cond, select: Word) {
        selector.conditional(cond, select);
    }

    fn is_costly(graph: &Graph, user: Word, argument: usize) -> bool {
        operands::is_costly(graph, user, argument)
    }
}
