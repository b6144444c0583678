//! What the four targets are: word sizes, calling conventions and the operations that need a
//! helper.

mod abi;
mod helpers;

pub use abi::{CallLayout, Piece, Place, Returned};
pub use helpers::{Operation, Policy, Support, Unrestricted};

use crate::ir::Type;

/// A little-endian Linux target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    X86_64,
    I686,
    Armv4t,
    Armv7,
}

impl Target {
    pub const ALL: [Target; 4] = [Target::X86_64, Target::I686, Target::Armv4t, Target::Armv7];

    pub fn name(self) -> &'static str {
        match self {
            Target::X86_64 => "x86_64",
            Target::I686 => "i686",
            Target::Armv4t => "armv4t",
            Target::Armv7 => "armv7",
        }
    }

    pub fn is_arm(self) -> bool {
        matches!(self, Target::Armv4t | Target::Armv7)
    }

    /// The type of a pointer, of `long` and of a general register.
    pub fn word(self) -> Type {
        if self == Target::X86_64 { Type::I64 } else { Type::I32 }
    }

    /// The alignment of a scalar as a member of a struct.
    pub fn align_of(self, ty: Type) -> u32 {
        if self == Target::I686 { ty.bytes().min(4) } else { ty.bytes() }
    }

    /// Whether a word may be loaded from any address.
    pub fn allows_unaligned_access(self) -> bool {
        self != Target::Armv4t
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
