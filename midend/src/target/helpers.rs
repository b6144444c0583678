//! The policy is legality, not cost: a pass asks before it creates an operation, and linking asks
//! again.

use super::{BackEnd, HelperNames, Target};
use crate::types::{BinaryOp, CastOp, FloatCond, Type};

/// An operation that some target lacks, apart from any instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Binary(BinaryOp, Type),
    /// A division or remainder by a constant other than zero, which can always be expanded inline.
    ByConstant(BinaryOp, Type),
    FloatCompare(FloatCond, Type),
    Cast {
        op: CastOp,
        from: Type,
        to: Type,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Native,
    /// A sequence of about this many instructions.
    Inline(u32),
    Helper(&'static str),
    Forbidden(&'static str),
}

/// Which runtime helpers the code may call.
pub trait Policy: Send + Sync {
    fn permits(&self, target: Target, helper: &str) -> bool;

    fn support(&self, target: Target, operation: Operation) -> Support {
        match target.support(operation) {
            Support::Helper(name) if !self.permits(target, name) => Support::Forbidden(name),
            support => support,
        }
    }
}

/// The `hosted` policy.
pub struct Unrestricted;

impl Policy for Unrestricted {
    fn permits(&self, _: Target, _: &str) -> bool {
        true
    }
}

impl Target {
    /// How kjit's own code performs an operation. The 32-bit targets have no floating-point unit.
    pub fn support(self, operation: Operation) -> Support {
        let words = |ty: Type| ty.bytes().div_ceil(self.word().bytes());
        let soft_float = self.back_end != BackEnd::Cranelift;
        let helper = match operation {
            Operation::ByConstant(_, ty) => {
                return Support::Inline(if words(ty) > 1 { 24 } else { 4 });
            }
            Operation::Binary(op, ty) if op.is_division() => self.division_helper(op, ty),
            Operation::Binary(_, ty) if words(ty) > 1 && !ty.is_float() => {
                return Support::Inline(4);
            }
            Operation::Cast { from: Type::I128, .. } | Operation::Cast { to: Type::I128, .. } => {
                self.float_helper(operation)
            }
            _ if soft_float => self.float_helper(operation),
            _ => None,
        };
        helper.map_or(Support::Native, Support::Helper)
    }

    /// The symbol that a C compiler calls for a division that the target cannot do.
    pub fn division_helper(self, op: BinaryOp, ty: Type) -> Option<&'static str> {
        let column = [BinaryOp::UDiv, BinaryOp::SDiv, BinaryOp::URem, BinaryOp::SRem]
            .iter()
            .position(|&o| o == op)?;
        let row = match (self.helper_names, ty) {
            _ if ty.bits() <= self.word().bits() && self.features.divide => return None,
            (_, Type::I128) => ["__udivti3", "__divti3", "__umodti3", "__modti3"],
            (HelperNames::Libgcc, Type::I64) => ["__udivdi3", "__divdi3", "__umoddi3", "__moddi3"],
            (HelperNames::Libgcc, _) => ["__udivsi3", "__divsi3", "__umodsi3", "__modsi3"],
            (_, Type::I64) => {
                ["__aeabi_uldivmod", "__aeabi_ldivmod", "__aeabi_uldivmod", "__aeabi_ldivmod"]
            }
            _ => ["__aeabi_uidiv", "__aeabi_idiv", "__aeabi_uidivmod", "__aeabi_idivmod"],
        };
        Some(row[column])
    }

    /// The symbol that a C compiler calls for a floating operation when it may not use a
    /// floating-point unit.
    pub fn float_helper(self, operation: Operation) -> Option<&'static str> {
        // Each row is ARM's name for `float` and for `double`, then libgcc's two.
        let (ty, row) = match operation {
            Operation::Binary(op, ty) => (ty, arithmetic_helpers(op)?),
            Operation::FloatCompare(cond, ty) => (ty, comparison_helpers(cond)),
            Operation::Cast { op, from, to } if from.is_float() => {
                (from, conversion_helpers(op, to)?)
            }
            Operation::Cast { op, from, to } => (to, conversion_helpers(op, from)?),
            Operation::ByConstant(..) => return None,
        };
        Some(
            row[2 * usize::from(self.helper_names == HelperNames::Libgcc)
                + usize::from(ty == Type::F64)],
        )
    }
}

