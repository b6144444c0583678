//! Rebuilds one function with a check at each access, and at each decision that may rest on
//! uninitialised bits.
//!
//!     x = *p;    =>    x = *p;  unset = 0;
//!                      if (*(p + distances[p >> 26]) != 0) unset = load(p, 4);
//!
//! A scalar access comes before its check. It can then harm only a gap or a freed block, and a wild
//! one faults as it would have without the check.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::Address;
use kjit_midend::checks::{Checks, Sanitizer};
use kjit_midend::ir::{
    AbiType, Access, AtomicOp, BinaryOp, Block, Builder, Cfg, Cond, Edge, Function, Loc, Module,
    Op, Signature, Slot, Symbol, Terminator, Trap, Type, Value,
};
use rustc_hash::FxHashMap;

use super::frames::slot_holding;
use super::support::Support;
use super::unset::{self, Origin, is_followed};
use crate::protocol::{self, COUNTERS, FENCE, Notes, Request, UnsetUse};

/// What the callers of an instrumented function need to know.
#[derive(Clone, Default)]
pub struct Summary {
    /// For each argument, whether the function decides something by it.
    decides_by: Vec<bool>,
    /// It leaves the twin of its result in `Surroundings::returned`.
    returns_twin: bool,
}

/// The linker's own routines, which are no more instrumented than the processor is.
#[derive(Clone, Copy)]
pub enum Builtin {
    Copy,
    Fill,
    Compare,
    /// The frontend's mark of a new variable.
    Unset,
}

pub struct Surroundings<'a> {
    /// Less the body that is being rebuilt.
    pub module: &'a Module,
    pub support: &'a Support,
    pub builtins: &'a FxHashMap<Symbol, Builtin>,
    pub summaries: &'a SecondaryMap<Symbol, Summary>,
    pub returned: Symbol,
    /// What is left of the checks in each of the function's inlined frames.
    pub checks: SecondaryMap<kjit_midend::ir::FrameId, Checks>,
    /// The function's pool of frames, and where its slots are in each.
    pub pool: Option<Symbol>,
    pub offsets: SecondaryMap<Slot, Option<u64>>,
    pub unchecked_copies: Vec<Value>,
    /// Some caller would not look for the twin of the result.
    pub is_called_unseen: bool,
}

struct Rewriter<'a> {
    around: &'a Surroundings<'a>,
    notes: &'a mut Notes,
    function: &'a mut Function,
    block: Block,
    loc: Loc,
    origins: SecondaryMap<Value, Origin>,
    twins: SecondaryMap<Value, Option<Value>>,
    /// The frame, and the distance to its shadow.
    frame: Option<(Value, Value)>,
    /// By pointer, within one block of the source.
    distances: FxHashMap<Value, Value>,
    /// The values that must be initialised.
    deciders: Vec<Value>,
    returns_twin: bool,
}

pub fn rewrite(function: &mut Function, around: &Surroundings, notes: &mut Notes) -> Summary {
    let (order, entry) = (Cfg::new(function).order().to_vec(), function.entry());
    function.layout.clone_from(&order);
    let origins = unset::origins(function, &order, |inst| around.origin(function, inst));
    let mut results = order.iter().filter_map(|&block| match function[block].terminator {
        Terminator::Return(result) => result,
        _ => None,
    });
    let returns_twin = results.any(|result| origins[result] != Origin::Nowhere);

    // The twins of a block's parameters follow them.
    let mut twins = SecondaryMap::new();
    for &block in &order {
        for param in function[block].params.clone() {
            if origins[param] != Origin::Nowhere {
                twins[param] = Some(function.add_param(block, function.ty(param)));
            }
        }
    }
    let mut rewriter = Rewriter {
        around,
        notes,
        function,
        block: entry,
        loc: Loc::UNKNOWN,
        origins,
        twins,
        frame: None,
        distances: FxHashMap::default(),
        deciders: Vec::new(),
        returns_twin,
    };
    order.into_iter().for_each(|block| rewriter.rebuild(block));
    let deciders = std::mem::take(&mut rewriter.deciders);
    let deciders: EntitySet<Value> = unset::with_inputs(function, deciders);
    let decides_by = function[entry].params.iter().map(|&param| deciders.contains(param)).collect();
    function.compact();
    Summary { decides_by, returns_twin }
}

