//! The table of targets. A row is filled in from a base, and tests hold it against its own gcc.

use std::fmt;
use std::ops::Deref;

use smallvec::SmallVec;

use super::description::*;
use super::processors::{self, Fpu, Thumb};
use crate::types::Type;

/// A row of the table, whose `Description` it dereferences to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target(u8);

static ROWS: &[Description] = &[
    X86_64, I686, ARMV4T, ARMV7, ARMV5, ARMV6, THUMB1, THUMB2, AARCH64, MIPS, MIPSEL, POWERPC,
    RISCV32, RISCV64, M68K,
];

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

    /// Ranks the lowest byte of an integer of `size` bytes at `offset`. For two that overlap, the
    /// difference is the shift in bytes from one to the other: the byte at offset 0 of a word is
    /// `word >> 0` on i686, and `word >> 24` on mips.
    pub fn significance(self, offset: u32, size: u32) -> i64 {
        if self.big_endian { -i64::from(offset + size) } else { offset.into() }
    }

    /// The integer that these bytes of memory hold.
    pub fn decode(self, bytes: impl DoubleEndedIterator<Item = u8>) -> u128 {
        let append = |bits, byte| bits << 8 | u128::from(byte);
        if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) }
    }

    /// The bytes in memory of an integer of `size` bytes.
    pub fn encode(self, bits: u128, size: usize) -> SmallVec<[u8; 16]> {
        match self.big_endian {
            true => bits.to_be_bytes()[16 - size..].into(),
            false => bits.to_le_bytes()[..size].into(),
        }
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

const WIDE_SHIFTS: &str = "__ashldi3 __ashrdi3 __lshrdi3";

const X86_MACROS: &str = "__SEG_FS __SEG_GS __GCC_ASM_FLAG_OUTPUTS__";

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
    macros: &[X86_MACROS, "__x86_64 __x86_64__ __amd64 __amd64__"],
    feature_macros: &[(|features| features.popcount, "__POPCNT__")],
    attributes: "cdecl cf_check fastcall fentry_name fentry_section force_align_arg_pointer \
        function_return gcc_struct indirect_branch indirect_return ms_abi ms_hook_prologue \
        ms_struct no_caller_saved_registers nodirect_extern_access regparm sseregparm stdcall \
        sysv_abi thiscall",
    memory_constraints: &[],
    processors: processors::X86_64,
    extensions: |_, _| {},
    stands_for: &[],
    features: processors::X86_64[0].features,
    fpu_switch: FpuSwitch::Sse,
    fpu_integer: Type::I64,
    helper_names: HelperNames::Libgcc,
    kernel: Kernel { helpers: &[], ticket_locks: false, delay_scales_by_hz: false },
    u_boot_helpers: Some(&["__ashldi3 __lshrdi3 __udivdi3 __umoddi3"]),
    abi: Abi::SystemV64,
    back_end: BackEnd::Cranelift,
    tuning: Tuning {
        full_addressing: true,
        post_increment: false,
        offset_reach: 1 << 30,
        spare_pointers: 6,
        unrolling: (32, 4),
        vectors: true,
        prefetches: true,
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
    macros: &[X86_MACROS, "i386 __i386 __i386__ _ILP32 __ILP32__"],
    processors: processors::I686,
    fpu_switch: FpuSwitch::X87,
    abi: Abi::I386,
    back_end: BackEnd::I686,
    tuning: Tuning {
        spare_pointers: 3,
        unrolling: (20, 2),
        vectors: false,
        prefetches: false,
        ..X86_64.tuning
    },
    ..X86_64
};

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
    macros: &["__arm__ __ARMEL__ __APCS_32__ __ARM_EABI__ __ARM_PCS __VFP_FP__ \
        __ARM_SIZEOF_MINIMAL_ENUM=4 __ARM_SIZEOF_WCHAR_T=__SIZEOF_WCHAR_T__"],
    feature_macros: &[
        (|features| features.fpu == Fpu::None, "__SOFTFP__"),
        (|features| features.thumb != Thumb::Off, "__thumb__ __THUMBEL__"),
        (|features| features.thumb == Thumb::Two, "__thumb2__"),
        (|features| features.thumb != Thumb::One, "__ARM_32BIT_STATE __GCC_ASM_FLAG_OUTPUTS__"),
        (|features| features.count_zeros, "__ARM_FEATURE_CLZ"),
        (|features| features.divide, "__ARM_FEATURE_IDIV __ARM_ARCH_EXT_IDIV__"),
        (|features| features.unaligned_access, "__ARM_FEATURE_UNALIGNED"),
    ],
    attributes: "isr long_call pcs short_call",
    memory_constraints: &["Q", "Uh", "Um", "Un", "Uq", "Us", "Ut", "Uu", "Uv", "Uw", "Uy"],
    processors: processors::ARMV4,
    extensions: processors::arm_extensions,
    stands_for: &["armv5", "armv6"],
    features: processors::ARMV4[0].features,
    fpu_switch: FpuSwitch::HardFloat,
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
    u_boot_helpers: Some(&[
        WIDE_SHIFTS,
        "__muldi3 __divsi3 __udivsi3 __modsi3 __umodsi3 __aeabi_llsl __aeabi_lasr __aeabi_llsr \
        __aeabi_lmul __aeabi_idiv __aeabi_uidiv __aeabi_idivmod __aeabi_uidivmod __aeabi_uldivmod \
        __aeabi_memcpy __aeabi_memset __aeabi_unwind_cpp_pr0 __aeabi_unwind_cpp_pr1 \
        __gnu_thumb1_case_sqi __gnu_thumb1_case_uqi __gnu_thumb1_case_shi __gnu_thumb1_case_uhi \
        __gnu_thumb1_case_si",
    ]),
    abi: Abi::Aapcs,
    back_end: BackEnd::Armv4t,
    tuning: Tuning {
        full_addressing: false,
        post_increment: true,
        offset_reach: 255,
        spare_pointers: 4,
        unrolling: (40, 4),
        vectors: false,
        prefetches: false,
    },
};

