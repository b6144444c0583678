//! Lowers `setjmp` and `longjmp` so that no pass need know of a call that returns twice.
//!
//! A function that calls `setjmp` keeps its variables in one *frame*, and starts like this:
//!
//!     frame.site = 0; frame = checkpoint(&frame);
//!     switch (frame.site) { case 1: goto after_the_first_setjmp; ... }
//!
//! `setjmp` only notes the frame and its own number. `longjmp` puts that number in the frame, and
//! has `checkpoint` return again. No value is live across that call, since all later code finds the
//! frame through its result, and the jump from there on is an ordinary edge of the graph.

use kjit_midend::ir::{
    self, Access, BinaryOp, Block, Builder, Cfg, Cond, Dominators, Edge, Function, Linkage, Op,
    Signature, Slot, SlotData, Symbol, Terminator, Trap, Value,
};
use kjit_midend::target::Abi;
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use super::{Lowering, Output};
use crate::options::Environment;
use crate::sema::Sema;
use crate::sema::tree::{Global, LocalId};

/// The words of a frame, after those in which `checkpoint` saves registers.
const SITE: u64 = 11;
const VALUE: u64 = 12;
const STACK: u64 = 13;
const RESULT_ADDRESS: u64 = 14;
const FRAME_WORDS: u32 = 15;

/// The words of a `jmp_buf`. `__builtin_setjmp` promises five, and has no signal mask.
const BUFFER_FRAME: u64 = 0;
const BUFFER_SITE: u64 = 1;
const BUFFER_STACK: u64 = 2;
const BUFFER_HAS_MASK: u64 = 3;
const BUFFER_MASK: u64 = 9;

/// The first argument of `sigprocmask` that makes it replace the mask.
const SIG_SETMASK: u128 = 2;

pub struct JumpFrame {
    slot: Slot,
    address: Value,
    offsets: FxHashMap<LocalId, u32>,
    dispatch: Block,
    /// Where the function starts, and then where each `setjmp` returns.
    sites: Vec<Block>,
}

fn load_word(code: &mut Emitter, base: Value, index: u64) -> Value {
    let word = code.function.word;
    let address = code.offset(base, index * u64::from(word.bytes()));
    code.load(word, address, Access::natural(word))
}

fn store_word(code: &mut Emitter, base: Value, index: u64, value: Value) {
    let word = code.function.word;
    let (address, value) =
        (code.offset(base, index * u64::from(word.bytes())), code.resize(value, word));
    code.store(address, value, Access::natural(word));
}

