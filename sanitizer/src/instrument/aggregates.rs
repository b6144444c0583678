//! Structs that are passed or returned by value. The calling convention copies those on the
//! machine's stack, where no shadow follows them.

use std::sync::Arc;

use cranelift_entity::EntitySet;
use kjit_midend::ir::{
    AbiType, Access, Builder, Function, Linkage, Loc, Module, Op, Replacements, Signature,
    SlotData, Symbol, SymbolKind, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

/// Makes a function whose every call is in sight take addresses instead. Its own copies are then
/// ordinary ones, which carry uninitialised bytes along.
pub fn pass_by_address(module: &mut Module, called_unseen: &EntitySet<Symbol>) {
    let is_candidate = |&(symbol, function): &(Symbol, &Function)| {
        let Signature { params, result, fixed, .. } = &*function.signature;
        params.iter().chain(result).any(|ty| matches!(ty, AbiType::Aggregate(_)))
            && fixed.is_none()
            && module.symbols[symbol].linkage == Linkage::Internal
            && !called_unseen.contains(symbol)
    };
    let candidates = module.functions().filter(is_candidate);
    let mut chosen: FxHashMap<_, _> =
        candidates.map(|(it, body)| (it, body.signature.clone())).collect();
    if chosen.is_empty() {
        return;
    }
    // A call through a cast keeps the convention.
    for (_, function) in module.functions() {
        for inst in function.insts() {
            if let (Some(callee), Op::Call(called)) =
                (function.direct_callee(inst), &function[inst].op)
                && chosen.get(&callee).is_some_and(|own| own != called)
            {
                chosen.remove(&callee);
            }
        }
    }
    let word = module.target.word();
    for (&symbol, signature) in &mut chosen {
        let plain = |ty: &AbiType| match ty {
            AbiType::Aggregate(_) => AbiType::scalar(word),
            scalar => scalar.clone(),
        };
        let address = signature.result.iter().filter(|_| signature.returns_aggregate());
        let params = address.chain(&signature.params).map(plain).collect();
        let result = signature.result.clone().filter(|_| !signature.returns_aggregate());
        *signature = Arc::new(Signature { params, result, ..Signature::default() });
        if let (Some(body), SymbolKind::Function { signature: declared, attributes }) =
            (&mut module.bodies[symbol], &mut module.symbols[symbol].kind)
        {
            copy_to_slots(body);
            (body.signature, *declared) = (signature.clone(), signature.clone());
            (attributes.no_writes, attributes.no_reads) = (false, false);
        }
    }
    for (_, function) in module.functions_mut() {
        for inst in function.insts().collect::<Vec<_>>() {
            if let Some(signature) = function.direct_callee(inst).and_then(|it| chosen.get(&it)) {
                function[inst].op = Op::Call(signature.clone());
            }
        }
    }
}

/// Gives each aggregate parameter and result a slot, and returns the copies to and from those.
pub fn copy_to_slots(function: &mut Function) -> Vec<Value> {
    let (signature, entry) = (function.signature.clone(), function.entry());
    let result = signature.result.iter().filter(|_| signature.returns_aggregate());
    let types = result.map(|ty| (ty, true)).chain(signature.params.iter().map(|ty| (ty, false)));
    let mut copies = Vec::new();
    for ((ty, is_result), param) in types.zip(function[entry].params.clone()) {
        let AbiType::Aggregate(aggregate) = ty else { continue };
        let name = function.names.get(&param).cloned();
        let slot = function.slots.push(SlotData { size: ty.size(), align: aggregate.align, name });
        let (slot, size) =
            (function.slot_addr(slot), function.int(function.word, ty.size().into()));
        let mut moved = Replacements::default();
        moved.insert(param, slot);
        moved.apply(function);

        let copy = Op::MemCopy(Access::aligned(1));
        if !is_result {
            let inst = function.create(copy, Type::Void, &[slot, param, size], Loc::UNKNOWN);
            function[entry].insts.insert(0, inst);
            copies.push(inst);
            continue;
        }
        for block in function.layout.clone() {
            if let Terminator::Return(_) = function[block].terminator {
                let mut builder = Builder::at_end(function, block, Loc::UNKNOWN);
                copies.push(builder.emit(copy.clone(), Type::Void, &[param, slot, size]));
            }
        }
    }
    copies
}
