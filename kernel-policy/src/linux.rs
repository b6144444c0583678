//! The runtime helpers that Linux defines for itself. It links no libgcc, so every other one is
//! missing.

use kjit_midend::target::{Policy, Target};

const EVERYWHERE: &[&str] = &[
    "memcpy", "memmove", "memset", "memcmp", "bcmp", "__clzsi2", "__clzdi2", "__ctzsi2", "__ctzdi2",
];

const ON_ARM: &[&str] = &[
    "__aeabi_idiv",
    "__aeabi_idivmod",
    "__aeabi_uidiv",
    "__aeabi_uidivmod",
    "__aeabi_lasr",
    "__aeabi_llsl",
    "__aeabi_llsr",
    "__aeabi_lmul",
    "__aeabi_ulcmp",
    "__aeabi_unwind_cpp_pr0",
    "__aeabi_unwind_cpp_pr1",
    "__aeabi_unwind_cpp_pr2",
    "__divsi3",
    "__modsi3",
    "__udivsi3",
    "__umodsi3",
    "__ashldi3",
    "__ashrdi3",
    "__lshrdi3",
    "__muldi3",
    "__ucmpdi2",
    "__bswapsi2",
    "__bswapdi2",
    "__do_div64",
];

/// The `kernel` policy.
pub struct Linux;

impl Policy for Linux {
    fn permits(&self, target: Target, helper: &str) -> bool {
        EVERYWHERE.contains(&helper) || (target.is_arm() && ON_ARM.contains(&helper))
    }
}

/// The instructions that the user's compiler may use in place of helpers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub fpu: bool,
    pub popcount: bool,
    /// Whether it can count leading zeros, which ARM can from version 5.
    pub count_zeros: bool,
    /// The widest atomic read-modify-write.
    pub atomic_bits: u32,
}

impl Features {
    /// What a kernel's usual flags allow.
    pub fn of(target: Target) -> Features {
        let is_old = target == Target::Armv4t;
        Features {
            fpu: false,
            popcount: false,
            count_zeros: !is_old,
            atomic_bits: if is_old { 0 } else { 64 },
        }
    }
}
