//! Checks the operands of an `asm` statement. Its instructions stay opaque.

use std::sync::Arc;

use kjit_midend::ir;

use super::tree::{Asm, ExprId, ExprKind};
use super::{Result, Sema};
use crate::syntax::ast;

impl Sema {
    pub(super) fn asm(&mut self, asm: &ast::Asm) -> Result<Asm> {
        let (outputs, described_outputs) = self.asm_operands(&asm.outputs, true)?;
        let (inputs, described_inputs) = self.asm_operands(&asm.inputs, false)?;
        let description = ir::Asm {
            template: if asm.is_basic {
                asm.template.replace('%', "%%")
            } else {
                asm.template.clone()
            },
            outputs: described_outputs,
            inputs: described_inputs,
            clobbers: asm.clobbers.clone(),
            labels: asm.labels.iter().map(|label| self.text(label.name).to_owned()).collect(),
            volatile: asm.is_volatile || outputs.is_empty() || !asm.labels.is_empty(),
        };
        let labels = asm.labels.iter().map(|&label| self.jump_target(label)).collect();
        Ok(Asm {
            description: Arc::new(description),
            outputs,
            inputs,
            labels,
            from: self.function.region,
        })
    }

    fn asm_operands(
        &mut self,
        list: &[ast::AsmOperand],
        output: bool,
    ) -> Result<(Vec<ExprId>, Vec<ir::AsmOperand>)> {
        list.iter().map(|operand| self.asm_operand(operand, output)).collect()
    }

    fn asm_operand(
        &mut self,
        operand: &ast::AsmOperand,
        is_output: bool,
    ) -> Result<(ExprId, ir::AsmOperand)> {
        let mut expr = self.expr(&operand.value)?;
        if is_output != operand.constraint.contains(['=', '+']) {
            return self.fail(
                expr,
                "the constraint of an output, and only of an output, must have `=` or `+`",
            );
        }
        if is_output && !self.tree.is_lvalue(expr) {
            return self.fail(expr, "the output of an `asm` must be an lvalue");
        }
        let register = match self.tree[expr].kind {
            ExprKind::Local(local) => self.tree.locals[local].register.as_deref(),
            _ => self.tree.global_register(expr),
        };
        let register = register.map(str::to_owned);

        let mut in_memory = self.wants_memory(&operand.constraint);
        let stays_lvalue = is_output || in_memory && self.tree.is_place(expr);
        if !stays_lvalue {
            expr = self.rvalue(expr)?;
        }
        let ty = self.ty(expr);
        let size = self.types.size(ty).unwrap_or(0);
        in_memory |= !self.types.is_scalar(ty) && !matches!(size, 1 | 2 | 4 | 8);
        if self.types.is_void(ty) && !self.tree.is_place(expr) {
            return self.fail(expr, "the operand of an `asm` cannot be `void`");
        }
        if in_memory && self.tree.bit_field(expr).is_some() {
            return self.fail(expr, "a bit-field cannot be a memory operand");
        }
        let name = operand.name.map(|name| self.text(name).to_owned());
        let bytes = size.try_into().unwrap_or(u32::MAX);
        Ok((
            expr,
            ir::AsmOperand {
                name,
                constraint: operand.constraint.clone(),
                register,
                bytes,
                in_memory,
            },
        ))
    }

    /// Whether a constraint allows memory and nothing else.
    fn wants_memory(&self, constraint: &str) -> bool {
        let memory = self.types.target.memory_constraints.iter().chain(&["m", "o", "V"]);
        let rest = memory.fold(constraint.to_owned(), |rest, letters| rest.replace(letters, ""));
        !rest.contains(|letter: char| letter.is_ascii_alphanumeric()) && !constraint.is_empty()
    }
}
