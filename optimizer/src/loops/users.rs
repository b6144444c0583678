//! A loop's induction variables, and what each one is used for.
//!
//! A use is followed through the arithmetic that keeps a value linear in one variable, to where it
//! ends: in an address, in a test against something fixed, on an exit, or in anything else.

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Expr, Scev};
use kjit_midend::ir::{BinaryOp, Block, CastOp, Op, Value};
use kjit_midend::transform::loop_form::Form;
use rustc_hash::FxHashMap;

pub struct Variable {
    pub param: Value,
    pub start: Expr,
    pub step: Expr,
    /// The loads and stores whose addresses follow it.
    pub addresses: Vec<Value>,
    /// Its comparisons with what does not change.
    pub tests: Vec<Value>,
    /// Its extensions, which the uses above may lie behind.
    pub extensions: Vec<Value>,
    pub leaves_loop: bool,
    pub is_otherwise_used: bool,
}

pub struct Users {
    /// In the order of the header's parameters.
    pub variables: Vec<Variable>,
    /// For a variable and each value that is linear in it, its index.
    derived: FxHashMap<Value, usize>,
}

impl Users {
    pub fn of(scev: &mut Scev, form: &Form, id: Loop) -> Users {
        let function = scev.function;
        let mut users = Users { variables: Vec::new(), derived: FxHashMap::default() };
        let shape = form.shape(id);
        for (&param, &next) in
            function[shape.header].params.iter().zip(&shape.backedge(function).args)
        {
            let is_a_sum = matches!(
                function[next].op,
                Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Cast(_)
            );
            if let Some((start, step)) = (is_a_sum && function.ty(param).is_int())
                .then(|| scev.affine_param(param, id))
                .flatten()
            {
                users.derived.insert(param, users.variables.len());
                let (addresses, tests, extensions) = Default::default();
                let (leaves_loop, is_otherwise_used) = (false, false);
                users.variables.push(Variable {
                    param,
                    start,
                    step,
                    addresses,
                    tests,
                    extensions,
                    leaves_loop,
                    is_otherwise_used,
                });
            }
        }
        if !users.variables.is_empty() {
            for &block in form.blocks(id) {
                function[block].insts.iter().for_each(|&inst| users.visit(scev, id, inst));
                users.visit_terminator(scev, id, block);
            }
        }
        users
    }

    pub fn variable_of(&self, value: Value) -> Option<&Variable> {
        self.derived.get(&value).map(|&index| &self.variables[index])
    }

    fn variable_mut(&mut self, value: Value) -> Option<&mut Variable> {
        self.derived.get(&value).map(|&index| &mut self.variables[index])
    }

    fn visit(&mut self, scev: &Scev, id: Loop, inst: Value) {
        let data = &scev.function[inst];
        let varying = data.args.iter().filter(|&&arg| scev.is_defined_in(arg, id)).count();
        for (position, arg) in data.args.iter().enumerate() {
            let Some(&index) = self.derived.get(arg) else { continue };
            let is_alone = varying == 1
                || data.args.iter().all(|other| self.derived.get(other) == Some(&index));
            let variable = &mut self.variables[index];
            match data.op {
                Op::Binary(BinaryOp::Add | BinaryOp::Sub) if is_alone => {
                    _ = self.derived.insert(inst, index)
                }
                Op::Binary(BinaryOp::Mul) | Op::Cast(CastOp::Trunc) if varying == 1 => {
                    _ = self.derived.insert(inst, index)
                }
                Op::Binary(BinaryOp::Shl) if varying == 1 && position == 0 => {
                    _ = self.derived.insert(inst, index)
                }
                Op::Cast(CastOp::ZExt | CastOp::SExt) => {
                    variable.extensions.push(inst);
                    self.derived.insert(inst, index);
                }
                Op::Load(_) | Op::Store(_) if position == 0 => variable.addresses.push(inst),
                Op::Compare(_) if varying == 1 => variable.tests.push(inst),
                _ => variable.is_otherwise_used = true,
            }
        }
    }

    fn visit_terminator(&mut self, scev: &Scev, id: Loop, block: Block) {
        let terminator = &scev.function[block].terminator;
        if let Some(variable) = terminator.operand().and_then(|operand| self.variable_mut(operand))
        {
            variable.is_otherwise_used = true;
        }
        for edge in terminator.edges() {
            let leaves = !scev.loops.contains(id, edge.target);
            for (&param, &arg) in scev.function[edge.target].params.iter().zip(&edge.args) {
                if let Some(variable) =
                    self.variable_mut(arg).filter(|variable| variable.param != param)
                {
                    *(if leaves {
                        &mut variable.leaves_loop
                    } else {
                        &mut variable.is_otherwise_used
                    }) = true;
                }
            }
        }
    }
}
