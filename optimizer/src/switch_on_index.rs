//! Makes a `switch` on an element of a constant table switch on the element's index.
//!
//! This is how a threaded interpreter dispatches. The jump table then does the work of both tables.
//!
//! ```text
//! static const int kinds[] = { 7, 9, 7 };
//! switch (kinds[i]) { case 7: a(); }    =>    switch (i) { case 0: case 2: a(); }
//! ```

use kjit_midend::analysis::{Incoming, Shape, use_counts};
use kjit_midend::ir::{
    Access, BinaryOp, Block, CastOp, Function, Linkage, Op, Symbol, Terminator, Type, Value,
};
use kjit_midend::transform::Changed;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::TunedContext;

/// With fewer cases, comparing the element is as quick.
const FEWEST_CASES: usize = 16;
/// A table may have so many elements for each case, or the edges would outgrow the function.
const ELEMENTS_PER_CASE: u64 = 4;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let is_large = |&block: &Block| function[block].terminator.edges().len() > FEWEST_CASES;
    let switches: Vec<Block> = function.layout.iter().copied().filter(is_large).collect();
    if switches.is_empty() || context.optimizes_for_size() {
        return Changed::No;
    }
    let (incoming, uses) = (Incoming::new(function), use_counts(function));
    let mut changed = Changed::No;
    for block in switches {
        let Some(value) = function[block].terminator.operand() else { continue };
        // The `goto`s of an interpreter each load the element, and pass it to a shared switch.
        let (mut params, mut loads, mut pending) = (Vec::new(), Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            if uses[value] == 1 && incoming.of(value).next().is_some() {
                params.push(value);
                pending.extend(incoming.of(value));
            } else {
                loads.push(value);
            }
        }
        changed |= rewrite(function, context, block, &params, &loads).is_some().into();
    }
    changed
}

/// The `params` carry the `loads` to the switch, and do nothing else.
fn rewrite(
    function: &mut Function,
    context: &TunedContext,
    block: Block,
    params: &[Value],
    loads: &[Value],
) -> Option<()> {
    let (table, index) = element(function, *loads.first()?)?;
    let index_type = function.ty(index);
    let is_alike =
        |&(other, index): &(Symbol, Value)| other == table && function.ty(index) == index_type;
    let indices =
        loads.iter().map(|&load| Some((load, element(function, load).filter(is_alike)?.1)));
    let indices: FxHashMap<Value, Value> = indices.collect::<Option<_>>()?;

    let Terminator::Switch { value, cases, edges } = &function[block].terminator else {
        return None;
    };
    let symbol = &context.symbols[table];
    let data = symbol.data().filter(|data| data.read_only && data.relocations.is_empty())?;
    let size = u64::from(function.ty(*value).bytes());
    let count = data.size / size;
    // Each index must read alike with and without a sign.
    let fits = u128::from(count) <= index_type.mask() / 2 + 1;
    if symbol.linkage == Linkage::Weak || !fits || count > ELEMENTS_PER_CASE * cases.len() as u64 {
        return None;
    }
    let by_case: FxHashMap<u128, _> = cases.iter().map(|&case| case.into()).zip(edges).collect();
    let byte = |at: u64| data.bytes.get(at as usize).copied().unwrap_or(0);
    let edge = |index: u64| {
        by_case.get(&context.target.decode((index * size..(index + 1) * size).map(byte)))
    };
    let (cases, mut new_edges): (Vec<_>, Vec<_>) =
        (0..count).filter_map(|index| Some((index, (*edge(index)?).clone()))).unzip();
    new_edges.extend(edges.last().cloned());

    let value = if params.is_empty() { index } else { *value };
    function[block].terminator = Terminator::Switch { value, cases, edges: new_edges };
    params.iter().for_each(|&param| function[param].ty = index_type);
    let params: FxHashSet<Value> = params.iter().copied().collect();
    for from in function.layout.clone().into_iter().filter(|_| !params.is_empty()) {
        let mut terminator = function[from].terminator.clone();
        for edge in terminator.edges_mut() {
            for (arg, param) in edge.args.iter_mut().zip(&function[edge.target].params) {
                *arg = *indices.get(arg).filter(|_| params.contains(param)).unwrap_or(arg);
            }
        }
        function[from].terminator = terminator;
    }
    Some(())
}

/// The table and the index that a load reads, the latter as it was before it was widened.
fn element(function: &Function, load: Value) -> Option<(Symbol, Value)> {
    let (data, shape) = (&function[load], |value| Shape::of(function, value));
    let Op::Load(Access { volatile: false, .. }) = data.op else { return None };
    let (left, right) = shape(data.args[0]).operands(BinaryOp::Add)?;
    let (table, offset) = function
        .symbol(left)
        .map(|it| (it, right))
        .or_else(|| Some((function.symbol(right)?, left)))?;
    let (index, shift) = shape(offset).operands(BinaryOp::Shl)?;
    function.constant(shift).filter(|&shift| shift == data.ty.bytes().ilog2().into())?;
    Some(match shape(index) {
        Shape::Cast(CastOp::ZExt | CastOp::SExt, narrow) if function.ty(narrow) >= Type::I32 => {
            (table, narrow)
        }
        _ => (table, index),
    })
}
