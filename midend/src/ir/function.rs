//! A function body: arenas of values, blocks and stack slots.
//!
//! An instruction is its own result. A value is live while a block lists it, and a block while
//! `layout` lists it; the arenas keep the dead ones until `compact`. There are no use lists, so no
//! result can depend on their order.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{
    Args, BinaryOp, Block, Frame, FrameId, Loc, Op, Signature, Slot, Symbol, Terminator, Trap,
    Type, UnitId, Value,
};
use crate::target::Operation;

#[derive(Clone, Debug)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    pub terminator_loc: Loc,
    /// The source loop or label whose header this is. A pass that gives the loop another header
    /// moves the mark.
    pub source_loop: Option<Loc>,
    /// The loop whose header this is has a closed form, and goes round only if that form's
    /// condition fails.
    pub is_fallback: bool,
}

/// Memory in the frame. Until it is written, reading it gives some value, not undefined behaviour.
#[derive(Clone, Debug)]
pub struct SlotData {
    pub size: u32,
    pub align: u32,
    pub name: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Arc<Signature>,
    /// The type of a pointer.
    pub word: Type,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The live blocks. The entry comes first, has the function's parameters, and is the target of
    /// no edge.
    pub layout: Vec<Block>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub frames: PrimaryMap<FrameId, Frame>,
    /// The C variables that values stand for, for explanations only.
    pub names: FxHashMap<Value, Arc<str>>,
    unplaced: FxHashMap<(Op, Type), Value>,
}

impl Function {
    /// A function whose entry block has its parameters and nothing else.
    pub fn new(name: Arc<str>, unit: UnitId, signature: Arc<Signature>, word: Type) -> Function {
        let mut function = Function {
            signature: signature.clone(),
            word,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            slots: PrimaryMap::new(),
            frames: PrimaryMap::from_iter([Frame { function: name, unit, called_from: None }]),
            names: FxHashMap::default(),
            unplaced: FxHashMap::default(),
        };
        let entry = function.add_block();
        for ty in signature.argument_types(word) {
            function.add_param(entry, ty);
        }
        function
    }

