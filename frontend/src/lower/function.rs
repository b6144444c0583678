//! Lowers one function: its parameters, its variables' slots and its returns.

use std::sync::Arc;

use kjit_midend::ir::{self, Access, Function, SlotData, Terminator};
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use super::lvalue::Lvalue;
use super::{Lowering, Output};
use crate::sema::Sema;
use crate::sema::tree::{Body, Exit, ExprId, GlobalId, LocalId, RegionId};
use crate::sema::types::Type;

pub(super) fn lower(sema: &Sema, output: &mut Output, id: GlobalId, body: &Body) -> Function {
    let global = &sema.tree.globals[id];
    let name: Arc<str> = global.name.map_or("", |name| sema.text(name)).into();
    let function = Function::new(
        name,
        output.unit,
        output.signature(sema, global.ty),
        sema.types.target.word(),
    );
    let mut lowering = Lowering {
        sema,
        tree: &sema.tree,
        types: &sema.types,
        body,
        output,
        code: Emitter::new(function, global.pos),
        labels: FxHashMap::default(),
        dispatchers: FxHashMap::default(),
        shared: FxHashMap::default(),
        locals: FxHashMap::default(),
        result: sema.types.function(global.ty).map_or(Type::VOID, |function| function.result),
        result_address: None,
        frame: None,
        thread_locals: FxHashMap::default(),
        sanitizers: sema.options.checks.without(global.attributes.unchecked),
    };
    if body.calls_set_jump {
        lowering.open_frame();
    }
    lowering.parameters();
    lowering.checkpoint();
    lowering.statements(&body.statements);
    lowering.code.pos = body.end;
    lowering.leave_function(None, None);
    lowering.close_frame()
}

impl Lowering<'_> {
    fn parameters(&mut self) {
        let function = &self.code.function;
        let mut arguments = function[function.entry()].params.clone().into_iter();
        if function.signature.returns_aggregate() {
            self.result_address = arguments.next();
        }
        for (&local, argument) in self.body.params.iter().zip(arguments) {
            let data = &self.tree.locals[local];
            if let Some(name) = data.name {
                self.code.function.names.insert(argument, self.sema.text(name).into());
            }
            self.code.pos = data.pos;
            if !self.types.travels_by_address(data.ty) {
                let place = self.local_place(local);
                self.store(place, argument);
                continue;
            }
            // The copy that the call made is the parameter, unless the stack is less aligned than
            // the type.
            let passed_align =
                self.types.abi_type(data.ty).align().min(self.code.function.word.bytes());
            if data.align <= passed_align && self.frame.is_none() {
                self.locals.insert(local, argument);
            } else {
                let address = self.local_place(local).address;
                self.code.copy(
                    address,
                    argument,
                    self.size(data.ty),
                    Access::aligned(passed_align),
                );
            }
        }
    }

    pub fn size(&self, ty: Type) -> u64 {
        self.types.size(ty).unwrap_or(0)
    }

    pub fn local_place(&mut self, local: LocalId) -> Lvalue {
        let data = &self.tree.locals[local];
        let address =
            self.framed_address(local).or(self.locals.get(&local).copied()).unwrap_or_else(|| {
                let name = data.name.map(|name| self.sema.text(name).into());
                let address = self.code.slot(SlotData {
                    size: self.size(data.ty) as u32,
                    align: data.align,
                    name,
                });
                self.locals.insert(local, address);
                address
            });
        Lvalue::new(address, data.ty, data.align)
    }

    pub fn temporary(&mut self, ty: Type) -> Lvalue {
        let align = self.types.align(ty);
        Lvalue::new(
            self.code.slot(SlotData { size: self.size(ty) as u32, align, name: None }),
            ty.unqualified(),
            align,
        )
    }

    /// `return`. Without a value, a function that has a result gives zero, as `main` must.
    pub fn leave_function(&mut self, value: Option<ExprId>, from: Option<RegionId>) {
        let pos = self.code.pos;
        let ty = self.code.function.signature.result_type();
        let mut result = None;
        let returns_by_address = self.result_address.is_some();
        match (value, returns_by_address) {
            (Some(value), true) => {
                let align =
                    self.types.abi_type(self.result).align().min(self.types.align(self.result));
                let bytes = self.value(value);
                self.code.pos = pos;
                if let Some(address) = self.result_address() {
                    self.put(Lvalue::new(address, self.result, align), bytes, value);
                }
            }
            (Some(value), false) if ty == ir::Type::Void => self.effect(value),
            (Some(value), false) => result = Some(self.value(value)),
            (None, _) => result = (ty != ir::Type::Void).then(|| self.code.bits(ty, 0)),
        }
        self.leave(Exit { from, to: None });
        self.code.pos = pos;
        self.code.terminate(Terminator::Return(result));
    }
}