fn arithmetic_helpers(op: BinaryOp) -> Option<[&'static str; 4]> {
    Some(match op {
        BinaryOp::FAdd => ["__aeabi_fadd", "__aeabi_dadd", "__addsf3", "__adddf3"],
        BinaryOp::FSub => ["__aeabi_fsub", "__aeabi_dsub", "__subsf3", "__subdf3"],
        BinaryOp::FMul => ["__aeabi_fmul", "__aeabi_dmul", "__mulsf3", "__muldf3"],
        BinaryOp::FDiv => ["__aeabi_fdiv", "__aeabi_ddiv", "__divsf3", "__divdf3"],
        _ => return None,
    })
}

fn comparison_helpers(cond: FloatCond) -> [&'static str; 4] {
    match cond {
        FloatCond::Eq => ["__aeabi_fcmpeq", "__aeabi_dcmpeq", "__eqsf2", "__eqdf2"],
        FloatCond::Ne => ["__aeabi_fcmpeq", "__aeabi_dcmpeq", "__nesf2", "__nedf2"],
        FloatCond::Lt => ["__aeabi_fcmplt", "__aeabi_dcmplt", "__ltsf2", "__ltdf2"],
        FloatCond::Le => ["__aeabi_fcmple", "__aeabi_dcmple", "__lesf2", "__ledf2"],
        FloatCond::Gt => ["__aeabi_fcmpgt", "__aeabi_dcmpgt", "__gtsf2", "__gtdf2"],
        FloatCond::Ge => ["__aeabi_fcmpge", "__aeabi_dcmpge", "__gesf2", "__gedf2"],
        FloatCond::Unordered => ["__aeabi_fcmpun", "__aeabi_dcmpun", "__unordsf2", "__unorddf2"],
    }
}

fn conversion_helpers(op: CastOp, other: Type) -> Option<[&'static str; 4]> {
    Some(match (op, other) {
        (CastOp::FloatResize, _) => ["__aeabi_f2d", "__aeabi_d2f", "__extendsfdf2", "__truncdfsf2"],
        (CastOp::SIntToFloat, Type::I128) => {
            ["__floattisf", "__floattidf", "__floattisf", "__floattidf"]
        }
        (CastOp::UIntToFloat, Type::I128) => {
            ["__floatuntisf", "__floatuntidf", "__floatuntisf", "__floatuntidf"]
        }
        (CastOp::FloatToSInt, Type::I128) => ["__fixsfti", "__fixdfti", "__fixsfti", "__fixdfti"],
        (CastOp::FloatToUInt, Type::I128) => {
            ["__fixunssfti", "__fixunsdfti", "__fixunssfti", "__fixunsdfti"]
        }
        (CastOp::SIntToFloat, Type::I64) => {
            ["__aeabi_l2f", "__aeabi_l2d", "__floatdisf", "__floatdidf"]
        }
        (CastOp::UIntToFloat, Type::I64) => {
            ["__aeabi_ul2f", "__aeabi_ul2d", "__floatundisf", "__floatundidf"]
        }
        (CastOp::FloatToSInt, Type::I64) => {
            ["__aeabi_f2lz", "__aeabi_d2lz", "__fixsfdi", "__fixdfdi"]
        }
        (CastOp::FloatToUInt, Type::I64) => {
            ["__aeabi_f2ulz", "__aeabi_d2ulz", "__fixunssfdi", "__fixunsdfdi"]
        }
        (CastOp::SIntToFloat, _) => ["__aeabi_i2f", "__aeabi_i2d", "__floatsisf", "__floatsidf"],
        (CastOp::UIntToFloat, _) => {
            ["__aeabi_ui2f", "__aeabi_ui2d", "__floatunsisf", "__floatunsidf"]
        }
        (CastOp::FloatToSInt, _) => ["__aeabi_f2iz", "__aeabi_d2iz", "__fixsfsi", "__fixdfsi"],
        (CastOp::FloatToUInt, _) => {
            ["__aeabi_f2uiz", "__aeabi_d2uiz", "__fixunssfsi", "__fixunsdfsi"]
        }
        (CastOp::ZExt | CastOp::SExt | CastOp::Trunc | CastOp::Bitcast, _) => return None,
    })
}
