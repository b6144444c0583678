//! Moves what does not change in a loop to just before it, and keeps what it reads and writes at a
//! fixed address in a register.
//!
//! Nothing that can trap is moved unless the loop would have run it, and no store is added to a
//! path that had none.

mod registers;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::loop_form::add_preheaders;
use super::{Changed, PassContext};
use crate::analysis::{Aliases, ControlFlow, Location, Loop};
use crate::ir::{Access, Block, Function, Linkage, Op, Symbols, Value};

/// Memory is left alone in a loop with more accesses, calls and exits than this.
const BUSIEST_LOOP: usize = 200;
/// An instruction leaves at most this many loops in one run.
const MOST_LEVELS: usize = 8;

#[derive(Clone, Copy)]
pub struct Liberties {
    /// Whether an instruction that cannot trap may move to a path that did not run it.
    pub may_hoist: fn(&Function, Value) -> bool,
    /// A location is stored after the loop even if no trip would have stored it. That is how clang
    /// sees a rotated loop, and is for analysis only: the result would be wrong to run.
    pub invents_stores: bool,
}

impl Liberties {
    /// What may need a helper stays on its path, since that path can matter to a verdict.
    pub const NONE: Liberties = Liberties {
        may_hoist: |function, inst| !may_need_helper(function, inst),
        invents_stores: false,
    };
}

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    run_with(function, context, Liberties::NONE)
}

pub fn run_with(function: &mut Function, context: &PassContext, liberties: Liberties) -> Changed {
    if !context.flow(function).has_cycle() {
        return Changed::No;
    }
    let changed = add_preheaders(function, &context.flow(function));
    let flow = context.flow(function);
    let mut mover = Mover::new(function, context, &flow, liberties);
    let hoisted = flow
        .cfg
        .order()
        .iter()
        .fold(Changed::No, |changed, &block| changed | mover.hoist_from(block));
    if registers::redirect_to_slots(&mut mover) == Changed::No {
        return changed | hoisted;
    }
    super::promote::run(function, context) | Changed::Yes
}

#[derive(Clone, Default)]
struct LoopSummary {
    /// The instructions that touch memory or have another effect, with their blocks.
    effects: Vec<(Value, Block)>,
    /// Each edge that leaves, by its block and its index.
    exits: Vec<(Block, usize)>,
    is_too_busy: bool,
}

struct Mover<'a> {
    function: &'a mut Function,
    context: &'a PassContext<'a>,
    flow: &'a ControlFlow,
    liberties: Liberties,
    aliases: Aliases<'a>,
    placement: SecondaryMap<Value, PackedOption<Block>>,
    summaries: SecondaryMap<Loop, LoopSummary>,
}

