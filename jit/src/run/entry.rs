//! Calls from the host into the guest.

use kjit_midend::ir::{AbiType, Signature};
use kjit_midend::target::{BackEnd, CallLayout, Carrier, Piece, Returned};

use super::marshal::{gather, scatter};
use super::{Machine, Program, Value};
use crate::fault::{Fault, FaultKind};
use crate::machine::{Registers, STACK_BYTES};

/// A function whose signature has been classified. It keeps its program alive.
#[derive(Clone)]
pub struct Entry {
    program: Program,
    address: u64,
    signature: Signature,
    layout: CallLayout,
    /// On the host, the place of each argument and of the result, if each is one register or stack
    /// word.
    words: Option<(Vec<Carrier>, Carrier)>,
}

impl Entry {
    pub(super) fn new(program: Program, address: u64, signature: Signature) -> Entry {
        let layout = program.target().classify(&signature);
        let is_word = |ty: &AbiType| matches!(ty, AbiType::Scalar { .. }) && ty.size() <= 8;
        let simple = program.target().back_end == BackEnd::Cranelift
            && signature.params.iter().chain(&signature.result).all(is_word);
        let result = match &layout.returned {
            Returned::Registers(pieces) if !pieces.is_empty() => pieces[0].place,
            _ => Carrier::Int(0),
        };
        let words =
            simple.then(|| (layout.params.iter().map(|pieces| pieces[0].place).collect(), result));
        Entry { program, address, signature, layout, words }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// A `void` function gives `Value::VOID`.
    pub fn call(&self, args: &[Value]) -> Result<Value, Fault> {
        let Entry { program, signature, layout, .. } = self;
        if args.len() != signature.params.len() {
            let message = format!(
                "the function takes {} arguments, not {}",
                signature.params.len(),
                args.len()
            );
            return Err(FaultKind::Mismatch(message).into());
        }
        program.with_stack(|top, run| {
            let (result_address, sp) = self.frame_below(top)?;
            let mut registers = Registers::for_call(program.target(), layout);
            for ((value, ty), pieces) in args.iter().zip(&signature.params).zip(&layout.params) {
                scatter(program, value, ty, pieces, &mut registers, sp)?;
            }
            if let Returned::Memory(place) = layout.returned {
                let word = AbiType::scalar(program.target().word());
                let piece = Piece { offset: 0, size: word.size(), place };
                scatter(program, &result_address.into(), &word, &[piece], &mut registers, sp)?;
            }
            run(self.address, sp, &mut registers)?;
            match (&signature.result, &layout.returned) {
                (None, _) => Ok(Value::VOID),
                (Some(ty), Returned::Registers(pieces)) => {
                    gather(program, ty, pieces, &registers, sp)
                }
                (Some(ty), Returned::Memory(_)) => {
                    program.read_bytes(result_address, ty.size().into()).map(Value::Bytes)
                }
            }
        })
    }

    /// Calls a function of scalars of at most 64 bits. Each argument is extended to 64 bits as its
    /// C type says, and the bits of the result beyond its type's are unspecified.
    ///
    /// On the host this takes no lock and allocates nothing, and makes no system call unless there
    /// is a timeout.
    #[inline]
    pub fn call_words(&self, args: &[u64]) -> Result<u64, Fault> {
        let (Some((places, result)), Machine::Native(native)) =
            (&self.words, &self.program.0.machine)
        else {
            return self.call_words_as_values(args);
        };
        if places.len() != args.len() {
            return self.call_words_as_values(args);
        }
        let sp = (native.stack_top()? - u64::from(self.layout.stack_bytes)) & !15;
        let mut registers = Registers::default();
        for (&word, &place) in args.iter().zip(places) {
            match place {
                Carrier::Stack(offset) => {
                    self.program.write(sp + u64::from(offset), &word.to_le_bytes())?
                }
                register => registers[register] = word,
            }
        }
        native.run(&self.program, self.address, sp, &mut registers)?;
        Ok(registers[*result])
    }

    /// The function itself, on the host. Nothing guards a call through it, and it dangles once the
    /// program is gone.
    pub fn bare<F: BarePointer>(&self) -> Option<F> {
        let address = std::num::NonZeroUsize::new(self.address as usize)?;
        (self.program.target().back_end == BackEnd::Cranelift).then(|| F::from_address(address))
    }

    #[inline(never)]
    fn call_words_as_values(&self, args: &[u64]) -> Result<u64, Fault> {
        let values: smallvec::SmallVec<[Value; 8]> = args.iter().map(|&word| word.into()).collect();
        Ok(self.call(&values)?.word())
    }

    /// The address for a result in memory, and the stack pointer for the call.
    fn frame_below(&self, top: u64) -> Result<(u64, u64), Fault> {
        let (size, align) = self
            .signature
            .result
            .as_ref()
            .map_or((0, 1), |ty| (ty.size().into(), ty.align().into()));
        let arguments = u64::from(self.layout.stack_bytes);
        if size + align + arguments > top.min(STACK_BYTES) / 2 {
            return Err(FaultKind::StackOverflow.into());
        }
        let result_address = (top - size) / align * align;
        Ok((result_address, (result_address - arguments) & !63))
    }
}

/// An `unsafe extern "C" fn` of up to twelve parameters.
pub trait BarePointer: Copy {
    fn from_address(address: std::num::NonZeroUsize) -> Self;
}

macro_rules! bare_pointers {
    ($($first:ident $($rest:ident)*)?) => {
        #[allow(unsafe_code)]
        impl<R, $($first, $($rest),*)?> BarePointer
            for unsafe extern "C" fn($($first, $($rest),*)?) -> R
        {
            fn from_address(address: std::num::NonZeroUsize) -> Self {
                // SAFETY: a function pointer need only be non-null, and calling this one is itself
                // unsafe.
                unsafe { std::mem::transmute::<*const (), Self>(address.get() as *const ()) }
            }
        }
        $(bare_pointers!($($rest)*);)?
    };
}

bare_pointers!(A B C D E F G H I J K L);
