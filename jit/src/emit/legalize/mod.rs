//! Turns a function of the IR into a graph of 32-bit words.
//!
//! | IR type | Words |
//! |---|---|
//! | `i1` | one, 0 or 1 |
//! | `i8`, `i16` | one, with any bits above the value; an operation that cares extends it first |
//! | `i32`, `f32` | one |
//! | `i64`, `f64` | a low one and a high one |

mod atomic;
mod bits;
mod call;
mod control;
mod float;
mod memory;
mod pair;
mod switch;
mod word;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use kjit_midend::ir::{self, Asm, Function, Module, Op, Slot, Symbol, Type, Value};
use kjit_midend::target::Target;

use super::build::Builder;
use super::graph::{Graph, Kind, Label, Word};
use super::order::Order;
use crate::code::TrapCause;
use control::Position;

/// The words of one value. A narrow value's `high` means nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Pair {
    low: Word,
    high: Word,
}

impl Pair {
    fn single(word: Word) -> Pair {
        Pair { low: word, high: word }
    }

    /// The two results of a node.
    fn results(first: Word) -> Pair {
        Pair { low: first, high: first.second() }
    }

    fn words(self, ty: Type) -> impl Iterator<Item = Word> {
        [self.low, self.high].into_iter().take(ty.bytes().div_ceil(4) as usize)
    }
}

fn is_wide(ty: Type) -> bool {
    ty.bits() == 64
}

struct Legalizer<'a> {
    module: &'a Module,
    function: &'a Function,
    target: Target,
    order: &'a Order,
    build: Builder,
    values: SecondaryMap<Value, Option<Pair>>,
    slots: SecondaryMap<Slot, PackedOption<Word>>,
    /// The first block of the graph for each block of the IR.
    labels: SecondaryMap<ir::Block, PackedOption<Label>>,
    edges_into: SecondaryMap<ir::Block, u32>,
    positions: SecondaryMap<Label, Position>,
    inner_blocks: u32,
    entry: call::EntryState,
}

pub fn run(module: &Module, symbol: Symbol) -> Result<Graph, String> {
    let function = module.body(symbol).ok_or("it has no body")?;
    let order = Order::new(module, function);
    let mut graph = Graph::new(module.target, symbol);
    graph.frame.align = if module.target.back_end.is_arm() { 8 } else { 16 };
    let mut legalizer = Legalizer {
        module,
        function,
        target: module.target,
        order: &order,
        build: Builder::new(graph),
        values: SecondaryMap::with_capacity(function.values.len()),
        slots: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        edges_into: SecondaryMap::new(),
        positions: SecondaryMap::new(),
        inner_blocks: 0,
        entry: call::EntryState::default(),
    };
    legalizer.create_blocks();
    legalizer.receive_arguments();
    legalizer.place_slots();
    for &block in &order.blocks {
        legalizer.block(block)?;
    }
    let Legalizer { build: Builder { mut graph, .. }, positions, .. } = legalizer;
    graph.order = graph.blocks.keys().collect();
    graph.order.sort_by_key(|&label| positions[label]);
    Ok(graph)
}

