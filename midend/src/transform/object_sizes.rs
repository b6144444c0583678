//! Answers each `__builtin_object_size` that the frontend could not, by following its pointer back
//! to where an object starts.
//!
//!     p = call @extent(call @kmalloc(n), n, 0)            p = call @kmalloc(n)
//!     left = call @object_size(p + 4, DYNAMIC)     =>     left = 4 > n ? 0 : n - 4
//!
//! The frontend wraps a pointer in [`EXTENT`] wherever the source says how far it reaches. Both
//! kinds of call are gone afterwards, so this comes before any pass that they would hinder.

use rustc_hash::FxHashMap;

use super::manager::{Options, Pass, run_passes};
use super::{Changed, inline, promote, symbols};
use crate::ir::{
    BinaryOp, Block, Builder, Cond, Function, Module, Op, Replacements, Symbol, Symbols, Type,
    Value,
};

/// `(pointer, bytes, is_member) -> pointer`. With all ones for `bytes`, nothing is known.
pub const EXTENT: &str = "__kjit_extent";
/// `(pointer, kind) -> bytes`
pub const QUESTION: &str = "__kjit_object_size";

/// The bits of a question's kind. The first two are the builtin's own.
pub const OF_MEMBER: u64 = 1;
pub const AT_LEAST: u64 = 2;
pub const DYNAMIC: u64 = 4;

/// Pointers that pass through more steps than this are not followed.
const LONGEST_PATH: usize = 200;
const LARGEST_WRAPPER: usize = 400;

pub fn run(module: &mut Module) -> Changed {
    let (extent, question) = (module.find(EXTENT), module.find(QUESTION));
    if extent.or(question).is_none() {
        return Changed::No;
    }
    if question.is_some() {
        // A fortified function asks about its parameters, and a wrapper passes on an allocation, so
        // both must be inside their callers.
        let takes_part = |body: &Function| {
            let wraps_call = |inst: Value| matches!(body[body[inst].args[1]].op, Op::Call(_));
            body.insts().any(|inst| match body.direct_callee(inst) {
                None => false,
                callee => callee == question || (callee == extent && wraps_call(inst)),
            })
        };
        let inline = Pass::new("inline", |function, context| {
            inline::run(function, context, |site| {
                let is_wanted = context.module.body(site.callee).is_some_and(takes_part);
                if site.is_hinted && is_wanted { LARGEST_WRAPPER } else { 0 }
            })
        });
        let promote = || Pass::new("promote", promote::run);
        let passes = [promote(), inline, promote()];
        run_passes(module, &passes, &Options::default()).expect("only verifying can fail");
        symbols::constant_statics(module);
    }
    for function in module.bodies.values_mut().flatten() {
        let (symbols, known) = (&module.symbols, FxHashMap::default());
        Tracer { function, symbols, extent, known }.answer_all(question);
    }
    Changed::Yes
}

/// Where an object starts, and how many bytes it has.
type Bounds = [Value; 2];

struct Tracer<'a> {
    function: &'a mut Function,
    symbols: &'a Symbols,
    extent: Option<Symbol>,
    /// Of block parameters, for a member or for the whole object.
    known: FxHashMap<(Value, bool), Bounds>,
}

