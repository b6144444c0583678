//! The code that a compiler optimises for size even at `-O2`, because it expects it never to run.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{Address, CallGraph, ControlFlow, Location};
use kjit_midend::ir::{Block, Function, Linkage, Module, Op, Symbol, Terminator, Trap, Value};

use super::Example::Calls;
use super::view::{DEEPEST_EXPRESSION, View};
use super::{Builds, Column, Rule};

/// gcc copies no more statements than about this to thread a jump.
const LONGEST_COPY: usize = 12;

/// An instruction, with what is known of the heat around it.
pub struct Site<'a> {
    pub view: &'a View<'a>,
    pub heat: &'a Heat,
    pub symbol: Symbol,
    pub inst: Value,
    pub block: Block,
}

type Test = fn(&Site) -> bool;

/// Each example divides by a constant that is expanded inline only for speed.
pub(super) const RULES: &[Rule<Test>] = &[
    Rule {
        name: "cold function",
        example: Calls("__attribute__((cold)) u64 f(u64 a) { return a / 3; }"),
        applies: |site| site.view.module.symbols[site.symbol].attributes().cold,
    },
    Rule {
        name: "static function that only cold ones call",
        example: Calls(
            "static __attribute__((noinline)) u64 g(u64 a) { return a / 3; } \
             __attribute__((cold)) u64 f(u64 a) { return g(a) + 1; }",
        ),
        applies: |site| site.heat.functions.contains(site.symbol),
    },
    Rule {
        name: "path through a cold call",
        example: Calls("u64 f(u64 a, int c) { if (c) printk(\"\", a / 3); return 0; }"),
        applies: |site| site.is_on_cold_path() && !site.has_warm_twin(),
    },
    Rule {
        name: "path through a cold call, beside a warm one that does the same",
        example: Calls("u64 f(u64 a, int c) { if (c) printk(\"\", a / 3); return a / 3; }"),
        applies: |site| site.is_on_cold_path(),
    },
    Rule {
        name: "result that only cold paths use",
        example: Calls("void f(u64 a, int c) { u64 q = a / 3; if (c) printk(\"\", q); }"),
        applies: |site| {
            let mut uses = site.view.uses(site.inst).iter();
            uses.all(|used| used.block != site.block && site.is_cold(used.block))
        },
    },
    Rule {
        name: "code between two tests of a debugging switch",
        example: Calls(
            "extern u32 T; \
             void f(u64 a, u32 *p) { if (T) printk(\"a\"); p[2] = a / 3; if (T) printk(\"b\"); }",
        ),
        applies: |site| site.is_copied_to_cold_path(),
    },
];

impl Site<'_> {
    /// The builds that take the instruction for cold.
    pub fn builds(&self, column: &Column) -> Builds {
        column.holding(RULES, |applies| applies(self))
    }

    fn is_cold(&self, block: Block) -> bool {
        self.heat.paths[self.symbol].contains(block)
    }

    fn is_on_cold_path(&self) -> bool {
        self.is_cold(self.block)
    }

    /// gcc hoists what both sides of a branch compute to above the branch.
    fn has_warm_twin(&self) -> bool {
        let (view, data) = (self.view, &self.view.function[self.inst]);
        view.users(data.args[0]).any(|other| {
            (&view.function[other].op, &view.function[other].args) == (&data.op, &data.args)
                && view.block_of(other).is_some_and(|block| !self.is_cold(block))
        })
    }

    /// Whether the instruction lies between two tests of one variable, the first of which guards a
    /// cold call.
    ///
    /// ```c
    /// if (debug) printk(...);
    /// meta->stamp = ns / 10;
    /// if (debug) printk(...);
    /// ```
    ///
    /// Where the first test fails so does the second, so gcc gives that path a copy of the code
    /// between them. Only the cold path is then left to reach the original.
    fn is_copied_to_cold_path(&self) -> bool {
        const FARTHEST_FORK: usize = 3;
        let (view, function) = (self.view, self.view.function);
        let insts = &function[self.block].insts;
        let is_address = |inst: Value| Address::of(function, inst).base != inst;
        let is_used_later = view.uses(self.inst).iter().any(|used| used.block != self.block);
        if is_used_later || insts.iter().filter(|&&inst| !is_address(inst)).count() > LONGEST_COPY {
            return false;
        }
        let Some(retest) = function[self.block].terminator.operand() else { return false };
        let mut forks = view.flow.dominators().ancestors(self.block).skip(1).take(FARTHEST_FORK);
        forks.any(|fork| {
            let Terminator::Branch { condition, edges, .. } = &function[fork].terminator else {
                return false;
            };
            let is_cold = |block| self.is_cold(block);
            let Some(warm) = edges.iter().find(|edge| !is_cold(edge.target)) else { return false };
            let rejoins = edges.iter().any(|edge| {
                is_cold(edge.target)
                    && function[edge.target].terminator.successors().eq([warm.target])
            });
            rejoins
                && reread(view, *condition, retest, DEEPEST_EXPRESSION)
                    .is_some_and(|variable| self.is_retested(warm.target, *condition, variable))
        })
    }

    /// Whether every warm path from the block tests the condition again before anything may change
    /// its variable. Only then does gcc reuse the value that it loaded.
    fn is_retested(&self, from: Block, condition: Value, variable: Location) -> bool {
        const MOST_BLOCKS: usize = 12;
        let (view, function) = (self.view, self.view.function);
        let object = function.symbol(variable.address.base);
        let may_change = |inst: Value| match Location::of(function, inst) {
            _ if !function[inst].op.writes_memory() => false,
            Some(Location { address, size: Some(size) }) => {
                let (start, own) = (address.offset, variable.address.offset);
                let own_size = i64::from(variable.size.unwrap_or(0));
                if address.base == variable.address.base {
                    return start < own + own_size && own < start + i64::from(size);
                }
                // A store far into some object cannot be one to a scalar variable.
                let is_far = start >= own_size;
                object.is_none() || own != 0 || !(is_far || function.symbol(address.base).is_some())
            }
            _ => true,
        };
        let mut pending = vec![from];
        for _ in 0..MOST_BLOCKS {
            let Some(block) = pending.pop() else { return true };
            let data = &function[block];
            let same = |test| reread(view, condition, test, DEEPEST_EXPRESSION).is_some();
            if data.insts.iter().any(|&inst| may_change(inst)) {
                return false;
            } else if !data.terminator.operand().is_some_and(same) {
                if data.terminator.edges().is_empty() {
                    return false;
                }
                pending.extend(data.terminator.successors());
            }
        }
        false
    }
}

