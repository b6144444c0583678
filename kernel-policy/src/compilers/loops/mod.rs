//! The loops for which a compiler computes a trip count with a division that the source does not
//! have.

mod count;
mod idioms;
pub(super) mod rules;

use cranelift_entity::EntitySet;
use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Kind, Scev};
use kjit_midend::ir::{BinaryOp, Block, CastOp, Edge, Loc, Op, Terminator, Type, Value};

use super::division::Divisor;
use super::view::View;
use super::{Builds, Column, Family, Level};
pub use count::Step;
use count::{Count, Counter, Quotient};

/// From this version, clang's `-Og` keeps variables alive for the debugger, and with them loops.
const CLANG_KEEPS_VARIABLES: u32 = 21;

/// Why the compiler wants the count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The loop does nothing else, and goes.
    Replace,
    /// The loop stays, but a count of its trips is used after it.
    Recount,
    /// A pragma asks for unrolling.
    Unroll,
    /// The loop becomes a call of `memset` or `memcpy`.
    Fill,
    /// The processor has a register that counts a loop's trips.
    Register,
}

/// What sets a loop apart from the plainest one with its purpose.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Variety {
    Plain,
    /// Its results live in memory.
    InMemory,
    /// It takes off `min(left, step)` until nothing is left.
    Chunks,
    /// It counts its trips in two words, of which one is used.
    WideTally,
    /// It fills or copies whole records.
    Records,
}

/// What the rules see of a loop.
pub struct Counted {
    purpose: Purpose,
    variety: Variety,
    count: Quotient,
    body: Body,
}

/// What a loop does beside counting.
#[derive(Clone, Copy, Default)]
struct Body {
    has_calls: bool,
    /// It uses the wide counter for more than the step and the test.
    reads_counter: bool,
    /// The code after it uses the wide counter.
    counter_leaves: bool,
    /// Or any other of its values.
    other_leaves: bool,
}

pub struct DividingLoop {
    pub loc: Loc,
    pub purpose: Purpose,
    pub builds: Builds,
    pub step: Step,
}

struct Exit<'a> {
    from: Block,
    edge: &'a Edge,
    count: Option<Count>,
}

/// `willing` gives the builds that may count a loop for a purpose, given its place, and `cold` the
/// compilers that optimise a block for size at any level.
pub fn dividing_loops(
    view: &View,
    column: &Column,
    cold: impl Fn(Block) -> Builds,
    willing: impl Fn(Purpose, Loc) -> Builds,
) -> Vec<DividingLoop> {
    let (function, flow) = (view.function, &view.flow);
    let mut scev = Scev::new(function, &flow.cfg, flow.dominators(), flow.loops());
    let is_new_clang =
        |family, version| family == Family::Clang && version >= CLANG_KEEPS_VARIABLES;
    let unsure = column.such_that(is_new_clang).at(Level::Og);
    let examine = |id: Loop| {
        let header = &function[flow.loops()[id].header];
        let loc = header.source_loop.unwrap_or(header.terminator_loc);
        let uses = Counter { scev: &mut scev, view, id }.uses_of_count();
        let found = uses.iter().filter_map(|counted| {
            let (purpose, step) = (counted.purpose, counted.count.step);
            let mut builds = column.holding(rules::RULES, |applies| applies(counted));
            for limit in rules::LIMITS.iter().filter(|limit| (limit.applies)(counted)) {
                builds = builds & column.holds(limit.name);
            }
            if let Step::Constant(step) = step {
                let divisor = Divisor::new(BinaryOp::UDiv, Type::I64, step.into());
                builds = builds & divisor.builds_that_call(column);
            }
            let as_for_size = cold(flow.loops()[id].header).when_cold();
            builds = (builds - as_for_size) | (builds.when_cold() & as_for_size);
            builds = (builds - unsure) & willing(purpose, loc);
            (!builds.is_empty()).then_some(DividingLoop { loc, purpose, builds, step })
        });
        found.reduce(|first, next| DividingLoop { builds: first.builds | next.builds, ..first })
    };
    flow.loops().inner_first().filter_map(examine).collect()
}

