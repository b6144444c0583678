//! Initialises automatic objects.

use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::{self, Access, BinaryOp, Cond, Edge, Terminator};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::options::AutoVarInit;
use crate::sema::align_at;
use crate::sema::tree::{LocalId, Write};

/// What gcc fills a variable with for `-ftrivial-auto-var-init=pattern`.
const PATTERN: u8 = 0xfe;

impl Lowering<'_> {
    pub fn declare(&mut self, local: LocalId, writes: Option<&[Write]>) {
        let byte = match (writes, self.sema.options.auto_var_init) {
            (Some(writes), _) => {
                let place = self.local_place(local);
                return self.initialize(place, writes);
            }
            (None, AutoVarInit::Uninitialized)
                if !self.checks(Sanitizer::Uninitialized) && !self.would_be_carried(local) =>
            {
                return;
            }
            (None, AutoVarInit::Uninitialized | AutoVarInit::Zero) => 0,
            (None, AutoVarInit::Pattern) => PATTERN,
        };
        let place = self.local_place(local);
        let byte = if self.types.is_bool(place.ty) { 0 } else { byte };
        if self.checks(Sanitizer::Uninitialized) {
            self.code.pos = self.tree.locals[local].pos;
            self.fill_as_unset(place, byte);
        } else if self.types.travels_by_address(place.ty) {
            self.code.fill(place.address, byte, self.size(place.ty), place.align);
        } else {
            let value =
                self.code.bits(self.types.value_type(place.ty), u128::from_le_bytes([byte; 16]));
            self.store(place, value);
        }
    }

    /// In a threaded interpreter, a handler's variable that some path leaves unset would keep its
    /// old value, and so be carried through all the other handlers.
    fn would_be_carried(&self, local: LocalId) -> bool {
        let ty = self.tree.locals[local].ty;
        !(self.body.addressed_labels.is_empty()
            || self.types.travels_by_address(ty)
            || ty.is_volatile())
    }

    pub fn initialize(&mut self, object: Lvalue, writes: &[Write]) {
        let size = self.size(object.ty);
        // C zeroes whatever an initialiser leaves out. Filling first is simplest, and the optimiser
        // drops what is overwritten.
        let covers_all = match *writes {
            [Write::Value { offset: 0, bits: None, value }] => {
                self.size(self.tree[value].ty) == size
            }
            [Write::String { offset: 0, size: written, .. }] => written == size,
            _ => false,
        };
        if !covers_all {
            self.code.fill(object.address, 0, size, object.align);
        }
        for write in writes {
            self.write(object, *write);
        }
    }

    fn write(&mut self, object: Lvalue, write: Write) {
        match write {
            Write::Value { offset, bits, value } => {
                let part = self.part(
                    object,
                    offset,
                    self.tree[value].ty.qualified(object.ty.qualifiers()),
                );
                self.assign(Lvalue { bits, ..part }, value);
            }
            Write::String { offset, size, literal } => {
                let symbol = self.output.symbol(self.sema, literal);
                let (to, from) = (
                    self.code.offset(object.address, offset),
                    self.code.function.symbol_addr(symbol),
                );
                self.code.copy(to, from, size, Access::aligned(1));
            }
            Write::Zero { offset, size } => {
                let address = self.code.offset(object.address, offset);
                self.code.fill(address, 0, size, align_at(object.align, offset));
            }
            Write::Repeat { from, size, to, stride, count } => {
                let access = Access::aligned(align_at(object.align, from | to | stride));
                let (from, first) =
                    (self.code.offset(object.address, from), self.code.offset(object.address, to));
                let (body, done) = (self.code.new_block(), self.code.new_block());
                let zero = self.code.word(0);
                let offset = self.code.function.add_param(body, self.code.function.word);
                self.code.jump_with(body, &[zero]);
                self.code.start(body);
                let to = self.code.binary(BinaryOp::Add, first, offset);
                self.code.copy(to, from, size, access);
                let next: ir::Value = self.code.offset(offset, stride);
                let more = self.code.compare_const(Cond::Ult, next, count * stride);
                self.code.terminate(Terminator::branch(
                    more,
                    Edge::with(body, &[next]),
                    Edge::to(done),
                ));
                self.code.start(done);
            }
        }
    }
}
