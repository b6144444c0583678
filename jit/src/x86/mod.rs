//! The i686 back end. It uses the Pentium Pro's integer instructions, and x87 only to pass a
//! floating result.

mod buffer;
mod encode;
mod frame;
mod inst;
mod operands;
mod select;

use kjit_midend::ir::Cond;

use crate::emit::graph::{Graph, Kind, Word};
use crate::emit::select::{Isa, Registers, Selector};
use inst::{Inst, RegOrMem};

const EAX: u8 = 0;
const ECX: u8 = 1;
const EDX: u8 = 2;
const EBX: u8 = 3;
const ESP: u8 = 4;
const EBP: u8 = 5;
const ESI: u8 = 6;
const EDI: u8 = 7;

/// The registers below this number have a low byte that instructions can name.
const BYTE_REGISTERS: u8 = 4;

pub struct X86;

impl Isa for X86 {
    type Inst = Inst;
    type Encoder = encode::X86Encoder;

    const REGISTERS: Registers = Registers {
        arguments: &[EAX, EDX, ECX],
        results: &[EAX, EDX],
        caller_saved: &[EAX, ECX, EDX],
        callee_saved: &[EBX, EBP, ESI, EDI],
        frame_pointer: EBP,
        table_scratch: &[],
        spill_reach: None,
        for_sharing: 0,
    };

    fn select(selector: &mut Selector<X86>, word: Word) {
        selector.node(word);
    }

    fn materialize(selector: &mut Selector<X86>, floating: Kind, to: Word) {
        selector.floating(floating, to);
    }

    fn copy(selector: &mut Selector<X86>, from: Word, to: Word) {
        let inst = Inst::Move {
            bytes: 4,
            from: selector.source(from),
            to: RegOrMem::Operand(selector.write(to)),
        };
        selector.push(inst);
    }

    fn compare(selector: &mut Selector<X86>, compare: Word) -> Cond {
        selector.set_flags(compare)
    }

    fn choose(selector: &mut Selector<X86>, cond: Cond, select: Word) {
        selector.conditional_move(cond, select);
    }

    fn is_costly(_: &Graph, _: Word, _: usize) -> bool {
        false
    }
}