const ARMV5: Description = Description {
    names: &["armv5", "armv5t", "armv5te", "armv5tel", "armv5tej", "armv5tejl", "armel"],
    gcc: "arm-linux-gnueabi-gcc -march=armv5te",
    processors: processors::ARMV5,
    stands_for: &[],
    features: processors::ARMV5[0].features,
    ..ARMV4T
};

const ARMV6: Description = Description {
    names: &["armv6", "armv6l", "armv6hl", "armv6j", "armv6k", "armv6kz", "armv6z", "armv6zk"],
    gcc: "arm-linux-gnueabi-gcc -march=armv6",
    processors: processors::ARMV6,
    features: processors::ARMV6[0].features,
    ..ARMV5
};

const ARMV7: Description = Description {
    names: &["armv7", "arm", "armhf", "armv7a", "armv7l", "armv7hl", "armv7ve"],
    gcc: "arm-linux-gnueabi-gcc -march=armv7-a",
    processors: processors::ARMV7,
    stands_for: &["armv6"],
    features: processors::ARMV7[0].features,
    back_end: BackEnd::Armv7,
    ..ARMV4T
};

const THUMB1: Description = Description {
    names: &["thumb1", "thumbv4t"],
    gcc: "arm-linux-gnueabi-gcc -march=armv4t -mthumb",
    features: processors::ARMV4[0].in_thumb().features,
    ..ARMV4T
};

const THUMB2: Description = Description {
    names: &["thumb2", "thumb", "thumbv7", "thumbv7a"],
    gcc: "arm-linux-gnueabi-gcc -march=armv7-a -mthumb",
    features: processors::ARMV7[0].in_thumb().features,
    ..ARMV7
};

