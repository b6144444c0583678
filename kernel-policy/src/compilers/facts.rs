//! What an optimising compiler can see of the values in a function: their users, and their bounds
//! at a place.

use std::cell::Cell;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use kjit_midend::analysis::scev::Scev;
use kjit_midend::analysis::{Bounds, ControlFlow, Incoming};
use kjit_midend::ir::{BinaryOp, Block, CastOp, Cond, Function, Op, Terminator, Type, Value};

/// How many values one question may look at.
const EFFORT: u32 = 200;
/// How far above a place a guard still counts.
const GUARD_DISTANCE: usize = 24;
const UNROLLED_TRIPS: u128 = 16;
const DEEPEST_EXPRESSION: u32 = 8;

/// Where a value is used: by an instruction, or else by the block's terminator.
#[derive(Clone, Copy)]
pub struct Use {
    pub block: Block,
    pub inst: Option<Value>,
}

pub struct Facts<'a> {
    pub function: &'a Function,
    pub flow: ControlFlow,
    pub incoming: Incoming,
    placement: SecondaryMap<Value, PackedOption<Block>>,
    uses: SecondaryMap<Value, Vec<Use>>,
    effort: Cell<u32>,
}

impl<'a> Facts<'a> {
    pub fn new(function: &'a Function) -> Facts<'a> {
        let mut uses = SecondaryMap::<Value, Vec<Use>>::new();
        for &block in &function.layout {
            for &inst in &function[block].insts {
                function[inst]
                    .args
                    .iter()
                    .for_each(|&arg| uses[arg].push(Use { block, inst: Some(inst) }));
            }
            function[block]
                .terminator
                .uses()
                .for_each(|arg| uses[arg].push(Use { block, inst: None }));
        }
        let (flow, incoming) = (ControlFlow::new(function), Incoming::new(function));
        Facts {
            function,
            flow,
            incoming,
            placement: function.placement(),
            uses,
            effort: Cell::new(0),
        }
    }

    /// `None` for a constant or an address.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.placement[value].expand()
    }

    pub fn uses(&self, value: Value) -> &[Use] {
        &self.uses[value]
    }

    /// The instruction that uses the value, if nothing else does.
    pub fn only_user(&self, value: Value) -> Option<Value> {
        match self.uses(value) {
            [only] => only.inst,
            _ => None,
        }
    }

    /// The operands, if the value is this operation.
    pub fn binary(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let data = &self.function[value];
        (data.op == Op::Binary(op)).then(|| (data.args[0], data.args[1]))
    }

    /// The operand, if the value is this cast.
    pub fn cast(&self, value: Value, op: CastOp) -> Option<Value> {
        let data = &self.function[value];
        (data.op == Op::Cast(op)).then(|| data.args[0])
    }

    /// What a `?:` without side effects chooses between, whether it is a select or still a branch.
    pub fn choices(&self, value: Value) -> Option<Vec<Value>> {
        let (function, block) = (self.function, self.block_of(value)?);
        if function[value].op == Op::Select {
            return Some(function[value].args[1..].to_vec());
        }
        let fork = self.flow.dominators().parent(block)?;
        let is_plain_arm = |&arm: &Block| {
            arm == fork
                || self.flow.cfg.predecessors(arm) == [fork]
                    && function[arm].insts.iter().all(|&inst| function.can_speculate(inst))
        };
        let is_join = function[value].op == Op::Param
            && self.flow.cfg.predecessors(block).iter().all(is_plain_arm);
        is_join.then(|| self.incoming.of(value).collect())
    }

    /// Whether the value is a constant on each path into one block. Compilers then compute it for
    /// each path.
    pub fn is_constant_by_path(&self, value: Value) -> bool {
        self.is_constant_by(value, &mut None, DEEPEST_EXPRESSION)
    }

    fn is_constant_by(&self, value: Value, chooser: &mut Option<Value>, depth: u32) -> bool {
        let (function, data) = (self.function, &self.function[value]);
        let is_constant = |value| function.constant(value).is_some();
        let is_choice = match data.op {
            Op::Const { .. } => return true,
            Op::Select => data.args[1..].iter().copied().all(is_constant),
            Op::Param => {
                self.block_of(value) != Some(function.entry())
                    && self.incoming.of(value).all(is_constant)
            }
            _ if data.op.is_pure() && depth > 0 => {
                return data.args.iter().all(|&arg| self.is_constant_by(arg, chooser, depth - 1));
            }
            _ => false,
        };
        is_choice && *chooser.get_or_insert(value) == value
    }

    /// Whether the value is computed from constants alone, in a loop so short that compilers unroll
    /// it.
    pub fn is_constant_when_unrolled(&self, value: Value) -> bool {
        let (function, flow) = (self.function, &self.flow);
        let Some(id) = self.block_of(value).and_then(|block| flow.loops().innermost(block)) else {
            return false;
        };
        let (mut seen, mut pending) = (vec![value], vec![value]);
        while let Some(next) = pending.pop() {
            let (data, is_counter) =
                (&function[next], self.block_of(next) == Some(flow.loops()[id].header));
            if !(data.op.is_pure() || (data.op == Op::Param && is_counter))
                || seen.len() > EFFORT as usize
            {
                return false;
            }
            for source in data.args.iter().copied().chain(self.incoming.of(next)) {
                if function.constant(source).is_none() && !seen.contains(&source) {
                    seen.push(source);
                    pending.push(source);
                }
            }
        }
        let mut scev = Scev::new(function, &flow.cfg, flow.dominators(), flow.loops());
        let count =
            scev.backedge_count(id).and_then(|backedges| scev.exprs.as_constant(backedges.count));
        count.is_some_and(|count| count <= UNROLLED_TRIPS)
    }

