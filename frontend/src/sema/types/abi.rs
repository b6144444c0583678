//! Describes C's types to the calling convention.

use std::sync::Arc;

use kjit_midend::ir::{self, AbiType, Aggregate, Convention, Extension, Signature};
use kjit_midend::target::Target;

use super::{FunctionType, Kind, Length, Type, Types};

/// No convention looks inside an aggregate larger than this.
const LARGEST_IN_REGISTERS: u64 = 16;

impl Types {
    /// The signature with which a function is defined.
    pub fn signature(&self, function: &FunctionType) -> Signature {
        self.call_signature(function, function.params.iter().copied())
    }

    /// The signature of a call that passes arguments of these types.
    pub fn call_signature(&self, function: &FunctionType, arguments: impl Iterator<Item = Type>) -> Signature {
        let convention = match self.target {
            Target::I686 => {
                Convention { regparm: function.regparm.unwrap_or(self.convention.regparm), ..self.convention }
            }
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
        self.is_aggregate(ty) || self.is_x87(ty)
    }

    pub fn abi_type(&self, ty: Type) -> AbiType {
        if !self.travels_by_address(ty) {
            let scalar = self.value_type(ty);
            let extension = match (scalar.bits() < 32, self.is_signed(ty)) {
                (false, _) => Extension::None,
                (true, true) => Extension::Sign,
                (true, false) => Extension::Zero,
            };
            return AbiType::Scalar { ty: scalar, extension };
        }
        let size = self.size(ty).unwrap_or(0);
        // A typedef's alignment does not change how a type is passed.
        let align = match self.record(ty).and_then(|id| self.records[id].layout.as_ref()) {
            Some(layout) if self.target.is_arm() => layout.natural_align,
            Some(layout) => layout.align,
            None => self.align(Type::LONG_DOUBLE),
        };
        let mut aggregate =
            Aggregate { size: size as u32, align: align.min(16), scalars: Vec::new(), in_memory: false };
        if size <= LARGEST_IN_REGISTERS {
            self.collect_scalars(ty, 0, &mut aggregate);
        }
        AbiType::Aggregate(Arc::new(aggregate))
    }

    fn collect_scalars(&self, ty: Type, offset: u64, into: &mut Aggregate) {
        if self.size(ty).unwrap_or(0) == 0 {
            return;
        }
        let bytes = |(first, last): (u64, u64)| (first..=last).map(|byte| ((offset + byte) as u32, ir::Type::I8));
        match self.kind(ty) {
            Kind::Array(element, Length::Fixed(count)) => {
                let stride = self.size(element).unwrap_or(0);
                (0..count).for_each(|index| self.collect_scalars(element, offset + index * stride, into));
            }
            Kind::Record(id) => {
                let Some(layout) = &self.records[id].layout else { return };
                for field in &layout.fields {
                    let Some(bits) = field.bits else {
                        self.collect_scalars(field.ty, offset + field.offset, into);
                        continue;
                    };
                    let first = 8 * field.offset + u64::from(bits.shift);
                    into.scalars.extend(bytes((first / 8, (first + u64::from(bits.width) - 1) / 8)));
                }
                into.scalars.extend(layout.unnamed_bytes.iter().copied().flat_map(bytes));
            }
            _ if self.is_x87(ty) => into.in_memory = true,
            _ => into.scalars.push((offset as u32, self.value_type(ty))),
        }
    }
}
