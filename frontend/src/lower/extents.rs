//! Says how far pointers reach, for the pass that answers `__builtin_object_size`. Only a file that
//! asks gets these marks.

use kjit_midend::ir::{self, BinaryOp, Pos, Signature, Value};
use kjit_midend::transform::object_sizes::{EXTENT, QUESTION};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::tree::{ExprId, ExprKind};

impl Lowering<'_> {
    pub fn object_size(&mut self, id: ExprId, pointer: ExprId, kind: u64) -> Value {
        self.output.asks_sizes = true;
        let [pointer] = self.operands(id, [pointer]);
        let kind = self.code.word(kind);
        self.intrinsic(QUESTION, &[pointer, kind])
    }

    /// `&place`
    pub fn address(&mut self, place: ExprId) -> Value {
        let (address, ty) = (self.place_for(place, false).address, self.tree[place].ty);
        let (&ExprKind::Member { base, offset, .. }, true) =
            (&self.tree[place].kind, self.output.marks_extents)
        else {
            return address;
        };
        if let Some(size) = self.counted_size(place, address) {
            return self.extent(address, size, false);
        }
        // Old code takes the last array of a struct, whatever its length, for a flexible one.
        let holder = self.tree[base].ty;
        let (whole, align) = (self.types.size(holder).unwrap_or(0), self.types.align(holder));
        let is_last = |size| offset + size + u64::from(align) > whole;
        let may_grow = self.types.record(ty).is_some() || self.types.array(ty).is_some();
        match self
            .types
            .size(ty)
            .filter(|&size| self.types.is_complete(ty) && !(may_grow && is_last(size)))
        {
            Some(size) => {
                let size = self.code.word(size);
                self.extent(address, size, true)
            }
            None => address,
        }
    }

    /// Of a flexible array that is `counted_by` another member. A negative count is none.
    fn counted_size(&mut self, array: ExprId, start: Value) -> Option<Value> {
        let (distance, ty, _) = self.counter_of(array)?;
        // The sanitizers add the attribute to any kernel, whose code still goes by its configuration.
        let is_set = |option| self.sema.unit.macro_text(option).is_some();
        if is_set("CONFIG_CC_VERSION_TEXT") && !is_set("CONFIG_CC_HAS_COUNTED_BY") {
            return None;
        }
        let stride = self.types.size(self.types.array(self.tree[array].ty)?.0)?;
        // The source does not read the count, so the load has no place, and goes if nothing asks.
        let pos = std::mem::replace(&mut self.code.pos, Pos::UNKNOWN);
        let address = self.code.offset(start, distance);
        let mut count = self.load(Lvalue::new(address, ty.unqualified(), 1));
        self.code.pos = pos;
        if self.types.is_signed(ty) {
            let none = self.code.bits(self.code.ty(count), 0);
            count = self.code.binary(BinaryOp::SMax, count, none);
        }
        let count = self.code.resize(count, self.code.function.word);
        Some(self.code.binary_const(BinaryOp::Mul, count, stride))
    }

    /// The result of a call, which reaches as far as the callee's `alloc_size` says.
    pub fn allocated(&mut self, callee: ExprId, arguments: &[Value], result: Value) -> Value {
        let word = self.code.function.word;
        let global = self.tree.addressed_global(callee).filter(|_| self.output.marks_extents);
        let positions = global.and_then(|it| self.tree.globals[it].attributes.alloc_size.clone());
        let factors: Option<Vec<Value>> = positions.and_then(|positions| {
            let factor = |&position: &usize| arguments.get(position.checked_sub(1)?).copied();
            positions.iter().map(factor).collect()
        });
        let is_sound = |factors: &Vec<Value>| {
            self.code.ty(result) == word && factors.iter().all(|&it| self.code.ty(it).is_int())
        };
        let Some(factors) = factors.filter(is_sound) else { return result };
        let mut size = self.code.word(1);
        for factor in factors {
            let factor = self.code.resize(factor, word);
            size = self.code.binary(BinaryOp::Mul, size, factor);
        }
        self.extent(result, size, false)
    }

    /// A pointer that has been an integer may point anywhere.
    pub fn unbounded(&mut self, pointer: Value) -> Value {
        if !self.output.marks_extents || self.code.function.constant(pointer).is_some() {
            return pointer;
        }
        let unknown = self.code.function.int(self.code.function.word, -1);
        self.extent(pointer, unknown, false)
    }

    fn extent(&mut self, pointer: Value, size: Value, is_member: bool) -> Value {
        let is_member = self.code.word(is_member.into());
        self.intrinsic(EXTENT, &[pointer, size, is_member])
    }

    fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Value {
        let word: ir::Type = self.code.function.word;
        let signature = Signature::of_scalars(&vec![word; arguments.len()], word);
        self.output.call(&mut self.code, name, signature, arguments)
    }
}
