//! The three choices that every compilation makes: a target, a policy and an optimisation level.

use std::fmt;
use std::str::FromStr;

use kjit_midend::target as midend;

use crate::{Error, ErrorKind};

/// The machine that code is compiled for. All four are little-endian Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// 64-bit x86. Its code runs natively.
    X86_64,
    /// 32-bit x86. Its code runs natively, in a 32-bit segment of this process.
    I686,
    /// 32-bit ARM as old as Linux supports. Its code is interpreted.
    Armv4t,
    /// 32-bit ARMv7-A, without a divide instruction. Its code is interpreted.
    Armv7,
}

impl Target {
    /// The machine that kjit itself runs on.
    pub const HOST: Target = Target::X86_64;

    /// Every target, for a test that runs on all of them.
    pub const ALL: &[Target] = &[Target::X86_64, Target::I686, Target::Armv4t, Target::Armv7];

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        self.description().name()
    }

    /// Whether the processor runs the code itself, which needs the caller's `unsafe` consent.
    pub fn is_native(self) -> bool {
        !self.description().is_arm()
    }

    /// The size in bytes of a pointer and of a `long`.
    pub fn pointer_size(self) -> usize {
        self.description().word().bytes() as usize
    }

    pub(crate) fn description(self) -> midend::Target {
        match self {
            Target::X86_64 => midend::Target::X86_64,
            Target::I686 => midend::Target::I686,
            Target::Armv4t => midend::Target::Armv4t,
            Target::Armv7 => midend::Target::Armv7,
        }
    }

    pub(crate) fn described_by(description: midend::Target) -> Target {
        match description {
            midend::Target::X86_64 => Target::X86_64,
            midend::Target::I686 => Target::I686,
            midend::Target::Armv4t => Target::Armv4t,
            midend::Target::Armv7 => Target::Armv7,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads `host`, a target's name or a common triple such as `arm-linux-gnueabihf`.
impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Target, Error> {
        let architecture = if text.starts_with("x86-64") {
            "x86_64"
        } else {
            text.split('-').next().unwrap_or(text)
        };
        let older_arm = ["armv4", "armv5", "armv6", "armel"]
            .iter()
            .any(|prefix| architecture.starts_with(prefix));
        match architecture {
            "host" => Ok(Target::HOST),
            "x86_64" | "amd64" => Ok(Target::X86_64),
            "i386" | "i486" | "i586" | "i686" | "x86" => Ok(Target::I686),
            _ if older_arm && !architecture.ends_with(['b', 'm']) => Ok(Target::Armv4t),
            "arm" | "armhf" | "armv7" | "armv7a" | "armv7l" | "armv7hl" | "armv7ve" => {
                Ok(Target::Armv7)
            }
            _ => Err(Error::new(ErrorKind::Usage, format!("unsupported target `{text}`"))
                .with_help("the targets are host, x86_64, i686, armv4t and armv7")),
        }
    }
}

/// Which runtime helpers the compiled code may call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Only those that Linux provides. On a 32-bit target that rules out floating point, and a
    /// 64-bit division by anything but a constant.
    #[default]
    Kernel,
    /// All of them; kjit supplies each.
    Hosted,
}

impl Policy {
    pub(crate) fn rules(self) -> &'static dyn midend::Policy {
        match self {
            Policy::Kernel => &kjit_kernel_policy::Linux,
            Policy::Hosted => &midend::Unrestricted,
        }
    }
}

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only what the kernel's dialect needs in order to compile.
    O0,
    /// For speed.
    #[default]
    O2,
    /// For size.
    Os,
}