/// The variable, if two values are the same function of separate loads from it.
fn reread(view: &View, first: Value, second: Value, depth: u32) -> Option<Location> {
    let (a, b) = (&view.function[first], &view.function[second]);
    match a.op {
        _ if first == second || a.op != b.op || depth == 0 => None,
        Op::Load(access) if !access.volatile => Location::of(view.function, first)
            .filter(|&place| Location::of(view.function, second) == Some(place)),
        _ if a.op.is_pure() && a.args[1..] == b.args[1..] => {
            reread(view, a.args[0], b.args[0], depth - 1)
        }
        _ => None,
    }
}

/// What gcc expects of a module's functions and blocks.
#[derive(Default)]
pub struct Heat {
    /// The functions that are declared cold, and the static ones that only cold code calls.
    functions: EntitySet<Symbol>,
    paths: SecondaryMap<Symbol, EntitySet<Block>>,
}

impl Heat {
    pub fn is_cold(&self, function: Symbol, block: Block) -> bool {
        self.functions.contains(function) || self.paths[function].contains(block)
    }

    pub fn of(module: &Module) -> Heat {
        let (mut heat, order) = (Heat::default(), CallGraph::new(module).callees_first);
        let bodies = || order.iter().filter_map(|&symbol| Some((symbol, module.body(symbol)?)));
        // Coldness rises first: a call of a function that begins with a cold call is one too.
        let mut hints = EntitySet::new();
        hints.extend(module.symbols.keys().filter(|&of| module.symbols[of].attributes().cold));
        for (symbol, body) in bodies() {
            heat.paths[symbol] = cold_paths(body, &hints);
            hints.extend(heat.paths[symbol].contains(body.entry()).then_some(symbol));
        }
        // Then it sinks, to the static functions that no warm code reaches.
        let mut warm = EntitySet::new();
        for data in module.symbols.values().filter_map(|symbol| symbol.data()) {
            warm.extend(data.relocations.iter().map(|relocation| relocation.symbol));
        }
        for (symbol, body) in bodies().rev() {
            let data = &module.symbols[symbol];
            let is_private = data.linkage == Linkage::Internal && !data.retained;
            let is_cold = data.attributes().cold || (is_private && !warm.contains(symbol));
            heat.functions.extend(is_cold.then_some(symbol));
            for &block in &body.layout {
                let is_cold = is_cold || heat.paths[symbol].contains(block);
                // A function that is passed on may be called from anywhere.
                let named = body[block].insts.iter().flat_map(|&inst| {
                    &body[inst].args[usize::from(is_cold && body.direct_callee(inst).is_some())..]
                });
                let named = named.copied().chain(body[block].terminator.uses());
                warm.extend(named.filter_map(|value| body.symbol(value)));
            }
        }
        heat
    }
}

/// The blocks of one function that lie on a path through a call of one of `hints`, or into a
/// `noreturn` one.
fn cold_paths(function: &Function, hints: &EntitySet<Symbol>) -> EntitySet<Block> {
    let flow = ControlFlow::new(function);
    let cfg = &flow.cfg;
    let is_cold_call =
        |&inst: &Value| function.direct_callee(inst).is_some_and(|callee| hints.contains(callee));
    let calls_cold = |block: Block| function[block].insts.iter().any(is_cold_call);

    // A block is doomed if every way on from it meets a cold call or never returns.
    let mut doomed = EntitySet::new();
    for &block in cfg.order().iter().rev() {
        let terminator = &function[block].terminator;
        let leads_on = terminator.successors().all(|next| doomed.contains(next));
        if calls_cold(block) || (leads_on && !matches!(terminator, Terminator::Return(_))) {
            doomed.insert(block);
        }
    }
    // A cold call that every run makes is a hint only if no other call comes first.
    let (entry, mut blocks) = (function.entry(), EntitySet::new());
    let first_call =
        function[entry].insts.iter().find(|&&inst| matches!(function[inst].op, Op::Call(_)));
    blocks.extend(first_call.is_some_and(is_cold_call).then_some(entry));
    let is_avoidable = !doomed.contains(entry);
    for &block in &cfg.order()[1..] {
        let is_backedge = |from| flow.dominators().dominates(block, from);
        let follows_cold =
            cfg.predecessors(block).iter().all(|&from| blocks.contains(from) || is_backedge(from));
        let ends_run = function[block].terminator == Terminator::Trap(Trap::Unreachable);
        // `likely` outweighs a `noreturn` call, though not a cold one.
        let is_likely = cfg.predecessors(block).iter().any(|&from| {
            let terminator = &function[from].terminator;
            matches!(terminator, Terminator::Branch { edges, expected: Some(is), .. }
                    if edges[usize::from(!is)].target == block)
        });
        let is_hinted = doomed.contains(block) && (is_avoidable || ends_run);
        if follows_cold || (is_hinted && (!is_likely || calls_cold(block))) {
            blocks.insert(block);
        }
    }
    blocks
}