const RISCV32: Description = Description {
    names: &["riscv32", "rv32"],
    family: "riscv",
    gcc: "riscv64-linux-gnu-gcc -march=rv32imac -mabi=ilp32",
    elf_machine: 243,
    word: Type::I32,
    big_endian: false,
    member_align: 16,
    biggest_align: 16,
    long_double_bytes: 16,
    bit_fields: BitFields::SystemV,
    unsigned_char: true,
    wchar: WideChar::Int,
    va_list: VaList::VoidPointer,
    macros: &["__riscv __riscv_xlen=32"],
    feature_macros: &[
        (|features| features.divide, "__riscv_mul __riscv_div __riscv_muldiv"),
        (|features| features.atomic_bits > 0, "__riscv_atomic"),
        (|features| features.fpu == Fpu::Single, "__riscv_flen=32"),
        (|features| features.fpu == Fpu::Double, "__riscv_flen=64"),
    ],
    attributes: "",
    memory_constraints: &["A"],
    processors: processors::RISCV32,
    extensions: processors::riscv_extensions,
    stands_for: &[],
    features: processors::RISCV32[0].features,
    fpu_switch: FpuSwitch::HardFloat,
    fpu_integer: Type::I32,
    helper_names: HelperNames::Libgcc,
    kernel: defining(&["__ashldi3", "__ashrdi3", "__lshrdi3", "__ucmpdi2"]),
    u_boot_helpers: None,
    abi: Abi::Stack,
    back_end: BackEnd::None,
    tuning: ARMV4T.tuning,
};

const RISCV64: Description = Description {
    names: &["riscv64", "rv64", "riscv"],
    gcc: "riscv64-linux-gnu-gcc -march=rv64imac -mabi=lp64",
    word: Type::I64,
    macros: &["__riscv __riscv_xlen=64"],
    processors: processors::RISCV64,
    features: processors::RISCV64[0].features,
    fpu_integer: Type::I64,
    kernel: defining(&["__ashlti3", "__ashrti3", "__lshrti3"]),
    ..RISCV32
};

const AARCH64: Description = Description {
    names: &["aarch64", "arm64"],
    family: "arm64",
    gcc: "aarch64-linux-gnu-gcc -mgeneral-regs-only -mno-outline-atomics",
    elf_machine: 183,
    bit_fields: BitFields::Aapcs,
    wchar: WideChar::Unsigned,
    va_list: VaList::Record {
        tag: "__va_list",
        members: &[
            ("__stack", None),
            ("__gr_top", None),
            ("__vr_top", None),
            ("__gr_offs", Some(4)),
            ("__vr_offs", Some(4)),
        ],
        is_array: false,
    },
    macros: &["__aarch64__ __AARCH64EL__ __ARM_64BIT_STATE __ARM_ARCH=8 __ARM_ARCH_ISA_A64 \
        __ARM_ARCH_PROFILE=65 __ARM_PCS_AAPCS64 __ARM_FEATURE_CLZ __ARM_FEATURE_IDIV \
        __ARM_SIZEOF_MINIMAL_ENUM=4 __GCC_ASM_FLAG_OUTPUTS__"],
    feature_macros: &[(|features| features.unaligned_access, "__ARM_FEATURE_UNALIGNED")],
    attributes: "aarch64_vector_pcs",
    memory_constraints: &["Q", "Ump", "Utv", "Utq"],
    processors: processors::AARCH64,
    extensions: |_, _| {},
    features: processors::AARCH64[0].features,
    fpu_switch: FpuSwitch::OnByDefault,
    ..RISCV64
};

const MIPS_MACROS: &str = "mips _mips __mips__ _ABIO32=1 _MIPS_SIM=_ABIO32 _MIPS_SZINT=32 \
    _MIPS_SZLONG=32 _MIPS_SZPTR=32 _LANGUAGE_C __LANGUAGE_C __LANGUAGE_C__";