impl Surroundings<'_> {
    fn has(&self, loc: Loc, kind: Sanitizer) -> bool {
        self.checks[loc.frame].has(kind)
    }

    /// Whether the bytes plainly lie in a local that has stayed on the machine's stack, or in a counter.
    fn is_unwatched(&self, function: &Function, address: Value, size: Option<u64>) -> bool {
        let global = function.symbol(Address::of(function, address).base);
        global.is_some_and(|global| self.module.symbols[global].name.starts_with(COUNTERS))
            || slot_holding(function, address, size).is_some_and(|it| self.offsets[it].is_none())
    }

    /// Whether reading the bytes needs no look at their shadow. A global starts initialised.
    fn is_safe_to_read(&self, function: &Function, address: Value, size: Option<u64>) -> bool {
        let Address { base, offset } = Address::of(function, address);
        let global = function.symbol(base).and_then(|symbol| self.module.symbols[symbol].data());
        let end = u64::try_from(offset).ok().zip(size).and_then(|(at, size)| at.checked_add(size));
        global.zip(end).is_some_and(|(global, end)| end <= global.size)
            || self.is_unwatched(function, address, size)
    }

    fn origin(&self, function: &Function, inst: Value) -> Origin {
        let data = &function[inst];
        let is_source = match (&data.op, function.direct_callee(inst)) {
            _ if !self.has(data.loc, Sanitizer::Uninitialized) => false,
            (Op::Load(_), _) => {
                !self.is_safe_to_read(function, data.args[0], Some(data.ty.bytes().into()))
            }
            (_, Some(callee)) if matches!(self.builtins.get(&callee), Some(Builtin::Unset)) => {
                return Origin::Variable(data.loc);
            }
            (Op::Call(signature), Some(callee)) => {
                self.summary(callee, signature).is_some_and(|summary| summary.returns_twin)
            }
            _ => false,
        };
        if is_source { Origin::Anywhere } else { Origin::Nowhere }
    }

    fn summary(&self, callee: Symbol, signature: &Signature) -> Option<&Summary> {
        let is_plain_call =
            *self.module.body(callee)?.signature == *signature && self.module.is_defined(callee);
        is_plain_call.then(|| &self.summaries[callee])
    }
}

