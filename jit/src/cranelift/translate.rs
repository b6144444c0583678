//! Walks a function in reverse postorder, and keeps the maps from its values to Cranelift's.

use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use kjit_midend::analysis::use_counts;
use kjit_midend::ir::{
    BinaryOp, Block, CastOp, Function, Linkage, Loc, Module, Op, Symbol, Type, Value,
};
use rustc_hash::FxHashMap;

use super::memory::{STACK_ALIGN, place_in_frame};
use super::output::{Reference, Tables};
use super::placement::loop_constants;
use super::spill::{Spilled, spill};
use super::{Incoming, Translator, WORD, clif_type};
use crate::code::{RelocationKind, RelocationTarget};
use crate::cold::cold_blocks;

pub fn function(
    module: &Module,
    function: &Function,
    output: &mut clif::Function,
    context: &mut FunctionBuilderContext,
    isa: &dyn TargetIsa,
) -> Tables {
    let Spilled { function, flow, preserved } = spill(module, function);
    let function = &*function;
    let uses = use_counts(function);
    let mut translator = Translator {
        module,
        function,
        flow: &flow,
        builder: FunctionBuilder::new(output, context),
        tables: Tables::default(),
        blocks: SecondaryMap::with_capacity(function.blocks.len()),
        incoming: Incoming::default(),
        values: SecondaryMap::with_capacity(function.values.len()),
        slots: SecondaryMap::new(),
        addresses: FxHashMap::default(),
        current_loop: None,
        held: FxHashMap::default(),
        steering: super::steering::Steering::new(function, &flow, &uses, preserved),
        uses,
        lanes: super::vector::lane_types(function),
        wanted_casts: super::memory::wanted_casts(function),
        loaded: SecondaryMap::new(),
    };
    translator.body();
    let Translator { mut builder, tables, .. } = translator;
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    tables
}

