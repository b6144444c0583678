//! Copies a callee's body in place of one call. Each copied location gets a frame that names the
//! call.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{
    AbiType, Access, Args, Block, Builder, Edge, Frame, FrameId, Function, Loc, Op, Replacements,
    SlotData, Terminator, Type, Value, ValueData,
};
use crate::transform::edit::split_block;

/// The call is `block`'s instruction number `index`. The value that replaces its result goes into
/// `results`.
pub fn splice(
    caller: &mut Function,
    block: Block,
    index: usize,
    callee: &Function,
    results: &mut Replacements,
) {
    let call = caller[block].insts[index];
    let ValueData { ty, loc, .. } = caller[call];
    let after = split_block(caller, block, index + 1);
    caller[block].insts.pop();
    if ty != Type::Void {
        results.insert(call, caller.add_param(after, ty));
    }
    let arguments = pass_arguments(caller, block, call, callee);
    if callee.insts().any(|inst| callee[inst].op == Op::Alloca) {
        let saved = Builder::at_end(caller, block, loc).emit(Op::StackSave, callee.word, &[]);
        let restore = caller.create(Op::StackRestore, Type::Void, &[saved], loc);
        caller[after].insts.insert(0, restore);
    }

    let mut copier =
        Copier { first_frame: caller.frames.len(), caller, callee, values: SecondaryMap::new() };
    copier.copy_frames(loc);
    copier.values.resize(callee.values.len());
    for (&param, &argument) in callee[callee.entry()].params.iter().zip(&arguments) {
        copier.values[param] = argument.into();
    }
    let entry = copier.copy_blocks(after);
    caller[block].terminator = Terminator::Jump(Edge::to(entry));
    caller[block].terminator_loc = loc;
}

/// The callee may write to an aggregate parameter, so it gets a copy.
fn pass_arguments(caller: &mut Function, block: Block, call: Value, callee: &Function) -> Args {
    let mut arguments = Args::from_slice(&caller[call].args[1..]);
    for (argument, param) in arguments.iter_mut().rev().zip(callee.signature.params.iter().rev()) {
        let AbiType::Aggregate(aggregate) = param else { continue };
        let slot = caller.slots.push(SlotData {
            size: aggregate.size,
            align: aggregate.align,
            name: None,
        });
        let (copy, length) =
            (caller.slot_addr(slot), caller.bits(caller.word, aggregate.size.into()));
        // The original may be a member of a packed struct.
        let op = Op::MemCopy(Access::aligned(if caller[*argument].op.is_unplaced() {
            aggregate.align
        } else {
            1
        }));
        Builder::at_end(caller, block, caller[call].loc).emit(
            op,
            Type::Void,
            &[copy, *argument, length],
        );
        *argument = copy;
    }
    arguments
}

struct Copier<'a> {
    caller: &'a mut Function,
    callee: &'a Function,
    first_frame: usize,
    values: SecondaryMap<Value, PackedOption<Value>>,
}

impl Copier<'_> {
    fn loc(&self, loc: Loc) -> Loc {
        Loc { pos: loc.pos, frame: FrameId::new(self.first_frame + loc.frame.index()) }
    }

    fn copy_frames(&mut self, call: Loc) {
        for frame in self.callee.frames.values() {
            let called_from = Some(frame.called_from.map_or(call, |loc| self.loc(loc)));
            self.caller.frames.push(Frame { called_from, ..frame.clone() });
        }
    }

    /// Returns the copy of the entry. A `return` becomes a jump to `after`.
    fn copy_blocks(&mut self, after: Block) -> Block {
        let callee = self.callee;
        let mut blocks: SecondaryMap<Block, PackedOption<Block>> =
            SecondaryMap::with_capacity(callee.blocks.len());
        let first = self.caller.layout.len();
        for &original in &callee.layout {
            let (block, data) = (self.caller.add_block(), &callee[original]);
            blocks[original] = block.into();
            if original != callee.entry() {
                self.caller[block].params =
                    data.params.iter().map(|&param| self.copy_value(param)).collect();
            }
            self.caller[block].insts =
                data.insts.iter().map(|&inst| self.copy_value(inst)).collect();
            self.caller[block].terminator_loc = self.loc(data.terminator_loc);
            self.caller[block].source_loop = data.source_loop.map(|loc| self.loc(loc));
        }
        for (index, &original) in callee.layout.iter().enumerate() {
            for &inst in &callee[original].insts {
                let copy = self.operand(inst);
                self.caller[copy].args =
                    callee[inst].args.iter().map(|&arg| self.operand(arg)).collect();
            }
            let mut terminator = callee[original].terminator.clone();
            terminator.map_uses(|used| self.operand(used));
            terminator
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.target = blocks[edge.target].unwrap());
            if let Terminator::Return(result) = terminator {
                terminator = Terminator::Jump(Edge::with(after, result.as_slice()));
            }
            let block = self.caller.layout[first + index];
            self.caller[block].terminator = terminator;
        }
        self.caller.layout[first]
    }

    fn copy_value(&mut self, original: Value) -> Value {
        let data = &self.callee[original];
        let copy = self.caller.create(data.op.clone(), data.ty, &[], self.loc(data.loc));
        if let Some(name) = self.callee.names.get(&original) {
            self.caller.names.insert(copy, name.clone());
        }
        self.values[original] = copy.into();
        copy
    }

    /// Constants and addresses are copied when they are first used.
    fn operand(&mut self, original: Value) -> Value {
        self.values[original].expand().unwrap_or_else(|| {
            let op = match self.callee[original].op {
                Op::SlotAddr(slot) => {
                    Op::SlotAddr(self.caller.slots.push(self.callee.slots[slot].clone()))
                }
                ref op => op.clone(),
            };
            let copy = self.caller.unplaced(op, self.callee.ty(original));
            self.values[original] = copy.into();
            copy
        })
    }
}
