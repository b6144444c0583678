//! The processors that `-march` and `-mcpu` name, and the instructions of each.
//!
//! A row of the table of targets lists its processors. Tests hold each against gcc: its macros to
//! those that gcc defines, and its features to the helpers that gcc calls.

/// Processors that are alike in all that kjit models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Processor {
    /// A final `*` stands for any ending. Of all that match a name, the longest holds.
    pub names: &'static str,
    pub features: Features,
    /// Its floating-point unit, once a flag lets the compiler use it.
    pub unit: Fpu,
    /// What `-mthumb` selects.
    pub thumb: Thumb,
    /// As in `Description::macros`.
    pub macros: &'static [&'static str],
}

/// The instructions that a compiler may use in place of helpers. A row has those of a kernel's
/// usual flags, and a file's own flags may change them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub fpu: Fpu,
    pub thumb: Thumb,
    /// Whether it multiplies two words into one.
    pub multiply: bool,
    /// Whether it multiplies two words into two.
    pub wide_multiply: bool,
    /// Whether it divides one word by another.
    pub divide: bool,
    pub popcount: bool,
    /// Whether it counts leading zeros.
    pub count_zeros: bool,
    pub byte_swap: bool,
    /// The widest atomic read-modify-write, which is 0 if there is none, and the narrowest.
    pub atomic_bits: u32,
    pub narrowest_atomic_bits: u32,
    /// Whether a word may be loaded from any address.
    pub unaligned_access: bool,
}

/// The widest type that the floating-point unit computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fpu {
    None,
    Single,
    Double,
}

/// Which of ARM's compact instruction sets is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thumb {
    Off,
    One,
    Two,
}

impl Features {
    pub fn has_atomics(&self, bits: u32) -> bool {
        (self.narrowest_atomic_bits..=self.atomic_bits).contains(&bits)
    }
}

impl Processor {
    /// The same under `-mthumb`. Thumb-1 reaches few of the processor's instructions.
    pub const fn in_thumb(self) -> Processor {
        let features = match (self.features.thumb, self.thumb) {
            (Thumb::Off, Thumb::One) => Features { byte_swap: self.features.byte_swap, ..THUMB_1 },
            _ => Features { thumb: self.thumb, ..self.features },
        };
        Processor { features, ..self }
    }
}

const fn processor(
    names: &'static str,
    features: Features,
    macros: &'static [&'static str],
) -> Processor {
    Processor { names, features, unit: Fpu::Double, thumb: Thumb::Off, macros }
}

const PLAIN: Features = Features {
    fpu: Fpu::None,
    thumb: Thumb::Off,
    multiply: true,
    wide_multiply: true,
    divide: true,
    popcount: false,
    count_zeros: true,
    byte_swap: true,
    atomic_bits: 64,
    narrowest_atomic_bits: 8,
    unaligned_access: true,
};
const WORD_ATOMICS: Features = Features { atomic_bits: 32, ..PLAIN };

/// Those with SSE use it unless a flag says not to, which the kernel's flags do.
const SSE: Features = Features { fpu: Fpu::Double, ..PLAIN };

pub const X86_64: &[Processor] = &[
    processor("", PLAIN, &["__k8 __k8__"]),
    processor("x86-64 k8* opteron* athlon64* athlon-fx", SSE, &["__k8 __k8__"]),
    processor("nocona core2 bonnell atom eden-x* nano*", SSE, &[]),
    processor(
        "x86-64-v2 x86-64-v* native nehalem corei7* core-avx* westmere sandybridge ivybridge \
        haswell broadwell skylake* cannonlake icelake* rocketlake cascadelake tigerlake cooperlake \
        alderlake raptorlake meteorlake arrowlake* lunarlake pantherlake sapphirerapids \
        emeraldrapids graniterapids* diamondrapids silvermont slm goldmont* tremont gracemont \
        sierraforest grandridge clearwaterforest knl knm amdfam10 barcelona bdver* btver* znver* \
        lujiazui yongfeng shijidadao",
        Features { popcount: true, ..SSE },
        &[],
    ),
];