impl Translator<'_> {
    fn body(&mut self) {
        let function = self.function;
        let (cfg, cold) = (&self.flow.cfg, cold_blocks(self.module, function, &self.flow.cfg));
        for &block in cfg.order() {
            let new = self.builder.create_block();
            self.blocks[block] = new.into();
            if cold[block] {
                self.builder.set_cold_block(new);
            }
            if block != function.entry() {
                for &param in &function[block].params {
                    self.values[param] =
                        self.builder.append_block_param(new, clif_type(function.ty(param))).into();
                }
            }
        }
        let loop_constants = loop_constants(function, self.flow);
        for &block in cfg.order() {
            self.builder.switch_to_block(self.blocks[block].unwrap());
            if block == function.entry() {
                for (value, &param) in
                    self.receive_arguments().into_iter().zip(&function[block].params)
                {
                    self.values[param] = self.detached(param, value).into();
                }
            }
            self.current_loop = self.flow.loops().innermost(block);
            let terminator_loc = self.instructions(block);
            for &(id, constant) in &loop_constants[block] {
                let made = self.value(constant);
                self.held.insert((id, constant), made);
            }
            self.locate(terminator_loc);
            self.terminator(block);
        }
    }

    /// Returns the location for the terminator.
    ///
    /// Cranelift may fold the latest load into its user, or through a comparison into a branch or a
    /// select. Such a user cannot fault by itself, so it takes the load's place in the source.
    fn instructions(&mut self, block: Block) -> Loc {
        let function = self.function;
        let mut foldable: Option<(Value, Loc)> = None;
        for &inst in &function[block].insts {
            let data = &function[inst];
            let folded = foldable
                .filter(|(value, _)| data.args.contains(value) && function.can_speculate(inst));
            let loc = folded.map_or(data.loc, |(_, loc)| loc);
            match data.op {
                Op::Load(_) => foldable = Some((inst, loc)),
                Op::Compare(_) | Op::Cast(CastOp::Bitcast) if folded.is_some() => {
                    foldable = Some((inst, loc))
                }
                _ => {}
            }
            self.locate(loc);
            self.values[inst] = self.instruction(inst).into();
        }
        let is_tested = |value| {
            function.ty(value) == Type::I1 && function[block].terminator.operand() == Some(value)
        };
        foldable
            .filter(|&(value, _)| is_tested(value))
            .map_or(function[block].terminator_loc, |(_, loc)| loc)
    }

    fn locate(&mut self, loc: Loc) {
        if self.tables.locations.last() != Some(&loc) {
            self.builder.set_srcloc(clif::SourceLoc::new(self.tables.locations.len() as u32));
            self.tables.locations.push(loc);
        }
    }

    fn instruction(&mut self, inst: Value) -> Option<clif::Value> {
        let data = &self.function[inst];
        let (ty, args) = (data.ty, &data.args[..]);
        match &data.op {
            _ if place_in_frame(self.function, inst).is_some() => {}
            &Op::Unary(op) => return Some(self.unary(op, args[0])),
            // Cranelift would test the operands again, and so keep them live beside the result.
            Op::Binary(BinaryOp::And)
                if self.uses[inst] > 1 && matches!(ty, Type::I32 | Type::I64) =>
            {
                let made = self.binary(BinaryOp::And, args[0], args[1]);
                return Some(self.builder.ins().bitcast(
                    clif_type(ty),
                    clif::MemFlagsData::new(),
                    made,
                ));
            }
            &Op::Binary(op) => return Some(self.binary(op, args[0], args[1])),
            &Op::Compare(cond) => return Some(self.compare(cond, args[0], args[1])),
            &Op::FloatCompare(cond) => return Some(self.float_compare(cond, args[0], args[1])),
            &Op::Cast(op) => return Some(self.cast(op, args[0], ty)),
            Op::Select => {
                let [condition, if_true, if_false] =
                    [args[0], args[1], args[2]].map(|arg| self.value(arg));
                return Some(self.builder.ins().select(condition, if_true, if_false));
            }
            &Op::Vector(lane, op) => return Some(self.vector(op, lane, args)),
            &Op::Load(access) => return Some(self.load(inst, access)),
            &Op::Store(access) => self.store(args[0], args[1], access),
            &Op::MemCopy(access) => self.copy(args[0], args[1], args[2], access),
            Op::MemMove => {
                let arguments =
                    [0, 1, 2].map(|index| (Type::I64, self.detached_value(args[index])));
                self.call_helper("memmove", &arguments, Type::Void);
            }
            &Op::MemSet(access) => self.fill(args[0], args[1], args[2], access),
            &Op::Atomic(op) => return self.atomic(op, ty, args),
            Op::Call(signature) => {
                let result = self.call(signature, args[0], &args[1..])?;
                return Some(self.detached(inst, result));
            }
            Op::Asm(asm) => self.asm(asm),
            Op::AsmOutput(_) => return Some(self.asm_output(inst)),
            Op::IsConstant => return Some(self.constant(ty, 0)),
            Op::Prefetch => self.prefetch(args[0]),
            Op::VaStart => self.va_start(args[0]),
            Op::Alloca => return self.stack_helper("__kjit_alloca", Some(args[0])),
            Op::StackSave => return self.stack_helper("__kjit_stack_save", None),
            Op::StackRestore => _ = self.stack_helper("__kjit_stack_restore", Some(args[0])),
            Op::Assume | Op::Param | Op::Const { .. } | Op::SymbolAddr(_) | Op::SlotAddr(_) => {}
        }
        None
    }

    /// Constants and addresses are made anew at each use, where instruction selection can absorb
    /// them.
    pub fn value(&mut self, value: Value) -> clif::Value {
        match (&self.function[value].op, self.function.constant(value)) {
            _ if let Some(held) = self.held(value) => held,
            (_, Some(bits)) => self.constant(self.function.ty(value), bits),
            (&Op::SymbolAddr(symbol), _) => self.symbol_address(symbol),
            _ if let Some((slot, offset)) = place_in_frame(self.function, value) => {
                let data = &self.function.slots[slot];
                let stack_slot = self.slots[slot]
                    .expand()
                    .unwrap_or_else(|| self.reserve(data.size, data.align));
                self.slots[slot] = stack_slot.into();
                match offset {
                    0 => self.slot_address(stack_slot, data.align),
                    _ => self.builder.ins().stack_addr(WORD, stack_slot, offset),
                }
            }
            _ if self.function.ty(value) == Type::V128 => self.as_lanes(value, Type::I8),
            _ => self.values[value].expect("a definition dominates its uses"),
        }
    }

    pub fn held(&self, value: Value) -> Option<clif::Value> {
        let id = self.current_loop.filter(|_| self.function[value].op.is_unplaced())?;
        self.held.get(&(id, value)).copied()
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> clif::Value {
        match ty {
            Type::F32 => {
                self.builder.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            Type::F64 => {
                self.builder.ins().f64const(clif::immediates::Ieee64::with_bits(bits as u64))
            }
            Type::V128 => self.vector_constant(Type::I8, bits),
            Type::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.constant(Type::I64, half));
                self.builder.ins().iconcat(low, high)
            }
            _ => self.builder.ins().iconst(clif_type(ty), (bits & ty.mask()) as i64),
        }
    }

    fn symbol_address(&mut self, symbol: Symbol) -> clif::Value {
        let near =
            self.module.is_defined(symbol) && self.module.symbols[symbol].linkage != Linkage::Weak;
        let global = *self.addresses.entry(symbol).or_insert_with(|| {
            let kind =
                if near { RelocationKind::Relative32 } else { RelocationKind::GotRelative32 };
            let name = self
                .tables
                .name(self.builder.func, Reference::Linked(kind, RelocationTarget::Symbol(symbol)));
            self.builder.create_global_value(clif::GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: true,
                tls: false,
            })
        });
        let address = self.builder.ins().symbol_value(WORD, global);
        if near {
            address
        } else {
            self.builder.ins().load(WORD, clif::MemFlagsData::trusted().with_readonly(), address, 0)
        }
    }

    fn reserve(&mut self, size: u32, align: u32) -> clif::StackSlot {
        let size = size.max(1).saturating_add(align.saturating_sub(STACK_ALIGN));
        let data = clif::StackSlotData::new(
            clif::StackSlotKind::ExplicitSlot,
            size,
            align.clamp(1, STACK_ALIGN).ilog2() as u8,
        );
        self.builder.create_sized_stack_slot(data)
    }

    fn slot_address(&mut self, slot: clif::StackSlot, align: u32) -> clif::Value {
        if align <= STACK_ALIGN {
            return self.builder.ins().stack_addr(WORD, slot, 0);
        }
        let highest = self.builder.ins().stack_addr(WORD, slot, (align - STACK_ALIGN) as i32);
        self.builder.ins().band_imm_s(highest, -i64::from(align))
    }

    /// The address of new memory in the frame.
    pub fn temporary(&mut self, size: u32, align: u32) -> clif::Value {
        let slot = self.reserve(size, align);
        self.slot_address(slot, align)
    }

    /// The same bits as another type, zero-extended or cut.
    pub fn reinterpret(&mut self, mut value: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.builder.func.dfg.value_type(value);
        if from == to {
            return value;
        }
        let flags = clif::MemFlagsData::new();
        if from.is_float() {
            value = self.builder.ins().bitcast(from.as_int(), flags, value);
        }
        value = match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.builder.ins().uextend(to.as_int(), value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(to.as_int(), value),
        };
        if to.is_float() { self.builder.ins().bitcast(to, flags, value) } else { value }
    }
}
