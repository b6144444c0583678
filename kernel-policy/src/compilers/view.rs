//! What an optimising compiler can see of the values in a function: their users, what they choose
//! between, and their bounds at a place.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use kjit_midend::analysis::{Bounds, ControlFlow, Incoming, RangeFinder, Shape};
use kjit_midend::ir::{BinaryOp, Block, CastOp, Cond, Function, Module, Op, Type, Value};

/// How far a rule looks into the operands of an operand.
pub const DEEPEST_EXPRESSION: u32 = 6;

/// Where a value is used: by an instruction, or else by the block's terminator.
#[derive(Clone, Copy)]
pub struct Use {
    pub block: Block,
    pub inst: Option<Value>,
}

pub struct View<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub flow: ControlFlow,
    pub incoming: Incoming,
    placement: SecondaryMap<Value, PackedOption<Block>>,
    uses: SecondaryMap<Value, Vec<Use>>,
    ranges: RefCell<RangeFinder>,
}

impl<'a> View<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> View<'a> {
        let mut uses = SecondaryMap::<Value, Vec<Use>>::new();
        for &block in &function.layout {
            for &inst in &function[block].insts {
                for &arg in &function[inst].args {
                    uses[arg].push(Use { block, inst: Some(inst) });
                }
            }
            for arg in function[block].terminator.uses() {
                uses[arg].push(Use { block, inst: None });
            }
        }
        let (flow, incoming) = (ControlFlow::new(function), Incoming::new(function));
        let ranges = RefCell::new(RangeFinder::new(function, &flow));
        View { module, function, flow, incoming, placement: function.placement(), uses, ranges }
    }

    /// `None` for a constant or an address.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.placement[value].expand()
    }

    pub fn uses(&self, value: Value) -> &[Use] {
        &self.uses[value]
    }

    /// The instructions among its uses.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        self.uses(value).iter().filter_map(|used| used.inst)
    }

    /// The instruction that uses the value, if nothing else does.
    pub fn only_user(&self, value: Value) -> Option<Value> {
        match self.uses(value) {
            [only] => only.inst,
            _ => None,
        }
    }

    pub fn constant(&self, value: Value) -> Option<u128> {
        self.function.constant(value)
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.constant(value).is_some()
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.constant(value) == Some(0)
    }

    pub fn shape(&self, value: Value) -> Shape {
        Shape::of(self.function, value)
    }

    /// The operands, if the value is this operation.
    pub fn binary(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        self.shape(value).operands(op)
    }

    /// The same, for an operation whose second operand is a constant.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u128)> {
        self.function.with_constant(value, op)
    }

    /// The operand, if the value is this cast.
    pub fn cast(&self, value: Value, op: CastOp) -> Option<Value> {
        let data = &self.function[value];
        (data.op == Op::Cast(op)).then(|| data.args[0])
    }

    /// What the value extends, or else the value itself.
    pub fn unextended(&self, value: Value) -> Value {
        self.cast(value, CastOp::ZExt).or_else(|| self.cast(value, CastOp::SExt)).unwrap_or(value)
    }

    /// What a `?:` without side effects chooses between, whether it is a select or still a branch.
    pub fn choices(&self, value: Value) -> Option<Vec<Value>> {
        let (function, block) = (self.function, self.block_of(value)?);
        if function[value].op == Op::Select {
            return Some(function[value].args[1..].to_vec());
        }
        // Every block between the fork and the join must be harmless to run.
        let fork = self.flow.dominators().parent(block)?;
        let is_plain_path = |&arm: &Block| {
            let mut path = self.flow.dominators().ancestors(arm).take_while(|&at| at != fork);
            path.all(|at| self.is_harmless(at))
        };
        let is_join = function[value].op == Op::Param
            && !self.flow.heads_cycle(block)
            && self.flow.cfg.predecessors(block).iter().all(is_plain_path);
        is_join.then(|| self.incoming.of(value).collect())
    }

    /// Whether a compiler may run the block although the source would not.
    pub fn is_harmless(&self, block: Block) -> bool {
        self.function[block].insts.iter().all(|&inst| self.function.can_speculate(inst))
    }

    /// The constants that the value is, one for each path that leads to it.
    pub fn constants_by_path(&self, value: Value) -> Option<Vec<u128>> {
        const MOST: usize = 32;
        let (mut constants, mut pending) = (Vec::new(), vec![self.unextended(value)]);
        for _ in 0..MOST {
            let Some(next) = pending.pop() else { return Some(constants) };
            let data = &self.function[next];
            match data.op {
                Op::Select => pending.extend(&data.args[1..]),
                Op::Param if self.block_of(next) != Some(self.function.entry()) => {
                    pending.extend(self.incoming.of(next));
                }
                _ => constants.push(self.constant(next)?),
            }
        }
        None
    }

    /// Whether the value is computed from constants and one choice between constants. Compilers
    /// then compute it for each path.
    pub fn is_constant_by_path(&self, value: Value) -> bool {
        self.is_constant_by(value, &mut None, DEEPEST_EXPRESSION)
    }

    fn is_constant_by(&self, value: Value, chooser: &mut Option<Value>, depth: u32) -> bool {
        let data = &self.function[value];
        match data.op {
            Op::Const { .. } => true,
            Op::Select | Op::Param => {
                self.constants_by_path(value).is_some() && *chooser.get_or_insert(value) == value
            }
            _ if data.op.is_pure() && depth > 0 => {
                data.args.iter().all(|&arg| self.is_constant_by(arg, chooser, depth - 1))
            }
            _ => false,
        }
    }

    /// The bounds that follow from how the value is computed. `None` if it is no integer of at most
    /// 64 bits.
    pub fn bounds(&self, value: Value) -> Option<Bounds> {
        self.bounds_at(value, None)
    }

    /// The same, narrowed by the conditions that hold in a block.
    pub fn bounds_at(&self, value: Value, block: impl Into<Option<Block>>) -> Option<Bounds> {
        self.ranges.borrow_mut().bounds_at(self.function, &self.flow, value, block.into())
    }

    /// The most that a value can be, unsigned. Unlike `bounds`, it also takes one of 128 bits.
    pub fn most(&self, value: Value, at: Option<Block>) -> u128 {
        self.most_within(value, at, DEEPEST_EXPRESSION)
    }

    fn most_within(&self, value: Value, at: Option<Block>, depth: u32) -> u128 {
        if let Some(bounds) = self.bounds_at(value, at) {
            return bounds.umax.into();
        }
        let all = self.function.ty(value).mask();
        let of = |part| if depth == 0 { all } else { self.most_within(part, at, depth - 1) };
        let count = |by| self.constant(by).and_then(|by| u32::try_from(by).ok());
        let most = match self.shape(value) {
            Shape::Const(bits) => Some(bits),
            Shape::Cast(CastOp::ZExt, narrow) => Some(of(narrow)),
            Shape::Cast(CastOp::SExt, narrow) => {
                Some(of(narrow)).filter(|&most| most < self.function.ty(narrow).sign_bit())
            }
            Shape::Binary(BinaryOp::And | BinaryOp::UMin | BinaryOp::URem, a, b) => {
                Some(of(a).min(of(b)))
            }
            Shape::Binary(BinaryOp::Add, a, b) => of(a).checked_add(of(b)),
            Shape::Binary(BinaryOp::Mul, a, b) => of(a).checked_mul(of(b)),
            Shape::Binary(BinaryOp::LShr, a, by) => count(by).and_then(|by| of(a).checked_shr(by)),
            Shape::Binary(BinaryOp::Shl, a, by) => {
                count(by).and_then(|by| of(a).checked_mul(1u128.checked_shl(by)?))
            }
            _ => self.choices(value).and_then(|choices| choices.into_iter().map(of).max()),
        };
        most.unwrap_or(all)
    }

    /// How many bits hold the value with its sign, for one that is too wide to have bounds.
    pub fn signed_bits(&self, value: Value, depth: u32) -> u32 {
        let ty = self.function.ty(value);
        let of = |part| self.signed_bits(part, depth - 1);
        match self.shape(value) {
            Shape::Const(bits) => 129 - ty.signed(bits).unsigned_abs().leading_zeros(),
            Shape::Cast(CastOp::SExt, narrow) => self.function.ty(narrow).bits(),
            Shape::Cast(CastOp::ZExt, narrow) => self.function.ty(narrow).bits() + 1,
            Shape::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) if depth > 0 => of(a).max(of(b)) + 1,
            Shape::Binary(BinaryOp::Mul, a, b) if depth > 0 => of(a) + of(b),
            Shape::Binary(BinaryOp::Shl, a, by) if depth > 0 => {
                of(a) + self.most(by, None).min(ty.bits().into()) as u32
            }
            _ => ty.bits(),
        }
    }

    /// The outcome of a comparison in a block, if it can have only one.
    pub fn decide(&self, cond: Cond, left: Value, right: Value, block: Block) -> Option<bool> {
        self.ranges.borrow_mut().decide_at(self.function, &self.flow, (cond, left, right), block)
    }

    /// Whether the value, by its definition and the conditions at a block, is the extension of one
    /// of type `narrow`.
    pub fn fits(&self, value: Value, at: Option<Block>, narrow: Type, signed: bool) -> bool {
        match (self.bounds_at(value, at), self.function.signed_constant(value)) {
            (Some(bounds), _) => bounds.fits(narrow, signed),
            (None, Some(constant)) if signed => narrow.signed(constant as u128) == constant,
            (None, Some(constant)) => constant as u128 <= narrow.mask(),
            (None, None) => {
                self.most(value, at) <= narrow.mask() >> u32::from(signed)
                    || signed && self.signed_bits(value, DEEPEST_EXPRESSION) <= narrow.bits()
            }
        }
    }
}