    /// The bounds that follow from how the value is computed. `None` if it is no integer of at most
    /// 64 bits.
    pub fn bounds(&self, value: Value) -> Option<Bounds> {
        self.effort.set(EFFORT);
        self.derive(value, None, DEEPEST_EXPRESSION)
    }

    /// The same, narrowed by the conditions that hold in `block`.
    pub fn bounds_at(&self, value: Value, block: Block) -> Option<Bounds> {
        self.effort.set(EFFORT);
        self.derive(value, Some(block), DEEPEST_EXPRESSION)
    }

    fn derive(&self, value: Value, at: Option<Block>, depth: u32) -> Option<Bounds> {
        let function = self.function;
        if depth == 0 || self.effort.replace(self.effort.get().saturating_sub(1)) == 0 {
            return Bounds::derive(function, value, |_| None);
        }
        let mut bounds = Bounds::derive(function, value, |arg| self.derive(arg, at, depth - 1))?;
        let data = &function[value];
        match (&data.op, self.block_of(value)) {
            (Op::Param, Some(block)) if !self.flow.heads_cycle(block) => {
                bounds = self.joined(value, block, depth - 1).unwrap_or(bounds);
            }
            (Op::Select, _) => {
                let arm = |index: usize| {
                    let bounds = self.derive(data.args[index], at, depth - 1)?;
                    Some(self.given(data.args[index], bounds, data.args[0], index == 1, depth - 1))
                };
                bounds = arm(1)?.union(arm(2)?);
            }
            _ => {}
        }
        if let Some(at) = at.filter(|_| bounds.constant().is_none()) {
            for (condition, holds) in self.guards(at) {
                bounds = self.given(value, bounds, condition, holds, depth - 1);
            }
        }
        Some(bounds)
    }

    /// The union, over the edges into `block`, of what each passes for the parameter.
    fn joined(&self, param: Value, block: Block, depth: u32) -> Option<Bounds> {
        let index = self.function[block].params.iter().position(|&other| other == param)?;
        let mut union: Option<Bounds> = None;
        for &from in self.flow.cfg.predecessors(block) {
            let terminator = &self.function[from].terminator;
            for (number, edge) in
                terminator.edges().iter().enumerate().filter(|(_, edge)| edge.target == block)
            {
                let mut bounds = self.derive(edge.args[index], Some(from), depth)?;
                if let Terminator::Branch { condition, .. } = *terminator {
                    bounds = self.given(edge.args[index], bounds, condition, number == 0, depth);
                }
                union = Some(union.map_or(bounds, |union| union.union(bounds)));
            }
        }
        union
    }

    /// The branch conditions whose outcome is known in the block, with that outcome.
    fn guards(&self, block: Block) -> impl Iterator<Item = (Value, bool)> {
        self.flow.dominators().ancestors(block).take(GUARD_DISTANCE).filter_map(|block| {
            let &[from] = self.flow.cfg.predecessors(block) else { return None };
            let Terminator::Branch { condition, edges: [yes, no], .. } =
                &self.function[from].terminator
            else {
                return None;
            };
            (yes.target != no.target).then_some((*condition, yes.target == block))
        })
    }

    fn given(
        &self,
        value: Value,
        bounds: Bounds,
        condition: Value,
        holds: bool,
        depth: u32,
    ) -> Bounds {
        let data = &self.function[condition];
        let cond = match data.op {
            Op::Compare(cond) if holds => cond,
            Op::Compare(cond) => cond.negated(),
            Op::Binary(op)
                if depth > 0 && op == if holds { BinaryOp::And } else { BinaryOp::Or } =>
            {
                return data.args.iter().fold(bounds, |bounds, &part| {
                    self.given(value, bounds, part, holds, depth - 1)
                });
            }
            _ => return bounds,
        };
        let (left, right) = (data.args[0], data.args[1]);
        let against = |cond, other| {
            self.derive(other, None, depth).map_or(bounds, |other| bounds.given(cond, other))
        };
        match self.binary(left, BinaryOp::LShr) {
            _ if left == value => against(cond, right),
            _ if right == value => against(cond.swapped(), left),
            Some((shifted, count))
                if shifted == value && cond == Cond::Eq && self.is_zero(right) =>
            {
                let limit =
                    self.function.constant(count).filter(|&count| count < bounds.ty.bits().into());
                limit.map_or(bounds, |count| {
                    bounds.given(Cond::Ult, Bounds::exactly(bounds.ty, 1 << count))
                })
            }
            _ => bounds,
        }
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.function.constant(value) == Some(0)
    }

    /// Whether the value, where it is used in `block`, is the extension of one of type `narrow`.
    pub fn fits(&self, value: Value, block: Block, narrow: Type, signed: bool) -> bool {
        match (self.bounds_at(value, block), self.function.signed_constant(value)) {
            (Some(bounds), _) => bounds.fits(narrow, signed),
            (None, Some(constant)) if signed => narrow.signed(constant as u128) == constant,
            (None, Some(constant)) => constant as u128 <= narrow.mask(),
            (None, None) => {
                self.cast(value, if signed { CastOp::SExt } else { CastOp::ZExt }).is_some()
            }
        }
    }
}
