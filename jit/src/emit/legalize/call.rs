//! Both sides of a call: each argument and result goes where `Target::classify` says.

use kjit_midend::ir::{AbiType, Access, Extension, Signature, Type, Value};
use kjit_midend::target::{Carrier, Piece, Returned};

use super::memory::Pointer;
use super::{Legalizer, Pair};
use crate::code::RelocationTarget;
use crate::emit::frame::Area;
use crate::emit::graph::{Alu, Call, Kind, Word, Words};

const WORD_ALIGNED: Access = Access { align: 4, volatile: false };

/// An aggregate may be a member of a packed struct, so its type's alignment says nothing of its
/// address.
const AGGREGATE: Access = Access { align: 1, volatile: false };

/// What the entry leaves for the rest of the function.
#[derive(Default)]
pub(super) struct EntryState {
    returned: Option<Returned>,
    /// Where an aggregate result is built.
    result_address: Option<Word>,
    /// The offset of the first variadic argument among the incoming ones.
    variadic_offset: i32,
    /// Memory through which x86's floating results pass on their way to or from st0.
    float_transfer: Option<Word>,
}

#[derive(Clone, Copy)]
enum Callee {
    Named(RelocationTarget),
    At(Word),
}

/// The offset among the incoming arguments at which an ARM function may keep an argument register.
fn home_of(register: u8) -> i32 {
    4 * (i32::from(register) - 4)
}

fn piece_of(value: Pair, piece: &Piece) -> Word {
    if piece.offset == 0 { value.low } else { value.high }
}