impl Legalizer<'_> {
    fn block(&mut self, block: ir::Block) -> Result<(), String> {
        let function = self.function;
        self.build.block = self.label(block);
        for &inst in &function[block].insts {
            if function.ty(inst) == Type::I128 {
                return Err(format!("{} has no 128-bit integers", self.target));
            }
            self.build.loc = function[inst].loc;
            self.values[inst] = self.instruction(inst);
        }
        self.build.loc = function[block].terminator_loc;
        self.terminator(&function[block].terminator);
        Ok(())
    }

    fn instruction(&mut self, inst: Value) -> Option<Pair> {
        let function = self.function;
        let ir::ValueData { op, ty, args, .. } = &function[inst];
        let ty = *ty;
        match *op {
            Op::Store(access) => self.store_value(args[0], args[1], access),
            Op::MemCopy(access) => {
                let [to, from, length] = [0, 1, 2].map(|index| self.word(args[index]));
                self.copy(to, from, length, access);
            }
            Op::MemMove => {
                let arguments = [0, 1, 2].map(|index| Pair::single(self.word(args[index])));
                self.call_helper("memmove", Type::I32, &arguments, Type::Void, 0);
            }
            Op::MemSet(access) => {
                let [to, byte, length] = [0, 1, 2].map(|index| self.word(args[index]));
                self.fill(to, byte, length, access);
            }
            Op::Atomic(op) => return self.atomic(op, ty, args),
            Op::Call(ref signature) => return self.call(signature, args[0], &args[1..]),
            Op::Asm(ref asm) => self.asm(asm),
            Op::Assume | Op::Prefetch => {}
            Op::VaStart => self.va_start(args[0]),
            Op::StackRestore => {
                let saved = self.word(args[0]);
                self.build.graph.frame.dynamic = true;
                self.build.append(Kind::SetStackPointer, &[saved]);
            }
            _ => return Some(self.computation(op, ty, args)),
        }
        None
    }

    fn computation(&mut self, op: &Op, ty: Type, args: &[Value]) -> Pair {
        match *op {
            Op::Unary(op) => self.unary(op, ty, args[0]),
            Op::Binary(op) => {
                let (left, right) = (self.pair(args[0]), self.pair(args[1]));
                self.binary(op, ty, left, right)
            }
            Op::Compare(cond) => {
                let (left, right) = (self.pair(args[0]), self.pair(args[1]));
                Pair::single(self.compare(cond, self.function.ty(args[0]), left, right))
            }
            Op::FloatCompare(cond) => Pair::single(self.compare_floats(cond, args[0], args[1])),
            Op::Cast(op) => self.cast(op, ty, args[0]),
            Op::Select => {
                let (condition, if_true, if_false) =
                    (self.word(args[0]), self.pair(args[1]), self.pair(args[2]));
                self.select(condition, ty, if_true, if_false)
            }
            Op::Load(access) => self.load_value(ty, args[0], access),
            Op::AsmOutput(output) => self.asm_output(ty, args[0], output as usize),
            Op::IsConstant => self.constant(0),
            Op::Alloca => Pair::single(self.alloca(args[0])),
            Op::StackSave => Pair::single(self.build.append(Kind::StackPointer, &[])),
            _ => unreachable!("{op:?} is not an instruction with a result"),
        }
    }

    fn asm(&mut self, asm: &Asm) {
        if !asm.is_empty() {
            let trap = self.build.graph.traps.push(TrapCause::Asm(asm.template.clone()));
            self.build.append(Kind::Trap(trap), &[]);
        }
    }

    /// An output is its tied input, or else zero. Zero also makes an `asm goto` fall through.
    fn asm_output(&mut self, ty: Type, asm: Value, output: usize) -> Pair {
        let data = &self.function[asm];
        let Op::Asm(asm) = &data.op else { unreachable!("an output belongs to an asm") };
        let Some(input) = asm.tied_argument(output).map(|index| data.args[index]) else {
            return self.constant(0);
        };
        let (value, from) = (self.pair(input), self.function.ty(input));
        self.resize(value, from, ty, false)
    }

    fn pair(&mut self, value: Value) -> Pair {
        if let Some(pair) = self.values[value] {
            return pair;
        }
        let pair = match self.function[value].op {
            Op::Const { low, .. } => self.constant(low),
            Op::SymbolAddr(symbol) => Pair::single(self.build.pure(Kind::Symbol(symbol, 0), &[])),
            Op::SlotAddr(slot) => {
                Pair::single(self.slots[slot].expect("each slot in use has a place"))
            }
            _ => unreachable!("{value} is used before it is defined"),
        };
        self.values[value] = Some(pair);
        pair
    }

    fn word(&mut self, value: Value) -> Word {
        self.pair(value).low
    }

    fn constant(&mut self, bits: u64) -> Pair {
        Pair {
            low: self.build.constant(bits as u32),
            high: self.build.constant((bits >> 32) as u32),
        }
    }

    fn constant_of(&self, pair: Pair) -> Option<u64> {
        let graph = &self.build.graph;
        Some(u64::from(graph.constant(pair.high)?) << 32 | u64::from(graph.constant(pair.low)?))
    }
}
