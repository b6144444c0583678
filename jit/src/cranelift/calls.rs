//! Calls and function entry. `Target::classify` places every piece, and Cranelift sees only
//! registers and stack words.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use kjit_midend::ir::{AbiType, Extension, Op, Signature, Type, Value};
use kjit_midend::target::{CallLayout, Carrier, Piece, Returned, Target};

use super::memory::plain;
use super::output::Reference;
use super::{Translator, WORD, clif_type};
use crate::code::{RelocationKind, RelocationTarget};

const INT_REGISTERS: u8 = 6;
const FLOAT_REGISTERS: u8 = 8;
/// The saved frame pointer and the return address lie between the frame pointer and the caller's
/// arguments.
const ARGUMENTS_ABOVE_FRAME: u32 = 16;
/// A larger aggregate goes onto the stack by `memcpy`.
const WORDWISE_BYTES: u32 = 64;

enum Callee {
    Direct(Reference),
    Indirect(clif::Value),
}

impl Callee {
    fn linked(target: RelocationTarget) -> Callee {
        Callee::Direct(Reference::Linked(RelocationKind::Call32, target))
    }
}

/// Values in the order that makes System V put each in its place: integer registers, floating ones,
/// the stack.
type Placed<T> = Vec<(Carrier, T)>;

fn in_order<T>(mut placed: Placed<T>) -> Placed<T> {
    placed.sort_by_key(|&(place, _)| match place {
        Carrier::Int(index) => (0, index.into()),
        Carrier::Float(index) => (1, index.into()),
        Carrier::Stack(offset) => (2, offset),
    });
    placed
}

/// The type in which a piece of a value travels in its register.
fn register_type(value: &AbiType, piece: &Piece) -> clif::Type {
    match (value, piece.place) {
        (&AbiType::Scalar { ty, .. }, _) if ty != Type::I128 => clif_type(ty),
        (_, Carrier::Float(_)) => types::F64,
        _ => WORD,
    }
}

fn abi_param(value: &AbiType, piece: &Piece) -> AbiParam {
    let param = AbiParam::new(register_type(value, piece));
    match value {
        AbiType::Scalar { extension: Extension::Sign, .. } => param.sext(),
        AbiType::Scalar { extension: Extension::Zero, .. } => param.uext(),
        _ => param,
    }
}

fn results(signature: &Signature, layout: &CallLayout) -> Vec<AbiParam> {
    match (&layout.returned, &signature.result) {
        _ if layout.returned.is_x87() => Vec::new(),
        (Returned::Registers(pieces), Some(result)) => {
            pieces.iter().map(|piece| abi_param(result, piece)).collect()
        }
        (Returned::Registers(_), None) => Vec::new(),
        (Returned::Memory(_), _) => vec![AbiParam::new(WORD)],
    }
}

fn save_area_offset(place: Carrier) -> u32 {
    match place {
        Carrier::Int(index) => 8 * u32::from(index),
        Carrier::Float(index) => 8 * u32::from(INT_REGISTERS) + 16 * u32::from(index),
        Carrier::Stack(offset) => offset,
    }
}

