//! The table of targets. A row is filled in from a base, and tests hold it against its own gcc.

use std::fmt;
use std::ops::Deref;

use super::description::*;
use crate::types::Type;

/// A row of the table, whose `Description` it dereferences to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target(u8);

static ROWS: &[Description] = &[X86_64, I686, ARMV4T, ARMV7, ARMV5, ARMV6];

#[expect(non_upper_case_globals, reason = "they are spelled as the public names are")]
impl Target {
    pub const X86_64: Target = Target(0);
    pub const I686: Target = Target(1);
    pub const Armv4t: Target = Target(2);
    pub const Armv7: Target = Target(3);

    /// One target for each back end.
    pub const ALL: [Target; 4] = [Target::X86_64, Target::I686, Target::Armv4t, Target::Armv7];

    /// Every row.
    pub fn all() -> impl Iterator<Item = Target> + Clone {
        (0..ROWS.len() as u8).map(Target)
    }

    pub fn named(name: &str) -> Option<Target> {
        Target::all().find(|target| target.names.contains(&name))
    }

    /// The row whose objects have this ELF header. Of several, it is the one named for its family.
    pub fn of_object(machine: u16, is_64_bit: bool, big_endian: bool) -> Option<Target> {
        let header = |row: &Target| (row.elf_machine, row.word == Type::I64, row.big_endian);
        let rows = Target::all().filter(|row| header(row) == (machine, is_64_bit, big_endian));
        rows.min_by_key(|row| !row.names.contains(&row.family))
    }

    pub fn name(self) -> &'static str {
        self.names[0]
    }

    /// Its place in the table.
    pub fn index(self) -> u32 {
        self.0.into()
    }

    pub fn word(self) -> Type {
        self.word
    }

    /// The alignment of a scalar as a member of a struct.
    pub fn align_of(self, ty: Type) -> u32 {
        ty.bytes().min(self.member_align)
    }
}

impl Deref for Target {
    type Target = Description;

    fn deref(&self) -> &Description {
        &ROWS[usize::from(self.0)]
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name()[..1].to_uppercase(), &self.name()[1..])
    }
}

const X86_MACROS: &str = "__SEG_FS __SEG_GS __GCC_IEC_559=2 __GCC_ASM_FLAG_OUTPUTS__";

const X86_64: Description = Description {
    names: &["x86_64", "amd64"],
    family: "x86",
    gcc: "gcc",
    elf_machine: 62,
    word: Type::I64,
    big_endian: false,
    member_align: 16,
    biggest_align: 16,
    long_double_bytes: 16,
    bit_fields: BitFields::SystemV,
    unsigned_char: false,
    wchar: WideChar::Int,
    va_list: VaList::Record {
        tag: "__va_list_tag",
        members: &[
            ("gp_offset", Some(4)),
            ("fp_offset", Some(4)),
            ("overflow_arg_area", None),
            ("reg_save_area", None),
        ],
        is_array: true,
    },
    macros: &[X86_MACROS, "__x86_64 __x86_64__ __amd64 __amd64__ __k8 __k8__ __code_model_small__"],
    attributes: "cdecl cf_check fastcall fentry_name fentry_section force_align_arg_pointer \
        function_return gcc_struct indirect_branch indirect_return ms_abi ms_hook_prologue \
        ms_struct no_caller_saved_registers nodirect_extern_access regparm sseregparm stdcall \
        sysv_abi thiscall",
    memory_constraints: &[],
    features: Features {
        fpu: Fpu::None,
        divide: true,
        popcount: false,
        count_zeros: true,
        atomic_bits: 64,
        unaligned_access: true,
    },
    fpu_integer: Type::I64,
    helper_names: HelperNames::Libgcc,
    kernel: Kernel { helpers: &[], ticket_locks: false, delay_scales_by_hz: false },
    abi: Abi::SystemV64,
    back_end: BackEnd::Cranelift,
    tuning: Tuning {
        full_addressing: true,
        post_increment: false,
        offset_reach: 1 << 30,
        spare_pointers: 6,
        unrolling: (32, 4),
    },
};

const I686: Description = Description {
    names: &["i686", "i386", "i486", "i586", "x86"],
    gcc: "i686-linux-gnu-gcc",
    elf_machine: 3,
    word: Type::I32,
    member_align: 4,
    long_double_bytes: 12,
    wchar: WideChar::Long,
    va_list: VaList::CharPointer,
    macros: &[
        X86_MACROS,
        "i386 __i386 __i386__ __i686 __i686__ __pentiumpro __pentiumpro__ _ILP32 __ILP32__ \
        __code_model_32__",
    ],
    abi: Abi::I386,
    back_end: BackEnd::I686,
    tuning: Tuning { spare_pointers: 3, unrolling: (20, 2), ..X86_64.tuning },
    ..X86_64
};

