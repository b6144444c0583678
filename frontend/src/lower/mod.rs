//! Turns the typed tree into an `ir::Module`.
//!
//! Work starts from the roots: what the main file defines, what has external linkage, and what is
//! `used` or in a `section`. A function or object is emitted only when emitted code refers to it,
//! and code behind a constant condition is not emitted. Every variable is a slot, which the
//! optimiser promotes.

mod asm;
mod atomic;
mod call;
mod checks;
mod condition;
mod destructors;
mod emitter;
mod expr;
mod extents;
mod function;
mod initializer;

mod long_jump;
mod lvalue;
mod notes;

mod stmt;
mod symbols;
mod terms;
mod varargs;
mod wide_float;

use std::collections::VecDeque;
use std::sync::Arc;

use kjit_midend::checks::Checks;
use kjit_midend::ir::{
    self, Block, DataRelocation, Linkage, Module, Pos, Signature, Symbol, SymbolData, SymbolKind,
    Unit, UnitId, Value,
};
use rustc_hash::FxHashMap;

use self::emitter::Emitter;
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::{Body, Definition, ExprId, GlobalId, LabelId, LocalId, RegionId, Tree};
use crate::sema::types::{Type, Types};

/// The module as it grows.
struct Output {
    module: Module,
    unit: UnitId,
    symbols: FxHashMap<GlobalId, Symbol>,
    /// The one declaration that stands for each external name, which `asm` labels and builtins can
    /// give to several.
    externals: FxHashMap<Arc<str>, GlobalId>,
    /// Symbols that are referred to but not yet filled in.
    pending: VecDeque<(GlobalId, Symbol)>,
    signatures: FxHashMap<Type, Arc<Signature>>,
    /// The functions that only lowering calls, by name, and the sanitizer's messages.
    helpers: FxHashMap<Arc<str>, Symbol>,
    /// The first use of a function that cannot be called, and the type that is the reason.
    refused: Option<(GlobalId, Pos, Type)>,
    /// Whether any code asks the size of an object, and whether all code says what it knows of one.
    asks_sizes: bool,
    marks_extents: bool,
}

/// One function as it grows. Its methods are spread over this module's files, by subject.
struct Lowering<'a> {
    sema: &'a Sema,
    tree: &'a Tree,
    types: &'a Types,
    body: &'a Body,
    output: &'a mut Output,
    code: Emitter,
    labels: FxHashMap<LabelId, Block>,
    /// For the computed `goto`s of a region, the block that they share. It takes the address.
    dispatchers: FxHashMap<Option<RegionId>, Block>,
    /// What `ExprKind::Reuse` stands for.
    shared: FxHashMap<ExprId, Value>,
    locals: FxHashMap<LocalId, Value>,
    result: Type,
    /// Where a result that travels by address goes.
    result_address: Option<Value>,
    /// In a function that calls `setjmp`, what holds the variables.
    frame: Option<long_jump::JumpFrame>,
    /// The address of the running thread's copy of each thread-local object.
    thread_locals: FxHashMap<GlobalId, Value>,
    sanitizers: Checks,
}

pub fn lower(sema: &mut Sema) -> Result<Module> {
    // Only lowering shows which of the headers' functions are reached.
    let output = lower_with(sema, false)?;
    Ok(if output.asks_sizes { lower_with(sema, true)? } else { output }.module)
}

fn lower_with(sema: &mut Sema, marks_extents: bool) -> Result<Output> {
    let mut module = Module::new(sema.types.target);
    let unit = module.units.push(Unit::new(sema.unit.sources()));
    let mut output = Output {
        module,
        unit,
        symbols: FxHashMap::default(),
        externals: FxHashMap::default(),
        pending: VecDeque::new(),
        signatures: FxHashMap::default(),
        helpers: FxHashMap::default(),
        refused: None,
        asks_sizes: false,
        marks_extents,
    };
    output.request_roots(sema);
    while let Some((global, symbol)) = output.pending.pop_front() {
        sema.check_body(global)?;
        output.define(sema, global, symbol)?;
    }
    if let Some((id, pos, ty)) = output.refused {
        let (ty, name) = (sema.spell(ty), sema.link_name(id));
        return sema
            .unsupported(pos, format_args!("passing `{ty}` to or from the external `{name}`"));
    }
    output.module.units[unit].loops.sort_by_key(|source| source.pos);
    Ok(output)
}

