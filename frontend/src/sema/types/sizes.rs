//! The size and the alignment of a type, where it has them.

use kjit_midend::target::Abi;

use super::{Kind, Length, Type, TypeData, Types};

impl Types {
    /// Whether its size is known only when the code runs.
    pub fn is_variable(&self, ty: Type) -> bool {
        self.array(ty).is_some_and(|(element, length)| {
            matches!(length, Length::Variable(_)) || self.is_variable(element)
        })
    }

    /// Whether it is, or points to, a variable-length array.
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner) => self.is_variably_modified(inner),
            _ => false,
        }
    }

    /// Whether an object can have this type.
    pub fn is_complete(&self, ty: Type) -> bool {
        self.size(ty).is_some()
            || self.is_variable(ty) && !matches!(self.kind(ty), Kind::Array(_, Length::Unknown))
    }

    /// `None` for `void`, a function, an incomplete type and a variable-length array.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            Kind::Void
            | Kind::Function(_)
            | Kind::Array(_, Length::Unknown | Length::Variable(_)) => None,
            Kind::Enum(id) if self.enums[id].underlying.is_none() => None,
            Kind::Array(element, Length::Fixed(count)) => self.size(element)?.checked_mul(count),
            Kind::Record(id) => self.records[id].layout.as_ref().map(|layout| layout.size),
            _ if let Some((lane, count)) = self.lanes(ty) => {
                Some(self.size(lane)? * u64::from(count))
            }
            _ if let Some(wide) = self.wide_format(ty) => Some(wide.layout(self.target).0.into()),
            _ => Some(self.value_type(ty).bytes().into()),
        }
    }

    /// The size of the largest type, beyond which pointer differences would overflow.
    pub fn largest_size(&self) -> u64 {
        // Bit offsets must fit in 64 bits too.
        (self.target.word().mask() as u64 >> 1).min(1 << 60)
    }

    /// The alignment as a member of a struct, which `_Alignof` gives.
    pub fn align(&self, ty: Type) -> u32 {
        let data = &self.data[ty.index()];
        data.align.unwrap_or_else(|| match data.kind {
            Kind::Void | Kind::Function(_) => 1,
            Kind::Array(element, _) => self.align(element.qualified(ty.qualifiers())),
            // An atomic access must not straddle anything.
            _ if ty.is_atomic() => self.size(ty).unwrap_or(1) as u32,
            Kind::Complex(part) => self.align(part),
            Kind::Vector(lane, _) => match (self.target.abi, self.size(ty).unwrap_or(1) as u32) {
                // Without MMX, gcc takes this for a `long long`.
                (Abi::I386, 8) if self.is_integer(lane) => 4,
                (Abi::I386 | Abi::SystemV64, size) => size,
                (_, size) => size.min(self.target.biggest_align),
            },
            Kind::Record(id) => self.records[id].layout.as_ref().map_or(1, |layout| layout.align),
            _ if let Some(wide) = self.wide_format(ty) => wide.layout(self.target).1,
            _ => self.target.align_of(self.value_type(ty)),
        })
    }

    /// The alignment of a variable, which `__alignof__` gives.
    pub fn preferred_align(&self, ty: Type) -> u32 {
        match self.data[ty.index()] {
            TypeData { align: Some(align), .. } => align,
            TypeData { kind: Kind::Array(element, _) | Kind::Complex(element), .. } => {
                self.preferred_align(element).max(self.align(ty))
            }
            _ if self.is_arithmetic(ty) && self.size(ty) == Some(8) => {
                self.target.biggest_align.min(8)
            }
            _ => self.align(ty),
        }
    }
}
