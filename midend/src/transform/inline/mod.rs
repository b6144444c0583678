//! Replaces calls with the bodies that they call.
//!
//! The manager visits callees first, so a body is copied in its simplified form, and the calls that
//! come with it are not looked at again. A weak function, or one called through another signature,
//! stays a call.

mod splice;

use rustc_hash::FxHashMap;

use super::{Changed, PassContext};
use crate::analysis::ControlFlow;
use crate::ir::{Block, Function, Inlining, Linkage, Op, Replacements, Symbol, Value};

/// A caller of this `weight` takes only `always_inline` bodies.
const LARGE_CALLER: usize = 20_000;
/// And none may grow to this one, which bounds a chain of functions that each call the last
/// twice.
const HUGE_CALLER: usize = 400_000;
/// No policy takes a body of this size, so each of its callers measures no more of it.
const LARGE_CALLEE: usize = 2000;
/// A body keeps a record of each call that was inlined into it, though its code may fold away.
const MOST_INLINED_CALLS: usize = 5000;
/// Bytes of stack that a callee may add unasked, since a recursive caller pays them at every level.
const LARGEST_FRAME: u64 = 1024;

/// Inlines only `always_inline` functions.
pub fn always(function: &mut Function, context: &PassContext) -> Changed {
    run(function, context, |_| 0)
}

/// Inlines what gcc and clang both would: what is declared `inline`, is tiny, or is called once.
pub fn plain(function: &mut Function, context: &PassContext) -> Changed {
    run(function, context, |site| match () {
        _ if site.is_only_call => 2000,
        _ if site.is_hinted => 400,
        _ => 24 + 12 * site.constants,
    })
}

/// What a policy knows when it says how large a body is worth copying to a call.
pub struct Site {
    pub callee: Symbol,
    /// The callee can go afterwards.
    pub is_only_call: bool,
    pub is_hinted: bool,
    pub is_in_loop: bool,
    pub is_cold: bool,
    pub callee_calls: bool,
    /// The callee asks `__builtin_constant_p`, so much of it is likely to fold.
    pub tests_constants: bool,
    /// How many arguments are constants or addresses.
    pub constants: usize,
    /// How many are functions.
    pub callbacks: usize,
}

/// What a body costs to copy.
#[derive(Clone, Copy, Default)]
struct Summary {
    size: usize,
    frame: u64,
    tests_constants: bool,
    uses_varargs: bool,
    allocates: bool,
    calls: bool,
}

impl Summary {
    /// `None` once the size has reached `limit`.
    fn of(body: &Function, limit: usize) -> Option<Summary> {
        let mut summary = Summary::default();
        for &block in &body.layout {
            summary.size += body[block].terminator.edges().len().saturating_sub(1);
            for data in body[block].insts.iter().map(|&inst| &body[inst]) {
                summary.size += match data.op {
                    Op::Call(_) => 1 + data.args.len(),
                    Op::Cast(_) | Op::Assume | Op::AsmOutput(_) => 0,
                    _ => 1,
                };
                summary.calls |= matches!(data.op, Op::Call(_));
                summary.tests_constants |= data.op == Op::IsConstant;
                summary.uses_varargs |= data.op == Op::VaStart;
                summary.allocates |= data.op == Op::Alloca;
                if summary.size >= limit {
                    return None;
                }
            }
        }
        summary.frame = body.slots.values().map(|slot| u64::from(slot.size)).sum();
        Some(summary)
    }
}

fn weight(body: &Function) -> usize {
    body.values.len() + body.frames.len()
}

struct Chooser<'a, P> {
    context: &'a PassContext<'a>,
    largest_size: P,
    summaries: FxHashMap<Symbol, Option<Summary>>,
    /// The caller's, with the bodies that have been chosen.
    weight: usize,
}

/// Inlines `always_inline` functions, and any other whose size is below `largest_size`.
pub fn run(
    function: &mut Function,
    context: &PassContext,
    largest_size: impl Fn(&Site) -> usize,
) -> Changed {
    let has_body = |inst| {
        function.direct_callee(inst).is_some_and(|callee| context.module.body(callee).is_some())
    };
    if !function.insts().any(has_body) {
        return Changed::No;
    }
    let flow = context.flow(function);
    let mut chooser =
        Chooser { context, largest_size, summaries: Default::default(), weight: weight(function) };
    let mut results = Replacements::default();
    let mut changed = Changed::No;
    for &block in flow.cfg.order() {
        // From the end, so that each split moves only the instructions up to the next call.
        for index in (0..function[block].insts.len()).rev() {
            if let Some(body) = chooser.choose(function, &flow, block, function[block].insts[index])
            {
                splice::splice(function, block, index, body, &mut results);
                changed = Changed::Yes;
            }
        }
    }
    results.apply(function);
    changed
}

impl<'a, P: Fn(&Site) -> usize> Chooser<'a, P> {
    fn choose(
        &mut self,
        caller: &Function,
        flow: &ControlFlow,
        block: Block,
        call: Value,
    ) -> Option<&'a Function> {
        let callee = caller.direct_callee(call)?;
        let (body, symbol) = (self.context.module.body(callee)?, &self.context.symbols[callee]);
        let attributes = symbol.attributes();
        let matches =
            matches!(&caller[call].op, Op::Call(signature) if *signature == body.signature);
        if !matches || symbol.linkage == Linkage::Weak || attributes.inlining == Inlining::Never {
            return None;
        }
        let limit = if attributes.inlining == Inlining::Always { usize::MAX } else { LARGE_CALLEE };
        let summary = (*self.summaries.entry(callee).or_insert_with(|| Summary::of(body, limit)))?;
        let arguments = || caller[call].args[1..].iter().copied();
        let is_function = |&arg: &Value| {
            caller.symbol(arg).is_some_and(|f| self.context.module.body(f).is_some())
        };
        let site = || Site {
            callee,
            is_only_call: symbol.linkage == Linkage::Internal
                && !symbol.retained
                && self.context.references[callee] == 1,
            is_hinted: attributes.inlining == Inlining::Hinted,
            is_in_loop: flow.loops().innermost(block).is_some(),
            is_cold: attributes.cold || attributes.noreturn,
            callee_calls: summary.calls,
            tests_constants: summary.tests_constants,
            constants: arguments().filter(|&arg| caller[arg].op.is_unplaced()).count(),
            callbacks: arguments().filter(is_function).count(),
        };
        let wanted = match attributes.inlining {
            _ if summary.uses_varargs => false,
            Inlining::Always => self.weight + weight(body) < HUGE_CALLER,
            _ if self.weight > LARGE_CALLER
                || summary.frame > LARGEST_FRAME
                || body.frames.len() > MOST_INLINED_CALLS
                || summary.allocates =>
            {
                false
            }
            _ => summary.size < (self.largest_size)(&site()),
        };
        self.weight += if wanted { weight(body) } else { 0 };
        wanted.then_some(body)
    }
}