pub const I686: &[Processor] = &[
    processor("i686 pentiumpro pentium2", PLAIN, &["__i686 __i686__ __pentiumpro __pentiumpro__"]),
    processor("i586 pentium pentium-mmx", PLAIN, &["__i586 __i586__ __pentium __pentium__"]),
    processor("i486 winchip* c3 samuel-2", WORD_ATOMICS, &["__i486 __i486__"]),
    processor("i386", Features { atomic_bits: 0, byte_swap: false, ..PLAIN }, &[]),
    processor(
        "pentium3 pentium3m pentium4* pentium-m prescott yonah lakemont geode k6* athlon* c3-2 \
        nehemiah c7 esther",
        PLAIN,
        &[],
    ),
];

const V5: Features =
    Features { divide: false, byte_swap: false, atomic_bits: 0, unaligned_access: false, ..PLAIN };
const V4: Features = Features { count_zeros: false, ..V5 };
const V6K: Features = Features { divide: false, ..PLAIN };
const V6: Features = Features { atomic_bits: 32, narrowest_atomic_bits: 32, ..V6K };
const THUMB_1: Features = Features { thumb: Thumb::One, wide_multiply: false, ..V4 };
const V6M: Features = Features { byte_swap: true, ..THUMB_1 };
const V7M: Features = Features { thumb: Thumb::Two, ..WORD_ATOMICS };

const A32: &str = "__ARM_ARCH_ISA_ARM __ARM_ARCH_ISA_THUMB";
const DSP: &str = "__ARM_FEATURE_DSP __ARM_FEATURE_QBIT";
const SIMD: &str = "__ARM_FEATURE_DSP __ARM_FEATURE_QBIT __ARM_FEATURE_SAT __ARM_FEATURE_SIMD32";
const V7_UP: &str = "__ARM_ARCH_ISA_ARM __ARM_ARCH_ISA_THUMB=2 __ARM_FEATURE_LDREX=15";
const V7A: &[&str] = &["__ARM_ARCH=7 __ARM_ARCH_7A__ __ARM_ARCH_PROFILE=65", V7_UP, SIMD];
const V7R: &[&str] = &["__ARM_ARCH=7 __ARM_ARCH_7R__ __ARM_ARCH_PROFILE=82", V7_UP, SIMD];
const M: &str = "__ARM_ARCH_PROFILE=77 __ARM_ARCH_ISA_THUMB=2 __ARM_FEATURE_LDREX=7";
const V7EM: &[&str] = &["__ARM_ARCH=7 __ARM_ARCH_7EM__", M, SIMD];
const V8M: &[&str] = &["__ARM_ARCH=8 __ARM_ARCH_8M_MAIN__", M];

const fn old_arm(
    names: &'static str,
    features: Features,
    macros: &'static [&'static str],
) -> Processor {
    Processor { thumb: Thumb::One, ..processor(names, features, macros) }
}

const fn new_arm(
    names: &'static str,
    features: Features,
    macros: &'static [&'static str],
) -> Processor {
    Processor { thumb: Thumb::Two, ..processor(names, features, macros) }
}

pub const ARMV4: &[Processor] = &[
    old_arm(
        "armv4t arm7* arm9 arm9tdmi arm920* arm922t arm940t ep9312",
        V4,
        &["__ARM_ARCH=4 __ARM_ARCH_4T__", A32],
    ),
    old_arm(
        "armv4 arm8* strongarm* fa526 fa626",
        V4,
        &["__ARM_ARCH=4 __ARM_ARCH_4__ __ARM_ARCH_ISA_ARM"],
    ),
];

