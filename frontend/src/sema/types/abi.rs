//! Describes C's types to the calling convention.

use std::sync::Arc;

use kjit_midend::ir::float::Format;
use kjit_midend::ir::{self, AbiType, Aggregate, Convention, Extension, Signature};
use kjit_midend::target::Abi;

use super::layout::Contents;
use super::{DeclaredField, FunctionType, Kind, Layout, Length, Type, Types};

/// No convention looks inside an aggregate larger than this.
const LARGEST_IN_REGISTERS: u64 = 16;

impl Types {
    /// The signature with which a function is defined.
    pub fn signature(&self, function: &FunctionType) -> Signature {
        self.call_signature(function, function.params.iter().copied())
    }

    /// The signature of a call that passes arguments of these types.
    pub fn call_signature(
        &self,
        function: &FunctionType,
        arguments: impl Iterator<Item = Type>,
    ) -> Signature {
        let convention = match self.target.abi {
            Abi::I386 => Convention {
                regparm: function.regparm.unwrap_or(self.convention.regparm),
                ..self.convention
            },
            _ => Convention::default(),
        };
        Signature {
            params: arguments.map(|ty| self.abi_type(ty)).collect(),
            result: (!self.is_void(function.result)).then(|| self.abi_type(function.result)),
            fixed: function.variadic.then_some(function.params.len()),
            convention,
        }
    }

    /// Whether the IR passes and returns it as the address of its bytes.
    pub fn travels_by_address(&self, ty: Type) -> bool {
        self.is_aggregate(ty) || self.wide_format(ty).is_some()
    }

    /// Whether a library on the host would pass it in a whole vector register, or return it in two
    /// of the x87's, which kjit cannot.
    pub fn is_passed_privately(&self, ty: Type) -> bool {
        let fills_register = self.size(ty) == Some(16);
        self.target.abi == Abi::SystemV64
            && match self.kind(ty) {
                Kind::Complex(part) => self.format(part) == Some(Format::X87),
                Kind::Vector(..) => fills_register,
                Kind::Array(element, _) => self.is_passed_privately(element),
                Kind::Record(id) => {
                    fills_register
                        && self.fields(id).iter().any(|field| self.is_passed_privately(field.ty))
                }
                _ => self.format(ty) == Some(Format::Quad),
            }
    }

    pub fn abi_type(&self, ty: Type) -> AbiType {
        if let Some(format) = self.format(ty) {
            return format.abi_type(self.target);
        }
        if !self.travels_by_address(ty) {
            let scalar = self.value_type(ty);
            let extension = match (scalar.bits() < 32, self.is_signed(ty)) {
                (false, _) => Extension::None,
                (true, true) => Extension::Sign,
                (true, false) => Extension::Zero,
            };
            return AbiType::Scalar { ty: scalar, extension };
        }
        let size = self.size(ty).unwrap_or(0) as u32;
        if self.lanes(ty).is_some() {
            let mut contents = Contents::default();
            if u64::from(size) <= LARGEST_IN_REGISTERS {
                self.collect(ty, 0, &mut contents);
            }
            let (Contents { scalars, in_memory, .. }, align) = (contents, self.align(ty).min(16));
            return AbiType::Aggregate(Arc::new(Aggregate {
                size,
                align,
                scalars,
                in_memory,
                is_x87: false,
            }));
        }
        let Some(layout) = self.record(ty).and_then(|id| self.records[id].layout.as_ref()) else {
            // Nothing of an incomplete type is passed, but a declaration may name one.
            return AbiType::scalar(self.target.word());
        };
        // A typedef's alignment does not change how a type is passed.
        let align =
            if self.target.abi == Abi::Aapcs { layout.natural_align } else { layout.align }.min(16);
        let Contents { mut scalars, absent, in_memory } = layout.contents.clone();
        // gcc counts one that would start inside an eightbyte, so that
        // `struct { float f; int none[0]; }` travels in an integer register.
        if self.target.abi == Abi::SystemV64 {
            scalars.extend(absent.iter().filter(|(offset, _)| offset % 8 != 0));
        }
        // A struct of one `long double` is returned as that is, where structs use registers at all.
        let is_x87 = self.is_lone_x87(ty)
            && (self.target.abi == Abi::SystemV64 || self.convention.reg_struct_return);
        AbiType::Aggregate(Arc::new(Aggregate { size, align, scalars, in_memory, is_x87 }))
    }