impl Rewriter<'_> {
    fn code(&mut self) -> Builder<'_> {
        Builder::at_end(self.function, self.block, self.loc)
    }

    fn word(&mut self, number: u64) -> Value {
        self.function.bits(self.function.word, number.into())
    }

    fn twin_or_zero(&mut self, value: Value) -> Value {
        self.twins[value].unwrap_or_else(|| self.function.bits(self.function.ty(value), 0))
    }

    fn rebuild(&mut self, block: Block) {
        let data = &mut self.function[block];
        let (insts, end) = (std::mem::take(&mut data.insts), data.terminator_loc);
        let mut terminator = data.terminator.clone();
        self.block = block;
        self.distances.clear();
        if let Some(pool) = self.around.pool.filter(|_| block == self.function.entry()) {
            let pool = self.function.symbol_addr(pool);
            let frame = self.around.support.enter.call(&mut self.code(), &[pool]);
            self.frame = Some((frame, self.look_up(frame)));
        }
        for inst in insts {
            self.loc = self.function[inst].loc;
            self.instruction(inst);
        }
        self.loc = end;
        self.finish(&mut terminator);
        let last = &mut self.function[self.block];
        (last.terminator, last.terminator_loc) = (terminator, end);
    }

    fn finish(&mut self, terminator: &mut Terminator) {
        // The frontend's checks are branches too, but not the program's.
        let is_check =
            |edge: &Edge| self.function[edge.target].terminator == Terminator::Trap(Trap::Explicit);
        match *terminator {
            Terminator::Branch { ref edges, .. } if edges.iter().any(is_check) => {}
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => {
                self.require_set(value, "a branch")
            }
            Terminator::Return(Some(result)) if self.returns_twin => {
                if self.around.is_called_unseen {
                    self.require_partly_set(result, "the result");
                }
                let (cell, twin) =
                    (self.function.symbol_addr(self.around.returned), self.twin_or_zero(result));
                let access = Access::natural(self.function.ty(twin));
                self.code().store(cell, twin, access);
            }
            _ => {}
        }
        for edge in terminator.edges_mut() {
            for index in 0..edge.args.len() {
                if self.twins[self.function[edge.target].params[index]].is_some() {
                    let twin = self.twin_or_zero(edge.args[index]);
                    edge.args.push(twin);
                }
            }
        }
        terminator.map_uses(|value| self.moved(value));
        if let (Terminator::Return(_), Some(pool), Some((frame, _))) =
            (&terminator, self.around.pool, self.frame)
        {
            let pool = self.function.symbol_addr(pool);
            self.around.support.leave.call(&mut self.code(), &[pool, frame]);
        }
    }

    /// The value, or for the address of a local that has moved, its place in the frame.
    fn moved(&mut self, value: Value) -> Value {
        match (&self.function[value].op, self.frame) {
            (&Op::SlotAddr(slot), Some((frame, _)))
                if let Some(offset) = self.around.offsets[slot] =>
            {
                self.code().offset(frame, offset as i64)
            }
            _ => value,
        }
    }

    /// Puts an instruction of the source in its place.
    fn keep(&mut self, inst: Value) {
        self.function[self.block].insts.push(inst);
    }

    fn instruction(&mut self, inst: Value) {
        for index in 0..self.function[inst].args.len() {
            self.function[inst].args[index] = self.moved(self.function[inst].args[index]);
        }
        let data = self.function[inst].clone();
        let args = &data.args[..];
        match data.op {
            _ if self.around.unchecked_copies.contains(&inst) => self.keep(inst),
            Op::Load(access) => self.load(inst, access),
            Op::Atomic(AtomicOp::Load) => self.load(inst, Access::natural(data.ty)),
            Op::Store(access) => {
                self.store(inst, self.function.ty(args[1]), self.twins[args[1]], access)
            }
            Op::Atomic(op) if op != AtomicOp::Fence => {
                let ty = self.function.ty(args[1]);
                self.store(inst, ty, None, Access::natural(ty))
            }
            Op::MemCopy(_) => self.range(inst, Builtin::Copy, args),
            Op::MemSet(_) => self.range(inst, Builtin::Fill, args),
            Op::Call(signature) => self.call(inst, &signature),
            Op::VaStart => {
                self.keep(inst);
                let size = self.word(if self.function.word == Type::I64 { 24 } else { 4 });
                self.write_range(args[0], size, None);
            }
            Op::Alloca => {
                self.keep(inst);
                self.write_unchecked(inst, args[0]);
            }
            _ => {
                self.keep(inst);
                if self.origins[inst] != Origin::Nowhere {
                    let twins: Vec<_> = args.iter().map(|&arg| self.twins[arg]).collect();
                    self.twins[inst] = unset::derive(&mut self.code(), inst, &twins);
                }
            }
        }
    }

    fn checks_memory(&self) -> bool {
        self.around.has(self.loc, Sanitizer::Memory)
            || self.around.has(self.loc, Sanitizer::Uninitialized)
    }

    fn load(&mut self, inst: Value, access: Access) {
        let (address, ty) = (self.function[inst].args[0], self.function.ty(inst));
        self.require_set(address, "an address");
        self.keep(inst);
        let bytes = u64::from(ty.bytes());
        if !self.checks_memory() || self.around.is_safe_to_read(self.function, address, Some(bytes))
        {
            return;
        }
        let (support, size) = (self.around.support, self.word(bytes));
        let Some(shadow) = self.load_shadow(address, ty, access) else {
            support.read.call(&mut self.code(), &[address, size]);
            return;
        };
        let is_odd = self.code().compare_const(Cond::Ne, shadow, 0);
        let has_twin = self.origins[inst] != Origin::Nowhere;
        self.twins[inst] = self.rarely(is_odd, |code| {
            let twin = support.load.call(code, &[address, size]);
            has_twin.then(|| code.resize(twin, ty, false))
        });
    }

    fn store(&mut self, inst: Value, ty: Type, twin: Option<Value>, access: Access) {
        let (address, bytes) = (self.function[inst].args[0], u64::from(ty.bytes()));
        self.require_set(address, "an address");
        self.keep(inst);
        if self.around.is_unwatched(self.function, address, Some(bytes)) {
            return;
        }
        let (support, size) = (self.around.support, self.word(bytes));
        let Some(shadow) = self.load_shadow(address, ty, access) else {
            return self.write_range(address, size, None);
        };
        let twin = twin.unwrap_or_else(|| self.function.bits(self.function.ty(shadow), 0));
        let differs = self.code().compare(Cond::Ne, shadow, twin);
        let (checks, unchecked) = (self.checks_memory(), self.word(Request::WriteUnchecked as u64));
        self.rarely(differs, |code| {
            match checks {
                true => support.store.call(code, &[address, size, twin]),
                false => support.request.call(code, &[unchecked, address, size, size]),
            };
            None
        });
    }

    /// `None` if the type is too wide for one integer.
    fn load_shadow(&mut self, address: Value, ty: Type, access: Access) -> Option<Value> {
        let ty = Type::int(ty.bits()).filter(|&ty| is_followed(ty))?;
        let Address { base, offset } = Address::of(self.function, address);
        let (base, offset) =
            if offset.unsigned_abs() < FENCE - 8 { (base, offset) } else { (address, 0) };
        let shadow_of_base = match (self.frame, self.distances.get(&base)) {
            (_, Some(&known)) => known,
            (Some((frame, distance)), _) if base == frame => {
                self.code().binary(BinaryOp::Add, base, distance)
            }
            _ => {
                let distance = self.look_up(base);
                self.code().binary(BinaryOp::Add, base, distance)
            }
        };
        self.distances.insert(base, shadow_of_base);
        let mut code = self.code();
        let shadow = code.offset(shadow_of_base, offset);
        Some(code.load(ty, shadow, Access::aligned(access.align)))
    }

    fn look_up(&mut self, address: Value) -> Value {
        let (word, table) = (self.function.word, self.around.support.table);
        let mut code = self.code();
        let granule =
            code.binary_const(BinaryOp::LShr, address, protocol::granule_bits(word).into());
        let last = protocol::table_entries(word) - 1;
        let index = code.binary_const(BinaryOp::And, granule, last.into());
        let (offset, table) =
            (code.scale(index, word.bytes().into()), code.function.symbol_addr(table));
        let entry = code.binary(BinaryOp::Add, table, offset);
        code.load(word, entry, Access::natural(word))
    }

    /// `arguments` are those of `memcpy`, `memset` or `memcmp`.
    fn range(&mut self, inst: Value, builtin: Builtin, arguments: &[Value]) {
        let &[first, second, size] = arguments else { return self.keep(inst) };
        self.require_set(first, "an address");
        self.require_set(size, "a length");
        let (support, bytes) =
            (self.around.support, self.function.constant(size).map(|n| n as u64));
        let is_unwatched = self.around.is_unwatched(self.function, first, bytes);
        let is_safe = self.around.is_safe_to_read(self.function, second, bytes);
        match builtin {
            Builtin::Fill if !is_unwatched => self.write_range(first, size, self.twins[second]),
            Builtin::Copy if !is_unwatched && (is_safe || !self.checks_memory()) => {
                self.write_range(first, size, None)
            }
            // A global counts as initialised, whatever is copied into it by name.
            Builtin::Copy
                if self.function.symbol(Address::of(self.function, first).base).is_some() =>
            {
                support.read.call(&mut self.code(), &[second, size]);
                self.write_range(first, size, None)
            }
            Builtin::Copy if !is_safe && self.checks_memory() => {
                self.require_set(second, "an address");
                match is_unwatched {
                    true => self.unless_clean(inst, &[second], size, |code| {
                        support.read.call(code, &[second, size]);
                    }),
                    false => self.unless_clean(inst, &[first, second], size, |code| {
                        support.copy.call(code, &[first, size, second]);
                    }),
                }
            }
            Builtin::Compare if self.checks_memory() => {
                support.compare.call(&mut self.code(), &[first, size, second]);
            }
            _ => {}
        }
        self.keep(inst);
    }

    /// Runs the check of a copy. A short one first looks inline for a shadow that is not zero.
    fn unless_clean(
        &mut self,
        copy: Value,
        ranges: &[Value],
        size: Value,
        check: impl FnOnce(&mut Builder),
    ) {
        const MOST_PIECES: u64 = 4;
        let (word, bytes) = (self.function.word, self.function.constant(size).unwrap_or(0) as u64);
        let align = match self.function[copy].op {
            Op::MemCopy(access) => access.align.min(word.bytes()),
            _ => 1,
        };
        let step = u64::from(align).min(1 << bytes.trailing_zeros().min(3));
        let ty = Type::int(8 * step as u32).filter(|_| (1..=MOST_PIECES * step).contains(&bytes));
        let Some(ty) = ty else { return check(&mut self.code()) };
        let (mut seen, access) = (self.function.bits(ty, 0), Access::aligned(step as u32));
        for &range in ranges {
            for offset in (0..bytes).step_by(step as usize) {
                let address = self.code().offset(range, offset as i64);
                let shadow = self.load_shadow(address, ty, access).unwrap_or(seen);
                seen = self.code().binary(BinaryOp::Or, seen, shadow);
            }
        }
        let is_odd = self.code().compare_const(Cond::Ne, seen, 0);
        self.rarely(is_odd, |code| {
            check(code);
            None
        });
    }

    fn write_range(&mut self, address: Value, size: Value, twin: Option<Value>) {
        if !self.checks_memory() {
            return self.write_unchecked(address, size);
        }
        let twin = twin.unwrap_or_else(|| self.word(0));
        self.around.support.fill.call(&mut self.code(), &[address, size, twin]);
    }

    fn write_unchecked(&mut self, address: Value, size: Value) {
        let request = self.word(Request::WriteUnchecked as u64);
        self.around.support.request.call(&mut self.code(), &[request, address, size, size]);
    }

    fn call(&mut self, inst: Value, signature: &Signature) {
        let (around, args) = (self.around, self.function[inst].args.clone());
        let callee = self.function.symbol(args[0]);
        match callee.and_then(|callee| around.builtins.get(&callee)) {
            Some(Builtin::Unset) => {
                // `x | 0` is the byte itself, under the name that its users know.
                let zero = self.function.bits(Type::I8, 0);
                self.function[inst].op = Op::Binary(BinaryOp::Or);
                self.function[inst].args = [args[1], zero].into_iter().collect();
                let is_followed = self.origins[inst] != Origin::Nowhere;
                self.twins[inst] = is_followed.then(|| self.function.bits(Type::I8, 0xff));
                return self.keep(inst);
            }
            Some(&builtin) => return self.range(inst, builtin, &args[1..]),
            None => self.require_set(args[0], "a call"),
        }
        let summary = callee.and_then(|callee| around.summary(callee, signature));
        // An argument leaves its twin behind. As for the kernel's KMSAN, it is then a bug to pass
        // one, unless the callee is known only to copy it.
        for (index, &argument) in args[1..].iter().enumerate() {
            if summary.is_none_or(|summary| summary.decides_by.get(index) != Some(&false)) {
                self.require_partly_set(argument, "an argument");
            }
        }
        // The back end copies an aggregate argument.
        for (ty, &argument) in signature.params.iter().rev().zip(args.iter().rev()) {
            if matches!(ty, AbiType::Aggregate(_)) && self.checks_memory() {
                let size = self.word(ty.size().into());
                around.support.read.call(&mut self.code(), &[argument, size]);
            }
        }
        self.keep(inst);
        if self.origins[inst] != Origin::Nowhere {
            let (cell, ty) = (self.function.symbol_addr(around.returned), self.function.ty(inst));
            self.twins[inst] = Some(self.code().load(ty, cell, Access::natural(ty)));
        }
    }

    fn require_set(&mut self, value: Value, what: &str) {
        self.require(value, what, |code, twin| match code.ty(twin) {
            Type::I1 => twin,
            _ => code.compare_const(Cond::Ne, twin, 0),
        })
    }

    /// The callee may look only at the bits that are set.
    fn require_partly_set(&mut self, value: Value, what: &str) {
        self.require(value, what, |code, twin| code.compare_const(Cond::Eq, twin, u128::MAX))
    }

    fn require(&mut self, value: Value, what: &str, is_bad: fn(&mut Builder, Value) -> Value) {
        if !self.around.has(self.loc, Sanitizer::Uninitialized) {
            return;
        }
        self.deciders.push(value);
        let Some(twin) = self.twins[value] else { return };
        let declared = match self.origins[value] {
            Origin::Variable(loc) => self.around.module.position(self.function, loc),
            _ => None,
        };
        let note = self.word(self.notes.uses.len() as u64);
        self.notes.uses.push(UnsetUse { what: what.into(), declared });
        let is_bad = is_bad(&mut self.code(), twin);
        // The first half of the rule for `==` nearly always clears it.
        let bad = match (&self.function[is_bad].op, &self.function[is_bad].args[..]) {
            (Op::Binary(BinaryOp::And), &[first, second]) => {
                let (doubtful, bad) = (self.fork(first, &[]), self.function.add_block());
                let edges = [Edge::to(bad), Edge::to(self.block)];
                self.function[doubtful].terminator =
                    Terminator::Branch { condition: second, edges, expected: None };
                self.function[bad].terminator_loc = self.loc;
                bad
            }
            _ => self.fork(is_bad, &[]),
        };
        self.around
            .support
            .used_unset
            .call(&mut Builder::at_end(self.function, bad, self.loc), &[note]);
        self.function[bad].terminator = Terminator::Trap(Trap::Explicit);
    }

    /// Runs some code only if the condition holds. Gives that code's value, or else zero.
    fn rarely(
        &mut self,
        condition: Value,
        emit: impl FnOnce(&mut Builder) -> Option<Value>,
    ) -> Option<Value> {
        let mut insts = Vec::new();
        let value = emit(&mut Builder::into_list(self.function, &mut insts, self.loc));
        let zero = value.map(|value| self.function.bits(self.function.ty(value), 0));
        let rare = self.fork(condition, zero.as_slice());
        self.function[rare].insts = insts;
        self.function[rare].terminator = Terminator::Jump(Edge::with(self.block, value.as_slice()));
        value.map(|value| self.function.add_param(self.block, self.function.ty(value)))
    }

    /// Gives a new block for when the condition holds, and goes on in another.
    fn fork(&mut self, condition: Value, arguments: &[Value]) -> Block {
        let (rare, usual) = (self.function.add_block(), self.function.add_block());
        let edges = [Edge::to(rare), Edge::with(usual, arguments)];
        let data = &mut self.function[std::mem::replace(&mut self.block, usual)];
        data.terminator = Terminator::Branch { condition, edges, expected: Some(false) };
        data.terminator_loc = self.loc;
        self.function[rare].terminator_loc = self.loc;
        rare
    }
}