const MIPS: Description = Description {
    names: &["mips", "mipseb", "mips32"],
    family: "mips",
    gcc: "mips-linux-gnu-gcc -march=mips32r2 -msoft-float -mno-abicalls -fno-pic",
    elf_machine: 8,
    big_endian: true,
    biggest_align: 8,
    long_double_bytes: 8,
    unsigned_char: false,
    macros: &[MIPS_MACROS, "MIPSEB _MIPSEB __MIPSEB __MIPSEB__"],
    feature_macros: &[
        (|features| features.fpu == Fpu::None, "__mips_soft_float"),
        (|features| features.fpu != Fpu::None, "__mips_hard_float"),
    ],
    attributes: "far long_call micromips mips16 near nomicromips nomips16 short_call",
    memory_constraints: &["R", "ZC", "ZR"],
    processors: processors::MIPS,
    extensions: |_, _| {},
    features: processors::MIPS[0].features,
    kernel: defining(&[
        "__ashldi3",
        "__ashrdi3",
        "__lshrdi3",
        "__cmpdi2",
        "__ucmpdi2",
        "__bswapsi2",
        "__bswapdi2",
    ]),
    u_boot_helpers: Some(&[WIDE_SHIFTS, "__udivdi3"]),
    ..RISCV32
};

const MIPSEL: Description = Description {
    names: &["mipsel", "mips32el"],
    gcc: "mips-linux-gnu-gcc -EL -march=mips32r2 -msoft-float -mno-abicalls -fno-pic",
    big_endian: false,
    macros: &[MIPS_MACROS, "MIPSEL _MIPSEL __MIPSEL __MIPSEL__"],
    ..MIPS
};

const POWERPC: Description = Description {
    names: &["powerpc", "ppc", "ppc32"],
    family: "powerpc",
    gcc: "powerpc-linux-gnu-gcc -msoft-float",
    elf_machine: 20,
    big_endian: true,
    wchar: WideChar::Long,
    va_list: VaList::Record {
        tag: "__va_list_tag",
        members: &[
            ("gpr", Some(1)),
            ("fpr", Some(1)),
            ("reserved", Some(2)),
            ("overflow_arg_area", None),
            ("reg_save_area", None),
        ],
        is_array: true,
    },
    macros: &["PPC __PPC __PPC__ powerpc __powerpc __powerpc__ _ARCH_PPC _CALL_SYSV _BIG_ENDIAN \
        __BIG_ENDIAN__ __LONG_DOUBLE_128__"],
    feature_macros: &[(|features| features.fpu == Fpu::None, "_SOFT_FLOAT __NO_FPRS__")],
    attributes: "longcall shortcall",
    memory_constraints: &["Q", "Y", "Z", "es"],
    processors: processors::POWERPC,
    extensions: |_, _| {},
    features: processors::POWERPC[0].features,
    kernel: defining(&[
        "__ashldi3",
        "__ashrdi3",
        "__lshrdi3",
        "__cmpdi2",
        "__ucmpdi2",
        "__bswapdi2",
    ]),
    u_boot_helpers: Some(&[WIDE_SHIFTS]),
    ..RISCV32
};

const M68K: Description = Description {
    names: &["m68k"],
    family: "m68k",
    gcc: "m68k-linux-gnu-gcc",
    elf_machine: 4,
    big_endian: true,
    member_align: 2,
    biggest_align: 2,
    long_double_bytes: 12,
    bit_fields: BitFields::Packed,
    unsigned_char: false,
    wchar: WideChar::Long,
    macros: &["__m68k__ mc68000 __mc68000 __mc68000__"],
    feature_macros: &[],
    attributes: "interrupt_handler interrupt_thread",
    memory_constraints: &["Q", "U"],
    processors: processors::M68K,
    extensions: |_, _| {},
    features: processors::M68K[0].features,
    kernel: defining(&[
        "__ashldi3",
        "__ashrdi3",
        "__lshrdi3",
        "__muldi3",
        "__mulsi3",
        "__divsi3",
        "__udivsi3",
        "__modsi3",
        "__umodsi3",
    ]),
    u_boot_helpers: Some(&[WIDE_SHIFTS, "__muldi3"]),
    ..RISCV32
};

/// The kernel of a target whose code never runs, so that only its helpers matter.
const fn defining(helpers: &'static [&'static str]) -> Kernel {
    Kernel { helpers, ..X86_64.kernel }
}