impl Legalizer<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let function = self.function;
        let (signature, entry) = (&function.signature, &function[function.entry()]);
        // A stack overflow in the prologue is reported at the function's first line of code.
        self.build.loc =
            entry.insts.first().map_or(entry.terminator_loc, |&inst| function[inst].loc);
        let layout = self.target.classify(signature);
        let mut params = entry.params.iter();
        if let Some(result @ AbiType::Aggregate(_)) = &signature.result {
            let address = match layout.returned {
                Returned::Memory(place) => self.receive_word(place, 0),
                Returned::Registers(_) => self.frame_memory(result.size(), result.align()),
            };
            self.entry.result_address = Some(address);
            self.values[*params.next().expect("the result's address is a parameter")] =
                Some(Pair::single(address));
        }
        for ((&param, abi), pieces) in params.zip(&signature.params).zip(&layout.params) {
            self.values[param] = Some(match (abi, &pieces[..]) {
                (AbiType::Aggregate(_), _) => Pair::single(self.receive_aggregate(abi, pieces)),
                (_, [low, high]) => Pair {
                    low: self.receive_word(low.place, 0),
                    high: self.receive_word(high.place, 0),
                },
                (_, [whole]) if whole.size == 8 => Pair {
                    low: self.receive_word(whole.place, 0),
                    high: self.receive_word(whole.place, 4),
                },
                _ => Pair::single(self.receive_word(pieces[0].place, 0)),
            });
        }
        // ARM's prologue pushes r0 to r3 just below the stack arguments, so that `va_arg` walks one
        // array:
        //     r0 r1 r2 r3 | stack arguments
        let in_registers = self.target.back_end.is_arm() && layout.int_registers < 4;
        self.entry.variadic_offset =
            if in_registers { home_of(layout.int_registers) } else { layout.stack_bytes as i32 };
        self.entry.returned = Some(layout.returned);
        self.build.graph.frame.homes_arguments |= in_registers && signature.is_variadic();
        self.build.graph.frame.callee_pops = layout.callee_pops;
    }

    fn receive_word(&mut self, place: Carrier, offset: u32) -> Word {
        match place {
            Carrier::Stack(at) => {
                let from = self.stack_pointer(Area::Incoming, at + offset);
                self.load(from, 4)
            }
            Carrier::Int(register) | Carrier::Float(register) => {
                let word = self.build.param(self.build.block);
                self.build.graph.arguments.push((word, register));
                word
            }
        }
    }

    fn stack_pointer(&mut self, area: Area, offset: u32) -> Pointer {
        let address = self.frame_address(area, offset as i32);
        self.pointer(address, WORD_ALIGNED)
    }

    /// The address of an aggregate parameter: where the caller put it, if it is there whole and
    /// aligned.
    fn receive_aggregate(&mut self, abi: &AbiType, pieces: &[Piece]) -> Word {
        let offset =
            match (pieces.first().map(|piece| piece.place), pieces.last().map(|piece| piece.place))
            {
                (Some(Carrier::Stack(at)), _) => at as i32,
                // AAPCS may split a struct between r3 and the stack. Pushing the registers joins it
                // again.
                (Some(Carrier::Int(register)), Some(Carrier::Stack(_))) => {
                    self.build.graph.frame.homes_arguments = true;
                    home_of(register)
                }
                _ => {
                    let address = self.frame_memory(abi.size().next_multiple_of(4), abi.align());
                    let to = self.pointer(address, WORD_ALIGNED);
                    for piece in pieces {
                        let word = self.receive_word(piece.place, 0);
                        self.store(to.plus(piece.offset), word, 4);
                    }
                    return address;
                }
            };
        let incoming = self.frame_address(Area::Incoming, offset);
        if abi.align() <= self.target.align_of(Type::I64) {
            return incoming;
        }
        let (copy, size) =
            (self.frame_memory(abi.size(), abi.align()), self.build.constant(abi.size()));
        self.copy(copy, incoming, size, WORD_ALIGNED);
        copy
    }

    pub(super) fn va_start(&mut self, list: Value) {
        let (list, first) =
            (self.word(list), self.frame_address(Area::Incoming, self.entry.variadic_offset));
        let to = self.pointer(list, WORD_ALIGNED);
        self.store(to, first, 4);
    }

    /// The words that a `return` leaves in the result registers.
    pub(super) fn give_result(&mut self, value: Option<Value>) -> Words {
        let (Some(abi), Some(Returned::Registers(pieces))) =
            (&self.function.signature.result, self.entry.returned.clone())
        else {
            return self.entry.result_address.into_iter().collect();
        };
        let value = match (value, self.entry.result_address) {
            (_, Some(address)) => Pair::single(address),
            (Some(value), _) => self.pair(value),
            (None, None) => self.constant(0),
        };
        // Floats live in integer registers, and x87 loads only from memory.
        if let [Piece { place: Carrier::Float(_), size, .. }] = pieces[..] {
            let address = self.entry.result_address.unwrap_or_else(|| {
                let (address, to) = self.float_transfer();
                self.store_pair(to, value, abi.value_type(Type::I32));
                address
            });
            self.build.append(Kind::PushFloat { bytes: size as u8 }, &[address]);
            return Words::new();
        }
        pieces.iter().map(|piece| self.register_piece(abi, value, piece)).collect()
    }

    fn float_transfer(&mut self) -> (Word, Pointer) {
        let address = self.entry.float_transfer.unwrap_or_else(|| self.frame_memory(8, 8));
        self.entry.float_transfer = Some(address);
        (address, self.pointer(address, WORD_ALIGNED))
    }

    /// What a register holds of a scalar, or of the aggregate that `value` points at.
    fn register_piece(&mut self, abi: &AbiType, value: Pair, piece: &Piece) -> Word {
        match *abi {
            AbiType::Scalar { extension: Extension::None, .. } => piece_of(value, piece),
            AbiType::Scalar { ty, extension } => {
                self.build.extend(piece_of(value, piece), ty.bits(), extension == Extension::Sign)
            }
            AbiType::Aggregate(_) => {
                let from = self.pointer(value.low, AGGREGATE);
                self.load(from.plus(piece.offset), piece.size)
            }
        }
    }

    pub(super) fn call(
        &mut self,
        signature: &Signature,
        callee: Value,
        args: &[Value],
    ) -> Option<Pair> {
        let callee = match self.function.symbol(callee) {
            Some(symbol) => Callee::Named(RelocationTarget::Symbol(symbol)),
            None => Callee::At(self.word(callee)),
        };
        let args: Vec<Pair> = args.iter().map(|&arg| self.pair(arg)).collect();
        let result = self.emit_call(signature, callee, &args, 0);
        (signature.result_type() != Type::Void).then_some(result)
    }

    /// Calls a helper whose parameters all have one type.
    pub(super) fn call_helper(
        &mut self,
        name: &'static str,
        from: Type,
        args: &[Pair],
        to: Type,
        first_result: u8,
    ) -> Pair {
        let signature = Signature::of_scalars(&[from; 3][..args.len()], to);
        self.emit_call(
            &signature,
            Callee::Named(RelocationTarget::Helper(name)),
            args,
            first_result,
        )
    }

    fn emit_call(
        &mut self,
        signature: &Signature,
        callee: Callee,
        args: &[Pair],
        first_result: u8,
    ) -> Pair {
        let layout = self.target.classify(signature);
        self.build.graph.frame.makes_calls = true;
        self.build.graph.frame.reserve_outgoing(layout.stack_bytes);

        let (result_address, params) = args.split_at(usize::from(signature.returns_aggregate()));
        let word = AbiType::scalar(Type::I32);
        let mut pieces = Vec::with_capacity(args.len());
        if let Returned::Memory(place) = layout.returned {
            pieces.push((&word, result_address[0], Piece { offset: 0, size: 4, place }));
        }
        for ((abi, &value), parts) in signature.params.iter().zip(params).zip(&layout.params) {
            pieces.extend(parts.iter().map(|&piece| (abi, value, piece)));
        }
        // The stack is filled first, since that may take a call to `memcpy`.
        for (abi, value, piece) in &pieces {
            if let Carrier::Stack(at) = piece.place {
                self.pass_on_stack(abi, *value, piece, at);
            }
        }
        let mut call =
            Call { callee: None, registers: 0, first_result, callee_pops: layout.callee_pops };
        let mut words = Words::new();
        for (abi, value, piece) in &pieces {
            if let Carrier::Int(register) = piece.place {
                call.registers |= 1 << register;
                words.push(self.register_piece(abi, *value, piece));
            }
        }
        match callee {
            Callee::Named(target) => call.callee = Some(target),
            Callee::At(address) => words.push(address),
        }
        let call = self.build.graph.calls.push(call);
        let registers = Pair::results(self.build.append(Kind::Call(call), &words));
        match &layout.returned {
            Returned::Registers(pieces) => {
                self.take_result(signature, pieces, registers, result_address.first())
            }
            Returned::Memory(_) => registers,
        }
    }

    fn pass_on_stack(&mut self, abi: &AbiType, value: Pair, piece: &Piece, at: u32) {
        let to = self.stack_pointer(Area::Outgoing, at);
        match abi {
            AbiType::Aggregate(_) => {
                let to = self.frame_address(Area::Outgoing, at as i32);
                let from = self.build.alu_const(Alu::Add, value.low, piece.offset);
                let size = self.build.constant(piece.size);
                self.copy(to, from, size, AGGREGATE);
            }
            _ if piece.size == 8 => self.store_pair(to, value, Type::I64),
            _ => {
                let word = self.register_piece(abi, value, piece);
                self.store(to, word, 4);
            }
        }
    }

    fn take_result(
        &mut self,
        signature: &Signature,
        pieces: &[Piece],
        registers: Pair,
        address: Option<&Pair>,
    ) -> Pair {
        if let [Piece { place: Carrier::Float(_), size, .. }] = *pieces {
            let pop = Kind::PopFloat { bytes: size as u8 };
            if let Some(address) = address {
                return Pair::single(self.build.append(pop, &[address.low]));
            }
            let (address, from) = self.float_transfer();
            self.build.append(pop, &[address]);
            return self.load_pair(from, signature.result_type());
        }
        if let Some(address) = address {
            let to = self.pointer(address.low, AGGREGATE);
            for piece in pieces {
                self.store(to.plus(piece.offset), piece_of(registers, piece), piece.size);
            }
        }
        registers
    }
}
