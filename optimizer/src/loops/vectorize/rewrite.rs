//! Builds the vector loop apart from the function, and puts it before the original if it pays.
//!
//! ```text
//! preheader -> setup -> vector loop -> after -> original loop -> exit
//! preheader -> original loop        with too few trips, or if a test fails
//! after -> exit                     if no trip is left
//! ```

use kjit_midend::analysis::scev::Exprs;
use kjit_midend::ir::BinaryOp::{Add, And, Mul};
use kjit_midend::ir::{Access, Block, Cond, Edge, Function, Op, Terminator, Type, Value, VectorOp};
use kjit_midend::transform::loop_form::Form;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Plan;
use super::body::Body;
use super::lanes::{Carried, Lanes};
use super::reduction::{self, Reduction};
use super::registers::{Parts, Registers, int};
use crate::loops::expand::Expander;
use crate::loops::sweep::{Obstacle, Stream};

/// A reduction, with its index among the header's parameters and its vector of partial results.
type Gathered = (usize, Reduction, Value);

/// Returns the header of the vector loop. After a refusal the function is as it was.
pub(super) fn vectorize(
    function: &mut Function,
    form: &Form,
    exprs: &Exprs,
    plan: &Plan,
) -> Result<Block, Obstacle> {
    let (sweep, shape) = (&plan.sweep, plan.sweep.shape);
    let mut body = Body::flatten(function, form, sweep)?;
    super::respell::respell(function, &mut body);
    let nexts = shape.backedge(function).args.clone();
    let mut reductions = Vec::new();
    for (index, param) in function[shape.header].params.clone().into_iter().enumerate() {
        if !plan.lines.contains_key(&param) {
            reductions.push((index, reduction::find(function, &mut body, param, nexts[index])?));
        }
    }
    let loc = function[shape.latch].terminator_loc;
    let registers = Registers { function, setup: Vec::new(), insts: Vec::new(), loc, cost: 0 };
    let mut lanes = Lanes::new(registers, &body, plan, exprs);
    let mut counters = Counters::default();
    let trip = counters.of(&mut lanes, 1);
    for &(index, stored) in &body.accesses {
        access(&mut lanes, &mut counters, exprs, &sweep.streams[index], stored)?;
    }
    lanes.registers.loc = loc;
    let gather = |(index, reduction)| lanes.gather(&reduction).map(|all| (index, reduction, all));
    let gathered = reductions.into_iter().map(gather).collect::<Result<Vec<_>, _>>()?;

    // Each scalar trip also steps and tests a counter. Vectors must win by a margin, since they
    // have their setup and the last trips to pay for.
    let scalar_cost = (lanes.replaced.len() + body.accesses.len() + gathered.len() + 1) as u32;
    if 4 * (lanes.registers.cost + 1) > 3 * scalar_cost * plan.width {
        return Err(Obstacle::NoGain);
    }
    let Lanes { mut registers, mut carried, .. } = lanes;
    counters.step(&mut registers, &mut carried, plan);
    Ok(install(registers, &carried, trip, &gathered, &body, exprs, plan))
}

/// The number of the first trip in each vector trip, and its negation for streams that run
/// backwards, so that every address is a base plus a scaled counter.
#[derive(Default)]
struct Counters {
    by_direction: Vec<(i64, Value)>,
    by_stride: FxHashMap<i64, Value>,
}

impl Counters {
    fn of(&mut self, lanes: &mut Lanes, stride: i64) -> Value {
        if let Some(&known) = self.by_stride.get(&stride) {
            return known;
        }
        let registers = &mut lanes.registers;
        let known = self.by_direction.iter().find(|counter| counter.0 == stride.signum());
        let counter = known.map(|counter| counter.1).unwrap_or_else(|| {
            let param =
                registers.function.create(Op::Param, registers.function.word, &[], registers.loc);
            self.by_direction.push((stride.signum(), param));
            param
        });
        let offset = registers.builder().scale(counter, stride.unsigned_abs().into());
        self.by_stride.insert(stride, offset);
        offset
    }

    fn step(&self, registers: &mut Registers, carried: &mut Vec<Carried>, plan: &Plan) {
        for &(direction, param) in &self.by_direction {
            let first = registers.function.int(registers.function.word, 0);
            let next = registers.builder().offset(param, direction * i64::from(plan.width));
            carried.push(Carried { param, first, next });
        }
    }
}

/// Makes a load or a store for all the lanes.
fn access(
    lanes: &mut Lanes,
    counters: &mut Counters,
    exprs: &Exprs,
    stream: &Stream,
    stored: Option<Value>,
) -> Result<(), Obstacle> {
    let (bits, anywhere) = (8 * stream.bytes, Access::aligned(1));
    let stored = stored.map(|value| lanes.low(value, bits)).transpose()?;
    lanes.registers.loc = lanes.registers.function[stream.inst].loc;
    let start = Expander::new(lanes.registers.before(), exprs).value(stream.start);
    if stream.stride == 0 {
        let (width, registers) = (lanes.own_width(stream.inst), &mut lanes.registers);
        let mut builder = registers.builder();
        let element = builder.load(int(bits), start, anywhere);
        let element = builder.resize(element, int(width), false);
        let splat = registers.emit(VectorOp::Splat, int(width), &[element]);
        lanes.define(stream.inst, smallvec![splat; (width / lanes.narrowest) as usize]);
        return Ok(());
    }
    let (offset, count) = (counters.of(lanes, stream.stride), bits / lanes.narrowest);
    let (is_mirrored, registers) = (lanes.plan.is_mirrored, &mut lanes.registers);
    let first = registers.builder().binary(Add, start, offset);
    let mut loaded = Parts::new();
    for part in 0..i64::from(count) {
        // Going backwards, the first trip's element is the last of its register.
        let offset = match (stream.stride > 0, is_mirrored) {
            (true, _) => 16 * part,
            (false, false) => -stream.stride - 16 * (part + 1),
            (false, true) => -stream.stride - 16 * (i64::from(count) - part),
        };
        let address = registers.builder().offset(first, offset);
        let in_order = |registers: &mut Registers, vector| match stream.stride > 0 || is_mirrored {
            true => vector,
            false => registers.reverse(vector, stream.bytes),
        };
        registers.cost += 1;
        if let Some(parts) = &stored {
            let vector = in_order(registers, parts[part as usize]);
            registers.builder().store(address, vector, anywhere);
        } else {
            let vector = registers.builder().load(Type::V128, address, anywhere);
            loaded.push(in_order(registers, vector));
        }
    }
    if stored.is_none() {
        lanes.define(stream.inst, loaded);
    }
    Ok(())
}