impl<'f> Counter<'_, 'f> {
    /// Each reason that a compiler has to divide for this loop's trips.
    fn uses_of_count(&mut self) -> Vec<Counted> {
        let exits = self.exits();
        let mut uses = Vec::from_iter(self.chunks(&exits));
        if exits.iter().all(|exit| exit.count.flatten().is_none()) {
            return uses;
        }
        let body = self.body(&exits);
        for exit in &exits {
            let Some(Some(count)) = exit.count else { continue };
            let mut add = |purpose, variety: Option<Variety>| {
                uses.extend(variety.map(|variety| Counted { purpose, variety, count, body }));
            };
            if self.can_be_replaced(&exits) {
                add(Purpose::Replace, self.replacement(count));
            } else if count.is_short {
                add(Purpose::Recount, self.tally_used_after(exit));
            }
            if exits.len() == 1 {
                add(Purpose::Fill, self.fill());
                add(Purpose::Unroll, Some(Variety::Plain));
                add(Purpose::Register, self.suits_register(body).then_some(Variety::Plain));
            }
        }
        uses
    }

    fn body(&mut self, exits: &[Exit]) -> Body {
        let (view, function) = (self.view, self.scev.function);
        let mut body = Body::default();
        let leaving = self.leaving(exits);
        for (block, value) in self.values() {
            // A wide value that goes up by one is a tally.
            let is_counter = function.ty(value).bits() > function.word.bits()
                && self.affine(value, block).is_some_and(|(_, step)| {
                    !matches!(self.scev.exprs.as_constant(step), Some(0 | 1))
                });
            let leaves = leaving.contains(&(block, value));
            let is_reader = |user: Value| {
                let is_own = matches!(
                    function[user].op,
                    Op::Compare(_) | Op::Binary(BinaryOp::Add | BinaryOp::Sub)
                );
                let feeds_other = function[user]
                    .args
                    .iter()
                    .any(|&arg| arg != value && self.scev.is_defined_in(arg, self.id));
                self.scev.is_defined_in(user, self.id) && (!is_own || feeds_other)
            };
            body.has_calls |= matches!(function[value].op, Op::Call(_));
            body.reads_counter |= is_counter && view.users(value).any(is_reader);
            body.counter_leaves |= is_counter && leaves;
            body.other_leaves |= !is_counter && leaves;
        }
        body
    }

    /// Whether it is an innermost loop that stays, with no `asm` that might use the register.
    fn suits_register(&self, body: Body) -> bool {
        let is_asm = |(_, value): (_, Value)| matches!(self.scev.function[value].op, Op::Asm(_));
        let stays = body.other_leaves || self.values().any(|(_, value)| self.has_effect(value));
        stays && self.scev.loops[self.id].children.is_empty() && !self.values().any(is_asm)
    }

    fn leaving(&self, exits: &[Exit]) -> Vec<(Block, Value)> {
        let leaves = |&(_, value): &(_, Value)| {
            exits.iter().any(|exit| exit.edge.args.contains(&value))
                || self.view.uses(value).iter().any(|used| !self.contains(used.block))
        };
        self.values().filter(leaves).collect()
    }

    fn params(&self) -> &'f [Value] {
        &self.scev.function[self.scev.loops[self.id].header].params
    }

    fn has_effect(&self, value: Value) -> bool {
        let op = &self.scev.function[value].op;
        op.has_side_effects() && !op.is_hint()
    }

    /// How a loop that can be replaced is, if the replacement divides in two words.
    fn replacement(&self, count: Quotient) -> Option<Variety> {
        let (view, loops) = (self.view, self.scev.loops);
        let starts = || self.params().iter().flat_map(|&param| view.incoming.of(param));
        // Clang gives up on a counter that an outer loop carries round.
        let outer = loops[self.id].parent.map(|outer| loops[outer].header);
        let is_carried =
            |start: Value| view.function[start].op == Op::Param && view.block_of(start) == outer;
        // `for (u64 i = 0; i < n32; i += 12) sum += i;` is entered only if `n32 > 0`, and under that
        // test the count is `(n32 - 1) / 12`, in one word.
        let narrows = count.is_short && count.ascends && count.has_narrow_bound();
        if starts().any(is_carried) || narrows && self.params().len() > 1 {
            return None;
        }
        let in_memory = starts().any(|start| matches!(view.function[start].op, Op::Load(_)));
        Some(if in_memory { Variety::InMemory } else { Variety::Plain })
    }

    fn blocks(&self) -> &'f [Block] {
        &self.scev.loops[self.id].blocks
    }

    fn contains(&self, block: Block) -> bool {
        self.scev.loops.contains(self.id, block)
    }

    fn values(&self) -> impl Iterator<Item = (Block, Value)> + use<'f> {
        let function = self.scev.function;
        let of = move |&block: &Block| {
            function[block].params.iter().chain(&function[block].insts).map(move |&v| (block, v))
        };
        self.blocks().iter().flat_map(of)
    }

    fn exits(&mut self) -> Vec<Exit<'f>> {
        let mut exits = Vec::new();
        for &from in self.blocks() {
            let terminator = &self.scev.function[from].terminator;
            for (index, edge) in terminator.edges().iter().enumerate() {
                if self.contains(edge.target) {
                    continue;
                }
                let count = match *terminator {
                    Terminator::Branch { condition, .. }
                        if self.scev.runs_every_trip(from, self.id) =>
                    {
                        self.count(condition, index != 0, from)
                    }
                    _ => None,
                };
                exits.push(Exit { from, edge, count });
            }
        }
        exits
    }

    /// Whether the loop has no effect, and every value that leaves it has a closed form.
    fn can_be_replaced(&mut self, exits: &[Exit]) -> bool {
        let has_effect = |(_, value)| self.has_effect(value);
        if exits.iter().any(|exit| exit.count.is_none()) || self.values().any(has_effect) {
            return false;
        }
        let leaving = self.leaving(exits);
        !leaving.is_empty()
            && leaving.into_iter().all(|(block, value)| self.has_closed_form(value, block))
    }

    fn has_closed_form(&mut self, value: Value, block: Block) -> bool {
        self.evolution(value, block).is_some_and(|expr| {
            let exprs = &self.scev.exprs;
            !exprs.any(expr, &mut |part| {
                matches!(exprs.kind(part), Kind::Unknown(_)) && !exprs.exists_before(part, self.id)
            })
        })
    }

    /// Finds a narrow count of the trips that is used after this exit, and that the loop has no
    /// other need for.
    fn tally_used_after(&mut self, exit: &Exit) -> Option<Variety> {
        let (view, function) = (self.view, self.scev.function);
        let after = self.blocks_after(exit);
        self.params().iter().find_map(|&value| {
            let counts_trips = self.affine(value, exit.from).is_some_and(|(start, step)| {
                matches!(self.scev.exprs.as_constant(start), Some(0 | 1))
                    && self.scev.exprs.as_constant(step) == Some(1)
            });
            let is_narrow = function.ty(value).bits() <= function.word.bits();
            let mut later_uses = view.uses(value).iter().filter(|used| after.contains(used.block));
            let is_used = if is_narrow {
                exit.edge.args.contains(&value) || later_uses.next().is_some()
            } else {
                later_uses.any(|used| {
                    used.inst.is_some_and(|user| view.cast(user, CastOp::Trunc).is_some())
                })
            };
            (counts_trips && is_used && !self.reaches_memory_or_call(value))
                .then_some(if is_narrow { Variety::Plain } else { Variety::WideTally })
        })
    }

    fn blocks_after(&self, exit: &Exit) -> EntitySet<Block> {
        let (mut reached, mut pending) = (EntitySet::new(), vec![exit.edge.target]);
        while let Some(block) = pending.pop() {
            if !self.contains(block) && reached.insert(block) {
                pending.extend(self.scev.function[block].terminator.successors());
            }
        }
        reached
    }

    fn reaches_memory_or_call(&self, value: Value) -> bool {
        let (mut reached, mut pending) = (EntitySet::new(), vec![value]);
        while let Some(value) = pending.pop() {
            let op = &self.scev.function[value].op;
            if op.has_side_effects() || op.reads_memory() {
                return true;
            }
            let users = self
                .view
                .uses(value)
                .iter()
                .filter(|used| self.contains(used.block))
                .filter_map(|used| used.inst);
            pending.extend(users.filter(|&user| reached.insert(user)));
        }
        false
    }
}
