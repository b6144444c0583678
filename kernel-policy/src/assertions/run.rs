//! Runs the code along a route, on chosen inputs.
//!
//! An input is a value that no compiler can know: a parameter of the first function, memory, or
//! the result of an `asm` or of a call to another file. Where a compiler may know more than the run
//! does, the value is `None`, and the run goes on only if its way does not depend on that.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::Bounds;
use kjit_midend::ir::{
    BinaryOp, Block, Linkage, Module, Op, Symbol, Terminator, Type, UnaryOp, Value, eval,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_assertion;
use super::memory::{Byte, Known, Memory, Object};
use super::route::Leg;
use crate::compilers::view::View;

/// A loop is stepped over once the run has been round it this often.
const MOST_TRIPS: u32 = 70;
const LONGEST_COPY: u128 = 1024;

/// Compilers know what the functions of the C library whose names start so give for constants.
const LIBRARY: &[&str] = &["str", "mem", "bcmp", "ffs", "abs", "labs", "llabs", "snprintf"];

/// An instruction or a parameter, in its function.
pub type Site = (Symbol, Value);

/// The values of inputs. Any other has one that follows from its site.
pub type Choices = FxHashMap<Site, u128>;

#[derive(Clone, Copy)]
pub struct Input {
    pub site: Site,
    pub ty: Type,
    pub bits: u128,
    /// It is the result of a function of this file, which a compiler may inline.
    pub is_local: bool,
}

/// Two numbers that the run compared.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub inputs: u64,
    pub sides: [u128; 2],
}

/// A `__builtin_constant_p` to which the run answered no.
#[derive(Clone, Copy)]
pub struct Question {
    pub site: Site,
    pub operand: Known,
    /// A hash of every choice of way before it.
    pub path: u64,
}

#[derive(Default)]
pub struct Trace {
    pub has_arrived: bool,
    /// The leg, and the rank of the block, at which it went astray.
    pub progress: (usize, usize),
    /// The inputs of the condition that sent it astray.
    pub blame: u64,
    pub inputs: Vec<Input>,
    pub comparisons: Vec<Comparison>,
    pub questions: Vec<Question>,
    pub steps: usize,
}

/// What the runs in one module share.
pub struct World<'a> {
    pub module: &'a Module,
    /// The questions to which a compiler may answer yes.
    pub doubted: FxHashSet<Site>,
    /// For each function that was called: whether it looks outside the file, and its result.
    results: FxHashMap<Symbol, (bool, Option<Bounds>)>,
}

