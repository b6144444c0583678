//! Lowers a call.

use std::sync::Arc;

use kjit_midend::ir::{self, Args, Op, Terminator, Trap, Value};

use super::Lowering;
use crate::sema::tree::ExprId;

impl Lowering<'_> {
    pub fn call(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId]) -> Value {
        let (tree, types) = (self.tree, self.types);
        let pointee = types.pointee(tree[callee].ty).and_then(|ty| Some((ty, types.function(ty)?)));
        let (ty, function) = pointee.expect("a callee points to a function");
        let signature = match function.prototyped && arguments.len() == function.params.len() {
            true => self.output.signature(self.sema, ty),
            false => Arc::new(
                types.call_signature(function, arguments.iter().map(|&argument| tree[argument].ty)),
            ),
        };

        let mut values = Args::from_slice(&[self.value(callee)]);
        let result = signature.returns_aggregate().then(|| self.temporary(function.result));
        values.extend(result.map(|place| place.address));
        values.extend(arguments.iter().map(|&argument| self.argument(argument)));
        self.code.pos = tree[id].pos;
        let returned = signature.result_type();
        let call = self.code.emit(Op::Call(signature), returned, &values);

        if tree
            .addressed_global(callee)
            .is_some_and(|global| tree.globals[global].attributes.noreturn)
        {
            self.code.terminate(Terminator::Trap(Trap::Unreachable));
        }
        match result {
            Some(place) => self.load(place),
            None if returned == ir::Type::Void => self.no_value(id),
            None if self.types.is_pointer(function.result) => {
                self.allocated(callee, &values[1..], call)
            }
            None => call,
        }
    }

    fn argument(&mut self, argument: ExprId) -> Value {
        let ty = self.tree[argument].ty;
        // A member of a packed struct may be less aligned than the call's copying assumes.
        let is_misaligned = || self.sema.place_align(argument) < self.types.abi_type(ty).align();
        if !(self.types.is_aggregate(ty) && is_misaligned()) {
            return self.value(argument);
        }
        let copy = self.temporary(ty);
        self.assign(copy, argument);
        copy.address
    }
}
