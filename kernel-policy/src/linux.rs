//! The runtime helpers that Linux defines for itself. It links no libgcc, so every other one is
//! missing.

use kjit_midend::target::{Policy, Target};

const EVERYWHERE: &[&str] = &[
    "memcpy", "memmove", "memset", "memcmp", "bcmp", "__clzsi2", "__clzdi2", "__ctzsi2", "__ctzdi2",
];

/// The `kernel` policy.
pub struct Linux;

impl Policy for Linux {
    fn permits(&self, target: Target, helper: &str) -> bool {
        EVERYWHERE.contains(&helper) || target.kernel.helpers.contains(&helper)
    }
}