impl<'a> World<'a> {
    pub fn new(module: &'a Module) -> World<'a> {
        World { module, doubted: FxHashSet::default(), results: FxHashMap::default() }
    }

    pub fn run(&mut self, route: &[Leg], choices: &Choices) -> Trace {
        let mut run = Run {
            memory: Memory::new(self.module),
            world: self,
            choices,
            leg: &route[0],
            values: SecondaryMap::new(),
            path: 0,
            trace: Trace::default(),
        };
        run.trace.has_arrived = run.follow(route).is_some();
        run.trace
    }

    fn result_of(&mut self, callee: Symbol) -> Option<(bool, Option<Bounds>)> {
        let module = self.module;
        let body =
            module.body(callee).filter(|_| module.symbols[callee].linkage != Linkage::Weak)?;
        Some(*self.results.entry(callee).or_insert_with(|| {
            let view = View::new(module, body);
            let returned = body.layout.iter().filter_map(|&block| match body[block].terminator {
                Terminator::Return(value) => view.bounds(value?),
                _ => None,
            });
            let looks_out = |inst: Value| match body.direct_callee(inst) {
                Some(other) => module.body(other).is_none() && !is_assertion(module, other),
                None => matches!(body[inst].op, Op::Call(_) | Op::Asm(_)),
            };
            (body.insts().any(looks_out), returned.reduce(Bounds::union))
        }))
    }
}

struct Run<'r, 'a> {
    world: &'r mut World<'a>,
    choices: &'r Choices,
    leg: &'r Leg<'r>,
    values: SecondaryMap<Value, Option<Known>>,
    memory: Memory<'a>,
    path: u64,
    trace: Trace,
}

/// Control flow. `None` means that the run went astray.
impl<'r> Run<'r, '_> {
    fn follow(&mut self, route: &'r [Leg<'r>]) -> Option<()> {
        let mut passed: Vec<Option<Known>> = Vec::new();
        for (number, leg) in route.iter().enumerate() {
            (self.leg, self.trace.progress) = (leg, (number, 0));
            self.values.clear();
            let function = leg.function;
            for (index, &param) in function[function.entry()].params.iter().enumerate() {
                self.values[param] = match &leg.apart {
                    Some(known) => known[index].map(|bounds| within(self.input(param), bounds)),
                    None if number == 0 => Some(self.input(param)),
                    None => passed.get(index).copied().flatten(),
                };
            }
            self.walk()?;
            passed = function[leg.call].args[1..].iter().map(|&arg| self.value(arg)).collect();
        }
        Some(())
    }

    fn walk(&mut self) -> Option<()> {
        let (leg, function) = (self.leg, self.leg.function);
        let (mut block, mut visits) = (function.entry(), SecondaryMap::<Block, u32>::new());
        loop {
            visits[block] += 1;
            self.trace.progress.1 = self.trace.progress.1.max(leg.flow.cfg.rank(block));
            self.trace.steps += 1 + function[block].insts.len();
            self.turn(block.as_u32().into());
            for &inst in &function[block].insts {
                if inst == leg.call {
                    return Some(());
                }
                self.values[inst] = self.execute(inst);
                let is_zero = |value: Option<Known>| value.is_some_and(|it| it.bits == 0);
                if function[inst].op == Op::Assume && is_zero(self.value(function[inst].args[0])) {
                    return None;
                }
            }
            let terminator = &function[block].terminator;
            let operand = match terminator.operand() {
                Some(operand) => self.value(operand),
                None => Some(Known { bits: 0, inputs: 0 }),
            };
            self.trace.blame = operand.map_or(0, |it| it.inputs);
            let Some(operand) = operand.filter(|_| visits[block] <= MOST_TRIPS) else {
                // A loop with no way out would be stepped over for ever.
                (visits[block] <= 2 * MOST_TRIPS).then_some(())?;
                block = self.step_over(block)?;
                continue;
            };
            if let Terminator::Switch { cases, .. } = terminator {
                cases.iter().for_each(|&case| self.compared(operand, case.into()));
            }
            let edge = terminator.edge_for(operand.bits)?;
            leg.leads_there.contains(edge.target).then_some(())?;
            let args: Vec<_> = edge.args.iter().map(|&arg| self.value(arg)).collect();
            for (&param, arg) in function[edge.target].params.iter().zip(args) {
                self.values[param] = arg;
            }
            block = edge.target;
        }
    }

    /// Goes to the block in which all the ways from a fork meet again, and forgets what they
    /// compute. It fails if one of them may miss the call, or is the one that makes it.
    fn step_over(&mut self, fork: Block) -> Option<Block> {
        let (leg, function) = (self.leg, self.leg.function);
        let (loops, module) = (leg.flow.loops(), self.world.module);
        // Inner loops come first, so that the search does not run on past the place where they end.
        let order = |block: Block| {
            let depth = loops.innermost(block).map_or(0, |id| loops[id].depth);
            (Reverse(depth), leg.flow.cfg.rank(block), block)
        };
        // A way that ends in a failed check is not one that working code takes.
        let is_failed_check = |block: Block| {
            let mut callees =
                function[block].insts.iter().filter_map(|&it| function.direct_callee(it));
            callees
                .any(|it| is_assertion(module, it) || module.symbols[it].name.contains("fortify"))
                && matches!(function[block].terminator, Terminator::Trap(_))
        };
        let (mut seen, mut ahead, mut block) = (EntitySet::new(), BTreeSet::new(), fork);
        let mut has_writes = false;
        seen.insert(fork);
        loop {
            for next in function[block].terminator.successors() {
                if !leg.leads_there.contains(next) {
                    is_failed_check(next).then_some(())?;
                } else if seen.insert(next) {
                    ahead.insert(order(next));
                }
                function[next].params.iter().for_each(|&param| self.values[param] = None);
            }
            for &inst in &function[block].insts {
                has_writes |= function[inst].op.writes_memory() && block != fork;
            }
            (_, _, block) = ahead.pop_first()?;
            if ahead.is_empty() {
                break;
            }
            (block != leg.block).then_some(())?;
            self.trace.steps += 1 + function[block].insts.len();
            function[block].insts.iter().for_each(|&inst| self.values[inst] = None);
        }
        if has_writes {
            self.memory.forget();
        }
        Some(block)
    }

    fn turn(&mut self, way: u64) {
        self.path = (self.path.rotate_left(5) ^ way).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn compared(&mut self, left: Known, right: u128) {
        let comparison = Comparison { inputs: left.inputs, sides: [left.bits, right] };
        self.trace.comparisons.extend((left.inputs != 0).then_some(comparison));
    }
}