impl Lowering<'_> {
    pub fn open_frame(&mut self) {
        let size = FRAME_WORDS * self.code.function.word.bytes();
        let slot = self.code.function.slots.push(SlotData { size, align: 16, name: None });
        let (address, dispatch) = (self.code.function.slot_addr(slot), self.code.new_block());
        self.frame = Some(JumpFrame {
            slot,
            address,
            offsets: FxHashMap::default(),
            dispatch,
            sites: Vec::new(),
        });
    }

    /// Where a variable is, in a function that has a frame.
    pub fn framed_address(&mut self, local: LocalId) -> Option<Value> {
        let data = &self.tree.locals[local];
        let size = self.size(data.ty) as u32;
        let frame = self.frame.as_mut()?;
        let offset = *frame.offsets.entry(local).or_insert_with(|| {
            let slot = &mut self.code.function.slots[frame.slot];
            let offset = slot.size.next_multiple_of(data.align);
            // The back end refuses a frame long before this saturates.
            (slot.size, slot.align) =
                (offset.saturating_add(size).min(1 << 31), slot.align.max(data.align));
            offset
        });
        Some(self.code.offset(frame.address, offset.into()))
    }

    /// Where the function's result goes, if it travels by address.
    pub fn result_address(&mut self) -> Option<Value> {
        let address = self.result_address?;
        Some(
            self.frame
                .as_ref()
                .map_or(address, |frame| load_word(&mut self.code, frame.address, RESULT_ADDRESS)),
        )
    }

    /// Comes after the parameters are in the frame.
    pub fn checkpoint(&mut self) {
        let (Some(frame), code) = (&mut self.frame, &mut self.code) else { return };
        let zero = code.word(0);
        store_word(code, frame.address, SITE, zero);
        store_word(code, frame.address, RESULT_ADDRESS, self.result_address.unwrap_or(zero));
        let word = code.function.word;
        frame.address = self.output.call(
            code,
            "__kjit_checkpoint",
            Signature::of_scalars(&[word], word),
            &[frame.address],
        );
        code.jump(frame.dispatch);
        frame.sites.push(code.new_block());
        code.start_live(frame.sites[0]);
    }

    pub fn set_jump(&mut self, buffer: Value, saves_mask: Value) -> Value {
        let frame = self.frame.as_mut().expect("sema marks a function that calls `setjmp`");
        let (code, returns) = (&mut self.code, frame.sites.len() as u64);
        let (site, zero) = (code.word(returns), code.word(0));
        let stack = code.emit(Op::StackSave, code.function.word, &[]);
        let words = [
            (BUFFER_FRAME, frame.address),
            (BUFFER_SITE, site),
            (BUFFER_STACK, stack),
            (BUFFER_HAS_MASK, saves_mask),
        ];
        words.into_iter().for_each(|(index, value)| store_word(code, buffer, index, value));
        self.output.move_signal_mask(code, buffer, saves_mask, true);
        store_word(code, frame.address, VALUE, zero);
        let block = code.new_block();
        code.start(block);
        frame.sites.extend(code.is_live().then_some(block));
        let value = load_word(code, frame.address, VALUE);
        code.resize(value, ir::Type::I32)
    }

    /// Ends the function. Now that every site is known, it fills in the `switch` after the
    /// checkpoint.
    pub fn close_frame(mut self) -> Function {
        let (Some(frame), code) = (self.frame.take(), &mut self.code) else {
            return self.code.finish();
        };
        code.start(frame.dispatch);
        let value = load_word(code, frame.address, SITE);
        let landings: Vec<Block> = frame.sites[1..].iter().map(|_| code.new_block()).collect();
        let edges =
            landings.iter().chain(&frame.sites[..1]).map(|&block| Edge::to(block)).collect();
        code.terminate(Terminator::Switch {
            value,
            cases: (1..frame.sites.len() as u64).collect(),
            edges,
        });
        for (&landing, &site) in landings.iter().zip(&frame.sites[1..]) {
            // What `alloca` gave before the `setjmp` is still in use, and what it gave since is not.
            code.start(landing);
            let stack = load_word(code, frame.address, STACK);
            code.emit(Op::StackRestore, ir::Type::Void, &[stack]);
            code.jump(site);
        }
        let mut function = self.code.finish();
        carry_operands(&mut function, &frame);
        function
    }
}

/// In `p->status = setjmp(buffer)`, the address is computed before the call and used after it, where
/// the second return has not been through its definition. Each such value travels in the frame.
fn carry_operands(function: &mut Function, frame: &JumpFrame) {
    let (dominators, placement) = (Dominators::new(&Cfg::new(function)), function.placement());
    let mut cells: FxHashMap<Value, i64> = FxHashMap::default();
    for block in function.layout.clone() {
        let data = &function[block];
        let operands = data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied());
        let lost = operands.chain(data.terminator.uses()).filter_map(|value| {
            let home = placement[value].expand()?;
            (!dominators.dominates(home, block)).then_some((value, home))
        });
        let (mut loads, mut reloaded) = (Vec::new(), FxHashMap::default());
        for (value, home) in Vec::from_iter(lost) {
            let (ty, loc) = (function.ty(value), function[value].loc);
            let stored = if ty == ir::Type::I1 { ir::Type::I8 } else { ty };
            let cell = *cells.entry(value).or_insert_with(|| {
                let size = &mut function.slots[frame.slot].size;
                let cell = size.next_multiple_of(16);
                *size = cell + 16;
                let mut code = Builder::at_end(function, home, loc);
                let address = code.offset(frame.address, cell.into());
                let value = if ty == stored { value } else { code.resize(value, stored, false) };
                code.store(address, value, Access::natural(stored));
                cell.into()
            });
            let mut code = Builder::into_list(function, &mut loads, loc);
            let address = code.offset(frame.address, cell);
            let copy = code.load(stored, address, Access::natural(stored));
            let copy = if ty == stored { copy } else { code.compare_const(Cond::Ne, copy, 0) };
            reloaded.insert(value, copy);
        }
        function.map_uses_in(block, |value| *reloaded.get(&value).unwrap_or(&value));
        function[block].insts.splice(0..0, loads);
    }
}

