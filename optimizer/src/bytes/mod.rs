//! Recognises words that are read, written or reversed a byte at a time, and does each in one
//! instruction or two.

mod layout;

use cranelift_entity::EntitySet;
use kjit_midend::analysis::{Address, Location};
use kjit_midend::ir::{
    Access, BinaryOp, Builder, CastOp, Function, Op, Replacements, Type, UnaryOp, Value,
};
use kjit_midend::transform::Changed;
use smallvec::SmallVec;

use crate::TunedContext;
use layout::{Byte, Layout};

/// How many of the latest loads, and of the latest stores, are remembered.
const WINDOW: usize = 16;

#[derive(Default)]
struct Merger {
    /// The loads since memory was last written.
    loads: SmallVec<[Value; WINDOW]>,
    /// The stores since anything else touched memory.
    stores: SmallVec<[Value; WINDOW]>,
    replacements: Replacements,
    merged_stores: EntitySet<Value>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    // The merged accesses are little-endian, as every back end is.
    let widens_accesses = context.target.features.unaligned_access && !context.target.big_endian;
    let mut merger = Merger::default();
    for block in function.layout.clone() {
        merger.loads.clear();
        merger.stores.clear();
        let mut insts = Vec::with_capacity(function[block].insts.len());
        for inst in std::mem::take(&mut function[block].insts) {
            insts.push(inst);
            let loc = function[inst].loc;
            let mut builder = Builder::into_list(function, &mut insts, loc);
            match builder.function[inst].op {
                Op::Binary(BinaryOp::Or) | Op::Cast(CastOp::Trunc) => {
                    _ = merger.rebuild(&mut builder, inst)
                }
                Op::Load(Access { volatile: false, .. }) if widens_accesses => {
                    merger.stores.clear();
                    remember(&mut merger.loads, inst);
                }
                Op::Store(Access { volatile: false, .. }) if widens_accesses => {
                    merger.loads.clear();
                    remember(&mut merger.stores, inst);
                    while merger.merge_stores(&mut builder).is_some() {}
                }
                ref op if !op.is_pure() => (merger.loads, merger.stores) = Default::default(),
                _ => {}
            }
        }
        insts.retain(|&inst| !merger.merged_stores.contains(inst));
        function[block].insts = insts;
    }
    merger.replacements.apply(function);
    (!merger.replacements.is_empty() || !merger.merged_stores.is_empty()).into()
}

fn remember(window: &mut SmallVec<[Value; WINDOW]>, inst: Value) {
    if window.len() == WINDOW {
        window.remove(0);
    }
    window.push(inst);
}

/// Where consecutive numbers start, and whether they run backwards.
fn consecutive(positions: &[i64]) -> Option<(i64, bool)> {
    let runs =
        |step: i64| positions.windows(2).all(|pair| pair[0].checked_add(step) == Some(pair[1]));
    if runs(1) {
        Some((*positions.first()?, false))
    } else {
        runs(-1).then_some((*positions.last()?, true))
    }
}

impl Merger {
    fn rebuild(&mut self, builder: &mut Builder, inst: Value) -> Option<()> {
        let layout = Layout::of(builder.function, inst)?;
        let bytes = layout.significant();
        let ty = Type::int(8 * bytes.len() as u32)
            .filter(|&ty| ty > Type::I8 && ty <= builder.function.word)?;
        let word = match source_value(bytes) {
            Some((source, first, true)) => extract(builder, source, first, ty, true),
            Some(_) => return None,
            None => self.load(builder, bytes, ty)?,
        };
        self.replacements.insert(inst, builder.resize(word, builder.ty(inst), false));
        Some(())
    }

    fn load(&self, builder: &mut Builder, bytes: &[Byte], ty: Type) -> Option<Value> {
        let address = |byte: &Byte| match *byte {
            Byte::Of(load, index) if self.loads.contains(&load) => {
                let address = Address::of(builder.function, builder.function[load].args[0]);
                Some((address.base, address.offset.checked_add(index.into())?))
            }
            _ => None,
        };
        let (base, _) = address(&bytes[0])?;
        let offset =
            |byte| address(byte).filter(|&(other, _)| other == base).map(|(_, offset)| offset);
        let (first, reversed) =
            consecutive(&bytes.iter().map(offset).collect::<Option<Vec<_>>>()?)?;
        let address = builder.offset(base, first);
        let word = builder.load(ty, address, Access::aligned(1));
        Some(if reversed { builder.unary(UnaryOp::ByteSwap, word) } else { word })
    }

    /// Joins the last two stores, if they are neighbours of one size that write a constant or the
    /// bytes of one value.
    fn merge_stores(&mut self, builder: &mut Builder) -> Option<()> {
        let function = &*builder.function;
        let mut pair: [Value; 2] = *self.stores.last_chunk()?;
        pair.sort_by_key(|&store| Address::of(function, function[store].args[0]).offset);
        let [low, high] = [Location::of(function, pair[0])?, Location::of(function, pair[1])?];
        let ty = Type::int(16 * low.size?).filter(|&ty| ty <= function.word)?;
        let next =
            Address { offset: low.address.offset.checked_add(low.size?.into())?, ..low.address };
        if high != (Location { address: next, ..low }) {
            return None;
        }
        let [first, second] = pair.map(|store| function[store].args[1]);
        let value = match (function.constant(first), function.constant(second)) {
            (Some(first), Some(second)) => builder.bits(ty, first | second << (ty.bits() / 2)),
            _ => {
                let bytes =
                    [Layout::of(function, first)?.bytes(), Layout::of(function, second)?.bytes()]
                        .concat();
                let (source, first, reversed) = source_value(&bytes)?;
                extract(builder, source, first, ty, reversed)
            }
        };
        let Op::Store(access) = builder.function[pair[0]].op else { return None };
        let store = builder.store(builder.function[pair[0]].args[0], value, access);
        self.merged_stores.extend(self.stores.drain(self.stores.len() - 2..));
        self.stores.push(store);
        Some(())
    }
}

/// The value whose consecutive bytes these are, the lowest of them, and whether they are reversed.
fn source_value(bytes: &[Byte]) -> Option<(Value, i64, bool)> {
    let Byte::Of(source, _) = bytes[0] else { return None };
    let index = |byte: &Byte| match *byte {
        Byte::Of(value, index) if value == source => Some(index.into()),
        _ => None,
    };
    let (first, reversed) =
        consecutive(&bytes.iter().map(index).collect::<Option<SmallVec<[i64; 8]>>>()?)?;
    Some((source, first, reversed))
}

fn extract(builder: &mut Builder, source: Value, first: i64, ty: Type, reversed: bool) -> Value {
    let shifted = if first == 0 {
        source
    } else {
        builder.binary_const(BinaryOp::LShr, source, 8 * first as u128)
    };
    let part = builder.resize(shifted, ty, false);
    if reversed { builder.unary(UnaryOp::ByteSwap, part) } else { part }
}
