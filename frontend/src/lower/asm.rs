//! Lowers `asm` statements, and global register variables, which are read and written by an opaque
//! `asm` too.

use std::sync::Arc;

use kjit_midend::ir::{self, Args, AsmOperand, Op, Value};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::tree::{Asm, ExprId};
use crate::sema::types::Type;

impl Lowering<'_> {
    pub fn asm(&mut self, asm: &Asm) {
        let (pos, description) = (self.code.pos, &asm.description);
        let mut arguments = Args::new();
        let mut targets = Vec::new();
        for (index, (&expr, operand)) in asm.outputs.iter().zip(&description.outputs).enumerate() {
            let place = self.register_place(expr);
            match place {
                Some(place) if operand.in_memory => arguments.push(place.address),
                _ if operand.constraint.contains('+') => {
                    arguments.push(self.operand_value(expr, place))
                }
                _ => {}
            }
            targets.extend(place.filter(|_| !operand.in_memory).map(|place| (index as u32, place)));
        }
        for (&expr, operand) in asm.inputs.iter().zip(&description.inputs) {
            arguments.push(match self.types.is_aggregate(self.tree[expr].ty) {
                _ if operand.in_memory => self.place(expr).address,
                true => {
                    let place = self.register_place(expr);
                    self.operand_value(expr, place)
                }
                false => self.value(expr),
            });
        }

        self.code.pos = pos;
        let inst = self.code.emit(Op::Asm(description.clone()), ir::Type::Void, &arguments);
        for (index, place) in targets {
            let value =
                self.code.emit(Op::AsmOutput(index), self.types.value_type(place.ty), &[inst]);
            self.store(place, value);
        }
        if !asm.labels.is_empty() {
            let taken =
                self.code.emit(Op::AsmOutput(asm.outputs.len() as u32), ir::Type::I32, &[inst]);
            let (cases, next) = ((1..=asm.labels.len() as u64).collect(), self.code.new_block());
            self.switch_to_labels(taken, cases, &asm.labels, asm.from, next);
            self.code.start(next);
        }
    }

    /// An operand's place, with a small aggregate seen as an integer. `None` for a global register
    /// variable, which is in its register already.
    fn register_place(&mut self, expr: ExprId) -> Option<Lvalue> {
        if self.tree.global_register(expr).is_some() {
            return None;
        }
        let place = self.place(expr);
        let word = self
            .types
            .integer_of_size(self.size(place.ty), false)
            .filter(|_| self.types.is_aggregate(place.ty));
        Some(Lvalue {
            ty: word.map_or(place.ty, |word: Type| word.qualified(place.ty.qualifiers())),
            ..place
        })
    }

    fn operand_value(&mut self, expr: ExprId, place: Option<Lvalue>) -> Value {
        match place {
            Some(place) => self.load(place),
            None => self.no_value(expr),
        }
    }

    /// Writes `new` to a global register variable, or else reads it, and gives what it then holds.
    pub fn access_register(
        &mut self,
        variable: ExprId,
        register: &str,
        new: Option<Value>,
    ) -> Value {
        let ty = self.types.value_type(self.tree[variable].ty);
        let operand = |constraint: &str| {
            let (constraint, register) = (constraint.to_owned(), Some(register.to_owned()));
            vec![AsmOperand {
                name: None,
                constraint,
                register,
                bytes: ty.bytes(),
                in_memory: false,
            }]
        };
        let asm = match new {
            Some(_) => ir::Asm {
                template: "write_register".into(),
                inputs: operand("r"),
                volatile: true,
                ..ir::Asm::default()
            },
            None => ir::Asm {
                template: "read_register".into(),
                outputs: operand("=r"),
                ..ir::Asm::default()
            },
        };
        self.code.pos = self.tree[variable].pos;
        let inst = self.code.emit(Op::Asm(Arc::new(asm)), ir::Type::Void, new.as_slice());
        new.unwrap_or_else(|| self.code.emit(Op::AsmOutput(0), ty, &[inst]))
    }
}