pub const ARMV5: &[Processor] = &[
    old_arm(
        "armv5te arm9e arm946e-s arm96* arm10e arm1020e arm1022e xscale iwmmxt* fa606te fa626te \
        fmp626 fa726te",
        V5,
        &["__ARM_ARCH=5 __ARM_ARCH_5TE__", A32, DSP],
    ),
    old_arm("armv5tej arm926ej-s arm1026ej-s", V5, &["__ARM_ARCH=5 __ARM_ARCH_5TEJ__", A32, DSP]),
    old_arm("armv5t arm10tdmi arm1020t", V5, &["__ARM_ARCH=5 __ARM_ARCH_5T__", A32]),
];

pub const ARMV6: &[Processor] = &[
    old_arm("armv6", V6, &["__ARM_ARCH=6 __ARM_ARCH_6__", A32, SIMD]),
    old_arm("armv6j arm1136*", V6, &["__ARM_ARCH=6 __ARM_ARCH_6J__", A32, SIMD]),
    old_arm("armv6z", V6, &["__ARM_ARCH=6 __ARM_ARCH_6Z__", A32, SIMD]),
    old_arm("armv6k mpcore*", V6K, &["__ARM_ARCH=6 __ARM_ARCH_6K__", A32, SIMD]),
    old_arm("armv6kz armv6zk arm1176*", V6K, &["__ARM_ARCH=6 __ARM_ARCH_6KZ__", A32, SIMD]),
    new_arm(
        "armv6t2 arm1156*",
        V6,
        &["__ARM_ARCH=6 __ARM_ARCH_6T2__ __ARM_ARCH_ISA_ARM __ARM_ARCH_ISA_THUMB=2", SIMD],
    ),
    old_arm(
        "armv6-m armv6m armv6s-m cortex-m0* cortex-m1*",
        V6M,
        &["__ARM_ARCH=6 __ARM_ARCH_6M__ __ARM_ARCH_PROFILE=77 __ARM_ARCH_ISA_THUMB"],
    ),
];

pub const ARMV7: &[Processor] = &[
    new_arm("armv7-a armv7a generic-armv7-a cortex-a5 cortex-a8 cortex-a9 marvell-pj4", V6K, V7A),
    new_arm("armv7ve cortex-a7 cortex-a12 cortex-a15* cortex-a17* krait", PLAIN, V7A),
    new_arm("armv7-r armv7r cortex-r4*", V6K, V7R),
    new_arm("cortex-r5 cortex-r7 cortex-r8", PLAIN, V7R),
    new_arm(
        "armv7",
        Features { divide: false, ..V7M },
        &["__ARM_ARCH=7 __ARM_ARCH_7__ __ARM_ARCH_ISA_THUMB=2"],
    ),
    Processor {
        unit: Fpu::None,
        ..new_arm("armv7-m armv7m cortex-m3", V7M, &["__ARM_ARCH=7 __ARM_ARCH_7M__", M])
    },
    Processor { unit: Fpu::Single, ..new_arm("armv7e-m armv7em cortex-m4", V7M, V7EM) },
    new_arm("cortex-m7", V7M, V7EM),
    old_arm(
        "armv8-m.base cortex-m23",
        Features { divide: true, atomic_bits: 32, ..V6M },
        &["__ARM_ARCH=8 __ARM_ARCH_8M_BASE__ __ARM_ARCH_PROFILE=77 __ARM_ARCH_ISA_THUMB"],
    ),
    Processor {
        unit: Fpu::Single,
        ..new_arm("armv8-m.main armv8.1-m.main cortex-m33 cortex-m35p", V7M, V8M)
    },
    new_arm("cortex-m55 cortex-m85", V7M, V8M),
    new_arm(
        "armv8-a armv8* cortex-a* cortex-x* neoverse-* exynos-m* xgene1",
        PLAIN,
        &["__ARM_ARCH=8 __ARM_ARCH_8A__ __ARM_ARCH_PROFILE=65", V7_UP, SIMD],
    ),
    new_arm(
        "armv8-r cortex-r52*",
        PLAIN,
        &["__ARM_ARCH=8 __ARM_ARCH_8R__ __ARM_ARCH_PROFILE=82", V7_UP, SIMD],
    ),
    new_arm(
        "armv9-a armv9* cortex-a710",
        PLAIN,
        &["__ARM_ARCH=9 __ARM_ARCH_9A__ __ARM_ARCH_PROFILE=65", V7_UP, SIMD],
    ),
];