fn install(
    mut registers: Registers,
    carried: &[Carried],
    trip: Value,
    gathered: &[Gathered],
    body: &Body,
    exprs: &Exprs,
    plan: &Plan,
) -> Block {
    let (sweep, shape) = (&plan.sweep, plan.sweep.shape);
    let function = &mut *registers.function;
    let entering = shape.entry(function).clone();
    let nexts = shape.backedge(function).args.clone();
    let mut leaving = function[shape.latch].terminator.edges()[sweep.exit].clone();
    // The exit can be taken from the vector loop only if all that it carries is known there.
    // Otherwise the original is always left at least one trip.
    let reduction_of = |arg| gathered.iter().position(|&(index, ..)| nexts[index] == arg);
    let is_known = |&arg: &Value| {
        !body.varies(arg) || plan.lines.contains_key(&arg) || reduction_of(arg).is_some()
    };
    let may_finish = sweep.is_exact && leaving.args.iter().all(is_known);
    let always_finishes = may_finish && sweep.multiple.is_multiple_of(plan.width.into());

    let mut expander = Expander::at_end(function, shape.preheader, exprs);
    let count = expander.value(sweep.count);
    let trips = expander.builder.offset(count, may_finish.into());
    let end = match always_finishes {
        true => trips,
        false => expander.builder.binary_const(And, trips, u128::from(plan.width).wrapping_neg()),
    };
    let is_long = (!always_finishes).then(|| expander.builder.compare_const(Cond::Ne, end, 0));
    let enters = sweep.passes(&mut expander, is_long);

    let [setup, header, after] = [(); 3].map(|()| function.add_block());
    for block in [setup, header, after] {
        function[block].terminator_loc = registers.loc;
    }
    function[shape.preheader].terminator = match enters {
        Some(condition) => Terminator::branch(condition, Edge::to(setup), entering.clone()),
        None => Terminator::Jump(Edge::to(setup)),
    };
    let edge = |arg: fn(&Carried) -> Value| Edge {
        target: header,
        args: carried.iter().map(arg).collect(),
    };
    function[setup].insts = std::mem::take(&mut registers.setup);
    function[setup].terminator = Terminator::Jump(edge(|carried| carried.first));
    function[header].params = carried.iter().map(|carried| carried.param).collect();
    function[header].source_loop = function[shape.header].source_loop;
    function[shape.header].is_fallback = true;
    let next = carried.iter().find(|carried| carried.param == trip).expect("it has a counter").next;
    let goes_on = registers.builder().compare(Cond::Ne, next, end);
    registers.function[header].insts = std::mem::take(&mut registers.insts);
    registers.function[header].terminator =
        Terminator::branch(goes_on, edge(|carried| carried.next), Edge::to(after));

    // Each variable of the original goes on from where the vector loop has brought it.
    let mut resuming = entering.clone();
    for &(index, Reduction { op, share }, partial) in gathered {
        let ty = registers.function.ty(share);
        let total = registers.across(op, int(ty.bits().max(128 / plan.width)), partial);
        let mut builder = registers.builder();
        let total = match ty {
            Type::I1 => builder.compare_const(Cond::Ne, total, 0),
            _ => builder.resize(total, ty, false),
        };
        resuming.args[index] = builder.binary(op, entering.args[index], total);
    }
    let params = registers.function[shape.header].params.clone();
    let mut expander = Expander::new(registers.builder(), exprs);
    let mut on_trip = |value: Value, trip: Value| {
        let &(start, step) = plan.lines.get(&value)?;
        let (start, step) = (expander.value(start), expander.value(step));
        let builder = &mut expander.builder;
        let trip = builder.resize(trip, builder.ty(start), false);
        let travel = builder.binary(Mul, trip, step);
        Some(builder.binary(Add, start, travel))
    };
    for (arg, param) in resuming.args.iter_mut().zip(params) {
        *arg = on_trip(param, end).unwrap_or(*arg);
    }
    for arg in leaving.args.iter_mut().filter(|_| may_finish) {
        let total = reduction_of(*arg).map(|at| resuming.args[gathered[at].0]);
        *arg = total.or_else(|| on_trip(*arg, count)).unwrap_or(*arg);
    }
    registers.function[after].terminator = match (may_finish, always_finishes) {
        (_, true) => Terminator::Jump(leaving),
        (true, _) => {
            Terminator::branch(registers.builder().compare(Cond::Ne, end, trips), resuming, leaving)
        }
        _ => Terminator::Jump(resuming),
    };
    registers.function[after].insts = registers.insts;
    header
}
