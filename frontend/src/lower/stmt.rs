//! Lowers statements. One that cannot be reached, and holds no label, is skipped whole.

use kjit_midend::ir::{self, BinaryOp, Block, Cond, Edge, Loc, Terminator, Trap, Value};

use super::Lowering;
use crate::sema::tree::{
    self, Exit, ExprId, LabelId, Loop, RegionId, RegionKind, Stmt, StmtKind, Switch,
};

/// A `case` range with more values than this becomes a comparison.
const LONGEST_LISTED_RANGE: u128 = 64;
/// With more labels than this, computed `goto`s share one switch, or the edges would grow as the
/// square of an interpreter's handlers. A stray address then faults at the first of them.
const MOST_LABELS_UNSHARED: usize = 8;

impl Lowering<'_> {
    pub fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            if self.code.is_live() || statement.has_label {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        self.code.pos = statement.pos;
        match statement.kind {
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Declare(local, ref writes) => self.declare(local, writes.as_deref()),
            StmtKind::Leave(exit) => self.leave(exit),
            StmtKind::If { ref arms, ref otherwise } => self.selection(arms, otherwise),
            StmtKind::Loop(ref repeated) => self.repetition(repeated),
            StmtKind::Switch(ref switch) => self.switch(switch),
            StmtKind::Label(label) => self.place_label(label),
            StmtKind::Goto { label, from } => self.goto(label, from),
            StmtKind::ComputedGoto { address, from } => self.computed_goto(address, from),
            StmtKind::Return { value, from } => self.leave_function(value, from),
            StmtKind::Asm(ref asm) => self.asm(asm),
        }
    }

    /// The cleanups to run, and arrays to release, on the way out of some regions.
    fn actions(&self, exit: Exit) -> impl Iterator<Item = ExprId> + use<> {
        self.tree.crossed(exit).0.into_iter().filter_map(|region| match region {
            RegionKind::Cleanup(action) | RegionKind::Array(action) => Some(action),
            RegionKind::StatementExpr => None,
        })
    }

    pub fn has_actions(&self, exit: Exit) -> bool {
        self.actions(exit).next().is_some()
    }

    pub fn leave(&mut self, exit: Exit) {
        let pos = self.code.pos;
        self.actions(exit).for_each(|action| self.effect(action));
        self.code.pos = pos;
    }

    fn label_block(&mut self, label: LabelId) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.code.new_block())
    }

    /// A label that nothing jumps to needs no block.
    fn place_label(&mut self, id: LabelId) {
        let label = &self.tree.labels[id];
        if label.is_used {
            let block = self.label_block(id);
            self.code.function[block].source_loop = label.pos.map(Loc::at);
            self.code.start_live(block);
        } else if let Some(&block) = self.labels.get(&id) {
            self.code.start(block);
        }
    }

    fn exit_to(&self, label: LabelId, from: Option<RegionId>) -> Exit {
        Exit { from, to: self.tree.labels[label].region }
    }

    fn goto(&mut self, label: LabelId, from: Option<RegionId>) {
        self.leave(self.exit_to(label, from));
        let block = self.label_block(label);
        self.code.jump(block);
    }

    /// Goes to the label whose case `value` equals, through any cleanups on the way, or else to
    /// `default`.
    pub fn switch_to_labels(
        &mut self,
        value: Value,
        cases: Vec<u64>,
        labels: &[LabelId],
        from: Option<RegionId>,
        default: Block,
    ) {
        let mut detours = Vec::new();
        let mut edges = Vec::with_capacity(labels.len() + 1);
        for &label in labels {
            // A jump that leaves the scope of a cleanup goes by way of a block that runs it.
            let is_direct = !self.has_actions(self.exit_to(label, from));
            let block = if is_direct { self.label_block(label) } else { self.code.new_block() };
            detours.extend((!is_direct).then_some((block, label)));
            edges.push(Edge::to(block));
        }
        edges.push(Edge::to(default));
        self.code.terminate(Terminator::Switch { value, cases, edges });
        for (block, label) in detours {
            self.code.start(block);
            self.goto(label, from);
        }
    }

    fn computed_goto(&mut self, address: ExprId, from: Option<RegionId>) {
        let (pos, mut address) = (self.code.pos, self.value(address));
        self.code.pos = pos;
        if let Some(&dispatcher) = self.dispatchers.get(&from) {
            return self.code.jump_with(dispatcher, &[address]);
        }
        let mut labels = self.body.addressed_labels.clone();
        labels.retain(|&label| self.tree.barred_entry(self.exit_to(label, from)).is_none());
        labels.sort_by_key(|label| label.address());
        labels.dedup();
        if labels.len() > MOST_LABELS_UNSHARED && self.code.is_live() {
            let (dispatcher, ty) = (self.code.new_block(), self.code.ty(address));
            self.code.jump_with(dispatcher, &[address]);
            self.code.start(dispatcher);
            address = self.code.function.add_param(dispatcher, ty);
            self.dispatchers.insert(from, dispatcher);
        }
        let stray = self.code.new_block();
        self.switch_to_labels(
            address,
            labels.iter().map(|label| label.address()).collect(),
            &labels,
            from,
            stray,
        );
        self.code.start(stray);
        self.code.terminate(Terminator::Trap(Trap::Explicit));
    }

    fn selection(&mut self, arms: &[(ExprId, Vec<Stmt>)], otherwise: &[Stmt]) {
        let mut join = None;
        for (index, (condition, arm)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_empty();
            match self.tree.constant(*condition) {
                // `if (0)` emits nothing, so what only it refers to needs no definition. The kernel
                // relies on that.
                Some(0) if !tree::has_label(arm) => continue,
                Some(1..) if is_last => {
                    self.statements(arm);
                    continue;
                }
                _ => {}
            }
            let join = *join.get_or_insert_with(|| self.code.new_block());
            let (taken, next) =
                (self.code.new_block(), if is_last { join } else { self.code.new_block() });
            self.branch(*condition, taken, next, None);
            self.code.start(taken);
            self.statements(arm);
            self.code.jump(join);
            if !is_last {
                self.code.start(next);
            }
        }
        self.statements(otherwise);
        if let Some(join) = join {
            self.code.start(join);
        }
    }

    fn repetition(&mut self, repeated: &Loop) {
        if repeated.runs_once {
            self.statements(&repeated.body);
            self.place_label(repeated.on_continue);
            return self.place_label(repeated.on_break);
        }
        let pos = self.code.pos;
        let (header, exit) = (self.code.new_block(), self.label_block(repeated.on_break));
        self.code.function[header].source_loop = Some(Loc::at(pos));
        self.code.start_live(header);
        if let Some(condition) = repeated.condition.filter(|_| repeated.tests_first) {
            let body = self.code.new_block();
            self.branch(condition, body, exit, None);
            self.code.start(body);
        }
        self.statements(&repeated.body);
        self.place_label(repeated.on_continue);
        if let Some(step) = repeated.step {
            self.effect(step);
        }
        self.code.pos = pos;
        match repeated.condition.filter(|_| !repeated.tests_first) {
            Some(condition) => self.branch(condition, header, exit, None),
            None => self.code.jump(header),
        }
        self.code.start(exit);
    }

    fn switch(&mut self, switch: &Switch) {
        if self.code.is_live() {
            self.dispatch(switch);
        }
        self.statements(&switch.body);
        self.place_label(switch.on_break);
    }

    fn dispatch(&mut self, switch: &Switch) {
        let (pos, value) = (self.code.pos, self.value(switch.value));
        self.code.pos = pos;
        let ty = self.code.ty(value);
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for case in &switch.cases {
            let target = self.label_block(case.label);
            if case.extra < LONGEST_LISTED_RANGE && ty != ir::Type::I128 {
                cases.extend((0..=case.extra).map(|step| ((case.first + step) & ty.mask()) as u64));
                edges.resize(cases.len(), Edge::to(target));
            } else {
                // `first <= value && value <= last` as one unsigned comparison.
                let distance = self.code.binary_const(BinaryOp::Sub, value, case.first);
                let (is_inside, next) = (
                    self.code.compare_const(Cond::Ule, distance, case.extra),
                    self.code.new_block(),
                );
                self.code.branch(is_inside, target, next, None);
                self.code.start(next);
            }
        }
        let default = self.label_block(switch.default.unwrap_or(switch.on_break));
        if cases.is_empty() {
            return self.code.jump(default);
        }
        edges.push(Edge::to(default));
        self.code.terminate(Terminator::Switch { value, cases, edges });
    }
}
