//! The types of values. An integer has no sign: the operations do.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// The type of an instruction without a result.
    Void,
    /// A condition. It never goes to memory or through a call, and its only arithmetic is `and`,
    /// `or` and `xor`.
    I1,
    I8,
    I16,
    I32,
    I64,
    /// On 64-bit targets only.
    I128,
    F32,
    F64,
    /// A vector register. Each operation says what lanes it sees there.
    V128,
}

impl Type {
    pub fn int(bits: u32) -> Option<Type> {
        [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::I128]
            .into_iter()
            .find(|ty| ty.bits() == bits)
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
            Type::I128 | Type::V128 => 128,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Covers a range of bytes with aligned integers of at most this word.
    pub fn chunks(self, mut start: u32, end: u32) -> impl Iterator<Item = (u32, Type)> {
        std::iter::from_fn(move || {
            let fits = |ty: &Type| {
                start.is_multiple_of(ty.bytes()) && ty.bytes() <= end.saturating_sub(start)
            };
            let ty = [self, Type::I32, Type::I16, Type::I8].into_iter().find(fits)?;
            start += ty.bytes();
            Some((start - ty.bytes(), ty))
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_int(self) -> bool {
        !matches!(self, Type::Void | Type::F32 | Type::F64 | Type::V128)
    }

    /// All ones, which is also the largest unsigned value.
    pub fn mask(self) -> u128 {
        u128::MAX.checked_shr(128 - self.bits()).unwrap_or(0)
    }

    /// The bits of the smallest signed value.
    pub fn sign_bit(self) -> u128 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads the low bits of `bits` as a signed number of this type.
    pub fn signed(self, bits: u128) -> i128 {
        let spare = 128 - self.bits().max(1);
        ((bits << spare) as i128) >> spare
    }
}