/// Whether an undefined function is one of the C library's names for `longjmp`.
pub fn is_long_jump(sema: &Sema, global: &Global, name: &str) -> bool {
    matches!(name, "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk")
        && sema.options.environment != Environment::Kernel
        && sema.types.function(global.ty).is_some()
}

impl Output {
    /// Each file gets a `longjmp` of its own, so that its address can be given to a library.
    pub(super) fn define_long_jump(&mut self, symbol: Symbol, global: &Global) {
        let word = self.module.target.word();
        let signature =
            std::sync::Arc::new(Signature::of_scalars(&[word, ir::Type::I32], ir::Type::Void));
        let data = &mut self.module.symbols[symbol];
        data.linkage = Linkage::Internal;
        let attributes =
            ir::Attributes { noreturn: true, inlining: ir::Inlining::Never, ..Default::default() };
        data.kind = ir::SymbolKind::Function { signature: signature.clone(), attributes };
        let mut emitter =
            Emitter::new(Function::new(data.name.clone(), self.unit, signature, word), global.pos);
        let code = &mut emitter;
        let params = &code.function[code.function.entry()].params;
        let (buffer, value) = (params[0], params[1]);
        let [frame, site, stack, has_mask] =
            [BUFFER_FRAME, BUFFER_SITE, BUFFER_STACK, BUFFER_HAS_MASK]
                .map(|index| load_word(code, buffer, index));
        let takes_frame = Signature::of_scalars(&[word], ir::Type::Void);
        self.call(code, "__kjit_check_jump", takes_frame.clone(), &[frame]);
        // `longjmp(buffer, 0)` makes `setjmp` return 1.
        let value = code.binary_const(BinaryOp::UMax, value, 1u8);
        for (index, value) in [(SITE, site), (VALUE, value), (STACK, stack)] {
            store_word(code, frame, index, value);
        }
        self.move_signal_mask(code, buffer, has_mask, false);
        self.call(code, "__kjit_resume", takes_frame, &[frame]);
        code.terminate(Terminator::Trap(Trap::Unreachable));
        self.module.bodies[symbol] = Some(Box::new(emitter.finish()));
    }

    /// Saves the blocked signals in a `sigjmp_buf`, or restores them, unless `wanted` is zero. Only
    /// the host has signals.
    fn move_signal_mask(&mut self, code: &mut Emitter, buffer: Value, wanted: Value, saves: bool) {
        if self.module.target.abi != Abi::SystemV64 || code.function.constant(wanted) == Some(0) {
            return;
        }
        let (moves, done, word) = (code.new_block(), code.new_block(), code.function.word);
        let is_wanted = code.compare_const(Cond::Ne, wanted, 0u8);
        code.branch(is_wanted, moves, done, None);
        code.start(moves);
        let (mask, null) = (code.offset(buffer, 8 * BUFFER_MASK), code.word(0));
        let how = code.bits(ir::Type::I32, SIG_SETMASK);
        let signature = Signature::of_scalars(&[ir::Type::I32, word, word], ir::Type::I32);
        self.call(
            code,
            "sigprocmask",
            signature,
            &if saves { [how, null, mask] } else { [how, mask, null] },
        );
        code.start(done);
    }
}
