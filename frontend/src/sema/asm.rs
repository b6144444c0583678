//! Checks the operands of an `asm` statement. Its instructions stay opaque.

use std::sync::Arc;

use kjit_midend::ir;

use super::Sema;
use super::tree::{Asm, ExprId, ExprKind};
use super::typed::Typed;
use crate::ast;
use crate::error::Result;

pub fn statement(sema: &mut Sema, asm: &ast::Asm) -> Result<Asm> {
    let (outputs, described_outputs) = asm_operands(sema, &asm.outputs, true)?;
    let (inputs, described_inputs) = asm_operands(sema, &asm.inputs, false)?;
    let description = ir::Asm {
        template: if asm.is_basic { asm.template.replace('%', "%%") } else { asm.template.clone() },
        outputs: described_outputs,
        inputs: described_inputs,
        clobbers: asm.clobbers.clone(),
        labels: asm.labels.iter().map(|label| sema.text(label.name).to_owned()).collect(),
        volatile: asm.is_volatile || outputs.is_empty() || !asm.labels.is_empty(),
    };
    let labels = asm.labels.iter().map(|&label| sema.jump_target(label)).collect();
    Ok(Asm {
        description: Arc::new(description),
        outputs,
        inputs,
        labels,
        from: sema.function.region,
    })
}

fn asm_operands(
    sema: &mut Sema,
    list: &[ast::AsmOperand],
    output: bool,
) -> Result<(Vec<ExprId>, Vec<ir::AsmOperand>)> {
    list.iter().map(|operand| asm_operand(sema, operand, output)).collect()
}

fn asm_operand(
    sema: &mut Sema,
    operand: &ast::AsmOperand,
    is_output: bool,
) -> Result<(ExprId, ir::AsmOperand)> {
    let mut expr = sema.expr(&operand.value)?;
    // gcc looks through a cast that keeps the bits, as in `"=d" ((USItype)(low))`.
    if is_output && let ast::ExprKind::Cast(_, inner) = &operand.value.kind {
        let (inner, types) = (sema.expr(inner)?, &sema.types);
        let (from, to) = (sema.ty(inner), sema.ty(expr));
        if types.is_integer(from) && types.is_integer(to) && types.size(from) == types.size(to) {
            expr = inner;
        }
    }
    if is_output != operand.constraint.contains(['=', '+']) {
        return sema.fail(
            expr,
            "the constraint of an output, and only of an output, must have `=` or `+`",
        );
    }
    if is_output && !sema.tree.is_lvalue(expr) {
        return sema.fail(expr, "the output of an `asm` must be an lvalue");
    }
    let register = match sema.tree[expr].kind {
        ExprKind::Local(local) => sema.tree.locals[local].register.as_deref(),
        _ => sema.tree.global_register(expr),
    };
    let register = register.map(str::to_owned);

    let mut in_memory = wants_memory(sema, &operand.constraint);
    let stays_lvalue = is_output || in_memory && sema.tree.is_place(expr);
    if !stays_lvalue {
        expr = sema.typed.rvalue(expr)?;
    }
    let ty = sema.ty(expr);
    let size = sema.types.size(ty).unwrap_or(0);
    in_memory |= !sema.types.is_scalar(ty) && !matches!(size, 1 | 2 | 4 | 8);
    if sema.types.is_void(ty) && !sema.tree.is_place(expr) {
        return sema.fail(expr, "the operand of an `asm` cannot be `void`");
    }
    if in_memory && sema.tree.bit_field(expr).is_some() {
        return sema.fail(expr, "a bit-field cannot be a memory operand");
    }
    let name = operand.name.map(|name| sema.text(name).to_owned());
    let bytes = size.try_into().unwrap_or(u32::MAX);
    Ok((
        expr,
        ir::AsmOperand { name, constraint: operand.constraint.clone(), register, bytes, in_memory },
    ))
}

/// Whether a constraint allows memory and nothing else.
fn wants_memory(typed: &Typed, constraint: &str) -> bool {
    let memory = typed.types.target.memory_constraints.iter().chain(&["m", "o", "V"]);
    let rest = memory.fold(constraint.to_owned(), |rest, letters| rest.replace(letters, ""));
    !rest.contains(|letter: char| letter.is_ascii_alphanumeric()) && !constraint.is_empty()
}