/// Reads what follows an ARM processor's name, as in `armv7e-m+fp.dp`.
pub fn arm_extensions(name: &str, processor: &mut Processor) {
    for extension in name.split('+').skip(1) {
        match extension {
            "nofp" => processor.unit = Fpu::None,
            "nofp.dp" | "fp.sp" | "vfpv3xd" | "vfpv3xd-fp16" => processor.unit = Fpu::Single,
            "fp.dp" => processor.unit = Fpu::Double,
            "idiv" | "noidiv" => processor.features.divide = extension == "idiv",
            _ => {}
        }
    }
}

pub const AARCH64: &[Processor] = &[processor(
    "armv8-a armv8* armv9* generic cortex-* neoverse-* exynos-m* thunderx* apple-* ampere* xgene1",
    Features { atomic_bits: 128, ..PLAIN },
    &[],
)];

const MIPS_R2: Features = Features { unaligned_access: false, ..WORD_ATOMICS };
const MIPS_R1: Features = Features { byte_swap: false, ..MIPS_R2 };
const MIPS_I: Features = Features { count_zeros: false, ..MIPS_R1 };
const MIPS32: &str = "__mips=32 _MIPS_ISA=_MIPS_ISA_MIPS32";
const MIPS64: &str = "__mips=64 _MIPS_ISA=_MIPS_ISA_MIPS64";

/// The 64-bit ones are here as `-mabi=32` uses them.
pub const MIPS: &[Processor] = &[
    processor(
        "mips32r2 4ke* 4ksd m4k m14k* 24k* 34k* 74k* 1004k* interaptiv",
        MIPS_R2,
        &[MIPS32, "__mips_isa_rev=2"],
    ),
    processor("mips1 r2000 r3000 r3900", MIPS_I, &["__mips=1 _MIPS_ISA=_MIPS_ISA_MIPS1"]),
    processor("mips2 r6000", MIPS_I, &["__mips=2 _MIPS_ISA=_MIPS_ISA_MIPS2"]),
    processor(
        "mips3 r4000 r4300 r4400 r4600 r4700 vr4* loongson2e loongson2f",
        MIPS_I,
        &["__mips=3 _MIPS_ISA=_MIPS_ISA_MIPS3"],
    ),
    processor(
        "mips4 r5000 r5400 r5500 vr5* rm5200 rm7000 rm9000 r8000 r10000 r12000 r14000 r16000",
        MIPS_I,
        &["__mips=4 _MIPS_ISA=_MIPS_ISA_MIPS4"],
    ),
    processor("mips32 4kc 4km 4kp 4ksc", MIPS_R1, &[MIPS32, "__mips_isa_rev=1"]),
    processor("mips32r3", MIPS_R2, &[MIPS32, "__mips_isa_rev=3"]),
    processor("mips32r5 p5600 m510*", MIPS_R2, &[MIPS32, "__mips_isa_rev=5"]),
    processor("mips32r6", MIPS_R2, &[MIPS32, "__mips_isa_rev=6"]),
    processor("mips64 5kc 5kf 20kc sb1* xlr", MIPS_R1, &[MIPS64, "__mips_isa_rev=1"]),
    processor("mips64r2 loongson3a gs464* xlp", MIPS_R2, &[MIPS64, "__mips_isa_rev=2"]),
    processor(
        "octeon octeon*",
        Features { popcount: true, ..MIPS_R2 },
        &[MIPS64, "__mips_isa_rev=2"],
    ),
    processor("mips64r5", MIPS_R2, &[MIPS64, "__mips_isa_rev=5"]),
    processor("mips64r6 i6400 i6500 p6600", MIPS_R2, &[MIPS64, "__mips_isa_rev=6"]),
];

