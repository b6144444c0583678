//! Chooses the locals that move off the machine's stack, and lays them out with gaps between.
//!
//! The machine's stack is never watched: a fault or a failed assertion abandons it as it is, and
//! the back ends write to it unseen.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::Address;
use kjit_midend::ir::{BinaryOp, Data, Function, Op, Slot, Type, Value};

use crate::protocol::{FrameLayout, LARGEST_FRAME, Local};

/// The least gap on either side of a local.
const GAP: u64 = 32;

/// The slot that holds all of `size` bytes at an address, if that is plain to see.
pub fn slot_holding(function: &Function, address: Value, size: Option<u64>) -> Option<Slot> {
    let Address { base, offset } = Address::of(function, address);
    let Op::SlotAddr(slot) = function[base].op else { return None };
    let end = u64::try_from(offset).ok()?.checked_add(size?)?;
    (end <= function.slots[slot].size.into()).then_some(slot)
}

/// The slots that are used otherwise than by accesses which plainly stay inside them.
fn exposed_slots(function: &Function) -> EntitySet<Slot> {
    let mut exposed = EntitySet::new();
    let mut expose = |value| {
        if let Op::SlotAddr(slot) = function[Address::of(function, value).base].op {
            exposed.insert(slot);
        }
    };
    for data in function.insts().map(|inst| &function[inst]) {
        let constant = |index: usize| function.constant(data.args[index]).map(|bits| bits as u64);
        let (addresses, size) = match data.op {
            Op::Binary(BinaryOp::Add) if constant(1).is_some() => continue,
            Op::Load(_) => (1, Some(data.ty.bytes().into())),
            Op::Store(_) => (1, Some(function.ty(data.args[1]).bytes().into())),
            // Only a global is sure to have no uninitialised bytes, which need a shadow to go to.
            Op::MemCopy(_)
                if function.symbol(Address::of(function, data.args[1]).base).is_none() =>
            {
                expose(data.args[0]);
                (2, constant(2))
            }
            Op::MemCopy(_) => (2, constant(2)),
            // Any other byte may be the uninitialised one, which only a shadow can remember.
            Op::MemSet(_) if constant(1).is_some() => (1, constant(2)),
            _ => (0, None),
        };
        for (index, &arg) in data.args.iter().enumerate() {
            if index >= addresses || slot_holding(function, arg, size).is_none() {
                expose(arg);
            }
        }
    }
    function.layout.iter().flat_map(|&block| function[block].terminator.uses()).for_each(expose);
    exposed
}

/// The layout, unless no local needs one, and the offset of each slot that is in it.
pub fn lay_out(function: &Function) -> (Option<FrameLayout>, SecondaryMap<Slot, Option<u64>>) {
    let (mut offsets, mut locals) = (SecondaryMap::new(), Vec::new());
    let (mut size, mut align) = (GAP, 16);
    for slot in exposed_slots(function).iter() {
        let data = &function.slots[slot];
        let (bytes, gap) = (u64::from(data.size), (u64::from(data.size) / 4).clamp(GAP, 256));
        let offset = size.next_multiple_of(data.align.max(8).into());
        if offset + bytes <= LARGEST_FRAME {
            (size, align) = (offset + bytes + gap, align.max(data.align.into()));
            offsets[slot] = Some(offset);
            locals.push(Local { name: data.name.clone(), offset, size: bytes });
        }
    }
    let layout = FrameLayout { function: function.name().clone(), size, align, locals };
    ((!layout.locals.is_empty()).then_some(layout), offsets)
}

/// A `struct pool` of `support.c`. `outside` is the shadow of what belongs to no local.
pub fn pool(layout: &FrameLayout, index: usize, outside: u8, word: Type) -> Data {
    let mut shadow = vec![outside; layout.size as usize];
    for local in &layout.locals {
        shadow[local.offset as usize..][..local.size as usize].fill(0);
    }
    let words = [index as u64, layout.size, outside.into(), 0, 0].map(u64::to_le_bytes);
    let words = words.iter().flat_map(|bytes| &bytes[..word.bytes() as usize]);
    let bytes: Vec<u8> = words.copied().chain(shadow).collect();
    Data { size: bytes.len() as u64, align: word.bytes(), bytes, ..Data::default() }
}
