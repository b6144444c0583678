//! Puts a finding into words, from the side tables that say what the source looked like.

use kjit_midend::diagnostic::{Diagnostic, Location};
use kjit_midend::ir::{
    BinaryOp, Function, Loc, Module, Op, OperationNote, Symbol, Value, WrittenOperand,
};
use kjit_midend::target::Operation;

use crate::compilers::loops::{DividingLoop, Purpose, Step};
use crate::{Finding, Rule, advice};

/// A header's function that was not inlined is traced through this many calls, to find the user's
/// own code.
const CALLS_TO_FOLLOW: usize = 4;

/// One function of a module, as the subject of findings.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub symbol: Symbol,
    pub function: &'a Function,
}

impl<'a> Subject<'a> {
    /// Whether a compiler makes code for the body, and does not only inline it.
    pub fn is_emitted(&self) -> bool {
        self.module.is_defined(self.symbol)
            && !self.module.symbols[self.symbol].attributes().stands_in
    }

    pub fn note_at(&self, loc: Loc) -> Option<&'a OperationNote> {
        self.module.unit_of(self.function, loc).notes.get(&loc.pos)
    }

    pub fn division(&self, inst: Value) -> Finding {
        let data = &self.function[inst];
        let op = if let Op::Binary(op) = data.op { op } else { BinaryOp::UDiv };
        let noun =
            if matches!(op, BinaryOp::URem | BinaryOp::SRem) { "remainder" } else { "division" };
        let what = format!("{}-bit {noun}", data.ty.bits());
        self.finding(Rule::Division, data.loc, &what, advice::ANY_DIVISION.into())
    }

    pub fn float(&self, inst: Value) -> Finding {
        let what = match Operation::of(self.function, inst) {
            Some(Operation::FloatCompare(..)) => "floating-point comparison",
            Some(Operation::Cast { .. }) => "floating-point conversion",
            _ => "floating-point arithmetic",
        };
        self.finding(Rule::Float, self.function[inst].loc, what, advice::FLOAT.into())
    }

    pub fn builtin(&self, inst: Value, symbol: &str) -> Finding {
        let loc = self.function[inst].loc;
        let what = self
            .note_at(loc)
            .map_or("this operation".into(), |note| format!("`{}`", note.operator));
        self.finding(Rule::Helper, loc, &what, advice::for_helper(symbol).into())
    }

    pub fn is_unrolled_on_request(&self, loc: Loc) -> bool {
        let mut loops = self.module.unit_of(self.function, loc).loops.iter();
        loops.any(|source| source.pos == loc.pos && source.unroll.is_some_and(|times| times > 1))
    }

    pub fn dividing_loop(&self, found: &DividingLoop, is_only_clang: bool) -> Finding {
        let who = if is_only_clang { "clang" } else { "the compiler" };
        let what = format!("{who} counts this loop's trips with a 64-bit division that");
        let mut finding = self.finding(Rule::LoopDivision, found.loc, &what, advice::LOOP.into());
        let purpose = match found.purpose {
            Purpose::Replace => {
                "the loop has no other effect, so clang replaces it with its result"
            }
            Purpose::Recount => {
                "the number of trips is used after the loop, and is computed afresh"
            }
            Purpose::Fill => "the loop becomes a `memset` or `memcpy`, which needs a length",
            Purpose::Register => "a register of the processor counts down the number of trips",
            Purpose::Unroll => {
                "clang needs the number of trips to unroll the loop as the pragma asks"
            }
        };
        let step = match found.step {
            Step::Constant(step) => format!("the step, {step}"),
            _ => "the step".into(),
        };
        finding.notes.insert(
            0,
            Diagnostic::note(format!("{purpose}, dividing the distance by {step}"), None),
        );
        finding
    }

    /// `what` is the subject of the message: "64-bit division".
    pub fn finding(&self, rule: Rule, loc: Loc, what: &str, help: String) -> Finding {
        let declared = || {
            let (unit, pos) = self.module.symbols[self.symbol].declared_at?;
            let sources = &*self.module.units[unit].sources;
            Some(Location::new(&sources.position(pos)?, sources))
        };
        let function = self.function.frames[loc.frame].function.to_string();
        Finding {
            location: self.place(loc).or_else(declared),
            operator: Some((self.function.frames[loc.frame].unit, loc.pos)),
            notes: self.operand_notes(loc).into_iter().chain(self.macro_notes(loc)).collect(),
            callers: self.callers(loc),
            ..Finding::new(rule, what.into(), function, help)
        }
    }

    pub fn place(&self, loc: Loc) -> Option<Location> {
        let sources = &*self.module.unit_of(self.function, loc).sources;
        Some(Location::new(&sources.position(loc.pos)?, sources))
    }

    fn operand_notes(&self, loc: Loc) -> Vec<Diagnostic> {
        let Some(OperationNote { operator, operands }) = self.note_at(loc) else {
            return Vec::new();
        };
        let [left, right] = &operands[..] else { return Vec::new() };
        let types =
            format!("the operands of `{operator}` are {} and {}", spelled(left), spelled(right));
        let origin = operands.iter().find_map(|operand| operand.width_origin.as_ref()).map(
            |(pos, description)| {
                let bits = left.bits.max(right.bits);
                let message = format!("the {bits} bits come from {description}");
                Diagnostic::note(message, self.place(Loc { pos: *pos, ..loc }))
            },
        );
        [Diagnostic::note(types, None)].into_iter().chain(origin).collect()
    }

    fn macro_notes(&self, loc: Loc) -> impl Iterator<Item = Diagnostic> {
        let sources = &*self.module.unit_of(self.function, loc).sources;
        sources.macros(loc.pos).into_iter().map(move |used| {
            let location = Location::new(&used.position, sources);
            Diagnostic::note(format!("in the macro `{}`", used.name), Some(location))
        })
    }

    fn callers(&self, mut loc: Loc) -> Vec<Diagnostic> {
        let (mut subject, mut notes) = (*self, Vec::new());
        for _ in 0..CALLS_TO_FOLLOW {
            let chain = subject.function.inline_chain(loc).skip(1);
            notes.extend(chain.map(|call| subject.call_note("inlined into", call)));
            let outermost =
                subject.function.inline_chain(loc).last().and_then(|loc| subject.place(loc));
            let in_header = outermost.is_some_and(|place| place.file.ends_with(".h"));
            let Some(call) = in_header.then(|| subject.first_call()).flatten() else { break };
            (subject, loc) = call;
            notes.push(subject.call_note("called from", loc));
        }
        notes
    }

    fn call_note(&self, relation: &str, call: Loc) -> Diagnostic {
        let function = &self.function.frames[call.frame].function;
        Diagnostic::note(format!("{relation} `{function}`"), self.place(call))
    }

    fn first_call(&self) -> Option<(Subject<'a>, Loc)> {
        self.module.functions().filter(|&(symbol, _)| symbol != self.symbol).find_map(
            |(symbol, function)| {
                let call = function
                    .insts()
                    .find(|&inst| function.direct_callee(inst) == Some(self.symbol))?;
                Some((Subject { symbol, function, ..*self }, function[call].loc))
            },
        )
    }
}

fn spelled(operand: &WrittenOperand) -> String {
    if operand.type_name == operand.plain_type {
        format!("`{}`", operand.type_name)
    } else {
        format!("`{}` (`{}`)", operand.type_name, operand.plain_type)
    }
}