impl<'a> Mover<'a> {
    fn new(
        function: &'a mut Function,
        context: &'a PassContext,
        flow: &'a ControlFlow,
        liberties: Liberties,
    ) -> Mover<'a> {
        let loops = flow.loops();
        let mut summaries: SecondaryMap<Loop, LoopSummary> = SecondaryMap::new();
        for id in loops.inner_first() {
            let is_too_busy = loops[id].children.iter().any(|&inner| summaries[inner].is_too_busy);
            let summary = &mut summaries[id];
            summary.is_too_busy = is_too_busy || loops[id].blocks.len() > BUSIEST_LOOP;
            for &block in if summary.is_too_busy { &[][..] } else { &loops[id].blocks } {
                let effects =
                    function[block].insts.iter().filter(|&&inst| !function[inst].op.is_pure());
                summary.effects.extend(effects.map(|&inst| (inst, block)));
                let edges = function[block].terminator.successors().enumerate();
                summary.exits.extend(
                    edges
                        .filter(|&(_, to)| !loops.contains(id, to))
                        .map(|(index, _)| (block, index)),
                );
            }
            summary.is_too_busy |= summary.effects.len() + summary.exits.len() > BUSIEST_LOOP;
        }
        let aliases = Aliases::new(function, &flow.cfg, context.symbols);
        Mover {
            placement: function.placement(),
            function,
            context,
            flow,
            liberties,
            aliases,
            summaries,
        }
    }

    /// It is the first predecessor, since the latches come after the header.
    fn preheader(&self, id: Loop) -> Block {
        self.flow.cfg.predecessors(self.flow.loops()[id].header)[0]
    }

    /// A value that the loop uses is from outside it exactly when the header does not dominate its
    /// block.
    fn is_invariant(&self, id: Loop, value: Value) -> bool {
        let header = self.flow.loops()[id].header;
        self.placement[value]
            .expand()
            .is_none_or(|home| !self.flow.dominators().dominates(header, home))
    }

    fn hoist_from(&mut self, block: Block) -> Changed {
        let loops = self.flow.loops();
        if loops.innermost(block).is_none() {
            return Changed::No;
        }
        let mut insts = std::mem::take(&mut self.function[block].insts);
        let before = insts.len();
        insts.retain(|&inst| {
            let mut home = block;
            for id in loops.enclosing(block).take(MOST_LEVELS) {
                if !self.can_leave(id, inst, home) {
                    break;
                }
                home = self.preheader(id);
            }
            if home != block {
                self.function[home].insts.push(inst);
                self.placement[inst] = home.into();
            }
            home == block
        });
        let changed = insts.len() != before;
        self.function[block].insts = insts;
        changed.into()
    }

    fn can_leave(&self, id: Loop, inst: Value, home: Block) -> bool {
        let (function, data) = (&*self.function, &self.function[inst]);
        if !data.args.iter().all(|&arg| self.is_invariant(id, arg)) {
            return false;
        }
        let summary = &self.summaries[id];
        match data.op {
            Op::Load(Access { volatile: false, .. }) if !summary.is_too_busy => {
                Location::of(function, inst).is_some_and(|location| {
                    !summary
                        .effects
                        .iter()
                        .any(|&(other, _)| self.aliases.may_write(function, other, location))
                        && (is_always_valid(function, self.context.symbols, location)
                            || self.always_runs(id, home))
                })
            }
            Op::IsConstant => false,
            // A comparison is cheaper to repeat than to keep in a register and test.
            Op::Compare(_) => false,
            _ => function.can_speculate(inst) && (self.liberties.may_hoist)(function, inst),
        }
    }

    /// Whether entering the loop means running the block, short of a fault.
    fn always_runs(&self, id: Loop, block: Block) -> bool {
        let (data, summary) = (&self.flow.loops()[id], &self.summaries[id]);
        let rank = self.flow.cfg.rank(block);
        let mut ends = summary.exits.iter().map(|exit| &exit.0).chain(&data.latches);
        let may_not_return = |&(inst, home): &(Value, Block)| {
            matches!(self.function[inst].op, Op::Call(_) | Op::Asm(_))
                && self.flow.cfg.rank(home) <= rank
        };
        // An inner cycle that comes first might never end.
        let mut earlier =
            data.blocks[1..].iter().take_while(|&&other| self.flow.cfg.rank(other) < rank);
        ends.all(|&end| self.flow.dominators().dominates(block, end))
            && !summary.effects.iter().any(may_not_return)
            && !earlier.any(|&other| self.flow.heads_cycle(other))
    }
}

/// Whether the location lies inside a slot or an object of this module, so that reading it cannot
/// fault.
fn is_always_valid(function: &Function, symbols: &Symbols, location: Location) -> bool {
    let size = match function[location.address.base].op {
        Op::SlotAddr(slot) => Some(function.slots[slot].size.into()),
        Op::SymbolAddr(symbol) if symbols[symbol].linkage != Linkage::Weak => {
            symbols[symbol].data().map(|data| data.size)
        }
        _ => None,
    };
    let end = u64::try_from(location.address.offset)
        .ok()
        .zip(location.size)
        .map(|(start, size)| start + u64::from(size));
    end.zip(size).is_some_and(|(end, size)| end <= size)
}

fn may_need_helper(function: &Function, inst: Value) -> bool {
    let data = &function[inst];
    matches!(data.op, Op::Binary(op) if op.is_division())
        || matches!(data.op, Op::Unary(_))
        || data.args.iter().chain([&inst]).any(|&value| function.ty(value).is_float())
}