    fn is_lone_x87(&self, ty: Type) -> bool {
        match self.kind(ty) {
            _ if self.size(ty) != self.size(Type::LONG_DOUBLE) => false,
            Kind::Array(element, _) => self.is_lone_x87(element),
            Kind::Record(id) => matches!(self.fields(id), [only] if self.is_lone_x87(only.ty)),
            _ => self.format(ty) == Some(Format::X87),
        }
    }

    /// The contents of a record of `size` bytes, given the first bit of each field.
    pub(super) fn contents<'a>(
        &self,
        size: u64,
        is_union: bool,
        fields: impl Iterator<Item = (&'a DeclaredField, u64)>,
    ) -> Contents {
        let mut contents = Contents::default();
        for (field, start) in fields.take_while(|_| size <= LARGEST_IN_REGISTERS) {
            let start = start as u32;
            match field.width.map(u32::from) {
                None => self.collect(field.ty, start / 8, &mut contents),
                Some(0) => {}
                Some(width) => {
                    contents.scalars.extend(
                        (start / 8..(start + width).div_ceil(8)).map(|byte| (byte, ir::Type::I8)),
                    );
                }
            }
        }
        // gcc gives a union an integer mode, and i686's conventions go by the mode.
        if is_union && self.target.abi == Abi::I386 {
            contents
                .scalars
                .iter_mut()
                .for_each(|(_, ty)| *ty = ir::Type::int(ty.bits()).unwrap_or(*ty));
        }
        // The members of a union overlap.
        contents.scalars.sort_unstable();
        contents.scalars.dedup();
        contents
    }

    fn collect(&self, ty: Type, offset: u32, into: &mut Contents) {
        let size = self.size(ty).unwrap_or(0);
        // gcc gives no register's mode to a member of an odd size or of none, nor to its record.
        let is_flexible = matches!(self.kind(ty), Kind::Array(_, Length::Unknown));
        into.in_memory |=
            self.target.abi == Abi::I386 && (is_flexible || !matches!(size, 0 | 1 | 2 | 4 | 8));
        match self.kind(ty) {
            Kind::Array(element, Length::Fixed(0)) if self.is_arithmetic(element) => {
                into.absent.push((offset, self.value_type(element)))
            }
            _ if size == 0 => {}
            Kind::Array(element, Length::Fixed(count)) => {
                let stride = self.size(element).unwrap_or(0) as u32;
                (0..count as u32)
                    .for_each(|index| self.collect(element, offset + index * stride, into));
            }
            Kind::Record(id) => {
                let Some(Layout { contents, .. }) = &self.records[id].layout else { return };
                into.scalars
                    .extend(contents.scalars.iter().map(|&(inner, ty)| (offset + inner, ty)));
                into.absent.extend(contents.absent.iter().map(|&(inner, ty)| (offset + inner, ty)));
                into.in_memory |= contents.in_memory;
            }
            // x86_64 passes eight bytes of any lanes in a floating register.
            Kind::Vector(..) if size == 8 && self.target.abi == Abi::SystemV64 => {
                into.scalars.push((offset, ir::Type::F64))
            }
            _ if let Some((lane, count)) = self.lanes(ty) => {
                (0..count).for_each(|index| {
                    self.collect(lane, offset + index * size as u32 / count, into)
                });
            }
            _ if self.wide_format(ty).is_some() => into.in_memory = true,
            _ => into.scalars.push((offset, self.value_type(ty))),
        }
    }
}