    pub fn name(&self) -> &Arc<str> {
        &self.frames[FrameId::OUTERMOST].function
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Appends an empty block that ends in `unreachable`.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData {
            params: Vec::new(),
            insts: Vec::new(),
            terminator: Terminator::Trap(Trap::Unreachable),
            terminator_loc: Loc::UNKNOWN,
            source_loop: None,
            is_fallback: false,
        });
        self.layout.push(block);
        block
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param, ty, &[], Loc::UNKNOWN);
        self.blocks[block].params.push(param);
        param
    }

    /// Makes an instruction that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value], loc: Loc) -> Value {
        self.values.push(ValueData { op, ty, args: Args::from_slice(args), loc })
    }

    /// The function's one value for a constant or an address.
    pub fn unplaced(&mut self, op: Op, ty: Type) -> Value {
        let values = &mut self.values;
        *self.unplaced.entry((op, ty)).or_insert_with_key(|(op, _)| {
            values.push(ValueData { op: op.clone(), ty, args: Args::new(), loc: Loc::UNKNOWN })
        })
    }

    /// The constant with these bits, cut to the type's width.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        let bits = bits & ty.mask();
        self.unplaced(Op::Const { low: bits as u64, high: (bits >> 64) as u64 }, ty)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.bits(ty, value as u128)
    }

    pub fn symbol_addr(&mut self, symbol: Symbol) -> Value {
        self.unplaced(Op::SymbolAddr(symbol), self.word)
    }

    pub fn slot_addr(&mut self, slot: Slot) -> Value {
        self.unplaced(Op::SlotAddr(slot), self.word)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn constant(&self, value: Value) -> Option<u128> {
        match self.values[value].op {
            Op::Const { low, high } => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    pub fn signed_constant(&self, value: Value) -> Option<i128> {
        self.constant(value).map(|bits| self.ty(value).signed(bits))
    }

    /// The operands, if the value is this operation and the second is a constant.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u128)> {
        let data = &self.values[value];
        match (&data.op, &data.args[..]) {
            (&Op::Binary(found), &[left, right]) if found == op => {
                Some((left, self.constant(right)?))
            }
            _ => None,
        }
    }

    pub fn symbol(&self, value: Value) -> Option<Symbol> {
        match self.values[value].op {
            Op::SymbolAddr(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The function that an instruction calls, if it is a direct call.
    pub fn direct_callee(&self, inst: Value) -> Option<Symbol> {
        let data = &self.values[inst];
        matches!(data.op, Op::Call(_)).then(|| self.symbol(data.args[0])).flatten()
    }

    /// What an `AsmOutput` gives if its `asm` is empty, apart from a change of width. With `None`,
    /// that is zero.
    pub fn tied_input(&self, output: Value) -> Option<Value> {
        let Op::AsmOutput(index) = self.values[output].op else { return None };
        let statement = &self.values[self.values[output].args[0]];
        let Op::Asm(asm) = &statement.op else { return None };
        asm.tied_argument(index as usize).map(|argument| statement.args[argument])
    }

    /// Whether the instruction may run where the source would not have run it.
    pub fn can_speculate(&self, inst: Value) -> bool {
        let data = &self.values[inst];
        match data.op {
            Op::Binary(op) if op.is_division() => {
                self.constant(data.args[1]).is_some_and(|divisor| divisor != 0)
            }
            _ => data.op.is_pure(),
        }
    }

    /// Every live instruction, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    /// Every operand of every live instruction and terminator.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().map(|&block| &self.blocks[block]).flat_map(|block| {
            block
                .insts
                .iter()
                .flat_map(|&inst| self.values[inst].args.iter().copied())
                .chain(block.terminator.uses())
        })
    }

    /// The block of each live parameter and instruction.
    pub fn placement(&self) -> SecondaryMap<Value, PackedOption<Block>> {
        let mut placement = SecondaryMap::with_capacity(self.values.len());
        for &block in &self.layout {
            for &value in self.blocks[block].params.iter().chain(&self.blocks[block].insts) {
                placement[value] = block.into();
            }
        }
        placement
    }

    /// Rewrites the operands of one block's instructions and terminator.
    pub fn map_uses_in(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let block = &mut self.blocks[block];
        for &inst in &block.insts {
            for arg in &mut self.values[inst].args {
                *arg = map(*arg);
            }
        }
        block.terminator.map_uses(map);
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for index in 0..self.layout.len() {
            self.map_uses_in(self.layout[index], &mut map);
        }
    }

    /// Points the function at other symbols, as when modules are linked or an alias is resolved.
    pub fn map_symbols(&mut self, mut map: impl FnMut(Symbol) -> Symbol) {
        self.unplaced.retain(|(op, _), _| !matches!(op, Op::SymbolAddr(_)));
        let mut merged = Replacements::default();
        for (value, data) in &mut self.values {
            if let Op::SymbolAddr(symbol) = &mut data.op {
                *symbol = map(*symbol);
                merged.insert(
                    value,
                    *self.unplaced.entry((data.op.clone(), data.ty)).or_insert(value),
                );
            }
        }
        merged.apply(self);
    }

    /// `loc`, then each call through which its code was inlined, innermost first.
    pub fn inline_chain(&self, loc: Loc) -> impl Iterator<Item = Loc> {
        std::iter::successors(Some(loc), |loc| self.frames[loc.frame].called_from)
    }

    /// Drops dead values, blocks and slots from the arenas, and renumbers the rest in layout order.
    pub fn compact(&mut self) {
        let mut old_values = std::mem::take(&mut self.values);
        let mut old_blocks = std::mem::take(&mut self.blocks);
        let old_slots = std::mem::take(&mut self.slots);
        self.unplaced.clear();

        let mut values: SecondaryMap<Value, PackedOption<Value>> =
            SecondaryMap::with_capacity(old_values.len());
        let mut blocks: SecondaryMap<Block, PackedOption<Block>> =
            SecondaryMap::with_capacity(old_blocks.len());
        for old in std::mem::take(&mut self.layout) {
            let block = self.add_block();
            blocks[old] = block.into();
            let data = &mut self.blocks[block];
            std::mem::swap(data, &mut old_blocks[old]);
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let old = &mut old_values[*value];
                let op = std::mem::replace(&mut old.op, Op::Param);
                let new =
                    self.values.push(ValueData { op, args: std::mem::take(&mut old.args), ..*old });
                values[std::mem::replace(value, new)] = new.into();
            }
        }
        for edge in self.blocks.values_mut().flat_map(|block| block.terminator.edges_mut()) {
            edge.target = blocks[edge.target].expect("an edge leads to a live block");
        }

        for used in self.uses().filter(|&used| values[used].is_none()).collect::<Vec<_>>() {
            if values[used].is_none() {
                let op = match old_values[used].op {
                    Op::SlotAddr(slot) => Op::SlotAddr(self.slots.push(old_slots[slot].clone())),
                    ref op => op.clone(),
                };
                debug_assert!(op.is_unplaced(), "{used} is used but is in no block");
                values[used] = self.unplaced(op, old_values[used].ty).into();
            }
        }
        self.map_uses(|used| values[used].unwrap());
        self.names = self
            .names
            .drain()
            .filter_map(|(value, name)| Some((values[value].expand()?, name)))
            .collect();
    }
}

impl Operation {
    pub fn of(function: &Function, value: Value) -> Option<Operation> {
        let data = &function[value];
        let operand = || function.ty(data.args[0]);
        Some(match data.op {
            Op::Binary(op)
                if op.is_division() && function.constant(data.args[1]).is_some_and(|c| c != 0) =>
            {
                Operation::ByConstant(op, data.ty)
            }
            Op::Binary(op) => Operation::Binary(op, data.ty),
            Op::FloatCompare(cond) => Operation::FloatCompare(cond, operand()),
            Op::Cast(op) => Operation::Cast { op, from: operand(), to: data.ty },
            _ => return None,
        })
    }
}

impl Index<Value> for Function {
    type Output = ValueData;

    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

/// Collects "use this value in place of that one", so that one sweep rewrites the function.
#[derive(Default)]
pub struct Replacements {
    by: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.by[old] = new.into();
            self.any = true;
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.by[value].expand() {
            value = next;
        }
        value
    }

    pub fn is_empty(&self) -> bool {
        !self.any
    }

    /// Rewrites every use. The replaced instructions stay in their blocks.
    pub fn apply(&self, function: &mut Function) {
        if self.any {
            function.map_uses(|value| self.resolve(value));
        }
    }
}