/// Values.
impl Run<'_, '_> {
    fn value(&mut self, value: Value) -> Option<Known> {
        let function = self.leg.function;
        let bits = match function[value].op {
            Op::Const { .. } => function.constant(value)?,
            Op::SymbolAddr(symbol) => self.memory.address_of(Object::Symbol(symbol)).into(),
            Op::SlotAddr(slot) => {
                self.memory.address_of(Object::Slot(self.leg.symbol, slot)).into()
            }
            _ => return self.values[value],
        };
        Some(Known { bits, inputs: 0 })
    }

    fn input(&mut self, value: Value) -> Known {
        let (site, function) = ((self.leg.symbol, value), self.leg.function);
        let ty = function.ty(value);
        // Most calls succeed with 0, a byte may be a `_Bool`, and pointers seldom overlap.
        let is_result = matches!(function[value].op, Op::Call(_) | Op::AsmOutput(_));
        let usual = match is_result || ty.bits() <= 8 {
            true => 0,
            false => 0x1000_0000 + 0x1_0000 * u128::from(value.as_u32() % 0x4000),
        };
        let bits = self.choices.get(&site).unwrap_or(&usual) & ty.mask();
        let is_local = function.direct_callee(value).and_then(|it| self.world.module.body(it));
        let inputs = &mut self.trace.inputs;
        let number = inputs.iter().rposition(|input| input.site == site).unwrap_or_else(|| {
            inputs.push(Input { site, ty, bits, is_local: is_local.is_some() });
            inputs.len() - 1
        });
        Known { bits, inputs: 1 << (number % 64) }
    }

    fn execute(&mut self, inst: Value) -> Option<Known> {
        let data = &self.leg.function[inst];
        let args: Vec<Option<Known>> = data.args.iter().map(|&arg| self.value(arg)).collect();
        match data.op {
            Op::IsConstant => {
                let site = (self.leg.symbol, inst);
                let operand = args[0].filter(|it| it.inputs != 0)?;
                (!self.world.doubted.contains(&site)).then_some(())?;
                self.trace.questions.push(Question { site, operand, path: self.path });
                Some(Known { bits: 0, inputs: 0 })
            }
            Op::Select => {
                // A compiler may give each arm its own copy of what follows.
                let condition = args[0]?;
                self.turn(condition.bits as u64);
                let chosen = args[2 - condition.bits as usize]?;
                Some(Known { inputs: chosen.inputs | condition.inputs, ..chosen })
            }
            _ if data.op.is_pure() => {
                self.compute(inst, &args.into_iter().collect::<Option<Vec<_>>>()?)
            }
            Op::Load(access) if !access.volatile => self.load(inst, args[0]?),
            Op::Load(_) | Op::AsmOutput(_) => Some(self.input(inst)),
            Op::Atomic(_) => (data.ty != Type::Void).then(|| self.input(inst)),
            Op::Call(_) if self.is_kjits_own(inst) => None,
            Op::Call(_) | Op::Asm(_) => {
                args.iter().flatten().for_each(|arg| self.memory.lend(arg.bits as u64));
                (data.ty != Type::Void).then(|| self.result(inst, &args[1..]))?
            }
            _ if data.op.writes_memory() => {
                self.store(inst, &args).unwrap_or_else(|| self.memory.forget());
                None
            }
            _ => None,
        }
    }

