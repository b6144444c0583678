//! A counted innermost loop that sweeps through memory, as the vectoriser and the idioms need it.
//!
//! Everything is a line, `start + step * trip`. What cannot be proved of the lines becomes a test
//! before the loop, and the loop itself is then the fallback.

use kjit_midend::analysis::scev::{Expr, Exprs, Scev, Sign, Test};
use kjit_midend::analysis::{Location, Loop};
use kjit_midend::ir::{BinaryOp, Block, Function, Op, Terminator, Type, Value};
use kjit_midend::transform::loop_form::{Form, Shape};

use super::expand::Expander;
use super::legalize::{Illegal, Legalizer};
use crate::TunedContext;

/// A larger loop takes long to compile, and would be short of registers.
const MAX_INSTS: usize = 160;
const MAX_BLOCKS: usize = 16;

/// Why a loop is not vectorised. Each completes "not vectorised:".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("it holds another loop")]
    InnerLoop,
    #[error("its body is too large")]
    TooLarge,
    #[error("it holds {0}")]
    Holds(&'static str),
    #[error("it can leave before the end of its body")]
    EarlyExit,
    #[error("it does not walk through an array")]
    NoArray,
    #[error("its number of trips is not known when it starts")]
    Uncounted,
    #[error("its trip count would need `{0}`, which the policy forbids")]
    Helper(&'static str),
    #[error("it makes too few trips to fill a vector")]
    TooShort,
    #[error("it reaches elements that are not next to each other")]
    Scattered,
    #[error("it stores to one place on every trip")]
    FixedStore,
    #[error("only some trips {0} an element, and a vector would {0} them all")]
    Conditional(&'static str),
    #[error("a trip depends on memory that another, {0} before it, also uses")]
    Dependence(u128),
    #[error("too many of its pointers might overlap")]
    TooManyTests,
    #[error("each trip needs {0} from the trip before")]
    Carried(String),
    #[error("that would reorder the floating-point operations on {0}")]
    FloatOrder(String),
    #[error("vectors would be no faster")]
    NoGain,
    #[error("{0}")]
    Unwanted(&'static str),
}

/// A load or a store, at `start + stride * trip`.
pub struct Stream {
    pub inst: Value,
    pub block: Block,
    pub start: Expr,
    /// Zero, or the size with either sign.
    pub stride: i64,
    pub bytes: u32,
    pub is_store: bool,
}

pub struct Sweep<'a> {
    pub id: Loop,
    pub shape: Shape,
    /// The edge by which the latch leaves.
    pub exit: usize,
    /// A word. The loop takes at least this many backedges.
    pub count: Expr,
    /// Whether it takes no more.
    pub is_exact: bool,
    /// A number that divides the trips, if the count is exact.
    pub multiple: u128,
    /// The most that `count` can be.
    pub most: i128,
    /// In the order of a trip.
    pub streams: Vec<Stream>,
    /// These must all hold. They are legal.
    pub tests: Vec<Test>,
    legalizer: Legalizer<'a>,
}

/// What can be said against a loop without scalar evolution.
pub fn screen(function: &Function, form: &Form, id: Loop) -> Result<(), Obstacle> {
    let (loops, shape) = (form.flow.loops(), form.shape(id));
    if form.blocks(id)[1..].iter().any(|&block| form.flow.heads_cycle(block)) {
        return Err(Obstacle::InnerLoop);
    }
    let mut has_access = false;
    for inst in form.insts(function, id) {
        match function[inst].op {
            _ if function.ty(inst).bits() > 64 => Err("a value of 128 bits"),
            Op::Load(access) | Op::Store(access) if access.volatile => Err("a volatile access"),
            Op::Load(_) | Op::Store(_) => {
                has_access = true;
                Ok(())
            }
            Op::Call(_) | Op::MemCopy(_) | Op::MemMove | Op::MemSet(_) => Err("a call"),
            Op::Asm(_) => Err("an `asm` statement"),
            Op::Atomic(_) => Err("an atomic operation"),
            // It may trap, even if nothing but the exit test uses it.
            Op::Binary(_) if !function.can_speculate(inst) => Err("a division by a variable"),
            ref op if op.is_pure() || op.is_hint() => Ok(()),
            _ => Err("a change to the stack"),
        }
        .map_err(Obstacle::Holds)?;
    }
    if form.blocks(id).len() > MAX_BLOCKS || form.insts(function, id).count() > MAX_INSTS {
        return Err(Obstacle::TooLarge);
    }
    for &block in form.blocks(id) {
        let terminator = &function[block].terminator;
        if matches!(terminator, Terminator::Switch { .. }) {
            return Err(Obstacle::Holds("a `switch`"));
        }
        if block != shape.latch && terminator.successors().any(|to| !loops.contains(id, to)) {
            return Err(Obstacle::EarlyExit);
        }
    }
    if has_access { Ok(()) } else { Err(Obstacle::NoArray) }
}

impl<'a> Sweep<'a> {
    /// The loop must have passed `screen`.
    pub fn of(
        scev: &mut Scev,
        form: &Form,
        id: Loop,
        context: &'a TunedContext<'a>,
    ) -> Result<Sweep<'a>, Obstacle> {
        let (function, shape) = (scev.function, form.shape(id));
        let word = function.word.bits();
        let backedges = scev.backedge_count(id).filter(|of| scev.exprs.width(of.count) <= word);
        let backedges = backedges.ok_or(Obstacle::Uncounted)?;
        let entry = scev.at_start(shape.header);
        let trips = scev.trips_for(backedges.count, entry);
        let mut sweep = Sweep {
            id,
            shape,
            exit: scev.exits(id)[0].edge,
            count: scev.exprs.resize(backedges.count, word, Sign::Unsigned),
            is_exact: backedges.provisos.is_empty(),
            multiple: trips.map_or(1, |trips| scev.multiple(trips, entry).max(1)),
            most: scev.range(backedges.count, Sign::Unsigned, entry).max,
            streams: Vec::new(),
            tests: Vec::new(),
            legalizer: Legalizer::new(scev, id, context),
        };
        let mut assumed = Vec::new();
        for &block in form.blocks(id) {
            for &inst in &function[block].insts {
                let Some(bytes) = Location::of(function, inst).and_then(|at| at.size) else {
                    continue;
                };
                // `a[i + k]` with an `int` sum moves in a line only while that sum does not wrap.
                let address = scev.symbolic_at(function[inst].args[0], block);
                let address = scev.evolution_in(address, id, block);
                let address = scev.assume_no_wrap(address, id, backedges.count, &mut assumed);
                let line = address.and_then(|address| scev.exprs.as_affine(address, id));
                let (start, step) = line.ok_or(Obstacle::Scattered)?;
                let stride = scev.exprs.as_signed(step);
                let stride = stride.filter(|stride| [0, bytes.into()].contains(&stride.abs()));
                let stride = stride.ok_or(Obstacle::Scattered)? as i64;
                let is_store = function[inst].op.writes_memory();
                sweep.streams.push(Stream { inst, block, start, stride, bytes, is_store });
            }
        }
        assumed.into_iter().try_for_each(|test| sweep.require(scev, test))?;
        Ok(sweep)
    }

    /// A form of the expression that may be expanded before the loop.
    pub fn legal(&mut self, scev: &mut Scev, expr: Expr) -> Result<Expr, Obstacle> {
        self.legalizer.legalize(scev, expr).map_err(|illegal| match illegal {
            Illegal::Helper(helper) => Obstacle::Helper(helper),
            Illegal::TooWide => Obstacle::Uncounted,
        })
    }

    pub fn require(&mut self, scev: &mut Scev, test: Test) -> Result<(), Obstacle> {
        if scev.exprs.decide(test) != Some(true) {
            let (left, right) = (self.legal(scev, test.left)?, self.legal(scev, test.right)?);
            let test = Test::new(test.cond, left, right);
            self.tests.extend(Some(test).filter(|test| !self.tests.contains(test)));
        }
        Ok(())
    }

    /// The legal start and step of a value, if it moves in a line on every trip.
    pub fn line(&mut self, scev: &mut Scev, value: Value) -> Option<(Expr, Expr)> {
        let ty = scev.function.ty(value);
        let symbolic = (ty.is_int() && ty != Type::I1).then(|| scev.symbolic(value))?;
        // Only the header's facts are used: a vector computes a branch's arm for all of its lanes.
        let evolution = scev.evolution_in(symbolic, self.id, self.shape.header);
        let (start, step) = scev.exprs.as_affine(evolution, self.id)?;
        Some((self.legal(scev, start).ok()?, self.legal(scev, step).ok()?))
    }

    /// The lowest address of a stream, and how many bytes it covers.
    pub fn extent(&self, exprs: &mut Exprs, stream: &Stream) -> (Expr, Expr) {
        let travel = exprs.scale(self.count, stream.stride.unsigned_abs().into());
        let lowest = if stream.stride < 0 { exprs.sub(stream.start, travel) } else { stream.start };
        (lowest, exprs.offset(travel, stream.bytes.into()))
    }

    /// The condition that all the tests hold, and `also` if there is one.
    pub fn passes(&self, expander: &mut Expander, also: Option<Value>) -> Option<Value> {
        self.tests.iter().fold(also, |all, &test| {
            let holds = expander.test(test);
            Some(all.map_or(holds, |all| expander.builder.binary(BinaryOp::And, all, holds)))
        })
    }
}
