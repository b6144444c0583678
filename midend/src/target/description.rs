//! The columns of the table of targets: all that kjit knows of one.

use super::processors::{Features, Processor};
use crate::types::Type;

/// A Linux target, as gcc compiles for it with a kernel's usual flags.
#[derive(Clone, Copy)]
pub struct Description {
    /// The name that `--target` takes, then others for it, such as the first parts of triples.
    pub names: &'static [&'static str],
    /// Its folder in the kernel's `arch/`. The targets of a family share gcc's `-m` flags.
    pub family: &'static str,
    /// The command of Debian's gcc that compiles for it, by which tests measure the row.
    pub gcc: &'static str,
    /// `e_machine` in its objects.
    pub elf_machine: u16,

    /// The type of a pointer, of `long` and of a general register.
    pub word: Type,
    pub big_endian: bool,
    /// The most that a scalar is aligned to as a member of a struct.
    pub member_align: u32,
    /// The most that a scalar is aligned to on its own, and what a bare `aligned` asks for.
    pub biggest_align: u32,
    pub long_double_bytes: u32,
    pub bit_fields: BitFields,
    pub unsigned_char: bool,
    pub wchar: WideChar,
    pub va_list: VaList,

    /// Lists of the predefined macros that follow from no other column. Each is `NAME=value`, or
    /// `NAME` for the value 1.
    pub macros: &'static [&'static str],
    /// The macros that depend on the features in force.
    pub feature_macros: &'static [FeatureMacros],
    /// The attributes that gcc knows here, beside those that it knows everywhere.
    pub attributes: &'static str,
    /// The constraints of `asm`, beside `m`, `o` and `V`, that allow only memory.
    pub memory_constraints: &'static [&'static str],

    /// What `-march` and `-mcpu` may name. Without them it is the first.
    pub processors: &'static [Processor],
    /// Applies whatever a processor's name says beyond the pattern that it matches.
    pub extensions: fn(&str, &mut Processor),
    /// The other rows that it may be asked for in place of, being the nearest with its back end.
    pub stands_for: &'static [&'static str],
    pub features: Features,
    pub fpu_switch: FpuSwitch,
    /// The widest integer that its floating-point unit, if it has one, converts.
    pub fpu_integer: Type,
    pub helper_names: HelperNames,
    pub kernel: Kernel,
    /// Lists of the helpers in U-Boot's private libgcc, or `None` if it has none and links gcc's.
    pub u_boot_helpers: Option<&'static [&'static str]>,

    pub abi: Abi,
    pub back_end: BackEnd,
    pub tuning: Tuning,
}

pub type FeatureMacros = (fn(&Features) -> bool, &'static str);

/// How bit-fields are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitFields {
    /// None straddles a unit of its declared type, and a named one aligns its record as that type.
    SystemV,
    /// The same, but an unnamed one aligns its record too.
    Aapcs,
    /// Each follows the last, whatever its type.
    Packed,
}

/// The type of `wchar_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideChar {
    Int,
    Unsigned,
    Long,
}

/// The type of `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    CharPointer,
    VoidPointer,
    /// A struct with this tag. Each member is a `void *`, or an unsigned integer of so many bytes.
    Record {
        tag: &'static str,
        members: &'static [(&'static str, Option<u8>)],
        /// Whether it is an array of one such struct, and so decays as a parameter.
        is_array: bool,
    },
}

/// Which flags turn the floating-point unit on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FpuSwitch {
    /// `-mhard-float` and its like.
    HardFloat,
    /// `-msse`.
    Sse,
    /// `-mhard-float` for the x87, or `-msse` with `-mfpmath=sse`.
    X87,
    /// None: it is on unless a flag turns it off.
    OnByDefault,
}

/// What the runtime helpers are called, which also says how they answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelperNames {
    /// `__udivdi3`. A comparison gives a number that compares with zero as its operands do.
    Libgcc,
    /// `__aeabi_uldivmod`. A comparison answers yes or no, and a remainder follows its quotient.
    Aeabi,
}

/// What Linux does in its own way on an architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The runtime helpers that it defines, beside those that it defines everywhere.
    pub helpers: &'static [&'static str],
    /// Whether a spinlock is two 16-bit tickets, rather than a word that is zero when free.
    pub ticket_locks: bool,
    /// Whether the headers multiply a constant delay by `HZ` before they pass it on.
    pub delay_scales_by_hz: bool,
}

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    SystemV64,
    /// System V for i386, as `ir::Convention` varies it.
    I386,
    /// The base standard, with floating values in integer registers.
    Aapcs,
    /// Every argument on the stack. It stands in for the convention of a target without a back end.
    Stack,
}

/// What makes a target's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackEnd {
    /// The target can be checked, but not run.
    None,
    /// For x86-64.
    Cranelift,
    I686,
    Armv4t,
    Armv7,
}

impl BackEnd {
    pub fn is_arm(self) -> bool {
        matches!(self, BackEnd::Armv4t | BackEnd::Armv7)
    }

    /// Whether the processor runs the code itself.
    pub fn is_native(self) -> bool {
        matches!(self, BackEnd::Cranelift | BackEnd::I686)
    }
}

/// What is cheap in the back end's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// Whether a symbol, a scaled index and an offset together are one addressing mode.
    pub full_addressing: bool,
    /// Whether an access can step its own pointer, so that a pointer for each array costs no more
    /// than an index.
    pub post_increment: bool,
    /// How far apart two addresses may be and still share a register.
    pub offset_reach: u128,
    /// How many pointers a loop can keep in registers.
    pub spare_pointers: usize,
    /// The most instructions in a loop's body after unrolling, and the largest factor.
    pub unrolling: (usize, u32),
    /// Whether the back end takes `v128`.
    pub vectors: bool,
    /// The back end makes an instruction of `__builtin_prefetch`.
    pub prefetches: bool,
}

impl Tuning {
    /// Whether `base + index * scale + offset` is one addressing mode, for an access of this many
    /// bytes.
    pub fn has_indexed_mode(&self, scale: i128, has_offset: bool, bytes: u32) -> bool {
        if self.full_addressing {
            return matches!(scale, 1 | 2 | 4 | 8);
        }
        let can_shift = matches!(bytes, 1 | 4) && scale > 0 && scale.count_ones() == 1;
        !has_offset && bytes <= 4 && (scale == 1 || can_shift)
    }
}
