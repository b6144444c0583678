//! The pure operators. `ir::eval` gives their meaning.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Of zero, this and `Ctz` give the width.
    Clz,
    Ctz,
    Popcount,
    ByteSwap,
    FNeg,
    FAbs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The high half of the full product. Not for `i128`.
    UMulHigh,
    SMulHigh,
    UDiv,
    /// The smallest value divided by -1 wraps to itself, with a remainder of zero.
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// Shifts and rotations take their count modulo the width.
    Shl,
    LShr,
    AShr,
    RotateLeft,
    UMin,
    UMax,
    SMin,
    SMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl BinaryOp {
    /// An integer division or remainder.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | UMin | UMax | SMin | SMax)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cond {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl Cond {
    pub const ALL: [Cond; 10] = {
        use Cond::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
    };

    /// Holds exactly when `self` does not.
    pub fn negated(self) -> Cond {
        use Cond::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    /// The same order, of unsigned numbers.
    pub fn unsigned(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Cond::Slt | Cond::Sle | Cond::Sgt | Cond::Sge)
    }
}

/// As in C: with a NaN operand, only `Ne` and `Unordered` hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    ZExt,
    SExt,
    /// To `i8` or wider; a condition comes from a comparison.
    Trunc,
    /// The integer side of a conversion is at least 32 bits wide.
    SIntToFloat,
    UIntToFloat,
    /// Rounds towards zero and saturates; a NaN gives zero.
    FloatToSInt,
    FloatToUInt,
    FloatResize,
    /// Between an integer and a float of one size.
    Bitcast,
}