const ARM_MACROS: &str = "__arm__ __ARMEL__ __APCS_32__ __ARM_32BIT_STATE __ARM_ARCH_ISA_ARM \
    __ARM_EABI__ __ARM_PCS __SOFTFP__ __VFP_FP__ __THUMB_INTERWORK__ __ARM_SIZEOF_MINIMAL_ENUM=4 \
    __ARM_SIZEOF_WCHAR_T=__SIZEOF_WCHAR_T__ __GCC_IEC_559=0 __GCC_ASM_FLAG_OUTPUTS__";
const SINCE_ARMV5: &str = "__ARM_FEATURE_CLZ __ARM_FEATURE_DSP __ARM_FEATURE_QBIT";
const SINCE_ARMV6: &str =
    "__ARM_FEATURE_SAT __ARM_FEATURE_SIMD32 __ARM_FEATURE_UNALIGNED __ARM_FEATURE_LDREX=15";

const ARMV4T: Description = Description {
    names: &["armv4t", "armv4", "armv4tl"],
    family: "arm",
    gcc: "arm-linux-gnueabi-gcc -march=armv4t",
    elf_machine: 40,
    word: Type::I32,
    big_endian: false,
    member_align: 8,
    biggest_align: 8,
    long_double_bytes: 8,
    bit_fields: BitFields::Aapcs,
    unsigned_char: true,
    wchar: WideChar::Unsigned,
    va_list: VaList::Record { tag: "__va_list", members: &[("__ap", None)], is_array: false },
    macros: &[ARM_MACROS, "__ARM_ARCH=4 __ARM_ARCH_4T__ __ARM_ARCH_ISA_THUMB"],
    attributes: "isr long_call pcs short_call",
    memory_constraints: &["Q", "Uh", "Um", "Un", "Uq", "Us", "Ut", "Uu", "Uv", "Uw", "Uy"],
    features: Features {
        fpu: Fpu::None,
        divide: false,
        popcount: false,
        count_zeros: false,
        atomic_bits: 0,
        unaligned_access: false,
    },
    fpu_integer: Type::I32,
    helper_names: HelperNames::Aeabi,
    kernel: Kernel {
        helpers: &[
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
        ],
        ticket_locks: true,
        delay_scales_by_hz: true,
    },
    abi: Abi::Aapcs,
    back_end: BackEnd::Armv4t,
    tuning: Tuning {
        full_addressing: false,
        post_increment: true,
        offset_reach: 255,
        spare_pointers: 4,
        unrolling: (40, 4),
    },
};

const ARMV5: Description = Description {
    names: &["armv5", "armv5t", "armv5te", "armv5tel", "armv5tej", "armv5tejl", "armel"],
    gcc: "arm-linux-gnueabi-gcc -march=armv5te",
    macros: &[ARM_MACROS, SINCE_ARMV5, "__ARM_ARCH=5 __ARM_ARCH_5TE__ __ARM_ARCH_ISA_THUMB"],
    features: Features { count_zeros: true, ..ARMV4T.features },
    ..ARMV4T
};

const ARMV6: Description = Description {
    names: &["armv6", "armv6l", "armv6hl", "armv6j", "armv6k", "armv6kz", "armv6z", "armv6zk"],
    gcc: "arm-linux-gnueabi-gcc -march=armv6k",
    macros: &[
        ARM_MACROS,
        SINCE_ARMV5,
        SINCE_ARMV6,
        "__ARM_ARCH=6 __ARM_ARCH_6K__ __ARM_ARCH_ISA_THUMB",
    ],
    features: Features { atomic_bits: 64, unaligned_access: true, ..ARMV5.features },
    ..ARMV5
};

const ARMV7_MACROS: &str =
    "__ARM_ARCH=7 __ARM_ARCH_7A__ __ARM_ARCH_ISA_THUMB=2 __ARM_ARCH_PROFILE=65";

const ARMV7: Description = Description {
    names: &["armv7", "arm", "armhf", "armv7a", "armv7l", "armv7hl", "armv7ve"],
    gcc: "arm-linux-gnueabi-gcc -march=armv7-a",
    macros: &[ARM_MACROS, SINCE_ARMV5, SINCE_ARMV6, ARMV7_MACROS],
    back_end: BackEnd::Armv7,
    ..ARMV6
};
