//! Says where a call's arguments and result travel. Back ends, the interpreter, `va_arg` and mocks
//! all ask here.

use smallvec::{SmallVec, smallvec};

use super::{Abi, Target};
use crate::types::{AbiType, Signature, Type};

/// A register, counted in the order in which the convention hands them out, or a stack offset.
///
/// | Convention | Integer arguments | Integer results | Floating |
/// |---|---|---|---|
/// | System V | rdi rsi rdx rcx r8 r9 | rax rdx | xmm0 up |
/// | i386 | eax edx ecx, with `regparm` | eax edx | st0, for a result |
/// | AAPCS | r0 to r3 | r0 r1 | none |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Int(u8),
    Float(u8),
    /// Bytes above the stack pointer as it is just before the call instruction.
    Stack(u32),
}

/// The bytes `offset..offset + size` of a value. A piece in a register is at most as wide as the
/// register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub offset: u32,
    pub size: u32,
    pub place: Carrier,
}

impl Piece {
    /// The ten bytes of a `long double` result in st0, on x86_64 too.
    pub const X87: Piece = Piece { offset: 0, size: 10, place: Carrier::Float(0) };
}

pub type Pieces = SmallVec<[Piece; 2]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returned {
    /// Empty for `void`.
    Registers(Pieces),
    /// The caller passes the result's address here, and gets it back in the first result register.
    Memory(Carrier),
}