pub const POWERPC: &[Processor] = &[
    processor(
        "powerpc 401 403 405* 440* 464* 476* 505 60* 620 740* 7450 750 801 82* 860 8540 8548 970 \
        e300* e500* G3 G4 G5 cell power3 power4 titan",
        WORD_ATOMICS,
        &[],
    ),
    processor(
        "power5 power6* power7 power8 power9 power10 power11 e5500 e6500",
        Features { popcount: true, ..WORD_ATOMICS },
        &[],
    ),
];

const RV32IMA: Features = Features {
    count_zeros: false,
    byte_swap: false,
    narrowest_atomic_bits: 32,
    unaligned_access: false,
    ..WORD_ATOMICS
};

pub const RISCV32: &[Processor] = &[processor("rv32imac rv32i* rv32g*", RV32IMA, &[])];
pub const RISCV64: &[Processor] =
    &[processor("rv64imac rv64i* rv64g*", Features { atomic_bits: 64, ..RV32IMA }, &[])];

/// Reads a name such as `rv32imafc_zicsr_zbb`: single letters, then longer names.
pub fn riscv_extensions(name: &str, processor: &mut Processor) {
    let parts = || name.get(4..).unwrap_or("").split('_');
    let letters = || parts().filter_map(|part| part.split(['z', 's', 'x']).next());
    let has = |letter: char| letters().any(|part| part.contains([letter, 'g']));
    let has_named = |wanted: &str| parts().any(|part| part.contains(wanted));
    let features = &mut processor.features;
    features.divide = has('m');
    features.multiply = has('m') || has_named("zmmul");
    features.wide_multiply = features.multiply;
    (features.count_zeros, features.popcount) = (has_named("zbb"), has_named("zbb"));
    features.atomic_bits *= u32::from(has('a'));
    features.fpu = match (has('d'), has('f')) {
        (true, _) => Fpu::Double,
        (false, true) => Fpu::Single,
        (false, false) => Fpu::None,
    };
}

/// The kernel's flags leave the floating-point unit on.
const M68020: Features = Features { fpu: Fpu::Double, ..WORD_ATOMICS };
const CPU32: Features =
    Features { count_zeros: false, atomic_bits: 0, unaligned_access: false, ..PLAIN };
const M68000: Features = Features { multiply: false, wide_multiply: false, divide: false, ..CPU32 };
const COLDFIRE: Features = Features { wide_multiply: false, byte_swap: false, ..CPU32 };
const MCF: &[&str] = &["__mcoldfire__"];

pub const M68K: &[Processor] = &[
    processor("68020 68020-40", M68020, &["mc68020 __mc68020 __mc68020__"]),
    processor("68030", M68020, &["mc68030 __mc68030 __mc68030__"]),
    processor("68040", M68020, &["mc68040 __mc68040 __mc68040__"]),
    processor(
        "68060 68020-60",
        Features { wide_multiply: false, ..M68020 },
        &["mc68060 __mc68060 __mc68060__"],
    ),
    processor("68000 68010 68302", M68000, &[]),
    processor("cpu32 68332 fidoa", CPU32, &["__mcpu32__"]),
    processor("5206 5200 5202 5204", Features { divide: false, ..COLDFIRE }, MCF),
    processor("5206e 5249 5250 5253 5272 5307 5407", COLDFIRE, MCF),
    processor("5208 52* 53* 544*", Features { count_zeros: true, ..COLDFIRE }, MCF),
    processor("5475 547* 548* cfv4e", Features { fpu: Fpu::Double, ..COLDFIRE }, MCF),
];
