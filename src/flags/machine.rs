//! What the flags say of the processor: which target it is nearest to, and which instructions it
//! has.

use kjit_midend::target::{Features, Fpu, Target};

use crate::{Error, Result};

const FOREIGN_ARCHITECTURES: &[&str] = &[
    "aarch64",
    "alpha",
    "arc",
    "arm64",
    "armeb",
    "avr",
    "csky",
    "hexagon",
    "hppa",
    "ia64",
    "loongarch",
    "m68k",
    "microblaze",
    "mips",
    "nios2",
    "openrisc",
    "or1k",
    "parisc",
    "powerpc",
    "ppc",
    "riscv",
    "s390",
    "sh4",
    "sparc",
    "xtensa",
];

/// The architecture of each ARM core, by the start of its name. The first match wins.
const ARM_CORES: &[(&str, &str)] = &[
    ("cortex-m0", "6-m"),
    ("cortex-m1", "6-m"),
    ("cortex-m", "7-m"),
    ("cortex-", "7-a"),
    ("generic-armv7", "7-a"),
    ("marvell-pj4", "7-a"),
    ("arm1156", "6t2"),
    ("arm1176", "6k"),
    ("mpcore", "6k"),
    ("arm11", "6"),
    ("arm10", "5te"),
    ("arm926", "5te"),
    ("arm946", "5te"),
    ("arm96", "5te"),
    ("arm9e", "5te"),
    ("xscale", "5te"),
    ("iwmmxt", "5te"),
    ("arm9", "4t"),
    ("arm7", "4t"),
    ("ep9312", "4t"),
    ("arm8", "4"),
    ("strongarm", "4"),
    ("fa5", "4"),
];

/// Each processor that gcc knows for 32-bit kernels, by the start of its name.
const X86_32_CPUS: &[&str] = &[
    "i386", "i486", "i586", "i686", "pentium", "k6", "athlon", "c3", "geode", "winchip",
    "lakemont", "prescott",
];

const X86_CPUS_WITH_POPCNT: &[&str] = &[
    "x86-64-v",
    "native",
    "nehalem",
    "corei7",
    "westmere",
    "sandybridge",
    "ivybridge",
    "haswell",
    "broadwell",
    "skylake",
    "icelake",
    "alderlake",
    "silvermont",
    "goldmont",
    "amdfam10",
    "bdver",
    "btver",
    "znver",
];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Family {
    Arm,
    /// With its word size, if the name says.
    X86(Option<u32>),
    Foreign(String),
}

impl Family {
    /// From the first part of a triple or of a compiler's name.
    fn named(name: &str) -> Option<Family> {
        Some(match name {
            _ if FOREIGN_ARCHITECTURES.iter().any(|foreign| name.starts_with(foreign)) => {
                Family::Foreign(name.into())
            }
            _ if name.starts_with("arm") || name.starts_with("thumb") => Family::Arm,
            "i386" | "i486" | "i586" | "i686" => Family::X86(Some(32)),
            "x86_64" | "amd64" => Family::X86(Some(64)),
            "x86" | "um" => Family::X86(None),
            _ => return None,
        })
    }
}

/// The processor flags that were seen. Of each kind, the last wins.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// From sparse's `--arch=`.
    kbuild: Option<Family>,
    /// From the compiler's name or clang's triple.
    compiler: Option<Family>,
    /// What follows `armv` in the triple.
    triple_version: Option<String>,
    march: Option<String>,
    mcpu: Option<String>,
    word_bits: Option<u32>,
    thumb: bool,
    hard_float: bool,
    sse: bool,
    popcnt: Option<bool>,
}

impl Machine {
    /// Takes note of a triple, or of a compiler's name that starts with one.
    pub(super) fn set_triple(&mut self, triple: &str) {
        let architecture = triple.split('-').next().unwrap_or(triple);
        if let Some(family) = Family::named(architecture) {
            self.compiler = Some(family);
            self.triple_version = architecture.strip_prefix("armv").map(String::from);
        }
    }