    fn compute(&mut self, inst: Value, args: &[Known]) -> Option<Known> {
        let (function, data) = (self.leg.function, &self.leg.function[inst]);
        let inputs = args.iter().fold(0, |all, arg| all | arg.inputs);
        // The IR gives these a value, but in C they are undefined.
        match data.op {
            Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
                (args[1].bits < data.ty.bits().into()).then_some(())?
            }
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz) => (args[0].bits != 0).then_some(())?,
            Op::Compare(_) => self.compared(Known { inputs, ..args[0] }, args[1].bits),
            _ => {}
        }
        let bits: Vec<u128> = args.iter().map(|arg| arg.bits).collect();
        let bits = eval::pure(&data.op, data.ty, function.ty(data.args[0]), &bits)?;
        Some(Known { bits, inputs })
    }

    fn result(&mut self, call: Value, args: &[Option<Known>]) -> Option<Known> {
        let Some(callee) = self.leg.function.direct_callee(call) else {
            return Some(self.input(call));
        };
        let data = &self.world.module.symbols[callee];
        let varies =
            args.iter().all(Option::is_some) && args.iter().flatten().any(|it| it.inputs != 0);
        if let Some((looks_out, bounds)) = self.world.result_of(callee) {
            return bounds.filter(|_| looks_out || varies).map(|it| within(self.input(call), it));
        }
        let is_understood = LIBRARY.iter().any(|start| data.name.starts_with(start));
        (varies || !is_understood).then(|| self.input(call))
    }

    /// Whether the frontend made the call, so that a compiler would see none.
    fn is_kjits_own(&self, call: Value) -> bool {
        let name =
            self.leg.function.direct_callee(call).map(|it| &self.world.module.symbols[it].name);
        name.is_some_and(|name| name.starts_with("__builtin_") || name.starts_with("__kjit_"))
    }

    fn load(&mut self, inst: Value, address: Known) -> Option<Known> {
        let (target, size) = (self.world.module.target, self.leg.function.ty(inst).bytes());
        let (mut bytes, mut inputs) = (Vec::new(), 0);
        for offset in 0..size {
            let at = (address.bits as u64).wrapping_add(offset.into());
            let byte = match self.memory.read(at) {
                Byte::Known(byte) => byte,
                Byte::Free => self.byte_of_input(inst, offset),
                Byte::Doubtful => return None,
            };
            self.memory.write(at, Byte::Known(byte));
            bytes.push(byte.bits as u8);
            inputs |= byte.inputs;
        }
        // What a table gives depends on the index.
        let inputs = if inputs == 0 { address.inputs } else { inputs };
        Some(Known { bits: target.decode(bytes.into_iter()), inputs })
    }

    fn byte_of_input(&mut self, load: Value, offset: u32) -> Known {
        let (whole, size) = (self.input(load), self.leg.function.ty(load).bytes());
        let bytes = self.world.module.target.encode(whole.bits, size as usize);
        Known { bits: bytes[offset as usize].into(), ..whole }
    }

    /// `None` if it is not known which bytes are written.
    fn store(&mut self, inst: Value, args: &[Option<Known>]) -> Option<()> {
        let (function, data) = (self.leg.function, &self.leg.function[inst]);
        let (to, source) = (args[0]?.bits as u64, *args.get(1)?);
        let length = match data.op {
            Op::Store(_) => function.ty(data.args[1]).bytes().into(),
            _ => (*args.get(2)?).filter(|length| length.bits <= LONGEST_COPY)?.bits as u64,
        };
        for offset in 0..length {
            let byte = source.map_or(Byte::Doubtful, |source| match data.op {
                Op::Store(_) => {
                    let bytes = self.world.module.target.encode(source.bits, length as usize);
                    Byte::Known(Known { bits: bytes[offset as usize].into(), ..source })
                }
                Op::MemSet(_) => Byte::Known(source),
                _ => self.memory.read((source.bits as u64).wrapping_add(offset)),
            });
            self.memory.write(to.wrapping_add(offset), byte);
        }
        self.trace.steps += length as usize / 8;
        Some(())
    }
}

/// The value, or one like it that the bounds allow.
fn within(value: Known, bounds: Bounds) -> Known {
    let bits = value.bits as u64 & !bounds.zeros | bounds.ones;
    let signed = bounds.ty.signed(bits.into()) as i64;
    let fits = (bounds.umin..=bounds.umax).contains(&bits)
        && (bounds.smin..=bounds.smax).contains(&signed);
    Known { bits: if fits { bits } else { bounds.umin }.into(), ..value }
}