impl Returned {
    pub fn is_x87(&self) -> bool {
        matches!(self, Returned::Registers(pieces) if pieces[..] == [Piece::X87])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallLayout {
    /// One entry for each of `Signature::params`.
    pub params: Vec<Pieces>,
    pub returned: Returned,
    /// What the arguments take up, which is also where `va_start` continues.
    pub stack_bytes: u32,
    pub int_registers: u8,
    pub float_registers: u8,
    /// i686 callees pop the address of a result that came on the stack.
    pub callee_pops: u32,
}

impl Target {
    pub fn classify(self, signature: &Signature) -> CallLayout {
        let int_limit = match self.abi {
            Abi::SystemV64 => 6,
            Abi::I386 if signature.is_variadic() => 0,
            Abi::I386 => signature.convention.regparm,
            Abi::Aapcs => 4,
            Abi::Stack => 0,
        };
        let mut cursor = Cursor { target: self, int_limit, ints: 0, floats: 0, stack: 0 };
        let returned = match self.result_registers(signature) {
            Some(pieces) => Returned::Registers(pieces),
            None => Returned::Memory(cursor.place(&AbiType::scalar(self.word()))[0].place),
        };
        let params = signature.params.iter().map(|param| cursor.place(param)).collect();
        let pops_result = self.abi == Abi::I386 && signature.convention.regparm == 0;
        CallLayout {
            params,
            callee_pops: if pops_result && matches!(returned, Returned::Memory(_)) { 4 } else { 0 },
            returned,
            stack_bytes: cursor.stack,
            int_registers: cursor.ints,
            float_registers: cursor.floats,
        }
    }

    fn result_registers(self, signature: &Signature) -> Option<Pieces> {
        let Some(result) = &signature.result else { return Some(Pieces::new()) };
        let size = result.size();
        match (self.abi, result) {
            (Abi::SystemV64 | Abi::I386, AbiType::Aggregate(aggregate))
                if aggregate.is_x87 && !signature.convention.soft_float =>
            {
                Some(smallvec![Piece::X87])
            }
            (Abi::SystemV64, _) => {
                Some(eightbytes(size, &eightbyte_classes(result)?, &mut 0, &mut 0))
            }
            (Abi::I386, AbiType::Aggregate(aggregate))
                if !signature.convention.reg_struct_return
                    || aggregate.in_memory
                    || !matches!(size, 1 | 2 | 4 | 8) =>
            {
                None
            }
            (Abi::I386, _) if is_lone_float(result) && !signature.convention.soft_float => {
                Some(smallvec![Piece { offset: 0, size, place: Carrier::Float(0) }])
            }
            (Abi::I386, _) | (_, AbiType::Scalar { .. }) => Some(words(size, 0)),
            (_, AbiType::Aggregate(_)) => (size <= 4).then(|| words(size, 0)),
        }
    }
}

struct Cursor {
    target: Target,
    int_limit: u8,
    ints: u8,
    floats: u8,
    stack: u32,
}

impl Cursor {
    fn place(&mut self, param: &AbiType) -> Pieces {
        if param.size() == 0 {
            return Pieces::new();
        }
        match self.target.abi {
            Abi::SystemV64 => self.system_v(param),
            Abi::I386 | Abi::Stack => self.regparm(param),
            Abi::Aapcs => self.aapcs(param),
        }
    }

    fn system_v(&mut self, param: &AbiType) -> Pieces {
        if let Some(classes) = eightbyte_classes(param) {
            let (mut ints, mut floats) = (self.ints, self.floats);
            let pieces = eightbytes(param.size(), &classes, &mut ints, &mut floats);
            if ints <= self.int_limit && floats <= 8 {
                (self.ints, self.floats) = (ints, floats);
                return pieces;
            }
        }
        smallvec![self.push(0, param.size(), param.align().max(8))]
    }

    /// An argument that does not fit uses up the remaining registers all the same. Floating values
    /// skip them.
    fn regparm(&mut self, param: &AbiType) -> Pieces {
        let size = param.size();
        if !is_lone_float(param) {
            if size.div_ceil(4) <= u32::from(self.int_limit - self.ints) {
                return self.take_words(size);
            }
            self.ints = self.int_limit;
        }
        smallvec![self.push(0, size, 4)]
    }

    fn aapcs(&mut self, param: &AbiType) -> Pieces {
        let (size, align) = (param.size(), param.align().clamp(4, 8));
        if align == 8 {
            self.ints = self.ints.next_multiple_of(2);
        }
        let in_registers = size.min(4 * u32::from(self.int_limit - self.ints));
        let mut pieces = self.take_words(in_registers);
        if in_registers < size {
            pieces.push(self.push(in_registers, size - in_registers, align));
        }
        pieces
    }

    fn take_words(&mut self, size: u32) -> Pieces {
        let pieces = words(size, self.ints);
        self.ints += pieces.len() as u8;
        pieces
    }

    fn push(&mut self, offset: u32, size: u32, align: u32) -> Piece {
        let at = self.stack.next_multiple_of(align);
        self.stack = at + size.next_multiple_of(self.target.word().bytes());
        Piece { offset, size, place: Carrier::Stack(at) }
    }
}

/// On i686, a struct that holds one floating value and nothing else travels as that value does.
fn is_lone_float(value: &AbiType) -> bool {
    match value {
        AbiType::Scalar { ty, .. } => ty.is_float(),
        AbiType::Aggregate(aggregate) => match aggregate.scalars[..] {
            [(_, ty)] => ty.is_float() && ty.bytes() == aggregate.size && !aggregate.in_memory,
            _ => false,
        },
    }
}

fn words(size: u32, first: u8) -> Pieces {
    let piece = |(register, offset)| Piece {
        offset,
        size: (size - offset).min(4),
        place: Carrier::Int(register),
    };
    (first..).zip((0..size).step_by(4)).map(piece).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Padding,
    Float,
    Int,
}

/// The System V class of each eight bytes, or `None` for a value that goes through memory.
fn eightbyte_classes(value: &AbiType) -> Option<[Class; 2]> {
    let lone;
    let scalars: &[(u32, Type)] = match value {
        AbiType::Scalar { ty, .. } => {
            lone = [(0, *ty)];
            &lone
        }
        AbiType::Aggregate(aggregate) if aggregate.size > 16 || aggregate.in_memory => return None,
        AbiType::Aggregate(aggregate) => &aggregate.scalars,
    };
    let mut classes = [Class::Padding; 2];
    for &(offset, ty) in scalars {
        if offset % ty.bytes() != 0 {
            return None;
        }
        let class = if ty.is_float() { Class::Float } else { Class::Int };
        for slot in
            classes.iter_mut().skip(offset as usize / 8).take(ty.bytes().div_ceil(8) as usize)
        {
            *slot = class.max(*slot);
        }
    }
    Some(classes)
}

fn eightbytes(size: u32, classes: &[Class; 2], ints: &mut u8, floats: &mut u8) -> Pieces {
    let next = |counter: &mut u8| std::mem::replace(counter, *counter + 1);
    let mut pieces = Pieces::new();
    for (offset, class) in (0..size).step_by(8).zip(classes) {
        let place = match class {
            Class::Padding => continue,
            Class::Float => Carrier::Float(next(floats)),
            Class::Int => Carrier::Int(next(ints)),
        };
        pieces.push(Piece { offset, size: (size - offset).min(8), place });
    }
    pieces
}