impl Translator<'_> {
    /// Gives the function its Cranelift signature, and returns the values of the entry block's
    /// parameters.
    pub fn receive_arguments(&mut self) -> Vec<clif::Value> {
        let signature = &*self.function.signature;
        let layout = Target::X86_64.classify(signature);
        let registers = self.declare_registers(signature, &layout);
        let register =
            |place| registers.iter().find(|&&(at, _)| at == place).map(|&(_, value)| value);

        let mut values = Vec::new();
        if let Some(AbiType::Aggregate(result)) = &signature.result {
            let address = match layout.returned {
                Returned::Memory(place) => register(place),
                Returned::Registers(_) => Some(self.temporary(result.size, result.align)),
            };
            self.incoming.result_address = address;
            values.extend(address);
        }
        for (param, pieces) in signature.params.iter().zip(&layout.params) {
            let value = match (param, pieces.first().map(|piece| piece.place)) {
                (AbiType::Aggregate(_), Some(Carrier::Stack(offset))) => {
                    self.stack_argument(offset)
                }
                (&AbiType::Scalar { ty, .. }, Some(Carrier::Stack(offset))) => {
                    let address = self.stack_argument(offset);
                    self.builder.ins().load(clif_type(ty), plain(), address, 0)
                }
                _ => {
                    let parts: Vec<_> =
                        pieces.iter().filter_map(|piece| register(piece.place)).collect();
                    let memory = matches!(param, AbiType::Aggregate(_))
                        .then(|| self.temporary(param.size(), param.align()));
                    self.assemble(pieces, &parts, memory)
                }
            };
            values.push(value);
        }

        if signature.is_variadic() {
            let area = self.temporary(save_area_offset(Carrier::Float(FLOAT_REGISTERS)), 16);
            for &(place, value) in &registers {
                self.builder.ins().store(plain(), value, area, save_area_offset(place) as i32);
            }
            self.incoming.register_save_area = Some(area);
        }
        if self.function.insts().any(|inst| self.function[inst].op == Op::Alloca) {
            self.incoming.alloca_mark = self.stack_helper("__kjit_stack_save", None);
        }
        values
    }

    fn declare_registers(
        &mut self,
        signature: &Signature,
        layout: &CallLayout,
    ) -> Placed<clif::Value> {
        let mut registers: Placed<clif::Type> = Vec::new();
        if let Returned::Memory(place) = layout.returned {
            registers.push((place, WORD));
        }
        for (param, pieces) in signature.params.iter().zip(&layout.params) {
            let in_registers =
                pieces.iter().filter(|piece| !matches!(piece.place, Carrier::Stack(_)));
            registers.extend(in_registers.map(|piece| (piece.place, register_type(param, piece))));
        }
        if signature.is_variadic() {
            registers.extend(
                (layout.int_registers..INT_REGISTERS).map(|index| (Carrier::Int(index), WORD)),
            );
            registers.extend(
                (layout.float_registers..FLOAT_REGISTERS)
                    .map(|index| (Carrier::Float(index), types::F64)),
            );
        }
        let registers = in_order(registers);
        let params = registers.iter().map(|&(_, ty)| AbiParam::new(ty)).collect();
        self.builder.func.signature = clif::Signature {
            params,
            returns: results(signature, layout),
            call_conv: CallConv::SystemV,
        };
        let entry = self.blocks[self.function.entry()].unwrap();
        registers
            .into_iter()
            .map(|(place, ty)| (place, self.builder.append_block_param(entry, ty)))
            .collect()
    }

    fn stack_argument(&mut self, offset: u32) -> clif::Value {
        let frame = self.builder.ins().get_frame_pointer(WORD);
        self.builder.ins().iadd_imm_u(frame, i64::from(ARGUMENTS_ABOVE_FRAME + offset))
    }

    /// A value from its registers. An aggregate is put together in `memory`.
    fn assemble(
        &mut self,
        pieces: &[Piece],
        parts: &[clif::Value],
        memory: Option<clif::Value>,
    ) -> clif::Value {
        match (memory, parts) {
            (Some(address), _) => {
                for (piece, &part) in pieces.iter().zip(parts) {
                    self.store_bytes(part, address, piece.offset, piece.size);
                }
                address
            }
            (None, &[low, high]) => self.builder.ins().iconcat(low, high),
            (None, _) => parts[0],
        }
    }

    /// The piece of a value that goes into one register or stack word.
    fn part(&mut self, abi_type: &AbiType, value: clif::Value, piece: &Piece) -> clif::Value {
        match abi_type {
            AbiType::Scalar { ty: Type::I128, .. } => {
                let (low, high) = self.builder.ins().isplit(value);
                if piece.offset == 0 { low } else { high }
            }
            AbiType::Scalar { .. } => value,
            AbiType::Aggregate(_) => {
                let word = self.load_bytes(value, piece.offset, piece.size);
                self.reinterpret(word, register_type(abi_type, piece))
            }
        }
    }

    pub fn give_result(&mut self, result: Option<Value>) {
        let signature = &*self.function.signature;
        let value =
            result.map(|result| self.detached_value(result)).or(self.incoming.result_address);
        let returned = Target::X86_64.classify(signature).returned;
        let parts: Vec<_> = match (&returned, &signature.result, value) {
            (.., Some(address)) if returned.is_x87() => {
                self.move_x87(address, false);
                Vec::new()
            }
            (Returned::Registers(pieces), Some(ty), Some(value)) => {
                pieces.iter().map(|piece| self.part(ty, value, piece)).collect()
            }
            _ => value.into_iter().collect(),
        };
        if let Some(mark) = self.incoming.alloca_mark {
            self.call_helper("__kjit_stack_restore", &[(Type::I64, mark)], Type::Void);
        }
        self.builder.ins().return_(&parts);
    }

    fn move_x87(&mut self, address: clif::Value, pops: bool) {
        let signature = Signature::of_scalars(&[Type::I64], Type::Void);
        self.emit_call(&signature, Callee::Direct(Reference::X87Thunk { pops }), &[address]);
    }

    pub fn va_start(&mut self, list: Value) {
        let (list, named) = (self.value(list), Target::X86_64.classify(&self.function.signature));
        let [next_int, next_float] =
            [Carrier::Int(named.int_registers), Carrier::Float(named.float_registers)]
                .map(|next| self.constant(Type::I32, save_area_offset(next).into()));
        let fields = [next_int, next_float, self.stack_argument(named.stack_bytes)];
        for (field, offset) in
            fields.into_iter().chain(self.incoming.register_save_area).zip([0, 4, 8, 16])
        {
            self.builder.ins().store(plain(), field, list, offset);
        }
    }

    /// Cranelift's frames have a fixed size, so `alloca` takes from a second stack that the runner
    /// keeps.
    pub fn stack_helper(
        &mut self,
        name: &'static str,
        argument: Option<Value>,
    ) -> Option<clif::Value> {
        let argument = argument.map(|argument| (Type::I64, self.value(argument)));
        self.call_helper(name, argument.as_slice(), Type::I64)
    }

    pub fn call_helper(
        &mut self,
        name: &'static str,
        arguments: &[(Type, clif::Value)],
        result: Type,
    ) -> Option<clif::Value> {
        let (types, values): (Vec<_>, Vec<_>) = arguments.iter().copied().unzip();
        self.emit_call(
            &Signature::of_scalars(&types, result),
            Callee::linked(RelocationTarget::Helper(name)),
            &values,
        )
    }

    pub fn call(
        &mut self,
        signature: &Signature,
        callee: Value,
        arguments: &[Value],
    ) -> Option<clif::Value> {
        let passes_floats = || Target::X86_64.classify(signature).float_registers > 0;
        let callee = match self.function.symbol(callee) {
            Some(symbol) if !(signature.is_variadic() && passes_floats()) => {
                Callee::linked(RelocationTarget::Symbol(symbol))
            }
            _ => Callee::Indirect(self.value(callee)),
        };
        let arguments: Vec<_> = arguments.iter().map(|&arg| self.detached_value(arg)).collect();
        self.emit_call(signature, callee, &arguments)
    }

    fn emit_call(
        &mut self,
        signature: &Signature,
        mut callee: Callee,
        arguments: &[clif::Value],
    ) -> Option<clif::Value> {
        let layout = Target::X86_64.classify(signature);
        let (result_address, arguments) = arguments.split_at(signature.returns_aggregate().into());
        let mut placed = Placed::new();
        if let Returned::Memory(place) = layout.returned {
            placed.push((place, (AbiParam::new(WORD), result_address[0])));
        }
        for ((param, pieces), &value) in signature.params.iter().zip(&layout.params).zip(arguments)
        {
            pieces.iter().for_each(|piece| self.place(&mut placed, param, value, piece));
        }
        if let Callee::Indirect(address) = callee
            && signature.is_variadic()
            && layout.float_registers > 0
        {
            placed.push((Carrier::Stack(layout.stack_bytes), (AbiParam::new(WORD), address)));
            callee = Callee::Direct(Reference::VariadicThunk {
                floats: layout.float_registers,
                callee_offset: layout.stack_bytes,
            });
        }

        let (params, values): (_, Vec<_>) =
            self.padded(placed, layout.int_registers).into_iter().unzip();
        let returns = results(signature, &layout);
        let imported = self.builder.import_signature(clif::Signature {
            params,
            returns,
            call_conv: CallConv::SystemV,
        });
        let call = match callee {
            Callee::Direct(reference) => {
                let name = self.tables.name(self.builder.func, reference);
                let function = clif::ExtFuncData {
                    name,
                    signature: imported,
                    colocated: true,
                    patchable: false,
                };
                let function = self.builder.import_function(function);
                self.builder.ins().call(function, &values)
            }
            Callee::Indirect(address) => {
                self.builder.ins().call_indirect(imported, address, &values)
            }
        };
        if layout.returned.is_x87() {
            self.move_x87(result_address[0], true);
            return None;
        }
        let (Returned::Registers(pieces), Some(_)) = (&layout.returned, &signature.result) else {
            return None;
        };
        let parts = self.builder.inst_results(call).to_vec();
        Some(self.assemble(pieces, &parts, result_address.first().copied()))
    }

    fn place(
        &mut self,
        placed: &mut Placed<(AbiParam, clif::Value)>,
        param: &AbiType,
        value: clif::Value,
        piece: &Piece,
    ) {
        let Carrier::Stack(start) = piece.place else {
            return placed
                .push((piece.place, (abi_param(param, piece), self.part(param, value, piece))));
        };
        let in_bulk = if piece.size > WORDWISE_BYTES { piece.size / 8 * 8 } else { 0 };
        if in_bulk > 0 {
            placed.push((
                piece.place,
                (AbiParam::special(WORD, clif::ArgumentPurpose::StructArgument(in_bulk)), value),
            ));
        }
        for offset in (in_bulk..piece.size).step_by(8) {
            let word = Piece {
                offset,
                size: (piece.size - offset).min(8),
                place: Carrier::Stack(start + offset),
            };
            let mut abi = abi_param(param, &word);
            // As a float it would take a free register.
            abi.value_type = abi.value_type.as_int();
            let part = self.part(param, value, &word);
            placed.push((word.place, (abi, self.reinterpret(part, abi.value_type))));
        }
    }

    /// Fills the unused integer registers before the first stack word, and the gaps that alignment
    /// leaves.
    fn padded(
        &mut self,
        placed: Placed<(AbiParam, clif::Value)>,
        int_registers: u8,
    ) -> Vec<(AbiParam, clif::Value)> {
        let mut list = Vec::with_capacity(placed.len());
        let mut filled = -8 * i64::from(INT_REGISTERS - int_registers);
        for (place, (param, value)) in in_order(placed) {
            if let Carrier::Stack(offset) = place {
                for _ in (filled..offset.into()).step_by(8) {
                    list.push((AbiParam::new(WORD), self.constant(Type::I64, 0)));
                }
                let size = if let clif::ArgumentPurpose::StructArgument(size) = param.purpose {
                    size
                } else {
                    8
                };
                filled = (offset + size).into();
            }
            list.push((param, value));
        }
        list
    }
}