    /// Takes note of a flag, if it is about the processor.
    pub(super) fn apply(&mut self, flag: &str) {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--arch", name) => {
                self.kbuild = Family::named(name).or_else(|| Some(Family::Foreign(name.into())))
            }
            ("--target", triple) => self.set_triple(triple),
            ("-march", name) => self.march = name.split('+').next().map(String::from),
            ("-mcpu", name) => self.mcpu = name.split('+').next().map(String::from),
            ("-m16" | "-m32", _) => self.word_bits = Some(32),
            ("-m64", _) => self.word_bits = Some(64),
            ("-mthumb", _) => self.thumb = true,
            ("-marm" | "-mno-thumb", _) => self.thumb = false,
            ("-mhard-float" | "-m80387", _) | ("-mfloat-abi", "hard" | "softfp") => {
                self.hard_float = true
            }
            ("-msoft-float" | "-mno-80387", _) | ("-mfloat-abi", "soft") => self.hard_float = false,
            ("-msse" | "-msse2", _) => self.sse = true,
            ("-mno-sse", _) => self.sse = false,
            ("-mgeneral-regs-only", _) => (self.hard_float, self.sse) = (false, false),
            ("-mpopcnt" | "-msse4.2", _) => self.popcnt = Some(true),
            ("-mno-popcnt", _) => self.popcnt = Some(false),
            _ => {}
        }
    }

    /// What follows `armv` in the architecture's name: `4t`, `7-a`.
    fn arm_architecture(&self) -> Option<&str> {
        let of_core = |core: &str| {
            ARM_CORES.iter().find(|(name, _)| core.starts_with(name)).map(|&(_, arch)| arch)
        };
        let march = self
            .march
            .as_deref()
            .and_then(|name| name.strip_prefix("armv").or_else(|| of_core(name)));
        march.or_else(|| of_core(self.mcpu.as_deref()?)).or(self.triple_version.as_deref())
    }

    /// The value of `__ARM_ARCH`, if the flags name an ARM version.
    pub fn arm_version(&self) -> Option<u32> {
        self.arm_architecture()?.chars().next()?.to_digit(10)
    }

    pub fn is_thumb(&self) -> bool {
        self.thumb
    }

    fn march_is(&self, cpus: &[&str]) -> bool {
        self.march.as_ref().is_some_and(|march| cpus.iter().any(|cpu| march.starts_with(cpu)))
    }

    fn family(&self) -> Option<Family> {
        let named = self.kbuild.clone().or_else(|| self.compiler.clone());
        let by_cpu = match (&self.march, &self.mcpu) {
            _ if matches!(named, Some(Family::Foreign(_))) => None,
            _ if self.arm_architecture().is_some() => Some(Family::Arm),
            _ if self.march_is(X86_32_CPUS) => Some(Family::X86(Some(32))),
            _ if self.march_is(&["x86-64"]) => Some(Family::X86(Some(64))),
            (Some(cpu), _)
                if ["rv32", "rv64", "mips", "loongarch", "z1", "z9"]
                    .iter()
                    .any(|p| cpu.starts_with(p)) =>
            {
                Some(Family::Foreign(cpu.clone()))
            }
            (_, Some(cpu)) if named.is_none() => Some(Family::Foreign(cpu.clone())),
            _ => None,
        };
        self.kbuild
            .clone()
            .or(by_cpu)
            .or(named)
            .or(self.word_bits.map(|bits| Family::X86(Some(bits))))
    }

    /// The target that the flags describe, if they describe one.
    pub fn target(&self) -> Result<Option<Target>> {
        Ok(match self.family() {
            None => None,
            Some(Family::Foreign(name)) => {
                return Err(Error::usage(format!(
                    "the flags are for `{name}`, which is not supported: the targets are x86_64, i686, armv4t and armv7"
                )));
            }
            Some(Family::X86(bits)) if self.word_bits.or(bits) == Some(32) => Some(Target::I686),
            Some(Family::X86(_)) => Some(Target::X86_64),
            Some(Family::Arm) if self.arm_version().is_some_and(|version| version < 7) => {
                self.arm_version().and_then(|version| Target::named(&format!("armv{version}")))
            }
            Some(Family::Arm) => Some(Target::Armv7),
        })
    }

    pub(super) fn refuse_thumb_1(&self, target: Target) -> Result<()> {
        let thumb_1 = match self.arm_architecture() {
            Some("6-m" | "6s-m" | "6m" | "8-m.base") => true,
            Some("6t2") => false,
            Some(_) => self.thumb && self.arm_version().is_some_and(|version| version < 7),
            None => self.thumb && target == Target::Armv4t,
        };
        if thumb_1 && target.family == "arm" {
            return Err(Error::usage(
                "the flags select Thumb-1, which is not supported: use `-marm`",
            ));
        }
        Ok(())
    }

    /// The instructions that the user's compiler may use in place of helpers.
    pub fn features(&self, target: Target) -> Features {
        let mut features = target.features;
        if target.family == "arm" {
            features.fpu = if self.hard_float { Fpu::Double } else { Fpu::None };
            if let Some(architecture) =
                self.arm_architecture().filter(|_| self.target().ok() == Some(Some(target)))
            {
                features.count_zeros = self.arm_version() >= Some(5);
                features.atomic_bits = match architecture {
                    _ if self.arm_version() < Some(6) => 0,
                    "6" | "6j" | "6z" | "6t2" | "7-m" | "7e-m" => 32,
                    _ => 64,
                };
            }
        } else {
            let has_fpu = self.sse || (self.hard_float && target == Target::I686);
            features.fpu = if has_fpu { Fpu::Double } else { Fpu::None };
            features.popcount = self.popcnt.unwrap_or_else(|| self.march_is(X86_CPUS_WITH_POPCNT));
            if target == Target::I686 && self.march_is(&["i386", "i486"]) {
                features.atomic_bits = 32;
            }
        }
        features
    }
}
