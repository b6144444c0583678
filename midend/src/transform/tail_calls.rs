//! Turns a function's calls to itself, where it only returns their result, into a loop.

use super::edit::split_block;
use super::{Changed, PassContext};
use crate::analysis::{Aliases, Object};
use crate::ir::{AbiType, Block, Edge, Function, Linkage, Op, Terminator, Value};

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    let ends_in_tail_call = |&block: &Block| {
        function[block].insts.last().is_some_and(|&call| {
            function.direct_callee(call) == Some(context.symbol)
                && matches!(&function[call].op, Op::Call(called) if *called == function.signature)
                && returns_at_once(function, block, call)
        })
    };
    let blocks: Vec<Block> = function.layout.iter().copied().filter(ends_in_tail_call).collect();
    if blocks.is_empty() || !can_reuse_frame(function, context) {
        return Changed::No;
    }
    let entry = function.entry();
    let header = split_block(function, entry, 0);
    function[header].params = std::mem::take(&mut function[entry].params);
    for param in function[header].params.clone() {
        let argument = function.add_param(entry, function.ty(param));
        function[entry].terminator.edges_mut()[0].args.push(argument);
        if let Some(name) = function.names.get(&param).cloned() {
            function.names.insert(argument, name);
        }
    }
    for block in blocks.into_iter().map(|block| if block == entry { header } else { block }) {
        let call = function[block].insts.pop().expect("the block ends in the call");
        let loc = function[call].loc;
        function[block].terminator =
            Terminator::Jump(Edge::with(header, &function[call].args[1..]));
        function[block].terminator_loc = loc;
        function[header].source_loop.get_or_insert(loc);
    }
    Changed::Yes
}

fn returns_at_once(function: &Function, block: Block, call: Value) -> bool {
    let (terminator, params, args) = match &function[block].terminator {
        Terminator::Jump(Edge { target, args }) if function[*target].insts.is_empty() => {
            (&function[*target].terminator, &function[*target].params[..], &args[..])
        }
        terminator => (terminator, &[][..], &[][..]),
    };
    let is_result = |value: Value| {
        params.iter().position(|&param| param == value).map_or(value, |at| args[at]) == call
    };
    matches!(terminator, Terminator::Return(value) if value.is_none_or(is_result))
}

/// Whether the next round can do without memory of its own.
fn can_reuse_frame(function: &Function, context: &PassContext) -> bool {
    let signature = &function.signature;
    let aliases = Aliases::new(function, &context.flow(function).cfg, context.symbols);
    context.symbols[context.symbol].linkage != Linkage::Weak
        && !signature.is_variadic()
        && signature
            .params
            .iter()
            .chain(&signature.result)
            .all(|param| matches!(param, AbiType::Scalar { .. }))
        && !aliases.escaped().any(|object| matches!(object, Object::Slot(_)))
        && !function.insts().any(|inst| function[inst].op == Op::Alloca)
}