impl Output {
    fn define(&mut self, sema: &Sema, id: GlobalId, symbol: Symbol) -> Result<()> {
        let global = &sema.tree.globals[id];
        let object = |size, bytes, relocations| {
            let read_only = global.ty.is_const() && !global.ty.is_volatile();
            SymbolKind::Data(Some(ir::Data {
                size,
                align: sema.global_align(id),
                read_only,
                bytes,
                relocations,
            }))
        };
        self.module.symbols[symbol].kind = match (&global.definition, &global.attributes.alias) {
            (Definition::Body(body), _) => {
                let function = function::lower(sema, self, id, body);
                if let SymbolKind::Function { attributes, .. } =
                    &mut self.module.symbols[symbol].kind
                    && body.calls_set_jump
                {
                    // `longjmp` comes back to the start of a real frame.
                    attributes.inlining = ir::Inlining::Never;
                }
                self.module.bodies[symbol] = Some(Box::new(function));
                self.module.units[self.unit].loops.extend_from_slice(&body.loops);
                return Ok(());
            }
            (Definition::Data(image), _) => {
                let relocation = |(&offset, &(target, addend))| {
                    self.check_reference(sema, target, global.pos);
                    DataRelocation { offset, symbol: self.symbol(sema, target), addend }
                };
                object(
                    image.size,
                    image.bytes.clone(),
                    image.addresses.iter().map(relocation).collect(),
                )
            }
            (_, Some(_)) => SymbolKind::Alias(self.alias_target(sema, id)?),
            (Definition::None, None)
                if long_jump::is_long_jump(sema, global, &sema.link_name(id)) =>
            {
                self.define_long_jump(symbol, global);
                return Ok(());
            }
            (Definition::Zero, None) => object(sema.tentative_size(id)?, Vec::new(), Vec::new()),
            _ => return Ok(()),
        };
        Ok(())
    }

    /// Some types are passed otherwise than a library expects, so both sides must be in this file.
    fn check_reference(&mut self, sema: &Sema, id: GlobalId, pos: Pos) {
        let global = &sema.tree.globals[id];
        let Some(function) = sema.types.function(global.ty).filter(|_| !global.is_defined()) else {
            return;
        };
        let mut types = function.params.iter().chain([&function.result]);
        if let Some(&ty) = types.find(|&&ty| sema.types.is_passed_privately(ty)) {
            self.refused.get_or_insert((id, pos, ty));
        }
    }

    fn call(
        &mut self,
        code: &mut Emitter,
        name: &str,
        signature: Signature,
        arguments: &[Value],
    ) -> Value {
        let (returned, signature) = (signature.result_type(), Arc::new(signature));
        let callee = code.function.symbol_addr(self.helper(name, &signature));
        code.emit(ir::Op::Call(signature), returned, &[&[callee], arguments].concat())
    }

    /// The symbol of a function of the runtime that the C need not declare.
    fn helper(&mut self, name: &str, signature: &Arc<Signature>) -> Symbol {
        *self.helpers.entry(name.into()).or_insert_with_key(|name| {
            let kind = SymbolKind::Function {
                signature: signature.clone(),
                attributes: Default::default(),
            };
            self.module.symbols.push(SymbolData::new(name.clone(), Linkage::External, kind))
        })
    }

    /// The signature with which a function of this type is defined.
    fn signature(&mut self, sema: &Sema, ty: Type) -> Arc<Signature> {
        let compute = || {
            Arc::new(
                sema.types
                    .function(ty)
                    .map(|function| sema.types.signature(function))
                    .unwrap_or_default(),
            )
        };
        self.signatures.entry(ty).or_insert_with(compute).clone()
    }
}