impl Tracer<'_> {
    fn answer_all(&mut self, question: Option<Symbol>) {
        let mut answers = Replacements::default();
        for block in self.function.layout.clone() {
            let mut insts = Vec::new();
            for inst in std::mem::take(&mut self.function[block].insts) {
                match self.function.direct_callee(inst) {
                    callee @ Some(_) if callee == question => {
                        answers.insert(inst, self.answer(inst, &mut insts))
                    }
                    callee @ Some(_) if callee == self.extent => {
                        answers.insert(inst, self.function[inst].args[1])
                    }
                    _ => insts.push(inst),
                }
            }
            self.function[block].insts = insts;
        }
        answers.apply(self.function);
    }

    fn answer(&mut self, question: Value, insts: &mut Vec<Value>) -> Value {
        let (word, data) = (self.function.word, &self.function[question]);
        let (pointer, kind, loc) = (data.args[1], data.args[2], data.loc);
        let has = |bit: u64| self.function.constant(kind).is_some_and(|it| it as u64 & bit != 0);
        let (of_member, at_least, is_dynamic) = (has(OF_MEMBER), has(AT_LEAST), has(DYNAMIC));
        let unknown = self.function.int(word, if at_least { 0 } else { -1 });
        let Some([start, size]) = self.bounds(pointer, of_member, 0) else { return unknown };

        let mut code = Builder::into_list(self.function, insts, loc);
        let offset = code.binary(BinaryOp::Sub, pointer, start);
        let (left, none) = (code.binary(BinaryOp::Sub, size, offset), code.int(word, 0));
        let is_past = code.compare(Cond::Ugt, offset, size);
        let left = code.select(is_past, none, left);
        // `container_of` steps back from a member, into an object of which nothing is known.
        let is_before = code.compare_const(Cond::Slt, offset, 0);
        let is_unbounded = code.compare_const(Cond::Eq, size, word.mask());
        let is_unknown = code.binary(BinaryOp::Or, is_before, is_unbounded);
        let left = code.select(is_unknown, unknown, left);
        if is_dynamic {
            return left;
        }
        let is_constant = code.emit(Op::IsConstant, Type::I1, &[left]);
        code.select(is_constant, left, unknown)
    }

    fn bounds(&mut self, pointer: Value, of_member: bool, steps: usize) -> Option<Bounds> {
        let (function, steps) = (&*self.function, Some(steps + 1).filter(|&n| n < LONGEST_PATH)?);
        let (data, word) = (&function[pointer], function.word);
        let size = match data.op {
            Op::SlotAddr(slot) => function.slots[slot].size.into(),
            Op::SymbolAddr(symbol) => self.symbols[symbol].data()?.size,
            Op::Alloca => return Some([pointer, data.args[0]]),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => {
                return self.bounds(data.args[0], of_member, steps);
            }
            Op::Call(_) if function.direct_callee(pointer) == Some(self.extent?) => {
                let [inner, size, is_member] = [1, 2, 3].map(|index| data.args[index]);
                return match function.constant(is_member) == Some(0) || of_member {
                    true => Some([pointer, size]),
                    false => self.bounds(inner, of_member, steps),
                };
            }
            Op::Load(access) if !access.volatile => {
                let held = self.symbols[function.symbol(data.args[0])?].data()?;
                let first =
                    held.relocations.first().filter(|it| held.read_only && it.offset == 0)?;
                let whole = self.symbols[first.symbol].data()?.size;
                whole.checked_sub(first.addend.try_into().ok()?)?
            }
            Op::Param => return self.merged(pointer, of_member, steps),
            _ => return None,
        };
        Some([pointer, self.function.bits(word, size.into())])
    }

    /// Gives the block two more parameters, which bring the bounds along each edge.
    fn merged(&mut self, param: Value, of_member: bool, steps: usize) -> Option<Bounds> {
        if let Some(&bounds) = self.known.get(&(param, of_member)) {
            return Some(bounds);
        }
        let function = &mut *self.function;
        let index_in = |block: Block| function[block].params.iter().position(|&it| it == param);
        let (block, index) =
            function.layout[1..].iter().find_map(|&at| Some((at, index_in(at)?)))?;
        let (word, first) = (function.word, function[block].params.len());
        let bounds = [(); 2].map(|()| function.add_param(block, word));
        self.known.insert((param, of_member), bounds);

        // Every edge is made whole first, since following a pointer may come round to this block.
        let (unknown, mut incoming) = (function.int(word, -1), Vec::new());
        for from in function.layout.clone() {
            for (nth, edge) in function[from].terminator.edges_mut().iter_mut().enumerate() {
                if edge.target == block {
                    incoming.push((from, nth, edge.args[index]));
                    edge.args.extend([unknown; 2]);
                }
            }
        }
        for (from, nth, pointer) in incoming {
            if let Some(found) = self.bounds(pointer, of_member, steps) {
                let edge = &mut self.function[from].terminator.edges_mut()[nth];
                edge.args[first..first + 2].copy_from_slice(&found);
            }
        }
        Some(bounds)
    }
}
